//! References held in variables. Each lives in a block of its own, after which its target is free.

use crate::build::{Access, Builder, Signature, Want};
use crate::features::Feature;
use crate::model::{BinOp, Expr, Node, Ty, Var};

/// Adds a block that declares a reference with `declare`, and then works with it in scope.
fn with_reference(
    b: &mut Builder,
    out: &mut Vec<Expr>,
    declare: impl FnOnce(&mut Builder, &mut Vec<Expr>) -> Option<Var>,
) -> Option<()> {
    let mut block = Vec::new();
    b.scoped(&mut block, |b, block| {
        let Some(reference) = declare(b, block) else { return };
        b.write_into(block, reference);
        b.statements(block, 2);
        if let Some(place) = b.place_in(reference, Want::Int, Access::Read, 0) {
            b.observe(block, place);
        }
    });
    (!block.is_empty()).then(|| out.push(Expr::block(block)))
}

fn any_borrow(b: &mut Builder) -> Option<Expr> {
    let (want, mutable) = (b.choose.pick(&[Want::Any, Want::Aggregate]), b.choose.chance(70));
    b.borrow_some(want, mutable, 1)
}

/// Another borrow of the same type as `first`.
fn similar_borrow(b: &mut Builder, first: &Expr) -> Option<Expr> {
    let mutable = b.module.types.is_mutable_ref(first.ty);
    b.borrow_some(Want::Exactly(first.operands[0].ty), mutable, 0)
}

/// A reference to a place, to one of two places, or to a temporary.
pub(super) fn borrowed(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    with_reference(b, out, |b, block| {
        let condition =
            (b.has(Feature::IfValues) && b.choose.chance(40)).then(|| b.value(Ty::BOOL, 1));
        let first = any_borrow(b)?;
        let second = condition.as_ref().and_then(|_| similar_borrow(b, &first));
        let reference = match condition.zip(second) {
            Some((condition, second)) => condition.select(first, second),
            None if b.has(Feature::Temporaries) && b.choose.chance(15) => {
                let ty = b.any_type();
                let temporary = b.temporary(ty);
                b.borrow(temporary, true)
            }
            None => first,
        };
        Some(b.let_bound(block, reference, false))
    })
}

/// A reference that a branch points elsewhere.
pub(super) fn rebound(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    with_reference(b, out, |b, block| {
        let first = any_borrow(b)?;
        let second = similar_borrow(b, &first)?;
        let reference = b.let_bound(block, first, true);
        b.write_into(block, reference);
        block.push(b.condition().then(vec![reference.get().assign(second)]));
        Some(reference)
    })
}

/// A reference inside a struct, inside an array, or behind another reference.
pub(super) fn stored(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    with_reference(b, out, |b, block| {
        let first = any_borrow(b)?;
        let holder = match b.choose.below(3) {
            0 if b.has(Feature::Structs) => {
                let number = b.leaf(Ty::I32);
                let ty = b.module.types.new_struct(vec![first.ty, Ty::I32]);
                Expr::new(Node::Struct { first: 0 }, ty, vec![first, number])
            }
            1 if b.has(Feature::Arrays) => {
                let second = similar_borrow(b, &first)?;
                Expr::new(Node::Array, b.module.types.array(first.ty, 2), vec![first, second])
            }
            _ => {
                let mutable = b.choose.chance(70);
                b.borrow(first, mutable)
            }
        };
        Some(b.let_bound(block, holder, false))
    })
}

/// A function that returns a reference into one of its arguments.
pub(super) fn returned(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    with_reference(b, out, |b, block| {
        let (selector, locks) = (b.leaf(Ty::I32), b.scope.lock_mark());
        let first = any_borrow(b)?;
        let sample = b.part(first.operands[0].clone(), Want::Any, 0)?;
        let second = similar_borrow(b, &first).filter(|_| b.has(Feature::IfValues));
        let mutable = b.module.types.is_mutable_ref(first.ty);
        let result = b.module.types.reference(sample.ty, mutable);
        let arguments: Vec<Expr> =
            [Some(selector), Some(first), second].into_iter().flatten().collect();
        let params = arguments.iter().map(|argument| argument.ty).collect();
        let function = b.define(Signature::new(params, result, false), |b, params| {
            lend(b, params, sample.ty, mutable).after(Vec::new())
        });
        let call = b.call_of(function, arguments);
        if mutable && sample.ty.is_int() && b.choose.chance(40) {
            b.scope.release(locks);
            let (place, value) = (b.deref(call), b.value(sample.ty, 1));
            block.push(Expr {
                node: Node::Assign(b.has(Feature::CompoundAssignment).then_some(BinOp::Add)),
                ..place.assign(value)
            });
            return None;
        }
        Some(b.let_bound(block, call, false))
    })
}

/// Borrows a part of one of the reference parameters, which follow a selector.
fn lend(b: &mut Builder, params: &[Var], target: Ty, mutable: bool) -> Expr {
    let mut part_of = |param: Var| {
        let whole = b.deref(param.get());
        let part = b.part(whole, Want::Exactly(target), 0).expect("the argument had such a part");
        b.borrow(part, mutable)
    };
    let first = part_of(params[1]);
    match params.get(2) {
        Some(&other) => {
            params[0].get().op_int(BinOp::And, 1).op_int(BinOp::Eq, 0).select(first, part_of(other))
        }
        None => first,
    }
}
