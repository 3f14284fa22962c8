//! The legend of a function that is lowered exactly: a proof that stops says where, in its terms.

use super::{Builder, Home};
use crate::ir::{Value, Variable};
use crate::source::Span;
use crate::tree::{LocalId, TyKind};

impl Builder<'_, '_> {
    /// What is emitted from now on comes from this piece of the source.
    pub(super) fn stand_at(&mut self, span: Span) {
        if let Some(legend) = &mut self.legend {
            let line = self.program.line_starts.partition_point(|&start| start <= span.start);
            legend.mark(self.function.value_count(), format!("line {}", line + 1));
        }
    }

    /// Notes where a local is kept.
    pub(super) fn name_home(&mut self, id: LocalId) {
        match self.homes[id] {
            Home::Register(value) => self.name(id, value, false),
            Home::Memory(address) => self.name(id, address.base, true),
            Home::Nowhere => {}
        }
    }

    pub(super) fn name(&mut self, id: LocalId, value: Value, is_in_memory: bool) {
        let (local, types) = (&self.source.locals[id], &self.program.types);
        if let Some(legend) = self.legend.as_mut().filter(|_| !local.name.is_empty()) {
            let is_number = matches!(types[local.ty], TyKind::Int(_));
            let is_plain = is_number || matches!(types[local.ty], TyKind::Bool | TyKind::Ref(..));
            let ty = self.shapes.scalar(local.ty).filter(|_| is_plain);
            let (name, is_signed) =
                (local.name.clone(), is_number && types.integer(local.ty).signed);
            legend.variables.push(Variable { name, value, is_in_memory, ty, is_signed });
        }
    }
}
