//! `--print-after-all`, `--time-passes` and `--verify`.

use crate::arguments::Arguments;
use crate::report;
use rxc::context::Step;
use rxc::opt::{Observer, Pass, Subject};
use std::time::{Duration, Instant};

pub struct Watch<'a> {
    arguments: &'a Arguments,
    started: Instant,
    /// For each pass or stage, in the order that they first ran.
    times: Vec<(&'static str, Duration)>,
}

impl<'a> Watch<'a> {
    pub fn new(arguments: &'a Arguments) -> Self {
        Watch { arguments, started: Instant::now(), times: Vec::new() }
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
    fn before(&mut self, _: &Pass, _: Subject) {
        self.started = Instant::now();
    }

    fn after(&mut self, pass: &Pass, subject: Subject, changed: bool) -> Result<(), String> {
        self.charge(pass.name);
        if self.arguments.print_after_all {
            report(&match subject {
                _ if !changed => format!("// after {}: no change\n", pass.name),
                Subject::Tree(program) => format!("// after {}\n{program}\n", pass.name),
                Subject::Ir(module) => format!("// after {}\n{module}\n", pass.name),
            });
        }
        match subject {
            Subject::Ir(module) if self.arguments.verify => {
                rxc::ir::check(module).map_err(|error| error.to_string())
            }
            _ => Ok(()),
        }
    }
}
