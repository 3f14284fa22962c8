//! Ends a loop by comparing a pointer that it advances anyway, so that its counter can go.

use super::analysis::induction::{Counted, Induction, inductions};
use super::edit::preheaders::LoopNest;
use crate::context::Context;
use crate::ir::{Block, Def, Function, LoopId, Op, Terminator, Type, Value};

pub fn run(function: &mut Function, context: &mut Context) {
    let Some(nest) = LoopNest::new(function, context) else { return };
    let word = context.target.xlen.word();
    let uses = function.use_counts();
    let plan = |id| {
        let counted = Counted::new(function, &nest, id)?;
        let only_counts = uses[counted.counter.current] == 1
            && uses[counted.counter.next] == 2
            && uses[counted.condition] == 1;
        let mut pointers = inductions(function, &nest, id)
            .into_iter()
            .filter(|i| only_counts && function.ty(i.current) == Type::Ptr);
        pointers.find_map(|pointer| {
            Some((id, counted, pointer, distance(function, &nest, id, &counted, &pointer, word)?))
        })
    };
    let plans: Vec<_> = nest.loops.ids().filter_map(plan).collect();
    for (id, counted, pointer, distance) in
        plans.into_iter().take_while(|_| context.spend("test a pointer"))
    {
        let preheader = nest.entry(id).from;
        let bytes = distance.compute(function, preheader, &counted, word);
        let end = function.append(preheader, Def::Offset([pointer.initial, bytes]), Type::Ptr);
        let latch = counted.back_edge.from;
        let is_done = function.append(latch, Def::SameAddress([pointer.next, end]), Type::Bool);
        let edges = [function[counted.exit].clone(), function[counted.back_edge].clone()];
        function[latch].end = Terminator::Branch(is_done, edges);
    }
}

/// How far the pointer moves in all.
enum Distance {
    Constant(i64),
    /// This many bytes for each unit that the counter, which is narrower than an address, moves.
    Scaled(i64),
}

/// `None` unless the pointer first reaches its end in the very iteration that the counter does.
fn distance(
    function: &Function,
    nest: &LoopNest,
    id: LoopId,
    counted: &Counted,
    pointer: &Induction,
    word: Type,
) -> Option<Distance> {
    let stride = function.as_constant(pointer.step).filter(|&stride| stride != 0)?;
    if let Some(trips) = counted.trips(function) {
        return trips
            .checked_mul(stride)
            .filter(|&bytes| i32::try_from(bytes).is_ok())
            .map(Distance::Constant);
    }
    if counted.test.op != Op::Ne || stride.checked_rem(counted.step)? != 0 {
        return None;
    }
    // A pointer that is used in every iteration stays inside an object, so its distance is small.
    // A counter as wide as an address could make the product wrap. The old loop would then fault
    // in the end, but the validator cannot show that.
    let this = &nest.loops[id];
    let insts = |block: &Block| function[*block].insts.iter().map(|&inst| &function[inst]);
    let mut certain = this
        .blocks
        .iter()
        .filter(|&&block| nest.cfg.dominates(block, counted.back_edge.from))
        .flat_map(insts);
    let is_used = certain.any(|def| matches!(*def, Def::Load { address, .. } | Def::Store { address, .. } if address == pointer.current));
    let cannot_wrap = function.ty(counted.bound) != word && i32::try_from(stride).is_ok();
    (is_used && cannot_wrap).then_some(Distance::Scaled(stride / counted.step))
}

impl Distance {
    fn compute(
        self,
        function: &mut Function,
        block: Block,
        counted: &Counted,
        word: Type,
    ) -> Value {
        let scale = match self {
            Distance::Constant(bytes) => return function.constant(word, bytes),
            Distance::Scaled(scale) => function.constant(word, scale),
        };
        let ty = function.ty(counted.bound);
        let units =
            function.append_op(block, Op::Sub, &[counted.bound, counted.counter.initial], ty);
        let units = function.append_op(block, Op::Sext, &[units], word);
        function.append_op(block, Op::Mul, &[units, scale], word)
    }
}
