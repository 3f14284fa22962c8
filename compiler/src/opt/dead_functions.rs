//! Removes the functions that `main` cannot reach.

use crate::context::Context;
use crate::ir::{Callee, Def, FuncId, Module, postorder};
use index_vec::{IndexVec, index_vec};

pub fn run(module: &mut Module, context: &mut Context) {
    let Some(main) = module.find("main") else { return };
    let callees: Vec<Vec<FuncId>> =
        (module.functions.iter()).map(|function| function.callees().collect()).collect();
    let count = callees.len();
    let mut kept =
        postorder(count, main.index(), |f, nth| callees[f].get(nth).map(|id| id.index()));
    if kept.len() == count || !context.spend("remove dead functions") {
        return;
    }
    kept.sort();
    let mut renumbered: IndexVec<FuncId, Option<FuncId>> = index_vec![None; count];
    for (new, &old) in kept.iter().enumerate() {
        renumbered.raw[old] = Some(FuncId::new(new));
    }
    let mut survives = renumbered.iter();
    module.functions.retain(|_| survives.next().is_some_and(Option::is_some));
    for function in &mut module.functions {
        for inst in function.insts().collect::<Vec<_>>() {
            if let Def::Call(call) = &mut function[inst]
                && let Callee::Function(callee) = &mut call.callee
            {
                *callee = renumbered[*callee].expect("what a live function calls is live");
            }
        }
    }
}
