//! Items, types and patterns.

use super::{Parsed, Parser};
use crate::syntax::TokenKind as T;
use crate::syntax::ast::*;

impl Parser<'_> {
    pub(super) fn at_item(&self) -> bool {
        matches!(self.peek(), T::Fn | T::Const | T::Struct | T::Enum | T::Trait | T::Impl)
    }

    #[inline(never)]
    pub(super) fn item(&mut self) -> Parsed<Item> {
        self.nested(|parser| match parser.peek() {
            T::Const if parser.peek_ahead(1) != T::Fn => parser.constant().map(Item::Const),
            T::Fn | T::Const => parser.function().map(Item::Function),
            T::Struct => parser.structure().map(Item::Struct),
            T::Enum => parser.enumeration().map(Item::Enum),
            T::Trait => {
                let name = parser.heading()?;
                Ok(Item::Trait(Trait { name, items: parser.associated_items()? }))
            }
            T::Impl => parser.implementation().map(Item::Impl),
            _ => parser.unexpected("an item"),
        })
    }

    /// Skips an item's keyword and takes its name.
    fn heading(&mut self) -> Parsed<Ident> {
        self.bump();
        let name = self.ident()?;
        self.refuse_generics()?;
        Ok(name)
    }

    pub(super) fn refuse_generics(&mut self) -> Parsed<()> {
        match self.peek() {
            T::Operator(BinaryOp::Lt) => self.fail("generics are not part of Rx 2025"),
            _ => Ok(()),
        }
    }

    /// Parses something if `marker` comes first.
    pub(super) fn after<N>(
        &mut self,
        marker: T,
        parse: fn(&mut Self) -> Parsed<N>,
    ) -> Parsed<Option<N>> {
        self.eat(marker).then(|| parse(self)).transpose()
    }

    fn annotation(&mut self) -> Parsed<Type> {
        self.expect(T::Colon)?;
        self.ty()
    }

    fn function(&mut self) -> Parsed<Function> {
        let is_const = self.eat(T::Const);
        let name = self.heading()?;
        self.expect(T::OpenParen)?;
        let receiver = self.receiver()?;
        let params = self.list(T::CloseParen, |parser| {
            Ok(Param { pattern: parser.pattern()?, ty: parser.annotation()? })
        })?;
        let result = self.after(T::Arrow, Self::ty)?;
        let body = if self.eat(T::Semicolon) { None } else { Some(self.block()?) };
        Ok(Function { is_const, name, receiver, params, result, body })
    }

    fn receiver(&mut self) -> Parsed<Option<Receiver>> {
        let (start, span) = (self.at, self.span());
        let by_reference = self.eat(T::Operator(BinaryOp::BitAnd));
        let mutable = self.eat(T::Mut);
        if !self.eat(T::SelfValue) {
            self.at = start;
            return Ok(None);
        }
        let ty = if by_reference { None } else { self.after(T::Colon, Self::ty)? };
        let span = self.since(span);
        if self.peek() != T::CloseParen {
            self.expect(T::Comma)?;
        }
        Ok(Some(Receiver { by_reference, mutable, ty, span }))
    }

    fn constant(&mut self) -> Parsed<Const> {
        let (name, ty) = (self.heading()?, self.annotation()?);
        let value = self.after(T::Equals, Self::expr)?;
        self.expect(T::Semicolon)?;
        Ok(Const { name, ty, value })
    }

    fn structure(&mut self) -> Parsed<Struct> {
        let name = self.heading()?;
        if self.eat(T::Semicolon) {
            return Ok(Struct { name, fields: None });
        }
        if self.peek() == T::OpenParen {
            return self.fail("tuple structs are not part of Rx");
        }
        self.expect(T::OpenBrace)?;
        let fields = self.list(T::CloseBrace, |parser| Ok((parser.ident()?, parser.annotation()?)));
        Ok(Struct { name, fields: Some(fields?) })
    }

    fn enumeration(&mut self) -> Parsed<Enum> {
        let name = self.heading()?;
        self.expect(T::OpenBrace)?;
        let variants = self.list(T::CloseBrace, |parser| {
            let variant = parser.ident()?;
            if matches!(parser.peek(), T::OpenParen | T::OpenBrace | T::Equals) {
                return parser.fail("variants with fields or discriminants are not part of Rx");
            }
            Ok(variant)
        })?;
        Ok(Enum { name, variants })
    }

    fn implementation(&mut self) -> Parsed<Impl> {
        self.bump();
        self.refuse_generics()?;
        let of_trait = (self.peek_ahead(1) == T::For).then(|| self.ident()).transpose()?;
        self.at += usize::from(of_trait.is_some());
        Ok(Impl { of_trait, target: self.ty()?, items: self.associated_items()? })
    }

    fn associated_items(&mut self) -> Parsed<Vec<Item>> {
        self.expect(T::OpenBrace)?;
        let mut items = Vec::new();
        while !self.eat(T::CloseBrace) {
            items.extend(self.recovering(|parser| match parser.peek() {
                T::Fn | T::Const => parser.item(),
                _ => parser.unexpected("`fn`, `const` or `}`"),
            })?);
        }
        Ok(items)
    }

    pub(super) fn ty(&mut self) -> Parsed<Type> {
        let start = self.span();
        let kind = self.nested(Self::type_kind)?;
        Ok(Type { kind, span: self.since(start) })
    }

    fn type_kind(&mut self) -> Parsed<TypeKind> {
        if self.eat_ampersand() {
            return Ok(TypeKind::Reference(self.eat(T::Mut), Box::new(self.ty()?)));
        }
        match self.peek() {
            T::Ident | T::SelfType => {
                let name = self.take_name();
                if let T::Operator(op @ (BinaryOp::Lt | BinaryOp::Shl)) = self.peek() {
                    let message = format!(
                        "`{}` after a type starts generic arguments, which are not part of Rx 2025",
                        op.symbol()
                    );
                    let error = self.errors.report(self.span(), message);
                    error.help("to compare or shift a cast, put the cast in parentheses");
                    return Err(super::Reported);
                }
                Ok(TypeKind::Named(name))
            }
            T::OpenParen if self.peek_ahead(1) == T::CloseParen => {
                self.at += 2;
                Ok(TypeKind::Unit)
            }
            T::OpenParen => self.fail("tuples and parenthesized types are not part of Rx 2025"),
            T::OpenBracket => {
                self.bump();
                let element = self.ty()?;
                if self.peek() == T::CloseBracket {
                    return self.fail("slices are not part of Rx: an array type needs a length");
                }
                self.expect(T::Semicolon)?;
                let length = self.expr()?;
                self.expect(T::CloseBracket)?;
                Ok(TypeKind::Array(Box::new(element), Box::new(length)))
            }
            _ => self.unexpected("a type"),
        }
    }

    pub(super) fn pattern(&mut self) -> Parsed<Pattern> {
        if self.eat_ampersand() {
            let mutable = self.eat(T::Mut);
            return Ok(Pattern::Reference(mutable, Box::new(self.nested(Self::pattern)?)));
        }
        if self.eat(T::Underscore) {
            return Ok(Pattern::Wildcard);
        }
        if self.peek() == T::OpenParen {
            return self.fail("tuples are not part of Rx");
        }
        let (by_reference, mutable) = (self.eat(T::Ref), self.eat(T::Mut));
        Ok(Pattern::Binding { by_reference, mutable, name: self.ident()? })
    }
}
