//! Replaces the part of a loop that sets or copies a whole stretch of an array by one fill or copy
//! in front of it. Those move whole registers, and the other memory passes see what they cover.
//!
//! The loop is a single block that runs a constant number of times. What is left of it is often
//! dead.

use super::analysis::effects::Effects;
use super::analysis::induction::Counted;
use super::analysis::memory::{Access, Kind, Memory};
use super::analysis::place::split_index;
use super::edit::preheaders::LoopNest;
use crate::context::Context;
use crate::ir::{Block, BlockCopy, Def, Function, LoopId, Type, Value};

/// Accesses are compared in pairs.
const MOST_ACCESSES: usize = 32;
/// A shorter copy is better unrolled: it then no longer pins its cells in memory.
const LEAST_COPIED_CELLS: i64 = 9;

pub fn run(function: &mut Function, effects: &Effects, context: &mut Context) {
    let Some(nest) = LoopNest::new(function, context) else { return };
    let memory = effects.memory(function);
    for id in nest.loops.ids() {
        let Some(sweep) = Sweep::new(function, &nest, &memory, id) else { continue };
        for write in memory.of(sweep.block) {
            if !function[write.inst].is_gone() {
                sweep.replace(function, write, context);
            }
        }
    }
}

/// A loop whose counter goes up by one, `trips` times from `first`.
struct Sweep<'a> {
    nest: &'a LoopNest,
    memory: &'a Memory,
    id: LoopId,
    block: Block,
    counter: Value,
    first: i64,
    trips: i64,
}

/// An access to one element after the other.
#[derive(Clone, Copy, PartialEq)]
struct Stretch {
    array: Value,
    stride: u32,
    /// From the array to the first iteration's access, in bytes.
    start: i64,
}

impl<'a> Sweep<'a> {
    fn new(
        function: &Function,
        nest: &'a LoopNest,
        memory: &'a Memory,
        id: LoopId,
    ) -> Option<Self> {
        let [block] = nest.loops[id].blocks[..] else { return None };
        let counted = Counted::new(function, nest, id).filter(|counted| counted.step == 1)?;
        let trips = counted.trips(function)?;
        let first = function.as_constant(counted.counter.initial)?;
        let is_simple = memory.of(block).len() <= MOST_ACCESSES
            && !memory.may_exit_in(block)
            && (0..1 << 24).contains(&first)
            && trips < 1 << 28;
        let counter = counted.counter.current;
        is_simple.then_some(Sweep { nest, memory, id, block, counter, first, trips })
    }

    fn stretch(&self, function: &Function, access: &Access) -> Option<Stretch> {
        let (mut address, mut bytes) = match function[access.inst] {
            Def::Load { address, offset } | Def::Store { address, offset, .. } => {
                (address, i64::from(offset))
            }
            Def::Fill { address, .. } => (address, 0),
            _ => return None,
        };
        if let Def::Offset([base, amount]) = function[address] {
            let amount = i32::try_from(function.as_constant(amount)?).ok()?;
            (address, bytes) = (base, bytes + i64::from(amount));
        }
        let Def::Element { base, index, stride, count: ..0x4000_0000 } = function[address] else {
            return None;
        };
        let (variable, constant) = split_index(function, index, true);
        let fits = self.trips * i64::from(stride) < 1 << 30;
        (fits && variable == Some(self.counter) && self.nest.is_invariant(self.id, base)).then(
            || {
                let start = (self.first + constant) * i64::from(stride) + bytes;
                Stretch { array: base, stride, start }
            },
        )
    }

    /// The other accesses of the loop that can meet this one in any iteration.
    fn rivals(&self, access: &Access) -> impl Iterator<Item = &'a Access> {
        let anywhere = Access { place: access.place.blurred(), ..*access };
        let is_fixed_object = self.nest.is_invariant(self.id, access.place.root);
        self.memory.of(self.block).iter().filter(move |other| {
            other.inst != anywhere.inst
                && (!is_fixed_object || self.memory.may_overlap(&anywhere, other))
        })
    }

    fn replace(
        &self,
        function: &mut Function,
        write: &Access,
        context: &mut Context,
    ) -> Option<()> {
        let (Kind::Store(ty, value) | Kind::Fill(ty, value)) = write.kind else { return None };
        let stretch = self.stretch(function, write)?;
        if self.nest.is_invariant(self.id, value) {
            self.fill(function, write, stretch, (ty, value), context)
        } else {
            self.copy(function, write, stretch, (ty, value), context)
        }
    }

    /// The write and its rivals must together put one value into every cell of an element.
    fn fill(
        &self,
        function: &mut Function,
        write: &Access,
        stretch: Stretch,
        (ty, value): (Type, Value),
        context: &mut Context,
    ) -> Option<()> {
        let mut parts = Vec::new();
        for part in self.rivals(write).chain([write]) {
            let own = self.stretch(function, part)?;
            let is_alike = matches!(part.kind, Kind::Store(_, v) | Kind::Fill(_, v) if v == value)
                && (own.array, own.stride) == (stretch.array, stretch.stride);
            let size = part.place.bytes.end - part.place.bytes.start;
            parts.push(is_alike.then_some((own.start, size, part.inst))?);
        }
        parts.sort();
        let start = parts[0].0;
        let end =
            parts.iter().try_fold(start, |end, part| (part.0 == end).then_some(end + part.1))?;
        let is_whole = end - start == i64::from(stretch.stride);
        (is_whole && context.spend("loop to fill")).then_some(())?;
        let cells = stretch.stride / ty.size(context.target.xlen);
        let address = self.address(function, Stretch { start, ..stretch }, context);
        self.run_first(function, Def::Fill { address, value, count: cells * self.trips as u32 });
        parts.into_iter().for_each(|(.., inst)| function[inst] = Def::Removed);
        Some(())
    }

    /// The write must store what was just loaded from another array, which the loop leaves alone.
    fn copy(
        &self,
        function: &mut Function,
        write: &Access,
        to: Stretch,
        (ty, value): (Type, Value),
        context: &mut Context,
    ) -> Option<()> {
        let accesses = self.memory.of(self.block);
        let read = accesses.iter().find(|a| a.inst == value && a.kind == Kind::Load(ty))?;
        let (from, align) = (self.stretch(function, read)?, ty.size(context.target.xlen));
        let is_plain = [from.stride, to.stride] == [align; 2]
            && self.trips >= LEAST_COPIED_CELLS
            && matches!(write.kind, Kind::Store(..))
            && self.rivals(write).next().is_none()
            && !self.rivals(read).any(Access::writes);
        (is_plain && context.spend("loop to copy")).then_some(())?;
        let [to, from] = [to, from].map(|stretch| self.address(function, stretch, context));
        let size = align * self.trips as u32;
        let copy = BlockCopy { to, from, size, align, cells: Vec::new() };
        self.run_first(function, Def::Copy(Box::new(copy)));
        function[write.inst] = Def::Removed;
        Some(())
    }

    fn address(&self, function: &mut Function, stretch: Stretch, context: &Context) -> Value {
        let (preheader, word) = (self.nest.entry(self.id).from, context.target.xlen.word());
        function.append_offset(preheader, stretch.array, word, stretch.start)
    }

    fn run_first(&self, function: &mut Function, def: Def) {
        function.append(self.nest.entry(self.id).from, def, Type::Void);
    }
}
