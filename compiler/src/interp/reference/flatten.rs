//! Typed tree to flat code: values and control. `places` does the rest.
//!
//! A frame holds every local of its function, and above them a stack of intermediate values.

use super::Notes;
use super::code::{Birth, Cell, Code, Range, Routine, Step, Test};
use crate::source::Span;
use crate::tree::{
    BinaryOp, Block, ConstId, Expr, ExprKind, Function, HeapOp, LocalId, Program, StmtKind, Ty,
    TyKind, UnaryOp,
};
use index_vec::IndexVec;

pub(super) fn flatten(program: &Program, notes: Notes) -> Code {
    let mut code = Code::default();
    let place_constant = |constant: &crate::tree::Constant| {
        let start = Cell::constant(code.constants.len());
        code.constants.extend(constant.cells.iter().map(|&cell| cell as u64));
        start
    };
    let constants = program.constants.iter().map(place_constant).collect();
    let mut locals = program.functions.iter().flat_map(|function| &function.locals);
    let lends_unwritten = locals.any(|local| local.borrowed && local.deferred);
    for function in &program.functions {
        let mut flattener = Flattener {
            program,
            function,
            code: &mut code,
            constants: &constants,
            notes,
            lends_unwritten,
            locals: IndexVec::new(),
            top: 0,
            frame_size: 0,
            owned: 0,
            loops: Vec::new(),
            span: function.body.span,
        };
        let routine = flattener.routine();
        code.routines.push(routine);
    }
    code
}

/// Jumps whose target is not known yet.
type Pending = Vec<usize>;

struct Loop {
    head: u32,
    exits: Pending,
    result: Cell,
    /// How many owned variables outlive an iteration.
    owned: u32,
}

pub(super) struct Flattener<'a> {
    pub program: &'a Program,
    pub function: &'a Function,
    code: &'a mut Code,
    pub constants: &'a IndexVec<ConstId, Cell>,
    notes: Notes,
    /// Whether a reference can lead to something that has never been written.
    pub lends_unwritten: bool,
    pub locals: IndexVec<LocalId, Cell>,
    top: u32,
    frame_size: u32,
    /// How many variables in scope have an owner.
    owned: u32,
    loops: Vec<Loop>,
    /// What a fault in the next step is blamed on.
    pub span: Span,
}

impl Flattener<'_> {
    fn routine(&mut self) -> Routine {
        let (function, entry) = (self.function, self.here());
        self.locals =
            function.locals.iter().map(|local| self.reserve(self.size(local.ty))).collect();
        (0..function.param_count).for_each(|param| self.begin(param.into(), Birth::Initialised));
        self.leave(&function.body);
        Routine { entry, frame_size: self.frame_size }
    }

    pub fn size(&self, ty: Ty) -> u32 {
        self.program.types.layout(ty).cells
    }

    pub fn range(&self, ty: Ty) -> Range {
        self.program.types.integer(ty).into()
    }

    pub fn emit(&mut self, step: Step) {
        self.code.steps.push(step);
        self.code.spans.push(self.span);
    }

    fn here(&self) -> u32 {
        self.code.steps.len() as u32
    }

    /// Room for an intermediate value, until the expression that needs it is complete.
    pub fn reserve(&mut self, size: u32) -> Cell {
        let start = Cell::in_frame(self.top);
        self.top += size;
        self.frame_size = self.frame_size.max(self.top);
        start
    }

    pub fn literal(&mut self, value: i64) -> Cell {
        self.code.constants.push(value as u64);
        Cell::constant(self.code.constants.len() - 1)
    }

    pub fn begin(&mut self, id: LocalId, birth: Birth) {
        let local = &self.function.locals[id];
        let size = self.size(local.ty);
        if size > 0 && (local.borrowed || local.deferred) {
            self.emit(Step::Begin { at: self.locals[id], size, birth });
            self.owned += u32::from(birth != Birth::Temporary);
        }
    }

    fn end_all_but(&mut self, keep: u32) {
        if self.owned > keep {
            self.emit(Step::End { keep });
        }
    }

    fn cover(&mut self, span: Span) {
        if self.notes == Notes::Coverage {
            self.span = span;
            self.emit(Step::Cover);
        }
    }

    /// Gives the cell back.
    pub fn observe(&mut self, expr: &Expr, cell: Cell) -> Cell {
        if self.notes == Notes::Ranges && matches!(self.program.types[expr.ty], TyKind::Int(_)) {
            self.span = expr.span;
            self.emit(Step::Observe(cell, self.program.types.integer(expr.ty).signed));
        }
        cell
    }

    /// Evaluates to a new intermediate value.
    pub fn fresh(&mut self, expr: &Expr) -> Cell {
        let to = self.reserve(self.size(expr.ty));
        self.evaluate(expr, to);
        to
    }

    /// Evaluates into `to`. A scalar is written only by the very last step.
    pub fn evaluate(&mut self, expr: &Expr, to: Cell) {
        let top = self.top;
        match &expr.kind {
            ExprKind::Unit => {}
            ExprKind::Literal(value) => {
                let from = self.literal(*value);
                self.emit(Step::Move { to, from });
            }
            ExprKind::Borrow(place) => self.borrow(place, to),
            ExprKind::Unary(..) | ExprKind::Cast(_) | ExprKind::Binary(..) => {
                self.operator(expr, to)
            }
            ExprKind::Assign(op, place, value) => self.assign(*op, place, value, expr.span),
            ExprKind::Call(_, args) | ExprKind::Intrinsic(_, args) | ExprKind::Heap(_, args) => {
                self.call(expr, args, to)
            }
            ExprKind::Array(elements) => {
                for (position, element) in (0..).zip(elements) {
                    self.evaluate(element, to.plus(position * self.size(element.ty)));
                }
            }
            ExprKind::Repeat(element) => match (self.size(element.ty), self.size(expr.ty)) {
                (_, 0) => _ = self.fresh(element),
                (size, total) => {
                    self.evaluate(element, to);
                    self.emit(Step::Replicate { at: to, size, total });
                }
            },
            ExprKind::Struct(fields) => {
                for (position, value) in fields {
                    self.evaluate(
                        value,
                        to.plus(self.program.types.fields(expr.ty)[*position].first_cell),
                    );
                }
            }
            ExprKind::Block(block) => self.block(block, expr.span, to),
            ExprKind::If(arms, otherwise) => self.conditional(arms, otherwise.as_deref(), to),
            ExprKind::While(condition, body) => self.emit_loop(Some(condition), body, to),
            ExprKind::Loop(body) => self.emit_loop(None, body, to),
            ExprKind::Break(value) => self.leave_iteration(Some(value)),
            ExprKind::Continue => self.leave_iteration(None),
            ExprKind::Return(value) => self.leave(value),
            _ => self.read(expr, to),
        }
        self.observe(expr, to);
        self.top = top;
    }

    #[inline(never)]
    fn operator(&mut self, expr: &Expr, to: Cell) {
        let range = self.range(expr.ty);
        let step = match &expr.kind {
            ExprKind::Unary(UnaryOp::Neg, of) => {
                Step::Sub(range, [to, self.literal(0), self.value(of)])
            }
            ExprKind::Unary(UnaryOp::Not, of) => {
                Step::Xor(range, [to, self.literal(-1), self.value(of)])
            }
            ExprKind::Cast(of) => Step::Add(range, [to, self.literal(0), self.value(of)]),
            ExprKind::Binary(op, left, right) if !op.is_lazy() => {
                let operands = [to, self.value_before(left, right), self.value(right)];
                binary(*op, self.range(left.ty), operands)
            }
            _ => {
                let [yes, no] =
                    [1, 0].map(|value| Expr { kind: ExprKind::Literal(value), ..*expr });
                let skip = self.jump_when(expr, false);
                self.evaluate(&yes, to);
                let done = self.jump();
                self.land(skip);
                self.evaluate(&no, to);
                return self.land([done]);
            }
        };
        self.span = expr.span;
        self.emit(step);
    }

    #[inline(never)]
    fn call(&mut self, call: &Expr, args: &[Expr], to: Cell) {
        let (at, size) = (self.reserve(0), self.size(call.ty));
        args.iter().for_each(|arg| _ = self.fresh(arg));
        self.reserve(size.max(1));
        self.span = call.span;
        self.emit(match call.kind {
            ExprKind::Call(callee, _) => Step::Call { callee, frame: at },
            ExprKind::Intrinsic(which, _) => {
                Step::Intrinsic { which, at, range: self.range(args.first().unwrap_or(call).ty) }
            }
            ExprKind::Heap(op, _) => {
                let types = &self.program.types;
                let container = match op {
                    HeapOp::NewBox | HeapOp::NewVec => Some(call.ty),
                    _ => types.content(args[0].ty),
                };
                let content =
                    container.and_then(|ty| types.content(ty)).expect("a box or a vector");
                Step::Heap {
                    op,
                    at,
                    stride: self.size(content),
                    longest: types.longest_vector(content),
                }
            }
            _ => unreachable!("only calls have arguments"),
        });
        self.transfer(to, at, size);
    }

    pub fn transfer(&mut self, to: Cell, from: Cell, size: u32) {
        match size {
            0 => {}
            1 => self.emit(Step::Move { to, from }),
            _ => self.emit(Step::MoveBlock { to, from, size }),
        }
    }

    #[inline(never)]
    fn block(&mut self, block: &Block, span: Span, to: Cell) {
        let (owned, top) = (self.owned, self.top);
        self.cover(span);
        for stmt in &block.stmts {
            self.cover(stmt.span);
            match &stmt.kind {
                StmtKind::Let(local, None) => self.begin(*local, Birth::Uninitialised),
                StmtKind::Let(local, Some(value)) => {
                    self.evaluate(value, self.locals[*local]);
                    self.begin(*local, Birth::Initialised);
                }
                StmtKind::Expr(place) if place.is_place() => _ = self.locate(place),
                StmtKind::Expr(expr) => _ = self.fresh(expr),
            }
            self.top = top;
        }
        if let Some(tail) = &block.tail {
            self.cover(tail.span);
            self.evaluate(tail, to);
        }
        self.end_all_but(owned);
        self.owned = owned;
    }

    fn jump(&mut self) -> usize {
        self.emit(Step::Jump { target: 0 });
        self.code.steps.len() - 1
    }

    /// Makes the next step the target of these jumps.
    fn land(&mut self, jumps: impl IntoIterator<Item = usize>) {
        let here = self.here();
        for jump in jumps {
            if let Step::Jump { target } | Step::JumpIf { target, .. } = &mut self.code.steps[jump]
            {
                *target = here;
            }
        }
    }

    /// Jumps if the condition has the value `wanted`, and otherwise goes on.
    fn jump_when(&mut self, condition: &Expr, wanted: bool) -> Pending {
        let top = self.top;
        let (test, left, right) = match &condition.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => return self.jump_when(operand, !wanted),
            ExprKind::Binary(op, left, right) if op.is_lazy() => {
                let deciding = *op == BinaryOp::Or;
                let mut decided = self.jump_when(left, deciding);
                let jumps = self.jump_when(right, wanted);
                if deciding != wanted {
                    self.land(decided.drain(..));
                }
                decided.extend(jumps);
                return decided;
            }
            ExprKind::Binary(op, left, right) if op.is_comparison() => (
                Test::new(*op, self.range(left.ty)),
                self.value_before(left, right),
                self.value(right),
            ),
            _ => (Test::new(BinaryOp::Ne, Range::Bool), self.value(condition), self.literal(0)),
        };
        self.top = top;
        let test = if wanted { test } else { test.negated() };
        self.emit(Step::JumpIf { test, left, right, target: 0 });
        vec![self.code.steps.len() - 1]
    }

    #[inline(never)]
    fn conditional(&mut self, arms: &[(Expr, Expr)], otherwise: Option<&Expr>, to: Cell) {
        let mut done = Pending::new();
        for (position, (condition, body)) in arms.iter().enumerate() {
            let skip = self.jump_when(condition, false);
            self.evaluate(body, to);
            if otherwise.is_some() || position + 1 < arms.len() {
                done.push(self.jump());
            }
            self.land(skip);
        }
        if let Some(body) = otherwise {
            self.evaluate(body, to);
        }
        self.land(done);
    }

    #[inline(never)]
    fn emit_loop(&mut self, condition: Option<&Expr>, body: &Expr, result: Cell) {
        let head = self.here();
        let exits = condition.map_or(Pending::new(), |condition| self.jump_when(condition, false));
        self.loops.push(Loop { head, exits, result, owned: self.owned });
        self.fresh(body);
        self.emit(Step::Jump { target: head });
        let finished = self.loops.pop().expect("pushed above");
        self.land(finished.exits);
    }

    /// `break` with this value, or `continue`.
    fn leave_iteration(&mut self, value: Option<&Expr>) {
        let innermost = self.loops.len() - 1;
        let Loop { head, result, owned, .. } = self.loops[innermost];
        if let Some(value) = value {
            self.evaluate(value, result);
            self.end_all_but(owned);
            let exit = self.jump();
            self.loops[innermost].exits.push(exit);
        } else {
            self.end_all_but(owned);
            self.emit(Step::Jump { target: head });
        }
    }

    fn leave(&mut self, value: &Expr) {
        let from = self.value(value);
        self.emit(Step::Return { from, size: self.size(value.ty) });
    }
}

/// The step for an operator that evaluates both operands.
pub(super) fn binary(op: BinaryOp, range: Range, operands: [Cell; 3]) -> Step {
    match op {
        BinaryOp::Add => Step::Add(range, operands),
        BinaryOp::Sub => Step::Sub(range, operands),
        BinaryOp::Mul => Step::Mul(range, operands),
        BinaryOp::Div => Step::Div(range, operands),
        BinaryOp::Rem => Step::Rem(range, operands),
        BinaryOp::BitAnd => Step::And(operands),
        BinaryOp::BitOr => Step::Or(operands),
        BinaryOp::BitXor => Step::Xor(range, operands),
        BinaryOp::Shl => Step::Shl(range, operands),
        BinaryOp::Shr => Step::Shr(range, operands),
        _ => Step::Compare(Test::new(op, range), operands),
    }
}
