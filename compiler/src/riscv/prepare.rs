//! The last edits to the IR, which give it the shape that selection expects.

use super::alignment::{Residue, Residues};
use super::widen::widen;
use crate::context::Context;
use crate::ir::{Def, Function, Predecessors, Terminator};
use crate::opt::addresses;
use crate::opt::edit::duplicate::Duplicator;
use crate::opt::edit::preheaders::LoopNest;

/// A tidy function without `Element`, in which every loop has a preheader.
pub struct Prepared {
    pub function: Function,
    pub nest: LoopNest,
    /// Present where it can widen a copy or a fill.
    pub residues: Option<Residues>,
}

const MOST_RETURN_INSTRUCTIONS: usize = 3;
const MOST_RETURN_COPIES: usize = 128;

/// `parameters` are the residues of the function's, if its accesses are to be widened.
pub fn prepare(
    function: &Function,
    optimize: bool,
    parameters: Option<&[Residue]>,
    context: &mut Context,
) -> Prepared {
    // These steps are not optional, so they must not depend on the fuel.
    let mut unmetered = Context::new(context.target, context.rules);
    let mut function = function.clone();
    function.tidy();
    if unmetered.changes(|unmetered| addresses::run(&mut function, unmetered)) {
        function.tidy();
    }
    if let Some(parameters) = parameters {
        widen(&mut function, parameters, context);
    }
    if optimize {
        separate_returns(&mut function, context);
    }
    let nest = LoopNest::new(&mut function, &mut unmetered);
    let nest = nest.unwrap_or_else(|| LoopNest::unchecked(&function));
    let has_blocks =
        || function.insts().any(|it| matches!(function[it], Def::Copy(_) | Def::Fill { .. }));
    let parameters = parameters.filter(|_| has_blocks() && context.spend("widen blocks"));
    let residues = parameters.map(|parameters| Residues::new(&function, parameters));
    Prepared { function, nest, residues }
}

/// Gives each path its own return, so that one which needs no frame can do without.
fn separate_returns(function: &mut Function, context: &mut Context) {
    let predecessors = Predecessors::new(function);
    let mut duplicator = Duplicator::default();
    for block in function.blocks.indices() {
        let incoming = predecessors.of(block);
        if matches!(function[block].end, Terminator::Return(_))
            && function[block].insts.len() <= MOST_RETURN_INSTRUCTIONS
            && (2..=MOST_RETURN_COPIES).contains(&incoming.len())
            && context.spend("separate returns")
        {
            for &edge in &incoming[1..] {
                function[edge].block = duplicator.copy(function, &[block])[0];
            }
        }
    }
    duplicator.finish(function);
}
