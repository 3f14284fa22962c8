//! Sizes and offsets. Fields lie in the order written, each at its natural alignment.

use super::Sema;
use crate::limits::SIZE_BOUND;
use crate::source::Span;
use crate::tree::{Layout, StructId, Ty, TyKind};

impl Sema<'_> {
    /// Lays out a type that has no inference variables. An error points at `span`.
    #[inline]
    pub(super) fn layout(&mut self, ty: Ty, span: Span) -> Layout {
        self.types.layouts[ty].unwrap_or_else(|| self.first_layout(ty, span))
    }

    fn first_layout(&mut self, ty: Ty, span: Span) -> Layout {
        self.depth += 1;
        let layout = match self.types[ty] {
            TyKind::Array(element, length) => {
                let Layout { size, align, cells } = self.layout(element, span);
                let size = self.bounded(u64::from(size) * u64::from(length), ty, span);
                size.map(|size| Layout { size, align, cells: cells * length })
            }
            TyKind::Struct(id) => self.struct_layout(id, ty),
            _ => unreachable!("other types are born with a layout"),
        };
        self.depth -= 1;
        self.layout_failed |= layout.is_none();
        let layout = layout.unwrap_or(self.types.layout(Ty::ERROR));
        self.types.layouts[ty] = Some(layout);
        layout
    }

    fn struct_layout(&mut self, id: StructId, ty: Ty) -> Option<Layout> {
        self.resolve_fields(id)?;
        let info = &mut self.symbols.structs[id];
        let name = info.name;
        if std::mem::replace(&mut info.being_laid_out, true) {
            let message = format!("recursive type `{}` has infinite size", name.text);
            self.errors.report(name.span, message);
            return None;
        }
        self.on_demand(name, false, |sema| {
            let mut whole = Layout { size: 0, align: 1, cells: 0 };
            for position in 0..sema.types.structs[id].fields.len() {
                let inner = sema.layout(sema.types.structs[id].fields[position].ty, name.span);
                whole = whole.place(&mut sema.types.structs[id].fields[position], inner);
                sema.bounded(whole.size.into(), ty, name.span)?;
            }
            let size =
                sema.bounded(whole.size.next_multiple_of(whole.align).into(), ty, name.span)?;
            Some(Layout { size, ..whole })
        })?
    }

    fn bounded(&mut self, size: u64, ty: Ty, span: Span) -> Option<u32> {
        if size < SIZE_BOUND {
            return Some(size as u32);
        }
        let name = self.types.name(ty);
        let message = format!("`{name}` is too big: a type must be below {SIZE_BOUND} bytes");
        self.errors.report(span, message);
        None
    }
}
