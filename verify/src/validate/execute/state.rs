//! The symbolic state of one function at one point, and how states meet.

use crate::validate::term::{Scalar, Term, Terms};
use rustc_hash::FxHashMap;
use rxc::ir::{Block, Value};
use std::collections::BTreeMap;

/// One of the two functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::validate) enum Side {
    Before,
    After,
}

impl Side {
    pub const BOTH: [Side; 2] = [Side::Before, Side::After];
}

/// Where control has arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::validate) enum Arrival {
    Block(Block),
    /// At a header, from inside its loop.
    Again(Block),
    Return,
    /// At the end of the program.
    Exit,
}

#[derive(Clone)]
pub(in crate::validate) struct State {
    /// The condition under which control is here.
    pub guard: Term,
    /// The live values of the block, or the results.
    pub values: Vec<Scalar>,
    /// For each region.
    pub memory: Vec<Term>,
    /// The input and output so far.
    pub world: Term,
}

/// A block in progress.
pub(super) struct Run {
    pub side: Side,
    pub state: State,
    pub values: FxHashMap<Value, Scalar>,
}

/// The states that wait to be taken further.
#[derive(Clone, Default)]
pub(in crate::validate) struct Frontier(pub BTreeMap<Arrival, Vec<State>>);

impl Frontier {
    pub fn add(&mut self, arrival: Arrival, state: State) {
        if state.guard != Term::FALSE {
            self.0.entry(arrival).or_default().push(state);
        }
    }

    pub fn absorb(&mut self, other: Frontier) {
        for (arrival, states) in other.0 {
            states.into_iter().for_each(|state| self.add(arrival, state));
        }
    }

    /// The blocks that states wait at, in order.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.0.keys().map_while(|arrival| match arrival {
            Arrival::Block(block) => Some(*block),
            _ => None,
        })
    }

    /// The states left a loop that was entered under `entered`, and `going_on` is known to be
    /// false. Their guards forget that, so that they add up to `entered` again.
    pub fn leave_loop(&mut self, terms: &mut Terms, entered: Term, going_on: Term) {
        let left = terms.and_not(entered, going_on);
        for state in self.0.values_mut().flatten().filter(|_| left != Term::FALSE) {
            let guard = terms.given(state.guard, left);
            state.guard = terms.and(entered, guard);
        }
    }
}

/// One state that is each of these under its guard. The arms of the latest branch meet first, so
/// the result does not depend on which empty blocks they went through.
pub(super) fn merge(terms: &mut Terms, mut states: Vec<State>) -> Option<State> {
    loop {
        states.sort_by_key(|state| (terms.top_atom(state.guard), state.guard));
        let mut merged = states.pop()?;
        let Some(other) = states.pop() else { return Some(merged) };
        let guard = terms.or(merged.guard, other.guard);
        let condition = terms.given(merged.guard, guard);
        for (own, other) in merged.values.iter_mut().zip(other.values) {
            *own = terms.select_scalar(condition, *own, other);
        }
        for (own, other) in merged.memory.iter_mut().zip(other.memory) {
            *own = terms.select(condition, *own, other);
        }
        let world = terms.select(condition, merged.world, other.world);
        states.push(State { guard, world, ..merged });
    }
}
