//! The platforms, and the names of their routines. `runtime` has the routines themselves.

use crate::target::Xlen;

/// What a program runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Platform {
    Linux(Xlen),
    /// Linux, under a program that another compiler has made.
    Library(Xlen),
    /// The RV32 simulator of the course's judge.
    Reimu,
}

impl Platform {
    pub fn xlen(self) -> Xlen {
        if let Platform::Linux(xlen) | Platform::Library(xlen) = self { xlen } else { Xlen::X32 }
    }
}

/// Names a routine of the runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Helper {
    pub(super) platform: Platform,
    /// Its position in the platform's runtime.
    pub(super) index: u8,
}
