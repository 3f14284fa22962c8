//! Constructors of typed-tree nodes, for what analysis writes out in place of the source.

use crate::source::Span;
use crate::tree::{BinaryOp, Block, Expr, ExprKind, HeapOp, Stmt, Ty, UnaryOp};

pub(super) fn unit(span: Span) -> Expr {
    Expr { kind: ExprKind::Unit, ty: Ty::UNIT, span }
}

pub(super) fn erroneous(span: Span) -> Expr {
    Expr { ty: Ty::ERROR, ..unit(span) }
}

pub(super) fn scalar(value: i64, ty: Ty, span: Span) -> Expr {
    Expr { kind: ExprKind::Literal(value), ty, span }
}

/// `{ stmts; tail }`
pub(super) fn sequence(stmts: Vec<Stmt>, tail: Expr) -> Expr {
    let ty = tail.ty;
    tail.wrap(ty, |tail| ExprKind::Block(Block { stmts, tail: Some(tail) }))
}

pub(super) fn operation(op: BinaryOp, left: Expr, right: Expr, ty: Ty) -> Expr {
    left.wrap(ty, |left| ExprKind::Binary(op, left, Box::new(right)))
}

pub(super) fn compare(op: BinaryOp, left: &Expr, right: &Expr) -> Expr {
    operation(op, left.clone(), right.clone(), Ty::BOOL)
}

pub(super) fn not(operand: Expr) -> Expr {
    operand.wrap(Ty::BOOL, |operand| ExprKind::Unary(UnaryOp::Not, operand))
}

pub(super) fn assign(op: Option<BinaryOp>, place: Expr, value: Expr) -> Stmt {
    place.wrap(Ty::UNIT, |place| ExprKind::Assign(op, place, Box::new(value))).into()
}

/// `while condition { stmts; index += 1; }`
pub(super) fn count_up(index: &Expr, condition: Expr, mut stmts: Vec<Stmt>) -> Stmt {
    stmts.push(assign(Some(BinaryOp::Add), index.clone(), scalar(1, Ty::USIZE, index.span)));
    let body = Box::new(sequence(stmts, unit(index.span)));
    condition.wrap(Ty::UNIT, |condition| ExprKind::While(condition, body)).into()
}

pub(super) fn heap(op: HeapOp, args: Vec<Expr>, ty: Ty, span: Span) -> Expr {
    Expr { kind: ExprKind::Heap(op, args), ty, span }
}

/// The length of the vector that a reference leads to.
pub(super) fn length(reference: Expr) -> Expr {
    let span = reference.span;
    heap(HeapOp::Length, vec![reference], Ty::USIZE, span)
}
