//! A recursive-descent parser. This file has its cursor, its errors and its depth limit.
//!
//! After an error it skips the rest of the statement or item and goes on. It bounds the height of
//! the tree, not only its own recursion, so every later stage may recurse freely.

mod expr;
mod import;
mod item;
mod types;

use super::ast::{Ast, BinaryOp, Ident, Span};
use super::{Token, TokenKind, tokenize};
use crate::Edition;
use crate::diagnostic::Diagnostics;
use crate::limits::MAX_DEPTH;

/// [`parse_as`] in the default edition.
pub fn parse(source: &str) -> Result<Ast, Diagnostics> {
    parse_as(source, Edition::default())
}

/// The syntax tree of `source`. A form that the edition lacks is an error.
pub fn parse_as(source: &str, edition: Edition) -> Result<Ast, Diagnostics> {
    let mut tokens = tokenize(source)?;
    let end = tokens.last().map_or(0, |last| last.span.end);
    tokens.push(Token { kind: TokenKind::End, span: Span { start: end, end } });
    let errors = Diagnostics::default();
    let mut parser = Parser {
        source,
        edition,
        tokens,
        at: 0,
        depth: 0,
        deepest: 0,
        in_condition: false,
        errors,
    };
    let mut ast = Ast { edition, ..Ast::default() };
    while parser.peek() != TokenKind::End {
        let start = parser.at;
        let parsed = match parser.peek() {
            TokenKind::Use => {
                parser.recovering(Parser::import).map(|text| ast.imports.extend(text))
            }
            _ => parser.recovering(Parser::item).map(|item| ast.items.extend(item)),
        };
        if parsed.is_err() {
            break;
        }
        // After a broken item, everything up to the next one is debris.
        while !parser.errors.is_empty()
            && parser.peek() != TokenKind::End
            && (parser.at == start || !parser.at_item())
        {
            parser.bump();
        }
    }
    parser.errors.or_ok(ast)
}

/// An error that is already in the list.
struct Reported;

type Parsed<T> = Result<T, Reported>;

struct Parser<'a> {
    source: &'a str,
    edition: Edition,
    tokens: Vec<Token>,
    at: usize,
    /// The level of the node being parsed.
    depth: u32,
    /// The level of the lowest leaf of that node so far.
    deepest: u32,
    /// Whether a brace after a name starts the body of an `if` or a `while`, not a struct literal.
    in_condition: bool,
    errors: Diagnostics,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> TokenKind {
        self.tokens[self.at].kind
    }

    fn peek_ahead(&self, distance: usize) -> TokenKind {
        self.tokens.get(self.at + distance).map_or(TokenKind::End, |token| token.kind)
    }

    fn span(&self) -> Span {
        self.tokens[self.at].span
    }

    fn text(&self) -> &'a str {
        &self.source[self.span().range()]
    }

    /// From `start` to the last token taken.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at - 1].span)
    }

    /// The text from `start` to the last token taken.
    fn text_since(&self, start: Span) -> String {
        self.source[self.since(start).range()].to_owned()
    }

    fn bump(&mut self) {
        self.at += 1;
    }

    fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.peek() == kind;
        self.at += usize::from(found);
        found
    }

    /// Takes `&`, or the first half of `&&`.
    fn eat_ampersand(&mut self) -> bool {
        let single = TokenKind::Operator(BinaryOp::BitAnd);
        let token = &mut self.tokens[self.at];
        if token.kind == TokenKind::Operator(BinaryOp::And) {
            token.kind = single;
            token.span.start += 1;
            return true;
        }
        self.eat(single)
    }

    fn expect(&mut self, kind: TokenKind) -> Parsed<()> {
        if self.eat(kind) { Ok(()) } else { self.unexpected(kind.describe()) }
    }

    fn ident(&mut self) -> Parsed<Ident> {
        match self.peek() {
            TokenKind::Ident => Ok(self.take_name()),
            _ => self.unexpected(TokenKind::Ident.describe()),
        }
    }

    fn take_name(&mut self) -> Ident {
        let name = Ident { text: self.text().to_owned(), span: self.span() };
        self.bump();
        name
    }

    /// Elements separated by commas, then `close`.
    fn list<T>(
        &mut self,
        close: TokenKind,
        mut element: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut elements = Vec::new();
        while !self.eat(close) {
            elements.push(element(self)?);
            if !self.eat(TokenKind::Comma) && self.peek() != close {
                return self.unexpected(&format!("`,` or {}", close.describe()));
            }
        }
        Ok(elements)
    }

    /// Fails unless this is `edition`. `forms_are` starts the message.
    fn only_in(&mut self, edition: Edition, forms_are: &str) -> Parsed<()> {
        if self.edition == edition {
            return Ok(());
        }
        self.fail(format!("{forms_are} not part of Rx {}", self.edition))
    }

    #[cold]
    fn fail<T>(&mut self, message: impl Into<String>) -> Parsed<T> {
        self.errors.report(self.span(), message);
        Err(Reported)
    }

    #[cold]
    fn unexpected<T>(&mut self, wanted: &str) -> Parsed<T> {
        let message = match (self.peek(), self.text()) {
            (TokenKind::Lifetime, _) if self.edition == Edition::E2025 => {
                "lifetimes and labels are not part of Rx 2025".into()
            }
            (TokenKind::Lifetime, _) if wanted == "an expression" => {
                "labels are not part of Rx".into()
            }
            (_, "..") => "ranges and `..` are not part of Rx".into(),
            (TokenKind::Foreign | TokenKind::For, text) => format!("`{text}` is not part of Rx"),
            (TokenKind::End, _) => format!("expected {wanted}, found the end of the file"),
            (TokenKind::Str, _) => format!("expected {wanted}, found a string"),
            (_, text) => format!("expected {wanted}, found `{text}`"),
        };
        let (span, previous) = (self.span(), self.tokens[self.at.saturating_sub(1)].span);
        let error = self.errors.report(span, message);
        let gap = self.source.get(previous.end as usize..span.start as usize);
        if wanted.starts_with("`;`") && gap.is_some_and(|gap| gap.contains('\n')) {
            error.related(Span { start: previous.end, ..previous }, "add `;` here");
        }
        Err(Reported)
    }

    /// Parses a child of the current node.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let siblings = std::mem::replace(&mut self.deepest, self.depth);
        self.depth += 1;
        let child = self.deepen().and_then(|()| parse(self));
        self.depth -= 1;
        self.deepest = self.deepest.max(siblings);
        child
    }

    /// Notes that all of the current node so far moves down a level.
    fn deepen(&mut self) -> Parsed<()> {
        self.deepest += 1;
        if self.deepest > MAX_DEPTH {
            return self.fail(format!("nesting is deeper than the limit of {MAX_DEPTH} levels"));
        }
        Ok(())
    }

    /// Parses a statement or an item, or skips it if it is broken. Fails when going on is useless.
    fn recovering<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        let start = self.at;
        match parse(self) {
            Ok(node) => Ok(Some(node)),
            Err(_) if self.errors.is_full() || self.deepest > MAX_DEPTH => Err(Reported),
            Err(_) => self.skip_broken(start).map(|()| None),
        }
    }

    /// Moves to the first end of a statement at or after the error.
    fn skip_broken(&mut self, start: usize) -> Parsed<()> {
        use TokenKind::*;
        let error = std::mem::replace(&mut self.at, start);
        let (mut braces, mut brackets) = (0, 0);
        loop {
            let kind = self.peek();
            match kind {
                End => return Err(Reported),
                CloseBrace if braces == 0 => return Ok(()),
                OpenBrace => braces += 1,
                CloseBrace => braces -= 1,
                OpenBracket => brackets += 1,
                CloseBracket => brackets -= 1,
                _ => {}
            }
            self.bump();
            let ends = match kind {
                Semicolon => brackets <= 0 || self.peek() == Let,
                CloseBrace => matches!(self.peek(), Let | If | While | Loop) || self.at_item(),
                _ => false,
            };
            if ends && braces == 0 && self.at > error {
                return Ok(());
            }
        }
    }
}
