//! Calls of functions and methods, and the rule for `exit`.

use super::Body;
use super::nodes::{erroneous, heap, length, operation, scalar, sequence};
use super::paths::{Members, Resolved};
use crate::sema::builtins::Meaning;
use crate::sema::symbols::{Signature, Symbol, TraitSymbol, TypeSymbol};
use crate::source::Span;
use crate::syntax::ast::{self, Ident};
use crate::tree::{BinaryOp, Expr, ExprKind, FnId, Intrinsic, Ty, TyKind};
use smallvec::SmallVec;

impl<'a> Body<'_, 'a> {
    /// Notes the call of `exit` that must end `main`.
    pub(super) fn find_exit(&mut self, body: &'a ast::Block) {
        let mut stmts = body.stmts.iter().rev().map(|stmt| &stmt.kind);
        let last = match stmts.find(|kind| !matches!(kind, ast::StmtKind::Item(_))) {
            Some(ast::StmtKind::Expr(expr, _)) => Some(expr),
            _ => None,
        };
        self.exit_call = body.tail.as_deref().or(last).filter(|expr| {
            matches!(&expr.kind, ast::ExprKind::Call(callee, _) if matches!(
                &callee.kind,
                ast::ExprKind::Path(ast::Path { qualifier: None, name, .. }) if name.text == "exit"
            ))
        });
        if self.exit_call.is_none() {
            let brace = Span { start: body.span.end.saturating_sub(1), ..body.span };
            let error = self.report(brace, "the last statement of `main` must be a call of `exit`");
            error.help("end it with `exit(0);`");
        }
    }

    #[inline(never)]
    pub(super) fn call(
        &mut self,
        call: &ast::Expr,
        callee: &'a ast::Expr,
        args: &'a [ast::Expr],
    ) -> Expr {
        let ast::ExprKind::Path(path) = &callee.kind else {
            self.report(callee.span, "only a function can be called, by its name");
            return self.abandon(args, call.span);
        };
        let qualifier = path.qualifier.as_ref();
        let owner =
            qualifier.and_then(|name| self.sema.symbols.find_type(self.env.scope, &name.text));
        if let Some(TypeSymbol::Trait(id)) = owner {
            return self.trait_call(id, &path.name, args, call.span);
        }
        match self.resolve(path) {
            Some(Resolved::Item(symbol @ (Symbol::Function(_) | Symbol::Builtin(..)))) => {
                if let Symbol::Builtin(builtin, _) = symbol
                    && builtin.meaning == Meaning::Direct(Intrinsic::Exit)
                    && !self.exit_call.is_some_and(|allowed| std::ptr::eq(allowed, call))
                {
                    self.report(
                        call.span,
                        "`exit` can only be called as the last statement of `main`",
                    );
                }
                return self.apply(symbol, None, args, call.span);
            }
            Some(_) => {
                _ = self.report(callee.span, format!("`{}` is not a function", path.name.text))
            }
            None => {}
        }
        self.abandon(args, call.span)
    }

    /// Checks the arguments of a call that has failed.
    fn abandon(&mut self, args: &'a [ast::Expr], span: Span) -> Expr {
        args.iter().for_each(|arg| _ = self.expect(arg, Ty::ERROR));
        erroneous(span)
    }

    /// `Trait::function(first, ...)`, where the first argument tells which type is meant.
    #[inline(never)]
    fn trait_call(
        &mut self,
        id: TraitSymbol,
        name: &'a Ident,
        args: &'a [ast::Expr],
        span: Span,
    ) -> Expr {
        let Some((first, rest)) = args.split_first() else {
            return self
                .invalid(span, "name the type, not the trait: no argument tells which it is");
        };
        let first = self.infer(first);
        let owner = self.deref_steps(first.ty).pop().unwrap_or(Ty::ERROR);
        if let Some(member) = self.members(owner, name, Some(id)).first()
            && self.signature(member.symbol).is_some()
        {
            return self.apply(member.symbol, Some(first), rest, span);
        }
        let message = |ty| format!("the trait supplies no function `{}` for `{ty}`", name.text);
        self.invalid_type(name.span, owner, message);
        self.abandon(rest, span)
    }

    /// A type, and all that it can be dereferenced to.
    fn deref_steps(&self, ty: Ty) -> SmallVec<[Ty; 4]> {
        std::iter::successors(Some(ty), |&ty| self.sema.dereferenced(ty)).collect()
    }

    #[inline(never)]
    pub(super) fn method_call(
        &mut self,
        receiver: &'a ast::Expr,
        name: &'a Ident,
        args: &'a [ast::Expr],
        span: Span,
    ) -> Expr {
        let receiver = self.infer(receiver);
        let ty = receiver.ty;
        match self.probe(receiver, name) {
            Some((method, receiver)) => self.apply(method, Some(receiver), args, span),
            None => {
                self.invalid_type(name.span, ty, |ty| {
                    format!("no method `{}` on `{ty}`", name.text)
                });
                self.abandon(args, span)
            }
        }
    }

    /// Finds a method as Rust does: at each step of dereferencing, by value, by `&`, then by `&mut`.
    #[inline(never)]
    fn probe(&mut self, mut receiver: Expr, name: &'a Ident) -> Option<(Symbol, Expr)> {
        let steps = self.deref_steps(receiver.ty);
        let only = self.dispatching_trait(steps[steps.len() - 1], name);
        let candidates: Members =
            steps.iter().flat_map(|&ty| self.members(ty, name, only)).collect();
        if candidates.len() > 1 {
            self.undefined(name.span, "a dot call that several methods could answer");
        }
        for step in steps {
            for borrow in [None, Some(false), Some(true)] {
                let offered = borrow.map_or(step, |mutable| self.sema.reference(mutable, step));
                let mut fitting = candidates.clone();
                fitting.retain(|member| {
                    let signature = self.signature(member.symbol);
                    signature
                        .is_some_and(|of| of.has_self && self.sema.unify(of.params[0], offered))
                });
                match (self.choose(&fitting, name), borrow) {
                    (Some(method), None) => return Some((method, receiver)),
                    (Some(method), Some(mutable)) => {
                        return Some((method, self.borrow(mutable, receiver)));
                    }
                    (None, _) => {}
                }
            }
            self.sema.dereferenced(step)?;
            receiver = self.deref(receiver);
        }
        None
    }

    /// In a default body, a method of a `Self` is the trait's, even if the type has its own too.
    fn dispatching_trait(&mut self, owner: Ty, name: &Ident) -> Option<TraitSymbol> {
        let (id, symbols) = (self.env.inside_trait?, &mut self.sema.symbols);
        if owner == symbols.traits[id].abstract_self {
            symbols.calls_through_self.insert(name);
        }
        symbols.calls_through_self.contains(&std::ptr::from_ref(name)).then_some(id)
    }

    fn signature(&mut self, symbol: Symbol) -> Option<Signature> {
        match symbol {
            Symbol::Function(id) => Some(self.sema.symbols.signatures[id].clone()),
            Symbol::Builtin(builtin, owner) => {
                let (params, result) = builtin.types(&mut self.sema.types, owner);
                Some(Signature { has_self: builtin.is_method(), params, result })
            }
            _ => None,
        }
    }

    /// Calls a function on `first`, which is checked already, and `rest`.
    fn apply(
        &mut self,
        callee: Symbol,
        first: Option<Expr>,
        rest: &'a [ast::Expr],
        span: Span,
    ) -> Expr {
        let Signature { params, result, .. } = self.signature(callee).expect("a function");
        let skipped = usize::from(first.is_some());
        if params.len() != skipped + rest.len() {
            self.report_count(params.len().saturating_sub(skipped), rest.len(), span);
            return self.abandon(rest, span);
        }
        let mut args = Vec::with_capacity(params.len());
        args.extend(first.map(|first| self.coerce(first, params[0])));
        for (arg, &ty) in rest.iter().zip(&params[skipped..]) {
            args.push(self.expect(arg, ty));
        }
        self.finish_call(callee, args, result, span)
    }

    #[cold]
    fn report_count(&mut self, wanted: usize, given: usize, span: Span) {
        let plural = if wanted == 1 { "" } else { "s" };
        self.report(span, format!("this function takes {wanted} argument{plural} but got {given}"));
    }

    #[inline(never)]
    fn finish_call(&mut self, callee: Symbol, args: Vec<Expr>, ty: Ty, span: Span) -> Expr {
        let functions = &self.sema.symbols.functions;
        let in_const_fn = self.function.is_some_and(|id| functions[id].syntax.is_const);
        let (is_const, expr) = match callee {
            Symbol::Function(id) => {
                // Only a trait's own view, which is never run, calls a function that has no code.
                let kind = ExprKind::Call(functions[id].id.unwrap_or(FnId::new(0)), args);
                (functions[id].syntax.is_const, Expr { kind, ty, span })
            }
            Symbol::Builtin(builtin, _) if args.iter().all(|arg| arg.ty != Ty::ERROR) => {
                (builtin.is_const(), self.builtin(builtin.meaning, args, ty, span))
            }
            _ => return erroneous(span),
        };
        if in_const_fn && !is_const {
            self.report(span, "a `const fn` can only call other `const fn`s");
        }
        expr
    }

    fn builtin(&mut self, meaning: Meaning, mut args: Vec<Expr>, ty: Ty, span: Span) -> Expr {
        let intrinsic = |which, args| Expr { kind: ExprKind::Intrinsic(which, args), ty, span };
        match meaning {
            Meaning::Direct(which) => return intrinsic(which, args),
            Meaning::Heap(op) => return heap(op, args, ty, span),
            Meaning::IsEmpty => {
                return operation(
                    BinaryOp::Eq,
                    length(args.remove(0)),
                    scalar(0, Ty::USIZE, span),
                    ty,
                );
            }
            _ => {}
        }
        let target = match args.remove(0) {
            Expr { kind: ExprKind::Borrow(place), .. } => *place,
            reference => self.deref(reference),
        };
        match (meaning, self.sema.types[target.ty]) {
            (Meaning::OnTarget(which), _) => intrinsic(which, vec![target]),
            (Meaning::Clone, _) => {
                let target = self.within_type_limit(target);
                // The block keeps a copy from being taken for the place itself.
                sequence(Vec::new(), self.cloned(target))
            }
            (_, TyKind::Array(_, length)) => {
                sequence(vec![target.into()], scalar(length.into(), ty, span))
            }
            _ => self.deref(target).wrap(ty, ExprKind::Borrow),
        }
    }
}
