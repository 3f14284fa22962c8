//! The values of literal tokens.

use super::TokenKind;
use super::ast::{IntType, Literal};
use std::num::IntErrorKind;
use std::str::Chars;

/// The value of a literal token with this text, or what is wrong with it.
pub(super) fn decode(kind: TokenKind, text: &str) -> Result<Literal, String> {
    match kind {
        TokenKind::Int => integer(text),
        TokenKind::Char => character(&text[1..text.len() - 1]).map(Literal::Char),
        TokenKind::Str => string(text).map(Literal::Str),
        TokenKind::CStr => Ok(Literal::CStr(text.to_owned())),
        TokenKind::Bytes => Ok(Literal::Bytes(text.to_owned())),
        _ => Ok(Literal::Bool(kind == TokenKind::True)),
    }
}

fn integer(text: &str) -> Result<Literal, String> {
    let (radix, rest) = match text.split_at_checked(2) {
        Some(("0x", rest)) => (16, rest),
        Some(("0o", rest)) => (8, rest),
        Some(("0b", rest)) => (2, rest),
        _ => (10, text),
    };
    let is_digit = |c: char| c == '_' || c.is_digit(radix.max(10));
    let (digits, suffix) = rest.split_at(rest.find(|c| !is_digit(c)).unwrap_or(rest.len()));
    let ty = IntType::ALL.into_iter().find(|ty| ty.name() == suffix);
    if ty.is_none() && !suffix.is_empty() {
        return Err(format!("invalid suffix `{suffix}`: Rx has `i32`, `u32`, `isize` and `usize`"));
    }
    let without_separators = |_| u64::from_str_radix(&digits.replace('_', ""), radix);
    match u64::from_str_radix(digits, radix).or_else(without_separators) {
        Ok(value) => Ok(Literal::Int(value, ty)),
        Err(error) => Err(match error.kind() {
            IntErrorKind::PosOverflow => "integer literal is too large".into(),
            IntErrorKind::Empty => "no valid digits found for number".into(),
            _ => format!("invalid digit for a base {radix} literal"),
        }),
    }
}

fn character(body: &str) -> Result<char, String> {
    let mut chars = body.chars();
    let value = match chars.next() {
        Some('\\') => escape(&mut chars)?,
        Some('\t' | '\r') => return Err("this character must be written as an escape".into()),
        Some(plain) => plain,
        None => return Err("empty character literal".into()),
    };
    match chars.next() {
        None => Ok(value),
        Some(_) => Err("a character literal may only contain one code point".into()),
    }
}

fn string(text: &str) -> Result<String, String> {
    let quoted = text.trim_start_matches('r').trim_matches('#');
    let body = quoted[1..quoted.len() - 1].replace("\r\n", "\n");
    if text.starts_with('r') {
        return Ok(body);
    }
    let mut value = String::new();
    let mut chars = body.chars();
    while let Some(next) = chars.next() {
        match next {
            '\\' if chars.as_str().starts_with('\n') => {
                chars = chars.as_str().trim_ascii_start().chars();
            }
            '\\' => value.push(escape(&mut chars)?),
            plain => value.push(plain),
        }
    }
    Ok(value)
}

/// Reads what follows a backslash.
fn escape(chars: &mut Chars) -> Result<char, String> {
    let code = |digits: &str| {
        let valid = digits.starts_with(|c: char| c.is_ascii_hexdigit());
        let digits = Some(digits.replace('_', "")).filter(|digits| valid && digits.len() <= 6)?;
        char::from_u32(u32::from_str_radix(&digits, 16).ok()?)
    };
    let letter = chars.next().unwrap_or_default();
    let mut rest = chars.as_str();
    let value = match letter {
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        '0' => Some('\0'),
        '\\' | '\'' | '"' => Some(letter),
        'x' => rest.split_at_checked(2).and_then(|(digits, after)| {
            rest = after;
            code(digits).filter(|value| value.is_ascii() && !digits.contains('_'))
        }),
        'u' => rest.split_once('}').and_then(|(digits, after)| {
            rest = after;
            code(digits.strip_prefix('{')?)
        }),
        _ => None,
    };
    *chars = rest.chars();
    value.ok_or_else(|| format!("invalid escape `\\{}`", letter.escape_debug()))
}
