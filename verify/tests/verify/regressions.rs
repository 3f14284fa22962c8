//! The pairs in `corpus/regressions/verdicts`.
//!
//! Each starts with `=== VERDICT LANGUAGE: title`, and is about the function `f`. A line that starts
//! with `-` is only in the old version, and one with `+` only in the new. `open` allows `bounded` and
//! `unknown`.

use rxc::Edition;
use rxverify::Verdict;
use rxverify::validate::{Code, Validator};
use std::time::Duration;

fn code(language: &str, lines: &str, lacks: char) -> Code {
    let own = lines.lines().filter(|line| !line.starts_with(lacks));
    let text: String =
        own.map(|line| format!("{}\n", line.strip_prefix(['-', '+']).unwrap_or(line))).collect();
    let Ok(edition) = language.parse::<Edition>() else {
        return Code::from_ir(rxc::ir::parse(&format!("rxir 1 rv64\n{text}")).unwrap()).unwrap();
    };
    let main = if edition == Edition::E2025 { "fn main() { exit(0); }" } else { "fn main() {}" };
    Code::from_source(
        &rxc::analyze_as(&(text + main), edition, edition.default_target().xlen).unwrap(),
    )
}

fn check(topic: &str) {
    let text =
        std::fs::read_to_string(format!("../corpus/regressions/verdicts/{topic}.pairs")).unwrap();
    let is_wrong = |pair: &str| {
        let (heading, lines) = pair.split_once('\n').unwrap();
        let (expected, language) = heading.split(':').next().unwrap().split_once(' ').unwrap();
        let [old, new] = ['+', '-'].map(|lacks| code(language, lines, lacks));
        let timeout = Duration::from_secs(if expected == "open" { 3 } else { 60 });
        let entry =
            Validator::new(timeout).equivalence(&old, &new, Some("f")).unwrap().results.remove(0);
        let is_open = matches!(entry.verdict, Verdict::Bounded | Verdict::Unknown);
        (entry.verdict.to_string() != expected && !(is_open && expected == "open"))
            .then(|| format!("{heading}\n{entry}"))
    };
    let pairs: Vec<&str> = text.split("\n=== ").skip(1).collect();
    let wrong = rxc::limits::with_large_stack(|| {
        pairs.iter().copied().filter_map(is_wrong).collect::<String>()
    })
    .unwrap();
    assert!(!pairs.is_empty() && wrong.is_empty(), "{wrong}");
}

#[test]
fn equal_constants_are_not_one() {
    check("constants");
}

#[test]
fn types_correspond_by_name() {
    check("types");
}

#[test]
fn faults_of_the_source_are_kept() {
    check("faults");
}

#[test]
fn loops_need_not_keep_in_step() {
    check("loops");
}

#[test]
fn the_heap_and_callees_may_change() {
    check("calls");
}
