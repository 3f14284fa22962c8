//! The verdicts on the built-in rules, on hard cases and on mutants.

use crate::{check_rules, rxverify};
use rxc::rules::RuleSet;
use std::fs;
use std::path::Path;
use std::process::Command;

/// Long enough that a loaded machine changes no verdict.
const PATIENT: &str = "--timeout=10m";

fn assert_verdicts(arguments: &[&str], verdict: &str, status: i32) -> Vec<serde_json::Value> {
    let run = rxverify(&[arguments, &["--json", PATIENT]].concat());
    let results = run.results();
    let others: Vec<_> = results.iter().filter(|entry| entry["verdict"] != verdict).collect();
    assert!(others.is_empty(), "{others:#?}");
    assert_eq!(run.status, status);
    results
}

#[test]
fn every_built_in_rule_and_transfer_function_is_proved() {
    let results = assert_verdicts(&["rules"], "proved", 0);
    let rules = RuleSet::builtin();
    for name in rules.iter().map(|rule| &rule.name[..]).chain(["facts.mul", "facts.join"]) {
        assert!(results.iter().any(|entry| entry["name"] == name), "{name}");
    }
}

#[test]
fn hard_rules_are_proved() {
    assert_verdicts(&["rules", "tests/verify/cases/proved.rules"], "proved", 0);
}

#[test]
fn subtly_wrong_rules_are_refuted() {
    assert_verdicts(&["rules", "tests/verify/cases/refuted.rules"], "refuted", 1);
}

#[test]
fn rules_that_never_fire_are_vacuous() {
    assert_verdicts(&["rules", "tests/verify/cases/vacuous.rules"], "vacuous", 3);
}

#[test]
fn running_out_of_time_is_not_a_proof() {
    let run = check_rules("rule twice: add(x, x) => shl(x, 1)", &["--timeout=0", "--json"]);
    assert_eq!(run.results()[0]["verdict"], "unknown");
    assert_eq!(run.results()[0]["reason"], "no answer at i32 within 0s");
    assert_eq!(run.status, 3);
}

#[test]
fn the_solver_alone_proves_no_wrong_mutant() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().to_str().unwrap();
    let results = rxverify(&["mutants", "--count=150", "--json", "--out", out]).results();
    assert_eq!(results.len(), 150);
    assert!(results.iter().all(|entry| entry["verdict"] != "proved"), "{results:#?}");
    let refuted: Vec<_> = results.iter().filter(|entry| entry["verdict"] == "refuted").collect();
    assert!(refuted.iter().any(|entry| entry["selection"] == true));
    assert_eq!(fs::read_dir(out).unwrap().count(), refuted.len());
    let file = format!("{out}/{}.rules", refuted[0]["name"].as_str().unwrap());
    assert_verdicts(&["rules", &file], "refuted", 1);
}

/// The exit status of the script that asks cvc5, and what it printed.
fn second_opinion(folder: &Path) -> (Option<i32>, String) {
    let output = Command::new("../ci/second-opinion").arg(folder).output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn cvc5_agrees_with_the_queries_and_notices_a_false_status() {
    let folder = tempfile::tempdir().unwrap();
    let rules = "rule carry: add(and(x, y), or(x, y)) => add(x, y)
                 rule by_77: udiv(udiv(x, 7), 11) => udiv(x, 77)";
    let run = check_rules(rules, &["--emit-smt", folder.path().to_str().unwrap(), PATIENT]);
    assert_eq!(run.status, 0);
    let (status, summary) = second_opinion(folder.path());
    assert_eq!(status, Some(0), "{summary}");

    let lie = "(set-logic QF_LIA)\n(set-info :status unsat)\n(check-sat)\n";
    fs::write(folder.path().join("lie.smt2"), lie).unwrap();
    let (status, summary) = second_opinion(folder.path());
    assert_eq!(status, Some(1), "{summary}");
    assert!(summary.contains("lie.smt2") && summary.contains(" 1 contradicted"), "{summary}");
}
