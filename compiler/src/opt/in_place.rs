//! Removes a block copy by letting a slot live where the other side of the copy does.
//!
//! A slot that is built up and then copied out is built in its destination. A slot that is copied
//! in and then only read, such as an argument passed by value, is read from its source.

use super::analysis::effects::Effects;
use super::analysis::memory::{Access, Memory};
use super::analysis::objects::Object;
use super::analysis::place::Span;
use crate::context::Context;
use crate::ir::{Block, Cfg, Def, Function, Slot, Terminator, Value};
use fixedbitset::FixedBitSet;

/// Each attempt walks the whole function, so their number is limited by its size.
const WORK_LIMIT: usize = 1 << 21;

pub fn run(function: &mut Function, effects: &Effects, context: &mut Context) {
    let copies: Vec<Value> =
        function.insts().filter(|&i| matches!(function[i], Def::Copy(_))).collect();
    for copy in copies.into_iter().take(WORK_LIMIT / function.size()) {
        let (cfg, memory) = (function.cfg(), effects.memory(function));
        let Some((name, slot, new_home)) =
            Candidate::new(function, &cfg, &memory, copy).and_then(|c| c.plan())
        else {
            continue;
        };
        if !context.spend(name) {
            return;
        }
        function[copy] = Def::Removed;
        relocate(function, slot, new_home, context);
    }
}

fn relocate(function: &mut Function, slot: Value, (root, offset): (Value, i64), context: &Context) {
    let entry = std::mem::take(&mut function[Function::ENTRY].insts);
    let address = function.append_offset(Function::ENTRY, root, context.target.xlen.word(), offset);
    function[Function::ENTRY].insts.extend(entry);
    function[slot] = Def::Alias(address);
    function.tidy();
}

/// One copy, with what is needed to judge it.
struct Candidate<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    memory: &'a Memory,
    block: Block,
    /// The position of its read among the accesses. Its write is the next.
    position: usize,
    align: u32,
}

impl<'a> Candidate<'a> {
    fn new(function: &'a Function, cfg: &'a Cfg, memory: &'a Memory, inst: Value) -> Option<Self> {
        let Def::Copy(copy) = &function[inst] else { return None };
        let position = memory.accesses.iter().position(|access| access.inst == inst)?;
        let block =
            function.blocks.indices().find(|&block| memory.range(block).contains(&position))?;
        Some(Candidate { function, cfg, memory, block, position, align: copy.align })
    }

    /// The name of the transformation, the address of the slot, and where it is to live.
    fn plan(&self) -> Option<(&'static str, Value, (Value, i64))> {
        let (from, to) =
            (&self.memory.accesses[self.position], &self.memory.accesses[self.position + 1]);
        if from.object == to.object {
            return None;
        }
        if let (Some(slot), Some(home)) = (self.whole_slot(from), self.fixed_address(to))
            && self.can_build_in(slot, to)
        {
            return Some(("build in place", from.place.root, home));
        }
        let (slot, home) = (self.whole_slot(to)?, self.fixed_address(from)?);
        self.can_read_from(slot, from).then_some(("read in place", to.place.root, home))
    }

    fn whole_slot(&self, access: &Access) -> Option<Slot> {
        let Def::SlotAddress(slot) = self.function[access.place.root] else { return None };
        let data = self.function.slots[slot];
        let is_whole = access.place.is_fixed() && access.place.bytes == Span::new(0, data.size);
        (is_whole && data.align <= self.align && !self.memory.objects.escaped_slots[slot])
            .then_some(slot)
    }

    /// An address that can be computed on entry to the function.
    fn fixed_address(&self, access: &Access) -> Option<(Value, i64)> {
        let place = &access.place;
        let is_early = self.function[place.root].is_floating()
            || matches!(access.object, Object::Param(nth) if self.function.params()[nth as usize] == place.root);
        (is_early && place.is_fixed() && place.bytes != Span::ANY)
            .then_some((place.root, place.bytes.start))
    }

    /// From the slot's first use until the copy, nothing may touch the destination or look at it
    /// from outside. After the copy, the slot's old contents must not be needed.
    fn can_build_in(&self, slot: Slot, to: &Access) -> bool {
        let uses_slot = |access: &Access| access.slot() == Some(slot);
        let building = self.reachable(|access| uses_slot(access) && access.inst != to.inst, true);
        let is_seen_outside = to.slot().is_none()
            && self.function.blocks.iter_enumerated().any(|(block, data)| {
                let leaves =
                    matches!(data.end, Terminator::Return(_)) && building.block_ends[block.index()];
                leaves || self.memory.may_exit_in(block)
            });
        let mut during = building.accesses.ones().map(|position| &self.memory.accesses[position]);
        let is_disturbed =
            during.any(|access| access.inst != to.inst && self.memory.may_overlap(access, to));
        if is_seen_outside || is_disturbed || !self.fits_its_slot(to) {
            return false;
        }
        let after = self.reachable(|access| access.inst == to.inst && access.writes(), false);
        !after.accesses.ones().any(|p| uses_slot(&self.memory.accesses[p]))
            || self.is_rebuilt(slot, to)
    }

    /// A copy that would fault may never run, though the building does.
    fn fits_its_slot(&self, to: &Access) -> bool {
        let (Span { start, end }, align) = (to.place.bytes, i64::from(self.align));
        to.slot().map(|slot| self.function.slots[slot]).is_none_or(|slot| {
            0 <= start
                && end <= i64::from(slot.size)
                && start % align == 0
                && slot.align >= self.align
        })
    }

    /// Whether the slot is used only in the copy's block, by writes that together cover it.
    fn is_rebuilt(&self, slot: Slot, to: &Access) -> bool {
        let before = self.memory.range(self.block).start..self.position;
        let mut written = Vec::new();
        for (position, access) in self.memory.accesses.iter().enumerate() {
            if access.slot() == Some(slot) && access.inst != to.inst {
                let is_plain = self.fixed_address(access).is_some() && access.surely_writes();
                if !is_plain || !before.contains(&position) {
                    return false;
                }
                written.push(access.place.bytes);
            }
        }
        written.sort_by_key(|bytes| bytes.start);
        let covered = written
            .iter()
            .fold(0, |end, bytes| if bytes.start <= end { end.max(bytes.end) } else { end });
        covered >= i64::from(self.function.slots[slot].size)
    }

    /// Only the copy writes the slot, and no read of the slot comes after a write to the source
    /// without the copy in between.
    fn can_read_from(&self, slot: Slot, from: &Access) -> bool {
        let uses_slot = |access: &Access| access.slot() == Some(slot) && access.inst != from.inst;
        if self.memory.accesses.iter().any(|access| uses_slot(access) && access.writes()) {
            return false;
        }
        let stale =
            self.reachable(|access| access.writes() && self.memory.may_overlap(access, from), true);
        !stale.accesses.ones().any(|position| uses_slot(&self.memory.accesses[position]))
    }

    /// What can run from the instructions that `starts` picks on, those included.
    fn reachable(&self, starts: impl Fn(&Access) -> bool, stop_at_copy: bool) -> Region {
        let (memory, blocks) = (self.memory, self.function.blocks.len());
        let mut region = Region {
            accesses: FixedBitSet::with_capacity(memory.accesses.len()),
            block_ends: FixedBitSet::with_capacity(blocks),
        };
        let mut pending: Vec<Block> = self.function.blocks.indices().rev().collect();
        while let Some(block) = pending.pop() {
            let mut inside =
                self.cfg.preds(block).iter().any(|edge| region.block_ends[edge.from.index()]);
            let mut position = memory.range(block).start;
            for together in memory.of(block).chunk_by(|a, b| a.inst == b.inst) {
                let starts_here = together.iter().any(&starts);
                if position == self.position {
                    region.accesses.set(position, inside);
                    inside = (inside || starts_here) && !stop_at_copy;
                } else {
                    inside |= starts_here;
                    region.accesses.set_range(position..position + together.len(), inside);
                }
                position += together.len();
            }
            if inside && !region.block_ends.put(block.index()) {
                pending.extend(self.function[block].end.edges().iter().map(|edge| edge.block));
            }
        }
        region
    }
}

struct Region {
    accesses: FixedBitSet,
    block_ends: FixedBitSet,
}
