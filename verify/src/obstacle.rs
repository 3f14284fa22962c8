//! Where the proof of a function has stopped, as people and scripts see it.

use crate::report::write_titled;
use serde::Serialize;
use std::fmt;

/// Why a function is neither proved nor refuted.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Obstacle {
    /// The loop of the old function, with its line or label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    /// The loop or the instruction of the new one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// What could not be shown or found there.
    pub fact: String,
    /// What the user might do.
    pub advice: String,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_titled(f, "before", &self.before)?;
        write_titled(f, "after", &self.after)?;
        write_titled(f, "open", [&self.fact])?;
        write_titled(f, "try", [&self.advice])
    }
}
