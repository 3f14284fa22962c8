//! Evaluates the generator's own tree.
//!
//! Memory is one stack of cells, a scalar to a cell. A scalar evaluates to its value. An aggregate
//! evaluates to an address, from which the consumer must copy before it evaluates anything else.

mod owned;

use crate::model::{
    Arithmetic, BinOp, Builtin, Expr, Fault, FnId, MAIN, Module, Node, TEXTS, Ty, Var,
};
use std::fmt::Write;

/// Far more loop iterations than the builder ever plans.
const ITERATION_LIMIT: u32 = 20_000_000;

/// What a run read and wrote.
#[derive(Default)]
pub(crate) struct Transcript {
    pub input: String,
    pub output: String,
    pub exit_code: u8,
}

enum Jump {
    Break(i64),
    Continue,
    Return(i64),
}

type Flow<T> = Result<T, Jump>;

struct Evaluator<'a> {
    module: &'a Module,
    arithmetic: Arithmetic,
    memory: Vec<i64>,
    /// The first free cell.
    top: usize,
    frame: usize,
    /// The address of each constant.
    constants: Vec<usize>,
    texts: Vec<String>,
    transcript: Transcript,
    iterations: u32,
    faulted: bool,
}

/// Runs the program. On `None`, the nodes that faulted are marked.
pub(super) fn run(module: &Module) -> Option<Transcript> {
    let mut evaluator = Evaluator {
        module,
        // Wrapping in a constant is a compile-time error.
        arithmetic: Arithmetic { wraps: false, ..module.arithmetic },
        memory: Vec::new(),
        top: 0,
        frame: 0,
        constants: Vec::new(),
        texts: TEXTS.map(String::from).to_vec(),
        transcript: Transcript::default(),
        iterations: 0,
        faulted: false,
    };
    for constant in &module.constants {
        let address = evaluator.temporary(&constant.value).ok();
        evaluator.constants.push(address.expect("a constant holds no jump"));
    }
    evaluator.arithmetic = module.arithmetic;
    evaluator.call(MAIN, &[]).ok().expect("a jump stays inside its function");
    (!evaluator.faulted).then_some(evaluator.transcript)
}

impl Evaluator<'_> {
    fn value(&mut self, expr: &Expr) -> Flow<i64> {
        let runs = expr.runs.get();
        expr.runs.set(runs + 1);
        let operands = expr.operands.as_slice();
        Ok(match expr.node {
            Node::Literal(value) => value,
            Node::Var(var) => self.load(expr.ty, self.slot(var)),
            Node::Const(_) | Node::Field(_) | Node::Index | Node::Deref => {
                let address = self.locate(expr)?;
                self.load(expr.ty, address)
            }
            Node::Input(list) => self.read_input(list, runs),
            Node::Neg | Node::Not | Node::Cast => self.unary(expr)?,
            Node::Binary(op) if self.module.types.is_aggregate(operands[0].ty) => {
                self.compare(op, operands)?
            }
            Node::Binary(op) => self.binary(expr, op)?,
            Node::Borrow => self.place(&operands[0])? as i64,
            Node::Struct { .. } | Node::Array | Node::Repeat => self.aggregate(expr)? as i64,
            Node::Call { function, .. } => self.call(function, operands)?,
            Node::Builtin(builtin) => match self.owning(builtin, expr)? {
                Some(value) => value,
                None => self.builtin(builtin, operands)?,
            },
            Node::Block => self.block(operands)?,
            Node::If => {
                let arm = if self.value(&operands[0])? != 0 { 1 } else { 2 };
                self.optional(operands.get(arm))?
            }
            Node::While { .. } => self.repeat(Some(&operands[0]), &operands[1])?,
            Node::Loop { .. } => self.repeat(None, &operands[0])?,
            Node::Break => return Err(Jump::Break(self.optional(operands.first())?)),
            Node::Continue => return Err(Jump::Continue),
            Node::Return => return Err(Jump::Return(self.optional(operands.first())?)),
            Node::Let(var) => {
                if let Some(initializer) = operands.first() {
                    self.store(initializer, self.slot(var))?;
                }
                0
            }
            Node::Assign(op) => self.assign(expr, op).map(|()| 0)?,
            Node::Discard => self.value(&operands[0])?,
            Node::Unresolved(_) => unreachable!("a program with a planted mistake is never run"),
        })
    }

    fn optional(&mut self, expr: Option<&Expr>) -> Flow<i64> {
        expr.map_or(Ok(0), |expr| self.value(expr))
    }

    fn mark(&mut self, expr: &Expr, fault: Fault) {
        expr.fault.set(Some(fault));
        self.faulted = true;
    }

    fn unary(&mut self, expr: &Expr) -> Flow<i64> {
        let operand = &expr.operands[0];
        let value = self.value(operand)?;
        let result = match expr.node {
            Node::Neg => self.arithmetic.binary(BinOp::Sub, expr.ty, 0, value),
            Node::Not if expr.ty == Ty::BOOL => Ok(value ^ 1),
            Node::Not => Ok(self.arithmetic.wrap(expr.ty, !value)),
            _ => self.arithmetic.cast(operand.ty, expr.ty, value),
        };
        Ok(result.unwrap_or_else(|fault| {
            self.mark(expr, fault);
            value & i64::from(i32::MAX)
        }))
    }

    fn binary(&mut self, expr: &Expr, op: BinOp) -> Flow<i64> {
        let (ty, left) = self.operand(&expr.operands[0])?;
        if (op, left) == (BinOp::LazyAnd, 0) || (op, left) == (BinOp::LazyOr, 1) {
            return Ok(left);
        }
        let (_, right) = self.operand(&expr.operands[1])?;
        Ok(self.apply(expr, op, ty, left, right))
    }

    /// The type and the value of an operand, looking through one reference.
    #[inline]
    fn operand(&mut self, expr: &Expr) -> Flow<(Ty, i64)> {
        let value = self.value(expr)?;
        Ok(match expr.node {
            Node::Borrow => (expr.operands[0].ty, self.memory[value as usize]),
            _ => (expr.ty, value),
        })
    }

    /// After a fault the run goes on with what the repair is likely to give, to save further runs.
    #[inline]
    fn apply(&mut self, expr: &Expr, op: BinOp, ty: Ty, left: i64, right: i64) -> i64 {
        self.arithmetic.binary(op, ty, left, right).unwrap_or_else(|fault| {
            self.mark(expr, fault);
            match op {
                BinOp::Add | BinOp::Sub | BinOp::Mul => left ^ right,
                BinOp::Div => left,
                _ => 0,
            }
        })
    }

    fn assign(&mut self, expr: &Expr, op: Option<BinOp>) -> Flow<()> {
        let (place, source) = (&expr.operands[0], &expr.operands[1]);
        if self.module.types.is_aggregate(place.ty) {
            let from = self.temporary(source)?;
            let to = self.place(place)?;
            self.copy(place.ty, from, to);
            return Ok(());
        }
        let value = self.value(source)?;
        let address = self.place(place)?;
        self.memory[address] = match op {
            Some(op) => self.apply(expr, op, place.ty, self.memory[address], value),
            None => value,
        };
        Ok(())
    }

    fn block(&mut self, statements: &[Expr]) -> Flow<i64> {
        let top = self.top;
        let result = statements.iter().try_fold(0, |_, statement| self.value(statement));
        self.top = top;
        result
    }

    fn repeat(&mut self, condition: Option<&Expr>, body: &Expr) -> Flow<i64> {
        while condition.map_or(Ok(1), |condition| self.value(condition))? != 0 {
            self.iterations += 1;
            assert!(self.iterations < ITERATION_LIMIT, "the generator built an endless loop");
            match self.value(body) {
                Ok(_) | Err(Jump::Continue) => {}
                Err(Jump::Break(value)) => return Ok(value),
                Err(jump) => return Err(jump),
            }
        }
        Ok(0)
    }

    fn call(&mut self, function: FnId, arguments: &[Expr]) -> Flow<i64> {
        let module = self.module;
        let function = &module.functions[function];
        let frame = self.allocate(function.frame);
        for (param, argument) in function.params.iter().zip(arguments) {
            self.store(argument, frame + module.variable(param.var).offset as usize)?;
        }
        let caller = std::mem::replace(&mut self.frame, frame);
        for param in function.params.iter().filter(|param| param.ty != param.var.ty) {
            let slot = self.slot(param.var);
            self.memory[slot] = self.memory[self.memory[slot] as usize];
        }
        let result = self.value(&function.body);
        (self.frame, self.top) = (caller, frame);
        if let Err(Jump::Return(value)) = result { Ok(value) } else { result }
    }

    fn read_input(&mut self, list: usize, runs: u32) -> i64 {
        let values = &self.module.inputs[list];
        let value = values[runs as usize % values.len()];
        let _ = writeln!(self.transcript.input, "{value}");
        i64::from(value)
    }

    fn builtin(&mut self, builtin: Builtin, operands: &[Expr]) -> Flow<i64> {
        if builtin == Builtin::Append {
            let address = self.place(&operands[0])?;
            let suffix = self.value(&operands[1])? as usize;
            let joined = self.texts[self.memory[address] as usize].clone() + &self.texts[suffix];
            self.memory[address] = self.new_text(joined);
            return Ok(0);
        }
        // A `&String` coerces to a `&str`.
        let value = operands.first().map_or(Ok(0), |operand| Ok(self.operand(operand)?.1))?;
        let output = &mut self.transcript.output;
        match builtin {
            Builtin::PrintInt => drop(write!(output, "{value}")),
            Builtin::PrintlnInt => drop(writeln!(output, "{value}")),
            Builtin::Print => output.push_str(&self.texts[value as usize]),
            Builtin::Println => output.extend([&self.texts[value as usize], "\n"]),
            Builtin::GetString => self.transcript.input.extend([TEXTS[0], "\n"]),
            Builtin::Exit => self.transcript.exit_code = value as u8,
            Builtin::ToString => return Ok(self.new_text((value as u64).to_string())),
            Builtin::Len => {
                return Ok(match self.module.types.as_array(operands[0].ty) {
                    Some((_, length)) => i64::from(length),
                    None => self.texts[value as usize].len() as i64,
                });
            }
            _ => {}
        }
        Ok(value)
    }

    fn new_text(&mut self, text: String) -> i64 {
        self.texts.push(text);
        self.texts.len() as i64 - 1
    }

    fn aggregate(&mut self, expr: &Expr) -> Flow<usize> {
        let types = &self.module.types;
        let start = self.allocate(types.cells(expr.ty));
        for (position, operand) in expr.operands.iter().enumerate() {
            let offset = match expr.node {
                Node::Struct { first } => {
                    types.offset(expr.ty, (first + position) % expr.operands.len())
                }
                _ => position as u32 * types.cells(operand.ty),
            };
            self.store(operand, start + offset as usize)?;
        }
        if expr.node == Node::Repeat {
            let element = types.cells(expr.operands[0].ty) as usize;
            for cell in start + element..start + types.cells(expr.ty) as usize {
                self.memory[cell] = self.memory[cell - element];
            }
        }
        Ok(start)
    }

    /// The address of a place, or of a new temporary for any other expression.
    fn place(&mut self, expr: &Expr) -> Flow<usize> {
        match expr.node {
            Node::Var(_) | Node::Const(_) | Node::Field(_) | Node::Index | Node::Deref => {
                expr.runs.set(expr.runs.get() + 1);
                self.locate(expr)
            }
            _ => self.temporary(expr),
        }
    }

    fn locate(&mut self, expr: &Expr) -> Flow<usize> {
        let types = &self.module.types;
        Ok(match (expr.node, expr.operands.as_slice()) {
            (Node::Var(var), _) => self.slot(var),
            (Node::Const(constant), _) => self.constants[constant],
            (Node::Field(field), [base]) => {
                self.place(base)? + types.offset(base.ty, field) as usize
            }
            (Node::Index, [array, index]) => {
                let start = self.place(array)?;
                let mut index = self.value(index)? as u64;
                let length = self.length(array.ty, start);
                if index >= u64::from(length) {
                    self.mark(expr, Fault::Index);
                    index %= u64::from(length);
                }
                start + index as usize * types.cells(expr.ty) as usize
            }
            (_, operands) => self.value(&operands[0])? as usize,
        })
    }

    fn slot(&self, var: Var) -> usize {
        self.frame + self.module.variable(var).offset as usize
    }

    fn load(&self, ty: Ty, address: usize) -> i64 {
        if self.module.types.is_aggregate(ty) { address as i64 } else { self.memory[address] }
    }

    fn store(&mut self, expr: &Expr, address: usize) -> Flow<()> {
        let value = self.value(expr)?;
        if self.module.types.is_aggregate(expr.ty) {
            self.copy(expr.ty, value as usize, address);
        } else {
            self.memory[address] = value;
        }
        Ok(())
    }

    fn temporary(&mut self, expr: &Expr) -> Flow<usize> {
        let address = self.allocate(self.module.types.cells(expr.ty));
        self.store(expr, address).map(|()| address)
    }

    fn copy(&mut self, ty: Ty, from: usize, to: usize) {
        self.memory.copy_within(from..from + self.module.types.cells(ty) as usize, to);
    }

    fn allocate(&mut self, cells: u32) -> usize {
        let start = self.top;
        self.top += cells as usize;
        if self.memory.len() < self.top {
            self.memory.resize(self.top, 0);
        }
        start
    }
}
