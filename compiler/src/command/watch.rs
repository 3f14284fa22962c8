//! The `--print-*` flags, `--time-passes` and `--verify`.

use super::arguments::Arguments;
use super::report;
use crate::context::Step;
use crate::opt::{Observer, Pass, Runs, Subject};
use std::time::{Duration, Instant};

pub struct Watch<'a> {
    arguments: &'a Arguments,
    started: Instant,
    /// The name of each run of a pass so far.
    runs: Vec<&'static str>,
    /// For each pass or stage, in the order that they first ran.
    times: Vec<(&'static str, Duration)>,
}

impl<'a> Watch<'a> {
    pub fn new(arguments: &'a Arguments) -> Self {
        Watch { arguments, started: Instant::now(), runs: Vec::new(), times: Vec::new() }
    }

    /// Runs a stage that is not a pass.
    pub fn stage<T>(&mut self, name: &'static str, work: impl FnOnce() -> T) -> T {
        self.started = Instant::now();
        let result = work();
        self.charge(name);
        result
    }

    fn charge(&mut self, name: &'static str) {
        let time = self.started.elapsed();
        match self.times.iter_mut().find(|row| row.0 == name) {
            Some(row) => row.1 += time,
            None => self.times.push((name, time)),
        }
    }

    fn print_if_named(&self, named: &[Runs], when: &str, pass: &Pass, subject: Subject) {
        let nth = || self.runs.iter().filter(|&&name| name == pass.name).count();
        if named.iter().any(|runs| runs.include(pass.name, nth())) {
            report(&format!("// {when} {}:{}\n{subject}\n", pass.name, nth()));
        }
    }

    pub fn report_times(&self, steps: &[Step]) {
        if !self.arguments.time_passes {
            return;
        }
        let row = |name: &str, time: Duration, count: usize| {
            report(&format!("{name:<16} {:>9.3} {count:>15}\n", time.as_secs_f64() * 1e3));
        };
        report(&format!("{:<16} {:>9} {:>15}\n", "pass", "ms", "transformations"));
        for &(name, time) in &self.times {
            row(name, time, steps.iter().filter(|step| step.pass == name).count());
        }
        row("total", self.times.iter().map(|row| row.1).sum(), steps.len());
    }
}

impl Observer for Watch<'_> {
    fn before(&mut self, pass: &Pass, subject: Subject) {
        self.runs.push(pass.name);
        self.print_if_named(&self.arguments.print_before, "before", pass, subject);
        self.started = Instant::now();
    }

    fn after(&mut self, pass: &Pass, subject: Subject, changed: bool) -> Result<(), String> {
        self.charge(pass.name);
        if self.arguments.print_after_all {
            report(&match changed {
                true => format!("// after {}\n{subject}\n", pass.name),
                false => format!("// after {}: no change\n", pass.name),
            });
        }
        self.print_if_named(&self.arguments.print_after, "after", pass, subject);
        match subject {
            Subject::Ir(module) if self.arguments.verify => {
                crate::ir::check(module).map_err(|error| error.to_string())
            }
            _ => Ok(()),
        }
    }
}
