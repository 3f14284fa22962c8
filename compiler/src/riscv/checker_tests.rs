//! The checker accepts what the allocator makes, and objects to each way of spoiling it.

use super::code::Code;
use super::frame::Slots;
use super::located::{Located, Location, Step};
use super::prepare::prepare;
use super::select::{Environment, select};
use super::{Inst, Reg, allocate, checker};
use crate::context::Context;
use crate::rules::RuleSet;
use crate::target::Target;

/// A loop that rotates more values than there are registers, all of them live across a call.
fn allocated() -> (Code, Located) {
    const VALUES: usize = 20;
    let list =
        |item: &dyn Fn(usize) -> String| (0..VALUES).map(item).collect::<Vec<_>>().join(", ");
    let sums: String = (0..VALUES).map(|n| format!("s{}: i32 = sub s{n}, x{n}\n", n + 1)).collect();
    let text = format!(
        "rxir 1 rv64\nfn f({}) -> i32 {{\njump head({})\nhead({}):\ns0: i32 = call f({})\n\
         again: bool = slt s0, 100000i32\nbranch again, head({}), done\ndone:\n{sums}return s{VALUES}\n}}",
        list(&|n| format!("p{n}: i32")),
        list(&|n| format!("p{n}")),
        list(&|n| format!("x{n}: i32")),
        list(&|n| format!("x{}", VALUES - 1 - n)),
        list(&|n| format!("x{}", (n + 1) % VALUES)),
    );
    let (module, rules) = (crate::ir::parse(&text).unwrap(), RuleSet::builtin());
    let mut context = Context::new(Target::RV64IM, &rules);
    let prepared = prepare(&module.functions[0], true, None, &mut context);
    let slots = Slots::new(&prepared.function, module.xlen);
    let conventions = super::convention::Conventions::standard(&module);
    let environment = Environment {
        platform: super::platform::Platform::Linux(context.target.xlen),
        slots: &slots,
        conventions: &conventions,
        own: &conventions[crate::ir::FuncId::new(0)],
        optimize: true,
    };
    let mut code = select(&prepared, &environment, &mut context).unwrap();
    let request = allocate::Request {
        nest: &prepared.nest,
        frameless: Vec::new(),
        saved: Reg::CALLEE_SAVED | Reg::RA.mask(),
        save_cost: 2.0,
        optimize: false,
    };
    let located = allocate::allocate(&mut code, &request, &mut context);
    (code, located)
}

/// Applies `spoil` to each step in turn. Returns how many it changed, all of which must be caught.
fn each_spoiled(spoil: impl Fn(Step) -> Option<Vec<Step>>) -> usize {
    let (code, located) = allocated();
    assert_eq!(checker::check(&code, &located), Ok(()));
    let mut count = 0;
    for (block, list) in
        located.blocks.indices().flat_map(|block| [0, 1, 2].map(|list| (block, list)))
    {
        for at in 0.. {
            let mut spoiled = located.clone();
            let own = &mut spoiled.blocks[block];
            let steps = if list == 2 { &mut own.steps } else { &mut own.edges[list] };
            let Some(&step) = steps.get(at) else { break };
            let Some(instead) = spoil(step) else { continue };
            steps.splice(at..=at, instead);
            assert!(checker::check(&code, &spoiled).is_err(), "{step:?} in block {block:?}");
            count += 1;
        }
    }
    count
}

#[test]
fn a_missing_step_is_caught() {
    assert!(each_spoiled(|_| Some(Vec::new())) > 60);
}

#[test]
fn a_wrong_spill_slot_is_caught() {
    let elsewhere = |step| match step {
        Step::Move { to, from: Location::Spill(_) | Location::Incoming(_) } => {
            Some(vec![Step::Move { to, from: Location::Spill(999) }])
        }
        _ => None,
    };
    assert!(each_spoiled(elsewhere) > 8);
}

#[test]
fn swapped_operands_are_caught() {
    let swapped = |step| match step {
        Step::Run(Inst::Binary { op, rd, rs1, rs2 }) => {
            Some(vec![Step::Run(Inst::Binary { op, rd, rs1: rs2, rs2: rs1 })])
        }
        _ => None,
    };
    assert_eq!(each_spoiled(swapped), 20);
}

#[test]
fn a_value_that_a_call_destroys_is_caught() {
    let (kept, temporary) = (Location::Reg(Reg::S0), Location::Reg(Reg::T0));
    let parked = |step| {
        let [out, back] =
            [(temporary, kept), (kept, temporary)].map(|(to, from)| Step::Move { to, from });
        matches!(step, Step::Run(Inst::Call(_))).then(|| vec![out, step, back])
    };
    assert_eq!(each_spoiled(parked), 1);
}
