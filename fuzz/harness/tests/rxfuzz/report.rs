//! The report, as a browser shows it.

use crate::workspace::{SDIV_POW2, Workspace, assert_has};
use std::process::Command;

const MARKUP: &str = "</pre></td><img src=x><script>document.title='run'</script>";

/// The document once Chromium has loaded the page.
fn in_browser(here: &Workspace, page: &str) -> String {
    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
    ]);
    chromium.args(["--disable-component-update", "--disable-sync", "--disable-quic", "--dump-dom"]);
    // It refuses to start as root with its sandbox.
    chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    chromium
        .arg(format!("--user-data-dir={}", here.path("profile").display()))
        .arg(here.path(page));
    String::from_utf8(chromium.output().unwrap().stdout).unwrap()
}

fn quality(cycles: u64) -> String {
    format!(
        r#"{{"programs": [{{"name": "sieve", "cycles": {cycles}, "llvm": {{"cycles": 1500}}}}]}}"#
    )
}

#[test]
fn a_finding_is_shown_whole_and_its_text_stays_text() {
    let here = Workspace::new();
    here.write("wrong.rules", SDIV_POW2);
    here.rxfuzz("run --seed 1 --time 1h --stop-at-first --rules wrong.rules --out out", 1);
    let mut summary = here.summary("out");
    summary["findings"][0]["detail"] = MARKUP.into();
    here.write("out/summary.json", summary.to_string());
    let case = format!("out/{}", summary["findings"][0]["reduced"].as_str().unwrap());
    here.write(&case, format!("// {MARKUP}\n{}", here.read(&case)));
    here.write("proofs.json", r#"{"results": [{"name": "sdiv_pow2", "verdict": "refuted"}]}"#);
    here.rxfuzz("report out --out report --proofs proofs.json", 1);

    let page = in_browser(&here, "report/index.html");
    let body = page.split_once("<body>").unwrap().1;
    assert!(body.trim_start().starts_with("<header class=\"bad\">"), "{body}");
    for part in
        ["1 new finding", "in rule sdiv_pow2", "fn main()", "ashr", "rxfuzz replay", "refuted"]
    {
        assert_has(body, part);
    }
    assert_eq!(body.matches("&lt;img src=x&gt;").count(), 3);
    assert_eq!(body.matches("<polyline").count(), 3);
    assert!(
        ["<img", "<script", "<link", "http://", "https://"].iter().all(|it| !page.contains(it))
    );
    let junit = here.read("report/junit.xml");
    assert!(junit.contains("<failure type=\"wrong-output\"") && !junit.contains("<script"));
}

#[test]
fn a_failed_step_or_slower_code_fails_a_quiet_night() {
    let here = Workspace::new();
    here.rxfuzz("run --seed 1 --count 5 --out out", 0);
    here.write("fast.json", quality(1000));
    here.write("slow.json", quality(1100));
    here.write("steps.tsv", "rules\t0\t9\ncorpus\t1\t2\tcorpus.log\n");
    here.write("corpus.log", "FAILED a.rx");
    let report =
        |options: &str, status| here.rxfuzz(&format!("report out --out r {options}"), status);
    report("--quality fast.json --earlier-quality slow.json", 0);
    assert_has(&in_browser(&here, "r/index.html"), "<h1>Passed");
    assert_has(
        &report("--quality slow.json --earlier-quality fast.json", 1).results,
        "sieve is slower",
    );
    assert_has(&report("--steps steps.tsv", 1).results, "\"corpus\" failed");
    assert_has(&here.read("r/junit.xml"), "exit status 1");
    assert_has(&here.read("r/junit.xml"), "FAILED a.rx</failure>");
}

/// A report of one finding of each of these kinds, whose diagnosis is `detail`.
fn report_of(kinds: &[&str], detail: &str) -> Workspace {
    let here = Workspace::new();
    here.rxfuzz("run --seed 1 --count 1 --size 50 --out out", 0);
    let finding = |(number, kind): (usize, &&str)| {
        here.write(&format!("out/findings/a{number}/answers.json"), "[]");
        serde_json::json!({
            "id": format!("a{number}"), "kind": kind, "culprit": "subject", "count": 1,
            "reduced": "", "engine": "subject", "detail": detail, "known": false, "command": "",
            "detect_seconds": 0, "reduce_seconds": 0, "reduced_lines": 1, "fully_reduced": true,
        })
    };
    let mut summary = here.summary("out");
    summary["findings"] = kinds.iter().enumerate().map(finding).collect();
    here.write("out/summary.json", summary.to_string());
    here.rxfuzz("report out --out report", 1);
    here
}

#[test]
fn the_page_opens_with_its_findings_worst_first() {
    let here = report_of(&["rejects-valid", "compiler-crash", "wrong-output", "trap"], "");
    let page = in_browser(&here, "report/index.html");
    let table = page.split_once("</header>").unwrap().1.split_once("<dl").unwrap().0;
    let links: Vec<&str> = table.split("href=\"#finding-").skip(1).map(|it| &it[..2]).collect();
    assert_eq!(links, ["a2", "a3", "a1", "a0"]);
}

#[test]
fn junit_is_well_formed_and_has_the_diagnosis_as_text() {
    let here = report_of(&["trap"], "first\nsecond \u{ffff}\u{fffe}\u{1}\u{0} ]]> & <a");
    let mut xmllint = Command::new("xmllint");
    xmllint.args(["--xpath", "string(//failure[@type])"]).arg(here.path("report/junit.xml"));
    assert_has(&crate::workspace::finish(&mut xmllint, 0).results, "first\nsecond");
}
