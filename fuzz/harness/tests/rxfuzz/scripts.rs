//! The scripts of nightly and cluster runs, with stand-ins for cargo-fuzz and Slurm.

use crate::workspace::{Workspace, assert_has, finish};
use rustix::process::{Pid, Signal, kill_process};
use std::process::{Command, Stdio};
use std::time::Duration;

fn script(here: &Workspace, name: &str, path: &str) -> Command {
    let mut command = Command::new("bash");
    command.arg(format!("{}/../../ci/{name}", env!("CARGO_MANIFEST_DIR")));
    command.current_dir(here.path("")).env("PATH", path);
    command
}

/// A night with a `cargo fuzz` whose merge keeps one input and runs `merge`, and whose fuzzing ends
/// after `runs` runs, of which 9 load the corpus.
fn night(here: &Workspace, merge: &str, runs: u32) -> Command {
    let cargo = format!(
        r#"case "$*" in
            *-merge=1*) cp "$7/kept" "$6/"; {merge} ;;
            *-max_total_time*) printf '%s\n#9\tINITED cov: 1\n#{runs}\tDONE cov: 1\n' "$*" ;;
            *reduce*) echo reducing ;;
        esac"#
    );
    ["kept", "dull"].iter().for_each(|name| here.write(&format!("night/corpus/passes/{name}"), ""));
    let mut command = script(here, "cargo-fuzz", &here.install("cargo", &cargo));
    command.args(["passes", "1", "night"]);
    command
}

#[test]
fn a_night_minimises_its_corpus_and_fuzzes_on_top_of_the_replay() {
    let here = Workspace::new();
    let results = finish(&mut night(&here, "sleep 1", 20), 0).results;
    assert!(results.contains("11 new inputs") && !results.contains("total_time=1 "), "{results}");
    assert_eq!(here.path("night/corpus/passes").read_dir().unwrap().count(), 1);
}

#[test]
fn a_night_fails_if_it_tries_nothing_new_or_its_corpus_crashes() {
    assert_has(&finish(&mut night(&Workspace::new(), ":", 9), 1).notes, "no new input");
    let crash = r#"touch "${10#*=}crash-1""#;
    assert_has(&finish(&mut night(&Workspace::new(), crash, 20), 1).results, "reducing");
}

fn task(here: &Workspace, arguments: &[&str]) -> Command {
    let path = here.install("scontrol", "echo \"$*\" >requests");
    let mut command = script(here, "slurm/shard.sbatch", &path);
    command.args([env!("CARGO_BIN_EXE_rxfuzz"), "2", "out", "--seed", "1"]).args(arguments);
    command.envs([("SLURM_ARRAY_JOB_ID", "40"), ("SLURM_ARRAY_TASK_ID", "2")]);
    command
}

#[test]
fn a_task_leaves_its_finished_shard_alone() {
    let here = Workspace::new();
    finish(&mut task(&here, &["--count", "4"]), 0);
    let summary = here.read("out/shard-2/summary.json");
    finish(&mut task(&here, &["--count", "4"]), 0);
    assert_eq!(here.read("out/shard-2/summary.json"), summary);
}

#[test]
fn a_task_near_its_time_limit_saves_and_requeues_itself() {
    let here = Workspace::new();
    let mut child = task(&here, &["--time", "1h"]).stdout(Stdio::null()).spawn().unwrap();
    while !here.path("out/shard-2/summary.json").exists()
        || here.summary("out/shard-2")["position"] == 0
    {
        std::thread::sleep(Duration::from_millis(5));
    }
    kill_process(Pid::from_child(&child), Signal::USR1).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(here.read("requests"), "requeue 40_2\n");
}
