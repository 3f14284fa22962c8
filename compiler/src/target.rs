//! The machine that code is compiled for: a register width and a set of extensions.

use std::fmt;
use std::str::FromStr;

/// The width of a register, an address and `usize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Xlen {
    /// RV32.
    X32,
    /// RV64.
    X64,
}

impl Xlen {
    /// The width in bits.
    pub fn bits(self) -> u32 {
        self.bytes() * 8
    }

    /// The width in bytes.
    pub fn bytes(self) -> u32 {
        match self {
            Xlen::X32 => 4,
            Xlen::X64 => 8,
        }
    }
}

/// An optional RISC-V extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Capability {
    /// Multiplication and division.
    M,
    /// Shift-and-add.
    Zba,
    /// Basic bit manipulation.
    Zbb,
    /// Conditional zeroing.
    Zicond,
}

impl Capability {
    /// Every capability, in the order that an ISA string lists them.
    pub const ALL: [Capability; 4] = [Self::M, Self::Zba, Self::Zbb, Self::Zicond];

    /// The name in ISA strings and rules.
    pub fn name(self) -> &'static str {
        match self {
            Self::M => "m",
            Self::Zba => "zba",
            Self::Zbb => "zbb",
            Self::Zicond => "zicond",
        }
    }

    fn suffix(self) -> String {
        format!("{}{}", if self == Self::M { "" } else { "_" }, self.name())
    }
}

/// An ISA such as `rv64im_zba`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// The register width.
    pub xlen: Xlen,
    capabilities: u8,
}

impl Target {
    /// `rv32im`.
    pub const RV32IM: Target = Target::base(Xlen::X32).with(Capability::M);
    /// `rv64im`, the default.
    pub const RV64IM: Target = Target::base(Xlen::X64).with(Capability::M);

    /// The ISA with no extension.
    pub const fn base(xlen: Xlen) -> Target {
        Target { xlen, capabilities: 0 }
    }

    /// This ISA with one more extension.
    pub const fn with(self, capability: Capability) -> Target {
        Target { capabilities: self.capabilities | 1 << capability as u8, ..self }
    }

    /// Whether the ISA has the extension.
    pub fn has(self, capability: Capability) -> bool {
        self.with(capability) == self
    }

    /// All 32 ISAs.
    pub fn all() -> impl Iterator<Item = Target> {
        [Xlen::X32, Xlen::X64]
            .into_iter()
            .flat_map(|xlen| (0..16).map(move |capabilities| Target { xlen, capabilities }))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "rv{}i", self.xlen.bits())?;
        let mut present = Capability::ALL.into_iter().filter(|&c| self.has(c));
        present.try_for_each(|capability| f.write_str(&capability.suffix()))
    }
}

/// A string that names no supported ISA.
#[derive(Debug, thiserror::Error)]
#[error("unknown ISA `{0}`: expected rv32i or rv64i, then optionally m, _zba, _zbb, _zicond")]
pub struct UnknownTarget(String);

impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(text: &str) -> Result<Target, UnknownTarget> {
        let sorted = |isa: &str| {
            let mut parts: Vec<String> = isa.split('_').map(str::to_ascii_lowercase).collect();
            parts[1..].sort();
            parts
        };
        Target::all()
            .find(|target| sorted(&target.to_string()) == sorted(text))
            .ok_or_else(|| UnknownTarget(text.to_owned()))
    }
}
