//! Takes both functions through their loops.
//!
//! Each side runs until it waits at loops. A pair of loops is then proved by induction: `survey`
//! finds what each changes, `guess` relates that, and `pair` checks the guess on one arbitrary
//! iteration. The symbols of that iteration afterwards stand for the last one. A loop without a
//! partner is left to `alone`, and one whose induction fails to `unroll`.

mod alone;
mod guess;
mod invariants;
mod pair;
mod plans;
mod survey;
mod unroll;

use super::execute::{Arrival, Frontier, Machine, Side, State, Stuck};
use super::flat::Pairing;
use super::term::Cell;
use rustc_hash::{FxHashMap, FxHashSet};
use rxc::ir::facts::Facts;
use rxc::ir::{Block, Value};

/// How loops may be dealt with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    Induction,
    /// By induction where that works, and else up to this many iterations.
    Either(u32),
    /// Up to this many iterations.
    Unrolling(u32),
}

/// One function's progress through one loop, or through its whole body.
pub(super) struct Lane {
    pub side: Side,
    /// The header of the loop.
    pub scope: Option<Block>,
    pub frontier: Frontier,
}

/// What counts as one iteration of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Course {
    side: Side,
    header: Block,
    /// Where it starts and ends: the header, or the block after it, as in a rotated loop.
    start: Block,
    /// How often it goes round.
    laps: u32,
    /// Whether it goes round once before the first iteration, as a peeled loop has.
    has_head_start: bool,
    /// Whether it may go round once more after its partner has left, as when a flag stands for a `break`.
    may_linger: bool,
}

impl Course {
    fn plain(side: Side, header: Block) -> Course {
        Course { side, header, start: header, laps: 1, has_head_start: false, may_linger: false }
    }
}

/// Where one iteration has led.
struct Iteration {
    /// To the next.
    onward: Option<State>,
    exits: Frontier,
}

pub(super) struct Walker<'a> {
    pub machine: Machine<'a>,
    pairing: &'a Pairing,
    /// What a pass claims of the old function's block parameters.
    hints: &'a FxHashMap<Value, Facts>,
    method: Method,
    /// The cells that the two functions access differently, each with its region.
    pub reworked_cells: Vec<(usize, Cell)>,
    /// Whether some iterations of the old function have been left out.
    pub is_bounded: bool,
    /// The new loops on which induction has failed.
    hopeless: FxHashSet<Block>,
}

impl<'a> Walker<'a> {
    pub fn new(
        machine: Machine<'a>,
        pairing: &'a Pairing,
        hints: &'a FxHashMap<Value, Facts>,
        method: Method,
    ) -> Self {
        Walker {
            machine,
            pairing,
            hints,
            method,
            reworked_cells: Vec::new(),
            is_bounded: false,
            hopeless: FxHashSet::default(),
        }
    }

    /// Runs one lane, or the old and the new one, until all their states have left their scopes.
    pub fn run(&mut self, lanes: &mut [Lane]) -> Result<(), Stuck> {
        match lanes {
            [old, new] if !matches!(self.method, Method::Unrolling(_)) => {
                self.run_together(old, new)
            }
            _ => lanes.iter_mut().try_for_each(|lane| self.run_alone(lane)),
        }
    }

    fn ready_loops(&mut self, lane: &mut Lane) -> Result<Vec<Block>, Stuck> {
        self.machine.advance(lane.side, lane.scope, &mut lane.frontier)
    }

    fn run_alone(&mut self, lane: &mut Lane) -> Result<(), Stuck> {
        while let Some(&header) = self.ready_loops(lane)?.first() {
            self.loop_alone(lane, header)?;
        }
        Ok(())
    }

    fn run_together(&mut self, old: &mut Lane, new: &mut Lane) -> Result<(), Stuck> {
        loop {
            let old_ready = self.ready_loops(old)?;
            let is_awaited = |header: Block, new: &Lane| {
                let flat = self.machine.flat(Side::After);
                let mut partners = self.pairing.loops.iter().filter(|(_, old)| **old == header);
                partners
                    .any(|(&partner, _)| new.frontier.blocks().any(|at| flat.leads_to(at, partner)))
            };
            if let Some(&lonely) = old_ready.iter().find(|&&header| !is_awaited(header, new)) {
                self.loop_alone(old, lonely)?;
                continue;
            }
            let waiting: Vec<Block> = new.frontier.blocks().collect();
            let new_ready = self.ready_loops(new)?;
            if !new.frontier.blocks().eq(waiting) {
                continue;
            }
            let pair = new_ready.iter().find_map(|header| {
                let partner = self.pairing.loops.get(header).filter(|it| old_ready.contains(it))?;
                Some([*partner, *header])
            });
            match (pair, old_ready.first(), new_ready.first()) {
                (Some(headers), ..) => self.loop_together([old, new], headers)?,
                (None, _, Some(&header)) => self.loop_alone(new, header)?,
                (None, Some(&header), None) => self.loop_alone(old, header)?,
                (None, None, None) => return Ok(()),
            }
        }
    }

    /// Runs one iteration of a loop, or of an old and a new one, from these states.
    fn iterate(&mut self, starts: Vec<(Course, State)>) -> Result<Vec<Iteration>, Stuck> {
        let courses: Vec<Course> = starts.iter().map(|(course, _)| *course).collect();
        if courses.iter().any(|course| course.laps > 1) {
            return starts
                .into_iter()
                .map(|(course, state)| self.run_laps(course, state))
                .collect();
        }
        let mut lanes = Vec::new();
        for (Course { side, header, start, .. }, state) in starts {
            let mut frontier = Frontier::default();
            match start == header {
                true => self.machine.run_block(side, header, state, &mut frontier)?,
                false => frontier.add(Arrival::Block(start), state),
            }
            let mut lane = Lane { side, scope: Some(header), frontier };
            if side == Side::Before {
                // It has to leave its trail before the new header runs.
                self.ready_loops(&mut lane)?;
            }
            lanes.push(lane);
        }
        self.run(&mut lanes)?;
        let finish = |(course, lane): (Course, Lane)| {
            let mut exits = lane.frontier;
            let again = self.machine.take(course.side, &mut exits, Arrival::Again(course.header));
            let onward =
                again.map_or(Ok(None), |state| self.reach_start(course, state, &mut exits))?;
            Ok(Iteration { onward, exits })
        };
        courses.into_iter().zip(lanes).map(finish).collect()
    }

    fn iterate_alone(&mut self, course: Course, state: State) -> Result<Iteration, Stuck> {
        Ok(self.iterate(vec![(course, state)])?.remove(0))
    }

    fn run_laps(&mut self, course: Course, state: State) -> Result<Iteration, Stuck> {
        let doubted = self.machine.doubts_branches;
        self.machine.doubts_branches |= course.laps > 1;
        let mut laps = || {
            let mut all = Iteration { onward: Some(state.clone()), exits: Frontier::default() };
            for _ in 0..course.laps {
                let Some(state) = all.onward.take() else { break };
                let lap = self.iterate_alone(Course { laps: 1, ..course }, state)?;
                all.exits.absorb(lap.exits);
                all.onward = lap.onward;
            }
            Ok(all)
        };
        let result = laps();
        self.machine.doubts_branches = doubted;
        result
    }

    /// Takes a state from the header to the start of the course.
    fn reach_start(
        &mut self,
        course: Course,
        state: State,
        exits: &mut Frontier,
    ) -> Result<Option<State>, Stuck> {
        if course.start == course.header {
            return Ok(Some(state));
        }
        self.machine.run_block(course.side, course.header, state, exits)?;
        Ok(self.machine.take(course.side, exits, Arrival::Block(course.start)))
    }
}
