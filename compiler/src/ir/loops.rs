//! Natural loops, and the block frequencies that they suggest.

use super::{Block, Cfg, EdgeId, Function};
use index_vec::IndexVec;

index_vec::define_index_type! {
    /// A loop. An inner loop has a lower number than those around it.
    pub struct LoopId = u32;
}

/// A cycle with a header that dominates it. A cycle with two ways in is no loop.
#[non_exhaustive]
pub struct Loop {
    /// The one block that is entered from outside.
    pub header: Block,
    /// The loop directly around this one.
    pub parent: Option<LoopId>,
    /// All its blocks in ascending order, those of inner loops included.
    pub blocks: Vec<Block>,
    /// The edges that leave it.
    pub exits: Vec<EdgeId>,
    /// The edges from inside to the header.
    pub back_edges: Vec<EdgeId>,
    /// Whether no loop lies inside.
    pub is_innermost: bool,
}

/// The loops of a function, from [`Function::loops`]. Index it by a [`LoopId`].
pub struct Loops {
    loops: IndexVec<LoopId, Loop>,
    innermost: IndexVec<Block, Option<LoopId>>,
}

/// How many times a loop is assumed to run.
const ASSUMED_TRIPS: f32 = 8.0;

impl Loops {
    /// Finds the loops of a tidy function.
    pub(super) fn new(function: &Function, cfg: &Cfg) -> Loops {
        let mut found = Loops { loops: IndexVec::new(), innermost: function.block_table(None) };
        for header in function.blocks.indices().rev() {
            let closing = cfg.preds(header).iter().filter(|edge| cfg.dominates(header, edge.from));
            let back_edges: Vec<EdgeId> = closing.copied().collect();
            if !back_edges.is_empty() {
                found.discover(cfg, header, back_edges);
            }
        }
        for block in function.blocks.indices() {
            let mut around = found.innermost[block];
            while let Some(id) = around {
                found.loops[id].blocks.push(block);
                around = found[id].parent;
            }
            function.edges_from(block).for_each(|edge| found.note_exit(edge, function[edge].block));
        }
        found
    }

    /// Adds an edge to the exits of each loop that holds its source but not its target.
    fn note_exit(&mut self, edge: EdgeId, target: Block) {
        let (mut left, mut entered) = (self.innermost[edge.from], self.innermost[target]);
        while let Some(id) = left.filter(|_| left != entered) {
            if let Some(inner) = entered.filter(|&other| other < id) {
                entered = self[inner].parent;
            } else {
                self.loops[id].exits.push(edge);
                left = self[id].parent;
            }
        }
    }

    /// Walks backwards from the back edges, adopting the loops that it meets.
    fn discover(&mut self, cfg: &Cfg, header: Block, back_edges: Vec<EdgeId>) {
        let mut pending: Vec<Block> = back_edges.iter().map(|edge| edge.from).collect();
        let (blocks, exits) = (Vec::new(), Vec::new());
        let new = Loop { header, parent: None, blocks, exits, back_edges, is_innermost: true };
        let id = self.loops.push(new);
        self.innermost[header] = Some(id);
        while let Some(mut block) = pending.pop() {
            match self.around(block).last() {
                None => self.innermost[block] = Some(id),
                Some(outermost) if outermost == id => continue,
                Some(inner) => {
                    self.loops[inner].parent = Some(id);
                    self.loops[id].is_innermost = false;
                    block = self[inner].header;
                }
            }
            pending.extend(cfg.preds(block).iter().map(|edge| edge.from));
        }
    }

    /// Every loop, inner ones first.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = LoopId> + use<> {
        self.loops.indices()
    }

    /// The innermost loop that holds the block. One added after the analysis is in none.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<LoopId> {
        self.innermost.get(block).copied().flatten()
    }

    /// The loops that hold the block, from the inside out.
    #[inline]
    pub fn around(&self, block: Block) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost(block), |&id| self[id].parent)
    }

    /// Whether the loop holds the block.
    #[inline]
    pub fn contains(&self, id: LoopId, block: Block) -> bool {
        self.around(block).find(|&outer| outer >= id) == Some(id)
    }

    /// Whether the block is the header of a loop.
    pub fn is_header(&self, block: Block) -> bool {
        self.innermost(block).is_some_and(|id| self[id].header == block)
    }

    /// A guess at how often each block runs for one call of the function.
    pub fn frequencies(&self, function: &Function) -> IndexVec<Block, f32> {
        let mut frequency = function.block_table(0.0_f32);
        frequency[Function::ENTRY] = 1.0;
        for block in function.blocks.indices() {
            if self.is_header(block) {
                frequency[block] *= ASSUMED_TRIPS;
            }
            frequency[block] = frequency[block].clamp(1e-4, 1e12);
            for edge in function.edges_from(block).filter(|&edge| function[edge].block > block) {
                frequency[function[edge].block] += self.edge_frequency(function, &frequency, edge);
            }
        }
        frequency
    }

    /// The exits of a loop share the frequency of entering it. Other branches go either way alike.
    pub(crate) fn edge_frequency(
        &self,
        function: &Function,
        frequency: &IndexVec<Block, f32>,
        edge: EdgeId,
    ) -> f32 {
        let left_by =
            |to: Block| self.around(edge.from).take_while(move |&id| !self.contains(id, to));
        let edges = function[edge.from].end.edges();
        if let Some(id) = left_by(function[edge].block).last() {
            frequency[self[id].header] / ASSUMED_TRIPS / self[id].exits.len() as f32
        } else if edges.iter().any(|other| left_by(other.block).next().is_some()) {
            frequency[edge.from]
        } else {
            frequency[edge.from] / edges.len() as f32
        }
    }
}

impl std::ops::Index<LoopId> for Loops {
    type Output = Loop;

    #[inline]
    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id]
    }
}

impl Function {
    /// Whether a tidy function has a cycle. Much cheaper than finding its loops.
    pub fn has_cycle(&self) -> bool {
        let mut blocks = self.blocks.iter_enumerated();
        blocks.any(|(block, data)| data.end.edges().iter().any(|edge| edge.block <= block))
    }
}
