//! Differential fuzzing for Rx compilers: ours, ours with a pass of yours, or anybody's.
//!
//! A *trial* is a program with everything needed to check it, and a *failure* is what a check can
//! find. Checks run in worker processes, since a compiler may overflow its stack or never return.
//! The parent process runs the campaign, and reduces the first failure of each kind and culprit
//! to a *finding*.
//!
//! [`main_with_passes`] is the whole `rxfuzz` command, and [`fuzz_target!`] is a whole target
//! for `cargo fuzz`.

#![warn(missing_docs)]

mod bench;
mod blame;
mod campaign;
mod cargo_fuzz;
mod cases;
mod check;
mod cli;
mod draw;
mod engines;
mod findings;
mod host;
mod pool;
mod reduce;
mod references;
mod report;
mod shrink_ir;
mod subjects;
mod syntax;
mod trial;

pub use cargo_fuzz::FuzzTarget;
pub use cli::main_with_passes;
#[doc(hidden)]
pub use mimalloc::MiMalloc;
