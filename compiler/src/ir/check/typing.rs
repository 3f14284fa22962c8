//! The types and attributes that each instruction and terminator needs.

use crate::ir::{BlockCopy, Call, Callee, Def, Function, Module, Op, Terminator, Type, Value};
use crate::target::Xlen;

/// Nothing, or what is wrong.
pub(super) type Verdict = Result<(), String>;

pub(super) fn ensure(holds: bool, problem: &str) -> Verdict {
    if holds { Ok(()) } else { Err(problem.to_owned()) }
}

pub(super) fn value_type(ty: Type, xlen: Xlen) -> Verdict {
    ensure(ty != Type::Void, "a value has no type")?;
    ensure(ty != Type::I64 || xlen == Xlen::X64, "there is no i64 on RV32")
}

pub(super) fn constant(ty: Type, number: i64, xlen: Xlen) -> Verdict {
    value_type(ty, xlen)?;
    let canonical = if ty == Type::Ptr { 0 } else { ty.wrap(number) };
    ensure(number == canonical, "a constant is not in canonical form")
}

pub(super) fn alignment(align: u32) -> Verdict {
    ensure(matches!(align, 1 | 4 | 8), "an alignment is 1, 4 or 8")
}

/// Checks the layout of cells in a block of memory.
pub(super) fn cells(
    cells: impl Iterator<Item = (u32, Type)>,
    size: u32,
    align: u32,
    xlen: Xlen,
) -> Verdict {
    let mut end = 0;
    for (offset, ty) in cells {
        value_type(ty, xlen)?;
        let width = ty.size(xlen);
        ensure(width <= align && offset % width == 0, "a cell is misaligned")?;
        ensure(u64::from(offset) >= end, "cells overlap or are out of order")?;
        end = u64::from(offset) + u64::from(width);
    }
    ensure(end <= u64::from(size), "a cell lies outside its block of memory")
}

pub(super) fn inst(module: &Module, function: &Function, inst: Value) -> Verdict {
    use Type::{Bool, Ptr, Void};
    let (ty, word) = (function.ty(inst), module.xlen.word());
    if ty != Void {
        value_type(ty, module.xlen)?;
    }
    let shape = |operands: &[Value], wanted: &[Type], result: Type| {
        same_types("operands", types(function, operands), wanted.iter().copied())?;
        same_types("result", [ty].into_iter(), [result].into_iter())
    };
    match function[inst] {
        Def::Op(op, args) => {
            ensure(args[op.arity()..].iter().all(|&a| a == args[0]), "a spare operand is stale")?;
            let (operand, result) = operator(op, function.ty(args[op.arity() - 1]), ty)?;
            let wanted = [if op == Op::Select { Bool } else { operand }, operand, operand];
            shape(&args[..op.arity()], &wanted[..op.arity()], result)
        }
        Def::Offset(args) => shape(&args, &[Ptr, word], Ptr),
        Def::Element { base, index, .. } => shape(&[base, index], &[Ptr, word], Ptr),
        Def::SameAddress(args) => shape(&args, &[Ptr, Ptr], Bool),
        Def::Load { address, .. } => value_type(ty, module.xlen).and(shape(&[address], &[Ptr], ty)),
        Def::Store { address, .. } => shape(&[address], &[Ptr], Void),
        Def::Fill { address, count, .. } => {
            ensure(count > 0, "a fill writes at least one cell")?;
            shape(&[address], &[Ptr], Void)
        }
        Def::Copy(ref copy) => {
            shape(&[copy.to, copy.from], &[Ptr, Ptr], Void)?;
            copy_layout(copy, module.xlen)
        }
        Def::Call(ref details) => call(module, function, inst, details),
        _ => Err("this is not an instruction".to_owned()),
    }
}

/// The operand and result types of `op`, given its last operand's and the declared result.
fn operator(op: Op, last: Type, declared: Type) -> Result<(Type, Type), String> {
    let takes_booleans = matches!(op, Op::And | Op::Or | Op::Xor | Op::Eq | Op::Ne);
    match op {
        Op::Select => Ok((last, last)),
        Op::Sext | Op::Zext => Ok((Type::I32, Type::I64)),
        Op::Trunc => Ok((Type::I64, Type::I32)),
        Op::FromBool => Ok((Type::Bool, if declared.is_int() { declared } else { Type::I32 })),
        _ if last.is_int() || takes_booleans && last == Type::Bool => {
            Ok((last, if op.is_comparison() { Type::Bool } else { last }))
        }
        _ => Err(format!("`{}` does not apply to {}", op.name(), last.name())),
    }
}

fn copy_layout(copy: &BlockCopy, xlen: Xlen) -> Verdict {
    alignment(copy.align)?;
    let is_whole = copy.size > 0 && copy.size.is_multiple_of(copy.align);
    ensure(is_whole, "the size of a copy is a positive multiple of its alignment")?;
    cells(copy.cells.iter().map(|cell| (cell.offset, cell.ty)), copy.size, copy.align, xlen)
}

fn call(module: &Module, function: &Function, inst: Value, call: &Call) -> Verdict {
    let args = types(function, &call.args);
    let first = Some(function.ty(inst)).filter(|&ty| ty != Type::Void);
    ensure(first.is_some() || call.second.is_none(), "there is a second result but no first")?;
    let results = first.into_iter().chain(call.second.map(|second| function.ty(second)));
    match call.callee {
        Callee::Builtin(builtin) => {
            same_types("arguments", args, builtin.params(module.xlen).iter().copied())?;
            let result = Some(builtin.result(module.xlen)).filter(|&ty| ty != Type::Void);
            same_types("results", results, result.into_iter())
        }
        Callee::Function(id) => {
            let callee = module.functions.get(id).ok_or("no such function")?;
            same_types("arguments", args, types(callee, callee.params()))?;
            same_types("results", results, callee.results.iter().copied())
        }
    }
}

pub(super) fn end(function: &Function, end: &Terminator) -> Verdict {
    let own = types(function, end.own_operands());
    match end {
        Terminator::Branch(..) => same_types("condition", own, [Type::Bool].into_iter())?,
        Terminator::Return(_) => same_types("results", own, function.results.iter().copied())?,
        Terminator::Jump(_) | Terminator::Unreachable => {}
    }
    end.edges().iter().try_for_each(|edge| {
        let params = types(function, &function[edge.block].params);
        same_types("block arguments", types(function, &edge.args), params)
    })
}

fn types(function: &Function, values: &[Value]) -> impl Iterator<Item = Type> + Clone {
    values.iter().map(move |&value| function.ty(value))
}

fn same_types(
    what: &str,
    found: impl Iterator<Item = Type> + Clone,
    wanted: impl Iterator<Item = Type> + Clone,
) -> Verdict {
    if found.clone().eq(wanted.clone()) {
        return Ok(());
    }
    Err(format!("expected {what} ({}), found ({})", names(wanted), names(found)))
}

fn names(types: impl Iterator<Item = Type>) -> String {
    types.map(Type::name).collect::<Vec<_>>().join(", ")
}
