//! What comes before the first program: probing a subject, and trying the known findings again.

use super::Runner;
use crate::findings::Ledger;
use crate::subjects::Subject;
use crate::trial::{Engine, Kind, Trial, Verdict};
use anyhow::Result;
use rxc::opt::{PASSES, Pass};
use rxgen::Feature;

impl Runner<'_> {
    /// Nothing is saved until all is done, so a campaign that resumes counts nothing twice.
    pub(super) fn prepare(&mut self) -> Result<()> {
        self.summary.findings = Ledger::default();
        self.summary.fixed.clear();
        self.summary.unsupported.clear();
        match &self.pool.setup.subject {
            Some(subject) => self.probe_features(subject)?,
            None => {
                let rules = self.pool.setup.rule_set()?;
                let idle = |name: &str| (name.to_owned(), 0);
                self.summary.tally.rules = rules.iter().map(|rule| idle(&rule.name)).collect();
                self.summary.tally.passes =
                    PASSES.iter().map(|pass: &Pass| idle(pass.name)).collect();
            }
        }
        if self.summary.shards[0].index == 1 {
            self.retry_known()?;
        }
        self.pool.heed_interruption()?;
        self.summary.prepared = true;
        self.save()
    }

    /// A feature whose probe fails is left out. Unless the probe was merely rejected, it is also a
    /// finding, which the first shard enters for all.
    fn probe_features(&mut self, subject: &Subject) -> Result<()> {
        let wanted = self.summary.campaign.plan.features;
        let features: Vec<Feature> = wanted.iter().collect();
        let probe = |number: u64| {
            let probe = features[number as usize].probe(subject.edition);
            let trial = Trial::of_probe(probe, Engine::Subject, subject.edition, subject.target);
            self.pool.check(&trial).map(|checked| (trial, checked.verdict.into_failure()))
        };
        let results = self.pool.in_order(features.len() as u64, probe, Result::is_err);
        let mut usable = wanted;
        for (feature, result) in features.into_iter().zip(results) {
            let (trial, failure) = result?;
            if !feature.requires().iter().all(|&required| usable.has(required)) {
                usable = usable.without(feature);
            } else if let Some(failure) = failure {
                usable = usable.without(feature);
                let reason = format!("{}: {}", failure.kind(), failure.symptom.detail);
                self.summary.unsupported.insert(feature.name().to_owned(), reason);
                let is_absent = failure.kind() == Kind::RejectsValid
                    || failure.symptom.signature == Subject::EMPTY
                    || (feature == Feature::ExitCode && failure.kind() == Kind::WrongOutput);
                if !is_absent && self.summary.shards[0].index == 1 {
                    self.triage(&trial, &failure, None)?;
                }
            }
        }
        Ok(())
    }

    /// A known finding is fixed only if its case passes, and not because no program came upon it.
    fn retry_known(&mut self) -> Result<()> {
        let plan = &self.summary.campaign.plan;
        let target = plan.target.unwrap_or(rxc::target::Target::RV64IM);
        let cases = self.known.cases(&plan.engines);
        let trials: Vec<(String, Trial)> =
            cases.map(|(id, case)| (id.to_owned(), case.trial(target, &plan.engines))).collect();
        for (id, trial) in trials {
            let checked = self.pool.check(&trial)?;
            match checked.verdict {
                Verdict::Failed(failure) => self.triage(&trial, &failure, None)?,
                Verdict::Passed if checked.skipped.is_empty() => self.summary.fixed.push(id),
                Verdict::Passed | Verdict::Unfit(_) => {}
            }
        }
        Ok(())
    }
}
