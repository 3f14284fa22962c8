//! The commands of the build that holds the mutants, with some of those switched on.

use crate::plant::Mutant;
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// The engine that runs the executable of `-O0`.
const UNOPTIMIZED: &str = "native";

pub struct Commands {
    pub folder: PathBuf,
    pub seed: u64,
    /// Each command may replace what the last one left here.
    pub scratch: tempfile::TempDir,
}

#[derive(Deserialize)]
pub struct Summary {
    pub position: u64,
    pub cpu_seconds: f64,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Deserialize)]
pub struct Finding {
    pub kind: String,
    pub culprit: String,
    pub engine: String,
    pub reduced: PathBuf,
    pub reduced_lines: usize,
    pub fully_reduced: bool,
}

impl Commands {
    /// A mutant may keep the compiler from ending, so `command` gets this many seconds of CPU time.
    fn run(&self, on: &[&Mutant], seconds: u32, command: &str, arguments: &str) -> Result<Output> {
        let numbers: Vec<String> = on.iter().map(|it| it.number.to_string()).collect();
        Command::new("prlimit")
            .args([&format!("--cpu={seconds}"), "--core=0", "--as=17179869184"])
            .arg(self.folder.join(command))
            .args(arguments.split(' '))
            .env("RX_MUTANTS", numbers.join(","))
            .current_dir(self.scratch.path())
            .output()
            .context("cannot run prlimit")
    }

    /// The first `count` programs of a plain campaign, on one core.
    pub fn campaign(
        &self,
        on: &[&Mutant],
        edition: &str,
        count: u64,
        stops: bool,
    ) -> Result<Summary> {
        let out = self.scratch.path().join("out");
        if out.exists() {
            fs::remove_dir_all(&out)?;
        }
        let stop = if stops { " --stop-at-first" } else { "" };
        let arguments = format!(
            "run --seed {} --edition {edition} --count {count} --jobs 1 --compile-timeout 1s --out out{stop}",
            self.seed
        );
        let output = self.run(on, 86_400, "rxfuzz", &arguments)?;
        ensure!(
            matches!(output.status.code(), Some(0 | 1)),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(serde_json::from_slice(&fs::read(out.join("summary.json"))?)?)
    }

    /// Whether this mutant alone fails on the program of a finding of the last campaign.
    pub fn shows(&self, mutant: &Mutant, finding: &Finding) -> Result<bool> {
        let extension = finding.reduced.extension().unwrap_or_default();
        let case = Path::new("out")
            .join(&finding.reduced)
            .with_file_name("original")
            .with_extension(extension);
        let arguments = format!("replay {} --jobs 1 --compile-timeout 1s", case.display());
        Ok(self.run(&[mutant], 60, "rxfuzz", &arguments)?.status.code() == Some(1))
    }

    /// A hash of the code of each of these programs, up to one on which the compiler dies.
    pub fn codes(&self, on: &[&Mutant], edition: &str, from: u64, to: u64) -> Result<Vec<String>> {
        let seconds = 2 + (to - from) as u32 / 50;
        let output =
            self.run(on, seconds, "rxfuzz", &format!("codes {} {edition} {from} {to}", self.seed))?;
        Ok(String::from_utf8(output.stdout)?.lines().map(String::from).collect())
    }

    /// The validator's status on a program of the campaign.
    pub fn validate(&self, mutant: &Mutant, edition: &str, index: u64) -> Result<Option<i32>> {
        let name = format!("{edition}-{index}");
        self.run(
            &[],
            60,
            "rxfuzz",
            &format!("codes {} {edition} {index} {} --out {name}.rx", self.seed, index + 1),
        )?;
        let mut files = ["rx", "ir"].into_iter().map(|it| format!("{name}.{it}"));
        let file = files
            .find(|it| self.scratch.path().join(it).exists())
            .context("no case was written")?;
        self.verify(mutant, Path::new(&file), true)
    }

    /// Whether the validator proves the executable that a finding of the last campaign shows wrong.
    pub fn proves(&self, mutant: &Mutant, finding: &Finding) -> Result<bool> {
        // The compiler's own checks also object to code that happens to be right.
        if !["wrong-output", "trap", "hang"].contains(&finding.kind.as_str()) {
            return Ok(false);
        }
        let case = Path::new("out").join(&finding.reduced);
        Ok(self.verify(mutant, &case, finding.engine != UNOPTIMIZED)? == Some(0))
    }

    /// Validates the mutant's step, with the target and the passes of the case.
    fn verify(&self, mutant: &Mutant, case: &Path, is_optimized: bool) -> Result<Option<i32>> {
        let step = match &mutant.passes[..] {
            _ if mutant.is_in_back_end() => {
                format!("compile --only backend -O{}", 2 * u8::from(is_optimized))
            }
            [pass] => format!("pass {pass}"),
            _ => "pass all".to_owned(),
        };
        let text = fs::read_to_string(self.scratch.path().join(case))?;
        let settings =
            text.lines().next().unwrap_or_default().split(' ').filter_map(|it| it.split_once('='));
        let flags: String = settings
            .filter(|it| it.0 == "target" || it.0 == "passes" && is_optimized)
            .map(|(key, value)| format!(" --{key} {value}"))
            .collect();
        let arguments = format!("{step} {} --timeout 100ms --jobs 1{flags}", case.display());
        Ok(self.run(&[mutant], 5, "rxverify", &arguments)?.status.code())
    }
}
