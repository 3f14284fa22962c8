//! Conditions.

use crate::build::{Builder, Want};
use crate::features::Feature;
use crate::model::{BinOp, Expr, Kind, Node, Ty};

pub(super) fn comparison(b: &mut Builder, _: Ty, depth: u32) -> Option<Expr> {
    let (ty, op) = (b.int_type(), b.choose.pick(&BinOp::COMPARISONS));
    let left = b.value(ty, depth);
    Some(left.op(op, if b.choose.chance(35) { b.constant(ty) } else { b.value(ty, depth) }))
}

/// Compares a value of a known range with a number at the very edge of that range.
pub(super) fn boundary(b: &mut Builder, _: Ty, _: u32) -> Option<Expr> {
    let (ty, arithmetic) = (b.int_type(), b.module.arithmetic);
    let mut value = b.leaf(ty);
    let sign = arithmetic.sign_bit(ty);
    let mut edge = arithmetic.wrap(ty, b.choose.pick(&[0, -1, sign, !sign]));
    for _ in 0..b.choose.between(1, 2) {
        let op = b.swarm.operators.pick(&mut b.choose);
        let operand = b.literal_operand(op, ty);
        let number = operand.as_literal()?;
        let largest_remainder = (op == BinOp::Rem).then(|| number.wrapping_sub(1));
        edge = largest_remainder.or(arithmetic.binary(op, ty, edge, number).ok()).unwrap_or(edge);
        value = value.op(op, operand);
    }
    let bound = arithmetic.wrap(ty, edge.wrapping_add(b.choose.pick(&[0, 1, -1])));
    Some(value.op_int(b.choose.pick(&BinOp::COMPARISONS), bound))
}

/// A test that goes both ways on most data.
pub(super) fn bit_test(b: &mut Builder, _: Ty, depth: u32) -> Option<Expr> {
    let ty = b.int_type();
    let value = b.counter().filter(|_| b.choose.chance(50)).unwrap_or_else(|| b.value(ty, depth));
    let part = if b.has(Feature::Division) && b.choose.chance(40) {
        value.op_int(BinOp::Rem, b.choose.between(2, 4).into())
    } else {
        value.op_int(BinOp::And, b.choose.pick(&[1, 2, 3, 4, 1 << 11, 1 << 30]))
    };
    Some(part.op_int(b.choose.pick(&[BinOp::Ne, BinOp::Eq]), 0))
}

pub(super) fn negation(b: &mut Builder, _: Ty, depth: u32) -> Option<Expr> {
    Some(b.value(Ty::BOOL, depth).unary(Node::Not))
}

pub(super) fn lazy(b: &mut Builder, _: Ty, depth: u32) -> Option<Expr> {
    let op = b.choose.pick(&[BinOp::LazyOr, BinOp::LazyAnd]);
    Some(side(b, depth).op(op, side(b, depth)))
}

pub(super) fn strict(b: &mut Builder, _: Ty, depth: u32) -> Option<Expr> {
    let comparison = b.choose.pick(&BinOp::COMPARISONS);
    let op = b.choose.pick(&[BinOp::And, BinOp::Or, BinOp::Xor, comparison]);
    Some(side(b, depth).op(op, side(b, depth)))
}

/// An operand of a logical operator. Leaves alone would mostly be literals.
fn side(b: &mut Builder, depth: u32) -> Expr {
    let compared = (depth == 0 && b.choose.chance(80)).then(|| comparison(b, Ty::BOOL, 0));
    compared.flatten().unwrap_or_else(|| b.value(Ty::BOOL, depth))
}

/// Two tests of one value.
pub(super) fn between(b: &mut Builder, _: Ty, _: u32) -> Option<Expr> {
    let ty = b.int_type();
    let value = b.leaf(ty);
    let mut test = || value.clone().op(b.choose.pick(&BinOp::COMPARISONS), b.literal(ty));
    let (first, second) = (test(), test());
    Some(first.op(b.choose.pick(&[BinOp::LazyAnd, BinOp::LazyOr]), second))
}

/// Compares enums or characters. Rust borrows enums to compare them, so both are leaves.
pub(super) fn other_comparison(b: &mut Builder, _: Ty, _: u32) -> Option<Expr> {
    let ty = b.type_where(|b, ty| {
        ty == Ty::CHAR || matches!(b.module.types.kind(ty), Kind::Enum { .. })
    })?;
    let ops: &[BinOp] = if ty == Ty::CHAR { &BinOp::COMPARISONS } else { &[BinOp::Ne, BinOp::Eq] };
    Some(b.leaf(ty).op(b.choose.pick(ops), b.leaf(ty)))
}

pub(super) fn through_references(b: &mut Builder, _: Ty, _: u32) -> Option<Expr> {
    let left = b.borrow_some(Want::Int, false, 0)?;
    let right = b.borrow_some(Want::Exactly(left.operands[0].ty), false, 0)?;
    Some(left.op(b.choose.pick(&BinOp::COMPARISONS), right))
}
