//! Fields, indexing, `*`, borrows and assignment, and which places may be changed.

use super::{Body, erroneous, sequence, unit};
use crate::source::Span;
use crate::syntax::ast::{self, Ident};
use crate::tree::{Expr, ExprKind, Ty, TyKind};

impl<'a> Body<'_, 'a> {
    /// The expression as a place: a value is put in a temporary.
    fn place(&mut self, expr: Expr) -> Expr {
        if expr.is_place() { expr } else { self.temporary(expr) }
    }

    fn temporary(&mut self, value: Expr) -> Expr {
        let (ty, local) = (value.ty, self.frame.add("", value.ty, true));
        value.wrap(ty, |value| ExprKind::Temporary(local, value))
    }

    /// One step of dereferencing, which the type must allow.
    pub(super) fn deref(&mut self, expr: Expr) -> Expr {
        let target = self.sema.dereferenced(expr.ty).expect("a reference or a `String`");
        expr.wrap(target, ExprKind::Deref)
    }

    /// The place behind all references.
    fn auto_deref(&mut self, syntax: &'a ast::Expr) -> Expr {
        let mut expr = self.infer(syntax);
        while let TyKind::Ref(..) = self.sema.types[expr.ty] {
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
        // The operand may have another type than the hint's target, and be dereferenced to it.
        let is_array = matches!(operand.kind, ast::ExprKind::Array(_) | ast::ExprKind::Repeat(..));
        let hint = hint.filter(|_| is_array).and_then(|ty| self.sema.dereferenced(ty));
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
        let (base, index) = (self.auto_deref(base), self.expect(index, Ty::USIZE));
        match self.sema.types[base.ty] {
            TyKind::Array(ty, _) => base.wrap(ty, |base| ExprKind::Index(base, Box::new(index))),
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

    /// Checks that a place may be changed. A constant in it is replaced by a copy, which may.
    fn require_mutable(&mut self, mut place: &mut Expr, action: &str) {
        let span = place.span;
        loop {
            if let ExprKind::Const(_) = place.kind {
                *place = self.temporary(place.take());
            }
            match &mut place.kind {
                ExprKind::Field(base, _) | ExprKind::Index(base, _) => place = base,
                ExprKind::Deref(operand) => {
                    if operand.ty != Ty::STRING {
                        if self.is_shared(operand) {
                            self.report(span, format!("cannot {action} through a `&` reference"));
                        }
                        return;
                    }
                    place = operand;
                }
                ExprKind::Local(id) if !self.frame.locals[*id].mutable => {
                    let name = self.frame.locals[*id].name.clone();
                    let message = format!("cannot {action}: `{name}` is not declared as mutable");
                    self.report(span, message).help(format!("declare it as `mut {name}`"));
                    return;
                }
                _ => return,
            }
        }
    }

    /// A `&mut` that is passed on is borrowed again, so the way to it must not be shared.
    pub(super) fn require_reborrowable(&mut self, reference: &Expr) {
        if self.is_shared(reference) {
            self.report(reference.span, "cannot borrow as mutable through a `&` reference");
        }
    }

    /// Whether a reference is a `&`, or is reached through one.
    fn is_shared(&self, mut reference: &Expr) -> bool {
        while !matches!(self.sema.types[reference.ty], TyKind::Ref(false, _)) {
            let ExprKind::Deref(outer) = &reference.root().kind else { return false };
            reference = outer;
        }
        true
    }
}
