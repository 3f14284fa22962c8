//! What a nightly run adds to a report besides campaigns: proofs, code quality and other steps.

use crate::host::read_json;
use crate::trial::excerpt;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// Cycle counts are exact, so this only keeps trifles out of the verdict.
const SLOWER: f64 = 1.01;

#[derive(Default)]
pub(crate) struct Extras {
    pub(super) proofs: Vec<Proof>,
    pub(super) programs: Vec<Program>,
    pub(super) steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Proofs {
    results: Vec<Proof>,
}

#[derive(Deserialize)]
pub(super) struct Proof {
    pub name: String,
    pub verdict: String,
}

#[derive(Deserialize)]
struct Quality {
    programs: Vec<Program>,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Program {
    pub name: String,
    pub cycles: u64,
    pub llvm: Reference,
    /// The earlier count, if it was clearly lower.
    #[serde(skip_deserializing)]
    pub faster_before: Option<u64>,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Reference {
    cycles: u64,
}

#[derive(Serialize)]
pub(super) struct Step {
    name: String,
    status: i32,
    seconds: f64,
    /// The end of its log, if it failed.
    diagnosis: String,
}

impl Extras {
    pub fn load(
        proofs: &Option<PathBuf>,
        quality: &Option<PathBuf>,
        earlier_quality: &Option<PathBuf>,
        steps: &Option<PathBuf>,
    ) -> Result<Extras> {
        let programs_of = |path: &Option<PathBuf>| {
            let quality = path.as_deref().map(read_json::<Quality>).transpose()?;
            anyhow::Ok(quality.map_or(Vec::new(), |quality| quality.programs))
        };
        let (mut programs, earlier) = (programs_of(quality)?, programs_of(earlier_quality)?);
        for program in &mut programs {
            let before = earlier.iter().find(|it| it.name == program.name).map(|it| it.cycles);
            program.faster_before = before.filter(|&it| program.cycles as f64 > it as f64 * SLOWER);
        }
        let proofs = proofs.as_deref().map(read_json::<Proofs>).transpose()?;
        Ok(Extras {
            proofs: proofs.map_or(Vec::new(), |proofs| proofs.results),
            programs,
            steps: steps.as_deref().map(read_steps).transpose()?.unwrap_or_default(),
        })
    }

    pub(super) fn problems(&self) -> Vec<String> {
        let failed = self.steps.iter().filter(|step| step.status != 0);
        let unproved = self.proofs.iter().filter(|proof| proof.verdict != "proved");
        let slower =
            self.programs.iter().filter_map(|Program { name, cycles, faster_before, .. }| {
                Some(format!("{name} is slower: {cycles} cycles, up from {}", (*faster_before)?))
            });
        let failed = failed.map(|step| format!("the step \"{}\" failed", step.name));
        let unproved = unproved.map(|proof| format!("rule {} is {}", proof.name, proof.verdict));
        failed.chain(unproved).chain(slower).collect()
    }
}

fn read_steps(path: &Path) -> Result<Vec<Step>> {
    let text = rxc::source::read_file(path, 1 << 20).with_context(|| path.display().to_string())?;
    let parse = |line: &str| {
        let mut fields = line.split('\t').map(str::trim);
        let name = fields.next()?.to_owned();
        let (status, seconds) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        let log = fields.next().filter(|_| status != 0).map(|log| path.with_file_name(log));
        Some(Step {
            name,
            status,
            seconds,
            diagnosis: log.as_deref().map(tail).unwrap_or_default(),
        })
    };
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let expected =
        |number: u32| format!("{}:{number}: expected name, status and seconds", path.display());
    lines.map(|(line, number)| parse(line).with_context(|| expected(number))).collect()
}

fn tail(log: &Path) -> String {
    let bytes = std::fs::read(log).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<String> =
        text.lines().rev().take(40).map(|it| excerpt(it.as_bytes(), 400)).collect();
    lines.into_iter().rev().collect::<Vec<_>>().join("\n")
}
