//! What checks count for.

use crate::engines::Activity;
use rustc_hash::FxHashMap;
use rxc::rules::RuleSet;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Counts that add up over programs and over shards.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub programs: u64,
    pub tokens: u64,
    pub discarded: u64,
    pub statements: u64,
    pub executed_statements: u64,
    pub dead_code_variants: u64,
    pub invalid_variants: u64,
    /// The checks that an outside reference could not make, by reason.
    pub skipped: BTreeMap<String, u64>,
    /// The number of transformations by each pass and back-end stage.
    pub passes: BTreeMap<String, u64>,
    pub rules: BTreeMap<String, u64>,
}

impl Tally {
    pub fn add(&mut self, other: Tally) {
        self.programs += other.programs;
        self.tokens += other.tokens;
        self.discarded += other.discarded;
        self.statements += other.statements;
        self.executed_statements += other.executed_statements;
        self.dead_code_variants += other.dead_code_variants;
        self.invalid_variants += other.invalid_variants;
        for (total, part) in [
            (&mut self.skipped, other.skipped),
            (&mut self.passes, other.passes),
            (&mut self.rules, other.rules),
        ] {
            part.into_iter().for_each(|(name, count)| *total.entry(name).or_default() += count);
        }
    }

    pub fn count(&mut self, activity: &Activity, rules: &RuleSet) {
        let mut by_pass = FxHashMap::<&str, u64>::default();
        let mut by_rule = vec![0; rules.iter().len()];
        for run in activity.steps.chunk_by(|a, b| std::ptr::eq(a.pass, b.pass)) {
            *by_pass.entry(run[0].pass).or_default() += run.len() as u64;
        }
        activity.rules().for_each(|rule| by_rule[rule.index()] += 1);
        self.passes.extend(by_pass.into_iter().map(|(name, count)| (name.to_owned(), count)));
        for (rule, count) in rules.iter().zip(by_rule).filter(|&(_, count)| count > 0) {
            *self.rules.entry(rule.name.clone()).or_default() += count;
        }
    }
}
