//! What comes before the first program: trying the known findings again.

use super::Runner;
use crate::findings::Ledger;
use crate::trial::{Trial, Verdict};
use anyhow::Result;
use rxc::opt::{PASSES, Pass};

impl Runner<'_> {
    pub(super) fn prepare(&mut self) -> Result<()> {
        self.forget_preparation();
        let rules = self.pool.setup.rule_set()?;
        let idle = |name: &str| (name.to_owned(), 0);
        self.summary.tally.rules = rules.iter().map(|rule| idle(&rule.name)).collect();
        self.summary.tally.passes = PASSES.iter().map(|pass: &Pass| idle(pass.name)).collect();
        if self.summary.shards[0].index == 1 {
            self.retry_known()?;
        }
        self.pool.heed_interruption()?;
        self.summary.prepared = true;
        self.save()
    }

    /// An unfinished preparation is done again, so a campaign that resumes counts nothing twice.
    pub(super) fn forget_preparation(&mut self) {
        self.summary.findings = Ledger::default();
        self.summary.fixed.clear();
        self.summary.unsupported.clear();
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
