//! A left side as a flat program that the matcher runs.
//!
//! There is one step for each node of the left side, parents first. Step `i` tests the value in
//! slot `i`, and an operator's step puts that value's operands into the slots of its children.

use super::term::{Head, Term, TermId};
use crate::ir::Op;
use index_vec::IndexVec;
use smallvec::SmallVec;

pub(super) const MAX_STEPS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Test {
    /// The first occurrence of a lower-case name.
    Anything,
    /// The first occurrence of an upper-case name.
    AnyConstant,
    /// A later occurrence of the name that has this slot.
    Same(u8),
    /// A literal or a reserved name.
    Number,
    /// A term such as `neg(C)`, which the program has as one constant. It is compared last.
    Computed,
    /// An operator, with the slots of its operands.
    Op(Op, [u8; 3]),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub test: Test,
    pub term: TermId,
}

#[derive(Clone, Debug)]
pub(super) struct Pattern {
    pub steps: Vec<Step>,
    /// The first slot of each term that the left side has.
    slots: IndexVec<TermId, Option<u8>>,
}

impl Pattern {
    /// `None` if the left side is too large.
    pub fn compile(terms: &IndexVec<TermId, Term>, root: TermId) -> Option<Pattern> {
        let slots = index_vec::index_vec![None; terms.len()];
        let mut pattern = Pattern { steps: Vec::with_capacity(8), slots };
        pattern.add(terms, root, bare_variables(terms, root))?;
        Some(pattern)
    }

    fn add(&mut self, terms: &IndexVec<TermId, Term>, id: TermId, bare: u64) -> Option<u8> {
        let (term, slot) = (&terms[id], self.steps.len());
        if slot == MAX_STEPS {
            return None;
        }
        self.steps.push(Step { test: Test::Anything, term: id });
        let earlier = self.slots[id];
        self.slots[id].get_or_insert(slot as u8);
        self.steps[slot].test = match (term.head, earlier) {
            (Head::Variable(_), Some(earlier)) => Test::Same(earlier),
            (Head::Variable(_), None) if term.is_constant => Test::AnyConstant,
            (Head::Variable(_), None) => Test::Anything,
            (Head::Op(_), _) if term.is_constant && variables(terms, id) & !bare == 0 => {
                Test::Computed
            }
            (Head::Op(op), _) => {
                let mut children = [0; 3];
                for (child, &arg) in children.iter_mut().zip(term.args()) {
                    *child = self.add(terms, arg, bare)?;
                }
                Test::Op(op, children)
            }
            _ => Test::Number,
        };
        Some(slot as u8)
    }

    /// The slot that holds what a term of the left side matched.
    #[inline]
    pub fn slot(&self, term: TermId) -> Option<usize> {
        self.slots[term].map(usize::from)
    }

    pub fn terms(&self) -> impl Iterator<Item = TermId> {
        self.steps.iter().map(|step| step.term)
    }

    /// The lower-case names in the order of their occurrences, or `None` if one repeats.
    pub fn operands(&self, terms: &IndexVec<TermId, Term>) -> Option<SmallVec<[TermId; 8]>> {
        let values = self.steps.iter().filter(|step| !terms[step.term].is_constant);
        let names = values.filter(|step| !matches!(step.test, Test::Op(..)));
        names.map(|step| (step.test == Test::Anything).then_some(step.term)).collect()
    }
}

/// The variables in a term, as bits.
fn variables(terms: &IndexVec<TermId, Term>, id: TermId) -> u64 {
    match terms[id].head {
        Head::Variable(name) => 1 << name,
        _ => terms[id].args().iter().fold(0, |found, &arg| found | variables(terms, arg)),
    }
}

/// The variables that occur outside every operator on constants.
fn bare_variables(terms: &IndexVec<TermId, Term>, id: TermId) -> u64 {
    match terms[id].head {
        Head::Variable(name) => 1 << name,
        _ if terms[id].is_constant => 0,
        _ => terms[id].args().iter().fold(0, |found, &arg| found | bare_variables(terms, arg)),
    }
}
