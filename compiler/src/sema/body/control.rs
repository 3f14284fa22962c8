//! Blocks, conditionals, loops and jumps, and whether control gets past them.

use super::Body;
use super::nodes::{erroneous, unit};
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::visit::{self, VisitorMut};
use crate::tree::{Block, Expr, ExprKind, Stmt, StmtKind, Ty};
use std::mem::replace;

/// What a `break` or `continue` would leave.
pub(super) enum Loop {
    Condition,
    While,
    Endless {
        hint: Option<Ty>,
        /// The common type of the `break` values so far.
        ty: Option<Ty>,
    },
}

impl<'a> Body<'_, 'a> {
    /// With a hint, the block has exactly that type.
    #[inline(never)]
    pub(super) fn block(&mut self, syntax: &'a ast::Block, hint: Option<Ty>) -> Expr {
        let (outer, declarations) = (self.env.scope, self.frame.declarations.len());
        let scope = self.sema.symbols.block_scopes.get(&std::ptr::from_ref(syntax));
        self.env.scope = scope.copied().unwrap_or(outer);
        let diverged_before = replace(&mut self.diverges, false);
        let mut stmts = Vec::with_capacity(syntax.stmts.len());
        for stmt in &syntax.stmts {
            stmts.extend(self.stmt(stmt));
        }
        let tail = syntax.tail.as_ref().map(|tail| match hint {
            Some(ty) => Box::new(self.expect(tail, ty)),
            None => Box::new(self.infer(tail)),
        });
        let ty = match (&tail, hint) {
            (Some(tail), _) => tail.ty,
            (None, _) if self.diverges => hint.unwrap_or(Ty::NEVER),
            (None, None | Some(Ty::UNIT | Ty::ERROR)) => Ty::UNIT,
            (None, Some(wanted)) => {
                let brace = Span { start: syntax.span.end.saturating_sub(1), ..syntax.span };
                self.mismatch(brace, wanted, Ty::UNIT).ty
            }
        };
        self.diverges |= diverged_before;
        self.frame.forget_after(declarations);
        self.env.scope = outer;
        Expr { kind: ExprKind::Block(Block { stmts, tail }), ty, span: syntax.span }
    }

    fn stmt(&mut self, syntax: &'a ast::Stmt) -> Option<Stmt> {
        let expr = match &syntax.kind {
            ast::StmtKind::Item(_) => return None,
            ast::StmtKind::Let(binding) => return self.let_stmt(binding, syntax.span),
            ast::StmtKind::Expr(expr, true) => self.infer(expr),
            ast::StmtKind::Expr(expr, false) => self.expect(expr, Ty::UNIT),
        };
        Some(Stmt { kind: StmtKind::Expr(expr), span: syntax.span })
    }

    #[inline(never)]
    pub(super) fn conditional(
        &mut self,
        syntax: &'a [(ast::Expr, ast::Block)],
        otherwise: Option<&'a ast::Block>,
        hint: Option<Ty>,
        span: Span,
    ) -> Expr {
        let hint = if otherwise.is_some() { hint } else { hint.or(Some(Ty::UNIT)) };
        let (mut diverges, mut bodies_diverge) = (self.diverges, true);
        let mut arms = Vec::with_capacity(syntax.len());
        for (condition, body) in syntax {
            self.diverges = false;
            let condition = self.expect(condition, Ty::BOOL);
            diverges |= replace(&mut self.diverges, false) && bodies_diverge;
            arms.push((condition, self.block(body, hint)));
            bodies_diverge &= self.diverges;
        }
        self.diverges = false;
        let mut otherwise = otherwise.map(|body| Box::new(self.block(body, hint)));
        self.diverges = diverges || bodies_diverge && self.diverges;
        let ty = hint.unwrap_or_else(|| {
            let bodies = arms.iter_mut().map(|(_, body)| body).chain(otherwise.as_deref_mut());
            self.unite(&mut bodies.collect::<Vec<_>>(), None)
        });
        if otherwise.is_none() && ty != Ty::UNIT {
            let message = |ty| format!("an `if` without `else` cannot have the type `{ty}`");
            return self.invalid_type(span, ty, message);
        }
        Expr { kind: ExprKind::If(arms, otherwise), ty, span }
    }

    #[inline(never)]
    pub(super) fn while_loop(&mut self, condition: &'a ast::Expr, body: &'a ast::Block) -> Expr {
        let diverges = self.diverges;
        self.loops.push(Loop::Condition);
        let condition = self.expect(condition, Ty::BOOL);
        self.loops.pop();
        self.loops.push(Loop::While);
        let body = Box::new(self.block(body, Some(Ty::UNIT)));
        self.loops.pop();
        self.diverges = diverges;
        condition.wrap(Ty::UNIT, |condition| ExprKind::While(condition, body))
    }

    #[inline(never)]
    pub(super) fn endless_loop(&mut self, body: &'a ast::Block, hint: Option<Ty>) -> Expr {
        let diverges = self.diverges;
        self.loops.push(Loop::Endless { hint, ty: None });
        let mut body = self.block(body, Some(Ty::UNIT));
        self.diverges = diverges;
        let Some(Loop::Endless { ty: Some(ty), .. }) = self.loops.pop() else {
            return body.wrap(Ty::NEVER, ExprKind::Loop);
        };
        if hint.is_none() {
            BreakCoercion { body: self, ty }.expr(&mut body);
        }
        body.wrap(ty, ExprKind::Loop)
    }

    /// Whether there is a loop for the jump to leave. Reports it if not.
    fn can_jump(&mut self, keyword: &str, span: Span) -> bool {
        let place = match self.loops.last() {
            None => "outside of a loop",
            Some(Loop::Condition) => "in the condition of a `while` loop",
            Some(_) => return true,
        };
        self.report(span, format!("`{keyword}` {place}"));
        false
    }

    #[inline(never)]
    pub(super) fn break_expr(&mut self, syntax: Option<&'a ast::Expr>, span: Span) -> Expr {
        if !self.can_jump("break", span) {
            return erroneous(span);
        }
        let innermost = self.loops.len() - 1;
        let Loop::Endless { hint, .. } = self.loops[innermost] else {
            if syntax.is_some() {
                return self.invalid(span, "`break` with a value is only allowed in `loop`");
            }
            return unit(span).wrap(Ty::NEVER, ExprKind::Break);
        };
        let mut value = syntax.map_or(unit(span), |value| self.check(value, hint));
        let ty = match (hint, &self.loops[innermost]) {
            (Some(wanted), _) => {
                value = self.coerce(value, wanted);
                wanted
            }
            (None, &Loop::Endless { ty: Some(so_far), .. }) => self.join(so_far, value.ty),
            (None, _) => value.ty,
        };
        self.loops[innermost] = Loop::Endless { hint, ty: Some(ty) };
        value.wrap(Ty::NEVER, ExprKind::Break)
    }

    pub(super) fn continue_expr(&mut self, span: Span) -> Expr {
        self.can_jump("continue", span);
        Expr { kind: ExprKind::Continue, ty: Ty::NEVER, span }
    }

    #[inline(never)]
    pub(super) fn return_expr(&mut self, syntax: Option<&'a ast::Expr>, span: Span) -> Expr {
        let result = self.function.map_or(Ty::ERROR, |id| self.sema.symbols.signatures[id].result);
        let value = syntax.map_or(unit(span), |value| self.check(value, Some(result)));
        self.coerce(value, result).wrap(Ty::NEVER, ExprKind::Return)
    }
}

/// Coerces the `break` values of one loop to the type that they turned out to share.
struct BreakCoercion<'b, 's, 'a> {
    body: &'b mut Body<'s, 'a>,
    ty: Ty,
}

impl VisitorMut for BreakCoercion<'_, '_, '_> {
    fn expr(&mut self, node: &mut Expr) {
        if matches!(node.kind, ExprKind::Loop(_) | ExprKind::While(..)) {
            return;
        }
        visit::expr(self, node);
        if let ExprKind::Break(value) = &mut node.kind {
            **value = self.body.coerce(value.take(), self.ty);
        }
    }
}
