//! Shrink-wrapping: sets the frame up only on the way into the part of a function that needs it.
//!
//! That part is all that one block dominates, and nothing leads out of it. Values from before it
//! are copied at its start, so that only the copies need registers that survive calls.

use super::code::{Code, CodeBlock, Constant, Instr, Source};
use super::located::{Located, Location, Step};
use super::{Inst, Reg};
use crate::ir::{Block, Function};
use crate::opt::edit::preheaders::LoopNest;

/// The block that starts the part with the frame, if that need not be the entry.
pub fn find_start(code: &Code, nest: &LoopNest) -> Option<Block> {
    let cfg = &nest.cfg;
    if code.blocks[Function::ENTRY].params.len() > Reg::ARGUMENTS.len() {
        return None;
    }
    let needing = code.blocks.iter_enumerated().filter(|(_, block)| needs_frame(block));
    let mut start = needing.map(|(id, _)| id).reduce(|a, b| cfg.common_dominator(a, b))?;
    while start != Function::ENTRY {
        let inside = code.blocks.iter_enumerated().filter(|&(id, _)| cfg.dominates(start, id));
        let targets = inside.flat_map(|(_, block)| block.end.successors()).map(|next| next.block);
        let outside = targets.filter(|&target| target == start || !cfg.dominates(start, target));
        match outside.map(|target| cfg.idom(target)).reduce(|a, b| cfg.common_dominator(a, b)) {
            Some(above) => start = cfg.common_dominator(cfg.idom(start), above),
            None => return Some(start),
        }
    }
    None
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

/// Makes the part that `start` dominates use copies of the registers from before it. Returns, for
/// each register that exists afterwards, whether it belongs to the part without a frame.
pub fn separate(code: &mut Code, nest: &LoopNest, start: Block) -> Vec<bool> {
    let (home, constants) = (code.defining_blocks(), code.constants());
    let mut is_early: Vec<bool> =
        home.iter().map(|&block| !nest.cfg.dominates(start, block)).collect();
    code.blocks[start].params.iter().for_each(|param| is_early[param.index()] = true);
    let mut copies = code.table(None);
    let mut instrs = Vec::new();
    for id in code.blocks.indices().filter(|&id| nest.cfg.dominates(start, id)) {
        let mut block = std::mem::take(&mut code.blocks[id]);
        block.map_uses(|reg| match reg.is_virtual() && is_early[reg.index()] {
            false => reg,
            true => *copies[reg.index()].get_or_insert_with(|| {
                let copy = code.new_register();
                instrs.push(Instr::Copy(
                    copy,
                    constants[reg.index()].map_or(Source::Reg(reg), Source::Constant),
                ));
                copy
            }),
        });
        code.blocks[id] = block;
    }
    code.blocks[start].instrs.splice(0..0, instrs);
    is_early.resize(code.registers as usize, false);
    is_early
}

/// Whether the allocation has kept the part before `start` clear of the frame.
pub fn has_held(located: &Located, nest: &LoopNest, start: Block) -> bool {
    let in_memory = |location| !matches!(location, Location::Reg(_));
    let touches_frame = |step: Step| match step {
        Step::Move { to, from } if in_memory(to) || in_memory(from) => true,
        Step::Run(Inst::Call(_)) | Step::Materialize(_, Constant::Stack(_)) => true,
        _ => step.written() & (Reg::CALLEE_SAVED | Reg::RA.mask()) != 0,
    };
    let mut before =
        located.blocks.iter_enumerated().filter(|&(id, _)| !nest.cfg.dominates(start, id));
    !before.any(|(_, block)| block.all_steps().any(touches_frame))
}
