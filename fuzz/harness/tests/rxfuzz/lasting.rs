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
        assert_eq!(output.status.code(), Some(130));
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
    std::os::unix::fs::symlink("/dev/full", here.path("out/.summary.json.rxfuzz-draft")).unwrap();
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

#[test]
fn a_reduction_that_a_signal_cut_short_is_finished_after_resuming() {
    let here = Workspace::new();
    // It rejects random programs with three lines of `^`, and stalls when asked again about the first.
    let script = "source=$(cat); printf %s \"$source\" | rxc --check - || exit 1
        case $source in *main_*) exit 0 ;; esac
        [ $(printf %s \"$source\" | grep -cF ' ^ ') -ge 3 ] || exit 0
        [ -e first ] || { touch first; exit 1; }
        [ -e second ] || { touch second; sleep 60; }
        exit 1";
    here.write("cc.sh", script);
    here.write("cc.toml", "check = 'sh cc.sh'");
    let campaign = "run --seed 1 --count 30 --jobs 1 --stop-at-first --subject cc.toml --out out";
    let mut command = here.command(campaign);
    let mut child =
        command.env("PATH", crate::subjects::path()).stdout(Stdio::null()).spawn().unwrap();
    while !here.path("second").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(5));
    }
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    let early = here.summary("out");
    assert_eq!([&early["complete"], &early["findings"][0]["fully_reduced"]], [false, false]);

    assert_has(&crate::subjects::rxfuzz(&here, campaign, 1).notes, "resuming");
    let findings = here.summary("out")["findings"].clone();
    assert_eq!(findings.as_array().unwrap().len(), 1, "{findings}");
    assert_eq!([&findings[0]["fully_reduced"], &findings[0]["count"]], [&json!(true), &json!(1)]);
    assert_eq!(here.path("out/findings").read_dir().unwrap().count(), 1);
}

#[test]
fn a_finished_campaign_is_kept_if_asked_and_else_set_aside() {
    let (here, campaign) = (Workspace::new(), "run --seed 1 --count 3 --size 200 --out out");
    here.rxfuzz(campaign, 0);
    let first = here.read("out/summary.json");
    assert_has(&here.rxfuzz(&format!("{campaign} --keep-finished"), 0).notes, "finished already");
    assert_eq!(here.read("out/summary.json"), first);
    here.rxfuzz(campaign, 0);
    assert_eq!(here.read("out/earlier/1/summary.json"), first);
}

#[test]
fn no_program_counts_twice_in_a_report() {
    let here = Workspace::new();
    for (options, out) in [
        ("--seed 1 --count 20", "20"),
        ("--seed 1 --count 40", "40"),
        ("--seed 1 --count 30 --shard 1/2", "a"),
        ("--seed 1 --count 30 --shard 2/2", "b"),
        ("--seed 2 --count 5", "other"),
    ] {
        here.rxfuzz(&format!("run {options} --size 50 --out {out}"), 0);
    }
    for (folders, out, programs) in
        [("20 40", "r1", 40), ("20 a b", "r2", 30), ("other a 40 b", "r3", 45), ("20 r3", "r4", 45)]
    {
        here.rxfuzz(&format!("report {folders} --out {out}"), 0);
        assert_eq!(here.summary(out)["programs"], programs, "{folders}");
    }
    assert_has(&here.rxfuzz("report 20 a --out r5", 2).notes, "shares 10 of its programs");
}
