//! Gives every loop one block that leads into it and nowhere else.

use crate::context::Context;
use crate::ir::{Block, Cfg, Edge, EdgeId, Function, LoopId, Loops, Terminator, Value};
use index_vec::IndexVec;
use std::sync::Arc;

/// The analyses of a function whose loops all have a *preheader*: one block that leads into the
/// loop and nowhere else.
#[non_exhaustive]
pub struct LoopNest {
    /// Its predecessors and dominators.
    pub cfg: Arc<Cfg>,
    /// Its loops.
    pub loops: Arc<Loops>,
    /// The block that defined each value when the analysis was made.
    pub home: IndexVec<Value, Block>,
}

impl LoopNest {
    /// Adds the missing preheaders to a tidy function, which stays tidy.
    /// `None` if there is no loop, or the fuel ran out.
    pub fn new(function: &mut Function, context: &mut Context) -> Option<LoopNest> {
        if !function.has_cycle() {
            return None;
        }
        let cfg = function.cfg();
        let loops = function.loops();
        let mut added = false;
        for id in loops.ids() {
            let header = loops[id].header;
            let entries = cfg.preds(header).iter().filter(|edge| !loops.contains(id, edge.from));
            let entries: Vec<EdgeId> = entries.copied().collect();
            if let [only] = entries[..]
                && function.edge_condition(only).is_none()
            {
                continue;
            }
            if !context.spend("add preheader") {
                function.tidy();
                return None;
            }
            funnel(function, &entries, header);
            added = true;
        }
        if added {
            function.tidy();
            return LoopNest::new(function, context);
        }
        Some(LoopNest::unchecked(function))
    }

    /// For a function in which no loop lacks a preheader.
    pub(crate) fn unchecked(function: &Function) -> LoopNest {
        LoopNest { cfg: function.cfg(), loops: function.loops(), home: function.defining_blocks() }
    }

    /// The jump from the preheader into the loop.
    pub fn entry(&self, id: LoopId) -> EdgeId {
        // Of a header's incoming edges it has the lowest source.
        self.cfg.preds(self.loops[id].header)[0]
    }

    /// Whether the value is defined outside the loop.
    pub fn is_invariant(&self, id: LoopId, value: Value) -> bool {
        self.home.get(value).is_none_or(|&block| !self.loops.contains(id, block))
    }

    /// Whether the loop cannot be left without running the block. Calls of `exit` aside, that
    /// makes a fault in the block certain, because a loop that never ends permits anything.
    pub fn is_unavoidable(&self, id: LoopId, block: Block) -> bool {
        let this = &self.loops[id];
        let ways_out = if this.exits.is_empty() { &this.back_edges } else { &this.exits };
        ways_out.iter().all(|edge| self.cfg.dominates(block, edge.from))
    }
}

/// Sends edges into `target` through one new block.
fn funnel(function: &mut Function, edges: &[EdgeId], target: Block) {
    if let [only] = edges {
        function.split_edge(*only);
        return;
    }
    let block = function.add_block();
    for param in function[target].params.clone() {
        function.add_param(block, function.ty(param));
    }
    function[block].end = Terminator::Jump(Edge::new(target, &function[block].params));
    edges.iter().for_each(|&edge| function[edge].block = block);
}
