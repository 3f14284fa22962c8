//! Copies blocks within a function, and restores SSA form afterwards.

use super::repair::repair_ssa;
use crate::ir::{Block, Def, Function, Loop, Type, Value};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

/// A batch of copies of regions, which must be equal or disjoint.
///
/// A value and its copies are one variable: a use outside the region that defines it means
/// whichever of them was computed last. So copy regions and wire them up freely, and
/// [`finish`](Duplicator::finish) does the rest.
#[derive(Default)]
pub struct Duplicator {
    /// For originals and copies alike: the original, and the first block of its own region.
    members: IndexVec<Value, Option<(Value, Block)>>,
    regions: FxHashMap<Block, Block>,
    latest_copy: FxHashMap<Value, Value>,
}

/// Adds a copy of an instruction to no block, and tells `record` which values stand for which.
pub fn copy_instruction(
    function: &mut Function,
    (inst, mut def, ty): (Value, Def, Type),
    second_type: Option<Type>,
    mut record: impl FnMut(Value, Value),
) -> Value {
    if let (Def::Call(call), Some(ty)) = (&mut def, second_type) {
        let second = function.create(Def::SecondResult, ty);
        call.second.replace(second).into_iter().for_each(|original| record(original, second));
    }
    let copy = function.create(def, ty);
    record(inst, copy);
    copy
}

impl Duplicator {
    /// Copies a region, given in ascending order, and returns the copy of each block. The first
    /// block must dominate the rest. Edges to it keep leading to the original.
    pub fn copy(&mut self, function: &mut Function, region: &[Block]) -> Vec<Block> {
        let copies: Vec<Block> = region.iter().map(|_| function.add_block()).collect();
        self.latest_copy.clear();
        for (&block, &copy) in region.iter().zip(&copies) {
            self.regions.extend([(block, region[0]), (copy, copies[0])]);
            let heads = (region[0], copies[0]);
            for param in function[block].params.clone() {
                let new = function.add_param(copy, function.ty(param));
                self.record(param, new, heads);
            }
            for nth in 0..function[block].insts.len() {
                let inst = function[block].insts[nth];
                let mut def = function[inst].clone();
                def.map_operands(|operand| self.copy_of(operand));
                let second_type = function.second_result(inst).map(|second| function.ty(second));
                let source = (inst, def, function.ty(inst));
                let record = |old, new| self.record(old, new, heads);
                let new = copy_instruction(function, source, second_type, record);
                function[copy].insts.push(new);
            }
            let mut end = function[block].end.clone();
            end.map_operands(|operand| self.copy_of(operand));
            for edge in end.edges_mut() {
                if let Ok(nth @ 1..) = region.binary_search(&edge.block) {
                    edge.block = copies[nth];
                }
            }
            function[copy].end = end;
        }
        copies
    }

    /// Copies a loop, and returns the copy of each of its blocks, the header first. The copy goes
    /// round by itself and leaves as the original does. Nothing leads into it yet.
    pub fn copy_loop(&mut self, function: &mut Function, original: &Loop) -> Vec<Block> {
        let copies = self.copy(function, &original.blocks);
        for &copy in &copies {
            let edges = function[copy].end.edges_mut().iter_mut();
            edges
                .filter(|edge| edge.block == original.header)
                .for_each(|edge| edge.block = copies[0]);
        }
        copies
    }

    fn record(&mut self, old: Value, new: Value, (old_head, new_head): (Block, Block)) {
        self.members.resize(self.members.len().max(new.index() + 1), None);
        (self.members[old], self.members[new]) = (Some((old, old_head)), Some((old, new_head)));
        self.latest_copy.insert(old, new);
    }

    /// What stands for `value` in the region that was copied last.
    pub fn copy_of(&self, value: Value) -> Value {
        self.latest_copy.get(&value).copied().unwrap_or(value)
    }

    /// Unless nothing was copied, tidies the function and gives each use the definition that reaches it.
    pub fn finish(self, function: &mut Function) {
        if self.regions.is_empty() {
            return;
        }
        let variables = self.escaping_variables(function);
        repair_ssa(function, &variables);
    }

    /// The versions of each value that is used outside its region.
    fn escaping_variables(&self, function: &Function) -> Vec<Vec<Value>> {
        let mut variable_of = function.value_table(None::<u32>);
        let mut variables = Vec::new();
        for block in function.blocks.indices() {
            let region = self.regions.get(&block).copied();
            function.each_use(block, |value| {
                if let Some(&Some((original, home))) = self.members.get(value)
                    && Some(home) != region
                    && variable_of[original].is_none()
                {
                    variable_of[original] = Some(variables.len() as u32);
                    variables.push(Vec::new());
                }
            });
        }
        for (value, member) in self.members.iter_enumerated() {
            let variable = member.and_then(|(original, _)| variable_of[original]);
            variable.into_iter().for_each(|nth| variables[nth as usize].push(value));
        }
        variables
    }
}
