//! The remainder of each address modulo 8, where it is always the same.
//!
//! Every value starts out unreached and only ever becomes less known, so loops and recursion need
//! few rounds. Parameters take what all calls pass, since nothing outside the module calls them.

use crate::ir::{Def, FuncId, Function, Module, Op, Type, Value};
use index_vec::IndexVec;

#[derive(Clone, Copy, PartialEq)]
pub enum Residue {
    Unreached,
    Known(u8),
    Varies,
}

impl Residue {
    fn of(number: i64) -> Residue {
        Residue::Known(number as u8 % 8)
    }

    /// Widens it to allow for `other`, and returns whether that was news.
    fn include(&mut self, other: Residue) -> bool {
        let joined = match (*self, other) {
            (Residue::Unreached, only) | (only, Residue::Unreached) => only,
            (own, other) if own == other => own,
            _ => Residue::Varies,
        };
        std::mem::replace(self, joined) != joined
    }

    fn plus(self, other: Residue) -> Residue {
        match (self, other) {
            (Residue::Unreached, _) | (_, Residue::Unreached) => Residue::Unreached,
            (Residue::Known(a), Residue::Known(b)) => Residue::of((a + b).into()),
            _ => Residue::Varies,
        }
    }

    fn times(self, factor: i64) -> Residue {
        match self {
            _ if factor % 8 == 0 => Residue::Known(0),
            Residue::Known(own) => Residue::of(factor.wrapping_mul(own.into())),
            unknown => unknown,
        }
    }
}

/// The residues of each function's parameters. Those of numbers seldom gain anything, and every
/// call would have to be proved to keep them.
pub fn of_parameters(module: &Module) -> IndexVec<FuncId, Vec<Residue>> {
    let unreached = |function: &Function| {
        let start = |&param: &Value| match function.ty(param) {
            Type::Ptr => Residue::Unreached,
            _ => Residue::Varies,
        };
        Vec::from_iter(function.params().iter().map(start))
    };
    let mut parameters: IndexVec<FuncId, _> = module.functions.iter().map(unreached).collect();
    let mut pending: std::collections::BTreeSet<FuncId> = module.functions.indices().collect();
    while let Some(id) = pending.pop_last() {
        let function = &module.functions[id];
        let mut residues = None;
        for (inst, callee) in
            function.insts().filter_map(|inst| Some((inst, function.callee(inst)?)))
        {
            let residues = residues.get_or_insert_with(|| Residues::new(function, &parameters[id]));
            let mut params = parameters[callee].iter_mut();
            function[inst].each_operand(|argument| {
                let is_news = params
                    .next()
                    .is_some_and(|param| param.include(residues.of(function, argument)));
                pending.extend(is_news.then_some(callee));
            });
        }
    }
    parameters
}

/// The residues of one function's values.
pub struct Residues(IndexVec<Value, Residue>);

impl Residues {
    pub fn new(function: &Function, parameters: &[Residue]) -> Residues {
        let mut residues = Residues(function.value_table(Residue::Unreached));
        function
            .params()
            .iter()
            .zip(parameters)
            .for_each(|(&param, &known)| residues.0[param] = known);
        while residues.sweep(function) {}
        residues
    }

    pub fn is_aligned(&self, function: &Function, address: Value, offset: i64) -> bool {
        self.of(function, address).plus(Residue::of(offset)) == Residue::Known(0)
    }

    pub fn of(&self, function: &Function, value: Value) -> Residue {
        match function[value] {
            Def::Const(number) => Residue::of(number),
            // The frame aligns each slot that can hold a register.
            Def::SlotAddress(slot) if function.slots[slot].size >= 8 => Residue::Known(0),
            Def::DataAddress(_) => Residue::Known(0),
            Def::SlotAddress(_) | Def::SecondResult => Residue::Varies,
            _ => self.0[value],
        }
    }

    /// Goes through the function once, and returns whether a value that it had passed has changed.
    fn sweep(&mut self, function: &Function) -> bool {
        let mut again = false;
        for (block, data) in function.blocks.iter_enumerated() {
            for &inst in &data.insts {
                self.0[inst] = self.evaluate(function, inst);
            }
            for edge in data.end.edges() {
                for (&param, &argument) in function[edge.block].params.iter().zip(&edge.args) {
                    let passed = self.of(function, argument);
                    again |= self.0[param].include(passed) && edge.block <= block;
                }
            }
        }
        again
    }

    fn evaluate(&self, function: &Function, inst: Value) -> Residue {
        let of = |value| self.of(function, value);
        match function[inst] {
            Def::Offset([a, b]) | Def::Op(Op::Add, [a, b, _]) => of(a).plus(of(b)),
            Def::Element { base, index, stride, .. } => {
                of(base).plus(of(index).times(stride.into()))
            }
            Def::Op(Op::Mul, [a, b, _]) if let Some(factor) = function.as_constant(b) => {
                of(a).times(factor)
            }
            Def::Op(Op::Shl, [a, b, _]) if let Some(count @ 0..32) = function.as_constant(b) => {
                of(a).times(1 << count)
            }
            Def::Op(Op::Sub, [a, b, _]) => of(a).plus(of(b).times(-1)),
            _ => Residue::Varies,
        }
    }
}
