//! Counterexamples. Whether one comes from a random trial or from z3, it counts only when the IR
//! interpreter has run both functions on it and seen them differ.

mod climb;
mod model;
mod show;
mod shrink;
mod trials;

pub(super) use climb::seems_satisfiable;
pub(super) use model::Search;

use super::execute::Side;
use super::identical::have_same_contents;
use super::problem::Problem;
use super::signature::{Loan, Meaning, Signature};
use crate::Difference;
use rxc::interp::{Datum, Event, Experiment, Limits, Observation, Stop, run_function};
use rxc::ir::{FuncId, Module, Type};

/// The steps that the old function gets on made-up arguments, and on a program's own input.
const TRIAL_STEPS: u64 = 100_000;
const PROGRAM_STEPS: u64 = 2_000_000;
/// The new function is taken not to end if it needs this many times more.
const PATIENCE: u64 = 50;
/// On larger numbers it may only be slow.
const MOST_FOR_A_HANG: u64 = 1 << 12;

/// How the new function went wrong.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mismatch {
    Fault,
    Hang,
    Events,
    Ending,
    Memory,
}

/// Two functions to experiment on.
#[derive(Clone, Copy)]
struct Bench<'a> {
    modules: [&'a Module; 2],
    ids: [FuncId; 2],
    signature: Option<&'a Signature>,
    /// Whether the callers are Rx functions.
    is_source: bool,
    /// Whether the call comes from a model, whose vectors need not be valid.
    is_from_model: bool,
    steps: u64,
}

impl<'a> Bench<'a> {
    fn new(problem: &Problem<'a>, steps: u64) -> Self {
        let Problem { modules, ids, signature, assumes_signature, .. } = *problem;
        Bench { modules, ids, signature, is_source: assumes_signature, is_from_model: false, steps }
    }

    fn observe(&self, side: Side, experiment: &Experiment) -> Observation {
        let module = self.modules[side as usize];
        let steps = if side == Side::Before { self.steps } else { self.steps * PATIENCE };
        run_function(
            module,
            &module.functions[self.ids[side as usize]],
            experiment,
            Limits::with_steps(steps),
        )
    }

    fn mismatch(&self, experiment: &Experiment) -> Option<Mismatch> {
        self.mismatch_with(&self.observe(Side::Before, experiment), experiment)
    }

    fn mismatch_with(&self, old: &Observation, experiment: &Experiment) -> Option<Mismatch> {
        if !has_ended(old) {
            return None;
        }
        let new = self.observe(Side::After, experiment);
        let source = self.signature.filter(|_| self.is_source);
        let is_described = !self.is_source
            || source.is_some_and(|it| it.is_complete && !(it.has_vectors && self.is_from_model));
        // Rx sees neither capacities, nor which buffer a vector has, nor a box that it gave away.
        let hides_memory = source.is_some_and(|it| it.has_vectors || it.takes_boxes);
        let agree =
            |(a, b): (&Datum, &Datum)| self.are_same(a, b) || hides_memory && a.ty() == Type::Ptr;
        match (&old.results, &new.results) {
            (_, Err(Stop::Fault(_))) => is_described.then_some(Mismatch::Fault),
            (_, Err(Stop::Limit(_))) => Some(Mismatch::Hang),
            _ if joined(&old.events) != joined(&new.events) => Some(Mismatch::Events),
            (Err(a), Err(b)) => (a != b).then_some(Mismatch::Ending),
            (Ok(a), Ok(b)) if a.iter().zip(b).all(agree) => {
                let has_lost = !hides_memory && !self.lost_cells(experiment, old, &new).is_empty();
                has_lost.then_some(Mismatch::Memory)
            }
            _ => Some(Mismatch::Ending),
        }
    }

    fn are_same(&self, old: &Datum, new: &Datum) -> bool {
        match (old, new) {
            (&Datum::Constant(a, x), &Datum::Constant(b, y)) => {
                x == y && have_same_contents(self.modules, [a, b])
            }
            _ => old == new,
        }
    }

    /// The objects and offsets of the cells that the caller has after the old function only.
    fn lost_cells(
        &self,
        experiment: &Experiment,
        old: &Observation,
        new: &Observation,
    ) -> Vec<(usize, u32)> {
        let parameters =
            self.signature.iter().filter(|_| self.is_source).flat_map(|it| &it.parameters);
        let is_copy = |object: usize| {
            parameters.clone().zip(&experiment.args).any(|((_, meaning), arg)| {
                matches!((meaning, arg), (Meaning::Reference(Loan::Copy, _), &Datum::Address(it, _)) if it == object)
            })
        };
        let mut lost = Vec::new();
        for (object, (old, new)) in
            old.objects.iter().zip(&new.objects).enumerate().filter(|it| !is_copy(it.0))
        {
            for (offset, datum) in &old.cells {
                let twin = new.cells.binary_search_by_key(offset, |cell| cell.0);
                if !twin.is_ok_and(|nth| self.are_same(datum, &new.cells[nth].1)) {
                    lost.push((object, *offset));
                }
            }
        }
        lost
    }

    /// The first of some random calls on which the functions differ.
    fn find(&self) -> Option<Experiment> {
        let mut slow_left = 12;
        let experiments = trials::experiments(
            [0, 1].map(|it| &self.modules[it].functions[self.ids[it]]),
            self.signature,
        );
        for experiment in experiments {
            let old = self.observe(Side::Before, &experiment);
            match self.mismatch_with(&old, &experiment) {
                Some(Mismatch::Hang) if !shrink::is_small(&experiment, &old, MOST_FOR_A_HANG) => {
                    slow_left -= 3
                }
                Some(_) => return Some(experiment),
                None => slow_left -= i32::from(matches!(old.results, Err(Stop::Limit(_)))),
            }
            if slow_left <= 0 {
                break;
            }
        }
        None
    }

    fn report(&self, experiment: Experiment) -> Option<Difference> {
        let (experiment, mismatch) = shrink::shrink(self, experiment)?;
        let observations = Side::BOTH.map(|side| self.observe(side, &experiment));
        let is_credible = mismatch != Mismatch::Hang
            || self.steps == PROGRAM_STEPS
            || shrink::is_small(&experiment, &observations[0], MOST_FOR_A_HANG);
        is_credible.then(|| Difference::new(self, &experiment, &observations, mismatch))
    }
}

fn has_ended(observation: &Observation) -> bool {
    matches!(observation.results, Ok(_) | Err(Stop::Exit(_)))
}

/// The events with adjacent writes as one.
fn joined(events: &[Event]) -> Vec<Event> {
    let mut joined: Vec<Event> = Vec::new();
    for event in events {
        match (joined.last_mut(), event) {
            (_, Event::Wrote(bytes)) if bytes.is_empty() => {}
            (Some(Event::Wrote(so_far)), Event::Wrote(bytes)) => so_far.extend(bytes),
            _ => joined.push(event.clone()),
        }
    }
    joined
}

pub(super) fn ends_well(problem: &Problem, experiment: &Experiment) -> bool {
    has_ended(&Bench::new(problem, PROGRAM_STEPS).observe(Side::Before, experiment))
}

pub(super) fn confirm(problem: &Problem, experiment: Experiment) -> Option<Difference> {
    Bench { is_from_model: true, ..Bench::new(problem, TRIAL_STEPS) }.report(experiment)
}

/// Runs a function without parameters on an input.
pub(super) fn on_input(problem: &Problem, input: &[u8]) -> Option<Difference> {
    let experiment = Experiment { input: input.to_vec(), ..Experiment::default() };
    let has_no_parameters = problem.function(Side::Before).params().is_empty();
    has_no_parameters.then(|| Bench::new(problem, PROGRAM_STEPS).report(experiment)).flatten()
}

/// Tries the input, if there is one, and random calls.
pub(super) fn test(problem: &Problem, input: Option<&[u8]>) -> Option<Difference> {
    let bench = Bench::new(problem, TRIAL_STEPS);
    input.and_then(|input| on_input(problem, input)).or_else(|| bench.report(bench.find()?))
}

/// Whether the input or, without one, a random call tells two functions of one type apart.
pub(super) fn differ_in_tests(
    modules: [&Module; 2],
    name: &str,
    signature: Option<&Signature>,
    input: Option<&[u8]>,
) -> bool {
    let [Some(old), Some(new)] = modules.map(|module| module.find(name)) else { return false };
    let bench = Bench {
        modules,
        ids: [old, new],
        signature,
        is_source: false,
        is_from_model: false,
        steps: TRIAL_STEPS,
    };
    match input {
        Some(input) => {
            bench.mismatch(&Experiment { input: input.to_vec(), ..Experiment::default() }).is_some()
        }
        None => bench.find().is_some(),
    }
}
