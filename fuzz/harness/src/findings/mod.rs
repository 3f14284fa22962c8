//! Findings: one entry and one folder for each bug, however many programs show it.

mod command;
mod export;
mod filing;
mod folder;
mod known;
mod ledger;
mod marks;

pub(crate) use command::Replayer;
pub(crate) use export::export;
pub(crate) use filing::file;
pub(crate) use folder::ShownAnswer;
pub(crate) use known::Known;
pub(crate) use ledger::Ledger;
pub(crate) use marks::Marks;

use crate::draw::Recipe;
use crate::host::stable_hash;
use crate::reduce::Pattern;
use crate::trial::{Engine, Failure, Kind};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub id: String,
    pub kind: Kind,
    pub culprit: String,
    /// How many programs showed it.
    pub count: u64,
    /// Relative to the campaign's folder.
    pub reduced: PathBuf,
    pub engine: Engine,
    pub detail: String,
    /// Whether `--known` lists it.
    pub known: bool,
    /// Since the start of the campaign.
    pub detect_seconds: f64,
    pub reduce_seconds: f64,
    /// Of the formatted program, without the line of settings.
    pub reduced_lines: usize,
    /// False if the time ran out first, or nothing could tell which candidates were valid.
    pub fully_reduced: bool,
    /// Whether the reduction came to an end of its own, and not by a signal.
    #[serde(default)]
    pub reduction_ended: bool,
    /// For a subject, the forms of the reduced program that the bug seems to need.
    pub constructs: Option<Pattern>,
    #[serde(flatten)]
    pub marks: Marks,
    pub command: String,
    /// The generator's settings for the first program, unless that was a probe or a known case.
    pub origin: Option<Recipe>,
}

impl Finding {
    /// The same for the same kind and culprit in every run.
    pub fn id_of(failure: &Failure) -> String {
        stable_hash(&format!("{} {}", failure.kind(), failure.culprit))
    }

    pub fn folder_of(id: &str) -> PathBuf {
        Path::new("findings").join(id)
    }

    /// Whether a signal may have cut its reduction short.
    pub fn awaits_reduction(&self) -> bool {
        !self.fully_reduced && !self.reduction_ended
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Finding { id, kind, culprit, count, reduced_lines, .. } = self;
        let status = if self.known { "known" } else { "new" };
        write!(f, "{status} {id}: {kind} in {culprit}, seen {count}×; ")?;
        self.marks.rate.iter().try_for_each(|rate| write!(f, "{rate}; "))?;
        write!(f, "{reduced_lines} lines in {}", self.reduced.display())
    }
}
