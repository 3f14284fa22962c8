//! An optimizing compiler from Rx to RISC-V.

pub mod context;
pub mod diagnostic;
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

/// Parses and checks a program. Deeply nested ones need a stack of [`limits::STACK_BYTES`].
pub fn analyze(source: &str, xlen: target::Xlen) -> Result<tree::Program, diagnostic::Diagnostics> {
    sema::check(&syntax::parse(source)?, xlen)
}
