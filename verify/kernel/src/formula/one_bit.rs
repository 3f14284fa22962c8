//! Restates an equation between words as one between their bits at an arbitrary position.
//!
//! A shift by a variable is a barrel of multiplexers, and two of them in a row defeat a SAT solver.
//! For a single bit, a shift only adds to the position. The new claim is true exactly if the old
//! one is, and old nodes keep their places, so a counterexample to it is one to the old.

use crate::formula::Claim;
use crate::formula::{Builder, Node, NodeId, Symbol};
use rxc::ir::{Op, Type};
use std::collections::BTreeMap;

/// Each pair of bits that are read from one word adds an assumption.
const MAX_READS: usize = 64;

/// `None` if no shift by a variable would go away, or if the claim would grow too large.
pub(super) fn restate(claim: &Claim) -> Option<Claim> {
    let builder = Builder(claim.graph.clone().into());
    let mut reader = Reader { builder: &builder, reads: BTreeMap::new(), passed_a_shift: false };
    let conclusion = reader.conclusion(claim.conclusion, builder.input(Type::I32)).word;
    if !reader.passed_a_shift || reader.reads.len() > MAX_READS {
        return None;
    }
    let mut assumptions = claim.assumptions.clone();
    // These are always true, but finding that out would mean going through the multiplexers.
    for (&(word, position), &bit) in &reader.reads {
        for (&(_, other), &other_bit) in reader.reads.range((word, 0)..(word, position)) {
            let same_position = builder.symbol(position).equals(builder.symbol(other));
            assumptions.push((!same_position | bit.equals(other_bit)).word);
        }
    }
    Some(Claim { graph: builder.0.take(), assumptions, conclusion })
}

struct Reader<'a> {
    builder: &'a Builder,
    /// The bit of each word that is not taken apart, by the word and the position.
    reads: BTreeMap<(NodeId, NodeId), Symbol<'a>>,
    passed_a_shift: bool,
}

impl<'a> Reader<'a> {
    fn node(&self, id: NodeId) -> Node {
        self.builder.0.borrow()[id]
    }

    fn conclusion(&mut self, id: NodeId, anywhere: Symbol<'a>) -> Symbol<'a> {
        match self.node(id) {
            Node::Op(Op::And, _, [a, b, _]) => {
                self.conclusion(a, anywhere) & self.conclusion(b, anywhere)
            }
            Node::Op(Op::Eq, ty, [a, b, _]) if ty.is_int() => {
                self.bit(a, anywhere).equals(self.bit(b, anywhere))
            }
            _ => self.builder.symbol(id),
        }
    }

    /// Whether the bit of a word at `position`, modulo its width, is set.
    fn bit(&mut self, id: NodeId, position: Symbol<'a>) -> Symbol<'a> {
        let word = self.builder.symbol(id);
        let last = position.constant(i64::from(word.ty.bits()) - 1);
        let position = position & last;
        match self.node(id) {
            _ if self.reads.len() > MAX_READS => self.read(word, position),
            Node::Op(op @ (Op::And | Op::Or | Op::Xor), _, [a, b, _]) => {
                self.bit(a, position).apply(op, self.bit(b, position))
            }
            Node::Op(Op::Select, _, [condition, a, b]) => {
                self.builder.symbol(condition).select(self.bit(a, position), self.bit(b, position))
            }
            Node::Op(op @ (Op::Shl | Op::Lshr | Op::Ashr), ty, [a, count, _]) => {
                self.passed_a_shift |= !matches!(self.node(count), Node::Const(_));
                let count = self.builder.symbol(count);
                let count = if ty == Type::I64 { count.unary(Op::Trunc, Type::I32) } else { count };
                match op {
                    Op::Shl => count.sle(position) & self.bit(a, position - count),
                    Op::Lshr => (position + count).sle(last) & self.bit(a, position + count),
                    _ => self.bit(a, (position + count).least(last)),
                }
            }
            Node::Op(Op::Trunc, _, [a, ..]) => self.bit(a, position),
            Node::Op(Op::Sext, _, [a, ..]) => self.bit(a, position.least(position.constant(31))),
            Node::Op(Op::Zext, _, [a, ..]) => {
                position.sle(position.constant(31)) & self.bit(a, position)
            }
            _ => self.read(word, position),
        }
    }

    fn read(&mut self, word: Symbol<'a>, position: Symbol<'a>) -> Symbol<'a> {
        let count =
            if word.ty == Type::I64 { position.unary(Op::Zext, Type::I64) } else { position };
        let bit = (word.lshr(count) & word.constant(1)).equals(word.constant(1));
        if !matches!(self.node(word.word), Node::Const(_)) {
            self.reads.insert((word.word, position.word), bit);
        }
        bit
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn each_bit_is_that_of_the_interpreters_word() {
        let builder = Builder::default();
        let [x, m, n, expected] = [0; 4].map(|_| builder.input(Type::I64));
        let [y, k] = [0; 2].map(|_| builder.input(Type::I32));
        let narrow = ((x << n).unary(Op::Trunc, Type::I32).ashr(k) ^ (y << k)) | y.lshr(k);
        let extended = m.slt(n).select(narrow.unary(Op::Sext, x.ty), narrow.unary(Op::Zext, x.ty));
        let word = (extended << m) ^ (x.ashr(m).lshr(n) & (x + m)) ^ extended;
        let (conclusion, word, expected) = (word.equals(expected).word, word.word, expected.word);
        let claim = Claim { graph: builder.0.take(), assumptions: Vec::new(), conclusion };
        let restated = restate(&claim).unwrap();
        let mut random = Random(1);
        for _ in 0..300 {
            let mut values = claim.graph.evaluate(|id, _| random.value(claim.graph.ty(id), &[]));
            let flipped = random.below(64) as i64;
            values[expected] = values[word] ^ 1 << flipped;
            let breaks = |&position: &i64| {
                restated.broken_by(|id, _| values.get(id).copied().unwrap_or(position)).is_some()
            };
            assert_eq!((0..64).filter(breaks).collect::<Vec<_>>(), [flipped]);
        }
    }
}
