//! Constant expressions: checked like a body, but made of fewer forms.

use super::{Body, Frame};
use crate::Edition;
use crate::sema::Sema;
use crate::sema::symbols::Env;
use crate::source::Span;
use crate::syntax::ast;
use crate::syntax::walk::{self, Visitor};
use crate::tree::{Expr, Ty};

impl<'a> Sema<'a> {
    /// The typed tree of an initialiser or an array length.
    #[inline(never)]
    pub(in crate::sema) fn check_constant(
        &mut self,
        syntax: &'a ast::Expr,
        ty: Ty,
        env: Env,
    ) -> Option<Expr> {
        if self.edition == Edition::E2026 && !is_simple(syntax) {
            let message = "a constant or an array length must be a literal or a constant's name";
            self.errors
                .report(syntax.span, message)
                .help("Rx 2026 allows one `-`, and no other operator");
            return None;
        }
        let mut forbidden = Forbidden(None);
        forbidden.expr(syntax);
        if let Some((span, form)) = forbidden.0 {
            self.errors.report(span, format!("{form} cannot be used in a constant"));
            return None;
        }
        let mut body = Body::new(self, env, Frame::default(), None);
        let mut expr = body.expect(syntax, ty);
        body.finish(&mut expr);
        body.check_deferred().then_some(expr)
    }
}

/// Whether it is a literal or a path, perhaps negated once.
fn is_simple(syntax: &ast::Expr) -> bool {
    let operand = match &syntax.kind {
        ast::ExprKind::Unary(ast::UnaryOp::Neg, operand) => operand,
        _ => syntax,
    };
    matches!(operand.kind, ast::ExprKind::Literal(_) | ast::ExprKind::Path(_))
}

/// Finds the first form that a constant cannot have.
struct Forbidden(Option<(Span, &'static str)>);

impl<'a> Visitor<'a> for Forbidden {
    /// The lengths in a type are constants of their own.
    fn ty(&mut self, _: &'a ast::Type) {}

    fn expr(&mut self, node: &'a ast::Expr) {
        use ast::ExprKind::*;
        let form = match &node.kind {
            Block(_) => "a block",
            If(..) => "`if`",
            While(..) | Loop(_) => "a loop",
            Break(_) | Continue | Return(_) => "a jump",
            Call(..) | MethodCall(..) => "a call",
            Borrow(..) => "a borrow",
            Deref(_) => "a dereference",
            Assign(..) => "an assignment",
            Repeat(element, _) => return self.expr(element),
            _ => return walk::shared::expr(self, node),
        };
        self.0.get_or_insert((node.span, form));
    }
}
