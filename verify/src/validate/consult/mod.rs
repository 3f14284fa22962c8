//! Answers the kernel's questions: chooses ever larger slices, and spends z3's time on them.

mod oracle;
mod slice;

pub(super) use oracle::Oracle;
pub(super) use slice::Vicinities;

use oracle::Reply;
use rustc_hash::FxHashMap;
use rxkernel::formula::Valid;
use rxkernel::solver::{Consultant, Effort, Inquiry};
use rxkernel::term::{Term, Terms};
use slice::{MOST_TERMS, Reach};
use std::cell::Cell;
use std::time::Duration;

/// The slices to try, and the share of the function's time that z3 gets for each.
fn ladder(effort: Effort) -> (&'static [Reach], u32) {
    match effort {
        Effort::Glance => (&[], 1),
        Effort::Guess => (&Reach::LADDER[..2], 120),
        Effort::Need => (&Reach::LADDER[..3], 30),
        Effort::Must => (&Reach::LADDER, 10),
    }
}

pub(super) struct Counsel<'a> {
    oracle: &'a Oracle,
    /// The time for the whole function.
    timeout: Duration,
    vicinities: Vicinities,
    /// Whether each question gets one more slice than its effort calls for.
    pub is_generous: bool,
    /// Set when z3 gives up on a question that the proof needs.
    pub has_given_up: Option<&'a Cell<bool>>,
}

/// A question was too large, or z3 took too long.
pub(super) struct Undecided;

impl<'a> Counsel<'a> {
    pub fn new(oracle: &'a Oracle, timeout: Duration) -> Self {
        let (vicinities, is_generous, has_given_up) = Default::default();
        Counsel { oracle, timeout, vicinities, is_generous, has_given_up }
    }

    /// Values of the unknowns that make all the booleans true, or `Ok(None)` if there are none.
    pub fn satisfy(
        &self,
        terms: &Terms,
        booleans: &[Term],
    ) -> Result<Option<FxHashMap<Term, i64>>, Undecided> {
        let slice = slice::whole(terms, booleans).ok_or(Undecided)?;
        let (claim, nodes) = slice.claim(terms, booleans, [Term::FALSE, Term::TRUE]);
        match self
            .oracle
            .decide(&claim, terms.time_left().min(self.timeout / ladder(Effort::Must).1))
        {
            Reply::Proved(_) => Ok(None),
            Reply::Open => Err(Undecided),
            Reply::Refuted(values) => {
                let unknowns = nodes.into_iter().filter(|&(term, _)| terms.is_unknown(term));
                Ok(Some(unknowns.map(|(term, node)| (term, values[node])).collect()))
            }
        }
    }
}

impl Consultant for Counsel<'_> {
    fn consult(&mut self, inquiry: &mut Inquiry, effort: Effort) -> Option<Valid> {
        let (ladder, share) = ladder(effort);
        let more = usize::from(self.is_generous && !ladder.is_empty());
        for reach in Reach::LADDER.iter().take(ladder.len() + more) {
            let left = Some(inquiry.terms.time_left()).filter(|it| !it.is_zero())?;
            let (slice, facts) = self.vicinities.slice(inquiry, reach)?;
            let claim = Some(inquiry.pose(&slice, &facts))
                .filter(|it| it.graph.len() <= 4 * MOST_TERMS.max(slice.kept.len()))?;
            // The narrowest slice is where a division meets its expansion.
            let share = if reach.rounds == 0 { share.min(30) } else { share };
            match self.oracle.decide(claim, left.min(self.timeout / share)) {
                Reply::Proved(valid) => return Some(valid),
                // More of the context rarely makes it easier.
                Reply::Open if reach.rounds > 0 => {
                    self.has_given_up.filter(|_| effort >= Effort::Need).inspect(|it| it.set(true));
                    return None;
                }
                Reply::Refuted(_) | Reply::Open => {}
            }
        }
        None
    }
}
