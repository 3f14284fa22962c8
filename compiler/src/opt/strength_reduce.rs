//! Strength reduction of addresses: an element whose indices advance by a fixed amount in each
//! iteration is reached through a pointer that advances instead. Elements a small constant apart
//! share one pointer.
//!
//! Word arithmetic wraps just as the pointer does. A 32-bit index on RV64 does not, so there the
//! index must be shown never to wrap: by being in bounds in every iteration, or by ranges.

use super::addresses::FOLDABLE;
use super::analysis::induction::{Induction, inductions};
use super::analysis::place::split_index;
use super::analysis::ranges::Ranges;
use super::edit::preheaders::LoopNest;
use crate::context::Context;
use crate::ir::{Block, Def, Function, LoopId, Op, Type, Value};
use index_vec::IndexVec;
use smallvec::{SmallVec, smallvec};
use std::cell::OnceCell;

/// Each pointer holds a register for the whole loop.
const MOST_POINTERS_INNERMOST: usize = 8;
const MOST_POINTERS_OUTER: usize = 2;
/// A pointer advances in every iteration, so it must be used in this share of them.
const LEAST_USE: f32 = 0.24;
const RARE_CALL: f32 = 0.3;
const MOST_DEPTH: usize = 4;

pub fn run(function: &mut Function, context: &mut Context) {
    let Some(nest) = LoopNest::new(function, context) else { return };
    let frequency = nest.loops.frequencies(function);
    let word = context.target.xlen.word();
    let ranges = OnceCell::new();
    let mut uses = function.use_counts();
    let plan = |id| {
        let counters = inductions(function, &nest, id);
        let analysis = Analysis { function, nest: &nest, id, word, counters, ranges: &ranges };
        (id, analysis.streams(&frequency, &mut uses), analysis.counters)
    };
    let plans: Vec<_> = nest.loops.ids().map(plan).collect();
    for (id, streams, counters) in plans {
        for stream in streams.into_iter().take_while(|_| context.spend("advance a pointer")) {
            let builder = Builder { function, preheader: nest.entry(id).from, word };
            builder.install(&nest, id, &counters, stream);
        }
    }
}

/// `coefficient × value × factor`. The value is an invariant or a counter; the factor is invariant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Term {
    value: Value,
    factor: Option<Value>,
    coefficient: i64,
}

/// One index without its constant part: a sum of type `ty`, then extended and scaled.
#[derive(Clone, PartialEq)]
struct Index {
    ty: Type,
    terms: SmallVec<[Term; 2]>,
    stride: u32,
}

/// Addresses that move together.
struct Stream {
    root: Value,
    indices: SmallVec<[Index; 2]>,
    /// Each element, and its constant distance from the root plus the indices.
    members: Vec<(Value, i64)>,
    runs: f32,
    in_every_iteration: bool,
}

struct Analysis<'a, 'b> {
    function: &'a Function,
    nest: &'a LoopNest,
    id: LoopId,
    word: Type,
    counters: Vec<Induction>,
    ranges: &'b OnceCell<Ranges<'a>>,
}

impl Analysis<'_, '_> {
    /// The streams that are safe and worth a pointer.
    fn streams(
        &self,
        frequency: &IndexVec<Block, f32>,
        uses: &mut IndexVec<Value, u32>,
    ) -> Vec<Stream> {
        let (function, loops) = (self.function, &self.nest.loops);
        let this = &loops[self.id];
        // A pointer that lives across a call costs a save, which only a rare call leaves room for.
        let calls_often = |&block: &Block| {
            frequency[block] > RARE_CALL * frequency[this.header]
                && function[block].insts.iter().any(|&inst| function.callee(inst).is_some())
        };
        if self.counters.is_empty() || this.blocks.iter().any(calls_often) {
            return Vec::new();
        }
        let mut streams: Vec<Stream> = Vec::new();
        for &block in
            this.blocks.iter().rev().filter(|&&block| loops.innermost(block) == Some(self.id))
        {
            for &inst in function[block].insts.iter().rev() {
                let Def::Element { base, .. } = function[inst] else { continue };
                // A row that served only elements which have pointers of their own needs none.
                let Some(mut stream) = self.stream_of(inst).filter(|_| uses[inst] > 0) else {
                    continue;
                };
                uses[base] = uses[base].saturating_sub(1);
                stream.runs = frequency[block];
                stream.in_every_iteration = self.nest.cfg.dominates(block, this.back_edges[0].from);
                let is_near = |other: &&mut Stream| {
                    (other.root, &other.indices) == (stream.root, &stream.indices)
                        && (other.members[0].1 - stream.members[0].1).abs() <= FOLDABLE
                };
                match streams.iter_mut().rev().take(4 * MOST_POINTERS_INNERMOST).find(is_near) {
                    Some(other) => {
                        other.members.extend(stream.members);
                        other.runs += stream.runs;
                        other.in_every_iteration |= stream.in_every_iteration;
                    }
                    None => streams.push(stream),
                }
            }
        }
        streams.retain(|stream| {
            stream.runs >= LEAST_USE * frequency[this.header]
                && (stream.in_every_iteration
                    || stream.indices.iter().all(|index| self.wraps_as_a_word(index)))
        });
        streams.sort_by(|a, b| b.runs.total_cmp(&a.runs));
        streams.truncate(if this.is_innermost {
            MOST_POINTERS_INNERMOST
        } else {
            MOST_POINTERS_OUTER
        });
        streams
    }

    fn stream_of(&self, element: Value) -> Option<Stream> {
        let (mut root, mut distance, mut indices) = (element, 0, SmallVec::<[Index; 2]>::new());
        while !self.nest.is_invariant(self.id, root) {
            let (base, constant, scale) = match self.function[root] {
                Def::Offset([base, bytes]) => (base, self.function.as_constant(bytes)?, 1),
                Def::Element { base, index, stride, count: ..0x4000_0000 }
                    if indices.len() < MOST_DEPTH =>
                {
                    let (variable, mut constant) = split_index(self.function, index, true);
                    if let Some(variable) = variable {
                        let mut terms = smallvec![];
                        let unit = Term { value: variable, factor: None, coefficient: 1 };
                        self.expand(unit, MOST_DEPTH, &mut terms, &mut constant)?;
                        terms.sort();
                        indices.push(Index { ty: self.function.ty(variable), terms, stride });
                    }
                    (base, constant, i64::from(stride))
                }
                _ => return None,
            };
            distance +=
                Some(constant).filter(|constant| constant.unsigned_abs() < 1 << 24)? * scale;
            root = base;
        }
        let moves = indices
            .iter()
            .flat_map(|index| &index.terms)
            .any(|term| self.counter(term.value).is_some());
        let members = vec![(element, distance)];
        moves.then_some(Stream { root, indices, members, runs: 0.0, in_every_iteration: false })
    }

    fn counter(&self, value: Value) -> Option<&Induction> {
        self.counters.iter().find(|counter| counter.current == value)
    }

    /// Adds `term` to a sum, taken apart until its values are counters and invariants.
    fn expand(
        &self,
        term: Term,
        depth: usize,
        terms: &mut SmallVec<[Term; 2]>,
        constant: &mut i64,
    ) -> Option<()> {
        let function = self.function;
        let is_invariant = |value| self.nest.is_invariant(self.id, value);
        let of = |value, scale: i64| Term {
            value,
            coefficient: term.coefficient.wrapping_mul(scale),
            ..term
        };
        let parts: SmallVec<[Term; 2]> = match function[term.value] {
            Def::Const(number) if term.factor.is_none() => {
                *constant = constant.wrapping_add(number.wrapping_mul(term.coefficient));
                return Some(());
            }
            _ if is_invariant(term.value) || self.counter(term.value).is_some() => {
                terms.push(term);
                return Some(());
            }
            Def::Op(Op::Sext, [narrow, ..]) if self.travel(narrow).is_some() => {
                smallvec![of(narrow, 1)]
            }
            Def::Op(Op::Add, [a, b, _]) => smallvec![of(a, 1), of(b, 1)],
            Def::Op(Op::Sub, [a, b, _]) => smallvec![of(a, 1), of(b, -1)],
            Def::Op(Op::Shl, [a, b, _]) => {
                smallvec![of(
                    a,
                    1 << function.as_constant(b).filter(|count| (0..24).contains(count))?
                )]
            }
            Def::Op(Op::Mul, [a, b, _]) if let Some(scale) = function.as_constant(b) => {
                smallvec![of(a, scale)]
            }
            Def::Op(Op::Mul, [a, b, _]) if term.factor.is_none() => {
                let (value, factor) =
                    [(a, b), (b, a)].into_iter().find(|&(_, factor)| is_invariant(factor))?;
                smallvec![Term { value, factor: Some(factor), ..term }]
            }
            _ => return None,
        };
        parts
            .into_iter()
            .try_for_each(|part| self.expand(part, depth.checked_sub(1)?, terms, constant))
    }

    /// How far a 32-bit counter can move, if it surely never wraps.
    fn travel(&self, value: Value) -> Option<i64> {
        let step = self.function.as_constant(self.counter(value)?.step)?;
        let ranges = self
            .ranges
            .get_or_init(|| Ranges::new(self.function, &self.nest.cfg).complete(self.function));
        let facts = ranges.facts(self.function, value);
        let stays =
            [facts.min + step, facts.max + step].into_iter().all(|end| i32::try_from(end).is_ok());
        stays.then_some(facts.max - facts.min)
    }

    /// Whether the index, where it is in bounds, equals its first value plus its steps so far.
    fn wraps_as_a_word(&self, index: &Index) -> bool {
        if index.ty == self.word {
            return true;
        }
        if let [Term { value, factor: None, coefficient: 1 }] = index.terms[..] {
            return self.counter(value).is_none() || self.travel(value).is_some();
        }
        let mut moving = index.terms.iter().filter(|term| self.counter(term.value).is_some());
        let total = moving.try_fold(0_i64, |total, term| {
            let travel = self.travel(term.value).filter(|_| term.factor.is_none())?;
            total.checked_add(travel.checked_mul(term.coefficient.checked_abs()?)?)
        });
        total.is_some_and(|total| total < 1 << 29)
    }
}

/// Computes in the preheader, and leaves the folding to the combiner.
struct Builder<'a> {
    function: &'a mut Function,
    preheader: Block,
    word: Type,
}

impl Builder<'_> {
    fn install(mut self, nest: &LoopNest, id: LoopId, counters: &[Induction], stream: Stream) {
        let counter = |value| counters.iter().find(|counter| counter.current == value);
        let first = self
            .bytes(&stream, |value| Some(counter(value).map_or(value, |counter| counter.initial)));
        let step = self.bytes(&stream, |value| counter(value).map(|counter| counter.step));
        let Builder { function, preheader, word } = self;
        let anchor = Some(stream.members[0].1)
            .filter(|_| stream.members.iter().any(|m| m.1.abs() > FOLDABLE / 2));
        let root = function.append_offset(preheader, stream.root, word, anchor.unwrap_or(0));
        let start = function.append(preheader, Def::Offset([root, first]), Type::Ptr);
        let back_edge = nest.loops[id].back_edges[0];
        let pointer = function.add_param(nest.loops[id].header, Type::Ptr);
        let next = function.append(back_edge.from, Def::Offset([pointer, step]), Type::Ptr);
        function[nest.entry(id)].args.push(start);
        function[back_edge].args.push(next);
        for (element, distance) in stream.members {
            function[element] =
                Def::Offset([pointer, function.constant(word, distance - anchor.unwrap_or(0))]);
        }
    }

    /// The sum of the scaled indices, with each value replaced by its image or left out.
    fn bytes(&mut self, stream: &Stream, image: impl Fn(Value) -> Option<Value>) -> Value {
        let mut total = self.function.constant(self.word, 0);
        for index in &stream.indices {
            let mut sum = self.function.constant(index.ty, 0);
            for (term, value) in
                index.terms.iter().filter_map(|term| Some((term, image(term.value)?)))
            {
                let coefficient = self.function.constant(index.ty, term.coefficient);
                let product = term
                    .factor
                    .into_iter()
                    .fold(value, |value, factor| self.apply(Op::Mul, value, factor));
                let product = self.apply(Op::Mul, product, coefficient);
                sum = self.apply(Op::Add, product, sum);
            }
            let stride = self.function.constant(self.word, index.stride.into());
            let scaled = self.apply(Op::Mul, sum, stride);
            total = self.apply(Op::Add, scaled, total);
        }
        total
    }

    /// Extends the left operand if it is the narrower.
    fn apply(&mut self, op: Op, mut left: Value, right: Value) -> Value {
        let ty = self.function.ty(right);
        if self.function.ty(left) != ty {
            left = self.function.append_op(self.preheader, Op::Sext, &[left], ty);
        }
        self.function.append_op(self.preheader, op, &[left, right], ty)
    }
}
