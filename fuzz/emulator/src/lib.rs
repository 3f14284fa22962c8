//! A strict RISC-V emulator for static Linux executables: RV32 and RV64 with I, M, Zba, Zbb and
//! Zicond.
//!
//! It judges a compiler, so it refuses what hardware may tolerate: instructions outside the
//! declared ISA, misaligned accesses and writes to code. It shares no code with that compiler,
//! since an encoder and a decoder that share a table share their bugs.
//!
//! ```
//! let mut registers = [0; 32];
//! registers[11] = 40;
//! let addi_a0_a1_2 = 0x0025_8513;
//! rxemu::execute_word("rv64i".parse()?, addi_a0_a1_2, 0x1000, &mut registers)?;
//! assert_eq!(registers[10], 42);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod decode;
mod elf;
mod fault;
mod hart;
mod isa;
mod kernel;
mod memory;
mod meter;
mod process;
pub mod reimu;

pub use elf::{Executable, LoadError};
pub use fault::{Fault, Trap};
pub use hart::execute_word;
pub use isa::{Isa, UnknownIsa};
pub use kernel::Streams;
pub use meter::{Counts, Stats};
pub use process::{Options, Run};
