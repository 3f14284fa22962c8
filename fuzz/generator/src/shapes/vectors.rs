//! Changes to the length of a vector. Each tests the length first, which keeps it within the
//! bounds of its type. The shapes for arrays do the rest.

use crate::build::{Access, Builder, Lock, Want};
use crate::features::Feature;
use crate::model::{BinOp, Builtin, Expr, Node, Ty, Vector};

/// Adds a block that works on some vector, through a place that means the same each time.
fn with_vector(
    b: &mut Builder,
    out: &mut Vec<Expr>,
    work: impl FnOnce(&mut Builder, &mut Vec<Expr>, Expr, Vector),
) -> Option<()> {
    let mut place = b.place(Want::Vector, Access::Write, 0).filter(|it| b.affords(it.ty))?;
    let (vector, mut block) = (b.module.types.vector(place.ty)?, Vec::new());
    if !place.all(&|part| part.node != Node::Index) || b.choose.chance(10) {
        let reference = b.borrow(place, true);
        let reference = b.let_private(&mut block, reference, false);
        place = b.deref(reference.get());
    }
    b.scope.lock(place.root()?, Lock::Reserved);
    b.scoped(&mut block, |b, block| b.in_loop(None, |b| work(b, block, place, vector)));
    out.push(Expr::block(block));
    Some(())
}

fn is_shorter(place: &Expr, length: u32) -> Expr {
    place.clone().length().op_int(BinOp::Lt, length.into())
}

/// A push, whose value may read the vector.
fn pushed(b: &mut Builder, place: &Expr, vector: Vector) -> Expr {
    let may_repeat = vector.least > 0 && b.choose.chance(25);
    let value = if may_repeat {
        b.element(place.clone(), place.clone().length().op_int(BinOp::Sub, 1))
    } else if vector.element.is_int() && b.choose.chance(30) {
        place.clone().length().cast(vector.element).op(BinOp::Xor, b.leaf(vector.element))
    } else {
        b.value(vector.element, 1)
    };
    Expr::builtin(Builtin::Push, Ty::UNIT, vec![place.clone(), value])
}

fn looped(trips: u32, condition: Expr, body: Vec<Expr>) -> Expr {
    Expr::statement(Node::While { trips }, vec![condition, Expr::block(body)])
}

pub(super) fn push(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    with_vector(b, out, |b, out, place, vector| {
        let count = b.choose.between(1, 2.min(vector.most - vector.least));
        let pushes = (0..count).map(|_| pushed(b, &place, vector)).collect();
        out.push(is_shorter(&place, vector.most + 1 - count).then(pushes));
    })
}

pub(super) fn fill(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    with_vector(b, out, |b, out, place, vector| {
        let length = b.choose.between(vector.least + 1, vector.most);
        let bound = b.perhaps_opaque(out, Ty::USIZE, length.into());
        let push = b.repeated(length, |b| pushed(b, &place, vector));
        out.push(looped(length, place.length().op(BinOp::Lt, bound), vec![push]));
    })
}

/// Removes one element, or all that can go.
pub(super) fn remove(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    with_vector(b, out, |b, out, place, vector| {
        let length = place.clone().length();
        let index = match b.choose.below(4) {
            0 => length.clone().op_int(BinOp::Sub, 1),
            1 if b.has(Feature::Division) => b.leaf(Ty::USIZE).op(BinOp::Rem, length.clone()),
            _ => Expr::literal(Ty::USIZE, b.choose.between(0, vector.least).into()),
        };
        let has_spare = match vector.least {
            0 => Expr::builtin(Builtin::IsEmpty, Ty::BOOL, vec![place.clone()]).inverted(),
            least => length.op_int(BinOp::Gt, least.into()),
        };
        let removed = Expr::builtin(Builtin::Remove, vector.element, vec![place, index]);
        let trips = if b.choose.chance(25) { vector.most - vector.least } else { 1 };
        let mut body = Vec::new();
        if b.choose.chance(15) {
            body.push(removed);
        } else {
            b.repeated(trips, |b| b.observe(&mut body, removed));
        }
        out.push(if trips > 1 { looped(trips, has_spare, body) } else { has_spare.then(body) });
    })
}

/// Changes each element, while the vector perhaps grows and moves.
pub(super) fn walk(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    with_vector(b, out, |b, out, place, vector| {
        let index = b.let_private(out, Expr::literal(Ty::USIZE, 0), true).get();
        let mut body = Vec::new();
        b.repeated(vector.most, |b| {
            if b.choose.chance(50) {
                body.push(is_shorter(&place, vector.most).then(vec![pushed(b, &place, vector)]));
            }
            let element = b.element(place.clone(), index.clone());
            match b.part(element.clone(), Want::Int, 0) {
                Some(part) => {
                    let change = index.clone().cast(part.ty).op(BinOp::Xor, b.value(part.ty, 1));
                    body.push(b.update(part, BinOp::Add, change));
                }
                None => body.push(element.assign(b.value(vector.element, 1))),
            }
        });
        body.push(b.update(index.clone(), BinOp::Add, Expr::literal(Ty::USIZE, 1)));
        out.push(looped(vector.most, index.op(BinOp::Lt, place.length()), body));
    })
}
