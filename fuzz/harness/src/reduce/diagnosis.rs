//! A failure, reduced and then put to every engine.

use super::{Reduced, reduce};
use crate::pool::Pool;
use crate::trial::{Engine, Evidence, Expect, Failure, Kind, Trial};
use anyhow::Result;
use std::time::{Duration, Instant};

/// A failure, reduced and explained.
pub(crate) struct Diagnosis {
    /// With the right answer as its expectation.
    pub reduced: Reduced,
    pub failure: Failure,
    pub evidence: Evidence,
}

pub(crate) fn diagnose(
    pool: &Pool,
    trial: &Trial,
    failure: &Failure,
    patience: Duration,
    deadline: Instant,
) -> Result<Diagnosis> {
    explain(pool, trial, failure, reduce(pool, trial, failure, patience, deadline, None)?, patience)
}

pub(super) fn explain(
    pool: &Pool,
    trial: &Trial,
    failure: &Failure,
    mut reduced: Reduced,
    patience: Duration,
) -> Result<Diagnosis> {
    let short = Trial { patience: Some(patience), ..reduced.trial.clone() };
    let mut engines = trial.engines.clone();
    engines.extend(short.engines.iter().filter(|engine| !trial.engines.contains(engine)));
    let mut explained = pool.explain(&Trial { engines, ..short.clone() })?;
    if explained.evidence.answers.is_empty() {
        // The failure takes its worker with it, so only the reference can answer.
        explained.evidence = pool.explain(&Trial { engines: Vec::new(), ..short })?.evidence;
    }
    let judge = if failure.engine == Engine::Reference { Engine::Rustc } else { Engine::Reference };
    let truth = explained.evidence.answers.iter().find(|(engine, _)| *engine == judge);
    if reduced.trial.expect == Expect::Unknown {
        reduced.trial.expect = match truth.map(|(_, answer)| (answer, &answer.end)) {
            _ if failure.kind() == Kind::AcceptsInvalid => Expect::Rejected,
            Some((answer, &Ok(code))) => Expect::answer(answer.output.clone(), code),
            _ => Expect::Unknown,
        };
    }
    let is_timed = matches!(failure.kind(), Kind::Hang | Kind::CompilerHang);
    let on_reduced =
        explained.verdict.into_failure().filter(|it| it.resembles(failure) && !is_timed);
    let failure = on_reduced.unwrap_or_else(|| failure.clone());
    Ok(Diagnosis { reduced, failure, evidence: explained.evidence })
}
