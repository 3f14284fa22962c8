//! Running out of time or room costs one verdict, and an interrupt ends a command.

use super::rxverify;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

fn write_pair(folder: &Path, texts: [String; 2]) -> [String; 2] {
    [0, 1].map(|side| {
        let path = folder.join(format!("{side}.rx"));
        std::fs::write(&path, format!("{} fn main() {{ exit(0); }}", texts[side])).unwrap();
        path.to_str().unwrap().to_owned()
    })
}

/// `easy`, and then a function whose decision diagram has 2^40 nodes.
fn explosive(folder: &Path) -> [String; 2] {
    let tests = String::from_iter((0..80).map(|nth| format!("let t{nth}: bool = all[{nth}] < k;")));
    let any = Vec::from_iter((0..40).map(|nth| format!("t{nth} & t{}", nth + 40))).join(" | ");
    write_pair(folder, ["k + k", "k * 2"].map(|twice| {
        format!("fn easy(k: i32) -> i32 {{ {twice} }} fn hard(all: &[i32; 80], k: i32) -> i32 {{ {tests} if ({any}) {{ {twice} }} else {{ easy(k) }} }}")
    }))
}

#[test]
fn formulas_that_explode_lose_no_other_verdict() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = explosive(folder.path());
    let results = rxverify(&["equiv", &old, &new, "--timeout", "1s", "--json"]).results();
    let verdicts: Vec<_> = results.iter().map(|it| it["verdict"].as_str().unwrap()).collect();
    assert_eq!(verdicts, ["proved", "unknown", "proved"]);
}

#[test]
fn verdicts_come_as_they_are_reached_and_an_interrupt_ends_the_wait_for_z3() {
    let folder = tempfile::tempdir().unwrap();
    let texts = ["x + x", "x * 2"].map(|twice| format!("fn easy(x: usize) -> usize {{ {twice} }}"));
    let hard = ["(x / y) / z", "if (y * z / z != y) { 0 } else { x / (y * z) }"];
    let texts = [0, 1].map(|it| {
        format!(
            "{} fn hard(x: usize, y: usize, z: usize) -> usize {{ easy(x) + {{ {} }} }}",
            texts[it], hard[it]
        )
    });
    let mut command = Command::new(env!("CARGO_BIN_EXE_rxverify"));
    command.arg("equiv").args(write_pair(folder.path(), texts)).args(["--timeout", "1h"]);
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "proved   easy"));
    std::thread::sleep(std::time::Duration::from_millis(300));
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(2));
}

#[test]
fn a_long_chain_of_changed_callers_is_proved() {
    let chain = |twice: &str| {
        let links =
            (1..600).map(|nth| format!("fn f{nth}(k: i32) -> i32 {{ f{}({twice}) }}", nth - 1));
        format!("fn f0(k: i32) -> i32 {{ k }} {}", String::from_iter(links))
    };
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = write_pair(folder.path(), ["k + k", "k * 2"].map(chain));
    assert!(rxverify(&["equiv", &old, &new]).stdout.ends_with("601 checked: 601 proved\n"));
}
