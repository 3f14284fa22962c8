//! What the syntax of a left side tells about the values that it can match. That spares the
//! matcher most rules, and a short compilation the elaboration of most built-in ones.

use super::lexer::TokenKind;
use super::names::Callee;
use super::parser::Expr;
use super::rewrite::Shape;
use super::rule::Kind;
use super::term::Head;
use crate::ir::Op;

/// A set of shapes, as bits numbered by `shape_index`.
pub(super) type Shapes = u64;

/// Each operator, the opaque, and four kinds of constant.
pub(super) const SHAPE_COUNT: usize = OPAQUE + 5;
const OPAQUE: usize = Op::ALL.len();
const CONSTANTS: Shapes = 0b1111 << (OPAQUE + 1);

#[inline]
pub(super) fn shape_index<V>(shape: &Shape<V>) -> usize {
    match *shape {
        Shape::Op(op, _) => op as usize,
        Shape::Opaque => OPAQUE,
        Shape::Const(small @ -1..=1) => OPAQUE + (2 + small) as usize,
        Shape::Const(_) => OPAQUE + 4,
    }
}

fn constant(number: i64) -> Shapes {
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
    /// `kind` is that of the rule's keyword.
    pub fn new(kind: Kind, left: &Expr) -> Outline {
        let (kind, pattern) = left.as_left_side(kind);
        let mut operands = [Shapes::MAX; 3];
        let mut args = pattern.args.iter().map(shapes);
        let mut next = || args.next().unwrap_or(Shapes::MAX);
        match Callee::named(pattern.token.text).filter(|_| !may_be_constant(pattern)) {
            Some(Callee::Plain(_)) => operands.fill_with(next),
            Some(Callee::Mirrored(_)) => (operands[1], operands[0]) = (next(), next()),
            Some(Callee::Neg) => (operands[0], operands[1]) = (constant(0), next()),
            Some(Callee::Not) => (operands[0], operands[1]) = (next(), constant(-1) | constant(1)),
            _ => {}
        }
        Outline { kind, root: shapes(pattern), operands }
    }
}

fn shapes(expr: &Expr) -> Shapes {
    let [first, ..] = &expr.args[..] else {
        return match expr.token.text {
            "true" => constant(1),
            "false" => constant(0),
            text if let Ok(number) = text.parse::<i32>() => constant(number.into()),
            _ if may_be_constant(expr) => CONSTANTS,
            _ => Shapes::MAX,
        };
    };
    let op = match Callee::named(expr.token.text) {
        Some(Callee::Plain(Head::Op(op)) | Callee::Mirrored(op)) => op,
        Some(Callee::Neg) => Op::Sub,
        Some(Callee::Not) => Op::Xor,
        Some(Callee::Ascription(_)) => return shapes(first),
        _ => return Shapes::MAX,
    };
    1 << op as usize | if may_be_constant(expr) { CONSTANTS } else { 0 }
}

/// A definition may ignore its arguments, so any call of one may be constant.
fn may_be_constant(expr: &Expr) -> bool {
    let text = expr.token.text;
    match expr.args.is_empty() {
        true if expr.token.kind == TokenKind::Number => true,
        true => text.starts_with(char::is_uppercase) || matches!(text, "true" | "false"),
        false => expr.args.iter().all(may_be_constant) || Callee::named(text).is_none(),
    }
}
