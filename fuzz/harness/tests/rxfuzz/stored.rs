//! What users stored with release 0.1.0 opens whole. That release wrote or read each file of
//! `tests/stored`, so none is ever edited.

use crate::subjects::{path, rxfuzz};
use crate::workspace::{Workspace, assert_has, finish};
use serde_json::Value;
use std::fs::File;
use std::process::Command;

fn stored() -> Workspace {
    let here = Workspace::new();
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored/.");
    finish(Command::new("cp").args(["-r", folder]).arg(here.path("")), 0);
    here
}

/// Whether `new` has all that `old` has.
fn keeps(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (_, Value::Object(old)) => old.iter().all(|(key, old)| keeps(&new[key], old)),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| keeps(new, old))
        }
        (Value::Number(new), Value::Number(old)) => {
            (new.as_f64().unwrap() - old.as_f64().unwrap()).abs() < 1e-6
        }
        _ => new == old,
    }
}

#[test]
fn a_case_and_a_subject_file() {
    let here = stored();
    assert_has(&here.rxfuzz("replay case.rx --json", 0).results, "rv32im");
    assert_has(&rxfuzz(&here, "replay case.rx --subject subject.toml", 0).results, "1 of 1");
    here.write("case.out", "other");
    here.rxfuzz("replay case.rx", 1);
}

#[test]
fn a_rule_file() {
    let mut rules = rxc::rules::RuleSet::empty();
    rules.add_file("wrong.rules", &stored().read("wrong.rules")).unwrap();
    let mut names: Vec<&str> = rules.iter().map(|rule| rule.name.as_str()).collect();
    names.sort();
    assert_eq!(names, ["double_not", "halve", "own_add"]);
}

#[test]
fn ir_text() {
    let here = stored();
    let mut rxc = Command::new("rxc");
    rxc.arg("--run").arg(here.path("case.ir")).env("PATH", path());
    let output = rxc.stdin(File::open(here.path("case.in")).unwrap()).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), here.read("case.out"));
}

#[test]
fn a_campaign_and_a_report_keep_their_counts_and_findings() {
    for folder in ["unfinished", "report"] {
        let here = stored();
        let mut old = here.summary(folder);
        here.rxfuzz(&format!("report {folder} --out new"), 1);
        // The command names the new folder, and a merge draws its own plot.
        old["findings"][0].as_object_mut().unwrap().remove("command");
        old.as_object_mut().unwrap().remove("timeline");
        assert!(keeps(&here.summary("new"), &old), "{folder}");
        let case = old["findings"][0]["reduced"].as_str().unwrap();
        assert_eq!(here.read(&format!("new/{case}")), here.read(&format!("{folder}/{case}")));
        here.rxfuzz("report new --out report", 1);

        let id = old["findings"][0]["id"].as_str().unwrap();
        let again =
            format!("run --count 1 --size 20 --rules wrong.rules --known {folder}/summary.json");
        assert_has(&here.rxfuzz(&again, 0).results, &format!("known {id}"));
    }
}

#[test]
fn an_unfinished_campaign_resumes() {
    let here = stored();
    let old = here.summary("unfinished");
    let run = "run --count 1500 --size 200 --rules wrong.rules --stop-at-first --out unfinished";
    assert_has(&here.rxfuzz(run, 1).notes, &format!("resuming after {}", old["position"]));
    assert!(keeps(&here.summary("unfinished")["findings"], &old["findings"]));
    let run = "run --count 2 --subject subject.toml --out subject";
    assert_has(&rxfuzz(&here, run, 0).notes, "resuming");
}
