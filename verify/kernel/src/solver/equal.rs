//! Shows two terms equal by finding the smallest parts in which they differ.

use super::{Effort, Question, Solver};
use crate::term::{Kind, MEMORY, Term, odd_inverse};
use rxc::ir::Type;

/// What one question may still spend on its parts.
struct Allowance {
    effort: Effort,
    steps: u32,
    queries: u32,
}

impl Solver<'_> {
    /// Whether `a` and `b` are equal wherever `guard` holds.
    pub fn equal(&mut self, guard: Term, a: Term, b: Term, effort: Effort) -> bool {
        if self.terms.ty(a) != self.terms.ty(b) {
            return false;
        }
        self.failures.clear();
        let (steps, queries) = match effort {
            Effort::Glance => (40, 0),
            Effort::Guess => (100, 4),
            Effort::Need => (400, 16),
            Effort::Must => (2000, 64),
        };
        let mut allowance = Allowance { effort: effort.min(Effort::Need), steps, queries };
        self.compare(guard, [a, b], &mut allowance, Some(effort))
    }

    /// `whole` is the effort for the question itself, and `None` for a part of it.
    fn compare(
        &mut self,
        guard: Term,
        pair: [Term; 2],
        allowance: &mut Allowance,
        whole: Option<Effort>,
    ) -> bool {
        if pair[0] == pair[1] || guard == Term::FALSE {
            return true;
        }
        if self.terms.ty(pair[0]) == Type::Bool {
            let agree = self.terms.equals(pair[0], pair[1]);
            if self.is_known(guard, agree) {
                return true;
            }
        }
        let [a, b] = pair.map(|term| self.narrow(guard, term));
        let key = [a.min(b), a.max(b)];
        let mut earlier = self.equal_under.get(&key).into_iter().flatten().rev().take(8);
        if a == b || earlier.any(|&wider| self.terms.entails(guard, wider)) {
            return true;
        }
        if self.terms.ty(a) == MEMORY
            || allowance.steps == 0
            || !self.failures.insert([guard, a, b])
        {
            return false;
        }
        allowance.steps -= 1;
        let [left, right] = self.cancel(a, b);
        let is_equal = self.terms.are_rearranged([left, right])
            || self.compare_parts(guard, [left, right], allowance)
            || {
                let may_ask = allowance.queries > 0 || whole.is_some_and(|it| it > Effort::Glance);
                allowance.queries = allowance.queries.saturating_sub(1);
                may_ask
                    && self.ask(Question { guard, left, right }, whole.unwrap_or(allowance.effort))
            };
        if is_equal {
            self.equalities.push(key);
            self.equal_under.entry(key).or_default().push(guard);
        }
        is_equal
    }

    /// The term without the choices that the guard has made.
    pub fn narrow(&mut self, guard: Term, mut term: Term) -> Term {
        if self.terms.ty(term) == Type::Bool {
            return self.terms.given(term, guard);
        }
        while let Some([condition, yes, no]) = self.terms.as_select(term) {
            term = match self.terms.given(condition, guard) {
                Term::TRUE => yes,
                Term::FALSE => no,
                _ => break,
            };
        }
        term
    }

    /// Two terms that are equal exactly if these are: without common addends or a common odd factor.
    fn cancel(&mut self, a: Term, b: Term) -> [Term; 2] {
        let ty = self.terms.ty(a);
        let sides = [a, b].map(|term| self.terms.addends(term));
        let is_sum = |term: Term| matches!(self.terms[term].kind, Kind::Sum(_));
        if !is_sum(a) && !is_sum(b) {
            return [a, b];
        }
        let own = [0, 1].map(|side| {
            let atoms = sides[side].0.iter().copied();
            atoms.filter(|it| !sides[1 - side].0.contains(it)).collect::<Vec<_>>()
        });
        let factors = || own.iter().flatten().map(|&(_, factor)| factor);
        let weight = |scale: i64| -> u32 {
            factors().map(|it| ty.wrap(it.wrapping_mul(scale)).unsigned_abs().ilog2()).sum()
        };
        let scales = factors().take(4).map(|factor| odd_inverse(factor >> factor.trailing_zeros()));
        let scale = std::iter::once(1).chain(scales).min_by_key(|&it| weight(it)).unwrap_or(1);
        let common = if own[0].len() == 1 { sides[0].1 } else { sides[1].1 };
        [0, 1].map(|side| {
            let sum = self.terms.sum(ty, own[side].clone(), sides[side].1.wrapping_sub(common));
            self.terms.times(sum, scale)
        })
    }

    fn compare_parts(&mut self, guard: Term, [a, b]: [Term; 2], allowance: &mut Allowance) -> bool {
        if a == b {
            return true;
        }
        if let Some(pairs) = self.corresponding_parts(a, b) {
            return pairs.into_iter().all(|pair| self.compare(guard, pair, allowance, None));
        }
        let choice = [a.max(b), a.min(b)].into_iter().find_map(|term| self.terms.as_select(term));
        choice.is_some_and(|[condition, ..]| {
            let cases = [self.terms.and(guard, condition), self.terms.and_not(guard, condition)];
            cases.into_iter().all(|case| self.compare(case, [a, b], allowance, None))
        })
    }

    /// Pairs whose equality is enough, if the two terms have one form.
    fn corresponding_parts(&self, a: Term, b: Term) -> Option<Vec<[Term; 2]>> {
        let (left, right) = (&self.terms[a], &self.terms[b]);
        if let (Kind::Sum(_), Kind::Sum(_)) = (&left.kind, &right.kind) {
            let [(mut left, left_number), (mut right, right_number)] =
                [a, b].map(|term| self.terms.addends(term));
            [&mut left, &mut right]
                .into_iter()
                .for_each(|it| it.sort_by_key(|&(_, factor)| factor));
            let is_alike = left.iter().map(|it| it.1).eq(right.iter().map(|it| it.1));
            let pairs = left.iter().zip(&right).map(|(a, b)| [a.0, b.0]);
            return (is_alike && left_number == right_number).then(|| pairs.collect());
        }
        let mut others = right.args.clone();
        match (&left.kind, &left.args[..], &right.args[..]) {
            _ if (&left.kind, left.args.len()) != (&right.kind, others.len()) => return None,
            (_, [], _) => return None,
            (Kind::Select, [_, first @ ..], [_, second @ ..]) if first != second => return None,
            (Kind::Op(op), [w, x], [y, z]) if op.is_commutative() && (w == z || x == y) => {
                others.reverse();
            }
            _ => {}
        }
        let pairs: Vec<[Term; 2]> = left.args.iter().zip(others).map(|(&a, b)| [a, b]).collect();
        pairs.iter().all(|&[a, b]| self.terms.ty(a) == self.terms.ty(b)).then_some(pairs)
    }
}
