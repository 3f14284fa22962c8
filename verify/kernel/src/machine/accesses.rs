//! Matches the machine's loads and stores with those of the IR.
//!
//! The machine may write a block in pieces, join two stores, and reorder neighbouring stores that
//! plainly miss each other. Until it has caught up, it reads nothing but what a copy is still to move.

use super::SP;
use super::script::{Effect, Script, Stretch};
use super::simulation::{Hart, Simulation, require};
use super::words::{extend, operate};
use crate::solver::Solver;
use crate::term::{Opaque, Part, Term, Terms};
use crate::{Doubt, Stuck};
use rxc::ir::{Op, Type, Value};
use rxc::riscv::Home;
use std::collections::BTreeMap;

/// A store may be matched with one of this many.
const WINDOW: usize = 32;

/// How far the machine has come through a script.
#[derive(Clone)]
pub(super) struct Progress<'s> {
    pub script: &'s Script,
    /// The first stretch whose effect is not complete.
    cursor: usize,
    /// The bytes that are written of that effect, and of later ones.
    done: BTreeMap<usize, u32>,
    /// The stretches before this one are certain to run, so their facts are known.
    certain: usize,
    pub steps: u64,
}

impl<'s> Progress<'s> {
    pub fn new(script: &'s Script, solver: &mut Solver) -> Self {
        let mut progress =
            Progress { script, cursor: 0, done: BTreeMap::new(), certain: 0, steps: 0 };
        progress.learn(solver);
        progress
    }

    /// Only a call can keep the IR from coming to what follows without a fault.
    fn learn(&mut self, solver: &mut Solver) {
        let stretches = &self.script.stretches;
        let is_call = |nth: usize| matches!(stretches[nth].effect, Some((_, Effect::Call { .. })));
        while self.certain < stretches.len()
            && (self.certain <= self.cursor || !is_call(self.certain - 1))
        {
            stretches[self.certain].facts.iter().for_each(|&it| solver.assume(Term::TRUE, it));
            self.certain += 1;
        }
    }

    pub fn stretch(&self) -> &'s Stretch {
        &self.script.stretches[self.cursor]
    }

    pub fn is_finished(&self) -> bool {
        self.stretch().effect.is_none()
    }

    /// The next effect, if nothing is half done.
    pub fn next_effect(&self) -> Option<&'s (Value, Effect)> {
        self.stretch().effect.as_ref().filter(|_| self.done.is_empty())
    }

    pub fn complete(&mut self, solver: &mut Solver) {
        self.done.remove(&self.cursor);
        self.cursor += 1;
        self.learn(solver);
    }

    pub fn doubt(&self, claim: &'static str) -> Stuck {
        Stuck::Unproved(Doubt {
            claim,
            when: None,
            inst: self.stretch().effect.as_ref().map(|it| it.0),
        })
    }

    pub fn left_undone(&self) -> Stuck {
        self.doubt("the code does all that the IR's block does")
    }

    /// The writes that may come next, each with the address of its first missing byte.
    fn window(&self, terms: &mut Terms) -> Vec<Piece<'s>> {
        let (mut pieces, mut ranges) = (Vec::new(), Vec::<(Term, i64, i64)>::new());
        for (nth, stretch) in
            self.script.stretches.iter().enumerate().skip(self.cursor).take(WINDOW)
        {
            let Some((inst, effect)) = &stretch.effect else { break };
            let (to, bytes, align) = match *effect {
                Effect::Write { to, ty, bytes, .. } => (to, bytes, ty.size(terms.xlen())),
                Effect::Copy { to, bytes, align, .. } if nth == self.cursor => (to, bytes, align),
                _ => break,
            };
            let number = terms.addends(to).1;
            let (base, start) =
                (terms.plus(to, number.wrapping_neg()), number.clamp(-1 << 29, 1 << 29));
            let end = start + i64::from(bytes);
            let is_small = start == number && bytes < 1 << 29;
            if !ranges.iter().all(|it| is_small && it.0 == base && (it.2 <= start || end <= it.1)) {
                break;
            }
            ranges.push((base, start, end));
            let done = self.done.get(&nth).copied().unwrap_or(0);
            let (address, left) = (terms.plus(to, done), bytes - done);
            pieces.extend((left > 0).then_some(Piece {
                nth,
                inst: *inst,
                effect,
                address,
                done,
                left,
                align,
            }));
            if !is_small || matches!(effect, Effect::Copy { .. }) {
                break;
            }
        }
        pieces
    }

    fn write(&mut self, nth: usize, bytes: u32, solver: &mut Solver) {
        *self.done.entry(nth).or_default() += bytes;
        while let Some((_, Effect::Write { bytes, .. } | Effect::Copy { bytes, .. })) =
            &self.stretch().effect
            && self.done.get(&self.cursor) == Some(bytes)
        {
            self.complete(solver);
        }
    }
}

/// What is left of a write or a copy.
#[derive(Clone, Copy)]
struct Piece<'s> {
    nth: usize,
    inst: Value,
    effect: &'s Effect,
    address: Term,
    done: u32,
    left: u32,
    /// Of the effect's own start.
    align: u32,
}

/// A register full of copies of a value of this type.
pub(super) fn repeated(terms: &mut Terms, value: Term, ty: Type) -> Term {
    match ty {
        Type::Bool => terms.times(value, 0x0101_0101_0101_0101),
        _ if ty == terms.xlen().word() => value,
        _ => joined(terms, [value; 2]),
    }
}

/// The low halves of two registers of RV64, side by side.
fn joined(terms: &mut Terms, halves: [Term; 2]) -> Term {
    let [low, high] = halves.map(|half| {
        let half = operate(terms, Op::Trunc, Type::I32, &[half]);
        terms.operate(Op::Zext, Type::I64, &[half])
    });
    terms.sum(Type::I64, [(low, 1), (high, 1 << 32)], 0)
}

/// What a load from the stretch's memory gives.
fn content(terms: &mut Terms, stretch: &Stretch, address: Term, bytes: u32) -> Term {
    let (word, above) = (terms.xlen().word(), terms.plus(address, 4));
    let is_loaded = |address, bytes| stretch.loads.contains(&(address, bytes));
    let value = match bytes {
        1 if is_loaded(address, 1) => stretch.holds(terms, address, Type::Bool),
        1 => terms.apply(Opaque::Holds(Type::Void, Part::Bits), word, &[stretch.memory, address]),
        8 if is_loaded(address, 4) && is_loaded(above, 4) => {
            let halves = [address, above].map(|it| content(terms, stretch, it, 4));
            joined(terms, halves)
        }
        _ => stretch.holds(terms, address, if bytes == 4 { Type::I32 } else { Type::I64 }),
    };
    extend(terms, value, word)
}

impl Simulation<'_> {
    /// The distance from `sp` as it was at the entry, if that is a constant.
    pub fn stack_offset(&self, address: Term) -> Option<i64> {
        let (atoms, offset) = self.solver.terms.addends(address);
        (atoms[..] == [(self.entry[SP], 1)]).then_some(offset)
    }

    /// The offset that `sp` has now.
    pub fn stack_top(&mut self, hart: &Hart) -> Result<i64, Stuck> {
        let sp = self.get(hart, SP);
        let top = self.stack_offset(sp).filter(|it| (-i64::from(self.map.frame)..=0).contains(it));
        top.ok_or(Stuck::unproved("`sp` is within the frame", None))
    }

    /// The word at an address, if that is in the frame or holds an argument, and is in no slot.
    fn private(&mut self, hart: &Hart, address: Term, bytes: u32) -> Option<Home> {
        let (offset, word) = (self.stack_offset(address)?, self.solver.terms.xlen().bytes());
        let arguments = self.function.params().len().saturating_sub(8) as i64 * i64::from(word);
        let is_own = bytes == word && (self.stack_top(hart).ok()?..arguments).contains(&offset);
        let next_slot = self.slots.get(self.slots.partition_point(|it| it.end <= offset));
        let is_free = next_slot.is_none_or(|it| offset + i64::from(word) <= it.start);
        (is_own && is_free && offset % i64::from(word) == 0).then_some(Home::Stack(offset))
    }

    /// The address is known to be a multiple of `align`, plus `done`.
    pub fn require_aligned(
        &self,
        address: Term,
        bytes: u32,
        [align, done]: [u32; 2],
    ) -> Result<(), Stuck> {
        let is_aligned = (align | done).is_multiple_of(bytes)
            || self.residue(address).is_some_and(|it| it % i64::from(bytes) == 0);
        require(is_aligned, "the access is aligned")
    }

    pub fn load(
        &mut self,
        hart: &Hart,
        progress: &Progress,
        address: Term,
        bytes: u32,
    ) -> Result<Term, Stuck> {
        let (stretch, terms) = (progress.stretch(), &mut self.solver.terms);
        let loads = if progress.done.is_empty() { &stretch.loads[..] } else { &[] };
        if loads.contains(&(address, bytes)) {
            return Ok(content(terms, stretch, address, bytes));
        }
        // Each with what is known of its alignment.
        let mut readable = Vec::new();
        for &(own, size) in loads {
            let is_pair = (size, bytes) == (4, 8) && loads.contains(&(terms.plus(own, 4), 4));
            readable.extend((size == bytes || is_pair).then_some((own, [size, 0])));
        }
        if let Some((_, Effect::Copy { from, align, bytes: size, .. })) = stretch.effect {
            let done = progress.done.get(&progress.cursor).copied().unwrap_or(0);
            let is_alone = progress.done.keys().all(|&it| it == progress.cursor);
            readable.extend(
                (is_alone && bytes <= size - done).then(|| (terms.plus(from, done), [align, done])),
            );
        }
        let addresses = Vec::from_iter(readable.iter().map(|it| it.0));
        if !addresses.contains(&address)
            && let Some(home) = self.private(hart, address, bytes)
        {
            return Ok(self.read(hart, home));
        }
        let found = self.find_equal(address, &addresses);
        let (address, known) =
            readable[found.ok_or(Stuck::unproved("the IR reads what is loaded here", None))?];
        self.require_aligned(address, bytes, known)?;
        Ok(content(&mut self.solver.terms, stretch, address, bytes))
    }

    pub fn store(
        &mut self,
        hart: &mut Hart,
        progress: &mut Progress,
        (address, bytes): (Term, u32),
        value: Term,
    ) -> Result<(), Stuck> {
        let pieces = progress.window(&mut self.solver.terms);
        let addresses = Vec::from_iter(pieces.iter().map(|it| it.address));
        if !addresses.contains(&address)
            && let Some(home) = self.private(hart, address, bytes)
        {
            hart.held.insert(home, value);
            return Ok(());
        }
        let unexpected = progress.doubt("the IR writes here next, and as many bytes");
        let Some(piece) = self.find_equal(address, &addresses).map(|it| pieces[it]) else {
            return Err(unexpected);
        };
        self.require_aligned(piece.address, bytes, [piece.align, piece.done])?;
        let terms = &mut self.solver.terms;
        let above = terms.plus(piece.address, 4);
        let next = pieces.iter().find(|it| it.address == above).map(|it| (it.nth, it.effect));
        let (expected, written) = match (piece.effect, next) {
            (&Effect::Copy { from, .. }, _) if bytes <= piece.left => {
                let from = terms.plus(from, piece.done);
                (content(terms, progress.stretch(), from, bytes), vec![(piece.nth, bytes)])
            }
            (&Effect::Write { ty, value, .. }, _)
                if (piece.align..=piece.left).contains(&bytes) =>
            {
                let all = if bytes == piece.align { value } else { repeated(terms, value, ty) };
                (all, vec![(piece.nth, bytes)])
            }
            (
                &Effect::Write { ty: Type::I32, value: low, .. },
                Some((nth, &Effect::Write { ty: Type::I32, value: high, .. })),
            ) if (piece.left, bytes) == (4, 8) => {
                (joined(terms, [low, high]), vec![(nth, 4), (piece.nth, 4)])
            }
            _ => return Err(unexpected),
        };
        let mask = terms.word(0xff);
        let low_bytes = [value, expected].map(|it| match bytes {
            1 => terms.operate(Op::And, terms.ty(it), &[it, mask]),
            4 if terms.ty(it) == Type::I64 => operate(terms, Op::Trunc, Type::I32, &[it]),
            _ => it,
        });
        self.insist(low_bytes, "the value is the one that the IR writes", Some(piece.inst))?;
        written.into_iter().for_each(|(nth, bytes)| progress.write(nth, bytes, &mut self.solver));
        Ok(())
    }
}
