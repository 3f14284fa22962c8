//! Runs blocks of the two functions on symbolic states.
//!
//! The old function is taken to end without a fault, so each condition that it needs becomes a
//! fact. Each condition that the new one needs becomes a duty, which is proved later, when the old
//! one has said all that it has to say.

mod access;
mod block;
mod calls;
mod objects;
mod reworked;
mod state;
mod trail;

pub(super) use objects::{OUTSIDE, Objects};
pub(super) use state::{Arrival, Frontier, Side, State};

use super::flat::{Flat, Pairing, Summaries};
use super::solve::{Effort, Knowledge, Solver};
use super::term::{Cell, Term};
use rustc_hash::{FxHashMap, FxHashSet};
use rxc::ir::{Block, Builtin};
use trail::Trail;

/// A proof gives up at this many terms.
const MOST_TERMS: usize = 1_500_000;

/// Why a proof did not get to the end.
#[derive(Clone, Debug)]
pub(super) enum Stuck {
    /// Something could not be shown, and would be false under this condition, if one is known.
    Unproved(&'static str, Option<Term>),
    Unsupported(String),
    OutOfTime,
    TooLarge,
}

/// What the new function must be shown to satisfy.
struct Duty {
    guard: Term,
    condition: Term,
    /// What it comes to: "no division faults".
    meaning: &'static str,
}

/// A moment that the machine can return to.
#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    knowledge: Knowledge,
    duties: usize,
    trail: [usize; 2],
    pub cells: usize,
    builtin_calls: usize,
}

/// A call of a builtin by the old function.
#[derive(Clone, Copy)]
pub(super) struct BuiltinCall {
    pub builtin: Builtin,
    pub guard: Term,
    pub call: Term,
}

pub(super) struct Machine<'a> {
    pub solver: Solver<'a>,
    pub flats: [&'a Flat<'a>; 2],
    pub objects: Objects,
    /// The effects of callees, as the old module has them.
    callees: &'a Summaries,
    callee_numbers: FxHashMap<&'a str, u32>,
    /// The objects of the parameters, which are no slots.
    pub foreign_objects: FxHashSet<Term>,
    /// Whether to spend z3's time on conditions that may be constant.
    pub is_thorough: bool,
    /// Whether each branch may be one that only the old function has, as in an unrolled loop.
    pub doubts_branches: bool,
    /// Whether a function runs alone, only to show what a loop changes. Then it has no duties.
    pub is_surveying: bool,
    /// The blocks whose branch went one way only.
    pub decided_blocks: Vec<Block>,
    /// While surveying: the cells that were loaded or stored, by region.
    pub cells: Vec<(usize, Cell)>,
    pub builtin_calls: Vec<BuiltinCall>,
    duties: Vec<Duty>,
    trail: Trail,
}

impl<'a> Machine<'a> {
    pub fn new(
        mut solver: Solver<'a>,
        flats: [&'a Flat<'a>; 2],
        pairing: &Pairing,
        callees: &'a Summaries,
    ) -> Self {
        Machine {
            objects: Objects::new(&mut solver.terms, flats, pairing),
            solver,
            flats,
            callees,
            callee_numbers: FxHashMap::default(),
            foreign_objects: FxHashSet::default(),
            is_thorough: false,
            doubts_branches: false,
            is_surveying: false,
            decided_blocks: Vec::new(),
            cells: Vec::new(),
            builtin_calls: Vec::new(),
            duties: Vec::new(),
            trail: Trail::new(flats),
        }
    }

    pub fn flat(&self, side: Side) -> &'a Flat<'a> {
        self.flats[side as usize]
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            knowledge: self.solver.knowledge(),
            duties: self.duties.len(),
            trail: self.trail.lengths(),
            cells: self.cells.len(),
            builtin_calls: self.builtin_calls.len(),
        }
    }

    pub fn return_to(&mut self, checkpoint: Checkpoint) {
        self.solver.return_to(checkpoint.knowledge);
        self.duties.truncate(checkpoint.duties);
        self.trail.truncate(checkpoint.trail);
        self.cells.truncate(checkpoint.cells);
        self.builtin_calls.truncate(checkpoint.builtin_calls);
    }

    /// The function faults unless `condition` holds wherever `guard` does.
    fn require(&mut self, side: Side, guard: Term, condition: Term, meaning: &'static str) {
        if side == Side::Before || self.is_surveying {
            self.solver.assume(guard, condition);
        } else if condition != Term::TRUE {
            self.duties.push(Duty { guard, condition, meaning });
        }
    }

    /// Proves the duties that have arisen since `checkpoint`.
    pub fn discharge(&mut self, checkpoint: Checkpoint) -> Result<(), Stuck> {
        for Duty { guard, condition, meaning } in self.duties.split_off(checkpoint.duties) {
            self.insist(guard, [condition, Term::TRUE], meaning)?;
        }
        Ok(())
    }

    /// The effort for what the proof cannot do without.
    pub fn full_effort(&self) -> Effort {
        if self.is_thorough { Effort::Must } else { Effort::Need }
    }

    /// Proves two terms equal, or fails.
    pub fn insist(
        &mut self,
        guard: Term,
        [a, b]: [Term; 2],
        meaning: &'static str,
    ) -> Result<(), Stuck> {
        if self.solver.equal(guard, a, b, self.full_effort()) {
            return Ok(());
        }
        self.check_budget()?;
        let agree = self.solver.terms.equals(a, b);
        Err(Stuck::Unproved(meaning, Some(self.solver.terms.and_not(guard, agree))))
    }

    pub fn check_budget(&self) -> Result<(), Stuck> {
        match () {
            () if self.solver.is_out_of_time() => Err(Stuck::OutOfTime),
            () if self.solver.terms.weight() > MOST_TERMS => Err(Stuck::TooLarge),
            () => Ok(()),
        }
    }

    /// Takes the states that have arrived somewhere, as one.
    pub fn take(&mut self, side: Side, frontier: &mut Frontier, arrival: Arrival) -> Option<State> {
        let states = frontier.0.remove(&arrival)?;
        let first = (states.len() > 1).then(|| states[0].clone());
        let mut merged = state::merge(&mut self.solver.terms, states)?;
        if let Some(first) = first {
            self.follow_merge(side, &first, &mut merged);
        }
        Some(merged)
    }

    /// Runs every block of `scope` that no waiting loop leads to, and gives the headers of the
    /// loops that all their states have reached.
    pub fn advance(
        &mut self,
        side: Side,
        scope: Option<Block>,
        frontier: &mut Frontier,
    ) -> Result<Vec<Block>, Stuck> {
        let flat = self.flat(side);
        let mut ready: Vec<Block> = Vec::new();
        let mut last = None;
        loop {
            let Some(block) = frontier.blocks().find(|&block| Some(block) > last) else {
                return Ok(ready);
            };
            last = Some(block);
            if !flat.contains(scope, block) || ready.iter().any(|&it| flat.leads_to(it, block)) {
                continue;
            }
            if flat.loops.contains_key(&block) {
                ready.push(block);
            } else if let Some(state) = self.take(side, frontier, Arrival::Block(block)) {
                self.run_block(side, block, state, frontier)?;
            }
        }
    }
}
