//! A question on its way to z3.

use super::{Effort, Fact, Slice, Solver};
use crate::formula::{Claim, Valid};
use crate::term::{Term, Terms};
use rustc_hash::FxHashMap;

/// Are the two equal wherever the guard holds?
#[derive(Clone, Copy)]
pub struct Question {
    pub guard: Term,
    pub left: Term,
    pub right: Term,
}

/// Whoever chooses slices and spends z3's time.
pub trait Consultant {
    /// Shows the claim valid that it has last posed, if it can.
    fn consult(&mut self, inquiry: &mut Inquiry, effort: Effort) -> Option<Valid>;
}

/// A question, and all that is known.
pub struct Inquiry<'a> {
    pub terms: &'a mut Terms,
    facts: &'a [Fact],
    question: Question,
    posed: Option<Claim>,
}

impl<'a> Inquiry<'a> {
    pub fn question(&self) -> Question {
        self.question
    }

    pub fn facts(&self) -> &'a [Fact] {
        self.facts
    }

    /// A claim that settles the question if it is valid. It assumes what the guard and the facts at
    /// these positions say of the atoms in the slice.
    pub fn pose(&mut self, slice: &Slice, facts: &[usize]) -> &Claim {
        let Question { guard, left, right } = self.question;
        let mut known = vec![guard];
        for fact in facts.iter().map(|&position| self.facts[position]) {
            let stated = self.terms.implication(fact.guard, fact.condition);
            known.push(self.terms.given(stated, guard));
        }
        let (mut assumptions, mut done) = (Vec::new(), FxHashMap::default());
        for boolean in known {
            let weaker = self.terms.project(boolean, &|it| slice.kept.contains(&it), &mut done);
            if weaker != Term::TRUE && !assumptions.contains(&weaker) {
                assumptions.push(weaker);
            }
        }
        self.posed.insert(slice.claim(self.terms, &assumptions, [left, right]).0)
    }
}

impl Solver<'_> {
    pub(super) fn ask(&mut self, question: Question, effort: Effort) -> bool {
        let mut inquiry =
            Inquiry { terms: &mut self.terms, facts: &self.facts, question, posed: None };
        let valid = self.consultant.consult(&mut inquiry, effort);
        valid.zip(inquiry.posed).is_some_and(|(valid, posed)| valid.is_of(&posed))
    }
}
