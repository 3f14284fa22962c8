//! Looks for a counterexample by evaluation, and makes one smaller.

use rxkernel::formula::{Claim, Node, NodeId};
use rxkernel::random::Random;

const TRIALS: u32 = 2000;

/// The values of all nodes in a counterexample, if edge and random inputs give one.
pub(crate) fn counterexample(claim: &Claim) -> Option<Vec<i64>> {
    counterexample_within(claim, TRIALS)
}

pub(crate) fn counterexample_within(claim: &Claim, trials: u32) -> Option<Vec<i64>> {
    let mut random = Random(0);
    (0..trials).find_map(|_| claim.broken_by(inputs(claim, &mut random)))
}

/// The values of all nodes on some edge and random inputs.
pub(crate) fn draw(claim: &Claim, random: &mut Random) -> Vec<i64> {
    claim.graph.evaluate(inputs(claim, random))
}

fn inputs(claim: &Claim, random: &mut Random) -> impl FnMut(NodeId, &[i64]) -> i64 {
    let graph = &claim.graph;
    let mut seen: Vec<i64> = (0..graph.len()).filter_map(|id| graph.as_constant(id)).collect();
    move |id, earlier| {
        suggestion(claim, id, earlier).unwrap_or_else(|| {
            seen.push(random.value(graph.ty(id), &seen));
            seen[seen.len() - 1]
        })
    }
}

fn suggestion(claim: &Claim, id: NodeId, earlier: &[i64]) -> Option<i64> {
    match claim.graph[id] {
        Node::Suggested(helper, args) => {
            Some(helper.eval(claim.graph.ty(id), args.map(|arg| earlier[arg])))
        }
        _ => None,
    }
}

/// Moves one input after another towards zero, for as long as the claim stays broken.
pub(crate) fn shrink(claim: &Claim, mut values: Vec<i64>) -> Vec<i64> {
    let size = |value: i64| (value.unsigned_abs(), value < 0);
    let inputs: Vec<NodeId> =
        (0..claim.graph.len()).filter(|&id| claim.graph.is_free(id)).collect();
    let smaller = |values: &[i64], input: NodeId| {
        let value = values[input];
        let small = (0..=64).flat_map(|it| [it, -it]);
        let powers = (7..63).flat_map(|count| [1 << count, -1 << count]);
        let nearer = (0..63).rev().map(|count| value - value.signum() * (1 << count));
        let mut candidates = small.chain(powers).chain(nearer).filter(|&it| size(it) < size(value));
        candidates.find_map(|candidate| {
            let kept = |id: NodeId| if id == input { candidate } else { values[id] };
            let with_helpers = |id, earlier: &[i64]| match id > input {
                true => suggestion(claim, id, earlier).unwrap_or(kept(id)),
                false => kept(id),
            };
            claim.broken_by(with_helpers).or_else(|| claim.broken_by(|id, _| kept(id)))
        })
    };
    // Two inputs that must stay close could otherwise creep down for ever.
    for _ in 0..1000 {
        let Some(next) = inputs.iter().find_map(|&input| smaller(&values, input)) else { break };
        values = next;
    }
    values
}
