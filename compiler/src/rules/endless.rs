//! Notices when users' rules never finish with an instruction or a node.
//!
//! Whether rules end cannot be decided, so the rewrites that one instruction sets off have a
//! ration, which no sensible set of rules comes near. Cycles and growth both use it up.

use super::{RuleId, RuleSet};

/// How many operations users' rules may build for one instruction or node.
pub(crate) const MOST_OPERATIONS: usize = 1000;

/// Rules that kept rewriting their own results. The compilation undid that, and went on without the
/// users' rules among them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EndlessRewriting {
    /// The pass that applied them.
    pub pass: &'static str,
    /// The rules, those of users first. There is at least one of those.
    pub rules: Vec<RuleId>,
}

impl EndlessRewriting {
    /// A sentence that names each rule and its place, where `rules` are those of the compilation.
    pub fn describe(&self, rules: &RuleSet) -> String {
        let named = self.rules.iter().map(|&id| match &rules[id] {
            rule if rule.is_users() => format!("`{}` ({}:{})", rule.name, rule.file, rule.line),
            rule => format!("`{}` (built in)", rule.name),
        });
        let names = named.collect::<Vec<_>>().join(" and ");
        let what = match self.rules.len() {
            1 => format!("rule {names} keeps rewriting its own result"),
            _ => format!("rules {names} keep rewriting each other's results"),
        };
        format!("endless rewriting in pass {}: {what}", self.pass)
    }
}

/// The rewrites that one instruction or node has set off, since the first by a user's rule.
#[derive(Default)]
pub(crate) struct Chain {
    applied: Vec<RuleId>,
    operations: usize,
}

impl Chain {
    /// Adds a rewrite that built this many operations, and tells whether the chain is endless.
    pub(crate) fn extend(
        &mut self,
        rule: RuleId,
        operations: usize,
        rules: &RuleSet,
        pass: &'static str,
    ) -> Option<EndlessRewriting> {
        let is_users = rules[rule].is_users();
        self.operations += if is_users { operations.max(1) } else { 0 };
        let is_endless =
            is_users && self.operations > MOST_OPERATIONS && self.applied.contains(&rule);
        if self.operations > 0 {
            self.applied.push(rule);
        }
        is_endless.then(|| {
            // The first half may hold rules that only led into the cycle.
            let mut cycle = std::mem::take(self).applied;
            cycle.drain(..cycle.len() / 2);
            cycle.sort_by_key(|&rule| (!rules[rule].is_users(), rule));
            cycle.dedup();
            EndlessRewriting { pass, rules: cycle }
        })
    }
}
