//! An optimizing compiler from Rx to RISC-V.
//!
//! [`analyze`] turns source text into a typed [`tree`]. A pipeline of [`opt`] lowers that to the
//! [`ir`] and improves it, and [`riscv`] makes machine code. [`interp`] runs the tree or the IR.
//! To write a pass, start at [`opt::kit`].
//!
//! ```
//! use rxc::{context::Context, opt::Pipeline, riscv, rules::RuleSet, target::Target};
//!
//! let (target, rules) = (Target::RV64IM, RuleSet::builtin());
//! let program = rxc::analyze("fn main() { printlnInt(6 * 7); exit(0); }", target.xlen)?;
//! let mut context = Context::new(target, &rules);
//! let module = Pipeline::standard().run(&program, &mut context, &mut ())?;
//! let executable = riscv::compile(&module, &mut context, riscv::Options::default())?.elf();
//! assert!(executable.starts_with(b"\x7fELF"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod command;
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

pub use command::main_with_passes;
pub use edition::{Edition, UnknownEdition};
pub use front_end::{analyze, analyze_as};
