//! Fills the templates.

use super::Extras;
use super::plot::Plot;
use crate::campaign::Summary;
use crate::findings::{Finding, ShownAnswer};
use crate::host::is_taken;
use crate::trial::excerpt;
use anyhow::{Result, ensure};
use minijinja::{Environment, context};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

const TEMPLATES: [(&str, &str); 2] =
    [("index.html", include_str!("index.html")), ("junit.xml", include_str!("junit.xml"))];
/// The most of one file that the page shows. The finding's folder has it all.
const SHOWN_BYTES: usize = 20_000;

#[derive(Serialize)]
struct ShownFinding<'a> {
    entry: &'a Finding,
    program: String,
    input: String,
    answers: Vec<ShownAnswer>,
    /// The lines of a unified diff.
    diff: Vec<String>,
    /// What the culprit was given, when there is nothing to compare it with.
    before: Option<String>,
}

#[derive(Default, Serialize)]
struct ShownRule<'a> {
    verdict: Option<&'a str>,
    fired: Option<u64>,
}

/// Fails if `out` has a file of a report's name that no report wrote.
pub(super) fn ensure_replaceable(out: &Path) -> Result<()> {
    for (name, mark) in
        [("index.html", "<title>Assay: "), ("junit.xml", "<testsuites name=\"assay\"")]
    {
        let path = out.join(name);
        let is_ours = || std::fs::read_to_string(&path).is_ok_and(|text| text.contains(mark));
        ensure!(
            !is_taken(&path) || is_ours(),
            "{} is no report's; choose another --out",
            path.display()
        );
    }
    Ok(())
}

/// The name and the text of each file.
pub(super) fn render(
    summary: &Summary,
    out: &Path,
    extras: &Extras,
    problems: &[String],
) -> Result<Vec<(&'static str, String)>> {
    let findings = summary.findings.iter().map(|finding| show(finding, out));
    let mut findings = findings.collect::<Result<Vec<_>>>()?;
    findings.sort_by_key(|it| (it.entry.kind, it.entry.known, Reverse(it.entry.count)));
    let mut rules: BTreeMap<&str, ShownRule> = BTreeMap::new();
    for (name, &count) in &summary.tally.rules {
        rules.entry(name).or_default().fired = Some(count);
    }
    for proof in &extras.proofs {
        rules.entry(&proof.name).or_default().verdict = Some(&proof.verdict);
    }
    let values = context! {
        summary, findings, rules, problems,
        plots => plots(summary), programs => extras.programs, steps => extras.steps,
    };
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.add_filter("grouped", grouped);
    // XML has no way to write these.
    let is_unwritable = |c: char| {
        c.is_control() && !matches!(c, '\n' | '\t') || matches!(c, '\u{fffe}' | '\u{ffff}')
    };
    let render = |(name, template)| {
        let text = environment.render_named_str(name, template, &values)?;
        Ok((name, text.replace(is_unwritable, "\u{fffd}")))
    };
    TEMPLATES.into_iter().map(render).collect()
}

fn show<'a>(entry: &'a Finding, out: &Path) -> Result<ShownFinding<'a>> {
    let folder = out.join(Finding::folder_of(&entry.id));
    let read = |name: &str| std::fs::read_to_string(folder.join(name)).ok();
    let shorten = |text: String| excerpt(text.as_bytes(), SHOWN_BYTES);
    let pair = |kind| read(&format!("before.{kind}")).zip(read(&format!("after.{kind}")));
    let diff = pair("ir").or_else(|| pair("s")).map(|(before, after)| {
        shorten(similar::TextDiff::from_lines(&before, &after).unified_diff().to_string())
    });
    Ok(ShownFinding {
        entry,
        program: read("reduced.rx").map(shorten).unwrap_or_default(),
        input: read("reduced.in").map(shorten).unwrap_or_default(),
        answers: entry.answers(out)?,
        before: read("before.ir").filter(|_| diff.is_none()).map(shorten),
        diff: diff.iter().flat_map(|diff| diff.lines()).map(String::from).collect(),
    })
}

fn plots(summary: &Summary) -> [Plot; 3] {
    let Summary { timeline, seconds, .. } = summary;
    let rates = timeline.windows(2).map(|pair| {
        let programs = pair[1].programs.saturating_sub(pair[0].programs);
        [pair[0].seconds, pair[1].seconds]
            .map(|at| (at, programs as f64 / (pair[1].seconds - pair[0].seconds)))
    });
    let mut times: Vec<f64> = summary.findings.iter().map(|it| it.detect_seconds).collect();
    times.sort_by(f64::total_cmp);
    let mut found = vec![(0.0, 0.0)];
    for (earlier, &time) in times.iter().enumerate() {
        found.extend([(time, earlier as f64), (time, earlier as f64 + 1.0)]);
    }
    found.push((*seconds, times.len() as f64));
    let memory: Vec<_> = timeline.iter().map(|it| (it.seconds, it.resident_mib as f64)).collect();
    [
        Plot::new("Programs per second", &rates.flatten().collect::<Vec<_>>(), *seconds),
        Plot::new("Findings over time", &found, *seconds),
        Plot::new("Memory in MiB", &memory, *seconds),
    ]
}

/// A whole number with commas between the thousands.
fn grouped(number: f64) -> String {
    let digits = format!("{number:.0}");
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}
