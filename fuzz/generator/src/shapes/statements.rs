//! Plain statements.

use super::arrays;
use crate::build::{Access, Builder, Lock, Want};
use crate::features::Feature;
use crate::model::{Expr, Node, Ty};

pub(super) fn variable(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let (ty, mutable) = (b.any_type(), b.choose.chance(65));
    variable_of(b, out, ty, mutable);
    Some(())
}

pub(super) fn variable_of(b: &mut Builder, out: &mut Vec<Expr>, ty: Ty, mutable: bool) {
    let from_call = b.choose.chance(10).then(|| b.call(ty, 1, true)).flatten();
    let value = from_call.unwrap_or_else(|| b.full_value(ty));
    let is_uniform = value.node == Node::Repeat;
    let var = b.let_bound(out, value, mutable);
    // Equal elements would hide a wrong index.
    if is_uniform && mutable && b.has(Feature::Loops) && b.choose.chance(70) {
        arrays::fill(b, out, var.get());
    }
}

pub(super) fn input(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    b.may_do_io().then_some(())?;
    let ty = b.int_type();
    let values = [b.number(ty), b.number(ty), b.number(ty)];
    if b.choose.chance(55) || b.opaque(out, ty, values[0]).is_none() {
        let value = b.input(ty, &values);
        b.let_bound(out, value, true);
    }
    Some(())
}

pub(super) fn assignment(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let depth = b.choose.below(3);
    let place = b.place(Want::Any, Access::Write, depth)?;
    if b.module.types.is_aggregate(place.ty) {
        (b.has(Feature::AggregateCopies) && b.affords(place.ty)).then_some(())?;
        if !b.has(Feature::SelfAssignment) {
            b.scope.lock(place.root()?, Lock::Hidden);
        }
    }
    let value = b.full_value(place.ty);
    out.push(place.assign(value));
    Some(())
}

pub(super) fn update(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let depth = b.choose.below(b.swarm.depth + 1);
    let place = b.place(Want::Int, Access::Write, depth)?;
    let op = b.swarm.operators.pick(&mut b.choose);
    let value = b.right_operand(op, place.ty, depth);
    out.push(b.update(place, op, value));
    Some(())
}

pub(super) fn observation(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let ty = if b.choose.chance(25) { Ty::BOOL } else { b.int_type() };
    let value = b.full_value(ty);
    b.observe(out, value);
    Some(())
}

/// A call for its effects. A result is sometimes ignored.
pub(super) fn call(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let ty = if b.choose.chance(60) { Ty::UNIT } else { b.int_type() };
    let call = b.call(ty, 1, true)?;
    if ty == Ty::UNIT && b.has(Feature::UnitStructs) && b.choose.chance(10) {
        b.let_private(out, call, false);
    } else if ty == Ty::UNIT || b.choose.chance(15) {
        out.push(call);
    } else {
        b.observe(out, call);
    }
    Some(())
}

pub(super) fn discard(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let ty = b.int_type();
    out.push(Expr::statement(Node::Discard, vec![b.full_value(ty)]));
    Some(())
}

/// A block in which a new variable, perhaps computed from an outer one, takes that one's name.
pub(super) fn shadow(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let hidden = b.place(Want::Any, Access::Read, 0)?.root()?;
    let name = b.module.variable(hidden).name;
    (name.1.is_some() && !b.scope.binding(hidden)?.is_counter).then_some(())?;
    let mut block = Vec::new();
    b.scoped(&mut block, |b, block| {
        let (ty, mutable) = (b.any_type(), b.choose.chance(50));
        let value = b.full_value(ty);
        let var = b.let_bound(block, value, mutable);
        b.module.variable_mut(var).name = name;
        b.scope.lock(hidden, Lock::Hidden);
        // A `continue` would repeat the loop's step, which may mention the hidden name.
        b.in_loop(None, |b| b.statements(block, 2));
    });
    out.push(Expr::block(block));
    Some(())
}
