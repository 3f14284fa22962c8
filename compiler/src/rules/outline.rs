//! What the text of a left side tells about the values that it can match. That spares the matcher
//! most rules, and a short compilation the reading of most built-in ones.
//!
//! All this is `const`, so that the built-in rules are outlined when the compiler is built. The shapes
//! only choose which rules to try, so wrong ones could lose a rewrite but never make one.

use super::names::MIRRORED;
use super::rewrite::Shape;
use super::rule::Kind;
use crate::ir::Op;

/// A set of shapes, as bits numbered by `shape_index`.
pub(super) type Shapes = u64;

/// Each operator, the opaque, and four kinds of constant.
pub(super) const SHAPE_COUNT: usize = OPAQUE + 5;
const OPAQUE: usize = Op::ALL.len();
const CONSTANTS: Shapes = 0b1111 << (OPAQUE + 1);

#[inline]
pub(super) const fn shape_index<V>(shape: &Shape<V>) -> usize {
    match *shape {
        Shape::Op(op, _) => op as usize,
        Shape::Opaque => OPAQUE,
        Shape::Const(small @ -1..=1) => OPAQUE + (2 + small) as usize,
        Shape::Const(_) => OPAQUE + 4,
    }
}

const fn constant(number: i64) -> Shapes {
    1 << shape_index(&Shape::<()>::Const(number))
}

/// The shapes that a value and its operands must have if a rule is to match.
#[derive(Clone, Copy)]
pub(super) struct Outline {
    pub kind: Kind,
    pub root: Shapes,
    pub operands: [Shapes; 3],
}

impl Outline {
    pub const ANYTHING: Outline =
        Outline { kind: Kind::Simplify, root: Shapes::MAX, operands: [Shapes::MAX; 3] };

    /// `text` starts with a well-formed rule.
    pub const fn of(text: &[u8]) -> Outline {
        let mut scanner = Scanner { rest: text };
        let kind = match scanner.word() {
            b"emit" => Kind::Select,
            b"late" => Kind::Late,
            _ => Kind::Simplify,
        };
        while !scanner.eat(b':') {
            scanner.eat(b',');
            scanner.eat(b'!');
            scanner.word();
        }
        let (kind, Term { root, operands, .. }) = match (kind, scanner.condition()) {
            (Kind::Select, Some(condition)) => (Kind::Branch, condition),
            _ => (kind, scanner.term()),
        };
        Outline { kind, root, operands }
    }
}

#[derive(Clone, Copy)]
struct Term {
    root: Shapes,
    operands: [Shapes; 3],
    may_be_constant: bool,
}

impl Term {
    const ANYTHING: Term = Term::leaf(Shapes::MAX, true);

    const fn leaf(root: Shapes, may_be_constant: bool) -> Term {
        Term { root, operands: [Shapes::MAX; 3], may_be_constant }
    }

    const fn call(name: &[u8], [a, b, c]: [Term; 3]) -> Term {
        let may_be_constant = a.may_be_constant && b.may_be_constant && c.may_be_constant;
        let (op, operands) = match name {
            b"bool" | b"i32" | b"i64" => return Term::leaf(a.root, may_be_constant),
            b"neg" => (Op::Sub, [constant(0), a.root, c.root]),
            b"not" => (Op::Xor, [a.root, constant(-1) | constant(1), c.root]),
            _ => match operator(name) {
                Some((op, false)) => (op, [a.root, b.root, c.root]),
                Some((op, true)) => (op, [b.root, a.root, c.root]),
                // A definition may even ignore its arguments.
                None => return Term::ANYTHING,
            },
        };
        match may_be_constant {
            true => Term::leaf(1 << op as usize | CONSTANTS, true),
            false => Term { root: 1 << op as usize, operands, may_be_constant },
        }
    }
}

/// The operator of this name, and whether the name swaps its operands.
const fn operator(name: &[u8]) -> Option<(Op, bool)> {
    let (mut plain, mut mirrored) = (Op::ALL, MIRRORED.as_slice());
    while let [op, rest @ ..] = plain {
        if spells(name, op.name().as_bytes()) {
            return Some((*op, false));
        }
        plain = rest;
    }
    while let [(other, op), rest @ ..] = mirrored {
        if spells(name, other.as_bytes()) {
            return Some((*op, true));
        }
        mirrored = rest;
    }
    None
}

const fn spells(word: &[u8], name: &[u8]) -> bool {
    match (word, name) {
        ([a, word @ ..], [b, name @ ..]) => *a == *b && spells(word, name),
        _ => word.is_empty() && name.is_empty(),
    }
}

#[derive(Clone, Copy)]
struct Scanner<'a> {
    rest: &'a [u8],
}

impl<'a> Scanner<'a> {
    const fn skip_blanks(&mut self) {
        let mut in_comment = false;
        while let [first, rest @ ..] = self.rest {
            in_comment = *first == b'#' || in_comment && *first != b'\n';
            if !in_comment && !first.is_ascii_whitespace() {
                return;
            }
            self.rest = rest;
        }
    }

    const fn eat(&mut self, symbol: u8) -> bool {
        self.skip_blanks();
        match self.rest {
            [first, rest @ ..] if *first == symbol => self.rest = rest,
            _ => return false,
        }
        true
    }

    const fn word(&mut self) -> &'a [u8] {
        self.skip_blanks();
        let start = self.rest;
        while let [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.' | b'-', rest @ ..] =
            self.rest
        {
            self.rest = rest;
        }
        start.split_at(start.len() - self.rest.len()).0
    }

    /// That of `branch(CONDITION)`. With more arguments, the name is a definition's.
    const fn condition(mut self) -> Option<Term> {
        if !(matches!(self.word(), b"branch") && self.eat(b'(')) {
            return None;
        }
        let condition = self.term();
        if self.eat(b')') { Some(condition) } else { None }
    }

    const fn term(&mut self) -> Term {
        let name = self.word();
        if !self.eat(b'(') {
            return match name {
                b"0" | b"false" => Term::leaf(constant(0), true),
                b"1" | b"true" => Term::leaf(constant(1), true),
                b"-1" => Term::leaf(constant(-1), true),
                [b'A'..=b'Z' | b'0'..=b'9' | b'-', ..] => Term::leaf(CONSTANTS, true),
                _ => Term::leaf(Shapes::MAX, false),
            };
        }
        let (mut args, mut count) = ([Term::ANYTHING; 3], 0);
        while count == 0 || self.eat(b',') {
            // Only a definition has more than three, and nothing is concluded from those.
            args[count % 3] = self.term();
            count += 1;
        }
        self.eat(b')');
        Term::call(name, args)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shapes(rule: &str) -> (Shapes, [Shapes; 3]) {
        let Outline { root, operands, .. } = Outline::of(rule.as_bytes());
        (root, operands)
    }

    #[test]
    fn layout_and_qualifiers_change_nothing() {
        let expected = (1 << Op::Slt as usize, [constant(-1), 1 << Op::Add as usize, Shapes::MAX]);
        assert_eq!(shapes("rule r: sgt(add(x, y), -1) => x"), expected);
        let spread = "late rule r for i32, !m # a: sub(\r\n\t: sgt ( # 0,\n i32(add(x,y)) , -1)=>x";
        assert_eq!(shapes(spread), expected);
    }

    #[test]
    fn branch_with_two_arguments_is_a_definition() {
        assert_eq!(Outline::of(b"emit r: branch(eq(x, y)) => x").kind, Kind::Branch);
        assert_eq!(Outline::of(b"emit r: branch(x, y) => x").kind, Kind::Select);
    }

    #[test]
    fn what_may_be_a_constant_or_anything_is_not_narrowed() {
        let operands = |left: &str| shapes(&format!("rule r: add({left}) => x")).1;
        assert_eq!(operands("x, neg(C)")[1], 1 << Op::Sub as usize | CONSTANTS);
        assert_eq!(operands("x, 0x1")[1], CONSTANTS);
        assert_eq!(operands("own(a, b, c, d), x"), [Shapes::MAX; 3]);
    }
}
