//! The meaning of the IR on symbolic states: the twin of the IR interpreter.
//!
//! The old function is taken to end without a fault, so each condition that it needs becomes a
//! fact. Each condition that the new one needs becomes a duty, which is proved later, when the old
//! one has said all that it has to say.

mod access;
mod block;
mod calls;
mod objects;
mod signature;
mod spelled;
mod start;
mod state;

pub use calls::Invocation;
pub use objects::{OUTSIDE, Objects};
pub use signature::{Loan, Meaning, Referent, Run, Signature};
pub use start::{Reference, Start};
pub use state::{Arrival, Frontier, State};

pub(crate) use state::merge;

use crate::Side;
use crate::code::{Bodies, Body};
use crate::solver::{Effort, Solver};
use crate::term::{Cell, Scalar, Term};
use rustc_hash::FxHashMap;
use rxc::ir::Value;
use std::collections::BTreeSet;

/// What a term is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Value(Value),
    /// The condition of a branch on this value.
    Branch(Value),
    Merged,
    Stored,
}

/// Where a term comes up.
pub struct Moment<'a> {
    pub side: Side,
    pub guard: Term,
    pub role: Role,
    /// The values so far in the block.
    pub values: &'a FxHashMap<Value, Scalar>,
}

/// Whoever keeps the two functions alike as they run. What it says is checked.
pub trait Adviser {
    /// A term to go on with. It is taken if the solver has shown it equal.
    fn replacement(&mut self, solver: &mut Solver, moment: &Moment, term: Term) -> Term;

    /// Calls that this one may repeat, and what each is worth. The first that it does is taken.
    fn precedents(
        &mut self,
        solver: &mut Solver,
        side: Side,
        call: &Invocation,
    ) -> Vec<(Invocation, Effort)>;

    /// Tells which call has been gone on with.
    fn called(&mut self, side: Side, call: &Invocation);
}

/// What one block has done.
#[derive(Default)]
pub struct Stepped {
    /// Whether it ends in a branch that went one way only.
    pub is_decided: bool,
    /// The cells that it has loaded or stored, with their regions.
    pub cells: Vec<(usize, Cell)>,
}

/// What the new function must be shown to satisfy.
#[derive(Clone, Copy)]
pub(crate) struct Duty {
    pub guard: Term,
    pub condition: Term,
    pub claim: &'static str,
    pub inst: Option<Value>,
}

pub(crate) struct Machine<'a> {
    pub solver: Solver<'a>,
    pub bodies: &'a Bodies<'a>,
    pub objects: Objects,
    pub duties: Vec<Duty>,
    /// Whether nothing is being proved. Then the new function has no duties.
    pub is_sketch: bool,
    /// The objects that allocations have been spelled out for.
    pub new_objects: Vec<Term>,
    /// The objects of the parameters and of what they are known to lead to, which are no slots.
    foreign_objects: BTreeSet<Term>,
}

/// A block in progress.
struct Activity<'r> {
    side: Side,
    state: State,
    values: FxHashMap<Value, Scalar>,
    inst: Option<Value>,
    adviser: &'r mut dyn Adviser,
    frontier: &'r mut Frontier,
    stepped: Stepped,
}

impl<'a> Machine<'a> {
    pub fn new(solver: Solver<'a>, bodies: &'a Bodies<'a>, objects: Objects) -> Self {
        let (duties, is_sketch, new_objects, foreign_objects) = Default::default();
        Machine { solver, bodies, objects, duties, is_sketch, new_objects, foreign_objects }
    }

    pub fn body(&self, side: Side) -> &'a Body {
        self.bodies.side(side)
    }

    /// The function faults unless `condition` holds wherever it is here and `when` holds.
    fn require(&mut self, run: &Activity, when: Term, condition: Term, claim: &'static str) {
        let guard = self.solver.terms.and(run.state.guard, when);
        if run.side == Side::Before || self.is_sketch {
            self.solver.assume(guard, condition);
        } else if condition != Term::TRUE {
            self.duties.push(Duty { guard, condition, claim, inst: run.inst });
        }
    }

    /// The rule of replacement: a term may give way to one that is proved equal.
    pub fn advised(&mut self, adviser: &mut dyn Adviser, moment: &Moment, term: Term) -> Term {
        if self.is_sketch {
            return term;
        }
        let proposed = adviser.replacement(&mut self.solver, moment, term);
        if self.solver.equal(moment.guard, term, proposed, Effort::Glance) {
            proposed
        } else {
            term
        }
    }

    fn follow(&mut self, run: &mut Activity, role: Role, term: Term) -> Term {
        let moment = Moment { side: run.side, guard: run.state.guard, role, values: &run.values };
        self.advised(run.adviser, &moment, term)
    }
}
