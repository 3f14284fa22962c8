//! The RISC-V back end, for RV32 and RV64 alike.

mod alignment;
mod allocate;
mod assembly;
mod checker;
#[cfg(test)]
mod checker_tests;
mod code;
mod constant;
mod data;
mod elf;
mod encode;
#[cfg(test)]
mod execution_tests;
mod frame;
mod inst;
mod layout;
mod located;
mod pipeline;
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
pub use constant::load_constant;
pub use elf::Section;
pub use inst::{Inst, Label, Symbol, Width};
pub use pipeline::{BackendError, Options, compile};
pub use program::{Program, Routine};
pub use register::Reg;
pub use reimu::compile_for_reimu;
pub use runtime::Helper;
