//! Makes the numbers of a counterexample small.

use super::{Bench, Mismatch};
use crate::validate::execute::Side;
use rxc::interp::{Datum, Event, Experiment, Observation};

/// The most runs, of which one that hangs counts as many.
const MOST_RUNS: i64 = 3000;
const HANG_COST: i64 = 150;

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

    /// A length and a capacity follow an address, and changing them could make the vector invalid.
    fn may_be_in_vector(&self, site: Site, word: u32) -> bool {
        let is_address = |datum: &Datum| matches!(datum, Datum::Address(..));
        match site {
            Site::Argument(nth) => {
                self.experiment.args[nth.saturating_sub(2)..nth].iter().any(is_address)
            }
            Site::Cell(object, nth) => {
                let cells = &self.experiment.objects[object].cells;
                let is_ahead =
                    |offset: u32| [offset + word, offset + 2 * word].contains(&cells[nth].0);
                cells
                    .iter()
                    .take(MOST_RUNS as usize)
                    .any(|cell| is_ahead(cell.0) && is_address(&cell.1))
            }
            Site::Read(_) => false,
        }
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
            let mut events = bench.observe(side, &self.experiment).events;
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

/// `None` if the functions do not differ on it.
pub(super) fn shrink(bench: &Bench, experiment: Experiment) -> Option<(Experiment, Mismatch)> {
    let mut mismatch = bench.mismatch(&experiment)?;
    let mut specimen = Specimen { experiment, reads: Vec::new() };
    specimen.trim_input(bench);
    let objects = specimen.experiment.objects.iter().enumerate();
    let cells = objects
        .flat_map(|(object, it)| (0..it.cells.len()).map(move |nth| Site::Cell(object, nth)));
    let cells: Vec<Site> = cells.collect();
    let cost = 1 + cells.len() as i64 / 500;
    let arguments = (0..specimen.experiment.args.len()).map(Site::Argument);
    let mut sites: Vec<Site> =
        arguments.chain((0..specimen.reads.len()).map(Site::Read)).chain(cells).collect();
    if bench.signature.is_some_and(|it| it.has_vectors) {
        sites.retain(|&site| !specimen.may_be_in_vector(site, bench.modules[0].xlen.bytes()));
    }
    let mut runs_left = MOST_RUNS;
    for &site in sites.iter().chain(&sites) {
        let Some(mut best) = specimen.number(site) else { continue };
        let mut try_number = |best: &mut i64, number: i64| {
            if runs_left <= 0
                || (number.unsigned_abs(), number < 0) >= (best.unsigned_abs(), *best < 0)
            {
                return;
            }
            specimen.set(site, number);
            let found = bench.mismatch(&specimen.experiment);
            runs_left -= if found == Some(Mismatch::Hang) { HANG_COST } else { cost };
            match found.filter(|&it| it != Mismatch::Hang || mismatch == Mismatch::Hang) {
                Some(found) => (*best, mismatch) = (number, found),
                None => specimen.set(site, *best),
            }
        };
        [0, 1, -1, 2, 3, 4].into_iter().for_each(|number| try_number(&mut best, number));
        for bit in (0..best.unsigned_abs().max(1).ilog2().min(62) + 1).rev() {
            let nearer = best - best.signum() * (1 << bit);
            try_number(&mut best, nearer);
        }
    }
    specimen.trim_input(bench);
    let mut snug = specimen.experiment.clone();
    for object in &mut snug.objects {
        let ends = object
            .cells
            .iter()
            .map(|(offset, datum)| offset + datum.ty().size(bench.modules[0].xlen));
        object.size = ends.max().unwrap_or(0).next_multiple_of(8).min(object.size);
    }
    // A fault may be just that of an object that is now too small.
    if mismatch != Mismatch::Fault && bench.mismatch(&snug) == Some(mismatch) {
        specimen.experiment = snug;
    }
    Some((specimen.experiment, mismatch))
}

/// Whether no argument, cell or number that was read is larger than `most`.
pub(super) fn is_small(experiment: &Experiment, observation: &Observation, most: u64) -> bool {
    let cells = experiment.objects.iter().flat_map(|object| &object.cells).map(|cell| &cell.1);
    let is_large =
        |datum: &Datum| matches!(datum, Datum::Number(_, it) if it.unsigned_abs() > most);
    let is_large_read =
        |event: &Event| matches!(event, Event::ReadInt(it) if u64::from(it.unsigned_abs()) > most);
    !experiment.args.iter().chain(cells).any(is_large)
        && !observation.events.iter().any(is_large_read)
}
