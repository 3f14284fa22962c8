//! From a wrong rule to a regression test.

use crate::workspace::{SDIV_POW2, Workspace, assert_has};
use serde_json::Value;

/// The first wrong output of a campaign with this rule.
fn finding_of(here: &Workspace, rule: &str) -> Value {
    here.write("wrong.rules", rule);
    here.rxfuzz("run --seed 1 --count 60 --size 1000 --rules wrong.rules --out out", 1);
    let summary = here.summary("out");
    let mut findings = summary["findings"].as_array().unwrap().iter();
    findings.find(|it| it["kind"] == "wrong-output").unwrap().clone()
}

#[test]
fn a_wrong_rule_is_found_blamed_reduced_and_filed() {
    let here = Workspace::new();
    let finding = finding_of(&here, SDIV_POW2);
    assert_eq!(finding["culprit"], "rule sdiv_pow2");
    assert!(finding["count"].as_u64() > Some(1));

    let folder = format!("out/findings/{}", finding["id"].as_str().unwrap());
    let file = |name: &str| here.read(&format!("{folder}/{name}"));
    assert!(file("reduced.rx").lines().count() <= 8, "{}", file("reduced.rx"));
    assert!(file("original.rx").lines().count() > 30);
    assert!(file("before.ir").contains("sdiv") && file("after.ir").contains("ashr"));
    let answers: Vec<Value> = serde_json::from_str(&file("answers.json")).unwrap();
    let agreeing: Vec<&Value> = answers.iter().map(|it| &it["agrees"]).collect();
    assert_eq!(agreeing, [true, true, true, false, false]);

    let command = finding["command"].as_str().unwrap();
    assert_has(&file("README.txt"), command);
    assert_has(&here.rxfuzz(command.strip_prefix("rxfuzz ").unwrap(), 1).results, "rule sdiv_pow2");

    here.rxfuzz(&format!("file {folder} negative_dividend"), 0);
    assert_has(&here.read("corpus/regressions/negative_dividend.rx"), "rule sdiv_pow2");
    here.rxfuzz("replay corpus --rules wrong.rules", 1);
    here.rxfuzz("replay corpus", 0);
    assert_has(&here.rxfuzz(&format!("file {folder} negative_dividend"), 2).notes, "exists");
}

#[test]
fn a_wrong_selection_rule_is_blamed_by_name() {
    let rule = "emit signed_below: branch(ult(x, y)) => rv.blt(x, y)";
    let finding = finding_of(&Workspace::new(), rule);
    assert_eq!(finding["culprit"], "rule signed_below");
    assert!(finding["reduced_lines"].as_u64() <= Some(12), "{finding}");
}

#[test]
fn a_rule_fires_although_its_operand_is_not_in_normal_form() {
    let here = Workspace::new();
    here.write("wrong.rules", "rule no_wrapping: slt(sub(x, 1), x) => true");
    here.write("case.in", "-2147483648");
    for test in ["x - 1 < x", "{ let less: i32 = x - 1; less < x }"] {
        let body = format!("let x: i32 = getInt(); printInt(({test}) as i32);");
        here.write("case.rx", format!("fn main() {{ {body} exit(0); }}"));
        let results = here.rxfuzz("replay case.rx --rules wrong.rules", 1).results;
        assert_has(&results, "rule no_wrapping");
    }
}

#[test]
fn a_reduction_does_not_drift_to_a_smaller_bug() {
    let here = Workspace::new();
    here.write("two.rules", format!("{SDIV_POW2}rule easy: xor(x, y) => or(x, y)"));
    let source = "fn main() {
        let a: i32 = getInt();
        let b: i32 = getInt();
        printlnInt(a / 4);
        printlnInt(a ^ b);
        exit(0);
    }";
    here.write("both.rx", source);
    here.write("both.in", "-7 -1");
    let notes = here.rxfuzz("reduce both.rx --rules two.rules -o small.rx", 0).notes;
    assert_has(&notes, "rule sdiv_pow2");
    assert!(!here.read("small.rx").contains('^'));
    assert_has(&here.rxfuzz("replay small.rx --rules two.rules", 1).results, "rule sdiv_pow2");
    here.rxfuzz("replay small.rx", 0);
    assert_has(&here.rxfuzz("reduce both.rx", 2).notes, "does not fail");
}

#[test]
fn an_artifact_of_a_fuzz_target_is_reduced() {
    let here = Workspace::new();
    here.write("wrong.rules", "rule no_sum: add(x, y) => xor(x, y)");
    here.write("crash-0123", b"\xff\x01\x02\x03\x04");
    let printed = here.rxfuzz("reduce crash-0123 --rules wrong.rules", 0);
    assert_has(&printed.notes, "rule no_sum");
    assert_has(&printed.results, "fn main()");
    assert!(printed.results.lines().count() <= 12, "{}", printed.results);
}

#[test]
fn source_is_source_under_any_name() {
    let here = Workspace::new();
    here.write("wrong.rules", SDIV_POW2);
    here.write("b.in", "-7");
    for name in ["b.rs", "b.txt", "b"] {
        here.write(name, "fn main() { printlnInt(getInt() / 4); exit(0); }");
        assert_has(
            &here.rxfuzz(&format!("reduce {name} --rules wrong.rules"), 0).results,
            "getInt() /",
        );
    }
    here.write("crash-1", "fine");
    assert_has(
        &here.rxfuzz("reduce crash-1", 2).notes,
        "cargo fuzz run -s none TARGET crash-1 -- reduce",
    );
}

#[test]
fn endless_rewriting_is_reported_as_that() {
    let here = Workspace::new();
    here.write("twice.rules", "rule twice for bool: x => and(x, x)");
    here.rxfuzz("run --seed 1 --count 5 --size 300 --rules twice.rules --out out", 1);
    let findings = here.summary("out")["findings"].clone();
    assert_eq!(findings.as_array().unwrap().len(), 1, "{findings}");
    assert_eq!(
        [&findings[0]["kind"], &findings[0]["culprit"]],
        ["endless-rewriting", "rule twice"]
    );
    assert!(findings[0]["reduced_lines"].as_u64() <= Some(8), "{findings}");
}

#[test]
fn an_artifact_of_a_text_target_is_reduced_as_text() {
    let here = Workspace::new();
    here.write("wrong.rules", SDIV_POW2);
    let source = "fn main() { printInt(1); getInt(); printInt(getInt() / 2); exit(0); }";
    let module = rxc::lower::lower(&rxc::analyze(source, rxc::target::Xlen::X64).unwrap());
    here.write("ir_text/crash-1", module.to_string());
    here.rxfuzz("reduce ir_text/crash-1 --rules wrong.rules -o small.ir", 0);
    let small = here.read("small.ir");
    assert!(small.contains("sdiv") && small.len() < here.read("ir_text/crash-1").len(), "{small}");
}
