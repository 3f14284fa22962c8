//! Operands from the solver, for a campaign to run: no random input finds one value in 2³², or a
//! guard's narrow window.

use super::instance::{Instance, instances};
use crate::prover::{Decision, Prover};
use rxc::rules::Rule;
use rxc::target::Target;
use rxgen::Case;
use std::time::Duration;

/// For each width, a case on which the rule is wrong, or else one on which it fires.
pub(crate) fn cases(rule: &Rule, timeout: Duration) -> Vec<Case> {
    let case = |instance: &Instance| {
        let claims = [instance.claim.clone(), instance.claim.impossibility()];
        let values = claims.into_iter().find_map(|claim| {
            match Prover::new(timeout, false).decide(&[claim]) {
                Decision::Refuted(_, values) => Some(values),
                _ => None,
            }
        })?;
        let usual = [Target::RV64IM, Target::RV32IM].into_iter();
        let mut targets = usual.chain(Target::all()).filter(|&it| rule.applies_to(it));
        let target = targets.find(|it| it.xlen == instance.xlen)?;
        Case::of_rule(rule, instance.typing, &instance.operands(&values), target)
    };
    instances(rule).iter().filter_map(case).collect()
}
