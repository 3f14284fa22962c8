//! A counterexample to the refinement of a function, as people and scripts see it.

use crate::report::write_titled;
use serde::Serialize;
use std::fmt;

/// A call on which an interpreter has seen two functions differ.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// What is wrong.
    pub mismatch: &'static str,
    /// `name = value` for each parameter, then the caller's objects.
    pub arguments: Vec<String>,
    /// Standard input.
    pub input: String,
    /// What the old function did.
    pub before: Vec<String>,
    /// What the new one did.
    pub after: Vec<String>,
    /// For source: a `main` that makes the call and prints what differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caller: Option<String>,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "  {}:", self.mismatch)?;
        write_titled(f, "given", &self.arguments)?;
        write_titled(f, "input", (!self.input.is_empty()).then(|| format!("{:?}", self.input)))?;
        write_titled(f, "before", &self.before)?;
        write_titled(f, "after", &self.after)?;
        write_titled(f, "caller", self.caller.iter().flat_map(|it| it.lines()))
    }
}
