//! Keeps a memory cell in a register for the length of a loop: loads it before, stores it after.
//!
//! Every access in the loop that can reach the cell must be a load or store of exactly that cell.
//! Neither the first load nor the last store may fault where the loop would not have.

use super::analysis::available::Availability;
use super::analysis::effects::Effects;
use super::analysis::memory::{Access, Kind, Memory};
use super::edit::preheaders::LoopNest;
use super::mem2reg::promote_slots;
use super::sroa::redirect;
use crate::context::Context;
use crate::ir::{Block, Def, EdgeId, Function, LoopId, Type, Value};
use rustc_hash::FxHashSet;

/// Each store of a loop is compared with each access, so larger loops are left alone.
const MOST_ACCESSES: usize = 256;

pub fn run(function: &mut Function, effects: &Effects, context: &mut Context) {
    let Some(nest) = LoopNest::new(function, context) else { return };
    let memory = effects.memory(function);
    let first_new_slot = function.slots.next_idx();
    let availability = Availability::new(function, &nest.cfg);
    let mut promoter = Promoter {
        nest: &nest,
        memory: &memory,
        availability,
        done: FxHashSet::default(),
        write_backs: Vec::new(),
    };
    for id in nest.loops.ids().rev() {
        promoter.promote_in(function, id, context);
    }
    if first_new_slot != function.slots.next_idx() {
        write_back(function, promoter.write_backs);
        function.tidy();
        promote_slots(function, |slot| slot >= first_new_slot);
    }
}

/// A cell and the slot that stands in for it.
#[derive(Clone, Copy)]
struct StandIn {
    address: Value,
    offset: i32,
    ty: Type,
    slot: Value,
}

struct Promoter<'a> {
    nest: &'a LoopNest,
    memory: &'a Memory,
    availability: Availability<'a>,
    /// The stores that have been considered in an outer loop and moved.
    done: FxHashSet<Value>,
    write_backs: Vec<(EdgeId, StandIn)>,
}

impl Promoter<'_> {
    fn promote_in(&mut self, function: &mut Function, id: LoopId, context: &mut Context) {
        let (nest, memory) = (self.nest, self.memory);
        let blocks = &nest.loops[id].blocks;
        let located = blocks
            .iter()
            .flat_map(|&block| memory.of(block).iter().map(move |access| (block, access)));
        let accesses: Vec<(Block, &Access)> = located.take(MOST_ACCESSES + 1).collect();
        if accesses.len() > MOST_ACCESSES {
            return;
        }
        for &(_, store) in &accesses {
            let (Def::Store { address, offset, .. }, Kind::Store(ty, _)) =
                (function[store.inst].clone(), store.kind)
            else {
                continue;
            };
            if self.done.contains(&store.inst) || !nest.is_invariant(id, address) {
                continue;
            }
            let uses: Vec<_> = accesses
                .iter()
                .copied()
                .filter(|(_, access)| memory.may_overlap(access, store))
                .collect();
            let is_the_cell = |(_, access): &(Block, &Access)| {
                matches!(access.kind, Kind::Load(own) | Kind::Store(own, _) if own == ty)
                    && access.place.is(&store.place)
            };
            if uses.is_empty() || !uses.iter().all(is_the_cell) {
                continue;
            }
            let Some(must_load) = self.judge(function, id, store, &uses) else { continue };
            if !context.spend("promote cell") {
                return;
            }
            let size = ty.size(context.target.xlen);
            let cell = StandIn { address, offset, ty, slot: function.add_slot(size, size) };
            if must_load {
                let preheader = nest.entry(id).from;
                let value = function.append(preheader, Def::Load { address, offset }, ty);
                function.append(
                    preheader,
                    Def::Store { address: cell.slot, offset: 0, value },
                    Type::Void,
                );
            }
            for (_, access) in uses {
                redirect(function, access.inst, cell.slot);
                self.done.insert(access.inst);
            }
            self.write_backs.extend(nest.loops[id].exits.iter().map(|&exit| (exit, cell)));
        }
    }

    /// `None` if promotion could introduce a fault, else whether the old contents are needed.
    fn judge(
        &mut self,
        function: &Function,
        id: LoopId,
        store: &Access,
        uses: &[(Block, &Access)],
    ) -> Option<bool> {
        let nest = self.nest;
        let always_stores =
            uses.iter().any(|(block, access)| access.writes() && nest.is_unavoidable(id, *block));
        // A slot is writable. Elsewhere only the loop's own store can show that.
        if !always_stores && store.slot().is_none() {
            return None;
        }
        let (first_block, first) = uses[0];
        let leads = nest.is_unavoidable(id, first_block)
            && uses.iter().all(|(block, _)| nest.cfg.dominates(first_block, *block));
        if leads && first.writes() {
            return Some(false);
        }
        let may_exit = nest.loops[id].blocks.iter().any(|&block| self.memory.may_exit_in(block));
        if leads && !may_exit {
            return Some(true);
        }
        let preheader = nest.entry(id).from;
        let found = self.availability.find(
            (function, self.memory),
            store,
            preheader,
            self.memory.range(preheader).end,
        );
        found.is_some_and(|found| found.gaps.is_empty()).then_some(true)
    }
}

fn write_back(function: &mut Function, mut write_backs: Vec<(EdgeId, StandIn)>) {
    write_backs.sort_by_key(|(edge, _)| (edge.from, edge.nth));
    for group in write_backs.chunk_by(|a, b| a.0 == b.0) {
        let block = function.split_edge(group[0].0);
        for &(_, StandIn { address, offset, ty, slot }) in group {
            let value = function.append(block, Def::Load { address: slot, offset: 0 }, ty);
            function.append(block, Def::Store { address, offset, value }, Type::Void);
        }
    }
}
