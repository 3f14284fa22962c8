//! Items and patterns.

use super::{Parsed, Parser};
use crate::Edition;
use crate::syntax::TokenKind as T;
use crate::syntax::ast::*;

impl Parser<'_> {
    pub(super) fn at_item(&self) -> bool {
        matches!(
            self.peek(),
            T::Fn | T::Const | T::Struct | T::Enum | T::Trait | T::Impl | T::Pound | T::Use
        )
    }

    #[inline(never)]
    pub(super) fn item(&mut self) -> Parsed<Item> {
        self.nested(|parser| match parser.peek() {
            T::Const if parser.peek_ahead(1) != T::Fn => parser.constant().map(Item::Const),
            T::Fn | T::Const => parser.function().map(Item::Function),
            T::Struct | T::Pound => parser.structure().map(Item::Struct),
            T::Enum => parser.enumeration().map(Item::Enum),
            T::Trait => {
                parser.only_in(Edition::E2025, "traits are")?;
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
        self.ident()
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
        let is_const = self.peek() == T::Const;
        if is_const {
            self.only_in(Edition::E2025, "`const fn` is")?;
            self.bump();
        }
        let (name, parameters) = (self.heading()?, self.lifetime_parameters()?);
        self.expect(T::OpenParen)?;
        let receiver = self.receiver()?;
        let params = self.list(T::CloseParen, |parser| {
            Ok(Param { pattern: parser.pattern()?, ty: parser.annotation()? })
        })?;
        let result = self.after(T::Arrow, Self::ty)?;
        let generics = Generics { parameters, clause: self.where_clause()? };
        let body = if self.eat(T::Semicolon) { None } else { Some(self.block()?) };
        Ok(Function { is_const, name, generics, receiver, params, result, body })
    }

    fn receiver(&mut self) -> Parsed<Option<Receiver>> {
        let (start, span) = (self.at, self.span());
        let by_reference = self.eat(T::Operator(BinaryOp::BitAnd));
        let lifetime = if by_reference { self.lifetime() } else { None };
        let mutable = self.eat(T::Mut);
        if !self.eat(T::SelfValue) {
            self.at = start;
            return Ok(None);
        }
        if self.peek() == T::Colon {
            self.only_in(Edition::E2025, "a type on `self` is")?;
        }
        let ty = if by_reference { None } else { self.after(T::Colon, Self::ty)? };
        let span = self.since(span);
        if self.peek() != T::CloseParen {
            self.expect(T::Comma)?;
        }
        Ok(Some(Receiver { by_reference, lifetime, mutable, ty, span }))
    }

    fn constant(&mut self) -> Parsed<Const> {
        let (name, ty) = (self.heading()?, self.annotation()?);
        let value = self.after(T::Equals, Self::expr)?;
        self.expect(T::Semicolon)?;
        Ok(Const { name, ty, value })
    }

    /// The entries of all the attributes that come next.
    fn derives(&mut self) -> Parsed<Vec<Ident>> {
        let mut derives = Vec::new();
        while self.peek() == T::Pound {
            self.only_in(Edition::E2026, "attributes are")?;
            self.bump();
            if !self.eat(T::OpenBracket) || self.text() != "derive" {
                return self.fail("`#[derive(...)]` is the only attribute in Rx");
            }
            self.bump();
            self.expect(T::OpenParen)?;
            derives.extend(self.list(T::CloseParen, Self::ident)?);
            self.expect(T::CloseBracket)?;
        }
        Ok(derives)
    }

    fn structure(&mut self) -> Parsed<Struct> {
        let derives = self.derives()?;
        if self.peek() != T::Struct {
            return self.fail("only a struct can have `#[derive(...)]`");
        }
        let name = self.heading()?;
        let generics =
            Generics { parameters: self.lifetime_parameters()?, clause: self.where_clause()? };
        if self.peek() == T::Semicolon {
            self.only_in(Edition::E2025, "unit structs are")?;
            self.bump();
            return Ok(Struct { name, derives, generics, fields: None });
        }
        if self.peek() == T::OpenParen {
            return self.fail("tuple structs are not part of Rx");
        }
        self.expect(T::OpenBrace)?;
        let fields = self.list(T::CloseBrace, |parser| Ok((parser.ident()?, parser.annotation()?)));
        Ok(Struct { name, derives, generics, fields: Some(fields?) })
    }

    fn enumeration(&mut self) -> Parsed<Enum> {
        self.only_in(Edition::E2025, "enums are")?;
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
        let parameters = self.lifetime_parameters()?;
        let mut of_trait = None;
        if self.peek_ahead(1) == T::For {
            self.only_in(Edition::E2025, "traits are")?;
            of_trait = Some(self.ident()?);
            self.bump();
        }
        let target = self.ty()?;
        let generics = Generics { parameters, clause: self.where_clause()? };
        Ok(Impl { generics, of_trait, target, items: self.associated_items()? })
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

    pub(super) fn pattern(&mut self) -> Parsed<Pattern> {
        if matches!(self.text(), "&" | "&&" | "_" | "ref") {
            self.only_in(Edition::E2025, "patterns other than `name` and `mut name` are")?;
        }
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
