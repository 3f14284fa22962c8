//! Makes the numbers of a counterexample small.

use super::bench::{Bench, Mismatch};
use rxc::interp::{Datum, Event, Experiment};
use rxkernel::{Side, cpu_time};
use std::time::Duration;

/// The most runs, of which one that hangs counts as many.
const MOST_RUNS: i64 = 3000;
const HANG_COST: i64 = 150;
/// So few numbers are made small one by one.
const MOST_UNCLEARED: usize = 4;

/// A number in an experiment.
#[derive(Clone, Copy)]
enum Site {
    Argument(usize),
    Cell(usize, usize),
    Read(usize),
}

/// An experiment whose input is taken apart.
struct Specimen {
    experiment: Experiment,
    reads: Vec<Event>,
}

impl Specimen {
    fn number(&self, site: Site) -> Option<i64> {
        let datum = match site {
            Site::Argument(nth) => &self.experiment.args[nth],
            Site::Cell(object, nth) => &self.experiment.objects[object].cells[nth].1,
            Site::Read(nth) => {
                return if let Event::ReadInt(it) = self.reads[nth] {
                    Some(it.into())
                } else {
                    None
                };
            }
        };
        if let Datum::Number(_, number) = datum { Some(*number) } else { None }
    }

    fn set(&mut self, site: Site, number: i64) {
        let datum = match site {
            Site::Argument(nth) => &mut self.experiment.args[nth],
            Site::Cell(object, nth) => &mut self.experiment.objects[object].cells[nth].1,
            Site::Read(nth) => {
                self.reads[nth] = Event::ReadInt(number as i32);
                self.experiment.input = input_for(&self.reads);
                return;
            }
        };
        *datum = Datum::Number(datum.ty(), datum.ty().wrap(number));
    }

    /// Cuts the input down to what either function reads, unless that loses the difference.
    fn trim_input(&mut self, bench: &Bench) {
        let reads = Side::BOTH.map(|side| {
            let mut events =
                bench.observe(side, &self.experiment).map_or(Vec::new(), |it| it.events().to_vec());
            events.retain(|event| !matches!(event, Event::Wrote(_)));
            events
        });
        for reads in reads {
            let trimmed = Experiment { input: input_for(&reads), ..self.experiment.clone() };
            if bench.mismatch(&trimmed) == bench.mismatch(&self.experiment) {
                (self.experiment, self.reads) = (trimmed, reads);
                return;
            }
        }
    }
}

fn input_for(reads: &[Event]) -> Vec<u8> {
    let mut input = Vec::new();
    for read in reads {
        match read {
            Event::ReadInt(number) => {
                input.extend(input.last().is_some_and(u8::is_ascii_digit).then_some(b' '));
                input.extend(number.to_string().bytes());
            }
            Event::ReadLine(line) => input.extend(line.iter().chain(b"\n")),
            Event::Wrote(_) => {}
        }
    }
    input
}

/// `mismatch` is how the functions differ on it.
pub(super) fn shrink(
    bench: &Bench,
    experiment: Experiment,
    mismatch: Mismatch,
) -> (Experiment, Mismatch) {
    let until = bench.problem.deadline.min(cpu_time() + bench.problem.timeout / 10);
    let mut specimen = Specimen { experiment, reads: Vec::new() };
    specimen.trim_input(bench);
    let objects = specimen.experiment.objects.iter().enumerate();
    let cells = objects
        .flat_map(|(object, it)| (0..it.cells.len()).map(move |nth| Site::Cell(object, nth)));
    let mut sites: Vec<Site> = (0..specimen.reads.len()).map(Site::Read).collect();
    // Another number might be no variant, or no length of its vector.
    if !bench.is_stand_in() || bench.problem.assumed_signature().is_none() {
        sites = (0..specimen.experiment.args.len())
            .map(Site::Argument)
            .chain(sites)
            .chain(cells)
            .collect();
    }
    sites.retain(|&site| specimen.number(site).is_some());
    let cost = 1 + sites.len() as i64 / 500;
    let mut shrinker = Shrinker { bench, specimen, mismatch, cost, runs_left: MOST_RUNS, until };
    shrinker.clear(&sites);
    sites.iter().chain(&sites).for_each(|&site| shrinker.lessen(site));
    let Shrinker { mut specimen, mismatch, .. } = shrinker;
    specimen.trim_input(bench);
    let (mut snug, xlen) =
        (specimen.experiment.clone(), bench.problem.change.modules.module(Side::Before).xlen);
    for object in &mut snug.objects {
        let ends = object.cells.iter().map(|(offset, datum)| offset + datum.ty().size(xlen));
        object.size = ends.max().unwrap_or(0).next_multiple_of(8).min(object.size);
    }
    // A fault may be just that of an object that is now too small.
    let is_same = mismatch != Mismatch::Fault && bench.mismatch(&snug) == Some(mismatch);
    (if is_same { snug } else { specimen.experiment }, mismatch)
}

struct Shrinker<'a, 'm> {
    bench: &'a Bench<'a, 'm>,
    specimen: Specimen,
    mismatch: Mismatch,
    /// Of one run.
    cost: i64,
    runs_left: i64,
    until: Duration,
}

impl Shrinker<'_, '_> {
    /// Gives the sites a number, unless that loses the difference.
    fn try_number(&mut self, sites: &[Site], number: i64) -> bool {
        if self.runs_left <= 0 || cpu_time() >= self.until {
            return false;
        }
        let old: Vec<Option<i64>> = sites.iter().map(|&site| self.specimen.number(site)).collect();
        sites.iter().for_each(|&site| self.specimen.set(site, number));
        let found = self.bench.mismatch(&self.specimen.experiment);
        self.runs_left -= if found == Some(Mismatch::Hang) { HANG_COST } else { self.cost };
        let found = found.filter(|&it| it != Mismatch::Hang || self.mismatch == Mismatch::Hang);
        match found {
            Some(found) => self.mismatch = found,
            None => sites
                .iter()
                .zip(old)
                .for_each(|(&site, old)| self.specimen.set(site, old.unwrap_or(0))),
        }
        found.is_some()
    }

    /// Sets as many to zero at once as it can.
    fn clear(&mut self, sites: &[Site]) {
        if sites.len() > MOST_UNCLEARED
            && !self.try_number(sites, 0)
            && self.runs_left > MOST_RUNS / 2
        {
            sites.chunks(sites.len().div_ceil(2)).for_each(|half| self.clear(half));
        }
    }

    fn lessen(&mut self, site: Site) {
        let Some(mut best) = self.specimen.number(site) else { return };
        let mut try_number = |best: &mut i64, number: i64| {
            let is_smaller = (number.unsigned_abs(), number < 0) < (best.unsigned_abs(), *best < 0);
            if is_smaller && self.try_number(&[site], number) {
                *best = number;
            }
        };
        [0, 1, -1, 2, 3, 4].into_iter().for_each(|number| try_number(&mut best, number));
        for bit in (0..best.unsigned_abs().max(1).ilog2().min(62) + 1).rev() {
            let nearer = best - best.signum() * (1 << bit);
            try_number(&mut best, nearer);
        }
    }
}
