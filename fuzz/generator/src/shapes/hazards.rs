//! Operations that are safe only below their guard, and tests at the edge of a known range.

use super::loop_header::Header;
use crate::build::{Access, Builder, Want};
use crate::features::Feature;
use crate::model::{BinOp, Expr, Ty};

/// A division that would fault if it ran, and that looks loop-invariant or cheap.
pub(super) fn guarded_division(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let (ty, op) = (b.int_type(), b.choose.pick(&[BinOp::Div, BinOp::Rem]));
    let overflows = ty == Ty::I32 && b.choose.chance(30);
    let (bad, dividend) = if overflows { (-1, i32::MIN.into()) } else { (0, b.number(ty)) };
    let actual = b.choose.pick(&[bad, bad, 7]);
    let divisor = b.opaque(out, ty, actual)?;
    let dividend = b.perhaps_opaque(out, ty, dividend);
    let safe = divisor.clone().op_int(if overflows { BinOp::Gt } else { BinOp::Ne }, 0);
    under_guard(b, out, safe, actual != bad, dividend.op(op, divisor))
}

/// A load that would be far out of range if it ran.
pub(super) fn guarded_index(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let array = b.place(Want::Array, Access::Read, 0)?;
    let length = i64::from(b.module.types.as_array(array.ty)?.1);
    let actual = b.choose.pick(&[length, 1 << 26, length - 1]);
    let index = b.opaque(out, Ty::USIZE, actual)?;
    let element = b.element(array, index.clone());
    let load = b.part(element, Want::Int, 0)?;
    under_guard(b, out, index.op_int(BinOp::Lt, length), actual < length, load)
}

fn under_guard(
    b: &mut Builder,
    out: &mut Vec<Expr>,
    safe: Expr,
    holds: bool,
    risky: Expr,
) -> Option<()> {
    let total = b.let_bound(out, Expr::literal(risky.ty, 1), true).get();
    let form = b.choose.below(4);
    let trips = if form == 0 && !holds { 0 } else { b.choose.between(1, 4) };
    let bound = b.opaque(out, Ty::I32, trips.into())?;
    Header::up_to(b, out, bound, trips).1.emit(b, out, |b, out| {
        let mut add = |value: Expr| b.update(total.clone(), BinOp::Xor, value);
        let (bare, one) = (add(risky.clone()), add(Expr::literal(total.ty, 1)));
        out.push(match form {
            // The loop itself is the guard.
            0 => bare,
            1 if b.has(Feature::IfValues) => {
                let chosen = safe.select(risky, total.clone());
                total.assign(chosen)
            }
            2 if b.has(Feature::ShortCircuit) => {
                safe.op(BinOp::LazyAnd, risky.op_int(BinOp::Gt, 1)).then(vec![one])
            }
            _ => safe.then(vec![bare]),
        });
    });
    Some(())
}

/// Runs values on both sides of a bound through a branch, and through tests that it nearly decides.
pub(super) fn range_test(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    (b.may_do_io() && b.scope.weight <= 2).then_some(())?;
    let (ty, arithmetic) = (b.int_type(), b.module.arithmetic);
    let (edge, sign) = (b.number(ty), arithmetic.sign_bit(ty));
    let far = b.choose.pick(&[sign, !sign, 0, -1]);
    let values = [edge, edge.wrapping_sub(1), edge.wrapping_add(1), far];
    Header::up_to(b, out, Expr::literal(Ty::I32, 4), 4).1.emit(b, out, |b, out| {
        let input = b.input(ty, &values);
        let value = b.let_private(out, input, false).get();
        let guard = value.clone().op_int(b.choose.pick(&BinOp::COMPARISONS), edge);
        let mut arm = || {
            let (mut tests, near) = (Vec::new(), b.choose.pick(&[edge, edge, far]));
            test_near(b, &mut tests, value.clone(), arithmetic.wrap(ty, near));
            Expr::block(tests)
        };
        out.push(guard.select(arm(), arm()));
    });
    Some(())
}

/// Observes a function of `value`, often compared with what it gives when `value` is near `edge`.
pub(super) fn test_near(b: &mut Builder, out: &mut Vec<Expr>, mut value: Expr, mut edge: i64) {
    let arithmetic = b.module.arithmetic;
    if b.choose.chance(30) {
        let other = b.int_type();
        (edge, value) = (arithmetic.wrap(other, edge), value.cast(other));
    }
    let ty = value.ty;
    if b.choose.chance(70) {
        let op = b.swarm.operators.pick(&mut b.choose);
        let operand = b.literal_operand(op, ty);
        let number = operand.as_literal().unwrap_or(0);
        (edge, value) =
            (arithmetic.binary(op, ty, edge, number).unwrap_or(edge), value.op(op, operand));
    }
    if b.choose.chance(75) {
        let bound = arithmetic.wrap(ty, edge.wrapping_add(b.choose.pick(&[0, 1, -1])));
        value = value.op_int(b.choose.pick(&BinOp::COMPARISONS), bound);
    }
    b.observe(out, value);
}
