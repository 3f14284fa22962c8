//! A rule that the generator has never seen is exercised, and a wrong one is exposed.

use crate::reference::{analyze, limits, programs};
use rxc::context::Context;
use rxc::interp::run_ir;
use rxc::opt::Pipeline;
use rxc::rules::RuleSet;
use rxc::target::{Capability, Target, Xlen};
use rxgen::Settings;

/// Whether one of the first programs changes its answer when it is optimized with `rule`.
fn is_exposed(rule: &str, with_shapes: bool) -> bool {
    let mut rules = RuleSet::builtin();
    rules.add_file("test.rules", rule).unwrap();
    let settings = Settings { xlen: Some(Xlen::X64), ..Settings::default() };
    let settings = if with_shapes { settings.with_rules(&rules) } else { settings };
    // Without Zicond, few branches are worth turning into a `select`.
    let target = Target::RV64IM.with(Capability::Zicond);
    programs(&settings, 40).any(|program| {
        let tree = analyze(&program.source, Xlen::X64);
        let mut context = Context::new(target, &rules);
        let module = Pipeline::standard().run(&tree, &mut context, &mut ()).unwrap();
        run_ir(&module, &program.input, limits()).output != program.output
    })
}

#[test]
fn a_rare_pattern_is_reached_only_by_its_shape() {
    let rule = "rule wrong: xor(mul(x, 12345), sub(y, C)) => x if eq(popcnt(C), 5)";
    assert!(is_exposed(rule, true));
    assert!(!is_exposed(rule, false));
}

#[test]
fn wrong_rules_are_exposed() {
    for rule in [
        // Constants must fit together.
        "rule wrong: or(and(x, A), B) => x if and(eq(add(A, B), -1), ugt(B, 70000))",
        // The guard needs a fact about a run-time value.
        "rule wrong: udiv(x, 77) => 0 if ult(x, 256)",
        // It is wrong for one value only.
        "rule wrong: slt(sub(x, 1), x) => true",
        // It is wrong at 64 bits only.
        "rule wrong: lshr(shl(x, 29), 29) => and(x, 7)",
        // The left side comes from a branch.
        "rule wrong: select(ult(x, y), mul(x, 3), y) => y",
    ] {
        assert!(is_exposed(rule, true), "{rule}");
    }
}

#[test]
fn a_correct_rule_changes_no_answer() {
    assert!(!is_exposed("rule right: sub(or(x, y), and(y, x)) => xor(x, y)", true));
}
