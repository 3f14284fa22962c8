//! The soundness of the known-bits and range analysis, as claims about the compiler's own code.
//!
//! Each function runs on symbols. The claim is that whenever the operands meet their facts, the
//! result meets each field of the facts that the function returns.

use crate::report::{Counterexample, Evaluation};
use rxc::ir::facts::{Arithmetic, Facts};
use rxc::ir::{Op, Type};
use rxkernel::formula::Claim;
use rxkernel::formula::{Builder, Node, NodeId, Symbol};

const FIELDS: [&str; 4] = ["zeros", "ones", "min", "max"];
const SHIFTS: [Op; 3] = [Op::Shl, Op::Lshr, Op::Ashr];

/// A function of the analysis.
#[derive(Clone, Copy, Debug)]
pub(super) enum Transfer {
    /// For a shift, with a count whose range has different ends.
    Operator(Op),
    /// A shift by a count whose range has equal ends, which are then the count itself.
    KnownShift(Op),
    Refinement(Op),
    Either,
    Both,
    Tighten,
}

/// A claim about one field at one type.
pub(super) struct FieldClaim {
    pub claim: Claim,
    ty: Type,
    field: &'static str,
    inputs: Vec<(String, NodeId)>,
    /// The value that the field must describe, and the field.
    outcome: [NodeId; 2],
}

/// A symbolic value and facts about it.
type Described<'a> = (Symbol<'a>, Facts<Symbol<'a>>);

impl Transfer {
    pub fn all() -> impl Iterator<Item = Transfer> {
        let operators = Op::ALL.iter().copied();
        let refinements =
            operators.clone().filter(|op| op.is_comparison()).map(Transfer::Refinement);
        let lattice = [Transfer::Either, Transfer::Both, Transfer::Tighten];
        let shifts = SHIFTS.map(Transfer::KnownShift);
        operators.map(Transfer::Operator).chain(shifts).chain(refinements).chain(lattice)
    }

    pub fn name(self) -> String {
        match self {
            Transfer::Operator(op) => format!("facts.{}", op.name()),
            Transfer::KnownShift(op) => format!("facts.{}_by_constant", op.name()),
            Transfer::Refinement(op) => format!("facts.assume_{}", op.name()),
            Transfer::Either => "facts.join".to_owned(),
            Transfer::Both => "facts.meet".to_owned(),
            Transfer::Tighten => "facts.tighten".to_owned(),
        }
    }

    fn types(self) -> &'static [Type] {
        let (Transfer::Operator(op) | Transfer::KnownShift(op) | Transfer::Refinement(op)) = self
        else {
            return &[Type::Bool, Type::I32, Type::I64];
        };
        match op {
            Op::And | Op::Or | Op::Xor | Op::Eq | Op::Ne | Op::Select => Transfer::Both.types(),
            Op::Sext | Op::Zext => &[Type::I64],
            Op::Trunc => &[Type::I32],
            _ => &[Type::I32, Type::I64],
        }
    }

    pub fn claims(self) -> Vec<FieldClaim> {
        self.types().iter().flat_map(|&ty| claims_at(ty, |setting| self.run(ty, setting))).collect()
    }

    /// The values that the function's results describe, with those results.
    fn run<'a>(self, ty: Type, setting: &mut Setting<'a>) -> Vec<Described<'a>> {
        let builder = setting.builder;
        match self {
            Transfer::Operator(op) | Transfer::KnownShift(op) => {
                let mut args = [setting.operand("a", op.first_operand_type(ty)); 3];
                (1..op.arity()).for_each(|i| args[i] = setting.operand(["a", "b", "c"][i], ty));
                let (count, facts) = args[1];
                match self {
                    Transfer::KnownShift(_) => {
                        args[1].1 = Facts { min: count, max: count, ..facts }
                    }
                    _ if SHIFTS.contains(&op) => setting.assume(!facts.min.equals(facts.max)),
                    _ => {}
                }
                setting.assume(builder.is_defined(op, args[0].0, args[1].0));
                let result = builder.symbol(builder.apply(op, ty, args.map(|arg| arg.0.word)));
                vec![(result, Facts::transfer(op, ty, args.map(|arg| arg.1)))]
            }
            Transfer::Refinement(op) => {
                let [a, b] = ["a", "b"].map(|name| setting.operand(name, ty));
                setting.assume(a.0.apply(op, b.0));
                [a.0, b.0].into_iter().zip(Facts::refine(op, a.1, b.1)).collect()
            }
            Transfer::Either => {
                let [a, b] = ["a", "b"].map(|name| setting.operand(name, ty));
                vec![(a.0, a.1.either(b.1)), (b.0, a.1.either(b.1))]
            }
            Transfer::Both => {
                let [a, b] = ["a", "b"].map(|name| setting.operand(name, ty));
                setting.assume(a.0.equals(b.0));
                vec![(a.0, a.1.both(b.1))]
            }
            Transfer::Tighten => {
                let (a, facts) = setting.operand("a", ty);
                vec![(a, facts.tightened())]
            }
        }
    }
}

/// Each field, with the condition that it is true of the value.
fn conditions<'a>((value, facts): Described<'a>) -> [(Symbol<'a>, Symbol<'a>); 4] {
    let at_most = |a: Symbol<'a>, b| if a.ty == Type::Bool { !a | b } else { a.sle(b) };
    [
        (facts.zeros, (value & facts.zeros).equals(value.constant(0))),
        (facts.ones, (value & facts.ones).equals(facts.ones)),
        (facts.min, at_most(facts.min, value)),
        (facts.max, at_most(value, facts.max)),
    ]
}

/// The operands of one run of a function.
struct Setting<'a> {
    builder: &'a Builder,
    inputs: Vec<(String, NodeId)>,
    /// Each assumption, with the field that it is about, if any.
    assumptions: Vec<(Option<NodeId>, NodeId)>,
}

impl<'a> Setting<'a> {
    fn operand(&mut self, name: &str, ty: Type) -> Described<'a> {
        let value = self.builder.input(ty);
        let facts = Facts::any(ty).map(|_| self.builder.input(ty));
        self.inputs.push((name.to_owned(), value.word));
        for (field, (input, holds)) in FIELDS.into_iter().zip(conditions((value, facts))) {
            self.inputs.push((format!("{name}.{field}"), input.word));
            self.assumptions.push((Some(input.word), holds.word));
        }
        (value, facts)
    }

    fn assume(&mut self, condition: Symbol) {
        self.assumptions.push((None, condition.word));
    }

    /// Leaves out the fields that the conclusion does not read, which could only distract z3.
    fn claim(&self, field: Symbol, holds: Symbol<'a>) -> (Claim, Vec<(String, NodeId)>) {
        let graph = self.builder.0.borrow().clone();
        // The compiler does not expect the function itself to fault.
        let conclusion =
            graph.cone([field.word]).into_iter().fold(holds, |all, id| match graph[id] {
                Node::Op(op, _, [a, b, _]) if op.is_division() => {
                    all & self.builder.is_defined(
                        op,
                        self.builder.symbol(a),
                        self.builder.symbol(b),
                    )
                }
                _ => all,
            });
        let read = graph.cone([holds.word]);
        let relevant =
            self.assumptions.iter().filter(|it| it.0.is_none_or(|id| read.contains(&id)));
        let assumptions = relevant.map(|it| it.1).collect();
        let graph = self.builder.0.borrow().clone();
        let claim = Claim { graph, assumptions, conclusion: conclusion.word };
        let nodes = claim.nodes();
        (claim, self.inputs.iter().filter(|(_, id)| nodes.contains(id)).cloned().collect())
    }
}

fn claims_at(
    ty: Type,
    run: impl for<'a> Fn(&mut Setting<'a>) -> Vec<Described<'a>>,
) -> Vec<FieldClaim> {
    let builder = Builder::default();
    let mut setting = Setting { builder: &builder, inputs: Vec::new(), assumptions: Vec::new() };
    let mut claims = Vec::new();
    for result in run(&mut setting) {
        for (field, (symbol, holds)) in FIELDS.into_iter().zip(conditions(result)) {
            let (claim, inputs) = setting.claim(symbol, holds);
            claims.push(FieldClaim {
                claim,
                ty,
                field,
                inputs,
                outcome: [result.0.word, symbol.word],
            });
        }
    }
    claims
}

impl FieldClaim {
    pub fn width(&self) -> String {
        self.ty.name().to_owned()
    }

    pub fn explain(&self, values: &[i64]) -> Counterexample {
        let evaluation = |name: &str, id: NodeId| {
            Evaluation::new(name.to_owned(), self.claim.graph.ty(id), Some(values[id]))
        };
        Counterexample {
            width: self.width(),
            inputs: self.inputs.iter().map(|(name, id)| evaluation(name, *id)).collect(),
            guard: Vec::new(),
            left: vec![evaluation("result", self.outcome[0])],
            right: vec![evaluation(&format!("result.{}", self.field), self.outcome[1])],
            mismatch: "the facts are not true of the result".to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prover::{Decision, Prover};
    use std::time::Duration;

    #[test]
    fn a_sum_that_ignores_wrapping_is_refuted() {
        let planted = claims_at(Type::I32, |setting| {
            let [a, b] = ["a", "b"].map(|name| setting.operand(name, Type::I32));
            let sound = Facts::transfer(Op::Add, Type::I32, [a.1, b.1, a.1]);
            vec![(a.0 + b.0, Facts { max: a.1.max + b.1.max, ..sound })]
        });
        let claims: Vec<Claim> = planted.iter().map(|it| it.claim.clone()).collect();
        let decision = Prover::new(Duration::from_secs(60), false).decide_by_solver(&claims);
        let Decision::Refuted(index, values) = decision else { panic!("{decision:?}") };
        assert_eq!(planted[index].explain(&values).right[0].term, "result.max");
    }
}
