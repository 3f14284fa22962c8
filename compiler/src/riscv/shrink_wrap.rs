//! Shrink-wrapping: sets the frame up only on the way into the parts of a function that need it.
//!
//! A part is all that one block dominates, and nothing leads out of it. Values from before it are
//! copied at its start, so that only the copies need registers that survive calls.

use super::code::{Code, CodeBlock, Constant, Instr, Source};
use super::located::{Located, Location, Step};
use super::{Inst, Reg};
use crate::ir::{Block, Cfg, Function};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

/// For each block that has the frame, the start of its part.
pub struct Parts(IndexVec<Block, Option<Block>>);

impl Parts {
    /// One part, from the entry on.
    pub fn whole(code: &Code) -> Parts {
        Parts(code.blocks.iter().map(|_| Some(Function::ENTRY)).collect())
    }

    /// The smallest parts that hold all blocks that need the frame, if the entry is in none.
    pub fn find(code: &Code, cfg: &Cfg) -> Option<Parts> {
        if code.blocks[Function::ENTRY].params.len() > Reg::ARGUMENTS.len() {
            return None;
        }
        // For each subtree of dominators: the highest dominator of a block that it leads to, and
        // whether it needs a frame that no part inside it provides.
        let mut reach: IndexVec<Block, Block> = code.blocks.indices().collect();
        let mut is_needy: IndexVec<Block, bool> = code.blocks.iter().map(needs_frame).collect();
        let mut parts = Parts(code.blocks.iter().map(|_| None).collect());
        for block in code.blocks.indices().skip(1).rev() {
            let onward = code.blocks[block].end.successors().iter();
            let highest = onward.map(|next| cfg.idom(next.block)).fold(reach[block], Block::min);
            let above = cfg.idom(block);
            reach[above] = reach[above].min(highest);
            if is_needy[block] && highest == block {
                parts.0[block] = Some(block);
            } else {
                is_needy[above] |= is_needy[block];
            }
        }
        for block in code.blocks.indices() {
            parts.0[block] = parts.0[cfg.idom(block)].or(parts.0[block]);
        }
        (!is_needy[Function::ENTRY] && parts.0.iter().any(Option::is_some)).then_some(parts)
    }

    pub fn has_frame(&self, block: Block) -> bool {
        self.0[block].is_some()
    }

    pub fn starts_at(&self, block: Block) -> bool {
        self.0[block] == Some(block)
    }

    /// How often the frame is set up for one call of the function.
    pub fn frequency(&self, code: &Code) -> f32 {
        let starts = code.blocks.iter_enumerated().filter(|&(id, _)| self.starts_at(id));
        starts.map(|(_, block)| block.frequency).sum()
    }

    /// Makes each part use copies of the registers from before it. Returns, for each register that
    /// exists afterwards, whether it belongs to the blocks without a frame.
    pub fn separate(&self, code: &mut Code) -> Vec<bool> {
        let (home, constants) = (code.defining_blocks(), code.constants());
        let mut is_early: Vec<bool> = home.iter().map(|&block| !self.has_frame(block)).collect();
        for (_, start) in code.blocks.iter_enumerated().filter(|&(id, _)| self.starts_at(id)) {
            start.params.iter().for_each(|param| is_early[param.index()] = true);
        }
        let mut copies = FxHashMap::default();
        let mut prefixes: IndexVec<Block, Vec<Instr>> = self.0.iter().map(|_| Vec::new()).collect();
        for (id, start) in self.0.iter_enumerated().filter_map(|(id, start)| Some((id, (*start)?)))
        {
            let mut block = std::mem::take(&mut code.blocks[id]);
            block.map_uses(|reg| match reg.is_virtual() && is_early[reg.index()] {
                false => reg,
                true => *copies.entry((start, reg)).or_insert_with(|| {
                    let copy = code.new_register();
                    let source = constants[reg.index()].map_or(Source::Reg(reg), Source::Constant);
                    prefixes[start].push(Instr::Copy(copy, source));
                    copy
                }),
            });
            code.blocks[id] = block;
        }
        for (block, prefix) in code.blocks.iter_mut().zip(prefixes) {
            block.instrs.splice(0..0, prefix);
        }
        is_early.resize(code.registers as usize, false);
        is_early
    }

    /// Whether the allocation has kept the other blocks clear of the frame and of `saved` registers.
    pub fn have_held(&self, located: &Located, saved: u32) -> bool {
        let in_memory = |location| !matches!(location, Location::Reg(_));
        let touches_frame = |step: Step| match step {
            Step::Move { to, from } if in_memory(to) || in_memory(from) => true,
            Step::Run(Inst::Call(_)) | Step::Materialize(_, Constant::Stack(_)) => true,
            _ => step.written() & saved != 0,
        };
        let mut others = located.blocks.iter_enumerated().filter(|&(id, _)| !self.has_frame(id));
        !others.any(|(_, block)| block.all_steps().any(touches_frame))
    }
}

fn needs_frame(block: &CodeBlock) -> bool {
    let is_in_frame = |source: &Source| matches!(source, Source::Constant(Constant::Stack(_)));
    let needs = |instr: &Instr| match instr {
        Instr::Machine(inst) => inst.read().contains(&Reg::SP),
        Instr::Copy(_, source) => is_in_frame(source),
        Instr::Call(_) => true,
    };
    block.instrs.iter().any(needs)
        || block.end.successors().iter().flat_map(|next| &next.args).any(is_in_frame)
}
