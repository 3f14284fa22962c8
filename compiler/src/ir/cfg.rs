//! Predecessors and dominators of a tidy function.

use super::{Block, Edge, Function, Terminator, Value, immediate_dominators};
use index_vec::IndexVec;
use std::ops::{Index, IndexMut};

/// Names an edge by where it starts. Index a `Function` by it for the edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EdgeId {
    /// The block that the edge leaves.
    pub from: Block,
    /// Its position in that block's terminator.
    pub nth: u8,
}

/// The incoming edges of every block, in order of their sources.
pub struct Predecessors {
    starts: Vec<u32>,
    edges: Vec<EdgeId>,
}

impl Predecessors {
    /// Lists them. The function need not be tidy.
    pub fn new(function: &Function) -> Predecessors {
        let mut starts = vec![0; function.blocks.len() + 2];
        for edge in function.blocks.iter().flat_map(|block| block.end.edges()) {
            starts[edge.block.index() + 2] += 1;
        }
        for i in 1..starts.len() {
            starts[i] += starts[i - 1];
        }
        let filler = EdgeId { from: Function::ENTRY, nth: 0 };
        let mut edges = vec![filler; starts[starts.len() - 1] as usize];
        for block in function.blocks.indices() {
            for id in function.edges_from(block) {
                let next = &mut starts[function[id].block.index() + 1];
                edges[*next as usize] = id;
                *next += 1;
            }
        }
        Predecessors { starts, edges }
    }

    /// The edges into `block`.
    #[inline]
    pub fn of(&self, block: Block) -> &[EdgeId] {
        &self.edges[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }
}

/// The control-flow graph with its dominator tree, from [`Function::cfg`].
pub struct Cfg {
    predecessors: Predecessors,
    idom: Vec<usize>,
    /// The positions in `preorder` of the blocks that each block dominates.
    subtree: IndexVec<Block, (u32, u32)>,
    preorder: Vec<Block>,
}

impl Cfg {
    /// Analyses a tidy function.
    pub(super) fn new(function: &Function) -> Cfg {
        let predecessors = Predecessors::new(function);
        let count = function.blocks.len();
        let idom = immediate_dominators(count, |block| {
            predecessors.of(Block::new(block)).iter().rev().map(|edge| edge.from.index())
        });
        let mut size = vec![1; count];
        for block in (1..count).rev() {
            size[idom[block]] += size[block];
        }
        let mut subtree = function.block_table((0, 1));
        let mut preorder = vec![Function::ENTRY; count];
        for block in 1..count {
            let start = subtree.raw[idom[block]].1;
            subtree.raw[idom[block]].1 += size[block];
            subtree.raw[block] = (start, start + 1);
            preorder[start as usize] = Block::new(block);
        }
        Cfg { predecessors, idom, subtree, preorder }
    }

    /// Whether the function still has exactly these blocks and edges.
    pub(super) fn describes(&self, function: &Function) -> bool {
        let edges: usize = function.blocks.iter().map(|block| block.end.edges().len()).sum();
        let leads_to = |block: Block, id: &EdgeId| {
            let edge = function[id.from].end.edges().get(usize::from(id.nth));
            edge.is_some_and(|edge| edge.block == block)
        };
        (function.blocks.len(), edges) == (self.idom.len(), self.predecessors.edges.len())
            && function.blocks.indices().all(|to| self.preds(to).iter().all(|id| leads_to(to, id)))
    }

    /// The edges into `block`, in order of their sources.
    #[inline]
    pub fn preds(&self, block: Block) -> &[EdgeId] {
        self.predecessors.of(block)
    }

    /// The nearest strict dominator, or the entry block for itself.
    #[inline]
    pub fn idom(&self, block: Block) -> Block {
        Block::new(self.idom[block.index()])
    }

    /// Whether every path to `below` passes through `above`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (start, end) = self.subtree[above];
        (start..end).contains(&self.subtree[below].0)
    }

    /// The nearest block that dominates both.
    pub fn common_dominator(&self, mut first: Block, second: Block) -> Block {
        while !self.dominates(first, second) {
            first = self.idom(first);
        }
        first
    }

    /// The blocks in a depth-first order of the dominator tree that keeps siblings in order.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// Where a block stands in the preorder.
    pub(crate) fn position(&self, block: Block) -> usize {
        self.subtree[block].0 as usize
    }
}

impl Function {
    /// The edges out of `block`.
    pub fn edges_from(&self, from: Block) -> impl Iterator<Item = EdgeId> + use<> {
        (0..self[from].end.edges().len() as u8).map(move |nth| EdgeId { from, nth })
    }

    /// The condition that decides the edge, and the value that it has if the edge is taken.
    pub fn edge_condition(&self, edge: EdgeId) -> Option<(Value, bool)> {
        match self[edge.from].end {
            Terminator::Branch(condition, _) => Some((condition, edge.nth == 0)),
            _ => None,
        }
    }

    /// What the function returns if it does nothing else after the instructions of `block`.
    pub(crate) fn returned_after(&self, block: Block) -> Option<smallvec::SmallVec<[Value; 2]>> {
        match &self[block].end {
            Terminator::Return(results) => Some(results.clone()),
            Terminator::Jump(edge) if self[edge.block].insts.is_empty() => {
                let Terminator::Return(results) = &self[edge.block].end else { return None };
                Some(results.iter().map(|&result| self.across(edge, result)).collect())
            }
            _ => None,
        }
    }

    /// What a value of the edge's target is called before the edge: the argument for a parameter.
    pub(crate) fn across(&self, edge: &Edge, value: Value) -> Value {
        let position = self[edge.block].params.iter().position(|&param| param == value);
        self.resolve(position.map_or(value, |nth| edge.args[nth]))
    }

    /// Puts a new empty block on the edge, and returns it.
    pub fn split_edge(&mut self, edge: EdgeId) -> Block {
        let middle = self.add_block();
        let onward = std::mem::replace(&mut self[edge], Edge::new(middle, &[]));
        self[middle].end = Terminator::Jump(onward);
        middle
    }
}

impl Index<EdgeId> for Function {
    type Output = Edge;

    #[inline]
    fn index(&self, edge: EdgeId) -> &Edge {
        &self[edge.from].end.edges()[usize::from(edge.nth)]
    }
}

impl IndexMut<EdgeId> for Function {
    #[inline]
    fn index_mut(&mut self, edge: EdgeId) -> &mut Edge {
        &mut self[edge.from].end.edges_mut()[usize::from(edge.nth)]
    }
}
