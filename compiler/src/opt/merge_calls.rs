//! Common-subexpression elimination of calls. A call is replaced by an earlier one of the same
//! function on the same arguments, if the function only reads and what it reads has not changed.
//! No call is ever added or moved, so one that may not return runs no earlier than it did.

use super::analysis::effects::Effects;
use super::analysis::memory::{Access, Memory};
use crate::context::Context;
use crate::ir::{Block, Callee, Cfg, Def, Function, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// How many accesses and blocks may lie between the two calls.
const BUDGET: usize = 200;

pub fn run(function: &mut Function, effects: &Effects, context: &mut Context) {
    let is_pure = |function: &Function, inst: Value| match &function[inst] {
        Def::Call(call) => match call.callee {
            Callee::Function(callee) => effects[callee].is_repeatable(),
            Callee::Builtin(builtin) => builtin.is_repeatable(),
        },
        _ => false,
    };
    if function.insts().filter(|&inst| is_pure(function, inst)).nth(1).is_none() {
        return;
    }
    let (cfg, memory) = (function.cfg(), effects.memory(function));
    let mut latest = FxHashMap::default();
    for &block in cfg.preorder() {
        for nth in 0..function[block].insts.len() {
            let inst = function[block].insts[nth];
            function.resolve_operands(inst);
            let Def::Call(call) = &function[inst] else { continue };
            if !is_pure(function, inst) {
                continue;
            }
            let key = (call.callee, call.args.clone());
            match latest.get(&key) {
                Some(&(earlier, home))
                    if cfg.dominates(home, block)
                        && reads_the_same(&cfg, &memory, earlier, (inst, block))
                        && context.spend("merge calls") =>
                {
                    let seconds = function.second_result(inst).zip(function.second_result(earlier));
                    for (old, new) in seconds.into_iter().chain([(inst, earlier)]) {
                        function.replace(old, new);
                    }
                }
                _ => drop(latest.insert(key, (inst, block))),
            }
        }
    }
}

/// Whether nothing that `later` reads is written on any path from `earlier` to it.
fn reads_the_same(
    cfg: &Cfg,
    memory: &Memory,
    earlier: Value,
    (later, block): (Value, Block),
) -> bool {
    let Some(first_read) = memory.of(block).iter().position(|access| access.inst == later) else {
        return true;
    };
    let (before, after) = memory.of(block).split_at(first_read);
    let reads: SmallVec<[&Access; 4]> =
        after.iter().take_while(|access| access.inst == later).collect();
    let mut work = 0;
    let mut seen: SmallVec<[Block; 16]> = smallvec![];
    let mut pending: SmallVec<[(Block, &[Access]); 8]> = smallvec![(block, before)];
    'paths: while let Some((block, accesses)) = pending.pop() {
        for access in accesses.iter().rev() {
            work += 1;
            if access.inst == earlier {
                continue 'paths;
            }
            if work > BUDGET || reads.iter().any(|read| memory.may_feed(access, read)) {
                return false;
            }
        }
        for edge in cfg.preds(block) {
            if !seen.contains(&edge.from) {
                seen.push(edge.from);
                pending.push((edge.from, memory.of(edge.from)));
            }
        }
        if seen.len() > BUDGET {
            return false;
        }
    }
    true
}
