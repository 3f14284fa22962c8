//! A claim about a large table is too much for z3, but has only as many cases as the table has cells.

use super::{Progress, Prover};
use rxkernel::formula::{Claim, Encoding, NodeId, Valid};
use std::collections::BTreeSet;
use std::time::Duration;

/// Smaller claims are left to z3.
const LEAST_NODES: usize = 500;
const EVALUATIONS_PER_SECOND: f64 = 1e8;

pub(super) fn by_evaluation(prover: &mut Prover, claim: &Claim, limit: Duration) -> Option<Valid> {
    let node = (claim.graph.len() >= LEAST_NODES).then(|| index(claim))??;
    let affordable = limit.as_secs_f64() * EVALUATIONS_PER_SECOND / claim.graph.len() as f64;
    let count = claim.values_that_hold(node, (affordable as usize).min(claim.graph.len()) as u32);
    let Progress::Proved(bound) =
        prover.examine(&claim.bound(node, count), Encoding::BitVectors, limit)
    else {
        return None;
    };
    Valid::by_evaluation(claim, node, count, &bound)
}

/// The latest integer node that all ways from the conclusion to an input go through.
fn index(claim: &Claim) -> Option<NodeId> {
    let (graph, mut open) = (&claim.graph, BTreeSet::from([claim.conclusion]));
    while let Some(id) = open.pop_last() {
        if open.is_empty() && graph.ty(id).is_int() {
            return Some(id);
        } else if graph.is_free(id) {
            return None;
        }
        open.extend(graph.operands(id).iter().filter(|&&it| graph.as_constant(it).is_none()));
    }
    None
}
