//! Registers, physical and virtual.

use std::fmt;

/// A register. Numbers below 32 are the machine's; the rest are virtual.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u32);

macro_rules! registers {
    ($($constant:ident $name:literal $number:literal)*) => {
        const NAMES: [&str; 32] = [$($name),*];

        impl Reg {
            $(#[doc = concat!("`", $name, "`.")] pub const $constant: Reg = Reg($number);)*
        }
    };
}

registers! {
    ZERO "zero" 0  RA "ra" 1  SP "sp" 2  GP "gp" 3  TP "tp" 4  T0 "t0" 5
    T1 "t1" 6  T2 "t2" 7  S0 "s0" 8  S1 "s1" 9  A0 "a0" 10  A1 "a1" 11
    A2 "a2" 12  A3 "a3" 13  A4 "a4" 14  A5 "a5" 15  A6 "a6" 16  A7 "a7" 17
    S2 "s2" 18  S3 "s3" 19  S4 "s4" 20  S5 "s5" 21  S6 "s6" 22  S7 "s7" 23
    S8 "s8" 24  S9 "s9" 25  S10 "s10" 26  S11 "s11" 27  T3 "t3" 28  T4 "t4" 29
    T5 "t5" 30  T6 "t6" 31
}

impl Reg {
    /// The number of physical registers, which is also the first virtual one.
    pub const PHYSICAL: u32 = 32;

    /// Never allocated: far jumps, far tail calls and the runtime overwrite it.
    pub const SCRATCH: Reg = Reg::T6;

    /// The registers that carry arguments, in order. The first two carry results.
    pub const ARGUMENTS: [Reg; 8] =
        [Reg::A0, Reg::A1, Reg::A2, Reg::A3, Reg::A4, Reg::A5, Reg::A6, Reg::A7];

    /// The mask of the registers that a call may change: `ra`, `t0`-`t6` and `a0`-`a7`.
    pub const CALLER_SAVED: u32 = 0xf003_fce2;

    /// The mask of `s0`-`s11`, which a function must restore.
    pub const CALLEE_SAVED: u32 = 0x0ffc_0300;

    /// The physical register with this ABI name.
    pub fn from_name(name: &str) -> Option<Reg> {
        NAMES.iter().position(|&known| known == name).map(|number| Reg(number as u32))
    }

    /// Whether it still needs to be allocated.
    pub const fn is_virtual(self) -> bool {
        self.0 >= Self::PHYSICAL
    }

    /// Its number, for indexing tables.
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The bit of a physical register in a mask.
    pub const fn mask(self) -> u32 {
        1 << self.0
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match NAMES.get(self.index()) {
            Some(name) => f.write_str(name),
            None => write!(f, "v{}", self.0),
        }
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_follow_the_abi_names() {
        for (reg, name) in (0..).map(Reg).zip(NAMES) {
            assert_eq!(Reg::from_name(name), Some(reg));
            let is_temporary = name == "ra" || (name.starts_with(['a', 't']) && name != "tp");
            assert_eq!(Reg::CALLER_SAVED & reg.mask() != 0, is_temporary, "{name}");
            let is_saved = name.starts_with('s') && name != "sp";
            assert_eq!(Reg::CALLEE_SAVED & reg.mask() != 0, is_saved, "{name}");
        }
    }
}
