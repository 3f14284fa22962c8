//! The order in which proofs and refutations of one function are tried: cheap ones first.

use super::attempt::{Attempt, Calls, Outcome};
use super::execute::{Side, Stuck};
use super::induction::Method;
use super::problem::{Problem, Trust, callees};
use super::{Means, tail_calls, witness};
use crate::prover::cpu_time;
use crate::{Difference, Verdict};
use std::time::Duration;

/// A `bounded` verdict covers at least this many iterations of each loop and levels of recursion.
const LEAST_BOUND: u32 = 4;
/// Further bounds, for small functions.
const DEEPER_BOUNDS: [u32; 2] = [9, 20];

/// What came of one function.
#[derive(Clone)]
pub(super) struct Finding {
    pub verdict: Verdict,
    pub reason: Option<String>,
    pub difference: Option<Difference>,
    pub strategies: Vec<&'static str>,
    /// The callees that a proof took on trust.
    pub callees: Vec<String>,
}

impl Finding {
    pub fn new(verdict: Verdict, reason: Option<String>) -> Finding {
        Finding { verdict, reason, difference: None, strategies: Vec::new(), callees: Vec::new() }
    }

    pub fn refuted(difference: Difference) -> Finding {
        Finding { difference: Some(difference), ..Finding::new(Verdict::Refuted, None) }
    }

    pub fn trust(&self) -> Trust {
        match self.verdict {
            Verdict::Proved | Verdict::Vacuous => Trust::Proved,
            Verdict::Bounded => Trust::Bounded,
            Verdict::Refuted | Verdict::Unknown => Trust::None,
        }
    }
}

/// `input` is one that the program is known to accept.
pub(super) fn validate(problem: &Problem, input: Option<&[u8]>, means: Means) -> Finding {
    let deadline = cpu_time().saturating_add(problem.timeout);
    let mut search = Search { problem, deadline, obstacle: None, fallback: None };
    match search.run(input, means) {
        Err(finding) => *finding,
        Ok(()) => search.fallback.unwrap_or_else(|| {
            Finding::new(
                Verdict::Unknown,
                Some(search.obstacle.as_ref().map_or_else(String::new, describe)),
            )
        }),
    }
}

/// `Err` ends the search with its finding.
type Step = Result<(), Box<Finding>>;

struct Search<'a> {
    problem: &'a Problem<'a>,
    deadline: Duration,
    /// Why the most promising attempt failed.
    obstacle: Option<Stuck>,
    /// A `bounded` finding, in case nothing better turns up.
    fallback: Option<Finding>,
}

impl Search<'_> {
    fn run(&mut self, input: Option<&[u8]>, means: Means) -> Step {
        let problem = self.problem;
        let [old_calls, new_calls] = Side::BOTH.map(|side| {
            let mut names: Vec<&str> =
                callees(problem.modules[side as usize], problem.function(side)).collect();
            names.sort_unstable();
            names
        });
        let reachable = &problem.summaries[0].named(&problem.function(Side::Before).name).callees;
        let is_recursive =
            reachable.iter().any(|name| problem.summaries[0].named(name).callees.contains(name));
        let mut treatments = match () {
            () if old_calls.is_empty() && new_calls.is_empty() => vec![Calls::Opaque],
            () if old_calls.iter().all(|name| new_calls.contains(name)) => {
                vec![Calls::Opaque, Calls::Inlined(0)]
            }
            () => vec![Calls::Inlined(0), Calls::Opaque],
        };
        if is_recursive && old_calls != new_calls {
            treatments.extend([Calls::Inlined(1), Calls::Inlined(2)]);
        }
        let induction =
            |calls, is_thorough| Attempt { calls, method: Method::Induction, is_thorough };
        self.attempt(problem, induction(treatments[0], false), 10)?;
        if means == Means::All
            && let Some(difference) = witness::test(problem, input)
        {
            return Err(Box::new(Finding::refuted(difference)));
        }
        if let Some((modules, ids)) = tail_calls::as_recursion(problem) {
            let restated =
                Problem { modules: modules.each_ref(), ids, signature: None, ..*problem };
            self.attempt(&restated, induction(Calls::Opaque, true), 3)?;
        }
        for &calls in treatments.iter().skip(1).filter(|_| old_calls != new_calls) {
            self.attempt(problem, induction(calls, false), 8)?;
        }
        for &calls in &treatments {
            self.attempt(problem, induction(calls, true), 2)?;
            if matches!(self.obstacle, Some(Stuck::OutOfTime)) {
                break;
            }
        }
        self.unroll(treatments[0], is_recursive)
    }

    fn unroll(&mut self, usual: Calls, is_recursive: bool) -> Step {
        let problem = self.problem;
        let unrolling = |bound: u32| Attempt {
            calls: Calls::Bounded(LEAST_BOUND as usize),
            method: Method::Unrolling(bound),
            is_thorough: true,
        };
        let mixed =
            |calls| Attempt { calls, method: Method::Either(LEAST_BOUND), is_thorough: true };
        let mut attempts = vec![mixed(usual), unrolling(LEAST_BOUND)];
        if is_recursive {
            attempts.insert(1, Attempt { calls: usual, ..unrolling(LEAST_BOUND) });
        }
        let started = cpu_time();
        for attempt in attempts {
            if self.fallback.is_none() {
                self.attempt(problem, attempt, 2)?;
            }
        }
        let mut spent = cpu_time() - started;
        for bound in DEEPER_BOUNDS {
            if spent * 60 > problem.timeout {
                break;
            }
            self.attempt(problem, unrolling(bound), 6)?;
            spent = cpu_time() - started;
        }
        Ok(())
    }

    fn time_share(&self, parts: u32) -> Duration {
        cpu_time() + self.deadline.saturating_sub(cpu_time()) / parts
    }

    /// Gives the attempt one of so many parts of the time that is left.
    fn attempt(&mut self, problem: &Problem, attempt: Attempt, parts: u32) -> Step {
        let outcome = problem.attempt(attempt, self.time_share(parts));
        match outcome {
            Outcome::Vacuous => Err(Box::new(Finding::new(
                Verdict::Vacuous,
                Some("the old function faults on every call".into()),
            ))),
            Outcome::Holds { is_bounded, callees } => {
                let weak =
                    callees.iter().find(|name| (problem.trust)(name) != Trust::Proved).cloned();
                let proof = Finding {
                    strategies: strategies(attempt),
                    callees,
                    ..Finding::new(Verdict::Proved, None)
                };
                let reason = match (is_bounded, weak) {
                    (false, None) => return Err(Box::new(proof)),
                    (false, Some(name)) => Some(format!("its callee `{name}` is only bounded")),
                    (true, _) => self.bounded(attempt),
                };
                if reason.is_some() {
                    self.fallback = Some(Finding { verdict: Verdict::Bounded, reason, ..proof });
                }
                Ok(())
            }
            // A restated problem has other parameters than the user knows.
            Outcome::Refuted(_) if problem.ids != self.problem.ids => Ok(()),
            Outcome::Refuted(difference) => Err(Box::new(Finding::refuted(difference))),
            Outcome::Stuck(stuck) => {
                if self.obstacle.is_none()
                    || attempt.is_thorough && attempt.method == Method::Induction
                {
                    self.obstacle = Some(stuck);
                }
                Ok(())
            }
        }
    }

    /// What a proof with a bound has shown, if some run lies within that.
    fn bounded(&mut self, attempt: Attempt) -> Option<String> {
        let bound = match attempt.method {
            Method::Either(bound) | Method::Unrolling(bound) => bound,
            Method::Induction => LEAST_BOUND,
        };
        let mut bounds = [1, bound].into_iter();
        let has_run = self.fallback.is_some()
            || bounds.any(|bound| self.problem.run_within(bound, self.time_share(2)).is_some());
        if !has_run {
            let reason = format!(
                "induction failed, and no run was found that ends within {bound} iterations"
            );
            self.obstacle = Some(Stuck::Unsupported(reason));
        }
        let obstacle = self.obstacle.as_ref().map_or("a callee is not proved".to_owned(), describe);
        has_run.then(|| {
            format!("no difference within {bound} iterations of each loop and {LEAST_BOUND} levels of recursion; beyond that, {obstacle}")
        })
    }
}

fn strategies(attempt: Attempt) -> Vec<&'static str> {
    let uses = [
        (!matches!(attempt.method, Method::Unrolling(_)), "pairing"),
        (attempt.is_thorough, "invariants"),
        (attempt.calls != Calls::Opaque, "inlining"),
        (attempt.method != Method::Induction, "unrolling"),
    ];
    uses.into_iter().filter(|it| it.0).map(|it| it.1).collect()
}

fn describe(stuck: &Stuck) -> String {
    match stuck {
        Stuck::Unproved(meaning, _) => format!("it could not be shown that {meaning}"),
        Stuck::Unsupported(reason) => reason.clone(),
        Stuck::OutOfTime => "the time ran out".into(),
        Stuck::TooLarge => "the formulas grew too large".into(),
    }
}
