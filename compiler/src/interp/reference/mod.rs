//! The reference interpreter, which defines what a program means.
//!
//! It shares no evaluation code with the IR, the folder or lowering. To be fast, and to recurse
//! without using the host's stack, it first flattens the typed tree into three-address code
//! (`flatten`) and then runs that (`run`). Every scalar takes one 64-bit cell of the stack or of
//! the `heap`.
//!
//! Each cell has an *owner*: a serial number for the life of the variable that it belongs to. A
//! reference holds an address and the owner at the time of the borrow, so a dangling one is noticed
//! even after its memory has been used again. Only variables that are borrowed or declared without
//! a value pay for this.

mod call;
mod code;
mod flatten;
mod heap;
mod places;
mod run;
mod services;

pub use call::{Call, Callable, Called, Selector, Value};

use super::console::Console;
use super::{Limits, Outcome, Stop, Streams};
use crate::source::Span;
use crate::tree::Program;
use std::cell::OnceCell;
use std::collections::BTreeMap;

/// For the span of each statement, block and block's tail: whether a run ever started it.
pub type Coverage = BTreeMap<Span, bool>;

/// For the span of each integer expression that a run has evaluated: its lowest and highest value.
pub type Ranges = BTreeMap<Span, [i128; 2]>;

/// What a run takes note of.
#[derive(Clone, Copy, PartialEq)]
enum Notes {
    None,
    Coverage,
    Ranges,
}

/// Runs a program on this input. A fault comes with its place in the source.
pub fn run_tree(program: &Program, input: &[u8], limits: Limits) -> Outcome {
    let console = Console::new(input, limits.output);
    run::run(program, &flatten::flatten(program, Notes::None), console, limits).0
}

/// A program that is flattened once, however often it runs.
pub struct LoadedTree {
    program: Program,
    code: OnceCell<code::Code>,
}

impl LoadedTree {
    /// It is not flattened before its first run.
    pub fn new(program: Program) -> LoadedTree {
        LoadedTree { program, code: OnceCell::new() }
    }

    /// The program, as it was given.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Does what [`run_tree`] does.
    pub fn run(&self, input: &[u8], limits: Limits) -> Outcome {
        let code = self.code.get_or_init(|| flatten::flatten(&self.program, Notes::None));
        run::run(&self.program, code, Console::new(input, limits.output), limits).0
    }
}

/// Like [`run_tree`], but reads and writes as it goes.
pub fn run_tree_streaming(program: &Program, streams: Streams, limits: Limits) -> Stop {
    let console = Console::streaming(streams, limits.output);
    run::run(program, &flatten::flatten(program, Notes::None), console, limits).0.stop
}

/// Like [`run_tree`], and also tells which parts of the program were executed.
pub fn run_tree_with_coverage(
    program: &Program,
    input: &[u8],
    limits: Limits,
) -> (Outcome, Coverage) {
    let (code, console) =
        (flatten::flatten(program, Notes::Coverage), Console::new(input, limits.output));
    let (outcome, coverage, _) = run::run(program, &code, console, limits);
    (outcome, coverage)
}

/// Like [`run_tree`], and also tells which values each expression has had.
pub fn run_tree_with_ranges(program: &Program, input: &[u8], limits: Limits) -> (Outcome, Ranges) {
    let (code, console) =
        (flatten::flatten(program, Notes::Ranges), Console::new(input, limits.output));
    let (outcome, _, ranges) = run::run(program, &code, console, limits);
    (outcome, ranges)
}
