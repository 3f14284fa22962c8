//! Programs with one mistake. A subject that accepts them has one bug for each rule that it does not check.

use super::{Hunt, Suspect};
use crate::draw::Plan;
use crate::reduce::Pattern;
use crate::trial::{Expect, Kind};
use anyhow::Result;
use rxgen::Prohibition;

/// Each rule with its special cases, the first last.
pub(super) fn agenda(plan: &Plan) -> Vec<Vec<Prohibition>> {
    let mut rules = Prohibition::all(plan.edition);
    rules
        .iter_mut()
        .for_each(|rule| rule.samples.retain(|it| plan.features.usable().includes(it.needs)));
    rules.chunk_by(|_, next| next.within.is_some()).rev().map(Vec::from).collect()
}

impl Hunt<'_, '_> {
    pub(super) fn try_mistakes(&self, rules: &[Prohibition]) -> Result<()> {
        // The finding of the general rule, which covers its special cases.
        let mut general: Option<String> = None;
        for rule in rules {
            let mut found = general.clone();
            for sample in &rule.samples {
                let (trial, checked) = self.ask(&self.trial_of(sample, Expect::Rejected))?;
                self.state().effort().samples += 1;
                let Some(failure) = checked.verdict.into_failure() else { continue };
                let suspect = Suspect { trial, failure, forms: None, origin: None, sightings: 1 };
                match &found {
                    _ if suspect.failure.kind() != Kind::AcceptsInvalid => {
                        self.state().add_suspect(suspect)
                    }
                    Some(id) => {
                        self.state().runner.summary.findings.extend(id, 1, mark_of(&suspect))
                    }
                    None => found = self.report_mistake(suspect, Some(rule.mistake))?,
                }
            }
            general = general.or(found.filter(|_| rule.within.is_none()));
        }
        Ok(())
    }
}

/// What an invalid program has in place of a pattern: our own message about it.
pub(super) fn mark_of(suspect: &Suspect) -> Pattern {
    Pattern::from_iter([&suspect.failure.culprit])
}
