//! Rewrites the operations that faulted, and nothing else.

use crate::features::{Feature, Features};
use crate::model::{BinOp, Expr, Fault, Module, Node, Types};

const NON_NEGATIVE: i64 = i32::MAX as i64;

/// Repairs every marked node, and resets all nodes for the next run.
pub(super) fn repair(module: &mut Module) {
    let Module { types, features, functions, constants, .. } = module;
    let in_constants = features.without(Feature::IfValues);
    let bodies = functions.iter_mut().map(|function| (&mut function.body, *features));
    let values = constants.iter_mut().map(|constant| (&mut constant.value, in_constants));
    for (tree, features) in bodies.chain(values) {
        tree.visit_mut(&mut |expr| {
            let runs = expr.runs.take();
            if let Some(fault) = expr.fault.take() {
                // A test suits an operation that ran often, since it then goes both ways.
                let may_test = runs > 1 && features.has(Feature::IfValues);
                mend(expr, fault, may_test, types, features);
            }
        });
    }
}

fn mend(expr: &mut Expr, fault: Fault, may_test: bool, types: &Types, features: Features) {
    let mut adjust = |operand: usize, op: BinOp, value: i64| {
        expr.operands[operand].rewrite(|old| old.op_int(op, value));
    };
    match fault {
        Fault::Quotient => adjust(1, BinOp::And, NON_NEGATIVE),
        Fault::Count => adjust(1, BinOp::And, 31),
        Fault::ZeroDivisor => avoid_zero(expr, may_test),
        Fault::Index => confine_index(expr, types, features),
        Fault::Overflow => avoid_overflow(expr),
    }
}

fn avoid_zero(expr: &mut Expr, may_test: bool) {
    if may_test && expr.is_simple() {
        let nonzero = expr.operands[1].clone().op_int(BinOp::Ne, 0);
        let otherwise = Expr::literal(expr.ty, 0);
        expr.rewrite(|division| nonzero.select(division, otherwise));
    } else {
        expr.operands[1].rewrite(|divisor| divisor.op_int(BinOp::Or, 1));
    }
}

fn confine_index(expr: &mut Expr, types: &Types, features: Features) {
    let (_, length) = types.as_array(expr.operands[0].ty).expect("only arrays are indexed");
    expr.operands[1].rewrite(|index| {
        if features.has(Feature::Division) && !length.is_power_of_two() {
            index.op_int(BinOp::Rem, length.into())
        } else {
            index.op_int(BinOp::And, (1 << length.ilog2()) - 1)
        }
    });
}

fn avoid_overflow(expr: &mut Expr) {
    let tame = |op: BinOp| if op == BinOp::Shl { BinOp::Shr } else { BinOp::Xor };
    match expr.node {
        Node::Binary(op) => expr.node = Node::Binary(tame(op)),
        Node::Assign(op) => expr.node = Node::Assign(op.map(tame)),
        _ => expr.operands[0].rewrite(|operand| operand.op_int(BinOp::And, NON_NEGATIVE)),
    }
}
