//! Checking cases from disk.

use super::Case;
use crate::pool::Pool;
use crate::trial::{Engine, Expect, Kind, Trial, Verdict};
use anyhow::{Result, ensure};
use rxc::target::Target;
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;

#[derive(Serialize)]
pub(crate) struct Replayed {
    cases: usize,
    passed: usize,
    pub failed: usize,
    /// One for each case and target.
    results: Vec<Outcome>,
}

#[derive(Serialize)]
struct Outcome {
    name: String,
    target: String,
    /// `run`, `accept` or `reject`.
    expect: &'static str,
    verdict: &'static str,
    kind: Option<Kind>,
    culprit: Option<String>,
    detail: Option<String>,
    /// The outside checks that could not be made, and why.
    skipped: Vec<String>,
}

/// Checks each case under `paths` on its own target, or else on each of `targets`.
pub(crate) fn replay(
    pool: &Pool,
    paths: &[PathBuf],
    targets: &[Target],
    engines: &[Engine],
) -> Result<Replayed> {
    let mut trials: Vec<(String, Trial)> = Vec::new();
    let mut cases = 0;
    for path in paths {
        let found = Case::find(path)?;
        ensure!(!found.is_empty(), "{} holds no .rx file", path.display());
        cases += found.len();
        for found in found {
            let case = Case::load_under(path, &found, pool.setup.edition)?;
            let targets = &targets[..if case.target.is_some() { 1 } else { targets.len() }];
            let name = found.display().to_string();
            trials
                .extend(targets.iter().map(|&target| (name.clone(), case.trial(target, engines))));
        }
    }
    let check = |number: u64| {
        let (name, trial) = &trials[number as usize];
        let mut checked = pool.check(trial)?;
        if checked.verdict == Verdict::Passed {
            checked.skipped.extend(pool.setup.subject.iter().flat_map(|it| it.left_out(trial)));
        }
        let (verdict, kind, culprit, detail) = match checked.verdict {
            Verdict::Passed => ("passed", None, None, None),
            Verdict::Unfit(reason) => ("failed", None, None, Some(reason)),
            Verdict::Failed(failure) => {
                pool.confirm_reference(trial, &failure)?;
                let detail = format!("{}: {}", failure.engine, failure.symptom.detail);
                ("failed", Some(failure.kind()), Some(failure.culprit), Some(detail))
            }
        };
        let (name, target) = (name.clone(), trial.target.to_string());
        anyhow::Ok(Outcome {
            name,
            target,
            expect: match trial.expect {
                Expect::Rejected => "reject",
                Expect::Compiles => "accept",
                Expect::Runs { .. } | Expect::Unknown => "run",
            },
            verdict,
            kind,
            culprit,
            detail,
            skipped: checked.skipped,
        })
    };
    let results = pool.in_order(trials.len() as u64, check, Result::is_err);
    let results = results.into_iter().collect::<Result<Vec<_>>>()?;
    let by_case = results.chunk_by(|a, b| a.name == b.name);
    let failed = by_case.filter(|runs| runs.iter().any(|run| run.detail.is_some())).count();
    Ok(Replayed { cases, passed: cases - failed, failed, results })
}

impl fmt::Display for Replayed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for Outcome { name, target, kind, culprit, detail, skipped, .. } in &self.results {
            skipped.iter().try_for_each(|why| writeln!(f, "skipped {name} ({target}): {why}"))?;
            let Some(detail) = detail else { continue };
            write!(f, "FAILED {name} ({target})")?;
            if let (Some(kind), Some(culprit)) = (kind, culprit) {
                write!(f, ": {kind} in {culprit}")?;
            }
            writeln!(f, "\n    {}", detail.trim_end().replace('\n', "\n    "))?;
        }
        let cases = || self.results.chunk_by(|a, b| a.name == b.name);
        let count = |expect| cases().filter(|runs| runs[0].expect == expect).count();
        let [run, accept, reject] = ["run", "accept", "reject"].map(count);
        if accept + reject > 0 {
            writeln!(f, "{run} to run, {accept} only to compile, {reject} to reject")?;
        }
        write!(f, "{} of {} cases passed", self.passed, self.cases)
    }
}
