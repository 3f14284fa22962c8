//! `rxfuzz run` and `rxfuzz gen` on a correct compiler.

use crate::workspace::{Workspace, assert_has};

#[test]
fn a_campaign_is_quiet_and_healthy() {
    let here = Workspace::new();
    assert_has(&here.rxfuzz("run --seed 1 --count 600 --out out", 0).results, "no findings");
    let summary = here.summary("out");
    let number = |pointer| summary.pointer(pointer).and_then(|it| it.as_f64()).unwrap();
    assert_eq!([number("/format"), number("/seed"), number("/programs")], [1.0, 1.0, 600.0]);
    assert_eq!(number("/discarded"), 0.0);
    assert!(number("/tokens") > 600.0 * 400.0 && number("/health/executed_share") > 0.6);
    for counter in [
        "/cpu_seconds",
        "/dead_code_variants",
        "/invalid_variants",
        "/passes/gvn",
        "/rules/add_zero",
        "/rules/addi",
    ] {
        assert!(number(counter) > 0.0, "{counter}");
    }
}

#[test]
fn the_number_of_jobs_changes_no_count() {
    let here = Workspace::new();
    here.rxfuzz("run --seed 2 --count 30 --jobs 1 --out one", 0);
    here.rxfuzz("run --seed 2 --count 30 --jobs 3 --out three", 0);
    for key in ["tokens", "statements", "passes", "rules"] {
        assert_eq!(here.summary("one")[key], here.summary("three")[key], "{key}");
    }
}

#[test]
fn generated_cases_repeat_and_replay() {
    let here = Workspace::new();
    here.rxfuzz("gen --seed 3 --count 5 --out first --rust", 0);
    here.rxfuzz("gen --seed 3 --count 5 --out second --rust", 0);
    for name in ["3-00004.rx", "3-00004.in", "3-00004.out", "3-00004.rs"] {
        assert_eq!(here.read(&format!("first/{name}")), here.read(&format!("second/{name}")));
    }
    assert_has(&here.rxfuzz("replay first", 0).results, "5 of 5 cases passed");
}

#[test]
fn a_compiler_that_checks_nothing_accepts_a_planted_mistake() {
    let here = Workspace::new();
    here.write("lax.toml", "check = \"true\"");
    here.rxfuzz("run --seed 1 --count 40 --subject lax.toml --stop-at-first --out out", 1);
    assert_eq!(here.summary("out")["findings"][0]["kind"], "accepts-invalid");
}

#[test]
fn wrong_usage_is_explained() {
    let here = Workspace::new();
    here.write("bad.rules", "rule broken: add(x => x");
    for (arguments, cause) in [
        ("run --time soon", "expected a time"),
        ("run --count 0", "--count"),
        ("run --shard 0/2 --seed 1", "count from 1"),
        ("run --target arm", "arm"),
        ("run --without floats", "floats"),
        ("run --rules bad.rules", "bad.rules:1"),
        ("run --rules missing.rules", "missing.rules"),
        ("replay missing.rx", "missing.rx"),
    ] {
        assert_has(&here.rxfuzz(arguments, 2).notes, cause);
    }
    assert_has(&here.rxfuzz("--completions bash", 0).results, "--stop-at-first");
}

#[test]
fn a_late_shard_completes_an_earlier_report() {
    let here = Workspace::new();
    here.rxfuzz("run --seed 1 --count 4 --shard 1/2 --out one", 0);
    here.rxfuzz("run --seed 1 --count 4 --shard 2/2 --out two", 0);
    here.rxfuzz("run --seed 1 --count 4 --shard 2/2 --size 300 --out odd", 0);
    here.rxfuzz("report one --out early", 1);
    here.rxfuzz("report early two --out whole", 0);
    assert_has(&here.rxfuzz("report one odd --out mixed", 1).results, "differ in their options");
}

#[test]
fn a_campaign_that_checks_nothing_does_not_pass() {
    let here = Workspace::new();
    assert_has(&here.rxfuzz("run --time 1ns --out out", 2).notes, "no program was checked");
    assert_has(&here.rxfuzz("report out --out report", 1).results, "checked no program");
    here.rxfuzz("run --seed 1 --count 1 --shard 2/2 --out idle", 0);
}

#[test]
fn gen_writes_the_programs_that_every_command_means_by_a_seed() {
    let here = Workspace::new();
    here.rxfuzz("gen --seed 0 --count 2 --out cases", 0);
    let rules = rxc::rules::RuleSet::builtin();
    let settings = rxgen::Settings::of_command(rxc::Edition::default(), None, &rules);
    assert!(
        here.read("cases/0-00001.rx").ends_with(&rxgen::generate_seeded(0, 1, &settings).source)
    );
}
