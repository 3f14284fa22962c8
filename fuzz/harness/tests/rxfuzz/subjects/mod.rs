//! Other people's compilers, played by rustc and by `rxc` inside scripts that misbehave.

mod batches;
mod checkouts;
mod hunts;

use crate::workspace::{Printed, SDIV_POW2, Workspace, assert_has, finish};
use serde_json::Value;
use std::path::Path;

/// Takes `x / 4`, which the scripts trip over, past the trivial probe.
const CASE: &str = "fn main() { printlnInt(getInt() / 4); exit(0); }";
const TOOLS: &str =
    "link = 'riscv64-linux-gnu-gcc -static {tmp}/a.s -o {exe}'\nrun = 'qemu-riscv64 {exe}'";

/// A `PATH` with the workspace's commands.
pub fn path() -> String {
    let commands = Path::new(env!("CARGO_BIN_EXE_rxfuzz")).parent().unwrap();
    assert!(commands.join("rxc").exists(), "these tests need `cargo build --package rxc` first");
    format!("{}:{}", commands.display(), std::env::var("PATH").unwrap())
}

/// Runs `rxfuzz` with the workspace's other commands on the path.
#[track_caller]
pub fn rxfuzz(here: &Workspace, arguments: &str, status: i32) -> Printed {
    finish(here.command(arguments).env("PATH", path()), status)
}

/// A subject in a folder of its own that compiles with `rxc`, but first runs `script` on any source
/// that matches `trigger`.
fn subject(trigger: &str, script: &str, settings: &str) -> Workspace {
    let here = Workspace::new();
    let compiler = format!(
        "source=$(cat)\nif printf %s \"$source\" | grep -qE '{trigger}'; then\n{script}\nfi\n\
         printf %s \"$source\" | rxc - --emit asm $(cat flags)\n"
    );
    here.write("my cc/cc.sh", compiler);
    here.write("my cc/flags", "");
    here.write(
        "my cc/cc.toml",
        format!("compile = 'sh cc.sh < {{src}} > {{tmp}}/a.s'\n{TOOLS}\n{settings}"),
    );
    here.write("a.rx", CASE);
    here.write("a.in", "-7");
    here
}

const SUBJECT: &str = "--subject 'my cc/cc.toml'";

#[test]
fn each_misbehaviour_has_its_kind() {
    let program = |body: &str| format!("printf '.globl main\\nmain:\\n{body}\\n'; exit");
    for (script, kind, detail) in [
        ("echo no >&2; exit 1", "rejects-valid", "status 1"),
        ("kill -ABRT $$", "rejects-valid", "status 134"),
        ("exit 255", "rejects-valid", "status 255"),
        ("kill -SEGV $$", "compiler-crash", "status 139"),
        ("exit 0", "bad-assembly", "wrote nothing"),
        ("yes", "compiler-hang", "wrote more than"),
        (&program("call nowhere"), "bad-assembly", "nowhere"),
        (&program("ld a0, 0(zero)"), "trap", "status 139"),
        (&program("li a0, 0; ret"), "wrong-output", "instead of"),
    ] {
        let results =
            rxfuzz(&subject("/ 4", script, ""), &format!("replay a.rx {SUBJECT}"), 1).results;
        assert_has(&results, kind);
        assert_has(&results, detail);
    }
    let endless = subject("/ 4", &program("j main"), "run-timeout = 3");
    assert_has(
        &rxfuzz(&endless, &format!("replay a.rx {SUBJECT}"), 1).results,
        "did not end within 3s",
    );
}

#[test]
fn a_hanging_compiler_is_ended_with_its_children() {
    let here = subject("/ 4", "sleep 600 & echo $! > child; wait", "compile-timeout = '4s'");
    assert_has(&rxfuzz(&here, &format!("replay a.rx {SUBJECT}"), 1).results, "compiler-hang");
    let state = std::fs::read_to_string(format!("/proc/{}/stat", here.read("my cc/child").trim()));
    assert!(!state.is_ok_and(|state| state.contains("(sleep) S")));
}

#[test]
fn a_wrong_command_is_reported_once_and_is_no_finding() {
    let here = subject("main", "echo 'cannot open lib/prelude' >&2; exit 1", "");
    let notes = rxfuzz(&here, &format!("run --count 9 {SUBJECT} --out out"), 2).notes;
    assert_has(&notes, "trivial program");
    assert_has(&notes, "cannot open lib/prelude");
    assert!(!here.path("out/findings").exists());
}

#[test]
fn missing_features_are_reported_and_left_out() {
    let script = "printf %s \"$source\" | grep -q enum && exit 0; exit 255";
    let here = subject("^ *(enum|trait) ", script, "without = ['strings']");
    let file = here.read("my cc/cc.toml").replace(
        "link =",
        "quick-link = 'riscv64-linux-gnu-gcc -nostdlib -e main {tmp}/a.s -o {exe} -static'\nlink =",
    );
    here.write("my cc/cc.toml", file);
    let results = rxfuzz(&here, &format!("run --count 12 --seed 1 {SUBJECT} --out out"), 0).results;
    assert_has(&results, "left out enums");
    assert_has(&results, "left out traits");
    assert_eq!(here.summary("out")["programs"], 12);
}

#[test]
fn a_miscompilation_is_reduced_and_later_programs_avoid_it() {
    let here = subject("^$^", ":", "");
    here.write("my cc/wrong.rules", SDIV_POW2);
    here.write("my cc/flags", "-O2 --rules wrong.rules");
    here.write("a.rx", CASE.replace("exit", "let a: [i32; 2] = [1, 2]; printInt(a[1]); exit"));
    rxfuzz(&here, &format!("reduce a.rx {SUBJECT} -o small.rx"), 0);
    assert!(here.read("small.rx").contains('/') && !here.read("small.rx").contains('['));

    here.write(
        "my cc/cc.toml",
        "compile = 'sh cc.sh < {src} > {exe}'\nrun = 'chmod +x {exe}; qemu-riscv64 {exe}'",
    );
    here.write("my cc/cc.sh", "sed 's/ - / + /' | rxc - -o -");
    rxfuzz(&here, &format!("run --count 40 --seed 1 --size 200 {SUBJECT} --out out"), 1);
    let summary = here.summary("out");
    let findings = summary["findings"].as_array().unwrap();
    let is_subtraction = |it: &&Value| it["culprit"].as_str().unwrap().contains("`-`");
    assert!(
        findings.iter().any(|it| is_subtraction(&it) && it["reduced_lines"].as_u64() < Some(9))
    );
    // In a length or an index, the same fault makes the compiler reject. And a sample that keeps a
    // hazard, such as many parameters, may be named after that.
    let wrong_code = || findings.iter().filter(|it| it["kind"] != "rejects-valid");
    assert_eq!(wrong_code().filter(is_subtraction).count(), 1, "{summary}");
    assert!(wrong_code().count() <= 3, "{summary}");
    // Each sample of recursion subtracts, and hangs.
    assert_eq!(summary["unsupported"], serde_json::json!({}));
}

#[test]
fn the_shipped_subject_files_work() {
    let shipped = Path::new(env!("CARGO_MANIFEST_DIR")).join("../subjects");
    let runtime = "printf '.text\\nunused: ret\\n' >&2";
    for (name, recipe) in [
        ("judge-2025-semantic", "rxc - --check".to_owned()),
        ("judge-2025-ir", "rxc - --target rv32im --emit llvm".to_owned()),
        ("judge-2025-codegen", format!("rxc - --emit asm && {runtime}")),
        ("judge-2025-reimu", "rxc - --target rv32im --emit reimu".to_owned()),
        ("llvm", String::new()),
        ("rustc", String::new()),
    ] {
        let here = Workspace::new();
        here.write("Makefile", format!("run:\n\t{recipe}\n"));
        here.write("cc.toml", std::fs::read(shipped.join(format!("{name}.toml"))).unwrap());
        rxfuzz(&here, "gen --seed 1 --count 2 --size 500 --without strings --rust --out cases", 0);
        here.write("cases/reject/a.rx", "fn main() { let x: i32 = true; exit(0); }");
        assert_has(
            &rxfuzz(&here, "replay cases --subject cc.toml", 0).results,
            "3 of 3 cases passed",
        );
    }
}

#[test]
fn a_subject_file_may_come_from_windows_and_its_mistakes_are_named() {
    let here = subject("^$^", ":", "");
    let file = here.read("my cc/cc.toml");
    here.write("my cc/cc.toml", format!("\u{feff}# für RV64\n{file}").replace('\n', "\r\n"));
    rxfuzz(&here, &format!("replay a.rx {SUBJECT}"), 0);
    for (text, cause) in [
        (&b"compile = 'cc'"[..], "needs `run`"),
        (b"complie = 'cc'", "complie"),
        (b"check = 'cc'\nwithout = ['floats']", "floats"),
        (b"check = 'cc'\nrun-timeout = -1", "run-timeout"),
        (b"check = ", "line 1"),
        (b"\xff\xfec\0h\0", "UTF-16"),
    ] {
        here.write("bad.toml", text);
        assert_has(&rxfuzz(&here, "replay a.rx --subject bad.toml", 2).notes, cause);
    }
}

#[test]
fn a_check_that_refuses_everything_does_not_pass() {
    let here = Workspace::new();
    here.write("a.rx", CASE);
    here.write("cc.toml", "check = 'false'\ncompile = 'true'\nrun = 'echo 8'");
    assert_has(&here.rxfuzz("replay a.rx --subject cc.toml", 2).notes, "rejects-valid");
}
