//! What the driver and the kit promise to a pass from outside the compiler.

use rxc::interp::{Limits, run_ir};
use rxc::ir::{self, Module};
use rxc::opt::Pipeline;
use rxc::opt::kit::*;
use rxc::rules::RuleSet;
use rxc::target::Target;
use std::cell::RefCell;
use std::rc::Rc;

const PROGRAM: &str = "
    fn bump(cell: &mut i32) { *cell += 1; }
    fn main() {
        let mut total: i32 = 0;
        let mut calls: i32 = 0;
        while (total < 20) { total += getInt(); bump(&mut calls); }
        printInt(total * 100 + calls);
        exit(0);
    }";

fn compile(runs: &[Run]) -> Module {
    let (target, rules) = (Target::RV64IM, RuleSet::builtin());
    let mut passes = Pipeline::from_names("mem2reg simplify-cfg").unwrap().passes().to_vec();
    passes.extend(runs.iter().map(|&run| Pass { name: "mine", run, needs: &[] }));
    let program = rxc::analyze(PROGRAM, target.xlen).unwrap();
    let module = Pipeline::new(passes).run(&program, &mut Context::new(target, &rules), &mut ());
    module.inspect(|module| ir::check(module).unwrap()).unwrap()
}

fn output(module: &Module) -> String {
    String::from_utf8(run_ir(module, b"9 9 9", Limits::default()).output).unwrap()
}

thread_local! {
    static SEEN: RefCell<Vec<Rc<Memory>>> = const { RefCell::new(Vec::new()) };
}

/// Each `N` is a pass of its own, so none is skipped for having found nothing before.
fn look<const N: usize>(function: &mut Function, effects: &Effects, _: &mut Context) {
    if function.name == "main" {
        SEEN.with_borrow_mut(|seen| {
            assert_eq!(seen.len(), N);
            seen.push(effects.memory(function));
        });
    }
}

/// Spends no fuel, and does not tidy.
fn silently_drop_bumps_store(function: &mut Function, _: &mut Context) {
    let insts: Vec<Value> = function.insts().filter(|_| function.name == "bump").collect();
    for inst in insts {
        if matches!(function[inst], Def::Store { .. }) {
            function[inst] = Def::Removed;
        }
    }
}

#[test]
fn an_analysis_is_kept_until_even_a_silent_edit_of_a_callee_outdates_it() {
    let module = compile(&[
        Run::WithEffects(look::<0>),
        Run::WithEffects(look::<1>),
        Run::Function(silently_drop_bumps_store),
        Run::WithEffects(look::<2>),
    ]);
    assert_eq!(output(&module), "2700");
    let seen = SEEN.take();
    let blocks = &module.functions[module.find("main").unwrap()].blocks;
    let writes = |memory: &Memory| {
        blocks.indices().flat_map(|block| memory.of(block)).filter(|it| it.writes()).count()
    };
    assert!(Rc::ptr_eq(&seen[0], &seen[1]));
    assert_eq!(writes(&seen[2]), writes(&seen[0]) - 1);
}

#[test]
fn control_flow_is_analysed_again_only_when_an_edge_changes() {
    let module = compile(&[]);
    let mut function = module.functions[module.find("main").unwrap()].clone();
    let loops = function.loops();
    function.tidy();
    assert!(std::sync::Arc::ptr_eq(&loops, &function.loops()));
    let id = loops.ids().next().unwrap();
    function.split_edge(loops[id].back_edges[0]);
    function.tidy();
    assert_eq!(function.loops()[id].blocks.len(), loops[id].blocks.len() + 1);
}

#[test]
fn a_copy_of_a_loop_can_take_over_from_it() {
    fn hand_over(function: &mut Function, context: &mut Context) {
        let Some(nest) = LoopNest::new(function, context) else { return };
        let original = &nest.loops[nest.loops.ids().next().unwrap()];
        let mut duplicator = Duplicator::default();
        function[original.back_edges[0]].block = duplicator.copy_loop(function, original)[0];
        duplicator.finish(function);
        assert_eq!(function.loops().ids().count(), 1);
    }
    assert_eq!(output(&compile(&[Run::Function(hand_over)])), "2703");
}

#[test]
fn repairing_ssa_lets_a_new_definition_reach_later_uses() {
    fn double_after_each_lap(function: &mut Function, context: &mut Context) {
        let Some(nest) = LoopNest::new(function, context) else { return };
        let this = &nest.loops[nest.loops.ids().next().unwrap()];
        let hundred = function.constant(Type::I32, 100);
        let scale = function.append_op(Function::ENTRY, Op::Add, &[hundred; 2], Type::I32);
        let is_product = |&inst: &Value| matches!(function[inst], Def::Op(Op::Mul, _));
        let product = function.insts().find(is_product).unwrap();
        function[product].map_operands(|old| if old == hundred { scale } else { old });
        let latch = function.split_edge(this.back_edges[0]);
        let doubled = function.append_op(latch, Op::Add, &[scale; 2], Type::I32);
        repair_ssa(function, &[[scale, doubled]]);
    }
    let expected = 27 * (200 << 3) + 3;
    assert_eq!(output(&compile(&[Run::Function(double_after_each_lap)])), expected.to_string());
}
