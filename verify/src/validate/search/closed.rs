//! Solves one loop by itself: guesses what each place holds after any number of laps, as a term of
//! that number. Two functions whose loops are solved so need not keep in step at all.
//!
//! A counter is linear in the count. Another number is a polynomial or a recurrence. A region whose
//! stores move by a fixed stride is a table, which says for each cell which lap has written it.

use super::guess::{Guess, Rule, Variable};
use super::survey::{Place, Survey};
use super::{Course, Walker};
use rxc::ir::{Def, Op, Type};
use rxkernel::solver::Effort;
use rxkernel::term::{Cell, Epoch, Images, Kind, MEMORY, Opaque, Scalar, Term, Terms};
use rxkernel::{Side, Stuck};

const MOST_STORES: usize = 8;

impl Walker<'_, '_> {
    /// Takes the states at the header of a loop to its exits.
    pub(super) fn solve(&mut self, course: Course) -> Result<(), Stuck> {
        let Some(entry) = self.waiting(course.side, course.start) else { return Ok(()) };
        let survey = self.survey(course, entry, &Default::default())?;
        let partner = Survey::idle(survey.entry.clone(), survey.epochs[0]);
        let mut guess = self.first_guess([survey, partner]);
        guess.side = course.side;
        let mut candidates = self.extents(&guess, course);
        candidates.extend(conserved_bits(self.proof.terms(), &guess));
        candidates.extend(settled(self.proof.terms(), &guess));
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
        let length = |inst| {
            if let Def::Element { count, stride: 1.., .. } = flat.function[inst] {
                Some(count)
            } else {
                None
            }
        };
        let lengths =
            std::collections::BTreeSet::from_iter(flat.body(course.header).filter_map(length));
        let counters = guess
            .variables
            .iter()
            .filter(|it| matches!(it.rule, Rule::Step(_)))
            .map(|it| it.symbol);
        let (terms, mut candidates) = (self.proof.terms(), Vec::new());
        for (counter, &length) in counters
            .chain([guess.count])
            .flat_map(|it| lengths.iter().take(3).map(move |length| (it, length)))
        {
            let length = terms.constant(terms.ty(counter), length.into());
            candidates.push(terms.compare(Op::Ule, counter, length));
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
            if guess.side == Side::After
                && !self.recurrences.iter().any(|&it| terms[it].kind == terms[recurrence].kind)
            {
                formulas.extend(
                    self.recurrences
                        .iter()
                        .flat_map(|&it| reversed(terms, variable.first, it, guess.count)),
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
                let mut stores = Vec::new();
                let table = collect_stores(
                    terms,
                    [variable.symbol, variable.next],
                    Term::TRUE,
                    &mut stores,
                )
                .and_then(|()| {
                    stores.into_iter().try_fold(variable.first, |memory, it| {
                        tabulate(terms, memory, it, (guess.count, epoch), &known)
                    })
                });
                guess.variables[nth].formula = table;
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

    /// A number that falls while the loop goes on: the distance between the sides of one of its tests.
    pub(super) fn variant(
        &mut self,
        guess: &Guess,
        again: Term,
        next: &Images,
        opened: Epoch,
    ) -> Option<Term> {
        let (terms, mut candidates) = (self.proof.terms(), Vec::new());
        let test = terms.given(again, guess.surveys[0].entry.guard);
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
    let ty = Some(terms.ty(first)).filter(|&it| it == Type::I32 && terms.ty(count) == it)?;
    let growth = terms.subtract(next, value);
    let (_, slope) = terms.addends(growth).0.into_iter().find(|it| it.0 == count)?;
    let start = Some(terms.sum(ty, [(growth, 1), (count, -slope)], 0))
        .filter(|&it| terms.predates(it, epoch))?;
    let (wide, two) = (terms.operate(Op::Zext, Type::I64, &[count]), terms.constant(Type::I64, 2));
    let fewer = terms.plus(wide, -1);
    let twice = terms.operate(Op::Mul, Type::I64, &[wide, fewer]);
    let pairs = terms.operate(Op::Udiv, Type::I64, &[twice, two]);
    let (pairs, linear) =
        (terms.operate(Op::Trunc, ty, &[pairs]), terms.operate(Op::Mul, ty, &[start, count]));
    Some(terms.sum(ty, [(first, 1), (linear, 1), (pairs, slope)], 0))
}

/// For a number that takes in what an old recurrence did, from its last lap back to its first.
fn reversed(terms: &mut Terms, first: Term, whole: Term, count: Term) -> Vec<Term> {
    let (ty, laps) = (terms.ty(first), terms[whole].args[1]);
    if !ty.is_int() || (terms.ty(whole), terms.ty(laps)) != (ty, terms.ty(count)) {
        return Vec::new();
    }
    let left = terms.subtract(laps, count);
    let Some(rest) = terms.recurrence_at(whole, left) else { return Vec::new() };
    let taken = terms.operate(Op::Xor, ty, &[whole, rest]);
    vec![
        terms.sum(ty, [(first, 1), (whole, 1), (rest, -1)], 0),
        terms.operate(Op::Xor, ty, &[first, taken]),
    ]
}

/// A store of one lap.
#[derive(Clone, Copy)]
struct Store {
    when: Term,
    cell: Cell,
    value: Scalar,
}

/// The stores that lead from one memory to another, oldest first, unless something else does.
fn collect_stores(
    terms: &mut Terms,
    [start, end]: [Term; 2],
    when: Term,
    stores: &mut Vec<Store>,
) -> Option<()> {
    if let Some([condition, yes, no]) = terms.as_select(end).filter(|_| end != start) {
        let cases = [(yes, terms.and(when, condition)), (no, terms.and_not(when, condition))];
        return cases
            .into_iter()
            .try_for_each(|(arm, when)| collect_stores(terms, [start, arm], when, stores));
    }
    if end != start {
        let ((cell, older), args) = (terms.as_store(end)?, terms[end].args.clone());
        collect_stores(terms, [start, older], when, stores)?;
        stores.push(Store { when, cell, value: Scalar { bits: args[4], object: args[5] } });
    }
    (stores.len() <= MOST_STORES).then_some(())
}

/// The memory after `count` laps have made one store, if its address moves by a fixed stride.
fn tabulate(
    terms: &mut Terms,
    memory: Term,
    store: Store,
    (count, epoch): (Term, Epoch),
    known: &Images,
) -> Option<Term> {
    let (Store { when, cell, value }, word, mut known) =
        (store, terms.xlen().word(), known.clone());
    let [address, object, when, bits, target] =
        [cell.address.bits, cell.address.object, when, value.bits, value.object]
            .map(|it| terms.substitute(it, epoch, &mut known));
    let (_, stride) = terms.addends(address).0.into_iter().find(|it| it.0 == count)?;
    let (first, offset) =
        (terms.sum(word, [(address, 1), (count, -stride)], 0), terms.symbol(word));
    if !terms.predates(first, epoch) || !terms.predates(object, epoch) {
        return None;
    }
    let (distance, width) = (
        terms.sum(word, [(offset, stride.signum()), (first, -stride.signum())], 0),
        terms.word(stride.wrapping_abs()),
    );
    let mut lap = Images::from_iter([(count, terms.operate(Op::Udiv, word, &[distance, width]))]);
    // Whatever moves with the address is stated in the offset, without a division.
    for sum in terms.cone([when, bits, target], |it| terms.predates(it, epoch)) {
        let factor = matches!(terms[sum].kind, Kind::Sum(_))
            .then(|| terms.addends(sum).0.into_iter().find(|it| it.0 == count));
        if let Some((_, factor)) = factor.flatten().filter(|it| it.1.wrapping_rem(stride) == 0) {
            let rest = terms.sum(word, [(sum, 1), (count, factor.wrapping_neg())], 0);
            let rest = terms.substitute(rest, epoch, &mut lap);
            lap.insert(
                sum,
                terms.sum(
                    word,
                    [(rest, 1), (distance, factor.wrapping_div(stride.wrapping_abs()))],
                    0,
                ),
            );
        }
    }
    let [when, bits, target] = [when, bits, target].map(|it| terms.substitute(it, epoch, &mut lap));
    let (covered, zero) = (terms.times(count, stride.wrapping_abs()), terms.word(0));
    let is_dense = stride.unsigned_abs() == u64::from(cell.ty.size(terms.xlen()));
    let between = if is_dense { zero } else { terms.operate(Op::Urem, word, &[distance, width]) };
    let conditions = [terms.compare(Op::Ult, distance, covered), terms.equals(between, zero), when];
    let when = terms.all(conditions);
    Some(terms.table(
        memory,
        Cell { address: Scalar { bits: offset, object }, ..cell },
        when,
        Scalar { bits, object: target },
    ))
}

/// A flag or a number may have reached the value that it keeps.
fn settled(terms: &mut Terms, guess: &Guess) -> Vec<Term> {
    let chooses = |it: &&Variable| {
        matches!(terms[it.next].kind, Kind::Select | Kind::Decide) && terms.ty(it.next) != MEMORY
    };
    let variables: Vec<&Variable> = guess.variables.iter().filter(chooses).collect();
    variables.into_iter().map(|it| terms.equals(it.symbol, it.first)).collect()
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
fn trip_counts(terms: &mut Terms, guess: &Guess) -> Vec<Term> {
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
