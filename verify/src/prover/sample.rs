//! Looks for a counterexample by evaluation, and makes one smaller.

use crate::claim::Claim;
use crate::graph::{Node, NodeId};
use rxc::ir::Type;

const TRIALS: u32 = 2000;

/// SplitMix64. A fixed seed makes every run give the same counterexample.
pub(crate) struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.next() % limit as u64) as usize
    }

    /// A canonical value: mostly an edge, a power of two or one of `seen`, or next to one.
    pub fn value(&mut self, ty: Type, seen: &[i64]) -> i64 {
        let count = self.below(ty.bits() as usize);
        let base = match self.below(8) {
            0 => [0, 1, -1, ty.min_value(), ty.max_value()][self.below(5)],
            1 => self.below(9) as i64 - 4,
            2 => count as i64,
            3 => 1 << count,
            4 | 5 if !seen.is_empty() => seen[self.below(seen.len())],
            6 => ty.wrap(self.next() as i64) >> count,
            _ => self.next() as i64,
        };
        ty.wrap(match self.below(8) {
            0 => base.wrapping_add(1),
            1 => base.wrapping_sub(1),
            2 => base.wrapping_neg(),
            _ => base,
        })
    }
}

/// The values of all nodes in a counterexample, if edge and random inputs give one.
pub(crate) fn counterexample(claim: &Claim) -> Option<Vec<i64>> {
    counterexample_within(claim, TRIALS)
}

pub(crate) fn counterexample_within(claim: &Claim, trials: u32) -> Option<Vec<i64>> {
    let graph = &claim.graph;
    let mut seen: Vec<i64> = (0..graph.len()).filter_map(|id| graph.as_constant(id)).collect();
    let constants = seen.len();
    let mut random = Random(0);
    (0..trials).find_map(|_| {
        seen.truncate(constants);
        claim.broken_by(|id, earlier| {
            suggestion(claim, id, earlier).unwrap_or_else(|| {
                seen.push(random.value(graph.ty(id), &seen));
                seen[seen.len() - 1]
            })
        })
    })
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
