//! Loops without a partner. An old one is known to end, and a new one must be shown to.

use super::guess::Guess;
use super::survey::Survey;
use super::unroll::Beyond;
use super::{Course, Method, Walker};
use rxc::ir::Block;
use rxkernel::{Side, Stuck};

/// What is left of an old loop once its partner has stopped is followed for this many laps.
const MOST_LEFT_OVER: u32 = 3;

impl Walker<'_, '_> {
    pub(super) fn loop_alone(&mut self, side: Side, header: Block) -> Result<(), Stuck> {
        let (course, is_surveying) = (Course::plain(side, header), self.is_surveying());
        if self.method == Method::RunningOut {
            return self
                .unroll(course, Beyond::Stop)?
                .then_some(())
                .ok_or(Stuck::unproved("a loop's laps are known", None));
        }
        let has_partner = !self.is_solving()
            && (side == Side::After || self.pairing.loops.values().any(|&it| it == header));
        let beyond = match (self.method, side) {
            _ if is_surveying => Beyond::Stop,
            (Method::Unrolling(bound), Side::Before) => Beyond::Assume(bound),
            (_, Side::Before) if has_partner && self.is_thorough() => Beyond::Try(MOST_LEFT_OVER),
            (Method::Solving | Method::RunningOut, _) | (_, Side::Before) => Beyond::Stop,
            (Method::Induction | Method::Counting | Method::Following, Side::After) => {
                Beyond::Try(0)
            }
            (Method::Either(bound) | Method::Unrolling(bound), Side::After) => {
                Beyond::Prove(bound + 2)
            }
        };
        let is_innermost = self.flat(side).children(Some(header)).is_empty();
        let is_worth_unrolling =
            !matches!(beyond, Beyond::Stop) || is_innermost && !(is_surveying && has_partner);
        match is_worth_unrolling && self.unroll(course, beyond)? {
            true => Ok(()),
            false if self.is_thorough() && (!is_surveying || self.is_solving()) => {
                self.solve(course)
            }
            false if side == Side::Before || is_surveying => self.skip(course),
            false => Err(Stuck::unproved("a loop without a counterpart ends", None)),
        }
    }

    /// Goes to the last iteration of a loop that is taken to end, and knows nothing of what it changes.
    fn skip(&mut self, course: Course) -> Result<(), Stuck> {
        let Some(entry) = self.waiting(course.side, course.start) else { return Ok(()) };
        let survey = self.survey(course, entry, &Default::default())?;
        let partner = Survey::idle(survey.entry.clone(), survey.epochs[0]);
        let guess = Guess::unrelated(self.proof.terms(), [survey, partner]);
        self.induct([course], guess, |_, _| true).map(drop)
    }
}
