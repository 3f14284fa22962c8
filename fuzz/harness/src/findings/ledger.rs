//! The findings of a campaign or a report. Only here is it decided whether two are one bug.

use super::Finding;
use crate::reduce::{Forms, Pattern};
use serde::{Deserialize, Serialize};

/// No two entries have one id.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Ledger(Vec<Finding>);

impl std::ops::Deref for Ledger {
    type Target = [Finding];

    fn deref(&self) -> &[Finding] {
        &self.0
    }
}

impl Ledger {
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Finding> {
        self.0.iter_mut()
    }

    pub fn get(&self, id: &str) -> Option<&Finding> {
        self.0.iter().find(|finding| finding.id == id)
    }

    /// Adds `count` sightings to the finding `id`, and returns whether there is one.
    pub fn count(&mut self, id: &str, count: u64) -> bool {
        self.iter_mut().find(|it| it.id == id).map(|it| it.count += count).is_some()
    }

    /// Enters a finding, or adds its sightings to an earlier one of its bug. Returns whether it is
    /// the first.
    pub fn enter(&mut self, finding: Finding) -> bool {
        let Some(first) = self.0.iter_mut().find(|it| it.id == finding.id) else {
            self.0.push(finding);
            return true;
        };
        first.count += finding.count;
        first.known &= finding.known;
        false
    }

    pub fn remove(&mut self, id: &str) {
        self.0.retain(|finding| finding.id != id);
    }

    /// The earlier finding of a subject that is the same bug, given the `forms` of the later one's
    /// reduced program. A pattern that `is_wide` is in many programs by chance.
    pub fn same_bug(
        &self,
        later: &Finding,
        forms: Option<&Forms>,
        is_wide: impl Fn(&Pattern) -> bool,
    ) -> Option<&Finding> {
        self.get(&later.id)
            .or_else(|| self.iter().find(|earlier| earlier.covers(later, forms, &is_wide)))
    }

    /// Adds sightings to the finding `id`, and a pattern that leads to it.
    pub fn extend(&mut self, id: &str, count: u64, pattern: Pattern) {
        let Some(finding) = self.iter_mut().find(|it| it.id == id) else { return };
        finding.count += count;
        if finding.patterns().all(|known| *known != pattern) {
            finding.marks.other_constructs.push(pattern);
        }
    }
}
