//! Proves an old and a new loop together.
//!
//! The new loop sets the pace: whenever it goes round again, the old one must too. The old one ends,
//! so the new one does. The old one may go on after the new one has stopped, as when a remainder
//! loop follows; it then waits at its header again.

use super::guess::Guess;
use super::laps::Role;
use super::survey::{Demands, Place, Survey};
use super::unroll::Beyond;
use super::{Course, Method, Walker, runs};
use rxc::ir::{Block, Def};
use rxkernel::meaning::State;
use rxkernel::solver::Effort;
use rxkernel::term::Term;
use rxkernel::{Closing, Side, Stuck};
use std::collections::BTreeSet;

/// So few fixed cells of a rewritten region are all followed through a loop that has changed.
const MOST_FOLLOWED: usize = 6;
const OUT_OF_STEP: Stuck = Stuck::unproved("two loops keep in step", None);

impl Walker<'_, '_> {
    pub(super) fn loop_together(&mut self, headers: [Block; 2]) -> Result<(), Stuck> {
        Side::BOTH
            .into_iter()
            .zip(headers)
            .for_each(|(side, header)| drop(self.waiting(side, header)));
        let Method::Either(bound) = self.method else { return self.prove_together(headers) };
        match self.try_out(|walker| walker.prove_together(headers), Result::is_ok) {
            Err(Stuck::Unproved(_)) => {}
            other => return other,
        }
        self.hopeless.insert(headers[1]);
        self.method = Method::Unrolling(bound);
        let unrolled = self.unroll_both(headers, [Beyond::Assume(bound), Beyond::Prove(bound + 2)]);
        self.method = Method::Either(bound);
        unrolled?.then_some(()).ok_or(OUT_OF_STEP)
    }

    fn prove_together(&mut self, headers: [Block; 2]) -> Result<(), Stuck> {
        if self.unroll_for_block_operation(headers)? {
            return Ok(());
        }
        let mut first_doubt = None;
        for courses in self.plans(headers) {
            self.out_of_step = None;
            if !self.hopeless.contains(&headers[1])
                && self.tentatively(|walker| walker.follow_plan(courses))?
            {
                return Ok(());
            }
            first_doubt.get_or_insert(self.out_of_step);
        }
        self.out_of_step = first_doubt.flatten();
        Err(OUT_OF_STEP)
    }

    fn unroll_both(&mut self, headers: [Block; 2], limits: [Beyond; 2]) -> Result<bool, Stuck> {
        let [old, new] = Side::BOTH.map(|side| Course::plain(side, headers[side as usize]));
        self.tentatively(|walker| {
            Ok(walker.unroll(old, limits[0])? && walker.unroll(new, limits[1])?)
        })
    }

    /// A loop whose stores have become a fill or a copy has no relation to keep: it is run out.
    fn unroll_for_block_operation(&mut self, headers: [Block; 2]) -> Result<bool, Stuck> {
        let [old, new] = Side::BOTH.map(|side| {
            let (flat, header) = (self.flat(side), headers[side as usize]);
            let is_block =
                |inst: &_| matches!(flat.function[*inst], Def::Fill { .. } | Def::Copy(_));
            let is_write =
                |inst: &_| is_block(inst) || matches!(flat.function[*inst], Def::Store { .. });
            let writes = flat.body(header).filter(is_write).count();
            let blocks_outside = flat.function.insts().filter(is_block).count()
                - flat.body(header).filter(is_block).count();
            (writes, blocks_outside, flat.children(Some(header)).is_empty())
        });
        Ok(new.0 < old.0
            && new.1 > old.1
            && old.2
            && self.unroll_both(headers, [Beyond::Stop; 2])?)
    }

    /// `false` if the loops do not keep in step on these courses.
    pub(super) fn follow_plan(&mut self, courses: [Course; 2]) -> Result<bool, Stuck> {
        let (mut old, mut new) = match (self.enter(courses[0])?, self.enter(courses[1])?) {
            (Some(old), Some(new)) => (old, new),
            (old, new) => return Ok(old.is_none() && new.is_none()),
        };
        let is_loose = courses.iter().any(|it| it.role != Role::Equal);
        let entered =
            if is_loose { self.proof.terms().and(old.guard, new.guard) } else { new.guard };
        if self.is_thorough()
            && !is_loose
            && old.guard != entered
            && self.proof.rule_out(Side::After, entered, entered, Effort::Need)
        {
            return Ok(courses[0].start == courses[0].header);
        }
        if !is_loose && !self.keeps_pace(courses, [old.guard, entered]) {
            return Ok(false);
        }
        (old.guard, new.guard) = (entered, entered);
        let is_touched = !self.pairing.untouched_loops.contains(&courses[1].header);
        if self.is_thorough() && is_touched {
            self.look_ahead(courses[0])?;
        }
        if entered == Term::FALSE && is_loose {
            return Ok(false);
        }
        let surveys =
            self.survey_both(courses.map(|it| Course { role: Role::Equal, ..it }), [old, new])?;
        let mut guess = self.first_guess(surveys);
        let nest =
            courses.iter().position(|it| it.role == Role::FollowsInner).map(|it| courses[1 - it]);
        nest.map(|leader| self.stretch_counters(&mut guess, leader)).transpose()?;
        let is_plain = courses.iter().all(|it| *it == Course::plain(it.side, it.header));
        let terms = self.proof.terms();
        let pace = (is_plain && is_touched && self.is_thorough)
            .then(|| runs::pace(terms, &guess).or_else(|| guess.pace(terms)));
        if let Some(laps) = pace.flatten().filter(|&it| it != [1, 1]) {
            let paced = [0, 1].map(|it| Course { laps: laps[it], ..courses[it] });
            if self.tentatively(|walker| walker.follow_plan(paced))? {
                return Ok(true);
            }
        }
        if self.is_thorough() {
            if is_touched && nest.is_none() {
                runs::separate(self.proof.terms(), &mut guess);
            }
            self.add_stated(&mut guess, &courses);
            if nest.is_none() && self.method != Method::Counting {
                self.add_formulas(&mut guess);
            }
            self.add_invariants(&mut guess, courses[0], is_touched);
            if self.method != Method::Counting
                && courses.iter().any(|it| it.laps > 1 || it.role.follows())
            {
                let extents = self.extents(&guess, courses[0]);
                self.offer(&mut guess, extents);
            }
        }
        if let Some(follower) = courses.iter().position(|it| it.role.follows()) {
            return self.induct(courses, guess, |walker, guards| {
                walker.proof.solver().holds(guards[1 - follower], guards[follower], Effort::Need)
            });
        }
        if is_loose {
            let mut rests = courses.into_iter();
            return Ok(self.induct(courses, guess, |_, _| true)?
                && rests.try_for_each(|it| self.loop_alone(it.side, it.header)).map(|()| true)?);
        }
        self.induct(courses, guess, |walker, guards| walker.keeps_pace(courses, guards))
    }

    /// Whether the old loop starts an iteration whenever the new one does, and no other unless a
    /// remainder loop follows.
    fn keeps_pace(&mut self, [old, new]: [Course; 2], [goes_on, pace]: [Term; 2]) -> bool {
        let has_remainder = self.method != Method::Following
            && self.pairing.extra_loops.contains(&new.header)
            && old.start == old.header;
        let (effort, solver) = (self.full_effort(), self.proof.solver());
        let is_in_step = solver.holds(pace, goes_on, effort)
            && (solver.holds(goes_on, pace, if has_remainder { Effort::Guess } else { effort })
                || has_remainder);
        let agree = solver.terms.equals(goes_on, pace);
        self.out_of_step = (!is_in_step)
            .then_some((agree, "whenever one of the loops goes round again, the other does"));
        if !is_in_step && [old, new].iter().all(|it| *it == Course::plain(it.side, it.header)) {
            self.suspect_difference(Term::TRUE, [goes_on, pace]);
        }
        is_in_step
    }

    /// Learns what the old loop's first iteration needs, which code in front of the new loop may
    /// rely on.
    pub(super) fn look_ahead(&mut self, course: Course) -> Result<(), Stuck> {
        let was_muted = std::mem::replace(&mut self.trail.is_muted, true);
        self.proof.save();
        let iteration = self.iterate_alone(Course { laps: 1, role: Role::Equal, ..course });
        self.proof.rewind();
        self.trail.is_muted = was_muted;
        iteration.map(drop)
    }

    /// Surveys in which a region that both functions use is rewritten by both loops or by neither.
    /// The cells that they treat differently are pinned.
    pub(super) fn survey_both(
        &mut self,
        courses: [Course; 2],
        entries: [State; 2],
    ) -> Result<[Survey; 2], Stuck> {
        let mut surveys = Vec::new();
        for (course, entry) in courses.into_iter().zip(entries) {
            surveys.push(self.survey(course, entry, &Demands::new())?);
        }
        let mut demands = Demands::new();
        for region in 0..self.proof.objects().region_count() {
            let rewriters = surveys.iter().filter(|survey| survey.rewrites(region)).count();
            if rewriters > 0 {
                let differing = surveys[0].cells.symmetric_difference(&surveys[1].cells);
                let mut cells: BTreeSet<_> =
                    differing.filter(|it| it.0 == region).map(|it| it.1).collect();
                let few = surveys[0].cells.iter().filter(|it| it.0 == region).map(|it| it.1);
                if self.is_thorough()
                    && !self.pairing.untouched_loops.contains(&courses[1].header)
                    && few.clone().count() <= MOST_FOLLOWED
                {
                    cells.extend(few);
                }
                cells.extend(self.reworked_cells.iter().filter(|it| it.0 == region).map(|it| it.1));
                let is_shared = self.proof.objects().is_shared(region);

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

    /// Has the kernel take one loop, or both, to their last iteration, under as much of the guess as
    /// they keep. `false` if their input and output come apart, or the guards under which they go on
    /// are not `in_step`.
    pub(super) fn induct<const N: usize>(
        &mut self,
        courses: [Course; N],
        mut guess: Guess,
        in_step: impl Fn(&mut Self, [Term; N]) -> bool,
    ) -> Result<bool, Stuck> {
        while guess.relates_worlds() {
            if self.is_choosy && N == 2 && guess.forgets(self.proof.terms()) {
                return Ok(false);
            }
            let lap = |walker: &mut Self| walker.try_guess(courses, &mut guess, &in_step);
            if let Some(is_done) = self.try_out(lap, |it| matches!(it, Ok(Some(true)) | Err(_)))? {
                return Ok(is_done);
            }
        }
        let mut worlds =
            guess.variables.iter().filter(|it| it.place == Place::World).map(|it| it.next);
        self.out_of_step = worlds
            .next_back()
            .map(|it| (it, "each lap of the two loops does the same input and output"));
        Ok(false)
    }

    /// Runs the loops for one arbitrary iteration. `None` if the guess had to be weakened.
    fn try_guess<const N: usize>(
        &mut self,
        courses: [Course; N],
        guess: &mut Guess,
        in_step: &impl Fn(&mut Self, [Term; N]) -> bool,
    ) -> Result<Option<bool>, Stuck> {
        let (hypothesis, effort) =
            (guess.hypothesis(self.proof.terms(), &courses), self.full_effort());
        self.proof.open_induction(hypothesis, effort)?;
        let opened = self.proof.terms().epoch();
        self.note_loose(guess, &courses);
        self.unfold_formulas(guess);
        let follower = courses.iter().position(|it| it.role.follows());
        let held = follower
            .map(|it| Ok((courses[it], self.hold_follower([courses[it], courses[1 - it]])?)))
            .transpose()?;
        let mut onward = self.iterate(courses)?;
        if let Some((follower, let_go)) = held {
            if !self.has_followed(follower, let_go) {
                return Ok(Some(false));
            }
            onward[follower.side as usize] = self.waiting(follower.side, follower.header);
        }
        let guards = onward.each_ref().map(|it| it.as_ref().map_or(Term::FALSE, |it| it.guard));
        let mut closing = Closing {
            again: self.proof.terms().all(guards),
            next: Default::default(),
            variant: None,
        };
        // A loop without a partner is both the first and the last.
        if let [Some(old), Some(new)] = [0, N - 1].map(|it| onward[it].as_ref()) {
            if self.weaken(guess, closing.again, [old, new]) {
                return Ok(None);
            }
            closing.next = guess.at_next(self.proof.terms(), [old, new]);
            if (courses[0].side == Side::After || courses[0].role == Role::FollowsInner)
                && !self.is_surveying()
            {
                closing.variant = self.variant(guess, closing.again, &closing.next, opened);
            }
        }
        self.note_kept(guess);
        if !in_step(self, guards) {
            return Ok(Some(false));
        }
        self.proof.close_induction(closing, effort).map(|()| Some(true))
    }
}
