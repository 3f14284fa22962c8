//! Taking one program through one subject's commands.

use super::judge::RUNTIME_NAME;
use super::optimizer::locate;
use super::placeholders::{fill_in, is_supplied};
use super::{DEFAULT_MEMORY_MIB, Subject, complaint, reimu};
use crate::host::{Finished, Scratch, Shell};
use crate::trial::{Answer, Kind, Remark, Step, Symptom, Trial};
use anyhow::Result;
use rxgen::Feature;
use std::fs;
use std::path::Path;

impl Subject {
    pub(super) fn own_verdict(&self, trial: &Trial, shell: &Shell) -> Result<Result<(), Symptom>> {
        let command = self.check.as_ref().or(self.compile.as_ref());
        self.translate(
            command.expect("a subject has one"),
            trial,
            &self.scratch(shell)?,
            &mut Vec::new(),
        )
    }

    /// Checks, compiles, links and runs. Of what it lacks or is not asked for, `truth` is its answer.
    pub(super) fn own_answer(
        &self,
        trial: &Trial,
        truth: &Answer,
        shell: &Shell,
        remarks: &mut Vec<Remark>,
    ) -> Result<Answer> {
        // Otherwise a `check` that refuses everything would pass every test.
        if self.check.is_some()
            && let Err(symptom) = self.own_verdict(trial, shell)?
        {
            return Ok(symptom.into());
        }
        let Some(compile) = &self.compile else { return Ok(truth.clone()) };
        let scratch = self.scratch(shell)?;
        if let Err(symptom) = self.translate(compile, trial, &scratch, remarks)? {
            return Ok(symptom.into());
        }
        if self.has_written_nothing(&scratch)? {
            let symptom =
                Symptom::new(Kind::BadAssembly, "the compiler succeeded, but wrote nothing");
            return Ok(symptom.signed(Subject::EMPTY).into());
        }
        if trial.asked.until == Step::Compile {
            return Ok(truth.clone());
        }
        if let Err(symptom) = self.link(trial, &scratch)? {
            return Ok(symptom.into());
        }
        let right = *truth.end.as_ref().unwrap_or(&0);
        let answer = self.execute(trial, right, &scratch)?;
        let has_exit_codes = self.features.has(Feature::ExitCode);
        Ok(Answer {
            end: answer.end.map(|code| if has_exit_codes { code } else { right }),
            ..answer
        })
    }

    fn scratch<'a>(&self, shell: &'a Shell) -> Result<Scratch<'a>> {
        let scratch = shell.scratch()?;
        self.reimu_runtime.iter().try_for_each(|text| scratch.write(RUNTIME_NAME, text))?;
        Ok(scratch)
    }

    pub(super) fn home(&self) -> &Path {
        self.path.parent().filter(|_| !self.path.is_dir()).unwrap_or(&self.path)
    }

    fn translate(
        &self,
        command: &str,
        trial: &Trial,
        scratch: &Scratch,
        remarks: &mut Vec<Remark>,
    ) -> Result<Result<(), Symptom>> {
        let script = fill_in(command, trial, self.target_for(trial), scratch)?;
        let (time, mib) =
            (trial.limit(self.compile_timeout), self.memory_mib.unwrap_or(DEFAULT_MEMORY_MIB));
        let finished = scratch.run_within(
            &script,
            self.home(),
            trial.source.as_bytes(),
            time,
            u64::from(mib) << 20,
        )?;
        remarks.extend(locate(&finished.remarks, &scratch.folder));
        Ok(complaint::of_compiler(finished, &trial.source, self.is_strict()))
    }

    /// Compilers that are compared may differ in theirs.
    pub(super) fn target_for(&self, trial: &Trial) -> rxc::target::Target {
        if self.name.is_empty() { trial.target } else { self.target }
    }

    /// A compiler that is not told where to write may write anywhere, so then nothing is known.
    fn has_written_nothing(&self, scratch: &Scratch) -> Result<bool> {
        let is_told = self.compile.iter().any(|it| it.contains("{exe}") || it.contains("{tmp}"));
        let is_output = |file: fs::DirEntry| {
            let is_ours = is_supplied(&file.file_name()) || file.file_name() == RUNTIME_NAME;
            !is_ours && file.metadata().is_ok_and(|file| file.len() > 0)
        };
        Ok(is_told && !fs::read_dir(&scratch.folder)?.flatten().any(is_output))
    }

    fn link(&self, trial: &Trial, scratch: &Scratch) -> Result<Result<(), Symptom>> {
        let quick = self.quick_link.as_ref().filter(|_| trial.asked.is_quick);
        let Some(link) = quick.or(self.link.as_ref()) else { return Ok(Ok(())) };
        let script = fill_in(link, trial, self.target_for(trial), scratch)?;
        let finished = scratch.run(&script, self.home(), b"", self.compile_timeout)?;
        let symptom = || Symptom::new(Kind::BadAssembly, finished.describe("linking"));
        let said = || complaint::signature(&finished.errors, &trial.source);
        Ok(if finished.succeeded() { Ok(()) } else { Err(symptom().signed(said())) })
    }

    fn execute(&self, trial: &Trial, right: u8, scratch: &Scratch) -> Result<Answer> {
        let limit = trial.limit(self.run_timeout);
        let Some(run) = &self.run else {
            let program = reimu::link(&self.reimu, trial, scratch);
            return Ok(program.map_or_else(Answer::from, |it| reimu::run(&it, &trial.input, limit)));
        };
        let script = fill_in(run, trial, self.target_for(trial), scratch)?;
        let finished: Finished = scratch.run(&script, self.home(), &trial.input, limit)?;
        let fault = Symptom::new(Kind::Trap, finished.describe("REIMU"));
        let answer = finished.into_answer(right);
        // REIMU has one status for assembly that it refuses and for a program that it stops.
        Ok(match answer.end {
            Ok(1..) if !self.reimu.is_empty() => {
                reimu::link(&self.reimu, trial, scratch).err().unwrap_or(fault).into()
            }
            _ => answer,
        })
    }
}
