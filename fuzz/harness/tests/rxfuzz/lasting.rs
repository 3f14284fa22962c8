//! Campaigns that are stopped, resumed, split and compared with earlier ones.

use crate::workspace::{SDIV_POW2, Workspace, assert_has};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use std::process::{Output, Stdio};
use std::time::Duration;

const CAMPAIGN: &str = "run --seed 5 --size 400 --rules wrong.rules";

fn with_wrong_rule() -> Workspace {
    let here = Workspace::new();
    here.write("wrong.rules", SDIV_POW2);
    here
}

/// What must not depend on how a campaign was cut up.
fn essence(summary: &Value) -> Value {
    let findings = summary["findings"].as_array().unwrap().iter();
    let findings: Vec<_> =
        findings.map(|it| json!([it["id"], it["count"], it["origin"]])).collect();
    assert!(!findings.is_empty());
    json!([summary["complete"], summary["programs"], summary["tokens"], summary["rules"], findings])
}

/// Starts a campaign in `out`, and sends it the signal once it has saved some progress.
fn stopped(here: &Workspace, arguments: &str, signal: Signal) -> Output {
    let mut command = here.command(&format!("{arguments} --out out"));
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while !here.path("out/summary.json").exists() || here.summary("out")["position"] == 0 {
        std::thread::sleep(Duration::from_millis(5));
    }
    kill_process(Pid::from_child(&child), signal).unwrap();
    child.wait_with_output().unwrap()
}

#[test]
fn a_killed_campaign_resumes_with_nothing_lost_or_counted_twice() {
    let (here, campaign) = (with_wrong_rule(), format!("{CAMPAIGN} --count 400"));
    stopped(&here, &campaign, Signal::KILL);
    assert_eq!(here.summary("out")["complete"], false);
    assert_has(&here.rxfuzz("report out --out report", 1).results, "unfinished");
    assert_has(&here.rxfuzz(&format!("{campaign} --out out"), 1).notes, "resuming after");
    here.rxfuzz(&format!("{campaign} --out whole"), 1);
    assert_eq!(essence(&here.summary("out")), essence(&here.summary("whole")));
}

#[test]
fn a_signal_ends_a_campaign_with_a_summary() {
    for signal in [Signal::INT, Signal::TERM] {
        let output = stopped(&Workspace::new(), "run --time 1h", signal);
        assert_has(&String::from_utf8(output.stdout).unwrap(), "programs in");
        assert_has(&String::from_utf8(output.stderr).unwrap(), "the same command resumes");
    }
}

#[test]
fn shards_add_up_to_one_run_and_a_missing_one_is_reported() {
    let here = with_wrong_rule();
    here.rxfuzz(&format!("{CAMPAIGN} --count 200 --out whole"), 1);
    for shard in 1..=3 {
        let arguments = format!("{CAMPAIGN} --count 200 --shard {shard}/3 --out {shard}");
        assert!(here.command(&arguments).output().unwrap().status.code() < Some(2));
    }
    here.rxfuzz("report 3 1 2 --out merged", 1);
    assert_eq!(essence(&here.summary("merged")), essence(&here.summary("whole")));
    assert_has(&here.rxfuzz("report 1 3 --out partial", 1).results, "shard 2/3 is missing");
    assert_has(&here.rxfuzz("report 1 1 --out twice", 2).notes, "given twice");
}

#[test]
fn known_findings_do_not_fail_a_run_and_fixed_ones_are_named() {
    let here = with_wrong_rule();
    here.rxfuzz(&format!("{CAMPAIGN} --count 100 --out first"), 1);
    let id = here.summary("first")["findings"][0]["id"].as_str().unwrap().to_owned();
    let later = "run --seed 6 --count 3 --known first/summary.json --out later";
    assert_has(
        &here.rxfuzz(&format!("{later} --rules wrong.rules"), 0).results,
        &format!("known {id}"),
    );
    assert_has(&here.rxfuzz(later, 0).results, &format!("fixed: {id}"));
}

#[test]
fn a_full_disk_is_an_error_that_names_the_file() {
    let here = Workspace::new();
    here.write("out/.lock", "");
    std::os::unix::fs::symlink("/dev/full", here.path("out/summary.draft")).unwrap();
    let notes = here.rxfuzz("run --count 5 --out out", 2).notes;
    assert_has(&notes, "summary.json: No space left on device");
}

#[test]
fn a_finding_is_fixed_only_if_its_engine_was_asked() {
    let here = Workspace::new();
    let findings = json!([{"id": "aa", "engine": "qemu"}, {"id": "bb", "engine": "native"}]);
    here.write("first/summary.json", json!({"findings": findings}).to_string());
    for id in ["aa", "bb"] {
        here.write(&format!("first/findings/{id}/reduced.rx"), "fn main() { exit(0); }");
    }
    here.rxfuzz("run --seed 1 --count 1 --known first/summary.json --out later", 0);
    assert_eq!(here.summary("later")["fixed"], json!(["bb"]));
}
