//! Campaigns on compilers with bugs like those of real ones.

use super::rxfuzz;
use crate::workspace::{SDIV_POW2, Workspace, assert_has};
use serde_json::Value;

const RUN: &str = "run --seed 1 --size 300 --subject cc.toml --out out";

/// A compiler that is `script`, with the source in `$1` and the executable in `$2`, and then `rxc`.
fn compiler(script: &str, settings: &str) -> Workspace {
    let here = Workspace::new();
    here.write("cc.sh", format!("{script}\nexec rxc \"$1\" -o \"$2\"\n"));
    here.write(
        "cc.toml",
        format!("compile = 'sh cc.sh {{src}} {{exe}}'\nrun = 'rxemu {{exe}}'\n{settings}"),
    );
    here.write("wrong.rules", SDIV_POW2);
    here
}

pub fn findings(here: &Workspace) -> Vec<Value> {
    here.summary("out")["findings"].as_array().unwrap().clone()
}

pub fn titles(here: &Workspace) -> Vec<String> {
    let title = |it: &Value| {
        format!("{} in {}", it["kind"].as_str().unwrap(), it["culprit"].as_str().unwrap())
    };
    findings(here).iter().map(title).collect()
}

#[test]
fn one_form_that_fails_costs_no_feature_and_hides_no_other_bug() {
    let script = "grep -qF '.len()' \"$1\" && { echo 'no such method' >&2; exit 1; }
        grep -qE 'a.* = \\[.*\\[' \"$1\" && sed -i 's/a = \\[a\\[1\\], a\\[0\\]\\];/a[0] = a[1]; a[1] = a[0];/' \"$1\"";
    let here = compiler(script, "without = ['strings']");
    rxfuzz(&here, &format!("{RUN} --count 60"), 1);
    let summary = here.summary("out");
    assert_eq!(summary["unsupported"], serde_json::json!({}));
    let mut titles = titles(&here);
    titles.sort();
    assert_eq!(titles.len(), 2, "{titles:?}");
    assert_has(&titles[0], "`len`: no such method");
    assert_has(&titles[1], "wrong-output");
    assert!(findings(&here).iter().all(|it| it["reduced_lines"].as_u64() < Some(8)));
    // Few of the random programs were lost to either.
    assert!(findings(&here)[0]["count"].as_u64() < Some(15) && summary["programs"] == 60);
}

#[test]
fn samples_that_fail_only_in_company_are_a_finding() {
    let script = "[ -e once ] || ! grep -q 'fn main_1(' \"$1\" || cp \"$1\" once
        cmp -s once \"$1\" && kill -SEGV $$";
    let here = compiler(script, "");
    rxfuzz(&here, &format!("{RUN} --count 1 --jobs 1"), 1);
    assert_eq!(findings(&here).len(), 1);
    assert_has(&titles(&here)[0], "Segmentation fault");
}

#[test]
fn a_bug_that_no_form_names_takes_in_no_other() {
    let script =
        "sed -i 's/(2147483647);/(1);/' \"$1\"; exec rxc -O2 --rules wrong.rules \"$1\" -o \"$2\"";
    let here = compiler(script, "");
    rxfuzz(&here, &format!("{RUN} --count 1"), 1);
    let titles = titles(&here);
    assert!(titles.iter().any(|it| it.contains("division")), "{titles:?}");
    assert!(titles.iter().any(|it| !it.contains("division")), "{titles:?}");
}

#[test]
fn one_panic_is_one_finding_however_it_is_reached() {
    let script = "grep -qE '<<=|%=|\\] as ' \"$1\" && { echo \"thread 'main' panicked at src/lower.rs:40:1:\" >&2
        echo 'place expected' >&2; exit 101; }";
    let here = compiler(script, "");
    rxfuzz(&here, &format!("{RUN} --count 30"), 1);
    assert_eq!(titles(&here), ["compiler-crash in subject, at src/lower.rs:40:1: place expected"]);
}

#[test]
fn a_missing_check_is_one_finding_which_is_exported_and_known_again() {
    let here = Workspace::new();
    here.write("cc.toml", "check = \"! rxc --check {src} 2>&1 | head -1 | grep '^error' | grep -qv 'mutab\\\\|borrow\\\\|assign'\"");
    rxfuzz(&here, &format!("{RUN} --count 40"), 1);
    let titles = titles(&here);
    let about_mutability: Vec<_> = titles.iter().filter(|it| it.contains("mutable")).collect();
    assert_eq!(
        about_mutability,
        ["accepts-invalid in subject, on the mistake: an assignment to an immutable variable"]
    );

    rxfuzz(&here, "export out --out tests", 0);
    let name = format!("accepts_invalid_{}", findings(&here)[0]["id"].as_str().unwrap());
    assert_has(&here.read(&format!("tests/src/{name}/{name}.rx")), "Verdict: Fail");
    assert_has(
        &here.read(&format!("tests/src/{name}/testcase_info.json")),
        "\"compileexitcode\": -1",
    );
    here.write(&format!("tests/src/{name}/{name}.rx"), "mine");
    assert_has(&rxfuzz(&here, "export out --out tests", 2).notes, "other contents");

    let again = "run --count 5 --subject cc.toml --known out/summary.json --out again";
    assert_has(&rxfuzz(&here, again, 0).results, "findings: 0 new");
}

/// A script that runs `action` on each `period`th call.
fn every(period: u32, action: &str) -> String {
    format!("echo >> calls; if [ $(($(wc -l < calls) % {period})) = 0 ]; then {action}; fi")
}

#[test]
fn noise_and_a_stall_are_no_findings_and_cost_no_feature() {
    let noise = every(23, "sed -i 's/exit(0);/printInt(9); exit(0);/' \"$1\"");
    let stall = "[ $(wc -l < calls) != 9 ] || sleep 60";
    let here = compiler(&format!("{noise}\n{stall}"), "");
    let results = rxfuzz(&here, &format!("{RUN} --count 60 --jobs 1"), 0).results;
    assert_has(&results, "were noise");
    assert!(!results.contains("left out"), "{results}");
}

#[test]
fn a_flaky_bug_is_reduced_and_has_a_rate() {
    let here = compiler(&every(3, "exec rxc -O2 --rules wrong.rules \"$1\" -o \"$2\""), "");
    here.write("a.rx", "fn main() { let a: [i32; 2] = [1, getInt()]; printInt(a[0]); printInt(a[1] / 4); exit(0); }");
    here.write("a.in", "-7");
    let notes = rxfuzz(&here, "reduce a.rx --subject cc.toml --jobs 1 -o small.rx", 0).notes;
    assert_has(&notes, "flaky: fails 1");
    assert!(here.read("small.rx").contains('/') && !here.read("small.rx").contains('['));
}

#[test]
fn compared_compilers_are_named_where_they_are_wrong() {
    let here = compiler("grep -q 'continue' \"$1\" && kill -SEGV $$", "");
    here.write(
        "fast.sh",
        here.read("cc.sh").replace("exec rxc", "exec rxc -O2 --rules wrong.rules"),
    );
    here.write("fast.toml", here.read("cc.toml").replace("cc.sh", "fast.sh"));
    rxfuzz(&here, &format!("{RUN} --subject fast.toml --count 3"), 1);
    let wrong = |kind: &str| findings(&here).into_iter().find(|it| it["kind"] == kind).unwrap();
    assert_eq!(wrong("compiler-crash")["wrong"], serde_json::json!(["cc", "fast"]));
    assert_has(wrong("wrong-output")["culprit"].as_str().unwrap(), "fast, on division");
    let command = wrong("wrong-output")["command"].as_str().unwrap().replacen("rxfuzz ", "", 1);
    assert_has(&rxfuzz(&here, &command, 1).results, "fast: line 1");
}

#[test]
fn the_limits_of_the_command_line_hold_for_a_subject() {
    let script = "grep -q 300 \"$1\" && dd if=/dev/zero of=/dev/null bs=300M count=1; grep -q 600 \"$1\" && sleep 600";
    let here = compiler(script, "");
    here.write("a.rx", "fn main() { printInt(300); exit(0); }");
    here.write("b.rx", "fn main() { printInt(600); exit(0); }");
    rxfuzz(&here, "replay a.rx --subject cc.toml", 0);
    assert_has(
        &rxfuzz(&here, "replay a.rx --subject cc.toml --memory-limit 200", 1).results,
        "more than 200 MiB",
    );
    assert_has(
        &rxfuzz(&here, "replay b.rx --subject cc.toml --compile-timeout 3s", 1).results,
        "within 3s",
    );
}

#[test]
fn a_c_compiler_gets_c_and_its_finding_has_the_file() {
    let here = Workspace::new();
    let compile = "sed 's/ >> / << /' {c} | gcc -w -x c - -o {exe}";
    here.write("cc.toml", format!("compile = \"{compile}\"\nrun = '{{exe}}'"));
    rxfuzz(&here, &format!("{RUN} --stop-at-first"), 1);
    let id = findings(&here)[0]["id"].as_str().unwrap().to_owned();
    assert_has(&here.read(&format!("out/findings/{id}/program.c")), " >> ");
}

#[test]
fn a_reduced_program_stays_valid_rust() {
    let here = compiler("grep -q '+ loop' \"$1\" && exit 1", "");
    here.write(
        "a.rx",
        "fn main() { if (getInt() > 0) { printInt(1 + loop { break 2; }); } exit(0); }",
    );
    here.write("a.in", "0");
    assert_has(&rxfuzz(&here, "reduce a.rx --subject cc.toml", 0).results, "break");
}
