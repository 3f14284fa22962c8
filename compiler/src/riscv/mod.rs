//! The RISC-V back end, for RV32 and RV64 alike.
//!
//! [`compile`] takes each function through `convention`, `prepare`, `select`, `shrink_wrap`,
//! `allocate`, `frame` and `layout`, and links the results with the `runtime` into a [`Program`].
//! That can be written as an executable or as assembly, from the same instructions.

mod alignment;
mod allocate;
mod assembly;
mod checker;
#[cfg(test)]
mod checker_tests;
mod code;
mod constant;
mod convention;
mod data;
mod elf;
mod encode;
#[cfg(test)]
mod execution_tests;
mod frame;
mod inst;
mod layout;
mod located;
mod map;
mod offsets;
mod pipeline;
mod platform;
mod prepare;
mod program;
mod register;
mod reimu;
mod relax;
mod runtime;
mod select;
mod shrink_wrap;
mod widen;

pub use assembly::runtime_assembly;
pub use elf::Section;
pub use map::{FunctionMap, Home, Map, RoutineMap};
pub use pipeline::{BackendError, Options, compile, compile_with_map, whole_runtime};
pub use program::Program;
pub use reimu::compile_for_reimu;

use constant::load_constant;
use inst::{Inst, Label, Symbol, Width};
use platform::Helper;
use program::Routine;
use register::Reg;
