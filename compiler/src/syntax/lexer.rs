//! Text to tokens in one pass: the first byte of a token picks its scanner.
//!
//! The lexer finds where a literal ends; `literal` works out its value.

use super::ast::BinaryOp;
use super::{Token, TokenKind};
use crate::diagnostic::Diagnostics;
use crate::limits::MAX_SOURCE_BYTES;
use crate::source::Span;

/// The tokens of `source`, without comments and white space.
pub fn tokenize(source: &str) -> Result<Vec<Token>, Diagnostics> {
    let mut errors = Diagnostics::default();
    if source.len() > MAX_SOURCE_BYTES {
        let message = format!("the source is larger than the limit of {MAX_SOURCE_BYTES} bytes");
        errors.report(Span::default(), message);
        return Err(errors);
    }
    let mut tokens = Vec::with_capacity(source.len() / 4);
    let at = source.len() - source.strip_prefix('\u{feff}').unwrap_or(source).len();
    let mut lexer = Lexer { source, at };
    while lexer.at < source.len() && !errors.is_full() {
        let start = lexer.at;
        let scanned = lexer.scan();
        let span = Span { start: start as u32, end: lexer.at as u32 };
        match scanned {
            Ok(Some(kind)) => tokens.push(Token { kind, span }),
            Ok(None) => {}
            Err(message) => {
                let first_line = source[span.range()].lines().next().unwrap_or_default();
                errors.report(Span { end: span.start + first_line.len() as u32, ..span }, message);
            }
        }
    }
    errors.or_ok(tokens)
}

/// A token, nothing for white space and comments, or what is wrong.
type Scanned = Result<Option<TokenKind>, &'static str>;

struct Lexer<'a> {
    source: &'a str,
    at: usize,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.source.as_bytes()[self.at..]
    }

    fn skip_while(&mut self, accept: impl Fn(u8) -> bool) -> usize {
        let count = self.rest().iter().take_while(|&&byte| accept(byte)).count();
        self.at += count;
        count
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.rest().first() == Some(&byte);
        self.at += usize::from(found);
        found
    }

    fn scan(&mut self) -> Scanned {
        match self.rest() {
            [b' ' | b'\t'..=b'\r', ..] => {
                self.skip_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r'));
                Ok(None)
            }
            [b'/', b'/', ..] => {
                self.skip_while(|byte| byte != b'\n');
                Ok(None)
            }
            [b'/', b'*', ..] => self.block_comment(),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => self.word(),
            [b'0'..=b'9', ..] => self.number(),
            [b'"', ..] => self.string(TokenKind::Str),
            [b'\'', ..] => self.character(TokenKind::Char),
            _ => self.mark(),
        }
    }

    fn block_comment(&mut self) -> Scanned {
        let mut depth = 0;
        loop {
            let (change, width) = match self.rest() {
                [b'/', b'*', ..] => (1, 2),
                [b'*', b'/', ..] => (-1, 2),
                [] => return Err("unterminated block comment"),
                _ => (0, 1),
            };
            self.at += width;
            depth += change;
            if depth == 0 {
                return Ok(None);
            }
        }
    }

    fn word(&mut self) -> Scanned {
        let start = self.at;
        self.skip_while(is_word_byte);
        let word = &self.source[start..self.at];
        match (self.rest().first(), word) {
            (Some(b'"'), "b") => self.string(TokenKind::Bytes),
            (Some(b'"'), "c") => self.string(TokenKind::CStr),
            (Some(b'\''), "b") => self.character(TokenKind::Bytes),
            (Some(b'"' | b'#'), "r") => self.raw_string(TokenKind::Str),
            (Some(b'"' | b'#'), "br") => self.raw_string(TokenKind::Bytes),
            (Some(b'"' | b'#'), "cr") => self.raw_string(TokenKind::CStr),
            _ => Ok(Some(TokenKind::of_word(word))),
        }
    }

    fn number(&mut self) -> Scanned {
        self.skip_while(is_word_byte);
        if let [b'.', b'0'..=b'9', ..] = self.rest() {
            self.at += 1;
            self.skip_while(is_word_byte);
            return Err("floating-point numbers are not part of Rx");
        }
        Ok(Some(TokenKind::Int))
    }

    fn string(&mut self, kind: TokenKind) -> Scanned {
        self.at += 1;
        loop {
            self.skip_while(|byte| byte != b'"' && byte != b'\\');
            if self.eat(b'"') {
                return Ok(Some(kind));
            }
            if !self.eat(b'\\') {
                return Err("unterminated string");
            }
            let _ = self.eat(b'"') || self.eat(b'\\');
        }
    }

    fn raw_string(&mut self, kind: TokenKind) -> Scanned {
        let hashes = self.skip_while(|byte| byte == b'#');
        if !self.eat(b'"') {
            return Err("raw identifiers are not part of Rx");
        }
        loop {
            self.skip_while(|byte| byte != b'"');
            if !self.eat(b'"') {
                return Err("unterminated raw string");
            }
            if (0..hashes).all(|_| self.eat(b'#')) {
                return Ok(Some(kind));
            }
        }
    }

    fn character(&mut self, kind: TokenKind) -> Scanned {
        self.at += 1;
        let may_be_lifetime = kind == TokenKind::Char && !matches!(self.rest(), [b'0'..=b'9', ..]);
        let word = self.skip_while(is_word_byte);
        if word == 0 {
            let _ = self.eat(b'\\') && self.eat(b'\'');
            self.skip_while(|byte| byte != b'\'' && byte != b'\n');
        }
        match self.eat(b'\'') {
            true => Ok(Some(kind)),
            false if word > 0 && may_be_lifetime => Ok(Some(TokenKind::Lifetime)),
            false => Err("unterminated character literal"),
        }
    }

    /// The operator, or its assigning form if `=` follows.
    fn operator(&mut self, op: BinaryOp) -> TokenKind {
        if self.eat(b'=') { TokenKind::Compound(op) } else { TokenKind::Operator(op) }
    }

    fn mark(&mut self) -> Scanned {
        use {BinaryOp::*, TokenKind::*};
        let first = self.rest()[0];
        self.at += 1;
        Ok(Some(match first {
            b'(' => OpenParen,
            b')' => CloseParen,
            b'[' => OpenBracket,
            b']' => CloseBracket,
            b'{' => OpenBrace,
            b'}' => CloseBrace,
            b',' => Comma,
            b';' => Semicolon,
            b':' if self.eat(b':') => PathSeparator,
            b':' => Colon,
            b'.' if self.eat(b'.') => Foreign,
            b'.' => Dot,
            b'=' if self.eat(b'=') => Operator(Eq),
            b'=' if self.eat(b'>') => Foreign,
            b'=' => Equals,
            b'!' if self.eat(b'=') => Operator(Ne),
            b'!' => Bang,
            b'-' if self.eat(b'>') => Arrow,
            b'&' if self.eat(b'&') => Operator(And),
            b'|' if self.eat(b'|') => Operator(Or),
            b'<' if self.eat(b'<') => self.operator(Shl),
            b'>' if self.eat(b'>') => self.operator(Shr),
            b'<' => Operator(if self.eat(b'=') { Le } else { Lt }),
            b'>' => Operator(if self.eat(b'=') { Ge } else { Gt }),
            b'+' => self.operator(Add),
            b'-' => self.operator(Sub),
            b'*' => self.operator(Mul),
            b'/' => self.operator(Div),
            b'%' => self.operator(Rem),
            b'&' => self.operator(BitAnd),
            b'|' => self.operator(BitOr),
            b'^' => self.operator(BitXor),
            b'#' => Pound,
            b'?' | b'@' | b'$' | b'~' => Foreign,
            0x80.. => {
                self.skip_while(|byte| !byte.is_ascii());
                return Err("non-ASCII text is allowed only in comments and literals");
            }
            _ => return Err("unknown start of token"),
        }))
    }
}
