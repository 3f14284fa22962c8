//! The machine that the harness runs on: files, the console, and commands under limits.

pub(crate) mod as_text;
mod console;
mod memory;
mod shell;
mod storage;

pub(crate) use console::{note, say};
pub(crate) use shell::{Ending, Finished, Scratch, Shell, is_installed, quote};
pub(crate) use storage::{Files, is_taken, read_json, stable_hash, write_atomically};
