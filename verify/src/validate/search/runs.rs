//! Runs the first laps of the loops on sample values, and guesses from what they do: how many laps of
//! one stand for a lap of the other, and what a variable equals.
//!
//! The runs ignore the loops' tests, and nothing here is believed: a guess only spares the kernel
//! the wrong ones.

use super::guess::{Guess, Rule};
use super::invariants::{is_lonely, subterms};
use super::plans::MOST_LAPS;
use super::survey::Place;
use crate::validate::samples::Samples;
use rustc_hash::FxHashSet;
use rxc::ir::{Op, Type};
use rxkernel::term::{Images, Kind, MEMORY, Opaque, Term, Terms, odd_inverse};

/// A loop with more terms is not run.
const MOST_TERMS: usize = 600;
const FITTED_LAPS: usize = 8;
const MOST_DEGREE: usize = 4;
const MOST_COLUMNS: usize = 48;

/// The variables and the count at the start of each lap.
struct Runs<'g> {
    guess: &'g Guess,
    laps: Vec<Images>,
    samples: Samples,
}

impl<'g> Runs<'g> {
    fn new(terms: &mut Terms, guess: &'g Guess, laps: usize) -> Option<Self> {
        let size = |lane| subterms(terms, guess, lane).len();
        if size(0) + size(1) > MOST_TERMS {
            return None;
        }
        let mut all: Vec<Images> =
            vec![guess.variables.iter().map(|it| (it.symbol, it.first)).collect()];
        for lap in 0..=laps {
            let count = terms.constant(terms.ty(guess.count), lap as i64);
            all[lap].insert(guess.count, count);
            let next = guess
                .variables
                .iter()
                .map(|it| (it.symbol, guess.substitute(terms, it.next, &mut all[lap])));
            let next = next.collect();
            all.extend((lap < laps).then_some(next));
        }
        Some(Runs { guess, laps: all, samples: Samples::default() })
    }

    fn signature(&mut self, terms: &mut Terms, term: Term, lap: usize) -> u64 {
        let value = self.guess.substitute(terms, term, &mut self.laps[lap]);
        self.samples.signature(terms, value)
    }

    /// The values of a term in each lap of each sample.
    fn column(&mut self, terms: &mut Terms, term: Term) -> Vec<i64> {
        let values = self.laps.iter_mut().map(|lap| self.guess.substitute(terms, term, lap));
        Vec::from_iter(values).into_iter().flat_map(|it| self.samples.of(terms, it)).collect()
    }

    /// What one loop has come to after some laps: its variables that are no counters, and the
    /// offsets that it has used.
    fn footprint(&mut self, terms: &mut Terms, lane: usize, laps: usize) -> [FxHashSet<u64>; 2] {
        let (guess, mut found) = (self.guess, <[FxHashSet<u64>; 2]>::default());
        for variable in
            guess.variables.iter().filter(|it| it.lane == lane && matches!(it.rule, Rule::Like(_)))
        {
            found[0].insert(self.signature(terms, variable.symbol, laps));
        }
        for &offset in &guess.surveys[lane].offsets {
            if !terms.predates(offset, guess.surveys[lane].epochs[0]) {
                found[1].extend((0..laps).map(|lap| self.signature(terms, offset, lap)));
            }
        }
        found
    }
}

/// How many laps of each loop cover the same ground, if the runs show it.
pub(super) fn pace(terms: &mut Terms, guess: &Guess) -> Option<[u32; 2]> {
    let mut runs = Runs::new(terms, guess, MOST_LAPS as usize)?;
    let mut best = (0, None);
    for laps in (1..=MOST_LAPS).flat_map(|it| [[it, 1], [1, it]]).skip(1) {
        let [old, new] = [0, 1].map(|lane| runs.footprint(terms, lane, laps[lane] as usize));
        let score = old[0].intersection(&new[0]).count()
            + 3 * usize::from(!old[1].is_empty() && old[1] == new[1]);
        if score > best.0 {
            best = (score, Some(laps));
        }
    }
    best.1
}

/// Parts the variables that start alike and come apart in the runs, if each still has a like in the
/// other loop then. That spares the kernel a lap that would fail.
pub(super) fn separate(terms: &mut Terms, guess: &mut Guess) {
    let members = |leader| {
        Vec::from_iter(
            (0..guess.variables.len()).filter(|&it| guess.variables[it].rule == Rule::Like(leader)),
        )
    };
    let crowds = Vec::from_iter((0..guess.variables.len()).map(members).filter(|it| it.len() > 3));
    let Some(mut runs) = crowds.first().and_then(|_| Runs::new(terms, guess, 2)) else { return };
    let mut rules = Vec::new();
    for crowd in crowds {
        let columns =
            Vec::from_iter(crowd.iter().map(|&it| runs.column(terms, guess.variables[it].symbol)));
        let likes = |nth: usize| {
            Vec::from_iter(
                crowd.iter().zip(&columns).filter(|it| *it.1 == columns[nth]).map(|it| *it.0),
            )
        };
        let groups = Vec::from_iter((0..crowd.len()).map(likes));
        if groups.iter().all(|group| {
            (0..2).all(|lane| group.iter().any(|&it| guess.variables[it].lane == lane))
        }) {
            rules.extend(crowd.into_iter().zip(groups.into_iter().map(|it| Rule::Like(it[0]))));
        }
    }
    rules.into_iter().for_each(|(nth, rule)| guess.variables[nth].rule = rule);
}

/// Gives a formula to each variable without a like that the runs show one for: a polynomial of the
/// count, a linear combination of other variables and of what the other loop computes, or all
/// the other loop's variables under one operator.
pub(super) fn add_formulas(terms: &mut Terms, guess: &mut Guess) {
    let lonely: Vec<usize> =
        (0..guess.variables.len()).filter(|&it| is_lonely(terms, guess, it)).collect();
    let is_number = |terms: &Terms, nth: usize| {
        guess.variables[nth].place != Place::World && terms.ty(guess.variables[nth].symbol).is_int()
    };
    let Some(mut runs) = lonely.first().and_then(|_| Runs::new(terms, guess, FITTED_LAPS)) else {
        return;
    };
    let mut free: Vec<usize> = (0..guess.variables.len())
        .filter(|&it| is_number(terms, it) && guess.variables[it].formula.is_none())
        .collect();
    free.retain(|&it| matches!(guess.variables[it].rule, Rule::Like(_)));
    let (mut found, mut used) = (Vec::new(), Vec::new());
    for &nth in lonely.iter().rev() {
        let own = guess.variables[nth];
        if !free.contains(&nth) || used.contains(&own.symbol) {
            continue;
        }
        let (ty, target) = (terms.ty(own.symbol), runs.column(terms, own.symbol));
        let mut others: Vec<_> = free
            .iter()
            .map(|&it| guess.variables[it])
            .filter(|it| it.symbol != own.symbol && terms.ty(it.symbol) == ty)
            .collect();
        let has_twin = |it: &super::guess::Variable| {
            it.lane != own.lane && it.rule == own.rule && runs.column(terms, it.symbol) == target
        };
        if others.iter().any(has_twin) {
            continue;
        }
        others.sort_by_key(|it| it.lane == own.lane);
        let mut basis = powers(terms, guess, ty);
        basis.extend(others.iter().map(|it| it.symbol));
        let mut computed =
            if guess.surveys[1].onward.is_some() { subterms(terms, guess, 0) } else { Vec::new() };
        computed.retain(|&it| {
            own.lane == 1
                && terms.ty(it) == ty
                && matches!(terms[it].kind, Kind::Op(_) | Kind::Apply(Opaque::Holds(..)))
        });
        basis.extend(computed);
        basis.truncate(MOST_COLUMNS);
        let columns: Vec<Vec<i64>> = basis.iter().map(|&it| runs.column(terms, it)).collect();
        let linear = fit(ty, &columns, target.clone())
            .map(|factors| terms.sum(ty, basis.iter().copied().zip(factors), 0));
        others.retain(|it| it.rule == own.rule);
        let formula = linear.or_else(|| {
            let folded = others
                .iter()
                .map(|it| it.symbol)
                .reduce(|a, b| terms.operate(Op::Xor, ty, &[a, b]));
            folded.filter(|&it| runs.column(terms, it) == target)
        });
        if let Some(formula) = formula {
            free.retain(|&it| it != nth);
            used.extend(terms.cone([formula], |it| terms.ty(it) == MEMORY));
            found.push((nth, formula));
        }
    }
    for (nth, formula) in found {
        // Those that the formula tells apart from it are not alike, though they start so.
        let (rule, parts) = (guess.variables[nth].rule, terms.cone([formula], |_| false));
        for (position, variable) in guess.variables.iter_mut().enumerate() {
            if position == nth || variable.rule == rule && parts.contains(&variable.symbol) {
                variable.rule = Rule::Like(position);
            }
        }
        guess.try_formula(terms, nth, formula);
    }
}

/// Powers of the count, and their products with what the loops start from or step by.
fn powers(terms: &mut Terms, guess: &Guess, ty: Type) -> Vec<Term> {
    let count = match terms.ty(guess.count) {
        own if own == ty => guess.count,
        Type::I64 => terms.operate(Op::Trunc, ty, &[guess.count]),
        _ => terms.operate(Op::Zext, ty, &[guess.count]),
    };
    let mut factors = vec![terms.constant(ty, 1)];
    for variable in
        guess.variables.iter().filter(|it| terms.ty(it.symbol) == ty && it.place != Place::World)
    {
        for (atom, _) in
            [variable.first, variable.next].into_iter().flat_map(|it| terms.addends(it).0)
        {
            if terms.predates(atom, guess.surveys[0].epochs[0]) && !factors.contains(&atom) {
                factors.push(atom);
            }
        }
    }
    factors.truncate(5);
    let mut all = factors.clone();
    for _ in 0..MOST_DEGREE {
        factors.iter_mut().for_each(|it| *it = terms.operate(Op::Mul, ty, &[*it, count]));
        all.extend(&factors);
    }
    all
}

/// Factors with which the columns add up to the target, modulo the width. Earlier columns are
/// preferred. It is Gaussian elimination on the entries with the fewest trailing zeros.
fn fit(ty: Type, columns: &[Vec<i64>], target: Vec<i64>) -> Option<Vec<i64>> {
    let rows = target.len();
    // Each vector goes on with the factors of the columns that it is made of.
    let factors = |nth: usize| (0..columns.len()).map(move |it| i64::from(it == nth));
    let vectors = columns.iter().chain([&target]).enumerate();
    let mut vectors: Vec<Vec<i64>> =
        vectors.map(|(nth, it)| it.iter().copied().chain(factors(nth)).collect()).collect();
    loop {
        let entries = (0..vectors.len() - 1).flat_map(|nth| (0..rows).map(move |row| (nth, row)));
        let entries = entries.map(|(nth, row)| (vectors[nth][row].trailing_zeros(), nth, row));
        let Some((zeros, nth, row)) = entries.min().filter(|it| it.0 < ty.bits()) else { break };
        let pivot = vectors.remove(nth);
        for vector in &mut vectors {
            let times =
                ty.wrap(vector[row].wrapping_mul(odd_inverse(pivot[row] >> zeros))) >> zeros;
            vector
                .iter_mut()
                .zip(&pivot)
                .for_each(|(own, it)| *own = ty.wrap(own.wrapping_sub(it.wrapping_mul(times))));
        }
    }
    let (rest, factors) = vectors.last()?.split_at(rows);
    rest.iter().all(|&it| it == 0).then(|| factors.iter().map(|it| it.wrapping_neg()).collect())
}
