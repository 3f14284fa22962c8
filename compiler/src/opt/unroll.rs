//! Loop unrolling, for innermost counted loops.
//!
//! `full` replaces a short loop by its iterations, which makes its indices constants. `partial`
//! puts a loop in front that does several iterations for each test. The original runs the rest,
//! unless the number of iterations is known to leave none.

use super::analysis::induction::Counted;
use super::edit::duplicate::Duplicator;
use super::edit::preheaders::LoopNest;
use crate::context::Context;
use crate::ir::{Block, Def, Edge, EdgeId, Function, Loop, LoopId, Op, Terminator, Type, Value};

const MOST_FULL_TRIPS: i64 = 16;
const MOST_FULL_SIZE: i64 = 200;
/// The test is a small share of a body larger than this.
const MOST_PARTIAL_BODY: i64 = 36;
const MOST_PARTIAL_SIZE: i64 = 100;
const RUNTIME_FACTOR: i64 = 4;
/// No function is unrolled past this size.
const FUNCTION_LIMIT: i64 = 6000;

pub fn full(function: &mut Function, context: &mut Context) {
    each_counted_loop(function, context, |unroller, size, context| {
        let trips = unroller.counted.trips(unroller.function)?;
        if trips > MOST_FULL_TRIPS
            || trips * size > MOST_FULL_SIZE
            || !context.spend("unroll fully")
        {
            return None;
        }
        let (first, latch) = unroller.chain(trips);
        unroller.function[unroller.entry].block = first;
        unroller.function[latch].end =
            Terminator::Jump(unroller.function[unroller.exit_of(latch)].clone());
        Some(trips)
    });
}

pub fn partial(function: &mut Function, context: &mut Context) {
    each_counted_loop(function, context, |unroller, size, context| {
        let counted = unroller.counted;
        let trips = counted.trips(unroller.function).filter(|&trips| trips < 1 << 30);
        let most = (MOST_PARTIAL_SIZE / size).clamp(2, 10);
        let divisor = trips.and_then(|trips| (2..=most).rev().find(|factor| trips % factor == 0));
        if size > MOST_PARTIAL_BODY || trips.is_some_and(|trips| trips < RUNTIME_FACTOR) {
            return None;
        }
        if let Some(factor) = divisor.filter(|&factor| factor >= most.min(RUNTIME_FACTOR)) {
            context.spend("unroll by a divisor").then(|| unroller.by_divisor(factor))?;
            return Some(factor);
        }
        // A loop that can end early is often a search that does, before the set-up has paid.
        let runs_to_its_end = trips.is_some() || unroller.this.exits.len() == 1;
        (counted.approaches_bound() && runs_to_its_end && context.spend("unroll with remainder"))
            .then(|| unroller.with_remainder(RUNTIME_FACTOR))?;
        Some(RUNTIME_FACTOR)
    });
}

/// `unroll` gets the size of the body, and returns the number of copies that it made.
fn each_counted_loop(
    function: &mut Function,
    context: &mut Context,
    unroll: impl Fn(&mut Unroller, i64, &mut Context) -> Option<i64>,
) {
    let Some(nest) = LoopNest::new(function, context) else { return };
    let mut room = FUNCTION_LIMIT - function.size() as i64;
    let mut duplicator = Duplicator::default();
    let candidate = |id: LoopId| Some((id, Counted::new(function, &nest, id)?));
    let candidates: Vec<_> =
        nest.loops.ids().filter(|&id| nest.loops[id].is_innermost).filter_map(candidate).collect();
    for (id, counted) in candidates {
        let this = &nest.loops[id];
        let insts = this.blocks.iter().flat_map(|&block| &function[block].insts);
        // A call costs far more than the test that unrolling would save.
        let cost = |&inst: &Value| match &function[inst] {
            Def::Call(_) if function.callee(inst).is_some() => MOST_PARTIAL_BODY,
            Def::Copy(copy) => i64::from(copy.size / 4).min(MOST_PARTIAL_BODY),
            &Def::Fill { count, .. } => i64::from(count).min(MOST_PARTIAL_BODY),
            _ => 1,
        };
        let size = insts.map(cost).sum::<i64>() + this.blocks.len() as i64;
        if room > 0 {
            let mut unroller = Unroller {
                function,
                duplicator: &mut duplicator,
                this,
                entry: nest.entry(id),
                counted,
            };
            room -= unroll(&mut unroller, size, context).unwrap_or(0) * size;
        }
    }
    duplicator.finish(function);
}

struct Unroller<'a> {
    function: &'a mut Function,
    duplicator: &'a mut Duplicator,
    this: &'a Loop,
    entry: EdgeId,
    counted: Counted,
}

impl Unroller<'_> {
    /// Copies of the body, each of which runs into the next without a test. Returns the first
    /// header and the last latch, which still branches to the original header or out.
    fn chain(&mut self, copies: i64) -> (Block, Block) {
        let latch_position =
            self.this.blocks.binary_search(&self.counted.back_edge.from).expect("in the loop");
        let mut ends: Option<(Block, Block)> = None;
        for _ in 0..copies {
            let blocks = self.duplicator.copy(self.function, &self.this.blocks);
            if let Some((_, latch)) = ends {
                let onward = Edge::new(blocks[0], &self.function[self.back_edge_of(latch)].args);
                self.function[latch].end = Terminator::Jump(onward);
            }
            ends = Some((ends.map_or(blocks[0], |(first, _)| first), blocks[latch_position]));
        }
        ends.expect("at least one copy")
    }

    fn back_edge_of(&self, latch: Block) -> EdgeId {
        EdgeId { from: latch, ..self.counted.back_edge }
    }

    fn exit_of(&self, latch: Block) -> EdgeId {
        EdgeId { from: latch, ..self.counted.exit }
    }

    fn by_divisor(&mut self, factor: i64) {
        let (first, latch) = self.chain(factor);
        let back_edge = self.back_edge_of(latch);
        self.function[back_edge].block = first;
        self.function[self.entry].block = first;
    }

    /// `factor` is a power of two, and the step is 1 or -1.
    fn with_remainder(&mut self, factor: i64) {
        let Counted { counter, bound, test, step, .. } = self.counted;
        let (first, latch) = self.chain(factor);
        let (back_edge, exit) = (self.back_edge_of(latch), self.exit_of(latch));
        let last_next = self.duplicator.copy_of(counter.next);
        let function = &mut *self.function;
        let (ty, preheader) = (function.ty(bound), self.entry.from);
        let original = function[self.entry].clone();
        let [counting, unrolled, done] = [(); 3].map(|()| function.add_block());

        // The body runs once before any test, so the distance counts only if the test would pass.
        let passes = function.append_op(
            preheader,
            test.op,
            &test.operands(counter.initial, bound),
            Type::Bool,
        );
        function[preheader].end =
            Terminator::Branch(passes, [Edge::new(counting, &[]), original.clone()]);

        let ends = if step > 0 { [bound, counter.initial] } else { [counter.initial, bound] };
        let distance = function.append_op(counting, Op::Sub, &ends, ty);
        let extra = i64::from(matches!(test.op, Op::Sle | Op::Ule));
        let [least, extra, mask] =
            [factor - extra, extra, -factor].map(|n| function.constant(ty, n));
        let is_short = function.append_op(counting, Op::Ult, &[distance, least], Type::Bool);
        function[counting].end =
            Terminator::Branch(is_short, [original.clone(), Edge::new(unrolled, &[])]);

        let trips = function.append_op(unrolled, Op::Add, &[distance, extra], ty);
        let covered = function.append_op(unrolled, Op::And, &[trips, mask], ty);
        let end = function.append_op(
            unrolled,
            if step > 0 { Op::Add } else { Op::Sub },
            &[counter.initial, covered],
            ty,
        );
        function[unrolled].end = Terminator::Jump(Edge::new(first, &original.args));

        let (mut again, mut out) = (function[back_edge].clone(), function[exit].clone());
        let goes_on = function.append_op(latch, Op::Ne, &[last_next, end], Type::Bool);
        function[latch].end =
            Terminator::Branch(goes_on, [Edge::new(first, &again.args), Edge::new(done, &[])]);

        // Naming `end` leaves the counter with no use outside the unrolled loop.
        again
            .args
            .iter_mut()
            .chain(&mut out.args)
            .filter(|value| **value == last_next)
            .for_each(|value| *value = end);
        let has_rest = function.append_op(done, test.op, &test.operands(end, bound), Type::Bool);
        function[done].end = Terminator::Branch(has_rest, [again, out]);
    }
}
