//! Loads, stores and copies whose order matters.

use crate::build::{Access, Builder, Signature, Want};
use crate::features::Feature;
use crate::model::{BinOp, Expr, FnId, Node};

pub(super) fn swap(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let want = if b.has(Feature::SelfAssignment) { Want::Any } else { Want::Int };
    let first = b.place(want, Access::Write, 0).filter(|first| b.affords(first.ty))?;
    let second = b.place(Want::Exactly(first.ty), Access::Write, 0)?;
    rotate(b, out, vec![first, second]);
    Some(())
}

/// Moves the value of each place to the one before it.
pub(super) fn rotate(b: &mut Builder, out: &mut Vec<Expr>, places: Vec<Expr>) {
    let saved = b.let_private(out, places[0].clone(), false).get();
    let sources = places[1..].iter().cloned().chain([saved]);
    out.extend(places.iter().cloned().zip(sources).map(|(place, source)| place.assign(source)));
}

/// An access, something that may or may not touch the same cell, and an access again.
pub(super) fn store_then_load(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let place = b.place(Want::Int, Access::Write, 0)?;
    let var = place.root()?;
    let access = |b: &mut Builder, out: &mut Vec<Expr>, store_percent| {
        if b.choose.chance(store_percent) {
            out.push(place.clone().assign(b.value(place.ty, 1)));
        } else {
            b.observe(out, place.clone());
        }
    };
    access(b, out, 70);
    let mut between = Vec::new();
    match b.choose.below(5) {
        0 | 1 => b.write_into(&mut between, var),
        2 => super::statements::update(b, &mut between),
        3 => {
            b.place_in(var, Want::Int, Access::Read, 0).map(|other| b.observe(&mut between, other))
        }
        _ => b
            .place_in(var, Want::Int, Access::Write, 0)
            .and_then(|other| bump(b, other).map(|call| between.push(call))),
    };
    if b.choose.chance(35) {
        between = vec![b.condition().then(between)];
    }
    out.append(&mut between);
    access(b, out, 30);
    Some(())
}

/// A load whose value is wanted only later and only in one arm, after its cell may have changed.
pub(super) fn stale_load(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let in_memory = |place: &Expr| !matches!(place.node, Node::Var(_));
    let place = (0..3).find_map(|_| b.place(Want::Int, Access::Write, 0).filter(in_memory))?;
    let old = b.let_private(out, place.clone(), false).get();
    match b.choose.below(4) {
        0 => b.write_into(out, place.root()?)?,
        1 => out.push(bump(b, place)?),
        _ => out.push(place.clone().assign(b.value(place.ty, 1))),
    }
    let mut taken = Vec::new();
    b.observe(&mut taken, old);
    out.push(b.decided(true).then(taken));
    Some(())
}

/// A copy of an aggregate, after which one of the two changes.
pub(super) fn copy_then_change(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let source = b.place(Want::Aggregate, Access::Read, 0).filter(|source| b.affords(source.ty))?;
    let (original, changes_copy) = (source.root()?, b.choose.chance(50));
    let copy = b.let_bound(out, source.clone(), changes_copy);
    b.write_into(out, if changes_copy { copy } else { original });
    let may_copy_back = changes_copy && b.choose.chance(40);
    let target =
        may_copy_back.then(|| b.place_in(original, Want::Exactly(source.ty), Access::Write, 0));
    out.extend(target.flatten().map(|target| target.assign(copy.get())));
    Some(())
}

/// `p = P { x: p.y, y: p.x }`
pub(super) fn literal_reads_target(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let target =
        b.place(Want::Aggregate, Access::Write, 0).filter(|target| b.affords(target.ty))?;
    let literal = shuffled(b, &target);
    out.push(target.assign(literal));
    Some(())
}

/// A literal of the type of `source`, made from its parts in another order.
pub(super) fn shuffled(b: &mut Builder, source: &Expr) -> Expr {
    b.aggregate_of(source.ty, 12, |b, member| {
        let want = if member.is_int() { Want::Int } else { Want::Exactly(member) };
        let part =
            b.part(source.clone(), want, 0).expect("the source has such a member").cast(member);
        if member.is_int() && b.choose.chance(30) { part.op_int(BinOp::Xor, 1) } else { part }
    })
}

/// A call that changes the integer `place` through a reference and returns a value of its type.
pub(super) fn bump(b: &mut Builder, place: Expr) -> Option<Expr> {
    (b.has(Feature::Functions) && b.has(Feature::References)).then_some(())?;
    let (ty, locks) = (place.ty, b.scope.lock_mark());
    let argument = b.borrow(place, true);
    b.scope.release(locks);
    let fits = |&id: &FnId| {
        let function = &b.module.functions[id];
        let has_that_param = matches!(function.params[..], [only] if only.ty == argument.ty);
        has_that_param && function.result == ty && b.may_call(id, true)
    };
    let function = b.callable.iter().copied().find(fits).unwrap_or_else(|| {
        let function = b.define(Signature::new(vec![argument.ty], ty, false), |b, params| {
            let (target, change) = (b.deref(params[0].get()), b.literal_operand(BinOp::Add, ty));
            let update = b.update(target.clone(), BinOp::Add, change);
            target.after(vec![update])
        });
        b.callable.push(function);
        function
    });
    Some(b.call_of(function, vec![argument]))
}
