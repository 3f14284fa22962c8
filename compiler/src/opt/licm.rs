//! Loop-invariant code motion. An instruction moves in front of the outermost loop in which its
//! operands do not change. One that can fault or may not return moves only if the loop was certain
//! to run it, and a read only if the loop writes nothing that it reads. A load cannot fault once
//! its cell of a slot has been set for good.

use super::analysis::effects::Effects;
use super::analysis::memory::{Access, Memory};
use super::edit::preheaders::LoopNest;
use crate::context::Context;
use crate::ir::{Block, Def, Function, LoopId, Slot, Type, Value};
use index_vec::{IndexVec, index_vec};
use std::cell::OnceCell;

/// A loop with more writes than this is assumed to write everything.
const MOST_WRITES: usize = 128;

pub fn run(function: &mut Function, effects: &Effects, context: &mut Context) {
    let Some(mut nest) = LoopNest::new(function, context) else { return };
    let memory = effects.memory(function);
    let bodies = nest.loops.ids().map(|id| Body::new(&nest, &memory, id)).collect();
    let frequency = nest.loops.frequencies(function);
    let motion =
        Motion { memory: &memory, effects, bodies, frequency, slot_writes: OnceCell::new() };
    for block in function.blocks.indices() {
        if nest.loops.innermost(block).is_none() {
            continue;
        }
        let mut accesses = memory.of(block);
        for inst in std::mem::take(&mut function[block].insts) {
            let own;
            (own, accesses) =
                accesses.split_at(accesses.iter().take_while(|a| a.inst == inst).count());
            let destination = motion.destination(function, &nest, block, inst, own);
            let home = destination.filter(|_| context.spend("hoist invariant")).unwrap_or(block);
            function[home].insts.push(inst);
            [inst]
                .into_iter()
                .chain(function.second_result(inst))
                .for_each(|v| nest.home[v] = home);
        }
    }
}

/// What a loop does besides computing.
struct Body<'a> {
    writes: Vec<&'a Access>,
    may_exit: bool,
}

impl<'a> Body<'a> {
    fn new(nest: &LoopNest, memory: &'a Memory, id: LoopId) -> Body<'a> {
        let blocks = &nest.loops[id].blocks;
        let writes =
            blocks.iter().flat_map(|&block| memory.of(block)).filter(|access| access.writes());
        Body {
            writes: writes.take(MOST_WRITES + 1).collect(),
            may_exit: blocks.iter().any(|&block| memory.may_exit_in(block)),
        }
    }

    fn preserves(&self, memory: &Memory, read: &Access) -> bool {
        self.writes.len() <= MOST_WRITES
            && !self.writes.iter().any(|write| memory.may_feed(write, read))
    }
}

struct Motion<'a> {
    memory: &'a Memory,
    effects: &'a Effects<'a>,
    bodies: IndexVec<LoopId, Body<'a>>,
    frequency: IndexVec<Block, f32>,
    slot_writes: OnceCell<IndexVec<Slot, Vec<(Block, &'a Access)>>>,
}

impl Motion<'_> {
    /// The preheader that the instruction belongs in, if any.
    fn destination(
        &self,
        function: &Function,
        nest: &LoopNest,
        block: Block,
        inst: Value,
        reads: &[Access],
    ) -> Option<Block> {
        let def = &function[inst];
        let only_reads = def.is_pure()
            || matches!(def, Def::Load { .. })
            || function.callee(inst).is_some_and(|callee| self.effects[callee].is_repeatable());
        // A comparison costs nothing where it feeds its branch, and frees no register by leaving.
        let is_branch_test = function.ty(inst) == Type::Bool
            && matches!(def, Def::Op(op, _) if op.is_comparison())
            && function[block].end.own_operands() == [inst];
        if !only_reads || is_branch_test {
            return None;
        }
        let mut destination = None;
        let mut position = block;
        for id in nest.loops.around(block) {
            let mut is_invariant = true;
            def.each_operand(|operand| is_invariant &= nest.is_invariant(id, operand));
            let body = &self.bodies[id];
            let is_safe = is_invariant
                && (function.is_speculatable(inst)
                    || !body.may_exit && nest.is_unavoidable(id, position)
                    || matches!(reads, [read] if self.is_set(function, nest, read, nest.entry(id).from)))
                && reads.iter().all(|read| body.preserves(self.memory, read));
            if !is_safe {
                break;
            }
            position = nest.entry(id).from;
            if self.frequency[position] <= self.frequency[destination.unwrap_or(block)] {
                destination = Some(position);
            }
        }
        destination
    }

    /// Whether a load is of a cell in a slot that has been written by the end of `block`, and that
    /// nothing can give another type.
    fn is_set(&self, function: &Function, nest: &LoopNest, load: &Access, block: Block) -> bool {
        let is_private = |&slot: &Slot| !self.memory.objects.escaped_slots[slot];
        let is_plain = matches!(function[load.inst], Def::Load { .. }) && load.place.is_fixed();
        let Some(slot) = load.slot().filter(is_private).filter(|_| is_plain) else { return false };
        let writes = &self.slot_writes.get_or_init(|| {
            let mut writes = index_vec![Vec::new(); function.slots.len()];
            for home in function.blocks.indices() {
                for write in self.memory.of(home).iter().filter(|access| access.writes()) {
                    write.slot().into_iter().for_each(|slot| writes[slot].push((home, write)));
                }
            }
            writes
        })[slot];
        let mut touching = writes.iter().filter(|(_, write)| self.memory.may_overlap(write, load));
        writes.len() <= MOST_WRITES
            && touching.clone().all(|(_, write)| write.cell_type() == load.cell_type())
            && touching.any(|&(home, write)| {
                write.place.is_fixed()
                    && write.place.covers(&load.place)
                    && nest.cfg.dominates(home, block)
            })
    }
}
