//! Visitors of the typed tree, in source order.
//!
//! Each method recurses by default. An override continues below its node by calling the function
//! of the same name in [`shared`] or [`mutable`].

pub use mutable::Visitor as VisitorMut;
pub use shared::Visitor;

/// Writes the traversal once for both kinds of reference.
macro_rules! traversal {
    ($iter:ident $($mutability:tt)?) => {
        use crate::tree::{Expr, ExprKind, Stmt, StmtKind};

        /// A pass over the typed tree.
        pub trait Visitor: Sized {
            /// Visits a statement.
            fn stmt(&mut self, node: &$($mutability)? Stmt) {
                stmt(self, node);
            }
            /// Visits an expression.
            fn expr(&mut self, node: &$($mutability)? Expr) {
                expr(self, node);
            }
        }

        /// Visits the expression of a statement.
        pub fn stmt(visitor: &mut impl Visitor, node: &$($mutability)? Stmt) {
            if let StmtKind::Let(_, Some(child)) | StmtKind::Expr(child) = &$($mutability)? node.kind {
                visitor.expr(child);
            }
        }

        /// Visits the operands of an expression.
        pub fn expr(visitor: &mut impl Visitor, node: &$($mutability)? Expr) {
            use ExprKind::*;
            match &$($mutability)? node.kind {
                Unit | Literal(_) | Const(_) | Local(_) | Continue => {}
                Field(child, _) | Deref(child) | Temporary(_, child) | Borrow(child)
                | Unary(_, child) | Cast(child) | Repeat(child) | Loop(child) | Break(child)
                | Return(child) => visitor.expr(child),
                Index(left, right) | Binary(_, left, right) | Assign(_, left, right)
                | While(left, right) => {
                    visitor.expr(left);
                    visitor.expr(right);
                }
                Call(_, children) | Intrinsic(_, children) | Heap(_, children) | Array(children) => {
                    children.$iter().for_each(|child| visitor.expr(child));
                }
                Struct(fields) => fields.$iter().for_each(|(_, child)| visitor.expr(child)),
                Block(block) => {
                    block.stmts.$iter().for_each(|child| visitor.stmt(child));
                    block.tail.$iter().for_each(|child| visitor.expr(child));
                }
                If(arms, otherwise) => {
                    for (condition, body) in arms {
                        visitor.expr(condition);
                        visitor.expr(body);
                    }
                    otherwise.$iter().for_each(|child| visitor.expr(child));
                }
            }
        }
    };
}

/// The traversal that reads.
pub mod shared {
    traversal!(iter);
}

/// The traversal that edits.
pub mod mutable {
    traversal!(iter_mut mut);
}
