//! gcc builds the C form of a program, which runs clean under its sanitizers and has the program's answer.

use crate::reference::programs;
use rxc::Edition::{self, E2025, E2026};
use rxgen::{Settings, to_c};
use std::fs::{self, File};
use std::process::{Command, Output};

fn settings(edition: Edition) -> Settings {
    Settings::of_command(edition, None, &rxc::rules::RuleSet::builtin())
}

fn render(source: &str, edition: Edition, input: Option<&[u8]>) -> String {
    to_c(&rxc::analyze_as(source, edition, edition.default_target().xlen).unwrap(), input)
}

fn run(c: &str, input: &[u8]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let [source, executable, given] = ["a.c", "a", "input"].map(|it| folder.path().join(it));
    fs::write(&source, c).unwrap();
    fs::write(&given, input).unwrap();
    let flags = ["-std=c11", "-pedantic-errors", "-fsanitize=undefined,address", "-o"];
    let built = Command::new("gcc").args(flags).args([&executable, &source]).output().unwrap();
    assert!(built.status.success(), "{}\n{c}", String::from_utf8_lossy(&built.stderr));
    Command::new(executable).stdin(File::open(given).unwrap()).output().unwrap()
}

#[test]
fn gcc_agrees_on_generated_programs() {
    for edition in [E2025, E2026] {
        for (nth, program) in programs(&settings(edition), 10).enumerate() {
            let c = render(&program.source, edition, (nth % 10 != 9).then_some(&program.input));
            let ran = run(&c, &program.input);
            let is_right =
                ran.stdout == program.output && ran.status.code() == Some(program.exit_code.into());
            assert!(
                is_right && ran.stderr.is_empty(),
                "{}\n{c}",
                String::from_utf8_lossy(&ran.stderr)
            );
        }
    }
}

#[test]
fn only_the_plain_form_is_right_for_every_input() {
    let source = "fn main() { printInt(getInt() + 1); exit(0); }";
    let is_clean = |known| run(&render(source, E2025, known), b"2147483647").stderr.is_empty();
    assert_eq!([None, Some(&b"2147483647"[..]), Some(b"1")].map(is_clean), [true, true, false]);
}

#[test]
fn what_rx_lacks_is_in_a_fifth_of_the_programs() {
    let all = Vec::from_iter(
        programs(&settings(E2025), 40).map(|it| render(&it.source, E2025, Some(&it.input))),
    );
    for form in [" int8_t ", " uint8_t ", " int16_t ", " uint16_t ", "for (;", "switch (", " ? "] {
        let count = all.iter().filter(|it| it.contains(form)).count();
        assert!(5 * count >= all.len(), "`{form}` is in {count}");
    }
}
