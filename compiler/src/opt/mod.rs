//! The optimizer: a table of passes, a driver, a [`kit`], and one file for each pass.

mod analysis;
mod driver;
pub(crate) mod edit;
pub mod kit;
mod ledger;
mod pipeline;
mod table;

mod adce;
pub(crate) mod addresses;
mod block_loops;
mod combine;
mod dce;
mod dead_functions;
mod exit_tests;
mod gvn;
mod if_convert;
mod in_place;
mod inline;
mod licm;
mod loads;
mod lower_copies;
mod mem2reg;
mod merge_branches;
mod merge_calls;
mod outline_moves;
mod promote;
mod ranges;
mod rotate;
mod sccp;
mod share_data;
mod simplify_cfg;
mod sink;
mod sroa;
mod stores;
mod strength_reduce;
mod tail_recursion;
mod thread_jumps;
mod unroll;

pub use driver::{Halted, Observer, Subject};
pub use pipeline::{NoSuchRun, Pipeline, Position, Runs, UnknownPass};
pub use table::{PASSES, Pass, Run};
