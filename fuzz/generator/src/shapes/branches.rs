//! Branches and jumps.

use crate::build::{Access, Builder, Want};
use crate::features::Feature;
use crate::model::{BinOp, Expr, Node, Ty};

pub(super) fn conditional(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    if b.choose.chance(8) {
        out.push(b.decided(false).then(b.random_block(1)));
        return Some(());
    }
    let (condition, taken) = (b.condition(), b.random_block(3));
    out.push(if b.choose.chance(35) {
        condition.select(Expr::block(taken), Expr::block(b.random_block(2)))
    } else {
        condition.then(taken)
    });
    Some(())
}

/// A branch around one or two cheap assignments.
pub(super) fn diamond(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let condition = b.value(Ty::BOOL, 1);
    let place = b.place(Want::Int, Access::Write, 0)?;
    let arm = |b: &mut Builder| {
        let op = b.swarm.operators.pick(&mut b.choose);
        let operand = b.right_operand(op, place.ty, 0);
        if b.choose.chance(50) {
            b.update(place.clone(), op, operand)
        } else {
            place.clone().assign(b.leaf(place.ty))
        }
    };
    let taken = vec![arm(b)];
    out.push(if b.choose.chance(50) {
        condition.select(Expr::block(taken), Expr::block(vec![arm(b)]))
    } else {
        condition.then(taken)
    });
    Some(())
}

/// An `else if` chain on one small value.
pub(super) fn chain(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let ty = b.int_type();
    let selector = b.counter().unwrap_or_else(|| b.leaf(ty)).op_int(BinOp::And, 3);
    let selector = b.let_private(out, selector, false);
    let mut rest = Expr::block(b.random_block(1));
    for case in (0..b.choose.between(2, 3)).rev() {
        let test = selector.get().op_int(b.choose.pick(&[BinOp::Eq, BinOp::Le]), case.into());
        rest = test.select(Expr::block(b.random_block(1)), rest);
    }
    out.push(rest);
    Some(())
}

/// A branch that sets a flag, and a later one that the flag decides.
pub(super) fn flag(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let ty = if b.choose.chance(50) { Ty::BOOL } else { Ty::I32 };
    let initial = if b.choose.chance(25) { b.value(ty, 1) } else { Expr::literal(ty, 0) };
    let flag = b.let_private(out, initial, true);
    let condition = b.condition();
    let mut taken = if b.choose.chance(50) { b.random_block(1) } else { Vec::new() };
    taken.push(flag.get().assign(Expr::literal(ty, 1)));
    out.push(condition.then(taken));
    if b.choose.chance(40) {
        // A value from between the two tests must survive the copying of its block.
        super::statements::variable(b, out);
    }
    let test = match ty {
        Ty::BOOL => flag.get(),
        _ => flag.get().op_int(b.choose.pick(&[BinOp::Ne, BinOp::Gt]), 0),
    };
    out.push(if b.choose.chance(30) { test.inverted() } else { test }.then(b.random_block(2)));
    Some(())
}

/// Two tests of the same operands, where the first may or may not decide the second.
pub(super) fn repeated_test(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let ty = b.int_type();
    // A copy of its own stays the same between the tests.
    let mut operand = |b: &mut Builder| match b.choose.below(3) {
        0 => b.leaf(ty),
        _ => {
            let value = b.value(ty, 1);
            b.let_private(out, value, false).get()
        }
    };
    let (left, right) = (operand(b), operand(b));
    let first = left.clone().op(b.choose.pick(&BinOp::COMPARISONS), right.clone());
    let (left, right) = if b.choose.chance(30) { (right, left) } else { (left, right) };
    // The same bits may be compared with the other sign, or at another width.
    let seen_as = match b.choose.below(5) {
        0 | 1 if b.has(Feature::Unsigned) => ty.with_sign(!ty.is_signed()),
        2 => b.int_type(),
        _ => ty,
    };
    let second = left.cast(seen_as).op(b.choose.pick(&BinOp::COMPARISONS), right.cast(seen_as));
    let mut inner = b.random_block(1);
    b.emit(&mut inner, Expr::literal(Ty::I32, 1));
    let second = second.then(inner);
    let mut taken = b.random_block(1);
    match b.choose.below(3) {
        0 => out.extend([first.then(taken), second]),
        1 => out.push(first.select(Expr::block(taken), second)),
        _ => {
            taken.push(second);
            out.push(first.then(taken));
        }
    }
    Some(())
}

pub(super) fn leave_loop(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let context = b.scope.innermost_loop.clone()?;
    let continues = b.choose.chance(50);
    b.has(if continues { Feature::Continue } else { Feature::Break }).then_some(())?;
    let condition = rare_condition(b);
    let mut taken = if b.choose.chance(30) { b.random_block(1) } else { Vec::new() };
    if continues {
        taken.extend(context.step);
        taken.push(Expr::statement(Node::Continue, Vec::new()));
    } else {
        let value = (context.result != Ty::UNIT).then(|| b.value(context.result, 1));
        taken.push(Expr::statement(Node::Break, value.into_iter().collect()));
    }
    out.push(condition.then(taken));
    Some(())
}

pub(super) fn early_return(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    b.scope.may_return.then_some(())?;
    let (condition, mut taken) = (rare_condition(b), Vec::new());
    let value = b.result(&mut taken);
    let jump = Expr::statement(Node::Return, value.into_iter().collect());
    match b.choose.below(8) {
        6 if b.has(Feature::UnreachableCode) => {
            b.let_private(&mut taken, Expr { ty: Ty::I32, ..jump }, false);
        }
        7 if b.has(Feature::UnreachableCode) => {
            taken.push(jump);
            taken.extend(b.random_block(1));
        }
        _ => taken.push(jump),
    }
    out.push(condition.then(taken));
    Some(())
}

/// A condition that is not often true from the start, so that the code after a jump runs too.
fn rare_condition(b: &mut Builder) -> Expr {
    match (b.choose.below(4), b.counter()) {
        (0 | 1, Some(counter)) => {
            let phase = b.choose.between(1, 3);
            counter.op_int(BinOp::And, 3).op_int(BinOp::Eq, phase.into())
        }
        (0 | 2, _) => b.value(Ty::BOOL, 1),
        _ => b.decided(false),
    }
}

pub(super) fn deferred_initialization(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let (ty, mutable) = (b.any_type(), b.choose.chance(50));
    let var = b.declare("v", ty, mutable);
    b.module.variable_mut(var).deferred = true;
    out.push(Expr::statement(Node::Let(var), Vec::new()));
    let condition = b.condition();
    let mut arm = || Expr::block(vec![var.get().assign(b.full_value(ty))]);
    out.push(condition.select(arm(), arm()));
    b.bind(var);
    Some(())
}
