//! Proves an old and a new loop together.
//!
//! The new loop sets the pace: whenever it goes round again, the old one must too. The old one ends,
//! so the new one does. The old one may go on after the new one has stopped, as when a remainder
//! loop follows; it then waits at its header again.

use super::guess::Guess;
use super::survey::{Demands, Survey};
use super::unroll::Beyond;
use super::{Course, Iteration, Lane, Method, Walker};
use crate::validate::execute::{Arrival, Frontier, Side, State, Stuck};
use crate::validate::solve::Effort;
use crate::validate::term::Term;
use rxc::ir::{Block, Def};
use std::collections::BTreeSet;

const OUT_OF_STEP: Stuck = Stuck::Unproved("two loops keep in step", None);

/// Where the states of both sides are once a pair of loops is done.
type Exits = [Frontier; 2];

impl Walker<'_> {
    pub(super) fn loop_together(
        &mut self,
        lanes: [&mut Lane; 2],
        headers: [Block; 2],
    ) -> Result<(), Stuck> {
        let [old, new] = lanes;
        let entries = [(&mut *old, headers[0]), (&mut *new, headers[1])].map(|(lane, header)| {
            let entry = self.machine.take(lane.side, &mut lane.frontier, Arrival::Block(header));
            entry.expect("a loop that is ready has been reached")
        });
        let (checkpoint, was_bounded) = (self.machine.checkpoint(), self.is_bounded);
        let mut outcome = self.unroll_for_block_operation(headers, &entries)?.ok_or(OUT_OF_STEP);
        for courses in self.plans(headers) {
            if outcome.is_ok() || self.hopeless.contains(&headers[1]) {
                break;
            }
            self.machine.return_to(checkpoint);
            self.is_bounded = was_bounded;
            match self.induct(courses, entries.clone()) {
                Ok(None) => {}
                Ok(Some(exits)) => outcome = Ok(exits),
                Err(stuck @ Stuck::Unproved(..)) => {
                    outcome = Err(stuck);
                    break;
                }
                Err(stuck) => return Err(stuck),
            }
        }
        if let (Err(_), Method::Either(bound)) = (&outcome, self.method) {
            self.machine.return_to(checkpoint);
            self.hopeless.insert(headers[1]);
            self.method = Method::Unrolling(bound);
            let limits = [Beyond::Assume(bound), Beyond::Prove(bound + 2)];
            outcome =
                self.unroll_both(headers, &entries, limits).and_then(|it| it.ok_or(OUT_OF_STEP));
            self.method = Method::Either(bound);
        }
        let [old_exits, new_exits] = outcome?;
        old.frontier.absorb(old_exits);
        new.frontier.absorb(new_exits);
        Ok(())
    }

    fn unroll_both(
        &mut self,
        headers: [Block; 2],
        entries: &[State; 2],
        limits: [Beyond; 2],
    ) -> Result<Option<Exits>, Stuck> {
        let mut unroll = |side: Side| {
            let nth = side as usize;
            self.unroll(Course::plain(side, headers[nth]), entries[nth].clone(), limits[nth])
        };
        let Some(old) = unroll(Side::Before)? else { return Ok(None) };
        Ok(unroll(Side::After)?.map(|new| [old, new]))
    }

    /// A loop whose stores have become a fill or a copy has no relation to keep: it is run out.
    fn unroll_for_block_operation(
        &mut self,
        headers: [Block; 2],
        entries: &[State; 2],
    ) -> Result<Option<Exits>, Stuck> {
        let [old, new] = Side::BOTH.map(|side| {
            let (flat, header) = (self.machine.flat(side), headers[side as usize]);
            let is_block =
                |inst: &_| matches!(flat.function[*inst], Def::Fill { .. } | Def::Copy(_));
            let is_write =
                |inst: &_| is_block(inst) || matches!(flat.function[*inst], Def::Store { .. });
            let writes = flat.body(header).filter(is_write).count();
            let blocks_outside = flat.function.insts().filter(is_block).count()
                - flat.body(header).filter(is_block).count();
            (writes, blocks_outside, flat.children(Some(header)).is_empty())
        });
        if new.0 < old.0 && new.1 > old.1 && old.2 {
            self.unroll_both(headers, entries, [Beyond::Stop; 2])
        } else {
            Ok(None)
        }
    }

    /// `None` if the loops do not keep in step on these courses.
    fn induct(
        &mut self,
        courses: [Course; 2],
        entries: [State; 2],
    ) -> Result<Option<Exits>, Stuck> {
        let mut exits = Exits::default();
        let [old, new] = entries;
        let old = self.enter(courses[0], old, &mut exits[0])?;
        let new = self.enter(courses[1], new, &mut exits[1])?;
        let (old, new) = match (old, new) {
            (Some(old), Some(new)) => (old, new),
            (None, None) => return Ok(Some(exits)),
            _ => return Ok(None),
        };
        let entered = new.guard;
        if self.machine.is_thorough
            && old.guard != entered
            && self.machine.solver.is_impossible(entered, Effort::Need)
        {
            exits[0].add(Arrival::Block(courses[0].header), old);
            return Ok((courses[0].start == courses[0].header).then_some(exits));
        }
        if !self.keeps_pace(courses, &old, entered, &mut exits[0]) {
            return Ok(None);
        }
        let entries = [State { guard: entered, ..old }, new];
        let is_touched = !self.pairing.untouched_loops.contains(&courses[1].header);
        if self.machine.is_thorough && is_touched {
            self.look_ahead(courses[0], entries[0].clone())?;
        }
        let surveys = self.survey_both(courses, entries)?;
        let mut guess = self.first_guess(surveys);
        if self.machine.is_thorough {
            self.add_formulas(&mut guess);
            self.add_invariants(&mut guess, courses[0], is_touched);
        }
        let checkpoint = self.machine.checkpoint();
        let Some(mut iterations) = self.weaken_until_kept(courses, guess)? else { return Ok(None) };
        if courses[0].may_linger && !self.run_out_lingering(courses, &mut iterations)? {
            return Ok(None);
        }
        let [old, new] = iterations;
        let going_on = new.onward.map_or(Term::FALSE, |state| state.guard);
        let (mut old_exits, mut new_exits) = (old.exits, new.exits);
        let old_going_on = match old.onward {
            Some(onward) if !self.keeps_pace(courses, &onward, going_on, &mut old_exits) => {
                return Ok(None);
            }
            Some(_) if old_exits.0.contains_key(&Arrival::Block(courses[0].header)) => going_on,
            Some(onward) => onward.guard,
            None if self.machine.solver.is_impossible(going_on, Effort::Need) => Term::FALSE,
            None => return Ok(None),
        };
        self.machine.discharge(checkpoint)?;
        self.close(&mut old_exits, entered, old_going_on);
        self.close(&mut new_exits, entered, going_on);
        exits[0].absorb(old_exits);
        exits[1].absorb(new_exits);
        Ok(Some(exits))
    }

    /// Takes each loop to its end where only it goes on, and says whether that was its last lap.
    fn run_out_lingering(
        &mut self,
        courses: [Course; 2],
        iterations: &mut [Iteration; 2],
    ) -> Result<bool, Stuck> {
        let [old, new] =
            iterations.each_ref().map(|it| it.onward.as_ref().map_or(Term::FALSE, |it| it.guard));
        let both = self.machine.solver.terms.and(old, new);
        for (course, Iteration { onward, exits }) in courses.into_iter().zip(iterations) {
            let Some(onward) = onward else { continue };
            let guard = self.machine.solver.terms.and_not(onward.guard, both);
            let alone = State { guard, ..onward.clone() };
            let Some(last) = self.unroll(course, alone, Beyond::Prove(0))? else {
                return Ok(false);
            };
            exits.absorb(last);
            onward.guard = both;
        }
        Ok(true)
    }

    /// Takes a state from in front of the loop to its first iteration.
    fn enter(
        &mut self,
        course: Course,
        entry: State,
        exits: &mut Frontier,
    ) -> Result<Option<State>, Stuck> {
        if !course.has_head_start {
            return self.reach_start(course, entry, exits);
        }
        let lap = self.iterate_alone(course, entry)?;
        exits.absorb(lap.exits);
        Ok(lap.onward)
    }

    /// Whether the old loop starts an iteration whenever the new one does, which is under `pace`.
    /// If it may also do so alone, that state is left waiting.
    fn keeps_pace(
        &mut self,
        [course, new]: [Course; 2],
        old: &State,
        pace: Term,
        waiting: &mut Frontier,
    ) -> bool {
        let (effort, solver) = (self.machine.full_effort(), &mut self.machine.solver);
        if !solver.holds(pace, old.guard, effort) {
            return false;
        }
        let has_remainder =
            self.pairing.extra_loops.contains(&new.header) && course.start == course.header;
        if solver.holds(old.guard, pace, if has_remainder { Effort::Guess } else { effort }) {
            return true;
        }
        let guard = solver.terms.and_not(old.guard, pace);
        waiting.add(Arrival::Block(course.header), State { guard, ..old.clone() });
        has_remainder
    }

    /// Learns what the old loop's first iteration needs, which code in front of the new loop may
    /// rely on.
    fn look_ahead(&mut self, course: Course, entry: State) -> Result<(), Stuck> {
        self.machine.is_surveying = true;
        let iteration = self.iterate_alone(Course { laps: 1, ..course }, entry);
        self.machine.is_surveying = false;
        iteration.map(drop)
    }

    /// Surveys in which a region that both functions use is rewritten by both loops or by neither.
    /// The cells that they treat differently are pinned.
    fn survey_both(
        &mut self,
        courses: [Course; 2],
        entries: [State; 2],
    ) -> Result<[Survey; 2], Stuck> {
        let mut surveys = Vec::new();
        for (course, entry) in courses.into_iter().zip(entries) {
            surveys.push(self.survey(course, entry, &Demands::new())?);
        }
        let mut demands = Demands::new();
        for region in 0..self.machine.objects.regions.len() {
            let rewriters = surveys.iter().filter(|survey| survey.rewrites(region)).count();
            if rewriters > 0 {
                let differing = surveys[0].cells.symmetric_difference(&surveys[1].cells);
                let mut cells: BTreeSet<_> =
                    differing.filter(|it| it.0 == region).map(|it| it.1).collect();
                cells.extend(self.reworked_cells.iter().filter(|it| it.0 == region).map(|it| it.1));
                let is_shared = self.machine.objects.is_shared(region);

                if is_shared && (rewriters == 1 || !cells.is_empty()) {
                    demands.insert(region, cells);
                }
            }
        }
        for (survey, course) in surveys.iter_mut().zip(courses).filter(|_| !demands.is_empty()) {
            *survey = self.survey(course, survey.entry.clone(), &demands)?;
        }
        Ok(surveys.try_into().unwrap_or_else(|_| unreachable!("there are two courses")))
    }

    /// An arbitrary iteration of one loop, or of both, under as much of the guess as it keeps.
    /// `None` if their input and output come apart.
    pub(super) fn weaken_until_kept<const N: usize>(
        &mut self,
        courses: [Course; N],
        mut guess: Guess,
    ) -> Result<Option<[Iteration; N]>, Stuck> {
        let (checkpoint, was_bounded) = (self.machine.checkpoint(), self.is_bounded);
        while guess.relates_worlds() {
            let iterations = self.try_guess(courses, &guess)?;
            // A loop without a partner is both the first and the last.
            let [Some(old), Some(new)] = [0, N - 1].map(|it| iterations[it].onward.as_ref()) else {
                return Ok(Some(iterations));
            };
            let both = self.machine.solver.terms.and(old.guard, new.guard);
            if !self.weaken(&mut guess, both, [old, new]) {
                return Ok(Some(iterations));
            }
            self.machine.return_to(checkpoint);
            self.is_bounded = was_bounded;
        }
        Ok(None)
    }

    /// Runs the loops for one arbitrary iteration in which the guess holds.
    fn try_guess<const N: usize>(
        &mut self,
        courses: [Course; N],
        guess: &Guess,
    ) -> Result<[Iteration; N], Stuck> {
        let solver = &mut self.machine.solver;
        let mut images = guess.at_header(&mut solver.terms);
        let starts = (courses.into_iter().zip(&guess.surveys))
            .map(|(course, survey)| (course, survey.state(&mut solver.terms, |it| images[&it])))
            .collect();
        for &invariant in &guess.invariants {
            let invariant = guess.substitute(&mut solver.terms, invariant, &mut images);
            solver.assume(guess.surveys[1].entry.guard, invariant);
        }
        let iterations = self.iterate(starts)?;
        Ok(iterations.try_into().unwrap_or_else(|_| unreachable!("there is one for each course")))
    }
}
