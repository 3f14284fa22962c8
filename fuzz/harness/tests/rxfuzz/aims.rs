//! `--focus`, `--seeds`, and cases in IR.

use crate::workspace::{Workspace, assert_has};

/// Rx has no operator for its left side.
const CLZ: &str = "rule clz_is_small: ult(clz(x), WIDTH) => true\n";
/// Wrong for one value that nothing in the rule or in its seed names.
const NEEDLE: &str =
    "rule needle for i32: eq(mul(xor(x, lshr(x, 7)), 77777), 123456789) => false\n";

#[test]
fn a_focus_makes_a_rare_pass_fire_more_whatever_the_jobs_and_the_breaks() {
    let here = Workspace::new();
    let run = |options: &str, out: &str| {
        here.rxfuzz(&format!("run --seed 3 --count 400 {options} --out {out}"), 0);
        here.summary(out)
    };
    let (plain, aimed) = (run("", "plain"), run("--focus tail-recursion --jobs 1", "one"));
    let fired = |summary: &serde_json::Value| summary["passes"]["tail-recursion"].as_u64().unwrap();
    assert!(fired(&aimed) > 3 * fired(&plain), "{} against {}", fired(&aimed), fired(&plain));
    assert!(aimed["focus"]["declined"].as_u64() > Some(0));

    // A finished shorter campaign is the longer one as it was when it got that far.
    here.rxfuzz("run --seed 3 --count 150 --focus tail-recursion --jobs 3 --out three", 0);
    let mut cut = here.summary("three");
    (cut["complete"], cut["campaign"]["count"]) = (false.into(), 400.into());
    here.write("three/summary.json", cut.to_string());
    let command = "run --seed 3 --count 400 --focus tail-recursion --jobs 3 --out three";
    assert_has(&here.rxfuzz(command, 0).notes, "resuming after 150");
    for key in ["focus", "tokens", "passes"] {
        assert_eq!(here.summary("three")[key], aimed[key]);
    }
}

#[test]
fn a_focus_that_never_fires_is_an_error() {
    let here = Workspace::new();
    here.write("idle.rules", "rule idle: add(x, C) => x if slt(C, C)\n");
    let printed = here.rxfuzz("run --count 20 --rules idle.rules --focus idle", 2);
    assert_has(&printed.results, "rule idle NEVER FIRED");
    assert_has(&printed.notes, "says nothing about it");
    assert_has(&here.rxfuzz("run --focus lcim", 2).notes, "no pass or rule is named `lcim`");
}

#[test]
fn a_finding_in_ir_is_reduced_replayed_and_filed() {
    let here = Workspace::new();
    here.write("clz.rules", CLZ);
    here.rxfuzz("run --seed 1 --count 2000 --stop-at-first --rules clz.rules --out out", 1);
    let finding = &here.summary("out")["findings"][0];
    assert_eq!(finding["culprit"], "rule clz_is_small");
    assert!(finding["reduced_lines"].as_u64() <= Some(14), "{finding}");
    let case = format!("out/{}", finding["reduced"].as_str().unwrap());
    assert!(case.ends_with("reduced.ir") && here.read(&case).contains("\n    v"), "{case}");
    here.rxfuzz(&format!("replay {case} --rules clz.rules"), 1);
    let folder = case.trim_end_matches("/reduced.ir");
    assert_has(&here.rxfuzz(&format!("file {folder} zero --corpus kept"), 0).results, "zero.ir");
    here.rxfuzz("replay kept --rules clz.rules", 1);
    assert_has(&here.rxfuzz("replay kept", 0).results, "1 of 1 cases passed");
}

#[test]
fn a_seed_leads_to_a_bug_that_it_only_just_misses() {
    let here = Workspace::new();
    here.write("needle.rules", NEEDLE);
    let hash = |x: u32| (x ^ x >> 7).wrapping_mul(77777);
    let inverse =
        (0..5).fold(77777_u32, |it, _| it.wrapping_mul(2_u32.wrapping_sub(it.wrapping_mul(77777))));
    let mixed = inverse.wrapping_mul(123_456_789);
    let needle = (0..5).fold(mixed, |it, _| mixed ^ it >> 7);
    assert_eq!(hash(needle), 123_456_789);
    here.write(
        "seeds/hash.rx",
        "fn main() {\r\n let x: u32 = getInt() as u32;\r\n printInt(((x ^ x >> 7) * 77777 == 123456789) as i32);\r\n exit(0);\r\n}",
    );
    here.write("seeds/hash.in", format!("{}\r\n", (needle - 1) as i32));
    here.rxfuzz("replay seeds --rules needle.rules", 0);
    let run = "run --seed 1 --count 150 --stop-at-first --rules needle.rules";
    here.rxfuzz(run, 0);
    assert_has(&here.rxfuzz(&format!("{run} --seeds seeds"), 1).results, "in rule needle");

    here.write("faulty/zero.rx", "fn main() { printInt(1 / getInt()); exit(0); }");
    assert_has(&here.rxfuzz("run --seeds faulty", 2).notes, "faulty holds no case that");
}
