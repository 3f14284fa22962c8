//! Indexing a vector borrows it while the index is computed. An index that would clash with that
//! borrow, or that might never have a value, becomes 0.

use crate::model::{Builtin, Expr, Node, Ty, Types, Var};

/// Whether the first operand is a place that `expr` may change.
fn changes_operand(expr: &Expr, types: &Types) -> bool {
    match expr.node {
        Node::Assign(_) | Node::Builtin(Builtin::Push | Builtin::Remove | Builtin::Move) => true,
        Node::Borrow => types.is_mutable_ref(expr.ty),
        _ => false,
    }
}

/// Whether the place is a box or a vector, or lies in one.
fn touches_heap(place: &Expr, types: &Types) -> bool {
    let base = place.operands.first().filter(|_| place.is_place());
    types.is_on_heap(place.ty) || base.is_some_and(|base| touches_heap(base, types))
}

fn clashes(index: &Expr, var: Var, is_changed: bool, types: &Types) -> bool {
    !index.all(&|expr| {
        let changes = changes_operand(expr, types) && expr.operands[0].root() == Some(var);
        !(changes || is_changed && expr.node == Node::Var(var))
    })
}

/// `is_changed` says that `expr` is a place that is written or mutably borrowed.
pub(super) fn keep_apart(expr: &mut Expr, is_changed: bool, types: &Types) {
    if let (Node::Index, [base, index]) = (expr.node, &mut expr.operands[..]) {
        let held = base.root().filter(|_| touches_heap(base, types));
        if index.has_jump() || held.is_some_and(|var| clashes(index, var, is_changed, types)) {
            *index = Expr::literal(Ty::USIZE, 0);
        }
    }
    let changes_first = is_changed && expr.is_place() || changes_operand(expr, types);
    for (position, operand) in expr.operands.iter_mut().enumerate() {
        keep_apart(operand, changes_first && position == 0, types);
    }
}
