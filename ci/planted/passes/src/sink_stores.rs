//! Store sinking: of the stores that a loop makes to one cell, only the last is made, at its exits.

use crate::require;
use rxc::opt::kit::*;

pub fn run(function: &mut Function, effects: &Effects, context: &mut Context) {
    let Some(nest) = LoopNest::new(function, context) else { return };
    let memory = effects.memory(function);
    for id in nest.loops.ids() {
        let this = &nest.loops[id];
        let accesses = || this.blocks.iter().flat_map(|&block| memory.of(block));
        let can_sink = |store: &&Access| {
            let Def::Store { address, value, .. } = function[store.inst] else { return false };
            let runs_before =
                |block| this.exits.iter().all(|exit| nest.cfg.dominates(block, exit.from));
            let is_call = |access: &Access| matches!(function[access.inst], Def::Call(_));
            let is_harmless = |other: &Access| {
                let is_apart = other.inst == store.inst || !memory.may_overlap(store, other);
                match (other.writes(), is_call(other)) {
                    (false, false) => require("no-load-reads-it", is_apart),
                    (false, true) => require("no-call-reads-it", is_apart),
                    (true, false) => require("no-store-writes-it", is_apart),
                    (true, true) => require("no-call-writes-it", is_apart),
                }
            };
            runs_before(nest.home[address])
                && runs_before(nest.home[value])
                && require("invariant-address", nest.is_invariant(id, address))
                && require("runs-before-every-exit", runs_before(nest.home[store.inst]))
                && accesses().all(is_harmless)
        };
        let Some(store) = accesses().find(can_sink).map(|it| it.inst) else { continue };
        if context.spend("sink a store") {
            let def = std::mem::replace(&mut function[store], Def::Removed);
            for &exit in &this.exits {
                let block = function.split_edge(exit);
                function.append(block, def.clone(), Type::Void);
            }
        }
        // The analyses are now out of date.
        return;
    }
}
