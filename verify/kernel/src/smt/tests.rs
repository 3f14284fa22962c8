//! Holds each encoding against the interpreter's `Op::eval`.

use super::query::{Answer, Query};
use super::{Products, bitvector, integer};
use crate::formula::Claim;
use crate::formula::{Graph, NodeId};
use crate::random::Random;
use rxc::ir::{Op, Type};
use std::time::Duration;
use z3::ast::Ast;

const ALL_PRODUCTS: [Products; 3] = [Products::FewLemmas, Products::ManyLemmas, Products::Native];

/// Each operator with each type that `Op::eval` can take for it.
fn typed_operators() -> impl Iterator<Item = (Op, Type)> {
    let pairs =
        Op::ALL.iter().flat_map(|&op| [Type::Bool, Type::I32, Type::I64].map(|ty| (op, ty)));
    pairs.filter(|&(op, ty)| match op {
        Op::And | Op::Or | Op::Xor | Op::Eq | Op::Ne | Op::Select => true,
        Op::Sext | Op::Zext => ty == Type::I64,
        Op::Trunc => ty == Type::I32,
        _ => ty.is_int(),
    })
}

fn operands(random: &mut Random, op: Op, ty: Type) -> [(Type, i64); 3] {
    let edges = [0, -1, ty.min_value()];
    [op.first_operand_type(ty), ty, ty].map(|ty| (ty, random.value(ty, &edges)))
}

#[test]
fn bit_vectors_compute_what_the_interpreter_does() {
    let mut random = Random(1);
    for (op, ty) in typed_operators() {
        for _ in 0..200 {
            let args = operands(&mut random, op, ty);
            let Some(expected) = op.eval(ty, args.map(|arg| arg.1)) else { continue };
            let terms = args.map(|(ty, value)| bitvector::constant(ty, value));
            let found = bitvector::apply(op, ty, terms.each_ref()).simplify().as_u64();
            assert_eq!(found, Some(ty.unsigned(expected)), "{op:?} {args:?}");
        }
    }
}

#[test]
fn faults_are_the_interpreters() {
    for (op, ty) in typed_operators().filter(|(op, ty)| op.arity() == 2 && ty.is_int()) {
        let edges = [0, 1, -1, -2, ty.min_value(), ty.min_value() + 1, ty.max_value()];
        for [a, b] in edges.iter().flat_map(|&a| edges.map(|b| [a, b])) {
            let mut graph = Graph::default();
            let args = [a, b].map(|value| graph.constant(ty, value));
            let defined = graph.is_defined(op, ty, args);
            let expected = op.eval(ty, [a, b, 0]).is_some();
            assert_eq!(graph.as_constant(defined), Some(expected.into()), "{op:?} {a} {b}");
        }
    }
}

/// A formula with an execution in which no division faults.
#[derive(Default)]
struct Execution {
    graph: Graph,
    inputs: Vec<(NodeId, i64)>,
}

impl Execution {
    fn leaf(&mut self, (ty, value): (Type, i64), is_input: bool) -> NodeId {
        if !is_input {
            return self.graph.constant(ty, value);
        }
        self.inputs.push((self.graph.input(ty), value));
        self.graph.len() - 1
    }

    fn value(&self, node: NodeId) -> i64 {
        self.graph.evaluate(|id, _| self.inputs.iter().find(|it| it.0 == id).unwrap().1)[node]
    }

    fn term(&mut self, random: &mut Random, ty: Type, depth: u32) -> NodeId {
        let earlier = random.below(self.graph.len() + 1);
        if earlier < self.graph.len() && self.graph.ty(earlier) == ty && depth < 2 {
            return earlier;
        }
        let gives_type =
            |&(op, it): &(Op, Type)| ty == if op.is_comparison() { Type::Bool } else { it };
        let choices: Vec<(Op, Type)> = typed_operators().filter(gives_type).collect();
        let (op, inner) = choices[random.below(choices.len())];
        if depth > 0 {
            let types = [op.first_operand_type(inner), inner, inner].into_iter().take(op.arity());
            let args: Vec<NodeId> = types.map(|ty| self.term(random, ty, depth - 1)).collect();
            if op.eval(inner, [0, 1, 2].map(|i| self.value(args[i % args.len()]))).is_some() {
                return self.graph.apply(op, inner, &args);
            }
        }
        let leaf = (ty, random.value(ty, &[-1]));
        self.leaf(leaf, random.below(3) > 0)
    }

    /// The claim that on these very inputs `node` relates in this way to its true value.
    fn claim(&self, node: NodeId, relation: Op) -> Claim {
        let mut graph = self.graph.clone();
        let mut compare = |op, node, value| {
            let value = graph.constant(graph.ty(node), value);
            graph.apply(op, graph.ty(node), &[node, value])
        };
        let assumptions =
            self.inputs.iter().map(|&(id, value)| compare(Op::Eq, id, value)).collect();
        let conclusion = compare(relation, node, self.value(node));
        Claim { graph, assumptions, conclusion }
    }
}

fn is_proved(claim: &Claim, products: Products, limit: Duration) -> bool {
    let is_closed = |query: Query| matches!(query.solve(limit), Answer::Unsatisfiable);
    integer::queries(claim, products).all(is_closed)
}

#[test]
fn integers_compute_what_the_interpreter_does() {
    // The second query must only not be refuted, and finding its model can take z3 long.
    let (patient, brief) = (Duration::from_secs(600), Duration::from_millis(100));
    let mut random = Random(2);
    for (op, ty) in typed_operators() {
        for trial in 0..12 {
            let args = operands(&mut random, op, ty);
            if op.eval(ty, args.map(|arg| arg.1)).is_none() {
                continue;
            }
            let mut execution = Execution::default();
            let second_is_input = trial % 2 == 0;
            let nodes = [0, 1, 2].map(|i| execution.leaf(args[i], i != 1 || second_is_input));
            let result = execution.graph.apply(op, ty, &nodes);
            let is_exact = match op {
                Op::Clz | Op::Ctz | Op::Popcnt => false,
                Op::Shl | Op::Lshr | Op::Ashr => !second_is_input,
                Op::And | Op::Or | Op::Xor => !second_is_input && args[1].1.count_ones() <= 4,
                _ => true,
            };
            let (right, wrong) = (execution.claim(result, Op::Eq), execution.claim(result, Op::Ne));
            assert!(!is_exact || is_proved(&right, Products::Native, patient), "{op:?} {args:?}");
            assert!(!is_proved(&wrong, Products::ManyLemmas, brief), "{op:?} {args:?}");
        }
    }
}

#[test]
fn integers_admit_every_execution_of_nested_operators() {
    let mut random = Random(3);
    for trial in 0..450 {
        let mut execution = Execution::default();
        let result = execution.term(&mut random, [Type::I32, Type::I64][trial % 2], 3);
        let wrong = execution.claim(result, Op::Ne);
        let limit = Duration::from_millis(100);
        assert!(!is_proved(&wrong, ALL_PRODUCTS[trial % 3], limit), "{wrong:?}");
    }
}
