//! What is known at a point of a proof, and what follows from it.
//!
//! A question is first put to the normal forms, then taken apart, and only then sent to z3, as a
//! small slice of the terms around it. "No" always means "not shown".

mod encode;
mod equal;
mod oracle;
mod refine;
mod slice;

pub(super) use oracle::Oracle;
pub(super) use refine::Refinement;

use super::term::{Term, Terms};
use crate::prover::cpu_time;
use oracle::Reply;
use rustc_hash::{FxHashMap, FxHashSet};
use rxc::ir::Type;
use slice::{Question, Reach};
use std::rc::Rc;
use std::time::Duration;

/// How much a question is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effort {
    /// Only the normal forms and the facts as they stand.
    Glance,
    /// The answer may well be no, and the proof can go on without it.
    Guess,
    /// The proof will probably fail without it.
    Need,
    /// It will.
    Must,
}

impl Effort {
    /// The slices to try, and the share of the function's time that z3 gets for each.
    fn ladder(self) -> (&'static [Reach], u32) {
        match self {
            Effort::Glance => (&[], 1),
            Effort::Guess => (&Reach::LADDER[..2], 120),
            Effort::Need => (&Reach::LADDER[..3], 30),
            Effort::Must => (&Reach::LADDER, 10),
        }
    }
}

/// Wherever the guard holds, so does the condition.
#[derive(Clone, Copy)]
struct Fact {
    guard: Term,
    condition: Term,
}

/// How much was known at some moment.
#[derive(Clone, Copy)]
pub(super) struct Knowledge {
    facts: usize,
    equalities: usize,
}

pub(super) struct Solver<'a> {
    pub terms: Terms,
    oracle: &'a Oracle,
    /// In the processor time of this thread.
    deadline: Duration,
    /// The time for the whole function.
    timeout: Duration,
    facts: Vec<Fact>,
    /// The guards under which each condition is a fact.
    guards: FxHashMap<Term, Vec<Term>>,
    /// The pairs that were shown equal, in order, and under which guards.
    equalities: Vec<[Term; 2]>,
    equal_under: FxHashMap<[Term; 2], Vec<Term>>,
    /// The terms just below each term.
    vicinities: FxHashMap<Term, Rc<[Term]>>,
    /// What has been tried in vain for the present question.
    failures: FxHashSet<[Term; 3]>,
}

impl<'a> Solver<'a> {
    pub fn new(terms: Terms, oracle: &'a Oracle, deadline: Duration, timeout: Duration) -> Self {
        let (facts, guards, equalities, equal_under, vicinities, failures) = Default::default();
        Solver {
            terms,
            oracle,
            deadline,
            timeout,
            facts,
            guards,
            equalities,
            equal_under,
            vicinities,
            failures,
        }
    }

    pub fn is_out_of_time(&self) -> bool {
        cpu_time() >= self.deadline
    }

    pub fn assume(&mut self, guard: Term, condition: Term) {
        let (guard, condition) = match condition {
            Term::FALSE => (Term::TRUE, self.terms.not(guard)),
            _ => (guard, condition),
        };
        if !self.is_known(guard, condition) {
            self.facts.push(Fact { guard, condition });
            self.guards.entry(condition).or_default().push(guard);
        }
    }

    /// Every fact, as one boolean each.
    pub fn facts(&mut self) -> Vec<Term> {
        self.facts.iter().map(|it| self.terms.implication(it.guard, it.condition)).collect()
    }

    pub fn knowledge(&self) -> Knowledge {
        Knowledge { facts: self.facts.len(), equalities: self.equalities.len() }
    }

    /// Forgets what has been assumed or shown since.
    pub fn return_to(&mut self, knowledge: Knowledge) {
        for fact in self.facts.drain(knowledge.facts..) {
            self.guards.entry(fact.condition).or_default().pop();
        }
        for pair in self.equalities.drain(knowledge.equalities..) {
            self.equal_under.entry(pair).or_default().pop();
        }
    }

    fn is_known(&mut self, mut guard: Term, condition: Term) -> bool {
        for &covered in self.guards.get(&condition).into_iter().flatten().rev() {
            guard = self.terms.and_not(guard, covered);
        }
        self.terms.entails(guard, condition)
    }

    /// Whether `condition` holds wherever `guard` does.
    pub fn holds(&mut self, guard: Term, condition: Term, effort: Effort) -> bool {
        self.equal(guard, condition, Term::TRUE, effort)
    }

    pub fn is_impossible(&mut self, guard: Term, effort: Effort) -> bool {
        let never = self.terms.not(guard);
        self.is_known(Term::TRUE, never) || self.holds(guard, Term::FALSE, effort)
    }

    /// The boolean, or the constant that it is wherever `guard` holds.
    pub fn settle(&mut self, guard: Term, boolean: Term, effort: Effort) -> Term {
        debug_assert_eq!(self.terms.ty(boolean), Type::Bool);
        let opposite = self.terms.not(boolean);
        match () {
            () if self.holds(guard, boolean, effort) => Term::TRUE,
            () if self.holds(guard, opposite, effort) => Term::FALSE,
            () => boolean,
        }
    }

    /// Puts ever larger slices to z3.
    fn ask(&mut self, question: Question, effort: Effort) -> bool {
        let (ladder, share) = effort.ladder();
        for reach in ladder {
            if self.is_out_of_time() {
                return false;
            }
            let Some(slice) = self.slice(question, reach) else { return false };
            let (claim, _) = slice.claim(&self.terms);
            // The narrowest slice is where a division meets its expansion.
            let share = if reach.rounds == 0 { share.min(30) } else { share };
            let reply = self.oracle.decide(&claim, self.time_for(share));
            match reply {
                Reply::Proved => return true,
                Reply::Refuted(_) => {}
                // More of the context rarely makes it easier.
                Reply::Open if reach.rounds > 0 => return false,
                Reply::Open => {}
            }
        }
        false
    }

    /// Values of the unknowns that make all the booleans true, or `Ok(None)` if there are none.
    pub fn satisfy(
        &mut self,
        booleans: &[Term],
    ) -> Result<Option<FxHashMap<Term, i64>>, Undecided> {
        let (claim, nodes) = self.whole(booleans).ok_or(Undecided)?.claim(&self.terms);
        match self.oracle.decide(&claim, self.time_for(Effort::Must.ladder().1)) {
            Reply::Proved => Ok(None),
            Reply::Open => Err(Undecided),
            Reply::Refuted(values) => {
                let unknowns = nodes.into_iter().filter(|&(term, _)| self.terms.is_unknown(term));
                Ok(Some(unknowns.map(|(term, node)| (term, values[node])).collect()))
            }
        }
    }

    fn time_for(&self, share: u32) -> Duration {
        (self.timeout / share).min(self.deadline.saturating_sub(cpu_time()))
    }
}

/// A question was too large, or z3 took too long.
pub(super) struct Undecided;
