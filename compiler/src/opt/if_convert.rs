//! Turns a branch around a few cheap instructions into `select`, where that pays.
//!
//! A branch is one instruction but ten cycles. Both arms now always run, and without Zicond a
//! general `select` takes four instructions, so mostly the special forms qualify. A choice that is the
//! same in every iteration of its loop always does, because it can then leave the loop.

use crate::context::Context;
use crate::ir::{
    Block, Def, Edge, EdgeId, Function, LoopId, Loops, Op, Predecessors, Terminator, Type, Value,
};
use crate::target::{Capability, Target};
use index_vec::IndexVec;
use std::cell::OnceCell;
use std::sync::Arc;

/// How many more instructions may run on average, in halves.
const AFFORDABLE: usize = 3;

pub fn run(function: &mut Function, context: &mut Context) {
    let predecessors = Predecessors::new(function);
    let invariance = OnceCell::new();
    let plan = |block: Block| {
        let Terminator::Branch(condition, _) = function[block].end else { return None };
        let arms = [0, 1].map(|nth| Arm::new(function, &predecessors, EdgeId { from: block, nth }));
        let is_wanted = arms[0].onward.block == arms[1].onward.block
            && (pays(function, context.target, condition, &arms[0], &arms[1])
                || invariance
                    .get_or_init(|| Invariance::new(function))
                    .holds(block, condition, &arms));
        is_wanted.then_some((block, condition, arms))
    };
    let plans: Vec<_> = function.blocks.indices().filter_map(plan).collect();
    for (block, condition, [then, otherwise]) in plans {
        if context.spend("branch to select") {
            convert(function, block, condition, then, otherwise);
        }
    }
}

/// Tells what code motion will be able to take out of a loop.
struct Invariance<'a> {
    function: &'a Function,
    loops: Arc<Loops>,
    home: IndexVec<Value, Block>,
}

impl Invariance<'_> {
    const MOST_DEPTH: usize = 4;

    fn new(function: &Function) -> Invariance<'_> {
        let loops = function.loops();
        Invariance { function, loops, home: function.defining_blocks() }
    }

    fn holds(&self, block: Block, condition: Value, [then, otherwise]: &[Arm; 2]) -> bool {
        let Some(id) = self.loops.innermost(block) else { return false };
        let choices = then.onward.args.iter().zip(&otherwise.onward.args).filter(|(a, b)| a != b);
        let arms = [then.block, otherwise.block].into_iter().flatten();
        let computed = arms.flat_map(|arm| &self.function[arm].insts);
        let mut values = choices.flat_map(|(a, b)| [a, b]).chain(computed).chain([&condition]);
        values.all(|&value| self.can_leave(id, value, Self::MOST_DEPTH))
    }

    fn can_leave(&self, id: LoopId, value: Value, depth: usize) -> bool {
        if !self.loops.contains(id, self.home[value]) {
            return true;
        }
        let mut can = depth > 0 && self.function.is_speculatable(value);
        self.function[value]
            .each_operand(|operand| can = can && self.can_leave(id, operand, depth - 1));
        can
    }
}

/// One way from a branch: perhaps a block that may run either way, then an edge.
struct Arm {
    block: Option<Block>,
    onward: Edge,
}

impl Arm {
    fn new(function: &Function, predecessors: &Predecessors, edge: EdgeId) -> Arm {
        let block = function[edge].block;
        let is_cheap = |&inst: &Value| {
            function.is_speculatable(inst)
                && !matches!(function[inst], Def::Op(op, _) if op.is_division())
        };
        match &function[block].end {
            Terminator::Jump(onward)
                if predecessors.of(block).len() == 1
                    && function[block].params.is_empty()
                    && function[block].insts.iter().all(is_cheap) =>
            {
                Arm { block: Some(block), onward: onward.clone() }
            }
            _ => Arm { block: None, onward: function[edge].clone() },
        }
    }

    fn size(&self, function: &Function) -> usize {
        self.block.map_or(0, |block| function[block].insts.len())
    }
}

fn pays(
    function: &Function,
    target: Target,
    condition: Value,
    then: &Arm,
    otherwise: &Arm,
) -> bool {
    let choices = then.onward.args.iter().zip(&otherwise.onward.args).filter(|(a, b)| a != b);
    let selects: usize =
        choices.clone().map(|(&a, &b)| select_cost(function, target, condition, a, b)).sum();
    let arms = then.size(function) + otherwise.size(function);
    let is_extremum = selects == 0 && choices.clone().count() > 0;
    let test = if is_extremum { 1 } else { test_cost(function, condition) };
    // The branch, half of each arm, and half a move for each choice that no arm computes.
    let branching = 2 + arms.max(choices.count());
    2 * (test + arms + selects) <= branching + AFFORDABLE
}

/// The instructions that it takes to have the condition as a value.
fn test_cost(function: &Function, condition: Value) -> usize {
    match function[condition] {
        Def::Op(Op::Eq | Op::Ne, [_, right, _]) if function.as_constant(right) != Some(0) => 2,
        Def::Op(Op::Sle | Op::Ule, _) => 2,
        Def::Op(op, _) if op.is_comparison() => 1,
        _ => 0,
    }
}

/// The instructions that the choice adds to the test and the arms.
fn select_cost(function: &Function, target: Target, condition: Value, a: Value, b: Value) -> usize {
    let constant = |value| function.as_constant(value);
    let is_successor = |next: Value, of: Value| matches!(function[next], Def::Op(Op::Add, [base, step, _]) if base == of && matches!(constant(step), Some(1 | -1)));
    let compares_them = matches!(function[condition], Def::Op(Op::Slt | Op::Sle | Op::Ult | Op::Ule, [x, y, _])
        if [x, y] == [a, b] || [x, y] == [b, a]);
    let has_zicond = target.has(Capability::Zicond);
    match (constant(a), constant(b)) {
        _ if is_successor(a, b) || is_successor(b, a) => 0,
        _ if compares_them && target.has(Capability::Zbb) => 0,
        (Some(1), Some(0)) => 0,
        (Some(a), Some(b)) if a.abs_diff(b) == 1 => 1,
        (Some(_), _) | (_, Some(_)) if function.ty(a) == Type::Bool => 1,
        (Some(0), _) | (_, Some(0)) => 2 - usize::from(has_zicond),
        _ => 4 - 2 * usize::from(has_zicond),
    }
}

fn convert(function: &mut Function, block: Block, condition: Value, then: Arm, otherwise: Arm) {
    for arm in [then.block, otherwise.block].into_iter().flatten() {
        let insts = std::mem::take(&mut function[arm].insts);
        function[block].insts.extend(insts);
    }
    let mut onward = then.onward;
    for (a, &b) in onward.args.iter_mut().zip(&otherwise.onward.args).filter(|(a, b)| a != b) {
        *a = function.append_op(block, Op::Select, &[condition, *a, b], function.ty(b));
    }
    function[block].end = Terminator::Jump(onward);
}
