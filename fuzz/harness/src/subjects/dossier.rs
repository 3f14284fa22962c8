//! What the makers of a compiler want to know about a failure: the pass, the version, the command, and
//! why the program is to be trusted.

use super::Subject;
use super::placeholders::{fill_in, rendered_files, substitute};
use crate::host::{Ending, Finished, Shell};
use crate::trial::{Answer, Engine, Failure, Symptom, Trial, excerpt};
use anyhow::Result;
use rxc::interp::{Limits, Stop, run_tree};
use std::fmt::Write;
use std::path::Path;

const SHOWN_BYTES: usize = 2000;
/// What the shell ends with if it finds no such command.
const NOT_FOUND: i32 = 127;

/// The questioning of the subject that a trial asks, about its failure on that.
pub(crate) struct Inquest<'a> {
    subject: &'a Subject,
    trial: &'a Trial,
    failure: &'a Failure,
    flags: String,
    truth: Answer,
    shell: Shell,
}

pub(crate) enum Blamed {
    /// As the end of a title.
    Place(String),
    NoPass,
    Unknown,
}

enum Testimony {
    Agrees,
    Absent,
    Differs(String),
    /// On standard error, as a sanitizer does.
    Objects(String),
}

impl<'a> Inquest<'a> {
    pub fn new(
        subjects: &'a Subject,
        trial: &'a Trial,
        failure: &'a Failure,
        shell: Shell,
    ) -> Self {
        let subject = subjects.asked_by(trial);
        let flags =
            subject.optimizer.settings(trial).first().map(|it| it.join(" ")).unwrap_or_default();
        let program = rxc::analyze_as(&trial.source, trial.edition, trial.target.xlen).ok();
        let is_needed = !subject.optimizer.is_unset();
        let run = program
            .filter(|_| is_needed)
            .map(|it| run_tree(&it, &trial.input, Limits::with_steps(trial.steps)));
        let truth = match run {
            Some(run) if let Stop::Exit(code) = run.stop => Answer::exited(run.output, code),
            _ => Answer::exited("", 0),
        };
        Inquest { subject, trial, failure, flags, truth, shell }
    }

    fn run(&self, command: &str) -> Result<Finished> {
        let (Inquest { subject, trial, .. }, scratch) = (self, self.shell.scratch()?);
        let script = fill_in(command, trial, subject.target_for(trial), &scratch)?;
        scratch.run(
            &script,
            subject.home(),
            &trial.input,
            subject.compile_timeout + subject.run_timeout,
        )
    }

    fn answer(&self, more_flags: &str) -> Result<Answer> {
        let subject = self.subject.with_flags(&format!("{} {more_flags}", self.flags));
        subject.own_answer(self.trial, &self.truth, &self.shell, &mut Vec::new())
    }

    fn compare(&self, answer: &Answer) -> Result<(), Symptom> {
        Engine::Subject.compare(answer, &self.truth, self.trial.edition)
    }

    /// Finds the pass up to which the compiler must run for the failure to show.
    pub fn blame(&self) -> Result<Blamed> {
        let Some(command) = self.subject.with_flags(&self.flags).optimizer.passes else {
            return Ok(Blamed::Unknown);
        };
        let listing = String::from_utf8_lossy(&self.run(&command)?.output).into_owned();
        let mut passes = Vec::from_iter(listing.lines().filter_map(|it| it.split_once('\t')));
        // It is right if it stops before any of `passes[..right]`, and wrong if it runs all those before `wrong`.
        let (mut right, mut wrong, kind) = (0, passes.len(), self.failure.kind());
        for _ in 0..4 * usize::BITS - 4 * passes.len().leading_zeros() {
            if right >= wrong {
                return Ok(match right.checked_sub(1) {
                    Some(last) => Blamed::Place(format!("pass {}", passes[last].0)),
                    None if passes.is_empty() => Blamed::Unknown,
                    None => Blamed::NoPass,
                });
            }
            let middle = (right + wrong) / 2;
            match self.compare(&self.answer(passes[middle].1)?) {
                Ok(()) => right = middle + 1,
                Err(it) if it.kind == kind || it.kind.is_at_run_time() && kind.is_at_run_time() => {
                    wrong = middle
                }
                // It cannot stop there.
                Err(_) => (_, wrong) = (passes.remove(middle), wrong - 1),
            }
        }
        Ok(Blamed::Unknown)
    }

    fn testimony(&self, witness: &str) -> Result<Testimony> {
        let finished = self.run(witness)?;
        let (errors, right) = (finished.errors.clone(), *self.truth.end.as_ref().unwrap_or(&0));
        if finished.ending == Ending::Status(NOT_FOUND) && i32::from(right) != NOT_FOUND {
            return Ok(Testimony::Absent);
        }
        Ok(match self.compare(&finished.into_answer(right)) {
            _ if !errors.is_empty() => Testimony::Objects(errors),
            Ok(()) => Testimony::Agrees,
            Err(symptom) => Testimony::Differs(symptom.detail),
        })
    }

    /// Whether a witness objects to the program, or all that are installed give another answer than ours.
    pub fn is_doubtful(&self) -> Result<bool> {
        let (mut agrees, mut differs) = (false, false);
        for witness in &self.subject.optimizer.witnesses {
            match self.testimony(witness)? {
                Testimony::Objects(_) => return Ok(true),
                Testimony::Agrees => agrees = true,
                Testimony::Differs(_) => differs = true,
                Testimony::Absent => {}
            }
        }
        Ok(differs && !agrees)
    }

    /// The files that a finding gets besides its case, by name.
    pub fn exhibits(&self, title: &str) -> Result<Vec<(String, String)>> {
        let Subject { check, compile, optimizer, .. } = self.subject;
        let commands = check.iter().chain(compile).chain(&optimizer.witnesses);
        let mut files = rendered_files(commands, self.trial, self.subject.target_for(self.trial));
        if self.subject.optimizer.version.is_some() {
            files.push(("report.txt".to_owned(), self.report(title)?));
        }
        Ok(files)
    }

    fn report(&self, title: &str) -> Result<String> {
        let (subject, mut text) = (self.subject.with_flags(&self.flags), String::new());
        let mut section = |head: &str, body: &str| {
            _ = writeln!(text, "{head}\n\n    {}\n", body.trim_end().replace('\n', "\n    "))
        };
        let here = |command: &String| with_variables(&substitute(command, Path::new(".")));
        let told = |answer: &Answer| {
            let end = answer
                .end
                .as_ref()
                .map_or_else(|it| it.detail.clone(), |it| format!("(status {it})"));
            format!("{}\n{end}", excerpt(answer.output.trim_ascii_end(), SHOWN_BYTES))
                .trim_start()
                .to_owned()
        };
        section("Failure", &format!("{} in {title}", self.failure.kind()));
        if let Some(command) = &subject.optimizer.version {
            section("Compiler", &String::from_utf8_lossy(&self.run(command)?.output));
        }
        let run = subject.run.iter().map(|it| here(it) + " < reduced.in");
        let commands =
            Vec::from_iter(subject.compile.iter().chain(&subject.link).map(here).chain(run));
        section("Commands, in this folder", &commands.join("\n"));
        section("Input", &excerpt(&self.trial.input, SHOWN_BYTES));
        section("Expected", &told(&self.truth));
        section("Actual", &told(&self.answer("")?));
        let mut evidence =
            "agrees: the reference interpreter of Rx, which meets no fault".to_owned();
        for witness in &subject.optimizer.witnesses {
            evidence += &match (self.testimony(witness)?, here(witness)) {
                (Testimony::Agrees, command) => format!("\nagrees: {command}"),
                (Testimony::Absent, command) => format!("\nis not installed: {command}"),
                (Testimony::Differs(how) | Testimony::Objects(how), command) => {
                    format!("\nDIFFERS: {command}\n{}", how.trim_end())
                }
            };
        }
        section("Why the program is well defined", &evidence);
        Ok(text)
    }
}

/// With each `${NAME:-default}` as the shell reads it now, so that the command is the same elsewhere.
fn with_variables(command: &str) -> String {
    let mut parts = command.split("${");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| {
        match part.split_once('}').and_then(|(inner, rest)| Some((inner.split_once(":-")?, rest))) {
            Some(((name, default), rest)) => {
                text + &std::env::var(name)
                    .ok()
                    .filter(|it| !it.is_empty())
                    .unwrap_or(default.into())
                    + rest
            }
            None => text + "${" + part,
        }
    })
}
