//! A function made ready for symbolic execution: some calls inlined, loops found, and the targets
//! of addresses worked out. None of this comes from the optimizer's analyses.

mod effects;
mod inline;
mod likeness;
mod pointers;
mod summarise;

pub(super) use effects::{Effects, Summaries};
pub(super) use inline::{Inlined, Treatment, inline};
pub(super) use likeness::Pairing;
pub(super) use pointers::{Pointers, Targets};

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use rxc::ir::{Block, Function, Module, Slot, Value};
use std::collections::BTreeMap;

/// A cycle that can only be entered at one block.
pub(super) struct Loop {
    pub blocks: FixedBitSet,
    /// The header of the loop directly around it.
    pub parent: Option<Block>,
    /// The blocks that lead back to the header.
    pub latches: Vec<Block>,
}

pub(super) struct Flat<'a> {
    pub module: &'a Module,
    /// Its blocks are in reverse postorder.
    pub function: Function,
    /// The slots whose life starts anew at each of these instructions.
    pub renewals: FxHashMap<Value, Vec<Slot>>,
    /// By header.
    pub loops: BTreeMap<Block, Loop>,
    pub pointers: Pointers,
    /// How often each value is an operand.
    pub uses: Vec<u32>,
    /// The values that each block starts with and that may be used, in order.
    live: Vec<Vec<Value>>,
    /// The blocks that each block leads to without closing a cycle, itself included.
    onward: Vec<FixedBitSet>,
}

impl<'a> Flat<'a> {
    /// `callees` says what the calls that are left can do.
    pub fn new(module: &'a Module, inlined: Inlined, callees: &Summaries) -> Result<Self, String> {
        let Inlined { function, renewals, .. } = inlined;
        Ok(Flat {
            module,
            loops: find_loops(&function).ok_or("a cycle has two ways in")?,
            pointers: Pointers::new(module, &function, callees),
            uses: function.use_counts().raw,
            live: find_live_values(&function),
            onward: find_onward_blocks(&function),
            function,
            renewals,
        })
    }

    pub fn live(&self, block: Block) -> &[Value] {
        &self.live[block.index()]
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

    /// The instructions of a loop, those of inner loops included.
    pub fn body(&self, header: Block) -> impl Iterator<Item = Value> {
        let blocks = self.loops[&header].blocks.ones();
        blocks.flat_map(|block| self.function[Block::new(block)].insts.iter().copied())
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

fn find_live_values(function: &Function) -> Vec<Vec<Value>> {
    let none = FixedBitSet::with_capacity(function.value_count());
    let mut live = vec![none.clone(); function.blocks.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (block, data) in function.blocks.iter_enumerated().rev() {
            let mut now = none.clone();
            for edge in data.end.edges() {
                let mut onward = live[edge.block.index()].clone();
                function[edge.block].params.iter().for_each(|param| onward.remove(param.index()));
                now.union_with(&onward);
            }
            function
                .each_use(block, |value| now.set(value.index(), !function[value].is_floating()));
            for &inst in &data.insts {
                now.remove(inst.index());
                function.second_result(inst).into_iter().for_each(|it| now.remove(it.index()));
            }
            changed |= now != live[block.index()];
            live[block.index()] = now;
        }
    }
    live.iter().map(|values| values.ones().map(Value::new).collect()).collect()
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
