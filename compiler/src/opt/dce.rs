//! Removes the instructions and block parameters that no effect and no branch depends on.

use crate::context::Context;
use crate::ir::{Block, Callee, Def, Function, Predecessors, Value};
use index_vec::IndexVec;

pub fn run(function: &mut Function, context: &mut Context) {
    let predecessors = Predecessors::new(function);
    let mut marks = Marks::new(function, &predecessors);
    for block in &function.blocks {
        block.end.own_operands().iter().for_each(|&value| marks.mark(value));
        for &inst in block.insts.iter().filter(|&&inst| has_effect(&function[inst])) {
            marks.mark(inst);
        }
    }
    while marks.propagate_one().is_some() {}
    let live = marks.into_live();
    if has_dead(function, &live) && context.spend("remove dead code") {
        sweep(function, &live);
    }
}

/// Whether the instruction matters even if its result is unused. A fault does not.
pub(super) fn has_effect(def: &Def) -> bool {
    match def {
        Def::Store { .. } | Def::Fill { .. } | Def::Copy(_) => true,
        Def::Call(call) => !matches!(call.callee, Callee::Builtin(b) if !b.is_observable()),
        _ => false,
    }
}

#[derive(Clone, Copy)]
enum Source {
    Operands,
    Param(Block, u32),
    Call(Value),
}

/// The values that are known to be needed.
pub(super) struct Marks<'a> {
    function: &'a Function,
    predecessors: &'a Predecessors,
    sources: IndexVec<Value, Source>,
    live: IndexVec<Value, bool>,
    pending: Vec<Value>,
}

impl<'a> Marks<'a> {
    pub fn new(function: &'a Function, predecessors: &'a Predecessors) -> Marks<'a> {
        let mut sources = function.value_table(Source::Operands);
        for (block, data) in function.blocks.iter_enumerated() {
            for (&param, nth) in data.params.iter().zip(0..) {
                sources[param] = Source::Param(block, nth);
            }
            for &inst in &data.insts {
                function
                    .second_result(inst)
                    .into_iter()
                    .for_each(|v| sources[v] = Source::Call(inst));
            }
        }
        let mut live = function.value_table(false);
        function.params().iter().for_each(|&param| live[param] = true);
        Marks { function, predecessors, sources, live, pending: Vec::with_capacity(64) }
    }

    #[inline]
    pub fn mark(&mut self, value: Value) {
        if !std::mem::replace(&mut self.live[value], true) {
            self.pending.push(value);
        }
    }

    /// Marks what one newly marked value needs, and returns that value.
    #[inline]
    pub fn propagate_one(&mut self) -> Option<Value> {
        let value = self.pending.pop()?;
        let function = self.function;
        match self.sources[value] {
            Source::Operands => function[value].each_operand(|operand| self.mark(operand)),
            Source::Call(call) => self.mark(call),
            Source::Param(block, nth) => {
                for &edge in self.predecessors.of(block) {
                    self.mark(function[edge].args[nth as usize]);
                }
            }
        }
        Some(value)
    }

    pub fn into_live(self) -> IndexVec<Value, bool> {
        self.live
    }
}

pub(super) fn has_dead(function: &Function, live: &IndexVec<Value, bool>) -> bool {
    function.blocks.iter().any(|block| block.params.iter().chain(&block.insts).any(|&v| !live[v]))
}

pub(super) fn sweep(function: &mut Function, live: &IndexVec<Value, bool>) {
    for block in function.blocks.indices() {
        function[block].insts.retain(|&inst| live[inst]);
        for param in function[block].params.clone().into_iter().filter(|&param| !live[param]) {
            function[param] = Def::Removed;
        }
    }
}
