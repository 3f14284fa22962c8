//! Inference variables for integer literals, and the equality of types that contain them.
//!
//! A type has at most one child, so a variable can only be its innermost part. Unification thus
//! binds a variable only once it is sure to succeed, and nothing ever has to be undone.
//! The argument of a `Box` or a `Vec` is always written out, so it holds no variable.

use super::Sema;
use crate::tree::{Ty, TyKind};

impl Sema<'_> {
    pub(super) fn reference(&mut self, mutable: bool, target: Ty) -> Ty {
        if target == Ty::ERROR { target } else { self.types.intern(TyKind::Ref(mutable, target)) }
    }

    /// `[element; length]`, unless either is in error.
    pub(super) fn array(&mut self, element: Ty, length: Option<u32>) -> Ty {
        let length = length.filter(|_| element != Ty::ERROR);
        length.map_or(Ty::ERROR, |length| self.types.intern(TyKind::Array(element, length)))
    }

    pub(super) fn integer_variable(&mut self) -> Ty {
        self.types.add(TyKind::Infer(None))
    }

    /// What a variable is known to equal; any other type as it is.
    pub(super) fn known(&mut self, mut ty: Ty) -> Ty {
        while let TyKind::Infer(Some(next)) = self.types[ty] {
            if let further @ TyKind::Infer(Some(_)) = self.types[next] {
                self.types.kinds[ty] = further;
            }
            ty = next;
        }
        ty
    }

    pub(super) fn is_integer(&self, ty: Ty) -> bool {
        matches!(self.types[ty], TyKind::Int(_) | TyKind::Infer(_))
    }

    /// Makes two types equal, if they can be.
    pub(super) fn unify(&mut self, first: Ty, second: Ty) -> bool {
        use TyKind::*;
        let (first, second) = (self.known(first), self.known(second));
        let (variable, value) = match (self.types[first], self.types[second]) {
            _ if first == second => return true,
            (Error, _) | (_, Error) => return true,
            (Int(_) | Infer(_), Infer(_)) => (second, first),
            (Infer(_), Int(_)) => (first, second),
            (Array(a, n), Array(b, m)) => return n == m && self.unify(a, b),
            (Ref(n, a), Ref(m, b)) => return n == m && self.unify(a, b),
            _ => return false,
        };
        self.types.kinds[variable] = Infer(Some(value));
        true
    }

    /// The final form of a type. A variable that nothing has decided becomes `i32`.
    pub(super) fn settle(&mut self, ty: Ty) -> Ty {
        let ty = self.known(ty);
        let kind = match self.types[ty] {
            TyKind::Infer(_) => return Ty::I32,
            TyKind::Array(element, length) => TyKind::Array(self.settle(element), length),
            TyKind::Ref(mutable, target) => TyKind::Ref(mutable, self.settle(target)),
            _ => return ty,
        };
        if kind == self.types[ty] { ty } else { self.types.intern(kind) }
    }

    /// The type behind a reference or in a box, or the `str` of a `String`.
    pub(super) fn dereferenced(&self, ty: Ty) -> Option<Ty> {
        match self.types[ty] {
            TyKind::Ref(_, target) | TyKind::Box(target) => Some(target),
            TyKind::String => Some(Ty::STR),
            _ => None,
        }
    }
}
