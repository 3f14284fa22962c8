//! Syntax trees, for the reducer to edit.

pub(crate) mod edit;
