//! What tells one bug of a subject from another.

use super::Finding;
use crate::reduce::{Forms, Pattern, Rate};
use crate::trial::{Kind, Symptom};
use serde::{Deserialize, Serialize};

/// All empty for a finding in our own compiler.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Marks {
    /// The lasting words of the subject's message, or the place of its crash.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub signature: String,
    /// Of several subjects, those that fail on the reduced program.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wrong: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rate: Option<Rate>,
    /// The level and the other flags that the reduced program needs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// The patterns of later programs that were taken for the same bug.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_constructs: Vec<Pattern>,
}

impl Finding {
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.constructs.iter().chain(&self.marks.other_constructs)
    }

    pub fn is_about_valid_code(&self) -> bool {
        self.kind != Kind::AcceptsInvalid
    }

    /// Whether the subject of this name is among the wrong ones.
    pub fn blames(&self, name: &str) -> bool {
        self.marks.wrong.is_empty() || self.marks.wrong.iter().any(|it| it == name)
    }

    /// Whether one bug could give both symptoms. Wrong code may print anything, die or hang.
    pub fn is_like(&self, symptom: &Symptom) -> bool {
        self.kind.is_at_run_time() && symptom.kind.is_at_run_time()
            || self.kind == symptom.kind
                && (!self.is_about_valid_code() || self.marks.signature == symptom.signature)
    }

    /// Whether a later finding, whose reduced program is valid if it has `forms`, is this bug again.
    pub(super) fn covers(
        &self,
        later: &Finding,
        forms: Option<&Forms>,
        is_wide: impl Fn(&Pattern) -> bool,
    ) -> bool {
        let symptom = Symptom::new(later.kind, "").signed(&later.marks.signature);
        let (Some(forms), Some(own)) = (forms, &later.constructs) else {
            return self.id == later.id;
        };
        let has_its_forms =
            self.patterns().any(|it| it == own || it.is_within(forms) && !is_wide(it));
        let has_one_cause = if symptom.is_located() {
            self.is_like(&symptom)
        } else if later.kind.is_at_run_time() {
            // There is no message to go by, and kin of kin would in the end be every program.
            let is_kin = self.constructs.iter().any(|it| it.is_kin(own));
            self.is_like(&symptom) && (has_its_forms || is_kin)
        } else {
            // A form that is not understood gets another message in each place.
            let is_near = |it: &Pattern| {
                it.meets(own) || self.is_like(&symptom) && (it.is_kin(own) || it.shares_a_head(own))
            };
            self.kind == later.kind && (has_its_forms || self.patterns().any(is_near))
        };
        self.id == later.id || self.marks.wrong == later.marks.wrong && has_one_cause
    }
}
