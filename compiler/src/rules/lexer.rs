//! The tokens of a rule file. Line ends are white space, and `#` starts a comment.

use super::error::Checked;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TokenKind {
    Word,
    Number,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub span: Span,
    pub line: u32,
}

pub(super) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    line: u32,
}

impl<'a> Lexer<'a> {
    /// Starts at the byte `at`, which is in this line.
    pub fn new(text: &'a str, at: usize, line: u32) -> Lexer<'a> {
        Lexer { text, at, line }
    }

    pub fn token(&mut self) -> Checked<Token<'a>> {
        self.skip_blanks();
        let start = self.at;
        let rest = &self.text.as_bytes()[start..];
        let in_word =
            |byte: &u8| matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.');
        let word =
            || 1 + rest[1..].iter().position(|byte| !in_word(byte)).unwrap_or(rest.len() - 1);
        let (kind, length) = match rest {
            [] => (TokenKind::End, 0),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => (TokenKind::Word, word()),
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => (TokenKind::Number, word()),
            [b'=', b'>', ..] => (TokenKind::Symbol, 2),
            [b'(' | b')' | b',' | b':' | b'=' | b'!', ..] => (TokenKind::Symbol, 1),
            _ => return self.stray_character(),
        };
        self.at += length;
        let span = Span { start: start as u32, end: self.at as u32 };
        Ok(Token { kind, text: &self.text[start..self.at], span, line: self.line })
    }

    fn skip_blanks(&mut self) {
        while let Some(&byte) = self.text.as_bytes().get(self.at) {
            let rest = || &self.text[self.at..];
            match byte {
                b'#' => self.at += rest().find('\n').unwrap_or(rest().len()),
                _ if byte.is_ascii_whitespace() => self.at += 1,
                _ => break,
            }
            self.line += u32::from(byte == b'\n');
        }
    }

    fn stray_character(&self) -> Checked<Token<'a>> {
        let stray = self.text[self.at..].chars().next().unwrap_or_default();
        let span = Span { start: self.at as u32, end: (self.at + stray.len_utf8()) as u32 };
        let hint = match stray {
            '-' if self.text[self.at..].starts_with("->") => "the arrow of a rule is `=>`",
            '/' => "a comment starts with `#`, and a quotient is `sdiv(x, y)` or `udiv(x, y)`",
            ';' => "nothing ends a rule but the start of the next",
            '+' | '-' | '*' | '%' | '&' | '|' | '^' | '<' | '>' | '~' => {
                "operators are written as calls, such as `add(x, 1)` and `slt(x, y)`"
            }
            _ => "outside comments, a rule file holds only ASCII names, numbers and punctuation",
        };
        Err(span.mistake(format!("unexpected character {stray:?}"), hint))
    }
}
