//! Loops that are not proved in pairs.

use super::{Course, Lane, Method, Walker};
use crate::validate::execute::{Arrival, Frontier, Side, State, Stuck};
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
    pub(super) fn loop_alone(&mut self, lane: &mut Lane, header: Block) -> Result<(), Stuck> {
        let side = lane.side;
        let Some(entry) = self.machine.take(side, &mut lane.frontier, Arrival::Block(header))
        else {
            return Ok(());
        };
        let course = Course::plain(side, header);
        let is_surveying = self.machine.is_surveying;
        let beyond = match (self.method, side) {
            _ if is_surveying => Beyond::Stop,
            (Method::Unrolling(bound), Side::Before) => Beyond::Assume(bound),
            (_, Side::Before) => Beyond::Stop,
            (Method::Induction, Side::After) => Beyond::Prove(0),
            (Method::Either(bound) | Method::Unrolling(bound), Side::After) => {
                Beyond::Prove(bound + 2)
            }
        };
        let has_partner =
            side == Side::After || self.pairing.loops.values().any(|&it| it == header);
        let is_innermost = self.machine.flat(side).children(Some(header)).is_empty();
        let is_worth_unrolling =
            !matches!(beyond, Beyond::Stop) || is_innermost && !(is_surveying && has_partner);
        let unrolled =
            if is_worth_unrolling { self.unroll(course, entry.clone(), beyond)? } else { None };
        lane.frontier.absorb(match unrolled {
            Some(exits) => exits,
            None if side == Side::Before || is_surveying => self.skip(course, entry)?,
            None => return Err(Stuck::Unproved("a loop without a counterpart ends", None)),
        });
        Ok(())
    }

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

    /// The exits of a loop that is taken to end, with all that it changes unknown.
    fn skip(&mut self, course: Course, entry: State) -> Result<Frontier, Stuck> {
        let entered = entry.guard;
        let survey = self.survey(course, entry, &Default::default())?;
        let mut last = self.iterate_alone(course, survey.header)?;
        let going_on = last.onward.map_or(Term::FALSE, |state| state.guard);
        self.close(&mut last.exits, entered, going_on);
        Ok(last.exits)
    }

    /// From here on, the symbols of an iteration are those of the last one.
    pub(super) fn close(&mut self, exits: &mut Frontier, entered: Term, going_on: Term) {
        let solver = &mut self.machine.solver;
        let test = solver.terms.given(going_on, entered);
        let ends = solver.terms.not(test);
        solver.assume(entered, ends);
        exits.leave_loop(&mut solver.terms, entered, going_on);
    }
}
