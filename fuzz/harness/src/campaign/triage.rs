//! From a failure to a finding, old or new.

use super::Runner;
use crate::draw::Recipe;
use crate::findings::{Finding, replay_command};
use crate::reduce::{Diagnosis, diagnose};
use crate::syntax::Constructs;
use crate::trial::{Engine, Failure, Kind, Trial};
use anyhow::Result;
use std::time::{Duration, Instant};

const REDUCTION_LIMIT: Duration = Duration::from_secs(120);
/// How far a reduction on our own compiler may run past the campaign's end.
const GRACE: Duration = Duration::from_secs(5);

/// Whether only the reduced program can tell which bug this is.
fn is_opaque(failure: &Failure) -> bool {
    failure.engine == Engine::Subject && failure.kind() != Kind::AcceptsInvalid
}

impl Runner<'_> {
    /// Where the summary has this failure's finding already.
    pub(super) fn position_of(&self, failure: &Failure) -> Option<usize> {
        let id = Finding::id_of(failure);
        self.summary.findings.iter().position(|finding| finding.id == id)
    }

    /// Where the summary has a subject's finding of this kind whose constructs are all among these.
    fn position_within(&self, failure: &Failure, present: &Constructs) -> Option<usize> {
        let findings = self.summary.findings.iter().enumerate();
        let alike = findings.filter(|(_, it)| it.kind == failure.kind());
        let sizes = alike.filter_map(|(position, it)| {
            let constructs = it.constructs.as_ref().filter(|known| known.is_within(present))?;
            Some((constructs.len(), position))
        });
        sizes.max().map(|(_, position)| position)
    }

    pub(super) fn triage(
        &mut self,
        trial: &Trial,
        failure: &Failure,
        origin: Option<Recipe>,
    ) -> Result<()> {
        if let Some(position) = self.position_of(failure) {
            self.summary.findings[position].count += 1;
            return Ok(());
        }
        let start = Instant::now();
        let grace = if self.pool.setup.subject.is_some() { Duration::ZERO } else { GRACE };
        let limit = start + REDUCTION_LIMIT;
        let deadline = self.deadline().map_or(limit, |end| limit.min(end + grace));
        self.progress.announce(format!("reducing {} in {}", failure.kind(), failure.culprit));
        let Diagnosis { reduced, mut failure, evidence } =
            diagnose(self.pool, trial, failure, self.patience, deadline)?;
        self.longest_reduction = self.longest_reduction.max(start.elapsed());

        let mut constructs =
            is_opaque(&failure).then(|| Constructs::of(&reduced.trial.source, trial.edition));
        let alike = constructs.as_ref().and_then(|present| self.position_within(&failure, present));
        if constructs.take_if(|_| !reduced.is_minimal).is_some() {
            failure.culprit = "subject, on unreduced code".to_owned();
        } else if let Some(present) = &constructs {
            failure.culprit = format!("subject, on {present}");
        }
        if let Some(position) = self.position_of(&failure).or(alike) {
            self.summary.findings[position].count += 1;
            return Ok(());
        }

        let id = Finding::id_of(&failure);
        let path = Finding::folder_of(&id).join("reduced.rx");
        let finding = Finding {
            command: replay_command(
                &self.folder.path.join(&path),
                failure.engine,
                &self.pool.setup,
            ),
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
            constructs,
            origin,
        };
        finding.write_folder(&self.folder.path, trial, &reduced.trial, &evidence)?;
        self.progress.announce(&finding);
        self.summary.findings.push(finding);
        Ok(())
    }
}
