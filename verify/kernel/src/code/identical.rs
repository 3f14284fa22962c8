//! Whether a function is the same in two modules, apart from the numbers of its values and slots.

use super::Modules;
use rustc_hash::FxHashMap;
use rxc::ir::{Callee, Def, FuncId, Function, Value};

impl Modules<'_> {
    pub(crate) fn are_identical(&self, ids: [FuncId; 2]) -> bool {
        let (modules, [old, new]) = (self, [0, 1].map(|it| &self.modules[it].functions[ids[it]]));
        let mut comparison =
            Comparison { modules, functions: [old, new], numbers: Default::default() };
        old.results == new.results
            && old.blocks.len() == new.blocks.len()
            && old.blocks.iter().zip(&new.blocks).all(|(a, b)| {
                let [mut old_end, mut new_end] = [a.end.clone(), b.end.clone()];
                let mut operands = [Vec::new(), Vec::new()];
                for (end, operands) in [&mut old_end, &mut new_end].into_iter().zip(&mut operands) {
                    end.map_operands(|operand| blank(operands, operand));
                }
                comparison.values(&a.params, &b.params)
                    && a.insts.len() == b.insts.len()
                    && a.insts.iter().zip(&b.insts).all(|(&a, &b)| comparison.instructions([a, b]))
                    && old_end == new_end
                    && comparison.values(&operands[0], &operands[1])
            })
    }
}

fn blank(operands: &mut Vec<Value>, operand: Value) -> Value {
    operands.push(operand);
    Value::new(0)
}

struct Comparison<'a> {
    modules: &'a Modules<'a>,
    functions: [&'a Function; 2],
    /// For each side, the order in which its values were first met.
    numbers: [FxHashMap<Value, usize>; 2],
}

impl Comparison<'_> {
    fn values(&mut self, old: &[Value], new: &[Value]) -> bool {
        old.len() == new.len() && old.iter().zip(new).all(|(&a, &b)| self.value([a, b]))
    }

    fn value(&mut self, values: [Value; 2]) -> bool {
        let [old, new] = self.functions;
        let is_new = !self.numbers[0].contains_key(&values[0]);
        let [a, b] = [0, 1].map(|side| {
            let fresh = self.numbers[side].len();
            *self.numbers[side].entry(values[side]).or_insert(fresh)
        });
        let is_alike = || match (&old[values[0]], &new[values[1]]) {
            (&Def::SlotAddress(a), &Def::SlotAddress(b)) => old.slots[a] == new.slots[b],
            (&Def::DataAddress(a), &Def::DataAddress(b)) => self.modules.is_same_data([a, b]),
            (a, b) => a == b || !a.is_floating() && !b.is_floating(),
        };
        a == b && (!is_new || old.ty(values[0]) == new.ty(values[1]) && is_alike())
    }

    fn instructions(&mut self, insts: [Value; 2]) -> bool {
        let [old, new] = [0, 1].map(|side| {
            let (mut def, mut operands) =
                (self.functions[side][insts[side]].clone(), vec![insts[side]]);
            def.map_operands(|operand| blank(&mut operands, operand));
            let mut callee = None;
            if let Def::Call(call) = &mut def {
                operands.extend(call.second.take());
                if let Callee::Function(id) = &mut call.callee {
                    callee = Some(
                        &self.modules.modules[side].functions[std::mem::replace(id, 0.into())].name,
                    );
                }
            }
            ((def, callee), operands)
        });
        old.0 == new.0 && self.values(&old.1, &new.1)
    }
}
