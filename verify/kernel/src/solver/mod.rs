//! What is known at a point of a proof, and what follows from it.
//!
//! A question is first put to the normal forms, then taken apart, and only then to a
//! [`Consultant`], who must come back with a valid claim. "No" always means "not shown".

mod encode;
mod equal;
mod inquiry;
mod refine;

pub use encode::Slice;
pub use inquiry::{Consultant, Inquiry, Question};
pub use refine::Memories;

use crate::Stuck;
use crate::term::{MEMORY, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};

/// How much a question is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// Only the normal forms, the facts as they stand, and what has been shown before.
    Glance,
    /// The answer may well be no, and the proof can go on without it.
    Guess,
    /// The proof will probably fail without it.
    Need,
    /// It will.
    Must,
}

/// Wherever the guard holds, so does the condition.
#[derive(Clone, Copy)]
pub struct Fact {
    pub guard: Term,
    pub condition: Term,
}

/// How much was known at some moment.
#[derive(Clone, Copy)]
pub(crate) struct Knowledge {
    facts: usize,
    equalities: usize,
}

/// Anyone may ask it questions. Only the kernel can tell it something.
pub struct Solver<'a> {
    pub terms: Terms,
    consultant: Box<dyn Consultant + 'a>,
    facts: Vec<Fact>,
    /// The guards under which each condition is a fact.
    guards: FxHashMap<Term, Vec<Term>>,
    /// The pairs that were shown equal, in order, and under which guards.
    equalities: Vec<[Term; 2]>,
    equal_under: FxHashMap<[Term; 2], Vec<Term>>,
    /// What has been tried in vain for the present question.
    failures: FxHashSet<[Term; 3]>,
}

impl<'a> Solver<'a> {
    pub(crate) fn new(terms: Terms, consultant: Box<dyn Consultant + 'a>) -> Self {
        let (facts, guards, equalities, equal_under, failures) = Default::default();
        Solver { terms, consultant, facts, guards, equalities, equal_under, failures }
    }

    pub(crate) fn assume(&mut self, guard: Term, condition: Term) {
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

    pub(crate) fn knowledge(&self) -> Knowledge {
        Knowledge { facts: self.facts.len(), equalities: self.equalities.len() }
    }

    /// Forgets what has been assumed or shown since.
    pub(crate) fn return_to(&mut self, knowledge: Knowledge) {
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

    /// The same for an equation, which is a fact from then on: a step towards a harder question.
    pub fn learn(&mut self, guard: Term, [a, b]: [Term; 2], effort: Effort) {
        if self.terms.ty(a) != MEMORY && self.equal(guard, a, b, effort) {
            let agree = self.terms.equals(a, b);
            self.assume(guard, agree);
        }
    }

    pub fn is_impossible(&mut self, guard: Term, effort: Effort) -> bool {
        let never = self.terms.not(guard);
        self.is_known(Term::TRUE, never) || self.holds(guard, Term::FALSE, effort)
    }

    /// Shows two terms equal, or says under which condition they would not be.
    pub(crate) fn insist(
        &mut self,
        guard: Term,
        [a, b]: [Term; 2],
        effort: Effort,
        claim: &'static str,
    ) -> Result<(), Stuck> {
        if self.equal(guard, a, b, effort) {
            return Ok(());
        }
        self.terms.check_budget()?;
        let is_scalar = self.terms.ty(a) == self.terms.ty(b);
        let agree = if is_scalar { self.terms.equals(a, b) } else { Term::FALSE };
        Err(Stuck::unproved(claim, Some(self.terms.and_not(guard, agree))))
    }
}
