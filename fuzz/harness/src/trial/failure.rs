//! The ways in which an answer can be wrong.

use super::Engine;
use rxemu::{Fault, Trap};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The worst first: wrong code, then no code, then a wrong verdict on a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    WrongOutput,
    Trap,
    Hang,
    BadAssembly,
    InvalidIr,
    CompilerCrash,
    CompilerHang,
    /// Rules that keep rewriting their own results. The code is right all the same.
    EndlessRewriting,
    RejectsValid,
    AcceptsInvalid,
}

impl Kind {
    /// Whether it takes a program that has been built and started.
    pub fn is_at_run_time(self) -> bool {
        self <= Kind::Hang
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// Something wrong, before anything is blamed for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Symptom {
    pub kind: Kind,
    /// For people.
    pub detail: String,
    /// What stays the same while the program shrinks, such as the place of a panic.
    pub signature: String,
}

impl Symptom {
    pub fn new(kind: Kind, detail: impl ToString) -> Symptom {
        Symptom { kind, detail: detail.to_string(), signature: String::new() }
    }

    pub fn signed(self, signature: impl Into<String>) -> Symptom {
        Symptom { signature: signature.into(), ..self }
    }

    pub fn blaming(self, engine: Engine, culprit: impl Into<String>) -> Failure {
        Failure { symptom: self, engine, culprit: culprit.into() }
    }
}

impl From<Trap> for Symptom {
    fn from(trap: Trap) -> Symptom {
        let is_endless = matches!(trap.fault, Fault::InstructionLimit | Fault::OutputLimit);
        Symptom::new(if is_endless { Kind::Hang } else { Kind::Trap }, trap)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub symptom: Symptom,
    /// The first engine that was wrong.
    pub engine: Engine,
    /// Such as `rule NAME`, `pass NAME: ACTION` or `stage NAME`.
    pub culprit: String,
}

impl Failure {
    pub fn kind(&self) -> Kind {
        self.symptom.kind
    }

    /// Whether `other` shows the same bug, as far as one can tell.
    pub fn resembles(&self, other: &Failure) -> bool {
        (self.kind(), self.engine) == (other.kind(), other.engine)
            && (&self.culprit, &self.symptom.signature)
                == (&other.culprit, &other.symptom.signature)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} in {} ({}): {}", self.kind(), self.culprit, self.engine, self.symptom.detail)
    }
}
