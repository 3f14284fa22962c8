//! What both languages ask about a piece of the tree.

use rxc::tree::visit::{self, VisitorMut};
use rxc::tree::{Expr, ExprKind, Function, LocalId, Stmt, StmtKind, Ty};

pub(super) fn has_value(ty: Ty) -> bool {
    ty != Ty::UNIT && ty != Ty::NEVER
}

/// Whether it has no effect and needs no statement.
pub(super) fn is_quiet(expr: &Expr) -> bool {
    use ExprKind::*;
    expr.ty != Ty::NEVER
        && match &expr.kind {
            Unit | Literal(_) | Const(_) | Local(_) => true,
            Field(it, _) | Deref(it) | Borrow(it) | Unary(_, it) | Cast(it) => is_quiet(it),
            Index(a, b) | Binary(_, a, b) => is_quiet(a) && is_quiet(b),
            Array(parts) => parts.iter().all(is_quiet),
            Struct(fields) => fields.iter().all(|it| is_quiet(&it.1)),
            Block(block) => block.stmts.is_empty() && block.tail.as_deref().is_some_and(is_quiet),
            If(arms, Some(otherwise)) => {
                has_value(expr.ty)
                    && is_quiet(otherwise)
                    && arms.iter().all(|it| is_quiet(&it.0) && is_quiet(&it.1))
            }
            _ => false,
        }
}

/// Whether it is quiet but for the arrays that it repeats, so that it may be evaluated again.
pub(super) fn is_repeatable(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Repeat(element) => is_repeatable(element),
        ExprKind::Struct(fields) => fields.iter().all(|it| is_repeatable(&it.1)),
        _ => is_quiet(expr),
    }
}

/// The variable that a function returns at its end, if it returns nowhere else.
pub(super) fn only_result(function: &Function) -> Option<LocalId> {
    let ExprKind::Block(block) = &function.body.kind else { return None };
    let last = match (&block.tail, block.stmts.last().map(|it| &it.kind)) {
        (Some(tail), _) => &**tail,
        (None, Some(StmtKind::Expr(last))) => last,
        _ => return None,
    };
    let (result, returns) = match &last.kind {
        ExprKind::Return(value) => (&**value, 1),
        _ => (last, 0),
    };
    let ExprKind::Local(id) = result.kind else { return None };
    (id.index() >= function.param_count && ties(&function.body).returns == returns).then_some(id)
}

/// What a piece of code holds that ties it to its place.
#[derive(Default)]
pub(super) struct Ties {
    pub continues: bool,
    returns: usize,
    follows_pointer: bool,
    pub locals: Vec<LocalId>,
    /// Once for each assignment to a whole variable.
    pub assigned: Vec<LocalId>,
}

impl VisitorMut for Ties {
    fn expr(&mut self, node: &mut Expr) {
        match &node.kind {
            ExprKind::Continue => self.continues = true,
            ExprKind::Deref(_) => self.follows_pointer = true,
            ExprKind::Return(_) => self.returns += 1,
            ExprKind::Local(id) => self.locals.push(*id),
            ExprKind::Assign(_, target, _) if let ExprKind::Local(id) = target.kind => {
                self.assigned.push(id)
            }
            _ => {}
        }
        visit::expr(self, node);
    }
}

pub(super) fn ties(expr: &Expr) -> Ties {
    let mut ties = Ties::default();
    ties.expr(&mut expr.clone());
    ties
}

/// A loop's body without its last statement, and that, if it can be the step of a `for`.
pub(super) fn as_counted<'e>(
    body: &'e Expr,
    function: &Function,
) -> Option<(&'e [Stmt], &'e Expr)> {
    let ExprKind::Block(block) = &body.kind else { return None };
    let (Stmt { kind: StmtKind::Expr(step), .. }, rest) = block.stmts.split_last()? else {
        return None;
    };
    let ExprKind::Assign(_, target, value) = &step.kind else { return None };
    let Ties { locals, follows_pointer, .. } = ties(step);
    let is_used = |id| locals.contains(&id) || follows_pointer && function.locals[id].borrowed;
    let is_own = |it: &Stmt| matches!(it.kind, StmtKind::Let(id, _) if is_used(id));
    let can_move =
        block.tail.is_none() && is_quiet(target) && is_quiet(value) && !rest.iter().any(is_own);
    (can_move && !ties(body).continues).then_some((rest, step))
}
