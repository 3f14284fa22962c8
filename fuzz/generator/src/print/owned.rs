//! What only edition 2026 has: derives, lifetimes, boxes, vectors and clones.

use super::{Printer, Spelling};
use crate::features::Feature;
use crate::model::{Builtin, Expr, Node, Ty};

impl Printer<'_> {
    /// The attributes of a struct.
    pub(super) fn derives(&mut self, ty: Ty) {
        let types = &self.module.types;
        if !(self.is_2026() && types.is_plain(ty)) {
            return;
        }
        let (equality, apart) =
            (self.has(Feature::DerivedEquality), self.prefers(Spelling::DeriveEq));
        let first =
            [("Clone", true), ("Copy", !types.moves(ty)), ("PartialEq", equality && !apart)];
        let second = [("Eq", equality && apart), ("PartialEq", equality && apart)];
        for entries in [&first[..], &second] {
            let kept = entries
                .iter()
                .filter(|&&(name, has)| has && self.module.underived != Some((ty, name)));
            let names: Vec<&str> = kept.map(|entry| entry.0).collect();
            if !names.is_empty() {
                self.line(&format!("#[derive({})]", names.join(", ")));
            }
        }
    }

    /// Declares `'a` for an item that holds or returns a value of this type, if that borrows.
    pub(super) fn open_lifetime(&mut self, ty: Ty) {
        self.names_lifetime = self.is_2026() && !self.module.types.is_plain(ty);
        self.put(if self.names_lifetime { "<'a>" } else { "" });
    }

    /// The type of a box or a vector, with `<` or `::<` before its argument.
    pub(super) fn container(&mut self, ty: Ty, opening: &str) {
        let (name, content) = match self.module.types.vector(ty) {
            Some(vector) => ("Vec", vector.element),
            None => ("Box", self.module.types.fields(ty)[0]),
        };
        self.text.extend([name, opening]);
        self.ty(content);
        self.put(">");
    }

    /// `Box::<T>::new(..)` or `Vec::<T>::new()`.
    pub(super) fn constructor(&mut self, expr: &Expr) {
        self.container(expr.ty, "::<");
        self.put("::new(");
        self.list(&expr.operands, Self::typed);
        self.put(")");
    }

    /// Whether it is `*b`.
    pub(super) fn unboxes(&self, expr: &Expr) -> bool {
        matches!(expr.node, Node::Field(_)) && self.module.types.is_box(expr.operands[0].ty)
    }

    /// No `*` is left out, and a box is cloned by its path: a dot must have one method to mean.
    pub(super) fn clone_of(&mut self, place: &Expr) {
        let types = &self.module.types;
        let has_path = types.is_nominal(place.ty) || types.is_on_heap(place.ty);
        if !(types.is_box(place.ty) || has_path && self.prefers(Spelling::ClonePaths)) {
            self.postfix_operand(place);
            return self.put(".clone()");
        }
        if types.is_on_heap(place.ty) {
            self.container(place.ty, "::<")
        } else {
            self.ty(place.ty)
        }
        self.prefixed("::clone(&", place, false);
        self.put(")");
    }

    /// Whether an expected type reaches the operands of an operator. In 2026 it does not, but a
    /// literal without one is an `i32`.
    pub(super) fn reaches_operand(&self, ty: Ty) -> bool {
        !self.is_2026() || ty == Ty::I32
    }

    /// Whether a condition can do without parentheses.
    pub(super) fn may_be_bare(&self, condition: &Expr) -> bool {
        let is_braced =
            |it: &Expr| matches!(it.node, Node::Struct { .. }) && !self.module.types.is_box(it.ty);
        self.is_2026() && !condition.has_jump() && condition.all(&|it| !is_braced(it))
    }
}

/// The place that is moved from, or any other expression as it is.
pub(super) fn without_move(expr: &Expr) -> &Expr {
    if expr.node == Node::Builtin(Builtin::Move) { &expr.operands[0] } else { expr }
}
