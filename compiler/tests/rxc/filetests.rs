//! Runs the files under `tests/filetests`. Their comments say what to run and what to expect:
//!
//! ```text
//! // run: --passes mem2reg,licm --ir      rxc's arguments, for the lines down to the next `run`
//! // input: 3 4                           its standard input
//! // status: 1                            its exit status, if not 0
//! // expect: f has 2 load                 lines of function `f` with this text: a number, `no` or `some`
//! // expect: loop of f has no mul         the same, inside the loops of `f`
//! // expect: entry of f has no mul        the same, before its first label
//! // expect: output has some 42           the same, in all that it printed
//! ```

use assert_cmd::cargo::cargo_bin_cmd;
use std::fs;
use std::path::{Path, PathBuf};

#[derive(Default)]
struct Run {
    arguments: String,
    input: String,
    status: i32,
    expectations: Vec<(usize, String)>,
}

fn files(folder: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/filetests").join(folder);
    let paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    paths
}

fn runs(path: &Path) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for (line, number) in fs::read_to_string(path).unwrap().lines().zip(1..) {
        let directive = line.strip_prefix("// ").and_then(|comment| comment.split_once(": "));
        match (directive, runs.last_mut()) {
            (Some(("run", text)), _) => runs.push(Run { arguments: text.into(), ..Run::default() }),
            (Some(("input", text)), Some(run)) => run.input = text.into(),
            (Some(("status", text)), Some(run)) => run.status = text.parse().unwrap(),
            (Some(("expect", text)), Some(run)) => run.expectations.push((number, text.into())),
            _ => {}
        }
    }
    let is_complete = !runs.is_empty() && runs.iter().all(|run| !run.expectations.is_empty());
    assert!(is_complete, "{} has a run that expects nothing", path.display());
    runs
}

/// Whether `text` occurs with no letter, digit or dot directly around it.
fn mentions(line: &str, text: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '.' || c == '_';
    line.match_indices(text).any(|(at, _)| {
        !line[..at].ends_with(is_word) && !line[at + text.len()..].starts_with(is_word)
    })
}

fn lines_of<'a>(output: &'a str, scope: &str) -> Vec<&'a str> {
    if scope == "output" {
        return output.lines().collect();
    }
    if let Some(function) = scope.strip_prefix("loop of ") {
        return lines_in_loops(&lines_of(output, function));
    }
    if let Some(function) = scope.strip_prefix("entry of ") {
        return lines_of(output, function).into_iter().take_while(|l| !l.ends_with(':')).collect();
    }
    let starts = [format!("fn {scope}("), format!("rx.{scope}:")];
    let mut lines = output.lines().skip_while(|line| !starts.iter().any(|s| line.starts_with(s)));
    assert!(lines.next().is_some(), "no function `{scope}` in\n{output}");
    lines.take_while(|&line| line != "}" && !line.contains(".size")).collect()
}

/// The lines between a label and a later mention of it.
fn lines_in_loops<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let mut loop_end = 0;
    let is_in_loop = |&(at, line): &(usize, &&str)| {
        if line.ends_with(':') {
            let label = line.split(['(', ':']).next().unwrap();
            let last = lines.iter().rposition(|line| mentions(line, label)).unwrap();
            loop_end = loop_end.max(last + 1);
        }
        at < loop_end && !line.ends_with(':')
    };
    lines.iter().enumerate().filter(is_in_loop).map(|(_, &line)| line).collect()
}

fn unmet_expectations(path: &Path, run: &Run) -> Vec<String> {
    let mut command = cargo_bin_cmd!("rxc");
    command.arg(path).arg("--verify").args(run.arguments.split(' ')).write_stdin(run.input.clone());
    let result = command.output().unwrap();
    let output = String::from_utf8([result.stdout, result.stderr].concat()).unwrap();
    assert_eq!(result.status.code(), Some(run.status), "{}\n{output}", path.display());
    let check = |(line, expectation): &(usize, String)| {
        let (scope, wanted) = expectation.split_once(" has ").unwrap();
        let (amount, text) = wanted.split_once(' ').unwrap();
        let lines = lines_of(&output, scope);
        let count = lines.iter().filter(|line| mentions(line, text)).count();
        let is_met = match amount {
            "no" => count == 0,
            "some" => count > 0,
            number => count == number.parse::<usize>().unwrap(),
        };
        let (path, lines) = (path.display(), lines.join("\n"));
        (!is_met).then(|| format!("{path}:{line}: {expectation}, but found {count} in\n{lines}\n"))
    };
    run.expectations.iter().filter_map(check).collect()
}

fn check_folder(folder: &str) {
    let check = |path: &PathBuf| -> Vec<String> {
        runs(path).iter().flat_map(|run| unmet_expectations(path, run)).collect()
    };
    let unmet: Vec<String> = files(folder).iter().flat_map(check).collect();
    assert!(unmet.is_empty(), "{}", unmet.join("\n"));
}

#[test]
fn shape() {
    check_folder("shape");
}

#[test]
fn assembly() {
    check_folder("assembly");
}

#[test]
fn behaviour() {
    check_folder("behaviour");
}

#[test]
fn rejection() {
    check_folder("rejection");
}

#[test]
fn every_pass_has_a_filetest_that_fails_without_it() {
    let files = files("shape");
    for pass in rxc::opt::PASSES {
        let path = files.iter().find(|path| path.file_stem().unwrap() == pass.name);
        let path = path.unwrap_or_else(|| panic!("no filetest shape/{}.rx", pass.name));
        let mut run = runs(path).swap_remove(0);
        let words = run.arguments.split(' ').map(|word| {
            let names = word.split(',').map(|name| if name == pass.name { "" } else { name });
            names.collect::<Vec<_>>().join(",")
        });
        run.arguments = words.collect::<Vec<_>>().join(" ");
        assert!(!unmet_expectations(path, &run).is_empty(), "{} is not needed", pass.name);
    }
}
