//! The door to z3, with a memory: passes make the same few changes over and over.

use crate::prover::{Decision, Prover, sample};
use rustc_hash::FxHashMap;
use rxkernel::cpu_time;
use rxkernel::formula::{Claim, Valid};
use rxkernel::formula::{Node, NodeId};
use rxkernel::random::Random;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// Most false claims fall to this many random trials, which cost less than a call of z3.
const TRIALS: u32 = 24;
/// Most others fall to a search that evaluates this many nodes.
const REPAIR_WORK: usize = 60_000;
/// Larger claims are unlikely to come again, so they are remembered only if they were `SLOW`.
const MOST_REMEMBERED_NODES: usize = 400;
const SLOW: Duration = Duration::from_millis(100);
const MOST_REMEMBERED_CLAIMS: usize = 100_000;
/// A claim with no more goes to z3 whole.
const FEW_ASSUMPTIONS: usize = 8;
const ADDED_AT_ONCE: usize = 2;
/// The distance of an assumption that shares no input with the question.
const UNRELATED: usize = usize::MAX;

#[derive(Clone)]
pub(super) enum Reply {
    Proved(Valid),
    /// The value of each node.
    Refuted(Arc<[i64]>),
    Open,
}

/// Answers claims for any number of proofs and threads.
#[derive(Default)]
pub(in crate::validate) struct Oracle {
    /// Each reply with the time that z3 was given.
    replies: Mutex<FxHashMap<Claim, (Reply, Duration)>>,
    /// Each query that z3 has been given, as SMT-LIB, if that is wanted.
    pub scripts: Option<Mutex<Vec<String>>>,
}

impl Oracle {
    pub(super) fn decide(&self, claim: &Claim, limit: Duration) -> Reply {
        let replies = || self.replies.lock().unwrap_or_else(PoisonError::into_inner);
        match replies().get(claim) {
            Some((Reply::Open, given)) if *given < limit => {}
            Some((reply, _)) => return reply.clone(),
            None => {}
        }
        if let Some(refutation) = refute_cheaply(claim) {
            return refutation;
        }
        let started = cpu_time();
        let reply = match claim.assumptions.len() {
            ..=FEW_ASSUMPTIONS => self.ask(claim, limit),
            _ => self.ask_sparingly(claim, started + limit),
        };
        if claim.graph.len() <= MOST_REMEMBERED_NODES || cpu_time() - started > SLOW {
            let mut replies = replies();
            if replies.len() >= MOST_REMEMBERED_CLAIMS {
                replies.clear();
            }
            replies.insert(claim.clone(), (reply.clone(), limit));
        }
        reply
    }

    /// Most assumptions do not matter, and each slows z3 down. So it gets only those that an earlier
    /// counterexample broke, first the ones that bring in the fewest inputs.
    fn ask_sparingly(&self, claim: &Claim, deadline: Duration) -> Reply {
        let with_inputs = |&assumption: &NodeId| {
            let mut inputs = claim.graph.cone([assumption]);
            inputs.retain(|&it| claim.graph.is_free(it));
            (assumption, inputs)
        };
        let assumptions = Vec::from_iter(claim.assumptions.iter().map(with_inputs));
        let mut lean = Claim { assumptions: Vec::new(), ..claim.clone() };
        while cpu_time() < deadline {
            let ask = || self.ask(&lean, deadline.saturating_sub(cpu_time()));
            let values = match refute_cheaply(&lean).unwrap_or_else(ask) {
                Reply::Proved(valid) => {
                    return valid.weakened(claim).map_or(Reply::Open, Reply::Proved);
                }
                Reply::Refuted(values) => values,
                Reply::Open => return Reply::Open,
            };
            let nodes = lean.nodes();
            let broken = assumptions.iter().filter(|it| values[it.0] == 0).map(|(it, inputs)| {
                let new = inputs.iter().filter(|it| nodes.binary_search(it).is_err()).count();
                (if new == inputs.len() { UNRELATED } else { new }, *it)
            });
            let broken = Vec::from_iter(broken);
            let Some(&(nearest, _)) = broken.iter().min() else { return Reply::Refuted(values) };
            let count = if nearest == UNRELATED { broken.len() } else { ADDED_AT_ONCE };
            lean.assumptions
                .extend(broken.iter().filter(|it| it.0 == nearest).take(count).map(|it| it.1));
        }
        Reply::Open
    }

    fn ask(&self, claim: &Claim, limit: Duration) -> Reply {
        let mut asked = Vec::new();
        let decision =
            Prover::decide_fragment(claim, limit, self.scripts.as_ref().map(|_| &mut asked));
        if let Some(scripts) = &self.scripts {
            scripts.lock().unwrap_or_else(PoisonError::into_inner).extend(asked);
        }
        match decision {
            Decision::Proved(mut proofs) => proofs.pop().map_or(Reply::Open, Reply::Proved),
            Decision::Refuted(_, values) => Reply::Refuted(values.into()),
            Decision::Unknown(_) => Reply::Open,
        }
    }
}

fn refute_cheaply(claim: &Claim) -> Option<Reply> {
    let values = sample::counterexample_within(claim, TRIALS).or_else(|| repair(claim))?;
    Some(Reply::Refuted(values.into()))
}

/// Looks for a counterexample one input at a time, aiming each at a comparison that is in the way.
fn repair(claim: &Claim) -> Option<Vec<i64>> {
    let graph = &claim.graph;
    let goals: Vec<(NodeId, i64)> =
        claim.assumptions.iter().map(|&it| (it, 1)).chain([(claim.conclusion, 0)]).collect();
    let missed = |values: &[i64]| -> Vec<NodeId> {
        goals.iter().filter(|it| values[it.0] != it.1).map(|it| it.0).collect()
    };
    let (mut random, mut values) = (Random(0), graph.evaluate(|_, _| 0));
    let mut missing = missed(&values);
    for _ in 0..(REPAIR_WORK / graph.len()).clamp(100, 1000) {
        let Some(&(mut node)) = missing.get(random.below(missing.len().max(1))) else { break };
        let mut gap = 0;
        while let Node::Op(op, ty, [a, b, c]) = graph[node] {
            if op.is_comparison() && ty.is_int() {
                gap = values[a].wrapping_sub(values[b]);
            }
            let taken = if op.arity() == 3 && values[a] == 0 { c } else { b };
            let [first, second] = if random.below(2) == 0 { [a, taken] } else { [taken, a] };
            node = if graph.as_constant(first).is_some() { second } else { first };
        }
        let old = values[node];
        let sign = [1, -1][random.below(2)];
        let new = match random.below(6) {
            0 => random.below(12) as i64,
            1 => random.value(graph.ty(node), &values),
            2 => old.wrapping_add(sign),
            3 => old.wrapping_add((gap >> (1 + random.below(4))).wrapping_mul(sign)),
            _ => old
                .wrapping_add(gap.wrapping_mul(sign))
                .wrapping_add([0, 0, 1, -1][random.below(4)]),
        };
        let tried = graph.evaluate(|id, _| if id == node { new } else { values[id] });
        let now_missing = missed(&tried);
        if now_missing.len() <= missing.len() + usize::from(random.below(8) == 0) {
            (values, missing) = (tried, now_missing);
        }
    }
    missing.is_empty().then_some(values)
}
