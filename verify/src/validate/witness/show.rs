//! Puts a confirmed counterexample into words.

use super::{Bench, Mismatch};
use crate::Difference;
use rxc::interp::{Datum, Event, Experiment, Object, Observation, Stop};
use rxc::ir::Type;
use std::collections::BTreeMap;

/// The most cells of an object, and the most lines of a trace, that are shown.
const MOST_CELLS: usize = 24;
const MOST_LINES: usize = 8;
/// Events in front of the first that differs.
const CONTEXT: usize = 3;

impl Difference {
    pub(super) fn new(
        bench: &Bench,
        experiment: &Experiment,
        observations: &[Observation; 2],
        mismatch: Mismatch,
    ) -> Self {
        let name = |nth: usize| {
            let given =
                bench.signature.map(|it| it.parameters[nth].0.clone()).filter(|it| !it.is_empty());
            given.unwrap_or_else(|| format!("v{nth}"))
        };
        let arguments = experiment
            .args
            .iter()
            .enumerate()
            .map(|(nth, arg)| format!("{} = {}", name(nth), datum(arg)));
        let objects = experiment
            .objects
            .iter()
            .enumerate()
            .map(|(nth, it)| format!("object{nth} = {}", object(it)));
        let [old, new] = observations;
        let lost = if mismatch == Mismatch::Memory {
            bench.lost_cells(experiment, old, new)
        } else {
            Vec::new()
        };
        let common = old.events.iter().zip(&new.events).take_while(|(a, b)| a == b).count();
        let [before, after] =
            observations.each_ref().map(|it| trace(it, common.saturating_sub(CONTEXT), &lost));
        let mismatch = match mismatch {
            Mismatch::Fault => "the new function faults",
            Mismatch::Hang => "the new function does not end",
            Mismatch::Events => "the input and output differ",
            Mismatch::Ending => "the results differ",
            Mismatch::Memory => "the caller's memory differs",
        };
        let input = String::from_utf8_lossy(&experiment.input).into_owned();
        Difference { mismatch, arguments: arguments.chain(objects).collect(), input, before, after }
    }
}

fn datum(datum: &Datum) -> String {
    match datum {
        Datum::Number(Type::Bool, number) => (*number == 1).to_string(),
        Datum::Number(_, number) => number.to_string(),
        Datum::Address(object, 0) => format!("&object{object}"),
        Datum::Address(object, offset) => format!("&object{object}{offset:+}"),
        Datum::Constant(data, offset) => format!("@{}{offset:+}", data.index()),
        Datum::Text(bytes) => quoted(bytes),
        Datum::Nowhere => "an address of nothing".to_owned(),
    }
}

fn quoted(bytes: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(bytes))
}

fn object(object: &Object) -> String {
    let cells: BTreeMap<u32, &Datum> =
        object.cells.iter().map(|(offset, it)| (*offset, it)).collect();
    let mut shown: Vec<String> = cells
        .iter()
        .take(MOST_CELLS)
        .map(|(offset, it)| format!("{offset}: {}", datum(it)))
        .collect();
    shown.extend(
        (cells.len() > MOST_CELLS).then(|| format!("and {} more", cells.len() - MOST_CELLS)),
    );
    format!("{} bytes {{{}}}", object.size, shown.join(", "))
}

fn trace(observation: &Observation, skipped: usize, cells: &[(usize, u32)]) -> Vec<String> {
    let mut lines: Vec<String> = (skipped > 0)
        .then(|| format!("({skipped} reads and writes, the same)"))
        .into_iter()
        .collect();
    let events = &observation.events[skipped..];
    lines.extend(events.iter().take(MOST_LINES).map(|event| match event {
        Event::ReadInt(number) => format!("reads {number}"),
        Event::ReadLine(line) => format!("reads the line {}", quoted(line)),
        Event::Wrote(bytes) => format!("writes {}", quoted(bytes)),
    }));
    lines.extend(
        (events.len() > MOST_LINES).then(|| format!("({} more)", events.len() - MOST_LINES)),
    );
    lines.push(match &observation.results {
        Ok(results) if results.is_empty() => "returns".to_owned(),
        Ok(results) => {
            format!("returns {}", results.iter().map(datum).collect::<Vec<_>>().join(", "))
        }
        Err(Stop::Exit(status)) => format!("exits with status {status}"),
        Err(Stop::Fault(fault)) => format!("faults: {fault}"),
        Err(Stop::Limit(limit)) => format!("is stopped: {limit}"),
    });
    lines.extend(cells.iter().take(MOST_LINES).map(|&(object, offset)| {
        let cell = observation.objects[object].cells.iter().find(|cell| cell.0 == offset);
        format!(
            "leaves object{object}+{offset} {}",
            cell.map_or("unwritten".to_owned(), |it| format!("= {}", datum(&it.1)))
        )
    }));
    lines
}
