//! Turns `if a { if b { .. } }` into `if a & b { .. }`.

use rxc::opt::kit::*;

/// Wrong on purpose: a division or a load writes nothing, but it can fault.
pub fn eagerly(function: &mut Function, context: &mut Context) {
    merge(function, context, |function, inst| {
        function[inst].is_pure() || matches!(function[inst], Def::Load { .. })
    });
}

pub fn carefully(function: &mut Function, context: &mut Context) {
    merge(function, context, Function::is_speculatable);
}

fn merge(function: &mut Function, context: &mut Context, can_hoist: fn(&Function, Value) -> bool) {
    let cfg = function.cfg();
    for outer in function.blocks.indices().rev() {
        let Terminator::Branch(a, [onward, otherwise]) = function[outer].end.clone() else {
            continue;
        };
        let inner = function[onward.block].clone();
        let Terminator::Branch(b, edges) = inner.end else { continue };
        if cfg.preds(onward.block).len() == 1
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
