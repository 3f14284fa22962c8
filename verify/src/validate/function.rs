//! The order in which proofs and refutations of one function are tried: cheap ones first.

use super::attempt::{Attempt, Calls, Outcome};
use super::problem::{Problem, Trust};
use super::search::Method;
use super::{Means, witness};
use crate::{Difference, Obstacle};
use rxkernel::{Side, Stuck, Theorem, cpu_time};
use std::time::Duration;

/// A `bounded` verdict covers at least this many iterations of each loop and levels of recursion.
const LEAST_BOUND: u32 = 4;
/// In instructions and blocks.
const MOST_TINY_SIZE: usize = 80;
const MOST_SMALL_SIZE: usize = 250;
/// Further bounds, for small functions.
const DEEPER_BOUNDS: [u32; 2] = [9, 20];

/// What came of one function.
#[derive(Clone)]
pub(super) struct Finding<'m> {
    pub standing: Standing<'m>,
    pub strategies: Vec<&'static str>,
    /// The callees that a proof took on trust.
    pub callees: Vec<&'m str>,
    /// Where the most promising attempt stopped.
    pub obstacle: Option<Obstacle>,
}

#[derive(Clone)]
pub(super) enum Standing<'m> {
    Holds(Theorem<'m>),
    Vacuous(Theorem<'m>),
    /// With what has been shown.
    Bounded(String),
    Refuted(Difference),
    /// With the reason.
    Unknown(String),
}

impl<'m> Finding<'m> {
    pub fn new(standing: Standing<'m>) -> Self {
        Finding { standing, strategies: Vec::new(), callees: Vec::new(), obstacle: None }
    }

    pub fn theorem(&self) -> Option<&Theorem<'m>> {
        if let Standing::Holds(it) | Standing::Vacuous(it) = &self.standing {
            Some(it)
        } else {
            None
        }
    }

    pub fn trust(&self) -> Trust {
        match self.standing {
            Standing::Holds(_) | Standing::Vacuous(_) => Trust::Proved,
            Standing::Bounded(_) => Trust::Bounded,
            Standing::Refuted(_) | Standing::Unknown(_) => Trust::None,
        }
    }
}

pub(super) fn validate<'m>(problem: &Problem<'_, 'm>, means: Means) -> Finding<'m> {
    let mut search = Search {
        problem,
        stuck: None,
        obstacle: None,
        is_explained: false,
        late: Vec::new(),
        hurried: Vec::new(),
        fallback: None,
    };
    match search.run(means) {
        Err(finding) => *finding,
        Ok(()) => {
            let unknown =
                Standing::Unknown(search.stuck.as_ref().map_or_else(String::new, describe));
            Finding {
                obstacle: search.obstacle,
                ..search.fallback.unwrap_or(Finding::new(unknown))
            }
        }
    }
}

/// `Err` ends the search with its finding.
type Step<'m> = Result<(), Box<Finding<'m>>>;

fn refute<'m>(difference: Option<Difference>) -> Step<'m> {
    difference.map_or(Ok(()), |it| Err(Finding::new(Standing::Refuted(it)).into()))
}

struct Search<'a, 'm> {
    problem: &'a Problem<'a, 'm>,
    /// Why the most promising attempt failed.
    stuck: Option<Stuck>,
    obstacle: Option<Obstacle>,
    /// Whether that was a thorough induction.
    is_explained: bool,
    /// The thorough attempts that ran out of time.
    late: Vec<Attempt>,
    /// Those that failed after z3 had given up on a question.
    hurried: Vec<Attempt>,
    /// A `bounded` finding, in case nothing better turns up.
    fallback: Option<Finding<'m>>,
}

impl<'m> Search<'_, 'm> {
    fn run(&mut self, means: Means) -> Step<'m> {
        let problem = self.problem;
        let [old_calls, new_calls] = Side::BOTH.map(|side| problem.calls(side));
        let is_unfolded = !problem.change.hints(problem.name()).inlined.is_empty();
        let mut treatments = match () {
            () if is_unfolded => vec![Calls::Inlined(0)],
            () if old_calls.is_empty() && new_calls.is_empty() => vec![Calls::Opaque],
            () if old_calls.iter().all(|name| new_calls.contains(name)) => {
                vec![Calls::Opaque, Calls::Inlined(0)]
            }
            () => vec![Calls::Inlined(0), Calls::Opaque],
        };
        let induction = |calls, is_thorough| Attempt {
            is_thorough,
            ..Attempt::thorough(calls, Method::Induction)
        };
        self.attempt(induction(treatments[0], false), 10)?;
        if means == Means::All {
            refute(witness::test(problem))?;
        }
        let reachable = problem.change.callees(Side::Before, [problem.ids[0]]);
        let is_recursive = reachable.iter().any(|&id| problem.change.graphs[0].is_recursive(id));
        // A function that is unfolded into itself may make the same calls as before.
        let [old_size, new_size] = Side::BOTH.map(|side| problem.function(side).size());
        let calls_differ = old_calls != new_calls || is_recursive && 2 * new_size > 3 * old_size;
        if is_recursive && calls_differ && !is_unfolded {
            treatments.extend([Calls::Inlined(1), Calls::Inlined(2)]);
            self.attempt(induction(Calls::AsRecursion, true), 3)?;
        }
        for &calls in treatments.iter().skip(1).filter(|_| calls_differ) {
            self.attempt(induction(calls, false), 8)?;
        }
        if problem.function(Side::After).size() > MOST_TINY_SIZE {
            self.attempt(Attempt::thorough(treatments[0], Method::Counting), 2)?;
            self.late.clear();
        }
        // A large function has time for few methods, and the first is the likeliest.
        let is_large = problem.function(Side::After).size() > MOST_SMALL_SIZE;
        for &calls in &treatments {
            if self.late.is_empty() {
                self.attempt(induction(calls, true), if is_large { 2 } else { 5 })?;
            }
        }
        if is_large {
            self.late.clear();
        }
        if means == Means::All {
            refute(witness::test_far(problem).or_else(|| problem.test_edges(self.time_share(10))))?;
        }
        let spells_out = problem.allocates_or_prints();
        let by = |method| Attempt::thorough(treatments[0], method);
        self.attempt(by(Method::RunningOut), 5)?;
        if spells_out {
            self.attempt(Attempt { spells_out, ..induction(Calls::Inlined(0), true) }, 6)?;
        }
        let [old_loops, new_loops] = Side::BOTH.map(|side| {
            let mut function = problem.function(side).clone();
            function.tidy();
            function.loops().ids().count()
        });
        // With as many loops on each side, none has been split or merged.
        let methods = match old_loops == new_loops && !is_large {
            true => [(Method::Solving, 2), (Method::Following, 3)],
            false => [(Method::Following, if is_large { 2 } else { 4 }), (Method::Solving, 3)],
        };
        methods.into_iter().try_for_each(|(method, parts)| self.attempt(by(method), parts))?;
        for attempt in std::mem::take(&mut self.late).into_iter().filter(|_| !is_large) {
            self.attempt(attempt, 2)?;
        }
        let hurried = std::mem::take(&mut self.hurried);
        self.unroll(treatments[0], is_recursive, spells_out)?;
        hurried.into_iter().try_for_each(|it| self.attempt(Attempt { is_patient: true, ..it }, 2))
    }

    fn unroll(&mut self, usual: Calls, is_recursive: bool, spells_out: bool) -> Step<'m> {
        let problem = self.problem;
        let unrolling = |bound: u32| {
            Attempt::thorough(Calls::Bounded(LEAST_BOUND as usize), Method::Unrolling(bound))
        };
        let mixed = |calls| Attempt::thorough(calls, Method::Either(LEAST_BOUND));
        let mut attempts = vec![mixed(usual), unrolling(LEAST_BOUND)];
        if is_recursive {
            attempts.insert(1, Attempt { calls: usual, ..unrolling(LEAST_BOUND) });
        }
        if spells_out {
            attempts.push(Attempt { spells_out, ..unrolling(LEAST_BOUND) });
        }
        let started = cpu_time();
        for attempt in attempts {
            if self.fallback.is_none() {
                self.attempt(attempt, 2)?;
            }
        }
        let mut spent = cpu_time() - started;
        for bound in DEEPER_BOUNDS {
            if spent * 60 > problem.timeout {
                break;
            }
            self.attempt(unrolling(bound), 6)?;
            spent = cpu_time() - started;
        }
        Ok(())
    }

    fn time_share(&self, parts: u32) -> Duration {
        cpu_time() + self.problem.deadline.saturating_sub(cpu_time()) / parts
    }

    /// Gives the attempt one of so many parts of the time that is left.
    fn attempt(&mut self, attempt: Attempt, parts: u32) -> Step<'m> {
        let problem = self.problem;
        if cpu_time() >= problem.deadline {
            self.stuck.get_or_insert(Stuck::OutOfTime);
            return Ok(());
        }
        match problem.attempt(attempt, self.time_share(parts)) {
            Outcome::Holds { theorem, callees, is_vacuous } => {
                let weak =
                    callees.iter().find(|name| (problem.trust)(name) != Trust::Proved).copied();
                let finding = |standing| Finding {
                    standing,
                    strategies: strategies(attempt),
                    callees,
                    obstacle: None,
                };
                let shown = match (theorem, weak) {
                    (Some(theorem), _) if is_vacuous => {
                        return Err(finding(Standing::Vacuous(theorem)).into());
                    }
                    (Some(theorem), None) => return Err(finding(Standing::Holds(theorem)).into()),
                    (Some(_), Some(name)) => Some(format!("its callee `{name}` is only bounded")),
                    (None, _) => self.bounded(attempt),
                };
                self.fallback = shown.map(Standing::Bounded).map(finding).or(self.fallback.take());
                Ok(())
            }
            Outcome::Refuted(difference) => refute(Some(difference)),
            Outcome::Stuck { .. } if attempt.calls == Calls::AsRecursion => Ok(()),
            Outcome::Stuck { stuck, obstacle, was_hurried } => {
                let is_open = attempt.is_thorough && matches!(stuck, Stuck::Unproved(_));
                self.hurried.extend((is_open && was_hurried).then_some(attempt));
                self.late.extend(
                    (attempt.is_thorough && matches!(stuck, Stuck::OutOfTime)).then_some(attempt),
                );
                let is_best = attempt == Attempt::thorough(attempt.calls, Method::Induction);
                if self.stuck.is_none()
                    || is_best && !std::mem::replace(&mut self.is_explained, true)
                {
                    (self.stuck, self.obstacle) = (Some(stuck), obstacle);
                }
                Ok(())
            }
        }
    }

    /// What a proof with a bound has shown, if some run lies within that.
    fn bounded(&mut self, attempt: Attempt) -> Option<String> {
        let bound = match attempt.method {
            Method::Either(bound) | Method::Unrolling(bound) => bound,
            _ => LEAST_BOUND,
        };
        let mut bounds = [1, bound].into_iter();
        let has_run = self.fallback.is_some()
            || bounds.any(|bound| self.problem.has_run_within(bound, self.time_share(2)));
        if !has_run {
            let reason = format!(
                "induction failed, and no run was found that ends within {bound} iterations"
            );
            self.stuck = Some(Stuck::Unsupported(reason));
        }
        let obstacle = self.stuck.as_ref().map_or("a callee is not proved".to_owned(), describe);
        has_run.then(|| {
            format!("no difference within {bound} iterations of each loop and {LEAST_BOUND} levels of recursion; beyond that, {obstacle}")
        })
    }
}

fn strategies(attempt: Attempt) -> Vec<&'static str> {
    let uses = [
        (
            matches!(
                attempt.method,
                Method::Induction | Method::Counting | Method::Following | Method::Either(_)
            ),
            "pairing",
        ),
        (attempt.method == Method::Solving, "closed forms"),
        (attempt.is_thorough, "invariants"),
        (!matches!(attempt.calls, Calls::Opaque | Calls::AsRecursion), "inlining"),
        (
            matches!(attempt.method, Method::Either(_) | Method::Unrolling(_) | Method::RunningOut),
            "unrolling",
        ),
    ];
    uses.into_iter().filter(|it| it.0).map(|it| it.1).collect()
}

pub(super) fn describe(stuck: &Stuck) -> String {
    match stuck {
        Stuck::Unproved(doubt) => format!("it could not be shown that {}", doubt.claim),
        Stuck::Unsupported(reason) => reason.clone(),
        Stuck::OutOfTime => "the time ran out".into(),
        Stuck::TooLarge => "the formulas grew too large".into(),
    }
}
