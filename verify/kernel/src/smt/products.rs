//! Turns reasoning about products into linear arithmetic, which z3 decides quickly and reliably.
//!
//! Each product of unknowns becomes an unknown of its own. That forgets what multiplication is,
//! and lemmas give back the part that proofs about division use: an inequality stays true when
//! both sides are multiplied by a number that is not negative. Every lemma is true of the
//! integers, so `unsat` is a proof, while a model may be spurious.

use super::polynomial::{Bounded, Monomial, Polynomial};
use super::system::System;
use num::Signed;
use std::collections::BTreeMap;

const MAX_LEMMAS: usize = 3000;

/// How an integer query treats products.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Products {
    /// Lemmas that mention only products which the formula has.
    FewLemmas,
    /// Also lemmas about new products, of up to three unknowns or one more than the formula's.
    ManyLemmas,
    /// No lemmas: z3's own nonlinear arithmetic sees the products.
    Native,
}

/// An inequality, a multiplier, and their product.
struct Lemma {
    inequality: Polynomial,
    multiplier: Bounded,
    product: Polynomial,
}

pub(super) fn add_lemmas(system: &mut System, products: Products) {
    let mut multipliers = system.factors.clone();
    if products == Products::ManyLemmas {
        for (index, first) in system.divisors.iter().enumerate() {
            multipliers.extend(system.divisors.iter().take(index).map(|second| first * second));
        }
    }
    let degree = system.monomials.keys().map(Vec::len).fold(3, usize::max);
    let is_known =
        |monomial: &Monomial| monomial.len() <= 1 || system.monomials.contains_key(monomial);
    let pairs = multipliers.iter().flat_map(|it| system.inequalities.iter().map(move |p| (p, it)));
    let mut lemmas: Vec<Lemma> = pairs
        .filter(|(inequality, it)| inequality.degree() + it.polynomial.degree() <= degree)
        .map(|(inequality, multiplier)| Lemma {
            product: inequality * &multiplier.polynomial,
            inequality: inequality.clone(),
            multiplier: multiplier.clone(),
        })
        .filter(|lemma| products == Products::ManyLemmas || lemma.product.0.keys().all(is_known))
        .take(MAX_LEMMAS)
        .collect();
    drop_dead_ends(&mut lemmas, is_known);
    lemmas.iter().for_each(|lemma| state(system, lemma));
}

/// A new product is of use only if lemmas with different multipliers, or about different
/// unknowns, can cancel it between them.
fn drop_dead_ends(lemmas: &mut Vec<Lemma>, is_known: impl Fn(&Monomial) -> bool) {
    loop {
        let mut mentions = BTreeMap::<Monomial, usize>::new();
        for monomial in lemmas.iter().flat_map(|lemma| lemma.product.0.keys()) {
            *mentions.entry(monomial.clone()).or_default() += 1;
        }
        let before = lemmas.len();
        lemmas.retain(|lemma| lemma.product.0.keys().all(|it| is_known(it) || mentions[it] > 1));
        if lemmas.len() == before {
            return;
        }
    }
}

fn state(system: &mut System, Lemma { inequality, multiplier, product }: &Lemma) {
    let holds = system.at_least_zero(inequality);
    let signs = [
        (multiplier.high.is_positive(), multiplier.clone(), product.clone()),
        (multiplier.low.is_negative(), -multiplier, -product),
    ];
    for (_, multiplier, product) in signs.into_iter().filter(|(possible, ..)| *possible) {
        // Over the integers, the negation of `p >= 0` is `-p - 1 >= 0`.
        let if_not = system.at_least_zero(&(&-&product - &multiplier.polynomial));
        let scaled = holds.implies(system.at_least_zero(&product)) & holds.not().implies(if_not);
        let lemma = match multiplier.low.is_negative() {
            true => system.at_least_zero(&multiplier.polynomial).implies(scaled),
            false => scaled,
        };
        system.constraints.push(lemma);
    }
}
