//! Fields, indexing, `*`, borrows and assignment.

use super::Body;
use super::nodes::{erroneous, sequence, unit};
use crate::source::Span;
use crate::syntax::ast::{self, Ident};
use crate::tree::{Expr, ExprKind, Ty, TyKind};

/// Whether it is an array literal, or a block or an `if` that ends in one.
fn ends_in_array(expr: &ast::Expr) -> bool {
    let block_does = |block: &ast::Block| block.tail.as_deref().is_some_and(ends_in_array);
    match &expr.kind {
        ast::ExprKind::Array(_) | ast::ExprKind::Repeat(..) => true,
        ast::ExprKind::Block(block) => block_does(block),
        ast::ExprKind::If(arms, otherwise) => {
            arms.iter().map(|(_, body)| body).chain(otherwise.as_deref()).any(block_does)
        }
        _ => false,
    }
}

fn is_array_behind_borrows(mut expr: &ast::Expr) -> bool {
    while let ast::ExprKind::Borrow(_, operand) = &expr.kind {
        expr = operand;
    }
    ends_in_array(expr)
}

impl<'a> Body<'_, 'a> {
    /// The expression as a place: a value is put in a temporary.
    fn place(&mut self, expr: Expr) -> Expr {
        if expr.is_place() { expr } else { self.temporary(expr) }
    }

    pub(super) fn temporary(&mut self, value: Expr) -> Expr {
        let (ty, local) = (value.ty, self.frame.add("", value.ty, true));
        value.wrap(ty, |value| ExprKind::Temporary(local, value))
    }

    /// One step of dereferencing, which the type must allow.
    pub(super) fn deref(&mut self, expr: Expr) -> Expr {
        let target = self.sema.dereferenced(expr.ty).expect("a reference, a box or a `String`");
        expr.wrap(target, ExprKind::Deref)
    }

    /// The place behind all references and boxes.
    fn auto_deref(&mut self, syntax: &'a ast::Expr) -> Expr {
        let mut expr = self.infer(syntax);
        while let TyKind::Ref(..) | TyKind::Box(_) = self.sema.types[expr.ty] {
            expr = self.deref(expr);
        }
        self.place(expr)
    }

    pub(super) fn borrow(&mut self, mutable: bool, expr: Expr) -> Expr {
        let mut place = self.place(expr);
        if mutable {
            self.require_mutable(&mut place, "borrow as mutable");
        }
        let ty = self.sema.reference(mutable, place.ty);
        place.wrap(ty, ExprKind::Borrow)
    }

    #[inline(never)]
    pub(super) fn explicit_deref(&mut self, operand: &'a ast::Expr, span: Span) -> Expr {
        let operand = self.infer(operand);
        if self.sema.dereferenced(operand.ty).is_some() {
            return self.deref(operand);
        }
        self.invalid_type(span, operand.ty, |ty| format!("type `{ty}` cannot be dereferenced"))
    }

    #[inline(never)]
    pub(super) fn explicit_borrow(
        &mut self,
        mutable: bool,
        operand: &'a ast::Expr,
        hint: Option<Ty>,
    ) -> Expr {
        // Any other operand may differ from the hint's target, and be dereferenced to it.
        let hint = hint
            .filter(|_| !self.sema.portable && is_array_behind_borrows(operand))
            .and_then(|ty| self.sema.dereferenced(ty));
        let operand = self.check(operand, hint);
        self.borrow(mutable, operand)
    }

    #[inline(never)]
    pub(super) fn field(&mut self, base: &'a ast::Expr, name: &'a Ident) -> Expr {
        let base = self.auto_deref(base);
        match self.find_field(base.ty, name) {
            Some((position, ty)) => base.wrap(ty, |base| ExprKind::Field(base, position)),
            None => erroneous(name.span),
        }
    }

    /// The position and the type of a field. Reports its absence.
    pub(super) fn find_field(&mut self, ty: Ty, name: &'a Ident) -> Option<(usize, Ty)> {
        if let TyKind::Struct(id) = self.sema.types[ty] {
            self.sema.resolve_fields(id)?;
        }
        if let Some(&position) = self.sema.symbols.field_positions.get(&(ty, name.text.as_str())) {
            return Some((position, self.sema.types.fields(ty)[position].ty));
        }
        self.invalid_type(name.span, ty, |ty| format!("no field `{}` on type `{ty}`", name.text));
        None
    }

    #[inline(never)]
    pub(super) fn index(&mut self, base: &'a ast::Expr, index: &'a ast::Expr) -> Expr {
        let base = self.auto_deref(base);
        let diverged_before = std::mem::take(&mut self.diverges);
        let index = self.expect(index, Ty::USIZE);
        if self.diverges {
            self.undefined(index.span, "a diverging index");
        }
        self.diverges |= diverged_before;
        match self.sema.types[base.ty] {
            TyKind::Array(ty, _) | TyKind::Vec(ty) => {
                base.wrap(ty, |base| ExprKind::Index(base, Box::new(index)))
            }
            _ => self.invalid_type(base.span, base.ty, |ty| format!("cannot index into `{ty}`")),
        }
    }

    #[inline(never)]
    pub(super) fn assignment(&mut self, place: &'a ast::Expr, value: &'a ast::Expr) -> Expr {
        if let ast::ExprKind::Underscore = place.kind {
            return sequence(vec![self.infer(value).into()], unit(place.span));
        }
        let mut place = self.infer(place);
        match place.kind {
            ExprKind::Local(id) if self.frame.locals[id].deferred => {}
            _ => self.require_assignable(&mut place),
        }
        let value = Box::new(self.expect(value, place.ty));
        place.wrap(Ty::UNIT, |place| ExprKind::Assign(None, place, value))
    }

    pub(super) fn require_assignable(&mut self, place: &mut Expr) {
        if place.is_place() && !matches!(place.kind, ExprKind::Const(_)) {
            self.require_mutable(place, "assign");
            place.ty = self.sema.sized(place.ty, place.span);
        } else if place.ty != Ty::ERROR {
            *place = self.invalid(place.span, "invalid left-hand side of assignment");
        }
    }
}
