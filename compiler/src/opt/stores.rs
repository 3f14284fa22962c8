//! Removes writes that nothing can read: those that every path overwrites first or, for a slot,
//! leaves the function after. Also removes a store of what the cell was just seen to hold.

use super::analysis::effects::Effects;
use super::analysis::memory::{Access, Kind, Memory};
use super::analysis::objects::Object;
use super::analysis::place::Span;
use crate::context::Context;
use crate::ir::{Block, Def, Function, Slot, Terminator};
use index_vec::IndexVec;
use smallvec::{SmallVec, smallvec};

/// How many accesses and blocks are looked at for one write.
const BUDGET: usize = 120;

pub fn run(function: &mut Function, effects: &Effects, context: &mut Context) {
    let memory = effects.memory(function);
    let read = bytes_read(function, &memory);
    for block in function.blocks.indices() {
        for position in memory.range(block) {
            let write = &memory.accesses[position];
            if !write.surely_writes() {
                continue;
            }
            let never_read = write.slot().is_some_and(|slot| {
                !read[slot].iter().any(|bytes| bytes.overlaps(reach_in_slot(function, write)))
            });
            let reason = if never_read || is_overwritten(function, &memory, block, position) {
                "remove dead store"
            } else if changes_nothing(function, &memory, block, position) {
                "remove repeated store"
            } else {
                continue;
            };
            if context.spend(reason) {
                function[write.inst] = Def::Removed;
            }
        }
    }
}

fn reach_in_slot(function: &Function, access: &Access) -> Span {
    if function[access.place.root].is_floating() { access.place.reach } else { Span::ANY }
}

/// For each slot, a few ranges that hold every byte that is ever read.
fn bytes_read(function: &Function, memory: &Memory) -> IndexVec<Slot, SmallVec<[Span; 2]>> {
    const MOST_RANGES: usize = 16;
    let escaped = memory.objects.escaped_slots.iter();
    let mut read: IndexVec<Slot, SmallVec<[Span; 2]>> =
        escaped.map(|&escaped| if escaped { smallvec![Span::ANY] } else { smallvec![] }).collect();
    for access in memory.accesses.iter().filter(|access| !access.writes()) {
        let Some(slot) = access.slot() else { continue };
        let (ranges, bytes) = (&mut read[slot], reach_in_slot(function, access));
        let is_full = ranges.len() == MOST_RANGES;
        match ranges.iter_mut().find(|range| is_full || range.overlaps(bytes)) {
            Some(range) => *range = range.hull(bytes),
            None => ranges.push(bytes),
        }
    }
    read
}

/// Walks forwards on every path until the write is covered by another, or can no longer be seen.
fn is_overwritten(function: &Function, memory: &Memory, block: Block, position: usize) -> bool {
    let exact = memory.accesses[position];
    // Round a cycle, the values in an address may have changed.
    let is_stable = function[exact.place.root].is_floating()
        || matches!(exact.object, Object::Param(nth)
        if function.params()[nth as usize] == exact.place.root);
    let mut later = exact;
    if !exact.place.is_fixed() {
        later.place = exact.place.blurred();
    }
    let mut budget = BUDGET;
    let mut seen: SmallVec<[(Block, bool); 16]> = smallvec![];
    let mut pending: SmallVec<[_; 8]> = smallvec![(block, position + 1, false)];
    'paths: while let Some((block, start, has_cycled)) = pending.pop() {
        let write = if has_cycled { &later } else { &exact };
        let accesses = &memory.accesses[start..memory.range(block).end];
        for access in accesses.iter().take(budget) {
            budget -= 1;
            if access.surely_writes() {
                if !function[access.inst].is_gone()
                    && access.inst != exact.inst
                    && access.place.covers(&write.place)
                {
                    continue 'paths;
                }
            } else if !access.writes() && memory.may_feed(write, access) {
                return false;
            }
        }
        let outlives_call =
            write.slot().is_none() && matches!(function[block].end, Terminator::Return(_));
        if budget == 0 || outlives_call {
            return false;
        }
        budget -= 1;
        for edge in function[block].end.edges() {
            let state = (edge.block, has_cycled || edge.block <= block);
            if state.1 && !is_stable {
                return false;
            }
            if !seen.contains(&state) {
                seen.push(state);
                pending.push((edge.block, memory.range(edge.block).start, state.1));
            }
        }
    }
    true
}

/// Whether an earlier access of the same block has shown the cell to hold the stored value.
fn changes_nothing(function: &Function, memory: &Memory, block: Block, position: usize) -> bool {
    let store = &memory.accesses[position];
    let (Kind::Store(_, value) | Kind::Fill(_, value)) = store.kind else { return false };
    let earlier = memory.accesses[memory.range(block).start..position].iter().rev().take(BUDGET);
    for access in earlier.filter(|access| memory.may_overlap(access, store)) {
        match access.kind {
            Kind::Load(_) if access.inst == value => return access.place.is(&store.place),
            Kind::Store(_, held) | Kind::Fill(_, held) => {
                let stays = !function[access.inst].is_gone();
                return stays && held == value && access.place.covers(&store.place);
            }
            _ if access.writes() => return false,
            _ => {}
        }
    }
    false
}
