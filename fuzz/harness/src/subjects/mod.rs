//! Somebody else's compiler, as a subject file, a `config.mk` or a Makefile describes it.

mod checkout;
mod complaint;
mod dossier;
mod file;
mod judge;
mod optimizer;
mod placeholders;
mod reimu;
mod steps;

pub(crate) use dossier::{Blamed, Inquest};
pub(crate) use optimizer::Optimizer;
pub(crate) use placeholders::LITERAL;

use crate::host::{Shell, as_text, quote};
use crate::trial::{Answer, Engine, Kind, Remark, Symptom, Trial};
use anyhow::{Context, Result, ensure};
use rxc::Edition;
use rxc::target::Target;
use rxgen::{Features, Probe};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) const DEFAULT_MEMORY_MIB: u32 = 1024;

/// A stored campaign resumes only if this has the same JSON, so a later field is left out of that
/// while it has its default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Subject {
    /// The file in whose folder the commands run, or that folder.
    pub path: PathBuf,
    #[serde(with = "as_text")]
    pub edition: Edition,
    #[serde(with = "as_text")]
    pub target: Target,
    #[serde(with = "as_text")]
    pub features: Features,
    check: Option<String>,
    compile: Option<String>,
    link: Option<String>,
    run: Option<String>,
    compile_timeout: Duration,
    run_timeout: Duration,
    /// For a `config.mk`, the assembly that its `BUILD` wrote.
    reimu_runtime: Option<String>,
    /// The files that are for REIMU. Without `run`, our stand-in runs them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    reimu: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    memory_mib: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    quick_link: Option<String>,
    #[serde(default, skip_serializing_if = "Optimizer::is_unset")]
    pub optimizer: Optimizer,
    /// Empty unless there are several.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// The others that get the same programs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    rivals: Vec<Subject>,
}

/// What the command line sets for all subjects.
#[derive(Clone, Copy)]
pub(crate) struct Overrides {
    pub edition: Option<Edition>,
    pub target: Option<Target>,
    pub compile_timeout: Option<Duration>,
    pub memory_mib: Option<u32>,
}

impl Subject {
    /// The signature of a compilation that succeeds with no output.
    pub const EMPTY: &str = "no output";

    /// The first compiler that `paths` describe, with the others as its rivals.
    pub fn load(paths: &[PathBuf], overrides: Overrides) -> Result<Option<Subject>> {
        let mut all = Vec::new();
        for path in paths {
            let stages = Subject::stages(path, overrides.edition)
                .with_context(|| path.display().to_string())?;
            for stage in stages {
                let (own, first) = (stage.edition, all.first().map(|it: &Subject| it.edition));
                let is_asked = overrides.edition.or(first).is_none_or(|asked| asked == own);
                ensure!(is_asked, "{}: this subject is for edition {own}", path.display());
                let file = if paths.len() > 1 { path.with_extension("") } else { PathBuf::new() };
                all.push(Subject {
                    name: format!("{} {}", file.display(), stage.name).trim().to_owned(),
                    target: overrides.target.unwrap_or(stage.target),
                    compile_timeout: overrides.compile_timeout.unwrap_or(stage.compile_timeout),
                    memory_mib: overrides.memory_mib.or(stage.memory_mib),
                    ..stage
                });
            }
        }
        ensure!(
            all.iter().any(|it| it.optimizer.batch == 0)
                || all.iter().all(|it| it.target.xlen == all[0].target.xlen),
            "subjects that take batches must have targets of one width"
        );
        let shared =
            Features::all().iter().filter(|&it| all.iter().all(|one| one.features.has(it)));
        let features = shared.collect();
        let mut all = all.into_iter();
        Ok(all.next().map(|first| {
            let name = if all.len() > 0 { first.name } else { String::new() };
            Subject { name, features, rivals: all.collect(), ..first }
        }))
    }

    fn stages(path: &Path, edition: Option<Edition>) -> Result<Vec<Subject>> {
        let path = &std::path::absolute(path)?;
        if path.is_dir() {
            Subject::of_checkout(path, edition)
        } else if path.extension() == Some("mk".as_ref()) {
            Subject::of_config(path)
        } else {
            let text = rxc::source::read_file(path, 1 << 20)?;
            Ok(vec![Subject::of_toml(&text, path, edition.unwrap_or_default())?])
        }
    }

    /// This and its rivals.
    pub fn all(&self) -> impl Iterator<Item = &Subject> {
        std::iter::once(self).chain(&self.rivals)
    }

    /// The one that a trial asks, or else the first.
    pub fn asked_by(&self, trial: &Trial) -> &Subject {
        self.all().nth(trial.asked.subject.unwrap_or(0)).unwrap_or(self)
    }

    /// Whether it is known to get the language right, and takes many programs at once.
    pub fn takes_batches(&self) -> bool {
        self.all().all(|it| it.optimizer.batch > 0)
    }

    pub fn has_quick_link(&self) -> bool {
        self.all().any(|it| it.quick_link.is_some())
    }

    /// The shards of one campaign may run in different places.
    pub fn forget_paths(&mut self) {
        self.path.clear();
        self.rivals.iter_mut().for_each(Subject::forget_paths);
    }

    /// The options that load these subjects again.
    pub fn options(&self) -> String {
        let mut paths: Vec<&Path> = self.all().map(|it| &*it.path).collect();
        paths.dedup();
        paths.iter().map(|path| format!(" --subject {}", quote(path))).collect()
    }

    /// The options with which a failure that is about a limit shows again.
    pub fn limit_options(&self, symptom: &Symptom) -> String {
        match (symptom.kind, self.memory_mib) {
            (Kind::CompilerHang, _)
                if self.all().all(|it| it.compile_timeout == self.compile_timeout) =>
            {
                format!(" --compile-timeout {}ms", self.compile_timeout.as_millis().max(1))
            }
            (_, Some(mib)) if symptom.signature == "memory" => format!(" --memory-limit {mib}"),
            _ => String::new(),
        }
    }

    /// The first wrong answer among those that the trial asks, or else `truth`.
    pub fn answer(
        &self,
        trial: &Trial,
        truth: &Answer,
        shell: &Shell,
        remarks: &mut Vec<Remark>,
    ) -> Result<(Answer, Result<(), Symptom>)> {
        let mut wrong = None;
        let agreement = self.ask_each(trial, |one| {
            let answer = one.own_answer(trial, truth, shell, remarks)?;
            let agreement = Engine::Subject.compare(&answer, truth, trial.edition);
            wrong = wrong.take().or(agreement.is_err().then_some(answer));
            Ok(agreement)
        })?;
        Ok((wrong.unwrap_or_else(|| truth.clone()), agreement))
    }

    /// Whether they take the program for valid, and if not, how they say so.
    pub fn accepts(&self, trial: &Trial, shell: &Shell) -> Result<Result<(), Symptom>> {
        self.ask_each(trial, |one| one.own_verdict(trial, shell))
    }

    /// Whether they reject a program with this mistake. The judge of 2025 takes a crash for that, and
    /// the judge of 2026 does not.
    pub fn rejects(
        &self,
        trial: &Trial,
        mistake: &str,
        shell: &Shell,
    ) -> Result<Result<(), Symptom>> {
        self.ask_each(trial, |one| {
            Ok(match one.own_verdict(trial, shell)? {
                Ok(()) => Err(Symptom::new(Kind::AcceptsInvalid, format!("it accepts: {mistake}"))),
                Err(it)
                    if it.kind == Kind::RejectsValid
                        || it.kind == Kind::CompilerCrash && !one.is_strict() =>
                {
                    Ok(())
                }
                Err(symptom) => Err(symptom),
            })
        })
    }

    /// The first symptom, under the names of all that have one.
    fn ask_each(
        &self,
        trial: &Trial,
        mut ask: impl FnMut(&Subject) -> Result<Result<(), Symptom>>,
    ) -> Result<Result<(), Symptom>> {
        let (mut first, mut names) = (Ok(()), Vec::new());
        for (_, one) in self
            .all()
            .enumerate()
            .filter(|it| trial.asked.subject.is_none_or(|asked| asked == it.0))
        {
            if let Err(symptom) = one.at_each_setting(trial, &mut ask)? {
                first = first.and(Err(symptom));
                names.extend(Some(&*one.name).filter(|name| !name.is_empty()));
            }
        }
        Ok(first.map_err(|it: Symptom| match names.join(" and ") {
            names if names.is_empty() => it,
            names => Symptom { detail: format!("{names}: {}", it.detail), ..it },
        }))
    }

    /// Whether these commands get a trivial program right, asked from this very process.
    fn works(&self) -> Result<Result<(), Symptom>> {
        let probe = Probe::trivial(self.edition);
        let truth = Answer::exited(probe.output, probe.exit_code);
        let trial = Trial::of_probe(probe, Engine::Subject, self.edition, self.target);
        let answer = self.own_answer(&trial, &truth, &Shell::default(), &mut Vec::new())?;
        Ok(Engine::Subject.compare(&answer, &truth, self.edition))
    }

    /// Whether it is for the judge of 2026.
    fn is_strict(&self) -> bool {
        self.reimu_runtime.is_some()
    }
}
