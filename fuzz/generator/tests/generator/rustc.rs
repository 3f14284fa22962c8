//! rustc builds the Rust form of a program and agrees on its answer.

use crate::reference::{programs, settings};
use rxc::Edition::{self, E2025, E2026};
use rxc::target::Xlen;
use rxgen::{Feature, Features, Settings, Unstructured, to_rust};
use std::fmt::Write;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Output};

/// A source, its input, its output and its exit status.
type Case = (String, Vec<u8>, Vec<u8>, u8);

pub fn rustc(folder: &Path, source: &str, extra: &[&str]) -> Output {
    fs::write(folder.join("main.rs"), source).unwrap();
    let mut command = Command::new("rustc");
    command.args(["--edition", "2021", "-C", "overflow-checks=off", "main.rs"]).args(extra);
    command.current_dir(folder).output().expect("rustc runs")
}

fn build(folder: &Path, source: &str) {
    let built = rustc(folder, source, &[]);
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
}

fn assert_runs(folder: &Path, argument: usize, (source, input, output, exit_code): &Case) {
    fs::write(folder.join("input"), input).unwrap();
    let mut command = Command::new(folder.join("main"));
    let ran = command
        .arg(argument.to_string())
        .stdin(File::open(folder.join("input")).unwrap())
        .output()
        .unwrap();
    assert!(ran.stdout == *output, "{source}\n{}", String::from_utf8_lossy(&ran.stderr));
    assert_eq!(ran.status.code(), Some((*exit_code).into()), "{source}");
}

/// Builds the cases as modules of one crate, which is far cheaper than one at a time.
pub fn check_together(edition: Edition, cases: &[Case]) {
    let folder = tempfile::tempdir().unwrap();
    let (mut modules, mut entries) = (String::new(), String::new());
    for (number, case) in cases.iter().enumerate() {
        let rust = to_rust(&case.0, edition).unwrap() + "pub fn run() { main() }";
        fs::write(folder.path().join(format!("case{number}.rs")), rust).unwrap();
        writeln!(modules, "mod case{number};").unwrap();
        write!(entries, "case{number}::run,").unwrap();
    }
    let number = "std::env::args().nth(1).unwrap().parse::<usize>().unwrap()";
    build(folder.path(), &format!("{modules}fn main() {{ [{entries}][{number}]() }}"));
    cases.iter().enumerate().for_each(|(number, case)| assert_runs(folder.path(), number, case));
}

fn portable(edition: Edition, xlen: Option<Xlen>) -> Settings {
    Settings { edition, ..settings(Features::portable(), xlen) }
}

fn generated(edition: Edition, xlen: Option<Xlen>, count: u64) -> Vec<Case> {
    let case = |it: rxgen::Program| (it.source, it.input, it.output, it.exit_code);
    programs(&portable(edition, xlen), count).map(case).collect()
}

fn check_generated(edition: Edition) {
    let native = if usize::BITS == 64 { Xlen::X64 } else { Xlen::X32 };
    for xlen in [None, Some(native)] {
        generated(edition, xlen, 25).chunks(50).for_each(|cases| check_together(edition, cases));
    }
}

#[test]
fn rustc_agrees_on_generated_programs() {
    check_generated(E2025);
}

#[test]
fn rustc_agrees_on_programs_of_2026() {
    check_generated(E2026);
}

#[test]
fn the_rust_form_builds_as_it_is() {
    let (folder, cases) = (tempfile::tempdir().unwrap(), generated(E2025, None, 1));
    build(folder.path(), &to_rust(&cases[0].0, E2025).unwrap());
    assert_runs(folder.path(), 0, &cases[0]);
}

#[test]
fn rustc_agrees_on_the_probes() {
    for edition in [E2025, E2026] {
        let probes = Features::portable().within(edition).iter().map(|it| it.probe(edition));
        let cases = probes.map(|it| (it.source, it.input.into(), it.output.into(), it.exit_code));
        check_together(edition, &cases.collect::<Vec<Case>>());
    }
}

#[test]
fn rustc_rejects_overlapping_borrows() {
    let folder = tempfile::tempdir().unwrap();
    let checked = rustc(
        folder.path(),
        &to_rust(&Feature::Aliasing.probe(E2025).source, E2025).unwrap(),
        &["--emit=metadata"],
    );
    assert!(String::from_utf8_lossy(&checked.stderr).contains("E0506"));
}

fn check_mistakes(edition: Edition, count: u64) {
    let (folder, settings) = (tempfile::tempdir().unwrap(), portable(edition, None));
    for (program, index) in programs(&settings, count).zip(0..) {
        let rxgen::Invalid { source, mistake } =
            program.invalid_variant(&mut Unstructured::new(&rxgen::bytes(9, index, &settings)));
        let checked =
            rustc(folder.path(), &to_rust(&source, edition).unwrap(), &["--emit=metadata"]);
        let is_accepted =
            checked.status.success() || rxc::analyze_as(&source, edition, Xlen::X32).is_ok();
        assert!(!is_accepted, "{mistake} mistake:\n{source}");
    }
}

#[test]
fn rustc_rejects_planted_mistakes() {
    check_mistakes(E2025, 15);
}

#[test]
fn rustc_and_rxc_reject_mistakes_of_2026() {
    check_mistakes(E2026, 50);
}

#[test]
fn written_programs_get_their_derives_and_lifetimes() {
    let source = "\u{feff}// Caf\u{e9}.\r
struct Named { name: &str, cell: &&i32 }\r
struct Outer { inner: [Named; 1] }\r
trait Size { fn size(self) -> i32; fn twice(self) -> i32 { self.size() + self.size() } }\r
impl Size for Outer { fn size(self) -> i32 { **self.inner[0].cell } }\r
impl Named { fn pick(&self, other: &i32) -> &i32 { if (*other > 0) { other } else { *self.cell } } }\r
fn wrap(named: Named) -> Outer { Outer { inner: [named] } }\r
const fn exit_early(n: i32) -> i32 { printlnInt(n); n }\r
fn print(n: u32) { println(&n.to_string()); }\r
fn main() {\r
    let named: Named = Named { name: \"x\", cell: &&21 };\r
    let mut a: String = getString();\r
    let b: String = a;\r
    a.append(named.name);\r
    println(&b);\r
    print(a.len() as u32);\r
    exit(exit_early(wrap(named).twice() + *named.pick(&getInt())));\r
} // no final newline";
    check_together(
        E2025,
        &[(source.into(), "two words\n  +1".into(), "two words\n10\n43\n".into(), 43)],
    );
}

#[test]
fn text_that_does_not_parse_has_no_rust_form() {
    assert!(to_rust("fn main( {", E2025).is_err());
}
