//! Which functions call which.

use super::{FuncId, Module, postorder};
use index_vec::{IndexVec, index_vec};

/// The call graph of a module.
pub struct CallGraph {
    /// The callee of each call that a function makes, with repeats.
    pub callees: IndexVec<FuncId, Vec<FuncId>>,
    /// The groups of mutually recursive functions, each after the groups that it calls.
    pub groups: Vec<Vec<FuncId>>,
    group_of: IndexVec<FuncId, usize>,
}

impl CallGraph {
    /// Builds the graph and groups it by Kosaraju's algorithm.
    pub fn new(module: &Module) -> CallGraph {
        let count = module.functions.len();
        let callees: IndexVec<FuncId, Vec<FuncId>> =
            module.functions.iter().map(|function| function.callees().collect()).collect();
        let mut callers = vec![Vec::new(); count];
        for (caller, called) in callees.iter_enumerated() {
            called.iter().for_each(|callee| callers[callee.index()].push(caller.index()));
        }
        // An extra node leads to every function.
        callers.push((0..count).collect());
        let finished = postorder(count + 1, count, |node, nth| callers[node].get(nth).copied());

        let mut group_of = index_vec![usize::MAX; count];
        let mut groups = Vec::new();
        for &start in finished[..count].iter().rev() {
            let mut group = Vec::new();
            let mut pending = vec![FuncId::new(start)];
            while let Some(member) = pending.pop() {
                if group_of[member] == usize::MAX {
                    group_of[member] = groups.len();
                    group.push(member);
                    pending.extend(&callees[member]);
                }
            }
            if !group.is_empty() {
                groups.push(group);
            }
        }
        CallGraph { callees, groups, group_of }
    }

    /// Whether the function can call itself, directly or not.
    pub fn is_recursive(&self, id: FuncId) -> bool {
        self.callees[id].iter().any(|&callee| self.same_group(callee, id))
    }

    /// Whether the two are one function, or can call each other.
    pub(crate) fn same_group(&self, first: FuncId, second: FuncId) -> bool {
        self.group_of[first] == self.group_of[second]
    }
}
