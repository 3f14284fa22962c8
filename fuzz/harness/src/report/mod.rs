//! Merging campaigns, and presenting them as one HTML page and as JUnit XML.
//!
//! Both come from templates that escape every value, so no program or message can become markup.

mod extras;
mod merge;
mod page;
mod plot;

pub(crate) use extras::Extras;

use crate::campaign::{Folder, SUMMARY_FILE, Summary};
use crate::host::{is_taken, write_atomically};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};

/// Writes the report of `folders` to `out`, and returns what is not well.
pub(crate) fn write(folders: &[PathBuf], out: &Path, extras: &Extras) -> Result<Vec<String>> {
    let merge::Merged { mut summary, homes, mut problems } = merge::merge(folders)?;
    fs::create_dir_all(out).with_context(|| format!("cannot create {}", out.display()))?;
    let own = fs::canonicalize(out)?;
    let is_out = |folder: &Path| fs::canonicalize(folder).is_ok_and(|it| it == own);
    page::ensure_replaceable(out)?;
    summary.findings.iter_mut().for_each(|finding| finding.move_to(out));
    if holds_campaign(out)? {
        // The campaign gets its page, and stays as it is.
        ensure!(
            folders.iter().all(|folder| is_out(folder)),
            "{} holds a campaign, which the report would replace; choose another --out",
            out.display()
        );
        summary.update_health();
    } else {
        summary.save(out)?;
        for (finding, home) in summary.findings.iter().zip(homes).filter(|it| !is_out(it.1)) {
            finding.copy_folder(home, out)?;
        }
    }
    problems.splice(..0, finding_problem(&summary));
    problems.extend(extras.problems());
    for (name, text) in page::render(&summary, out, extras, &problems)? {
        write_atomically(&out.join(name), text)?;
    }
    Ok(problems)
}

/// Otherwise `out` holds an earlier report, or nothing of ours. It fails on what is neither.
fn holds_campaign(out: &Path) -> Result<bool> {
    if !is_taken(&out.join(SUMMARY_FILE)) {
        let findings = out.join("findings");
        let is_empty = fs::read_dir(&findings).map_or(true, |mut it| it.next().is_none());
        ensure!(is_empty, "{} belongs to no report; choose another --out", findings.display());
        return Ok(false);
    }
    let summary = Summary::load(out).context("choose another --out")?;
    let has_only_a_page = out.join("index.html").exists() && !Folder::was_claimed(out);
    Ok(summary.merged.is_empty() && !has_only_a_page)
}

fn finding_problem(summary: &Summary) -> Option<String> {
    match summary.new_findings() {
        0 => None,
        1 => Some("1 new finding".to_owned()),
        count => Some(format!("{count} new findings")),
    }
}
