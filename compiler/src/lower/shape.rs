//! How values of each Rx type look in the IR: which scalars they hold, and where.

use crate::ir::{Cell, Type};
use crate::tree::{IntType, Layout, Ty, TyKind, Types};
use smallvec::SmallVec;

/// The most scalars that a function returns as results rather than through memory.
pub(super) const MAX_RESULT_CELLS: u32 = 2;

/// The most scalars that one argument is passed as, rather than by address.
pub const MAX_ARGUMENT_CELLS: u32 = 4;

/// The most cells that a block copy lists.
pub(super) const MAX_LISTED_CELLS: u32 = 16;

pub(super) struct Shapes<'p> {
    types: &'p Types,
}

impl<'p> Shapes<'p> {
    pub fn new(types: &'p Types) -> Self {
        Shapes { types }
    }

    pub fn layout(&self, ty: Ty) -> Layout {
        self.types.layout(ty)
    }

    /// `None` for aggregates and for types without a value.
    pub fn scalar(&self, ty: Ty) -> Option<Type> {
        match self.types[ty] {
            TyKind::Bool => Some(Type::Bool),
            TyKind::Int(IntType::Isize | IntType::Usize) => Some(self.types.xlen.word()),
            TyKind::Int(_) | TyKind::Char | TyKind::Enum(_) => Some(Type::I32),
            TyKind::Ref(..) | TyKind::Box(_) | TyKind::Str | TyKind::String => Some(Type::Ptr),
            _ => None,
        }
    }

    /// The scalars of a type, in order.
    pub fn cells(&self, ty: Ty) -> SmallVec<[Cell; 4]> {
        let mut cells = SmallVec::new();
        self.collect(ty, 0, &mut cells);
        cells
    }

    fn collect(&self, ty: Ty, offset: u32, cells: &mut SmallVec<[Cell; 4]>) {
        if let Some(ty) = self.scalar(ty) {
            return cells.push(Cell { offset, ty });
        }
        match self.types[ty] {
            _ if self.layout(ty).cells == 0 => {}
            TyKind::Vec(_) => {
                let (word, size) = (self.types.xlen.word(), self.types.xlen.bytes());
                let parts = (0..).zip([Type::Ptr, word, word]);
                cells.extend(parts.map(|(nth, ty)| Cell { offset: offset + nth * size, ty }));
            }
            TyKind::Array(element, length) => {
                let stride = self.layout(element).size;
                (0..length).for_each(|i| self.collect(element, offset + i * stride, cells));
            }
            _ => {
                for field in self.types.fields(ty) {
                    self.collect(field.ty, offset + field.offset, cells);
                }
            }
        }
    }
}
