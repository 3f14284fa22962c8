//! Tests of the prover, the rules and the validator, through the library and the command.

mod campaigns;
mod command;
mod compile;
mod conditions;
mod equivalence;
mod firing;
mod instructions;
mod limits;
mod model;
mod passes;
mod regressions;
mod rule_files;
mod verdicts;

use assert_cmd::Command;

/// What a run of `rxverify` left behind.
struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Run {
    /// The entries that `--json` printed.
    fn results(&self) -> Vec<serde_json::Value> {
        let report: serde_json::Value = serde_json::from_str(&self.stdout).expect(&self.stderr);
        report["results"].as_array().unwrap().clone()
    }
}

fn rxverify(arguments: &[&str]) -> Run {
    let output = Command::new(env!("CARGO_BIN_EXE_rxverify")).args(arguments).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Run { status: output.status.code().unwrap(), stdout, stderr }
}

/// Runs `rxverify rules` on a file `règles.rules` with these contents.
fn check_rules(contents: impl AsRef<[u8]>, options: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("règles.rules");
    std::fs::write(&path, contents).unwrap();
    let run = rxverify(&[&["rules", path.to_str().unwrap()], options].concat());
    let without_folder = |text: String| text.replace(&format!("{}/", folder.path().display()), "");
    Run { stdout: without_folder(run.stdout), stderr: without_folder(run.stderr), ..run }
}
