//! Solves one loop by itself: guesses what each place holds after any number of laps, as a term of
//! that number. Two functions whose loops are solved so need not keep in step at all.
//!
//! A counter is linear in the count. Another number is a polynomial or a recurrence. A region is
//! left to `tables`.

use super::guess::{Guess, Rule, Variable};
use super::survey::{Place, Survey};
use super::{Course, Walker, tables};
use rxc::ir::{Def, Op, Type};
use rxkernel::solver::Effort;
use rxkernel::term::{Epoch, Images, Kind, MEMORY, Opaque, Term, Terms};
use rxkernel::{Side, Stuck};
use std::collections::BTreeSet;

impl Walker<'_, '_> {
    pub(super) fn guess_alone(&mut self, course: Course) -> Result<Option<Guess>, Stuck> {
        let Some(entry) = self.waiting(course.side, course.start) else { return Ok(None) };
        let survey = self.survey(course, entry, &Default::default())?;
        let partner = Survey::idle(survey.entry.clone(), survey.epochs[0]);
        let mut guess = self.first_guess([survey, partner]);
        guess.side = course.side;
        Ok(Some(guess))
    }

    /// Takes the states at the header of a loop to its exits.
    pub(super) fn solve(&mut self, course: Course) -> Result<(), Stuck> {
        if course.side == Side::Before && self.is_solving() {
            self.look_ahead(course)?;
        }
        let Some(mut guess) = self.guess_alone(course)? else { return Ok(()) };
        let mut candidates = self.extents(&guess, course);
        candidates.extend(conserved_bits(self.proof.terms(), &guess));
        if self.is_solving() {
            self.add_closed_forms(&mut guess);
        }
        self.add_stated(&mut guess, &[course]);
        self.add_invariants(&mut guess, course, true);
        self.offer(&mut guess, candidates);
        let (count, trips) = (guess.count, trip_counts(self.proof.terms(), &guess));
        let formulas: Vec<Term> = guess.variables.iter().filter_map(|it| it.formula).collect();
        let entered = guess.surveys[0].entry.guard;
        self.induct([course], guess, |_, _| true)?;
        let solver = self.proof.solver();
        let trips = trips.into_iter().find(|&it| solver.equal(entered, count, it, Effort::Need));
        trips
            .into_iter()
            .for_each(|it| self.proof.rewrite(course.side, [count, it], Effort::Glance));
        if course.side == Side::Before {
            let terms = self.proof.terms();
            self.recurrences.extend(
                formulas
                    .into_iter()
                    .filter_map(|it| terms.recurrence_at(it, trips.unwrap_or(count))),
            );
        }
        Ok(())
    }

    /// Neither the count nor a counter goes past the end of an array that the loop indexes.
    pub(super) fn extents(&mut self, guess: &Guess, course: Course) -> Vec<Term> {
        let flat = self.flat(course.side);
        let shape = |inst| match flat.function[inst] {
            Def::Element { count, stride: stride @ 1.., .. } => Some((count, stride)),
            _ => None,
        };
        let arrays = BTreeSet::from_iter(flat.body(course.header).filter_map(shape));
        let terms = self.proof.terms();
        let counters = guess
            .variables
            .iter()
            .filter(|it| matches!(it.rule, Rule::Step(_)))
            .map(|it| it.symbol);
        let (counters, mut at_header) =
            (Vec::from_iter(counters.chain([guess.count])), guess.at_header(terms));
        let strides = guess.surveys[0].offsets.iter().filter_map(|&offset| {
            let offset = guess.substitute(terms, offset, &mut at_header);
            terms
                .addends(offset)
                .0
                .iter()
                .find(|it| it.0 == guess.count)
                .map(|it| it.1.unsigned_abs())
        });
        let (widest, mut candidates) = (strides.max(), Vec::new());
        let zero = terms.constant(terms.ty(guess.count), 0);
        let is_first = terms.equals(guess.count, zero);
        for &(length, size) in arrays.iter().take(3) {
            let laps = widest.map(|stride| {
                (guess.count, (u64::from(length) * u64::from(size)).div_ceil(stride))
            });
            for (counter, most) in counters.iter().map(|&it| (it, length.into())).chain(laps) {
                let most = terms.constant(terms.ty(counter), most as i64);
                let is_within = terms.compare(Op::Ule, counter, most);
                let starts_anywhere =
                    |it: &Variable| it.symbol == counter && terms.as_constant(it.first).is_none();
                let is_excused = if guess.variables.iter().any(starts_anywhere) {
                    is_first
                } else {
                    Term::FALSE
                };
                candidates.extend([is_within, terms.or(is_excused, is_within)]);
            }
        }
        candidates
    }

    fn add_closed_forms(&mut self, guess: &mut Guess) {
        let (terms, [epoch, inner]) = (self.proof.terms(), guess.surveys[0].epochs);
        // Each place is solved by itself, and on the hope that no lap reads what an earlier one wrote.
        let mut known = Images::default();
        for (nth, variable) in guess.variables.iter_mut().enumerate() {
            if let Rule::Like(_) = variable.rule {
                variable.rule = Rule::Like(nth);
            }
        }
        for (variable, image) in guess.variables.iter().zip(guess.counters(terms)) {
            let is_region = terms.ty(variable.symbol) == MEMORY;
            known.extend(
                image.or(is_region.then_some(variable.first)).map(|it| (variable.symbol, it)),
            );
        }
        let is_closed = |terms: &Terms, term: Term, own: Term, known: &Images| {
            let symbols = terms.cone([term], |it| terms.predates(it, epoch)).into_iter();
            let mut symbols =
                symbols.filter(|&it| terms.epoch_before(it).is_some_and(|it| it >= epoch));
            terms.predates(term, inner) && symbols.all(|it| it == own || known.contains_key(&it))
        };
        for nth in (0..guess.variables.len()).cycle().take(3 * guess.variables.len()) {
            let variable = guess.variables[nth];
            if known.contains_key(&variable.symbol)
                || !is_closed(terms, variable.next, variable.symbol, &known)
            {
                continue;
            }
            let next = terms.substitute(variable.next, epoch, &mut known.clone());
            let recurrence = terms.recurrence(variable.first, [variable.symbol, guess.count], next);
            let mut formulas = Vec::from_iter(quadratic(
                terms,
                variable.first,
                [variable.symbol, guess.count],
                next,
                epoch,
            ));
            formulas.extend(last_value(terms, variable, guess.count, next));
            if guess.side == Side::After
                && !self.recurrences.iter().any(|&it| terms[it].kind == terms[recurrence].kind)
            {
                formulas.extend(
                    self.recurrences
                        .iter()
                        .flat_map(|&it| retraced(terms, variable.first, it, guess.count)),
                );
            }
            formulas.push(recurrence);
            known.insert(variable.symbol, formulas[0]);
            guess.variables[nth].formula = Some(formulas[0]);
            guess.spare_formulas.extend(formulas[1..].iter().rev().map(|&it| (nth, it)));
        }
        for nth in 0..guess.variables.len() {
            let variable = guess.variables[nth];
            if matches!(variable.place, Place::Region(_))
                && is_closed(terms, variable.next, variable.symbol, &known)
            {
                guess.variables[nth].formula =
                    tables::after_laps(terms, variable, (guess.count, epoch), &known);
            }
        }
    }

    /// Tells the kernel's solver how the recurrences in the formulas get to the next lap.
    pub(super) fn unfold_formulas(&mut self, guess: &Guess) {
        for formula in guess.variables.iter().filter_map(|it| it.formula) {
            let terms = self.proof.terms();
            let mut images = Images::from_iter([(guess.count, terms.plus(guess.count, 1))]);
            let (next, epoch) =
                (guess.substitute(terms, formula, &mut images), guess.surveys[0].epochs[0]);
            let mut parts = terms.cone([formula, next], |it| terms.predates(it, epoch));
            parts.retain(|&it| {
                matches!(terms[it].kind, Kind::Apply(Opaque::Recurrence(_)))
                    && !terms.predates(it, epoch)
            });
            parts.into_iter().for_each(|it| self.proof.unfold(it));
        }
    }

    /// A number that falls while the loop goes on: the laps that an invariant leaves it, or the distance
    /// between the sides of one of its tests.
    pub(super) fn variant(
        &mut self,
        guess: &Guess,
        again: Term,
        next: &Images,
        opened: Epoch,
    ) -> Option<Term> {
        let (terms, mut candidates) = (self.proof.terms(), Vec::new());
        let test = terms.given(again, guess.surveys[0].entry.guard);
        for &bound in &guess.invariants {
            if let (Kind::Op(Op::Ult), &[count, most]) =
                (&terms[bound].kind, &terms[bound].args[..])
                && count == guess.count
            {
                candidates.push(terms.subtract(most, count));
            }
        }
        for atom in terms.atoms(test) {
            if let (Kind::Op(_), &[a, b]) = (&terms[atom].kind, &terms[atom].args[..]) {
                candidates.extend(
                    [(b, a, 0), (a, b, 0), (a, b, 1)]
                        .map(|(a, b, more)| terms.sum(terms.ty(a), [(a, 1), (b, -1)], more)),
                );
            }
        }
        candidates.retain(|&it| terms.predates(it, opened));
        let mut images = next.clone();
        candidates.into_iter().find(|&now| {
            let then = guess.substitute(self.proof.terms(), now, &mut images);
            let falls = self.proof.terms().compare(Op::Ult, then, now);
            self.proof.solver().holds(again, falls, Effort::Need)
        })
    }
}

/// For a number that grows by `a + b * count`.
fn quadratic(
    terms: &mut Terms,
    first: Term,
    [value, count]: [Term; 2],
    next: Term,
    epoch: Epoch,
) -> Option<Term> {
    let ty = Some(terms.ty(first)).filter(|&it| it.is_int() && terms.ty(count) == it)?;
    let growth = terms.subtract(next, value);
    let (_, slope) = terms.addends(growth).0.into_iter().find(|it| it.0 == count)?;
    let start = Some(terms.sum(ty, [(growth, 1), (count, -slope)], 0))
        .filter(|&it| terms.predates(it, epoch))?;
    let linear = terms.operate(Op::Mul, ty, &[start, count]);
    if slope % 2 == 0 {
        let square = terms.operate(Op::Mul, ty, &[count, count]);
        return Some(terms.sum(
            ty,
            [(first, 1), (linear, 1), (square, slope / 2), (count, -(slope / 2))],
            0,
        ));
    } else if ty != Type::I32 {
        return None;
    }
    let (wide, two) = (terms.operate(Op::Zext, Type::I64, &[count]), terms.constant(Type::I64, 2));
    let fewer = terms.plus(wide, -1);
    let twice = terms.operate(Op::Mul, Type::I64, &[wide, fewer]);
    let pairs = terms.operate(Op::Udiv, Type::I64, &[twice, two]);
    let pairs = terms.operate(Op::Trunc, ty, &[pairs]);
    Some(terms.sum(ty, [(first, 1), (linear, 1), (pairs, slope)], 0))
}

/// For a variable that each lap sets anew.
fn last_value(terms: &mut Terms, variable: Variable, count: Term, next: Term) -> Option<Term> {
    let (epoch, mut earlier) =
        (terms.epoch_before(count)?, Images::from_iter([(count, terms.plus(count, -1))]));
    let (last, zero) =
        (terms.substitute(next, epoch, &mut earlier), terms.constant(terms.ty(count), 0));
    let is_first = terms.equals(count, zero);
    (!terms.cone([next], |_| false).contains(&variable.symbol))
        .then(|| terms.select(is_first, variable.first, last))
}

/// For a number that takes in what an old recurrence did: from its first lap on, or from its last
/// lap back.
fn retraced(terms: &mut Terms, first: Term, whole: Term, count: Term) -> Vec<Term> {
    let (ty, start, laps) = (terms.ty(first), terms[whole].args[0], terms[whole].args[1]);
    if (terms.ty(whole), terms.ty(laps)) != (ty, terms.ty(count)) {
        return Vec::new();
    }
    let mut formulas = Vec::from_iter(terms.recurrence_at(whole, count).filter(|_| first == start));
    let left = terms.subtract(laps, count);
    if let Some(rest) = terms.recurrence_at(whole, left).filter(|_| ty.is_int()) {
        let taken = terms.operate(Op::Xor, ty, &[whole, rest]);
        formulas.push(terms.sum(ty, [(first, 1), (whole, 1), (rest, -1)], 0));
        formulas.push(terms.operate(Op::Xor, ty, &[first, taken]));
    }
    formulas
}

/// What one number gains, another loses in ones, in length or in trailing zeros.
fn conserved_bits(terms: &mut Terms, guess: &Guess) -> Vec<Term> {
    let is_worn = |next: Term| matches!(terms[next].kind, Kind::Op(Op::And | Op::Lshr | Op::Udiv));
    let worn: Vec<_> = guess.variables.iter().filter(|it| is_worn(it.next)).take(2).collect();
    let mut candidates = Vec::new();
    for (word, tally) in
        worn.iter().flat_map(|word| guess.variables.iter().map(move |it| (word, it)))
    {
        let ty = terms.ty(word.symbol);
        for (op, sign) in [(Op::Popcnt, 1), (Op::Clz, -1), (Op::Ctz, 1)] {
            if tally.place != Place::World
                && tally.symbol != word.symbol
                && terms.ty(tally.symbol) == ty
            {
                let [now, then] = [word.symbol, word.first].map(|it| terms.operate(op, ty, &[it]));
                let expected = terms.sum(ty, [(tally.first, 1), (then, sign), (now, -sign)], 0);
                candidates.push(terms.equals(tally.symbol, expected));
            }
        }
    }
    candidates
}

/// The laps that a loop may have made when one of its tests stops it.
pub(super) fn trip_counts(terms: &mut Terms, guess: &Guess) -> Vec<Term> {
    let (survey, ty) = (&guess.surveys[0], terms.ty(guess.count));
    let Some(onward) = &survey.onward else { return Vec::new() };
    let (test, zero) = (terms.given(onward.guard, survey.entry.guard), terms.constant(ty, 0));
    let [mut at_header, mut at_entry] = [guess.at_header(terms), guess.at_entry(terms)];
    let [test, starts] =
        [&mut at_header, &mut at_entry].map(|images| guess.substitute(terms, test, images));
    let mut counts = Vec::new();
    for atom in terms.atoms(test) {
        let (Kind::Op(_), &[a, b]) = (&terms[atom].kind, &terms[atom].args[..]) else { continue };
        let difference = terms.subtract(a, b);
        let Some((_, step)) =
            terms.addends(difference).0.into_iter().find(|it| it.0 == guess.count)
        else {
            continue;
        };
        let size = step.wrapping_abs();
        for more in [size.wrapping_sub(1), size, -1] {
            let distance = terms.sum(ty, [(guess.count, size), (difference, -step.signum())], more);
            let size = terms.constant(ty, size);
            let laps = terms.operate(Op::Udiv, ty, &[distance, size]);
            counts.extend([laps, terms.select(starts, laps, zero)]);
        }
    }
    counts.retain(|&it| terms.predates(it, survey.epochs[0]));
    counts.dedup();
    counts
}
