//! Turns small copies and fills into loads and stores, which the other memory passes understand.

use super::analysis::effects::Effects;
use super::analysis::memory::{Access, Kind};
use crate::context::Context;
use crate::ir::{Def, Function, Type, Value};
use index_vec::IndexVec;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// A longer fill is cheaper as it is: the back end writes whole registers.
const FILL_LIMIT: u32 = 4;

/// Where a library call is cheap, it still does not pay for so few cells.
const FEW_CELLS: usize = 3;

pub fn run(function: &mut Function, context: &mut Context) {
    lower(function, context, &FxHashSet::default());
}

/// For REIMU, which copies a block for less than one load and store. A longer copy is taken apart
/// only if it would keep a slot out of registers whose cells are in frequent use.
pub fn busy(function: &mut Function, effects: &Effects, context: &mut Context) {
    let (memory, frequency) = (effects.memory(function), function.loops().frequencies(function));
    let accesses = || {
        function
            .blocks
            .indices()
            .flat_map(|it| memory.of(it).iter().zip(std::iter::repeat(frequency[it])))
    };
    // The loads and stores that each slot would save in registers.
    let escaped = memory.objects.escaped_slots.iter();
    let mut savings: IndexVec<_, _> = escaped.map(|&escaped| (!escaped).then_some(0.0)).collect();
    for (access, runs) in accesses() {
        let Some(slot) = access.slot() else { continue };
        let stays = !access.place.is_fixed() || matches!(function[access.inst], Def::Call(_));
        let saved = if matches!(access.kind, Kind::Load(_) | Kind::Store(..)) { runs } else { 0.0 };
        savings[slot] = savings[slot].filter(|_| !stays).map(|sum| sum + saved);
    }
    let saving = |access: &Access| access.slot().and_then(|slot| savings[slot]).unwrap_or(0.0);
    // A copy reads, then writes.
    let kept = accesses().zip(accesses().skip(1)).filter_map(|((from, runs), (to, _))| {
        let Def::Copy(copy) = &function[to.inst] else { return None };
        let cells = copy.cells.len();
        let is_idle = saving(from).max(saving(to)) < runs * cells as f32;
        (to.writes() && cells > FEW_CELLS && is_idle).then_some(to.inst)
    });
    let kept = kept.collect();
    lower(function, context, &kept);
}

fn lower(function: &mut Function, context: &mut Context, kept: &FxHashSet<Value>) {
    let xlen = context.target.xlen;
    for block in function.blocks.indices() {
        let is_block_access =
            |&inst: &Value| matches!(function[inst], Def::Copy(_) | Def::Fill { .. });
        if !function[block].insts.iter().any(is_block_access) {
            continue;
        }
        for inst in std::mem::take(&mut function[block].insts) {
            match function[inst].clone() {
                _ if kept.contains(&inst) => function[block].insts.push(inst),
                Def::Copy(copy) if !copy.cells.is_empty() && context.spend("lower copy") => {
                    // The ranges are the same or disjoint, so the cells are independent. Loading
                    // all of them first spares alias analysis from finding that out.
                    let load = |cell: &crate::ir::Cell| {
                        let load = Def::Load { address: copy.from, offset: cell.offset as i32 };
                        function.append(block, load, cell.ty)
                    };
                    let values: SmallVec<[Value; 16]> = copy.cells.iter().map(load).collect();
                    for (cell, value) in copy.cells.iter().zip(values) {
                        let store =
                            Def::Store { address: copy.to, offset: cell.offset as i32, value };
                        function.append(block, store, Type::Void);
                    }
                }
                Def::Fill { address, value, count }
                    if count <= FILL_LIMIT && context.spend("lower fill") =>
                {
                    for nth in 0..count {
                        let offset = (nth * function.ty(value).size(xlen)) as i32;
                        function.append(block, Def::Store { address, offset, value }, Type::Void);
                    }
                }
                _ => function[block].insts.push(inst),
            }
        }
    }
}
