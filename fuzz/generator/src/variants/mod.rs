//! Changed copies of a program, for oracles that need no second compiler.

mod dead_code;
mod mistakes;

pub(crate) use dead_code::change_dead_code;
pub use mistakes::Mistake;
pub(crate) use mistakes::plant_mistake;
