//! The syntax of a rule file. Names mean nothing yet.

use super::error::{Checked, Mistake};
use super::lexer::{Lexer, Token, TokenKind};
use super::rule::Kind;
use crate::source::Span;

const MAX_DEPTH: u32 = 64;
const RULE_FORM: &str =
    "a rule reads `rule NAME: LEFT => RIGHT if GUARD`, and the guard is optional";

/// A name, a number or a call.
#[derive(Clone)]
pub(super) struct Expr<'a> {
    pub token: Token<'a>,
    pub args: Vec<Expr<'a>>,
    pub span: Span,
}

impl Expr<'_> {
    /// The kind of a rule that has this left side after the keyword of `kind`, and what it matches.
    pub fn as_left_side(&self, kind: Kind) -> (Kind, &Self) {
        match (kind, self.token.text, &self.args[..]) {
            (Kind::Select, "branch", [condition]) => (Kind::Branch, condition),
            _ => (kind, self),
        }
    }
}

/// `def NAME(PARAMS) = BODY`.
#[derive(Clone)]
pub(super) struct Definition<'a> {
    pub name: &'a str,
    pub params: Vec<&'a str>,
    pub body: Expr<'a>,
}

/// One word of a `for` list.
pub(super) struct Qualifier<'a> {
    pub negated: bool,
    pub token: Token<'a>,
}

pub(super) struct RuleSyntax<'a> {
    pub kind: Kind,
    pub name: Token<'a>,
    pub qualifiers: Vec<Qualifier<'a>>,
    pub left: Expr<'a>,
    pub bindings: Vec<(Token<'a>, Expr<'a>)>,
    pub right: Expr<'a>,
    pub guard: Option<Expr<'a>>,
    /// From the first keyword to the colon.
    pub heading: Span,
    pub span: Span,
}

pub(super) struct Parser<'a> {
    lexer: Lexer<'a>,
    next: Token<'a>,
    last: Span,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Checked<Parser<'a>> {
        Parser::at(text, 0, 1)
    }

    /// Starts at the byte `offset`, which is in this line.
    pub fn at(text: &'a str, offset: usize, line: u32) -> Checked<Parser<'a>> {
        let mut lexer = Lexer::new(text, offset, line);
        Ok(Parser { next: lexer.token()?, lexer, last: Span::default() })
    }

    /// The next rule, after adding the definitions that precede it.
    pub fn rule(&mut self, defined: &mut Vec<Definition<'a>>) -> Checked<Option<RuleSyntax<'a>>> {
        while let Some(definition) = self.definition()? {
            defined.push(definition);
        }
        if self.next.kind == TokenKind::End {
            return Ok(None);
        }
        let start = self.next.span;
        let (kind, name, qualifiers) = self.heading()?;
        let heading = start.to(self.last);
        let left = self.expr(0)?;
        let bindings = if self.eat("with")? { self.list(Self::binding)? } else { Vec::new() };
        self.expect("=>", RULE_FORM)?;
        let right = self.expr(0)?;
        let guard = if self.eat("if")? { Some(self.expr(0)?) } else { None };
        let span = start.to(self.last);
        Ok(Some(RuleSyntax { kind, name, qualifiers, left, bindings, right, guard, heading, span }))
    }

    fn heading(&mut self) -> Checked<(Kind, Token<'a>, Vec<Qualifier<'a>>)> {
        let kind = self.kind()?;
        let name = self.name("the name of the rule")?;
        let qualifiers = if self.eat("for")? { self.list(Self::qualifier)? } else { Vec::new() };
        self.expect(":", RULE_FORM)?;
        Ok((kind, name, qualifiers))
    }

    fn kind(&mut self) -> Checked<Kind> {
        if self.eat("emit")? {
            return Ok(Kind::Select);
        }
        let kind = if self.eat("late")? { Kind::Late } else { Kind::Simplify };
        if !self.eat("rule")? {
            return Err(self.unexpected("`rule`", self.next.span, RULE_FORM));
        }
        Ok(kind)
    }

    /// The definition that starts here, if one does.
    pub fn definition(&mut self) -> Checked<Option<Definition<'a>>> {
        if !self.eat("def")? {
            return Ok(None);
        }
        let form = "a definition reads `def NAME(a, b) = TERM`";
        let name = self.name("the name of the definition")?.text;
        self.expect("(", form)?;
        let params = self.list(|parser| Ok(parser.name("a parameter")?.text))?;
        self.expect(")", form)?;
        self.expect("=", form)?;
        Ok(Some(Definition { name, params, body: self.expr(0)? }))
    }

    fn qualifier(&mut self) -> Checked<Qualifier<'a>> {
        Ok(Qualifier { negated: self.eat("!")?, token: self.name("a type or a capability")? })
    }

    fn binding(&mut self) -> Checked<(Token<'a>, Expr<'a>)> {
        let name = self.name("a name for a term")?;
        self.expect("=", "terms are named as in `with a = TERM, b = TERM`")?;
        Ok((name, self.expr(0)?))
    }

    fn expr(&mut self, depth: u32) -> Checked<Expr<'a>> {
        if depth > MAX_DEPTH {
            let message = format!("terms nest at most {MAX_DEPTH} deep");
            return Err(self.next.span.mistake(message, "split the rule into smaller ones"));
        }
        let is_number = self.next.kind == TokenKind::Number;
        let token = if is_number { self.advance()? } else { self.name("a term")? };
        let mut args = Vec::new();
        if !is_number && self.eat("(")? {
            args = self.list(|parser| parser.expr(depth + 1))?;
            self.expect(")", "commas separate operands, and every `(` needs its `)`")?;
        }
        Ok(Expr { token, args, span: token.span.to(self.last) })
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Checked<T>) -> Checked<Vec<T>> {
        let mut items = Vec::with_capacity(2);
        loop {
            items.push(item(self)?);
            if !self.eat(",")? {
                return Ok(items);
            }
        }
    }

    fn name(&mut self, what: &str) -> Checked<Token<'a>> {
        let is_keyword =
            matches!(self.next.text, "rule" | "late" | "emit" | "def" | "for" | "with" | "if");
        if self.next.kind != TokenKind::Word || is_keyword {
            return Err(self.missing(what, RULE_FORM));
        }
        self.advance()
    }

    fn advance(&mut self) -> Checked<Token<'a>> {
        self.last = self.next.span;
        Ok(std::mem::replace(&mut self.next, self.lexer.token()?))
    }

    #[inline(always)]
    fn eat(&mut self, text: &str) -> Checked<bool> {
        let found = self.next.text == text;
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    #[inline(always)]
    fn expect(&mut self, text: &str, hint: &str) -> Checked<()> {
        if self.eat(text)? { Ok(()) } else { Err(self.missing(&format!("`{text}`"), hint)) }
    }

    /// Points at the end of the unfinished rule if the next one has begun.
    fn missing(&self, what: &str, hint: &str) -> Box<Mistake> {
        let ended = matches!(self.next.text, "" | "rule" | "late" | "emit" | "def");
        let end = Span { start: self.last.end, end: self.last.end };
        self.unexpected(what, if ended { end } else { self.next.span }, hint)
    }

    fn unexpected(&self, what: &str, span: Span, hint: &str) -> Box<Mistake> {
        let found = match self.next.kind {
            TokenKind::End => "the end of the file".to_owned(),
            _ => format!("`{}`", self.next.text),
        };
        span.mistake(format!("expected {what}, found {found}"), hint)
    }
}
