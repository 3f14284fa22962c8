//! The constant objects of a module, made when code first mentions them.

use super::shape::Shapes;
use crate::ir::{Data, DataId, Initial, Type};
use crate::tree::{ConstId, Program, TextId};
use index_vec::{IndexVec, index_vec};

pub(super) struct DataTable<'p> {
    program: &'p Program,
    pub objects: IndexVec<DataId, Data>,
    texts: IndexVec<TextId, Option<DataId>>,
    constants: IndexVec<ConstId, Option<DataId>>,
}

impl<'p> DataTable<'p> {
    pub fn new(program: &'p Program) -> Self {
        let texts = index_vec![None; program.texts.len()];
        let constants = index_vec![None; program.constants.len()];
        DataTable { program, objects: IndexVec::new(), texts, constants }
    }

    /// The text that a literal of type `&str` stands for.
    pub fn text(&mut self, literal: i64) -> DataId {
        let id = TextId::new(literal as usize);
        let bytes = self.program.texts[id].as_bytes();
        *self.texts[id].get_or_insert_with(|| self.objects.push(Data::Text(bytes.into())))
    }

    pub fn constant(&mut self, id: ConstId, shapes: &Shapes) -> DataId {
        if let Some(known) = self.constants[id] {
            return known;
        }
        let constant = &self.program.constants[id];
        let cells = shapes.cells(constant.ty).into_iter().zip(&constant.cells);
        let cells = cells.map(|(cell, &literal)| match cell.ty {
            Type::Ptr => (cell.offset, Initial::Address(self.text(literal))),
            ty => (cell.offset, Initial::Scalar(ty, ty.wrap(literal))),
        });
        let object = Data::Cells { cells: cells.collect(), size: shapes.layout(constant.ty).size };
        *self.constants[id].insert(self.objects.push(object))
    }
}
