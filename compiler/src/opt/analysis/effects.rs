//! The purity analysis: what a call of each function can read, write and show.
//!
//! Callees are summarised before callers. A recursive group starts out pure and grows to a fixed
//! point. A summary stays valid while its function is optimized, since that only refines it.

use super::memory::Memory;
use super::objects::Object;
use super::place::Span;
use crate::context::Context;
use crate::ir::{CallGraph, FuncId, Function, Module};
use crate::target::Xlen;
use index_vec::IndexVec;

/// What one function does. Pairs are for reading and for writing.
#[derive(Clone, Default, PartialEq)]
pub struct Summary {
    pub params: Vec<ParamUse>,
    /// Through addresses that it loaded or otherwise lost track of.
    pub touches_unknown: [bool; 2],
    /// It reads input, writes output or ends the program.
    pub is_observable: bool,
    pub may_exit: bool,
    /// It makes objects that can outlive the call. What it does to those is in none of the above.
    pub allocates: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct ParamUse {
    pub touched: [Option<Span>; 2],
    pub escapes: bool,
}

impl Summary {
    /// Whether a call matters only for its results.
    pub fn is_read_only(&self) -> bool {
        let writes = self.touches_unknown[1] || self.params.iter().any(|p| p.touched[1].is_some());
        !writes && !self.is_observable
    }

    /// Whether a call gives the same results again, as long as what it reads stays the same.
    pub fn is_repeatable(&self) -> bool {
        self.is_read_only() && !self.allocates
    }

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

/// The summaries of a module. Index it by a `FuncId`.
pub struct Effects {
    summaries: IndexVec<FuncId, Summary>,
    pub xlen: Xlen,
    /// The function that `each_function` is at.
    pub current: FuncId,
}

/// How often a recursive group is analysed before its ranges are widened.
const ROUNDS_BEFORE_WIDENING: usize = 3;

impl Effects {
    fn bottom_up(module: &mut Module, mut visit: impl FnMut(&mut Function, Memory, &Effects)) {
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

impl std::ops::Index<FuncId> for Effects {
    type Output = Summary;

    fn index(&self, id: FuncId) -> &Summary {
        &self.summaries[id]
    }
}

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
