//! Copies blocks within a function, and restores SSA form afterwards.
//!
//! A value and its copies are one variable: a use outside the region that defines it means
//! whichever of them was computed last. So a caller copies regions and wires them up freely, and
//! `finish` does the rest. Regions of one batch must be equal or disjoint.

use super::ssa::Construction;
use crate::ir::{Block, Cfg, Def, Function, Type, Value};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

/// The search for where a variable is live gives up after this many blocks.
const MOST_LIVE_BLOCKS: usize = 64;

/// A batch of copies.
#[derive(Default)]
pub struct Duplicator {
    /// For originals and copies alike: the original, and the first block of its own region.
    members: FxHashMap<Value, (Value, Block)>,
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

/// The blocks at whose start a variable may be live, if they are few. `definitions` are ascending.
fn live_blocks(cfg: &Cfg, definitions: &[Block], uses: Vec<Block>) -> Option<Vec<Block>> {
    let (mut live, mut pending) = (Vec::new(), uses);
    // A block that defines the variable reads its own definition.
    while let Some(block) = pending.pop() {
        if definitions.binary_search(&block).is_err() && !live.contains(&block) {
            if live.len() == MOST_LIVE_BLOCKS {
                return None;
            }
            live.push(block);
            pending.extend(cfg.preds(block).iter().map(|edge| edge.from));
        }
    }
    Some(live)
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

    fn record(&mut self, old: Value, new: Value, (old_head, new_head): (Block, Block)) {
        self.members.extend([(old, (old, old_head)), (new, (old, new_head))]);
        self.latest_copy.insert(old, new);
    }

    /// What stands for `value` in the region that was copied last.
    pub fn copy_of(&self, value: Value) -> Value {
        self.latest_copy.get(&value).copied().unwrap_or(value)
    }

    /// Tidies the function and gives every use the definition that reaches it.
    pub fn finish(self, function: &mut Function) {
        if self.regions.is_empty() {
            return;
        }
        let (variable_of, types) = self.escaping_variables(function);
        function.tidy();
        if types.is_empty() {
            return;
        }
        let cfg = Cfg::new(function);
        let mut definitions = vec![Vec::new(); types.len()];
        let mut uses = definitions.clone();
        for block in function.blocks.indices() {
            function.each_definition(block, |value| {
                variable_of[value].into_iter().for_each(|v| definitions[v as usize].push(block));
            });
            function.each_use(block, |value| {
                variable_of[value].into_iter().for_each(|v| uses[v as usize].push(block));
            });
        }
        let mut construction = Construction::new(function, &cfg);
        for ((ty, blocks), uses) in types.into_iter().zip(definitions).zip(uses) {
            let live = live_blocks(&cfg, &blocks, uses);
            // Every use follows some definition, so none lies outside what dominates them all.
            let scope = blocks.iter().copied().reduce(|a, b| cfg.common_dominator(a, b));
            construction.place(ty, blocks, |join| {
                scope.is_some_and(|scope| join != scope && cfg.dominates(scope, join))
                    && live.as_ref().is_none_or(|live| live.contains(&join))
            });
        }
        let variable = |value: Value| variable_of.get(value).copied().flatten();
        construction.rename(function, |function, block, reaching| {
            for &param in &function[block].params {
                variable(param).into_iter().for_each(|v| reaching.write(v, param));
            }
            for nth in 0..function[block].insts.len() {
                let inst = function[block].insts[nth];
                let mut def = std::mem::replace(&mut function[inst], Def::Removed);
                def.map_operands(|old| variable(old).map_or(old, |v| reaching.read(function, v)));
                function[inst] = def;
                for result in [inst].into_iter().chain(function.second_result(inst)) {
                    variable(result).into_iter().for_each(|v| reaching.write(v, result));
                }
            }
            let mut end = std::mem::take(&mut function[block].end);
            end.map_operands(|old| variable(old).map_or(old, |v| reaching.read(function, v)));
            function[block].end = end;
        });
    }

    /// Numbers the variables that are used outside their regions, and gives their types.
    fn escaping_variables(&self, function: &Function) -> (IndexVec<Value, Option<u32>>, Vec<Type>) {
        let mut membership = function.value_table(None);
        self.members.iter().for_each(|(&value, &member)| membership[value] = Some(member));
        let mut variable_of = function.value_table(None);
        let mut types = Vec::new();
        for block in function.blocks.indices() {
            let region = self.regions.get(&block).copied();
            function.each_use(block, |value| {
                if let Some((original, home)) = membership[value]
                    && Some(home) != region
                    && variable_of[original].is_none()
                {
                    variable_of[original] = Some(types.len() as u32);
                    types.push(function.ty(original));
                }
            });
        }
        for (&value, &(original, _)) in &self.members {
            variable_of[value] = variable_of[original];
        }
        (variable_of, types)
    }
}
