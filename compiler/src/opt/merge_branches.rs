//! Merges two nested tests into one branch: `if a { if b { .. } }` becomes `if a & b { .. }`.
//!
//! The second test now runs even where the first fails, so it must be short and unable to fault.
//! `-O2` does without this pass; `docs/adding-a-pass.md` shows why.

use crate::context::Context;
use crate::ir::{Block, Function, Op, Predecessors, Terminator, Type};

/// A longer second test costs more than the branch that it saves.
const MOST_INSTRUCTIONS: usize = 3;

pub fn run(function: &mut Function, context: &mut Context) {
    let predecessors = Predecessors::new(function);
    // Last to first, so that `a && b && c` merges from the inside out.
    for outer in function.blocks.indices().rev() {
        if let Some(inner) = second_test(function, &predecessors, outer)
            && context.spend("merge two tests")
        {
            merge(function, outer, inner);
        }
    }
}

/// The block that only `outer` leads to, if it tests again and otherwise goes where `outer` does.
fn second_test(function: &Function, predecessors: &Predecessors, outer: Block) -> Option<Block> {
    let Terminator::Branch(_, [onward, otherwise]) = &function[outer].end else { return None };
    let inner = &function[onward.block];
    let Terminator::Branch(_, [_, inner_otherwise]) = &inner.end else { return None };
    let can_merge = predecessors.of(onward.block).len() == 1
        && inner.params.is_empty()
        && inner_otherwise == otherwise
        && inner.insts.len() <= MOST_INSTRUCTIONS
        && inner.insts.iter().all(|&inst| function.is_speculatable(inst));
    can_merge.then_some(onward.block)
}

fn merge(function: &mut Function, outer: Block, inner: Block) {
    let inner = std::mem::take(&mut function[inner]);
    let conditions = [function[outer].end.own_operands()[0], inner.end.own_operands()[0]];
    function[outer].insts.extend(inner.insts);
    let both = function.append_op(outer, Op::And, &conditions, Type::Bool);
    function[outer].end = inner.end;
    if let Terminator::Branch(condition, _) = &mut function[outer].end {
        *condition = both;
    }
}
