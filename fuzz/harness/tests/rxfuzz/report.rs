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
    assert_eq!(body.matches("&lt;img src=x&gt;").count(), 2);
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
    here.write("steps.tsv", "rules\t0\t9\ncorpus\t1\t2\n");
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
}
