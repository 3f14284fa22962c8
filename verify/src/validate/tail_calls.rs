//! Restates a recursion that has become a loop as a recursion again.
//!
//! Let the new function enter a loop `L(arguments, identity)` at once, and let `f` be the old one.
//! The claim is that `L(arguments, total)` refines `total ⊕ f(arguments)` for every total. By
//! induction on the depth of `f`, going round again may be replaced by just that expression.

use super::execute::Side;
use super::flat::Pointers;
use super::problem::{Problem, callees};
use rxc::ir::{
    Block, Call, Callee, Def, Edge, FuncId, Function, Module, Op, Terminator, Type, Value,
};

/// Both modules with the two sides of that claim as new functions, and their numbers.
pub(super) fn as_recursion(problem: &Problem) -> Option<([Module; 2], [FuncId; 2])> {
    let [old, new] = Side::BOTH.map(|side| problem.function(side));
    let own_calls = |side: usize, function: &Function| {
        callees(problem.modules[side], function).filter(|it| *it == old.name).count()
    };
    let Terminator::Jump(start) = &new[Function::ENTRY].end else { return None };
    let (arguments, extra) = start.args.split_at_checked(new.params().len())?;
    let uses = new.use_counts();
    let is_plain = own_calls(0, old) > own_calls(1, new)
        && new[Function::ENTRY].insts.is_empty()
        && arguments == new.params()
        && arguments.iter().all(|&argument| uses[argument] == 1)
        && !carries_a_slot(problem, new, start.block);
    let op = match (extra, &new.results[..]) {
        ([], _) => None,
        (&[identity], &[ty]) if ty == new.ty(identity) => {
            Some(accumulation(new, start.block, identity)?)
        }
        _ => return None,
    };
    let claims = [with_total(old, op), without_back_edges(new, problem.ids[1], start.block, op)];
    let mut modules = problem.modules.map(Module::clone);
    let mut claims = claims.into_iter();
    let ids =
        modules.each_mut().map(|module| module.functions.push(claims.next().expect("one each")));
    is_plain.then_some((modules, ids))
}

/// A slot that is reached in a later iteration would be another slot in a deeper call.
fn carries_a_slot(problem: &Problem, function: &Function, header: Block) -> bool {
    let pointers = Pointers::new(problem.modules[1], function, problem.summaries[1]);
    let is_local = |&param: &Value| pointers.slots(pointers.of(param)).next().is_some();
    problem.summaries[1].named(&function.name).leaks || function[header].params.iter().any(is_local)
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
