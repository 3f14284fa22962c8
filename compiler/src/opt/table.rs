//! The pass table, and the order that `-O2` runs its rows in.

use super::kit::Effects;
use super::*;
use crate::context::Context;
use crate::ir::{Function, Module};
use crate::target::Capability;
use crate::tree::{self, Program};
use std::ptr::fn_addr_eq;

/// One optimization.
#[derive(Clone, Copy)]
pub struct Pass {
    /// What `--passes`, findings and verdicts call it.
    pub name: &'static str,
    /// The function that does it.
    pub run: Run,
    /// Without any of these, the pass is skipped.
    pub needs: &'static [Capability],
}

/// The function of a pass. It asks [`Context::spend`] before each single transformation. IR passes
/// get tidy functions, and the driver tidies what they change. The [`kit`] has what they can use.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Run {
    /// Rewrites the typed tree.
    Tree(fn(&mut Program, &mut Context)),
    /// Rewrites one function at a time.
    Function(fn(&mut Function, &mut Context)),
    /// The same, knowing what its instructions and callees do to memory.
    WithEffects(fn(&mut Function, &Effects, &mut Context)),
    /// Looks across functions.
    Module(fn(&mut Module, &mut Context)),
}

impl Run {
    /// Whether the two are surely one function.
    pub(super) fn is(self, other: Run) -> bool {
        match (self, other) {
            (Run::Tree(a), Run::Tree(b)) => fn_addr_eq(a, b),
            (Run::Function(a), Run::Function(b)) => fn_addr_eq(a, b),
            (Run::WithEffects(a), Run::WithEffects(b)) => fn_addr_eq(a, b),
            (Run::Module(a), Run::Module(b)) => fn_addr_eq(a, b),
            _ => false,
        }
    }
}

const fn pass(name: &'static str, run: Run) -> Pass {
    Pass { name, run, needs: &[] }
}

/// Every built-in pass.
pub const PASSES: &[Pass] = &[
    pass("fold", Run::Tree(tree::fold)),
    pass("simplify", Run::Tree(tree::simplify)),
    pass("outline-vectors", Run::Tree(tree::outline_vectors)),
    pass("dead-functions", Run::Module(dead_functions::run)),
    pass("share-data", Run::Module(share_data::run)),
    pass("inline", Run::Module(inline::run)),
    pass("tail-recursion", Run::Module(tail_recursion::run)),
    pass("merge-calls", Run::WithEffects(merge_calls::run)),
    pass("lower-copies", Run::Function(lower_copies::run)),
    pass("lower-busy-copies", Run::WithEffects(lower_copies::busy)),
    pass("in-place", Run::WithEffects(in_place::run)),
    pass("sroa", Run::WithEffects(sroa::run)),
    pass("mem2reg", Run::Function(mem2reg::run)),
    pass("loads", Run::WithEffects(loads::run)),
    pass("stores", Run::WithEffects(stores::run)),
    pass("combine", Run::Function(combine::run)),
    pass("sccp", Run::Function(sccp::run)),
    pass("ranges", Run::Function(ranges::run)),
    pass("expand", Run::Function(ranges::expand)),
    pass("gvn", Run::Function(gvn::run)),
    pass("addresses", Run::Function(addresses::run)),
    pass("dce", Run::Function(dce::run)),
    pass("adce", Run::WithEffects(adce::run)),
    pass("simplify-cfg", Run::Function(simplify_cfg::run)),
    pass("thread-jumps", Run::Function(thread_jumps::run)),
    pass("if-convert", Run::Function(if_convert::run)),
    pass("merge-branches", Run::Function(merge_branches::run)),
    pass("rotate", Run::Function(rotate::run)),
    pass("licm", Run::WithEffects(licm::run)),
    pass("promote", Run::WithEffects(promote::run)),
    pass("block-loops", Run::WithEffects(block_loops::run)),
    pass("outline-moves", Run::Module(outline_moves::run)),
    pass("sink", Run::Function(sink::run)),
    pass("strength-reduce", Run::Function(strength_reduce::run)),
    pass("unroll-fully", Run::Function(unroll::full)),
    pass("unroll", Run::Function(unroll::partial)),
    pass("exit-tests", Run::Function(exit_tests::run)),
];

/// One phase a line: clean up, inline, take aggregates apart, loops, then lower for the machine.
pub(super) const STANDARD_ORDER: &str = "
    fold simplify outline-vectors dead-functions share-data lower-copies mem2reg combine simplify-cfg
    tail-recursion merge-calls inline dead-functions
    in-place sroa mem2reg combine simplify-cfg thread-jumps if-convert simplify-cfg rotate simplify-cfg
    block-loops unroll-fully simplify-cfg combine sroa mem2reg gvn loads simplify-cfg thread-jumps ranges simplify-cfg
    licm promote loads stores adce simplify-cfg if-convert
    strength-reduce addresses expand dce
    unroll simplify-cfg ranges dce exit-tests combine simplify-cfg gvn loads licm dce sink";

/// What becomes of some of those passes on REIMU, where a block costs less than two of its cells.
pub(super) const REIMU_CHANGES: &[(&str, &str)] = &[
    // A copy of a whole element is plain to see only before it is taken apart.
    ("lower-copies", "outline-moves"),
    ("in-place", "in-place lower-busy-copies"),
    ("promote", "promote outline-moves"),
];

#[cfg(test)]
mod tests {
    use super::*;

    /// The first run of one pass precedes the last run of another, and why.
    const CONSTRAINTS: &[(&str, &str, &str)] = &[
        ("merge-calls", "inline", "an inlined call can no longer be merged"),
        ("tail-recursion", "inline", "a function that has become a loop can be inlined"),
        ("inline", "sroa", "a slot that is lent to a callee stays in memory"),
        ("lower-copies", "sroa", "a copy pins every cell that it touches"),
        ("sroa", "mem2reg", "sroa only makes the slots that mem2reg promotes"),
        ("rotate", "licm", "only a body that surely runs can give up what may fault"),
        ("licm", "promote", "promotion needs the address outside the loop"),
        ("promote", "addresses", "alias analysis needs the bounds of elements"),
        ("strength-reduce", "addresses", "strength reduction looks for elements"),
        ("strength-reduce", "unroll", "unrolling hides the range of the counter"),
        ("unroll", "loads", "one iteration often loads what the one before it did"),
        ("unroll", "exit-tests", "unrolling needs the counter that exit-tests removes"),
    ];

    #[test]
    fn the_standard_order_meets_its_constraints() {
        let order: Vec<&str> = STANDARD_ORDER.split_whitespace().collect();
        for (earlier, later, reason) in CONSTRAINTS {
            let first = order.iter().position(|name| name == earlier).unwrap();
            let last = order.iter().rposition(|name| name == later).unwrap();
            assert!(first < last, "{earlier} must come before {later}: {reason}");
        }
    }
}
