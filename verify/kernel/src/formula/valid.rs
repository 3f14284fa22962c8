//! How a claim becomes valid: z3 finds no counterexample, all its cases are, or it has so few that
//! each is worked out.

use super::{Claim, NodeId, one_bit};
use crate::smt::query::{Answer, Query};
use crate::smt::{Products, bitvector, integer};
use std::iter::{Peekable, once};
use std::sync::Arc;
use std::time::Duration;

/// A claim that holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Valid(Arc<Claim>);

impl Valid {
    pub fn is_of(&self, claim: &Claim) -> bool {
        *self.0 == *claim
    }

    /// The claim that differs from this one only by more assumptions.
    pub fn weakened(&self, claim: &Claim) -> Option<Valid> {
        let Claim { graph, assumptions, conclusion } = &*self.0;
        let follows = (graph, conclusion) == (&claim.graph, &claim.conclusion)
            && assumptions.iter().all(|it| claim.assumptions.contains(it));
        follows.then(|| Valid(Arc::new(claim.clone())))
    }

    /// `cover` shows that `node` has one of the values that the cases are for.
    pub fn by_cases(
        claim: &Claim,
        node: NodeId,
        cover: &Valid,
        cases: &[(i64, Valid)],
    ) -> Option<Valid> {
        let mut values: Vec<i64> = cases.iter().map(|case| case.0).collect();
        values.sort_unstable();
        let assumed = &cover.0.assumptions;
        let is_complete = assumed.iter().all(|it| claim.assumptions.contains(it))
            && cover.is_of(&claim.cover(assumed, node, &values));
        let all_hold = cases.iter().all(|(value, case)| case.is_of(&claim.case(node, *value)));
        (is_complete && all_hold).then(|| Valid(Arc::new(claim.clone())))
    }

    /// `bound` shows that `node` is below `count`.
    pub fn by_evaluation(claim: &Claim, node: NodeId, count: u32, bound: &Valid) -> Option<Valid> {
        let is_complete = bound.is_of(&claim.bound(node, count));
        (is_complete && claim.values_that_hold(node, count) == count)
            .then(|| Valid(Arc::new(claim.clone())))
    }
}

/// How z3 gets to see a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    BitVectors,
    /// Bit-vectors with inputs of this many bits, which can only refute.
    Narrow(u32),
    /// Bit-vectors, on one bit of the result at an arbitrary position.
    OneBit,
    Integers(Products),
}

/// The queries that z3 has yet to find unsatisfiable for a claim to be valid.
pub struct Exam<'a> {
    claim: &'a Claim,
    is_exact: bool,
    queries: Peekable<Box<dyn Iterator<Item = Query> + 'a>>,
}

impl<'a> Exam<'a> {
    /// `None` if the encoding does not suit the claim.
    pub fn new(claim: &'a Claim, encoding: Encoding) -> Option<Exam<'a>> {
        let queries: Box<dyn Iterator<Item = Query>> = match encoding {
            Encoding::BitVectors => Box::new(once(bitvector::query(claim, None))),
            Encoding::Narrow(bits) => Box::new(once(bitvector::query(claim, Some(bits)))),
            Encoding::OneBit => Box::new(once(bitvector::query(&one_bit::restate(claim)?, None))),
            Encoding::Integers(products) => Box::new(integer::queries(claim, products)),
        };
        let is_exact = !matches!(encoding, Encoding::Narrow(_));
        Some(Exam { claim, is_exact, queries: queries.peekable() })
    }

    /// The next query as SMT-LIB, without its status.
    pub fn script(&mut self) -> Option<String> {
        self.queries.peek().map(Query::to_smt_lib)
    }

    /// Puts the next query to z3, if there is one. It stays unless it is unsatisfiable.
    pub fn ask(&mut self, limit: Duration) -> Option<Answer> {
        let answer = self.queries.peek()?.solve(limit);
        self.queries.next_if(|_| matches!(answer, Answer::Unsatisfiable));
        Some(answer)
    }

    pub fn finish(mut self) -> Option<Valid> {
        (self.is_exact && self.queries.peek().is_none())
            .then(|| Valid(Arc::new(self.claim.clone())))
    }
}
