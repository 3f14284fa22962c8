//! Polynomials over integer unknowns, in a normal form, and with bounds on their values.

use num::{BigInt, Integer, Signed, Zero};
use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};

/// The numbers of the unknowns in a product, in ascending order.
pub(super) type Monomial = Vec<usize>;

/// No coefficient is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Polynomial(pub BTreeMap<Monomial, BigInt>);

impl Polynomial {
    pub fn constant(value: impl Into<BigInt>) -> Polynomial {
        Polynomial::sum([(Vec::new(), value.into())])
    }

    pub fn sum(terms: impl IntoIterator<Item = (Monomial, BigInt)>) -> Polynomial {
        let mut sum = BTreeMap::<Monomial, BigInt>::new();
        for (monomial, coefficient) in terms {
            *sum.entry(monomial).or_default() += coefficient;
        }
        sum.retain(|_, coefficient| !coefficient.is_zero());
        Polynomial(sum)
    }

    fn terms(&self) -> impl Iterator<Item = (Monomial, BigInt)> {
        self.0.clone().into_iter()
    }

    pub fn degree(&self) -> usize {
        self.0.keys().map(Vec::len).max().unwrap_or(0)
    }

    /// `whole` and `rest` such that this is `whole * divisor + rest`, with small coefficients in
    /// `rest` and a constant term that is not negative.
    pub fn split(&self, divisor: &BigInt) -> (Polynomial, Polynomial) {
        let whole = Polynomial::sum(self.terms().map(|(monomial, coefficient)| {
            let whole = if monomial.is_empty() {
                coefficient.div_floor(divisor)
            } else {
                coefficient / divisor
            };
            (monomial, whole)
        }));
        let rest = self - &(&whole * &Polynomial::constant(divisor.clone()));
        (whole, rest)
    }

    pub fn as_unknown(&self) -> Option<usize> {
        let (monomial, _) = self.0.first_key_value()?;
        (self.0.len() == 1 && monomial.len() == 1).then(|| monomial[0])
    }

    /// The quotient by an unknown that every term has.
    pub fn cofactor(&self, unknown: usize) -> Option<Polynomial> {
        Some(self.coefficient_of(unknown)).filter(|it| it.0.len() == self.0.len())
    }

    /// The terms that have an unknown, divided by it.
    pub fn coefficient_of(&self, unknown: usize) -> Polynomial {
        let divide = |(mut monomial, coefficient): (Monomial, BigInt)| {
            monomial.remove(monomial.iter().position(|&it| it == unknown)?);
            Some((monomial, coefficient))
        };
        Polynomial(self.terms().filter_map(divide).collect())
    }
}

impl Add for &Polynomial {
    type Output = Polynomial;

    fn add(self, other: &Polynomial) -> Polynomial {
        Polynomial::sum(self.terms().chain(other.terms()))
    }
}

impl Neg for &Polynomial {
    type Output = Polynomial;

    fn neg(self) -> Polynomial {
        Polynomial(self.terms().map(|(monomial, coefficient)| (monomial, -coefficient)).collect())
    }
}

impl Sub for &Polynomial {
    type Output = Polynomial;

    fn sub(self, other: &Polynomial) -> Polynomial {
        self + &-other
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;

    fn mul(self, other: &Polynomial) -> Polynomial {
        let pairs = self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right)));
        Polynomial::sum(pairs.map(|((left, a), (right, b))| {
            let mut monomial = [&left[..], right].concat();
            monomial.sort_unstable();
            (monomial, a * b)
        }))
    }
}

/// A polynomial whose value lies from `low` to `high` in every execution.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Bounded {
    pub polynomial: Polynomial,
    pub low: BigInt,
    pub high: BigInt,
}

impl Bounded {
    pub fn constant(value: impl Into<BigInt>) -> Bounded {
        let value = value.into();
        Bounded { polynomial: Polynomial::constant(value.clone()), low: value.clone(), high: value }
    }

    pub fn as_constant(&self) -> Option<&BigInt> {
        (self.low == self.high).then_some(&self.low)
    }

    /// With further bounds, which the caller knows to hold.
    pub fn within(self, low: BigInt, high: BigInt) -> Bounded {
        Bounded { polynomial: self.polynomial, low: self.low.max(low), high: self.high.min(high) }
    }

    pub fn magnitude(&self) -> BigInt {
        self.low.abs().max(self.high.abs())
    }

    pub fn plus(&self, value: impl Into<BigInt>) -> Bounded {
        self + &Bounded::constant(value)
    }

    pub fn times(&self, value: impl Into<BigInt>) -> Bounded {
        self * &Bounded::constant(value)
    }
}

impl Add for &Bounded {
    type Output = Bounded;

    fn add(self, other: &Bounded) -> Bounded {
        let (low, high) = (&self.low + &other.low, &self.high + &other.high);
        Bounded { polynomial: &self.polynomial + &other.polynomial, low, high }
    }
}

impl Neg for &Bounded {
    type Output = Bounded;

    fn neg(self) -> Bounded {
        Bounded { polynomial: -&self.polynomial, low: -&self.high, high: -&self.low }
    }
}

impl Sub for &Bounded {
    type Output = Bounded;

    fn sub(self, other: &Bounded) -> Bounded {
        self + &-other
    }
}

impl Mul for &Bounded {
    type Output = Bounded;

    fn mul(self, other: &Bounded) -> Bounded {
        let (a, b) = (self, other);
        let mut corners = [&a.low * &b.low, &a.low * &b.high, &a.high * &b.low, &a.high * &b.high];
        corners.sort();
        let [low, _, _, high] = corners;
        Bounded { polynomial: &a.polynomial * &b.polynomial, low, high }
    }
}
