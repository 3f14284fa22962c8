//! Loops that go together for only a part of their laps.
//!
//! One loop *leads*. The other takes its laps for as long as the leader goes on, and then waits at
//! its header for the next leader. So a loop goes with the pieces that it was split into, with an
//! unrolled loop and its remainder, and with the inner loop of a nest on each lap of the outer one.

use super::guess::{Guess, Rule};
use super::laps::Role;
use super::survey::Survey;
use super::unroll::Beyond;
use super::{Course, Lane, Walker, runs};
use rxc::ir::Block;
use rxkernel::meaning::Arrival;
use rxkernel::solver::Effort;
use rxkernel::term::{Kind, Term};
use rxkernel::{Side, Stuck};

impl Walker<'_, '_> {
    /// Learns what it takes for the old function to come to its end without a fault, such as a
    /// limit that is small enough for the new one to multiply it.
    pub(super) fn foresee(&mut self) -> Result<(), Stuck> {
        let trail = self.trail.lengths();
        self.proof.save();
        match self.run_old() {
            Ok(()) => self.proof.rewind(),
            Err(Stuck::Unproved(_)) => self.proof.undo(),
            Err(stuck) => return Err(stuck),
        }
        self.trail.truncate(trail);
        self.current = [None; 2];
        Ok(())
    }

    /// Runs the old and the new lane, whose loops need not correspond one to one.
    pub(super) fn run_following(&mut self, lanes: [Lane; 2]) -> Result<(), Stuck> {
        loop {
            let (old, new) = (self.ready_loops(lanes[0])?, self.ready_loops(lanes[1])?);
            let partnered = new.iter().find_map(|it| {
                Some([*self.pairing.loops.get(it).filter(|it| old.contains(it))?, *it])
            });
            match (partnered, old.first(), new.first()) {
                (Some(headers), ..) => self.at(headers.map(Some), |it| it.go_together(headers))?,
                (None, Some(&old), Some(&new)) => {
                    self.at([Some(old), Some(new)], |it| it.go_together([old, new]))?
                }
                (None, Some(&header), None) => self.take_loop(Side::Before, header)?,
                (None, None, Some(&header)) => self.take_loop(Side::After, header)?,
                (None, None, None) => return Ok(()),
            }
        }
    }

    /// Takes at least one of the loops to its exits.
    fn go_together(&mut self, headers: [Block; 2]) -> Result<(), Stuck> {
        let plain = Side::BOTH.map(|side| Course::plain(side, headers[side as usize]));
        let depths = Side::BOTH.map(|side| self.flat(side).depth(headers[side as usize]));
        let mut plans = Vec::new();
        if self.pairing.untouched_loops.contains(&headers[1])
            && self.pairing.loops[&headers[1]] == headers[0]
        {
            plans.push(plain);
        }
        if depths[0] != depths[1] {
            let (mut nested, shallow) = (plain, usize::from(depths[1] < depths[0]));
            nested[shallow].role = Role::FollowsInner;
            plans.push(nested);
        }
        plans.extend(self.paced_plans(plain, [Side::After, Side::Before])?);
        plans.extend(self.plans(headers));
        let Some(courses) = self.first_plan_that_works(plans)? else {
            return self.loop_alone(Side::Before, headers[0]);
        };
        for course in courses.into_iter().filter(|it| it.role.follows()) {
            self.unroll(Course::plain(course.side, course.header), Beyond::Try(0))?;
        }
        Ok(())
    }

    /// Nearly any plan works if it may forget the variables, so those come first that forget none.
    fn first_plan_that_works(
        &mut self,
        plans: Vec<[Course; 2]>,
    ) -> Result<Option<[Course; 2]>, Stuck> {
        let (was_choosy, mut found) = (self.is_choosy, None);
        for (is_choosy, &courses) in
            [true, false].into_iter().flat_map(|it| plans.iter().map(move |plan| (it, plan)))
        {
            self.is_choosy = is_choosy;
            match self.try_out(|walker| walker.follow_plan(courses), |it| matches!(it, Ok(true))) {
                Ok(true) => found = Some(courses),
                Ok(false) | Err(Stuck::Unproved(_)) => continue,
                Err(stuck) => return Err(stuck),
            }
            break;
        }
        self.is_choosy = was_choosy;
        Ok(found)
    }

    /// A plan for each of these leaders, at the pace that runs of the loops show.
    fn paced_plans<const N: usize>(
        &mut self,
        plain: [Course; 2],
        leaders: [Side; N],
    ) -> Result<Vec<[Course; 2]>, Stuck> {
        let [Some(old), Some(new)] = plain.map(|it| self.waiting(it.side, it.header)) else {
            return Ok(Vec::new());
        };
        let surveys = self.survey_both(plain, [old, new])?;
        let guess = self.first_guess(surveys);
        let laps = runs::pace(self.proof.terms(), &guess)
            .or_else(|| guess.pace(self.proof.terms()))
            .unwrap_or([1; 2]);
        let plan = |leader: Side| {
            plain.map(|it| Course {
                laps: laps[it.side as usize],
                role: if it.side == leader { Role::Equal } else { Role::Follows },
                ..it
            })
        };
        Ok(leaders.into_iter().map(plan).collect())
    }

    /// Sets the follower aside wherever the leader leaves, and gives the condition that it does not.
    pub(super) fn hold_follower(&mut self, [follower, leader]: [Course; 2]) -> Result<Term, Stuck> {
        let opened = self.proof.terms().epoch();
        let look_ahead = |walker: &mut Self, is_whole: bool| {
            walker.proof.sketch();
            if is_whole {
                return Ok(walker.iterate_alone(leader)?.map_or(Term::FALSE, |it| it.guard));
            }
            walker.step(leader.side, leader.header)?;
            let inside = walker.flat(leader.side).stays_by(leader.header, leader.header);
            Ok(inside
                .and_then(|it| walker.waiting(leader.side, it))
                .map_or(Term::TRUE, |it| it.guard))
        };
        let mut goes_on = self.try_out(|it| look_ahead(it, true), |_| false)?;
        if !self.proof.terms().predates(goes_on, opened) {
            goes_on = self.try_out(|it| look_ahead(it, false), |_| false)?;
        }
        self.proof.hold(follower.side, follower.header, goes_on);
        Ok(goes_on)
    }

    /// Whether the follower has come round wherever it was let go. Its exits are then dropped.
    pub(super) fn has_followed(&mut self, follower: Course, let_go: Term) -> bool {
        let round = self.proof.frontier(follower.side).at(Arrival::Block(follower.header));
        let round = round.first().map_or(Term::FALSE, |it| it.guard);
        let has_left = self.proof.terms().and_not(let_go, round);
        self.proof.rule_out(follower.side, let_go, has_left, Effort::Must)
    }

    /// One lap of a nest, in which each inner loop leads the follower.
    pub(super) fn lead_by_inner_loops(
        &mut self,
        [follower, leader]: [Course; 2],
    ) -> Result<(), Stuck> {
        self.step(leader.side, leader.header)?;
        while let Some(&inner) = self.ready_loops(leader.lane())?.first() {
            let mut plain =
                [Course::plain(follower.side, follower.header), Course::plain(leader.side, inner)];
            plain.sort_by_key(|it| it.side as usize);
            let mut plans = self.paced_plans(plain, [leader.side])?;
            if self.flat(leader.side).depth(inner) > self.flat(follower.side).depth(follower.header)
            {
                plain[follower.side as usize].role = Role::FollowsInner;
                plans.insert(0, plain);
            }
            if self.first_plan_that_works(plans)?.is_none() {
                self.loop_alone(leader.side, inner)?;
            }
        }
        Ok(())
    }

    /// In a lap of a nest, the follower's counters take a step for each lap of the inner loop. If
    /// those are not always as many, a counter goes with one of the nest's, up to its limit.
    pub(super) fn stretch_counters(
        &mut self,
        guess: &mut Guess,
        leader: Course,
    ) -> Result<(), Stuck> {
        let (lane, epoch) = (leader.side as usize, guess.surveys[0].epochs[0]);
        let trips = self.try_out(|it| it.inner_trips(leader, &guess.surveys[lane]), |_| false)?;
        let terms = self.proof.terms();
        let trips = trips.filter(|&it| terms.predates(it, epoch));
        let test = guess.surveys[lane]
            .onward
            .as_ref()
            .map(|it| terms.given(it.guard, guess.surveys[lane].entry.guard));
        let test = test
            .and_then(|it| terms.atoms(it).first().copied())
            .filter(|&it| matches!(terms[it].kind, Kind::Op(_)));
        for nth in 0..guess.variables.len() {
            let own = guess.variables[nth];
            let (Rule::Step(step), true) = (own.rule, own.lane != lane) else { continue };
            let mate = guess
                .variables
                .iter()
                .find(|it| {
                    it.lane == lane
                        && it.first == own.first
                        && test.is_some_and(|test| terms[test].args.contains(&it.symbol))
                })
                .copied();
            guess.variables[nth].rule =
                match (trips.filter(|&it| terms.ty(it) == terms.ty(step)), mate, test) {
                    (Some(trips), ..) => {
                        Rule::Step(terms.operate(rxc::ir::Op::Mul, terms.ty(step), &[step, trips]))
                    }
                    (None, Some(mate), _) if matches!(mate.rule, Rule::Like(_)) => mate.rule,
                    (None, Some(mate), Some(test)) => {
                        let limit =
                            terms[test].args[usize::from(terms[test].args[0] == mate.symbol)];
                        let (mut at_entry, capped) =
                            (guess.at_entry(terms), terms.select(test, mate.symbol, limit));
                        let starts = guess.substitute(terms, test, &mut at_entry);
                        guess.variables[nth].formula =
                            Some(terms.select(starts, capped, own.first));
                        Rule::Like(nth)
                    }
                    _ => Rule::Like(nth),
                };
        }
        self.drop_formulas_false_on_entry(guess);
        Ok(())
    }

    /// How often the first inner loop seems to go round.
    fn inner_trips(&mut self, outer: Course, survey: &Survey) -> Result<Option<Term>, Stuck> {
        self.open_sketch(outer, survey)?;
        self.step(outer.side, outer.header)?;
        let Some(&header) = self.ready_loops(outer.lane())?.first() else { return Ok(None) };
        let Some(guess) = self.guess_alone(Course::plain(outer.side, header))? else {
            return Ok(None);
        };
        let [plain, guarded, ..] = super::closed::trip_counts(self.proof.terms(), &guess)[..]
        else {
            return Ok(super::closed::trip_counts(self.proof.terms(), &guess).first().copied());
        };
        let starts = self.proof.terms().as_select(guarded).is_none()
            || self.proof.solver().equal(Term::TRUE, plain, guarded, Effort::Need);
        Ok(Some(if starts { plain } else { guarded }))
    }
}
