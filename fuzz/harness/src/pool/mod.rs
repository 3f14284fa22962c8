//! Worker processes: the same binary started again, answering one request at a time.
//!
//! Requests and replies are lines of JSON. A worker may die or never answer, and the pool turns
//! that into a failure of the stage that it last announced.

mod dispatch;
mod lanes;
mod probes;
mod process;
mod serve;
mod usage;

pub(crate) use dispatch::Pool;
pub(crate) use serve::serve;

use crate::check::{Fuzzed, Reading};
use crate::draw::{Aim, Drawn, Recipe};
use crate::engines::Stage;
use crate::subjects::Subject;
use crate::trial::{Checked, Trial};
use anyhow::Result;
use rxc::rules::RuleSet;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// What stays the same for all trials: the first line that a worker reads.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Setup {
    /// The path and the text of each `--rules` file.
    pub rules: Vec<(PathBuf, String)>,
    pub subject: Option<Subject>,
    /// Of generated programs, and of cases that name none.
    #[serde(with = "crate::host::as_text")]
    pub edition: rxc::Edition,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub focus: Option<rxgen::Focus>,
    /// The cases of `--seeds`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub seeds: Vec<Trial>,
}

impl Setup {
    pub fn rule_set(&self) -> Result<RuleSet> {
        let mut rules = RuleSet::builtin();
        for (path, text) in &self.rules {
            rules.add_file(&path.to_string_lossy(), text)?;
        }
        Ok(rules)
    }
}

#[derive(Serialize, Deserialize)]
enum Request {
    /// Draws a program and checks it, announcing no stages: the fast path.
    Fuzz(Recipe),
    Draw(Recipe),
    Check {
        trial: Trial,
        explain: bool,
    },
    /// Draws the trial of a fuzz target's input.
    Decode(Aim, Vec<u8>),
    CheckText(Reading, String),
    /// Whether rustc accepts the trial's program.
    IsRust(Trial),
}

#[derive(Serialize, Deserialize)]
enum Reply {
    /// Not yet the answer: this stage is starting.
    Entered(Stage),
    Fuzzed(Fuzzed),
    Drawn(Drawn),
    Checked(Checked),
    Decoded(Trial),
    IsRust(bool),
    /// The harness itself cannot go on, as when the disk is full.
    Error(String),
}

/// The error of a request that Ctrl-C or SIGTERM cut short.
#[derive(Debug)]
pub(crate) struct Interrupted;

impl std::fmt::Display for Interrupted {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("interrupted")
    }
}
