//! Calls that optimizers merge, inline or turn into jumps.

use super::loop_header::Header;
use crate::build::{Access, Builder, Signature, Want};
use crate::features::Feature;
use crate::model::{BinOp, Expr, FnId, Node, Ty, Var};

/// The same call twice, perhaps around a change to what it reads, or in a loop.
pub(super) fn repeated(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let (ty, trips) = (b.int_type(), b.choose.between(2, 3));
    let call = b.repeated(trips, |b| b.call(ty, 0, true))?;
    let mut roots = call.operands.iter().filter_map(|argument| match argument.node {
        Node::Borrow => argument.operands[0].root(),
        _ => None,
    });
    let changed = roots.next().filter(|_| b.choose.chance(60));
    let once = |b: &mut Builder, out: &mut Vec<Expr>| {
        b.observe(out, call.clone());
        changed.and_then(|var| b.write_into(out, var));
    };
    if b.has(Feature::Loops) && b.choose.chance(35) {
        let bound = b.perhaps_opaque(out, Ty::I32, trips.into());
        Header::up_to(b, out, bound, trips).1.emit(b, out, once);
    } else {
        once(b, out);
        b.observe(out, call);
    }
    Some(())
}

/// `p = f(p)` or `p = f(&p)`, where `f` builds its result while it still reads its argument.
pub(super) fn result_replaces_argument(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let target =
        b.place(Want::Aggregate, Access::Write, 0).filter(|target| b.affords(target.ty))?;
    let by_reference = b.has(Feature::References) && b.choose.chance(60);
    (by_reference || b.has(Feature::AggregateArguments)).then_some(())?;
    let argument = if by_reference { b.borrow(target.clone(), false) } else { target.clone() };
    let function = b.define(Signature::new(vec![argument.ty], target.ty, false), |b, params| {
        let source = if by_reference { b.deref(params[0].get()) } else { params[0].get() };
        rebuilt(b, source)
    });
    b.callable.push(function);
    out.push(target.assign(b.call_of(function, vec![argument])));
    Some(())
}

/// A block whose value is a rearranged `source`.
fn rebuilt(b: &mut Builder, source: Expr) -> Expr {
    let mut out = Vec::new();
    let literal = super::memory::shuffled(b, &source);
    let array = b.module.types.as_array(source.ty).filter(|_| b.has(Feature::Loops));
    if literal.node != Node::Repeat && b.choose.chance(50) {
        return literal.after(out);
    }
    let result = b.let_private(&mut out, literal, true).get();
    if let Some((_, length)) = array {
        let (index, header) =
            Header::up_to(b, &mut out, Expr::literal(Ty::USIZE, length.into()), length);
        let mirrored = Expr::literal(Ty::USIZE, i64::from(length) - 1).op(BinOp::Sub, index.get());
        let copy = b.element(result.clone(), index.get()).assign(b.element(source, mirrored));
        header.emit(b, &mut out, |_, body| body.push(copy));
    } else if let Some(place) = b.part(result.clone(), Want::Int, 0) {
        out.extend(
            b.part(source, Want::Int, 0).map(|part| place.clone().assign(part.cast(place.ty))),
        );
    }
    result.after(out)
}

/// A function whose first parameter counts down to its base case.
pub(super) fn recursion(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let most = b.affordable_trips().min(12);
    (most >= 3).then_some(())?;
    let has_value = (b.has(Feature::Return) || b.has(Feature::IfValues)) && b.choose.chance(80);
    let result =
        if has_value { b.any_type_unless_aggregate(Feature::AggregateResults) } else { Ty::UNIT };
    let twice = result.is_int() && b.choose.chance(20);
    let depth = if twice { most.ilog2() } else { b.choose.between(1, most - 1) };
    let activations = if twice { 2 << depth } else { depth + 1 };
    let mut arguments = vec![b.perhaps_opaque(out, Ty::I32, depth.into())];
    arguments.extend(b.any_arguments(false, true, 0));
    let params = arguments.iter().map(|argument| argument.ty).collect();
    let io = b.scope.io && (result == Ty::UNIT || b.choose.chance(30));
    let signature = Signature::new(params, result, io);
    let function = b.repeated(activations, |b| {
        b.define(signature, |b, params| recursive_body(b, params, twice))
    });
    let cost = &mut b.module.functions[function].cost;
    *cost = cost.saturating_mul(activations);
    let call = b.call_of(function, arguments);
    if result == Ty::UNIT {
        out.push(call);
    } else {
        b.let_bound(out, call, false);
    }
    Some(())
}

fn recursive_body(b: &mut Builder, params: &[Var], twice: bool) -> Expr {
    let function = b.scope.function;
    let result = b.module.functions[function].result;
    b.scope.make_counter(params[0]);
    let finish = |value: Option<Expr>, statements| match value {
        Some(value) => value.after(statements),
        None => Expr::block(statements),
    };
    let (mut base, mut step) = (Vec::new(), Vec::new());
    if b.choose.chance(50) {
        b.observe_bindings(&mut base, 1);
    }
    let base_value = b.result(&mut base);
    // The base case has its own checksum. Leaving it out of the other keeps a tail call bare.
    let base_sum = b.scope.sum.take();
    if b.choose.chance(60) {
        b.statements(&mut step, 2);
        b.observe_bindings(&mut step, params.len());
    }
    let callee = if b.choose.chance(20) { partner(b, params) } else { function };
    let value = descent(b, &mut step, callee, params, twice);
    let value = b.with_checksum(&mut step, value);
    base.splice(0..0, base_sum.map(|sum| sum.initialized(Expr::literal(Ty::I32, 0))));
    let is_base = params[0].get().op_int(BinOp::Le, 0);
    if b.has(Feature::Return) && (!b.has(Feature::IfValues) || b.choose.chance(50)) {
        base.push(Expr::statement(Node::Return, base_value.into_iter().collect()));
        step.insert(0, is_base.then(base));
        return finish(value, step);
    }
    let whole = is_base.select(finish(base_value, base), finish(value, step));
    if result == Ty::UNIT { Expr::block(vec![whole]) } else { whole.after(Vec::new()) }
}

/// The recursive calls and what is done with their results, if there are any.
fn descent(
    b: &mut Builder,
    out: &mut Vec<Expr>,
    callee: FnId,
    params: &[Var],
    twice: bool,
) -> Option<Expr> {
    let call = |b: &mut Builder| {
        let types: Vec<Ty> = params[1..].iter().map(|param| param.ty).collect();
        let mut arguments =
            b.arguments(&types, false, 1).unwrap_or_else(|| forwarded(b, &params[1..]));
        arguments.insert(0, params[0].get().op_int(BinOp::Sub, 1));
        b.call_of(callee, arguments)
    };
    let first = call(b);
    if first.ty == Ty::UNIT {
        out.push(first);
        if b.choose.chance(40) {
            b.statement(out);
        }
        return None;
    }
    if !first.ty.is_int() || !twice && b.choose.chance(40) {
        return Some(first);
    }
    let other = if twice { call(b) } else { b.leaf(first.ty) };
    let op =
        b.choose.pick(&[BinOp::Add, BinOp::Mul, BinOp::Sub, BinOp::Xor, BinOp::Add, BinOp::Or]);
    Some(if b.choose.chance(50) { first.op(op, other) } else { other.op(op, first) })
}

/// The parameters as arguments.
fn forwarded(b: &mut Builder, params: &[Var]) -> Vec<Expr> {
    let forward = |param: &Var| match b.module.types.target(param.ty) {
        Some(_) => Expr::new(Node::Borrow, param.ty, vec![b.deref(param.get())]),
        None => param.get(),
    };
    params.iter().map(forward).collect()
}

/// A function that calls back the one being built.
fn partner(b: &mut Builder, params: &[Var]) -> FnId {
    let (function, io) = (b.scope.function, b.scope.io);
    let result = b.module.functions[function].result;
    let types = params.iter().map(|param| param.ty).collect();
    b.define(Signature::new(types, result, io), |b, params| {
        let mut out = Vec::new();
        b.scope.make_counter(params[0]);
        super::statements::update(b, &mut out);
        let arguments = forwarded(b, params);
        b.call_of(function, arguments).after(out)
    })
}

/// More values than there are registers, all live across a call.
pub(super) fn many_live_values(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    (b.scope.weight <= 4).then_some(())?;
    let count = b.choose.between(8, 30);
    live_across_call(b, out, count);
    Some(())
}

pub(super) fn live_across_call(b: &mut Builder, out: &mut Vec<Expr>, count: u32) {
    let ty = b.int_type();
    let mut live = vec![b.leaf(ty)];
    for position in 0..count {
        let op = b.choose.pick(&[BinOp::Mul, BinOp::Add, BinOp::Sub]);
        let value =
            live[position as usize].clone().op(op, b.leaf(ty).op_int(BinOp::Xor, position.into()));
        live.push(b.let_private(out, value, false).get());
    }
    super::statements::call(b, out);
    b.statement(out);
    // A comparison also sees the upper half of a register, which a sum would not.
    let probe = live[b.choose.index(live.len())].clone();
    b.observe(out, probe.op(BinOp::Lt, live[live.len() - 1].clone()));
    let ops = [BinOp::Sub, BinOp::Xor, BinOp::Add].into_iter().cycle();
    let total = live
        .into_iter()
        .rev()
        .zip(ops)
        .fold(Expr::literal(ty, 0), |total, (value, op)| total.op(op, value));
    b.observe(out, total);
}
