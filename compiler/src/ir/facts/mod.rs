//! Known bits and signed ranges, and what each operator does to them.
//!
//! [`Facts`] describe a set of values. A transfer function must give a set that holds every result
//! of its operator on members of the operands' sets; it may give a larger one. Nothing is promised
//! about operands on which the operator faults.
//!
//! The functions are written once, without branches on data, over an [`Arithmetic`]. The compiler
//! runs them on numbers. `rxverify rules` runs them on symbols, and so proves this very code.

mod number;
mod transfer;

pub use number::{Arithmetic, Number};

use super::{Op, Type};
use number::Concrete;

/// What is known of a boolean or an integer. Every field is in canonical form, so the range of a
/// boolean lies within `0..=1`. Facts that contradict each other describe code that never runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts<N = i64> {
    /// The bits that are surely 0.
    pub zeros: N,
    /// The bits that are surely 1.
    pub ones: N,
    /// No value is lower, read as signed.
    pub min: N,
    /// No value is higher.
    pub max: N,
}

impl<N> Facts<N> {
    /// The image of each field.
    #[inline(always)]
    pub fn map<M>(self, mut image: impl FnMut(N) -> M) -> Facts<M> {
        let Facts { zeros, ones, min, max } = self;
        Facts { zeros: image(zeros), ones: image(ones), min: image(min), max: image(max) }
    }
}

/// Compiles the body once for each type, so that widths and masks are constants in it.
macro_rules! at_type {
    ($ty:ident, $body:expr) => {
        at_type!($ty, $body, Bool I32)
    };
    ($ty:ident, $body:expr, $($narrow:ident)*) => {
        match $ty {
            $(Type::$narrow => { let $ty = Type::$narrow; $body })*
            _ => { let $ty = Type::I64; $body }
        }
    };
}

impl Facts {
    /// Nothing but the type is known.
    #[inline]
    pub fn any(ty: Type) -> Facts {
        Facts::unknown(Number::new(Concrete, ty, 0)).lower()
    }

    /// Exactly this canonical value.
    #[inline]
    pub fn constant(ty: Type, value: i64) -> Facts {
        Facts { zeros: ty.wrap(!value), ones: value, min: value, max: value }
    }

    /// The integers from `min` to `max`.
    pub fn range(ty: Type, min: i64, max: i64) -> Facts {
        Facts { zeros: 0, ones: 0, min, max }.lift(ty).tightened().lower()
    }

    /// The value, if only one is possible.
    #[inline]
    pub fn as_constant(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    /// Whether the canonical value is possible.
    pub fn contains(self, value: i64) -> bool {
        (self.min..=self.max).contains(&value) && value & self.zeros == 0 && !value & self.ones == 0
    }

    /// Whether the facts plainly contradict each other.
    pub fn is_empty(self) -> bool {
        self.min > self.max || self.zeros & self.ones != 0
    }

    /// What holds of a value that meets either description.
    #[inline]
    pub fn join(self, other: Facts) -> Facts {
        self.lift(Type::I64).either(other.lift(Type::I64)).lower()
    }

    /// What holds of a value that meets both descriptions.
    pub fn meet(self, other: Facts, ty: Type) -> Facts {
        at_type!(ty, self.lift(ty).both(other.lift(ty)).tightened().lower())
    }

    /// What holds of the result of `op`. `ty` is as for [`Op::eval`].
    pub fn of(op: Op, ty: Type, args: [Facts; 3]) -> Facts {
        let result_type = if op.is_comparison() { Type::Bool } else { ty };
        if args[..op.arity()].iter().all(|arg| arg.min == arg.max) {
            let result = op.eval(ty, args.map(|arg| arg.min));
            return result.map_or(Facts::any(ty), |value| Facts::constant(result_type, value));
        }
        at_type!(ty, {
            let [a, b, c] = args;
            let args = [a.lift(op.first_operand_type(ty)), b.lift(ty), c.lift(ty)];
            Facts::transfer(op, ty, args).tightened().lower()
        })
    }

    /// What holds of two operands of type `ty` once `comparison` is known to be true of them.
    pub fn assume(comparison: Op, ty: Type, a: Facts, b: Facts) -> (Facts, Facts) {
        at_type!(ty, {
            let [a, b] = Facts::refine(comparison, a.lift(ty), b.lift(ty));
            (a.tightened().lower(), b.tightened().lower())
        })
    }

    /// Whether `op` might fault on such operands.
    pub fn may_fault(op: Op, ty: Type, a: Facts, b: Facts) -> bool {
        let overflows = matches!(op, Op::Sdiv | Op::Srem) && a.contains(ty.min_value());
        op.is_division() && (b.contains(0) || overflows && b.contains(-1))
    }

    #[inline(always)]
    fn lift(self, ty: Type) -> Facts<Number<Concrete>> {
        self.map(|field| Number::new(Concrete, ty, field))
    }
}

impl Facts<Number<Concrete>> {
    #[inline(always)]
    fn lower(self) -> Facts {
        self.map(|field| field.word)
    }
}

impl Op {
    /// The type of the first operand, where `ty` is as for [`Op::eval`]. The others have type `ty`.
    #[inline]
    pub fn first_operand_type(self, ty: Type) -> Type {
        match self {
            Op::Select | Op::FromBool => Type::Bool,
            Op::Sext | Op::Zext => Type::I32,
            Op::Trunc => Type::I64,
            _ => ty,
        }
    }
}
