//! What several passes need to know. Nothing here changes a function.

pub mod available;
pub mod effects;
pub mod induction;
pub mod memory;
pub mod objects;
pub mod place;
pub mod ranges;
pub mod unread;
