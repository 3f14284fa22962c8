//! What the prover decides: that some assumptions imply a conclusion.

use crate::formula::{Graph, Node, NodeId};
use rxc::ir::{Op, Type};

/// For all values of the free nodes: if every assumption is true, so is the conclusion.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Claim {
    pub graph: Graph,
    pub assumptions: Vec<NodeId>,
    pub conclusion: NodeId,
}

impl Claim {
    /// The claim that the assumptions never hold together.
    pub fn impossibility(&self) -> Claim {
        let mut claim = self.clone();
        claim.conclusion = claim.graph.constant(Type::Bool, 0);
        claim
    }

    /// The nodes that matter, in order.
    pub fn nodes(&self) -> Vec<NodeId> {
        self.graph.cone(self.assumptions.iter().copied().chain([self.conclusion]))
    }

    /// The same claim with only those.
    pub(crate) fn trimmed(&self) -> Claim {
        let (mut graph, mut images) = (Graph::default(), vec![0; self.graph.len()]);
        for id in self.nodes() {
            images[id] = match self.graph[id] {
                Node::Op(op, ty, args) => graph.apply(op, ty, &args.map(|it| images[it])),
                Node::Const(number) => graph.constant(self.graph.ty(id), number),
                _ => graph.input(self.graph.ty(id)),
            };
        }
        let assumptions = self.assumptions.iter().map(|&it| images[it]).collect();
        Claim { graph, assumptions, conclusion: images[self.conclusion] }
    }

    /// The value of every node, if giving the free ones these values breaks the claim.
    pub fn broken_by(&self, free: impl FnMut(NodeId, &[i64]) -> i64) -> Option<Vec<i64>> {
        let values = self.graph.evaluate(free);
        let assumed = self.assumptions.iter().all(|&assumption| values[assumption] == 1);
        (assumed && values[self.conclusion] == 0).then_some(values)
    }

    /// Whether a node multiplies or divides in a way that is hard on bits.
    pub fn is_hard(&self, id: NodeId) -> bool {
        let Node::Op(op, ty, [a, b, _]) = self.graph[id] else { return false };
        let is_shift = |factor| {
            self.graph.as_constant(factor).is_some_and(|it| ty.unsigned(it).count_ones() <= 1)
        };
        match op {
            Op::Mul | Op::Smulh | Op::Umulh => !is_shift(a) && !is_shift(b),
            _ => op.is_division() && !is_shift(b),
        }
    }

    /// The claim that under these assumptions `node` has one of the values.
    pub fn cover(&self, assumptions: &[NodeId], node: NodeId, values: &[i64]) -> Claim {
        let (mut graph, ty) = (self.graph.clone(), self.graph.ty(node));
        let mut conclusion = graph.constant(Type::Bool, 0);
        for &value in values {
            let value = graph.constant(ty, value);
            let is_this = graph.apply(Op::Eq, ty, &[node, value]);
            conclusion = graph.apply(Op::Or, Type::Bool, &[conclusion, is_this]);
        }
        Claim { graph, assumptions: assumptions.to_vec(), conclusion }
    }

    /// The claim that under the same assumptions an integer node is below `count`, unsigned.
    pub fn bound(&self, node: NodeId, count: u32) -> Claim {
        let (mut graph, ty) = (self.graph.clone(), self.graph.ty(node));
        let count = graph.constant(ty, count.into());
        let conclusion = graph.apply(Op::Ult, ty, &[node, count]);
        Claim { graph, assumptions: self.assumptions.clone(), conclusion }
    }

    /// For how many values of an integer node, from 0 and at most `most`, the conclusion is true
    /// whatever else the inputs are.
    pub fn values_that_hold(&self, node: NodeId, most: u32) -> u32 {
        let (cone, mut values) = (self.graph.cone([self.conclusion]), vec![None; self.graph.len()]);
        let holds = |&number: &u32| {
            for &id in &cone {
                values[id] = match self.graph[id] {
                    _ if id == node => Some(self.graph.ty(node).wrap(number.into())),
                    Node::Op(op, ty, args) => match args.map(|arg| values[arg]) {
                        [Some(a), Some(b), Some(c)] => op.eval(ty, [a, b, c]),
                        _ => None,
                    },
                    _ => self.graph.as_constant(id),
                };
            }
            values[self.conclusion] == Some(1)
        };
        (0..most).take_while(|_| self.graph.ty(node).is_int()).take_while(holds).count() as u32
    }

    /// The part of the claim where `node` has this value, with the constant folded into its users.
    /// Old nodes keep their positions, so a counterexample to the case is one to the whole.
    pub fn case(&self, node: NodeId, value: i64) -> Claim {
        let mut graph = self.graph.clone();
        let ty = graph.ty(node);
        let constant = graph.constant(ty, value);
        let mut image: Vec<NodeId> = (0..self.graph.len()).collect();
        for id in self.nodes() {
            image[id] = match self.graph[id] {
                _ if id == node => constant,
                Node::Op(op, ty, args) => graph.apply(op, ty, &args.map(|arg| image[arg])),
                _ => id,
            };
            if self.graph[node] == Node::Op(Op::Ctz, ty, [id; 3]) {
                image[id] = with_trailing_zeros(&mut graph, image[id], value);
            }
        }
        let mut assumptions: Vec<NodeId> = self.assumptions.iter().map(|&it| image[it]).collect();
        assumptions.push(graph.apply(Op::Eq, ty, &[node, constant]));
        Claim { graph, assumptions, conclusion: image[self.conclusion] }
    }
}

/// A word that has `count` trailing zeros, written so that both encodings can see them.
fn with_trailing_zeros(graph: &mut Graph, word: NodeId, count: i64) -> NodeId {
    let ty = graph.ty(word);
    let lowest_one = graph.constant(ty, 1i64.unbounded_shl(count as u32));
    if count + 1 >= ty.bits().into() {
        return lowest_one;
    }
    let known = graph.constant(ty, count + 1);
    let above = graph.apply(Op::Lshr, ty, &[word, known]);
    let above = graph.apply(Op::Shl, ty, &[above, known]);
    graph.apply(Op::Add, ty, &[above, lowest_one])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formula::Builder;
    use crate::random::Random;

    #[test]
    fn a_counterexample_lies_in_the_case_of_its_trailing_zeros_and_no_other() {
        let mut random = Random(1);
        for ty in [Type::I32, Type::I64].into_iter().cycle().take(400) {
            let value = random.value(ty, &[]);
            let builder = Builder::default();
            let x = builder.input(ty);
            let count = x.unary(Op::Ctz, ty);
            let (conclusion, count) = ((!x.equals(x.constant(value))).word, count.word);
            let claim = Claim { graph: builder.0.take(), assumptions: Vec::new(), conclusion };
            let breaks = |&it: &u32| claim.case(count, it.into()).broken_by(|_, _| value).is_some();
            let broken: Vec<u32> = (0..=ty.bits()).filter(breaks).collect();
            assert_eq!(broken, [value.trailing_zeros().min(ty.bits())]);
        }
    }
}
