//! `rxverify pass` and `rxverify ir-mutants`, and passes from outside.

use super::rxverify;
use rxc::context::Context;
use rxc::ir::facts::Facts;
use rxc::ir::{Def, Function, Op, Terminator, Type};
use rxc::opt::{Pass, Run};
use rxc::rules::RuleSet;
use rxc::target::Target;
use rxverify::validate::{Sample, Validator};
use rxverify::{Entry, Verdict};
use std::time::Duration;

const HALVES: &str = "
    fn sum(mut x: i32) -> i32 {
        let mut total: i32 = 0;
        while (getInt() > 0) { total += x / 2; x = x * 3 + 1; }
        total
    }
    fn main() { printInt(sum(getInt())); exit(0); }";

fn validate(run: fn(&mut Function, &mut Context)) -> Vec<Entry> {
    let program = rxc::analyze(HALVES, Target::RV64IM.xlen).unwrap();
    let sample = Sample::from_source("halves".into(), program, Target::RV64IM);
    let pass = Pass { name: "mine", run: Run::Function(run), needs: &[] };
    Validator::new(Duration::from_secs(60)).passes(&sample, &[pass], &RuleSet::builtin())
}

#[test]
fn the_pipeline_is_proved_on_a_program_with_loops_and_arrays() {
    let run =
        rxverify(&["pass", "all", "../corpus/bench/knapsack.rx", "--json", "--timeout", "10"]);
    let results = run.results();
    let count = |verdict: &str| results.iter().filter(|it| it["verdict"] == verdict).count();
    assert!(results.len() > 20 && count("proved") * 10 >= results.len() * 8, "{}", run.stdout);
    assert_eq!(count("refuted"), 0);
}

#[test]
fn tree_passes_are_validated_on_generated_programs() {
    for pass in ["fold", "simplify"] {
        let run = rxverify(&["pass", pass, "--generate", "2", "--target", "rv32im"]);
        assert!(run.status == 0 && run.stdout.contains("proved with loops"), "{}", run.stdout);
    }
}

#[test]
fn a_pass_that_changes_nothing_proves_nothing() {
    let run = rxverify(&["pass", "tail-recursion", "../docs/own-pass/nested.rx"]);
    assert!(run.status == 3 && run.stdout.contains("No function was changed"), "{}", run.stdout);
    let run = rxverify(&["pass", "no-such-pass"]);
    assert!(run.status == 2 && run.stderr.contains("the passes are fold,"), "{}", run.stderr);
}

#[test]
fn a_wrong_rule_is_refuted_in_the_pass_that_applies_it() {
    let folder = tempfile::tempdir().unwrap();
    let [program, rules] = ["a.rx", "a.rules"].map(|name| folder.path().join(name));
    std::fs::write(&program, HALVES).unwrap();
    std::fs::write(&rules, "rule halve: sdiv(x, 2) => ashr(x, 1)").unwrap();
    let run =
        rxverify(&["pass", "all", program.to_str().unwrap(), "--rules", rules.to_str().unwrap()]);
    assert!(run.status == 1 && run.stdout.contains("refuted  sum"), "{}", run.stdout);
}

#[test]
fn a_false_hint_is_not_believed() {
    let entries = validate(|function, context| {
        for &param in function.blocks.iter().skip(1).flat_map(|block| &block.params) {
            context.hint(function, param, Facts::range(Type::I32, 0, i32::MAX.into()));
        }
        for inst in function.insts().collect::<Vec<_>>() {
            if let Def::Op(op @ Op::Sdiv, _) = &mut function[inst] {
                *op = Op::Udiv;
            }
        }
    });
    assert!(!entries.is_empty() && entries.iter().all(|entry| entry.verdict == Verdict::Refuted));
}

#[test]
fn a_pass_that_breaks_down_is_refuted() {
    let ill_formed = validate(|function, _| {
        function[Function::ENTRY].end = Terminator::Return(Default::default())
    });
    let panicked = validate(|_, _| panic!("as planned"));
    for (entries, reason) in [(ill_formed, "ill-formed"), (panicked, "panicked")] {
        assert_eq!(entries[0].verdict, Verdict::Refuted);
        assert!(entries[0].reason.as_ref().unwrap().contains(reason));
    }
}

#[test]
fn no_wrong_mutant_is_proved() {
    let run = rxverify(&["ir-mutants", "--count", "40", "--size", "400", "--timeout", "500ms"]);
    assert!(run.status == 0 && run.stdout.contains("40 wrong mutants: 0 proved"), "{}", run.stdout);
}
