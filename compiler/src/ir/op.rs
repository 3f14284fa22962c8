//! Types, operators, and what each operator computes.

use crate::target::Xlen;

/// The type of a value.
///
/// Outside the IR a constant is an `i64` in *canonical* form: a `Bool` is 0 or 1, and an `I32` is
/// sign-extended. Registers hold values in the same form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    /// One byte in memory.
    Bool,
    /// Signedness belongs to operators, not types.
    I32,
    /// Exists on RV64 only.
    I64,
    /// An address. It is never read as an integer.
    Ptr,
    /// The type of an instruction without a result. Never an operand.
    Void,
}

impl Type {
    /// The name in IR text and rules.
    pub fn name(self) -> &'static str {
        match self {
            Type::Bool => "bool",
            Type::I32 => "i32",
            Type::I64 => "i64",
            Type::Ptr => "ptr",
            Type::Void => "void",
        }
    }

    /// Size in memory, which is also the alignment.
    pub fn size(self, xlen: Xlen) -> u32 {
        match self {
            Type::Bool => 1,
            Type::I32 => 4,
            Type::I64 => 8,
            Type::Ptr => xlen.bytes(),
            Type::Void => 0,
        }
    }

    /// Whether this is `I32` or `I64`.
    pub fn is_int(self) -> bool {
        matches!(self, Type::I32 | Type::I64)
    }

    /// The width of a boolean or an integer.
    pub fn bits(self) -> u32 {
        match self {
            Type::Bool => 1,
            Type::I32 => 32,
            _ => 64,
        }
    }

    /// The canonical form of the low bits of `value`.
    pub fn wrap(self, value: i64) -> i64 {
        match self {
            Type::Bool => value & 1,
            Type::I32 => i64::from(value as i32),
            _ => value,
        }
    }

    /// `value` read as an unsigned number.
    pub fn unsigned(self, value: i64) -> u64 {
        value as u64 & (u64::MAX >> (64 - self.bits()))
    }

    /// The lowest signed value of an integer type.
    pub fn min_value(self) -> i64 {
        i64::MIN >> (64 - self.bits())
    }

    /// The highest signed value of an integer type.
    pub fn max_value(self) -> i64 {
        !self.min_value()
    }
}

impl Xlen {
    /// The integer type of this width.
    pub fn word(self) -> Type {
        match self {
            Xlen::X32 => Type::I32,
            Xlen::X64 => Type::I64,
        }
    }
}

macro_rules! operators {
    ($($(#[doc = $doc:literal])+ $variant:ident $name:literal $arity:literal,)*) => {
        /// An operator on booleans and integers. Only division and remainder can fault.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Op { $($(#[doc = $doc])+ $variant,)* }

        impl Op {
            /// Every operator, in order of discriminant.
            pub const ALL: &[Op] = &[$(Op::$variant,)*];

            /// The name in IR text and rules.
            pub const fn name(self) -> &'static str {
                match self { $(Op::$variant => $name,)* }
            }

            pub(crate) fn from_name(name: &str) -> Option<Op> {
                match name { $($name => Some(Op::$variant),)* _ => None }
            }

            /// The number of operands.
            pub fn arity(self) -> usize {
                match self { $(Op::$variant => $arity,)* }
            }
        }
    };
}

operators! {
    /// Wrapping sum.
    Add "add" 2,
    /// Wrapping difference. Negation is `sub(0, x)`.
    Sub "sub" 2,
    /// Wrapping product.
    Mul "mul" 2,
    /// High half of the signed product.
    Smulh "smulh" 2,
    /// High half of the unsigned product.
    Umulh "umulh" 2,
    /// Signed quotient. Faults on zero and on `MIN / -1`.
    Sdiv "sdiv" 2,
    /// Unsigned quotient. Faults on zero.
    Udiv "udiv" 2,
    /// Signed remainder. Faults on zero and on `MIN % -1`.
    Srem "srem" 2,
    /// Unsigned remainder. Faults on zero.
    Urem "urem" 2,
    /// Conjunction, of booleans too.
    And "and" 2,
    /// Disjunction, of booleans too.
    Or "or" 2,
    /// Exclusive or, of booleans too. Complement is `xor` with all ones.
    Xor "xor" 2,
    /// Left shift. A count has the type of the value and is masked to its width.
    Shl "shl" 2,
    /// Right shift that fills with zeros.
    Lshr "lshr" 2,
    /// Right shift that fills with the sign.
    Ashr "ashr" 2,
    /// Equality, of booleans too.
    Eq "eq" 2,
    /// Inequality, of booleans too.
    Ne "ne" 2,
    /// Signed `<`. There is no `>`: swap the operands.
    Slt "slt" 2,
    /// Signed `<=`.
    Sle "sle" 2,
    /// Unsigned `<`.
    Ult "ult" 2,
    /// Unsigned `<=`.
    Ule "ule" 2,
    /// `select(c, a, b)` is `a` if `c`, else `b`. The two may be of any type, `ptr` included.
    Select "select" 3,
    /// Leading zeros; the width for zero.
    Clz "clz" 1,
    /// Trailing zeros; the width for zero.
    Ctz "ctz" 1,
    /// The number of ones.
    Popcnt "popcnt" 1,
    /// `i32` to `i64`, keeping the sign.
    Sext "sext" 1,
    /// `i32` to `i64`, filling with zeros.
    Zext "zext" 1,
    /// `i64` to `i32`.
    Trunc "trunc" 1,
    /// A boolean as the integer 0 or 1, of either width.
    FromBool "from_bool" 1,
}

impl Op {
    /// Whether the result is a boolean, whatever the operands are.
    pub fn is_comparison(self) -> bool {
        matches!(self, Op::Eq | Op::Ne | Op::Slt | Op::Sle | Op::Ult | Op::Ule)
    }

    /// Whether the two operands can be swapped.
    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | Smulh | Umulh | And | Or | Xor | Eq | Ne)
    }

    /// Whether this is one of the four operators that can fault.
    pub fn is_division(self) -> bool {
        matches!(self, Op::Sdiv | Op::Udiv | Op::Srem | Op::Urem)
    }

    /// The result on canonical operands, or `None` for a fault. `ty` is the type of the operands
    /// for a comparison, and of the result otherwise. Operands past the arity are ignored.
    #[inline(always)]
    pub fn eval(self, ty: Type, [a, b, c]: [i64; 3]) -> Option<i64> {
        let (ua, ub) = (ty.unsigned(a), ty.unsigned(b));
        let count = b as u32 & (ty.bits() - 1);
        let result = match self {
            Op::Add => a.wrapping_add(b),
            Op::Sub => a.wrapping_sub(b),
            Op::Mul => a.wrapping_mul(b),
            Op::Smulh => ((i128::from(a) * i128::from(b)) >> ty.bits()) as i64,
            Op::Umulh => ((u128::from(ua) * u128::from(ub)) >> ty.bits()) as i64,
            Op::Sdiv | Op::Srem if a == ty.min_value() && b == -1 => return None,
            Op::Sdiv => a.checked_div(b)?,
            Op::Srem => a.checked_rem(b)?,
            Op::Udiv => ua.checked_div(ub)? as i64,
            Op::Urem => ua.checked_rem(ub)? as i64,
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Shl => a << count,
            Op::Lshr => (ua >> count) as i64,
            Op::Ashr => a >> count,
            Op::Eq => i64::from(a == b),
            Op::Ne => i64::from(a != b),
            Op::Slt => i64::from(a < b),
            Op::Sle => i64::from(a <= b),
            Op::Ult => i64::from(ua < ub),
            Op::Ule => i64::from(ua <= ub),
            Op::Select if a != 0 => b,
            Op::Select => c,
            Op::Clz => i64::from(ua.leading_zeros() - (64 - ty.bits())),
            Op::Ctz => i64::from(ua.trailing_zeros().min(ty.bits())),
            Op::Popcnt => i64::from(ua.count_ones()),
            Op::Zext => i64::from(a as u32),
            Op::Sext | Op::Trunc | Op::FromBool => a,
        };
        Some(ty.wrap(result))
    }
}
