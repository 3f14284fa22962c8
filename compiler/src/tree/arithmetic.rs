//! Rx's operators at compile time, for constants and the folder.
//!
//! Each is computed exactly and then wrapped, so that overflow is known. The reference interpreter
//! has arithmetic of its own.

use super::{BinaryOp, Integer, UnaryOp};

/// The result of an operator.
#[derive(Clone, Copy)]
pub(crate) struct Computed {
    /// What the running program would get.
    pub value: i64,
    /// Whether the result was wrapped or a shift count masked.
    pub overflowed: bool,
}

impl Integer {
    /// The number that a literal of this type stands for.
    pub(crate) fn exact(self, literal: i64) -> i128 {
        if self.signed { i128::from(literal) } else { i128::from(literal as u64) }
    }

    /// The literal made of the low bits of `exact`.
    pub(crate) fn wrap(self, exact: i128) -> Computed {
        let unused = 64 - self.bits;
        let top = (exact as i64) << unused;
        let value = if self.signed { top >> unused } else { (top as u64 >> unused) as i64 };
        Computed { value, overflowed: self.exact(value) != exact }
    }

    pub(crate) fn unary(self, op: UnaryOp, operand: i64) -> Computed {
        match op {
            UnaryOp::Neg => self.wrap(-self.exact(operand)),
            UnaryOp::Not => Computed { overflowed: false, ..self.wrap(!self.exact(operand)) },
        }
    }

    /// An operator whose left operand has this type, or `None` if it faults.
    pub(crate) fn binary(self, op: BinaryOp, left: i64, right: i64) -> Option<Computed> {
        use BinaryOp::*;
        let (a, b) = (self.exact(left), self.exact(right));
        let exact = match op {
            Add => a + b,
            Sub => a - b,
            Mul => a.wrapping_mul(b),
            Div | Rem if b == 0 || self.wrap(a / b).overflowed => return None,
            Div => a / b,
            Rem => a % b,
            BitAnd | And => a & b,
            BitOr | Or => a | b,
            BitXor => a ^ b,
            Shl | Shr => {
                let count = right & i64::from(self.bits - 1);
                let shifted = if op == Shl { a << count } else { a >> count };
                return Some(Computed { overflowed: count != right, ..self.wrap(shifted) });
            }
            Eq => (a == b).into(),
            Ne => (a != b).into(),
            Lt => (a < b).into(),
            Le => (a <= b).into(),
            Gt => (a > b).into(),
            Ge => (a >= b).into(),
        };
        Some(self.wrap(exact))
    }
}
