//! Lowering that keeps every fault of the source, for proofs about it. Plain lowering may drop one,
//! as any pass may.
//!
//! A variable without a value is unwritten anew each time that it is declared. A local that a
//! reference may outlive gets an object of its own on the heap for each life, which is then
//! forgotten, as the buffer is that a vector outgrows. Each use of a reference asks if that is so.

use super::escape::outlived;
use super::memory::Address;
use super::shape::MAX_LISTED_CELLS;
use super::{Builder, Home, Scalars, lower_with};
use crate::ir::{Builtin, Def, Module, Op, Type, Value};
use crate::tree::{self, Expr, ExprKind, LocalId, Program, Ty, TyKind};
use std::collections::{BTreeMap, BTreeSet};

const MOST_STORED_LITERALS: usize = 64;

/// The IR of each program, which faults exactly where the reference interpreter does. Programs that
/// are to be compared are lowered together, so that equal functions stay equal.
pub fn lower_exactly<const N: usize>(programs: [&Program; N]) -> [Module; N] {
    let outlived = programs
        .map(|it| it.functions.iter().map(|function| outlived(it, function)).collect::<Vec<_>>());
    let has_vectors =
        |program: &&Program| program.types.kinds.iter().any(|it| matches!(it, TyKind::Vec(_)));
    let tracks_lives =
        outlived.iter().flatten().any(|it| !it.is_empty()) || programs.iter().any(has_vectors);
    let lends_unwritten = programs.iter().any(|program| {
        let mut locals = program.functions.iter().flat_map(|function| &function.locals);
        locals.any(|it| {
            it.borrowed && it.deferred && program.types.layout(it.ty).cells > MAX_LISTED_CELLS
        })
    });
    let mut outlived = outlived.into_iter().flatten();
    programs.map(|program| {
        lower_with(program, || {
            let (living, temporaries) = Default::default();
            Some(Exact {
                tracks_lives,
                lends_unwritten,
                outlived: outlived.next()?,
                living,
                temporaries,
            })
        })
    })
}

/// The state of lowering one function exactly.
pub(super) struct Exact {
    /// Whether any object can be gone while a reference leads to it.
    tracks_lives: bool,
    /// Whether a reference can lead to something unwritten that is copied without a list of cells.
    lends_unwritten: bool,
    outlived: BTreeSet<LocalId>,
    /// The objects of the outlived variables that are in scope.
    living: Vec<Value>,
    /// For each outlived local, a slot that holds its latest object if it is a temporary.
    temporaries: BTreeMap<LocalId, Address>,
}

impl Builder<'_, '_> {
    fn call_on(&mut self, builtin: Builtin, address: Value) {
        self.call_builtin(builtin, Scalars::from_slice(&[address]));
    }

    fn is_outlived(&self, id: LocalId) -> bool {
        self.exact.as_ref().is_some_and(|exact| exact.outlived.contains(&id))
    }

    /// Copies a long array of literals from a constant, which a proof can index without going through
    /// a store for each.
    pub(super) fn copy_table(&mut self, ty: Ty, elements: &[Expr], to: Address) -> bool {
        let is_long = self.exact.is_some() && elements.len() > MOST_STORED_LITERALS;
        let literals: Option<Vec<i64>> =
            elements.iter().map(|it| it.as_literal().filter(|_| is_long)).collect();
        let Some(literals) = literals.filter(|_| is_long) else { return false };
        let table = self.function.data_address(self.data.cells(ty, &literals, self.shapes, true));
        self.copy(to, Address::at(table), ty);
        true
    }

    /// At the entry of a function.
    pub(super) fn begin_lives(&mut self) {
        let source: &tree::Function = self.source;
        for id in self.exact.iter().flat_map(|it| it.outlived.clone()).collect::<Vec<_>>() {
            if id.index() < source.param_count {
                self.begin_life(id, true);
            } else {
                let (latest, null) = (self.slot(Ty::STR_REF), self.function.constant(Type::Ptr, 0));
                self.store(latest, null);
                self.exact.iter_mut().for_each(|it| _ = it.temporaries.insert(id, latest));
            }
        }
    }

    /// Once a variable has its home, and perhaps its value.
    pub(super) fn begin_life(&mut self, id: LocalId, has_value: bool) {
        let Home::Memory(slot) = self.homes[id] else { return };
        if self.is_outlived(id) {
            let object = self.new_object(self.source.locals[id].ty, has_value.then_some(slot));
            self.homes[id] = Home::Memory(Address::at(object));
            self.exact.iter_mut().for_each(|it| it.living.push(object));
        } else if self.exact.is_some() && !has_value {
            let slot = self.pointer(slot);
            self.call_on(Builtin::Forget, slot);
        }
    }

    fn new_object(&mut self, ty: Ty, contents: Option<Address>) -> Value {
        let object = self.allocate(self.shapes.layout(ty).size);
        contents.into_iter().for_each(|from| self.copy(Address::at(object), from, ty));
        object
    }

    /// The place of a value that a temporary gets.
    pub(super) fn temporary(&mut self, id: LocalId, value: &Expr) -> Option<Address> {
        let Some(&latest) = self.exact.as_ref().and_then(|it| it.temporaries.get(&id)) else {
            return self.materialize(value);
        };
        self.end_temporary(latest);
        let object = self.materialize(value).map(|slot| self.new_object(value.ty, Some(slot)))?;
        self.store(latest, object);
        Some(Address::at(object))
    }

    fn end_temporary(&mut self, latest: Address) {
        let object = self.load(latest, Type::Ptr);
        self.call_on(Builtin::Forget, object);
    }

    /// How many outlived variables are in scope.
    pub(super) fn living(&self) -> usize {
        self.exact.as_ref().map_or(0, |it| it.living.len())
    }

    /// On a way out of the scopes of all but the first few.
    pub(super) fn end_lives(&mut self, kept: usize) {
        let ending = self.exact.iter().flat_map(|it| it.living[kept..].to_vec());
        ending.collect::<Vec<_>>().into_iter().for_each(|it| self.call_on(Builtin::Forget, it));
    }

    /// On a way out of the function.
    pub(super) fn end_all_lives(&mut self) {
        self.end_lives(0);
        let temporaries = self.exact.iter().flat_map(|it| it.temporaries.values().copied());
        temporaries.collect::<Vec<_>>().into_iter().for_each(|it| self.end_temporary(it));
    }

    /// Lowers the contents of a block.
    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (kept, result) = (self.living(), work(self));
        if result.is_some() {
            self.end_lives(kept);
        }
        self.exact.iter_mut().for_each(|it| it.living.truncate(kept));
        result
    }

    fn tracks_lives_of(&self, ty: Ty) -> bool {
        self.exact.as_ref().is_some_and(|it| it.tracks_lives) && self.shapes.layout(ty).cells > 0
    }

    /// For a use of the reference to something of this type.
    pub(super) fn require_alive(&mut self, reference: Value, target: Ty) {
        if self.tracks_lives_of(target) && !self.function[reference].is_floating() {
            self.call_on(Builtin::RequireAlive, reference);
        }
    }

    /// For a use of a buffer with so many elements, which is none at all if they are none.
    pub(super) fn require_buffer(&mut self, buffer: Value, count: Value, element: Ty) {
        if self.tracks_lives_of(element) {
            let (zero, null) = (self.word(0), self.function.constant(Type::Ptr, 0));
            let is_empty = self.apply(Op::Eq, &[count, zero], Type::Bool);
            let used = self.apply(Op::Select, &[is_empty, null, buffer], Type::Ptr);
            self.call_on(Builtin::RequireAlive, used);
        }
    }

    pub(super) fn outgrow(&mut self, buffer: Value, element: Ty) {
        if self.tracks_lives_of(element) {
            self.call_on(Builtin::Forget, buffer);
        }
    }

    /// The bound of an `element` is a constant, so this takes element 0 or 1 of an array of one.
    pub(super) fn require_below(&mut self, base: Value, index: Value, length: Value) {
        let choice =
            [self.apply(Op::Ult, &[index, length], Type::Bool), self.word(0), self.word(1)];
        let index = self.apply(Op::Select, &choice, self.function.ty(index));
        self.emit(Def::Element { base, index, stride: 0, count: 1 }, Type::Ptr);
    }

    /// Finds a place that is about to be copied. A large copy would not notice what is unwritten.
    pub(super) fn source_of_copy(&mut self, place: &Expr) -> Option<Address> {
        let from = self.address(place)?;
        let may_be_unwritten = self.exact.as_ref().is_some_and(|exact| match place.root().kind {
            ExprKind::Local(id) => self.source.locals[id].deferred,
            ExprKind::Deref(_) => exact.lends_unwritten,
            _ => false,
        });
        if may_be_unwritten && self.shapes.layout(place.ty).cells > MAX_LISTED_CELLS {
            self.require_written(from, place.ty);
        }
        Some(from)
    }

    fn require_written(&mut self, at: Address, ty: Ty) {
        let types = &self.program.types;
        match types[ty] {
            _ if types.layout(ty).cells <= MAX_LISTED_CELLS => {
                self.shapes
                    .cells(ty)
                    .iter()
                    .for_each(|cell| _ = self.load(at.plus(cell.offset), cell.ty));
            }
            TyKind::Array(element, _) => {
                self.each_element(ty, at, 0, |builder, at| builder.require_written(at, element));
            }
            _ => types
                .fields(ty)
                .iter()
                .for_each(|it| self.require_written(at.plus(it.offset), it.ty)),
        }
    }
}
