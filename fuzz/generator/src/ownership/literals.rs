//! Writes out the literals that Rx lacks: those of vectors, and repeats of what is not `Copy`.

use crate::model::{BinOp, Builtin, Expr, Function, Name, Node, Ty, Types, Var, Variable};

pub(super) fn expand(function: &mut Function, types: &Types, variables: &mut Vec<Variable>) {
    let Function { body, frame, .. } = function;
    let mut declare = |ty: Ty, mutable: bool| {
        let id = variables.len() as u32;
        variables.push(Variable {
            name: Name("w", Some(id)),
            mutable,
            deferred: false,
            offset: *frame,
        });
        *frame += types.cells(ty);
        Var { id, ty }
    };
    body.visit_mut(&mut |expr| {
        let length = types.as_array(expr.ty).map_or(0, |(_, length)| length);
        match (expr.node, types.vector(expr.ty)) {
            (Node::Struct { .. }, Some(_)) => *expr = empty(expr.ty),
            (Node::Array | Node::Repeat, Some(_)) => {
                expr.rewrite(|literal| pushes(literal, length, &mut declare));
            }
            (Node::Repeat, None) if types.moves(expr.ty) && length > 1 => {
                expr.rewrite(|literal| listed(literal, length, &mut declare));
            }
            _ => {}
        }
    });
}

fn empty(ty: Ty) -> Expr {
    Expr::builtin(Builtin::NewVec, ty, Vec::new())
}

/// `{ let mut w = Vec::new(); w.push(..); ..; w }`
fn pushes(mut literal: Expr, length: u32, declare: &mut impl FnMut(Ty, bool) -> Var) -> Expr {
    let vector = declare(literal.ty, true);
    let push = |value| Expr::builtin(Builtin::Push, Ty::UNIT, vec![vector.get(), value]);
    let mut statements = vec![vector.initialized(empty(literal.ty))];
    if literal.node == Node::Array {
        statements.extend(literal.operands.into_iter().map(push));
    } else {
        let value = literal.operands.remove(0);
        let element = declare(value.ty, false);
        let is_short = vector.get().length().op_int(BinOp::Lt, length.into());
        let parts = vec![is_short, Expr::block(vec![push(element.get())])];
        statements.extend([
            element.initialized(value),
            Expr::statement(Node::While { trips: length }, parts),
        ]);
    }
    vector.get().after(statements)
}

/// `{ let w = ..; [w, w, w] }`
fn listed(mut literal: Expr, length: u32, declare: &mut impl FnMut(Ty, bool) -> Var) -> Expr {
    let value = literal.operands.remove(0);
    let element = declare(value.ty, false);
    let copies = vec![element.get(); length as usize];
    Expr::new(Node::Array, literal.ty, copies).after(vec![element.initialized(value)])
}
