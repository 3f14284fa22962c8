//! Arithmetic, bit and logical operators, `op=` and `as`.

use super::Body;
use super::literals::Deferred;
use super::nodes::{erroneous, operation, sequence};
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{BinaryOp, Expr, ExprKind, Ty, TyKind, UnaryOp};

/// Whether a cast gives its type to the literal in this operand, as rustc's does.
fn takes_cast_type(operand: &ast::Expr) -> bool {
    match &operand.kind {
        ast::ExprKind::Literal(ast::Literal::Int(_, None)) => true,
        ast::ExprKind::Unary(UnaryOp::Not, inner) => takes_cast_type(inner),
        ast::ExprKind::Block(block) => block.tail.as_deref().is_some_and(takes_cast_type),
        _ => false,
    }
}

impl<'a> Body<'_, 'a> {
    /// An operand may be behind one `&`.
    fn peel(&mut self, operand: Expr) -> Expr {
        match self.sema.types[operand.ty] {
            TyKind::Ref(false, target) if self.sema.is_integer(target) || target == Ty::BOOL => {
                self.deref(operand)
            }
            _ => operand,
        }
    }

    #[inline(never)]
    pub(super) fn unary(
        &mut self,
        op: UnaryOp,
        operand: &'a ast::Expr,
        hint: Option<Ty>,
        span: Span,
    ) -> Expr {
        if let (UnaryOp::Neg, ast::ExprKind::Literal(literal @ ast::Literal::Int(..))) =
            (op, &operand.kind)
        {
            return self.literal(literal, true, hint.filter(|_| !self.sema.portable), span);
        }
        let operand = self.infer(operand);
        let operand = self.peel(operand);
        let ty = operand.ty;
        match (op, ty) {
            (_, Ty::NEVER) => return operand,
            (UnaryOp::Not, Ty::BOOL) => {}
            (UnaryOp::Not, _) if self.sema.is_integer(ty) => {}
            (UnaryOp::Neg, _) if self.sema.is_integer(ty) => {
                self.defer(Deferred { ty, magnitude: 0, negated: true, span });
            }
            _ => {
                let message =
                    |ty| format!("cannot apply unary operator `{}` to `{ty}`", op.symbol());
                return self.invalid_type(span, ty, message);
            }
        }
        operand.wrap(ty, |operand| ExprKind::Unary(op, operand))
    }

    #[inline(never)]
    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
        span: Span,
    ) -> Expr {
        if op.is_lazy() {
            let left = self.expect(left, Ty::BOOL);
            let diverges = self.diverges;
            let right = self.expect(right, Ty::BOOL);
            self.diverges = diverges;
            return operation(op, left, right, Ty::BOOL);
        }
        let (left, right) = (self.infer(left), self.infer(right));
        self.strict_binary(op, left, right, span)
    }

    #[inline(never)]
    fn strict_binary(&mut self, op: BinaryOp, mut left: Expr, mut right: Expr, span: Span) -> Expr {
        if !op.is_comparison() {
            (left, right) = (self.peel(left), self.peel(right));
        }
        if left.ty == Ty::NEVER {
            let free = op.is_shift() || right.ty == Ty::NEVER;
            let ty = if free { self.sema.integer_variable() } else { right.ty };
            left = self.coerce(left, ty);
        }
        if right.ty == Ty::NEVER {
            right = self.coerce(right, left.ty);
        }
        if op.is_comparison() {
            return self.comparison(op, left, right, span);
        }
        if !self.operands_fit(op, &left, &right, span) {
            return erroneous(span);
        }
        let ty = self.sema.known(left.ty);
        operation(op, left, right, ty)
    }

    /// Whether an arithmetic or bit operator takes these operands. Reports it if not.
    fn operands_fit(&mut self, op: BinaryOp, left: &Expr, right: &Expr, span: Span) -> bool {
        let integers = self.sema.is_integer(left.ty) && self.sema.is_integer(right.ty);
        let booleans = op.is_bitwise() && left.ty == Ty::BOOL && right.ty == Ty::BOOL;
        if booleans || integers && (op.is_shift() || self.sema.unify(left.ty, right.ty)) {
            return true;
        }
        if integers {
            self.mismatch(right.span, left.ty, right.ty);
        } else {
            self.report_operands(op, left.ty, right.ty, span);
        }
        false
    }

    #[cold]
    pub(super) fn report_operands(&mut self, op: BinaryOp, left: Ty, right: Ty, span: Span) {
        if right != Ty::ERROR {
            let (op, right) = (op.symbol(), self.sema.types.name(right));
            self.invalid_type(span, left, |left| {
                format!("cannot apply `{op}` to `{left}` and `{right}`")
            });
        }
    }

    #[inline(never)]
    pub(super) fn compound_assignment(
        &mut self,
        op: BinaryOp,
        place: &'a ast::Expr,
        value: &'a ast::Expr,
        span: Span,
    ) -> Expr {
        let (mut place, mut value) = (self.infer(place), self.infer(value));
        self.require_assignable(&mut place);
        let by_reference = matches!(self.sema.types[value.ty], TyKind::Ref(..));
        value = if value.ty == Ty::NEVER { self.coerce(value, place.ty) } else { self.peel(value) };
        if !self.operands_fit(op, &place, &value, span) {
            return erroneous(span);
        }
        let assign = |place: Expr| {
            place.wrap(Ty::UNIT, |place| ExprKind::Assign(Some(op), place, Box::new(value)))
        };
        if !by_reference || matches!(place.kind, ExprKind::Local(_)) {
            return assign(place);
        }
        // For rustc this is a method call, so the place comes first.
        let ty = self.sema.reference(true, place.ty);
        let (binding, target) = self.hidden_let(place.wrap(ty, ExprKind::Borrow), false);
        sequence(vec![binding], assign(self.deref(target)))
    }

    #[inline(never)]
    pub(super) fn cast(&mut self, syntax: &'a ast::Expr, to: &'a ast::Type, span: Span) -> Expr {
        use TyKind::*;
        let (operand, to) = (self.infer(syntax), self.sema.value_type(to, self.env));
        match (self.sema.types[operand.ty], self.sema.types[to]) {
            (Error, _) | (_, Error) => erroneous(span),
            (Never, _) => self.coerce(operand, to),
            (Int(_) | Infer(_) | Bool | Char | Enum(_), Int(_)) => {
                if takes_cast_type(syntax) {
                    self.sema.unify(operand.ty, to);
                }
                operand.wrap(to, ExprKind::Cast)
            }
            _ => {
                let to = self.sema.types.name(to);
                self.invalid_type(span, operand.ty, |from| {
                    format!("cannot cast `{from}` as `{to}`")
                })
            }
        }
    }
}
