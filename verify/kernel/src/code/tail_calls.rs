//! Restates a recursion that has become a loop as a recursion again.
//!
//! Let the new function enter a loop `L(arguments, identity)` at once, and let `f` be the old one.
//! The claim is that `L(arguments, total)` refines `total ⊕ f(arguments)` for every total. By
//! induction on the depth of `f`, going round again may be replaced by just that expression.

use super::Modules;
use super::pointers::Pointers;
use crate::Side;
use rxc::ir::{Block, Call, Callee, Def, Edge, FuncId, Function, Op, Terminator, Type, Value};

/// The two sides of that claim.
pub(super) fn as_recursion(modules: &Modules, ids: [FuncId; 2]) -> Option<[Function; 2]> {
    let [old, new] = Side::BOTH.map(|side| &modules.module(side).functions[ids[side as usize]]);
    let own_calls = |side: usize, it: &Function| it.callees().filter(|&id| id == ids[side]).count();
    let Terminator::Jump(start) = &new[Function::ENTRY].end else { return None };
    let (arguments, extra) = start.args.split_at_checked(new.params().len())?;
    let uses = new.use_counts();
    let is_plain = own_calls(0, old) > own_calls(1, new)
        && new[Function::ENTRY].insts.is_empty()
        && arguments == new.params()
        && arguments.iter().all(|&argument| uses[argument] == 1)
        && !carries_a_slot(modules, ids[1], start.block);
    let op = match (extra, &new.results[..]) {
        ([], _) => None,
        (&[identity], &[ty]) if ty == new.ty(identity) => {
            Some(accumulation(new, start.block, identity)?)
        }
        _ => return None,
    };
    is_plain.then(|| [with_total(old, op), without_back_edges(new, ids[1], start.block, op)])
}

/// A slot that is reached in a later iteration would be another slot in a deeper call.
fn carries_a_slot(modules: &Modules, id: FuncId, header: Block) -> bool {
    let function = &modules.module(Side::After).functions[id];
    let pointers = Pointers::new(function, &modules.summaries[1]);
    let is_local = |&param: &Value| pointers.slots(pointers.of(param)).next().is_some();
    modules.effects(Side::After, id).leaks || function[header].params.iter().any(is_local)
}

/// The operator that the total is used by, if this is its identity.
fn accumulation(function: &Function, header: Block, identity: Value) -> Option<Op> {
    let total = *function[header].params.last()?;
    let op = function.insts().find_map(|inst| match function[inst] {
        Def::Op(op, args) if args.contains(&total) => Some(op),
        _ => None,
    })?;
    let is_identity = matches!(
        (op, function.as_constant(identity)?),
        (Op::Add | Op::Or | Op::Xor, 0) | (Op::Mul, 1)
    );
    is_identity.then_some(op)
}

fn with_total(old: &Function, op: Option<Op>) -> Function {
    let mut function = old.clone();
    let Some(op) = op else { return function };
    let total = function.add_param(Function::ENTRY, old.results[0]);
    for block in function.blocks.indices() {
        if let Terminator::Return(results) = function[block].end.clone() {
            let combined = function.append_op(block, op, &[total, results[0]], old.results[0]);
            function[block].end = Terminator::Return([combined].into_iter().collect());
        }
    }
    function
}

fn without_back_edges(new: &Function, id: FuncId, header: Block, op: Option<Op>) -> Function {
    let mut function = new.clone();
    let again = function.add_block();
    let mut args: Vec<Value> =
        new[header].params.iter().map(|&it| function.add_param(again, new.ty(it))).collect();
    let total = op.and_then(|op| Some((op, args.pop()?)));
    let second = new.results.get(1).map(|&ty| function.create(Def::SecondResult, ty));
    let call =
        Def::Call(Box::new(Call { callee: Callee::Function(id), args: args.into(), second }));
    let mut first =
        function.append(again, call, new.results.first().copied().unwrap_or(Type::Void));
    if let Some((op, total)) = total {
        first = function.append_op(again, op, &[total, first], new.results[0]);
        function.add_param(Function::ENTRY, new.results[0]);
    }
    function[again].end =
        Terminator::Return([first].into_iter().chain(second).take(new.results.len()).collect());
    for edge in function.blocks.iter_mut().flat_map(|block| block.end.edges_mut()) {
        if edge.block == header {
            edge.block = again;
        }
    }
    function[Function::ENTRY].end = Terminator::Jump(Edge::new(header, function.params()));
    function
}
