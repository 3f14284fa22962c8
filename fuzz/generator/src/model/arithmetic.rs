//! What Rx operators compute, and which results a program must avoid.
//!
//! This is written apart from the compiler's own evaluation, so that the two check each other.

use super::Ty;
use rxc::target::Xlen;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BinOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    LazyAnd,
    LazyOr,
}

impl BinOp {
    pub const COMPARISONS: [BinOp; 6] =
        [BinOp::Lt, BinOp::Ne, BinOp::Le, BinOp::Gt, BinOp::Ge, BinOp::Eq];

    pub fn is_comparison(self) -> bool {
        BinOp::COMPARISONS.contains(&self)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, BinOp::Shl | BinOp::Shr)
    }

    pub fn is_division(self) -> bool {
        matches!(self, BinOp::Div | BinOp::Rem)
    }

    /// The comparison that holds exactly when this one does not.
    pub fn opposite(self) -> Option<BinOp> {
        Some(match self {
            BinOp::Eq => BinOp::Ne,
            BinOp::Ne => BinOp::Eq,
            BinOp::Lt => BinOp::Ge,
            BinOp::Le => BinOp::Gt,
            BinOp::Gt => BinOp::Le,
            BinOp::Ge => BinOp::Lt,
            _ => return None,
        })
    }
}

/// Something that a program did and must not do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    ZeroDivisor,
    /// `MIN / -1` or `MIN % -1`.
    Quotient,
    /// A result wrapped where wrapping is ruled out.
    Overflow,
    /// A shift count was masked where wrapping is ruled out.
    Count,
    Index,
}

/// The integer semantics of one program.
///
/// A value is held as the number that it means, except that a 64-bit `usize` is held as its bits.
#[derive(Clone, Copy)]
pub(crate) struct Arithmetic {
    /// With `None`, pointer-sized values have 32 bits and may never wrap, so any width agrees.
    pub xlen: Option<Xlen>,
    pub wraps: bool,
}

impl Arithmetic {
    pub fn bits(self, ty: Ty) -> u32 {
        if ty.is_pointer_sized() && self.xlen == Some(Xlen::X64) { 64 } else { 32 }
    }

    pub fn may_wrap(self, ty: Ty) -> bool {
        self.wraps && !self.has_unknown_width(ty)
    }

    pub fn has_unknown_width(self, ty: Ty) -> bool {
        self.xlen.is_none() && ty.is_pointer_sized()
    }

    /// The value of type `ty` that has the low bits of `value`.
    pub fn wrap(self, ty: Ty, value: i64) -> i64 {
        match (self.bits(ty), ty.is_signed()) {
            (64, _) => value,
            (_, true) => i64::from(value as i32),
            (_, false) => i64::from(value as u32),
        }
    }

    /// The bit pattern with only the top bit set, as a value of type `ty`.
    pub fn sign_bit(self, ty: Ty) -> i64 {
        self.wrap(ty, 1 << (self.bits(ty) - 1))
    }

    pub fn cast(self, from: Ty, to: Ty, value: i64) -> Result<i64, Fault> {
        let result = self.wrap(to, value);
        let changed = exact(to, result) != exact(from, value);
        if changed && self.has_unknown_width(to) { Err(Fault::Overflow) } else { Ok(result) }
    }

    /// `ty` is the type of the left operand.
    #[inline]
    pub fn binary(self, op: BinOp, ty: Ty, left: i64, right: i64) -> Result<i64, Fault> {
        let (a, b) = (exact(ty, left), exact(ty, right));
        let result = match op {
            BinOp::Add => a + b,
            BinOp::Sub => a - b,
            BinOp::Mul => a.wrapping_mul(b),
            BinOp::Div | BinOp::Rem if b == 0 => return Err(Fault::ZeroDivisor),
            BinOp::Div | BinOp::Rem if b == -1 && left == self.sign_bit(ty) => {
                return Err(Fault::Quotient);
            }
            BinOp::Div => a / b,
            BinOp::Rem => a % b,
            BinOp::And | BinOp::LazyAnd => return Ok(left & right),
            BinOp::Or | BinOp::LazyOr => return Ok(left | right),
            BinOp::Xor => return Ok(left ^ right),
            BinOp::Shl => a << self.count(ty, right)?,
            BinOp::Shr => a >> self.count(ty, right)?,
            BinOp::Eq => return Ok(i64::from(a == b)),
            BinOp::Ne => return Ok(i64::from(a != b)),
            BinOp::Lt => return Ok(i64::from(a < b)),
            BinOp::Le => return Ok(i64::from(a <= b)),
            BinOp::Gt => return Ok(i64::from(a > b)),
            BinOp::Ge => return Ok(i64::from(a >= b)),
        };
        let wrapped = self.wrap(ty, result as i64);
        let allowed = self.may_wrap(ty) || exact(ty, wrapped) == result;
        if allowed { Ok(wrapped) } else { Err(Fault::Overflow) }
    }

    fn count(self, ty: Ty, count: i64) -> Result<i64, Fault> {
        let masked = count & i64::from(self.bits(ty) - 1);
        if masked == count || self.may_wrap(ty) { Ok(masked) } else { Err(Fault::Count) }
    }
}

/// The number that `value` means.
pub(crate) fn exact(ty: Ty, value: i64) -> i128 {
    if ty == Ty::USIZE { i128::from(value as u64) } else { i128::from(value) }
}
