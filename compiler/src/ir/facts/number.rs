//! Typed words whose operators are those of the IR, whether they hold numbers or symbols.

use crate::ir::{Op, Type};
use std::ops;

/// A way to compute with the IR's operators.
pub trait Arithmetic: Copy {
    /// A boolean or an integer.
    type Word: Copy;

    /// The canonical constant `value`.
    fn constant(self, ty: Type, value: i64) -> Self::Word;

    /// The result of `op`, as in [`Op::eval`]. The caller must not make it fault.
    fn apply(self, op: Op, ty: Type, args: [Self::Word; 3]) -> Self::Word;
}

/// Computes with canonical values.
#[derive(Clone, Copy)]
pub(super) struct Concrete;

impl Arithmetic for Concrete {
    type Word = i64;

    #[inline(always)]
    fn constant(self, _: Type, value: i64) -> i64 {
        value
    }

    #[inline(always)]
    fn apply(self, op: Op, ty: Type, args: [i64; 3]) -> i64 {
        op.eval(ty, args).unwrap_or(0)
    }
}

/// A word with its type and its arithmetic, so that it can be written in formulas.
#[derive(Clone, Copy)]
pub struct Number<A: Arithmetic> {
    /// What computes with it.
    pub arithmetic: A,
    /// Its type.
    pub ty: Type,
    /// The value or the symbol.
    pub word: A::Word,
}

macro_rules! binary {
    ($visibility:vis, $($method:ident $op:ident)*) => {$(
        #[doc = concat!("[`Op::", stringify!($op), "`].")]
        #[inline(always)]
        $visibility fn $method(self, other: Self) -> Self {
            self.apply(Op::$op, other)
        }
    )*};
}

impl<A: Arithmetic> Number<A> {
    /// A word of this type.
    #[inline(always)]
    pub fn new(arithmetic: A, ty: Type, word: A::Word) -> Self {
        Number { arithmetic, ty, word }
    }

    /// The constant of type `ty` that is made of the low bits of `value`.
    #[inline(always)]
    pub(crate) fn constant_of(self, ty: Type, value: i64) -> Self {
        Number::new(self.arithmetic, ty, self.arithmetic.constant(ty, ty.wrap(value)))
    }

    /// A constant of the same type.
    #[inline(always)]
    pub fn constant(self, value: i64) -> Self {
        self.constant_of(self.ty, value)
    }

    /// The result of an operator on two operands.
    #[inline(always)]
    pub fn apply(self, op: Op, other: Self) -> Self {
        let word = self.arithmetic.apply(op, self.ty, [self.word, other.word, self.word]);
        Number::new(self.arithmetic, if op.is_comparison() { Type::Bool } else { self.ty }, word)
    }

    /// The result, of type `ty`, of an operator on one operand.
    #[inline(always)]
    pub fn unary(self, op: Op, ty: Type) -> Self {
        Number::new(self.arithmetic, ty, self.arithmetic.apply(op, ty, [self.word; 3]))
    }

    /// `yes` if this boolean is true, else `no`.
    #[inline(always)]
    pub fn select(self, yes: Self, no: Self) -> Self {
        let word = self.arithmetic.apply(Op::Select, yes.ty, [self.word, yes.word, no.word]);
        Number { word, ..yes }
    }

    binary!(pub, equals Eq slt Slt sle Sle ult Ult ule Ule lshr Lshr ashr Ashr);

    /// Whether the sign bit is set.
    #[inline(always)]
    pub fn is_negative(self) -> Self {
        self.slt(self.constant(0))
    }

    /// The signed minimum.
    #[inline(always)]
    pub fn least(self, other: Self) -> Self {
        self.slt(other).select(self, other)
    }

    /// The signed maximum.
    #[inline(always)]
    pub fn greatest(self, other: Self) -> Self {
        self.slt(other).select(other, self)
    }
}

macro_rules! overload {
    ($($trait:ident $method:ident $op:ident,)*) => {$(
        impl<A: Arithmetic> ops::$trait for Number<A> {
            type Output = Self;
            binary!(, $method $op);
        }
    )*};
}

overload! {
    Add add Add,
    Sub sub Sub,
    Mul mul Mul,
    BitAnd bitand And,
    BitOr bitor Or,
    BitXor bitxor Xor,
    Shl shl Shl,
}

impl<A: Arithmetic> ops::Not for Number<A> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ self.constant(-1)
    }
}
