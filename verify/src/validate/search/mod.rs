//! Looks for a proof: tells the kernel which of its rules to apply, and to what.
//!
//! Each side runs until it waits at loops. For a pair of loops, `survey` finds what each changes,
//! `guess` relates that, and `pair` has the kernel check the guess on one arbitrary lap. A loop
//! without a partner is left to `alone`, and one whose induction fails to `unroll`.

mod alone;
mod closed;
mod follow;
mod guess;
mod impasse;
mod invariants;
mod laps;
mod likeness;
mod loops;
mod pair;
mod plans;
mod reworked;
mod runs;
mod stated;
mod survey;
mod tables;
mod trail;
mod unroll;

pub(super) use likeness::Pairing;
pub(super) use loops::Flat;

use super::problem::{Hints, Problem};
use impasse::{Loops, Loose};
use laps::Course;
use rustc_hash::{FxHashMap, FxHashSet};
use rxc::ir::Block;
use rxkernel::meaning::{Arrival, State};
use rxkernel::solver::Effort;
use rxkernel::term::{Cell, MEMORY, Term};
use rxkernel::{Outcome, Proof, Side, Stuck};
use stated::Fate;
use trail::Trail;

const MOST_SUSPICIONS: usize = 6;

/// How loops may be dealt with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    Induction,
    /// The same, with no invariant but how far each count may go. That is cheap, and often enough.
    Counting,
    /// The same, but a loop may go with several others in turn.
    Following,
    /// By running each out, if it is known when it ends.
    RunningOut,
    /// By induction on each loop by itself, which has to be solved in closed form.
    Solving,
    /// By induction where that works, and else up to this many iterations.
    Either(u32),
    /// Up to this many iterations.
    Unrolling(u32),
}

/// One function's way through one lap of a loop, or through its whole body.
#[derive(Clone, Copy)]
struct Lane {
    side: Side,
    /// The header of the loop.
    scope: Option<Block>,
}

pub(super) struct Walker<'a, 'm> {
    pub proof: Proof<'a, 'm>,
    pub trail: Trail<'a>,
    flats: [&'a Flat<'a>; 2],
    pairing: &'a Pairing,
    problem: Problem<'a, 'm>,
    hints: &'m Hints,
    /// Of the invariants among them.
    fates: Vec<Fate>,
    /// The innermost loops that are being proved.
    current: Loops,
    /// Whether a guess is given up once it says nothing of some variable of the new loop.
    is_choosy: bool,
    /// By symbol.
    loose: FxHashMap<Term, Loose>,
    /// Why two loops have just not kept in step: a term that it depends on, and the claim.
    out_of_step: Option<(Term, &'static str)>,
    method: Method,
    is_thorough: bool,
    /// The cells that the two functions access differently, each with its region.
    reworked_cells: Vec<(usize, Cell)>,
    /// The new loops on which induction has failed.
    hopeless: FxHashSet<Block>,
    /// The blocks whose branch went one way only.
    decided_blocks: Vec<Block>,
    /// In a sketch: the cells that were loaded or stored, by region.
    cells: Vec<(usize, Cell)>,
    /// What the old function's solved loops have ended with.
    recurrences: Vec<Term>,
    /// Where a guess has broken down: all that was known, and then the condition under which it did.
    /// A call that meets them may be a counterexample.
    pub suspicions: Vec<Vec<Term>>,
}

impl<'a, 'm> Walker<'a, 'm> {
    pub fn new(
        proof: Proof<'a, 'm>,
        (flats, pairing): ([&'a Flat<'a>; 2], &'a Pairing),
        problem: Problem<'a, 'm>,
        (method, is_thorough): (Method, bool),
    ) -> Self {
        let (mut trail, (reworked_cells, hopeless, decided_blocks, cells, recurrences, suspicions)) =
            (Trail::new(flats, is_thorough), Default::default());
        trail.is_suspicious &= method != Method::Counting;
        trail.is_muted = method == Method::RunningOut;
        Walker {
            proof,
            trail,
            flats,
            pairing,
            problem,
            hints: problem.hints(),
            fates: vec![Fate::Unused; problem.hints().invariants.len()],
            current: [None; 2],
            is_choosy: false,
            loose: FxHashMap::default(),
            out_of_step: None,
            method,
            is_thorough,
            reworked_cells,
            hopeless,
            decided_blocks,
            cells,
            recurrences,
            suspicions,
        }
    }

    /// Takes both functions to their ends, and compares those.
    pub fn prove(&mut self) -> Result<Outcome<'m>, Stuck> {
        if self.method == Method::Following {
            self.foresee()?;
        }
        self.run(&Side::BOTH.map(|side| Lane { side, scope: None }))?;
        let effort = self.full_effort();
        self.proof.finish(&mut self.trail, effort)
    }

    /// Takes the old function to its ends.
    pub fn run_old(&mut self) -> Result<(), Stuck> {
        self.run(&[Lane { side: Side::Before, scope: None }])
    }

    pub fn flat(&self, side: Side) -> &'a Flat<'a> {
        self.flats[side as usize]
    }

    fn is_thorough(&self) -> bool {
        self.is_thorough
    }

    fn is_solving(&self) -> bool {
        self.method == Method::Solving
    }

    /// All that is known, and a condition.
    pub fn goals(&mut self, condition: Term) -> Vec<Term> {
        self.proof.solver().facts().into_iter().chain([condition]).collect()
    }

    fn suspect(&mut self, when: Term) {
        if self.is_thorough() && !self.is_surveying() && self.suspicions.len() < MOST_SUSPICIONS {
            let goals = self.goals(when);
            self.suspicions.push(goals);
        }
    }

    fn suspect_difference(&mut self, guard: Term, [a, b]: [Term; 2]) {
        let terms = self.proof.terms();
        if terms.ty(a) != MEMORY {
            let agree = terms.equals(a, b);
            let when = terms.and_not(guard, agree);
            self.suspect(when);
        }
    }

    /// Whether a function runs alone, only to show what it does.
    fn is_surveying(&self) -> bool {
        self.proof.is_sketch() || self.trail.is_muted
    }

    /// The effort for what the proof cannot do without.
    fn full_effort(&self) -> Effort {
        if self.is_thorough() { Effort::Must } else { Effort::Need }
    }

    /// Does some work, and takes it back unless the result `is_kept`.
    fn try_out<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> T,
        is_kept: impl FnOnce(&T) -> bool,
    ) -> T {
        let (trail, cells) = (self.trail.lengths(), self.cells.len());
        self.proof.save();
        let result = work(self);
        if is_kept(&result) {
            self.proof.keep();
        } else {
            self.proof.undo();
            self.trail.truncate(trail);
            self.cells.truncate(cells);
        }
        result
    }

    /// `Ok(false)` leaves everything as it was.
    fn tentatively(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<bool, Stuck>,
    ) -> Result<bool, Stuck> {
        self.try_out(work, |result| !matches!(result, Ok(false)))
    }

    fn step(&mut self, side: Side, block: Block) -> Result<(), Stuck> {
        let stepped = self.proof.step(side, block, &mut self.trail)?;
        self.decided_blocks.extend(stepped.is_decided.then_some(block));
        self.cells.extend(stepped.cells);
        Ok(())
    }

    /// The states at a block, as one.
    fn waiting(&mut self, side: Side, block: Block) -> Option<State> {
        self.proof.gather(side, Arrival::Block(block), &mut self.trail).cloned()
    }

    /// The blocks that a lane still has to run from, in order.
    fn pending(&self, Lane { side, scope }: Lane) -> impl Iterator<Item = Block> {
        let is_ahead =
            move |&block: &Block| self.flat(side).contains(scope, block) && Some(block) != scope;
        self.proof.frontier(side).blocks().filter(is_ahead)
    }

    /// Runs every block of a lane that no waiting loop leads to, and gives the headers of the loops
    /// that all their states have reached.
    fn ready_loops(&mut self, lane: Lane) -> Result<Vec<Block>, Stuck> {
        let (flat, mut ready) = (self.flat(lane.side), Vec::new());
        loop {
            let is_free = |&block: &Block| !ready.iter().any(|&it| flat.leads_to(it, block));
            let Some(block) = self.pending(lane).find(is_free) else { return Ok(ready) };
            match flat.loops.contains_key(&block) {
                true => ready.push(block),
                false => self.step(lane.side, block)?,
            }
        }
    }

    /// Runs one lane, or the old and the new one, until all their states have left their scopes.
    fn run(&mut self, lanes: &[Lane]) -> Result<(), Stuck> {
        match *lanes {
            [old, new] if self.method == Method::Following => self.run_following([old, new]),
            [old, new]
                if matches!(
                    self.method,
                    Method::Induction | Method::Counting | Method::Either(_)
                ) =>
            {
                self.run_together(old, new)
            }
            _ => lanes.iter().try_for_each(|&lane| self.run_alone(lane)),
        }
    }

    /// Does the work on some loops, and stays at them if it fails.
    fn at(
        &mut self,
        loops: Loops,
        work: impl FnOnce(&mut Self) -> Result<(), Stuck>,
    ) -> Result<(), Stuck> {
        let outer = std::mem::replace(&mut self.current, loops);
        work(self).map(|()| self.current = outer)
    }

    fn take_loop(&mut self, side: Side, header: Block) -> Result<(), Stuck> {
        self.at(Side::BOTH.map(|it| (it == side).then_some(header)), |it| {
            it.loop_alone(side, header)
        })
    }

    fn run_alone(&mut self, lane: Lane) -> Result<(), Stuck> {
        while let Some(&header) = self.ready_loops(lane)?.first() {
            self.take_loop(lane.side, header)?;
        }
        Ok(())
    }

    fn run_together(&mut self, old: Lane, new: Lane) -> Result<(), Stuck> {
        loop {
            let old_ready = self.ready_loops(old)?;
            let is_awaited = |header: Block| {
                let mut partners = self.pairing.loops.iter().filter(|(_, old)| **old == header);
                partners.any(|(&partner, _)| {
                    self.pending(new).any(|at| self.flats[1].leads_to(at, partner))
                })
            };
            if let Some(&lonely) = old_ready.iter().find(|&&header| !is_awaited(header)) {
                self.take_loop(Side::Before, lonely)?;
                continue;
            }
            let waiting: Vec<Block> = self.pending(new).collect();
            let new_ready = self.ready_loops(new)?;
            if !self.pending(new).eq(waiting) {
                continue;
            }
            let pair = new_ready.iter().find_map(|header| {
                let partner = self.pairing.loops.get(header).filter(|it| old_ready.contains(it))?;
                Some([*partner, *header])
            });
            match (pair, old_ready.first(), new_ready.first()) {
                (Some(headers), ..) => {
                    self.at(headers.map(Some), |it| it.loop_together(headers))?
                }
                (None, _, Some(&header)) => self.take_loop(Side::After, header)?,
                (None, Some(&header), None) => self.take_loop(Side::Before, header)?,
                (None, None, None) => return Ok(()),
            }
        }
    }
}
