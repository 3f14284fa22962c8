//! Which places may be changed.

use super::Body;
use crate::tree::{Expr, ExprKind, LocalId, TyKind};

/// What keeps a place from being changed.
enum Obstacle {
    SharedReference,
    Immutable(LocalId),
}

impl Body<'_, '_> {
    /// Checks that a place may be changed. A constant in it is replaced by a copy, which may.
    pub(super) fn require_mutable(&mut self, mut place: &mut Expr, action: &str) {
        self.report_obstacle(place, true, action);
        while !matches!(place.kind, ExprKind::Const(_)) {
            let (ExprKind::Field(base, _) | ExprKind::Index(base, _)) = &mut place.kind else {
                return;
            };
            place = base;
        }
        *place = self.temporary(place.take());
    }

    /// A `&mut` that is passed on is borrowed again, so the way to it must not be shared.
    pub(super) fn require_reborrowable(&mut self, reference: &Expr) {
        self.report_obstacle(reference, false, "borrow as mutable");
    }

    fn report_obstacle(&mut self, place: &Expr, changes: bool, action: &str) {
        match self.obstacle(place, changes) {
            None => {}
            Some(Obstacle::SharedReference) => {
                self.report(place.span, format!("cannot {action} through a `&` reference"));
            }
            Some(Obstacle::Immutable(id)) => {
                let name = self.frame.locals[id].name.clone();
                let message = format!("cannot {action}: `{name}` is not declared as mutable");
                self.report(place.span, message).help(format!("declare it as `mut {name}`"));
            }
        }
    }

    /// Unless `changes` is set, the place only holds the `&mut` that the change goes through.
    fn obstacle(&self, mut place: &Expr, mut changes: bool) -> Option<Obstacle> {
        loop {
            place = match &place.kind {
                ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Deref(base) => base,
                ExprKind::Local(id) if changes && !self.frame.locals[*id].mutable => {
                    return Some(Obstacle::Immutable(*id));
                }
                _ => return None,
            };
            match self.sema.types[place.ty] {
                TyKind::Ref(false, _) => return Some(Obstacle::SharedReference),
                TyKind::Ref(true, _) => changes = false,
                // Indexing a vector is a call that takes `&mut self`, whatever the element is.
                TyKind::Vec(_) => changes = true,
                _ => {}
            }
        }
    }
}
