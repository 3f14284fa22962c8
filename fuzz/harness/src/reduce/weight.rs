//! What "smaller" means. Plain forms weigh less than others of the same length, so that programs
//! that show one bug end up alike.

use crate::syntax::edit::{Nodes, callee, is_builtin_call};
use rxc::syntax::ast::*;

/// Compared in the order of its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Weight {
    structure: usize,
    /// Sizes of literals, suffixes and `mut`.
    decoration: usize,
    input: usize,
}

impl Weight {
    pub fn of(ast: &Ast, input: &[u8]) -> Weight {
        let nodes = Nodes::of(ast);
        let builtin_calls = nodes.exprs.iter().filter(|expr| is_builtin_call(expr)).count();
        let structure = nodes.items.iter().map(|it| of_item(it)).sum::<usize>()
            + nodes.types.iter().map(|it| of_type(it)).sum::<usize>()
            + nodes.exprs.iter().map(|it| of_expr(it)).sum::<usize>()
            + 8 * nodes.stmts.len()
            + 12 * nodes.blocks.len()
            // The name of a builtin is free.
            - VARIABLE * builtin_calls;
        let decoration = nodes.exprs.iter().map(|it| of_literal(it)).sum::<usize>()
            + nodes.stmts.iter().filter(|it| is_decorated(it)).count();
        let nonzero_digits = input.iter().filter(|byte| matches!(byte, b'1'..=b'9')).count();
        Weight { structure, decoration, input: input.len() + nonzero_digits }
    }
}

/// More than `getInt() as T`, so that a read can take the place of any variable.
const VARIABLE: usize = 10;

fn of_item(item: &Item) -> usize {
    40 + match item {
        Item::Function(function) => {
            let receiver = usize::from(function.receiver.is_some());
            usize::from(function.is_const) + 16 * (function.params.len() + 2 * receiver)
        }
        Item::Enum(it) => it.variants.len(),
        _ => 0,
    }
}

fn of_type(ty: &Type) -> usize {
    match &ty.kind {
        TypeKind::Named(name) if name.text == "i32" => 1,
        _ => 2,
    }
}

fn of_expr(expr: &Expr) -> usize {
    match &expr.kind {
        ExprKind::Unit | ExprKind::Literal(Literal::Int(_, None | Some(IntType::I32))) => 1,
        ExprKind::Literal(_) | ExprKind::Cast(..) => 2,
        ExprKind::Unary(UnaryOp::Neg, operand) if matches!(operand.kind, ExprKind::Literal(_)) => 1,
        ExprKind::Call(..) if callee(expr) == Some("printInt") => 5,
        ExprKind::Call(..) if is_builtin_call(expr) => 4,
        ExprKind::Binary(BinaryOp::Add | BinaryOp::Ne, ..) => 4,
        ExprKind::Path(_) => VARIABLE,
        // More than `a = a op b`.
        ExprKind::Assign(Some(op), ..) => 14 + VARIABLE + usize::from(*op != BinaryOp::Add),
        _ => 6,
    }
}

fn of_literal(expr: &Expr) -> usize {
    match &expr.kind {
        ExprKind::Literal(Literal::Int(value, suffix)) => {
            (u64::BITS - value.leading_zeros()) as usize + usize::from(suffix.is_some())
        }
        ExprKind::Literal(Literal::Str(text)) => text.len(),
        _ => 0,
    }
}

fn is_decorated(stmt: &Stmt) -> bool {
    let StmtKind::Let(binding) = &stmt.kind else { return false };
    !matches!(binding.pattern, Pattern::Binding { by_reference: false, mutable: false, .. })
}
