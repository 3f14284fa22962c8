//! The four derivable traits: which types have them, and which structs may ask for them.

use super::Sema;
use crate::syntax::ast::Ident;
use crate::tree::{StructId, Ty, TyKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Derive {
    Copy,
    Clone,
    PartialEq,
    Eq,
}

impl Derive {
    const ALL: [Derive; 4] = [Self::Copy, Self::Clone, Self::PartialEq, Self::Eq];

    pub fn named(name: &str) -> Option<Derive> {
        Derive::ALL.into_iter().find(|derive| derive.name() == name)
    }

    pub fn name(self) -> &'static str {
        ["Copy", "Clone", "PartialEq", "Eq"][self as usize]
    }

    fn supertrait(self) -> Option<Derive> {
        match self {
            Derive::Copy => Some(Derive::Clone),
            Derive::Eq => Some(Derive::PartialEq),
            Derive::Clone | Derive::PartialEq => None,
        }
    }
}

impl Sema<'_> {
    /// Whether a type has the trait. A struct is taken at its word, so it may be recursive.
    pub(super) fn implements(&self, ty: Ty, derive: Derive) -> bool {
        match (self.types[ty], derive) {
            (TyKind::Struct(id), _) => self.entry(id, derive).is_some(),
            (TyKind::Ref(mutable, _), Derive::Copy | Derive::Clone) => !mutable,
            (TyKind::Box(_) | TyKind::Vec(_), Derive::Copy) => false,
            _ => self.types.content(ty).is_none_or(|content| self.implements(content, derive)),
        }
    }

    /// Where a struct first asks for the trait.
    fn entry(&self, id: StructId, derive: Derive) -> Option<&Ident> {
        self.symbols.structs[id].derives.iter().find(|entry| entry.text == derive.name())
    }

    /// Checks the attributes of a struct whose fields are known.
    pub(super) fn check_derives(&mut self, id: StructId) {
        for entry in self.symbols.structs[id].derives {
            if let Some(problem) = self.problem_with(id, entry) {
                self.errors.report(entry.span, problem);
            }
        }
    }

    fn problem_with(&self, id: StructId, entry: &Ident) -> Option<String> {
        let name = &entry.text;
        let Some(derive) = Derive::named(name) else {
            return Some(format!("cannot derive `{name}`: Rx has Copy, Clone, PartialEq and Eq"));
        };
        if self.entry(id, derive).is_some_and(|first| !std::ptr::eq(first, entry)) {
            return Some(format!("`{name}` is derived more than once"));
        }
        if let Some(needed) = derive.supertrait().filter(|&of| self.entry(id, of).is_none()) {
            return Some(format!("cannot derive `{name}` without `{}`", needed.name()));
        }
        let mut fields = self.types.structs[id].fields.iter();
        let lacking = fields.find(|field| !self.implements(field.ty, derive))?;
        let (field, ty) = (&lacking.name, self.types.name(lacking.ty));
        Some(format!("cannot derive `{name}`: the field `{field}: {ty}` does not implement it"))
    }
}
