//! Differential fuzzing for Rx compilers: ours, ours with a pass of yours, or anybody's.
//!
//! A *trial* is a program with everything needed to check it, and a *failure* is what a check can
//! find. Checks run in worker processes, since a compiler may overflow its stack or never return.
//! The parent process runs the campaign, and reduces the first failure of each kind and culprit
//! to a *finding*.
//!
//! [`main_with_passes`] is the whole `rxfuzz` command, and [`fuzz_targets`] is the logic of the
//! cargo-fuzz targets.

#![warn(missing_docs)]

mod as_text;
mod assignment;
mod bench;
mod campaign;
mod case;
mod check;
mod cli;
mod console;
mod constructs;
mod diagnosis;
mod failure;
mod finding;
pub mod fuzz_targets;
mod nodes;
mod outside;
mod reduce;
mod regression;
mod replay;
mod report;
mod storage;
mod summary;
mod tally;
mod trial;
mod worker;

pub use cli::main_with_passes;
