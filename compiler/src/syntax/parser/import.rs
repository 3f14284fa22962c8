//! `use` declarations, which are checked for their form and mean nothing.

use super::{Parsed, Parser};
use crate::Edition;
use crate::syntax::TokenKind as T;
use crate::syntax::ast::BinaryOp;

impl Parser<'_> {
    /// The declaration as written.
    pub(super) fn import(&mut self) -> Parsed<String> {
        let start = self.span();
        self.only_in(Edition::E2026, "`use` is")?;
        self.bump();
        self.use_tree()?;
        self.expect(T::Semicolon)?;
        Ok(self.text_since(start))
    }

    fn use_tree(&mut self) -> Parsed<()> {
        self.eat(T::PathSeparator);
        loop {
            if self.eat(T::Operator(BinaryOp::Mul)) {
                return Ok(());
            }
            if self.eat(T::OpenBrace) {
                return self.list(T::CloseBrace, |parser| parser.nested(Self::use_tree)).map(drop);
            }
            match self.text() {
                "self" | "Self" | "super" | "crate" => self.bump(),
                _ => self.expect(T::Ident)?,
            }
            if !self.eat(T::PathSeparator) {
                break;
            }
        }
        if self.eat(T::As) && !self.eat(T::Underscore) {
            self.expect(T::Ident)?;
        }
        Ok(())
    }
}
