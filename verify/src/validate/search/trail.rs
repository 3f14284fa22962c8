//! Keeps the new function in step with the old one.
//!
//! The old function runs ahead and leaves a trail of its terms. When the new one makes a term that is
//! not on the trail, a likely twin is looked for and, if it is proved equal, used instead. So each
//! change is proved by itself, and everything computed from it is identical again.

use super::loops::Flat;
use crate::validate::consult::Vicinities;
use crate::validate::samples::Samples;
use rustc_hash::{FxHashMap, FxHashSet};
use rxc::ir::{Def, Function, Op, Type, Value};
use rxkernel::Side;
use rxkernel::meaning::{Adviser, Invocation, Moment, Role};
use rxkernel::solver::{Effort, Solver};
use rxkernel::term::{Kind, Term, Terms};

/// How far from the last match a twin is looked for.
const WINDOW: usize = 1200;
const MOST_EDGES: usize = 4;
const MOST_TWINS: usize = 3;

struct Mark {
    role: Role,
    guard: Term,
    term: Term,
    is_matched: bool,
}

pub(in crate::validate) struct Trail<'a> {
    functions: [&'a Function; 2],
    /// Whether to spend z3's time on conditions that may be constant.
    pub is_suspicious: bool,
    /// The tests of a loop that only the old function may have, as after unrolling: the outcome
    /// that each is expected to have, and what that is worth.
    pub doubted: FxHashMap<Value, (bool, Effort)>,
    /// Whether the old function is only looking ahead, and leaves no trail.
    pub is_muted: bool,
    marks: Vec<Mark>,
    /// Where each term is among the marks. Entries may be out of date.
    positions: FxHashMap<Term, Vec<usize>>,
    last_match: usize,
    calls: Vec<(Invocation, bool)>,
    samples: Samples,
    vicinities: Vicinities,
    /// The operators that both functions have under one number.
    kept_values: FxHashSet<Value>,
    /// What the new function uses in place of values that it lacks.
    successors: FxHashMap<Value, Value>,
}

impl<'a> Trail<'a> {
    pub fn new([old, new]: [&Flat<'a>; 2], is_suspicious: bool) -> Self {
        let operator = |function: &Function, inst: Value| match function[inst] {
            Def::Op(op, _) => Some((inst, op)),
            _ => None,
        };
        let operators = |flat: &Flat| -> FxHashSet<_> {
            flat.function.insts().filter_map(|inst| operator(flat.function, inst)).collect()
        };
        let kept_values = operators(old).intersection(&operators(new)).map(|it| it.0).collect();
        let (doubted, is_muted, marks, positions, last_match, calls, samples, vicinities) =
            Default::default();
        let (functions, successors) =
            ([old.function, new.function], successors(old.function, new.function));
        Trail {
            functions,
            is_suspicious,
            doubted,
            is_muted,
            marks,
            positions,
            last_match,
            calls,
            samples,
            vicinities,
            kept_values,
            successors,
        }
    }

    /// The calls of the old function.
    pub fn calls(&self) -> impl Iterator<Item = &Invocation> {
        self.calls.iter().map(|it| &it.0)
    }

    /// For some of the old function's comparisons, the condition that it is made and only just holds.
    pub fn edges(&self, terms: &mut Terms) -> Vec<Term> {
        let mut found = Vec::new();
        for mark in self.marks.iter().filter(|it| matches!(it.role, Role::Branch(_))) {
            let atom = terms.top_atom(mark.term);
            let (&Kind::Op(op), &[a, b]) = (&terms[atom].kind, &terms[atom].args[..]) else {
                continue;
            };
            let a = terms.plus(a, i64::from(op != Op::Eq));
            let is_close = terms.equals(a, b);
            found.push((
                op != Op::Eq,
                terms.as_constant(b).is_none(),
                terms.and(mark.guard, is_close),
            ));
        }
        found.sort_by_key(|it| (it.0, it.1));
        found.into_iter().map(|it| it.2).take(MOST_EDGES).collect()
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

/// The boolean, or the constant that it is wherever `guard` holds.
fn settle(solver: &mut Solver, guard: Term, boolean: Term, effort: Effort) -> Term {
    let mut constants = [Term::TRUE, Term::FALSE].into_iter();
    constants.find(|&it| solver.equal(guard, boolean, it, effort)).unwrap_or(boolean)
}

impl Trail<'_> {
    /// For a term of the old function: the constant or the earlier value that a pass has put in its
    /// place, if that is equal.
    fn anticipate(&self, solver: &mut Solver, moment: &Moment, term: Term) -> Option<Term> {
        let ([old, new], guard) = (self.functions, moment.guard);
        match moment.role {
            Role::Value(inst) => {
                let successor =
                    self.successors.get(&inst).filter(|_| matches!(old[inst], Def::Op(..)));
                let simpler = successor.and_then(|&value| match new.as_constant(value) {
                    Some(_) if new.ty(value) == Type::Ptr => None,
                    Some(number) => Some(solver.terms.constant(new.ty(value), number)),
                    None => moment.values.get(&value).map(|it| it.bits),
                });
                let is_doubted = self.is_suspicious
                    && solver.terms.ty(term) == Type::Bool
                    && !self.kept_values.contains(&inst);
                let simpler = simpler.filter(|&it| solver.equal(guard, term, it, Effort::Guess));
                simpler.or_else(|| is_doubted.then(|| settle(solver, guard, term, Effort::Guess)))
            }
            Role::Branch(value) if let Some(&(stays, effort)) = self.doubted.get(&value) => {
                let outcome = if stays { Term::TRUE } else { Term::FALSE };
                solver.equal(guard, term, outcome, effort).then_some(outcome)
            }
            Role::Branch(value) => {
                let is_doubted = self.is_suspicious && !matches!(old[value], Def::Op(..));
                is_doubted.then(|| settle(solver, guard, term, Effort::Need))
            }
            _ => None,
        }
    }

    /// For a term of the new function: its twin, if it has one.
    fn follow(&mut self, solver: &mut Solver, guard: Term, role: Role, term: Term) -> Term {
        let is_boolean = solver.terms.ty(term) == Type::Bool;
        let opposite = is_boolean.then(|| solver.terms.not(term));
        if self.match_term(term) || opposite.is_some_and(|it| self.match_term(it)) {
            return term;
        }
        for (twin, used) in self.twins(&mut solver.terms, guard, role, term) {
            if solver.equal(guard, used, term, Effort::Guess) {
                self.match_term(twin);
                return used;
            }
        }
        if is_boolean && self.is_suspicious {
            settle(solver, guard, term, Effort::Guess)
        } else {
            term
        }
    }

    /// Marked terms, likeliest first, each with what would stand for `term`: itself or its opposite.
    fn twins(
        &mut self,
        terms: &mut Terms,
        guard: Term,
        role: Role,
        term: Term,
    ) -> Vec<(Term, Term)> {
        let Trail { marks, samples, last_match, .. } = self;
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
            if rank == 2 && matches!(role, Role::Branch(_)) {
                found.push((rank, distance + 1, mark.term, true));
            }
        }
        found.sort_unstable();
        let mut twins = Vec::new();
        for (rank, _, twin, is_opposite) in found {
            let is_weak = rank >= 2 || !is_telling;
            if twins.len() == MOST_TWINS
                || is_weak && !self.vicinities.are_related(terms, twin, term)
            {
                continue;
            }
            let pair = (twin, if is_opposite { terms.not(twin) } else { twin });
            if !twins.contains(&pair) {
                twins.push(pair);
            }
        }
        twins
    }
}

impl Adviser for Trail<'_> {
    fn replacement(&mut self, solver: &mut Solver, moment: &Moment, term: Term) -> Term {
        if self.is_muted || solver.terms.as_constant(term).is_some() {
            return term;
        }
        // Any branch may be the twin of any other.
        let role = if let Role::Branch(_) = moment.role {
            Role::Branch(Value::new(0))
        } else {
            moment.role
        };
        if moment.side == Side::After {
            return self.follow(solver, moment.guard, role, term);
        }
        let term = self.anticipate(solver, moment, term).unwrap_or(term);
        if solver.terms.as_constant(term).is_none() {
            self.positions.entry(term).or_default().push(self.marks.len());
            self.marks.push(Mark { role, guard: moment.guard, term, is_matched: false });
        }
        term
    }

    fn precedents(
        &mut self,
        solver: &mut Solver,
        side: Side,
        call: &Invocation,
    ) -> Vec<(Invocation, Effort)> {
        let calls = &self.calls;
        if side == Side::Before || calls.iter().any(|(old, _)| old.term() == call.term()) {
            return Vec::new();
        }
        let latest = calls.iter().rposition(|(_, is_matched)| *is_matched).unwrap_or(0);
        let mut candidates: Vec<usize> = (0..calls.len()).collect();
        candidates.retain(|&it| {
            let (old, is_matched) = &calls[it];
            // A pass may have copied a call into the arms of a branch.
            let is_used_up =
                *is_matched && (old.guard() == call.guard() || it + MOST_TWINS < latest);
            old.callee() == call.callee()
                && !is_used_up
                && solver.terms.and(old.guard(), call.guard()) != Term::FALSE
        });
        candidates.sort_by_key(|&it| {
            (calls[it].1, calls[it].0.guard() != call.guard(), it.abs_diff(latest))
        });
        candidates
            .into_iter()
            .map(|it| calls[it].0.clone())
            .zip([Effort::Need, Effort::Guess, Effort::Guess])
            .collect()
    }

    fn called(&mut self, side: Side, call: &Invocation) {
        if side == Side::After {
            self.calls
                .iter_mut()
                .for_each(|(old, is_matched)| *is_matched |= old.term() == call.term());
        } else if !self.is_muted {
            self.calls.push((call.clone(), false));
        }
    }
}
