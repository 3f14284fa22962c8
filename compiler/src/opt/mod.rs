//! The optimizer.

pub mod combine;
