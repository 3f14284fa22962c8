//! Visitors of the syntax tree, in source order.
//!
//! Each method recurses by default. An override continues below its node by calling the function
//! of the same name in [`shared`] or [`mutable`].

pub use mutable::Visitor as VisitorMut;
pub use shared::Visitor;

/// Writes the traversal once for both kinds of reference.
macro_rules! traversal {
    ([$($life:lifetime)?] $iter:ident $($mutability:tt)?) => {
        use crate::syntax::ast::*;

        /// A pass over the syntax tree.
        pub trait Visitor<$($life)?>: Sized {
            /// Visits an item, wherever it stands.
            fn item(&mut self, node: &$($life)? $($mutability)? Item) {
                item(self, node);
            }
            /// Visits a type.
            fn ty(&mut self, node: &$($life)? $($mutability)? Type) {
                ty(self, node);
            }
            /// Visits a block.
            fn block(&mut self, node: &$($life)? $($mutability)? Block) {
                block(self, node);
            }
            /// Visits a statement.
            fn stmt(&mut self, node: &$($life)? $($mutability)? Stmt) {
                stmt(self, node);
            }
            /// Visits an expression.
            fn expr(&mut self, node: &$($life)? $($mutability)? Expr) {
                expr(self, node);
            }
        }

        /// Visits every top-level item.
        pub fn file<$($life)?>(visitor: &mut impl Visitor<$($life)?>, node: &$($life)? $($mutability)? Ast) {
            for child in &$($mutability)? node.items {
                visitor.item(child);
            }
        }

        /// Visits the parts of an item.
        pub fn item<$($life)?>(visitor: &mut impl Visitor<$($life)?>, node: &$($life)? $($mutability)? Item) {
            match node {
                Item::Function(Function { receiver, params, result, body, .. }) => {
                    if let Some(Receiver { ty: Some(child), .. }) = receiver {
                        visitor.ty(child);
                    }
                    params.$iter().for_each(|Param { ty, .. }| visitor.ty(ty));
                    result.$iter().for_each(|child| visitor.ty(child));
                    body.$iter().for_each(|child| visitor.block(child));
                }
                Item::Const(Const { ty, value, .. }) => {
                    visitor.ty(ty);
                    value.$iter().for_each(|child| visitor.expr(child));
                }
                Item::Struct(Struct { fields, .. }) => {
                    fields.$iter().flatten().for_each(|(_, child)| visitor.ty(child));
                }
                Item::Enum(_) => {}
                Item::Trait(Trait { items, .. }) => {
                    items.$iter().for_each(|child| visitor.item(child));
                }
                Item::Impl(Impl { target, items, .. }) => {
                    visitor.ty(target);
                    items.$iter().for_each(|child| visitor.item(child));
                }
            }
        }

        /// Visits the parts of a type.
        pub fn ty<$($life)?>(visitor: &mut impl Visitor<$($life)?>, node: &$($life)? $($mutability)? Type) {
            match &$($mutability)? node.kind {
                TypeKind::Unit | TypeKind::Named(_) => {}
                TypeKind::Array(element, length) => {
                    visitor.ty(element);
                    visitor.expr(length);
                }
                TypeKind::Applied(_, inner) | TypeKind::Reference(_, inner) => visitor.ty(inner),
            }
        }

        /// Visits the parts of a block.
        pub fn block<$($life)?>(visitor: &mut impl Visitor<$($life)?>, node: &$($life)? $($mutability)? Block) {
            let Block { stmts, tail, .. } = node;
            stmts.$iter().for_each(|child| visitor.stmt(child));
            tail.$iter().for_each(|child| visitor.expr(child));
        }

        /// Visits the parts of a statement.
        pub fn stmt<$($life)?>(visitor: &mut impl Visitor<$($life)?>, node: &$($life)? $($mutability)? Stmt) {
            match &$($mutability)? node.kind {
                StmtKind::Let(binding) => {
                    let Let { ty, value, .. } = &$($mutability)? **binding;
                    ty.$iter().for_each(|child| visitor.ty(child));
                    value.$iter().for_each(|child| visitor.expr(child));
                }
                StmtKind::Item(child) => visitor.item(child),
                StmtKind::Expr(child, _) => visitor.expr(child),
            }
        }

        /// Visits the parts of an expression.
        pub fn expr<$($life)?>(visitor: &mut impl Visitor<$($life)?>, node: &$($life)? $($mutability)? Expr) {
            use ExprKind::*;
            match &$($mutability)? node.kind {
                Unit | Underscore | Literal(_) | Continue => {}
                Path(path) => path.argument.$iter().for_each(|child| visitor.ty(child)),
                Unary(_, child) | Deref(child) | Borrow(_, child) | Field(child, _) => {
                    visitor.expr(child);
                }
                Binary(_, left, right)
                | Assign(_, left, right)
                | Index(left, right)
                | Repeat(left, right) => {
                    visitor.expr(left);
                    visitor.expr(right);
                }
                Cast(child, target) => {
                    visitor.expr(child);
                    visitor.ty(target);
                }
                Call(first, args) | MethodCall(first, _, args) => {
                    visitor.expr(first);
                    args.$iter().for_each(|child| visitor.expr(child));
                }
                Array(elements) => elements.$iter().for_each(|child| visitor.expr(child)),
                Struct(_, fields) => fields.$iter().for_each(|(_, child)| visitor.expr(child)),
                Block(body) | Loop(body) => visitor.block(body),
                If(arms, otherwise) => {
                    for (condition, body) in arms {
                        visitor.expr(condition);
                        visitor.block(body);
                    }
                    otherwise.$iter().for_each(|body| visitor.block(body));
                }
                While(condition, body) => {
                    visitor.expr(condition);
                    visitor.block(body);
                }
                Break(value) | Return(value) => {
                    value.$iter().for_each(|child| visitor.expr(child));
                }
            }
        }
    };
}

/// The traversal that reads.
pub mod shared {
    traversal!(['a] iter);
}

/// The traversal that edits.
pub mod mutable {
    traversal!([] iter_mut mut);
}
