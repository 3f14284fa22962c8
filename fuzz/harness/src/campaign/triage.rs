//! From a failure to a finding, old or new.

use super::Runner;
use crate::cases::Case;
use crate::draw::Recipe;
use crate::findings::{Finding, Marks};
use crate::host::Shell;
use crate::reduce::{Diagnosis, diagnose};
use crate::shrink_ir::shrink_ir;
use crate::subjects::Inquest;
use crate::trial::{Engine, Failure, GENERATED_STEPS, Kind, Trial};
use anyhow::Result;
use rxc::target::Target;
use std::time::{Duration, Instant};

const REDUCTION_LIMIT: Duration = Duration::from_secs(120);
/// How far a reduction may run past the campaign's end.
const GRACE: Duration = Duration::from_secs(5);

impl Runner<'_> {
    pub(super) fn triage(
        &mut self,
        trial: &Trial,
        failure: &Failure,
        origin: Option<Recipe>,
    ) -> Result<()> {
        if self.summary.findings.count(&Finding::id_of(failure), 1) {
            return Ok(());
        }
        self.pool.confirm_reference(trial, failure)?;
        let limit = Instant::now() + REDUCTION_LIMIT;
        let deadline = self.deadline().map_or(limit, |end| limit.min(end + GRACE));
        let (finding, diagnosis) = self.investigate(trial, failure, deadline)?;
        self.file(Finding { origin, ..finding }, trial, &diagnosis)
    }

    /// Does again each reduction that a signal cut short, whatever is left of the campaign's time.
    pub(super) fn finish_reductions(&mut self) -> Result<()> {
        let waiting = self.summary.findings.iter().filter(|it| it.awaits_reduction());
        for earlier in waiting.cloned().collect::<Vec<_>>() {
            let plan = &self.summary.campaign.plan;
            let trial = Trial {
                portable: plan.is_portable(),
                steps: GENERATED_STEPS,
                thorough: earlier.kind == Kind::InvalidIr,
                ..earlier.original(&self.folder.path)?.trial(Target::RV64IM, &plan.engines)
            };
            // One that does not show again stays as it is.
            let failure = self.pool.check(&trial)?.verdict.into_failure();
            let Some(failure) = failure.filter(|it| it.kind() == earlier.kind) else { continue };
            let (finding, diagnosis) =
                self.investigate(&trial, &failure, Instant::now() + REDUCTION_LIMIT)?;
            self.pool.heed_interruption()?;
            let is_renamed = finding.id != earlier.id;
            let Finding { count, detect_seconds, origin, .. } = earlier.clone();
            self.summary.findings.remove(&earlier.id);
            self.file(Finding { count, detect_seconds, origin, ..finding }, &trial, &diagnosis)?;
            self.save()?;
            if is_renamed {
                earlier.remove_folder(&self.folder.path)?;
            }
        }
        Ok(())
    }

    /// Reduces and names a failure.
    fn investigate(
        &mut self,
        trial: &Trial,
        failure: &Failure,
        deadline: Instant,
    ) -> Result<(Finding, Diagnosis)> {
        let start = Instant::now();
        self.progress.announce(format!("reducing {} in {}", failure.kind(), failure.culprit));
        let trial = &shrink_ir(self.pool, trial, failure, self.patience, deadline)?;
        let diagnosis = diagnose(self.pool, trial, failure, self.patience, deadline)?;
        Ok((self.describe(&diagnosis, diagnosis.failure.culprit.clone(), start), diagnosis))
    }

    /// The finding of a failure whose reduction began at `start`.
    pub(super) fn describe(
        &self,
        diagnosis: &Diagnosis,
        culprit: String,
        start: Instant,
    ) -> Finding {
        let (reduced, failure) =
            (&diagnosis.reduced, Failure { culprit, ..diagnosis.failure.clone() });
        let id = Finding::id_of(&failure);
        let path = Case::from(&reduced.trial).path(&Finding::folder_of(&id).join("reduced.rx"));
        Finding {
            command: self.replayer.command(&self.folder.path.join(&path), &failure),
            known: self.known.contains(&id),
            id,
            kind: failure.kind(),
            culprit: failure.culprit,
            count: 1,
            reduced: path,
            engine: failure.engine,
            detail: failure.symptom.detail,
            detect_seconds: (start - self.start).as_secs_f64(),
            reduce_seconds: start.elapsed().as_secs_f64(),
            reduced_lines: reduced.trial.source.lines().count(),
            fully_reduced: reduced.is_minimal,
            reduction_ended: !self.pool.is_interrupted(),
            constructs: None,
            marks: Marks::default(),
            origin: None,
        }
    }

    pub(super) fn file(
        &mut self,
        finding: Finding,
        original: &Trial,
        diagnosis: &Diagnosis,
    ) -> Result<()> {
        if self.summary.findings.get(&finding.id).is_none() {
            let Diagnosis { reduced, evidence, failure } = diagnosis;
            let subject =
                self.pool.setup.subject.as_ref().filter(|_| failure.engine == Engine::Subject);
            let inquest =
                subject.map(|it| Inquest::new(it, &reduced.trial, failure, Shell::default()));
            let exhibits =
                inquest.map(|it| it.exhibits(&finding.culprit)).transpose()?.unwrap_or_default();
            finding.write_folder(
                &self.folder.path,
                original,
                (&reduced.trial, exhibits),
                evidence,
            )?;
            self.progress.announce(&finding);
        }
        self.summary.findings.enter(finding);
        Ok(())
    }
}
