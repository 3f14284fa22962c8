//! Where in a check a worker is.

use crate::failure::{Engine, Failure, Symptom};
use rxc::opt::Pass;
use serde::{Deserialize, Serialize};

pub(crate) const PARSER: &str = "stage parser";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Stage {
    pub engine: Engine,
    /// As a culprit.
    pub name: String,
    /// Whether the limits on time and memory apply. Running a program has limits of its own.
    pub is_compiling: bool,
}

impl Stage {
    /// Where a worker is until it says otherwise.
    pub fn generator() -> Stage {
        Stage { engine: Engine::Expected, name: "generator".to_owned(), is_compiling: true }
    }

    pub fn blame(&self, symptom: Symptom) -> Failure {
        symptom.blaming(self.engine, &self.name)
    }
}

/// The culprit's name for what the compiler calls a pass.
pub(super) fn culprit(name: &str, extra_passes: &[Pass]) -> String {
    let is_pass = rxc::opt::PASSES.iter().chain(extra_passes).any(|pass| pass.name == name);
    format!("{} {name}", if is_pass { "pass" } else { "stage" })
}
