//! The constant folder: named constants, operators on literals, and decided conditions.
//!
//! An operation that would fault, such as `MIN / -1`, is left for the running program.

use super::visit::{self, VisitorMut};
use super::{BinaryOp, Block, ConstId, Constant, Expr, ExprKind, Program, StmtKind, TyKind, Types};
use crate::context::Context;
use index_vec::IndexVec;

/// The pass `fold`.
pub fn fold(program: &mut Program, context: &mut Context) {
    let mut folder = Folder { types: &program.types, constants: &program.constants, context };
    program.functions.iter_mut().for_each(|function| folder.expr(&mut function.body));
}

struct Folder<'a, 'r> {
    types: &'a Types,
    constants: &'a IndexVec<ConstId, Constant>,
    context: &'a mut Context<'r>,
}

impl VisitorMut for Folder<'_, '_> {
    fn expr(&mut self, node: &mut Expr) {
        if let ExprKind::Borrow(place) = &mut node.kind {
            // The place itself must stay one, but what is inside it can be folded.
            return visit::expr(self, place);
        }
        visit::expr(self, node);
        match self.known_value(node) {
            Some((value, name)) if self.context.spend(name) => node.kind = ExprKind::Literal(value),
            Some(_) => {}
            None => self.decide(node),
        }
    }
}

impl Folder<'_, '_> {
    /// The value of an expression whose operands are folded, and the name of that step.
    fn known_value(&self, expr: &Expr) -> Option<(i64, &'static str)> {
        let range = |of: &Expr| self.types.integer(of.ty);
        let computed = match &expr.kind {
            ExprKind::Const(_) | ExprKind::Field(..) | ExprKind::Index(..) => {
                let is_scalar = !self.types.is_aggregate(expr.ty);
                let cells = is_scalar.then(|| self.constant_part(expr))??;
                return cells.first().map(|&value| (value, "constant"));
            }
            ExprKind::Block(Block { stmts, tail: Some(tail) }) => {
                // What `len` leaves of an array.
                let is_idle = |kind: &StmtKind| {
                    matches!(
                        kind,
                        StmtKind::Expr(Expr { kind: ExprKind::Local(_) | ExprKind::Const(_), .. })
                    )
                };
                let is_length = matches!(&stmts[..], [only] if is_idle(&only.kind));
                return tail.as_literal().filter(|_| is_length).map(|value| (value, "length"));
            }
            ExprKind::Unary(op, operand) => range(expr).unary(*op, operand.as_literal()?),
            ExprKind::Cast(operand) => {
                range(expr).wrap(range(operand).exact(operand.as_literal()?))
            }
            ExprKind::Binary(op, left, right) => {
                range(left).binary(*op, left.as_literal()?, right.as_literal()?)?
            }
            _ => return None,
        };
        Some((computed.value, "operator"))
    }

    /// The scalars of a place that is a known part of a constant.
    fn constant_part(&self, place: &Expr) -> Option<&[i64]> {
        let size = self.types.layout(place.ty).cells as usize;
        let (whole, start) = match &place.kind {
            ExprKind::Const(id) => return Some(&self.constants[*id].cells),
            ExprKind::Field(base, position) => {
                (base, self.types.fields(base.ty)[*position].first_cell as usize)
            }
            ExprKind::Index(base, index) => {
                let position = u32::try_from(index.as_literal()?).ok()?;
                let TyKind::Array(_, length) = self.types[base.ty] else { return None };
                (position < length).then_some((base, position as usize * size))?
            }
            _ => return None,
        };
        Some(&self.constant_part(whole)?[start..start + size])
    }

    /// Drops what a literal condition rules out.
    fn decide(&mut self, node: &mut Expr) {
        match &mut node.kind {
            ExprKind::Binary(op, left, right) if op.is_lazy() => {
                if let Some(value) = left.as_literal()
                    && self.context.spend("short-circuit")
                {
                    let decides = (value != 0) == (*op == BinaryOp::Or);
                    *node = if decides { left.take() } else { right.take() };
                }
            }
            ExprKind::While(condition, _)
                if condition.as_literal() == Some(0) && self.context.spend("dead-loop") =>
            {
                node.kind = ExprKind::Unit;
            }
            ExprKind::If(arms, otherwise) => {
                arms.retain(|(test, _)| {
                    !(test.as_literal() == Some(0) && self.context.spend("dead-arm"))
                });
                if let Some(sure) = arms.iter().position(|(test, _)| test.as_literal() == Some(1))
                    && self.context.spend("sure-arm")
                {
                    *otherwise = Some(Box::new(arms[sure].1.take()));
                    arms.truncate(sure);
                }
                if arms.is_empty() {
                    node.kind = otherwise.take().map_or(ExprKind::Unit, |body| body.kind);
                }
            }
            _ => {}
        }
    }
}
