//! The purity analysis, which finds the summaries of a module.
//!
//! Callees are summarised before callers. A recursive group starts out pure and grows to a fixed
//! point.

use super::effects::{ModuleEffects, ParamUse, Summary};
use super::memory::Memory;
use super::objects::Object;
use super::place::Span;
use crate::ir::{CallGraph, FuncId, Function, Module};
use index_vec::index_vec;

/// How often a recursive group is analysed before its ranges are widened.
const ROUNDS_BEFORE_WIDENING: usize = 3;

impl ModuleEffects {
    /// Brings the summaries of all callees up to date. Returns the functions for which that has
    /// changed what their calls do.
    pub fn update(&mut self, module: &Module, graph: &CallGraph) -> Vec<FuncId> {
        let mut is_called = index_vec![false; module.functions.len()];
        graph.callees.iter().flatten().for_each(|&callee| is_called[callee] = true);
        let mut is_news = index_vec![false; module.functions.len()];
        let mut affected = Vec::new();
        for group in &graph.groups {
            let hears_news = |&id: &FuncId| graph.callees[id].iter().any(|&callee| is_news[callee]);
            let is_edited =
                |&id: &FuncId| self.summarized[id] != Some(module.functions[id].revision);
            let is_stale = group.iter().any(is_edited);
            if group.iter().any(hears_news) {
                affected.extend(group);
                group.iter().for_each(|&id| self.forget(id));
            } else if !is_stale {
                continue;
            }
            if is_called[group[0]] {
                let old: Vec<_> =
                    group.iter().map(|&id| std::mem::take(&mut self.summaries[id])).collect();
                self.settle(module, group, graph.is_recursive(group[0]));
                group
                    .iter()
                    .zip(old)
                    .for_each(|(&id, old)| is_news[id] = old != self.summaries[id]);
                if graph.is_recursive(group[0]) && group.iter().any(|&id| is_news[id]) {
                    affected.extend(group);
                }
            }
        }
        affected
    }

    /// Drops what was worked out from the function.
    pub fn forget(&mut self, id: FuncId) {
        (self.summarized[id], *self.memories[id].get_mut()) = (None, None);
    }

    fn settle(&mut self, module: &Module, group: &[FuncId], is_recursive: bool) {
        for round in 1.. {
            let mut changed = false;
            for &id in group {
                let function = &module.functions[id];
                if is_recursive {
                    self.forget(id);
                }
                let mut summary = Summary::new(function, &self.memory(id, function));
                if round > ROUNDS_BEFORE_WIDENING {
                    summary.widen(&self.summaries[id]);
                }
                changed |= summary != self.summaries[id];
                (self.summaries[id], self.summarized[id]) = (summary, Some(function.revision));
            }
            if !(changed && is_recursive) {
                return;
            }
        }
    }
}

impl Summary {
    fn new(function: &Function, memory: &Memory) -> Summary {
        let escapes = memory.objects.escaped_params.iter();
        let mut summary = Summary {
            params: escapes.map(|&escapes| ParamUse { escapes, touched: [None; 2] }).collect(),
            touches_unknown: [false; 2],
            is_observable: memory.is_observable,
            may_exit: !memory.exiting_blocks.is_empty(),
            allocates: memory.allocates,
        };
        for access in &memory.accesses {
            let direction = usize::from(access.writes());
            match access.object {
                Object::Param(nth) => {
                    let is_direct = access.place.root == function.params()[nth as usize];
                    let reach = if is_direct { access.place.reach } else { Span::ANY };
                    let touched = &mut summary.params[nth as usize].touched[direction];
                    *touched = Some(touched.map_or(reach, |earlier| earlier.hull(reach)));
                }
                Object::Unknown => summary.touches_unknown[direction] = true,
                _ => {}
            }
        }
        summary
    }

    /// Gives up on ranges that keep growing, as those of a recursion that moves a pointer do.
    fn widen(&mut self, earlier: &Summary) {
        for (param, before) in self.params.iter_mut().zip(&earlier.params) {
            for (now, then) in param.touched.iter_mut().zip(before.touched) {
                if then.is_some() && *now != then {
                    *now = Some(Span::ANY);
                }
            }
        }
    }
}
