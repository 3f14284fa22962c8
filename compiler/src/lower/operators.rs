//! Expressions whose value is one scalar.

use super::{Builder, Destination, Home};
use crate::ir::{Def, Op, Type, Value};
use crate::tree::{BinaryOp, Expr, ExprKind, Ty, UnaryOp};

impl Builder<'_, '_> {
    pub(super) fn scalar(&mut self, expr: &Expr) -> Option<Value> {
        let ty = self.scalar_type(expr.ty);
        Some(match &expr.kind {
            ExprKind::Literal(number) => self.literal(ty, *number),
            ExprKind::Const(id) => self.literal(ty, self.program.constants[*id].cells[0]),
            ExprKind::Local(id) => match self.homes[*id] {
                Home::Register(value) => value,
                _ => self.address(expr).map(|from| self.load(from, ty))?,
            },
            ExprKind::Temporary(_, value) => self.scalar(value)?,
            ExprKind::Deref(text) | ExprKind::Borrow(text)
                if [expr.ty, text.ty].contains(&Ty::STR) =>
            {
                self.scalar(text)?
            }
            ExprKind::Field(..) | ExprKind::Index(..) | ExprKind::Deref(_) => {
                self.address(expr).map(|from| self.load(from, ty))?
            }
            ExprKind::Borrow(place) => self.address(place).map(|address| self.pointer(address))?,
            ExprKind::Unary(op, operand) => {
                self.scalar(operand).map(|value| self.unary(*op, value))?
            }
            ExprKind::Binary(op, left, right) if op.is_lazy() => self.lazy(*op, left, right)?,
            ExprKind::Binary(op, left, right) => {
                let (first, second) = (self.scalar(left)?, self.scalar(right)?);
                self.operate(*op, left.ty, first, second)
            }
            ExprKind::Cast(operand) => {
                let value = self.scalar(operand)?;
                self.convert(value, self.program.types.integer(operand.ty).signed, ty)
            }
            ExprKind::Call(callee, args) => self.call(*callee, args, expr.ty, None)?[0],
            ExprKind::Intrinsic(which, args) => self.intrinsic(*which, args)?,
            _ => self.evaluate(expr, Destination::Register)?.expect("a scalar has a value"),
        })
    }

    fn literal(&mut self, ty: Type, number: i64) -> Value {
        match ty {
            Type::Ptr => self.function.data_address(self.data.text(number)),
            _ => self.function.constant(ty, number),
        }
    }

    pub(super) fn apply(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.emit(Def::op(op, args), ty)
    }

    fn unary(&mut self, op: UnaryOp, operand: Value) -> Value {
        let ty = self.function.ty(operand);
        let (op, args) = match op {
            UnaryOp::Neg => (Op::Sub, [self.function.constant(ty, 0), operand]),
            UnaryOp::Not => (Op::Xor, [operand, self.function.constant(ty, -1)]),
        };
        self.apply(op, &args, ty)
    }

    /// A boolean or an integer as another integer type.
    pub(super) fn convert(&mut self, value: Value, signed: bool, to: Type) -> Value {
        let op = match self.function.ty(value) {
            from if from == to => return value,
            Type::Bool => Op::FromBool,
            Type::I64 => Op::Trunc,
            _ if signed => Op::Sext,
            _ => Op::Zext,
        };
        self.apply(op, &[value], to)
    }

    /// A strict operator whose left operand has the Rx type `of`.
    #[inline(never)]
    pub(super) fn operate(
        &mut self,
        op: BinaryOp,
        of: Ty,
        mut left: Value,
        mut right: Value,
    ) -> Value {
        let (ir_op, swapped) = op.in_ir(self.program.types.integer(of).signed);
        let ty = self.function.ty(left);
        if op.is_shift() {
            right = match self.function.as_constant(right) {
                Some(count) => self.function.constant(ty, count),
                None => self.convert(right, true, ty),
            };
        } else if ty == Type::Bool && matches!(ir_op, Op::Ult | Op::Ule) {
            (left, right) =
                (self.convert(left, false, Type::I32), self.convert(right, false, Type::I32));
        }
        let args = if swapped { [right, left] } else { [left, right] };
        self.apply(ir_op, &args, if op.is_comparison() { Type::Bool } else { ty })
    }
}
