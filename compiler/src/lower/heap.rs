//! `Box` and `Vec`, as loads, stores and calls of the one builtin that allocates.
//!
//! Nothing here takes the address of a vector along, so a local one can end up in registers.

use super::memory::Address;
use super::shape::MAX_ARGUMENT_CELLS;
use super::{Builder, Destination, Scalars};
use crate::ir::{Builtin, Def, Edge, Op, Terminator, Type, Value};
use crate::tree::{Expr, HeapOp, Ty};

/// The words of a vector, in order.
#[derive(Clone, Copy)]
enum Part {
    Buffer,
    Length,
    Capacity,
}

/// Where a vector is, and the type of its elements.
#[derive(Clone, Copy)]
struct Vector {
    at: Address,
    element: Ty,
}

impl Builder<'_, '_> {
    #[inline(never)]
    pub(super) fn heap(
        &mut self,
        op: HeapOp,
        args: &[Expr],
        to: Destination,
    ) -> Option<Option<Value>> {
        let scalar = match op {
            HeapOp::NewBox => Some(self.new_box(&args[0])?),
            HeapOp::NewVec => {
                let (null, zero) = (self.function.constant(Type::Ptr, 0), self.word(0));
                self.make_vector(to, null, zero)
            }
            HeapOp::Length => {
                let vector = self.vector(&args[0])?;
                self.require_vector(vector);
                Some(self.read(vector, Part::Length))
            }
            HeapOp::Push => {
                let vector = self.vector(&args[0])?;
                self.push(vector, &args[1]).map(|()| None)?
            }
            HeapOp::Remove => {
                let (vector, index) = (self.vector(&args[0])?, self.scalar(&args[1])?);
                self.require_vector(vector);
                self.remove(vector, index, to)
            }
            HeapOp::CopyVec => {
                let vector = self.vector(&args[0])?;
                self.require_vector(vector);
                let length = self.read(vector, Part::Length);
                let (_, buffer) = self.new_buffer(vector, length, length);
                self.make_vector(to, buffer, length)
            }
        };
        Some(scalar.filter(|_| matches!(to, Destination::Register)))
    }

    /// The place `vector[index]`.
    pub(super) fn vector_element(
        &mut self,
        vector: &Expr,
        index: &Expr,
        element: Ty,
    ) -> Option<Address> {
        let (at, index) = self.indexed(vector, index)?;
        let buffer = self.read(Vector { at, element }, Part::Buffer);
        self.check_index(Vector { at, element }, buffer, index);
        Some(self.in_buffer(buffer, index, element))
    }

    fn check_index(&mut self, vector: Vector, buffer: Value, index: Value) {
        if self.exact.is_some() {
            let length = self.read(vector, Part::Length);
            self.require_below(buffer, index, length);
            self.require_alive(buffer, vector.element);
        }
    }

    /// An unwritten object on the heap.
    pub(super) fn allocate(&mut self, size: u32) -> Value {
        let args = [self.word(size.into()), self.function.constant(Type::Ptr, 0), self.word(0)];
        self.call_builtin(Builtin::Allocate, Scalars::from_slice(&args))
    }

    /// A large value is built in its box, and so needs no room in the frame.
    fn new_box(&mut self, content: &Expr) -> Option<Value> {
        let layout = self.shapes.layout(content.ty);
        let scalars =
            if layout.cells <= MAX_ARGUMENT_CELLS { Some(self.scalars(content)?) } else { None };
        let pointer = self.allocate(layout.size);
        match scalars {
            Some(values) => self.store_scalars(Address::at(pointer), content.ty, &values),
            None => self.initialize(content, Address::at(pointer))?,
        }
        Some(pointer)
    }

    /// The vector that a reference leads to.
    fn vector(&mut self, reference: &Expr) -> Option<Vector> {
        let types = &self.program.types;
        let vector = types.content(reference.ty).expect("a reference");
        let (pointer, element) =
            (self.scalar(reference)?, types.content(vector).expect("a vector"));
        Some(Vector { at: Address::at(pointer), element })
    }

    /// Once all operands are known.
    fn require_vector(&mut self, vector: Vector) {
        if self.exact.is_some() {
            let pointer = self.pointer(vector.at);
            self.require_alive(pointer, Ty::USIZE);
        }
    }

    fn part(&self, vector: Address, part: Part) -> Address {
        vector.plus(part as u32 * self.program.types.xlen.bytes())
    }

    fn read(&mut self, vector: Vector, part: Part) -> Value {
        let ty = if let Part::Buffer = part { Type::Ptr } else { self.program.types.xlen.word() };
        self.load(self.part(vector.at, part), ty)
    }

    fn write(&mut self, vector: Address, part: Part, value: Value) {
        self.store(self.part(vector, part), value);
    }

    /// Writes a vector that fills its buffer. That is no scalar, so there is none to give.
    fn make_vector(&mut self, to: Destination, buffer: Value, length: Value) -> Option<Value> {
        if let Destination::Fresh(vector) = to {
            self.write(vector, Part::Buffer, buffer);
            self.write(vector, Part::Length, length);
            self.write(vector, Part::Capacity, length);
        }
        None
    }

    fn in_buffer(&mut self, base: Value, index: Value, element: Ty) -> Address {
        let stride = self.shapes.layout(element).size;
        let count = self.program.types.longest_vector(element);
        Address::at(self.emit(Def::Element { base, index, stride, count }, Type::Ptr))
    }

    fn with_number(&mut self, op: Op, value: Value, number: i64) -> Value {
        let (ty, number) = (self.function.ty(value), self.word(number));
        self.apply(op, &[value, number], if op.is_comparison() { Type::Bool } else { ty })
    }

    /// Room for `capacity` elements that starts with the `length` that the vector has, after
    /// the buffer that holds those now.
    fn new_buffer(&mut self, vector: Vector, length: Value, capacity: Value) -> (Value, Value) {
        let stride = self.shapes.layout(vector.element).size.into();
        let [size, kept] = [capacity, length].map(|count| self.with_number(Op::Mul, count, stride));
        let old = self.read(vector, Part::Buffer);
        self.require_buffer(old, length, vector.element);
        (old, self.call_builtin(Builtin::Allocate, Scalars::from_slice(&[size, old, kept])))
    }

    fn push(&mut self, vector: Vector, value: &Expr) -> Option<()> {
        if self.shapes.layout(value.ty).cells <= MAX_ARGUMENT_CELLS {
            let (values, to) = (self.scalars(value)?, self.extend(vector));
            self.store_scalars(to, value.ty, &values);
        } else {
            let (from, to) = (self.materialize(value)?, self.extend(vector));
            self.copy(to, from, value.ty);
        }
        Some(())
    }

    /// Makes a vector one longer, and gives the place of its new element.
    fn extend(&mut self, vector: Vector) -> Address {
        self.require_vector(vector);
        let [length, capacity] = [Part::Length, Part::Capacity].map(|part| self.read(vector, part));
        let [grow, roomy] = [self.function.add_block(), self.function.add_block()];
        let is_full = self.apply(Op::Eq, &[length, capacity], Type::Bool);
        self.end(Terminator::Branch(is_full, [grow, roomy].map(|to| Edge::new(to, &[]))));

        self.block = grow;
        let is_empty = self.with_number(Op::Eq, length, 0);
        let choice = [
            is_empty,
            self.word(HeapOp::FIRST_CAPACITY.into()),
            self.with_number(Op::Shl, length, 1),
        ];
        let capacity = self.apply(Op::Select, &choice, self.function.ty(length));
        let (old, buffer) = self.new_buffer(vector, length, capacity);
        self.outgrow(old, vector.element);
        self.write(vector.at, Part::Buffer, buffer);
        self.write(vector.at, Part::Capacity, capacity);
        self.end(Terminator::Jump(Edge::new(roomy, &[])));

        self.block = roomy;
        let longer = self.with_number(Op::Add, length, 1);
        self.write(vector.at, Part::Length, longer);
        let buffer = self.read(vector, Part::Buffer);
        self.require_alive(buffer, vector.element);
        self.in_buffer(buffer, length, vector.element)
    }

    fn remove(&mut self, vector: Vector, index: Value, to: Destination) -> Option<Value> {
        let [buffer, length] = [Part::Buffer, Part::Length].map(|part| self.read(vector, part));
        self.check_index(vector, buffer, index);
        let removed = self.in_buffer(buffer, index, vector.element);
        let scalar = self.shapes.scalar(vector.element).map(|ty| self.load(removed, ty));
        if let Destination::Fresh(address) = to {
            self.copy(address, removed, vector.element);
        }
        let last = self.with_number(Op::Add, length, -1);
        self.write(vector.at, Part::Length, last);
        self.close_gap(buffer, [index, last], vector.element);
        scalar
    }

    /// Moves each element after `first`, up to `last`, one place down.
    fn close_gap(&mut self, buffer: Value, [first, last]: [Value; 2], element: Ty) {
        let [body, done] = [self.function.add_block(), self.function.add_block()];
        let gap = self.function.add_param(body, self.function.ty(first));
        let go_on_from = |builder: &mut Self, index| {
            let more = builder.apply(Op::Ult, &[index, last], Type::Bool);
            builder
                .end(Terminator::Branch(more, [Edge::new(body, &[index]), Edge::new(done, &[])]));
        };
        go_on_from(self, first);
        self.block = body;
        let next = self.with_number(Op::Add, gap, 1);
        let [to, from] = [gap, next].map(|index| self.in_buffer(buffer, index, element));
        self.copy(to, from, element);
        go_on_from(self, next);
        self.block = done;
    }
}
