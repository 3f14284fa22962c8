//! One line of IR text, read token by token.

use crate::ir::Type;

/// Text that is not IR.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}\n{excerpt}")]
pub struct ParseError {
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
    /// What is wrong.
    pub message: String,
    /// The line, and a caret under it.
    excerpt: String,
}

pub(super) type Parsed<T> = Result<T, ParseError>;

/// How many characters an error shows on each side of its caret.
const EXCERPT_REACH: usize = 80;

/// A position in a line, always at the start of a token or at the end.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    number: usize,
    text: &'a str,
    rest: &'a str,
    /// The start of `rest`.
    token: &'a str,
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '@')
}

impl<'a> Line<'a> {
    pub(super) fn new(number: usize, text: &'a str) -> Self {
        Line { number, text, rest: "", token: "" }.at(text)
    }

    fn at(self, rest: &'a str) -> Self {
        let rest = rest.trim_start();
        let length = match rest.chars().next() {
            None | Some(';') => 0,
            Some(_) if rest.starts_with("//") => 0,
            Some(_) if rest.starts_with("->") => 2,
            Some(first) if !is_word_character(first) => first.len_utf8(),
            Some(_) => rest.find(|c| !is_word_character(c)).unwrap_or(rest.len()),
        };
        Line { rest, token: &rest[..length], ..self }
    }

    /// An error at the next token.
    pub(super) fn error(&self, message: impl Into<String>) -> ParseError {
        let before = self.text[..self.text.len() - self.rest.len()].chars().count();
        let hidden = before.saturating_sub(EXCERPT_REACH);
        let shown = self.text.chars().skip(hidden).take(2 * EXCERPT_REACH);
        let shown: String = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
        let excerpt = format!("  | {shown}\n  | {}^", " ".repeat(before - hidden));
        ParseError { line: self.number, column: before + 1, message: message.into(), excerpt }
    }

    pub(super) fn expected(&self, what: &str) -> ParseError {
        match self.peek() {
            "" => self.error(format!("expected {what}, found the end of the line")),
            found => self.error(format!("expected {what}, found `{found}`")),
        }
    }

    /// The next token: a word, `->`, or one other character. Empty at the end or at a comment.
    pub(super) fn peek(&self) -> &'a str {
        self.token
    }

    pub(super) fn take(&mut self) -> &'a str {
        let token = self.peek();
        *self = self.at(&self.rest[token.len()..]);
        token
    }

    pub(super) fn at_end(&self) -> bool {
        self.peek().is_empty()
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        if found {
            self.take();
        }
        found
    }

    pub(super) fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub(super) fn finish(&self) -> Parsed<()> {
        if self.at_end() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    /// The next token, if `meaning` has one for it.
    pub(super) fn token<T>(
        &mut self,
        what: &str,
        meaning: impl FnOnce(&'a str) -> Option<T>,
    ) -> Parsed<T> {
        let meant = meaning(self.peek()).ok_or_else(|| self.expected(what))?;
        self.take();
        Ok(meant)
    }

    pub(super) fn word(&mut self, what: &str) -> Parsed<&'a str> {
        self.token(what, |token| token.starts_with(is_word_character).then_some(token))
    }

    pub(super) fn number(&mut self) -> Parsed<u32> {
        self.token("a number below 2^32", |token| token.parse().ok())
    }

    /// `, name 12`.
    pub(super) fn attribute(&mut self, name: &str) -> Parsed<u32> {
        self.expect(",")?;
        self.expect(name)?;
        self.number()
    }

    pub(super) fn ty(&mut self) -> Parsed<Type> {
        let types = [Type::Bool, Type::I32, Type::I64, Type::Ptr];
        self.token("a type", |token| types.into_iter().find(|ty| ty.name() == token))
    }

    /// A constant, if one comes next. An integer may be written signed or unsigned.
    pub(super) fn literal(&mut self) -> Parsed<Option<(Type, i64)>> {
        let start = *self;
        let constant = match self.peek() {
            "true" => (Type::Bool, 1),
            "false" => (Type::Bool, 0),
            "null" => (Type::Ptr, 0),
            token if token.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => {
                let sign = if self.eat("-") { -1 } else { 1 };
                let wanted = "an integer that fits its suffix, such as `5i32` or `-1i64`";
                integer(sign, self.peek()).ok_or_else(|| start.expected(wanted))?
            }
            _ => return Ok(None),
        };
        self.take();
        Ok(Some(constant))
    }

    /// A quoted string with the escapes of `escape_ascii`.
    pub(super) fn string(&mut self) -> Parsed<Vec<u8>> {
        let mut rest = self.rest.strip_prefix('"').ok_or_else(|| self.expected("a string"))?;
        let mut bytes = Vec::new();
        loop {
            let plain = rest.find(['"', '\\']).ok_or_else(|| self.error("unterminated string"))?;
            bytes.extend_from_slice(&rest.as_bytes()[..plain]);
            rest = &rest[plain..];
            if let Some(after) = rest.strip_prefix('"') {
                *self = self.at(after);
                return Ok(bytes);
            }
            let unknown = || Line { rest, ..*self }.error("unknown escape");
            let (byte, length) = escape(rest).ok_or_else(unknown)?;
            bytes.push(byte);
            rest = &rest[length..];
        }
    }

    /// Items with commas between them, up to and including `close`, which is empty for the end.
    pub(super) fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                let or_close =
                    if close.is_empty() { String::new() } else { format!(" or `{close}`") };
                return Err(self.expected(&format!("`,`{or_close}")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}

fn integer(sign: i128, token: &str) -> Option<(Type, i64)> {
    let ty = [Type::I32, Type::I64].into_iter().find(|ty| token.ends_with(ty.name()))?;
    let digits = token.strip_suffix(ty.name())?;
    let magnitude = match digits.strip_prefix("0x") {
        Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16),
        None => digits.parse(),
    };
    let number = sign * i128::from(magnitude.ok()?);
    let range = i128::from(ty.min_value())..=i128::from(ty.unsigned(-1));
    range.contains(&number).then(|| (ty, ty.wrap(number as i64)))
}

/// The byte and the length of the escape that `text` starts with.
fn escape(text: &str) -> Option<(u8, usize)> {
    Some(match *text.as_bytes().get(1)? {
        b'n' => (b'\n', 2),
        b'r' => (b'\r', 2),
        b't' => (b'\t', 2),
        b'x' => (u8::from_str_radix(text.get(2..4)?, 16).ok()?, 4),
        byte @ (b'\\' | b'"' | b'\'') => (byte, 2),
        _ => return None,
    })
}
