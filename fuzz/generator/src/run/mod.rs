//! Runs a program and repairs it until it runs cleanly.
//!
//! The builder makes every loop and recursion end, but knows nothing about most values. A run marks
//! each operation that faults and carries on; only those are then rewritten, so all others keep the
//! bare form that optimizers get wrong. A rewritten operation cannot fault in that way again, which
//! bounds the number of runs. The last run is clean, and gives the program's input and answer.

mod evaluator;
mod repair;

use crate::model::Module;
pub(crate) use evaluator::Transcript;

/// Repairs `module` and returns its clean run. Afterwards each node knows how often it ran.
pub(crate) fn settle(module: &mut Module) -> Transcript {
    loop {
        if let Some(transcript) = evaluator::run(module) {
            return transcript;
        }
        repair::repair(module);
    }
}
