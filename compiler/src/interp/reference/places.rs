//! Flat code that finds, reads, writes and borrows places.

use super::code::{Birth, Cell, Step};
use super::flatten::{Flattener, binary};
use crate::source::Span;
use crate::tree::{BinaryOp, Expr, ExprKind, Ty, TyKind};

#[derive(Clone, Copy)]
pub(super) enum Place {
    /// These very cells.
    At(Cell),
    /// So many cells past the address in a pointer.
    Via(Cell, u32),
}

/// Whether evaluating it surely changes no variable. Looks only `depth` levels down.
fn is_quiet(expr: &Expr, depth: u32) -> bool {
    match &expr.kind {
        ExprKind::Literal(_) | ExprKind::Const(_) | ExprKind::Local(_) => true,
        _ if depth == 0 => false,
        ExprKind::Field(inner, _)
        | ExprKind::Deref(inner)
        | ExprKind::Cast(inner)
        | ExprKind::Unary(_, inner) => is_quiet(inner, depth - 1),
        ExprKind::Index(left, right) | ExprKind::Binary(_, left, right) => {
            is_quiet(left, depth - 1) && is_quiet(right, depth - 1)
        }
        _ => false,
    }
}

const QUIET_DEPTH: u32 = 4;

impl Flattener<'_> {
    /// Cells that hold the value. They may be a variable's own, so use them at once.
    pub fn value(&mut self, expr: &Expr) -> Cell {
        let cell = match expr.kind {
            ExprKind::Literal(value) => self.literal(value),
            ExprKind::Const(id) => self.constants[id],
            ExprKind::Local(id) if !self.function.locals[id].deferred => self.locals[id],
            _ => return self.fresh(expr),
        };
        self.observe(expr, cell)
    }

    /// Cells that still hold the value after `later` has been evaluated.
    pub fn value_before(&mut self, expr: &Expr, later: &Expr) -> Cell {
        match expr.kind {
            ExprKind::Local(_) if !is_quiet(later, QUIET_DEPTH) => self.fresh(expr),
            _ => self.value(expr),
        }
    }

    pub fn locate(&mut self, place: &Expr) -> Place {
        match &place.kind {
            ExprKind::Const(id) => Place::At(self.constants[*id]),
            ExprKind::Local(id) => Place::At(self.locals[*id]),
            ExprKind::Temporary(id, value) => {
                self.begin(*id, Birth::Temporary);
                self.evaluate(value, self.locals[*id]);
                Place::At(self.locals[*id])
            }
            ExprKind::Field(base, position) => {
                let skipped = self.program.types.fields(base.ty)[*position].first_cell;
                match self.locate(base) {
                    Place::At(start) => Place::At(start.plus(skipped)),
                    Place::Via(pointer, offset) => Place::Via(pointer, offset + skipped),
                }
            }
            ExprKind::Index(array, index) => self.element(array, index, place),
            ExprKind::Deref(text) if place.ty == Ty::STR => Place::At(self.fresh(text)),
            ExprKind::Deref(operand) => {
                let reference = self.value(operand);
                if self.size(place.ty) > 0 {
                    self.span = place.span;
                    self.emit(Step::RequireAlive { reference });
                }
                Place::Via(reference, 0)
            }
            _ => Place::At(self.fresh(place)),
        }
    }

    #[inline(never)]
    fn element(&mut self, array: &Expr, index: &Expr, element: &Expr) -> Place {
        let (stride, mut start, to) = (self.size(element.ty), self.locate(array), self.reserve(1));
        let is_quiet = is_quiet(index, QUIET_DEPTH);
        if let Place::Via(pointer, offset) = start
            && !is_quiet
        {
            // The pointer may be a variable, which the index may change.
            self.transfer(to, pointer, 1);
            start = Place::Via(to, offset);
        }
        let index = self.value(index);
        self.span = element.span;
        // The index may also have ended the life of what is indexed.
        if !is_quiet && self.size(array.ty) > 0 && array.is_behind_pointer(&self.program.types) {
            self.emit(Step::RequireAlive { reference: to });
        }
        let TyKind::Array(_, length) = self.program.types[array.ty] else {
            let (pointer, offset) = self.pointer_to(start);
            self.emit(Step::VectorElement { to, pointer, offset, index, stride });
            return Place::Via(to, 0);
        };
        let (step, offset) = match start {
            Place::At(array) => (Step::Element { to, array, index, stride, length }, 0),
            Place::Via(pointer, offset) => {
                (Step::ElementVia { to, pointer, index, stride, length }, offset)
            }
        };
        self.emit(step);
        Place::Via(to, offset)
    }

    fn pointer_to(&mut self, place: Place) -> (Cell, u32) {
        match place {
            Place::Via(pointer, offset) => (pointer, offset),
            Place::At(of) => {
                let to = self.reserve(1);
                self.emit(Step::AddressOf { to, of });
                (to, 0)
            }
        }
    }

    fn may_be_unwritten(&self, place: &Expr) -> bool {
        self.size(place.ty) > 0
            && match place.root().kind {
                ExprKind::Local(id) => self.function.locals[id].deferred,
                ExprKind::Deref(_) => self.lends_unwritten && place.ty != Ty::STR,
                _ => false,
            }
    }

    #[inline(never)]
    pub fn read(&mut self, expr: &Expr, to: Cell) {
        let place = self.locate(expr);
        self.read_located(expr, place, to);
    }

    fn read_located(&mut self, expr: &Expr, place: Place, to: Cell) {
        let size = self.size(expr.ty);
        if self.may_be_unwritten(expr) {
            let (pointer, offset) = self.pointer_to(place);
            self.span = expr.span;
            self.emit(Step::RequireWritten { pointer, offset, size });
        }
        match (place, size) {
            (Place::At(from), _) => self.transfer(to, from, size),
            (Place::Via(..), 0) => {}
            (Place::Via(pointer, offset), 1) => self.emit(Step::Load { to, pointer, offset }),
            (Place::Via(pointer, offset), _) => {
                self.emit(Step::LoadBlock { to, pointer, offset, size })
            }
        }
    }

    fn write_located(&mut self, expr: &Expr, place: Place, from: Cell) {
        let size = self.size(expr.ty);
        if self.may_be_unwritten(expr) {
            let (pointer, offset) = self.pointer_to(place);
            self.emit(Step::MarkWritten { pointer, offset, size });
        }
        match (place, size) {
            (Place::At(to), _) => self.transfer(to, from, size),
            (Place::Via(..), 0) => {}
            (Place::Via(pointer, offset), 1) => self.emit(Step::Store { pointer, offset, from }),
            (Place::Via(pointer, offset), _) => {
                self.emit(Step::StoreBlock { pointer, offset, from, size })
            }
        }
    }

    #[inline(never)]
    pub fn borrow(&mut self, expr: &Expr, to: Cell) {
        if expr.ty == Ty::STR {
            return self.evaluate(expr, to);
        }
        let place = self.locate(expr);
        if self.size(expr.ty) == 0 {
            // Nothing can be reached through it, so it is never checked.
            let zero = self.literal(0);
            return self.transfer(to, zero, 1);
        }
        let (pointer, offset) = self.pointer_to(place);
        self.emit(Step::Borrow { to, pointer, offset });
    }

    #[inline(never)]
    pub fn assign(&mut self, op: Option<BinaryOp>, target: &Expr, value: &Expr, span: Span) {
        let variable = match target.kind {
            ExprKind::Local(id) if !self.function.locals[id].deferred => Some(self.locals[id]),
            _ => None,
        };
        if let (None, Some(variable), false) =
            (op, variable, self.program.types.is_aggregate(target.ty))
        {
            return self.evaluate(value, variable);
        }
        let (mut from, place) = (self.value_before(value, target), self.locate(target));
        if let Some(op) = op {
            let current = variable.unwrap_or_else(|| self.reserve(1));
            if variable.is_none() {
                self.read_located(target, place, current);
            }
            self.observe(target, current);
            self.span = span;
            self.emit(binary(op, self.range(target.ty), [current, current, from]));
            from = current;
        }
        if op.is_none() || variable.is_none() {
            self.write_located(target, place, from);
        }
    }
}
