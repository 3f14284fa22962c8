//! Scalar replacement of aggregates: a cell that is only ever loaded and stored at a constant
//! offset gets a slot of its own, which `mem2reg` can promote.
//!
//! The rest of the aggregate may stay in memory, so the counters of a struct leave it even while
//! its arrays are indexed or lent to callees.

use super::analysis::effects::Effects;
use super::analysis::memory::{Access, Kind, Memory};
use super::analysis::place::Span;
use crate::context::Context;
use crate::ir::{Def, Function, Type, Value};
use rustc_hash::FxHashMap;

/// More cells of one slot than this would only be spilled again.
const MOST_CELLS: usize = 64;

pub fn run(function: &mut Function, effects: &Effects, context: &mut Context) {
    if function.slots.is_empty() {
        return;
    }
    let memory = effects.memory(function);
    let mut added_after: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for accesses in accesses_by_slot(&memory).chunk_by(|a, b| a.object == b.object) {
        split_slot(function, accesses, &mut added_after, context);
    }
    for block in function.blocks.iter_mut().filter(|_| !added_after.is_empty()) {
        let with_additions =
            |inst| [inst].into_iter().chain(added_after.get(&inst).into_iter().flatten().copied());
        block.insts = block.insts.iter().copied().flat_map(with_additions).collect();
    }
}

fn accesses_by_slot(memory: &Memory) -> Vec<&Access> {
    let is_private =
        |access: &&Access| access.slot().is_some_and(|slot| !memory.objects.escaped_slots[slot]);
    let mut accesses: Vec<&Access> = memory.accesses.iter().filter(is_private).collect();
    accesses.sort_by_key(|access| (access.slot(), access.place.reach.start));
    accesses
}

fn is_one_cell(access: &Access) -> bool {
    matches!(access.kind, Kind::Load(_) | Kind::Store(..)) && access.place.is_fixed()
}

/// `accesses` are all those of one slot, sorted by where they start.
fn split_slot(
    function: &mut Function,
    accesses: &[&Access],
    added_after: &mut FxHashMap<Value, Vec<Value>>,
    context: &mut Context,
) {
    let is_located =
        |a: &&Access| function[a.place.root].is_floating() && a.place.reach != Span::ANY;
    let Some(slot) = accesses[0].slot().filter(|_| accesses.iter().all(is_located)) else { return };
    let is_plain_fill = |a: &&Access| matches!(a.kind, Kind::Fill(..)) && a.place.is_fixed();
    let (fills, others): (Vec<&Access>, Vec<&Access>) =
        accesses.iter().copied().partition(is_plain_fill);
    for uses in separate_cells(&others).into_iter().take(MOST_CELLS) {
        let (bytes, ty) = (uses[0].place.reach, uses[0].cell_type().expect("a load or store"));
        let size = ty.size(context.target.xlen);
        let filling = || fills.iter().filter(|fill| fill.place.reach.overlaps(bytes));
        let is_whole_slot = function.slots[slot].size == size
            && uses.len() == accesses.len()
            && uses.iter().all(|access| is_direct(function, access.inst));
        if is_whole_slot
            || !filling().all(|fill| fill.cell_type() == Some(ty) && fill.place.reach.covers(bytes))
            || !context.spend("split off cell")
        {
            continue;
        }
        let own_slot = function.add_slot(size, size);
        uses.iter().for_each(|access| redirect(function, access.inst, own_slot));
        for fill in filling() {
            let Kind::Fill(_, value) = fill.kind else { continue };
            let store =
                function.create(Def::Store { address: own_slot, offset: 0, value }, Type::Void);
            added_after.entry(fill.inst).or_default().push(store);
        }
    }
}

/// The runs of accesses that all name one cell, which no other access overlaps.
fn separate_cells<'a>(sorted: &'a [&'a Access]) -> Vec<&'a [&'a Access]> {
    let mut end = i64::MIN;
    let mut rest = sorted;
    let mut cells = Vec::new();
    while let [first, ..] = rest {
        end = end.max(first.place.reach.end);
        let overlapping = rest.iter().take_while(|access| {
            let overlaps = access.place.reach.start < end;
            end = if overlaps { end.max(access.place.reach.end) } else { end };
            overlaps
        });
        let (run, after) = rest.split_at(overlapping.count().max(1));
        let is_same = |a: &&Access| {
            is_one_cell(a)
                && a.place.reach == first.place.reach
                && a.cell_type() == first.cell_type()
        };
        cells.extend(run.iter().all(is_same).then_some(run));
        rest = after;
    }
    cells
}

fn is_direct(function: &Function, inst: Value) -> bool {
    matches!(function[inst], Def::Load { address, .. } | Def::Store { address, .. } if function[address].is_floating())
}

/// Makes a load or store use the start of another slot.
pub(super) fn redirect(function: &mut Function, inst: Value, slot: Value) {
    if let Def::Load { address, offset } | Def::Store { address, offset, .. } = &mut function[inst]
    {
        (*address, *offset) = (slot, 0);
    }
}
