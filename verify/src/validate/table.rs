//! The verdicts of `rxverify pass`, counted by pass.

use crate::{Entry, Report, Verdict};
use serde::Serialize;
use std::fmt;

/// Verdicts on changed functions. As text it shows those that are not proved outright, then a row for each
/// pass.
#[derive(Serialize)]
pub struct Table {
    #[serde(flatten)]
    report: Report,
    passes: Vec<Row>,
    total: Row,
    /// The rules that were added to the built-in ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rules: Vec<Entry>,
}

#[derive(Serialize)]
struct Row {
    pass: &'static str,
    changed: usize,
    proved: usize,
    bounded: usize,
    refuted: usize,
    vacuous: usize,
    unknown: usize,
    with_loops: usize,
    proved_with_loops: usize,
    cpu_seconds: f64,
}

impl Row {
    fn new(pass: &'static str, entries: &[&Entry]) -> Row {
        let count = |verdict| entries.iter().filter(|entry| entry.verdict == verdict).count();
        let with_loops = || entries.iter().filter(|entry| entry.loops == Some(true));
        Row {
            pass,
            changed: entries.len(),
            proved: count(Verdict::Proved),
            bounded: count(Verdict::Bounded),
            refuted: count(Verdict::Refuted),
            vacuous: count(Verdict::Vacuous),
            unknown: count(Verdict::Unknown),
            with_loops: with_loops().count(),
            proved_with_loops: with_loops()
                .filter(|entry| entry.verdict == Verdict::Proved)
                .count(),
            cpu_seconds: entries.iter().fold(0.0, |total, entry| total + entry.seconds),
        }
    }
}

impl Table {
    /// A row for each of these passes, whether it changed anything or not.
    pub fn new(passes: &[&'static str], results: Vec<Entry>) -> Table {
        let row = |&pass: &&'static str| {
            Row::new(
                pass,
                &results.iter().filter(|entry| entry.pass == Some(pass)).collect::<Vec<_>>(),
            )
        };
        let passes = passes.iter().map(row).collect();
        let total = Row::new("all", &results.iter().collect::<Vec<_>>());
        Table { report: Report::new(results), passes, total, rules: Vec::new() }
    }

    pub(crate) fn with_rules(self, rules: Vec<Entry>) -> Table {
        Table { rules, ..self }
    }

    /// The entries.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// As for a [`Report`] of the functions and the added rules, but not 0 if no function was changed.
    pub fn exit_status(&self) -> u8 {
        match Report::new([&self.report.results[..], &self.rules].concat()).exit_status() {
            0 if self.report.results.is_empty() => 3,
            status => status,
        }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for verdict in [
            Verdict::Proved,
            Verdict::Vacuous,
            Verdict::Bounded,
            Verdict::Unknown,
            Verdict::Refuted,
        ] {
            let mut entries = self
                .report
                .results
                .iter()
                .chain(&self.rules)
                .filter(|entry| entry.verdict == verdict)
                .filter(|entry| verdict != Verdict::Proved || !entry.preconditions.is_empty());
            entries.try_for_each(|entry| write!(f, "{entry}"))?;
        }
        if self.report.results.is_empty() {
            writeln!(f, "No function was changed, so nothing is proved.\n")?;
        }
        if !self.rules.is_empty() {
            writeln!(f, "Added rules: {}", Report::new(self.rules.clone()).summary())?;
        }
        let width = self.passes.iter().map(|row| row.pass.len()).fold("pass".len(), usize::max);
        writeln!(
            f,
            "{:width$} changed  proved bounded refuted vacuous unknown   proved with loops  seconds",
            "pass"
        )?;
        for row in self.passes.iter().chain((self.passes.len() > 1).then_some(&self.total)) {
            write!(f, "{:width$}", row.pass)?;
            let counts =
                [row.changed, row.proved, row.bounded, row.refuted, row.vacuous, row.unknown];
            counts.iter().try_for_each(|count| write!(f, " {count:7}"))?;
            let loops = format!("{} of {}", row.proved_with_loops, row.with_loops);
            writeln!(f, " {loops:>19} {:8.1}", row.cpu_seconds)?;
        }
        Ok(())
    }
}
