//! Aggressive dead-code elimination: a branch is dead until something live depends on which way it
//! goes, a call is dead if its callee changes nothing, and a write to a slot is dead until a live
//! read can follow it. That removes whole loops, which is allowed because a program that never ends
//! permits anything.

use super::analysis::effects::Effects;
use super::analysis::memory::Memory;
use super::analysis::unread::UnreadWrites;
use super::dce::{Marks, has_dead, has_effect, sweep};
use crate::context::Context;
use crate::ir::{
    Block, Def, Edge, Function, Predecessors, Terminator, Value, immediate_dominators, postorder,
};
use index_vec::IndexVec;
use smallvec::SmallVec;

pub fn run(function: &mut Function, effects: &Effects, context: &mut Context) {
    let memory = effects.memory(function);
    let predecessors = Predecessors::new(function);
    let Some(post_dominator) = post_dominators(function, &predecessors) else { return };
    let (live, decisive) = mark(function, &predecessors, &post_dominator, &memory, effects);
    let is_branch = |block: Block| matches!(function[block].end, Terminator::Branch(..));
    let dead_branches: Vec<Block> =
        function.blocks.indices().filter(|&block| is_branch(block) && !decisive[block]).collect();
    if (dead_branches.is_empty() && !has_dead(function, &live))
        || !context.spend("remove dead code")
    {
        return;
    }
    for block in dead_branches {
        let rejoin = post_dominator[block].expect("a branch whose ways never meet is decisive");
        // All its parameters are dead, so what they are given does not matter.
        function[block].end = Terminator::Jump(Edge::new(rejoin, &function[rejoin].params));
    }
    sweep(function, &live);
}

/// The live values, and the blocks whose terminators matter.
fn mark(
    function: &Function,
    predecessors: &Predecessors,
    post_dominator: &IndexVec<Block, Option<Block>>,
    memory: &Memory,
    effects: &Effects,
) -> (IndexVec<Value, bool>, IndexVec<Block, bool>) {
    let controllers = control_dependences(function, post_dominator);
    let home = function.defining_blocks();
    let mut marks = Marks::new(function, predecessors);
    let mut writes = UnreadWrites::new(function, memory);
    for inst in function.insts().filter(|&inst| has_effect(&function[inst])) {
        let only_reads = function.callee(inst).is_some_and(|callee| effects[callee].is_read_only());
        if !only_reads && !writes.is_private(inst) {
            marks.mark(inst);
        }
    }
    let mut reached = function.block_table(false);
    let mut decisive = function.block_table(false);
    let mut deciding: Vec<Block> =
        function.blocks.indices().filter(|&block| post_dominator[block].is_none()).collect();
    loop {
        let block = if let Some(value) = marks.propagate_one() {
            if function[value] == Def::Param {
                deciding.extend(predecessors.of(home[value]).iter().map(|edge| edge.from));
            }
            writes.take_those_read_by(value, home[value], |write| marks.mark(write));
            home[value]
        } else if let Some(block) = deciding.pop() {
            if !std::mem::replace(&mut decisive[block], true) {
                function[block].end.own_operands().iter().for_each(|&value| marks.mark(value));
            }
            block
        } else {
            return (marks.into_live(), decisive);
        };
        if !std::mem::replace(&mut reached[block], true) {
            deciding.extend(&controllers[block]);
        }
    }
}

/// For each block, the branches that decide whether it runs.
fn control_dependences(
    function: &Function,
    post_dominator: &IndexVec<Block, Option<Block>>,
) -> IndexVec<Block, SmallVec<[Block; 2]>> {
    let mut controllers = function.block_table(SmallVec::new());
    for (branch, data) in function.blocks.iter_enumerated() {
        for edge in data.end.edges() {
            let onward = std::iter::successors(Some(edge.block), |&block| post_dominator[block]);
            for block in onward.take_while(|&block| Some(block) != post_dominator[branch]) {
                controllers[block].push(branch);
            }
        }
    }
    controllers
}

/// The first block that every way out of a block passes through. `None` as a whole if some block
/// has no way out of the function.
fn post_dominators(
    function: &Function,
    predecessors: &Predecessors,
) -> Option<IndexVec<Block, Option<Block>>> {
    let exit = function.blocks.len();
    let successors = |block: usize| function.blocks.raw[block].end.edges();
    let ends: Vec<usize> = (0..exit).filter(|&block| successors(block).is_empty()).collect();
    let mut order = postorder(exit + 1, exit, |node, nth| match node == exit {
        true => ends.get(nth).copied(),
        false => predecessors.of(Block::new(node)).get(nth).map(|edge| edge.from.index()),
    });
    if order.len() <= exit {
        return None;
    }
    order.reverse();
    let mut rank = vec![0; exit + 1];
    order.iter().enumerate().for_each(|(position, &node)| rank[node] = position);
    let parents = immediate_dominators(exit + 1, |position| {
        let edges = successors(order[position]);
        edges.iter().map(|edge| rank[edge.block.index()]).chain(edges.is_empty().then_some(0))
    });
    let parent = |block: usize| Some(order[parents[rank[block]]]).filter(|&node| node != exit);
    Some((0..exit).map(|block| parent(block).map(Block::new)).collect())
}
