//! Loop rotation: `while c { body }` becomes `if c { do { body } while c }`. That saves a jump in
//! each iteration, and makes the body certain to run, so that what can fault may leave it.

use super::edit::duplicate::Duplicator;
use super::edit::preheaders::LoopNest;
use crate::context::Context;
use crate::ir::{EdgeId, Function};

/// The largest header that is copied.
const MOST_INSTRUCTIONS: usize = 24;

pub fn run(function: &mut Function, context: &mut Context) {
    let Some(nest) = LoopNest::new(function, context) else { return };
    let mut duplicator = Duplicator::default();
    for id in nest.loops.ids() {
        let this = &nest.loops[id];
        let leaves_from = |block| this.exits.iter().any(|exit: &EdgeId| exit.from == block);
        let is_rotated = matches!(this.back_edges[..], [latch] if leaves_from(latch.from));
        if leaves_from(this.header)
            && !is_rotated
            && function[this.header].insts.len() <= MOST_INSTRUCTIONS
            && context.spend("rotate loop")
        {
            let guard = duplicator.copy(function, &[this.header])[0];
            function[nest.entry(id)].block = guard;
        }
    }
    duplicator.finish(function);
}
