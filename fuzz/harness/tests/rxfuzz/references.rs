//! `--with`: each outside reference agrees with us, and is heard when it does not.

use crate::workspace::{Workspace, assert_has, finish};
use std::process::Command;

/// Is right on the probe, whose input is another.
const WRONG_QEMU: &str = r#"read -r x; [ "$x" != 1 ] || echo 0; echo "$x" >input; exec <input"#;

fn with_case() -> Workspace {
    let here = Workspace::new();
    here.write("a.rx", "fn main() { printlnInt(getInt() + 1234); exit(0); }");
    here.write("a.in", "1");
    here
}

/// Replays with a `tool` that runs `script` before it does its work.
fn replay_tampered(here: &Workspace, with: &str, tool: &str, script: &str) -> Command {
    let path = here.install(tool, &format!("{script}\nPATH=${{PATH#*:}} exec {tool} \"$@\""));
    let mut command = here.command(&format!("replay a.rx --target rv64im --with {with}"));
    command.env("PATH", path);
    command
}

#[test]
fn all_references_agree_on_generated_programs() {
    let here = Workspace::new();
    here.rxfuzz("run --seed 1 --count 6 --size 800 --with rustc,qemu,as,llvm --out out", 0);
    assert_eq!(here.summary("out")["programs"], 6);
}

#[test]
fn each_disagreement_is_a_failure() {
    for (with, tool, script, culprit) in [
        ("rustc", "rustc", "sed -i s/1234/1235/ program.rs", "front end, or rustc"),
        ("qemu", "qemu-riscv64", WRONG_QEMU, "emulator, or qemu"),
        ("as", "riscv64-linux-gnu-as", "sed -i s/1234/1235/ program.s", "stage encode"),
        ("llvm", "opt-19", "sed -i s/1234/1235/ program.ll", "LLVM export, or LLVM"),
    ] {
        let here = with_case();
        assert_has(&finish(&mut replay_tampered(&here, with, tool, script), 1).results, culprit);
    }
}

#[test]
fn a_missing_reference_names_its_package() {
    let here = with_case();
    for (with, package) in [
        ("rustc", "rustc"),
        ("qemu", "qemu-user"),
        ("as", "binutils-riscv64-linux-gnu"),
        ("llvm", "llvm-19"),
    ] {
        let mut command = here.command(&format!("replay a.rx --with {with}"));
        assert_has(&finish(command.env("PATH", here.path("")), 2).notes, package);
    }
}

#[test]
fn a_reference_is_asked_beside_a_subject_too() {
    let here = with_case();
    here.write("cc.toml", "check = 'true'");
    let mut command = replay_tampered(&here, "qemu --subject cc.toml", "qemu-riscv64", WRONG_QEMU);
    assert_has(&finish(&mut command, 1).results, "emulator, or qemu");
}

#[test]
fn a_broken_reference_is_an_error_and_no_finding() {
    let old_prelude = "echo 'error[E0599]: no method named leak --> program.rs:16:60' >&2; exit 1";
    let later = "if [ -e \"$0.used\" ]; then exit 1; fi; touch \"$0.used\"";
    for (with, tool, script) in [
        ("rustc", "rustc", "echo 'error: linker `cc` not found' >&2; exit 1"),
        ("rustc", "rustc", old_prelude),
        ("rustc", "rustc", later),
        ("qemu", "qemu-riscv64", "exit 1"),
        ("qemu", "qemu-riscv64", later),
        ("as", "riscv64-linux-gnu-ld", "exit 1"),
        ("llvm", "llc-19", later),
    ] {
        let notes = finish(&mut replay_tampered(&with_case(), with, tool, script), 2).notes;
        assert_has(&notes, "does not work here");
    }
}

#[test]
fn the_benchmark_counts_what_gcc_makes_but_not_its_output() {
    let here = Workspace::new();
    let cycles = |text: &str| {
        let source =
            format!("fn main() {{ println(\"{text}\"); printInt(getInt() * 3); exit(0); }}");
        here.write("a.rx", source);
        here.write("a.in", "5");
        here.write("a.out", format!("{text}\n15"));
        let results = here.rxfuzz("bench a.rx --no-passes --json --target rv32im", 0).results;
        serde_json::from_str::<serde_json::Value>(&results).unwrap()["programs"][0]["gcc"]["cycles"]
            .as_u64()
            .unwrap()
    };
    assert_eq!(cycles("a"), cycles(&"long".repeat(50)));
}
