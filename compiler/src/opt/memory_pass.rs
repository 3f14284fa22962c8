//! The two ways to run a pass that needs to know what each function reads and writes.

use super::analysis::effects::Effects;
use super::analysis::memory::Memory;
use super::edit::preheaders::LoopNest;
use crate::context::Context;
use crate::ir::{FuncId, Function, Module};
use index_vec::IndexVec;

/// Runs a memory pass on each function, and tidies those that it changes.
pub fn each_function(
    module: &mut Module,
    context: &mut Context,
    mut pass: impl FnMut(&mut Function, Memory, &Effects, &mut Context),
) {
    Effects::bottom_up(module, |function, memory, effects| {
        if context.changes(|context| pass(function, memory, effects, context)) {
            function.tidy();
        }
    });
}

/// Runs a memory pass on each function that has loops, after giving them preheaders.
pub fn each_loop_nest(
    module: &mut Module,
    context: &mut Context,
    mut pass: impl FnMut(&mut Function, LoopNest, Memory, &Effects, &mut Context),
) {
    let nests = module.functions.iter_mut().map(|function| LoopNest::new(function, context));
    let mut nests: IndexVec<FuncId, Option<LoopNest>> = nests.collect();
    if nests.iter().any(Option::is_some) {
        each_function(module, context, |function, memory, effects, context| {
            if let Some(nest) = nests[effects.current].take() {
                pass(function, nest, memory, effects, context);
            }
        });
    }
}
