//! Proves the compiler's rules, analyses and passes with z3.
//!
//! ```
//! use rxverify::{Verdict, rules};
//!
//! let mut set = rxc::rules::RuleSet::empty();
//! set.add_file("mine.rules", "rule halve: sdiv(x, 2) => ashr(x, 1)")?;
//! let options = rules::Options { timeout: std::time::Duration::from_secs(30), keep_scripts: false };
//! let entry = rules::prove_rule(set.iter().next().unwrap(), options);
//! assert_eq!(entry.verdict, Verdict::Refuted);
//! assert_eq!(entry.counterexample.unwrap().inputs[0].value, "-1");
//! # Ok::<(), rxc::rules::RuleError>(())
//! ```

#![warn(missing_docs)]

mod command;
mod difference;
mod obstacle;
mod prover;
mod report;
pub mod rules;
pub mod validate;

pub use command::main_with_passes;
pub use difference::Difference;
pub use obstacle::Obstacle;
pub use report::{Counterexample, Entry, Evaluation, Report, Verdict};
