//! Sparse conditional constant propagation (Wegman and Zadeck): assumes that every value is
//! constant and every block dead until shown otherwise, which sees through loops.

use crate::context::Context;
use crate::ir::{Block, Def, EdgeId, Function, Terminator, Type, Value};
use index_vec::IndexVec;

#[derive(Clone, Copy, PartialEq)]
enum Known {
    Unreached,
    Constant(i64),
    Varies,
}

pub fn run(function: &mut Function, context: &mut Context) {
    let known = Solver::solve(function);
    for (value, &known) in known.iter_enumerated() {
        if let Known::Constant(number) = known
            && !function[value].is_floating()
            && context.spend("propagate constant")
        {
            let constant = function.constant(function.ty(value), number);
            function.replace(value, constant);
        }
    }
}

struct Solver<'a> {
    function: &'a Function,
    known: IndexVec<Value, Known>,
    reached: IndexVec<Block, bool>,
    /// For each value, the head of its list in `readers`.
    first_reader: IndexVec<Value, u32>,
    /// The blocks that have read a value while it could still change, each with the next link.
    readers: Vec<(Block, u32)>,
    queued: IndexVec<Block, bool>,
    pending: std::collections::BinaryHeap<std::cmp::Reverse<Block>>,
}

const END: u32 = u32::MAX;

impl Solver<'_> {
    fn solve(function: &Function) -> IndexVec<Value, Known> {
        let mut solver = Solver {
            function,
            known: function.value_table(Known::Unreached),
            reached: function.block_table(false),
            first_reader: function.value_table(END),
            readers: Vec::new(),
            queued: function.block_table(false),
            pending: Default::default(),
        };
        function.params().iter().for_each(|&param| solver.known[param] = Known::Varies);
        solver.enqueue(Function::ENTRY);
        while let Some(std::cmp::Reverse(block)) = solver.pending.pop() {
            solver.visit(block);
        }
        solver.known
    }

    fn enqueue(&mut self, block: Block) {
        self.reached[block] = true;
        if !std::mem::replace(&mut self.queued[block], true) {
            self.pending.push(std::cmp::Reverse(block));
        }
    }

    fn visit(&mut self, block: Block) {
        let function = self.function;
        for &inst in &function[block].insts {
            if self.known[inst] != Known::Varies {
                let result = self.evaluate(block, inst);
                self.lower(inst, result);
            }
        }
        // Only now, because the instructions above are already up to date with each other.
        self.queued[block] = false;
        let decided = match function[block].end {
            Terminator::Branch(condition, _) => self.read(block, condition),
            _ => None,
        };
        for edge in function.edges_from(block) {
            if decided.is_none_or(|condition| (condition != 0) == (edge.nth == 0)) {
                self.follow(edge);
            }
        }
    }

    fn follow(&mut self, id: EdgeId) {
        let edge = &self.function[id];
        for (&param, &argument) in self.function[edge.block].params.iter().zip(&edge.args) {
            let number = self.read(id.from, argument);
            self.lower(param, number);
        }
        if !self.reached[edge.block] {
            self.enqueue(edge.block);
        }
    }

    fn evaluate(&mut self, block: Block, inst: Value) -> Option<i64> {
        let Def::Op(op, args) = self.function[inst] else { return None };
        let mut numbers = [0; 3];
        for nth in 0..op.arity() {
            numbers[nth] = self.read(block, args[nth])?;
        }
        op.eval(self.function.operation_type(inst), numbers)
    }

    /// The constant that the value is assumed to be, for which `reader` will be revisited.
    fn read(&mut self, reader: Block, value: Value) -> Option<i64> {
        if let Known::Constant(number) = self.known[value] {
            self.readers.push((reader, self.first_reader[value]));
            self.first_reader[value] = self.readers.len() as u32 - 1;
            return Some(number);
        }
        self.function.as_constant(value).filter(|_| self.function.ty(value) != Type::Ptr)
    }

    fn lower(&mut self, value: Value, number: Option<i64>) {
        let new = number.map_or(Known::Varies, Known::Constant);
        if self.known[value] == Known::Unreached {
            self.known[value] = new;
        } else if self.known[value] != new {
            self.known[value] = Known::Varies;
            let mut link = std::mem::replace(&mut self.first_reader[value], END);
            while let Some(&(reader, next)) = self.readers.get(link as usize) {
                self.enqueue(reader);
                link = next;
            }
        }
    }
}
