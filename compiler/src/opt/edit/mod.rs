//! Edits that several passes make.

pub mod duplicate;
pub mod preheaders;
pub mod repair;
pub mod ssa;
