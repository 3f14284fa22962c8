//! Candidates for what holds in every iteration, beyond equal variables. Those that fail on
//! entry are dropped here, and those that an iteration breaks by `weaken`.

use super::guess::{Guess, Rule, Variable, is_counter};
use super::survey::Place;
use super::{Course, Method, Walker};
use crate::validate::samples::Samples;
use rxc::ir::facts::Facts;
use rxc::ir::{Op, Type};
use rxkernel::Side;
use rxkernel::solver::Effort;
use rxkernel::term::{Images, Kind, MEMORY, Part, Term, Terms};

/// The most atoms of a loop's test that candidates are made from.
const MOST_TESTS: usize = 6;
const MOST_FORMULAS: usize = 24;
const MOST_SPARE_FORMULAS: usize = 3;

impl Walker<'_, '_> {
    /// `is_touched` says whether the two loops differ at all.
    pub(super) fn add_invariants(&mut self, guess: &mut Guess, old: Course, is_touched: bool) {
        let mut candidates = self.hinted(guess, old);
        let terms = self.proof.terms();
        if is_touched && self.method == Method::Counting {
            let mut limits =
                Vec::from_iter([0, 1].into_iter().flat_map(|lane| from_tests(terms, guess, lane)));
            limits.retain(|&it| {
                !terms.atoms(it).iter().any(|&atom| terms[atom].kind == Kind::Op(Op::Eq))
            });
            candidates.extend(limits.into_iter().filter(|&it| is_stepped(terms, guess, it)));
        } else if is_touched {
            candidates.extend(bounds(terms, guess));
            candidates.extend([0, 1].into_iter().flat_map(|lane| from_tests(terms, guess, lane)));
            candidates.extend(without_wrapping(terms, guess));
            candidates.extend(settled(terms, guess));
        }
        self.offer(guess, candidates);
    }

    /// Adds the candidates that hold on entry.
    pub(super) fn offer(&mut self, guess: &mut Guess, candidates: Vec<Term>) {
        let terms = self.proof.terms();
        let (mut at_entry, mut at_header) = (guess.at_entry(terms), guess.at_header(terms));
        let mut seen = vec![Term::TRUE];
        for candidate in candidates {
            let terms = self.proof.terms();
            let stated = guess.substitute(terms, candidate, &mut at_header);
            let first = guess.substitute(terms, candidate, &mut at_entry);
            // Variables that are alike now may come apart, but counters keep their form.
            let form = if is_stepped(terms, guess, candidate) { stated } else { candidate };
            if seen.contains(&form) || reads_new_memory(terms, guess, candidate) {
                continue;
            }
            seen.push(form);
            if self.proof.solver().holds(guess.surveys[1].entry.guard, first, Effort::Need) {
                guess.invariants.push(candidate);
            }
        }
    }

    /// What a pass has claimed of the old loop's parameters.
    fn hinted(&mut self, guess: &Guess, old: Course) -> Vec<Term> {
        let (live, terms) = (self.flat(old.side).live(old.start), self.proof.terms());
        let mut candidates = Vec::new();
        for variable in guess.variables.iter().filter(|it| it.lane == 0) {
            if let (Side::Before, Place::Value(nth, Part::Bits)) = (old.side, variable.place)
                && let Some(&facts) = self.hints.facts.get(&live[nth])
            {
                candidates.extend(spell_out(terms, variable.symbol, facts));
            }
        }
        candidates
    }

    pub(super) fn drop_formulas_false_on_entry(&mut self, guess: &mut Guess) {
        let mut at_entry = guess.at_entry(self.proof.terms());
        for nth in 0..guess.variables.len() {
            let Variable { first, formula: Some(formula), .. } = guess.variables[nth] else {
                continue;
            };
            let stated = guess.substitute(self.proof.terms(), formula, &mut at_entry);
            if !self.proof.solver().equal(guess.surveys[1].entry.guard, first, stated, Effort::Need)
            {
                guess.variables[nth].formula = None;
            }
        }
    }

    /// Gives each variable that has no like on the other side a formula, if one seems to fit.
    pub(super) fn add_formulas(&mut self, guess: &mut Guess) {
        let terms = self.proof.terms();
        let mut lonely: Vec<usize> =
            (0..guess.variables.len()).filter(|&it| is_lonely(terms, guess, it)).collect();
        super::runs::add_formulas(terms, guess);
        self.drop_formulas_false_on_entry(guess);
        let terms = self.proof.terms();
        lonely.retain(|&it| guess.variables[it].formula.is_some() || is_lonely(terms, guess, it));
        let mut at_entry = guess.at_entry(terms);
        let mut samples = Samples::default();
        for &nth in lonely.iter().rev() {
            let variable = guess.variables[nth];
            let terms = self.proof.terms();
            let mut formulas = subterms(terms, guess, 1 - variable.lane);
            formulas.retain(|&it| terms.ty(it) == terms.ty(variable.symbol));
            formulas.retain(|&it| guess.substitute(terms, it, &mut at_entry) == variable.first);
            formulas.retain(|&it| !reads_new_memory(terms, guess, it));
            formulas.insert(0, variable.first);
            formulas.truncate(MOST_FORMULAS);
            for other in lonely.iter().map(|&it| guess.variables[it]) {
                let ty = terms.ty(other.symbol);
                if other.lane < variable.lane && ty == terms.ty(variable.symbol) && ty.is_int() {
                    formulas.push(terms.sum(
                        ty,
                        [(other.symbol, 1), (other.first, -1), (variable.first, 1)],
                        0,
                    ));
                }
            }
            formulas.retain(|&formula| {
                guess.variables[nth].formula = Some(formula);
                !has_nested_formulas(terms, guess)
                    && seems_inductive(terms, guess, nth, &mut samples)
            });
            // A few laps cannot tell a counter from one that wraps later.
            formulas.splice(..0, variable.formula);
            guess.variables[nth].formula = formulas.first().copied();
            let spare = formulas.iter().skip(1).take(MOST_SPARE_FORMULAS).rev();
            guess.spare_formulas.extend(spare.map(|&formula| (nth, formula)));
        }
    }
}

impl Guess {
    /// Adds an invariant that holds on entry. An equation also becomes the formula of a variable
    /// if it can, since z3 then needs to be told nothing.
    pub(super) fn adopt(&mut self, terms: &mut Terms, invariant: Term) {
        self.invariants.push(invariant);
        let (Kind::Op(Op::Eq), &[left, right]) =
            (&terms[invariant].kind, &terms[invariant].args[..])
        else {
            return;
        };
        let difference = terms.subtract(left, right);
        let atoms = terms.addends(difference).0;
        for nth in (0..self.variables.len()).rev() {
            let Variable { symbol, rule: Rule::Like(_), formula: None, .. } = self.variables[nth]
            else {
                continue;
            };
            let Some(&(_, sign)) =
                atoms.iter().find(|it| it.0 == symbol && it.1.unsigned_abs() == 1)
            else {
                continue;
            };
            let formula = terms.sum(terms.ty(symbol), [(symbol, 1), (difference, -sign)], 0);
            if self.try_formula(terms, nth, formula) {
                return;
            }
        }
    }

    /// Gives a variable a formula, unless one formula would then depend on another.
    pub(super) fn try_formula(&mut self, terms: &Terms, nth: usize, formula: Term) -> bool {
        self.variables[nth].formula = Some(formula);
        let is_nested = has_nested_formulas(terms, self);
        self.variables[nth].formula.take_if(|_| is_nested).is_none()
    }
}

fn spell_out(terms: &mut Terms, value: Term, facts: Facts) -> Vec<Term> {
    let ty = terms.ty(value);
    let [min, max, known, ones] = [facts.min, facts.max, facts.zeros | facts.ones, facts.ones]
        .map(|it| terms.constant(ty, it));
    if ty == Type::Bool {
        return (min == max).then(|| terms.equals(value, min)).into_iter().collect();
    }
    let known_bits = terms.operate(Op::And, ty, &[value, known]);
    vec![
        terms.compare(Op::Sle, min, value),
        terms.compare(Op::Sle, value, max),
        terms.equals(known_bits, ones),
    ]
}

/// A flag or a number may have reached the value that it keeps, or may keep its first for as long as
/// the other loop goes on.
fn settled(terms: &mut Terms, guess: &Guess) -> Vec<Term> {
    let chooses = |it: &&Variable| {
        matches!(
            terms[it.next].kind,
            Kind::Select | Kind::Decide | Kind::Op(Op::Mul | Op::And | Op::Or)
        ) && terms.ty(it.next) != MEMORY
            && guess.is_loose(it)
    };
    let variables: Vec<&Variable> = guess.variables.iter().filter(chooses).collect();
    variables.into_iter().map(|it| terms.equals(it.symbol, it.first)).collect()
}

/// A counter does not go back past its start, nor below 0.
fn bounds(terms: &mut Terms, guess: &Guess) -> Vec<Term> {
    let mut candidates = Vec::new();
    for variable in &guess.variables {
        let Variable { symbol, first, .. } = *variable;
        let Rule::Step(step) = variable.rule else { continue };
        let Some(step) = terms.as_constant(step) else { continue };
        let [low, high] = if step > 0 { [first, symbol] } else { [symbol, first] };
        let zero = terms.constant(terms.ty(symbol), 0);
        candidates.extend(
            [(Op::Sle, low, high), (Op::Ule, low, high), (Op::Sle, zero, symbol)]
                .map(|(op, a, b)| terms.compare(op, a, b)),
        );
    }
    candidates
}

/// What the last iteration's tests have left behind, and how far a count can go before a test
/// stops the loop.
fn from_tests(terms: &mut Terms, guess: &Guess, lane: usize) -> Vec<Term> {
    let survey = &guess.surveys[lane];
    let Some(onward) = &survey.onward else { return Vec::new() };
    let test = terms.given(onward.guard, survey.entry.guard);
    let (mut earlier, mut at_header) = (Images::default(), guess.at_header(terms));
    for variable in guess.variables.iter().filter(|it| it.lane == lane) {
        match variable.rule {
            Rule::Step(step) => {
                earlier.insert(variable.symbol, terms.subtract(variable.symbol, step))
            }
            Rule::Like(_) => earlier.insert(variable.next, variable.symbol),
        };
    }
    let zero = terms.constant(terms.ty(guess.count), 0);
    let is_first = terms.equals(guess.count, zero);
    let mut candidates = Vec::new();
    for atom in terms.atoms(test).into_iter().rev().take(MOST_TESTS) {
        let opposite = terms.not(atom);
        let Some(literal) = [atom, opposite].into_iter().find(|&it| terms.entails(test, it)) else {
            continue;
        };
        let before = guess.substitute(terms, literal, &mut earlier);
        if !terms.predates(before, survey.epochs[1]) || terms.predates(before, survey.epochs[0]) {
            continue;
        }
        candidates.push(before);
        if is_stepped(terms, guess, before) {
            candidates.push(terms.or(is_first, before));
        }
        let stated = guess.substitute(terms, atom, &mut at_header);
        let stated = terms.top_atom(stated);
        if matches!(terms[stated].kind, Kind::Op(_)) {
            candidates.extend(count_limits(terms, guess, stated));
        }
    }
    candidates
}

/// For a comparison whose sides meet where `step * count + rest == 0`: the count has not passed
/// that point.
fn count_limits(terms: &mut Terms, guess: &Guess, test: Term) -> Vec<Term> {
    let difference = terms.subtract(terms[test].args[0], terms[test].args[1]);
    let (ty, word) = (terms.ty(difference), terms.ty(guess.count));
    if ty.bits() > word.bits() {
        return Vec::new();
    }
    let count = if ty == word { guess.count } else { terms.operate(Op::Trunc, ty, &[guess.count]) };
    let Some(&(_, step)) = terms.addends(difference).0.iter().find(|it| it.0 == count) else {
        return Vec::new();
    };
    let covered = terms.times(count, step.wrapping_abs());
    let distance = terms.sum(ty, [(covered, 1), (difference, -step.signum())], 0);
    if terms[test].kind != Kind::Op(Op::Eq) {
        let most =
            terms.as_constant(distance).map(|it| it.unsigned_abs().div_ceil(step.unsigned_abs()));
        let most =
            most.filter(|_| step.unsigned_abs() > 1).map(|it| terms.constant(word, it as i64));
        return most.map(|most| terms.compare(Op::Ule, guess.count, most)).into_iter().collect();
    }
    let mut limits = vec![terms.compare(Op::Ule, covered, distance)];
    let distance = if ty == word { distance } else { terms.operate(Op::Zext, word, &[distance]) };
    let shift = terms.constant(word, step.trailing_zeros().into());
    let most = match terms.as_constant(distance) {
        Some(distance) => {
            terms.constant(word, (word.unsigned(distance) / step.unsigned_abs()) as i64)
        }
        None => terms.operate(Op::Lshr, word, &[distance, shift]),
    };
    limits.push(terms.compare(Op::Ule, guess.count, most));
    limits
}

/// Where a 64-bit counter stands in for a 32-bit one, that one never wraps.
fn without_wrapping(terms: &mut Terms, guess: &Guess) -> Vec<Term> {
    let has =
        |ty, lane| guess.variables.iter().any(|it| it.lane == lane && is_counter(terms, it, ty));
    if !(has(Type::I32, 0) && has(Type::I64, 1)) {
        return Vec::new();
    }
    let (mut at_entry, mut at_header) = (guess.at_entry(terms), guess.at_header(terms));
    let narrow_count = terms.operate(Op::Trunc, Type::I32, &[guess.count]);
    let limit = terms.word(u32::MAX);
    let mut candidates = vec![terms.compare(Op::Ule, guess.count, limit)];
    for wide in subterms(terms, guess, 0) {
        if !matches!(terms[wide].kind, Kind::Op(Op::Sext | Op::Zext))
            || !is_stepped(terms, guess, wide)
        {
            continue;
        }
        let index = guess.substitute(terms, terms[wide].args[0], &mut at_header);
        if let Some(&(_, step)) = terms.addends(index).0.iter().find(|it| it.0 == narrow_count) {
            let first = guess.substitute(terms, wide, &mut at_entry);
            let unwrapped = terms.sum(Type::I64, [(first, 1), (guess.count, step)], 0);
            candidates.push(terms.equals(wide, unwrapped));
        }
    }
    candidates
}

/// The terms of one iteration that change with the loop's own variables, oldest first.
pub(super) fn subterms(terms: &Terms, guess: &Guess, lane: usize) -> Vec<Term> {
    let survey = &guess.surveys[lane];
    let Some(onward) = &survey.onward else { return Vec::new() };
    let values = onward.values.iter().map(|value| value.bits);
    let symbols = survey.symbols.values().copied();
    let roots = values
        .chain(symbols)
        .chain(onward.memory.iter().copied())
        .chain([onward.guard, onward.world]);
    let is_old = |term| terms.predates(term, survey.epochs[0]);
    let mut found = terms.cone(roots.chain(survey.offsets.iter().copied()), is_old);
    found.retain(|&it| {
        !is_old(it) && terms.predates(it, survey.epochs[1]) && terms.ty(it) != MEMORY
    });
    found
}

/// The variables that a term depends on.
fn variables_of<'a>(
    terms: &Terms,
    guess: &'a Guess,
    term: Term,
) -> impl Iterator<Item = &'a Variable> + use<'a> {
    let epoch = guess.surveys[0].epochs[0].min(guess.surveys[1].epochs[0]);
    let cone = terms.cone([term], |it| terms.predates(it, epoch));
    guess.variables.iter().filter(move |it| cone.binary_search(&it.symbol).is_ok())
}

fn is_stepped(terms: &Terms, guess: &Guess, term: Term) -> bool {
    variables_of(terms, guess, term).all(|it| matches!(it.rule, Rule::Step(_)))
}

/// The new loop's memory may come to be replaced by the old one's, so nothing is said of it.
fn reads_new_memory(terms: &Terms, guess: &Guess, term: Term) -> bool {
    variables_of(terms, guess, term).any(|it| it.lane == 1 && matches!(it.place, Place::Region(_)))
}

fn has_nested_formulas(terms: &Terms, guess: &Guess) -> bool {
    let mut formulas = guess.variables.iter().filter_map(|it| it.formula);
    formulas.any(|formula| variables_of(terms, guess, formula).any(|it| it.formula.is_some()))
}

/// Whether its side has more variables than the other that start like it and have no step.
pub(super) fn is_lonely(terms: &Terms, guess: &Guess, nth: usize) -> bool {
    let own = guess.variables[nth];
    let count =
        |lane| guess.variables.iter().filter(|it| (it.lane, it.rule) == (lane, own.rule)).count();
    let is_scalar = own.place != Place::World && terms.ty(own.symbol) != MEMORY;
    is_scalar
        && own.formula.is_none()
        && matches!(own.rule, Rule::Like(_))
        && count(own.lane) > count(1 - own.lane)
}

/// Whether the formula and the variable agree after one iteration, on small sample values.
fn seems_inductive(terms: &mut Terms, guess: &Guess, nth: usize, samples: &mut Samples) -> bool {
    let Variable { next, formula: Some(formula), .. } = guess.variables[nth] else { return false };
    let mut afterwards: Images = guess.variables.iter().map(|it| (it.symbol, it.next)).collect();
    let expected = guess.substitute(terms, formula, &mut afterwards);
    let mut at_header = guess.at_header(terms);
    let [expected, next] = [expected, next].map(|it| guess.substitute(terms, it, &mut at_header));
    samples.agree_on_small_values(terms, expected, next)
}
