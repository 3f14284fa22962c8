//! Our own five engines, run in this process with every self-check switched on.

mod activity;
mod compiler;
mod front_end;
mod panics;
mod stage;

pub(crate) use activity::Activity;
pub(crate) use compiler::{Build, Compiler, load, passes_named};
pub(crate) use front_end::{FrontEnd, SEMANTICS, Truth, rejection};
pub(crate) use panics::{catch_panic, remember_panics};
pub(crate) use stage::{Announcer, PARSER, Stage};
