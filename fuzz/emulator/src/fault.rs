//! The ways in which a run ends without an exit code.

use crate::Isa;
use std::io;

/// Why the emulator stopped a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// The word is no instruction of the ISA.
    #[error("{0:#010x} is not an instruction of {1}")]
    IllegalInstruction(u32, Isa),
    /// Control reached an address that is misaligned or holds no code.
    #[error("jump to an address that holds no instruction")]
    WildJump,
    /// A load from unmapped memory.
    #[error("load from unmapped address {0:#x}")]
    WildLoad(u64),
    /// A store to unmapped or read-only memory.
    #[error("store to unmapped or read-only address {0:#x}")]
    WildStore(u64),
    /// A store into the executable segment.
    #[error("store to code at {0:#x}")]
    StoreToCode(u64),
    /// An access whose address is no multiple of its size.
    #[error("misaligned access to {0:#x}")]
    Misaligned(u64),
    /// `ebreak`.
    #[error("breakpoint")]
    Breakpoint,
    /// A system call that the emulator does not offer.
    #[error("unsupported system call {0}")]
    UnsupportedSystemCall(u64),
    /// The program ran for longer than allowed.
    #[error("instruction limit reached")]
    InstructionLimit,
    /// The program printed more than allowed.
    #[error("output limit reached")]
    OutputLimit,
    /// The program touched more memory than allowed.
    #[error("memory limit reached")]
    MemoryLimit,
    /// The host could not read the program's input or write its output.
    #[error("input or output failed: {0}")]
    Stream(io::ErrorKind),
}

/// A fault and the address of the instruction that caused it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{fault} (pc {pc:#x})")]
pub struct Trap {
    /// What went wrong.
    pub fault: Fault,
    /// Where.
    pub pc: u64,
}
