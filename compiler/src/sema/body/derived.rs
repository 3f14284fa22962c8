//! `clone` and `==` of edition 2026, written out one layer of the type at a time.
//!
//! A struct gets a function for each, since it may hold itself. Other layers are written in line.

use super::nodes::{assign, compare, count_up, heap, length, not, operation, scalar, sequence};
use super::{Body, Frame};
use crate::sema::Sema;
use crate::sema::derives::Derive;
use crate::sema::symbols::{Env, StructInfo};
use crate::source::Span;
use crate::tree::{BinaryOp, Expr, ExprKind, FnId, Function, HeapOp, Stmt, StructId, Ty, TyKind};
use index_vec::IndexVec;

impl Sema<'_> {
    /// Adds the derived functions that are called, by written ones or by each other.
    pub(in crate::sema) fn write_derived_functions(
        &mut self,
        functions: &mut IndexVec<FnId, Function>,
    ) {
        let mut written = 0;
        while let Some(&(id, derive)) = self.symbols.derived.get(written)
            && self.errors.is_empty()
        {
            let env = Env::free(self.symbols.structs[id].scope);
            functions.push(Body::new(self, env, Frame::default(), None).derived(id, derive));
            written += 1;
        }
    }
}

impl Body<'_, '_> {
    fn derived(mut self, id: StructId, derive: Derive) -> Function {
        let StructInfo { name, .. } = self.sema.symbols.structs[id];
        let (ty, span) = (self.sema.types.intern(TyKind::Struct(id)), name.span);
        let positions = 0..self.sema.types.fields(ty).len();
        let this = self.operand("self", ty, span);
        let (method, param_count, mut body) = if derive == Derive::Clone {
            let field = |position| {
                let original = self.field_at(&this, position);
                (position, self.cloned(original))
            };
            ("clone", 1, Expr { kind: ExprKind::Struct(positions.map(field).collect()), ty, span })
        } else {
            let other = self.operand("other", ty, span);
            let arm = |position| {
                let (left, right) =
                    (self.field_at(&this, position), self.field_at(&other, position));
                (not(self.equal(left, right)), scalar(0, Ty::BOOL, span))
            };
            let arms = positions.map(arm).collect();
            ("eq", 2, scalar(1, Ty::BOOL, span).wrap(Ty::BOOL, |yes| ExprKind::If(arms, Some(yes))))
        };
        body = sequence(Vec::new(), body);
        self.finish_function(&mut body, span);
        let name = format!("{}.{}.{method}", name.text, derive.name());
        Function { name, param_count, locals: self.frame.locals, body }
    }

    /// Declares a parameter of type `&ty`, and gives its target.
    fn operand(&mut self, name: &str, ty: Ty, span: Span) -> Expr {
        let ty = self.sema.reference(false, ty);
        let kind = ExprKind::Local(self.frame.add(name, ty, false));
        self.deref(Expr { kind, ty, span })
    }

    fn field_at(&mut self, base: &Expr, position: usize) -> Expr {
        let ty = self.sema.types.fields(base.ty)[position].ty;
        self.within_type_limit(base.clone().wrap(ty, |base| ExprKind::Field(base, position)))
    }

    fn element_at(&self, base: &Expr, index: &Expr) -> Expr {
        let ty = self.sema.types.content(base.ty).expect("an array or a vector");
        base.clone().wrap(ty, |base| ExprKind::Index(base, Box::new(index.clone())))
    }

    /// Locates an array or a vector once. Gives a place that can be repeated, and the length.
    fn locate_sequence(&mut self, stmts: &mut Vec<Stmt>, expr: Expr) -> (Expr, Expr) {
        let (kind, span) = (self.sema.types[expr.ty], expr.span);
        let reference = self.borrow(false, expr);
        let reference = self.keep(stmts, reference, false);
        let count = match kind {
            TyKind::Array(_, count) => scalar(count.into(), Ty::USIZE, span),
            _ => self.keep(stmts, length(reference.clone()), false),
        };
        (self.deref(reference), count)
    }

    fn call_derived(&mut self, id: StructId, derive: Derive, operands: Vec<Expr>, ty: Ty) -> Expr {
        let span = operands[0].span;
        let args = operands.into_iter().map(|operand| self.borrow(false, operand)).collect();
        Expr {
            kind: ExprKind::Call(self.sema.symbols.derived_function(id, derive), args),
            ty,
            span,
        }
    }

    /// A deep copy of what is in a place, whose type must be `Clone`.
    pub(super) fn cloned(&mut self, place: Expr) -> Expr {
        let (ty, span) = (place.ty, place.span);
        match self.sema.types[ty] {
            _ if self.sema.implements(ty, Derive::Copy) => place,
            TyKind::Struct(id) => self.call_derived(id, Derive::Clone, vec![place], ty),
            TyKind::Box(_) => {
                let content = self.deref(place);
                heap(HeapOp::NewBox, vec![self.cloned(content)], ty, span)
            }
            TyKind::Vec(element) if self.sema.implements(element, Derive::Copy) => {
                self.shallow_copy(place)
            }
            _ => self.cloned_elements(place),
        }
    }

    fn shallow_copy(&mut self, place: Expr) -> Expr {
        let (ty, span) = (place.ty, place.span);
        match self.sema.types[ty] {
            TyKind::Vec(_) => heap(HeapOp::CopyVec, vec![self.borrow(false, place)], ty, span),
            _ => place,
        }
    }

    /// A shallow copy of an array or a vector, whose elements are then replaced by their clones.
    fn cloned_elements(&mut self, place: Expr) -> Expr {
        let (mut stmts, span) = (Vec::new(), place.span);
        let (original, count) = self.locate_sequence(&mut stmts, place);
        let copy = self.shallow_copy(original.clone());
        let copy = self.keep(&mut stmts, copy, true);
        let index = self.keep(&mut stmts, scalar(0, Ty::USIZE, span), true);
        let element = self.cloned(self.element_at(&original, &index));
        let replace = assign(None, self.element_at(&copy, &index), element);
        stmts.push(count_up(&index, compare(BinaryOp::Lt, &index, &count), vec![replace]));
        sequence(stmts, copy)
    }

    /// `left == right`, whose one type must be `PartialEq`.
    pub(super) fn equal(&mut self, left: Expr, right: Expr) -> Expr {
        match self.sema.types[left.ty] {
            TyKind::Ref(..) | TyKind::Box(_) => {
                let (left, right) = (self.deref(left), self.deref(right));
                self.equal(left, right)
            }
            TyKind::Struct(id) => {
                self.call_derived(id, Derive::PartialEq, vec![left, right], Ty::BOOL)
            }
            TyKind::Array(..) | TyKind::Vec(_) => self.equal_elements(left, right),
            TyKind::Unit | TyKind::Never => {
                let span = left.span;
                sequence(vec![left.into(), right.into()], scalar(1, Ty::BOOL, span))
            }
            _ => operation(BinaryOp::Eq, left, right, Ty::BOOL),
        }
    }

    /// `n == m && { while i < n && left[i] == right[i] { i += 1; } i == n }`
    fn equal_elements(&mut self, left: Expr, right: Expr) -> Expr {
        let (mut stmts, span) = (Vec::new(), left.span);
        let (left, count) = self.locate_sequence(&mut stmts, left);
        let (right, other_count) = self.locate_sequence(&mut stmts, right);
        let index = self.keep(&mut stmts, scalar(0, Ty::USIZE, span), true);
        let both = |first, second| operation(BinaryOp::And, first, second, Ty::BOOL);
        let agree = self.equal(self.element_at(&left, &index), self.element_at(&right, &index));
        let search =
            count_up(&index, both(compare(BinaryOp::Lt, &index, &count), agree), Vec::new());
        let all_agree = sequence(vec![search], compare(BinaryOp::Eq, &index, &count));
        sequence(stmts, both(compare(BinaryOp::Eq, &count, &other_count), all_agree))
    }
}
