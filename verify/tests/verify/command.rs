//! What the command shows.

use crate::{check_rules, rxverify};

#[test]
fn a_counterexample_has_its_place_its_width_and_every_value() {
    let rules = "# Rounds the wrong way.
rule sdiv_pow2: sdiv(x, C) => ashr(x, ctz(C)) if and(pow2(C), sgt(C, 0))";
    let expected = "\
refuted  sdiv_pow2 (règles.rules:2)
  | rule sdiv_pow2: sdiv(x, C) => ashr(x, ctz(C)) if and(pow2(C), sgt(C, 0))
  at i32, the two sides differ:
    input  x = -1
           C = 2
    guard  popcnt(C) = 1
           eq(popcnt(C), 1) = true
           sgt(C, 0) = true
    left   sdiv(x, C) = 0
    right  ctz(C) = 1
           ashr(x, ctz(C)) = -1
  it is proved if the guard also has: sge(x, 0)

1 checked: 0 proved, 1 refuted
";
    let run = check_rules(rules, &[]);
    assert_eq!((run.status, &run.stdout[..]), (1, expected));
}

#[test]
fn a_refutation_says_what_kind_of_thing_is_wrong() {
    let cases = [
        ("rule r: srem(x, neg(y)) => srem(x, y)", "srem(x, y) = fault"),
        ("rule r: shl(x, 32) => x", "at i64, the two sides differ"),
        ("emit r for i32: add(x, y) => rv.add(x, y)", "at i32 on rv64, the register does not hold"),
        ("emit r: or(x, C) => rv.ori(x, C)", "the immediate of `ori` is not in -2048..=2047"),
    ];
    for (rule, expected) in cases {
        let run = check_rules(rule, &[]);
        assert!(run.status == 1 && run.stdout.contains(expected), "{}", run.stdout);
    }
}

#[test]
fn wrong_usage_and_unreadable_files_give_status_two() {
    let missing = rxverify(&["rules", "missing.rules"]);
    assert!(missing.stderr.starts_with("error: cannot read missing.rules"), "{}", missing.stderr);
    let empty = check_rules("# Nothing yet.\n", &[]);
    assert!(empty.stderr.contains("no rule"), "{}", empty.stderr);
    let usage = [&[][..], &["prove"], &["rules", "--timeout=-1"], &["rules", "--jobs=0"]];
    for run in usage.map(rxverify).into_iter().chain([missing, empty]) {
        assert_eq!((run.status, &run.stdout[..]), (2, ""), "{}", run.stderr);
    }
}

#[test]
fn it_describes_itself() {
    assert!(rxverify(&["--version"]).stdout.starts_with("rxverify "));
    assert!(rxverify(&["rules", "--help"]).stdout.contains("Examples:"));
    assert!(rxverify(&["--completions", "bash"]).stdout.contains("--emit-smt"));
}

#[test]
fn checking_no_mutant_is_no_success() {
    for command in ["mutants", "ir-mutants"] {
        let run = rxverify(&[command, "--count", "0"]);
        assert!(run.status == 2 && run.stderr.contains("nothing to check"), "{}", run.stderr);
    }
}

#[test]
fn a_misspelt_or_misplaced_target_in_a_case_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    for (header, place) in
        [("// assay: target=rv23im", "a.rx:1"), ("// Note.\n// assay: target=rv32im", "a.rx:2")]
    {
        let case = format!("{header}\nfn main() {{ exit(0); }}");
        std::fs::write(folder.path().join("a.rx"), case).unwrap();
        let run = rxverify(&["pass", "gvn", folder.path().to_str().unwrap()]);
        assert!(run.status == 2 && run.stderr.contains(place), "{}", run.stderr);
    }
}

#[test]
fn a_case_in_ir_keeps_its_own_target() {
    let folder = tempfile::tempdir().unwrap();
    let case = folder.path().join("a.ir");
    std::fs::write(&case, "// assay: target=rv64i\nrxir 1 rv64\nfn main() {\nreturn\n}").unwrap();
    let run = rxverify(&["compile", "--target", "rv32im", case.to_str().unwrap()]);
    assert_eq!(run.status, 0, "{}", run.stderr);
}
