//! One try at proving one function, by one choice of methods.

use super::consult::Counsel;
use super::problem::{Change, Problem, Trust};
use super::search::{Flat, Method, Pairing, Walker};
use super::witness::{self, Search};
use crate::{Difference, Obstacle};
use rxc::interp::{Datum, Experiment};
use rxc::ir::{FuncId, Op};
use rxkernel::code::{Bodies, Callers, Modules, Plan, Treatment};
use rxkernel::meaning::Arrival;
use rxkernel::term::{Term, within_budget};
use rxkernel::{Doubt, Proof, Side, Stuck, Theorem};
use std::cell::{Cell, LazyCell};
use std::time::Duration;

const PATIENCE: u32 = 5;

/// Which calls are inlined. A callee that is not proved is, wherever it can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Calls {
    Opaque,
    /// The same, but the new function's loop stands for the old one's recursion.
    AsRecursion,
    /// All that are not recursive, and in the old function this many levels of those that are,
    /// or as many as the pass says.
    Inlined(usize),
    /// All, with recursion cut off at this depth.
    Bounded(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Attempt {
    pub calls: Calls,
    pub method: Method,
    pub is_thorough: bool,
    /// Whether allocations and output are spelled out.
    pub spells_out: bool,
    /// Whether z3 gets `PATIENCE` times as long for each question.
    pub is_patient: bool,
}

impl Attempt {
    pub fn thorough(calls: Calls, method: Method) -> Attempt {
        Attempt { calls, method, is_thorough: true, spells_out: false, is_patient: false }
    }
}

pub(super) enum Outcome<'m> {
    Holds {
        /// `None` if iterations or calls of the old function were left out.
        theorem: Option<Theorem<'m>>,
        /// The callees that were taken on trust.
        callees: Vec<&'m str>,
        /// Whether the old function faults on every call.
        is_vacuous: bool,
    },
    Refuted(Difference),
    Stuck {
        stuck: Stuck,
        obstacle: Option<Obstacle>,
        /// Whether z3 gave up on a question that the proof needed.
        was_hurried: bool,
    },
}

impl<'m> Problem<'_, 'm> {
    /// Without `runs_new`, the new function is of no interest.
    fn bodies(
        &self,
        Attempt { calls, spells_out, .. }: Attempt,
        runs_new: bool,
    ) -> Result<Bodies<'m>, Stuck> {
        let Change { modules, graphs, .. } = self.change;
        let still_called = LazyCell::new(|| self.change.callees(Side::After, [self.ids[1]]));
        let treat = |side: Side, callee: FuncId, callers: &[FuncId]| {
            let depth = callers.iter().filter(|&&it| it == callee).count();
            let name = self.change.function(side, callee).name.as_str();
            let is_recursive = graphs[side as usize].is_recursive(callee);
            let kept = || modules.find(Side::After, name).filter(|it| still_called.contains(it));
            let is_wanted = match calls {
                _ if side == Side::After && !runs_new => return Treatment::Cut,
                Calls::Bounded(most) if depth > most => return Treatment::Cut,
                Calls::Bounded(_) => true,
                Calls::Inlined(levels) if is_recursive => {
                    side == Side::Before
                        && (depth < levels + usize::from(callee == self.ids[0])
                            || self.was_inlined(callers, callee))
                }
                // The kernel keeps such a call in the new function.
                Calls::Inlined(_) => {
                    !kept().is_some_and(|it| modules.effects(Side::After, it).leaks)
                }
                Calls::Opaque | Calls::AsRecursion => {
                    !is_recursive && (self.trust)(name) != Trust::Proved
                }
            };
            if is_wanted {
                Treatment::Inline { renewed: kept().is_some() }
            } else {
                Treatment::Keep
            }
        };
        Bodies::new(
            modules,
            self.name(),
            &Plan { treat: &treat, as_recursion: calls == Calls::AsRecursion, spells_out },
        )
    }

    /// Whether the pass says that it inlined this call of the old module. A function that is not
    /// recursive brings along what was inlined into it.
    fn was_inlined(&self, callers: &[FuncId], callee: FuncId) -> bool {
        let name = |id: FuncId| &self.change.function(Side::Before, id).name;
        let host = callers.iter().rposition(|&it| !self.change.graphs[0].is_recursive(it));
        let host = host.unwrap_or(0);
        let chain = callers[host + 1..].iter().chain([&callee]).map(|&it| name(it).clone());
        self.change.hints(name(callers[host])).inlined.contains(&Vec::from_iter(chain))
    }

    /// Runs `work` on a walker that stands at the start of both functions.
    fn walk<T>(
        &self,
        bodies: &Bodies<'m>,
        attempt: Attempt,
        deadline: Duration,
        has_given_up: Option<&Cell<bool>>,
        work: impl FnOnce(&mut Walker<'_, 'm>) -> Result<T, Stuck>,
    ) -> Result<T, Stuck> {
        let [Some(old), Some(new)] = Side::BOTH.map(|side| Flat::new(bodies.side(side))) else {
            return Err(Stuck::Unsupported("a cycle has two ways in".into()));
        };
        let pairing = Pairing::new([&old, &new]);
        let patience = if attempt.is_patient { PATIENCE } else { 1 };
        let mut counsel = Counsel::new(self.oracle, self.timeout.saturating_mul(patience));
        counsel.has_given_up = has_given_up;
        counsel.is_generous = matches!(attempt.method, Method::Following | Method::Solving);
        within_budget(|| {
            let proof = Proof::new(
                bodies,
                &pairing.slots,
                self.assumed_signature(),
                Box::new(counsel),
                deadline,
            );
            let mut walker = Walker::new(
                proof,
                ([&old, &new], &pairing),
                *self,
                (attempt.method, attempt.is_thorough),
            );
            walker.restrict(self.preconditions);
            let is_hasty = matches!(attempt.calls, Calls::Inlined(_)) && !attempt.is_thorough;
            if !is_hasty && attempt.method != Method::Following {
                walker.find_reworked_cells();
            }
            work(&mut walker)
        })
    }

    pub fn counsel(&self) -> Counsel<'_> {
        Counsel::new(self.oracle, self.timeout)
    }

    /// `deadline` is in the processor time of this thread.
    pub fn attempt(&self, attempt: Attempt, deadline: Duration) -> Outcome<'m> {
        self.try_to_prove(attempt, deadline).unwrap_or_else(|stuck| Outcome::Stuck {
            stuck,
            obstacle: None,
            was_hurried: false,
        })
    }

    fn try_to_prove(&self, attempt: Attempt, deadline: Duration) -> Result<Outcome<'m>, Stuck> {
        let bodies = self.bodies(attempt, true)?;
        let is_assumed = |&id: &FuncId| attempt.calls != Calls::AsRecursion || id != self.ids[1];
        let callees = bodies.side(Side::After).function().callees().filter(is_assumed);
        let callees: Vec<&str> =
            callees.map(|id| &*self.change.function(Side::After, id).name).collect();
        if let Some(name) = callees.iter().find(|name| (self.trust)(name) == Trust::None) {
            return Err(Stuck::Unsupported(format!(
                "its callee `{name}` has changed and is not proved"
            )));
        }
        let has_given_up = Cell::new(false);
        self.walk(&bodies, attempt, deadline, Some(&has_given_up), |walker| {
            match within_budget(|| walker.prove()) {
                Ok(rxkernel::Outcome { theorem, ends }) => {
                    let is_vacuous = theorem.is_some()
                        && within_budget(|| Ok(self.never_ends(walker, ends))).unwrap_or(false);
                    Ok(Outcome::Holds { theorem, callees, is_vacuous })
                }
                // A restated function has other parameters than the user knows.
                Err(stuck) if attempt.calls == Calls::AsRecursion => Err(stuck),
                Err(stuck) => {
                    let obstacle = walker.obstacle(&stuck);
                    let is_exact =
                        Side::BOTH.iter().all(|&side| walker.flat(side).loops.is_empty());
                    let doubt = match stuck {
                        Stuck::Unproved(Doubt { when, .. }) if is_exact || attempt.is_thorough => {
                            when.map(|it| walker.goals(it))
                        }
                        _ => None,
                    };
                    let mut suspicions =
                        std::mem::take(&mut walker.suspicions).into_iter().chain(doubt);
                    let search = |goals| {
                        Search::new(self, walker, goals).find(|it| witness::confirm(self, it))
                    };
                    let found = within_budget(|| Ok(suspicions.find_map(search))).ok().flatten();
                    let was_hurried = has_given_up.get();
                    Ok(found
                        .map_or(Outcome::Stuck { stuck, obstacle, was_hurried }, Outcome::Refuted))
                }
            }
        })
    }

    /// Whether there is a call on which the interpreter takes the old function to its end, within a
    /// bound on iterations and on recursion.
    pub fn has_run_within(&self, bound: u32, deadline: Duration) -> bool {
        let attempt = Attempt {
            is_thorough: false,
            ..Attempt::thorough(Calls::Bounded(bound as usize), Method::Unrolling(bound))
        };
        let found = self.bodies(attempt, false).and_then(|bodies| {
            self.walk(&bodies, attempt, deadline, None, |walker| {
                let goals = run_old(walker).map(|ends| walker.goals(ends))?;
                Ok(Search::new(self, walker, goals)
                    .find(|it| witness::ends_well(self, &it).then_some(())))
            })
        });
        matches!(found, Ok(Some(())))
    }

    /// Tries the calls on which a comparison in the old function's first laps only just holds.
    pub fn test_edges(&self, deadline: Duration) -> Option<Difference> {
        let attempt = Attempt {
            is_thorough: false,
            ..Attempt::thorough(Calls::Bounded(1), Method::Unrolling(1))
        };
        let found =
            self.walk(&self.bodies(attempt, false).ok()?, attempt, deadline, None, |walker| {
                let (ends, edges) = (run_old(walker)?, walker.trail.edges(walker.proof.terms()));
                Ok(edges.into_iter().find_map(|edge| {
                    let goals = [walker.goals(ends), vec![edge]].concat();
                    Search::new(self, walker, goals).find(|it| witness::confirm(self, it))
                }))
            });
        found.ok()?
    }

    /// Whether induction shows that the new function has no way to end on these numbers.
    pub fn is_endless_on(&self, experiment: &Experiment) -> bool {
        let Ok(modules) = Modules::new([self.change.modules.module(Side::After); 2], Callers::Any)
        else {
            return false;
        };
        let (no_interfaces, trust) = (Default::default(), &|_: &str| Trust::None);
        let change = &Change::new(&modules, &no_interfaces);
        let Problem { oracle, timeout, deadline, .. } = *self;
        let alone = Problem {
            change,
            ids: [self.ids[1]; 2],
            trust,
            is_for_rx: false,
            preconditions: &[],
            oracle,
            timeout,
            deadline,
        };
        let attempt = Attempt::thorough(Calls::Opaque, Method::Induction);
        let shown = alone.bodies(attempt, false).and_then(|bodies| {
            alone.walk(&bodies, attempt, deadline, None, |walker| {
                for (symbol, arg) in
                    walker.proof.start().arguments.clone().into_iter().zip(&experiment.args)
                {
                    if let &Datum::Number(ty, number) = arg {
                        let terms = walker.proof.terms();
                        let number = terms.constant(ty, number);
                        let differs = terms.compare(Op::Ne, symbol.bits, number);
                        walker.proof.leave_out(differs);
                    }
                }
                let ends = run_old(walker)?;
                Ok(alone.never_ends(walker, ends))
            })
        });
        matches!(shown, Ok(true))
    }

    /// Whether no run of the old function ends without a fault. Only short functions are put to z3.
    fn never_ends(&self, walker: &mut Walker, ends: Term) -> bool {
        const MOST_TERMS: usize = 300;
        let conditions = walker.goals(ends);
        let terms = walker.proof.terms();
        conditions.contains(&Term::FALSE)
            || terms.cone(conditions.iter().copied(), |_| false).len() <= MOST_TERMS
                && !witness::seems_satisfiable(terms, &conditions)
                && matches!(self.counsel().satisfy(terms, &conditions), Ok(None))
    }
}

/// Runs the old function alone, and gives the condition under which it ends.
fn run_old(walker: &mut Walker) -> Result<Term, Stuck> {
    walker.run_old()?;
    let ends =
        [Arrival::Return, Arrival::Exit].map(|it| walker.proof.frontier(Side::Before).at(it));
    let guards: Vec<Term> = ends.into_iter().flatten().map(|state| state.guard).collect();
    Ok(guards.into_iter().fold(Term::FALSE, |any, it| walker.proof.terms().or(any, it)))
}
