//! Dominance for the well-formedness check, by Lengauer and Tarjan's algorithm.
//!
//! The optimizer has its own analysis. This one shares nothing with it, so that a mistake there
//! is caught here, and it accepts unreachable blocks and any order of blocks.

use crate::ir::{Block, Function};
use index_vec::IndexVec;

const NONE: usize = usize::MAX;

/// The dominator tree as nested intervals. Nodes are blocks, numbered in depth-first preorder.
pub(super) struct Dominance {
    node: IndexVec<Block, usize>,
    start: Vec<usize>,
    size: Vec<usize>,
}

impl Dominance {
    /// Every edge must go to a block that exists.
    pub(super) fn of(function: &Function) -> Dominance {
        let mut node = function.block_table(NONE);
        let (mut parent, mut edges) = (Vec::new(), Vec::new());
        let mut pending = vec![(NONE, Function::ENTRY)];
        while let Some((from, block)) = pending.pop() {
            if node[block] == NONE {
                let fresh = parent.len();
                node[block] = fresh;
                parent.push(from);
                pending.extend(function[block].end.edges().iter().map(|edge| (fresh, edge.block)));
            }
            if from != NONE {
                edges.push((node[block], from));
            }
        }
        edges.sort_unstable();
        let dominator = immediate_dominators(&parent, edges);

        let mut size = vec![1; parent.len()];
        for child in (1..parent.len()).rev() {
            size[dominator[child]] += size[child];
        }
        let (mut start, mut free) = (vec![0; parent.len()], vec![1; parent.len()]);
        for child in 1..parent.len() {
            start[child] = free[dominator[child]];
            free[dominator[child]] += size[child];
            free[child] = start[child] + 1;
        }
        Dominance { node, start, size }
    }

    /// Whether every path from the entry to `block` passes `dominator`.
    pub(super) fn dominates(&self, dominator: Block, block: Block) -> bool {
        match (self.node[dominator], self.node[block]) {
            (_, NONE) => true,
            (NONE, _) => false,
            (a, b) => (self.start[a]..self.start[a] + self.size[a]).contains(&self.start[b]),
        }
    }
}

/// `edges` holds `(to, from)` in ascending order.
fn immediate_dominators(parent: &[usize], mut edges: Vec<(usize, usize)>) -> Vec<usize> {
    let count = parent.len();
    let mut forest = Forest {
        semi: (0..count).collect(),
        lowest: (0..count).collect(),
        ancestor: vec![NONE; count],
        path: Vec::new(),
    };
    let mut dominator = vec![0; count];
    // For each semidominator, a linked list of the nodes that wait for it.
    let (mut first_waiting, mut next_waiting) = (vec![NONE; count], vec![NONE; count]);
    for node in (1..count).rev() {
        while let Some((_, from)) = edges.pop_if(|edge| edge.0 == node) {
            let lowest = forest.lowest_above(from);
            forest.semi[node] = forest.semi[node].min(forest.semi[lowest]);
        }
        next_waiting[node] = std::mem::replace(&mut first_waiting[forest.semi[node]], node);
        forest.ancestor[node] = parent[node];
        let mut waiting = std::mem::replace(&mut first_waiting[parent[node]], NONE);
        while waiting != NONE {
            let lowest = forest.lowest_above(waiting);
            let is_lower = forest.semi[lowest] < forest.semi[waiting];
            dominator[waiting] = if is_lower { lowest } else { parent[node] };
            waiting = next_waiting[waiting];
        }
    }
    for node in 1..count {
        if dominator[node] != forest.semi[node] {
            dominator[node] = dominator[dominator[node]];
        }
    }
    dominator
}

/// The part of the spanning tree that has been handled, with compressed paths.
struct Forest {
    semi: Vec<usize>,
    lowest: Vec<usize>,
    ancestor: Vec<usize>,
    path: Vec<usize>,
}

impl Forest {
    /// The node of least semidominator on the path from `node` up to, but without, its root.
    fn lowest_above(&mut self, node: usize) -> usize {
        let mut top = node;
        while self.ancestor[top] != NONE && self.ancestor[self.ancestor[top]] != NONE {
            self.path.push(top);
            top = self.ancestor[top];
        }
        while let Some(below) = self.path.pop() {
            let above = self.ancestor[below];
            if self.semi[self.lowest[above]] < self.semi[self.lowest[below]] {
                self.lowest[below] = self.lowest[above];
            }
            self.ancestor[below] = self.ancestor[above];
        }
        self.lowest[node]
    }
}
