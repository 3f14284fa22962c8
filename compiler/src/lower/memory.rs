//! Places, variables, aggregates and assignment.

use super::shape::{MAX_ARGUMENT_CELLS, MAX_LISTED_CELLS};
use super::{Builder, Home, Scalars};
use crate::ir::{BlockCopy, Def, Type, Value};
use crate::tree::{BinaryOp, Expr, ExprKind, LocalId, Ty, TyKind};

/// A pointer and a constant distance from it, which loads and stores take for free.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub base: Value,
    offset: u32,
}

impl Address {
    pub fn at(base: Value) -> Address {
        Address { base, offset: 0 }
    }

    pub fn plus(self, bytes: u32) -> Address {
        Address { offset: self.offset + bytes, ..self }
    }
}

/// Whether finding the place surely writes nothing that existed before.
fn is_found_without_writing(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Literal(_) | ExprKind::Const(_) | ExprKind::Local(_) => true,
        ExprKind::Field(inner, _) | ExprKind::Deref(inner) | ExprKind::Cast(inner) => {
            is_found_without_writing(inner)
        }
        ExprKind::Index(left, right) | ExprKind::Binary(_, left, right) => {
            is_found_without_writing(left) && is_found_without_writing(right)
        }
        _ => false,
    }
}

impl Builder<'_, '_> {
    pub(super) fn slot(&mut self, ty: Ty) -> Address {
        let layout = self.shapes.layout(ty);
        Address::at(self.function.add_slot(layout.size, layout.align))
    }

    pub(super) fn pointer(&mut self, Address { base, offset }: Address) -> Value {
        if offset == 0 {
            return base;
        }
        let bytes = self.word(offset.into());
        self.emit(Def::Offset([base, bytes]), Type::Ptr)
    }

    pub(super) fn load(&mut self, from: Address, ty: Type) -> Value {
        self.emit(Def::Load { address: from.base, offset: from.offset as i32 }, ty)
    }

    pub(super) fn store(&mut self, to: Address, value: Value) {
        self.emit(Def::Store { address: to.base, offset: to.offset as i32, value }, Type::Void);
    }

    pub(super) fn store_scalars(&mut self, to: Address, ty: Ty, values: &[Value]) {
        for (cell, &value) in self.shapes.cells(ty).iter().zip(values) {
            self.store(to.plus(cell.offset), value);
        }
    }

    pub(super) fn copy(&mut self, to: Address, from: Address, ty: Ty) {
        let layout = self.shapes.layout(ty);
        if layout.size > 0 {
            let listed = layout.cells <= MAX_LISTED_CELLS;
            let cells = if listed { self.shapes.cells(ty).into_vec() } else { Vec::new() };
            let (to, from) = (self.pointer(to), self.pointer(from));
            let copy = BlockCopy { to, from, size: layout.size, align: layout.align, cells };
            self.emit(Def::Copy(Box::new(copy)), Type::Void);
        }
    }

    /// Whether the local can be the very value that it is initialised with.
    pub(super) fn fits_register(&self, id: LocalId) -> bool {
        let local = &self.source.locals[id];
        !(local.mutable || local.borrowed || local.deferred)
            && self.shapes.scalar(local.ty).is_some()
    }

    pub(super) fn declare(&mut self, id: LocalId, value: Option<&Expr>) -> Option<()> {
        self.homes[id] = match value {
            Some(value) if self.fits_register(id) => Home::Register(self.scalar(value)?),
            Some(value) => Home::Memory(self.materialize(value)?),
            None => Home::Memory(self.slot(self.source.locals[id].ty)),
        };
        self.begin_life(id, value.is_some());
        self.name_home(id);
        Some(())
    }

    /// Evaluates into a slot of its own.
    pub(super) fn materialize(&mut self, expr: &Expr) -> Option<Address> {
        let slot = self.slot(expr.ty);
        self.initialize(expr, slot)?;
        Some(slot)
    }

    /// Evaluates a place for its effects and faults only.
    pub(super) fn locate(&mut self, place: &Expr) -> Option<()> {
        match &place.kind {
            ExprKind::Local(_) | ExprKind::Const(_) => Some(()),
            ExprKind::Deref(_) if self.exact.is_some() => self.address(place).map(drop),
            ExprKind::Deref(operand) | ExprKind::Temporary(_, operand) => self.discard(operand),
            _ => self.address(place).map(drop),
        }
    }

    pub(super) fn address(&mut self, place: &Expr) -> Option<Address> {
        match &place.kind {
            ExprKind::Local(id) => match self.homes[*id] {
                Home::Memory(address) => Some(address),
                _ => unreachable!("a local whose address is needed is in memory"),
            },
            ExprKind::Const(id) => {
                let data = self.data.constant(*id, self.shapes, self.exact.is_some());
                Some(Address::at(self.function.data_address(data)))
            }
            ExprKind::Field(base, position) => {
                Some(self.address(base)?.plus(self.program.types.fields(base.ty)[*position].offset))
            }
            ExprKind::Index(vector, index)
                if matches!(self.program.types[vector.ty], TyKind::Vec(_)) =>
            {
                self.vector_element(vector, index, place.ty)
            }
            ExprKind::Index(array, index) => self.element(array, index),
            ExprKind::Deref(operand) => {
                let pointer = self.scalar(operand)?;
                if matches!(self.program.types[operand.ty], TyKind::Ref(_, to) if to != Ty::STR) {
                    self.require_alive(pointer, place.ty);
                }
                Some(Address::at(pointer))
            }
            ExprKind::Temporary(id, value) => self.temporary(*id, value),
            _ => self.materialize(place),
        }
    }

    /// The place of an array or a vector, and then an index, which may end the life of that place.
    pub(super) fn indexed(&mut self, whole: &Expr, index: &Expr) -> Option<(Address, Value)> {
        let (start, position) = (self.address(whole)?, self.scalar(index)?);
        if self.exact.is_some()
            && !is_found_without_writing(index)
            && whole.is_behind_pointer(&self.program.types)
        {
            self.require_alive(start.base, whole.ty);
        }
        Some((start, position))
    }

    fn element(&mut self, array: &Expr, index: &Expr) -> Option<Address> {
        let (element, count) = self.program.types.array(array.ty);
        let stride = self.shapes.layout(element).size;
        let (start, index) = self.indexed(array, index)?;
        if let Some(position) = self.function.as_constant(index)
            && (0..i64::from(count)).contains(&position)
        {
            return Some(start.plus(position as u32 * stride));
        }
        let base = self.pointer(start);
        Some(Address::at(self.emit(Def::Element { base, index, stride, count }, Type::Ptr)))
    }

    /// The scalars of a value of at most `MAX_ARGUMENT_CELLS` of them.
    pub(super) fn scalars(&mut self, expr: &Expr) -> Option<Scalars> {
        if self.shapes.scalar(expr.ty).is_some() {
            return Some(Scalars::from_slice(&[self.scalar(expr)?]));
        }
        let count = self.shapes.layout(expr.ty).cells;
        match &expr.kind {
            _ if count == 0 => self.discard(expr).map(|()| Scalars::new()),
            ExprKind::Struct(fields) => {
                let mut values = Scalars::from_elem(Value::new(0), count as usize);
                for (position, field) in fields {
                    let first = self.program.types.fields(expr.ty)[*position].first_cell as usize;
                    let part = self.scalars(field)?;
                    values[first..first + part.len()].copy_from_slice(&part);
                }
                Some(values)
            }
            ExprKind::Array(elements) => {
                elements.iter().try_fold(Scalars::new(), |mut all, element| {
                    all.extend(self.scalars(element)?);
                    Some(all)
                })
            }
            ExprKind::Call(callee, args) if self.returns_scalars(expr.ty) => {
                self.call(*callee, args, expr.ty, None)
            }
            ExprKind::Block(block) => self.scoped(|builder| {
                let tail = builder.statements(block, expr.ty)?;
                builder.scalars(tail?)
            }),
            _ => {
                let from = self.address(expr)?;
                let cells = self.shapes.cells(expr.ty);
                Some(cells.iter().map(|cell| self.load(from.plus(cell.offset), cell.ty)).collect())
            }
        }
    }

    /// Writes a scalar, the contents of a place, or a literal, to memory that nothing refers to yet.
    pub(super) fn build(&mut self, expr: &Expr, to: Address) -> Option<()> {
        self.open_literals += 1;
        let types = &self.program.types;
        let built = match &expr.kind {
            _ if self.shapes.scalar(expr.ty).is_some() => self.initialize(expr, to),
            ExprKind::Array(elements) if self.copy_table(expr.ty, elements, to) => Some(()),
            ExprKind::Array(elements) => (0..).zip(elements).try_for_each(|(position, element)| {
                self.initialize(element, to.plus(position * types.layout(element.ty).size))
            }),
            ExprKind::Struct(fields) => fields.iter().try_for_each(|(position, field)| {
                self.initialize(field, to.plus(types.fields(expr.ty)[*position].offset))
            }),
            ExprKind::Repeat(element) => self.build_repeat(expr, element, to),
            _ => self.source_of_copy(expr).map(|from| self.copy(to, from, expr.ty)),
        };
        self.open_literals -= 1;
        built
    }

    /// The value is fixed before the place is found, and finding the place may change anything.
    #[inline(never)]
    pub(super) fn assign(
        &mut self,
        op: Option<BinaryOp>,
        place: &Expr,
        value: &Expr,
    ) -> Option<()> {
        let ty = place.ty;
        if let Some(op) = op {
            let (right, to) = (self.scalar(value)?, self.address(place)?);
            let left = self.load(to, self.scalar_type(ty));
            let result = self.operate(op, ty, left, right);
            self.store(to, result);
        } else if self.program.types.is_aggregate(ty)
            && value.is_place()
            && is_found_without_writing(place)
        {
            let (from, to) = (self.source_of_copy(value)?, self.address(place)?);
            self.copy(to, from, ty);
        } else if self.shapes.layout(ty).cells <= MAX_ARGUMENT_CELLS {
            let (values, to) = (self.scalars(value)?, self.address(place)?);
            self.store_scalars(to, ty, &values);
        } else if let Some(filler) = self.filler(value) {
            let (value, to) = (self.scalar(filler)?, self.address(place)?);
            self.fill(to, ty, value);
        } else {
            let (from, to) = (self.materialize(value)?, self.address(place)?);
            self.copy(to, from, ty);
        }
        Some(())
    }
}
