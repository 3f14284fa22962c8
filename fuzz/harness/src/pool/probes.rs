//! Making sure that an outside program works at all, before anything is blamed on its word.

use super::{Interrupted, Pool};
use crate::references::require_tools;
use crate::trial::{Engine, Failure, Trial};
use anyhow::{Result, bail};
use rxc::Edition;
use rxc::target::Target;
use rxgen::Probe;
use std::time::{Duration, Instant};

/// Our own compiler takes about a millisecond over a candidate.
const OWN_PATIENCE: Duration = Duration::from_millis(100);

impl Pool {
    /// Makes sure that a subject, if there is one, can handle a trivial program. Returns a time limit
    /// that is ample for each step of a small one.
    pub fn probe_subject(&self) -> Result<Duration> {
        self.probe_subject_within(4)
    }

    /// A noisy machine gets several `attempts`.
    fn probe_subject_within(&self, attempts: u32) -> Result<Duration> {
        let Some(subject) = &self.setup.subject else { return Ok(OWN_PATIENCE) };
        let probe = Probe::trivial(subject.edition);
        let trial = Trial::of_probe(probe, Engine::Subject, subject.edition, subject.target);
        let start = Instant::now();
        let Some(failure) = self.check(&trial)?.verdict.into_failure() else {
            return Ok(4 * start.elapsed() + Duration::from_millis(200));
        };
        if attempts > 1 && start.elapsed() < Duration::from_secs(5) {
            return self.probe_subject_within(attempts - 1);
        }
        bail!(
            "the subject fails on a trivial program; check the commands in {}\n{}: {}\n\nThe program:\n{}",
            subject.path.display(),
            failure.kind(),
            failure.symptom.detail,
            trial.source.trim_end()
        );
    }

    /// Makes sure that each outside reference among `engines` can handle a trivial program.
    pub fn probe_references(&self, engines: &[Engine], targets: &[Target]) -> Result<()> {
        require_tools(engines)?;
        for &engine in engines.iter().filter(|engine| engine.is_reference()) {
            // rustc builds for the host.
            for &target in targets.iter().take(if engine == Engine::Rustc { 1 } else { usize::MAX })
            {
                self.probe_reference(engine, self.setup.edition, target)?;
            }
        }
        Ok(())
    }

    /// Fails if a reference that has just disagreed fails on a trivial program too. It may have
    /// broken since the start, or lack only this trial's edition or ISA.
    pub fn confirm_reference(&self, trial: &Trial, failure: &Failure) -> Result<()> {
        match failure.engine.is_reference() {
            true => self.probe_reference(failure.engine, trial.edition, trial.target),
            false => Ok(()),
        }
    }

    /// Whether there is a rustc that can judge programs like this one.
    pub fn has_rustc_for(&self, trial: &Trial) -> Result<bool> {
        let probed = require_tools(&[Engine::Rustc])
            .and_then(|()| self.probe_reference(Engine::Rustc, trial.edition, trial.target));
        match probed {
            Err(error) if error.is::<Interrupted>() => Err(error),
            _ => Ok(probed.is_ok()),
        }
    }

    fn probe_reference(&self, engine: Engine, edition: Edition, target: Target) -> Result<()> {
        // With no pass, so that no bug of the optimizer stands in the way.
        let trial = Trial::of_probe(Probe::trivial(edition), engine, edition, target);
        let failure =
            self.check(&Trial { passes: Some(Vec::new()), ..trial })?.verdict.into_failure();
        // Bytes that differ from those of a working assembler are the encoder's fault.
        match failure.filter(|it| it.engine == engine && it.symptom.signature != "encoding") {
            Some(Failure { symptom, .. }) => {
                let need = if engine == Engine::Rustc { "; it must be 1.72 or later" } else { "" };
                bail!(
                    "{engine} does not work here: it fails on a trivial program{need}\n{}",
                    symptom.detail
                )
            }
            None => Ok(()),
        }
    }
}
