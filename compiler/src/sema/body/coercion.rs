//! Implicit conversions, and the common type of branches.

use super::Body;
use super::nodes::erroneous;
use crate::source::Span;
use crate::tree::{Block, Expr, ExprKind, Ty, TyKind};

/// How a value of one type becomes a value of another.
enum Coercion {
    Identity,
    FromNever,
    /// Dereference so many times, then borrow, mutably if the flag is set.
    Reborrow(usize, bool),
}

impl Body<'_, '_> {
    fn coercion(&mut self, from: Ty, to: Ty) -> Option<Coercion> {
        if self.sema.unify(from, to) {
            return Some(Coercion::Identity);
        }
        let (mut source, mutable, target) = match (self.sema.types[from], self.sema.types[to]) {
            (TyKind::Never, _) => return Some(Coercion::FromNever),
            (TyKind::Ref(has, source), TyKind::Ref(needs, target)) if has || !needs => {
                (source, needs, target)
            }
            _ => return None,
        };
        let mut steps = 1;
        while !self.sema.unify(source, target) {
            source = self.sema.dereferenced(source)?;
            steps += 1;
        }
        Some(Coercion::Reborrow(steps, mutable))
    }

    #[inline(never)]
    pub(super) fn coerce(&mut self, mut expr: Expr, to: Ty) -> Expr {
        match self.coercion(expr.ty, to) {
            _ if to == Ty::ERROR => erroneous(expr.span),
            Some(Coercion::Identity) => {
                if let TyKind::Ref(true, _) = self.sema.types[expr.ty] {
                    self.require_reborrowable(&expr);
                }
                expr
            }
            Some(Coercion::FromNever) => expr.wrap(to, |never| {
                ExprKind::Block(Block { stmts: vec![(*never).into()], tail: None })
            }),
            Some(Coercion::Reborrow(steps, mutable)) => {
                for _ in 0..steps {
                    expr = self.deref(expr);
                }
                self.borrow(mutable, expr)
            }
            None => self.mismatch(expr.span, to, expr.ty),
        }
    }

    #[cold]
    pub(super) fn mismatch(&mut self, span: Span, expected: Ty, found: Ty) -> Expr {
        let both_integers = self.sema.is_integer(expected) && self.sema.is_integer(found);
        let (expected, found) = (self.sema.types.name(expected), self.sema.types.name(found));
        let error = self.report(span, "mismatched types");
        error.label(format!("expected `{expected}`, found `{found}`"));
        if both_integers {
            error.help(format!("convert it with `as {expected}`"));
        }
        erroneous(span)
    }

    /// The type that both coerce to. If there is none it is `so_far`, and coercion will complain.
    pub(super) fn join(&mut self, so_far: Ty, next: Ty) -> Ty {
        let widens = self.coercion(next, so_far).is_none() && self.coercion(so_far, next).is_some();
        if widens || so_far == Ty::NEVER { next } else { so_far }
    }

    /// Coerces all of `branches` to `hint`, or else to their common type, and returns that type.
    pub(super) fn unite(&mut self, branches: &mut [&mut Expr], hint: Option<Ty>) -> Ty {
        let ty = hint.unwrap_or_else(|| {
            branches.iter().fold(Ty::NEVER, |so_far, branch| self.join(so_far, branch.ty))
        });
        for branch in branches {
            **branch = self.coerce(branch.take(), ty);
        }
        ty
    }
}
