//! The symbolic state of one function at one point, and how states meet.

use crate::term::{Scalar, Term, Terms};
use rxc::ir::Block;
use std::collections::BTreeMap;

/// Where control has arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Arrival {
    Block(Block),
    Return,
    /// At the end of the program.
    Exit,
    /// At a block, but set aside until the innermost induction is closed.
    Held(Block),
}

#[derive(Clone)]
pub struct State {
    /// The condition under which control is here.
    pub guard: Term,
    /// The live values of the block, or the results.
    pub values: Vec<Scalar>,
    /// For each region.
    pub memory: Vec<Term>,
    /// The input and output so far.
    pub world: Term,
    /// In how many of the open inductions, outermost first, it has moved since the lap began.
    pub(crate) progress: usize,
}

/// The states that wait to be taken further.
#[derive(Clone, Default)]
pub struct Frontier(pub(crate) BTreeMap<Arrival, Vec<State>>);

impl Frontier {
    pub(crate) fn add(&mut self, arrival: Arrival, state: State) {
        if state.guard != Term::FALSE {
            self.0.entry(arrival).or_default().push(state);
        }
    }

    pub(crate) fn absorb(&mut self, other: Frontier) {
        for (arrival, states) in other.0 {
            states.into_iter().for_each(|state| self.add(arrival, state));
        }
    }

    pub(crate) fn release(&mut self) {
        for (arrival, states) in self.0.split_off(&Arrival::Held(Block::new(0))) {
            let Arrival::Held(block) = arrival else { unreachable!("they come last") };
            states.into_iter().for_each(|state| self.add(Arrival::Block(block), state));
        }
    }

    pub fn at(&self, arrival: Arrival) -> &[State] {
        self.0.get(&arrival).map_or(&[], Vec::as_slice)
    }

    /// The blocks that states wait at, in order.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.0.keys().map_while(|arrival| match arrival {
            Arrival::Block(block) => Some(*block),
            _ => None,
        })
    }

    /// `never` is known to be false. The guards that lie `within` another forget that, so that after
    /// a loop they add up to the guard of its entry again.
    pub(crate) fn rule_out(&mut self, terms: &mut Terms, within: Term, never: Term) {
        let left = terms.and_not(within, never);
        for (arrival, states) in std::mem::take(&mut self.0) {
            for mut state in states {
                if terms.entails(state.guard, within) {
                    let guard =
                        if left == Term::FALSE { left } else { terms.given(state.guard, left) };
                    state.guard = terms.and(within, guard);
                }
                self.add(arrival, state);
            }
        }
    }
}

/// One state that is each of these under its guard. The arms of the latest branch meet first, so
/// the result does not depend on which empty blocks they went through.
pub(crate) fn merge(terms: &mut Terms, mut states: Vec<State>) -> Option<State> {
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
        let progress = merged.progress.min(other.progress);
        states.push(State { guard, world, progress, ..merged });
    }
}
