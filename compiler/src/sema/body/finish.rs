//! What waits for the end of a body: final types and layouts, and the checks that need them.

use super::Body;
use crate::Edition;
use crate::limits::SIZE_BOUND;
use crate::source::Span;
use crate::tree::visit::{self, VisitorMut};
use crate::tree::{Expr, ExprKind, Stmt, StmtKind, Ty, TyKind};

/// A borrowed constant expression with more scalars than this stays an ordinary temporary.
const MAX_PROMOTED_CELLS: u32 = 4096;

impl Body<'_, '_> {
    /// Gives every node its final type. Returns a bound on the bytes of its intermediate values.
    pub(super) fn finish(&mut self, expr: &mut Expr) -> u64 {
        let mut finisher = Finisher { body: self, scratch: 0 };
        finisher.expr(expr);
        finisher.scratch
    }

    pub(super) fn finish_function(&mut self, body: &mut Expr, name: Span) {
        let mut frame_size = self.finish(body);
        self.check_deferred();
        for local in &mut self.frame.locals {
            local.ty = self.sema.settle(local.ty);
            frame_size += u64::from(self.sema.layout(local.ty, name).size.next_multiple_of(8));
        }
        if self.frame.locals.iter().any(|local| self.sema.types.layout(local.ty).size == 0) {
            self.undefined(name, "a variable of size zero");
        }
        if frame_size >= SIZE_BOUND {
            let message = format!("the frame is too big: it must be below {SIZE_BOUND} bytes");
            self.report(name, message).label(format!("its values take {frame_size} bytes"));
        }
    }
}

struct Finisher<'b, 's, 'a> {
    body: &'b mut Body<'s, 'a>,
    scratch: u64,
}

impl Finisher<'_, '_, '_> {
    /// The room for one copy of the value, if it is an aggregate.
    fn room(&self, expr: &Expr) -> u64 {
        let types = &self.body.sema.types;
        if types.is_aggregate(expr.ty) {
            types.layout(expr.ty).size.next_multiple_of(8).into()
        } else {
            0
        }
    }

    /// Operations on a vector take a reference to it, and need the size of its elements.
    fn lay_out_elements(&mut self, expr: &Expr) {
        let sema = &mut *self.body.sema;
        let held = if let TyKind::Ref(_, target) = sema.types[expr.ty] { target } else { expr.ty };
        if let TyKind::Vec(element) = sema.types[held] {
            sema.layout(element, expr.span);
        }
    }

    /// Whether it is an aggregate of size zero, or stores or borrows `()`.
    fn is_empty_data(&self, ty: Ty) -> bool {
        let types = &self.body.sema.types;
        types.is_aggregate(ty) && types.layout(ty).size == 0
            || types.content(ty) == Some(Ty::UNIT)
            || types.fields(ty).iter().any(|field| field.ty == Ty::UNIT)
    }

    fn check_index(&mut self, base: &Expr, index: &Expr) {
        let TyKind::Array(_, length) = self.body.sema.types[base.ty] else { return };
        if let Some(&[position]) = self.body.sema.try_evaluate(index).as_deref()
            && position as u64 >= u64::from(length)
        {
            let label = format!("the length is {length} but the index is {}", position as u64);
            self.body.report(index.span, "index out of bounds").label(label);
        }
    }

    /// As in Rust, a shared borrow of a constant expression lives for ever.
    fn promote(&mut self, place: &mut Expr) {
        let sema = &mut *self.body.sema;
        if matches!(place.root().kind, ExprKind::Temporary(..))
            && sema.types.layout(place.ty).cells <= MAX_PROMOTED_CELLS
            && let Some(cells) = sema.try_evaluate(place)
        {
            let name = format!("PROMOTED_{}", sema.constants.len());
            place.kind = ExprKind::Const(sema.add_constant(name, place.ty, cells));
        }
    }
}

impl VisitorMut for Finisher<'_, '_, '_> {
    fn stmt(&mut self, node: &mut Stmt) {
        visit::stmt(self, node);
        if let StmtKind::Let(_, Some(value)) = &node.kind
            && !value.is_place()
        {
            // It is built in the variable.
            self.scratch -= self.room(value);
        }
    }

    fn expr(&mut self, node: &mut Expr) {
        visit::expr(self, node);
        node.ty = self.body.sema.settle(node.ty);
        self.body.sema.layout(node.ty, node.span);
        self.lay_out_elements(node);
        if !node.is_place() {
            self.scratch += self.room(node);
        }
        if self.body.sema.portable && self.is_empty_data(node.ty) {
            self.body.undefined(node.span, "data of size zero");
        }
        match &mut node.kind {
            ExprKind::Index(base, index) if self.body.sema.edition == Edition::E2025 => {
                self.check_index(base, index)
            }
            ExprKind::Call(_, args) | ExprKind::Heap(_, args) => {
                let copied = args.iter().filter(|arg| arg.is_place());
                self.scratch += copied.map(|arg| self.room(arg)).sum::<u64>();
            }
            ExprKind::Assign(_, _, value) if value.is_place() => self.scratch += self.room(value),
            ExprKind::Borrow(place) if place.ty != Ty::STR => {
                if let TyKind::Ref(false, _) = self.body.sema.types[node.ty] {
                    self.promote(place);
                }
                if let ExprKind::Local(id) | ExprKind::Temporary(id, _) = place.root().kind {
                    self.body.frame.locals[id].borrowed = true;
                }
            }
            _ => {}
        }
    }
}
