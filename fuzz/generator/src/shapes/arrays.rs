//! Loops over the elements of arrays, in one and two dimensions.

use super::loop_header::{Header, advance};
use crate::build::{Access, Builder, Want};
use crate::features::Feature;
use crate::model::{BinOp, Expr, Node, Ty};

/// Gives the elements of a writable array values that differ.
pub(super) fn fill(b: &mut Builder, out: &mut Vec<Expr>, array: Expr) -> Option<()> {
    let (_, length) = b.module.types.as_array(array.ty)?;
    let (counter, header) = Header::up_to(b, out, Expr::literal(Ty::USIZE, length.into()), length);
    header.emit(b, out, |b, out| {
        let element = b.element(array, counter.get());
        store_by_position(b, out, element, counter.get());
    });
    Some(())
}

pub(super) fn walk(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let writes = b.choose.chance(60);
    let array = b.place(Want::Array, if writes { Access::Write } else { Access::Share }, 0)?;
    b.affords(array.ty).then_some(())?;
    let (row, length) = b.module.types.as_array(array.ty)?;
    let Some((_, width)) = b.module.types.as_array(row).filter(|_| b.choose.chance(80)) else {
        let (index, header) = range(b, out, &array, length);
        header.emit(b, out, |b, out| visit(b, out, array, index, writes));
        return Some(());
    };
    let first_row = b.element(array.clone(), Expr::literal(Ty::USIZE, 0));
    let by_column = b.choose.chance(30);
    let mut dimensions = [(&array, length), (&first_row, width)];
    dimensions.rotate_left(usize::from(by_column));
    let [outer, inner] = dimensions;
    let (slow, header) = range(b, out, outer.0, outer.1);
    header.emit(b, out, |b, out| {
        let (fast, header) = range(b, out, inner.0, inner.1);
        let (down, across) = if by_column { (fast, slow) } else { (slow, fast) };
        let row = b.element(array.clone(), down);
        header.emit(b, out, |b, out| visit(b, out, row, across, writes));
    });
    Some(())
}

/// A loop with constant bounds that does nothing but set or copy elements, or parts of them.
pub(super) fn sweep(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let existing = b.choose.chance(40).then(|| b.place(Want::Array, Access::Write, 0)).flatten();
    let existing = existing.filter(|array| b.affords(array.ty));
    let is_new = existing.is_none();
    let array = existing.or_else(|| scratch_array(b, out))?;
    let (_, length) = b.module.types.as_array(array.ty)?;
    let source = match b.choose.below(5) {
        0 => Some(array.clone()),
        1 if is_new => Some(filled(b, out, array.ty)),
        1 => b.place(Want::Exactly(array.ty), Access::Read, 0),
        _ => None,
    };
    let ty = b.part(b.element(array.clone(), Expr::literal(Ty::USIZE, 0)), Want::Int, 0)?.ty;
    let value = b.leaf(ty);
    let value = b.let_private(out, value, false).get();
    // With a margin, one of the two indices may run ahead of the other.
    let margin = b.choose.pick(&[0, 0, 1, 2]).min(length - 1);
    let end = Expr::literal(Ty::USIZE, (length - margin).into());
    let (counter, header) = Header::up_to(b, out, end, length);
    let at = |b: &mut Builder, array: &Expr| {
        let index = match b.choose.between(0, margin) {
            0 => counter.get(),
            ahead => counter.get().op_int(BinOp::Add, ahead.into()),
        };
        b.part(b.element(array.clone(), index), Want::Exactly(ty), 0)
    };
    header.emit(b, out, |b, out| {
        for _ in 0..b.choose.pick(&[1, 1, 2]) {
            let value = source.as_ref().and_then(|it| at(b, it)).unwrap_or_else(|| value.clone());
            out.extend(at(b, &array).map(|place| place.assign(value)));
        }
    });
    if is_new {
        b.observe(out, array);
    }
    Some(())
}

/// A new array of integers or of short rows, which random code does not see.
fn scratch_array(b: &mut Builder, out: &mut Vec<Expr>) -> Option<Expr> {
    let mut element = b.int_type();
    if b.has(Feature::NestedArrays) && b.choose.chance(50) {
        element = b.module.types.array(element, b.choose.between(2, 3));
    }
    let ty = b.module.types.array(element, b.choose.between(3, 14));
    b.affords(ty).then(|| filled(b, out, ty))
}

fn filled(b: &mut Builder, out: &mut Vec<Expr>, ty: Ty) -> Expr {
    let (element, _) = b.module.types.as_array(ty).expect("an array");
    let initial = Expr::new(Node::Repeat, ty, vec![b.construct(element, 0)]);
    let array = b.let_private(out, initial, true).get();
    fill(b, out, array.clone());
    array
}

/// A counter that stays below `length`, going up or down over all of the array or a part.
fn range(b: &mut Builder, out: &mut Vec<Expr>, array: &Expr, length: u32) -> (Expr, Header) {
    let ty = if b.choose.chance(25) { b.int_type() } else { Ty::USIZE };
    let end = if b.choose.chance(25) { b.choose.between(0, length) } else { length };
    let bound = if end == length && b.choose.chance(20) {
        array.clone().length().cast(ty)
    } else {
        b.perhaps_opaque(out, ty, end.into())
    };
    let low = b.choose.pick(&[0, 0, 0, 1]);
    if b.choose.chance(25) {
        let counter = b.let_counter(out, bound);
        let before = vec![advance(b, counter, BinOp::Sub, 1)];
        let condition = counter.get().op_int(BinOp::Gt, low);
        return (counter.get(), Header { condition, before, step: Vec::new(), trips: end });
    }
    let counter = b.let_counter(out, Expr::literal(ty, low));
    let stride = b.choose.pick(&[1, 1, 1, 1, 2, 3]);
    // The length of a vector could drop past the counter.
    let is_fixed = b.module.types.vector(array.ty).is_none();
    let exact = stride == 1 && low == 0 && is_fixed && b.choose.chance(20);
    let condition = counter.get().op(if exact { BinOp::Ne } else { BinOp::Lt }, bound);
    (counter.get(), Header::new(condition, advance(b, counter, BinOp::Add, stride), end))
}

/// The body of a walk.
fn visit(b: &mut Builder, out: &mut Vec<Expr>, array: Expr, index: Expr, writes: bool) {
    let element = b.element(array.clone(), index.clone());
    let built = match (writes, b.choose.below(4)) {
        (true, 0) => store_by_position(b, out, element.clone(), index),
        (true, 1) => store_leaf(b, out, element.clone()),
        (true, 2) => combine(b, out, array, index),
        (true, _) => {
            let other = b.place(Want::Array, Access::Read, 0).unwrap_or(array);
            copy_across(b, out, element.clone(), other, index)
        }
        (false, 0 | 1) => accumulate(b, out, element.clone()),
        (false, 2) => keep_extreme(b, out, element.clone()),
        (false, _) => None,
    };
    if built.is_none() {
        b.observe(out, element);
    }
    if b.choose.chance(35) {
        b.statements(out, 2);
    }
}

fn store_by_position(
    b: &mut Builder,
    out: &mut Vec<Expr>,
    element: Expr,
    index: Expr,
) -> Option<()> {
    let Some(place) = b.part(element.clone(), Want::Int, 0) else {
        let flag = b.part(element, Want::Exactly(Ty::BOOL), 0)?;
        out.push(flag.assign(index.op_int(BinOp::And, 3).op_int(BinOp::Eq, 1)));
        return Some(());
    };
    let factor = b.choose.pick(&[3, 1, 7, 37, 1021]);
    let value = index.cast(place.ty).op_int(BinOp::Mul, factor).op(BinOp::Xor, b.leaf(place.ty));
    out.push(place.assign(value));
    Some(())
}

fn store_leaf(b: &mut Builder, out: &mut Vec<Expr>, element: Expr) -> Option<()> {
    let is_copy = b.module.types.is_aggregate(element.ty);
    (!is_copy || b.has(Feature::SelfAssignment)).then_some(())?;
    let zero = (element.ty.is_int() && b.choose.chance(30)).then(|| Expr::literal(element.ty, 0));
    out.push(element.clone().assign(zero.unwrap_or_else(|| b.leaf(element.ty))));
    Some(())
}

/// `a[i] op= a[j]`, where an earlier or a later trip writes `a[j]`.
fn combine(b: &mut Builder, out: &mut Vec<Expr>, array: Expr, index: Expr) -> Option<()> {
    let (_, length) = b.module.types.as_array(array.ty)?;
    let last = Expr::literal(index.ty, i64::from(length) - 1);
    let other = match b.choose.below(4) {
        0 => index.clone().op_int(BinOp::Sub, 1),
        1 => index.clone().op_int(BinOp::Add, 1),
        2 => last.op(BinOp::Sub, index.clone()),
        _ => last,
    };
    let element = b.element(array.clone(), index);
    copy_across(b, out, element, array, other)
}

fn copy_across(
    b: &mut Builder,
    out: &mut Vec<Expr>,
    element: Expr,
    from: Expr,
    index: Expr,
) -> Option<()> {
    let source = b.element(from, index);
    if source.ty == element.ty && b.has(Feature::SelfAssignment) && b.choose.chance(40) {
        out.push(element.assign(source));
        return Some(());
    }
    let place = b.part(element, Want::Int, 0)?;
    let value = b.part(source, Want::Int, 0)?.cast(place.ty);
    let op = b.choose.pick(&[BinOp::Add, BinOp::Xor, BinOp::Sub]);
    out.push(b.update(place, op, value));
    Some(())
}

/// Sums into a place, which may be in memory and may even be an element of the same array.
fn accumulate(b: &mut Builder, out: &mut Vec<Expr>, element: Expr) -> Option<()> {
    let total = b.place(Want::Int, Access::Write, 0)?;
    let mut term = b.part(element, Want::Int, 0)?.cast(total.ty);
    if b.choose.chance(40) {
        term = term.op(BinOp::Mul, b.value(total.ty, 1));
    }
    let op = b.choose.pick(&[BinOp::Add, BinOp::Add, BinOp::Xor, BinOp::Sub]);
    out.push(b.update(total, op, term));
    Some(())
}

fn keep_extreme(b: &mut Builder, out: &mut Vec<Expr>, element: Expr) -> Option<()> {
    let best = b.place(Want::Int, Access::Write, 0)?;
    let candidate = b.part(element, Want::Int, 0)?.cast(best.ty);
    let better = candidate.clone().op(b.choose.pick(&BinOp::COMPARISONS), best.clone());
    out.push(better.then(vec![best.assign(candidate)]));
    Some(())
}
