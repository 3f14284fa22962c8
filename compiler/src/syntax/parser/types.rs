//! Types, and all that stands in angle brackets or after `where`.

use super::{Parsed, Parser, Reported};
use crate::Edition;
use crate::syntax::TokenKind as T;
use crate::syntax::ast::*;

const OPEN_ANGLE: T = T::Operator(BinaryOp::Lt);

/// What stands in the angle brackets after a name.
#[derive(Default)]
pub(super) struct Arguments {
    pub lifetimes: Vec<Ident>,
    pub ty: Option<Box<Type>>,
}

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Parsed<Type> {
        let start = self.span();
        let ty = self.nested(Self::unplaced_type)?;
        Ok(Type { span: self.since(start), ..ty })
    }

    /// The type after `as`, where `<` is more likely meant as an operator.
    #[inline(never)]
    pub(super) fn cast_type(&mut self) -> Parsed<Box<Type>> {
        if let T::Operator(op @ (BinaryOp::Lt | BinaryOp::Shl)) = self.peek_ahead(1)
            && self.peek() == T::Ident
        {
            self.bump();
            let message = format!("`{}` after a type starts generic arguments", op.symbol());
            let error = self.errors.report(self.span(), message);
            error.help("to compare or shift a cast, put the cast in parentheses");
            return Err(Reported);
        }
        self.ty().map(Box::new)
    }

    fn unplaced_type(&mut self) -> Parsed<Type> {
        if self.eat_ampersand() {
            let lifetimes = self.lifetime().into_iter().collect();
            let kind = TypeKind::Reference(self.eat(T::Mut), Box::new(self.ty()?));
            return Ok(Type { lifetimes, ..Type::new(kind) });
        }
        match self.peek() {
            T::Ident | T::SelfType => self.named_type(),
            T::OpenParen if self.peek_ahead(1) == T::CloseParen => {
                self.at += 2;
                Ok(Type::new(TypeKind::Unit))
            }
            T::OpenParen => {
                self.only_in(Edition::E2026, "tuples and parenthesized types are")?;
                self.bump();
                let inner = self.ty()?;
                self.close_parenthesis().map(|()| inner)
            }
            T::OpenBracket => self.array_type().map(Type::new),
            _ => self.unexpected("a type"),
        }
    }

    #[inline(never)]
    fn named_type(&mut self) -> Parsed<Type> {
        let name = self.take_name();
        let Arguments { lifetimes, ty } =
            if self.peek() == OPEN_ANGLE { self.arguments()? } else { self.turbofish()? };
        Ok(match ty {
            Some(argument) => Type::new(TypeKind::Applied(name, argument)),
            None => Type { lifetimes, ..Type::new(TypeKind::Named(name)) },
        })
    }

    #[inline(never)]
    fn array_type(&mut self) -> Parsed<TypeKind> {
        self.bump();
        let element = Box::new(self.ty()?);
        if self.peek() == T::CloseBracket {
            return self.fail("slices are not part of Rx: an array type needs a length");
        }
        self.expect(T::Semicolon)?;
        Ok(TypeKind::Array(element, self.enclosed(T::CloseBracket)?))
    }

    /// Takes a lifetime, if there is one and the edition has them.
    pub(super) fn lifetime(&mut self) -> Option<Ident> {
        (self.peek() == T::Lifetime && self.edition == Edition::E2026).then(|| self.take_name())
    }

    /// `::<arguments>`, if that comes next.
    pub(super) fn turbofish(&mut self) -> Parsed<Arguments> {
        if self.peek() != T::PathSeparator || self.peek_ahead(1) != OPEN_ANGLE {
            return Ok(Arguments::default());
        }
        self.bump();
        self.arguments()
    }

    fn arguments(&mut self) -> Parsed<Arguments> {
        let mut arguments = Arguments::default();
        self.in_angle_brackets(|parser| {
            if arguments.ty.is_some() {
                return parser.fail("expected `>`: nothing takes more than one type argument");
            }
            match parser.lifetime() {
                Some(lifetime) => arguments.lifetimes.push(lifetime),
                None => arguments.ty = Some(Box::new(parser.ty()?)),
            }
            Ok(())
        })?;
        Ok(arguments)
    }

    /// The parameters of an item, as `Generics::parameters` holds them.
    pub(super) fn lifetime_parameters(&mut self) -> Parsed<String> {
        let (start, mut declares) = (self.span(), false);
        if self.peek() == OPEN_ANGLE {
            self.in_angle_brackets(|parser| {
                if !parser.eat(T::Lifetime) {
                    return parser.fail("only lifetimes can be generic parameters in Rx");
                }
                declares = true;
                parser.after(T::Colon, Self::bounds).map(drop)
            })?;
        }
        Ok(if declares { self.text_since(start) } else { String::new() })
    }

    /// A `where` clause as written, or nothing.
    pub(super) fn where_clause(&mut self) -> Parsed<String> {
        let start = self.span();
        if self.peek() != T::Where {
            return Ok(String::new());
        }
        self.only_in(Edition::E2026, "`where` is")?;
        self.bump();
        while !matches!(self.peek(), T::OpenBrace | T::Semicolon) {
            if !self.eat(T::Lifetime) {
                self.ty()?;
            }
            self.expect(T::Colon)?;
            self.bounds()?;
            if !self.eat(T::Comma) {
                break;
            }
        }
        Ok(self.text_since(start))
    }

    fn bounds(&mut self) -> Parsed<()> {
        while self.eat(T::Lifetime) && self.eat(T::Operator(BinaryOp::Add)) {}
        match self.peek() {
            T::Ident => self.fail("only lifetimes can be bounds in Rx"),
            _ => Ok(()),
        }
    }

    fn in_angle_brackets(
        &mut self,
        mut element: impl FnMut(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        self.only_in(Edition::E2026, "generics are")?;
        self.bump();
        let mut separated = true;
        while !self.eat_closing_angle() {
            if !separated {
                return self.unexpected("`,` or `>`");
            }
            element(self)?;
            separated = self.eat(T::Comma);
        }
        Ok(())
    }

    /// Takes `>`, or the start of `>>`, `>=` or `>>=`.
    fn eat_closing_angle(&mut self) -> bool {
        let token = &mut self.tokens[self.at];
        token.kind = match token.kind {
            T::Operator(BinaryOp::Shr) => T::Operator(BinaryOp::Gt),
            T::Operator(BinaryOp::Ge) => T::Equals,
            T::Compound(BinaryOp::Shr) => T::Operator(BinaryOp::Ge),
            _ => return self.eat(T::Operator(BinaryOp::Gt)),
        };
        token.span.start += 1;
        true
    }
}
