//! `--with`: each outside reference agrees with us, and is heard when it does not.

use crate::workspace::{Workspace, assert_has, finish};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

fn with_case() -> Workspace {
    let here = Workspace::new();
    here.write("a.rx", "fn main() { printlnInt(getInt() + 1234); exit(0); }");
    here.write("a.in", "1");
    here
}

/// Replays with a `tool` that runs `script` before it does its work.
fn replay_tampered(here: &Workspace, with: &str, tool: &str, script: &str) -> Command {
    let path = std::env::var("PATH").unwrap();
    let fake = format!("bin/{tool}");
    here.write(&fake, format!("#!/bin/sh\n{script}\nPATH=${{PATH#*:}} exec {tool} \"$@\"\n"));
    std::fs::set_permissions(here.path(&fake), PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = here.command(&format!("replay a.rx --target rv64im --with {with}"));
    command.env("PATH", format!("{}:{path}", here.path("bin").display()));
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
        ("qemu", "qemu-riscv64", "echo 0", "emulator, or qemu"),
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
    let mut command = replay_tampered(&here, "qemu --subject cc.toml", "qemu-riscv64", "echo 0");
    assert_has(&finish(&mut command, 1).results, "emulator, or qemu");
}
