//! `rxfuzz reduce`.

use super::Additions;
use super::arguments::Reduce;
use super::options::{GENERATED_TIMEOUT, Probed, named};
use crate::cases::{Case, Destination};
use crate::host::{note, say};
use crate::reduce::{Diagnosis, Shown, diagnose, is_artifact, pursue, reduce_text, reproduce};
use crate::shrink_ir::shrink_ir;
use crate::trial::{Engine, Failure, GENERATED_STEPS, Trial};
use anyhow::{Context, Result, bail};
use std::fs;
use std::path::Path;
use std::time::Instant;

const SUBJECT_RUNS: usize = 20;

pub(super) fn reduce(arguments: &Reduce, additions: &Additions) -> Result<()> {
    let output = arguments.output.as_deref().filter(|&path| path != Path::new("-"));
    let destination = output.map(Destination::claim).transpose()?;
    let probed = arguments.checks.start(GENERATED_TIMEOUT, additions)?;
    let (shown, failure) = find_failure(arguments, &probed, additions)?;
    note(&failure);
    let (Probed { pool, patience, .. }, deadline) = (probed, Instant::now() + arguments.time);
    let tell = |before: &str, after: &str, is_minimal: bool| {
        let rest = if is_minimal { "" } else { "; the reduction did not finish" };
        note(format!("from {} lines to {}{rest}", before.lines().count(), after.lines().count()));
    };
    match shown {
        Shown::Text(reading, text) => {
            let reduced = reduce_text(&pool, reading, &text, &failure, deadline)?;
            tell(&text, &reduced, Instant::now() < deadline && !pool.is_interrupted());
            match output {
                Some(path) => fs::write(path, reduced).with_context(named(path))?,
                None => say(reduced.trim_end())?,
            }
        }
        Shown::Trial(trial) => {
            // A failure of the reference interpreter leaves nothing else to limit a candidate's steps.
            let steps =
                if failure.engine == Engine::Reference { GENERATED_STEPS } else { trial.steps };
            let trial = Trial {
                steps,
                portable: pool.setup.subject.as_ref().is_some_and(|it| !it.takes_batches()),
                ..*trial
            };
            let smaller = shrink_ir(&pool, &trial, &failure, patience, deadline)?;
            let Diagnosis { reduced, .. } = match failure.engine {
                Engine::Subject => pursue(&pool, &trial, &failure, patience, deadline)?,
                _ => diagnose(&pool, &smaller, &failure, patience, deadline)?,
            };
            tell(&trial.source, &reduced.trial.source, reduced.is_minimal);
            let case = Case::from(&reduced.trial);
            match destination {
                Some(destination) => destination.write(&case)?,
                None => {
                    note(format!("input: {:?}", String::from_utf8_lossy(&case.input)));
                    say(case.text().trim_end())?;
                }
            }
        }
    }
    pool.heed_interruption()
}

fn find_failure(
    Reduce { file, checks, .. }: &Reduce,
    Probed { pool, engines, .. }: &Probed,
    additions: &Additions,
) -> Result<(Shown, Failure)> {
    let (contents, name) = (fs::read(file).with_context(named(file))?, file.display());
    if is_artifact(file, &contents) {
        let hint = match additions.mode {
            Some(_) => String::new(),
            None => format!(
                "\nIf it takes a debug assertion, an overflow check, or a pass or rule of the target, \
                 let the target reduce it:\n  cargo fuzz run -s none TARGET {name} -- reduce"
            ),
        };
        let found = reproduce(pool, file, &contents, additions.mode)?;
        return found.with_context(|| {
            format!("{name}, read as a fuzz target's input, does not fail{hint}")
        });
    }
    let case = Case::load(file, pool.setup.edition)?;
    // A subject may fail only sometimes.
    let targets = checks.targets(pool);
    let runs = if pool.setup.subject.is_some() { SUBJECT_RUNS } else { targets.len() };
    for target in targets.into_iter().cycle().take(runs) {
        let trial = case.trial(target, engines);
        if let Some(failure) = pool.check(&trial)?.verdict.into_failure() {
            pool.confirm_reference(&trial, &failure)?;
            return Ok((Shown::Trial(trial.into()), failure));
        }
    }
    bail!("{name} does not fail, so there is nothing to reduce")
}
