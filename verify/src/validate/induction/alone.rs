//! Loops without a partner. A new one must be unrolled to its end; an old one is known to end.

use super::survey::Survey;
use super::unroll::Beyond;
use super::{Course, Iteration, Lane, Method, Walker};
use crate::validate::execute::{Arrival, Frontier, Side, State, Stuck};
use crate::validate::term::Term;
use rxc::ir::Block;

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

    /// The exits of a loop that is taken to end.
    fn skip(&mut self, course: Course, entry: State) -> Result<Frontier, Stuck> {
        let entered = entry.guard;
        let survey = self.survey(course, entry, &Default::default())?;
        let mut last = match self.machine.is_thorough && !self.machine.is_surveying {
            true => self.iterate_with_invariants(course, survey)?,
            false => self.iterate_alone(course, survey.header)?,
        };
        let going_on = last.onward.map_or(Term::FALSE, |state| state.guard);
        self.close(&mut last.exits, entered, going_on);
        Ok(last.exits)
    }

    /// An arbitrary iteration, with its counters in closed form: what a deleted loop leaves behind.
    fn iterate_with_invariants(
        &mut self,
        course: Course,
        survey: Survey,
    ) -> Result<Iteration, Stuck> {
        let partner = Survey::idle(survey.entry.clone(), survey.epochs[0]);
        let mut guess = self.first_guess([survey, partner]);
        self.add_invariants(&mut guess, course, true);
        let [iteration] = self.weaken_until_kept([course], guess)?.expect("one loop has one world");
        Ok(iteration)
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
