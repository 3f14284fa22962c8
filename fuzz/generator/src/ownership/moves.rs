//! A value that is not `Copy` is moved by the last use of its variable, and cloned by any other.

use crate::model::{Builtin, Expr, Function, Node, Types, Var};

pub(super) fn clone_what_stays(function: &mut Function, types: &Types) {
    let params = function.params.iter().map(|param| param.var).collect();
    Uses { types, last: Vec::new() }.block(&mut function.body, params);
}

struct Uses<'a> {
    types: &'a Types,
    /// The variables that have their one last use in the current statements.
    last: Vec<Var>,
}

/// How often `expr` may mention the variable, where anything above 1 means many times.
fn mentions(expr: &Expr, var: Var) -> usize {
    let inside: usize = expr.operands.iter().map(|operand| mentions(operand, var)).sum();
    match expr.node {
        Node::Var(own) => usize::from(own == var),
        Node::While { .. } | Node::Loop { .. } => 2 * inside.min(1),
        _ => inside,
    }
}

/// Whether the operand at this position is used where it lies, and not read.
fn stays_in_place(node: Node, position: usize) -> bool {
    use Builtin::{IsEmpty, Len, Move, Push, Remove};
    match node {
        Node::Binary(_) => true,
        Node::Field(_) | Node::Index | Node::Deref | Node::Borrow | Node::Assign(_) => {
            position == 0
        }
        Node::Builtin(Len | IsEmpty | Push | Remove | Move) => position == 0,
        _ => false,
    }
}

impl Uses<'_> {
    /// `owned` are the variables that end with the block, besides those that it declares.
    fn block(&mut self, block: &mut Expr, mut owned: Vec<Var>) {
        owned.extend(block.operands.iter().filter_map(|statement| match statement.node {
            Node::Let(var) => Some(var),
            _ => None,
        }));
        let declares_reference =
            |it: &Expr| matches!(it.node, Node::Let(var) if !self.types.is_plain(var.ty));
        // A reference might outlast the last mention of its target.
        let lends = block.operands.iter().any(declares_reference);
        owned.retain(|var| self.types.moves(var.ty) && !lends);
        for statement in block.operands.iter_mut().rev() {
            let outer = self.last.len();
            owned.retain(|&var| {
                let count = mentions(statement, var);
                self.last.extend((count == 1).then_some(var));
                count == 0
            });
            self.visit(statement, true);
            self.last.truncate(outer);
        }
    }

    fn visit(&mut self, expr: &mut Expr, is_read: bool) {
        if expr.node == Node::Block {
            return self.block(expr, Vec::new());
        }
        for (position, operand) in expr.operands.iter_mut().enumerate() {
            self.visit(operand, !stays_in_place(expr.node, position));
        }
        let whole = expr.without_fields();
        let can_move = match whole.node {
            Node::Var(var) => self.last.contains(&var),
            _ => !whole.is_place(),
        };
        if is_read && self.types.moves(expr.ty) && !can_move {
            expr.rewrite(|place| Expr::builtin(Builtin::Clone, place.ty, vec![place]));
        }
    }
}
