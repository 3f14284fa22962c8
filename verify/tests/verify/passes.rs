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

pub fn validate(run: fn(&mut Function, &mut Context)) -> Vec<Entry> {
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
fn a_wrong_rule_fails_a_run_whose_passes_never_apply_it() {
    let folder = tempfile::tempdir().unwrap();
    let [program, rules] = ["a.rx", "a.rules"].map(|name| folder.path().join(name));
    std::fs::write(&program, HALVES).unwrap();
    for (rule, status) in [
        ("emit e for i32: add(x, y) => rv.subw(x, y)", 1),
        ("rule e: sdiv(x, 2) => ashr(x, 1)", 1),
        ("rule e: sub(x, x) => 0", 0),
    ] {
        std::fs::write(&rules, rule).unwrap();
        let run = rxverify(&[
            "pass",
            "mem2reg",
            program.to_str().unwrap(),
            "--rules",
            rules.to_str().unwrap(),
        ]);
        assert!(
            run.status == status && run.stdout.contains("Added rules: 1 checked"),
            "{}{}",
            run.stdout,
            run.stderr
        );
    }
}

#[test]
fn a_tree_pass_may_not_add_a_fault_that_lowering_would_drop() {
    use rxc::tree::visit::{self, VisitorMut};
    use rxc::tree::{Expr, ExprKind};
    /// Takes a comparison with 9 to be false.
    struct Skip;
    impl VisitorMut for Skip {
        fn expr(&mut self, node: &mut Expr) {
            visit::expr(self, node);
            if let ExprKind::If(arms, None) = &mut node.kind
                && let ExprKind::Binary(_, _, right) = &arms[0].0.kind
                && matches!(right.kind, ExprKind::Literal(9))
            {
                arms[0].0.kind = ExprKind::Literal(0);
            }
        }
    }
    let source = "fn f() { let mut i: i32 = 0; while (i < 2) { let x: i32; if (i == 0) { x = 1; } if (i < 9) { x = 1; } printInt(x); i += 1; } }
        fn main() { exit(0); }";
    let sample = Sample::from_source(
        "laps".into(),
        rxc::analyze(source, Target::RV64IM.xlen).unwrap(),
        Target::RV64IM,
    );
    let run =
        Run::Tree(|program, _| program.functions.iter_mut().for_each(|it| Skip.expr(&mut it.body)));
    let entries = Validator::new(Duration::from_secs(60)).passes(
        &sample,
        &[Pass { name: "mine", run, needs: &[] }],
        &RuleSet::builtin(),
    );
    assert!(
        entries.iter().any(|it| it.name == "f" && it.verdict == Verdict::Refuted),
        "{entries:?}"
    );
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
    for (command, edition) in
        [("ir-mutants", "2025"), ("source-mutants", "2025"), ("source-mutants", "2026")]
    {
        let run = rxverify(&[
            command,
            "--edition",
            edition,
            "--count",
            "40",
            "--size",
            "400",
            "--timeout",
            "300ms",
        ]);
        assert!(
            run.status == 0 && run.stdout.contains("40 wrong mutants: 0 proved"),
            "{}",
            run.stdout
        );
    }
}

#[test]
fn a_pass_runs_where_the_flags_say() {
    let status = |flags: &[&str]| {
        rxverify(&[&["pass", "merge-branches", "../docs/own-pass/nested.rx"], flags].concat())
            .status
    };
    assert_eq!(status(&["--after", "simplify-cfg:1"]), 0);
    assert_eq!(status(&["--passes", "mem2reg,simplify-cfg,merge-branches"]), 0);
    assert_eq!(status(&["--passes", "mem2reg"]), 3);
    assert_eq!(status(&["--after", "licm:9"]), 2);
}
