//! A visitor of the typed tree, in source order.
//!
//! Each method recurses by default. An override continues below its node by calling the function
//! of the same name in this module.

use super::{Expr, ExprKind, Stmt, StmtKind};

/// A pass over the typed tree.
pub trait VisitorMut: Sized {
    /// Visits a statement.
    fn stmt(&mut self, node: &mut Stmt) {
        stmt(self, node);
    }
    /// Visits an expression.
    fn expr(&mut self, node: &mut Expr) {
        expr(self, node);
    }
}

/// Visits the expression of a statement.
pub fn stmt(visitor: &mut impl VisitorMut, node: &mut Stmt) {
    if let StmtKind::Let(_, Some(child)) | StmtKind::Expr(child) = &mut node.kind {
        visitor.expr(child);
    }
}

/// Visits the operands of an expression.
pub fn expr(visitor: &mut impl VisitorMut, node: &mut Expr) {
    use ExprKind::*;
    match &mut node.kind {
        Unit | Literal(_) | Const(_) | Local(_) | Continue => {}
        Field(child, _)
        | Deref(child)
        | Temporary(_, child)
        | Borrow(child)
        | Unary(_, child)
        | Cast(child)
        | Repeat(child)
        | Loop(child)
        | Break(child)
        | Return(child) => visitor.expr(child),
        Index(left, right)
        | Binary(_, left, right)
        | Assign(_, left, right)
        | While(left, right) => {
            visitor.expr(left);
            visitor.expr(right);
        }
        Call(_, children) | Intrinsic(_, children) | Heap(_, children) | Array(children) => {
            children.iter_mut().for_each(|child| visitor.expr(child));
        }
        Struct(fields) => fields.iter_mut().for_each(|(_, child)| visitor.expr(child)),
        Block(block) => {
            block.stmts.iter_mut().for_each(|child| visitor.stmt(child));
            block.tail.iter_mut().for_each(|child| visitor.expr(child));
        }
        If(arms, otherwise) => {
            for (condition, body) in arms {
                visitor.expr(condition);
                visitor.expr(body);
            }
            otherwise.iter_mut().for_each(|child| visitor.expr(child));
        }
    }
}
