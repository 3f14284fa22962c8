//! Literals of scalars, arrays and structs.

use super::Body;
use super::nodes::{erroneous, scalar};
use crate::Edition;
use crate::sema::derives::Derive;
use crate::source::Span;
use crate::syntax::ast::{self, Ident, Literal};
use crate::tree::{Expr, ExprKind, Ty, TyKind};

/// A literal or a negation, which is right or wrong depending on its final type.
pub(super) struct Deferred {
    pub ty: Ty,
    pub magnitude: u64,
    pub negated: bool,
    pub span: Span,
}

impl<'a> Body<'_, 'a> {
    #[inline(never)]
    pub(super) fn literal(
        &mut self,
        literal: &'a Literal,
        negated: bool,
        hint: Option<Ty>,
        span: Span,
    ) -> Expr {
        match *literal {
            Literal::Int(magnitude, suffix) => {
                let ty = suffix.map(Ty::from).or(hint.filter(|&ty| self.sema.is_integer(ty)));
                let ty = ty.or(self.sema.portable.then_some(Ty::I32));
                let ty = ty.unwrap_or_else(|| self.sema.integer_variable());
                self.defer(Deferred { ty, magnitude, negated, span });
                scalar(if negated { magnitude.wrapping_neg() } else { magnitude } as i64, ty, span)
            }
            Literal::Bool(value) => scalar(value.into(), Ty::BOOL, span),
            Literal::Char(value) => scalar(u32::from(value).into(), Ty::CHAR, span),
            Literal::Str(ref text) => {
                let texts = &mut self.sema.texts;
                let id = self.sema.text_ids.entry(text).or_insert_with(|| texts.push(text.clone()));
                scalar(id.raw().into(), Ty::STR_REF, span)
            }
            Literal::CStr(_) => Expr { kind: ExprKind::Unit, ty: Ty::C_STR, span },
            Literal::Bytes(_) => self.invalid(span, "byte literals have no type in Rx"),
        }
    }

    pub(super) fn defer(&mut self, check: Deferred) {
        if check.negated || check.magnitude > i32::MAX as u64 {
            self.deferred.push(check);
        }
    }

    /// Makes the deferred checks, now that types are known. Returns whether they all passed.
    pub(super) fn check_deferred(&mut self) -> bool {
        let mut passed = true;
        for Deferred { ty, magnitude, negated, span } in std::mem::take(&mut self.deferred) {
            let ty = self.sema.settle(ty);
            let range = self.sema.types.integer(ty);
            let exact = if negated { -i128::from(magnitude) } else { magnitude.into() };
            let problem = if negated && !range.signed {
                "cannot apply unary operator `-` to"
            } else if range.wrap(exact).overflowed {
                "literal out of range for"
            } else {
                continue;
            };
            self.invalid_type(span, ty, |ty| format!("{problem} `{ty}`"));
            passed = false;
        }
        passed
    }

    fn element_hint(&self, hint: Option<Ty>) -> Option<Ty> {
        match self.sema.types[hint?] {
            TyKind::Array(element, _) => Some(element),
            TyKind::Error => hint,
            _ => None,
        }
    }

    #[inline(never)]
    pub(super) fn array(&mut self, syntax: &'a [ast::Expr], hint: Option<Ty>, span: Span) -> Expr {
        let hint = self.element_hint(hint);
        if syntax.is_empty() && hint.is_none() {
            return self.invalid(span, "the element type of this empty array is not known");
        }
        let mut elements: Vec<_> = syntax.iter().map(|element| self.check(element, hint)).collect();
        let element = self.unite(&mut elements.iter_mut().collect::<Vec<_>>(), hint);
        let element = self.sema.sized(element, span);
        let ty = self.sema.array(element, Some(elements.len() as u32));
        Expr { kind: ExprKind::Array(elements), ty, span }
    }

    #[inline(never)]
    pub(super) fn repeat(
        &mut self,
        element: &'a ast::Expr,
        length: &'a ast::Expr,
        hint: Option<Ty>,
    ) -> Expr {
        let element = match self.element_hint(hint) {
            Some(ty) => self.expect(element, ty),
            None => self.infer(element),
        };
        let (ty, length) =
            (self.sema.sized(element.ty, element.span), self.sema.length(length, self.env));
        if self.sema.edition == Edition::E2026
            && length > Some(1)
            && !self.sema.implements(ty, Derive::Copy)
        {
            return self.invalid_type(element.span, ty, |ty| {
                format!("cannot repeat a value of type `{ty}`, which is not `Copy`")
            });
        }
        element.wrap(self.sema.array(ty, length), ExprKind::Repeat)
    }

    #[inline(never)]
    pub(super) fn struct_literal(
        &mut self,
        name: &Ident,
        syntax: &'a [(Ident, ast::Expr)],
    ) -> Expr {
        let mut ty = self.sema.named_type(name, self.env);
        let is_abstract = self.sema.symbols.is_abstract(self.env) && self.env.self_ty == Some(ty);
        match self.sema.types[ty] {
            TyKind::Struct(id) if !is_abstract => {
                ty = self.sema.resolve_fields(id).map_or(Ty::ERROR, |()| ty)
            }
            _ => ty = self.invalid_type(name.span, ty, |ty| format!("`{ty}` is not a struct")).ty,
        }
        let mut given: Vec<Option<Span>> = vec![None; self.sema.types.fields(ty).len()];
        let mut fields = Vec::with_capacity(syntax.len());
        for (field, value) in syntax {
            let found = self.find_field(ty, field);
            let value = self.expect(value, found.map_or(Ty::ERROR, |(_, ty)| ty));
            let Some((position, _)) = found else { continue };
            match given[position].replace(field.span) {
                Some(first) => {
                    let message = format!("field `{}` is specified more than once", field.text);
                    self.report(field.span, message).related(first, "first here");
                }
                None => fields.push((position, value)),
            }
        }
        if let Some(position) = given.iter().position(Option::is_none) {
            let field = self.sema.types.fields(ty)[position].name.clone();
            self.invalid_type(name.span, ty, |ty| format!("missing field `{field}` of `{ty}`"));
            return erroneous(name.span);
        }
        Expr { kind: ExprKind::Struct(fields), ty, span: name.span }
    }
}
