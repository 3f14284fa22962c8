//! Running somebody else's compiler, as a subject file or a `config.mk` describes it.

mod file;
mod judge;
mod reimu;

use crate::host::{Ending, Finished, Scratch, Shell, as_text, quote};
use crate::trial::{Answer, Kind, Symptom, Trial};
use anyhow::{Result, bail, ensure};
use rxc::Edition;
use rxc::target::Target;
use rxgen::{Feature, Features};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

const SOURCE_NAME: &str = "program.rx";
const EXECUTABLE_NAME: &str = "program";

/// A file that is written only for a command that names it.
struct Supplied {
    placeholder: &'static str,
    name: &'static str,
    text: fn(&Trial) -> String,
}

const SUPPLIED: [Supplied; 3] = [
    Supplied {
        placeholder: "{rust}",
        name: "program.rs",
        // What does not parse as Rx is left for rustc to refuse.
        text: |trial| {
            rxgen::to_rust(&trial.source, trial.edition).unwrap_or_else(|_| trial.source.clone())
        },
    },
    Supplied {
        placeholder: "{runtime.s}",
        name: "supplied-runtime.s",
        text: |trial| rxc::riscv::runtime_assembly(trial.target),
    },
    Supplied {
        placeholder: "{runtime.ll}",
        name: "supplied-runtime.ll",
        text: |_| rxc::llvm::RUNTIME.into(),
    },
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Subject {
    /// The subject file, in whose folder the commands run.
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
    /// For a `config.mk`, the assembly that its `BUILD` wrote. Its programs run as on REIMU.
    reimu_runtime: Option<String>,
}

impl Subject {
    /// The signature of a compilation that succeeds with no output.
    pub const EMPTY: &str = "empty";

    /// Reads a subject file or a `config.mk`, which must be for `edition` if that is given.
    pub fn load(path: &Path, edition: Option<Edition>) -> Result<Subject> {
        let subject = match path.extension() == Some("mk".as_ref()) {
            true => Subject::of_config(path)?,
            false => Subject::of_toml(path, edition.unwrap_or_default())?,
        };
        let own = subject.edition;
        ensure!(edition.is_none_or(|asked| asked == own), "this subject is for edition {own}");
        Ok(subject)
    }

    pub fn can_run(&self) -> bool {
        self.run.is_some() || self.reimu_runtime.is_some()
    }

    /// Whether the subject takes the program for valid, and if not, how it says so.
    pub fn accepts(&self, trial: &Trial, shell: &Shell) -> Result<Result<(), Symptom>> {
        let command = self.check.as_ref().or(self.compile.as_ref());
        self.translate(command.expect("`load` demands one"), trial, &shell.scratch()?)
    }

    /// Whether a compilation that ends so has rejected the program. The judge of 2025 takes a crash
    /// for that, and the judge of 2026 does not.
    pub fn rejects_by(&self, kind: Kind) -> bool {
        kind == Kind::RejectsValid || kind == Kind::CompilerCrash && self.reimu_runtime.is_none()
    }

    /// Checks, compiles, links and runs. Where the subject has no exit codes, its own counts as `right`.
    pub fn answer(&self, trial: &Trial, right: u8, shell: &Shell) -> Result<Answer> {
        if let Some(runtime) = &self.reimu_runtime {
            return self.judged(trial, runtime, shell);
        }
        let (Some(compile), Some(run)) = (&self.compile, &self.run) else {
            bail!("this subject only checks programs");
        };
        // Otherwise a `check` that refuses everything would pass every test.
        if self.check.is_some()
            && let Err(symptom) = self.accepts(trial, shell)?
        {
            return Ok(symptom.into());
        }
        let scratch = shell.scratch()?;
        if let Err(symptom) = self.translate(compile, trial, &scratch)? {
            return Ok(symptom.into());
        }
        if self.has_written_nothing(&scratch)? {
            let symptom =
                Symptom::new(Kind::BadAssembly, "the compiler succeeded, but wrote nothing");
            return Ok(symptom.signed(Subject::EMPTY).into());
        }
        if let Err(symptom) = self.link(trial, &scratch)? {
            return Ok(symptom.into());
        }
        let finished =
            self.step(run, trial, &scratch, &trial.input, trial.limit(self.run_timeout))?;
        let mut answer = finished.into_answer(right);
        if !self.features.has(Feature::ExitCode) {
            answer.end = answer.end.map(|_| right);
        }
        Ok(answer)
    }

    fn translate(
        &self,
        command: &str,
        trial: &Trial,
        scratch: &Scratch,
    ) -> Result<Result<(), Symptom>> {
        scratch.write(SOURCE_NAME, &trial.source)?;
        let limit = trial.limit(self.compile_timeout);
        let finished = self.step(command, trial, scratch, trial.source.as_bytes(), limit)?;
        let symptom = |kind| Symptom::new(kind, finished.describe("the compiler"));
        let complaint = || complaint(&finished, &trial.source);
        Ok(Err(match finished.ending {
            Ending::Status(0) => return Ok(Ok(())),
            // The judge of 2026 knows no other way to reject.
            Ending::Status(2..) if self.reimu_runtime.is_some() => {
                symptom(Kind::CompilerCrash).signed(complaint())
            }
            // A Rust panic, or a signal. Abort is left out: it is how an exception rejects.
            Ending::Status(101 | 129..=133 | 135..=159) => {
                symptom(Kind::CompilerCrash).signed(complaint())
            }
            Ending::Status(_) => symptom(Kind::RejectsValid).signed(complaint()),
            Ending::TimedOut(_) => symptom(Kind::CompilerHang),
            Ending::Flooded => symptom(Kind::CompilerHang).signed("endless output"),
        }))
    }

    /// A compiler that is not told where to write may write anywhere, so then nothing is known.
    fn has_written_nothing(&self, scratch: &Scratch) -> Result<bool> {
        let is_told = self.compile.iter().any(|it| it.contains("{exe}") || it.contains("{tmp}"));
        let is_ours = |name| name == SOURCE_NAME || SUPPLIED.iter().any(|file| name == file.name);
        let is_output = |file: fs::DirEntry| {
            !is_ours(file.file_name()) && file.metadata().is_ok_and(|file| file.len() > 0)
        };
        Ok(is_told && !fs::read_dir(&scratch.folder)?.flatten().any(is_output))
    }

    fn link(&self, trial: &Trial, scratch: &Scratch) -> Result<Result<(), Symptom>> {
        let Some(link) = &self.link else { return Ok(Ok(())) };
        let finished = self.step(link, trial, scratch, b"", self.compile_timeout)?;
        let symptom = || Symptom::new(Kind::BadAssembly, finished.describe("linking"));
        Ok(finished
            .succeeded()
            .then_some(())
            .ok_or_else(|| symptom().signed(complaint(&finished, &trial.source))))
    }

    fn step(
        &self,
        command: &str,
        trial: &Trial,
        scratch: &Scratch,
        input: &[u8],
        limit: Duration,
    ) -> Result<Finished> {
        for file in SUPPLIED.iter().filter(|file| command.contains(file.placeholder)) {
            scratch.write(file.name, (file.text)(trial))?;
        }
        let folder = self.path.parent().expect("an absolute file has a folder");
        scratch.run(&substitute(command, &scratch.folder), folder, input, limit)
    }
}

/// Fills in the placeholders in one pass, so that a path that looks like one stays as it is.
fn substitute(command: &str, folder: &Path) -> String {
    let mut values = vec![
        ("{src}", folder.join(SOURCE_NAME)),
        ("{exe}", folder.join(EXECUTABLE_NAME)),
        ("{tmp}", folder.to_owned()),
    ];
    values.extend(SUPPLIED.map(|file| (file.placeholder, folder.join(file.name))));
    let (mut script, mut rest) = (String::new(), command);
    while let Some(next) = rest.chars().next() {
        match values.iter().find(|(placeholder, _)| rest.starts_with(placeholder)) {
            Some((placeholder, path)) => {
                script += &quote(path);
                rest = &rest[placeholder.len()..];
            }
            None => {
                script.push(next);
                rest = &rest[next.len_utf8()..];
            }
        }
    }
    script
}

/// The gist of an error message: the first words that are not paths, numbers or words of the program.
fn complaint(finished: &Finished, source: &str) -> String {
    let is_boundary = |c: char| !c.is_alphanumeric() && c != '_';
    let in_source: BTreeSet<&str> = source.split(is_boundary).collect();
    let lines = || finished.errors.lines();
    let line = lines().find(|line| line.to_lowercase().contains("error")).or(lines().next());
    let words = line.unwrap_or_default().split_whitespace().filter(|word| !word.contains('/'));
    let words = words.map(|word| word.trim_end_matches([':', ',', '.']));
    // Keywords come and go as a program shrinks, so they never count.
    let is_telling = |word: &&str| {
        word.len() > 5
            && word.chars().all(char::is_alphabetic)
            && !in_source.contains(word)
            && !["return", "struct", "continue", "String"].contains(word)
    };
    words.filter(is_telling).take(4).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_become_single_words() {
        let script = substitute("cc {src} > {tmp}/a.s; echo ${HOME}", Path::new("/a b/{exe}"));
        assert_eq!(script, "cc '/a b/{exe}/program.rx' > '/a b/{exe}'/a.s; echo ${HOME}");
    }
}
