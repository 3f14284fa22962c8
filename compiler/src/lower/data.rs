//! The constant objects of a module, made when code first mentions them.

use super::shape::Shapes;
use crate::ir::{Data, DataId, Initial, Type};
use crate::tree::{ConstId, Program, TextId, Ty};
use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

pub(super) struct DataTable<'p> {
    program: &'p Program,
    pub objects: IndexVec<DataId, Data>,
    texts: IndexVec<TextId, Option<DataId>>,
    constants: IndexVec<ConstId, Option<DataId>>,
    by_contents: FxHashMap<Data, DataId>,
}

impl<'p> DataTable<'p> {
    pub fn new(program: &'p Program) -> Self {
        let texts = index_vec![None; program.texts.len()];
        let constants = index_vec![None; program.constants.len()];
        DataTable {
            program,
            objects: IndexVec::new(),
            texts,
            constants,
            by_contents: FxHashMap::default(),
        }
    }

    /// The text that a literal of type `&str` stands for.
    pub fn text(&mut self, literal: i64) -> DataId {
        let id = TextId::new(literal as usize);
        let bytes = self.program.texts[id].as_bytes();
        *self.texts[id].get_or_insert_with(|| self.objects.push(Data::Text(bytes.into())))
    }

    /// If `is_shared`, constants with equal contents are one object.
    pub fn constant(&mut self, id: ConstId, shapes: &Shapes, is_shared: bool) -> DataId {
        if let Some(known) = self.constants[id] {
            return known;
        }
        let constant = &self.program.constants[id];
        let data = self.cells(constant.ty, &constant.cells, shapes, is_shared);
        *self.constants[id].insert(data)
    }

    /// An object of this type, with these literals in order.
    pub fn cells(&mut self, ty: Ty, literals: &[i64], shapes: &Shapes, is_shared: bool) -> DataId {
        let cells = shapes.cells(ty).into_iter().zip(literals);
        let cells = cells.map(|(cell, &literal)| match cell.ty {
            Type::Ptr => (cell.offset, Initial::Address(self.text(literal))),
            ty => (cell.offset, Initial::Scalar(ty, ty.wrap(literal))),
        });
        let object = Data::Cells { cells: cells.collect(), size: shapes.layout(ty).size };
        match is_shared {
            true => *self
                .by_contents
                .entry(object)
                .or_insert_with_key(|it| self.objects.push(it.clone())),
            false => self.objects.push(object),
        }
    }
}
