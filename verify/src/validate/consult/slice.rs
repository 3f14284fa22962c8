//! Chooses the part of the terms and facts that z3 sees.

use rustc_hash::{FxHashMap, FxHashSet};
use rxc::ir::Op;
use rxkernel::solver::{Fact, Inquiry, Question, Slice};
use rxkernel::term::{Kind, MEMORY, Opaque, Term, Terms};
use std::rc::Rc;

/// No slice has more terms, apart from those that choose a constant from a table.
pub(super) const MOST_TERMS: usize = 4000;
/// A fact with more atoms brings none of them in.
const MOST_FACT_ATOMS: usize = 12;
/// A fact bears on the terms that lie up to this far below its atoms.
const VICINITY: u32 = 3;
/// Only the widest slices open a longer sum that the question itself does not need.
const MOST_CONTEXT_ADDENDS: usize = 5;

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
    /// Whether products and quotients are opened even in the context.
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

/// A slice in the making.
#[derive(Default)]
struct Draft {
    /// How many levels are open from each term down.
    depths: FxHashMap<Term, u32>,
    opened: FxHashSet<Term>,
    /// How many of the terms are constants, or choose by a comparison with one.
    tabular: usize,
}

impl Draft {
    /// `None` if it is too large.
    fn finish(self) -> Option<Slice> {
        (!self.is_too_large())
            .then(|| Slice { kept: self.depths.into_keys().collect(), opened: self.opened })
    }

    fn is_too_large(&self) -> bool {
        self.depths.len() - self.tabular > MOST_TERMS
    }

    /// Adds a term, opening as many levels as `limit` leaves of `depth` at each.
    fn add(&mut self, terms: &Terms, term: Term, depth: u32, limit: &impl Fn(Term, u32) -> u32) {
        let depth = limit(term, depth);
        if self.depths.get(&term).is_some_and(|&had| had >= depth) || self.is_too_large() {
            return;
        }
        let node = &terms[term];
        let is_bound = |it: Term| {
            terms[it].kind == Kind::Op(Op::Ult) && terms.as_constant(terms[it].args[1]).is_some()
        };
        let is_tabular = terms.as_constant(term).is_some()
            || is_bound(term)
            || terms.as_select(term).is_some_and(|it| is_bound(it[0]));
        self.tabular += usize::from(self.depths.insert(term, depth).is_none() && is_tabular);
        let below = if node.kind == Kind::Decide { Some(depth) } else { depth.checked_sub(1) };
        let Some(below) = below.filter(|_| !node.args.is_empty()) else { return };
        self.opened.insert(term);
        for &arg in node.args.iter().filter(|&&arg| terms.ty(arg) != MEMORY) {
            self.add(terms, arg, below, limit);
        }
    }

    fn around(terms: &Terms, term: Term, depth: u32) -> Draft {
        let mut slice = Draft::default();
        slice.add(terms, term, depth, &|_, depth| depth);
        slice
    }

    fn add_condition(&mut self, terms: &Terms, term: Term, reach: &Reach) {
        self.add(terms, term, reach.plain, &|term, depth| in_context(terms, term, depth, reach));
    }

    fn add_sides(&mut self, terms: &Terms, sides: [Term; 2], reach: &Reach) {
        if sides.iter().any(|&side| terms.as_constant(side).is_some()) {
            let limit = |term, depth| match terms[term].kind {
                Kind::Op(_) | Kind::Sum(_) if reach.rounds != 1 && depth + 1 >= reach.plain => {
                    depth
                }
                _ => in_context(terms, term, depth, reach),
            };
            return sides.into_iter().for_each(|side| self.add(terms, side, reach.plain, &limit));
        }
        let cones = sides.map(|side| Draft::around(terms, side, reach.own));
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
        // Any two calls that are opened must be compared, and each leads to those before it.
        Kind::Apply(Opaque::Call(_) | Opaque::Result(..)) => return 0,
        _ => false,
    };
    if is_costly && !reach.opens_all { 0 } else { depth }
}

/// That a cell is intact seldom says anything of a number, and brings in every store before it.
fn tells_of_cells(terms: &Terms, term: Term) -> bool {
    matches!(terms[term].kind, Kind::Sealed | Kind::Apply(Opaque::Intact(_)))
}

/// The terms just below each term.
#[derive(Default)]
pub(in crate::validate) struct Vicinities(FxHashMap<Term, Rc<[Term]>>);

impl Vicinities {
    /// With the positions of the facts that bear on it. `None` if it is too large.
    pub(super) fn slice(
        &mut self,
        inquiry: &mut Inquiry,
        reach: &Reach,
    ) -> Option<(Slice, Vec<usize>)> {
        let (Question { guard, left, right }, known) = (inquiry.question(), inquiry.facts());
        let (terms, mut slice) = (&mut *inquiry.terms, Draft::default());
        slice.add_sides(terms, [left, right], reach);
        let path = terms.atoms(guard);
        let is_about_path = [left, right].iter().all(|&it| terms.as_constant(it).is_some());
        let latest = 2 * (reach.rounds as usize + usize::from(is_about_path)).saturating_sub(1);
        for &atom in path.iter().rev().take(latest + 2 * usize::from(is_about_path)) {
            slice.add_condition(terms, atom, reach);
        }
        let on_path = path.iter().map(|&condition| Fact { guard: Term::FALSE, condition });
        let mut conditions: Vec<Fact> = known.iter().copied().chain(on_path).collect();
        let mut facts = Vec::new();
        let is_about_numbers =
            !reach.opens_all && !slice.depths.keys().any(|&it| tells_of_cells(terms, it));
        for _ in 0..reach.rounds {
            let mut room = reach.conditions;
            for position in self.by_relevance(terms, &conditions, &slice) {
                let fact = conditions[position];
                if is_about_numbers
                    && self.of(terms, fact.condition).iter().any(|&it| tells_of_cells(terms, it))
                {
                    continue;
                }
                conditions[position].condition = Term::TRUE;
                let stated = terms.implication(fact.guard, fact.condition);
                let stated = terms.given(stated, guard);
                if position >= known.len() {
                    slice.add_condition(terms, fact.condition, reach);
                } else if stated == Term::TRUE {
                    continue;
                } else {
                    let is_short = terms.atoms(stated).len() <= MOST_FACT_ATOMS;
                    is_short.then(|| slice.add_condition(terms, stated, reach));
                    facts.push(position);
                }
                room -= 1;
                if room == 0 {
                    break;
                }
            }
        }
        Some((slice.finish()?, facts))
    }

    /// The positions of the conditions that share a term with the slice. The newer that term, the
    /// more particular it is to the question, and the earlier the condition comes.
    fn by_relevance(&mut self, terms: &Terms, conditions: &[Fact], slice: &Draft) -> Vec<usize> {
        let mut ranked = Vec::new();
        for (position, fact) in conditions.iter().enumerate() {
            let vicinity = self.of(terms, fact.condition);
            let shared = vicinity.iter().find(|term| slice.depths.contains_key(term));
            ranked.extend(shared.map(|&term| (term, position)));
        }
        ranked.sort_unstable();
        ranked.into_iter().rev().map(|(_, position)| position).collect()
    }

    /// Whether two terms are made of something in common.
    pub fn are_related(&mut self, terms: &Terms, a: Term, b: Term) -> bool {
        let near = self.of(terms, a);
        self.of(terms, b).iter().any(|term| near.contains(term))
    }

    /// The terms near the top of a term that are not constant, newest first.
    fn of(&mut self, terms: &Terms, root: Term) -> Rc<[Term]> {
        let find = || {
            // Through the world, each input would lead to the conditions of all earlier code.
            let is_result = |it: Term| matches!(terms[it].kind, Kind::Apply(Opaque::Result(..)));
            let mut around = Draft::default();
            around.add(terms, root, VICINITY, &|it, depth| if is_result(it) { 0 } else { depth });
            let mut near: Vec<Term> = around.depths.into_keys().collect();
            near.retain(|&term| !matches!(terms[term].kind, Kind::Const(_) | Kind::Decide));
            near.sort_unstable_by(|a, b| b.cmp(a));
            near.into()
        };
        self.0.entry(root).or_insert_with(find).clone()
    }
}

/// All that the booleans are made of, unless that is too much.
pub(super) fn whole(terms: &Terms, booleans: &[Term]) -> Option<Slice> {
    let mut slice = Draft::default();
    booleans.iter().for_each(|&it| slice.add(terms, it, 1, &|_, _| 1));
    slice.finish()
}
