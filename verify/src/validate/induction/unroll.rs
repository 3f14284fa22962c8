//! Follows a loop iteration by iteration.

use super::{Course, Walker};
use crate::validate::execute::{Frontier, State, Stuck};
use crate::validate::solve::Effort;
use crate::validate::term::Term;
use rxc::ir::Block;

/// A loop whose tests are constant is followed for this many instructions.
const MOST_CERTAIN_WORK: usize = 12_000;
const MOST_CERTAIN_ITERATIONS: usize = 600;

/// What to do about the iterations that may or may not happen.
#[derive(Clone, Copy)]
pub(super) enum Beyond {
    /// Give up on unrolling.
    Stop,
    /// Follow this many, and take the old function to need no more.
    Assume(u32),
    /// Follow about this many, until the new function is shown to need no more.
    Prove(u32),
}

impl Walker<'_> {
    /// The exits of all iterations. `None` leaves everything as it was.
    pub(super) fn unroll(
        &mut self,
        course: Course,
        entry: State,
        beyond: Beyond,
    ) -> Result<Option<Frontier>, Stuck> {
        let (checkpoint, entered) = (self.machine.checkpoint(), entry.guard);
        let flat = self.machine.flat(course.side);
        let size = flat.body(course.header).count() + 1;
        let mut certain_left = (MOST_CERTAIN_WORK / size).min(MOST_CERTAIN_ITERATIONS);
        let (mut exits, mut state, mut uncertain) = (Frontier::default(), entry, 0);
        loop {
            if matches!(beyond, Beyond::Prove(_))
                && self.machine.solver.is_impossible(state.guard, Effort::Guess)
            {
                exits.leave_loop(&mut self.machine.solver.terms, entered, state.guard);
                return Ok(Some(exits));
            }
            let decided = self.machine.decided_blocks.len();
            let iteration = self.iterate_alone(course, state)?;
            let is_own_test = |block: Block| {
                flat.contains(Some(course.header), block)
                    && flat.stays_by(course.header, block).is_some()
            };
            let is_certain =
                self.machine.decided_blocks[decided..].iter().any(|&it| is_own_test(it));
            exits.absorb(iteration.exits);
            let Some(onward) = iteration.onward else { return Ok(Some(exits)) };
            state = onward;
            if is_certain && certain_left > 0 {
                certain_left -= 1;
                continue;
            }
            uncertain += 1;
            match beyond {
                Beyond::Assume(bound) | Beyond::Prove(bound) if uncertain <= bound => continue,
                Beyond::Assume(_) => {
                    self.is_bounded = true;
                    self.machine.solver.assume(state.guard, Term::FALSE);
                }
                Beyond::Prove(_)
                    if self.machine.solver.is_impossible(state.guard, Effort::Must) => {}
                Beyond::Prove(1..) => {
                    return Err(Stuck::Unproved(
                        "a loop ends when the old one does",
                        Some(state.guard),
                    ));
                }
                _ => {
                    self.machine.return_to(checkpoint);
                    return Ok(None);
                }
            }
            exits.leave_loop(&mut self.machine.solver.terms, entered, state.guard);
            return Ok(Some(exits));
        }
    }
}
