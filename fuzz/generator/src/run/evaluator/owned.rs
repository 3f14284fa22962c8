//! Vectors, clones and derived equality. Nothing is on a heap here: a value holds all that it owns
//! in its own cells, so a move and a clone are both a copy.

use super::{Evaluator, Flow};
use crate::model::{BinOp, Builtin, Expr, Ty};

impl Evaluator<'_> {
    /// The value of a builtin, if it is one of edition 2026.
    pub(super) fn owning(&mut self, builtin: Builtin, expr: &Expr) -> Flow<Option<i64>> {
        let (types, operands) = (&self.module.types, expr.operands.as_slice());
        Ok(Some(match (builtin, operands) {
            (Builtin::Clone | Builtin::Move, [place]) => self.value(place)?,
            (Builtin::NewVec, _) => {
                let start = self.allocate(types.cells(expr.ty));
                self.set_length(expr.ty, start, 0);
                start as i64
            }
            (Builtin::Len | Builtin::IsEmpty, [vector]) if types.vector(vector.ty).is_some() => {
                let start = self.place(vector)?;
                let length = self.length(vector.ty, start);
                if builtin == Builtin::Len { length.into() } else { (length == 0).into() }
            }
            (Builtin::Push, [vector, value]) => {
                let (start, from) = (self.place(vector)?, self.temporary(value)?);
                let length = self.length(vector.ty, start);
                let most = types.vector(vector.ty).map_or(0, |bounds| bounds.most);
                assert!(length < most, "the generator built a push onto a full vector");
                self.copy(value.ty, from, start + (length * types.cells(value.ty)) as usize);
                self.set_length(vector.ty, start, length + 1);
                0
            }
            (Builtin::Remove, [vector, index]) => {
                let (start, index) = (self.place(vector)?, self.value(index)? as usize);
                let (length, stride) =
                    (self.length(vector.ty, start), types.cells(expr.ty) as usize);
                let end = start + length as usize * stride;
                self.memory[start + index * stride..end].rotate_left(stride);
                self.set_length(vector.ty, start, length - 1);
                self.load(expr.ty, end - stride)
            }
            _ => return Ok(None),
        }))
    }

    /// The length of the array or the vector at `start`.
    pub(super) fn length(&self, ty: Ty, start: usize) -> u32 {
        let types = &self.module.types;
        match types.vector(ty) {
            Some(_) => self.memory[start + types.cells(ty) as usize - 1] as u32,
            None => types.as_array(ty).expect("an array").1,
        }
    }

    fn set_length(&mut self, ty: Ty, start: usize, length: u32) {
        self.memory[start + self.module.types.cells(ty) as usize - 1] = length.into();
    }

    /// `==` or `!=` on two aggregates.
    pub(super) fn compare(&mut self, op: BinOp, operands: &[Expr]) -> Flow<i64> {
        let (left, right) = (self.temporary(&operands[0])?, self.temporary(&operands[1])?);
        Ok((self.are_equal(operands[0].ty, left, right) == (op == BinOp::Eq)).into())
    }

    fn are_equal(&self, ty: Ty, left: usize, right: usize) -> bool {
        let types = &self.module.types;
        let agree =
            |ty, offset: u32| self.are_equal(ty, left + offset as usize, right + offset as usize);
        let of_vector = types.vector(ty).map(|vector| vector.element);
        if let Some(element) = of_vector.or(types.as_array(ty).map(|(element, _)| element)) {
            let length = self.length(ty, left);
            length == self.length(ty, right)
                && (0..length).all(|index| agree(element, index * types.cells(element)))
        } else if types.is_aggregate(ty) {
            let mut fields = types.fields(ty).iter().enumerate();
            fields.all(|(position, &field)| agree(field, types.offset(ty, position)))
        } else {
            self.memory[left] == self.memory[right]
        }
    }
}
