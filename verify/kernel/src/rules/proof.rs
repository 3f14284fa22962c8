//! A proof in progress.
//!
//! Take any call on which the old function ends without a fault. Every rule keeps this true:
//!
//! - The symbols have values under which all facts hold.
//! - Exactly one waiting state of the old function has a true guard. The old run comes to that
//!   place, with those values and with no cell that the state lacks.
//! - If the duties hold and a waiting state of the new function has a true guard, the new run comes
//!   to that place without a fault, with those values and with every cell that the state has.

use super::Theorem;
use super::induction::Induction;
use crate::code::Bodies;
use crate::meaning::{
    Adviser, Arrival, Frontier, Loan, Machine, Moment, OUTSIDE, Objects, Role, Signature, Start,
    State, Stepped, merge,
};
use crate::solver::{Consultant, Effort, Knowledge, Memories, Solver};
use crate::term::{Epoch, Images, Part, Scalar, Term, Terms};
use crate::{Doubt, Side, Stuck};
use rustc_hash::FxHashMap;
use rxc::ir::{Block, Function, Slot};
use std::time::Duration;

pub struct Proof<'a, 'm> {
    pub(super) machine: Machine<'a>,
    bodies: &'a Bodies<'m>,
    signature: Option<&'m Signature>,
    start: Start,
    pub(super) frontiers: [Frontier; 2],
    pub(super) inductions: Vec<Induction>,
    /// No state, fact or duty has a newer symbol.
    pub(super) in_use: Epoch,
    /// Whether runs of the old function have been left out.
    is_bounded: bool,
    /// Whether calls that fail a precondition have been.
    is_restricted: bool,
    /// Moments to go back to. Each lies on the way to the present one.
    pub(super) saved: Vec<Snapshot>,
}

pub(super) struct Snapshot {
    frontiers: [Frontier; 2],
    knowledge: Knowledge,
    duties: usize,
    new_objects: usize,
    pub(super) inductions: usize,
    in_use: Epoch,
    is_bounded: bool,
    is_sketch: bool,
}

/// What a finished proof has shown.
pub struct Outcome<'m> {
    /// `None` if runs of the old function were left out.
    pub theorem: Option<Theorem<'m>>,
    /// The condition under which the old function ends.
    pub ends: Term,
}

impl<'a, 'm> Proof<'a, 'm> {
    /// Both functions wait at their entries. `slots` proposes an old slot for new ones. With a
    /// signature, the proof is only about arguments that it allows. `deadline` is in the processor
    /// time of this thread.
    pub fn new(
        bodies: &'a Bodies<'m>,
        slots: &FxHashMap<Slot, Slot>,
        signature: Option<&'m Signature>,
        consultant: Box<dyn Consultant + 'a>,
        deadline: Duration,
    ) -> Self {
        let fits =
            |it: &&Signature| !bodies.is_restated && it.fits(bodies.side(Side::Before).function());
        let (modules, signature) = (bodies.modules, signature.filter(fits));
        let terms =
            Terms::new(modules.module(Side::Before).xlen, modules.constants.clone(), deadline);
        let mut machine =
            Machine::new(Solver::new(terms, consultant), bodies, Objects::new(bodies, slots));
        let start = Start::new(&mut machine, signature);
        let mut frontiers = <[Frontier; 2]>::default();
        for side in Side::BOTH {
            frontiers[side as usize]
                .add(Arrival::Block(Function::ENTRY), start.state(&machine, side));
        }
        let (in_use, is_bounded) = (machine.solver.terms.epoch(), bodies.is_cut);
        let (inductions, is_restricted, saved) = Default::default();
        Proof {
            machine,
            bodies,
            signature,
            start,
            frontiers,
            inductions,
            in_use,
            is_bounded,
            is_restricted,
            saved,
        }
    }

    pub fn solver(&mut self) -> &mut Solver<'a> {
        &mut self.machine.solver
    }

    pub fn terms(&mut self) -> &mut Terms {
        &mut self.machine.solver.terms
    }

    pub fn objects(&self) -> &Objects {
        &self.machine.objects
    }

    pub fn start(&self) -> &Start {
        &self.start
    }

    pub fn frontier(&self, side: Side) -> &Frontier {
        &self.frontiers[side as usize]
    }

    pub fn is_sketch(&self) -> bool {
        self.machine.is_sketch
    }

    /// Makes one state of those that have arrived somewhere.
    pub fn gather(
        &mut self,
        side: Side,
        arrival: Arrival,
        adviser: &mut dyn Adviser,
    ) -> Option<&State> {
        let frontier = &mut self.frontiers[side as usize];
        if let [first, _, ..] = frontier.at(arrival) {
            let first = first.clone();
            let mut merged = merge(&mut self.machine.solver.terms, frontier.0.remove(&arrival)?)?;
            let values = &FxHashMap::default();
            let moment = Moment { side, guard: merged.guard, role: Role::Merged, values };
            let olds = first.values.iter().flat_map(|it| [it.bits, it.object]).chain([first.world]);
            let news = merged.values.iter_mut().flat_map(|it| [&mut it.bits, &mut it.object]);
            for (old, new) in olds.zip(news.chain([&mut merged.world])) {
                if old != *new {
                    *new = self.machine.advised(adviser, &moment, *new);
                }
            }
            frontier.add(arrival, merged);
            self.in_use = self.machine.solver.terms.epoch();
        }
        frontier.at(arrival).first()
    }

    /// The rule of steps: runs a block on the states that wait at it.
    pub fn step(
        &mut self,
        side: Side,
        block: Block,
        adviser: &mut dyn Adviser,
    ) -> Result<Stepped, Stuck> {
        self.terms().check_budget()?;
        self.gather(side, Arrival::Block(block), adviser);
        let frontier = &mut self.frontiers[side as usize];
        let Some(state) = frontier.0.remove(&Arrival::Block(block)).and_then(|mut it| it.pop())
        else {
            return Ok(Stepped::default());
        };
        let state = State { progress: self.inductions.len(), ..state };
        let stepped = self.machine.run_block((side, block), state, frontier, adviser);
        self.in_use = self.terms().epoch();
        Ok(stepped)
    }

    /// If `never` can be shown false, drops the states of a side that need it, and takes it out of
    /// the guards that lie `within` another.
    pub fn rule_out(&mut self, side: Side, within: Term, never: Term, effort: Effort) -> bool {
        let is_impossible = self.solver().is_impossible(never, effort);
        if is_impossible {
            self.frontiers[side as usize].rule_out(&mut self.machine.solver.terms, within, never);
            self.in_use = self.terms().epoch();
        }
        is_impossible
    }

    /// Puts a term in the place of a symbol, in each state of a side in which the two are equal.
    pub fn rewrite(&mut self, side: Side, [symbol, term]: [Term; 2], effort: Effort) {
        let solver = &mut self.machine.solver;
        let Some(epoch) = solver.terms.epoch_before(symbol) else { return };
        let mut images = Images::from_iter([(symbol, term)]);
        for state in self.frontiers[side as usize].0.values_mut().flatten() {
            if solver.equal(state.guard, symbol, term, effort) {
                let values = state.values.iter_mut().flat_map(|it| [&mut it.bits, &mut it.object]);
                for own in values.chain(&mut state.memory).chain([&mut state.world]) {
                    *own = solver.terms.substitute(*own, epoch, &mut images);
                }
            }
        }
        self.in_use = self.terms().epoch();
    }

    /// Learns how a recurrence follows from its lap before. That holds whatever the symbols are.
    pub fn unfold(&mut self, recurrence: Term) {
        if let Some([next, has_laps]) = self.terms().unfolded(recurrence) {
            let follows = self.terms().equals(recurrence, next);
            self.solver().assume(has_laps, follows);
        }
    }

    /// Leaves out the runs in which this holds. No theorem comes of the proof any more.
    pub fn leave_out(&mut self, guard: Term) {
        self.is_bounded = true;
        self.solver().assume(guard, Term::FALSE);
    }

    /// Leaves out the calls on which a condition is false. The theorem says so, and no caller can
    /// lean on it. A restated function leans on itself, so it takes no condition.
    pub fn restrict(&mut self, condition: Term) {
        if !self.bodies.is_restated {
            self.is_restricted = true;
            self.solver().assume(Term::TRUE, condition);
        }
    }

    /// From here on nothing is checked, and so nothing is proved until [`Proof::undo`].
    pub fn sketch(&mut self) {
        self.machine.is_sketch = true;
    }

    pub fn save(&mut self) {
        self.saved.push(Snapshot {
            frontiers: self.frontiers.clone(),
            knowledge: self.machine.solver.knowledge(),
            duties: self.machine.duties.len(),
            new_objects: self.machine.new_objects.len(),
            inductions: self.inductions.len(),
            in_use: self.in_use,
            is_bounded: self.is_bounded,
            is_sketch: self.machine.is_sketch,
        });
    }

    /// Gives up the moment that was saved last, and stays.
    pub fn keep(&mut self) {
        self.saved.pop();
    }

    /// Goes back to the moment that was saved last.
    pub fn undo(&mut self) {
        let Some(saved) = self.saved.pop() else { return };
        self.machine.solver.return_to(saved.knowledge);
        self.machine.duties.truncate(saved.duties);
        self.machine.new_objects.truncate(saved.new_objects);
        self.inductions.truncate(saved.inductions);
        (self.frontiers, self.in_use) = (saved.frontiers, saved.in_use);
        (self.is_bounded, self.machine.is_sketch) = (saved.is_bounded, saved.is_sketch);
    }

    /// Takes the states back to the moment that was saved last, but keeps what has been learnt on
    /// the way. Inside an induction that was opened since, that would not be true yet.
    pub fn rewind(&mut self) {
        match self.saved.pop_if(|it| it.inductions == self.inductions.len()) {
            Some(saved) => self.frontiers = saved.frontiers,
            None => self.undo(),
        }
    }

    /// Proves the duties from this position on.
    pub(super) fn discharge(&mut self, first: usize, effort: Effort) -> Result<(), Stuck> {
        for duty in &self.machine.duties[first..] {
            let shown = self.machine.solver.insist(
                duty.guard,
                [duty.condition, Term::TRUE],
                effort,
                duty.claim,
            );
            shown.map_err(|stuck| match stuck {
                Stuck::Unproved(doubt) => Stuck::Unproved(Doubt { inst: duty.inst, ..doubt }),
                other => other,
            })?;
        }
        Ok(())
    }

    /// The last rule: wherever the old function has ended, the new one has in the same way.
    pub fn finish(
        &mut self,
        adviser: &mut dyn Adviser,
        effort: Effort,
    ) -> Result<Outcome<'m>, Stuck> {
        let is_midway = self.frontiers[0].blocks().next().is_some() || !self.inductions.is_empty();
        if is_midway || self.is_sketch() || self.terms().is_spent() {
            return Err(Stuck::unproved("the old function has been followed to its end", None));
        }
        self.discharge(0, effort)?;
        let mut ends = Term::FALSE;
        for (arrival, claim) in
            [(Arrival::Return, "both return"), (Arrival::Exit, "both end the program")]
        {
            let [old, new] = Side::BOTH.map(|side| self.gather(side, arrival, adviser).cloned());
            let Some(old) = old else { continue };
            ends = self.terms().or(ends, old.guard);
            let arrives = new.as_ref().map_or(Term::FALSE, |it| it.guard);
            self.solver().insist(old.guard, [arrives, Term::TRUE], effort, claim)?;
            new.map_or(Ok(()), |new| self.compare_ends(&old, &new, effort))?;
        }
        let theorem = (!self.is_bounded)
            .then(|| Theorem::new(self.bodies, self.signature, self.is_restricted));
        Ok(Outcome { theorem, ends })
    }

    fn compare_ends(&mut self, old: &State, new: &State, effort: Effort) -> Result<(), Stuck> {
        let solver = &mut self.machine.solver;
        solver.insist(
            old.guard,
            [old.world, new.world],
            effort,
            "input and output are the same",
        )?;
        for (a, b) in old.values.iter().zip(&new.values) {
            for part in Part::BOTH {
                solver.insist(
                    old.guard,
                    [a.part(part), b.part(part)],
                    effort,
                    "the results are equal",
                )?;
            }
        }
        let (Some(&(mut before)), Some(&after)) =
            (old.memory.get(OUTSIDE), new.memory.get(OUTSIDE))
        else {
            return Ok(());
        };
        for copy in self.start.references.iter().filter(|reference| reference.loan == Loan::Copy) {
            before = solver.terms.erase(before, copy.address, copy.referent.size);
        }
        for &object in &self.machine.new_objects {
            let start = Scalar { bits: solver.terms.word(0), object };
            before = solver.terms.erase(before, start, 1 << 31);
        }
        let memories = Memories { before, after, size: None, except: &[] };
        solver.insist_on_memory(old.guard, memories, effort, "the caller's memory is the same")
    }
}
