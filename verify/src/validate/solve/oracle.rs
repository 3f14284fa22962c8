//! The door to z3, with a memory: passes make the same few changes over and over.

use crate::claim::Claim;
use crate::prover::{Decision, Prover, sample};
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// Most false claims fall to this many random trials, which cost less than a call of z3.
const TRIALS: u32 = 96;
/// Larger claims are unlikely to come again.
const MOST_REMEMBERED_NODES: usize = 400;
const MOST_REMEMBERED_CLAIMS: usize = 100_000;

#[derive(Clone)]
pub(super) enum Reply {
    Proved,
    /// The value of each node.
    Refuted(Arc<[i64]>),
    Open,
}

/// Answers claims for any number of proofs and threads.
#[derive(Default)]
pub(in crate::validate) struct Oracle {
    /// Each reply with the time that z3 was given.
    replies: Mutex<FxHashMap<Claim, (Reply, Duration)>>,
}

impl Oracle {
    pub(super) fn decide(&self, claim: &Claim, limit: Duration) -> Reply {
        let replies = || self.replies.lock().unwrap_or_else(PoisonError::into_inner);
        match replies().get(claim) {
            Some((Reply::Open, given)) if *given < limit => {}
            Some((reply, _)) => return reply.clone(),
            None => {}
        }
        if let Some(values) = sample::counterexample_within(claim, TRIALS) {
            return Reply::Refuted(values.into());
        }
        let reply = match Prover::decide_fragment(claim, limit) {
            Decision::Proved => Reply::Proved,
            Decision::Refuted(_, values) => Reply::Refuted(values.into()),
            Decision::Unknown(_) => Reply::Open,
        };
        if claim.graph.len() <= MOST_REMEMBERED_NODES {
            let mut replies = replies();
            if replies.len() >= MOST_REMEMBERED_CLAIMS {
                replies.clear();
            }
            replies.insert(claim.clone(), (reply.clone(), limit));
        }
        reply
    }
}
