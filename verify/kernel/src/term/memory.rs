//! Memory as the history of its writes. A read walks back through that, so the solver sees no
//! arrays. Only aligned cells exist: the kernel alone writes, and sees to that.

use super::{Kind, MEMORY, Opaque, Part, Scalar, Term, Terms};
use crate::code::ConstantCell;
use rxc::ir::{Op, Type};

/// A read at an unknown offset chooses among the cells of a constant object up to this many.
const MOST_CONSTANT_CELLS: usize = 1 << 16;

/// Where a value of some type may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    pub address: Scalar,
    pub ty: Type,
}

/// What a read finds. The value means nothing unless the cell is intact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Content {
    pub intact: Term,
    pub value: Scalar,
}

impl Terms {
    /// `count` adjacent cells from `first` on get `value`.
    pub(crate) fn write(&mut self, memory: Term, first: Cell, count: u32, value: Scalar) -> Term {
        let bytes = self.word(i64::from(first.ty.size(self.xlen)) * i64::from(count));
        let Scalar { object, bits } = first.address;
        let args = [memory, object, bits, bytes, value.bits, value.object];
        self.node(Kind::Write(first.ty), MEMORY, &args)
    }

    /// The cell and the older memory, if the last thing that happened was a write of one cell.
    pub fn as_store(&self, memory: Term) -> Option<(Cell, Term)> {
        let (Kind::Write(ty), args) = (&self[memory].kind, &self[memory].args) else { return None };
        let cell = || Cell { address: Scalar { object: args[1], bits: args[2] }, ty: *ty };
        (self.as_constant(args[3]) == Some(ty.size(self.xlen).into())).then(|| (cell(), args[0]))
    }

    pub(crate) fn copy(
        &mut self,
        (memory, to): (Term, Scalar),
        (source, from): (Term, Scalar),
        bytes: Term,
        align: u32,
    ) -> Term {
        let args = [memory, to.object, to.bits, bytes, source, from.object, from.bits];
        self.node(Kind::Copy(align), MEMORY, &args)
    }

    /// Makes a range of bytes unwritten.
    pub(crate) fn erase(&mut self, memory: Term, at: Scalar, bytes: u32) -> Term {
        let (nowhere, bytes) = (Scalar::number(self.word(0)), self.word(bytes));
        self.copy((memory, at), (Term::UNWRITTEN, nowhere), bytes, 1)
    }

    /// The memory without the cells that overlap one.
    pub fn erase_cell(&mut self, memory: Term, cell: Cell) -> Term {
        let args =
            [memory, cell.address.object, cell.address.bits, self.word(cell.ty.size(self.xlen))];
        self.node(Kind::Erase(cell.ty), MEMORY, &args)
    }

    /// The cell and the older memory, if the last thing that happened was that.
    pub(crate) fn as_erased_cell(&self, memory: Term) -> Option<(Cell, Term)> {
        let (&Kind::Erase(ty), args) = (&self[memory].kind, &self[memory].args) else {
            return None;
        };
        Some((Cell { address: Scalar { object: args[1], bits: args[2] }, ty }, args[0]))
    }

    /// The cell that an object has for as long as it is not gone. It lies past the end of any.
    pub fn sign_of_life(&mut self, object: Term) -> Cell {
        Cell { address: Scalar { bits: self.word(i32::MAX), object }, ty: Type::Bool }
    }

    /// The same memory, known to have `count` intact cells, `stride` bytes apart.
    pub(crate) fn promise(&mut self, memory: Term, first: Cell, stride: u32, count: Term) -> Term {
        let bytes = self.times(count, stride.into());
        let args = [memory, first.address.object, first.address.bits, bytes];
        self.node(Kind::Promise(first.ty, stride), MEMORY, &args)
    }

    pub fn read(&mut self, memory: Term, cell: Cell) -> Content {
        self.read_with(memory, cell, false)
    }

    /// If `is_exact`, even the value of a cell that is not intact depends only on what the operands
    /// are, and not on how they are written. Substitution needs that.
    pub(super) fn read_with(&mut self, memory: Term, cell: Cell, is_exact: bool) -> Content {
        let memory = self.past_other_cells(memory, cell);
        if let Some(&known) = self.reads.get(&(memory, cell, is_exact)) {
            return known;
        }
        self.spend(0);
        let args = self[memory].args.clone();
        let content = match self[memory].kind {
            Kind::Unwritten => self.nothing(cell.ty),
            Kind::Constants => self.read_constant(cell),
            Kind::Select => {
                let [yes, no] = [args[1], args[2]].map(|arm| self.read_with(arm, cell, is_exact));
                let mut content = self.select_content(args[0], [yes, no], is_exact);
                // Branch conditions interleaved with address tests make exponential diagrams.
                if yes.intact != no.intact && yes.intact.max(no.intact) > Term::TRUE {
                    content.intact = self.seal(content.intact);
                }
                content
            }
            Kind::Write(_) | Kind::Copy(_) | Kind::Erase(_) | Kind::Promise(..) => {
                self.read_range(memory, cell, is_exact)
            }
            Kind::Table(..) => self.read_table(memory, cell, is_exact),
            _ => self.read_unknown(memory, cell),
        };
        self.reads.insert((memory, cell, is_exact), content);
        content
    }

    /// The memory before the latest writes that plainly miss a cell. Thousands of them leave no term
    /// and no entry behind.
    fn past_other_cells(&mut self, mut memory: Term, cell: Cell) -> Term {
        let small =
            |terms: &Terms, term| terms.as_constant(term).filter(|it| (0..1 << 31).contains(it));
        let Some(own) = small(self, cell.address.bits) else { return memory };
        let (size, object) = (i64::from(cell.ty.size(self.xlen)), cell.address.object);
        while let (Kind::Write(_), &[older, other, offset, bytes, ..]) =
            (&self[memory].kind, &self[memory].args[..])
        {
            let range = small(self, offset).zip(small(self, bytes));
            let is_beside =
                range.is_some_and(|(start, bytes)| own + size <= start || start + bytes <= own);
            if !is_beside && !self.apart.contains(&[object.min(other), object.max(other)]) {
                break;
            }
            self.spend(0);
            memory = older;
        }
        memory
    }

    fn read_range(&mut self, memory: Term, cell: Cell, is_exact: bool) -> Content {
        let (kind, args) = (self[memory].kind.clone(), self[memory].args.clone());
        let (bytes, size) = (args[3], cell.ty.size(self.xlen));
        let older = |terms: &mut Terms| terms.read_with(args[0], cell, is_exact);
        let same_object = self.equals(args[1], cell.address.object);
        let distance = self.subtract(cell.address.bits, args[2]);
        let grain = match kind {
            Kind::Write(ty) | Kind::Erase(ty) => ty.size(self.xlen),
            Kind::Copy(align) => align,
            _ => size,
        };
        let mut touches = self.overlaps(distance, size, bytes, grain);
        touches = self.and(same_object, touches);
        if touches == Term::FALSE {
            return older(self);
        }
        let inside = match kind {
            Kind::Write(ty) if ty == cell.ty => {
                Content { intact: Term::TRUE, value: Scalar { bits: args[4], object: args[5] } }
            }
            Kind::Copy(align) if size <= align => {
                let address = Scalar { object: args[5], bits: self.add(args[6], distance) };
                self.read_with(args[4], Cell { address, ..cell }, is_exact)
            }
            Kind::Promise(ty, stride) => {
                let (older, stride) = (older(self), self.word(stride));
                let (rest, zero) =
                    (self.operate(Op::Urem, self.xlen.word(), &[distance, stride]), self.word(0));
                let is_dense = self.as_constant(stride) == Some(size.into());
                let on_stride = if is_dense { Term::TRUE } else { self.equals(rest, zero) };
                let promised =
                    if ty == cell.ty { self.and(touches, on_stride) } else { Term::FALSE };
                return Content { intact: self.or(promised, older.intact), ..older };
            }
            _ if is_exact => Content { intact: Term::FALSE, ..older(self) },
            _ => self.nothing(cell.ty),
        };
        if touches == Term::TRUE {
            return inside;
        }
        let outside = older(self);
        self.select_content(touches, [inside, outside], is_exact)
    }

    /// Whether a cell of `size` bytes meets a range of `bytes`, which starts `distance` before it
    /// and is made of aligned pieces of `grain` bytes.
    pub fn overlaps(&mut self, distance: Term, size: u32, bytes: Term, grain: u32) -> Term {
        if size == grain && self.as_constant(bytes) == Some(size.into()) {
            let zero = self.word(0);
            return self.equals(distance, zero);
        }
        let reach = if size <= grain { 0 } else { size - 1 };
        let [distance, bytes] = [distance, bytes].map(|term| self.plus(term, reach));
        self.compare(Op::Ult, distance, bytes)
    }

    fn read_constant(&mut self, cell: Cell) -> Content {
        let (constants, known_offset) =
            (self.constants.clone(), self.as_constant(cell.address.bits));
        let object = self.as_constant(cell.address.object).and_then(|number| constants.get(number));
        let cells = object.map(|object| match known_offset {
            Some(offset) => object.cell_at(offset),
            None => &object.cells[..],
        });
        let Some(mut cells) = cells.map(Vec::from_iter) else {
            return self.read_unknown(Term::CONSTANTS, cell);
        };
        cells.retain(|own| own.ty == cell.ty);
        let (Some(first), size) = (cells.first(), cell.ty.size(self.xlen)) else {
            return self.nothing(cell.ty);
        };
        let is_dense = (0..).zip(&cells).all(|(nth, own)| own.offset == first.offset + nth * size);
        let is_listed = cells.len() <= MOST_CONSTANT_CELLS;
        let (unknown, offset) = (self.read_unknown(Term::CONSTANTS, cell), cell.address.bits);
        let intact = if is_dense {
            let (distance, bytes) =
                (self.plus(offset, -i64::from(first.offset)), self.word(cells.len() as u32 * size));
            self.compare(Op::Ult, distance, bytes)
        } else if is_listed {
            cells.iter().fold(Term::FALSE, |any, own| {
                let own = self.word(own.offset);
                let is_here = self.equals(offset, own);
                self.or(any, is_here)
            })
        } else {
            unknown.intact
        };
        Content {
            intact,
            value: if is_listed { self.choose_cell(offset, &cells) } else { unknown.value },
        }
    }

    /// The value of the last cell that starts no later than the offset, or else of the first.
    fn choose_cell(&mut self, offset: Term, cells: &[&ConstantCell]) -> Scalar {
        let (below, above) = cells.split_at(cells.len() / 2);
        let own = above[0];
        if below.is_empty() {
            return self.scalar(own.ty, |terms, ty, part| {
                terms.constant(ty, if part == Part::Bits { own.bits } else { own.object })
            });
        }
        let ([below, above], middle) =
            ([below, above].map(|it| self.choose_cell(offset, it)), self.word(own.offset));
        let is_below = self.compare(Op::Ult, offset, middle);
        self.select_scalar(is_below, below, above)
    }

    fn read_unknown(&mut self, memory: Term, cell: Cell) -> Content {
        let args = [memory, cell.address.object, cell.address.bits];
        let intact = self.node(Kind::Apply(Opaque::Intact(cell.ty)), Type::Bool, &args);
        let value = self.scalar(cell.ty, |terms, ty, part| {
            terms.node(Kind::Apply(Opaque::Holds(cell.ty, part)), ty, &args)
        });
        Content { intact, value }
    }

    fn nothing(&mut self, ty: Type) -> Content {
        Content {
            intact: Term::FALSE,
            value: self.scalar(ty, |terms, ty, _| terms.constant(ty, 0)),
        }
    }

    pub(super) fn select_content(
        &mut self,
        condition: Term,
        [yes, no]: [Content; 2],
        is_exact: bool,
    ) -> Content {
        let value = match (yes.intact, no.intact) {
            (_, Term::FALSE) if !is_exact => yes.value,
            (Term::FALSE, _) if !is_exact => no.value,
            _ => self.select_scalar(condition, yes.value, no.value),
        };
        Content { intact: self.select(condition, yes.intact, no.intact), value }
    }
}
