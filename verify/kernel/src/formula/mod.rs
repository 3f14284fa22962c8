//! Claims about numbers, and the door to z3.

mod claim;
mod graph;
mod one_bit;
mod valid;

pub use crate::smt::Products;
pub use crate::smt::query::Answer;
pub use claim::Claim;
pub use graph::{Builder, Graph, Node, NodeId, Symbol};
pub use valid::{Encoding, Exam, Valid};
