//! The names of all that can give an answer.

use super::{Answer, Symptom};
use rxc::Edition;
use serde::{Deserialize, Serialize};
use std::fmt;

/// Something that says what a program does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Engine {
    /// A case's `.out` file, or the generator's own evaluator.
    Expected,
    /// The front end and the interpreter of the typed tree.
    Reference,
    Ir,
    Native,
    OptimizedIr,
    OptimizedNative,
    Rustc,
    Qemu,
    As,
    Llvm,
    Subject,
}

impl Engine {
    /// Ours besides the reference, each after those whose work it builds on.
    pub const OWN: [Engine; 4] =
        [Engine::Ir, Engine::Native, Engine::OptimizedIr, Engine::OptimizedNative];

    /// How this engine's answer differs from `truth`. A case's `.out` file, and a subject in edition
    /// 2025, are forgiven trailing space.
    pub fn compare(self, answer: &Answer, truth: &Answer, edition: Edition) -> Result<(), Symptom> {
        match (self, edition) {
            (Engine::Expected, _) | (Engine::Subject, Edition::E2025) => {
                answer.loosened().check(&truth.loosened())
            }
            _ => answer.check(truth),
        }
    }

    /// Whether it is an outside tool that checks our engines.
    pub fn is_reference(self) -> bool {
        matches!(self, Engine::Rustc | Engine::Qemu | Engine::As | Engine::Llvm)
    }

    /// The engines that must be right before this one can be blamed, and then this one.
    pub fn with_prerequisites(self) -> Vec<Engine> {
        use Engine::*;
        match self {
            Expected | Reference => vec![],
            Native | OptimizedIr => vec![Ir, self],
            OptimizedNative | Llvm => vec![OptimizedIr, self],
            Qemu | As => vec![OptimizedIr, OptimizedNative, self],
            Ir | Rustc | Subject => vec![self],
        }
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Engine::Expected => "expected",
            Engine::Reference => "reference interpreter",
            Engine::Ir => "IR at -O0",
            Engine::Native => "executable at -O0",
            Engine::OptimizedIr => "optimized IR",
            Engine::OptimizedNative => "optimized executable",
            Engine::Rustc => "rustc",
            Engine::Qemu => "qemu",
            Engine::As => "GNU as",
            Engine::Llvm => "LLVM",
            Engine::Subject => "subject",
        })
    }
}
