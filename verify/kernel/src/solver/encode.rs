//! Turns a slice into a claim of the rule prover, so that operators mean to a pass what they mean
//! to a rule. Equal slices give equal claims, whatever their terms are numbered.

use crate::formula::{Claim, Graph, NodeId};
use crate::term::{Kind, MEMORY, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};
use rxc::ir::{Op, Type};

/// An application of an opaque function is compared with this many earlier ones.
const MOST_COMPARED: usize = 48;

/// The part of the terms that z3 sees. A term that is not opened stands for any value, which only
/// makes a claim harder.
#[derive(Default)]
pub struct Slice {
    pub kept: FxHashSet<Term>,
    pub opened: FxHashSet<Term>,
}

struct Encoder<'a> {
    terms: &'a Terms,
    slice: &'a Slice,
    graph: Graph,
    nodes: FxHashMap<Term, NodeId>,
    lemmas: Vec<NodeId>,
    /// The opened applications of opaque functions so far.
    applications: Vec<Term>,
    /// The sums that stand for any value, longest first.
    closed_sums: Vec<Term>,
}

impl Slice {
    /// The claim that the assumptions make the two sides equal, and the node of each term in it.
    pub fn claim(
        &self,
        terms: &Terms,
        assumptions: &[Term],
        [left, right]: [Term; 2],
    ) -> (Claim, FxHashMap<Term, NodeId>) {
        let is_closed_sum =
            |term: &Term| matches!(terms[*term].kind, Kind::Sum(_)) && !self.opened.contains(term);
        let mut closed_sums: Vec<Term> = self.kept.iter().copied().filter(is_closed_sum).collect();
        closed_sums.sort_by_key(|&sum| (std::cmp::Reverse(terms[sum].args.len()), sum));
        let (graph, nodes, lemmas, applications) = Default::default();
        let mut encoder =
            Encoder { terms, slice: self, graph, nodes, lemmas, applications, closed_sums };
        let conclusion = encoder.equation(left, right);
        let mut assumptions: Vec<_> = assumptions.iter().map(|&it| encoder.node(it)).collect();
        assumptions.extend(encoder.lemmas);
        (Claim { graph: encoder.graph, assumptions, conclusion }, encoder.nodes)
    }
}

impl Encoder<'_> {
    fn equation(&mut self, left: Term, right: Term) -> NodeId {
        let sides = [self.node(left), self.node(right)];
        self.graph.apply(Op::Eq, self.terms.ty(left), &sides)
    }

    fn node(&mut self, term: Term) -> NodeId {
        if let Some(&known) = self.nodes.get(&term) {
            return known;
        }
        let (terms, ty) = (self.terms, self.terms.ty(term));
        let args = &terms[term].args;
        let node = match terms[term].kind {
            Kind::Const(number) => self.graph.constant(ty, number),
            ref kind if *kind != Kind::Decide && !self.slice.opened.contains(&term) => {
                self.closed(term)
            }
            Kind::Sum(_) => self.sum(term),
            Kind::Op(op) => self.operator(op, term),
            Kind::Sealed => self.node(args[0]),
            Kind::Decide | Kind::Select => {
                let args = [args[0], args[1], args[2]].map(|arg| self.node(arg));
                self.graph.apply(Op::Select, ty, &args)
            }
            _ => self.application(term),
        };
        self.nodes.insert(term, node);
        node
    }

    /// Any value, except that a remainder is smaller than its constant divisor.
    fn closed(&mut self, term: Term) -> NodeId {
        let (node, ty) = (&self.terms[term], self.terms.ty(term));
        let input = self.graph.input(ty);
        if let Kind::Op(op @ (Op::Urem | Op::Srem)) = node.kind
            && let Some(divisor @ 1..) = self.terms.as_constant(node.args[1])
        {
            let lowest = if op == Op::Srem { 1 - divisor } else { 0 };
            let [low, high] = [lowest, divisor - 1].map(|it| self.graph.constant(ty, it));
            let bounds = [[low, input], [input, high]].map(|it| self.graph.apply(Op::Sle, ty, &it));
            self.lemmas.extend(bounds);
        }
        input
    }

    fn operator(&mut self, op: Op, term: Term) -> NodeId {
        let node = &self.terms[term];
        let ty = if op.is_comparison() { self.terms.ty(node.args[0]) } else { node.ty };
        let args: Vec<NodeId> = node.args.iter().map(|&arg| self.node(arg)).collect();
        let result = self.graph.apply(op, ty, &args);
        let is_safe =
            |divisor| self.graph.as_constant(divisor).is_some_and(|it| !matches!(it, -1 | 0));
        if !op.is_division() || is_safe(args[1]) {
            return result;
        }
        let is_defined = self.graph.is_defined(op, ty, [args[0], args[1]]);
        let zero = self.graph.constant(ty, 0);
        self.graph.apply(Op::Select, ty, &[is_defined, result, zero])
    }

    /// A closed sum that is part of this one is kept whole: `x - 7 * (x / 7)` for any sum `x`.
    fn sum(&mut self, term: Term) -> NodeId {
        let (node, ty) = (&self.terms[term], self.terms.ty(term));
        let Kind::Sum(factors) = &node.kind else { unreachable!("the caller has seen a sum") };
        let mut atoms: Vec<(Term, i64)> =
            node.args.iter().copied().zip(factors.iter().copied()).collect();
        let mut constant = factors[atoms.len()];
        for &part in &self.closed_sums {
            let (inner, number) = self.terms.addends(part);
            let Some(&(_, first)) = atoms.iter().find(|it| it.0 == inner[0].0) else { continue };
            let ratio = first.wrapping_div(inner[0].1);
            let scaled: Vec<_> =
                inner.iter().map(|it| (it.0, ty.wrap(it.1.wrapping_mul(ratio)))).collect();
            if scaled.iter().all(|it| atoms.contains(it)) {
                atoms.retain(|it| !scaled.contains(it));
                atoms.push((part, ratio));
                constant = constant.wrapping_sub(number.wrapping_mul(ratio));
            }
        }
        let mut total = (ty.wrap(constant) != 0).then(|| self.graph.constant(ty, constant));
        for (atom, factor) in atoms {
            let is_negative = factor < 0 && total.is_some();
            let factor = if is_negative { factor.wrapping_neg() } else { factor };
            let mut addend = self.node(atom);
            if factor != 1 {
                let factor = self.graph.constant(ty, factor);
                addend = self.graph.apply(Op::Mul, ty, &[addend, factor]);
            }
            let op = if is_negative { Op::Sub } else { Op::Add };
            total = Some(total.map_or(addend, |total| self.graph.apply(op, ty, &[total, addend])));
        }
        total.expect("a sum has an atom")
    }

    /// Ackermann's reduction: any value, but the same as any other on the same operands.
    fn application(&mut self, term: Term) -> NodeId {
        let (terms, node) = (self.terms, &self.terms[term]);
        let may_coincide = |other: &Term| {
            let other = &terms[*other];
            let may_be_equal = |(&a, &b): (&Term, &Term)| {
                let is_fixed = |term| terms.as_constant(term).is_some() || terms.ty(term) == MEMORY;
                a == b || terms.ty(a) == terms.ty(b) && !(is_fixed(a) && is_fixed(b))
            };
            (&other.kind, other.ty, other.args.len()) == (&node.kind, node.ty, node.args.len())
                && node.args.iter().zip(&other.args).all(may_be_equal)
        };
        let input = self.graph.input(node.ty);
        self.nodes.insert(term, input);
        let earlier = self.applications.iter().rev().copied().filter(may_coincide);
        let earlier: Vec<Term> = earlier.take(MOST_COMPARED).collect();
        self.applications.push(term);
        for other in earlier {
            let mut lemma = self.equation(term, other);
            for (&a, &b) in node.args.iter().zip(&terms[other].args).filter(|(a, b)| a != b) {
                let args = [self.equation(a, b), lemma, self.node(Term::TRUE)];
                lemma = self.graph.apply(Op::Select, Type::Bool, &args);
            }
            self.lemmas.push(lemma);
        }
        input
    }
}
