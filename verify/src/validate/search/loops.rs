//! The loops of a function that is being proved.

use fixedbitset::FixedBitSet;
use rxc::ir::{Block, Builtin, Callee, Def, Function, Terminator, Value};
use rxkernel::code::Body;
use std::collections::BTreeMap;

/// A cycle that can only be entered at one block.
pub(in crate::validate) struct Loop {
    pub blocks: FixedBitSet,
    /// The header of the loop directly around it.
    pub parent: Option<Block>,
    /// The blocks that lead back to the header.
    pub latches: Vec<Block>,
}

pub(in crate::validate) struct Flat<'a> {
    body: &'a Body,
    /// Its blocks are in reverse postorder.
    pub function: &'a Function,
    /// By header.
    pub loops: BTreeMap<Block, Loop>,
    /// The blocks that each block leads to without closing a cycle, itself included.
    onward: Vec<FixedBitSet>,
}

impl<'a> Flat<'a> {
    /// `None` if a cycle has two ways in.
    pub fn new(body: &'a Body) -> Option<Self> {
        let function = body.function();
        Some(Flat {
            body,
            function,
            loops: find_loops(function)?,
            onward: find_onward_blocks(function),
        })
    }

    pub fn live(&self, block: Block) -> &'a [Value] {
        self.body.live(block)
    }

    pub fn leads_to(&self, from: Block, to: Block) -> bool {
        self.onward[from.index()].contains(to.index())
    }

    /// Whether the block lies in the loop of this header. Without one, the function is meant.
    pub fn contains(&self, scope: Option<Block>, block: Block) -> bool {
        scope.is_none_or(|header| self.loops[&header].blocks.contains(block.index()))
    }

    /// The headers of the loops directly inside.
    pub fn children(&self, scope: Option<Block>) -> Vec<Block> {
        self.loops.iter().filter(|(_, it)| it.parent == scope).map(|(&header, _)| header).collect()
    }

    /// How many loops lie one inside the other, from this one down.
    pub fn depth(&self, header: Block) -> usize {
        1 + self.children(Some(header)).into_iter().map(|it| self.depth(it)).max().unwrap_or(0)
    }

    /// The instructions of a loop, those of inner loops included.
    pub fn body(&self, header: Block) -> impl Iterator<Item = Value> {
        let blocks = self.loops[&header].blocks.ones();
        let insts = blocks.flat_map(|block| self.function[Block::new(block)].insts.iter().copied());
        insts.filter(|&inst| !is_bookkeeping(&self.function[inst]))
    }

    /// Each block at which the loop may be left, with its condition and the outcome that stays.
    pub fn exit_tests(&self, header: Block) -> impl Iterator<Item = (Block, Value, bool)> {
        self.loops[&header].blocks.ones().map(Block::new).filter_map(move |block| {
            let Terminator::Branch(condition, edges) = &self.function[block].end else {
                return None;
            };
            Some((block, *condition, self.stays_by(header, block)? == edges[0].block))
        })
    }

    /// Where the block goes on, if it may also leave the loop.
    pub fn stays_by(&self, header: Block, block: Block) -> Option<Block> {
        let [first, second] = self.function[block].end.edges() else { return None };
        match [first.block, second.block].map(|to| self.contains(Some(header), to)) {
            [true, false] => Some(first.block),
            [false, true] => Some(second.block),
            _ => None,
        }
    }
}

/// Whether it only renews a slot, and so says nothing of what the code is like.
pub(super) fn is_bookkeeping(def: &Def) -> bool {
    matches!(def, Def::Call(call) if call.callee == Callee::Builtin(Builtin::Forget))
}

fn find_loops(function: &Function) -> Option<BTreeMap<Block, Loop>> {
    let mut sources = function.block_table(Vec::new());
    for (block, data) in function.blocks.iter_enumerated() {
        data.end.edges().iter().for_each(|edge| sources[edge.block].push(block));
    }
    let mut loops: BTreeMap<Block, Loop> = BTreeMap::new();
    for header in function.blocks.indices() {
        let latches: Vec<Block> =
            sources[header].iter().copied().filter(|&it| it >= header).collect();
        if latches.is_empty() {
            continue;
        }
        let mut blocks = FixedBitSet::with_capacity(function.blocks.len());
        blocks.insert(header.index());
        let mut pending = latches.clone();
        while let Some(block) = pending.pop() {
            if block < header {
                return None;
            }
            if !blocks.put(block.index()) {
                pending.extend(&sources[block]);
            }
        }
        let around = loops.iter().rev().find(|(_, outer)| outer.blocks.contains(header.index()));
        let parent = around.map(|(&outer, _)| outer);
        loops.insert(header, Loop { blocks, parent, latches });
    }
    Some(loops)
}

fn find_onward_blocks(function: &Function) -> Vec<FixedBitSet> {
    let mut onward = vec![FixedBitSet::new(); function.blocks.len()];
    for (block, data) in function.blocks.iter_enumerated().rev() {
        let mut reached = FixedBitSet::with_capacity(function.blocks.len());
        reached.insert(block.index());
        for edge in data.end.edges().iter().filter(|edge| edge.block > block) {
            reached.union_with(&onward[edge.block.index()]);
        }
        onward[block.index()] = reached;
    }
    onward
}
