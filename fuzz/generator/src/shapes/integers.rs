//! Integer expressions.

use crate::build::{Access, Builder, Want};
use crate::features::Feature;
use crate::model::{BinOp, Expr, Node, Ty};

pub(super) fn binary(b: &mut Builder, ty: Ty, depth: u32) -> Option<Expr> {
    let op = b.swarm.operators.pick(&mut b.choose);
    let left = b.value(ty, depth);
    Some(left.op(op, b.right_operand(op, ty, depth)))
}

pub(super) fn constant_on_the_left(b: &mut Builder, ty: Ty, depth: u32) -> Option<Expr> {
    let op = b.swarm.operators.pick(&mut b.choose);
    Some(b.constant(ty).op(op, b.right_operand(op, ty, depth)))
}

pub(super) fn unary(b: &mut Builder, ty: Ty, depth: u32) -> Option<Expr> {
    let depends_on_width = ty == Ty::USIZE && b.module.arithmetic.has_unknown_width(ty);
    if ty.is_signed() && b.choose.chance(60) {
        Some(b.value(ty, depth).negated())
    } else {
        (b.has(Feature::BitNot) && !depends_on_width).then(|| b.value(ty, depth).unary(Node::Not))
    }
}

/// A cast, or two that narrow and widen again.
pub(super) fn conversion(b: &mut Builder, ty: Ty, depth: u32) -> Option<Expr> {
    let (from, through) = (b.int_type(), b.int_type());
    let value = b.value(from, depth + u32::from(depth == 0));
    Some(if b.choose.chance(30) { value.cast(through) } else { value }.cast(ty))
}

pub(super) fn from_boolean(b: &mut Builder, ty: Ty, depth: u32) -> Option<Expr> {
    let condition = b.value(Ty::BOOL, depth.max(1));
    b.as_integer(condition, ty)
}

pub(super) fn from_char(b: &mut Builder, ty: Ty, depth: u32) -> Option<Expr> {
    Some(b.value(Ty::CHAR, depth).cast(ty))
}

/// `counter * factor + offset`, which strength reduction acts on.
pub(super) fn affine(b: &mut Builder, ty: Ty, _: u32) -> Option<Expr> {
    let counter = b.counter()?.cast(ty);
    let factor = if b.choose.chance(70) { b.literal(ty) } else { b.leaf(ty) };
    Some(counter.op(BinOp::Mul, factor).op(BinOp::Add, b.leaf(ty)))
}

/// Extracts, extends or rotates bits.
pub(super) fn bit_field(b: &mut Builder, ty: Ty, _: u32) -> Option<Expr> {
    let (value, bits) = (b.leaf(ty), b.module.arithmetic.bits(ty));
    let (count, other) = (b.choose.between(1, bits - 1), b.choose.between(1, bits - 1));
    let by = |count: u32| Expr::literal(Ty::I32, count.into());
    Some(match b.choose.below(4) {
        0 => value.op(BinOp::Shr, by(count)).op_int(BinOp::And, !(-1 << other)),
        1 => value.op(BinOp::Shl, by(count)).op(BinOp::Shr, by(count)),
        2 => value.op(BinOp::Shl, by(count)).op(BinOp::Shr, by(other)),
        _ => value
            .clone()
            .op(BinOp::Shl, by(count))
            .op(BinOp::Or, value.op(BinOp::Shr, by(bits - count))),
    })
}

/// A minimum, a maximum or an absolute value, or something close to one.
pub(super) fn extreme(b: &mut Builder, ty: Ty, _: u32) -> Option<Expr> {
    let (first, op) = (b.leaf(ty), b.choose.pick(&BinOp::COMPARISONS));
    if ty.is_signed() && b.choose.chance(30) {
        return Some(first.clone().op_int(op, 0).select(first.clone().negated(), first));
    }
    let second = b.leaf(ty);
    Some(first.clone().op(op, second.clone()).select(first, second))
}

pub(super) fn length(b: &mut Builder, ty: Ty, _: u32) -> Option<Expr> {
    let want = if b.has(Feature::Strings) { Want::Exactly(Ty::STRING) } else { Want::Array };
    Some(b.place(want, Access::Read, 0)?.length().cast(ty))
}

pub(super) fn input(b: &mut Builder, ty: Ty, _: u32) -> Option<Expr> {
    b.may_do_io().then(|| {
        let values = [b.number(ty), b.number(ty)];
        b.input(ty, &values)
    })
}

/// `value`, after an effect that shows whether and when it was evaluated.
pub(super) fn noisy(b: &mut Builder, value: Expr) -> Option<Expr> {
    b.has(Feature::BlockValues).then(|| {
        let (mut effect, mark) = (Vec::new(), b.choose.between(1, 99));
        b.emit(&mut effect, Expr::literal(Ty::I32, mark.into()));
        value.after(effect)
    })
}

/// An operand whose effect must stay although algebra needs no value from it: `f() * 0`.
pub(super) fn irrelevant_effect(b: &mut Builder, ty: Ty, depth: u32) -> Option<Expr> {
    let operand = match b.choose.below(3) {
        0 => b.call(ty, 0, false),
        1 => input(b, ty, depth),
        _ => None,
    };
    let leaf = b.leaf(ty);
    let operand = operand.or_else(|| noisy(b, leaf))?;
    let op = b.choose.pick(&[BinOp::Mul, BinOp::And, BinOp::Sub, BinOp::Xor]);
    Some(match op {
        BinOp::Sub | BinOp::Xor => operand.clone().op(op, operand),
        _ if b.choose.chance(50) => operand.op_int(op, 0),
        _ => Expr::literal(ty, 0).op(op, operand),
    })
}

/// `x + { x = ..; y } - x`, or the same with a call that borrows `x`.
pub(super) fn read_beside_write(b: &mut Builder, ty: Ty, _: u32) -> Option<Expr> {
    let place = b.place(Want::Exactly(ty), Access::Write, 0)?;
    let writer = if b.choose.chance(50) { super::memory::bump(b, place.clone()) } else { None };
    let writer = writer.or_else(|| {
        b.has(Feature::BlockValues).then(|| {
            let change = place.clone().assign(b.value(ty, 1));
            b.leaf(ty).after(vec![change])
        })
    })?;
    let op = b.choose.pick(&[BinOp::Add, BinOp::Sub, BinOp::Xor]);
    Some(match b.choose.below(3) {
        0 => place.op(op, writer),
        1 => writer.op(op, place),
        _ => place.clone().op(BinOp::Add, writer).op(BinOp::Sub, place),
    })
}

pub(super) fn through_reference(b: &mut Builder, ty: Ty, _: u32) -> Option<Expr> {
    let reference = b.borrow_some(Want::Exactly(ty), false, 0)?;
    let op = b.choose.pick(&[BinOp::Add, BinOp::Mul, BinOp::Xor, BinOp::And]);
    let other = b.leaf(ty);
    let operands =
        if b.choose.chance(50) { vec![reference, other] } else { vec![other, reference] };
    Some(Expr::new(Node::Binary(op), ty, operands))
}
