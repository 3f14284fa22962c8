//! Memory as the history of its writes. A read walks back through that, so the solver sees no
//! arrays. Every access here is aligned and inside its object: whoever makes one sees to that.

use super::{Kind, MEMORY, Opaque, Scalar, Term, Terms};
use rxc::ir::{Op, Type};

/// A read at an unknown offset chooses among the cells of a constant object up to this many.
const MOST_CONSTANT_CELLS: usize = 256;

/// Where a value of some type may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::validate) struct Cell {
    pub address: Scalar,
    pub ty: Type,
}

/// What a read finds. The value means nothing unless the cell is intact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::validate) struct Content {
    pub intact: Term,
    pub value: Scalar,
}

impl Terms {
    /// `count` adjacent cells from `first` on get `value`.
    pub fn write(&mut self, memory: Term, first: Cell, count: u32, value: Scalar) -> Term {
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

    pub fn copy(
        &mut self,
        (memory, to): (Term, Scalar),
        (source, from): (Term, Scalar),
        bytes: u32,
        align: u32,
    ) -> Term {
        let args = [memory, to.object, to.bits, self.word(bytes), source, from.object, from.bits];
        self.node(Kind::Copy(align), MEMORY, &args)
    }

    /// Makes a range of bytes unwritten.
    pub fn erase(&mut self, memory: Term, at: Scalar, bytes: u32) -> Term {
        let nowhere = Scalar::number(self.word(0));
        self.copy((memory, at), (Term::UNWRITTEN, nowhere), bytes, 1)
    }

    /// The same memory, known to have `count` intact cells, `stride` bytes apart.
    pub fn promise(&mut self, memory: Term, first: Cell, stride: u32, count: u32) -> Term {
        let bytes = self.word(i64::from(stride) * i64::from(count));
        let args = [memory, first.address.object, first.address.bits, bytes];
        self.node(Kind::Promise(first.ty, stride), MEMORY, &args)
    }

    pub fn read(&mut self, memory: Term, cell: Cell) -> Content {
        if let Some(&known) = self.reads.get(&(memory, cell)) {
            return known;
        }
        let args = self[memory].args.clone();
        let content = match self[memory].kind {
            Kind::Unwritten => self.nothing(cell.ty),
            Kind::Constants => self.read_constant(cell),
            Kind::Select => {
                let [yes, no] = [args[1], args[2]].map(|arm| self.read(arm, cell));
                let mut content = self.select_content(args[0], yes, no);
                // Branch conditions interleaved with address tests make exponential diagrams.
                if yes.intact != no.intact && yes.intact.max(no.intact) > Term::TRUE {
                    content.intact = self.seal(content.intact);
                }
                content
            }
            Kind::Write(_) | Kind::Copy(_) | Kind::Promise(..) => self.read_range(memory, cell),
            _ => self.read_unknown(memory, cell),
        };
        self.reads.insert((memory, cell), content);
        content
    }

    fn read_range(&mut self, memory: Term, cell: Cell) -> Content {
        let (kind, args) = (self[memory].kind.clone(), self[memory].args.clone());
        let (older, bytes, size) = (args[0], args[3], cell.ty.size(self.xlen));
        let same_object = self.equals(args[1], cell.address.object);
        let distance = self.subtract(cell.address.bits, args[2]);
        let grain = match kind {
            Kind::Write(ty) => ty.size(self.xlen),
            Kind::Copy(align) => align,
            _ => size,
        };
        let mut touches = self.overlaps(distance, size, bytes, grain);
        touches = self.and(same_object, touches);
        if touches == Term::FALSE {
            return self.read(older, cell);
        }
        let inside = match kind {
            Kind::Write(ty) if ty == cell.ty => {
                Content { intact: Term::TRUE, value: Scalar { bits: args[4], object: args[5] } }
            }
            Kind::Copy(align) if size <= align => {
                let address = Scalar { object: args[5], bits: self.add(args[6], distance) };
                self.read(args[4], Cell { address, ..cell })
            }
            Kind::Promise(ty, stride) => {
                let (older, stride) = (self.read(older, cell), self.word(stride));
                let (rest, zero) =
                    (self.operate(Op::Urem, self.xlen.word(), &[distance, stride]), self.word(0));
                let is_dense = self.as_constant(stride) == Some(size.into());
                let on_stride = if is_dense { Term::TRUE } else { self.equals(rest, zero) };
                let promised =
                    if ty == cell.ty { self.and(touches, on_stride) } else { Term::FALSE };
                return Content { intact: self.or(promised, older.intact), ..older };
            }
            _ => self.nothing(cell.ty),
        };
        if touches == Term::TRUE {
            return inside;
        }
        let outside = self.read(older, cell);
        self.select_content(touches, inside, outside)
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
        let number = self.as_constant(cell.address.object);
        let object = number.and_then(|number| self.constants.get(&number)).cloned();
        let known_offset = self.as_constant(cell.address.bits);
        let Some(object) =
            object.filter(|it| known_offset.is_some() || it.cells.len() <= MOST_CONSTANT_CELLS)
        else {
            return self.read_unknown(Term::CONSTANTS, cell);
        };
        let mut content = self.nothing(cell.ty);
        for &(offset, ty, value) in &object.cells {
            if ty == cell.ty && known_offset.is_none_or(|known| known == i64::from(offset)) {
                let offset = self.word(offset);
                let is_here = self.equals(cell.address.bits, offset);
                content =
                    self.select_content(is_here, Content { intact: Term::TRUE, value }, content);
            }
        }
        content
    }

    fn read_unknown(&mut self, memory: Term, cell: Cell) -> Content {
        let args = [memory, cell.address.object, cell.address.bits];
        let intact = self.node(Kind::Apply(Opaque::Intact(cell.ty)), Type::Bool, &args);
        let value = self.scalar(cell.ty, |terms, ty, part| {
            terms.node(Kind::Apply(Opaque::Holds(cell.ty, part)), ty, &args)
        });
        Content { intact, value }
    }

    pub fn nothing(&mut self, ty: Type) -> Content {
        Content {
            intact: Term::FALSE,
            value: self.scalar(ty, |terms, ty, _| terms.constant(ty, 0)),
        }
    }

    pub fn select_content(&mut self, condition: Term, yes: Content, no: Content) -> Content {
        let value = match (yes.intact, no.intact) {
            (_, Term::FALSE) => yes.value,
            (Term::FALSE, _) => no.value,
            _ => self.select_scalar(condition, yes.value, no.value),
        };
        Content { intact: self.select(condition, yes.intact, no.intact), value }
    }
}
