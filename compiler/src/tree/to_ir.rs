//! Which IR operator each of Rx's operators is.

use super::BinaryOp;
use crate::ir::Op;

impl BinaryOp {
    /// The operator for signed or unsigned operands, and whether it takes them swapped. For `&&`
    /// and `||` it is what they compute when both operands are evaluated.
    pub fn in_ir(self, signed: bool) -> (Op, bool) {
        use BinaryOp::*;
        let pick = |if_signed, if_unsigned| if signed { if_signed } else { if_unsigned };
        let op = match self {
            Add => Op::Add,
            Sub => Op::Sub,
            Mul => Op::Mul,
            Div => pick(Op::Sdiv, Op::Udiv),
            Rem => pick(Op::Srem, Op::Urem),
            BitAnd | And => Op::And,
            BitOr | Or => Op::Or,
            BitXor => Op::Xor,
            Shl => Op::Shl,
            Shr => pick(Op::Ashr, Op::Lshr),
            Eq => Op::Eq,
            Ne => Op::Ne,
            Lt | Gt => pick(Op::Slt, Op::Ult),
            Le | Ge => pick(Op::Sle, Op::Ule),
        };
        (op, matches!(self, Gt | Ge))
    }
}
