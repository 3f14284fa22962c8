//! Blocks, conditions and loops.
//!
//! A block of the IR is created by the first edge that goes to it, so every one is reachable.

use super::{Builder, Destination};
use crate::ir::{Block, Edge, Terminator, Type, Value};
use crate::tree::{self, BinaryOp, Expr, ExprKind, StmtKind, Ty, UnaryOp};

/// A point that edges will go to, and its block once one does.
type Label = Option<Block>;

pub(super) struct Loop {
    head: Block,
    exit: Label,
    /// Where a `break` puts its value.
    to: Destination,
    /// How many outlived variables were in scope at its start.
    living: usize,
}

impl Builder<'_, '_> {
    fn edge(&mut self, label: &mut Label, value: Option<Value>) -> Edge {
        Edge::new(*label.get_or_insert_with(|| self.function.add_block()), value.as_slice())
    }

    fn jump(&mut self, label: &mut Label, value: Option<Value>) {
        let edge = self.edge(label, value);
        self.end(Terminator::Jump(edge));
    }

    /// Continues at `label`, if anything goes there.
    fn enter(&mut self, label: Label) -> Option<()> {
        self.block = label?;
        Some(())
    }

    /// Continues where the branches of an expression meet.
    fn merge(&mut self, label: Label, ty: Ty, to: Destination) -> Option<Option<Value>> {
        self.enter(label)?;
        let in_register = matches!(to, Destination::Register);
        Some(in_register.then(|| self.function.add_param(self.block, self.scalar_type(ty))))
    }

    /// Runs the statements of a block, and returns its tail.
    pub(super) fn statements<'e>(
        &mut self,
        block: &'e tree::Block,
        ty: Ty,
    ) -> Option<Option<&'e Expr>> {
        for stmt in &block.stmts {
            self.stand_at(stmt.span);
            match &stmt.kind {
                StmtKind::Let(local, value) => self.declare(*local, value.as_ref())?,
                StmtKind::Expr(place) if place.is_place() => self.locate(place)?,
                StmtKind::Expr(expr) => self.discard(expr)?,
            }
        }
        block.tail.iter().for_each(|tail| self.stand_at(tail.span));
        (block.tail.is_some() || ty == Ty::UNIT).then_some(block.tail.as_deref())
    }

    pub(super) fn block(
        &mut self,
        block: &tree::Block,
        ty: Ty,
        to: Destination,
    ) -> Option<Option<Value>> {
        self.scoped(|it| it.statements(block, ty)?.map_or(Some(None), |tail| it.evaluate(tail, to)))
    }

    /// Ends the current block with edges to `yes` and `no`, as far as they can be taken.
    fn branch(&mut self, condition: &Expr, yes: &mut Label, no: &mut Label) -> Option<()> {
        match &condition.kind {
            ExprKind::Literal(value) => self.jump(if *value != 0 { yes } else { no }, None),
            ExprKind::Unary(UnaryOp::Not, operand) => self.branch(operand, no, yes)?,
            ExprKind::Binary(op, left, right) if op.is_lazy() => {
                let mut undecided = None;
                match op {
                    BinaryOp::And => self.branch(left, &mut undecided, no),
                    _ => self.branch(left, yes, &mut undecided),
                };
                self.enter(undecided)?;
                self.branch(right, yes, no)?;
            }
            _ => {
                let value = self.scalar(condition)?;
                let edges = [self.edge(yes, None), self.edge(no, None)];
                self.end(Terminator::Branch(value, edges));
            }
        }
        Some(())
    }

    /// `&&` or `||` as a value.
    #[inline(never)]
    pub(super) fn lazy(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Option<Value> {
        let first = self.scalar(left)?;
        let (mut undecided, mut done) = (None, None);
        let decided = self.function.constant(Type::Bool, (op == BinaryOp::Or).into());
        let (go_on, skip) = (self.edge(&mut undecided, None), self.edge(&mut done, Some(decided)));
        let edges = if op == BinaryOp::And { [go_on, skip] } else { [skip, go_on] };
        self.end(Terminator::Branch(first, edges));
        self.enter(undecided)?;
        if let Some(second) = self.scalar(right) {
            self.jump(&mut done, Some(second));
        }
        self.merge(done, Ty::BOOL, Destination::Register)?
    }

    #[inline(never)]
    pub(super) fn conditional(
        &mut self,
        arms: &[(Expr, Expr)],
        otherwise: Option<&Expr>,
        ty: Ty,
        to: Destination,
    ) -> Option<Option<Value>> {
        let mut done = None;
        for (position, (condition, body)) in arms.iter().enumerate() {
            let (mut yes, mut no) = (None, None);
            let is_last = position + 1 == arms.len() && otherwise.is_none();
            self.branch(condition, &mut yes, if is_last { &mut done } else { &mut no });
            if let Some(value) = self.enter(yes).and_then(|()| self.evaluate(body, to)) {
                self.jump(&mut done, value);
            }
            if self.enter(no).is_none() {
                return self.merge(done, ty, to);
            }
        }
        if let Some(value) = otherwise.and_then(|body| self.evaluate(body, to)) {
            self.jump(&mut done, value);
        }
        self.merge(done, ty, to)
    }

    /// `while`, or `loop` if there is no condition.
    #[inline(never)]
    pub(super) fn emit_loop(
        &mut self,
        condition: Option<&Expr>,
        body: &Expr,
        ty: Ty,
        to: Destination,
    ) -> Option<Option<Value>> {
        let head = self.function.add_block();
        let (mut start, mut exit) = (None, None);
        self.jump(&mut Some(head), None);
        self.block = head;
        match condition {
            Some(condition) => _ = self.branch(condition, &mut start, &mut exit),
            None => start = Some(head),
        }
        self.loops.push(Loop { head, exit, to, living: self.living() });
        if self.enter(start).and_then(|()| self.discard(body)).is_some() {
            self.restart_loop();
        }
        let exit = self.loops.pop()?.exit;
        self.merge(exit, ty, to)
    }

    pub(super) fn restart_loop(&mut self) -> Option<Option<Value>> {
        self.end_lives(self.loops.last()?.living);
        self.jump(&mut Some(self.loops.last()?.head), None);
        None
    }

    pub(super) fn leave_loop(&mut self, value: &Expr) -> Option<Option<Value>> {
        let value = self.evaluate(value, self.loops.last()?.to)?;
        self.end_lives(self.loops.last()?.living);
        let mut exit = self.loops.last()?.exit;
        self.jump(&mut exit, value);
        self.loops.last_mut()?.exit = exit;
        None
    }
}
