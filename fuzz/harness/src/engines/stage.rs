//! Where in a check a worker is.

use crate::trial::{Engine, Failure, Symptom};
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

    /// Anywhere in the check of a fuzzer's text.
    pub fn text() -> Stage {
        Stage { engine: Engine::Reference, name: "the compiler".to_owned(), is_compiling: true }
    }

    pub fn blame(&self, symptom: Symptom) -> Failure {
        symptom.blaming(self.engine, &self.name)
    }
}

/// Is told of each stage as it starts, so that one that never returns can be named.
#[derive(Clone, Copy, Default)]
pub(crate) struct Announcer<'a>(pub Option<&'a dyn Fn(Stage)>);

impl Announcer<'_> {
    pub fn enter(self, engine: Engine, name: &str, is_compiling: bool) {
        if let Some(announce) = self.0 {
            announce(Stage { engine, name: name.to_owned(), is_compiling });
        }
    }
}
