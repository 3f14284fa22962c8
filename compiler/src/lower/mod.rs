//! Typed tree to IR.
//!
//! A local lives in a stack slot, unless it is a scalar that never changes and is never borrowed.
//! An aggregate is built directly where it is going only if nothing can refer to that place yet;
//! any other assignment goes through a temporary. Code that control cannot reach is left out: a
//! method that returns `None` has ended the current block with a jump or a return.

mod calls;
mod control;
mod data;
mod escape;
mod exact;
mod heap;
mod legend;
mod memory;
mod operators;
mod repeat;
mod shape;

pub use exact::lower_exactly;
pub use shape::MAX_ARGUMENT_CELLS;

use crate::ir::{self, Def, Legend, Module, Terminator, Type, Value};
use crate::tree::{self, Expr, ExprKind, LocalId, Program, Ty};
use control::Loop;
use data::DataTable;
use exact::Exact;
use index_vec::{IndexVec, index_vec};
use memory::Address;
use shape::Shapes;
use smallvec::SmallVec;

/// The IR of a program. Function *n* of the tree becomes function *n* of the module.
pub fn lower(program: &Program) -> Module {
    lower_with(program, || None)
}

/// `exact` is asked once for each function.
fn lower_with(program: &Program, mut exact: impl FnMut() -> Option<Exact>) -> Module {
    let shapes = Shapes::new(&program.types);
    let mut data = DataTable::new(program);
    let lower_function = |source: &tree::Function| {
        let exact = exact();
        let mut builder = Builder {
            program,
            shapes: &shapes,
            data: &mut data,
            source,
            function: ir::Function::new(source.name.clone(), &[], &[]),
            block: ir::Function::ENTRY,
            homes: index_vec![Home::Nowhere; source.locals.len()],
            loops: Vec::new(),
            result: None,
            open_literals: 0,
            legend: exact.is_some().then(Legend::default),
            exact,
        };
        builder.stand_at(source.body.span);
        builder.receive_parameters();
        builder.begin_lives();
        builder.return_value(&source.body);
        builder.function.legend = builder.legend.map(Into::into);
        builder.function
    };
    let functions = program.functions.iter().map(lower_function).collect();
    Module { xlen: program.types.xlen, functions, data: data.objects }
}

/// The scalars of a small value, in order.
type Scalars = SmallVec<[Value; 4]>;

/// Where a local is kept.
#[derive(Clone, Copy)]
enum Home {
    /// It has not been reached yet.
    Nowhere,
    Register(Value),
    Memory(Address),
}

/// Where the value of an expression goes.
#[derive(Clone, Copy)]
enum Destination {
    Discard,
    /// To the caller of `evaluate`. Only for a scalar.
    Register,
    /// To memory that nothing refers to yet.
    Fresh(Address),
}

/// The state of lowering one function.
struct Builder<'a, 'p> {
    program: &'p Program,
    shapes: &'a Shapes<'p>,
    data: &'a mut DataTable<'p>,
    source: &'a tree::Function,
    function: ir::Function,
    block: ir::Block,
    homes: IndexVec<LocalId, Home>,
    loops: Vec<Loop>,
    /// Where the caller wants a result that is too big for registers.
    result: Option<Address>,
    /// How many array and struct literals are partly written.
    open_literals: u32,
    exact: Option<Exact>,
    legend: Option<Legend>,
}

impl Builder<'_, '_> {
    fn emit(&mut self, def: Def, ty: Type) -> Value {
        self.function.append(self.block, def, ty)
    }

    fn end(&mut self, terminator: Terminator) {
        self.function[self.block].end = terminator;
    }

    fn word(&mut self, number: i64) -> Value {
        self.function.constant(self.program.types.xlen.word(), number)
    }

    /// The IR type of what must be a scalar.
    fn scalar_type(&self, ty: Ty) -> Type {
        self.shapes.scalar(ty).expect("a scalar type")
    }

    /// Evaluates any expression. The inner value is there exactly for `Destination::Register`.
    fn evaluate(&mut self, expr: &Expr, to: Destination) -> Option<Option<Value>> {
        match &expr.kind {
            ExprKind::Block(block) => self.block(block, expr.ty, to),
            ExprKind::If(arms, otherwise) => {
                self.conditional(arms, otherwise.as_deref(), expr.ty, to)
            }
            ExprKind::While(condition, body) => self.emit_loop(Some(condition), body, expr.ty, to),
            ExprKind::Loop(body) => self.emit_loop(None, body, expr.ty, to),
            ExprKind::Break(value) => self.leave_loop(value),
            ExprKind::Continue => self.restart_loop(),
            ExprKind::Return(value) => self.return_value(value),
            _ => self.straight_line(expr, to),
        }
    }

    /// Evaluates an expression that is not itself a form of control.
    fn straight_line(&mut self, expr: &Expr, to: Destination) -> Option<Option<Value>> {
        match (&expr.kind, to) {
            (ExprKind::Unit, _) => {}
            (ExprKind::Assign(op, place, value), _) => self.assign(*op, place, value)?,
            (ExprKind::Heap(op, args), _) => return self.heap(*op, args, to),
            (_, Destination::Register) => return self.scalar(expr).map(Some),
            (ExprKind::Call(callee, args), _) => self.call_into(*callee, args, expr.ty, to)?,
            (ExprKind::Intrinsic(which, args), _) if expr.ty == Ty::UNIT => {
                self.intrinsic(*which, args)?;
            }
            (_, Destination::Discard) if expr.is_place() && self.exact.is_none() => {
                self.locate(expr)?
            }
            (_, Destination::Discard) if self.shapes.scalar(expr.ty).is_some() => {
                self.scalar(expr)?;
            }
            (_, Destination::Discard) => _ = self.materialize(expr)?,
            (_, Destination::Fresh(address)) => self.build(expr, address)?,
        }
        Some(None)
    }

    fn discard(&mut self, expr: &Expr) -> Option<()> {
        self.evaluate(expr, Destination::Discard).map(drop)
    }

    /// Evaluates into memory that nothing refers to yet.
    fn initialize(&mut self, expr: &Expr, address: Address) -> Option<()> {
        if self.shapes.scalar(expr.ty).is_none() {
            return self.evaluate(expr, Destination::Fresh(address)).map(drop);
        }
        let value = self.scalar(expr)?;
        self.store(address, value);
        Some(())
    }
}
