//! One check: what goes in and what comes out.

mod answer;
mod engine;
mod failure;

pub(crate) use answer::{Answer, excerpt};
pub(crate) use engine::Engine;
pub(crate) use failure::{Failure, Kind, Symptom};

use crate::host::as_text;
use rxc::Edition;
use rxc::target::Target;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// Generated programs take far fewer steps than this in the reference interpreter.
pub(crate) const GENERATED_STEPS: u64 = 50_000_000;

/// A program, and how to check it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Trial {
    /// Rx, or IR.
    pub source: String,
    pub input: Vec<u8>,
    /// The optimized code runs on these too, wherever the reference ends without a fault.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_inputs: Vec<Vec<u8>>,
    pub expect: Expect,
    #[serde(with = "as_text")]
    pub edition: Edition,
    #[serde(with = "as_text")]
    pub target: Target,
    /// The optimizing pipeline, if it is not the standard one.
    pub passes: Option<Vec<String>>,
    /// A level and other flags of a subject. Without them, it is tried at each of its levels.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flags: Option<Vec<String>>,
    /// The only choices that a rendering may make, if it may not make all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub choices: Option<Vec<String>>,
    /// Whether to check the IR after every pass, and not just after the last.
    pub thorough: bool,
    /// Those to compare with the reference interpreter.
    pub engines: Vec<Engine>,
    /// Whether the program claims to be valid Rust, with one answer at both widths of `usize`.
    pub portable: bool,
    /// The reference interpreter's step limit.
    pub steps: u64,
    /// A time limit that replaces any longer one, so that reducing a hang is affordable.
    pub patience: Option<Duration>,
    #[serde(default)]
    pub asked: Asked,
}

/// How much of the subjects a trial is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Asked {
    /// The position of one, or `None` for all.
    pub subject: Option<usize>,
    pub until: Step,
    /// Whether a subject's `quick-link` may stand in for its `link`.
    pub is_quick: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Step {
    Compile,
    #[default]
    Run,
}

/// What is known about a program beforehand.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Expect {
    Rejected,
    /// It compiles, and is not to be run.
    Compiles,
    /// It runs without a fault, and gives these results where they are known.
    Runs {
        output: Option<Vec<u8>>,
        exit: Option<u8>,
    },
    /// Nothing: if it is invalid or faults, it is unfit and no failure.
    Unknown,
}

impl Expect {
    pub fn answer(output: impl Into<Vec<u8>>, exit: u8) -> Expect {
        Expect::Runs { output: Some(output.into()), exit: Some(exit) }
    }
}

impl Trial {
    /// A trial of our own engines at -O0 and -O2, in the default edition and with no input.
    pub fn new(source: String, expect: Expect, target: Target) -> Trial {
        Trial {
            source,
            input: Vec::new(),
            other_inputs: Vec::new(),
            expect,
            edition: Edition::default(),
            target,
            passes: None,
            flags: None,
            choices: None,
            thorough: false,
            engines: Engine::OWN.to_vec(),
            portable: false,
            steps: GENERATED_STEPS,
            patience: None,
            asked: Asked::default(),
        }
    }

    /// Whether `engine` gets a tiny program right.
    pub fn of_probe(
        probe: rxgen::Probe,
        engine: Engine,
        edition: Edition,
        target: Target,
    ) -> Trial {
        Trial {
            input: probe.input.into(),
            edition,
            engines: engine.with_prerequisites(),
            portable: true,
            ..Trial::new(probe.source, Expect::answer(probe.output, probe.exit_code), target)
        }
    }

    pub fn limit(&self, limit: Duration) -> Duration {
        self.patience.map_or(limit, |patience| patience.min(limit))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Verdict {
    Passed,
    /// The program cannot judge a compiler, for this reason.
    Unfit(String),
    Failed(Failure),
}

impl Verdict {
    pub fn into_failure(self) -> Option<Failure> {
        if let Verdict::Failed(failure) = self { Some(failure) } else { None }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Checked {
    pub verdict: Verdict,
    /// The outside references that could not be asked, and why.
    pub skipped: Vec<String>,
    /// Empty unless asked for.
    pub evidence: Evidence,
    /// One of the other inputs on which an engine was wrong, and the right answer to it.
    pub suspect: Option<(Vec<u8>, Expect)>,
    pub remarks: Vec<Remark>,
}

/// What a subject says that it has optimized.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Remark {
    /// The first line of the function, as it was rendered.
    pub header: String,
    /// Without names and numbers.
    pub words: String,
}

impl From<Verdict> for Checked {
    fn from(verdict: Verdict) -> Checked {
        let (skipped, evidence, suspect, remarks) = Default::default();
        Checked { verdict, skipped, evidence, suspect, remarks }
    }
}

/// What a reader of a finding wants to see.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Evidence {
    pub answers: Vec<(Engine, Answer)>,
    /// What the culprit was given, as IR or assembly.
    pub before: Option<Listing>,
    /// What it made of that.
    pub after: Option<Listing>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Listing {
    Ir(String),
    Assembly(String),
}
