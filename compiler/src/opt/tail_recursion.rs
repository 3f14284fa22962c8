//! Turns a function's calls of itself into jumps when nothing follows them but a return, or one
//! associative operation and a return. The operands of that are gathered in an accumulator.

use crate::context::Context;
use crate::ir::{Block, Def, Edge, FuncId, Function, Module, Op, Terminator, Value};
use smallvec::SmallVec;
use std::mem::take;

pub fn run(module: &mut Module, context: &mut Context) {
    for (id, function) in module.functions.iter_mut_enumerated() {
        let mut calls: Vec<TailCall> =
            function.blocks.indices().filter_map(|block| tail_call(function, id, block)).collect();
        let op = calls.iter().find_map(|call| call.pending).map(|(op, _)| op);
        calls.retain(|call| call.pending.is_none_or(|(own, _)| Some(own) == op));
        if !calls.is_empty() && !lends_a_slot(function) && context.spend("recursion to loop") {
            make_loop(function, &calls, op);
        }
    }
}

struct TailCall {
    block: Block,
    call: Value,
    /// The operation that is applied to the result, and its other operand.
    pending: Option<(Op, Value)>,
}

fn tail_call(function: &Function, id: FuncId, block: Block) -> Option<TailCall> {
    let insts = &function[block].insts;
    let position = insts.iter().rposition(|&inst| !function[inst].is_pure())?;
    let call = insts[position];
    if function.callee(call) != Some(id) {
        return None;
    }
    let returned = function.returned_after(block)?;
    let results: SmallVec<[Value; 2]> =
        [call].into_iter().chain(function.second_result(call)).take(returned.len()).collect();
    let pending = match (&returned[..], &function[*insts.last()?]) {
        _ if returned == results => None,
        (&[last], &Def::Op(op @ (Op::Add | Op::Mul | Op::Xor | Op::Or), [a, b, _]))
            if Some(&last) == insts.last() && (a == call) != (b == call) =>
        {
            Some((op, if a == call { b } else { a }))
        }
        _ => return None,
    };
    let between = &insts[position + 1..insts.len() - usize::from(pending.is_some())];
    let mut independent = true;
    for &inst in between {
        independent &= function.is_speculatable(inst);
        function[inst].each_operand(|operand| independent &= !results.contains(&operand));
    }
    independent.then_some(TailCall { block, call, pending })
}

/// Each activation has its own slots, which matters only if a deeper one can reach them.
fn lends_a_slot(function: &Function) -> bool {
    let mut is_local = function.value_table(false);
    let mut lent = false;
    let local = |is_local: &index_vec::IndexVec<Value, bool>, value: Value| {
        is_local[value] || matches!(function[value], Def::SlotAddress(_))
    };
    for block in &function.blocks {
        for &inst in &block.insts {
            match function[inst] {
                Def::Offset([base, _]) | Def::Element { base, .. } => {
                    is_local[inst] = local(&is_local, base)
                }
                Def::Store { value, .. } | Def::Fill { value, .. } => {
                    lent |= local(&is_local, value)
                }
                Def::Load { .. } | Def::Copy(_) => {}
                ref other => other.each_operand(|value| lent |= local(&is_local, value)),
            }
        }
        block.end.each_operand(|value| lent |= local(&is_local, value));
    }
    lent
}

fn make_loop(function: &mut Function, calls: &[TailCall], op: Option<Op>) {
    let header = function.add_block();
    let accumulator = op.map(|op| {
        let ty = function.results[0];
        (op, ty, function.create(Def::Param, ty))
    });
    let accumulate = |function: &mut Function, block: Block, operand: Option<Value>| {
        let (op, ty, so_far) = accumulator?;
        Some(
            operand.map_or(so_far, |operand| function.append_op(block, op, &[so_far, operand], ty)),
        )
    };
    for tail in calls {
        let mut again = Edge::new(header, &[]);
        function[tail.call].each_operand(|argument| again.args.push(argument));
        if tail.pending.is_some() {
            function[tail.block].insts.pop();
        }
        function[tail.call] = Def::Removed;
        again.args.extend(accumulate(function, tail.block, tail.pending.map(|(_, other)| other)));
        function[tail.block].end = Terminator::Jump(again);
    }
    for block in function.blocks.indices() {
        if let Terminator::Return(results) = &function[block].end
            && let Some(total) =
                results.first().copied().and_then(|r| accumulate(function, block, Some(r)))
        {
            function[block].end = Terminator::Return([total].into_iter().collect());
        }
    }
    function[header] = take(&mut function[Function::ENTRY]);
    let mut start = Edge::new(header, &[]);
    for param in function[header].params.clone() {
        start.args.push(function.add_param(Function::ENTRY, function.ty(param)));
    }
    if let Some((op, ty, so_far)) = accumulator {
        function[header].params.push(so_far);
        start.args.push(function.constant(ty, i64::from(op == Op::Mul)));
    }
    function[Function::ENTRY].end = Terminator::Jump(start);
}
