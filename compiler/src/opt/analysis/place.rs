//! An address taken apart: `root + Σ index × scale + offset`.
//!
//! Two places with the same root and terms lie a known distance apart. Otherwise the bounds of
//! `Element` still say which part of the root, and which bytes of each element, can be meant.

use crate::ir::{Def, Function, Op, Value};

/// Beyond this a constant is not trusted to stay clear of wrap-around.
const SMALL: i64 = 1 << 30;
const MOST_TERMS: usize = 3;
const MOST_STEPS: usize = 24;

/// A range of bytes, end excluded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: i64,
    pub end: i64,
}

impl Span {
    /// What is known when nothing is.
    pub const ANY: Span = Span { start: -2 * SMALL, end: 2 * SMALL };

    pub fn new(start: i64, size: u32) -> Span {
        Span { start, end: start + i64::from(size) }
    }

    pub fn overlaps(self, other: Span) -> bool {
        self.start < other.end && other.start < self.end
    }

    pub fn covers(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn hull(self, other: Span) -> Span {
        Span { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// The bytes `inner`, counted from any byte of `self`.
    pub fn plus(self, inner: Span) -> Span {
        let sum = Span { start: self.start + inner.start, end: self.end - 1 + inner.end };
        let is_exact =
            self != Span::ANY && inner != Span::ANY && sum.start > -SMALL && sum.end <= SMALL;
        if is_exact { sum } else { Span::ANY }
    }
}

/// An index and its scale. An `i32` index on RV64 stands for its sign extension.
type Term = Option<(Value, u32)>;

/// Some bytes of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub root: Value,
    terms: [Term; MOST_TERMS],
    /// The bytes, counted from the root plus the terms.
    pub bytes: Span,
    /// Where they can lie, counted from the root.
    pub reach: Span,
    /// Divides every scale. 0 without terms.
    period: u32,
}

impl Place {
    /// `bytes`, counted from `address`.
    pub fn new(function: &Function, address: Value, bytes: Span) -> Place {
        let reach = Span::new(0, 1).plus(bytes);
        let bytes = if reach == Span::ANY { reach } else { bytes };
        let mut place = Place { root: address, terms: [None; MOST_TERMS], bytes, reach, period: 0 };
        place.take_root_apart(function);
        place
    }

    fn take_root_apart(&mut self, function: &Function) {
        for _ in 0..MOST_STEPS {
            self.root = function.resolve(self.root);
            let (base, index, scale, extent) = match function[self.root] {
                Def::Offset([base, bytes]) => (base, bytes, 1, None),
                Def::Element { base, index, stride, count } => {
                    let last = i64::from(count.saturating_sub(1)).saturating_mul(i64::from(stride));
                    let extent = Span { start: 0, end: last.min(2 * SMALL) + 1 };
                    (base, index, stride, (i64::from(count) < SMALL).then_some(extent))
                }
                _ => break,
            };
            let (variable, constant) = split_index(function, index, extent.is_some());
            let shift = Span::new(constant * i64::from(scale), 1);
            if let Some(variable) = variable {
                let Some(free) = self.terms.iter_mut().find(|term| term.is_none()) else { break };
                *free = Some((variable, scale));
                self.period = gcd(self.period, scale);
                self.reach = self.reach.plus(extent.unwrap_or(Span::ANY));
            } else {
                self.reach = self.reach.plus(shift);
            }
            self.bytes = self.bytes.plus(shift);
            self.root = base;
        }
        self.terms.sort_unstable();
    }

    /// The same bytes, named by other values: `rename` gives an equal value for each.
    pub fn renamed(mut self, function: &Function, rename: impl Fn(Value) -> Value) -> Place {
        for term in &mut self.terms {
            let Some((index, scale)) = *term else { continue };
            let (variable, constant) =
                split_index(function, rename(index), self.reach != Span::ANY);
            *term = variable.map(|variable| (variable, scale));
            self.bytes = self.bytes.plus(Span::new(constant * i64::from(scale), 1));
        }
        if self.is_fixed() && self.bytes != Span::ANY {
            (self.reach, self.period) = (self.bytes, 0);
        }
        self.root = rename(self.root);
        self.take_root_apart(function);
        self
    }

    /// The values that the place is computed from, with repeats.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        let [a, b, c] = self.terms.map(|term| term.map_or(self.root, |(index, _)| index));
        [a, b, c, self.root].into_iter()
    }

    /// Whether it lies at a constant distance from its root.
    pub fn is_fixed(&self) -> bool {
        self.terms == [None; MOST_TERMS]
    }

    /// The place whatever its indices are: what it can mean in another iteration of a loop.
    pub fn blurred(self) -> Place {
        Place { terms: [None; MOST_TERMS], bytes: Span::ANY, period: 0, ..self }
    }

    fn is_comparable(&self, other: &Place) -> bool {
        self.root == other.root
            && self.terms == other.terms
            && self.bytes != Span::ANY
            && other.bytes != Span::ANY
    }

    /// Whether the two are surely the same bytes.
    pub fn is(&self, other: &Place) -> bool {
        self.bytes == other.bytes && self.is_comparable(other)
    }

    /// Whether every byte of `other` is surely one of these.
    pub fn covers(&self, other: &Place) -> bool {
        if self.is_comparable(other) {
            return self.bytes.covers(other.bytes);
        }
        let is_plain = self.is_fixed() && self.bytes != Span::ANY;
        is_plain && self.root == other.root && self.bytes.covers(other.reach)
    }

    /// Whether the two surely share no byte, given that their roots are equal.
    pub fn misses(&self, other: &Place) -> bool {
        if self.is_comparable(other) {
            return !self.bytes.overlaps(other.bytes);
        }
        if self.reach == Span::ANY || other.reach == Span::ANY {
            return false;
        }
        !self.reach.overlaps(other.reach) || self.interleaves(other)
    }

    /// `a[i].x` and `a[j].y`.
    fn interleaves(&self, other: &Place) -> bool {
        let period = i64::from(gcd(self.period, other.period));
        if period == 0 || self.bytes == Span::ANY || other.bytes == Span::ANY {
            return false;
        }
        let ahead = (other.bytes.start - self.bytes.start).rem_euclid(period);
        let size = |place: &Place| place.bytes.end - place.bytes.start;
        ahead >= size(self) && ahead + size(other) <= period
    }
}

/// An index as a variable and a small constant. An index that is in bounds is small, so then a
/// 32-bit sum under an extension cannot have wrapped, and the extension can be ignored.
pub fn split_index(function: &Function, index: Value, in_bounds: bool) -> (Option<Value>, i64) {
    const LIMIT: i64 = 1 << 24;
    let mut index = function.resolve(index);
    let mut total: i64 = 0;
    for _ in 0..MOST_STEPS {
        let small = |value: Value| {
            let number = function.as_constant(function.resolve(value))?;
            total.checked_add(number).filter(|sum| (-LIMIT..LIMIT).contains(sum))
        };
        match function[index] {
            Def::Const(number) if (-SMALL..SMALL).contains(&number) => {
                return (None, total + number);
            }
            Def::Op(Op::Add, [variable, constant, _]) if let Some(sum) = small(constant) => {
                (index, total) = (variable, sum);
            }
            Def::Op(Op::Sext | Op::Zext, [narrow, ..]) if in_bounds => index = narrow,
            _ => break,
        }
        index = function.resolve(index);
    }
    (Some(index), total)
}

fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}
