//! Syntax trees, for the reducer to edit and for findings to be named by.

mod constructs;
pub(crate) mod edit;

pub(crate) use constructs::Constructs;
