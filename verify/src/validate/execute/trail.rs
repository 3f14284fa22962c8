//! Keeps the new function in step with the old one.
//!
//! The old function runs ahead and leaves a trail of its terms. When the new one makes a term that is
//! not on the trail, a likely twin is looked for and, if it is proved equal, used instead. So each
//! change is proved by itself, and everything computed from it is identical again.

use super::state::Run;
use super::{Machine, Side, State};
use crate::validate::flat::Flat;
use crate::validate::solve::Effort;
use crate::validate::term::{Part, Samples, Term};
use rustc_hash::{FxHashMap, FxHashSet};
use rxc::ir::{Def, Function, Type, Value};
use std::collections::BTreeMap;

/// How far from the last match a twin is looked for.
const WINDOW: usize = 1200;
const MOST_TWINS: usize = 3;

/// What a term was for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Value(Value),
    Branch,
    Merged,
    Stored,
}

struct Mark {
    role: Role,
    guard: Term,
    term: Term,
    is_matched: bool,
}

/// All that one call depends on.
#[derive(Clone)]
pub(super) struct Invocation {
    pub callee: u32,
    pub guard: Term,
    /// The term that stands for the call.
    pub call: Term,
    /// The world if it matters, then the parts of the arguments.
    pub operands: Vec<Term>,
    /// The memory of each region that it can touch, and whether it can write there.
    pub regions: BTreeMap<usize, (Term, bool)>,
}

#[derive(Default)]
pub(super) struct Trail {
    marks: Vec<Mark>,
    /// Where each term is among the marks. Entries may be out of date.
    positions: FxHashMap<Term, Vec<usize>>,
    last_match: usize,
    calls: Vec<(Invocation, bool)>,
    samples: Samples,
    /// The operators that both functions have under one number.
    kept_values: FxHashSet<Value>,
    /// What the new function uses in place of values that it lacks.
    successors: FxHashMap<Value, Value>,
}

impl Trail {
    pub fn new([old, new]: [&Flat; 2]) -> Trail {
        let operator = |function: &Function, inst: Value| match function[inst] {
            Def::Op(op, _) => Some((inst, op)),
            _ => None,
        };
        let operators = |flat: &Flat| -> FxHashSet<_> {
            flat.function.insts().filter_map(|inst| operator(&flat.function, inst)).collect()
        };
        let kept_values = operators(old).intersection(&operators(new)).map(|it| it.0).collect();
        Trail {
            kept_values,
            successors: successors(&old.function, &new.function),
            ..Trail::default()
        }
    }

    pub fn lengths(&self) -> [usize; 2] {
        [self.marks.len(), self.calls.len()]
    }

    pub fn truncate(&mut self, [marks, calls]: [usize; 2]) {
        for mark in self.marks.drain(marks..) {
            self.positions.entry(mark.term).or_default().pop();
        }
        self.calls.truncate(calls);
        self.last_match = self.last_match.min(marks);
    }

    /// Notes that the new function has this term too, if the old one has it.
    fn match_term(&mut self, term: Term) -> bool {
        let positions = self.positions.get(&term).map_or(&[][..], Vec::as_slice);
        if let Some(&position) = positions.iter().find(|&&it| !self.marks[it].is_matched) {
            self.last_match = position;
        }
        positions.iter().for_each(|&position| self.marks[position].is_matched = true);
        !positions.is_empty()
    }
}

/// Compares the operands of the instructions that have kept their numbers.
fn successors(old: &Function, new: &Function) -> FxHashMap<Value, Value> {
    let kept: FxHashSet<Value> = new.insts().collect();
    let mut successors = FxHashMap::default();
    for inst in old.insts().filter(|inst| kept.contains(inst)) {
        let [before, after] = [old, new].map(|function| {
            let mut operands = Vec::new();
            function[inst].each_operand(|operand| operands.push(operand));
            operands
        });
        let pairs = before.into_iter().zip(after);
        successors.extend(pairs.filter(|&(a, b)| !kept.contains(&a) && old.ty(a) == new.ty(b)));
    }
    successors
}

impl Machine<'_> {
    /// For an operator of the old function: the constant or the earlier value that a pass has put
    /// in its place, if that is equal. Otherwise `term`.
    pub(super) fn anticipate(&mut self, run: &Run, inst: Value, term: Term) -> Term {
        let new = &self.flat(Side::After).function;
        let successor = self
            .trail
            .successors
            .get(&inst)
            .filter(|_| run.side == Side::Before && !self.is_surveying);
        let terms = &mut self.solver.terms;
        let simpler = successor.and_then(|&value| match new.as_constant(value) {
            Some(number) => Some(terms.constant(new.ty(value), number)),
            None => run.values.get(&value).map(|it| it.bits),
        });
        let is_equal = |&it: &Term| {
            self.solver.terms.ty(it) == self.solver.terms.ty(term)
                && self.solver.equal(run.state.guard, term, it, Effort::Guess)
        };
        simpler.into_iter().find(is_equal).unwrap_or(term)
    }

    /// The term to go on with in place of `term`.
    pub(super) fn follow_term(
        &mut self,
        side: Side,
        guard: Term,
        role: Role,
        mut term: Term,
    ) -> Term {
        if self.is_surveying || self.solver.terms.as_constant(term).is_some() {
            return term;
        }
        let is_boolean = self.solver.terms.ty(term) == Type::Bool;
        if side == Side::Before {
            let is_gone = matches!(role, Role::Value(it) if !self.trail.kept_values.contains(&it));
            if is_gone && is_boolean && self.is_thorough {
                term = self.solver.settle(guard, term, Effort::Guess);
            }
            self.trail.positions.entry(term).or_default().push(self.trail.marks.len());
            self.trail.marks.push(Mark { role, guard, term, is_matched: false });
            return term;
        }
        let opposite = is_boolean.then(|| self.solver.terms.not(term));
        if self.trail.match_term(term) || opposite.is_some_and(|it| self.trail.match_term(it)) {
            return term;
        }
        for (twin, used) in self.twins(guard, role, term) {
            if self.solver.equal(guard, used, term, Effort::Guess) {
                self.trail.match_term(twin);
                return used;
            }
        }
        if is_boolean && self.is_thorough {
            self.solver.settle(guard, term, Effort::Guess)
        } else {
            term
        }
    }

    /// Marked terms, likeliest first, each with what would stand for `term`: itself or its opposite.
    fn twins(&mut self, guard: Term, role: Role, term: Term) -> Vec<(Term, Term)> {
        let (Trail { marks, samples, last_match, .. }, terms) =
            (&mut self.trail, &mut self.solver.terms);
        let (ty, signature) = (terms.ty(term), samples.signature(terms, term));
        let is_telling = samples.constant(terms, term).is_none();
        let opposite = (ty == Type::Bool).then(|| terms.not(term));
        let opposite_signature = opposite.map(|it| samples.signature(terms, it));
        let mut found = Vec::new();
        let window =
            marks.iter().enumerate().skip(last_match.saturating_sub(WINDOW)).take(2 * WINDOW);
        for (position, mark) in window {
            let is_placed =
                mark.role == role && (mark.guard == guard || matches!(role, Role::Value(_)));
            if terms.ty(mark.term) != ty || mark.is_matched && !is_telling {
                continue;
            }
            let own = samples.signature(terms, mark.term);
            let is_opposite = Some(own) == opposite_signature;
            let rank = match (own == signature || is_opposite, is_placed && !mark.is_matched) {
                (true, true) => 0,
                (true, false) if is_telling => 1,
                (false, true) => 2,
                (true, false) if mark.guard == guard => 3,
                _ => continue,
            };
            let distance = if position >= *last_match {
                position - *last_match
            } else {
                4 * (*last_match - position)
            };
            found.push((rank, distance, mark.term, is_opposite));
            if rank == 2 && role == Role::Branch {
                found.push((rank, distance + 1, mark.term, true));
            }
        }
        found.sort_unstable();
        let mut twins = Vec::new();
        for (rank, _, twin, is_opposite) in found {
            let is_weak = rank >= 2 || !is_telling;
            if twins.len() == MOST_TWINS || is_weak && !self.solver.are_related(twin, term) {
                continue;
            }
            let pair = (twin, if is_opposite { self.solver.terms.not(twin) } else { twin });
            if !twins.contains(&pair) {
                twins.push(pair);
            }
        }
        twins
    }

    pub(super) fn follow_branch(
        &mut self,
        side: Side,
        guard: Term,
        value: Value,
        mut condition: Term,
    ) -> Term {
        let is_computed = matches!(self.flat(side).function[value], Def::Op(..));
        let is_doubted = self.doubts_branches || self.is_thorough && !is_computed;
        if side == Side::Before && is_doubted && !self.is_surveying {
            condition = self.solver.settle(guard, condition, Effort::Need);
        }
        self.follow_term(side, guard, Role::Branch, condition)
    }

    /// Follows the terms that a merge has made: those that `first`, one of its states, lacks.
    pub(super) fn follow_merge(&mut self, side: Side, first: &State, merged: &mut State) {
        let guard = merged.guard;
        for (old, new) in first.values.iter().zip(&mut merged.values) {
            for part in Part::BOTH {
                if old.part(part) != new.part(part) {
                    *new.part_mut(part) =
                        self.follow_term(side, guard, Role::Merged, new.part(part));
                }
            }
        }
        if first.world != merged.world {
            merged.world = self.follow_term(side, guard, Role::Merged, merged.world);
        }
    }

    /// The call to go on with: for the new function, one of the old function's if possible.
    pub(super) fn follow_call(&mut self, run: &Run, invocation: Invocation) -> Invocation {
        if run.side == Side::Before {
            self.trail.calls.push((invocation.clone(), false));
            return invocation;
        }
        let calls = &mut self.trail.calls;
        let mut same = calls.iter_mut().filter(|(old, _)| old.call == invocation.call).peekable();
        if same.peek().is_some() {
            same.for_each(|(_, is_matched)| *is_matched = true);
            return invocation;
        }
        let terms = &mut self.solver.terms;
        let latest = calls.iter().rposition(|(_, is_matched)| *is_matched).unwrap_or(0);
        let mut candidates: Vec<usize> = (0..calls.len()).collect();
        candidates.retain(|&it| {
            let (old, is_matched) = &calls[it];
            // A pass may have copied a call into the arms of a branch.
            let is_used_up =
                *is_matched && (old.guard == invocation.guard || it + MOST_TWINS < latest);
            old.callee == invocation.callee
                && !is_used_up
                && terms.and(old.guard, invocation.guard) != Term::FALSE
        });
        candidates.sort_by_key(|&it| {
            (calls[it].1, calls[it].0.guard != invocation.guard, it.abs_diff(latest))
        });
        for (position, effort) in
            candidates.into_iter().zip([Effort::Need, Effort::Guess, Effort::Guess])
        {
            let old = self.trail.calls[position].0.clone();
            if self.repeats(run, &invocation, &old, effort) {
                self.trail.calls[position].1 = true;
                return old;
            }
        }
        invocation
    }
}
