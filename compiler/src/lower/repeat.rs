//! `[e; N]`.

use super::Builder;
use super::memory::Address;
use super::shape::MAX_LISTED_CELLS;
use crate::ir::{Def, Edge, Op, Terminator, Type, Value};
use crate::tree::{Expr, ExprKind, Ty};

/// `count` adjacent cells of an element that hold one value.
struct Run {
    offset: u32,
    value: Value,
    count: u32,
}

impl Builder<'_, '_> {
    /// The one scalar of `[scalar; N]`, however deeply the repeats nest.
    pub(super) fn filler<'e>(&self, mut expr: &'e Expr) -> Option<&'e Expr> {
        while let ExprKind::Repeat(element) = &expr.kind {
            expr = element;
        }
        self.shapes.scalar(expr.ty).map(|_| expr)
    }

    pub(super) fn fill(&mut self, to: Address, ty: Ty, value: Value) {
        self.write_run(to, &Run { offset: 0, value, count: self.shapes.layout(ty).cells });
    }

    fn write_run(&mut self, to: Address, &Run { offset, value, count }: &Run) {
        match count {
            0 => {}
            1 => self.store(to.plus(offset), value),
            _ => {
                let address = self.pointer(to.plus(offset));
                self.emit(Def::Fill { address, value, count }, Type::Void);
            }
        }
    }

    /// Evaluates the element once. Where its scalars can be kept in values, each element is written
    /// from those. Otherwise the first one is built, and copied to the others.
    #[inline(never)]
    pub(super) fn build_repeat(&mut self, array: &Expr, element: &Expr, to: Address) -> Option<()> {
        if let Some(filler) = self.filler(element) {
            return self.scalar(filler).map(|value| self.fill(to, array.ty, value));
        }
        if self.shapes.layout(array.ty).size == 0 {
            return self.discard(element);
        }
        if self.is_made_of_runs(element) {
            let mut runs = Vec::new();
            self.collect_runs(element, 0, &mut runs)?;
            self.each_element(array.ty, to, 0, |builder, target| {
                runs.iter().for_each(|run| builder.write_run(target, run));
            });
        } else {
            self.initialize(element, to)?;
            self.each_element(array.ty, to, 1, |builder, target| {
                builder.copy(target, to, element.ty)
            });
        }
        Some(())
    }

    fn is_made_of_runs(&self, expr: &Expr) -> bool {
        let is_plain = |expr: &Expr| {
            self.filler(expr).is_some() || self.shapes.layout(expr.ty).cells <= MAX_LISTED_CELLS
        };
        match &expr.kind {
            ExprKind::Struct(fields) => fields.iter().all(|(_, field)| is_plain(field)),
            _ => is_plain(expr),
        }
    }

    fn collect_runs(&mut self, expr: &Expr, offset: u32, runs: &mut Vec<Run>) -> Option<()> {
        if let Some(filler) = self.filler(expr) {
            let count = self.shapes.layout(expr.ty).cells;
            runs.push(Run { offset, value: self.scalar(filler)?, count });
        } else if let ExprKind::Struct(fields) = &expr.kind {
            for (position, field) in fields {
                let inner = self.program.types.fields(expr.ty)[*position].offset;
                self.collect_runs(field, offset + inner, runs)?;
            }
        } else {
            let from = self.materialize(expr)?;
            for cell in self.shapes.cells(expr.ty) {
                let value = self.load(from.plus(cell.offset), cell.ty);
                runs.push(Run { offset: offset + cell.offset, value, count: 1 });
            }
        }
        Some(())
    }

    /// A loop over the elements from `first` on.
    pub(super) fn each_element(
        &mut self,
        array: Ty,
        to: Address,
        first: u32,
        write: impl FnOnce(&mut Self, Address),
    ) {
        let (element, count) = self.program.types.array(array);
        if first >= count {
            return;
        }
        let (word, base) = (self.program.types.xlen.word(), self.pointer(to));
        let (body, after) = (self.function.add_block(), self.function.add_block());
        let [first, one, end] = [first, 1, count].map(|number| self.word(number.into()));
        let index = self.function.add_param(body, word);
        self.end(Terminator::Jump(Edge::new(body, &[first])));
        self.block = body;
        let stride = self.shapes.layout(element).size;
        let target = self.emit(Def::Element { base, index, stride, count }, Type::Ptr);
        write(self, Address::at(target));
        let next = self.emit(Def::op(Op::Add, &[index, one]), word);
        let more = self.emit(Def::op(Op::Ult, &[next, end]), Type::Bool);
        self.end(Terminator::Branch(more, [Edge::new(body, &[next]), Edge::new(after, &[])]));
        self.block = after;
    }
}
