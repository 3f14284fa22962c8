//! Hands a loop that only copies or clears a stretch of elements to a *block routine*.
//!
//! Those are ordinary functions that this pass adds, so the result means the same on every target.
//! It pays on REIMU, whose back end puts its cheap C library in their place. The loop's
//! block still runs once, as its last iteration, for the values that are needed afterwards.

use super::analysis::induction::Counted;
use super::analysis::place::split_index;
use super::edit::preheaders::LoopNest;
use crate::context::Context;
use crate::ir::{
    Block, BlockRoutine, Call, Callee, Def, FuncId, Function, LoopId, Module, Op, Terminator, Type,
    Value,
};
use crate::target::Xlen;
use index_vec::IndexVec;
use smallvec::smallvec;

/// A shorter loop is cheaper than the call.
const LEAST_TRIPS: i64 = 4;

pub fn run(module: &mut Module, context: &mut Context) {
    for id in module.functions.indices() {
        let function = &mut module.functions[id];
        if BlockRoutine::equivalent(&function.name).is_some() {
            continue;
        }
        let Some(nest) = LoopNest::new(function, context) else { continue };
        let uses = function.use_counts();
        let found =
            nest.loops.ids().filter_map(|id| Move::new(function, &nest, id, &uses, module.xlen));
        for found in found.collect::<Vec<_>>() {
            if context.spend("loop to block routine") {
                let callee = module
                    .find(&found.routine.name())
                    .unwrap_or_else(|| module.functions.push(found.routine.define(module.xlen)));
                found.outline(&mut module.functions[id], callee, module.xlen.word());
            }
        }
    }
}

/// A loop of one block whose only effect is to write one element after the other.
struct Move<'a> {
    nest: &'a LoopNest,
    id: LoopId,
    counted: Counted,
    routine: BlockRoutine,
    accesses: Vec<Value>,
    to: Value,
    /// The address that is copied from, or the value that is stored.
    source: Value,
    size: u32,
}

impl<'a> Move<'a> {
    fn new(
        function: &Function,
        nest: &'a LoopNest,
        id: LoopId,
        uses: &IndexVec<Value, u32>,
        xlen: Xlen,
    ) -> Option<Move<'a>> {
        let [block] = nest.loops[id].blocks[..] else { return None };
        let counted = Counted::new(function, nest, id).filter(Counted::approaches_bound)?;
        let insts = function[block].insts.iter().copied();
        let accesses: Vec<Value> = insts.filter(|&inst| !function[inst].is_pure()).collect();
        let (&write, reads) = accesses.split_last()?;
        let copy = |size, align| BlockRoutine::Copy { size, align, descends: counted.step < 0 };
        let (routine, to, source, size) = match (&function[write], reads) {
            (Def::Copy(it), []) => (copy(it.size, it.align), it.to, it.from, it.size),
            (&Def::Store { address: to, offset: 0, value }, _) => {
                let (ty, size) = (function.ty(value), function.ty(value).size(xlen));
                match (&function[value], reads) {
                    (&Def::Load { address, offset: 0 }, &[read])
                        if read == value && uses[read] == 1 =>
                    {
                        (copy(size, size), to, address, size)
                    }
                    (Def::Const(-1..=0), []) => (BlockRoutine::Fill(ty), to, value, size),
                    (Def::Const(1), []) if ty == Type::Bool => {
                        (BlockRoutine::Fill(ty), to, value, size)
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        let found = Move { nest, id, counted, routine, accesses, to, source, size };
        let is_plain = function[block].params.len() == 1
            && counted.trips(function).is_none_or(|trips| trips >= LEAST_TRIPS)
            && found.advances(function, to)
            && (matches!(routine, BlockRoutine::Fill(_)) || found.advances(function, source));
        is_plain.then_some(found)
    }

    /// Whether the address is that of the element which the counter has come to.
    fn advances(&self, function: &Function, address: Value) -> bool {
        let Def::Element { base, index, stride, count: ..0x4000_0000 } = function[address] else {
            return false;
        };
        stride == self.size
            && self.nest.is_invariant(self.id, base)
            && split_index(function, index, true).0 == Some(self.counted.counter.current)
    }

    fn outline(&self, function: &mut Function, callee: FuncId, word: Type) {
        let preheader = self.nest.entry(self.id).from;
        let size = function.constant(word, self.size.into());
        let (counter, repeats) = (self.counted.counter, self.repeats(function, preheader));
        let (ty, one) = (function.ty(repeats), function.constant(word, 1));
        let onward = if self.counted.step > 0 { Op::Add } else { Op::Sub };
        let last = function.append_op(preheader, onward, &[counter.initial, repeats], ty);
        let wide = if ty == word {
            repeats
        } else {
            function.append_op(preheader, Op::Zext, &[repeats], word)
        };
        let trips = function.append_op(preheader, Op::Add, &[wide, one], word);
        let bytes = function.append_op(preheader, Op::Mul, &[trips, size], word);
        let [to, source] = [self.to, self.source].map(|value| {
            let lowest = if self.counted.step > 0 { counter.initial } else { last };
            self.with_counter(function, preheader, value, lowest)
        });
        let call = Call {
            callee: Callee::Function(callee),
            args: smallvec![to, source, bytes],
            second: None,
        };
        function.append(preheader, Def::Call(Box::new(call)), Type::Void);

        self.accesses.iter().for_each(|&access| function[access] = Def::Removed);
        function[self.nest.entry(self.id)].args[0] = last;
        function[self.counted.exit.from].end =
            Terminator::Jump(function[self.counted.exit].clone());
    }

    /// How often the back edge is taken.
    fn repeats(&self, function: &mut Function, block: Block) -> Value {
        let Counted { counter, step, bound, test, .. } = self.counted;
        let ty = function.ty(bound);
        let second = function.append_op(block, Op::Add, &[counter.initial, counter.step], ty);
        let goes_on = function.append_op(block, test.op, &test.operands(second, bound), Type::Bool);
        let ends = if step > 0 { [bound, second] } else { [second, bound] };
        let distance = function.append_op(block, Op::Sub, &ends, ty);
        let extra = i64::from(matches!(test.op, Op::Sle | Op::Ule));
        let [extra, zero] = [extra, 0].map(|number| function.constant(ty, number));
        let all = function.append_op(block, Op::Add, &[distance, extra], ty);
        function.append_op(block, Op::Select, &[goes_on, all, zero], ty)
    }

    /// Computes a value of the loop at the end of `block`, as it is when the counter is `at`.
    fn with_counter(
        &self,
        function: &mut Function,
        block: Block,
        value: Value,
        at: Value,
    ) -> Value {
        if value == self.counted.counter.current {
            return at;
        }
        if self.nest.is_invariant(self.id, value) {
            return value;
        }
        let mut def = function[value].clone();
        def.map_operands(|operand| self.with_counter(function, block, operand, at));
        function.append(block, def, function.ty(value))
    }
}
