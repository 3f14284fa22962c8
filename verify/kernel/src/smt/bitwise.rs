//! Bitwise operators as arithmetic.
//!
//! On single bits, `a | b` is `a + b - ab` and `a ^ b` is `a + b - 2ab`. So any bitwise term is a
//! sum of multiples of conjunctions of its leaves, and that form is unique. Summing over the bit
//! positions carries it over to whole words and to counts of ones, where identities that are hard
//! on adder circuits become a cancellation of terms.

use crate::formula::{Graph, Node, NodeId};
use rxc::ir::Op;
use std::collections::{BTreeMap, BTreeSet};

/// A term with more conjunctions than this, or deeper, is a leaf.
const MAX_CONJUNCTIONS: usize = 64;
const MAX_DEPTH: u32 = 8;

/// A node, or one bit of it.
pub(super) type Leaf = (NodeId, Option<u32>);

/// Conjunctions with their coefficients. The empty conjunction is all ones.
pub(super) type Expansion = BTreeMap<BTreeSet<Leaf>, i64>;

/// A whole word if `bit` is `None`. A single bit is also followed through constants and shifts.
pub(super) fn expand(graph: &Graph, id: NodeId, bit: Option<u32>) -> Expansion {
    expand_within(graph, id, bit, MAX_DEPTH)
}

fn expand_within(graph: &Graph, id: NodeId, bit: Option<u32>, depth: u32) -> Expansion {
    let leaf = || Expansion::from([([(id, bit)].into(), 1)]);
    let constant = |is_set: bool| is_set.then_some((BTreeSet::new(), 1)).into_iter().collect();
    match (graph[id], bit) {
        (Node::Const(value), Some(bit)) => constant(value >> bit & 1 == 1),
        (Node::Const(value @ (0 | -1)), None) => constant(value == -1),
        _ if depth == 0 => leaf(),
        (Node::Op(op @ (Op::And | Op::Or | Op::Xor), _, [a, b, _]), _) => {
            let [a, b] = [a, b].map(|operand| expand_within(graph, operand, bit, depth - 1));
            Some(combine(op, &a, &b)).filter(|it| it.len() <= MAX_CONJUNCTIONS).unwrap_or_else(leaf)
        }
        (Node::Op(op @ (Op::Shl | Op::Lshr | Op::Ashr), ty, [a, count, _]), Some(bit)) => {
            let Some(count) = graph.as_constant(count).map(|it| it as u32) else { return leaf() };
            let source = match op {
                Op::Shl => bit.checked_sub(count),
                Op::Lshr => Some(bit + count).filter(|&source| source < ty.bits()),
                _ => Some((bit + count).min(ty.bits() - 1)),
            };
            source.map_or(constant(false), |bit| expand_within(graph, a, Some(bit), depth - 1))
        }
        _ => leaf(),
    }
}

fn combine(op: Op, a: &Expansion, b: &Expansion) -> Expansion {
    let (alone, together) = weights(op);
    let mut sum = Expansion::new();
    for (leaves, coefficient) in a.iter().chain(b) {
        *sum.entry(leaves.clone()).or_default() += alone * coefficient;
    }
    for ((left, p), (right, q)) in
        a.iter().flat_map(|left| b.iter().map(move |right| (left, right)))
    {
        *sum.entry(left | right).or_default() += together * p * q;
    }
    sum.retain(|_, coefficient| *coefficient != 0);
    sum
}

/// How often `and`, `or` or `xor` counts each operand, and how often their conjunction.
pub(super) fn weights(op: Op) -> (i64, i64) {
    match op {
        Op::And => (0, 1),
        Op::Or => (1, -1),
        _ => (1, -2),
    }
}
