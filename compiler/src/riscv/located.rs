//! Machine code after register allocation, before the frame and the block order are fixed.

use super::code::Constant;
use super::{Inst, Reg};
use crate::ir::Block;
use index_vec::IndexVec;
use smallvec::SmallVec;

/// Where a value is kept. Memory locations hold a whole register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Location {
    Reg(Reg),
    Spill(u32),
    /// The nth argument that this function receives on the stack.
    Incoming(u32),
    /// The nth argument that it passes on the stack.
    Outgoing(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The next `Instr::Machine` or `Instr::Call` of the block, on physical registers.
    Run(Inst),
    /// At least one side is a register. A move to memory may overwrite `Reg::SCRATCH`.
    Move {
        to: Location,
        from: Location,
    },
    Materialize(Reg, Constant),
}

#[derive(Clone, Debug, Default)]
pub struct LocatedBlock {
    /// Where its parameters arrive.
    pub params: SmallVec<[Option<Location>; 4]>,
    pub steps: Vec<Step>,
    /// The operands of the block's branch.
    pub compared: Option<[Reg; 2]>,
    /// What runs on the way to each successor.
    pub edges: [Vec<Step>; 2],
}

/// What the allocator makes of a `Code`, block for block.
#[derive(Clone, Debug)]
pub struct Located {
    pub blocks: IndexVec<Block, LocatedBlock>,
    pub spills: u32,
}

impl Step {
    /// The mask of the register that it names and writes.
    pub fn written(self) -> u32 {
        match self {
            Step::Run(inst) => inst.written().map_or(0, Reg::mask),
            Step::Move { to: Location::Reg(reg), .. } | Step::Materialize(reg, _) => reg.mask(),
            Step::Move { .. } => 0,
        }
    }
}

impl LocatedBlock {
    /// Its steps and those of its edges.
    pub fn all_steps(&self) -> impl Iterator<Item = Step> {
        self.steps.iter().chain(self.edges.iter().flatten()).copied()
    }
}
