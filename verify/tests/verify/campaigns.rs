//! What the prover and the validator share with campaigns.

use super::{check_rules, rxverify};
use rxc::context::Context;
use rxc::interp::{Limits, run_ir};
use rxc::opt::Pipeline;
use rxc::rules::RuleSet;
use rxc::target::Target;

#[test]
fn the_solver_finds_the_one_input_that_shows_a_rule_wrong() {
    for rule in [
        "rule needle for i32: eq(mul(xor(x, lshr(x, 7)), 77777), 123456789) => false",
        "rule window for i32: add(x, C) => x if and(eq(mul(C, 77777), 123456789), sge(x, 0))",
    ] {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(check_rules(rule, &["--cases", folder.path().to_str().unwrap()]).status, 1);
        let stem = format!("0001-{}-1", &rule[5..11]);
        let read =
            |it| std::fs::read_to_string(folder.path().join(&stem).with_extension(it)).unwrap();
        let mut module = rxc::ir::parse(&read("ir")).unwrap();
        let output = |module: &_| run_ir(module, read("in").as_bytes(), Limits::default()).output;
        let (right, mut rules) = (output(&module), RuleSet::builtin());
        rules.add_file("wrong.rules", rule).unwrap();
        let context = &mut Context::new(Target::RV32IM, &rules);
        Pipeline::standard().run_ir(&mut module, context, &mut ()).unwrap();
        assert_ne!(output(&module), right, "{rule}");
    }
}

#[test]
fn one_pass_also_gets_small_programs_that_it_changes() {
    let run = rxverify(&["pass", "tail-recursion", "--generate", "2", "--timeout", "1s", "--json"]);
    assert!(run.stdout.contains("near miss") && run.status != 1, "{}", run.stdout);
}
