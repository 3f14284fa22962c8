//! Comparisons. Those of anything but scalars are written out in terms of scalar ones.

use super::Body;
use super::nodes::{assign, compare, count_up, erroneous, not, operation, scalar, sequence};
use crate::Edition;
use crate::sema::derives::Derive;
use crate::source::Span;
use crate::tree::{BinaryOp, Expr, ExprKind, Intrinsic, Stmt, Ty, TyKind};

impl Body<'_, '_> {
    pub(super) fn comparison(
        &mut self,
        op: BinaryOp,
        mut left: Expr,
        mut right: Expr,
        span: Span,
    ) -> Expr {
        use TyKind::Ref;
        let (written, ordered) = ((left.ty, right.ty), !matches!(op, BinaryOp::Eq | BinaryOp::Ne));
        // An ordering wants equal types, but its right side is coerced from `&mut` to `&`.
        let kinds =
            |body: &Self, a: &Expr, b: &Expr| (body.sema.types[a.ty], body.sema.types[b.ty]);
        let (mut layers_differ, mut is_outermost) = (false, true);
        while let (Ref(first, _), Ref(second, _)) = kinds(self, &left, &right) {
            layers_differ |= first != second && (first || !is_outermost);
            if first != second && !ordered {
                self.undefined(span, "`==` between `&` and `&mut`");
            }
            is_outermost = false;
            (left, right) = (self.deref(left), self.deref(right));
        }
        let mixed_texts = matches!(
            (left.ty, right.ty),
            (Ty::STRING, Ty::STR | Ty::STR_REF) | (Ty::STR | Ty::STR_REF, Ty::STRING)
        );
        if !(mixed_texts || self.sema.unify(left.ty, right.ty)) {
            return self.mismatch(right.span, written.0, written.1);
        }
        if right.ty == Ty::ERROR
            || ordered && layers_differ
            || !self.is_comparable(left.ty, ordered)
        {
            self.report_operands(op, written.0, written.1, span);
            return erroneous(span);
        }
        if self.is_plain(left.ty) {
            return operation(op, left, right, Ty::BOOL);
        }
        if self.sema.edition == Edition::E2026 {
            let left = self.within_type_limit(left);
            let equal = self.equal(left, right);
            return if op == BinaryOp::Eq { equal } else { not(equal) };
        }
        let order = self.order(left, right);
        operation(op, order, scalar(0, Ty::I32, span), Ty::BOOL)
    }

    fn is_comparable(&self, ty: Ty, ordered: bool) -> bool {
        match self.sema.types[ty] {
            TyKind::Never | TyKind::Error => false,
            _ if self.sema.edition == Edition::E2026 => {
                self.is_plain(ty) || !ordered && self.sema.implements(ty, Derive::PartialEq)
            }
            TyKind::Array(inner, _) | TyKind::Ref(_, inner) => self.is_comparable(inner, ordered),
            TyKind::Enum(_) => !ordered,
            TyKind::Struct(_) | TyKind::CStr => false,
            _ => true,
        }
    }

    /// Whether the machine compares it as a number.
    fn is_plain(&self, ty: Ty) -> bool {
        use TyKind::*;
        matches!(self.sema.types[ty], Int(_) | Infer(_) | Bool | Char | Enum(_))
    }

    /// An `i32` that is -1, 0 or 1 as `left` is less than, equal to or greater than `right`.
    fn order(&mut self, left: Expr, right: Expr) -> Expr {
        let span = left.span;
        match self.sema.types[left.ty] {
            TyKind::Ref(_, target) if target != Ty::STR => {
                let (left, right) = (self.deref(left), self.deref(right));
                self.order(left, right)
            }
            TyKind::Ref(..) | TyKind::Str | TyKind::String => {
                let kind = ExprKind::Intrinsic(Intrinsic::Compare, vec![left, right]);
                Expr { kind, ty: Ty::I32, span }
            }
            TyKind::Unit => sequence(vec![left.into(), right.into()], scalar(0, Ty::I32, span)),
            kind => {
                let mut stmts = Vec::new();
                let [left, right] = [left, right].map(|side| self.keep(&mut stmts, side, false));
                let order = match kind {
                    TyKind::Array(ty, length) => {
                        self.array_order(&mut stmts, [left, right], ty, length)
                    }
                    _ => {
                        let [greater, less] = [BinaryOp::Gt, BinaryOp::Lt]
                            .map(|op| compare(op, &left, &right).wrap(Ty::I32, ExprKind::Cast));
                        operation(BinaryOp::Sub, greater, less, Ty::I32)
                    }
                };
                sequence(stmts, order)
            }
        }
    }

    /// `let mut order = 0; let mut i = 0; while (order == 0 && i < N) { order = ...; i += 1 } order`
    fn array_order(
        &mut self,
        stmts: &mut Vec<Stmt>,
        arrays: [Expr; 2],
        ty: Ty,
        length: u32,
    ) -> Expr {
        let span = arrays[0].span;
        let order = self.keep(stmts, scalar(0, Ty::I32, span), true);
        let index = self.keep(stmts, scalar(0, Ty::USIZE, span), true);
        let [left, right] = arrays
            .map(|array| array.wrap(ty, |array| ExprKind::Index(array, Box::new(index.clone()))));
        let step = assign(None, order.clone(), self.order(left, right));
        let equal = compare(BinaryOp::Eq, &order, &scalar(0, Ty::I32, span));
        let more = compare(BinaryOp::Lt, &index, &scalar(length.into(), Ty::USIZE, span));
        stmts.push(count_up(&index, operation(BinaryOp::And, equal, more, Ty::BOOL), vec![step]));
        order
    }
}
