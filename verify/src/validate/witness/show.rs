//! Puts a confirmed counterexample into words.

use super::bench::{Bench, Mismatch, Seen};
use crate::Difference;
use crate::validate::source::{Writer, first_difference};
use rxc::interp::{Call, Called, Datum, Event, Experiment, Object, Observation, Stop, Value};
use rxc::ir::Type;
use rxc::tree::Ty;
use rxkernel::Side;
use std::collections::BTreeMap;

/// The most cells of an object, and the most lines of a trace, that are shown.
const MOST_CELLS: usize = 24;
const MOST_LINES: usize = 8;
/// A longer value is shown whole only in the caller.
const MOST_CHARACTERS: usize = 200;
/// Events in front of the first that differs.
const CONTEXT: usize = 3;

/// What the call was, and how each function returned from it.
struct Account {
    arguments: Vec<String>,
    endings: [Vec<String>; 2],
    caller: Option<String>,
}

impl Bench<'_, '_> {
    pub(super) fn describe(
        &self,
        experiment: &Experiment,
        seen: [Seen; 2],
        mismatch: Mismatch,
    ) -> Option<Difference> {
        let Account { arguments, endings, caller } = match &seen {
            [Seen::Ir(old), Seen::Ir(new)] => self.in_cells(experiment, [old, new], mismatch),
            [Seen::Source(call, old), Seen::Source(_, new)] => self.in_rx(call, [old, new])?,
            _ => return None,
        };
        let common =
            seen[0].events().iter().zip(seen[1].events()).take_while(|(a, b)| a == b).count();
        let [before, after] = [0, 1].map(|side| {
            [trace(&seen[side], common.saturating_sub(CONTEXT)), endings[side].clone()].concat()
        });
        let mismatch = match mismatch {
            Mismatch::Fault => "the new function faults",
            Mismatch::Hang => "the new function does not end",
            Mismatch::Events => "the input and output differ",
            Mismatch::Ending => "the results differ",
            Mismatch::Memory => "the caller's memory differs",
        };
        let input = String::from_utf8_lossy(&experiment.input).into_owned();
        Some(Difference { mismatch, arguments, input, before, after, caller })
    }

    fn in_cells(
        &self,
        experiment: &Experiment,
        runs: [&Observation; 2],
        mismatch: Mismatch,
    ) -> Account {
        let name = |nth: usize| {
            let given = self.problem.signature().map(|it| it.parameters[nth].0.clone());
            given.filter(|it| !it.is_empty()).unwrap_or_else(|| format!("v{nth}"))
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
        let lost = if mismatch == Mismatch::Memory {
            self.lost_cells(experiment, runs)
        } else {
            Vec::new()
        };
        let endings = runs.map(|run| {
            let results = run
                .results
                .iter()
                .map(|it| returns(Vec::from_iter(it.iter().map(datum)).join(", ")));
            let cells = lost.iter().take(MOST_LINES).map(|&(object, offset)| {
                let cell = run.objects[object].cells.iter().find(|cell| cell.0 == offset);
                format!(
                    "leaves object{object}+{offset} {}",
                    cell.map_or("unwritten".to_owned(), |it| format!("= {}", datum(&it.1)))
                )
            });
            results.chain(cells).collect()
        });
        Account { arguments: arguments.chain(objects).collect(), endings, caller: None }
    }

    /// In the types of the old program, which correspond to those of the new one.
    fn in_rx(&self, call: &Call, runs: [&Called; 2]) -> Option<Account> {
        let (program, id) = (self.problem.change.sources?.programs[0], self.id(Side::Before));
        let (writer, function) = (Writer { program }, &program.functions[id]);
        let show = |ty, value: &Value| shortened(writer.value(ty, value, call));
        let parameters =
            function.locals.iter().zip(&call.args).map(|(it, arg)| (it.name.clone(), it.ty, arg));
        let variables =
            call.variables.iter().enumerate().map(|(nth, it)| (format!("lent{nth}"), it.0, &it.1));
        let arguments = parameters
            .chain(variables.clone())
            .map(|(name, ty, value)| format!("{name} = {}", show(ty, value)));
        let roots: Vec<(String, Ty)> = [("result".to_owned(), function.body.ty)]
            .into_iter()
            .chain(variables.map(|it| (it.0, it.1)))
            .collect();
        let [old, new] = runs.map(|it| it.values.as_deref().unwrap_or_default());
        let difference = old
            .iter()
            .zip(new)
            .enumerate()
            .find_map(|(nth, (a, b))| Some((nth, first_difference(a, b)?)));
        let [old_part, new_part] = [old, new].map(|values| {
            let (nth, path) = difference.as_ref()?;
            Some(writer.select((roots[*nth].0.clone(), roots[*nth].1, &values[*nth]), path))
        });
        let endings = [(old, &old_part), (new, &new_part)].map(|(values, part)| {
            let result = values.first().map(|it| {
                returns(if *it == Value::Empty { String::new() } else { show(roots[0].1, it) })
            });
            let part = part.iter().filter(|it| it.0 != "result");
            result
                .into_iter()
                .chain(
                    part.map(|(place, ty, value)| format!("leaves {place} = {}", show(*ty, value))),
                )
                .collect()
        });
        let caller = writer.can_call(id).then(|| writer.main(id, call, old_part));
        Some(Account { arguments: arguments.collect(), endings, caller })
    }
}

fn returns(results: String) -> String {
    format!("returns {results}").trim_end().to_owned()
}

fn shortened(text: String) -> String {
    text.char_indices()
        .nth(MOST_CHARACTERS)
        .map_or(text.clone(), |(end, _)| format!("{} ...", &text[..end]))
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

/// Up to its return, or to whatever else stopped it.
fn trace(seen: &Seen, skipped: usize) -> Vec<String> {
    let mut lines: Vec<String> = (skipped > 0)
        .then(|| format!("({skipped} reads and writes, the same)"))
        .into_iter()
        .collect();
    let events = &seen.events()[skipped..];
    lines.extend(events.iter().take(MOST_LINES).map(|event| match event {
        Event::ReadInt(number) => format!("reads {number}"),
        Event::ReadLine(line) => format!("reads the line {}", quoted(line)),
        Event::Wrote(bytes) => format!("writes {}", quoted(bytes)),
    }));
    lines.extend(
        (events.len() > MOST_LINES).then(|| format!("({} more)", events.len() - MOST_LINES)),
    );
    lines.extend(seen.stop().map(|stop| match stop {
        Stop::Exit(status) => format!("exits with status {status}"),
        Stop::Fault(fault) => format!("faults: {fault}"),
        Stop::Limit(limit) => format!("is stopped: {limit}"),
    }));
    lines
}
