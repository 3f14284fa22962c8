//! An optimizing compiler from Rx to RISC-V.

pub mod context;
pub mod diagnostic;
mod edition;
mod front_end;
pub mod interp;
pub mod ir;
pub mod isa;
pub mod limits;
pub mod llvm;
pub mod lower;
pub mod opt;
pub mod riscv;
pub mod rules;
pub mod sema;
pub mod source;
pub mod syntax;
pub mod target;
pub mod tree;

pub use edition::{Edition, UnknownEdition};
pub use front_end::{analyze, analyze_as};
