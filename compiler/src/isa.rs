//! The RISC-V instructions that compute a value or test a condition, in one table each.
//!
//! Selection rules name them by mnemonic; the encoder and the assembly printer read the rest.

use crate::target::Capability::{self, M, Zba, Zbb, Zicond};
use crate::target::{Target, Xlen};
use std::ops::RangeInclusive;

/// The operands that an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// Two registers.
    Register,
    /// A register and a signed 12-bit immediate.
    Immediate,
    /// A register and a count below XLEN.
    Shift,
    /// A register and a count below 32.
    WordShift,
    /// One register.
    Unary,
}

/// What a 12-bit immediate or the offset of a load or store can hold.
pub(crate) const IMMEDIATE_RANGE: RangeInclusive<i64> = -2048..=2047;

macro_rules! opcodes {
    ($(#[doc = $doc:literal]
       $variant:ident $name:literal $format:ident $needs:tt $rv64:literal $bits:literal,)*) => {
        /// An instruction that computes a register from a register `a` and, unless it is unary,
        /// a register or immediate `b`. Counts are masked to the width of the operation, and the
        /// operations "on 32 bits" ignore the upper halves and sign-extend their result.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Opcode { $(#[doc = $doc] $variant,)* }

        impl Opcode {
            /// Every opcode, in order of discriminant.
            pub const ALL: &[Opcode] = &[$(Opcode::$variant,)*];

            /// The name in assembly and in rules.
            pub fn mnemonic(self) -> &'static str {
                match self { $(Opcode::$variant => $name,)* }
            }

            /// The opcode of this name.
            pub(crate) fn from_mnemonic(name: &str) -> Option<Opcode> {
                match name { $($name => Some(Opcode::$variant),)* _ => None }
            }

            /// The operands that it reads.
            pub fn format(self) -> Format {
                match self { $(Opcode::$variant => Format::$format,)* }
            }

            /// The extension that it belongs to, if it is not in the base ISA.
            pub(crate) fn capability(self) -> Option<Capability> {
                match self { $(Opcode::$variant => opcodes!(@needs $needs),)* }
            }

            /// Whether RV32 lacks it.
            pub(crate) fn is_rv64_only(self) -> bool {
                match self { $(Opcode::$variant => $rv64,)* }
            }

            /// The encoding, with zeros in the operand fields.
            #[inline]
            pub fn bits(self, xlen: Xlen) -> u32 {
                match self {
                    // The only instruction whose encoding depends on the width.
                    Opcode::ZextH if xlen == Xlen::X64 => 0x0800_403b,
                    $(Opcode::$variant => $bits,)*
                }
            }
        }
    };
    (@needs I) => { None };
    (@needs $extension:ident) => { Some($extension) };
}

// Variant, mnemonic, format, extension, whether RV64 only, encoding.
opcodes! {
    /// `a + b`.
    Add "add" Register I false 0x0000_0033,
    /// `a - b`.
    Sub "sub" Register I false 0x4000_0033,
    /// `a << b`.
    Sll "sll" Register I false 0x0000_1033,
    /// Signed `a < b`.
    Slt "slt" Register I false 0x0000_2033,
    /// Unsigned `a < b`.
    Sltu "sltu" Register I false 0x0000_3033,
    /// `a ^ b`.
    Xor "xor" Register I false 0x0000_4033,
    /// Unsigned `a >> b`.
    Srl "srl" Register I false 0x0000_5033,
    /// Signed `a >> b`.
    Sra "sra" Register I false 0x4000_5033,
    /// `a | b`.
    Or "or" Register I false 0x0000_6033,
    /// `a & b`.
    And "and" Register I false 0x0000_7033,
    /// `add` with an immediate.
    Addi "addi" Immediate I false 0x0000_0013,
    /// `slt` with an immediate.
    Slti "slti" Immediate I false 0x0000_2013,
    /// `xor` with an immediate.
    Xori "xori" Immediate I false 0x0000_4013,
    /// `or` with an immediate.
    Ori "ori" Immediate I false 0x0000_6013,
    /// `and` with an immediate.
    Andi "andi" Immediate I false 0x0000_7013,
    /// `sltu` with an immediate, which is sign-extended first.
    Sltiu "sltiu" Immediate I false 0x0000_3013,
    /// `sll` with an immediate.
    Slli "slli" Shift I false 0x0000_1013,
    /// `srl` with an immediate.
    Srli "srli" Shift I false 0x0000_5013,
    /// `sra` with an immediate.
    Srai "srai" Shift I false 0x4000_5013,
    /// `add` on 32 bits.
    Addw "addw" Register I true 0x0000_003b,
    /// `sub` on 32 bits.
    Subw "subw" Register I true 0x4000_003b,
    /// `sll` on 32 bits.
    Sllw "sllw" Register I true 0x0000_103b,
    /// `srl` on 32 bits.
    Srlw "srlw" Register I true 0x0000_503b,
    /// `sra` on 32 bits.
    Sraw "sraw" Register I true 0x4000_503b,
    /// `addi` on 32 bits.
    Addiw "addiw" Immediate I true 0x0000_001b,
    /// `slli` on 32 bits.
    Slliw "slliw" WordShift I true 0x0000_101b,
    /// `srli` on 32 bits.
    Srliw "srliw" WordShift I true 0x0000_501b,
    /// `srai` on 32 bits.
    Sraiw "sraiw" WordShift I true 0x4000_501b,
    /// Low half of the product.
    Mul "mul" Register M false 0x0200_0033,
    /// High half of the signed product.
    Mulh "mulh" Register M false 0x0200_1033,
    /// High half of signed `a` times unsigned `b`.
    Mulhsu "mulhsu" Register M false 0x0200_2033,
    /// High half of the unsigned product.
    Mulhu "mulhu" Register M false 0x0200_3033,
    /// Signed quotient; -1 for a zero divisor, `a` on overflow.
    Div "div" Register M false 0x0200_4033,
    /// Unsigned quotient; all ones for a zero divisor.
    Divu "divu" Register M false 0x0200_5033,
    /// Signed remainder; `a` for a zero divisor, 0 on overflow.
    Rem "rem" Register M false 0x0200_6033,
    /// Unsigned remainder; `a` for a zero divisor.
    Remu "remu" Register M false 0x0200_7033,
    /// `mul` on 32 bits.
    Mulw "mulw" Register M true 0x0200_003b,
    /// `div` on 32 bits.
    Divw "divw" Register M true 0x0200_403b,
    /// `divu` on 32 bits.
    Divuw "divuw" Register M true 0x0200_503b,
    /// `rem` on 32 bits.
    Remw "remw" Register M true 0x0200_603b,
    /// `remu` on 32 bits.
    Remuw "remuw" Register M true 0x0200_703b,
    /// `(a << 1) + b`.
    Sh1add "sh1add" Register Zba false 0x2000_2033,
    /// `(a << 2) + b`.
    Sh2add "sh2add" Register Zba false 0x2000_4033,
    /// `(a << 3) + b`.
    Sh3add "sh3add" Register Zba false 0x2000_6033,
    /// `add` with the low 32 bits of `a`, zero-extended.
    AddUw "add.uw" Register Zba true 0x0800_003b,
    /// `sh1add` with the low 32 bits of `a`, zero-extended.
    Sh1addUw "sh1add.uw" Register Zba true 0x2000_203b,
    /// `sh2add` with the low 32 bits of `a`, zero-extended.
    Sh2addUw "sh2add.uw" Register Zba true 0x2000_403b,
    /// `sh3add` with the low 32 bits of `a`, zero-extended.
    Sh3addUw "sh3add.uw" Register Zba true 0x2000_603b,
    /// `slli` of the low 32 bits of `a`, zero-extended.
    SlliUw "slli.uw" Shift Zba true 0x0800_101b,
    /// `a & !b`.
    Andn "andn" Register Zbb false 0x4000_7033,
    /// `a | !b`.
    Orn "orn" Register Zbb false 0x4000_6033,
    /// `!(a ^ b)`.
    Xnor "xnor" Register Zbb false 0x4000_4033,
    /// Signed minimum.
    Min "min" Register Zbb false 0x0a00_4033,
    /// Unsigned minimum.
    Minu "minu" Register Zbb false 0x0a00_5033,
    /// Signed maximum.
    Max "max" Register Zbb false 0x0a00_6033,
    /// Unsigned maximum.
    Maxu "maxu" Register Zbb false 0x0a00_7033,
    /// Rotation to the left.
    Rol "rol" Register Zbb false 0x6000_1033,
    /// Rotation to the right.
    Ror "ror" Register Zbb false 0x6000_5033,
    /// `ror` with an immediate.
    Rori "rori" Shift Zbb false 0x6000_5013,
    /// `rol` on 32 bits.
    Rolw "rolw" Register Zbb true 0x6000_103b,
    /// `ror` on 32 bits.
    Rorw "rorw" Register Zbb true 0x6000_503b,
    /// `rori` on 32 bits.
    Roriw "roriw" WordShift Zbb true 0x6000_501b,
    /// Leading zeros.
    Clz "clz" Unary Zbb false 0x6000_1013,
    /// Trailing zeros.
    Ctz "ctz" Unary Zbb false 0x6010_1013,
    /// The number of ones.
    Cpop "cpop" Unary Zbb false 0x6020_1013,
    /// `clz` on 32 bits.
    Clzw "clzw" Unary Zbb true 0x6000_101b,
    /// `ctz` on 32 bits.
    Ctzw "ctzw" Unary Zbb true 0x6010_101b,
    /// `cpop` on 32 bits.
    Cpopw "cpopw" Unary Zbb true 0x6020_101b,
    /// The low 8 bits, sign-extended.
    SextB "sext.b" Unary Zbb false 0x6040_1013,
    /// The low 16 bits, sign-extended.
    SextH "sext.h" Unary Zbb false 0x6050_1013,
    /// The low 16 bits, zero-extended.
    ZextH "zext.h" Unary Zbb false 0x0800_4033,
    /// 0 if `b` is zero, else `a`.
    CzeroEqz "czero.eqz" Register Zicond false 0x0e00_5033,
    /// `a` if `b` is zero, else 0.
    CzeroNez "czero.nez" Register Zicond false 0x0e00_7033,
}

impl Opcode {
    /// Whether the ISA has this instruction.
    pub fn is_available(self, target: Target) -> bool {
        (target.xlen == Xlen::X64 || !self.is_rv64_only())
            && self.capability().is_none_or(|capability| target.has(capability))
    }

    /// The values that its immediate can take, if it has one.
    pub fn immediate_range(self, xlen: Xlen) -> Option<RangeInclusive<i64>> {
        match self.format() {
            Format::Immediate => Some(IMMEDIATE_RANGE),
            Format::Shift => Some(0..=i64::from(xlen.bits()) - 1),
            Format::WordShift => Some(0..=31),
            Format::Register | Format::Unary => None,
        }
    }
}

/// What a conditional branch asks of two whole registers. The discriminant is its `funct3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Condition {
    /// `a == b`.
    Eq = 0,
    /// `a != b`.
    Ne = 1,
    /// Signed `a < b`.
    Lt = 4,
    /// Signed `a >= b`.
    Ge = 5,
    /// Unsigned `a < b`.
    Ltu = 6,
    /// Unsigned `a >= b`.
    Geu = 7,
}

impl Condition {
    /// Every condition.
    pub const ALL: [Condition; 6] = [Self::Eq, Self::Ne, Self::Lt, Self::Ge, Self::Ltu, Self::Geu];

    /// The name of the branch instruction, in assembly and in rules.
    pub fn mnemonic(self) -> &'static str {
        match self {
            Self::Eq => "beq",
            Self::Ne => "bne",
            Self::Lt => "blt",
            Self::Ge => "bge",
            Self::Ltu => "bltu",
            Self::Geu => "bgeu",
        }
    }

    /// The condition of the branch instruction of this name.
    pub(crate) fn from_mnemonic(name: &str) -> Option<Condition> {
        Self::ALL.into_iter().find(|condition| condition.mnemonic() == name)
    }

    /// The condition that holds exactly when this one does not.
    pub(crate) fn inverse(self) -> Condition {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Ge,
            Self::Ge => Self::Lt,
            Self::Ltu => Self::Geu,
            Self::Geu => Self::Ltu,
        }
    }

    /// The encoding of the branch instruction, with zeros in the operand fields.
    pub fn bits(self) -> u32 {
        (self as u32) << 12 | 0x63
    }
}
