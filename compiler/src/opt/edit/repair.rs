//! Restores SSA form where several values are versions of one variable.

use super::ssa::Construction;
use crate::ir::{Block, Cfg, Def, Function, Type, Value};
use index_vec::IndexVec;

/// The search for where a variable is live gives up after this many blocks.
const MOST_LIVE_BLOCKS: usize = 64;

/// Tidies the function, and makes each use of a version of a variable read the version that was
/// computed last, adding block parameters where versions meet.
///
/// Each entry of `variables` lists instructions or block parameters of one type. One of them must
/// have been computed on every path to a use.
pub fn repair_ssa(function: &mut Function, variables: &[impl AsRef<[Value]>]) {
    let mut variable_of = function.value_table(None);
    let mut types = Vec::new();
    for versions in variables.iter().map(AsRef::as_ref).filter(|it| !it.is_empty()) {
        versions.iter().for_each(|&version| variable_of[version] = Some(types.len() as u32));
        types.push(function.ty(versions[0]));
    }
    function.tidy();
    if !types.is_empty() {
        rename(function, &variable_of, types);
    }
}

fn rename(function: &mut Function, variable_of: &IndexVec<Value, Option<u32>>, types: Vec<Type>) {
    let cfg = function.cfg();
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
    let mut has_versions = function.block_table(false);
    definitions.iter().chain(&uses).flatten().for_each(|&block| has_versions[block] = true);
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
        if !has_versions[block] {
            return;
        }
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
