//! Chooses the part of the terms and facts that z3 sees.
//!
//! A term that is in a slice but not opened stands for any value, and a fact may be left out or
//! weakened. Both only make the claim harder, so no choice made here can make a proof wrong.

use super::{Fact, Solver};
use crate::validate::term::{Kind, MEMORY, Opaque, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};
use rxc::ir::Op;
use std::rc::Rc;

/// No slice has more terms.
const MOST_TERMS: usize = 4000;
/// A fact with more atoms brings none of them in.
const MOST_FACT_ATOMS: usize = 12;
/// A fact bears on the terms that lie up to this far below its atoms.
const VICINITY: u32 = 3;
/// Only the widest slices open a longer sum that the question itself does not need.
const MOST_CONTEXT_ADDENDS: usize = 5;

/// Are the two equal wherever the guard holds?
#[derive(Clone, Copy)]
pub(super) struct Question {
    pub guard: Term,
    pub left: Term,
    pub right: Term,
}

/// How far a slice goes.
pub(super) struct Reach {
    /// Levels opened in the terms that only one side of an equation has.
    own: u32,
    /// Levels opened below the terms that both have.
    shared: u32,
    /// Levels opened in a condition.
    plain: u32,
    /// How often the conditions that bear on the slice are added to it, and how many.
    pub rounds: u32,
    conditions: usize,
    /// Whether products, quotients and calls are opened even in the context.
    opens_all: bool,
}

impl Reach {
    pub const LADDER: [Reach; 4] = [
        Reach { own: 9, shared: 0, plain: 3, rounds: 0, conditions: 0, opens_all: false },
        Reach { own: 9, shared: 2, plain: 4, rounds: 1, conditions: 12, opens_all: false },
        Reach { own: 12, shared: 5, plain: 7, rounds: 2, conditions: 24, opens_all: false },
        Reach { own: 40, shared: 14, plain: 14, rounds: 3, conditions: 64, opens_all: true },
    ];
}

/// Terms, and a claim about them.
#[derive(Default)]
pub(super) struct Slice {
    /// How many levels are open from each term down.
    depths: FxHashMap<Term, u32>,
    pub opened: FxHashSet<Term>,
    pub assumptions: Vec<Term>,
    /// The two sides of the conclusion. Without them it is `false`.
    pub sides: Option<[Term; 2]>,
}

impl Slice {
    pub fn terms(&self) -> impl Iterator<Item = Term> {
        self.depths.keys().copied()
    }

    /// Adds a term, opening as many levels as `limit` leaves of `depth` at each.
    fn add(&mut self, terms: &Terms, term: Term, depth: u32, limit: &impl Fn(Term, u32) -> u32) {
        let depth = limit(term, depth);
        if self.depths.get(&term).is_some_and(|&had| had >= depth) || self.depths.len() > MOST_TERMS
        {
            return;
        }
        self.depths.insert(term, depth);
        let node = &terms[term];
        let below = if node.kind == Kind::Decide { Some(depth) } else { depth.checked_sub(1) };
        let Some(below) = below.filter(|_| !node.args.is_empty()) else { return };
        self.opened.insert(term);
        for &arg in node.args.iter().filter(|&&arg| terms.ty(arg) != MEMORY) {
            self.add(terms, arg, below, limit);
        }
    }

    fn around(terms: &Terms, term: Term, depth: u32) -> Slice {
        let mut slice = Slice::default();
        slice.add(terms, term, depth, &|_, depth| depth);
        slice
    }

    fn add_condition(&mut self, terms: &Terms, term: Term, reach: &Reach) {
        self.add(terms, term, reach.plain, &|term, depth| in_context(terms, term, depth, reach));
    }

    fn add_sides(&mut self, terms: &Terms, sides: [Term; 2], reach: &Reach) {
        self.sides = Some(sides);
        if sides.iter().any(|&side| terms.as_constant(side).is_some()) {
            let limit = |term, depth| match terms[term].kind {
                Kind::Op(_) | Kind::Sum(_) if reach.rounds != 1 && depth + 1 >= reach.plain => {
                    depth
                }
                _ => in_context(terms, term, depth, reach),
            };
            return sides.into_iter().for_each(|side| self.add(terms, side, reach.plain, &limit));
        }
        let cones = sides.map(|side| Slice::around(terms, side, reach.own));
        let limit = |term: Term, depth: u32| {
            if cones.iter().all(|cone| cone.depths.contains_key(&term)) {
                in_context(terms, term, depth.min(reach.shared), reach)
            } else if matches!(terms[term].kind, Kind::Apply(Opaque::Call(_))) && !reach.opens_all {
                depth.min(VICINITY)
            } else {
                depth
            }
        };
        sides.into_iter().for_each(|side| self.add(terms, side, reach.own, &limit));
    }
}

/// `depth`, or 0 for a term that would cost z3 more than it is likely to tell.
fn in_context(terms: &Terms, term: Term, depth: u32, reach: &Reach) -> u32 {
    let node = &terms[term];
    let is_costly = match node.kind {
        Kind::Op(op) => op.is_division() || matches!(op, Op::Mul | Op::Smulh | Op::Umulh),
        Kind::Sum(_) => node.args.len() > MOST_CONTEXT_ADDENDS,
        Kind::Apply(Opaque::Call(_) | Opaque::Result(..)) => true,
        _ => false,
    };
    if is_costly && !reach.opens_all { 0 } else { depth }
}

impl Solver<'_> {
    /// `None` if it is too large.
    pub(super) fn slice(&mut self, question: Question, reach: &Reach) -> Option<Slice> {
        let Question { guard, left, right } = question;
        let mut slice = Slice::default();
        slice.add_sides(&self.terms, [left, right], reach);
        let path = self.terms.atoms(guard);
        let is_about_path = [left, right].iter().all(|&it| self.terms.as_constant(it).is_some());
        let latest = 2 * (reach.rounds as usize + usize::from(is_about_path)).saturating_sub(1);
        for &atom in path.iter().rev().take(latest + 2 * usize::from(is_about_path)) {
            slice.add_condition(&self.terms, atom, reach);
        }
        let mut conditions: Vec<Fact> = self.facts.clone();
        conditions.extend(path.iter().map(|&condition| Fact { guard: Term::FALSE, condition }));
        let mut facts = Vec::new();
        for _ in 0..reach.rounds {
            let mut room = reach.conditions;
            for position in self.by_relevance(&conditions, &slice) {
                let fact = conditions[position];
                conditions[position].condition = Term::TRUE;
                let stated = self.terms.implication(fact.guard, fact.condition);
                let stated = self.terms.given(stated, guard);
                if fact.guard == Term::FALSE {
                    slice.add_condition(&self.terms, fact.condition, reach);
                } else if stated == Term::TRUE {
                    continue;
                } else {
                    let is_short = self.terms.atoms(stated).len() <= MOST_FACT_ATOMS;
                    is_short.then(|| slice.add_condition(&self.terms, stated, reach));
                    facts.push(stated);
                }
                room -= 1;
                if room == 0 {
                    break;
                }
            }
        }
        let mut done = FxHashMap::default();
        for boolean in std::iter::once(guard).chain(facts) {
            let keeps = |atom| slice.depths.contains_key(&atom);
            let weaker = self.terms.project(boolean, &keeps, &mut done);
            if weaker != Term::TRUE && !slice.assumptions.contains(&weaker) {
                slice.add(&self.terms, weaker, 0, &|_, depth| depth);
                slice.assumptions.push(weaker);
            }
        }
        (slice.depths.len() <= MOST_TERMS).then_some(slice)
    }

    /// The positions of the conditions that share a term with the slice. The newer that term, the
    /// more particular it is to the question, and the earlier the condition comes.
    fn by_relevance(&mut self, conditions: &[Fact], slice: &Slice) -> Vec<usize> {
        let mut ranked = Vec::new();
        for (position, fact) in conditions.iter().enumerate() {
            let vicinity = self.vicinity(fact.condition);
            let shared = vicinity.iter().find(|term| slice.depths.contains_key(term));
            ranked.extend(shared.map(|&term| (term, position)));
        }
        ranked.sort_unstable();
        ranked.into_iter().rev().map(|(_, position)| position).collect()
    }

    /// Whether two terms are made of something in common.
    pub fn are_related(&mut self, a: Term, b: Term) -> bool {
        let near = self.vicinity(a);
        self.vicinity(b).iter().any(|term| near.contains(term))
    }

    /// The terms near the top of a term that are not constant, newest first.
    fn vicinity(&mut self, root: Term) -> Rc<[Term]> {
        let terms = &self.terms;
        let find = || {
            let mut near: Vec<Term> = Slice::around(terms, root, VICINITY).terms().collect();
            near.retain(|&term| !matches!(terms[term].kind, Kind::Const(_) | Kind::Decide));
            near.sort_unstable_by(|a, b| b.cmp(a));
            near.into()
        };
        self.vicinities.entry(root).or_insert_with(find).clone()
    }

    /// The claim, with nothing left out, that the booleans are never all true.
    pub(super) fn whole(&self, booleans: &[Term]) -> Option<Slice> {
        let mut slice = Slice { assumptions: booleans.to_vec(), ..Slice::default() };
        booleans.iter().for_each(|&it| slice.add(&self.terms, it, 1, &|_, _| 1));
        (slice.depths.len() <= MOST_TERMS).then_some(slice)
    }
}
