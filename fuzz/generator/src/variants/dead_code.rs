//! Changes code that did not run. The optimizer sees another program; the answer must not move.

use crate::choices::Choices;
use crate::model::{BinOp, Builtin, Expr, Module, Node, Ty};

/// Deletes, inserts and alters such code. Returns whether there was any to change.
pub(crate) fn change_dead_code(module: &mut Module, choose: &mut Choices) -> bool {
    let Module { functions, variables, .. } = module;
    let is_deferred =
        |place: &Expr| place.root().is_some_and(|var| variables[var.id as usize].deferred);
    // Declarations, jumps, first assignments and moves are what later code needs in order to compile.
    let is_removable = |statement: &Expr| match statement.node {
        Node::Assign(_) if statement.operands[1].node == Node::Builtin(Builtin::Move) => false,
        Node::Assign(_) => !is_deferred(&statement.operands[0]),
        Node::Call { .. } | Node::Builtin(_) | Node::While { .. } | Node::Discard => true,
        _ => false,
    };
    let mut changed = false;
    for function in functions {
        function.body.visit_mut(&mut |expr| match expr.node {
            Node::Block => changed |= change_block(expr, choose, is_removable),
            Node::Binary(op @ (BinOp::Add | BinOp::Sub | BinOp::Xor))
                if expr.runs.get() == 0 && expr.ty.is_int() && choose.chance(30) =>
            {
                expr.node = Node::Binary(if op == BinOp::Xor { BinOp::Or } else { BinOp::Xor });
                changed = true;
            }
            _ => {}
        });
    }
    changed
}

fn change_block(
    block: &mut Expr,
    choose: &mut Choices,
    is_removable: impl Fn(&Expr) -> bool,
) -> bool {
    let statements = &mut block.operands;
    let Some(first_dead) = statements.iter().position(|statement| statement.runs.get() == 0) else {
        return false;
    };
    let value = (block.ty != Ty::UNIT).then(|| statements.pop()).flatten();
    let before = statements.len();
    statements.retain(|statement| {
        statement.runs.get() > 0 || !is_removable(statement) || choose.chance(40)
    });
    let inserts = statements.len() == before || choose.chance(30);
    if inserts {
        statements.insert(first_dead, Expr::literal(Ty::I32, choose.below(1000).into()).printed());
    }
    statements.extend(value);
    true
}
