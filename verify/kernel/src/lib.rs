//! The kernel: all the code that can conclude that something is proved.
//!
//! It makes three kinds of evidence, and nothing else can: a [`formula::Valid`] claim about numbers,
//! a [`Theorem`] about one function that may lean on its callees, and a [`Refinement`], which leans
//! on nothing. It searches for none of them. Whoever does hands it plans, pairings, slices and
//! invariants, and each rule checks what it is handed, so a wrong one can only make a proof fail.
//! `docs/trust.md` lists the rules.

pub mod code;
pub mod formula;
pub mod machine;
pub mod meaning;
#[doc(hidden)]
pub mod random;
mod rules;
mod smt;
pub mod solver;
pub mod term;

pub use rules::{Closing, Hypothesis, Outcome, Proof, Refinement, Template, Theorem, Theory};

use rxc::ir::Value;
use std::time::Duration;
use term::Term;

/// One of the two functions or modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

impl Side {
    pub const BOTH: [Side; 2] = [Side::Before, Side::After];
}

/// Why a rule does not apply.
#[derive(Clone, Debug)]
pub enum Stuck {
    Unproved(Doubt),
    Unsupported(String),
    OutOfTime,
    TooLarge,
}

/// Something that could not be shown.
#[derive(Clone, Debug)]
pub struct Doubt {
    /// As a clause: "no division faults".
    pub claim: &'static str,
    /// The condition under which it would be false, if one is known.
    pub when: Option<Term>,
    /// The instruction of the new function that needs it.
    pub inst: Option<Value>,
}

impl Stuck {
    pub const fn unproved(claim: &'static str, when: Option<Term>) -> Stuck {
        Stuck::Unproved(Doubt { claim, when, inst: None })
    }
}

/// The processor time that this thread has used.
pub fn cpu_time() -> Duration {
    rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
