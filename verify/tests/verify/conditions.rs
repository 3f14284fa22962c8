//! Where a proof stops, and the preconditions, invariants and guards that help it on.

use super::equivalence::sources;
use super::passes::validate;
use super::{Run, check_rules, rxverify};
use rxc::ir::{Def, Op};
use rxverify::Verdict;

fn halving(options: &[&str]) -> Run {
    let before = "fn f(n: i32) -> i32 { n / 2 } fn g(n: i32) -> i32 { f(n) }";
    sources(before, &before.replace("/ 2", ">> 1"), options)
}

/// The new loop is right because `x` stays a multiple of 7, which nothing guesses.
fn sevens(options: &[&str]) -> Run {
    let before = "fn f(n: i32) -> u32 {
        let mut x: u32 = 7;
        let mut s: u32 = 0;
        let mut i: i32 = 0;
        while (i < n) {
            s = s * 3 + x % 7;
            x = if (getInt() > 0 && x < 1000) { x + 21 } else { 14 };
            i += 1;
        }
        s + x
    }";
    sources(
        before,
        &before.replace(" + x % 7", ""),
        &[&["-f", "f", "--timeout", "5s"], options].concat(),
    )
}

#[test]
fn a_verdict_shows_its_precondition_and_a_counterexample_meets_it() {
    let run = halving(&["-f", "f", "--requires", "n >= 0"]);
    assert!(run.status == 0 && run.stdout.starts_with("proved   f, if n >= 0\n"), "{}", run.stdout);
    let run = halving(&["-f", "f", "--requires", "n >= 0 || n == -77", "--json"]);
    let entry = &run.results()[0];
    assert!(run.status == 1 && entry["difference"].to_string().contains("-77"), "{entry}");
    assert_eq!(entry["preconditions"][0], "n >= 0 || n == -77");
}

#[test]
fn a_precondition_that_no_call_meets_proves_nothing() {
    let run = halving(&["-f", "f", "--requires", "n > 0 && n < 0"]);
    assert!(
        run.status == 3 && run.stdout.contains("no call meets the precondition"),
        "{}",
        run.stdout
    );
}

#[test]
fn references_may_be_required_to_be_apart() {
    let [before, after] = ["*p", "1"]
        .map(|it| format!("fn f(p: &mut i32, q: &mut i32) -> i32 {{ *p = 1; *q = 2; {it} }}"));
    let status = |condition| sources(&before, &after, &["-f", "f", "--requires", condition]).status;
    assert_eq!(
        ["true && apart(p, q)", "true", "!apart(p, q)", "apart(p, q) == false"].map(status),
        [0, 1, 2, 2]
    );
}

#[test]
fn a_mistake_in_a_condition_is_named() {
    for (flag, condition, message) in [
        ("--requires", "m > 0", "`m`"),
        ("--requires", "n + 1", "n + 1"),
        ("--requires", "n >", "n >"),
        ("--requires", "laps > 0", "laps"),
        ("--invariant", "new.t == 0", "`t`"),
    ] {
        let run = halving(&["-f", "f", flag, condition]);
        assert!(run.status == 2 && run.stderr.contains(message), "{condition}: {}", run.stderr);
    }
    assert_eq!(halving(&["--requires", "n >= 0"]).status, 2);
}

#[test]
fn an_open_proof_names_its_loops_and_its_variable_and_an_invariant_closes_it() {
    let run = sevens(&["--json"]);
    let obstacle = &run.results()[0]["obstacle"];
    assert_eq!(run.status, 3);
    for (key, part) in
        [("before", "line 5"), ("after", "line 5"), ("fact", "`s`"), ("advice", "--invariant")]
    {
        assert!(obstacle[key].as_str().unwrap().contains(part), "{obstacle:#}");
    }
    assert_eq!(sevens(&["--invariant", "old.x % 7 == 0"]).status, 0);
}

#[test]
fn a_false_invariant_is_not_believed() {
    for (invariant, why) in [("old.x == 0", "when the loop starts"), ("old.x == 7", "to keep it")] {
        let run = sevens(&["--invariant", invariant]);
        assert!(run.status == 3 && run.stdout.contains(why), "{}", run.stdout);
    }
}

#[test]
fn a_pass_may_state_a_precondition_and_no_false_invariant() {
    fn spoil(function: &mut rxc::ir::Function) {
        for inst in function.insts().collect::<Vec<_>>() {
            if let Def::Op(op @ Op::Sdiv, _) = &mut function[inst] {
                *op = Op::Udiv;
            }
        }
    }
    let lying = validate(|function, context| {
        let x = function.blocks.iter().skip(1).flat_map(|it| &it.params).copied();
        x.for_each(|x| context.invariant(function, "old.x >= 0", &[("x", x)]));
        spoil(function);
    });
    assert!(
        !lying.is_empty() && lying.iter().all(|it| it.verdict == Verdict::Refuted),
        "{lying:?}"
    );
    let modest = validate(|function, context| {
        if let &[x] = function.params() {
            context.requires(function, "x == 1", &[("x", x)]);
            spoil(function);
        }
    });
    assert!(modest.iter().any(|it| it.preconditions == ["x == 1"]), "{modest:?}");
}

#[test]
fn a_function_that_a_pass_spoils_is_saved_as_a_pair_for_equiv() {
    let folder = tempfile::tempdir().unwrap();
    let [program, rules, saved] =
        ["a.rx", "a.rules", "it's open"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&program, "fn main() { printInt(getInt() / 2); exit(0); }").unwrap();
    std::fs::write(&rules, "rule halve: sdiv(x, 2) => ashr(x, 1)").unwrap();
    let run = rxverify(&["pass", "all", &program, "--rules", &rules, "--save", &saved, "--json"]);
    let words =
        shlex::split(run.results().iter().find_map(|it| it["command"].as_str()).unwrap()).unwrap();
    let again = rxverify(&Vec::from_iter(words[1..].iter().map(String::as_str)));
    assert!(again.status == 1 && again.stdout.starts_with("refuted  main"), "{}", again.stderr);
}

#[test]
fn a_guard_is_offered_only_if_it_makes_the_rule_proved() {
    let offer = |rule: &str| {
        check_rules(rule, &["--json"]).results()[0]["suggested_guard"].as_str().map(str::to_owned)
    };
    for rule in ["rule r: sdiv(x, 4) => ashr(x, 2)", "rule r: add(x, y) => or(x, y)"] {
        let guard = offer(rule).unwrap();
        assert_eq!(check_rules(format!("{rule} if {guard}"), &[]).status, 0, "{guard}");
    }
    assert_eq!(offer("rule r: add(x, 1) => x"), None);
}
