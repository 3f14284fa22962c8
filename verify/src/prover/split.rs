//! Splits a claim into cases on a term that the assumptions leave few values.

use super::Prover;
use crate::claim::Claim;
use crate::graph::{Node, NodeId};
use crate::smt::bitvector::{constant, encode, is_true};
use crate::smt::query::{Answer, Query};
use rxc::ir::Op;
use std::time::Duration;

/// Enough for a byte, or for the powers of two of either sign.
const MAX_CASES: usize = 256;

pub(super) enum Split {
    Cases(Vec<Claim>),
    Impossible,
    OutOfTime,
}

pub(super) fn split(prover: &mut Prover, claim: &Claim, limit: Duration) -> Split {
    let mut outcome = Split::Impossible;
    for node in candidates(claim) {
        match values(prover, claim, node, limit) {
            Some(values) if values.len() <= MAX_CASES => {
                return Split::Cases(values.into_iter().map(|it| claim.case(node, it)).collect());
            }
            Some(_) => {}
            None => outcome = Split::OutOfTime,
        }
    }
    outcome
}

/// The assumptions that bit-vectors handle with ease. Leaving out the others can only add cases.
fn easy_assumptions(claim: &Claim) -> Vec<NodeId> {
    let is_easy = |&it: &NodeId| !claim.graph.cone([it]).into_iter().any(|id| claim.is_hard(id));
    claim.assumptions.iter().copied().filter(is_easy).collect()
}

/// The inputs that are constrained, then the shift counts.
fn candidates(claim: &Claim) -> Vec<NodeId> {
    let graph = &claim.graph;
    let nodes = claim.nodes();
    let mut found = graph.cone(easy_assumptions(claim));
    let concluded = graph.cone([claim.conclusion]);
    found.retain(|&id| graph.is_free(id) && graph.ty(id).is_int() && concluded.contains(&id));
    // The constants of a rule tend to come after the values that they act on.
    found.reverse();
    for id in nodes {
        if let Node::Op(Op::Shl | Op::Lshr | Op::Ashr, _, [_, count, _]) = graph[id]
            && graph.as_constant(count).is_none()
            && !found.contains(&count)
        {
            found.push(count);
        }
    }
    found
}

/// A superset of the values of a node, or too many of them, or `None` if z3 took too long.
fn values(prover: &mut Prover, claim: &Claim, node: NodeId, limit: Duration) -> Option<Vec<i64>> {
    let ty = claim.graph.ty(node);
    if !claim.graph.is_free(node) {
        return Some((0..ty.bits().into()).collect());
    }
    let easy = easy_assumptions(claim);
    let mut found = likely_values(claim, &easy, node);
    let encoded = encode(claim, &easy, None);
    while found.len() <= MAX_CASES {
        let others = found.iter().map(|&value| encoded[&node].eq(constant(ty, value)).not());
        let assertions = easy.iter().map(|it| is_true(&encoded[it])).chain(others).collect();
        let unknowns = vec![(node, encoded[&node].clone().into())];
        match prover.solve(&Query { logic: "QF_BV", assertions, unknowns }, limit) {
            Answer::Unsatisfiable => break,
            Answer::Satisfiable(model) => found.push(ty.wrap(model[&node])),
            Answer::OutOfTime => return None,
        }
    }
    Some(found)
}

/// The small numbers and near small multiples of powers of two that pass the assumptions about this input alone.
/// They save a call of z3 each.
fn likely_values(claim: &Claim, easy: &[NodeId], node: NodeId) -> Vec<i64> {
    let (graph, ty) = (&claim.graph, claim.graph.ty(node));
    let is_alone =
        |&it: &NodeId| graph.cone([it]).iter().all(|&id| id == node || !graph.is_free(id));
    let own: Vec<NodeId> = easy.iter().copied().filter(is_alone).collect();
    let powers = (0..ty.bits()).flat_map(|count| [-1i64, 1, 3, 5, 7, 9].map(|odd| odd << count));
    let near = powers.flat_map(|power| [power.wrapping_sub(1), power, power.wrapping_add(1)]);
    let mut values: Vec<i64> = (-256..=256).chain(near).map(|value| ty.wrap(value)).collect();
    values.sort_unstable();
    values.dedup();
    values.retain(|&value| {
        let results = graph.evaluate(|_, _| value);
        own.iter().all(|&assumption| results[assumption] == 1)
    });
    values
}
