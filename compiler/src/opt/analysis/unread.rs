//! The writes to private slots that no read known to be live can see.

use super::memory::{Access, Kind, Memory};
use crate::ir::{Block, Function, Slot, Value};
use index_vec::{IndexVec, index_vec};

/// With more writes of a slot waiting than this, a read is taken to see all that can precede it.
const MOST_COMPARED: usize = 48;

pub struct UnreadWrites<'a> {
    function: &'a Function,
    memory: &'a Memory,
    /// The positions of each slot's writes among the accesses, the latest first.
    waiting: IndexVec<Slot, Vec<usize>>,
    /// For each block in a cycle, the end of the accesses that can run before it.
    cycle_end: IndexVec<Block, Option<usize>>,
    first_access: IndexVec<Value, Option<u32>>,
}

impl<'a> UnreadWrites<'a> {
    pub fn new(function: &'a Function, memory: &'a Memory) -> Self {
        let mut writes = UnreadWrites {
            function,
            memory,
            waiting: index_vec![Vec::new(); function.slots.len()],
            cycle_end: cycle_ends(function, memory),
            first_access: function.value_table(None),
        };
        for (position, access) in memory.accesses.iter().enumerate().rev() {
            writes.first_access[access.inst] = Some(position as u32);
            if let Some(slot) = writes.private_slot(access).filter(|_| access.surely_writes()) {
                writes.waiting[slot].push(position);
            }
        }
        writes
    }

    fn private_slot(&self, access: &Access) -> Option<Slot> {
        access.slot().filter(|&slot| !self.memory.objects.escaped_slots[slot])
    }

    fn accesses_of(&self, inst: Value) -> impl Iterator<Item = (usize, &'a Access)> + use<'a> {
        let accesses = &self.memory.accesses;
        let first = self.first_access[inst].map_or(accesses.len(), |first| first as usize);
        (first..).zip(&accesses[first..]).take_while(move |(_, access)| access.inst == inst)
    }

    /// Whether the instruction is a store, fill or copy that only a read of its slot can see.
    pub fn is_private(&self, inst: Value) -> bool {
        self.accesses_of(inst).any(|(_, a)| a.surely_writes() && self.private_slot(a).is_some())
    }

    /// Visits and forgets the writes that an instruction of `block` may read.
    pub fn take_those_read_by(&mut self, inst: Value, block: Block, mut visit: impl FnMut(Value)) {
        for (position, read) in self.accesses_of(inst) {
            let (Some(slot), Kind::Load(_) | Kind::MayRead) = (read.slot(), read.kind) else {
                continue;
            };
            let (memory, waiting) = (self.memory, &mut self.waiting[slot]);
            let end = self.cycle_end[block].unwrap_or(position);
            let mut earlier = waiting.split_off(waiting.partition_point(|&write| write >= end));
            // A root that is not the slot itself may mean another address in each iteration.
            let sees_all =
                earlier.len() > MOST_COMPARED || !self.function[read.place.root].is_floating();
            let anywhere = Access { place: read.place.blurred(), ..*read };
            earlier.retain(|&write| {
                let write = &memory.accesses[write];
                let is_read = sees_all || memory.may_feed(write, &anywhere);
                is_read.then(|| visit(write.inst)).is_none()
            });
            waiting.extend(earlier);
        }
    }
}

/// Blocks are in reverse postorder, so only edges that lead back can bring a later write before a
/// read. The stretches that they span are merged.
fn cycle_ends(function: &Function, memory: &Memory) -> IndexVec<Block, Option<usize>> {
    let mut ends = function.block_table(None);
    let mut stretch: Option<(Block, usize)> = None;
    for (block, data) in function.blocks.iter_enumerated().rev() {
        stretch = stretch.filter(|&(start, _)| start <= block);
        for edge in data.end.edges().iter().filter(|edge| edge.block <= block) {
            let (start, end) = stretch.unwrap_or((block, memory.range(block).end));
            stretch = Some((start.min(edge.block), end));
        }
        ends[block] = stretch.map(|(_, end)| end);
    }
    ends
}
