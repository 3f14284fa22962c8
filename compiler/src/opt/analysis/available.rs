//! Finds the value that a cell is known to hold, by walking backwards from a point on every path.
//!
//! The walk ends at a load, store or fill of the cell, and fails at any other write that may reach
//! it. Crossing an edge renames block parameters to their arguments, so `a[i - 1]` finds what the
//! previous iteration stored in `a[i]`. A budget keeps each query constant in time.

use super::memory::{Access, Kind, Memory};
use crate::ir::{Block, Cfg, Def, EdgeId, Function, Type, Value};
use index_vec::IndexVec;
use smallvec::SmallVec;

/// How many accesses and blocks one query may look at.
const BUDGET: usize = 160;
/// Each gap costs a copy of the load.
const MOST_GAPS: usize = 2;

/// What a cell holds at some point.
#[derive(Clone, Copy, PartialEq)]
pub enum Known {
    Value(Value),
    /// Whatever arrives at the nth join of the query.
    Join(usize),
    /// Whatever is loaded on the nth edge that lacks the value.
    Missing(usize),
}

struct Join {
    block: Block,
    cell: Access,
    incoming: SmallVec<[Known; 2]>,
    /// What it comes to, once that is known to need no parameter or has been given one.
    result: Option<Known>,
}

/// Answers queries about one function.
pub struct Availability<'a> {
    cfg: &'a Cfg,
    home: IndexVec<Value, Block>,
    joins: Vec<Join>,
    budget: usize,
}

/// The answer to a query from the middle of a block.
pub struct Found {
    pub known: Known,
    /// The edges into the block that lack the value. Some other edge has it.
    pub gaps: SmallVec<[EdgeId; MOST_GAPS]>,
}

impl<'a> Availability<'a> {
    pub fn new(function: &Function, cfg: &'a Cfg) -> Availability<'a> {
        Availability { cfg, home: function.defining_blocks(), joins: Vec::new(), budget: 0 }
    }

    /// The block that defines a value.
    pub fn home(&self, value: Value) -> Block {
        self.home.get(value).copied().unwrap_or(Function::ENTRY)
    }

    /// Notes where a new value is defined.
    pub fn settle(&mut self, function: &Function, value: Value, block: Block) {
        self.home.resize(function.value_count(), Function::ENTRY);
        self.home[value] = block;
    }

    /// What `cell` holds in `block`, before the access at `position`.
    pub fn find(
        &mut self,
        (function, memory): (&Function, &Memory),
        cell: &Access,
        block: Block,
        position: usize,
    ) -> Option<Found> {
        self.joins.clear();
        self.budget = BUDGET;
        let mut walk = Walk { function, memory, query: self, start: block, gaps: SmallVec::new() };
        let known = walk.before(block, position, *cell)?;
        let is_nowhere =
            !walk.gaps.is_empty() && walk.gaps.len() == walk.query.cfg.preds(block).len();
        (!is_nowhere).then_some(Found { known, gaps: walk.gaps })
    }

    /// Makes an answer of the last query a value, by adding block parameters. `missing` has a
    /// value for each gap.
    pub fn materialize(
        &mut self,
        function: &mut Function,
        known: Known,
        ty: Type,
        missing: &[Value],
    ) -> Value {
        let nth = match known {
            Known::Missing(nth) => return missing[nth],
            Known::Value(value) => return function.resolve(value),
            Known::Join(nth) => nth,
        };
        if let Some(result) = self.joins[nth].result {
            return self.materialize(function, result, ty, missing);
        }
        let block = self.joins[nth].block;
        let param = function.add_param(block, ty);
        self.settle(function, param, block);
        self.joins[nth].result = Some(Known::Value(param));
        for (&edge, known) in self.cfg.preds(block).iter().zip(self.joins[nth].incoming.clone()) {
            let argument = self.materialize(function, known, ty, missing);
            function[edge].args.push(argument);
        }
        param
    }
}

struct Walk<'a, 'b> {
    function: &'a Function,
    memory: &'a Memory,
    query: &'a mut Availability<'b>,
    start: Block,
    gaps: SmallVec<[EdgeId; MOST_GAPS]>,
}

impl Walk<'_, '_> {
    fn before(&mut self, mut block: Block, mut position: usize, mut cell: Access) -> Option<Known> {
        loop {
            for access in
                self.memory.accesses[self.memory.range(block).start..position].iter().rev()
            {
                self.query.budget = self.query.budget.checked_sub(1)?;
                if let Some(value) = supplied(access, &cell) {
                    return Some(Known::Value(self.function.resolve(value)));
                }
                if self.memory.may_feed(access, &cell) {
                    return None;
                }
            }
            self.query.budget = self.query.budget.checked_sub(1)?;
            let is_computed_here =
                |value| self.query.home(value) == block && self.function[value] != Def::Param;
            if block == Function::ENTRY || cell.place.values().any(is_computed_here) {
                return None;
            }
            let &[edge] = self.query.cfg.preds(block) else { return self.at_join(block, cell) };
            (block, position, cell) =
                (edge.from, self.memory.range(edge.from).end, self.across(edge, cell));
        }
    }

    fn across(&self, id: EdgeId, mut cell: Access) -> Access {
        let edge = &self.function[id];
        if cell.place.values().any(|value| self.query.home(value) == edge.block) {
            cell.place =
                cell.place.renamed(self.function, |value| self.function.across(edge, value));
        }
        cell
    }

    fn at_join(&mut self, block: Block, cell: Access) -> Option<Known> {
        if let Some(nth) = self.query.joins.iter().position(|join| join.block == block) {
            let join = &self.query.joins[nth];
            return join
                .cell
                .place
                .is(&cell.place)
                .then(|| join.result.unwrap_or(Known::Join(nth)));
        }
        let nth = self.query.joins.len();
        self.query.joins.push(Join { block, cell, incoming: SmallVec::new(), result: None });
        for &edge in self.query.cfg.preds(block) {
            let mark = self.query.joins.len();
            let end = self.memory.range(edge.from).end;
            let known = match self.before(edge.from, end, self.across(edge, cell)) {
                Some(known) => known,
                None if nth == 0
                    && block == self.start
                    && self.gaps.len() < MOST_GAPS
                    && edge.from < block =>
                {
                    self.query.joins.truncate(mark);
                    self.query.budget = self.query.budget.max(BUDGET / 2);
                    self.gaps.push(edge);
                    Known::Missing(self.gaps.len() - 1)
                }
                None => return None,
            };
            self.query.joins[nth].incoming.push(known);
        }
        let join = &mut self.query.joins[nth];
        let mut others = join.incoming.iter().filter(|&&known| known != Known::Join(nth));
        let first = *others.next()?;
        join.result = others.all(|&known| known == first).then_some(first);
        Some(join.result.unwrap_or(Known::Join(nth)))
    }
}

/// The value that `access` leaves in the cell, or finds there.
fn supplied(access: &Access, cell: &Access) -> Option<Value> {
    if access.place.root != cell.place.root || access.cell_type() != cell.cell_type() {
        return None;
    }
    match access.kind {
        Kind::Load(_) if access.place.is(&cell.place) => Some(access.inst),
        Kind::Store(_, value) | Kind::Fill(_, value) if access.place.covers(&cell.place) => {
            Some(value)
        }
        _ => None,
    }
}
