//! A stand-in for REIMU, the simulator of the course's judge, which runs RV32IM assembly text.
//!
//! It gives that simulator's verdict, output and cycles, with its oddities: a student must not
//! hear that assembly is fine which the judge refuses. Memory is as the judge sets it, 256 MiB with
//! a stack of 1 MiB.
//!
//! ```
//! use rxemu::reimu::{Limits, Program};
//!
//! let program = Program::link(&[("a.s", ".text\n.globl main\nmain:\nli a0, 7\nret")])?;
//! let run = program.run(b"", Limits::default());
//! assert_eq!((run.end?, run.cycles), (7, 3));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assemble;
mod encode;
mod libc;
mod link;
mod machine;
mod operands;
mod scan;

pub use link::Program;

/// Why REIMU would not start a program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(String);

/// Why REIMU would stop a program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Stop {
    /// It did something that REIMU forbids.
    #[error("{0}")]
    Fault(String),
    /// It passed one of the [`Limits`].
    #[error("{0} limit reached")]
    Limit(&'static str),
}

/// When to give up on a program.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Instructions, where a call of the C library counts as many as it takes cycles.
    pub instructions: u64,
    /// Bytes of output.
    pub output: u64,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { instructions: u64::MAX, output: u64::MAX }
    }
}

/// What a program did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// What it printed.
    pub output: Vec<u8>,
    /// The result of `main`.
    pub end: Result<u32, Stop>,
    /// REIMU's "Total cycles".
    pub cycles: u64,
}
