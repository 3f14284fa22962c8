//! The findings of a campaign or a report. Only here is it decided whether two are one bug.

use super::Finding;
use crate::syntax::Constructs;
use crate::trial::{Engine, Failure, Kind, Trial};
use serde::{Deserialize, Serialize};

/// No two entries have one id.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Ledger(Vec<Finding>);

/// The name of a failure's bug, as well as a reduction can tell it.
pub(crate) struct Identity {
    pub culprit: String,
    pub constructs: Option<Constructs>,
}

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

    /// Nothing can be blamed inside a subject, so its bug is named by what its reduced program
    /// contains. It is an earlier bug of its kind if it has all the constructs of that. `unfinished`
    /// says why the program is not minimal, if it is not.
    pub fn identify(
        &self,
        failure: &Failure,
        reduced: &Trial,
        unfinished: Option<&str>,
    ) -> Identity {
        if failure.engine != Engine::Subject || failure.kind() == Kind::AcceptsInvalid {
            return Identity { culprit: failure.culprit.clone(), constructs: None };
        }
        let present = Constructs::of(&reduced.source, reduced.edition);
        let alike = self
            .iter()
            .filter(|it| it.kind == failure.kind())
            .filter_map(|it| it.constructs.as_ref().filter(|known| known.is_within(&present)));
        let constructs = alike.max_by_key(|known| known.len()).cloned();
        match (constructs, unfinished) {
            (None, Some(code)) => {
                Identity { culprit: format!("subject, on {code}"), constructs: None }
            }
            (earlier, _) => {
                let constructs = earlier.unwrap_or(present);
                Identity {
                    culprit: format!("subject, on {constructs}"),
                    constructs: Some(constructs),
                }
            }
        }
    }
}
