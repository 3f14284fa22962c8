//! Expressions that suit any type.

use crate::build::{Builder, Want};
use crate::features::Feature;
use crate::model::{Expr, Name, Node, Ty};

pub(super) fn read(b: &mut Builder, ty: Ty, depth: u32) -> Option<Expr> {
    let may_copy = b.has(Feature::AggregateCopies) || !b.module.types.is_aggregate(ty);
    may_copy.then(|| b.read_place(ty, depth + 1))?
}

pub(super) fn constructed(b: &mut Builder, ty: Ty, depth: u32) -> Option<Expr> {
    Some(b.construct(ty, depth.min(1)))
}

/// A common subexpression, perhaps with a store in between.
pub(super) fn repetition(b: &mut Builder, ty: Ty, _: u32) -> Option<Expr> {
    b.recall(ty)
}

pub(super) fn call(b: &mut Builder, ty: Ty, depth: u32) -> Option<Expr> {
    b.call(ty, depth, false)
}

pub(super) fn conditional(b: &mut Builder, ty: Ty, depth: u32) -> Option<Expr> {
    let condition = b.value(Ty::BOOL, 1);
    Some(condition.select(b.value(ty, depth), b.value(ty, depth)))
}

pub(super) fn block(b: &mut Builder, ty: Ty, depth: u32) -> Option<Expr> {
    b.may_nest().then_some(())?;
    let (mut statements, mut value) = (Vec::new(), None);
    b.scoped(&mut statements, |b, out| {
        if b.has(Feature::OperandEffects) {
            b.statements(out, 2);
        } else {
            let inner = b.value(ty, depth);
            let var = b.let_bound(out, inner, false);
            b.scope.binding_mut(var).was_read = true;
        }
        value = Some(b.value(ty, depth));
    });
    Some(value?.after(statements))
}

/// `{ let m0: T = ..; S { m0, .. } }`
pub(super) fn shorthand(b: &mut Builder, ty: Ty, depth: u32) -> Option<Expr> {
    let mut literal = b.construct(ty, depth.min(1));
    let (Node::Struct { first }, Some(field)) = (literal.node, literal.operands.first_mut()) else {
        return Some(literal);
    };
    let var = b.declare("m", field.ty, false);
    b.module.variable_mut(var).name = Name::field(first);
    let value = std::mem::replace(field, var.get());
    Some(literal.after(vec![var.initialized(value)]))
}

/// A field or an element of a call's result or of a literal.
pub(super) fn part_of_temporary(b: &mut Builder, ty: Ty, depth: u32) -> Option<Expr> {
    let whole = b.type_where(|b, whole| b.contains(whole, ty))?;
    let temporary = b.call(whole, depth, false).unwrap_or_else(|| b.construct(whole, 0));
    b.part(temporary, Want::Exactly(ty), depth)
}

/// A constant aggregate, or a part of one. Equal tables can share their data.
pub(super) fn table(b: &mut Builder, ty: Ty, depth: u32) -> Option<Expr> {
    let is_aggregate = |b: &Builder, whole| b.module.types.is_aggregate(whole);
    let whole = b.type_where(|b, whole| {
        is_aggregate(b, whole)
            && (whole == ty || b.contains(whole, ty))
            && !b.contains(whole, Ty::STRING)
    })?;
    let earlier = b.earlier_constant(whole).filter(|_| b.choose.chance(70));
    let table = earlier.unwrap_or_else(|| {
        let value = b.constant_expression(whole, 1);
        b.named(value)
    });
    b.part(table, Want::Exactly(ty), depth + 1)
}
