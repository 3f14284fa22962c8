//! Lends a loop the register of a value that only passes through it.
//!
//! Such a value is *parked*: stored in front of the loop, and loaded again on each way out. In
//! between, its register can hold values that live only in that loop. The *region* of a loop starts
//! with the copies that end its preheader, since those are there to serve the loop.

use crate::ir::{Block, LoopId};
use crate::opt::edit::preheaders::LoopNest;
use crate::riscv::Reg;
use crate::riscv::code::{Code, CodeBlock, Instr};
use rustc_hash::FxHashSet;

/// The cost of a query grows with the depth of loops, so nothing is parked in a deeper nest.
const MOST_DEPTH: usize = 16;

/// A value that is out of its register for the length of a loop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Parking {
    pub around: LoopId,
    pub value: Reg,
}

/// Which regions define or use each register.
pub struct Regions<'a> {
    nest: &'a LoopNest,
    /// The innermost region that holds all its mentions.
    confinement: Vec<Option<LoopId>>,
    mentions: FxHashSet<Parking>,
}

/// Where in a preheader's instructions the region of its loop starts.
pub fn region_start(preheader: &CodeBlock) -> usize {
    let last_other = preheader.instrs.iter().rposition(|instr| !matches!(instr, Instr::Copy(..)));
    last_other.map_or(0, |position| position + 1)
}

/// The loop that a block is the preheader of.
pub fn loop_after(nest: &LoopNest, id: Block, block: &CodeBlock) -> Option<LoopId> {
    let [next] = block.end.successors() else { return None };
    nest.loops.innermost(next.block).filter(|&entered| nest.entry(entered).from == id)
}

impl<'a> Regions<'a> {
    pub fn new(code: &Code, nest: &'a LoopNest) -> Option<Regions<'a>> {
        if code.blocks.indices().any(|id| nest.loops.around(id).nth(MOST_DEPTH).is_some()) {
            return None;
        }
        let mut regions =
            Regions { nest, confinement: code.table(None), mentions: FxHashSet::default() };
        for (id, block) in code.blocks.iter_enumerated() {
            let own = nest.loops.innermost(id);
            let (last, start) = (loop_after(nest, id, block).or(own), region_start(block));
            block.params.iter().for_each(|&param| regions.note_definition(param, own));
            for (position, instr) in block.instrs.iter().enumerate() {
                let region = if position < start { own } else { last };
                instr.each_use(|reg| regions.note_mention(reg, region));
                instr.each_result(|reg| regions.note_definition(reg, region));
            }
            block.end.each_use(|reg| regions.note_mention(reg, last));
        }
        Some(regions)
    }

    fn outwards(&self, region: Option<LoopId>) -> impl Iterator<Item = LoopId> + use<'a> {
        let loops = &self.nest.loops;
        std::iter::successors(region, |&id| loops[id].parent)
    }

    /// Blocks are in an order in which a definition precedes its uses.
    fn note_definition(&mut self, value: Reg, region: Option<LoopId>) {
        self.confinement[value.index()] = region;
        self.note_mention(value, region);
    }

    fn note_mention(&mut self, value: Reg, region: Option<LoopId>) {
        let holds_it = |&outer: &LoopId| self.outwards(region).any(|id| id == outer);
        self.confinement[value.index()] =
            self.outwards(self.confinement[value.index()]).find(holds_it);
        for around in self.outwards(region) {
            if !self.mentions.insert(Parking { around, value }) {
                break;
            }
        }
    }

    /// What lets two registers that interfere have one colour. A value is always parked around the
    /// outermost loop that does not mention it, so its parkings never nest.
    pub fn separate(&self, a: Reg, b: Reg) -> Option<Parking> {
        let park = |value: Reg, other: Reg| {
            let parkings = self
                .outwards(self.confinement[other.index()])
                .map(|around| Parking { around, value });
            parkings.take_while(|parking| !self.mentions.contains(parking)).last()
        };
        park(a, b).or_else(|| park(b, a))
    }
}
