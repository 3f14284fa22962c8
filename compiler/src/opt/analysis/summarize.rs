//! The purity analysis, which finds the [`Effects`] of a module.
//!
//! Callees are summarised before callers. A recursive group starts out pure and grows to a fixed
//! point.

use super::effects::{Effects, ParamUse, Summary};
use super::memory::Memory;
use super::objects::Object;
use super::place::Span;
use crate::ir::{CallGraph, FuncId, Function, Module};

/// How often a recursive group is analysed before its ranges are widened.
const ROUNDS_BEFORE_WIDENING: usize = 3;

impl Effects {
    /// Visits each function with its accesses, once the summaries of its callees are final.
    pub fn bottom_up(module: &mut Module, mut visit: impl FnMut(&mut Function, Memory, &Effects)) {
        let graph = CallGraph::new(module);
        let summaries = module.functions.iter().map(|_| Summary::default()).collect();
        let mut effects = Effects { summaries, xlen: module.xlen, current: FuncId::new(0) };
        for group in &graph.groups {
            let memories = effects.settle(module, group, graph.is_recursive(group[0]));
            for (&id, memory) in group.iter().zip(memories) {
                effects.current = id;
                visit(&mut module.functions[id], memory, &effects);
            }
        }
    }

    fn settle(&mut self, module: &Module, group: &[FuncId], is_recursive: bool) -> Vec<Memory> {
        let mut round = 0;
        loop {
            round += 1;
            let mut changed = false;
            let analyse = |&id: &FuncId| {
                let memory = Memory::new(&module.functions[id], self);
                let mut summary = Summary::new(&module.functions[id], &memory);
                if round > ROUNDS_BEFORE_WIDENING {
                    summary.widen(&self.summaries[id]);
                }
                changed |= summary != self.summaries[id];
                self.summaries[id] = summary;
                memory
            };
            let memories = group.iter().map(analyse).collect();
            if !(changed && is_recursive) {
                return memories;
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
