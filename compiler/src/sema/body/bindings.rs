//! Variables: their scopes, `let`, and patterns, which become plain bindings of an expression.

use super::Body;
use crate::Edition;
use crate::sema::symbols::Symbol;
use crate::source::Span;
use crate::syntax::ast::{self, Ident, Pattern};
use crate::tree::{Expr, ExprKind, Local, LocalId, Stmt, StmtKind, Ty, TyKind};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub local: LocalId,
    /// The depth of the innermost scope of items at the declaration. Deeper items shadow it.
    pub depth: u32,
}

/// The locals of one function.
#[derive(Default)]
pub(in crate::sema) struct Frame<'a> {
    pub(super) locals: IndexVec<LocalId, Local>,
    /// What takes apart the parameters that have patterns.
    pub(super) prologue: Vec<Stmt>,
    pub(super) visible: FxHashMap<&'a str, Binding>,
    /// Each declaration in force, with the binding that it hides.
    pub(super) declarations: Vec<(&'a str, Option<Binding>)>,
}

impl Frame<'_> {
    pub(super) fn add(&mut self, name: &str, ty: Ty, mutable: bool) -> LocalId {
        self.locals.push(Local { name: name.into(), ty, mutable, borrowed: false, deferred: false })
    }

    /// Takes back all declarations but the first `count`.
    pub(super) fn forget_after(&mut self, count: usize) {
        for (name, hidden) in self.declarations.drain(count..).rev() {
            match hidden {
                Some(binding) => self.visible.insert(name, binding),
                None => self.visible.remove(name),
            };
        }
    }
}

impl<'a> Body<'_, 'a> {
    pub(super) fn declare(&mut self, name: &'a str, ty: Ty, mutable: bool) -> LocalId {
        let local = self.frame.add(name, ty, mutable);
        let depth = self.sema.symbols.scopes[self.env.scope].depth;
        let hidden = self.frame.visible.insert(name, Binding { local, depth });
        self.frame.declarations.push((name, hidden));
        local
    }

    pub(super) fn declare_variable(&mut self, name: &'a Ident, ty: Ty, mutable: bool) -> LocalId {
        let item = self.sema.symbols.find_value(self.env.scope, &name.text);
        if let Some((Symbol::Const(_) | Symbol::UnitStruct(_), _)) = item {
            let message = format!("`{}` names a constant, so it cannot be bound", name.text);
            self.report(name.span, message);
        }
        self.sema.check_value_name(name);
        let ty = self.sema.sized(ty, name.span);
        self.declare(&name.text, ty, mutable)
    }

    /// Puts a value in a nameless variable. Gives the `let`, and the variable.
    pub(super) fn hidden_let(&mut self, value: Expr, mutable: bool) -> (Stmt, Expr) {
        let (ty, span) = (value.ty, value.span);
        let local = self.frame.add("", ty, mutable);
        let stmt = Stmt { kind: StmtKind::Let(local, Some(value)), span };
        (stmt, Expr { kind: ExprKind::Local(local), ty, span })
    }

    /// A hidden variable that `stmts` initialises.
    pub(super) fn keep(&mut self, stmts: &mut Vec<Stmt>, value: Expr, mutable: bool) -> Expr {
        let (stmt, variable) = self.hidden_let(value, mutable);
        stmts.push(stmt);
        variable
    }

    #[inline(never)]
    pub(super) fn let_stmt(&mut self, syntax: &'a ast::Let, span: Span) -> Option<Stmt> {
        let ty = match (&syntax.ty, &syntax.value) {
            (Some(ty), _) => self.sema.value_type(ty, self.env),
            (None, Some(value)) if self.sema.edition == Edition::E2026 => {
                let value = self.infer(value);
                let value = self.within_type_limit(value);
                return self.bind(&syntax.pattern, value.ty, Some(value), span);
            }
            (None, _) => self.invalid(span, "`let` needs a type in Rx 2025").ty,
        };
        let value = syntax.value.as_ref().map(|value| self.expect(value, ty));
        self.bind(&syntax.pattern, ty, value, span)
    }

    /// Matches `pattern` against a value of type `ty`.
    pub(super) fn bind(
        &mut self,
        pattern: &'a Pattern,
        ty: Ty,
        value: Option<Expr>,
        span: Span,
    ) -> Option<Stmt> {
        match pattern {
            Pattern::Wildcard => Some(Stmt { kind: StmtKind::Expr(value?), span }),
            Pattern::Binding { by_reference, mutable, name } => {
                let (ty, value) = if *by_reference {
                    (self.sema.reference(*mutable, ty), value.map(|of| self.borrow(*mutable, of)))
                } else {
                    (ty, value)
                };
                let local = self.declare_variable(name, ty, *mutable && !by_reference);
                self.frame.locals[local].deferred = value.is_none();
                Some(Stmt { kind: StmtKind::Let(local, value), span })
            }
            Pattern::Reference(mutable, inner) => {
                let target = match self.sema.types[ty] {
                    TyKind::Ref(actual, target) if actual == *mutable => target,
                    _ => {
                        self.invalid_type(span, ty, |ty| format!("the pattern cannot match `{ty}`"))
                            .ty
                    }
                };
                self.bind(inner, target, value.map(|of| of.wrap(target, ExprKind::Deref)), span)
            }
        }
    }
}
