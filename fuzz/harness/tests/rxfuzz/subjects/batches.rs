//! Campaigns on an optimizing compiler, played by gcc behind a script that spoils its input.

use super::hunts::{findings, titles};
use crate::workspace::{Workspace, assert_has};

const RUN: &str = "run --seed 1 --subject cc.toml --out out";
const SANITIZED: &str = "gcc -w -fsanitize=undefined {c} -o {exe} && {exe}";

/// With `-risky` and above `-O0`, its second pass does `fault` to the file `$1`.
fn optimizer(fault: &str, witness: &str) -> Workspace {
    let here = Workspace::new();
    let script = format!(
        "case \"$*\" in *-unknown*) echo 'no such option' >&2; exit 1 ;;
            *-O0*|*-stop=[12]*) ;; *-risky*) {fault} ;; esac\nexec gcc -w \"$1\" -o \"$2\"\n"
    );
    here.write("cc.sh", script);
    let file = format!(
        "compile = 'sh cc.sh {{c}} {{exe}} {{flags}}'\nrun = '{{exe}}'\nbatch = 4\nrun-timeout = 2
        levels = ['-O0', '-O1', '-O2']\nflags = ['-idle', '-risky --really', '-unknown', '-vain']
        version = 'echo ${{MOCK:-mock}} 1.0'\nwitnesses = ['{witness}', 'no-such-cc ${{MOCK:-mock}}']
        passes = \"printf 'first\\\\t-stop=1\\\\nsecond\\\\t-stop=2\\\\nthird\\\\t-stop=3\\\\n'\""
    );
    here.write("cc.toml", file);
    here
}

const PRINTS_MORE: &str = "grep -q ' >> ' \"$1\" && sed -i 's/, number);/, number + 1);/' \"$1\"";

#[test]
fn a_finding_has_its_pass_its_fewest_flags_and_a_report() {
    let here = optimizer(PRINTS_MORE, SANITIZED);
    here.rxfuzz(&format!("{RUN} --count 70"), 1);
    assert_eq!(titles(&here), ["wrong-output in subject, pass second"]);
    let (summary, finding) = (here.summary("out"), &findings(&here)[0]);
    assert_eq!(finding["flags"], serde_json::json!(["-O1", "-risky --really"]));
    assert!(
        finding["reduced_lines"].as_u64() < Some(12) && summary["programs"].as_u64() > Some(200)
    );
    assert_has(summary["unsupported"]["-unknown"].as_str().unwrap(), "no such option");

    let folder = format!("out/findings/{}", finding["id"].as_str().unwrap());
    assert_has(
        &here.read(&format!("{folder}/reduced.rx")),
        "flags='-O1,-risky --really' choices=\n",
    );
    assert_has(&here.read(&format!("{folder}/program.c")), " >> ");
    let report = here.read(&format!("{folder}/report.txt"));
    for part in [
        "mock 1.0",
        "cc.sh ./program.c ./program -O1 -risky --really",
        "agrees: gcc",
        "is not installed: no-such-cc mock",
    ] {
        assert_has(&report, part);
    }
    here.rxfuzz(finding["command"].as_str().unwrap().trim_start_matches("rxfuzz"), 1);
}

#[test]
fn a_failure_that_no_witness_bears_out_is_not_laid_on_a_pass() {
    let here = optimizer(PRINTS_MORE, "echo runtime error >&2");
    here.rxfuzz(&format!("{RUN} --count 200 --stop-at-first"), 1);
    assert_has(&titles(&here)[0], "or our rendering");
}

#[test]
fn a_crash_is_known_by_its_place() {
    let crash = "grep -q ' >> ' \"$1\" && echo 'internal compiler error: in fold, at fold.cc:7' >&2 && exit 1";
    let here = optimizer(crash, SANITIZED);
    here.rxfuzz(&format!("{RUN} --count 200 --stop-at-first"), 1);
    assert_eq!(titles(&here), ["compiler-crash in subject, at fold.cc:7 in fold"]);
}

#[test]
fn a_signal_loses_no_failure() {
    let here = optimizer(PRINTS_MORE, SANITIZED);
    let file = here.read("cc.toml");
    // The first listing ends its own campaign.
    here.write(
        "cc.toml",
        file.replace("passes = \"", "passes = \"mkdir once && kill $PPID && sleep 9; "),
    );
    here.rxfuzz(&format!("{RUN} --count 200 --stop-at-first --jobs 1"), 1);
    assert_has(&titles(&here)[0], "yet to be reduced");
    here.rxfuzz(&format!("{RUN} --count 200 --stop-at-first --jobs 1"), 1);
    assert_eq!(titles(&here), ["wrong-output in subject, pass second"]);
}

#[test]
fn a_case_is_tried_at_each_level_and_brings_in_no_flag_of_its_own() {
    let here = optimizer(":", SANITIZED);
    here.write("cc.sh", "echo \"$3 $4\" >> asked; exec gcc -w \"$1\" -o \"$2\"");
    let asked = |header: &str| {
        here.write("a.rx", format!("{header}\nfn main() {{ exit(0); }}"));
        here.write("asked", "");
        here.rxfuzz("replay a.rx --subject cc.toml", 0);
        // The first three are for the trivial program.
        here.read("asked").lines().skip(3).collect::<String>()
    };
    assert_eq!(asked(""), "-O0 -O1 -O2 ");
    assert_eq!(asked("// assay: flags='-O2,; touch owned,-vain'"), "-O2 -vain");

    here.write("a.rx", "// assay: flags=-O2,-vane,-vain choices=typo\nfn main() { exit(0); }");
    let results = here.rxfuzz("replay a.rx --subject cc.toml", 0).results;
    assert_has(&results, "the flag `-vane`");
    assert_has(&results, "the choice `typo`");
    assert!(!results.contains("-vain"), "{results}");
}

#[test]
fn keys_that_need_each_other_are_checked() {
    let here = Workspace::new();
    for (keys, message) in
        [("levels = ['-O1']", "{flags}"), ("flags = ['-g']", "`batch`"), ("batch = 0", "nonzero")]
    {
        here.write("cc.toml", format!("compile = 'cc'\nrun = 'a'\n{keys}"));
        assert_has(&here.rxfuzz(RUN, 2).notes, message);
    }
}

#[test]
fn the_files_for_gcc_and_rustc_work_and_can_stop_at_any_pass() {
    let (here, subjects) = (Workspace::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/../subjects"));
    here.write("a.rx", "fn main() { printlnInt(getInt() / 4); exit(0); }");
    here.write("a.in", "-7");
    for name in ["gcc", "gcc-riscv", "rustc"] {
        here.rxfuzz(&format!("replay a.rx --subject '{subjects}/{name}.toml'"), 0);
    }
    here.write("a.c", "int main(int count) { return count / 4; }");
    here.write("a.rs", "fn main() {}");
    for (script, compile, pass) in [
        ("gcc", "gcc -w -O2 a.c", "tree-fre"),
        ("rustc .", "rustc -Copt-level=2 -Ccodegen-units=1 a.rs", "instcombine"),
    ] {
        let stop = format!(
            "'{subjects}'/passes/{script} {compile} | grep '^{pass}' | sed -n 2p | cut -f2"
        );
        let script =
            format!("flags=$({stop}) && test -n \"$flags\" && RUSTC_BOOTSTRAP=1 {compile} $flags");
        let mut shell = std::process::Command::new("sh");
        crate::workspace::finish(shell.args(["-c", &script]).current_dir(here.path(".")), 0);
    }
}
