//! Claims in integer arithmetic.
//!
//! A word is a polynomial that is congruent to it modulo 2^width. Only an operator that needs the
//! number itself, such as a comparison or a division, reduces it, and not even then if its bounds
//! show that it cannot have wrapped. What has no arithmetic meaning, such as the `and` of two
//! variables or the power of two of a variable shift, is an unknown with a few true constraints.
//!
//! The invariant: every execution gives a model. So `unsat` is a proof, and a model is only a
//! candidate, which the caller must confirm by evaluation.

use super::bitwise::{Leaf, expand, weights};
use super::polynomial::Bounded;
use super::products::{Products, add_lemmas};
use super::query::Query;
use super::system::{Rounding, System};
use crate::formula::Claim;
use crate::formula::{Graph, Node, NodeId};
use num::{BigInt, One, Zero};
use rxc::ir::{Op, Type};
use std::collections::{BTreeMap, BTreeSet};
use z3::ast::{Bool, Int};

/// Each doubles the number of queries.
const MAX_SIGN_SPLITS: usize = 4;
/// A factor with more terms or a higher degree gets a name, so that polynomials stay small.
const MAX_FACTOR: (usize, usize) = (12, 4);
/// A mask with more runs of ones is treated as a variable.
const MAX_RUNS: u32 = 4;

/// The queries that together cover a claim: one for each choice of signs for the inputs of signed
/// products and quotients, since a known sign makes the signed and unsigned readings both linear.
pub(crate) fn queries(claim: &Claim, products: Products) -> impl Iterator<Item = Query> {
    let graph = &claim.graph;
    let nodes = claim.nodes();
    let is_signed = |&id: &NodeId| {
        matches!(graph[id], Node::Op(Op::Sdiv | Op::Srem | Op::Smulh | Op::Ashr | Op::Sext, ..))
    };
    let reads_sign = |&id: &NodeId| matches!(graph[id], Node::Op(Op::Slt | Op::Sle, ..));
    let reads_size =
        |&id: &NodeId| matches!(graph[id], Node::Op(Op::Udiv | Op::Urem | Op::Umulh, ..));
    let splits = nodes.iter().any(is_signed);
    let signed = splits || nodes.iter().any(reads_sign) && !nodes.iter().any(reads_size);
    let mut split = graph.cone(nodes.iter().copied().filter(|&id| splits && claim.is_hard(id)));
    split.retain(|&id| graph.is_free(id) && graph.ty(id).is_int());
    split.truncate(MAX_SIGN_SPLITS);
    (0..1 << split.len()).map(move |signs: u32| {
        let system = System::new(products != Products::Native);
        let mut encoder = Encoder::new(graph, system, signed);
        for (index, &id) in split.iter().enumerate() {
            let half = modulus(graph.ty(id)) / 2;
            let low: BigInt = if signs >> index & 1 == 1 { -&half } else { BigInt::zero() };
            let input = encoder.system.unknown(low.clone(), low + half - 1);
            encoder.words.insert(id, input);
        }
        encoder.query(claim, products)
    })
}

fn modulus(ty: Type) -> BigInt {
    BigInt::one() << ty.bits()
}

struct Encoder<'a> {
    graph: &'a Graph,
    system: System,
    /// Which reading inputs and choices are kept in.
    signed: bool,
    words: BTreeMap<NodeId, Bounded>,
    conditions: BTreeMap<NodeId, Bool>,
    /// The power of two for each count of a shift.
    powers: BTreeMap<NodeId, Bounded>,
    conjunctions: BTreeMap<BTreeSet<Leaf>, Bounded>,
}

impl<'a> Encoder<'a> {
    fn new(graph: &'a Graph, system: System, signed: bool) -> Self {
        let (words, conditions, powers, conjunctions) = Default::default();
        Encoder { graph, system, signed, words, conditions, powers, conjunctions }
    }

    fn query(mut self, claim: &Claim, products: Products) -> Query {
        self.substitute_multiples(claim);
        let mut unknowns = Vec::new();
        for id in claim.nodes() {
            if self.graph.ty(id) == Type::Bool {
                let condition = self.condition(id);
                self.conditions.insert(id, condition);
            } else if !self.words.contains_key(&id) {
                let word = self.word(id);
                self.words.insert(id, word);
            }
            if self.graph.is_free(id) {
                let value = match self.words.get(&id) {
                    Some(word) => self.system.term(&word.polynomial),
                    None => self.conditions[&id].ite(&Int::from_i64(1), &Int::from_i64(0)),
                };
                unknowns.push((id, value.into()));
            }
        }
        if products == Products::ManyLemmas {
            self.state_inverses(claim);
        }
        let is_linear = self.system.monomials.keys().all(|monomial| monomial.len() <= 1);
        if products != Products::Native {
            add_lemmas(&mut self.system, products);
        }
        let mut assertions = self.system.constraints;
        assertions.extend(claim.assumptions.iter().map(|it| self.conditions[it].clone()));
        assertions.push(self.conditions[&claim.conclusion].not());
        let logic = if is_linear || products != Products::Native { "QF_LIA" } else { "QF_NIA" };
        Query { logic, assertions, unknowns }
    }

    /// Under the assumption `a % b == 0` on two inputs, writes `a` as a multiple of `b`. The
    /// assumption `b != 0` comes with every remainder that is assumed something of.
    fn substitute_multiples(&mut self, claim: &Claim) {
        let graph = self.graph;
        for &assumption in &claim.assumptions {
            let Node::Op(Op::Eq, ty, [remainder, zero, _]) = graph[assumption] else { continue };
            let Node::Op(op @ (Op::Urem | Op::Srem), _, [a, b, _]) = graph[remainder] else {
                continue;
            };
            let is_nonzero = |&it: &NodeId| graph.clone().is_defined(op, ty, [a, b]) == it;
            let applies = graph.as_constant(zero) == Some(0)
                && claim.assumptions.iter().any(is_nonzero)
                && graph.is_free(a)
                && graph.is_free(b)
                && a != b;
            if !applies {
                continue;
            }
            for input in [a, b] {
                let word = self.words.remove(&input).unwrap_or_else(|| self.word(input));
                self.words.insert(input, word);
            }
            let [whole, part] = [a, b].map(|input| self.read(input, op == Op::Srem));
            let (times, _) = self.system.divide(&whole, &part, Rounding::TowardsZero);
            let multiple = Bounded { polynomial: (&times * &part).polynomial, ..whole };
            self.system.state_bounds(&multiple);
            self.words.insert(a, multiple);
            self.words.insert(remainder, Bounded::constant(0));
            let division = if op == Op::Srem { Op::Sdiv } else { Op::Udiv };
            let quotient = graph.find(Node::Op(division, ty, [a, b, a]), ty);
            self.words.extend(quotient.map(|quotient| (quotient, times)));
        }
    }

    /// The number that a node stands for, read as signed or unsigned.
    fn read(&mut self, id: NodeId, signed: bool) -> Bounded {
        self.reduce(&self.words[&id].clone(), self.graph.ty(id), signed)
    }

    fn reduce(&mut self, word: &Bounded, ty: Type, signed: bool) -> Bounded {
        let modulus = modulus(ty);
        let low: BigInt = if signed { -&modulus / 2 } else { BigInt::zero() };
        let wraps = self.system.floor(&word.plus(-&low), &modulus);
        (word - &wraps.times(modulus.clone())).within(low.clone(), low + modulus - 1)
    }

    fn condition(&mut self, id: NodeId) -> Bool {
        let (op, ty, [a, b, c]) = match self.graph[id] {
            Node::Op(op, ty, args) => (op, ty, args),
            Node::Const(value) => return Bool::from_bool(value == 1),
            _ => return Bool::new_const(format!("c{id}")),
        };
        let operand = |id| &self.conditions[&id];
        match op {
            Op::And => operand(a) & operand(b),
            Op::Or => operand(a) | operand(b),
            Op::Select => operand(a).ite(operand(b), operand(c)),
            Op::Eq if ty == Type::Bool => operand(a).eq(operand(b)),
            _ if ty == Type::Bool => operand(a).xor(operand(b)),
            Op::Eq => self.equals(a, b),
            Op::Ne => self.equals(a, b).not(),
            _ => {
                let [a, b] = [a, b].map(|it| self.read(it, matches!(op, Op::Slt | Op::Sle)));
                let gap = if matches!(op, Op::Slt | Op::Ult) { 1 } else { 0 };
                self.system.is_natural(&(&b - &a).plus(-gap))
            }
        }
    }

    fn equals(&mut self, a: NodeId, b: NodeId) -> Bool {
        let ty = self.graph.ty(a);
        let mut difference = &self.words[&a] - &self.words[&b];
        self.system.note_multiples_of_divisors(&difference.polynomial);
        if difference.magnitude() >= modulus(ty) {
            self.system.note_sign(&difference.polynomial);
            difference = self.reduce(&difference, ty, false);
        }
        self.system.is_zero(&difference)
    }

    fn word(&mut self, id: NodeId) -> Bounded {
        let ty = self.graph.ty(id);
        let (op, [a, b, c]) = match self.graph[id] {
            Node::Op(op, _, args) => (op, args),
            Node::Const(value) => return Bounded::constant(value),
            _ => {
                let low: BigInt = if self.signed { ty.min_value().into() } else { BigInt::zero() };
                return self.system.unknown(low.clone(), low + modulus(ty) - 1);
            }
        };
        let signed = matches!(op, Op::Smulh | Op::Sdiv | Op::Srem | Op::Ashr | Op::Sext);
        match op {
            Op::Add => &self.words[&a] + &self.words[&b],
            Op::Sub => &self.words[&a] - &self.words[&b],
            Op::Mul => self.multiply([self.words[&a].clone(), self.words[&b].clone()], ty),
            Op::Shl => {
                let power = self.power_of_two(b);
                self.multiply([self.words[&a].clone(), power], ty)
            }
            Op::Smulh | Op::Umulh => {
                let factors = [a, b].map(|it| self.read(it, signed));
                let [a, b] = factors.map(|factor| self.small(factor));
                let product = self.system.product(&a, &b);
                self.system.floor(&product, &modulus(ty))
            }
            Op::Sdiv | Op::Udiv | Op::Srem | Op::Urem => {
                let [x, y] = [a, b].map(|it| self.read(it, signed));
                let y = self.small(y);
                let (quotient, remainder) = self.system.divide(&x, &y, Rounding::TowardsZero);
                if matches!(op, Op::Sdiv | Op::Udiv) { quotient } else { remainder }
            }
            Op::Lshr | Op::Ashr => {
                let (x, power) = (self.read(a, signed), self.power_of_two(b));
                self.system.divide(&x, &power, Rounding::Down).0
            }
            Op::And | Op::Or | Op::Xor => self.bitwise(id, op, [a, b]),
            Op::Select => {
                let arms = [b, c].map(|arm| self.read(arm, self.signed));
                self.choice(a, arms)
            }
            Op::FromBool => self.choice(a, [1, 0].map(Bounded::constant)),
            Op::Popcnt => self.ones(a),
            Op::Sext | Op::Zext => self.read(a, signed),
            Op::Trunc => self.words[&a].clone(),
            _ => self.system.unknown(BigInt::zero(), ty.bits().into()),
        }
    }

    fn multiply(&mut self, factors: [Bounded; 2], ty: Type) -> Bounded {
        let [a, b] = factors.map(|factor| match is_small(&factor) {
            true => factor,
            false => {
                let reduced = self.reduce(&factor, ty, self.signed);
                self.small(reduced)
            }
        });
        self.system.product(&a, &b)
    }

    /// The same number, as an unknown of its own if its polynomial is large.
    fn small(&mut self, value: Bounded) -> Bounded {
        if is_small(&value) {
            return value;
        }
        let name = self.system.unknown(value.low.clone(), value.high.clone());
        self.system.require_zero(&(&name - &value));
        name
    }

    fn choice(&mut self, condition: NodeId, [yes, no]: [Bounded; 2]) -> Bounded {
        let condition = self.conditions[&condition].clone();
        if let Some(known) = condition.as_bool() {
            return if known { yes } else { no };
        }
        let (low, high) = ((&yes.low).min(&no.low), (&yes.high).max(&no.high));
        let chosen = self.system.unknown(low.clone(), high.clone());
        let [yes, no] = [yes, no].map(|arm| self.system.is_zero(&(&chosen - &arm)));
        self.system.constraints.push(condition.ite(&yes, &no));
        chosen
    }

    /// What a shift by this masked count multiplies by.
    fn power_of_two(&mut self, count: NodeId) -> Bounded {
        if let Some(count) = self.graph.as_constant(count) {
            return Bounded::constant(BigInt::one() << count);
        }
        let unknown = || self.system.unknown(BigInt::one(), modulus(self.graph.ty(count)) / 2);
        self.powers.entry(count).or_insert_with(unknown).clone()
    }

    fn bitwise(&mut self, id: NodeId, op: Op, [a, b]: [NodeId; 2]) -> Bounded {
        let ty = self.graph.ty(id);
        for (value, other) in [(a, b), (b, a)] {
            let mask = self.graph.as_constant(other).map(|mask| ty.unsigned(mask));
            if let Some(mask) = mask.filter(|mask| (mask & !(mask << 1)).count_ones() <= MAX_RUNS) {
                let ((alone, together), both) = (weights(op), self.masked(value, mask));
                return &(&self.words[&a] + &self.words[&b]).times(alone) + &both.times(together);
            }
        }
        let terms = expand(self.graph, id, None).into_iter();
        terms.fold(Bounded::constant(0), |sum, (leaves, coefficient)| {
            let term = match leaves.iter().collect::<Vec<_>>()[..] {
                [] => Bounded::constant(-1),
                [&(leaf, _)] if leaf != id => self.words[&leaf].clone(),
                [_] => self.system.unknown(BigInt::zero(), modulus(ty) - 1),
                _ => self.conjunction(leaves, modulus(ty) - 1),
            };
            &sum + &term.times(coefficient)
        })
    }

    /// The `and` of some words or bits is at most each of them, and lacks only what they lack.
    fn conjunction(&mut self, leaves: BTreeSet<Leaf>, ones: BigInt) -> Bounded {
        if let Some(known) = self.conjunctions.get(&leaves) {
            return known.clone();
        }
        let all = self.system.unknown(BigInt::zero(), ones.clone());
        let mut spare = all.plus(&ones * (leaves.len() - 1));
        for &(id, bit) in &leaves {
            let leaf = if let Some(bit) = bit { self.bit(id, bit) } else { self.read(id, false) };
            self.system.require_natural(&(&leaf - &all));
            spare = &spare - &leaf;
        }
        self.system.require_natural(&spare);
        self.conjunctions.insert(leaves, all.clone());
        all
    }

    /// One bit of a word. The first call for a word writes it as the sum of its bits.
    fn bit(&mut self, id: NodeId, bit: u32) -> Bounded {
        let key = |bit| BTreeSet::from([(id, Some(bit))]);
        if !self.conjunctions.contains_key(&key(bit)) {
            let mut rest = self.read(id, false);
            for bit in 0..self.graph.ty(id).bits() {
                let unknown = self.system.unknown(BigInt::zero(), BigInt::one());
                rest = &rest - &unknown.times(BigInt::one() << bit);
                self.conjunctions.insert(key(bit), unknown);
            }
            self.system.require_zero(&rest);
        }
        self.conjunctions[&key(bit)].clone()
    }

    /// Each run of ones keeps the difference of two remainders by powers of two.
    fn masked(&mut self, id: NodeId, mask: u64) -> Bounded {
        let (word, bits) = (self.words[&id].clone(), self.graph.ty(id).bits());
        let is_set = |bit: u32| mask >> bit & 1 == 1;
        let mut sum = if is_set(bits - 1) { word.clone() } else { Bounded::constant(0) };
        for bit in (1..bits).filter(|&bit| is_set(bit) != is_set(bit - 1)) {
            let power = BigInt::one() << bit;
            let above = self.system.floor(&word, &power).times(power.clone());
            let below = (&word - &above).within(BigInt::zero(), power - 1);
            sum = if is_set(bit) { &sum - &below } else { &sum + &below };
        }
        if is_set(bits - 1) { sum } else { sum.within(BigInt::zero(), mask.into()) }
    }

    fn ones(&mut self, id: NodeId) -> Bounded {
        let (graph, bits) = (self.graph, self.graph.ty(id).bits());
        let terms = (0..bits).flat_map(|bit| expand(graph, id, Some(bit)));
        let sum = terms.fold(Bounded::constant(0), |sum, (leaves, coefficient)| {
            let term = match leaves.iter().collect::<Vec<_>>()[..] {
                [] => Bounded::constant(1),
                [&(leaf, Some(bit))] => self.bit(leaf, bit),
                _ => self.conjunction(leaves, BigInt::one()),
            };
            &sum + &term.times(coefficient)
        });
        sum.within(BigInt::zero(), bits.into())
    }

    /// An odd factor has an inverse, which lemmas can multiply an equation by.
    fn state_inverses(&mut self, claim: &Claim) {
        for id in self.graph.cone(claim.assumptions.iter().copied()) {
            let Node::Op(op, ty, [input, operand, _]) = self.graph[id] else { continue };
            let operand = self.graph.as_constant(operand);
            let is_parity = matches!((op, operand), (Op::And, Some(1)) | (Op::Urem, Some(2)));
            if is_parity && ty.is_int() && self.system.factors.contains(&self.words[&input]) {
                let inverse = self.system.unknown(BigInt::zero(), modulus(ty) - 1);
                let product = self.system.product(&inverse, &self.words[&input]);
                let product = self.reduce(&product, ty, false);
                let is_odd = self.system.is_zero(&self.words[&id].plus(-1));
                let is_inverse = self.system.is_zero(&product.plus(-1));
                self.system.constraints.push(is_odd.implies(is_inverse));
            }
        }
    }
}

fn is_small(value: &Bounded) -> bool {
    value.polynomial.0.len() <= MAX_FACTOR.0 && value.polynomial.degree() <= MAX_FACTOR.1
}
