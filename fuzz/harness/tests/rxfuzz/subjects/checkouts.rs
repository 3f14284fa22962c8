//! `--subject FOLDER`, and what `make` and the linker do on the way.

use super::{CASE, rxfuzz};
use crate::workspace::{Workspace, assert_has};

fn checkout(recipe: &str) -> Workspace {
    let here = Workspace::new();
    here.write(
        "Makefile",
        format!(".PHONY: build run\nbuild:\n\techo >> builds\nrun: build\n\t@{recipe}\n"),
    );
    here.write("a.rx", CASE);
    here.write("a.in", "-7");
    here
}

#[test]
fn the_stage_is_found_and_told_and_the_build_runs_once() {
    for (recipe, told) in [
        ("rxc - --check", "only its verdicts"),
        ("rxc - --target rv32im --emit llvm", "LLVM IR for RV32"),
        ("rxc - --emit asm", "RV64 assembly"),
        ("rxc - --target rv32im --emit reimu", "RV32 assembly for REIMU"),
    ] {
        let here = checkout(recipe);
        assert_has(&rxfuzz(&here, "replay a.rx --subject .", 0).notes, told);
        assert_eq!(here.read("builds"), "\n");
    }
}

#[test]
fn what_cannot_be_found_is_an_error() {
    let broken = checkout("printf '.globl main\\nmain:\\ncall nowhere\\n'");
    assert_has(&rxfuzz(&broken, "replay a.rx --subject .", 2).notes, "nowhere");
    broken.write("empty/a", "");
    assert_has(&rxfuzz(&broken, "replay a.rx --subject empty", 2).notes, "neither the config.mk");
}

#[test]
fn make_does_not_hide_a_crash() {
    for (ending, kind) in [
        ("kill -SEGV $$", "compiler-crash"),
        ("exit 101", "compiler-crash"),
        ("kill -ABRT $$", "rejects-valid"),
    ] {
        let here = checkout("sh cc.sh");
        here.write("cc.sh", format!("if grep -q '/ 4'; then {ending}; fi"));
        assert_has(&rxfuzz(&here, "replay a.rx --subject .", 1).results, kind);
    }
}

#[test]
fn the_supplied_runtime_leaves_gp_to_the_linker() {
    let here = checkout("");
    let main = ".globl main\nmain:\naddi sp, sp, -16\nsd ra, 0(sp)\nli a0, 64\ncall malloc\ncall getInt\naddi a0, a0, 1\n\
        lui t0, %hi(kept)\nsw a0, %lo(kept)(t0)\nsw a0, 8(sp)\nlui t0, %hi(kept)\nlw a0, %lo(kept)(t0)\ncall printlnInt\n\
        ld ra, 0(sp)\naddi sp, sp, 16\nret\n.bss\n.balign 4\n.zero 512\nkept: .zero 4\n";
    here.write("main.s", main);
    here.write(
        "cc.toml",
        "compile = 'cp main.s {tmp}'\nrun = 'qemu-riscv64 {exe}'\n\
         link = 'riscv64-linux-gnu-gcc -nostdlib -static {tmp}/main.s {runtime.s} -o {exe} && riscv64-linux-gnu-objdump -d {exe} | grep -q \"(gp)\"'",
    );
    here.write("a.rx", "fn main() { printlnInt(getInt() + 1); exit(0); }");
    rxfuzz(&here, "replay a.rx --subject cc.toml", 0);
}
