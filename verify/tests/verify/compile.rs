//! `rxverify compile`, `runtime` and `exe-mutants`.

use super::{Run, rxverify};
use rxc::context::Context;
use rxc::target::Target;

const SCALE: &str = "fn scale(x: i32) -> i32 { x * x + 1234 }
    fn main() { let n: i32 = getInt(); if (n == 777) { println(\"rare\"); } printlnInt(scale(n)); exit(0); }";

/// With the executable of `-O0`, once the bytes are edited.
fn with_executable(edit: impl FnOnce(&mut Vec<u8>), options: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let [source, executable] = ["é.rx", "é"].map(|it| folder.path().join(it).display().to_string());
    let module = rxc::lower::lower(&rxc::analyze(SCALE, Target::RV64IM.xlen).unwrap());
    let rules = rxc::rules::RuleSet::builtin();
    let program =
        rxc::riscv::compile(&module, &mut Context::new(Target::RV64IM, &rules), Default::default());
    let mut bytes = program.unwrap().elf();
    edit(&mut bytes);
    std::fs::write(&source, SCALE).unwrap();
    std::fs::write(&executable, bytes).unwrap();
    rxverify(&[&["compile", &source, "--exe", &executable], options].concat())
}

/// Adds 1 to the immediate of the first instruction that has this one.
fn raise(number: u32) -> impl FnOnce(&mut Vec<u8>) {
    move |bytes| {
        let word = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap());
        let at = (0x100..bytes.len())
            .step_by(4)
            .find(|&at| word(at) >> 20 == number && word(at) & 0x77 == 0x13)
            .unwrap();
        let raised = word(at) + (1 << 20);
        bytes[at..at + 4].copy_from_slice(&raised.to_le_bytes());
    }
}

#[test]
fn the_back_end_is_proved_at_both_levels_on_any_isa() {
    for target in
        ["rv64im", "rv32im", "rv64i", "rv32i", "rv64im_zba_zbb_zicond", "rv32im_zba_zbb_zicond"]
    {
        for level in ["-O0", "-O2"] {
            let run = rxverify(&[
                "compile",
                level,
                "--only",
                "backend",
                "--target",
                target,
                "../corpus/bench",
                "--generate",
                "3",
            ]);
            assert!(
                run.status == 0 && run.stdout.contains("In all, "),
                "{target} {level}: {}{}",
                run.stdout,
                run.stderr
            );
        }
    }
}

#[test]
fn a_whole_compilation_is_proved() {
    let run = rxverify(&["compile", "-O", "../docs/own-pass/nested.rx", "--json"]);
    assert!(
        run.status == 0 && run.results().iter().any(|it| it["name"] == "is_digit"),
        "{}",
        run.stdout
    );
}

#[test]
fn a_wrong_rule_is_refuted_at_the_step_that_applies_it() {
    let folder = tempfile::tempdir().unwrap();
    let [program, rules] =
        ["a.rx", "a.rules"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&program, "fn main() { printInt(getInt() / 2 + getInt()); exit(0); }").unwrap();
    for (rule, is_late) in [
        ("rule r: sdiv(x, 2) => ashr(x, 1)", false),
        ("emit r for i32: add(x, y) => rv.subw(x, y)", true),
    ] {
        std::fs::write(&rules, rule).unwrap();
        let main = |only: &[&str]| {
            rxverify(&[&["compile", "-O2", &program, "--rules", &rules, "--json"], only].concat())
                .results()
                .remove(0)
        };
        let whole = main(&[]);
        assert!(
            whole["verdict"] == "refuted" && (whole["pass"] == "backend") == is_late,
            "{whole:#}"
        );
        assert_eq!(
            main(&["--only", if is_late { "passes" } else { "backend" }])["verdict"],
            "proved"
        );
    }
}

#[test]
fn a_changed_instruction_is_refuted_with_an_input_and_the_code() {
    assert_eq!(with_executable(|_| {}, &[]).status, 0);
    let run = with_executable(raise(1234), &["--json"]);
    let scale = run.results().into_iter().find(|it| it["name"] == "scale").unwrap();
    assert!(run.status == 1 && scale["verdict"] == "refuted", "{scale:#}");
    assert!(
        scale["disassembly"].to_string().contains(", 1235") && scale["difference"]["input"] != "",
        "{scale:#}"
    );
    let run = with_executable(raise(777), &[]);
    assert!(
        run.status == 1
            && run.stdout.contains("input  \"77")
            && run.stdout.contains("proved   scale"),
        "{}",
        run.stdout
    );
}

#[test]
fn a_file_that_stands_for_something_else_is_never_proved() {
    let text = |bytes: &mut Vec<u8>| {
        let at = bytes.windows(4).position(|it| it == b"rare").unwrap();
        bytes[at] = b'b';
    };
    for (run, status, message) in [
        (with_executable(text, &[]), 1, "does not hold the constant"),
        (
            with_executable(
                |it| it[0x100..0x104].copy_from_slice(&0xffc0_0067_u32.to_le_bytes()),
                &[],
            ),
            1,
            "traps",
        ),
        (with_executable(|_| {}, &["--timeout", "0"]), 3, "the time ran out"),
        (with_executable(|it| it.truncate(100), &[]), 1, "no ELF file"),
        (with_executable(|it| *it = b"#!/bin/sh".to_vec(), &[]), 2, "not an ELF file"),
        (with_executable(|_| {}, &["-O2", "--only", "backend"]), 3, "nothing is proved"),
        (with_executable(|_| {}, &["-O2", "--only", "passes"]), 2, "would not look"),
        (with_executable(|_| {}, &["../corpus/bench"]), 2, "one program"),
    ] {
        let said = run.stdout + &run.stderr;
        assert!(run.status == status && said.contains(message), "{}: {said}", run.status);
    }
}

#[test]
fn no_wrong_executable_is_proved() {
    for target in ["rv64im", "rv32i"] {
        let run = rxverify(&[
            "exe-mutants",
            "--count",
            "100",
            "--size",
            "400",
            "--timeout",
            "300ms",
            "--target",
            target,
        ]);
        assert!(
            run.status == 0 && run.stdout.contains("100 wrong mutants: 0 proved"),
            "{}",
            run.stdout
        );
    }
}

#[test]
fn the_kernel_knows_the_runtime_as_it_is() {
    let known = include_str!("../../kernel/src/machine/routines.txt");
    assert!(
        rxverify(&["runtime", "--fingerprints"]).stdout == known,
        "the runtime has changed: see docs/executables.md"
    );
    assert_eq!(
        [rxverify(&["runtime", "clz"]).status, rxverify(&["runtime", "flush"]).status],
        [0, 2]
    );
}

#[test]
fn recursion_is_proved_as_far_as_it_is_unfolded() {
    let program = "../corpus/bench/percolation.rx";
    let passes = "mem2reg,simplify-cfg,inline,dead-functions";
    let run = rxverify(&["compile", "-O2", "--passes", passes, program, "--json"]);
    let is_there = run.results().iter().any(|it| it["name"] == "Sets.find");
    assert!(run.status == 0 && is_there, "{}", run.stdout);
    let run = rxverify(&["compile", "--passes", passes, program]);
    assert!(run.status == 2 && run.stderr.contains("give -O2"), "{}", run.stderr);
}
