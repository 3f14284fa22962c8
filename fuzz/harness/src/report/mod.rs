//! Merging campaigns, and presenting them as one HTML page and as JUnit XML.
//!
//! Both come from templates that escape every value, so no program or message can become markup.

mod extras;
mod merge;
mod page;
mod plot;

pub(crate) use extras::Extras;

use crate::campaign::Summary;
use crate::findings::Finding;
use crate::host::{replace_folder, write_atomically};
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};

/// Writes the report of `folders` to `out`, and returns what is not well.
pub(crate) fn write(folders: &[PathBuf], out: &Path, extras: &Extras) -> Result<Vec<String>> {
    let merge::Merged { mut summary, homes, mut problems } = merge::merge(folders)?;
    fs::create_dir_all(out).with_context(|| format!("cannot create {}", out.display()))?;
    for (finding, home) in summary.findings.iter_mut().zip(homes) {
        let folder = Finding::folder_of(&finding.id);
        if fs::canonicalize(&home)? != fs::canonicalize(out)? {
            replace_folder(&out.join(&folder), |draft| copy_files(&home.join(&folder), draft))?;
        }
        finding.move_to(out);
    }
    summary.save(out)?;
    problems.splice(..0, finding_problem(&summary));
    problems.extend(extras.problems());
    for (name, text) in page::render(&summary, out, extras, &problems)? {
        write_atomically(&out.join(name), text)?;
    }
    Ok(problems)
}

fn finding_problem(summary: &Summary) -> Option<String> {
    match summary.new_findings() {
        0 => None,
        1 => Some("1 new finding".to_owned()),
        count => Some(format!("{count} new findings")),
    }
}

fn copy_files(from: &Path, to: &Path) -> Result<()> {
    for entry in fs::read_dir(from).with_context(|| from.display().to_string())? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}
