//! Calls with large numbers, for a difference that comes only on a late lap or deep in a recursion.

use super::bench::{Bench, Mismatch};
use super::{PROGRAM_STEPS, confirm, trials};
use crate::Difference;
use crate::validate::problem::Problem;
use rxc::interp::{Datum, Experiment, Stop};
use rxc::ir::{Data, Def, Value};
use rxkernel::{Side, cpu_time};
use std::collections::BTreeSet;
use std::ops::Range;

/// Smaller numbers come up by chance, and larger ones would take too many laps.
const FAR: Range<i64> = 40..1 << 28;
const MOST_CONSTANTS: usize = 6;
/// Just past where a square, a sum, a product or a buffer of a usual size overflows.
const LANDMARKS: [i64; 7] = [100, 1 << 8, 1 << 11, 1 << 14, 1 << 16, 1 << 17, 1 << 20];
const MOST_VARIED: usize = 4;

/// Where a large number goes in a call.
#[derive(Clone, Copy)]
enum Spot {
    Arguments,
    /// The other arguments are as usual, or else this.
    Argument(usize, Option<i64>),
    Cells,
    Input,
}

impl Spot {
    fn fill(self, usual: &Experiment, number: i64) -> Experiment {
        let mut experiment = usual.clone();
        let set = |datum: &mut Datum, number| {
            if datum.ty().is_int() {
                *datum = Datum::Number(datum.ty(), datum.ty().wrap(number));
            }
        };
        match self {
            Spot::Arguments => experiment.args.iter_mut().for_each(|it| set(it, number)),
            Spot::Argument(nth, others) => {
                others
                    .into_iter()
                    .for_each(|other| experiment.args.iter_mut().for_each(|it| set(it, other)));
                set(&mut experiment.args[nth], number);
            }
            Spot::Cells => experiment
                .objects
                .iter_mut()
                .flat_map(|it| &mut it.cells)
                .for_each(|it| set(&mut it.1, number)),
            Spot::Input => {
                experiment.input = [format!("{number}\n").as_bytes(), &usual.input].concat()
            }
        }
        experiment
    }
}

/// Takes up to a quarter of the time that is left, and as much again for the longest calls.
pub(in crate::validate) fn test_far(problem: &Problem) -> Option<Difference> {
    let share = || Problem {
        deadline: cpu_time() + problem.deadline.saturating_sub(cpu_time()) / 4,
        ..*problem
    };
    let (usual, constants, first_share) = (trials::varied(problem)?, constants(problem), share());
    let integers: Vec<usize> = (0..usual.args.len())
        .filter(|&it| usual.args[it].ty().is_int())
        .take(MOST_VARIED)
        .collect();
    let singly = integers
        .iter()
        .filter(|_| integers.len() > 1)
        .flat_map(|&it| [None, Some(0), Some(3)].map(|others| Spot::Argument(it, others)));
    let mut spots: Vec<Spot> =
        (!integers.is_empty()).then_some(Spot::Arguments).into_iter().chain(singly).collect();
    spots.extend(
        (!usual.objects.is_empty()).then_some(Spot::Cells).into_iter().chain([Spot::Input]),
    );
    let numbers = constants.iter().flat_map(|it| [*it, it + 2]).chain(LANDMARKS.map(|it| it + 3));
    let (bench, mut too_long) = (Bench::new(&first_share, 2 * PROGRAM_STEPS), Vec::new());
    if !integers.is_empty() {
        let mut indices = (0..largest_table(problem)).take_while(|_| !bench.is_out_of_time());
        let differs = |it: &Experiment| bench.mismatch(it).is_some_and(|it| it != Mismatch::Hang);
        if let Some(found) =
            indices.find_map(|it| Some(Spot::Arguments.fill(&usual, it)).filter(differs))
        {
            return bench.report(found);
        }
    }
    for number in BTreeSet::from_iter(numbers) {
        for spot in std::mem::take(&mut spots).into_iter().take_while(|_| !bench.is_out_of_time()) {
            let experiment = spot.fill(&usual, number);
            let old = bench.observe(Side::Before, &experiment);
            if old.as_ref().is_some_and(|it| matches!(it.stop(), Some(Stop::Limit(_)))) {
                too_long.push((spot, number));
                continue;
            }
            let has_read = old.as_ref().is_some_and(|it| {
                it.events().iter().any(|it| matches!(it, rxc::interp::Event::ReadInt(_)))
            });
            spots.extend((has_read || !matches!(spot, Spot::Input)).then_some(spot));
            let mismatch = old.and_then(|old| bench.mismatch_with(&old, &experiment));
            if let Some(found) = mismatch
                .filter(|&it| it != Mismatch::Hang || bench.is_endless(&experiment))
                .and_then(|_| bench.report(experiment))
            {
                return Some(found);
            }
        }
    }
    let (&(spot, least), last_share) = (too_long.first()?, share());
    constants
        .into_iter()
        .filter(|it| it + 2 >= least)
        .find_map(|it| confirm(&last_share, spot.fill(&usual, it + 2)))
}

/// The largest of those in both functions and their callees.
fn constants(problem: &Problem) -> Vec<i64> {
    let mut found = BTreeSet::new();
    for side in Side::BOTH {
        let own = problem.ids[side as usize];
        for id in problem.change.callees(side, [own]).into_iter().chain([own]) {
            let function = problem.change.function(side, id);
            found.extend(
                (0..function.value_count())
                    .filter_map(|it| function.as_constant(Value::new(it)))
                    .filter(|it| FAR.contains(it)),
            );
        }
    }
    let skipped = found.len().saturating_sub(MOST_CONSTANTS);
    found.into_iter().skip(skipped).collect()
}

/// The most cells of a constant that either function mentions.
fn largest_table(problem: &Problem) -> i64 {
    let tables = Side::BOTH.into_iter().flat_map(|side| {
        let (module, function) = (problem.change.modules.module(side), problem.function(side));
        (0..function.value_count()).filter_map(|it| match function[Value::new(it)] {
            Def::DataAddress(id) => {
                if let Data::Cells { cells, .. } = &module.data[id] {
                    Some(cells.len() as i64)
                } else {
                    None
                }
            }
            _ => None,
        })
    });
    tables.max().unwrap_or(0)
}
