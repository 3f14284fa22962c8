//! Keeps a stack slot in SSA values if its address serves only to load and store one cell.
//!
//! A slot whose address was held in such a slot is next in line, so pointers are forwarded through
//! any number of slots.

use super::edit::ssa::Construction;
use crate::context::Context;
use crate::ir::{Block, Cfg, Def, Function, Slot, Type, Value};
use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

/// Variables times edges can be quadratic. Slots stay in memory once the edges have this many
/// arguments, and two more for each instruction.
const MOST_ARGUMENTS: usize = 100_000;

pub fn run(function: &mut Function, context: &mut Context) {
    while promote_slots(function, |_| context.spend("promote slot")) {
        function.tidy();
    }
}

#[derive(Clone, Default)]
struct Usage {
    cell: Option<Type>,
    escapes: bool,
    stored_in: Vec<Block>,
    /// The blocks that load it before they store it.
    exposed_in: SmallVec<[Block; 4]>,
}

/// Promotes each slot of a tidy function that can be promoted and that `wanted` accepts. Returns
/// whether one of them held an address.
pub(super) fn promote_slots(function: &mut Function, mut wanted: impl FnMut(Slot) -> bool) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let usages = survey(function).into_iter_enumerated();
    let promotable = usages.filter(|(_, usage)| !usage.escapes);
    let candidates: Vec<(Slot, Type, Usage)> =
        promotable.filter_map(|(slot, usage)| Some((slot, usage.cell?, usage))).collect();
    if candidates.is_empty() {
        return false;
    }
    let edges = function.blocks.iter().flat_map(|block| block.end.edges());
    let room = (MOST_ARGUMENTS + 2 * function.size())
        .saturating_sub(edges.map(|edge| edge.args.len()).sum());
    let mut held_address = false;
    let cfg = function.cfg();
    let mut construction = Construction::new(function, &cfg);
    let mut variable_of: IndexVec<Slot, Option<u32>> = index_vec![None; function.slots.len()];
    let mut liveness =
        Liveness { live: function.block_table(None), stored: function.block_table(None) };
    for (slot, ty, usage) in candidates {
        if construction.arguments >= room || !wanted(slot) {
            continue;
        }
        held_address |= ty == Type::Ptr;
        variable_of[slot] = Some(match scope(&cfg, &usage) {
            Some(scope) => construction
                .place(ty, usage.stored_in, |join| join != scope && cfg.dominates(scope, join)),
            None => {
                liveness.mark(&cfg, slot, &usage);
                construction.place(ty, usage.stored_in, |join| liveness.live[join] == Some(slot))
            }
        });
    }
    construction.rename(function, |function, block, reaching| {
        for nth in 0..function[block].insts.len() {
            let inst = function[block].insts[nth];
            let variable = |address| slot_of(function, address).and_then(|slot| variable_of[slot]);
            match function[inst] {
                Def::Load { address, .. } if let Some(variable) = variable(address) => {
                    let value = reaching.read(function, variable);
                    function.replace(inst, value);
                }
                Def::Store { address, value, .. } if let Some(variable) = variable(address) => {
                    reaching.write(variable, value);
                    function[inst] = Def::Removed;
                }
                _ => {}
            }
        }
    });
    held_address
}

fn slot_of(function: &Function, address: Value) -> Option<Slot> {
    match function[address] {
        Def::SlotAddress(slot) => Some(slot),
        _ => None,
    }
}

fn survey(function: &Function) -> IndexVec<Slot, Usage> {
    let mut usages: IndexVec<Slot, Usage> = index_vec![Usage::default(); function.slots.len()];
    let escape = |usages: &mut IndexVec<Slot, Usage>, value| {
        slot_of(function, value).into_iter().for_each(|slot| usages[slot].escapes = true);
    };
    for (block, data) in function.blocks.iter_enumerated() {
        for &inst in &data.insts {
            let (address, stored) = match function[inst] {
                Def::Load { address, offset: 0 } => (address, None),
                Def::Store { address, offset: 0, value } => (address, Some(value)),
                ref other => {
                    other.each_operand(|value| escape(&mut usages, value));
                    continue;
                }
            };
            stored.into_iter().for_each(|value| escape(&mut usages, value));
            let Some(slot) = slot_of(function, address) else { continue };
            let usage = &mut usages[slot];
            let ty = function.ty(stored.unwrap_or(inst));
            usage.escapes |= *usage.cell.get_or_insert(ty) != ty;
            if usage.stored_in.last() != Some(&block) {
                if stored.is_some() {
                    usage.stored_in.push(block);
                } else if usage.exposed_in.last() != Some(&block) {
                    usage.exposed_in.push(block);
                }
            }
        }
        data.end.each_operand(|value| escape(&mut usages, value));
    }
    usages
}

/// The block of a `let` with an initialiser: it stores first and dominates every load. Most slots
/// have one, which spares them a liveness analysis.
fn scope(cfg: &Cfg, usage: &Usage) -> Option<Block> {
    let first = *usage.stored_in.first()?;
    let below = |&block: &Block| block != first && cfg.dominates(first, block);
    usage.exposed_in.iter().all(below).then_some(first)
}

/// Marks are slots, so that the tables need no clearing between slots.
struct Liveness {
    live: IndexVec<Block, Option<Slot>>,
    stored: IndexVec<Block, Option<Slot>>,
}

impl Liveness {
    fn mark(&mut self, cfg: &Cfg, slot: Slot, usage: &Usage) {
        usage.stored_in.iter().for_each(|&block| self.stored[block] = Some(slot));
        let mut pending = usage.exposed_in.clone();
        while let Some(block) = pending.pop() {
            if self.live[block].replace(slot) != Some(slot) {
                let sources = cfg.preds(block).iter().map(|edge| edge.from);
                pending.extend(sources.filter(|&from| self.stored[from] != Some(slot)));
            }
        }
    }
}
