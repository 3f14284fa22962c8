//! Moves out of places that stay in use, derived equality, and allocations that look alike.

use crate::build::{Access, Builder, Lock, Signature, Want};
use crate::model::{BinOp, Builtin, Expr, Node, Ty};

fn moved(place: Expr) -> Expr {
    Expr::builtin(Builtin::Move, place.ty, vec![place])
}

/// A place that a value can be moved out of. Its variable is hidden until the statement ends.
fn vacated(b: &mut Builder, want: Want) -> Option<Expr> {
    let place = b.place(want, Access::Write, 0)?;
    let Node::Var(var) = place.without_fields().node else { return None };
    b.scope.lock(var, Lock::Hidden);
    (b.module.types.moves(place.ty) && b.affords(place.ty)).then_some(place)
}

/// Changes some integer of `whole`, with no jump that could skip what follows.
fn touch(b: &mut Builder, out: &mut Vec<Expr>, whole: Expr) {
    if let Some(part) = b.part(whole, Want::Int, 0) {
        let change = b.leaf(part.ty);
        out.push(b.update(part, BinOp::Xor, change));
    }
}

/// `let mut t = p; ...; p = t;`
pub(super) fn take_and_restore(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let place = vacated(b, Want::Aggregate)?;
    let taken = b.let_private(out, moved(place.clone()), true).get();
    touch(b, out, taken.clone());
    out.push(place.assign(moved(taken)));
    Some(())
}

/// `let t = p; p = q; q = t;`
pub(super) fn exchange(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let first = vacated(b, Want::Aggregate)?;
    let second = vacated(b, Want::Exactly(first.ty))?;
    let saved = b.let_private(out, moved(first.clone()), false).get();
    out.extend([first.assign(moved(second.clone())), second.assign(moved(saved))]);
    Some(())
}

/// `p = f(p)`
pub(super) fn pass_through(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let place = vacated(b, Want::Aggregate)?;
    let function = b.define(Signature::new(vec![place.ty], place.ty, false), |b, params| {
        let mut body = Vec::new();
        b.module.variable_mut(params[0]).mutable = true;
        b.scope.binding_mut(params[0]).writable = true;
        b.statements(&mut body, 2);
        touch(b, &mut body, params[0].get());
        b.with_checksum(&mut body, Some(params[0].get())).expect("a value").after(body)
    });
    b.callable.push(function);
    out.push(place.clone().assign(b.call_of(function, vec![moved(place)])));
    Some(())
}

fn compared(b: &mut Builder, left: Expr, right: Expr) -> Expr {
    left.op(b.choose.pick(&[BinOp::Eq, BinOp::Ne]), right)
}

/// Rust borrows both operands, so neither has effects.
pub(super) fn equality(b: &mut Builder, _: Ty, _: u32) -> Option<Expr> {
    let left = b.place(Want::Aggregate, Access::Share, 0).filter(|left| b.affords(left.ty))?;
    let right = b.leaf(left.ty);
    Some(compared(b, left, right))
}

/// Compares a value with its clone, before and after one small change.
pub(super) fn compare_with_copy(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let source = b.place(Want::Aggregate, Access::Share, 0).filter(|it| b.affords(it.ty))?;
    let copy = b.let_private(out, source.clone(), true);
    let before = compared(b, source.clone(), copy.get());
    b.observe(out, before);
    match b.module.types.vector(copy.ty).filter(|_| b.choose.chance(50)) {
        Some(vector) if vector.most > 0 => {
            let push = vec![copy.get(), b.leaf(vector.element)];
            let has_room = copy.get().length().op_int(BinOp::Lt, vector.most.into());
            out.push(has_room.then(vec![Expr::builtin(Builtin::Push, Ty::UNIT, push)]));
        }
        _ => touch(b, out, copy.get()),
    }
    let mut operands = [copy.get(), source];
    operands.rotate_left(b.choose.index(2));
    let [left, right] = operands;
    let after = compared(b, left, right);
    b.observe(out, after);
    Some(())
}

/// Two results of one call that allocates, of which one then changes.
pub(super) fn twins(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let ty = b.type_where(|b, ty| b.module.types.is_on_heap(ty))?;
    let function = b.define(Signature::new(vec![Ty::I32], ty, false), |b, _| {
        b.construct(ty, 0).after(Vec::new())
    });
    b.callable.push(function);
    let argument = b.leaf(Ty::I32);
    let call = b.call_of(function, vec![argument]);
    let [first, _] = [call.clone(), call].map(|call| b.let_bound(out, call, true));
    touch(b, out, first.get());
    Some(())
}
