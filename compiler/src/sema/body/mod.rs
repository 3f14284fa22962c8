//! Step 5: checks function bodies and constant expressions, and builds their typed trees.
//!
//! Checking runs top-down with an optional *hint*, the type that the context wants. Blocks, `if`,
//! `loop` and arrays coerce their parts to it. Literals without one get an inference variable, and
//! `finish` settles those once the whole body is known.

mod bindings;
mod calls;
mod coercion;
mod comparison;
mod constant;
mod control;
mod derived;
mod finish;
mod literals;
mod mutability;
mod nodes;
mod operators;
mod parameters;
mod paths;
mod places;

use super::Sema;
use super::symbols::{Env, FnInfo, FnSymbol};
use crate::Edition;
use crate::diagnostic::Diagnostic;
use crate::limits::MAX_TYPE_DEPTH;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{Expr, FnId, Function, Ty};
use bindings::Frame;
use control::Loop;
use index_vec::IndexVec;
use literals::Deferred;
use nodes::{erroneous, sequence, unit};

/// The state of checking one function or constant expression.
struct Body<'s, 'a> {
    sema: &'s mut Sema<'a>,
    env: Env,
    frame: Frame<'a>,
    /// `None` in a constant expression.
    function: Option<FnSymbol>,
    loops: Vec<Loop>,
    /// Whether the current block has passed something that never finishes.
    diverges: bool,
    /// The one place where `exit` may be called.
    exit_call: Option<&'a ast::Expr>,
    deferred: Vec<Deferred>,
}

impl<'a> Sema<'a> {
    pub(super) fn check_bodies(
        &mut self,
        frames: IndexVec<FnSymbol, Frame<'a>>,
    ) -> IndexVec<FnId, Function> {
        let mut functions = IndexVec::new();
        for (symbol, frame) in frames.into_iter_enumerated() {
            let FnInfo { syntax, env, id, .. } = self.symbols.functions[symbol];
            // An inherited default would only repeat the errors that its trait has shown.
            let repeats = env.inside_trait.is_some() && id.is_some() && !self.errors.is_empty();
            if let Some(block) = syntax.body.as_ref().filter(|_| !repeats) {
                let function = Body::new(self, env, frame, Some(symbol)).function(symbol, block);
                functions.extend(id.map(|_| function));
            }
        }
        functions
    }
}

impl<'s, 'a> Body<'s, 'a> {
    fn new(sema: &'s mut Sema<'a>, env: Env, frame: Frame<'a>, function: Option<FnSymbol>) -> Self {
        let (loops, deferred) = (Vec::new(), Vec::new());
        Body { sema, env, frame, function, loops, diverges: false, exit_call: None, deferred }
    }

    fn function(mut self, symbol: FnSymbol, block: &'a ast::Block) -> Function {
        if self.sema.symbols.main == Some(symbol) && self.sema.edition == Edition::E2025 {
            self.find_exit(block);
        }
        let signature = &self.sema.symbols.signatures[symbol];
        let (param_count, result) = (signature.params.len(), signature.result);
        let mut body = self.block(block, Some(result));
        if !self.frame.prologue.is_empty() {
            body = sequence(std::mem::take(&mut self.frame.prologue), body);
        }
        let info = &mut self.sema.symbols.functions[symbol];
        let (name, span) = (std::mem::take(&mut info.unique_name), info.syntax.name.span);
        self.finish_function(&mut body, span);
        Function { name, param_count, locals: self.frame.locals, body }
    }

    /// Checks an expression that must have the type `ty`, after coercion.
    fn expect(&mut self, syntax: &'a ast::Expr, ty: Ty) -> Expr {
        let expr = self.check(syntax, Some(ty));
        self.coerce(expr, ty)
    }

    fn infer(&mut self, syntax: &'a ast::Expr) -> Expr {
        self.check(syntax, None)
    }

    fn check(&mut self, syntax: &'a ast::Expr, hint: Option<Ty>) -> Expr {
        use ast::ExprKind::*;
        let span = syntax.span;
        self.sema.depth += 1;
        let mut expr = match &syntax.kind {
            Unit => unit(span),
            Underscore => self.invalid(span, "`_` can only stand on the left of `=`"),
            Literal(literal) => self.literal(literal, false, hint, span),
            Path(path) => self.path_value(path, span),
            Unary(op, operand) => self.unary(*op, operand, hint, span),
            Deref(operand) => self.explicit_deref(operand, span),
            Borrow(mutable, operand) => self.explicit_borrow(*mutable, operand, hint),
            Binary(op, left, right) => self.binary(*op, left, right, span),
            Assign(None, place, value) => self.assignment(place, value),
            Assign(Some(op), place, value) => self.compound_assignment(*op, place, value, span),
            Cast(operand, ty) => self.cast(operand, ty, span),
            Call(callee, args) => self.call(syntax, callee, args),
            MethodCall(receiver, name, args) => self.method_call(receiver, name, args, span),
            Field(base, name) => self.field(base, name),
            Index(base, index) => self.index(base, index),
            Array(elements) => self.array(elements, hint, span),
            Repeat(element, length) => self.repeat(element, length, hint),
            Struct(name, fields) => self.struct_literal(name, fields),
            Block(block) => self.block(block, hint),
            If(arms, otherwise) => self.conditional(arms, otherwise.as_deref(), hint, span),
            While(condition, body) => self.while_loop(condition, body),
            Loop(body) => self.endless_loop(body, hint),
            Break(value) => self.break_expr(value.as_deref(), span),
            Continue => self.continue_expr(span),
            Return(value) => self.return_expr(value.as_deref(), span),
        };
        self.sema.depth -= 1;
        expr.span = span;
        self.diverges |= expr.ty == Ty::NEVER;
        expr
    }

    /// `expr`, unless its type has too many layers to be worked on one by one.
    fn within_type_limit(&mut self, expr: Expr) -> Expr {
        let mut layers = std::iter::successors(Some(expr.ty), |&ty| self.sema.types.content(ty));
        if layers.nth(MAX_TYPE_DEPTH).is_none() {
            return expr;
        }
        self.invalid(
            expr.span,
            format!("this type nests deeper than the limit of {MAX_TYPE_DEPTH} levels"),
        )
    }

    /// Rejects what edition 2026 leaves undefined, if the program is to be portable.
    fn undefined(&mut self, span: Span, what: &str) {
        if self.sema.portable {
            self.report(span, format!("{what} is undefined in Rx 2026"));
        }
    }

    fn report(&mut self, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.sema.errors.report(span, message)
    }

    /// Reports an error, and stands in for the expression.
    #[cold]
    fn invalid(&mut self, span: Span, message: impl Into<String>) -> Expr {
        self.report(span, message);
        erroneous(span)
    }

    /// Like `invalid`, with a message about a type. Silent if that type is itself in error.
    #[cold]
    fn invalid_type(&mut self, span: Span, ty: Ty, message: impl FnOnce(String) -> String) -> Expr {
        if ty != Ty::ERROR {
            self.report(span, message(self.sema.types.name(ty)));
        }
        erroneous(span)
    }
}
