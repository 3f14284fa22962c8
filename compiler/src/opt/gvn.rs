//! Global value numbering: computes each pure expression once, address computations included.
//!
//! An expression that a dominator has computed is reused. One that both arms of a branch compute
//! moves above the branch, and one that every edge computes for a parameter moves into the join.

use crate::context::Context;
use crate::ir::{Block, Cfg, Def, Function, Type, Value};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

pub fn run(function: &mut Function, context: &mut Context) {
    let cfg = function.cfg();
    let mut computed: FxHashMap<(Def, Type), (Value, Block)> = FxHashMap::default();
    computed.reserve(function.size());
    let home = function.defining_blocks();
    for &block in cfg.preorder() {
        merge_equal_params(function, &cfg, block, context);
        sink_common_arguments(function, &cfg, block, context);
        hoist_from_both_arms(function, &cfg, block, |value| home.get(value).copied(), context);
        for nth in 0..function[block].insts.len() {
            let inst = function[block].insts[nth];
            if !function[inst].is_pure() {
                continue;
            }
            match computed.entry(expression(function, inst)) {
                Entry::Occupied(earlier) if cfg.dominates(earlier.get().1, block) => {
                    let is_address = function.ty(inst) == Type::Ptr;
                    if context.spend(if is_address { "merge addresses" } else { "reuse value" }) {
                        function.replace(inst, earlier.get().0);
                    }
                }
                // In this order, a block that does not dominate the current one never will again.
                entry => drop(entry.insert_entry((inst, block))),
            }
        }
    }
}

/// A key that is equal for instructions that compute the same.
fn expression(function: &Function, inst: Value) -> (Def, Type) {
    let mut def = function[inst].clone();
    def.map_operands(|operand| function.resolve(operand));
    if let Def::Op(op, [a, b, _]) = def
        && op.is_commutative()
        && b < a
    {
        def = Def::op(op, &[b, a]);
    }
    (def, function.ty(inst))
}

fn arguments(function: &Function, cfg: &Cfg, block: Block, nth: usize) -> Vec<Value> {
    cfg.preds(block).iter().map(|&edge| function.resolve(function[edge].args[nth])).collect()
}

fn merge_equal_params(function: &mut Function, cfg: &Cfg, block: Block, context: &mut Context) {
    if block == Function::ENTRY || function[block].params.len() < 2 {
        return;
    }
    let mut by_arguments = FxHashMap::default();
    for (nth, param) in function[block].params.clone().into_iter().enumerate() {
        let twin = *by_arguments.entry(arguments(function, cfg, block, nth)).or_insert(param);
        if twin != param && context.spend("merge parameters") {
            function.replace(param, twin);
        }
    }
}

/// `i += 1` before each `continue` becomes one addition, which makes `i` an induction variable.
fn sink_common_arguments(function: &mut Function, cfg: &Cfg, block: Block, context: &mut Context) {
    let [first, .., last] = *cfg.preds(block) else { return };
    if last.from >= block {
        return;
    }
    for (nth, param) in function[block].params.clone().into_iter().enumerate() {
        let model = function.resolve(function[first].args[nth]);
        if function[param].is_gone() || !function[model].is_pure() {
            continue;
        }
        let (def, ty) = expression(function, model);
        let computes_it = |&edge: &crate::ir::EdgeId| {
            let argument = function.resolve(function[edge].args[nth]);
            function[argument].is_pure() && expression(function, argument).0 == def
        };
        // Operands that every predecessor sees dominate the join.
        if cfg.preds(block).iter().all(computes_it) && context.spend("sink into join") {
            let sunk = function.create(def, ty);
            function[block].insts.insert(0, sunk);
            function.replace(param, sunk);
        }
    }
}

/// How far into each arm common expressions are looked for.
const HOISTING_WINDOW: usize = 16;

fn hoist_from_both_arms(
    function: &mut Function,
    cfg: &Cfg,
    block: Block,
    home: impl Fn(Value) -> Option<Block>,
    context: &mut Context,
) {
    let [then, otherwise] = function[block].end.edges() else { return };
    let (then, otherwise) = (then.block, otherwise.block);
    if cfg.preds(then).len() != 1 || cfg.preds(otherwise).len() != 1 {
        return;
    }
    // A call may end the program before the arm reaches an instruction that faults.
    let window =
        |function: &Function, arm: Block| -> smallvec::SmallVec<[Value; HOISTING_WINDOW]> {
            let insts = function[arm].insts.iter().copied().take(HOISTING_WINDOW);
            let certain = insts.take_while(|&inst| !matches!(function[inst], Def::Call(_)));
            certain.filter(|&inst| function[inst].is_pure()).collect()
        };
    let twins = window(function, otherwise);
    for inst in window(function, then) {
        let (def, ty) = expression(function, inst);
        let mut available = true;
        def.each_operand(|operand| available &= home(operand) != Some(then));
        let is_twin = |&&twin: &&Value| {
            function[twin].is_pure() && expression(function, twin) == (def.clone(), ty)
        };
        // A comparison is free where it feeds a branch, and not elsewhere.
        if available
            && ty != Type::Bool
            && let Some(&twin) = twins.iter().find(is_twin)
            && context.spend("hoist from both arms")
        {
            let hoisted = function.append(block, def, ty);
            function.replace(inst, hoisted);
            function.replace(twin, hoisted);
        }
    }
}
