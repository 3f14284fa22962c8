//! gcc and rustc build the renderings of a program, which run clean under their checks and have the
//! program's answer.

use crate::reference::{from_environment, limits, programs};
use rxc::Edition::{self, E2025, E2026};
use rxc::interp::{Stop, run_tree};
use rxgen::{Case, Cases, Language, Member, Settings, Style, render};
use std::fs::{self, File};
use std::process::{Command, Output};

const LANGUAGES: [Language; 2] = [Language::C, Language::Rust];

fn settings(edition: Edition) -> Settings {
    Settings::of_command(edition, Some(edition.default_target()), &rxc::rules::RuleSet::builtin())
}

fn checked(source: &str, edition: Edition) -> rxc::tree::Program {
    rxc::analyze_as(source, edition, edition.default_target().xlen).unwrap()
}

fn run(text: &str, language: Language, input: &[u8]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let names = [&format!("a.{}", language.extension()), "a", "input"];
    let [source, executable, given] = names.map(|it| folder.path().join(it));
    fs::write(&source, text).unwrap();
    fs::write(&given, input).unwrap();
    let (compiler, flags) = match language {
        Language::C => ("gcc", ["-std=c11", "-pedantic-errors", "-fsanitize=undefined,address"]),
        _ => ("rustc", ["--edition=2021", "-Cdebug-assertions=on", "-Coverflow-checks=off"]),
    };
    let built =
        Command::new(compiler).args(flags).arg("-o").args([&executable, &source]).output().unwrap();
    assert!(built.status.success(), "{}\n{text}", String::from_utf8_lossy(&built.stderr));
    Command::new(executable).stdin(File::open(given).unwrap()).output().unwrap()
}

fn assert_agree(source: &str, edition: Edition, input: &[u8], style: Style) {
    let program = checked(source, edition);
    let truth = run_tree(&program, input, limits());
    for language in LANGUAGES {
        let text = render(&program, language, style).text;
        let ran = run(&text, language, input);
        let stop = ran.status.code().map(|it| Stop::Exit(it as u8));
        let is_right = ran.stdout == truth.output && stop.as_ref() == Some(&truth.stop);
        assert!(
            is_right && ran.stderr.is_empty(),
            "{}\n{text}",
            String::from_utf8_lossy(&ran.stderr)
        );
    }
}

#[test]
fn both_agree_on_programs_of_the_builder() {
    for edition in [E2025, E2026] {
        for (nth, program) in programs(&settings(edition), 5).enumerate() {
            let style = if nth % 5 == 4 { Style::Plain } else { Style::Free(&program.input) };
            assert_agree(&program.source, edition, &program.input, style);
        }
    }
}

fn cases(edition: Edition, count: u64) -> Vec<Case> {
    let (settings, first) = (&settings(edition), from_environment("RXGEN_SEED", 1) << 32);
    let cases = Cases { settings, seeds: &[], with_ir: false };
    (0..count).map(|it| cases.draw_for_optimizer(first + it, edition.default_target())).collect()
}

#[test]
fn both_agree_on_batches() {
    for edition in [E2025, E2026] {
        for cases in cases(edition, 50 * from_environment("RXGEN_SCALE", 1)).chunks(50) {
            let members =
                Vec::from_iter(cases.iter().zip(0..).filter_map(|(it, nth)| Member::new(it, nth)));
            assert!(members.len() >= 35, "{}", members.len());
            let (source, input) = Member::join(&members, edition);
            assert_agree(&source, edition, &input, Style::Free(&input));
        }
    }
}

#[test]
fn a_batch_prints_what_its_members_do() {
    let output = |members: &[Member]| {
        let (source, input) = Member::join(members, E2025);
        run_tree(&checked(&source, E2025), &input, limits()).output
    };
    let members = Vec::from_iter(
        cases(E2025, 100).iter().zip(0..).filter_map(|(it, nth)| Member::new(it, nth)),
    );
    assert_eq!(output(&members), Vec::from_iter(members.chunks(1).flat_map(output)));
}

#[test]
fn only_the_plain_form_is_right_for_every_input() {
    let program = checked("fn main() { printInt(getInt() + 1); exit(0); }", E2025);
    let is_clean = |style| {
        run(&render(&program, Language::C, style).text, Language::C, b"2147483647")
            .stderr
            .is_empty()
    };
    let styles =
        [Style::Plain, Style::Free(b"2147483647"), Style::Only(b"1", &[]), Style::Free(b"1")];
    assert_eq!(styles.map(is_clean), [true, true, true, false]);
}

#[test]
fn references_that_overlap_are_never_exclusive() {
    let is_exclusive = |name: u32, arguments: &str| {
        let source = format!(
            "fn f{name}(p: &mut i32, q: &mut i32) {{ *p = 1; *q = 2; printInt(*p); }}
             fn lend(r: &mut i32, s: &mut i32) {{ let t: &mut i32 = r; f{name}({arguments}); }}
             fn main() {{ let mut a: i32 = 0; let mut b: i32 = 0; lend(&mut a, &mut b); exit(0); }}"
        );
        let source = source.replace(
            "let t: &mut i32 = r;",
            if arguments.contains('t') { "let t: &mut i32 = r;" } else { "" },
        );
        render(&checked(&source, E2025), Language::C, Style::Free(b"")).text.contains("restrict p")
    };
    let ever = |arguments| (0..20).any(|name| is_exclusive(name, arguments));
    assert_eq!(["r, s", "r, r", "&mut *s, s", "t, r"].map(ever), [true, false, false, false]);
}

#[test]
fn the_step_of_a_loop_stays_where_what_it_points_to_lives() {
    for name in ["a", "b", "sum"] {
        let source = format!(
            "fn main() {{ let mut {name}: i32 = 0; let mut p: &i32 = &0;
             while ({name} < 3) {{ let y: i32 = 1; p = &y; {name} += *p; }} exit(0); }}"
        );
        assert!(
            !render(&checked(&source, E2025), Language::C, Style::Free(b"")).text.contains("for (")
        );
    }
}

#[test]
fn what_rx_lacks_is_in_a_fifth_of_the_programs() {
    let all = Vec::from_iter(
        programs(&settings(E2025), 60).map(|it| (checked(&it.source, E2025), it.input)),
    );
    let forms = [
        &[" int8_t ", " uint8_t ", " int16_t ", " uint16_t ", "for (;", "switch (", " ? "][..],
        &[
            ": i8",
            ": u8",
            ": i16",
            ": u16",
            "for lap",
            "match ",
            "Option<",
            "Tagged<",
            "static mut",
        ],
    ];
    for (language, forms) in LANGUAGES.into_iter().zip(forms) {
        let texts =
            Vec::from_iter(all.iter().map(|it| render(&it.0, language, Style::Free(&it.1)).text));
        for form in forms {
            let count = texts.iter().filter(|it| it.contains(form)).count();
            println!("`{form}` is in {count} of {}", all.len());
            assert!(5 * count >= all.len(), "`{form}` is in {count}");
        }
    }
}
