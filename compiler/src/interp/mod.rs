//! The interpreters. They share their limits, their outcome and their console, and no evaluation.

mod console;
mod experiment;
mod machine;
#[cfg(test)]
mod machine_tests;
mod memory;
mod outcome;
mod reference;
mod texts;

pub use console::{Event, Streams};
pub use experiment::{Datum, Experiment, Object, Observation, never_ends, run_function};
pub use machine::{run_ir, run_ir_streaming};
pub use outcome::{Fault, FaultKind, Limit, Limits, Outcome, Site, Stop};
pub use reference::{
    Call, Callable, Called, Coverage, LoadedTree, Ranges, Selector, Value, run_tree,
    run_tree_streaming, run_tree_with_coverage, run_tree_with_ranges,
};
