//! Shows that a run never ends: it comes back to a state that it has been in.

use super::{Frame, Machine};
use crate::interp::memory::Scalar;
use crate::interp::outcome::Halt;
use crate::interp::{Event, Limit};
use crate::ir::{Function, Type};
use rustc_hash::FxHashSet;

/// A cycle is looked for over this many blocks, and memories are compared this often.
const MOST_BLOCKS: usize = 1 << 20;
const MOST_COMPARISONS: usize = 2000;

impl<'a> Machine<'a> {
    /// Runs a function up to the limits, and then says whether it is certain to go on for ever.
    /// Events must be recorded.
    pub(in crate::interp) fn never_ends(
        &mut self,
        function: &'a Function,
        args: &[Scalar],
    ) -> bool {
        self.passed = args.to_vec();
        let Ok(mut frame) = self.enter(function, 0) else { return false };
        match self.run_from(&mut frame) {
            Err(Halt::Limit(Limit::Steps)) => {
                self.has_repeated_call() || self.comes_back(&mut frame)
            }
            Err(Halt::Limit(Limit::Depth)) => self.has_repeated_call(),
            _ => false,
        }
    }

    /// Whether there have been reads since the last time that this was asked.
    fn has_read(&mut self) -> bool {
        let events = self.console.events.replace(Vec::new());
        events.is_none_or(|events| events.iter().any(|it| !matches!(it, Event::Wrote(_))))
    }

    /// A function that gets only numbers and reads nothing does the same each time.
    fn has_repeated_call(&mut self) -> bool {
        let (has_read, mut calls) = (self.has_read(), FxHashSet::default());
        let repeats = |Frame { function, first_register, .. }: &Frame| {
            let args =
                function.params().iter().map(|it| self.registers[first_register + it.index()].bits);
            function.params().iter().all(|&it| function.ty(it) != Type::Ptr)
                && !calls.insert((function.name.clone(), args.collect::<Vec<_>>()))
        };
        !has_read && self.callers.iter().any(repeats)
    }

    /// `frame` stands at the end of a block.
    fn comes_back(&mut self, frame: &mut Frame<'a>) -> bool {
        let own = |frame: &Frame| {
            frame.first_register..frame.first_register + frame.function.value_count()
        };
        // One block may return and call again, so equal depths do not mean equal callers.
        let state = |machine: &Self, frame: &Frame<'a>| {
            let frames = machine.callers.iter().chain([frame]);
            let places: Vec<_> = frames.map(|it| (std::ptr::from_ref(it.block), it.next)).collect();
            (places, machine.registers[..own(frame).end].to_vec(), machine.memory.contents())
        };
        let (mut earlier, mut comparisons) = (state(self, frame), 0);
        for _ in 0..MOST_BLOCKS {
            self.limits.steps = self.steps + frame.block.insts.len() as u64 + 1;
            if !matches!(self.run_from(frame), Err(Halt::Limit(Limit::Steps))) || self.has_read() {
                return false;
            }
            let (places, registers, _) = &earlier;
            let depth = self.callers.len();
            if depth + 1 < places.len() {
                earlier = state(self, frame);
            } else if places.get(depth..) == Some(&[(std::ptr::from_ref(frame.block), frame.next)])
                && registers.get(own(frame)) == Some(&self.registers[own(frame)])
            {
                comparisons += 1;
                if state(self, frame) == earlier || comparisons > MOST_COMPARISONS {
                    return comparisons <= MOST_COMPARISONS;
                }
            }
        }
        false
    }
}
