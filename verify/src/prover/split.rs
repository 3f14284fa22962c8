//! Splits a claim into cases on a term that the assumptions leave few values.

use super::{Progress, Prover};
use rxc::ir::{Op, Type};
use rxkernel::formula::{Claim, Encoding, Node, NodeId, Valid};
use rxkernel::random::Random;
use std::collections::BTreeSet;
use std::time::Duration;

/// Enough for a byte, or for the powers of two of either sign.
const MAX_CASES: usize = 256;
const SAMPLES: usize = 3000;

pub(super) enum Split {
    /// A node, its values, and the proof that it has no other.
    Cases(NodeId, Vec<i64>, Valid),
    Impossible,
    OutOfTime,
}

enum Candidate {
    /// A node whose values z3 must list.
    Constrained(NodeId),
    /// A node that lies from zero to this number.
    Count(NodeId, u32),
}

pub(super) fn split(prover: &mut Prover, claim: &Claim, limit: Duration) -> Split {
    let mut outcome = Split::Impossible;
    for candidate in candidates(claim) {
        match cover(prover, claim, candidate, limit) {
            Split::Impossible => {}
            Split::OutOfTime => outcome = Split::OutOfTime,
            cases => return cases,
        }
    }
    outcome
}

fn is_easy(claim: &Claim, node: NodeId) -> bool {
    !claim.graph.cone([node]).into_iter().any(|id| claim.is_hard(id))
}

fn inputs_of(claim: &Claim, node: NodeId) -> Vec<NodeId> {
    claim.graph.cone([node]).into_iter().filter(|&id| claim.graph.is_free(id)).collect()
}

/// The assumptions that bit-vectors handle with ease, and those about `node` alone. Leaving out
/// the others can only add cases.
fn assumptions_on(claim: &Claim, node: NodeId) -> Vec<NodeId> {
    let helps = |&it: &NodeId| is_easy(claim, it) || inputs_of(claim, it) == [node];
    claim.assumptions.iter().copied().filter(helps).collect()
}

/// Those that settle the most at once come first.
fn candidates(claim: &Claim) -> Vec<Candidate> {
    let graph = &claim.graph;
    let concluded = graph.cone([claim.conclusion]);
    let mut inputs = graph.cone(claim.assumptions.iter().copied());
    inputs.retain(|&id| graph.is_free(id) && graph.ty(id).is_int() && concluded.contains(&id));
    // The constants of a rule tend to come after the values that they act on.
    inputs.reverse();
    let (mut factors, mut trailing_zeros, mut counts) = (Vec::new(), Vec::new(), Vec::new());
    let mut signs = Vec::new();
    for id in claim.nodes() {
        match graph[id] {
            Node::Op(Op::Ctz, ty, _) => trailing_zeros.push(Candidate::Count(id, ty.bits())),
            _ if concluded.binary_search(&id).is_err() => {}
            Node::Op(Op::Ashr, ty, [_, count, _])
                if graph.as_constant(count) == Some((ty.bits() - 1).into())
                    && is_easy(claim, id) =>
            {
                signs.push(Candidate::Constrained(id))
            }
            Node::Op(Op::Shl | Op::Lshr | Op::Ashr, ty, [_, count, _])
                if graph.as_constant(count).is_none() =>
            {
                // An earlier split may have fixed it, as one on `n` does `neg(n)`.
                counts.extend(is_easy(claim, count).then_some(Candidate::Constrained(count)));
                counts.push(Candidate::Count(count, ty.bits() - 1));
            }
            _ if claim.is_hard(id) => factors.extend(graph.operands(id).iter().rev().copied()),
            _ => {}
        }
    }
    factors.retain(|&id| matches!(graph[id], Node::Op(..)) && is_easy(claim, id));
    let (joint, single): (Vec<_>, Vec<_>) =
        factors.into_iter().partition(|&id| inputs_of(claim, id).len() > 1);
    let first = joint.into_iter().chain(inputs).map(Candidate::Constrained);
    let single = single.into_iter().map(Candidate::Constrained);
    first.chain(trailing_zeros).chain(single).chain(counts).chain(signs).collect()
}

/// Lists values of a node until z3 finds no other.
fn cover(prover: &mut Prover, claim: &Claim, candidate: Candidate, limit: Duration) -> Split {
    let (node, assumptions, mut found) = match candidate {
        Candidate::Count(node, last) => (node, Vec::new(), (0..=last.into()).collect()),
        Candidate::Constrained(node) => {
            // Each value that evaluation finds saves a call of z3.
            let assumptions = assumptions_on(claim, node);
            let sample = if claim.graph.is_free(node) { likely_inputs } else { sampled_values };
            let found = sample(claim, &assumptions, node);
            (node, assumptions, found)
        }
    };
    while found.len() <= MAX_CASES {
        let values = Vec::from_iter(found.iter().copied());
        match prover.examine(&claim.cover(&assumptions, node, &values), Encoding::BitVectors, limit)
        {
            Progress::Proved(valid) => return Split::Cases(node, values, valid),
            Progress::Refuted(values) => found.insert(values[node]),
            Progress::OutOfTime => return Split::OutOfTime,
            Progress::Exhausted => break,
        };
    }
    Split::Impossible
}

/// The notable numbers that pass the assumptions about this input alone, and their neighbours that
/// do: an input with some free bits soon has too many.
fn likely_inputs(claim: &Claim, assumptions: &[NodeId], input: NodeId) -> BTreeSet<i64> {
    let own: Vec<_> = assumptions.iter().filter(|&&it| inputs_of(claim, it) == [input]).collect();
    let passes = |&value: &i64| {
        let results = claim.graph.evaluate(|_, _| value);
        own.iter().all(|&&assumption| results[assumption] == 1)
    };
    let ty = claim.graph.ty(input);
    let mut waiting = Vec::from_iter(notable_numbers(ty));
    let mut found = BTreeSet::new();
    while found.len() <= MAX_CASES
        && let Some(value) = waiting.pop()
    {
        if passes(&value) && found.insert(value) {
            waiting.extend((0..ty.bits()).map(|bit| ty.wrap(value ^ 1 << bit)));
        }
    }
    found
}

/// Small numbers, those near a small multiple of a power of two, pairs of ones and runs of ones.
fn notable_numbers(ty: Type) -> BTreeSet<i64> {
    let powers = || (0..ty.bits()).map(|count| 1i64 << count);
    let multiples = powers().flat_map(|power| [-1, 3, 5, 7, 9].map(|odd| power.wrapping_mul(odd)));
    let near = multiples.flat_map(|it| [it.wrapping_sub(1), it, it.wrapping_add(1)]);
    let pairs = powers().flat_map(|a| powers().flat_map(move |b| [a | b, a.wrapping_sub(b)]));
    (-256..=256).chain(near).chain(pairs).map(|value| ty.wrap(value)).collect()
}

fn sampled_values(claim: &Claim, assumptions: &[NodeId], node: NodeId) -> BTreeSet<i64> {
    let (graph, mut random) = (&claim.graph, Random(0));
    let samples = (0..SAMPLES).map(|_| graph.evaluate(|id, _| random.value(graph.ty(id), &[])));
    let admitted = samples.filter(|values| assumptions.iter().all(|&it| values[it] == 1));
    admitted.map(|values| values[node]).collect()
}
