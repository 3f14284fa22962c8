//! A system of polynomial constraints over bounded integer unknowns.
//!
//! Quotients are unknowns with defining inequalities, and remainders are polynomials in them, so
//! identities of ring arithmetic hold by normal form alone. Each inequality that is ever tested,
//! and each factor of a product, is noted for [`products`](super::products).

use super::polynomial::{Bounded, Monomial, Polynomial};
use num::{BigInt, Integer, One, Signed, Zero};
use std::collections::{BTreeMap, BTreeSet};
use z3::ast::{Bool, Int};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rounding {
    /// Needs a positive divisor.
    Down,
    TowardsZero,
}

#[derive(Default)]
pub(super) struct System {
    /// Whether z3 sees a product as an unknown of its own, and not as a product.
    pub is_linearized: bool,
    pub constraints: Vec<Bool>,
    /// Each `p` for which `p >= 0` is a question of the formula.
    pub inequalities: BTreeSet<Polynomial>,
    pub factors: BTreeSet<Bounded>,
    pub divisors: BTreeSet<Bounded>,
    pub monomials: BTreeMap<Monomial, Int>,
    unknowns: Vec<Bounded>,
    quotients: BTreeMap<(Polynomial, Polynomial, Rounding), Bounded>,
}

impl System {
    pub fn new(is_linearized: bool) -> System {
        System { is_linearized, ..System::default() }
    }

    pub fn unknown(&mut self, low: BigInt, high: BigInt) -> Bounded {
        let polynomial = Polynomial::sum([(vec![self.unknowns.len()], BigInt::one())]);
        let unknown = Bounded { polynomial, low, high };
        self.unknowns.push(unknown.clone());
        self.state_bounds(&unknown);
        unknown
    }

    pub fn state_bounds(&mut self, value: &Bounded) {
        let above = self.ask(&value.plus(-&value.low).polynomial);
        let below = self.ask(&(-value).plus(value.high.clone()).polynomial);
        self.constraints.extend([above, below]);
    }

    pub fn term(&mut self, polynomial: &Polynomial) -> Int {
        let terms = polynomial.0.iter().map(|(monomial, coefficient)| match &monomial[..] {
            [] => numeral(coefficient),
            _ if coefficient.is_one() => self.monomial(monomial),
            _ => Int::mul(&[numeral(coefficient), self.monomial(monomial)]),
        });
        match &terms.collect::<Vec<Int>>()[..] {
            [] => Int::from_i64(0),
            [only] => only.clone(),
            terms => Int::add(terms),
        }
    }

    fn monomial(&mut self, monomial: &Monomial) -> Int {
        let term = self.monomials.entry(monomial.clone()).or_insert_with(|| {
            let names = monomial.iter().map(|unknown| format!("u{unknown}"));
            match self.is_linearized || monomial.len() == 1 {
                true => Int::new_const(names.collect::<String>()),
                false => Int::mul(&names.map(Int::new_const).collect::<Vec<_>>()),
            }
        });
        term.clone()
    }

    /// `polynomial >= 0`, without noting it.
    pub fn at_least_zero(&mut self, polynomial: &Polynomial) -> Bool {
        self.term(polynomial).ge(Int::from_i64(0))
    }

    fn ask(&mut self, polynomial: &Polynomial) -> Bool {
        self.note(polynomial);
        self.at_least_zero(polynomial)
    }

    fn note(&mut self, polynomial: &Polynomial) {
        // `p >= 0` and `-p - 1 >= 0` are one question.
        let opposite = &-polynomial - &Polynomial::constant(1);
        if polynomial.degree() > 0 && !self.inequalities.contains(&opposite) {
            self.inequalities.insert(polynomial.clone());
        }
    }

    /// Notes that it may help to ask on which side of zero a value lies.
    pub fn note_sign(&mut self, polynomial: &Polynomial) {
        self.note(polynomial);
        self.note(&-polynomial);
        let first = polynomial.0.keys().next().cloned().unwrap_or_default();
        if let Some(rest) = first.into_iter().find_map(|unknown| polynomial.cofactor(unknown)) {
            self.note_sign(&rest);
        }
    }

    /// Two remainders by one divisor differ by a multiple of it, whose sign is worth asking about.
    pub fn note_multiples_of_divisors(&mut self, difference: &Polynomial) {
        let unknowns = self.divisors.iter().filter_map(|it| it.polynomial.as_unknown());
        for unknown in unknowns.collect::<Vec<_>>() {
            self.note_sign(&difference.coefficient_of(unknown));
        }
    }

    pub fn is_natural(&mut self, value: &Bounded) -> Bool {
        let value = self.narrowed(value);
        if value.low.is_negative() == value.high.is_negative() {
            return Bool::from_bool(!value.low.is_negative());
        }
        self.ask(&value.polynomial)
    }

    pub fn is_zero(&mut self, value: &Bounded) -> Bool {
        let value = self.narrowed(value);
        if value.as_constant().is_some() || value.low.is_positive() || value.high.is_negative() {
            return Bool::from_bool(value.low.is_zero());
        }
        self.note_sign(&value.polynomial);
        self.at_least_zero(&value.polynomial) & self.at_least_zero(&-&value.polynomial)
    }

    pub fn require_natural(&mut self, value: &Bounded) {
        let holds = self.is_natural(value);
        self.constraints.push(holds);
    }

    pub fn require_zero(&mut self, value: &Bounded) {
        let holds = self.is_zero(value);
        self.constraints.push(holds);
    }

    /// The bounds that follow from those of the unknowns alone.
    fn bounded(&self, polynomial: &Polynomial) -> Bounded {
        polynomial.0.iter().fold(Bounded::constant(0), |sum, (monomial, coefficient)| {
            let factors = monomial.iter().map(|&unknown| &self.unknowns[unknown]);
            &sum + &factors.fold(Bounded::constant(coefficient.clone()), |it, next| &it * next)
        })
    }

    /// With the bounds that cancelled terms had loosened.
    fn narrowed(&self, value: &Bounded) -> Bounded {
        self.bounded(&value.polynomial).within(value.low.clone(), value.high.clone())
    }

    pub fn product(&mut self, a: &Bounded, b: &Bounded) -> Bounded {
        if a.polynomial.degree() > 0 && b.polynomial.degree() > 0 {
            self.factors.extend([a.clone(), b.clone()]);
        }
        a * b
    }

    /// `value / divisor`, rounded down, for a positive constant divisor.
    pub fn floor(&mut self, value: &Bounded, divisor: &BigInt) -> Bounded {
        let value = self.narrowed(value);
        let (low, high) = (value.low.div_floor(divisor), value.high.div_floor(divisor));
        if low == high {
            return Bounded::constant(low);
        }
        let (whole, rest) = value.polynomial.split(divisor);
        // A common factor would hide from the lemmas that the quotient is a coarser one.
        let coefficients = rest.0.iter().filter(|(monomial, _)| !monomial.is_empty());
        let common = coefficients.fold(divisor.clone(), |common, (_, it)| common.gcd(it));
        let (rest, divisor) = (self.bounded(&rest.split(&common).0), &(divisor / &common));
        let part = match rest.as_constant() {
            Some(rest) => Bounded::constant(rest.div_floor(divisor)),
            None => {
                self.define_quotient(&rest, &Bounded::constant(divisor.clone()), Rounding::Down)
            }
        };
        Bounded { polynomial: &whole + &part.polynomial, low, high }
    }

    /// The quotient and the remainder. A zero divisor gives zero and the dividend.
    pub fn divide(&mut self, x: &Bounded, y: &Bounded, rounding: Rounding) -> (Bounded, Bounded) {
        let is_natural = !x.low.is_negative() && !y.low.is_negative();
        let rounding = if is_natural { Rounding::TowardsZero } else { rounding };
        let quotient = match y.as_constant() {
            Some(y) if y.is_positive() && (is_natural || rounding == Rounding::Down) => {
                self.floor(x, y)
            }
            _ => self.define_quotient(x, y, rounding),
        };
        let mut remainder = x - &(&quotient * y);
        if y.low.is_positive() || y.high.is_negative() {
            remainder = remainder.within(1 - y.magnitude(), y.magnitude() - 1);
        }
        if rounding == Rounding::TowardsZero {
            let zero = BigInt::zero;
            remainder = remainder.within(x.low.clone().min(zero()), x.high.clone().max(zero()));
        }
        (quotient, remainder)
    }

    /// A proof that two quotients are equal, or opposite, starts by supposing one to be larger.
    fn compare_with_earlier(&mut self, quotient: &Bounded) {
        let earlier = self.quotients.iter().filter(|((_, divisor, _), _)| divisor.degree() > 0);
        for other in earlier.map(|(_, other)| other.clone()).collect::<Vec<_>>() {
            self.note_sign(&(&quotient.polynomial - &other.polynomial));
            if quotient.low.is_negative() || other.low.is_negative() {
                self.note_sign(&(&quotient.polynomial + &other.polynomial));
            }
        }
    }

    fn define_quotient(&mut self, x: &Bounded, y: &Bounded, rounding: Rounding) -> Bounded {
        let key = (x.polynomial.clone(), y.polynomial.clone(), rounding);
        if let Some(known) = self.quotients.get(&key) {
            return known.clone();
        }
        let (low, high) = quotient_bounds(x, y, rounding);
        let quotient = self.unknown(low, high);
        self.note_sign(&quotient.polynomial);
        let remainder = x - &self.product(&quotient, y);
        if y.polynomial.degree() > 0 {
            self.divisors.insert(y.clone());
            self.compare_with_earlier(&quotient);
        }
        let mut smaller_than = |limit: &Bounded| {
            let (above, below) = ((limit - &remainder).plus(-1), (limit + &remainder).plus(-1));
            let needs_above = rounding == Rounding::Down || x.high.is_positive();
            let needs_below = rounding == Rounding::TowardsZero && x.low.is_negative();
            let sides = [(needs_above, above), (needs_below, below)].into_iter().filter(|it| it.0);
            let small = sides.fold(Bool::from_bool(true), |all, it| all & self.is_natural(&it.1));
            self.is_natural(&limit.plus(-1)).implies(small)
        };
        let mut definition = Vec::new();
        definition.extend(y.high.is_positive().then(|| smaller_than(y)));
        definition.extend(y.low.is_negative().then(|| smaller_than(&-y)));
        let is_upward =
            if rounding == Rounding::Down { Bool::from_bool(true) } else { self.is_natural(x) };
        definition.push(is_upward.implies(self.is_natural(&remainder)));
        if is_upward.as_bool() != Some(true) {
            definition.push(is_upward.not().implies(self.is_natural(&-&remainder)));
        }
        if x.low.is_negative() && rounding == Rounding::TowardsZero {
            definition.push(self.is_zero(x).implies(self.is_zero(&quotient)));
        }
        self.constraints.extend(definition);
        self.quotients.insert(key, quotient.clone());
        quotient
    }
}

fn quotient_bounds(x: &Bounded, y: &Bounded, rounding: Rounding) -> (BigInt, BigInt) {
    // The extremes are at the ends of each sign's divisors; a zero divisor gives zero.
    let ends = [y.low.clone(), y.high.clone(), BigInt::one(), -BigInt::one(), BigInt::zero()];
    let divisors = ends.iter().filter(|&divisor| (&y.low..=&y.high).contains(&divisor));
    let quotients = divisors.flat_map(|divisor| {
        [&x.low, &x.high].map(|dividend| match rounding {
            _ if divisor.is_zero() => BigInt::zero(),
            Rounding::Down => dividend.div_floor(divisor),
            Rounding::TowardsZero => dividend / divisor,
        })
    });
    let quotients: BTreeSet<BigInt> = quotients.collect();
    let end = |end: Option<&BigInt>| end.cloned().unwrap_or_default();
    (end(quotients.first()), end(quotients.last()))
}

fn numeral(value: &BigInt) -> Int {
    value.to_string().parse().expect("a decimal integer is a numeral")
}
