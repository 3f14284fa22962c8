//! Two versions of one pass, which turns `if a { if b { .. } }` into `if a & b { .. }`.

use rxc::context::Context;
use rxc::ir::{Def, Function, Op, Predecessors, Terminator, Type, Value};
use rxc::opt::{Pass, Run};

/// What the two commands get.
pub const PASSES: &[Pass] = &[
    Pass { name: "merge-eagerly", run: Run::Function(merge_eagerly), needs: &[] },
    Pass { name: "merge-carefully", run: Run::Function(merge_carefully), needs: &[] },
];

/// Wrong on purpose: a division or a load writes nothing, but it can fault.
fn merge_eagerly(function: &mut Function, context: &mut Context) {
    merge(function, context, |function, inst| {
        function[inst].is_pure() || matches!(function[inst], Def::Load { .. })
    });
}

fn merge_carefully(function: &mut Function, context: &mut Context) {
    merge(function, context, Function::is_speculatable);
}

fn merge(function: &mut Function, context: &mut Context, can_hoist: fn(&Function, Value) -> bool) {
    let predecessors = Predecessors::new(function);
    for outer in function.blocks.indices().rev() {
        let Terminator::Branch(a, [onward, otherwise]) = function[outer].end.clone() else {
            continue;
        };
        let inner = function[onward.block].clone();
        let Terminator::Branch(b, edges) = inner.end else { continue };
        if predecessors.of(onward.block).len() == 1
            && inner.params.is_empty()
            && edges[1] == otherwise
            && inner.insts.iter().all(|&inst| can_hoist(function, inst))
            && context.spend("merge two tests")
        {
            function[outer].insts.extend(inner.insts);
            let both = function.append_op(outer, Op::And, &[a, b], Type::Bool);
            function[outer].end = Terminator::Branch(both, edges);
        }
    }
}
