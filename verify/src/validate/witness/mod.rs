//! Counterexamples. Whether one comes from a random trial or from z3, it counts only when an
//! interpreter has run both functions on it and seen them differ: for source the reference
//! interpreter, as called from Rx, and otherwise that of the IR.

mod bench;
mod cells;
mod climb;
mod far;
mod model;
mod show;
mod shrink;
mod trials;

pub(super) use climb::seems_satisfiable;
pub(super) use far::test_far;
pub(super) use model::Search;

use super::problem::Problem;
use crate::Difference;
use bench::{Bench, Mismatch, Seen};
use rxc::interp::{Experiment, Limit, Stop};
use rxkernel::{Side, cpu_time};

/// The steps that the old function gets on made-up arguments, and on those that there is reason for.
const TRIAL_STEPS: u64 = 100_000;
const PROGRAM_STEPS: u64 = 2_000_000;
/// A long run leaves time for this many of its length.
const RUNS_PER_REPORT: f64 = 3.0;

/// The size of the largest call that can be built, run and shown within the time-out.
fn most_cells(problem: &Problem) -> usize {
    const CELLS_PER_SECOND: f64 = 100_000.0;
    ((problem.timeout.as_secs_f64() * CELLS_PER_SECOND) as usize).clamp(20_000, 4_000_000)
}

impl Bench<'_, '_> {
    /// The first of some random calls on which the functions differ.
    fn find(&self) -> Option<Experiment> {
        let mut slow_left = 12;
        for experiment in trials::experiments(self.problem) {
            if slow_left <= 0 || self.is_out_of_time() {
                break;
            }
            let Some(old) = self.observe(Side::Before, &experiment) else { continue };
            match self.mismatch_with(&old, &experiment) {
                Some(Mismatch::Hang) if !self.is_endless(&experiment) => slow_left -= 3,
                Some(_) => return Some(experiment),
                None => slow_left -= i32::from(matches!(old.stop(), Some(Stop::Limit(_)))),
            }
        }
        None
    }

    fn report(&self, experiment: Experiment) -> Option<Difference> {
        let is_real = |it: &Experiment, mismatch| mismatch != Mismatch::Hang || self.is_endless(it);
        let mismatch = self.mismatch(&experiment).filter(|&it| is_real(&experiment, it))?;
        let small = Some(shrink::shrink(self, experiment.clone(), mismatch))
            .filter(|it| is_real(&it.0, it.1));
        let (experiment, mismatch) = small.unwrap_or((experiment, mismatch));
        let seen =
            [self.observe(Side::Before, &experiment)?, self.observe(Side::After, &experiment)?];
        self.describe(&experiment, seen, mismatch)
    }
}

pub(super) fn ends_well(problem: &Problem, experiment: &Experiment) -> bool {
    Bench::new(problem, PROGRAM_STEPS)
        .observe(Side::Before, experiment)
        .is_some_and(|it| it.has_ended())
}

/// For a call that comes from a model. Between source and IR nothing makes it one that Rx can make.
pub(super) fn confirm(problem: &Problem, experiment: Experiment) -> Option<Difference> {
    let is_possible = problem.assumed_signature().is_none() || problem.change.sources.is_some();
    is_possible.then(|| run_far(problem, experiment)).flatten()
}

/// Lets a call run for as long as the time allows.
fn run_far(problem: &Problem, experiment: Experiment) -> Option<Difference> {
    let (mut bench, started) = (Bench::new(problem, PROGRAM_STEPS), cpu_time());
    if bench.is_out_of_time() {
        return None;
    }
    if !matches!(bench.observe(Side::Before, &experiment)?.stop(), Some(Stop::Limit(Limit::Steps)))
    {
        return bench.report(experiment);
    }
    let affordable =
        problem.deadline.saturating_sub(cpu_time()).div_duration_f64(cpu_time() - started)
            / RUNS_PER_REPORT;
    bench.steps = (PROGRAM_STEPS as f64 * affordable) as u64;
    let seen = Side::BOTH.into_iter().map_while(|side| {
        bench.observe(side, &experiment).filter(|it| side == Side::After || it.has_ended())
    });
    let seen: [Seen; 2] = seen.collect::<Vec<_>>().try_into().ok()?;
    // Making it smaller would take many more such runs.
    let mismatch = bench
        .compare(&seen[0], &seen[1], &experiment)
        .filter(|&it| it != Mismatch::Hang || bench.is_endless(&experiment))?;
    bench.describe(&experiment, seen, mismatch)
}

fn known_input(problem: &Problem) -> Option<Experiment> {
    let starts = problem.name() == "main" && problem.function(Side::Before).params().is_empty();
    problem
        .change
        .input
        .filter(|_| starts)
        .map(|it| Experiment { input: it.to_vec(), ..Experiment::default() })
}

/// Runs `main` on the input that the program is known to accept.
pub(super) fn on_input(problem: &Problem) -> Option<Difference> {
    Bench::new(problem, PROGRAM_STEPS).report(known_input(problem)?)
}

/// Tries that input, and random calls.
pub(super) fn test(problem: &Problem) -> Option<Difference> {
    let bench = Bench::new(problem, TRIAL_STEPS);
    on_input(problem).or_else(|| bench.report(bench.find()?))
}

/// Whether that input or, without one, a random call tells the functions apart.
pub(super) fn differ_in_tests(problem: &Problem) -> bool {
    let bench = Bench::new(problem, TRIAL_STEPS);
    match known_input(problem) {
        Some(experiment) => bench
            .mismatch(&experiment)
            .is_some_and(|it| it != Mismatch::Hang || bench.is_endless(&experiment)),
        None => bench.find().is_some(),
    }
}
