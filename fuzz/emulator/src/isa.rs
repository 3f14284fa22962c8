//! The instruction set that a program is held to.

use std::fmt;
use std::str::FromStr;

/// A register width and a set of extensions, written like `rv64im_zba`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa {
    pub(crate) is_64: bool,
    pub(crate) m: bool,
    pub(crate) zba: bool,
    pub(crate) zbb: bool,
    pub(crate) zicond: bool,
}

impl Isa {
    /// RV32 with every supported extension.
    pub const FULL_32: Isa = Isa { is_64: false, m: true, zba: true, zbb: true, zicond: true };
    /// RV64 with every supported extension.
    pub const FULL_64: Isa = Isa { is_64: true, ..Isa::FULL_32 };

    /// The register width in bits.
    pub fn xlen(self) -> u32 {
        if self.is_64 { 64 } else { 32 }
    }
}

/// A string that names no supported ISA.
#[derive(Debug, thiserror::Error)]
#[error("unknown ISA `{0}`: expected rv32i or rv64i, then optionally m, _zba, _zbb, _zicond")]
pub struct UnknownIsa(String);

impl FromStr for Isa {
    type Err = UnknownIsa;

    fn from_str(text: &str) -> Result<Isa, UnknownIsa> {
        let lower = text.to_ascii_lowercase();
        let mut parts = lower.split('_');
        let (is_64, m) = match parts.next() {
            Some("rv32i") => (false, false),
            Some("rv32im") => (false, true),
            Some("rv64i") => (true, false),
            Some("rv64im") => (true, true),
            _ => return Err(UnknownIsa(text.to_owned())),
        };
        let mut isa = Isa { is_64, m, zba: false, zbb: false, zicond: false };
        for part in parts {
            match part {
                "zba" => isa.zba = true,
                "zbb" => isa.zbb = true,
                "zicond" => isa.zicond = true,
                _ => return Err(UnknownIsa(text.to_owned())),
            }
        }
        Ok(isa)
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "rv{}i", self.xlen())?;
        [(self.m, "m"), (self.zba, "_zba"), (self.zbb, "_zbb"), (self.zicond, "_zicond")]
            .into_iter()
            .filter(|&(present, _)| present)
            .try_for_each(|(_, name)| f.write_str(name))
    }
}
