//! A counterexample to the refinement of a function, as people and scripts see it.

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
        let input: Vec<String> =
            (!self.input.is_empty()).then(|| format!("{:?}", self.input)).into_iter().collect();
        let caller = self.caller.iter().flat_map(|it| it.lines()).map(str::to_owned).collect();
        for (title, lines) in [
            ("given", &self.arguments),
            ("input", &input),
            ("before", &self.before),
            ("after", &self.after),
            ("caller", &caller),
        ] {
            for (nth, line) in lines.iter().enumerate() {
                writeln!(f, "    {:6} {line}", if nth == 0 { title } else { "" })?;
            }
        }
        Ok(())
    }
}
