//! Folds decided branches, merges straight-line blocks, bypasses empty ones, and drops block
//! parameters that only ever get one value.

use super::edit::ssa::sole_argument;
use crate::context::Context;
use crate::ir::{Block, Def, Edge, Function, Op, Predecessors, Terminator};
use std::mem::take;

pub fn run(function: &mut Function, context: &mut Context) {
    loop {
        if context.changes(|context| fold_branches(function, context)) {
            function.tidy();
        }
        let predecessors = Predecessors::new(function);
        let changed = context.changes(|context| {
            drop_trivial_params(function, &predecessors, context);
            merge_blocks(function, &predecessors, context);
            bypass_empty_blocks(function, &predecessors, context);
        });
        if !changed {
            return;
        }
        function.tidy();
    }
}

fn fold_branches(function: &mut Function, context: &mut Context) {
    for block in function.blocks.indices() {
        let Terminator::Branch(condition, [then, otherwise]) = &function[block].end else {
            continue;
        };
        let faults = |edge: &Edge| {
            let target = &function[edge.block];
            target.insts.is_empty() && target.end == Terminator::Unreachable
        };
        let (name, end) = match function[*condition] {
            Def::Const(0) => ("fold constant branch", Terminator::Jump(otherwise.clone())),
            Def::Const(_) => ("fold constant branch", Terminator::Jump(then.clone())),
            _ if then == otherwise || faults(otherwise) => {
                ("drop pointless branch", Terminator::Jump(then.clone()))
            }
            _ if faults(then) => ("drop pointless branch", Terminator::Jump(otherwise.clone())),
            Def::Op(Op::Xor, [inner, mask, _]) if function.as_constant(mask) == Some(1) => (
                "swap negated branch",
                Terminator::Branch(inner, [otherwise.clone(), then.clone()]),
            ),
            _ => continue,
        };
        if context.spend(name) {
            function[block].end = end;
        }
    }
}

fn drop_trivial_params(
    function: &mut Function,
    predecessors: &Predecessors,
    context: &mut Context,
) {
    for block in function.blocks.indices().skip(1) {
        for nth in 0..function[block].params.len() {
            if let Some(value) = sole_argument(function, predecessors.of(block), nth)
                && context.spend("drop trivial parameter")
            {
                function.replace(function[block].params[nth], value);
            }
        }
    }
}

fn merge_blocks(function: &mut Function, predecessors: &Predecessors, context: &mut Context) {
    for block in function.blocks.indices() {
        while let Terminator::Jump(Edge { block: next, .. }) = function[block].end
            && predecessors.of(next).len() == 1
            && function[next].params.iter().all(|&param| function[param].is_gone())
            && context.spend("merge blocks")
        {
            let mut absorbed = take(&mut function[next]);
            function[block].insts.append(&mut absorbed.insts);
            function[block].end = absorbed.end;
        }
    }
}

fn bypass_empty_blocks(
    function: &mut Function,
    predecessors: &Predecessors,
    context: &mut Context,
) {
    let closes_cycle =
        |block: Block| predecessors.of(block).last().is_some_and(|e| e.from >= block);
    let mut bypassable = function.block_table(false);
    // Last block first, so that a chain of empty blocks is crossed in one step.
    for block in function.blocks.indices().rev() {
        for edge in function.edges_from(block) {
            let empty = function[edge].block;
            if bypassable[empty] && context.spend("bypass empty block") {
                function[edge] = onward_edge(function, &function[edge]);
            }
        }
        if let Terminator::Jump(Edge { block: target, .. }) = function[block].end {
            // Loop passes want preheaders and single latches. Elsewhere the block must not dominate
            // its target, which could be using its parameters.
            let only_latch = target < block && predecessors.of(block).len() == 1;
            let into_join = !closes_cycle(target) && predecessors.of(target).len() > 1;
            bypassable[block] = function[block].insts.is_empty()
                && !closes_cycle(block)
                && (only_latch || into_join);
        }
    }
}

/// Where an edge into an empty block ends up.
fn onward_edge(function: &Function, edge: &Edge) -> Edge {
    let mut onward = function[edge.block].end.edges()[0].clone();
    for argument in &mut onward.args {
        *argument = function.across(edge, function.resolve(*argument));
    }
    onward
}
