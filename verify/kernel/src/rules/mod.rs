//! The rules. `proof` has those that take states forward and those that go back, `induction` the
//! one for loops, and `theorem` those that put functions together.

mod induction;
mod proof;
mod theorem;

pub use induction::{Closing, Hypothesis, Template};
pub use proof::{Outcome, Proof};
pub use theorem::{Refinement, Theorem, Theory};
