//! The rule for loops.
//!
//! A hypothesis describes the states at the start of every lap, on one side or on both, in terms of
//! some new symbols. Opening checks it on the states that are waiting, and puts an arbitrary lap in
//! their place. Closing checks it on the states that have come round again, and that the laps end:
//! the old function moves in each, or else a number falls. From then on the symbols are those of
//! the last lap, in which nothing came round.

use super::Proof;
use crate::meaning::{Arrival, Frontier, State};
use crate::solver::{Effort, Memories};
use crate::term::{Cell, Epoch, Images, Part, Scalar, Term, Terms};
use crate::{Side, Stuck};
use rxc::ir::{Block, Op, Type};

/// The state of one side at the start of a lap.
#[derive(Clone)]
pub struct Template {
    pub block: Block,
    /// Its guard is ignored.
    pub state: State,
    /// Cells with their regions and values. They are intact, whatever the state's memory says.
    pub pins: Vec<(usize, Cell, Scalar)>,
}

#[derive(Clone)]
pub struct Hypothesis {
    /// The runs that enter. The states of others go on waiting.
    pub guard: Term,
    /// For each side that takes part.
    pub templates: [Option<Template>; 2],
    pub invariants: Vec<Term>,
    /// The value of each symbol in the first lap.
    pub first: Images,
}

pub struct Closing {
    /// The runs that go round again. The states of others have left, wherever they wait.
    pub again: Term,
    /// The value of each symbol in the next lap.
    pub next: Images,
    /// An unsigned number that falls with each lap. It is needed unless the old function moves.
    pub variant: Option<Term>,
}

pub(super) struct Induction {
    hypothesis: Hypothesis,
    /// The symbols of the hypothesis lie between these.
    epochs: [Epoch; 2],
    /// The states that take no part.
    others: [Frontier; 2],
    duties: usize,
}

impl Template {
    /// With its pins written.
    fn start(&self, terms: &mut Terms, guard: Term, progress: usize) -> State {
        let mut state = State { guard, progress, ..self.state.clone() };
        for &(region, cell, value) in &self.pins {
            state.memory[region] = terms.write(state.memory[region], cell, 1, value);
        }
        state
    }
}

/// Puts values in the place of the symbols of a hypothesis.
struct Instance {
    epoch: Epoch,
    images: Images,
}

impl Instance {
    fn term(&mut self, terms: &mut Terms, term: Term) -> Term {
        terms.substitute(term, self.epoch, &mut self.images)
    }

    fn scalar(&mut self, terms: &mut Terms, scalar: Scalar) -> Scalar {
        Scalar { bits: self.term(terms, scalar.bits), object: self.term(terms, scalar.object) }
    }
}

impl Proof<'_, '_> {
    /// Each side that takes part must have one state at its block.
    pub fn open_induction(&mut self, hypothesis: Hypothesis, effort: Effort) -> Result<(), Stuck> {
        let (guard, epoch) = (hypothesis.guard, self.in_use);
        if !self.is_sketch() && !self.terms().predates(guard, epoch) {
            return Err(Stuck::unproved("the entry of a loop is known beforehand", None));
        }
        let first = Instance { epoch, images: hypothesis.first.clone() };
        self.check(&hypothesis, guard, first, effort)?;
        let mut others = std::mem::take(&mut self.frontiers);
        for (side, template) in hypothesis.templates.iter().enumerate() {
            let Some(template) = template else { continue };
            let (at, solver) = (Arrival::Block(template.block), &mut self.machine.solver);
            let Some(entry) = others[side].0.remove(&at).and_then(|mut it| it.pop()) else {
                continue;
            };
            let progress = entry.progress.min(self.inductions.len());
            self.frontiers[side].add(at, template.start(&mut solver.terms, guard, progress));
            if !solver.holds(entry.guard, guard, Effort::Glance) {
                others[side]
                    .add(at, State { guard: solver.terms.and_not(entry.guard, guard), ..entry });
            }
        }
        hypothesis.invariants.iter().for_each(|&it| self.machine.solver.assume(guard, it));
        self.in_use = self.terms().epoch();
        let duties = self.machine.duties.len();
        self.inductions.push(Induction {
            hypothesis,
            epochs: [epoch, self.in_use],
            others,
            duties,
        });
        Ok(())
    }

    /// Lets only a part of the states at a block take this lap. The others wait there again once the
    /// induction is closed, so one loop can go on for just as long as its partner does.
    pub fn hold(&mut self, side: Side, block: Block, unless: Term) {
        let (frontier, terms) =
            (&mut self.frontiers[side as usize], &mut self.machine.solver.terms);
        if self.inductions.is_empty() {
            return;
        }
        for state in frontier.0.remove(&Arrival::Block(block)).unwrap_or_default() {
            frontier.add(
                Arrival::Held(block),
                State { guard: terms.and_not(state.guard, unless), ..state.clone() },
            );
            frontier.add(
                Arrival::Block(block),
                State { guard: terms.and(state.guard, unless), ..state },
            );
        }
        self.in_use = self.terms().epoch();
    }

    /// Closes the induction that was opened last. If that fails, it stays open.
    pub fn close_induction(&mut self, closing: Closing, effort: Effort) -> Result<(), Stuck> {
        // A moment that was saved inside would bring its hypothesis back.
        let is_left = self.saved.last().is_none_or(|it| it.inductions < self.inductions.len());
        let innermost = self.inductions.pop_if(|_| is_left);
        let induction = innermost.ok_or(Stuck::unproved("an induction is open", None))?;
        if let Err(stuck) = self.check_lap(&induction, &closing, effort) {
            self.inductions.push(induction);
            return Err(stuck);
        }
        let Induction { hypothesis, others, duties, .. } = induction;
        let (solver, entered) = (&mut self.machine.solver, hypothesis.guard);
        self.machine.duties.truncate(duties);
        // Each side's exits are stated in its own test, or else in the other's, if that is enough.
        let tests = [0, 1].map(|side| {
            let block = hypothesis.templates[side].as_ref()?.block;
            let guard = self.frontiers[side].at(Arrival::Block(block)).first()?.guard;
            solver.holds(guard, closing.again, Effort::Glance).then_some(guard)
        });
        let ruled_out = [0, 1].map(|side| tests[side].or(tests[1 - side]).unwrap_or(closing.again));
        for ((frontier, others), never) in self.frontiers.iter_mut().zip(others).zip(ruled_out) {
            let goes_on = solver.terms.given(never, entered);
            let ends = solver.terms.not(goes_on);
            solver.assume(entered, ends);
            frontier.rule_out(&mut solver.terms, entered, never);
            frontier.release();
            frontier.absorb(others);
        }
        self.in_use = self.terms().epoch();
        Ok(())
    }

    fn check_lap(
        &mut self,
        induction: &Induction,
        closing: &Closing,
        effort: Effort,
    ) -> Result<(), Stuck> {
        let (Induction { hypothesis, epochs, .. }, again) = (induction, closing.again);
        let next = || Instance { epoch: epochs[0], images: closing.next.clone() };
        if self.is_sketch() {
            return Ok(());
        }
        self.discharge(induction.duties, effort)?;
        if self.solver().is_impossible(again, Effort::Glance) {
            return Ok(());
        }
        self.check(hypothesis, again, next(), effort)?;
        let old = hypothesis.templates[0].as_ref().map(|it| Arrival::Block(it.block));
        if old.is_some_and(|at| self.frontiers[0].at(at)[0].progress > self.inductions.len()) {
            return Ok(());
        }
        let terms = self.terms();
        // A newer symbol is one of an inner loop, and another number in each lap.
        let falls = closing.variant.filter(|&it| terms.predates(it, epochs[1])).map_or(
            Term::FALSE,
            |now| {
                let then = next().term(terms, now);
                terms.compare(Op::Ult, then, now)
            },
        );
        self.solver().insist(again, [falls, Term::TRUE], effort, "the loop ends")
    }

    /// Whether the hypothesis describes the waiting states wherever `guard` holds.
    fn check(
        &mut self,
        hypothesis: &Hypothesis,
        guard: Term,
        mut instance: Instance,
        effort: Effort,
    ) -> Result<(), Stuck> {
        if self.is_sketch() {
            return Ok(());
        }
        let terms = self.terms();
        let is_new = |it: Term| terms.epoch_before(it).is_some_and(|it| it >= instance.epoch);
        if !instance.images.keys().all(|&it| is_new(it)) {
            return Err(Stuck::unproved("only new symbols change from lap to lap", None));
        }
        for (side, template) in Side::BOTH.into_iter().zip(&hypothesis.templates) {
            template
                .as_ref()
                .map_or(Ok(()), |it| self.check_state(side, it, guard, &mut instance, effort))?;
        }
        for &invariant in &hypothesis.invariants {
            let holds = instance.term(self.terms(), invariant);
            self.solver().insist(guard, [holds, Term::TRUE], effort, "an invariant holds")?;
        }
        Ok(())
    }

    fn check_state(
        &mut self,
        side: Side,
        template: &Template,
        guard: Term,
        instance: &mut Instance,
        effort: Effort,
    ) -> Result<(), Stuck> {
        const KEPT: &str = "the variables of a loop keep their relation";
        let (solver, expected) = (&mut self.machine.solver, &template.state);
        let shape = |it: &State| (it.values.len(), it.memory.len());
        let state = match self.frontiers[side as usize].at(Arrival::Block(template.block)) {
            [state] if shape(state) == shape(expected) => state,
            _ => return Err(Stuck::unproved("two loops keep in step", None)),
        };
        solver.insist(guard, [state.guard, Term::TRUE], effort, "two loops keep in step")?;
        let mut pairs = vec![[state.world, instance.term(&mut solver.terms, expected.world)]];
        let mut values: Vec<[Scalar; 2]> =
            state.values.iter().zip(&expected.values).map(|(&a, &b)| [a, b]).collect();
        let mut pinned = vec![Vec::new(); state.memory.len()];
        for &(region, Cell { address, ty }, value) in &template.pins {
            let terms = &mut solver.terms;
            let cell = Cell { address: instance.scalar(terms, address), ty };
            let content = terms.read(state.memory[region], cell);
            let is_aligned = terms.is_multiple(cell.address.bits, ty.size(terms.xlen()));
            pairs.extend(
                [is_aligned, content.intact, (ty != Type::Void).into()].map(|it| [it, Term::TRUE]),
            );
            values.push([content.value, value]);
            pinned[region].push(cell);
        }
        for [found, value] in values {
            let value = instance.scalar(&mut solver.terms, value);
            pairs.extend(Part::BOTH.map(|part| [found.part(part), value.part(part)]));
        }
        pairs.into_iter().try_for_each(|pair| solver.insist(guard, pair, effort, KEPT))?;
        for (region, except) in pinned.iter().enumerate() {
            let described = instance.term(&mut solver.terms, expected.memory[region]);
            let [before, after] = match side {
                Side::Before => [state.memory[region], described],
                Side::After => [described, state.memory[region]],
            };
            let memories =
                Memories { before, after, size: self.machine.objects.size(region), except };
            solver.insist_on_memory(
                guard,
                memories,
                effort,
                "the memory of a loop keeps its relation",
            )?;
        }
        Ok(())
    }
}
