//! Follows a loop iteration by iteration.

use super::{Course, Method, Walker};
use rxc::ir::Block;
use rxkernel::solver::Effort;
use rxkernel::{Side, Stuck};

/// A loop whose tests are constant is followed for this many instructions.
const MOST_CERTAIN_WORK: usize = 12_000;
const MOST_CERTAIN_ITERATIONS: usize = 600;
const MOST_LAPS_UNSOLVED: usize = 8;

/// What to do about the iterations that may or may not happen.
#[derive(Clone, Copy)]
pub(super) enum Beyond {
    /// Give up on unrolling.
    Stop,
    /// Follow this many, and take the old function to need no more.
    Assume(u32),
    /// Follow about this many, until the new function is shown to need no more.
    Prove(u32),
    /// The same for either function, but giving up is no failure.
    Try(u32),
}

impl Walker<'_, '_> {
    /// Takes the state at the start of a course to its exits. `false` leaves everything as it was.
    pub(super) fn unroll(&mut self, course: Course, beyond: Beyond) -> Result<bool, Stuck> {
        self.tentatively(|walker| walker.run_out(course, beyond))
    }

    fn run_out(&mut self, course: Course, beyond: Beyond) -> Result<bool, Stuck> {
        let Some(entered) = self.waiting(course.side, course.start).map(|it| it.guard) else {
            return Ok(true);
        };
        let (flat, side) = (self.flat(course.side), course.side);
        let size = flat.body(course.header).count() + 1;
        // A solved loop says more to z3 than many laps of it do.
        let most = if self.is_solving() { MOST_LAPS_UNSOLVED } else { MOST_CERTAIN_ITERATIONS };
        let mut certain_left = if self.method == Method::RunningOut {
            usize::MAX
        } else {
            (MOST_CERTAIN_WORK / size).min(most)
        };
        let (mut guard, mut uncertain) = (entered, 0);
        loop {
            if matches!(beyond, Beyond::Prove(_) | Beyond::Try(_))
                && self.proof.rule_out(side, entered, guard, Effort::Guess)
            {
                return Ok(true);
            }
            let decided = self.decided_blocks.len();
            let Some(onward) = self.iterate_alone(course)? else { return Ok(true) };
            guard = onward.guard;
            let is_own_test = |&block: &Block| {
                flat.contains(Some(course.header), block)
                    && flat.stays_by(course.header, block).is_some()
            };
            if certain_left > 0 && self.decided_blocks[decided..].iter().any(is_own_test) {
                certain_left -= 1;
                continue;
            }
            uncertain += 1;
            match beyond {
                Beyond::Assume(bound) | Beyond::Prove(bound) | Beyond::Try(bound)
                    if uncertain <= bound =>
                {
                    continue;
                }
                Beyond::Assume(_) => self.proof.leave_out(guard),
                Beyond::Prove(_) | Beyond::Try(_) => {}
                Beyond::Stop => return Ok(false),
            }
            return match (
                self.proof.rule_out(
                    side,
                    entered,
                    guard,
                    if side == Side::After { Effort::Must } else { Effort::Need },
                ),
                beyond,
            ) {
                (false, Beyond::Prove(_)) => {
                    Err(Stuck::unproved("a loop ends when the old one does", Some(guard)))
                }
                (has_ended, _) => Ok(has_ended),
            };
        }
    }
}
