//! Programs at sizes where encodings, frames and recursion give out.

use super::loop_header::Header;
use crate::build::{Builder, Signature, Want};
use crate::features::Feature;
use crate::model::{BinOp, Expr, Node, Ty};

/// Adds one stress shape. It does not count towards the program's size.
pub(super) fn any(b: &mut Builder, out: &mut Vec<Expr>) {
    let has_arrays = b.has(Feature::Arrays) && b.has(Feature::Loops);
    match b.choose.below(9) {
        0 | 1 if b.has(Feature::Functions) => many_parameters(b, out),
        2 | 3 if has_arrays => large_array(b, out),
        4 if has_arrays => huge_frame(b, out),
        5 if b.has(Feature::Loops) => long_branch(b, out),
        6 => deep_nesting(b, out),
        7 => long_chain(b, out),
        _ => {
            let count = b.choose.between(40, 120);
            super::calls::live_across_call(b, out, count);
        }
    }
}

/// Past 256 parameters on RV64, and 512 on RV32, stack arguments leave the 12-bit range.
fn many_parameters(b: &mut Builder, out: &mut Vec<Expr>) {
    let count = b.choose.pick(&[17, 40, 100, 280, 540]);
    let arguments: Vec<Expr> = (0..count)
        .map(|_| {
            let ty = b.int_type();
            b.leaf(ty)
        })
        .collect();
    let params = arguments.iter().map(|argument| argument.ty).collect();
    let function = b.define(Signature::new(params, Ty::I32, true), |b, params| {
        let mut out = Vec::new();
        b.observe(&mut out, params[params.len() - 1].get());
        let ops = [BinOp::Add, BinOp::Xor, BinOp::Sub].into_iter().cycle();
        let terms = params.iter().map(|param| param.get().cast(Ty::I32)).zip(ops);
        let total = terms.fold(Expr::literal(Ty::I32, 0), |total, (term, op)| total.op(op, term));
        b.with_checksum(&mut out, Some(total)).expect("a value stays a value").after(out)
    });
    // With one call, the function would always be inlined.
    for call in [b.call_of(function, arguments.clone()), b.call_of(function, arguments)] {
        b.observe(out, call);
    }
}

/// Declares an array that random code does not see, and touches both of its ends.
fn spot_checked(b: &mut Builder, out: &mut Vec<Expr>, length: u32) -> Expr {
    let element = b.int_type();
    let (ty, filler) = (b.module.types.array(element, length), b.leaf(element));
    let array = b.let_private(out, Expr::new(Node::Repeat, ty, vec![filler]), true).get();
    for position in [length - 1, b.choose.below(length.min(1 << 16))] {
        let index = b.perhaps_opaque(out, Ty::USIZE, position.into());
        out.push(b.element(array.clone(), index).assign(b.leaf(element)));
    }
    for position in [0, length - 2, length - 1] {
        let cell = b.element(array.clone(), Expr::literal(Ty::USIZE, position.into()));
        b.observe(out, cell);
    }
    array
}

/// An array past the reach of a 12-bit offset, filled, copied and read in full.
fn large_array(b: &mut Builder, out: &mut Vec<Expr>) {
    let length = b.choose.pick(&[255, 511, 513, 1023, 1025, 1500]) + b.choose.below(3);
    let array = spot_checked(b, out, length);
    super::arrays::fill(b, out, array.clone());
    b.statement(out);
    let copy = if b.has(Feature::AggregateCopies) {
        b.let_private(out, array.clone(), false).get()
    } else {
        array.clone()
    };
    if let Some(cell) = b.part(array, Want::Int, 0) {
        out.push(cell.clone().assign(b.leaf(cell.ty)));
    }
    b.observe(out, copy);
}

/// Gives `main` a frame of up to a megabyte, at no cost: the array's branch is never taken.
fn huge_frame(b: &mut Builder, out: &mut Vec<Expr>) {
    let Some(zero) = b.opaque(out, Ty::I32, 0) else { return };
    let (mut never, length) = (Vec::new(), b.choose.pick(&[1100, 9000, 33_000, 131_000]));
    b.scoped(&mut never, |b, never| {
        let array = spot_checked(b, never, length);
        let cell = b.element(array, zero.clone());
        b.observe(never, cell);
    });
    out.push(zero.op_int(BinOp::Ne, 0).then(never));
}

/// A loop and a branch around more than 4 KiB of code.
fn long_branch(b: &mut Builder, out: &mut Vec<Expr>) {
    let Some(rounds) = b.opaque(out, Ty::I32, 3) else { return };
    let seed = b.leaf(Ty::I32);
    let state = b.let_bound(out, seed, true).get();
    let (round, header) = Header::up_to(b, out, rounds, 3);
    header.emit(b, out, |b, out| {
        let mut wide = || b.choose.bits() >> 33 | 0x1801;
        let mut step = |_| {
            let mixed = state.clone().op_int(BinOp::Xor, wide()).op_int(BinOp::Mul, wide());
            state.clone().assign(mixed.op(BinOp::Sub, state.clone().op_int(BinOp::And, wide())))
        };
        out.push(round.get().op_int(BinOp::Ne, 1).then((0..125).map(&mut step).collect()));
    });
}

/// Blocks inside blocks, around an expression that leans to the right.
fn deep_nesting(b: &mut Builder, out: &mut Vec<Expr>) {
    let ty = b.int_type();
    let mut value = b.leaf(ty);
    for _ in 0..b.choose.between(20, 90) {
        let op = b.choose.pick(&[BinOp::Sub, BinOp::Xor, BinOp::Add]);
        value = b.value(ty, 1).op(op, value);
    }
    let mut inside = Vec::new();
    b.observe(&mut inside, value);
    for _ in 0..b.choose.between(10, 40) {
        super::statements::update(b, &mut inside);
        inside = vec![b.decided(true).then(inside)];
    }
    out.append(&mut inside);
}

/// A long `else if` chain, whose arms all meet in one block.
fn long_chain(b: &mut Builder, out: &mut Vec<Expr>) {
    let arms = b.choose.between(20, 70);
    let taken = b.choose.below(arms + 1);
    let selector = b.opaque(out, Ty::I32, taken.into());
    let selector = selector.expect("the start of `main` can read input");
    let result = b.let_bound(out, Expr::literal(Ty::I32, 0), true);
    let mut rest = Expr::block(Vec::new());
    for arm in (0..arms).rev() {
        let body = Expr::block(vec![result.get().assign(b.leaf(Ty::I32))]);
        rest = selector.clone().op_int(BinOp::Eq, arm.into()).select(body, rest);
    }
    out.push(rest);
}
