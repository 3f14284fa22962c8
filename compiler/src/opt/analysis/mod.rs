//! What several passes need to know. Only `Availability::materialize` changes a function.

pub mod available;
pub mod effects;
pub mod induction;
pub mod memory;
pub mod objects;
pub mod place;
pub mod ranges;
mod summarize;
pub mod unread;
