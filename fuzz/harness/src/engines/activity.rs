//! What the compiler did, for a campaign's counts of passes and rules.

use rxc::context::{Action, Context, Step};
use rxc::rules::RuleId;
use std::collections::BTreeSet;

#[derive(Default)]
pub(crate) struct Activity {
    /// The transformations, each of which cost fuel.
    pub steps: Vec<Step>,
    /// The rules that chose instructions, which cost none.
    pub selections: Vec<RuleId>,
    /// Those of the pass in focus.
    pub marks: BTreeSet<u32>,
}

impl Activity {
    pub(super) fn of(context: &Context) -> Activity {
        Activity {
            steps: context.steps().to_vec(),
            selections: context.selections().to_vec(),
            marks: BTreeSet::new(),
        }
    }

    pub fn append(&mut self, mut other: Activity) {
        self.steps.append(&mut other.steps);
        self.selections.append(&mut other.selections);
        self.marks.append(&mut other.marks);
    }

    /// The rule of every rewrite and every selection.
    pub fn rules(&self) -> impl Iterator<Item = RuleId> {
        let rewrites = self.steps.iter().filter_map(|step| match step.action {
            Action::Rule(rule) => Some(rule),
            Action::Named(_) => None,
        });
        rewrites.chain(self.selections.iter().copied())
    }
}
