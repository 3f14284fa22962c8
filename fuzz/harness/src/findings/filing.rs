//! `rxfuzz file`: a finding as a regression test.

use crate::cases::Case;
use crate::host::is_taken;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};

/// Copies the reduced case of a finding's folder into `corpus`, and returns its new path.
pub(crate) fn file(folder: &Path, name: &str, corpus: &Path) -> Result<PathBuf> {
    let is_plain = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    ensure!(!name.is_empty() && name.chars().all(is_plain), "a name has letters, digits, _ and -");
    let mut case = Case::load(&folder.join("reduced.rx"), rxc::Edition::default())?;
    let note = fs::read_to_string(folder.join("README.txt")).context("not a finding's folder")?;
    let body = case.source.lines().skip_while(|line| line.starts_with("// assay:"));
    let body: String = body.map(|line| format!("{line}\n")).collect();
    case.source = format!("// Was: {}\n{body}", note.lines().next().unwrap_or_default());
    let path = corpus.join(format!("{name}.rx"));
    for taken in ["rx", "in", "out"].map(|it| path.with_extension(it)) {
        ensure!(!is_taken(&taken), "{} exists already: choose another name", taken.display());
    }
    fs::create_dir_all(corpus).with_context(|| format!("cannot create {}", corpus.display()))?;
    let mut files = case.files(&path);
    if case.input.is_empty() {
        files.remove(&path.with_extension("in"));
    }
    files.create()?;
    Ok(path)
}
