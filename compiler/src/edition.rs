//! The two editions of Rx.

use crate::target::Target;
use std::fmt;
use std::str::FromStr;

/// An edition of the language. One front end reads both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Edition {
    /// With enums, traits and strings, and without inference.
    #[default]
    E2025,
    /// With `Box`, `Vec`, derives and inference.
    E2026,
}

impl Edition {
    /// The ISA that its programs are compiled for unless another is named.
    pub fn default_target(self) -> Target {
        match self {
            Edition::E2025 => Target::RV64IM,
            Edition::E2026 => Target::RV32IM,
        }
    }

    /// The edition that this one is not.
    pub fn other(self) -> Edition {
        match self {
            Edition::E2025 => Edition::E2026,
            Edition::E2026 => Edition::E2025,
        }
    }
}

impl fmt::Display for Edition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(if *self == Edition::E2025 { "2025" } else { "2026" })
    }
}

/// A string that names no edition.
#[derive(Debug, thiserror::Error)]
#[error("unknown edition `{0}`: expected 2025 or 2026")]
pub struct UnknownEdition(String);

impl FromStr for Edition {
    type Err = UnknownEdition;

    fn from_str(text: &str) -> Result<Edition, UnknownEdition> {
        match text {
            "2025" => Ok(Edition::E2025),
            "2026" => Ok(Edition::E2026),
            _ => Err(UnknownEdition(text.to_owned())),
        }
    }
}
