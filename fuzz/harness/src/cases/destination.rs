//! Writing a case under a name that the user chose.
//!
//! The user names one file, and a case has three. The other two may be somebody's input, or the
//! executable `a.out`. So a case's first line gets a stamp, a hash of what was written beside it,
//! and only files that still match that stamp are ever replaced.

use super::{Case, header};
use crate::host::{is_taken, stable_hash};
use anyhow::{Result, ensure};
use std::fs;
use std::path::Path;

pub(super) const STAMP: &str = "beside";

/// A name under which a case can be written without harm to another file.
pub(crate) struct Destination<'a>(&'a Path);

impl<'a> Destination<'a> {
    /// Comes before the work, so that none is lost to a refusal.
    pub fn claim(path: &'a Path) -> Result<Destination<'a>> {
        let (name, beside) = (path.display(), ["in", "out"].map(|it| path.with_extension(it)));
        let has_folder = std::path::absolute(path)?.parent().is_some_and(Path::is_dir);
        ensure!(
            has_folder && !path.is_dir(),
            "cannot write {name}: expected a file in a folder that exists"
        );
        ensure!(
            !beside.contains(&path.to_owned()),
            "{name} would be its own .in or .out; end it in .rx"
        );
        let [input, output] = beside.each_ref().map(|it| fs::read(it).ok());
        let stamp = stamp(input.as_deref(), output.as_deref());
        let source = fs::read_to_string(path).unwrap_or_default();
        let are_ours = header(&source)
            .ok()
            .flatten()
            .is_some_and(|it| it.split_whitespace().any(|it| it == stamp));
        let taken = beside.iter().filter(|it| is_taken(it)).map(|it| it.display().to_string());
        let taken = taken.collect::<Vec<_>>().join(" and ");
        ensure!(
            are_ours || taken.is_empty(),
            "a case named {name} would replace {taken}; choose a name whose .in and .out are free"
        );
        Ok(Destination(path))
    }

    pub fn write(self, case: &Case) -> Result<()> {
        let Destination(path) = Destination::claim(self.0)?;
        let output = path.with_extension("out");
        if case.output().is_none() && is_taken(&output) {
            fs::remove_file(output)?;
        }
        case.files_with(path, Some(stamp(Some(&case.input), case.output()))).overwrite()
    }
}

fn stamp(input: Option<&[u8]>, output: Option<&[u8]>) -> String {
    format!("{STAMP}={}", stable_hash(&format!("{input:?}{output:?}")))
}
