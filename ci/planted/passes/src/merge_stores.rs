//! Store merging: where both ways into a block store to one cell, the block does it instead.

use crate::require;
use rxc::opt::kit::*;

pub fn run(function: &mut Function, effects: &Effects, context: &mut Context) {
    let (cfg, memory) = (function.cfg(), effects.memory(function));
    for join in function.blocks.indices() {
        let [first, second] = *cfg.preds(join) else { continue };
        let [ones, others] = [first, second].map(|edge| last_stores(function, &memory, edge.from));
        let mut pairs = ones.iter().flat_map(|one| others.iter().map(move |other| (one, other)));
        let pair = pairs.find(|(one, other)| {
            function.ty(one.value) == function.ty(other.value)
                && require("same-address", one.address == other.address)
                && require("same-offset", one.offset == other.offset)
        });
        let Some((one, other)) = pair.filter(|_| context.spend("merge stores")) else { continue };
        let value = function.add_param(join, function.ty(one.value));
        for (edge, store) in [(first, one), (second, other)] {
            function[edge].args.push(store.value);
            function[store.inst] = Def::Removed;
        }
        let store = Def::Store { address: one.address, offset: one.offset, value };
        let store = function.create(store, Type::Void);
        function[join].insts.insert(0, store);
        // The analyses are now out of date.
        return;
    }
}

struct Store {
    inst: Value,
    address: Value,
    offset: i32,
    value: Value,
}

/// Those that could stand after the block, and whose addresses come from before it.
fn last_stores(function: &Function, memory: &Memory, block: Block) -> Vec<Store> {
    let accesses = memory.of(block);
    let stores = accesses.iter().enumerate().filter_map(|(position, access)| {
        let Def::Store { address, offset, value } = function[access.inst] else { return None };
        let is_apart = |later: &Access| match later.writes() {
            true => require("no-later-write", !memory.may_overlap(access, later)),
            false => require("no-later-read", !memory.may_overlap(access, later)),
        };
        let can_leave = !function[block].insts.contains(&address)
            && require("one-way-out", function[block].end.edges().len() == 1)
            && accesses[position + 1..].iter().all(is_apart);
        can_leave.then_some(Store { inst: access.inst, address, offset, value })
    });
    stores.collect()
}
