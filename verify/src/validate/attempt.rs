//! One try at proving one function, by one choice of methods.

use super::execute::{Arrival, Machine, OUTSIDE, Side, State, Stuck};
use super::flat::{Flat, Inlined, Pairing, Treatment, inline};
use super::induction::{Lane, Method, Walker};
use super::problem::{Problem, Trust, callees};
use super::signature::Loan;
use super::solve::{Refinement, Solver};
use super::start::Start;
use super::term::{Part, Term, Terms};
use super::witness::{self, Search};
use crate::Difference;
use rxc::interp::Experiment;
use rxc::ir::FuncId;
use std::time::Duration;

/// Which calls are inlined. A callee that is not proved is, wherever it can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Calls {
    Opaque,
    /// All that are not recursive, and in the old function this many levels of those that are.
    Inlined(usize),
    /// All, with recursion cut off at this depth.
    Bounded(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Attempt {
    pub calls: Calls,
    pub method: Method,
    pub is_thorough: bool,
}

pub(super) enum Outcome {
    Holds {
        /// Whether iterations or calls of the old function were left out.
        is_bounded: bool,
        /// The callees that were taken on trust.
        callees: Vec<String>,
    },
    Vacuous,
    Refuted(Difference),
    Stuck(Stuck),
}

impl Problem<'_> {
    fn inlined(&self, side: Side, calls: Calls, renews: impl Fn(&str) -> bool) -> Inlined {
        let module = self.modules[side as usize];
        let treat = |callee: FuncId, depth: usize| {
            let name = module.functions[callee].name.as_str();
            let effects = self.summaries[side as usize].named(name);
            let is_recursive = effects.callees.contains(name);
            let is_wanted = match calls {
                // An inlined slot never dies, which would hide a use after its function's return.
                _ if side == Side::After && effects.leaks => false,
                Calls::Bounded(most) if depth > most => return Treatment::Cut,
                Calls::Bounded(_) => true,
                Calls::Inlined(levels) if is_recursive => {
                    side == Side::Before && depth < levels + usize::from(callee == self.ids[0])
                }
                Calls::Inlined(_) => !self.summaries[1].named(name).leaks || !renews(name),
                Calls::Opaque => !is_recursive && (self.trust)(name) != Trust::Proved,
            };
            if is_wanted { Treatment::Inline { renewed: renews(name) } } else { Treatment::Keep }
        };
        inline(module, self.ids[side as usize], &treat)
    }

    /// Runs `work` on a walker that stands at the start of both functions.
    fn walk<T>(
        &self,
        attempt: Attempt,
        deadline: Duration,
        work: impl FnOnce(&mut Walker, &Start) -> T,
    ) -> Result<T, Stuck> {
        let still_called = &self.summaries[1].named(&self.function(Side::After).name).callees;
        let old = self.inlined(Side::Before, attempt.calls, |name| still_called.contains(name));
        let new = self.inlined(Side::After, attempt.calls, |_| true);
        let is_cut = old.is_cut;
        if let Some(name) =
            callees(self.modules[1], &new.function).find(|name| (self.trust)(name) == Trust::None)
        {
            return Err(Stuck::Unsupported(format!(
                "its callee `{name}` has changed and is not proved"
            )));
        }
        let flat = |side: usize, inlined| Flat::new(self.modules[side], inlined, self.summaries[0]);
        let flats = [
            &flat(0, old).map_err(Stuck::Unsupported)?,
            &flat(1, new).map_err(Stuck::Unsupported)?,
        ];
        let pairing = Pairing::new(flats);
        let solver =
            Solver::new(Terms::new(self.modules[0].xlen), self.oracle, deadline, self.timeout);
        let mut machine = Machine::new(solver, flats, &pairing, self.summaries[0]);
        machine.is_thorough = attempt.is_thorough;
        let start = Start::new(&mut machine, self.assumed_signature());
        let mut walker = Walker::new(machine, &pairing, self.hints, attempt.method);
        walker.is_bounded = is_cut;
        if !matches!(attempt.calls, Calls::Inlined(_)) || attempt.is_thorough {
            walker.reworked_cells = walker.machine.reworked_cells(&start.arguments);
        }
        Ok(work(&mut walker, &start))
    }

    /// `deadline` is in the processor time of this thread.
    pub fn attempt(&self, attempt: Attempt, deadline: Duration) -> Outcome {
        let outcome = self.walk(attempt, deadline, |walker, start| match compare(walker, start) {
            Ok(ends) if !walker.is_bounded && never_ends(&mut walker.machine, ends) => {
                Outcome::Vacuous
            }
            Ok(_) => {
                let flat = walker.machine.flat(Side::After);
                let callees = callees(flat.module, &flat.function).map(str::to_owned).collect();
                Outcome::Holds { is_bounded: walker.is_bounded, callees }
            }
            Err(stuck @ Stuck::Unproved(_, Some(doubt))) => {
                let has_no_loops = walker.machine.flats.iter().all(|flat| flat.loops.is_empty());
                let is_exact = has_no_loops || matches!(attempt.method, Method::Unrolling(_));
                let mut difference = None;
                if is_exact {
                    Search::new(&mut walker.machine, start, self.signature, doubt).find(
                        |experiment| {
                            difference = witness::confirm(self, experiment.clone());
                            difference.is_some()
                        },
                    );
                }
                difference.map_or(Outcome::Stuck(stuck), Outcome::Refuted)
            }
            Err(stuck) => Outcome::Stuck(stuck),
        });
        outcome.unwrap_or_else(Outcome::Stuck)
    }

    /// A call on which the interpreter takes the old function to its end, within a bound on
    /// iterations and on recursion.
    pub fn run_within(&self, bound: u32, deadline: Duration) -> Option<Experiment> {
        let attempt = Attempt {
            calls: Calls::Bounded(bound as usize),
            method: Method::Unrolling(bound),
            is_thorough: false,
        };
        let alone = Problem {
            modules: [self.modules[0]; 2],
            ids: [self.ids[0]; 2],
            summaries: [self.summaries[0]; 2],
            trust: &|_| Trust::Proved,
            ..*self
        };
        let found = alone.walk(attempt, deadline, |walker, start| {
            let mut lanes = [start.lane(&walker.machine, Side::Before)];
            walker.run(&mut lanes).ok()?;
            let guards = lanes[0].frontier.0.values().flatten().map(|state| state.guard);
            let ends = guards.fold(Term::FALSE, |any, it| walker.machine.solver.terms.or(any, it));
            let search = Search::new(&mut walker.machine, start, self.signature, ends);
            search.find(|experiment| witness::ends_well(self, experiment))
        });
        found.ok().flatten()
    }
}

/// Proves refinement, and gives the condition under which the old function ends.
fn compare(walker: &mut Walker, start: &Start) -> Result<Term, Stuck> {
    let checkpoint = walker.machine.checkpoint();
    let mut lanes: [Lane; 2] = Side::BOTH.map(|side| start.lane(&walker.machine, side));
    walker.run(&mut lanes)?;
    let machine = &mut walker.machine;
    machine.discharge(checkpoint)?;
    let mut ends = Term::FALSE;
    for (arrival, meaning) in
        [(Arrival::Return, "both return"), (Arrival::Exit, "both end the program")]
    {
        let [old, new] =
            lanes.each_mut().map(|lane| machine.take(lane.side, &mut lane.frontier, arrival));
        let Some(old) = old else { continue };
        ends = machine.solver.terms.or(ends, old.guard);
        machine.insist(
            old.guard,
            [new.as_ref().map_or(Term::FALSE, |it| it.guard), Term::TRUE],
            meaning,
        )?;
        if let Some(new) = new {
            compare_ends(machine, start, &old, &new)?;
        }
    }
    Ok(ends)
}

fn compare_ends(
    machine: &mut Machine,
    start: &Start,
    old: &State,
    new: &State,
) -> Result<(), Stuck> {
    machine.insist(old.guard, [old.world, new.world], "input and output are the same")?;
    for (a, b) in old.values.iter().zip(&new.values) {
        for part in Part::BOTH {
            machine.insist(old.guard, [a.part(part), b.part(part)], "the results are equal")?;
        }
    }
    let (Some(&(mut before)), Some(&after)) = (old.memory.get(OUTSIDE), new.memory.get(OUTSIDE))
    else {
        return Ok(());
    };
    for copy in start.references.iter().filter(|reference| reference.loan == Loan::Copy) {
        before = machine.solver.terms.erase(before, copy.address, copy.referent.size);
    }
    let (claim, effort) =
        (Refinement { before, after, size: None, except: &[] }, machine.full_effort());
    machine.solver.refines(old.guard, claim, effort).or_else(|doubt| {
        machine.check_budget()?;
        Err(Stuck::Unproved("the caller's memory is the same", Some(doubt)))
    })
}

/// Whether every run of the old function faults. Only short functions are put to z3.
fn never_ends(machine: &mut Machine, ends: Term) -> bool {
    const MOST_TERMS: usize = 300;
    let mut conditions = machine.solver.facts();
    conditions.push(ends);
    let is_short =
        machine.solver.terms.cone(conditions.iter().copied(), |_| false).len() <= MOST_TERMS;
    conditions.contains(&Term::FALSE)
        || is_short
            && !witness::seems_satisfiable(&machine.solver.terms, &conditions)
            && matches!(machine.solver.satisfy(&conditions), Ok(None))
}
