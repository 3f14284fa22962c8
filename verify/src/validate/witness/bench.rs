//! Runs both functions on one call, and compares what they did.

use super::most_cells;
use crate::validate::problem::Problem;
use crate::validate::source::{Decoded, decode, first_difference};
use rxc::interp::{
    Call, Callable, Called, Event, Experiment, Limits, Observation, Stop, never_ends, run_function,
};
use rxc::tree::FnId;
use rxkernel::{Side, cpu_time};

/// The new function gets this many times the steps of the old one.
const PATIENCE: u64 = 8;
/// But no more than this many beyond twice as many.
const MOST_PATIENCE: u64 = 20_000_000;
const MOST_OUTPUT: usize = 4 << 20;
const MOST_MEMORY: u64 = 256 << 20;

/// How the new function went wrong.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mismatch {
    Fault,
    /// It has not ended yet. That refutes nothing until it is shown to be endless.
    Hang,
    Events,
    Ending,
    Memory,
}

/// What one function did.
pub(super) enum Seen {
    Ir(Observation),
    Source(Call, Called),
}

impl Seen {
    pub fn events(&self) -> &[Event] {
        let (Seen::Ir(Observation { events, .. }) | Seen::Source(_, Called { events, .. })) = self;
        events
    }

    /// Why it did not return.
    pub fn stop(&self) -> Option<&Stop> {
        match self {
            Seen::Ir(observation) => observation.results.as_ref().err(),
            Seen::Source(_, called) => called.values.as_ref().err(),
        }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.stop(), None | Some(Stop::Exit(_)))
    }
}

pub(super) struct Bench<'a, 'm> {
    pub problem: &'a Problem<'a, 'm>,
    /// If the reference interpreter is the judge.
    programs: Option<[Callable<'m>; 2]>,
    pub steps: u64,
}

impl<'a, 'm> Bench<'a, 'm> {
    pub fn new(problem: &'a Problem<'a, 'm>, steps: u64) -> Self {
        let sources = problem.change.sources.filter(|_| problem.is_for_rx);
        Bench { problem, programs: sources.map(|it| it.programs.map(Callable::new)), steps }
    }

    pub fn is_out_of_time(&self) -> bool {
        cpu_time() >= self.problem.deadline
    }

    /// Whether the IR interpreter stands in for callers in Rx, who cannot make just any call.
    pub fn is_stand_in(&self) -> bool {
        self.programs.is_none() && self.problem.is_for_rx
    }

    pub fn id(&self, side: Side) -> FnId {
        FnId::new(self.problem.ids[side as usize].index())
    }

    fn limits(&self, side: Side) -> Limits {
        let steps = if side == Side::Before {
            self.steps
        } else {
            (self.steps * PATIENCE).min(2 * self.steps + MOST_PATIENCE)
        };
        Limits { memory: MOST_MEMORY, output: MOST_OUTPUT, ..Limits::with_steps(steps) }
    }

    fn decode(&self, side: Side, experiment: &Experiment) -> Option<Decoded> {
        let sources = self.problem.change.sources?;
        let function = &sources.programs[side as usize].functions[self.id(side)];
        decode(&sources.layouts[side as usize], function, experiment, most_cells(self.problem))
    }

    /// `None` if no caller can make the call.
    pub fn observe(&self, side: Side, experiment: &Experiment) -> Option<Seen> {
        let (change, limits) = (self.problem.change, self.limits(side));
        if !self.problem.allows(&experiment.args) {
            return None;
        }
        let Some(programs) = &self.programs else {
            return Some(Seen::Ir(run_function(
                change.modules.module(side),
                self.problem.function(side),
                experiment,
                limits,
            )));
        };
        let call = self.decode(side, experiment)?.call;
        let called = programs[side as usize].call(self.id(side), &call, &experiment.input, limits);
        Some(Seen::Source(call, called))
    }

    pub fn mismatch(&self, experiment: &Experiment) -> Option<Mismatch> {
        self.mismatch_with(&self.observe(Side::Before, experiment)?, experiment)
    }

    pub fn mismatch_with(&self, old: &Seen, experiment: &Experiment) -> Option<Mismatch> {
        let new = old.has_ended().then(|| self.observe(Side::After, experiment))??;
        self.compare(old, &new, experiment)
    }

    /// The old function has ended.
    pub fn compare(&self, old: &Seen, new: &Seen, experiment: &Experiment) -> Option<Mismatch> {
        let [expected, found] = [old, new].map(|it| spelled_out(it.events()));
        match (old, new) {
            _ if matches!(new.stop(), Some(Stop::Fault(_))) => {
                self.has_valid_calls().then_some(Mismatch::Fault)
            }
            _ if matches!(new.stop(), Some(Stop::Limit(_))) && expected.starts_with(&found) => {
                Some(Mismatch::Hang)
            }
            _ if expected != found => Some(Mismatch::Events),
            _ if old.stop() != new.stop() => Some(Mismatch::Ending),
            (Seen::Ir(old), Seen::Ir(new)) => self.compare_cells(experiment, [old, new]),
            (
                Seen::Source(_, Called { values: Ok(old), .. }),
                Seen::Source(_, Called { values: Ok(new), .. }),
            ) => {
                let position =
                    old.iter().zip(new).position(|(a, b)| first_difference(a, b).is_some())?;
                Some(if position == 0 { Mismatch::Ending } else { Mismatch::Memory })
            }
            _ => None,
        }
    }

    /// Whether each call is all that its signature says, and callers see all that it leaves.
    pub fn has_valid_calls(&self) -> bool {
        !self.is_stand_in() || self.problem.interface().is_some_and(|it| it.is_plain)
    }

    /// Whether the new function is shown never to end on this call.
    pub fn is_endless(&self, experiment: &Experiment) -> bool {
        if self.programs.is_some()
            && self.decode(Side::After, experiment).is_none_or(|it| it.is_mended)
        {
            return false;
        }
        let (module, function) =
            (self.problem.change.modules.module(Side::After), self.problem.function(Side::After));
        never_ends(
            module,
            function,
            experiment,
            Limits { steps: self.steps.min(MOST_PATIENCE), ..self.limits(Side::Before) },
        ) || self.problem.is_endless_on(experiment)
    }
}

/// One byte that is written, or one read.
#[derive(PartialEq)]
enum Atom<'a> {
    Byte(u8),
    Read(&'a Event),
}

/// The events, however the output was cut into writes.
fn spelled_out(events: &[Event]) -> Vec<Atom<'_>> {
    let mut atoms = Vec::new();
    for event in events {
        match event {
            Event::Wrote(bytes) => atoms.extend(bytes.iter().copied().map(Atom::Byte)),
            read => atoms.push(Atom::Read(read)),
        }
    }
    atoms
}
