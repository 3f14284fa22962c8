//! Cuts live ranges, so that a value that is spilled on the whole can have a register where it is
//! busy: in a loop that only reads it, or in a block that reads it several times.

use super::{Assignment, Home};
use crate::ir::LoopId;
use crate::opt::edit::preheaders::LoopNest;
use crate::riscv::Reg;
use crate::riscv::code::{Code, CodeBlock, Constant, Instr, Source};
use crate::riscv::located::Location;
use rustc_hash::FxHashMap;

/// A copy within a block serves the uses up to this many instructions apart.
const LOCAL_REACH: usize = 24;

fn is_spilled(assignment: &Assignment, reg: Reg) -> bool {
    let home = assignment.homes.get(reg.index());
    home.is_some_and(|home| !matches!(home, Home::At(Location::Reg(_)) | Home::Nowhere))
}

/// Whether a spilled value is read in a loop, or from memory anywhere.
pub fn would_pay(code: &Code, nest: &LoopNest, assignment: &Assignment) -> bool {
    let mut found = assignment.spills > 0;
    for (id, block) in code.blocks.iter_enumerated() {
        if !found && nest.loops.innermost(id).is_some() {
            block.each_use(|reg| found |= is_spilled(assignment, reg));
        }
    }
    found
}

/// Adds the copies. Returns which of the old registers were spilled.
pub fn split(code: &mut Code, nest: &LoopNest, assignment: &Assignment) -> Vec<bool> {
    let was_spilled: Vec<bool> =
        (0..code.registers).map(|number| is_spilled(assignment, Reg(number))).collect();
    let (home, constants) = (code.defining_blocks(), code.constants());
    let mut is_crowded = vec![false; nest.loops.ids().count()];
    for (id, block) in code.blocks.iter_enumerated() {
        if let Some(around) = nest.loops.innermost(id) {
            block.each_use(|reg| is_crowded[around.index()] |= was_spilled[reg.index()]);
        }
    }
    let mut copies: FxHashMap<(LoopId, Reg), Reg> = FxHashMap::default();
    let mut in_preheaders = Vec::new();
    for id in code.blocks.indices() {
        let mut block = std::mem::take(&mut code.blocks[id]);
        if let Some(around) = nest.loops.innermost(id).filter(|around| is_crowded[around.index()]) {
            let preheader = nest.entry(around).from;
            let is_busier = block.frequency > code.blocks[preheader].frequency;
            block.map_uses(|reg| {
                if !is_busier
                    || !was_spilled[reg.index()]
                    || nest.loops.contains(around, home[reg.index()])
                {
                    return reg;
                }
                *copies.entry((around, reg)).or_insert_with(|| {
                    let copy = code.new_register();
                    in_preheaders.push((preheader, copy_of(copy, reg, &constants)));
                    copy
                })
            });
        }
        split_locally(code, &mut block, &was_spilled, &constants);
        code.blocks[id] = block;
    }
    for (preheader, copy) in in_preheaders {
        code.blocks[preheader].instrs.push(copy);
    }
    was_spilled
}

fn copy_of(copy: Reg, original: Reg, constants: &[Option<Constant>]) -> Instr {
    Instr::Copy(copy, constants[original.index()].map_or(Source::Reg(original), Source::Constant))
}

/// Gives each run of nearby uses with no call between them a copy. The definition counts as a use.
fn split_locally(
    code: &mut Code,
    block: &mut CodeBlock,
    was_spilled: &[bool],
    constants: &[Option<Constant>],
) {
    let is_spilled = |reg: Reg| was_spilled.get(reg.index()) == Some(&true);
    // Going backwards: the mentions that another one follows closely.
    let mut next_use: FxHashMap<Reg, usize> = FxHashMap::default();
    let mut followed: FxHashMap<(usize, Reg), bool> = FxHashMap::default();
    block.end.each_use(|reg| next_use.extend(is_spilled(reg).then_some((reg, block.instrs.len()))));
    for (position, instr) in block.instrs.iter().enumerate().rev() {
        if matches!(instr, Instr::Call(_)) {
            next_use.clear();
        }
        let mut mention = |reg: Reg| {
            if is_spilled(reg)
                && let Some(later) = next_use.insert(reg, position)
                && later != position
            {
                followed.insert((position, reg), later - position <= LOCAL_REACH);
            }
        };
        instr.each_result(&mut mention);
        instr.each_use(mention);
    }
    if followed.is_empty() {
        return;
    }
    let mut current: FxHashMap<Reg, Reg> = FxHashMap::default();
    for (position, mut instr) in std::mem::take(&mut block.instrs).into_iter().enumerate() {
        let is_followed = |reg: Reg| followed.get(&(position, reg)) == Some(&true);
        let mut finished = smallvec::SmallVec::<[Reg; 4]>::new();
        instr.map_uses(|reg| {
            if !is_followed(reg) {
                finished.push(reg);
                return current.get(&reg).copied().unwrap_or(reg);
            }
            *current.entry(reg).or_insert_with(|| {
                let copy = code.new_register();
                block.instrs.push(copy_of(copy, reg, constants));
                copy
            })
        });
        for reg in finished {
            current.remove(&reg);
        }
        match instr {
            Instr::Machine(inst)
                if let Some(reg) = inst.written().filter(|&reg| is_followed(reg)) =>
            {
                let fresh = code.new_register();
                current.insert(reg, fresh);
                block.instrs.extend([
                    Instr::Machine(inst.on(fresh, inst.read())),
                    Instr::Copy(reg, Source::Reg(fresh)),
                ]);
            }
            other => block.instrs.push(other),
        }
    }
    // Edges keep the originals, which share their spill slots with the parameters.
    if let crate::riscv::code::End::Branch(_, compared, _) = &mut block.end {
        *compared = compared.map(|reg| current.get(&reg).copied().unwrap_or(reg));
    }
}
