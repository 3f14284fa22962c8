//! A rule at one choice of types, as a claim; and a counterexample to it, as text.

use crate::report::{Counterexample, Evaluation};
use rxc::ir::facts::Arithmetic;
use rxc::ir::{Op, Type};
use rxc::rules::{Head, Kind, Rule, TermId, Typing};
use rxc::target::Xlen;
use rxkernel::formula::Claim;
use rxkernel::formula::{Builder, Node, NodeId, Symbol};
use rxkernel::machine::{in_register, is_taken, result};

pub(super) struct Instance<'r> {
    rule: &'r Rule,
    pub typing: Typing,
    pub xlen: Xlen,
    pub claim: Claim,
    /// The node of each term, and the condition that its own operator does not fault.
    terms: Vec<(NodeId, NodeId)>,
    /// The parts of the conclusion, each with what to say if it is false.
    obligations: Vec<(NodeId, String)>,
}

/// Every instance at which the compiler can apply a rule.
pub(super) fn instances(rule: &Rule) -> Vec<Instance<'_>> {
    let mut found: Vec<Instance> = Vec::new();
    for xlen in [Xlen::X32, Xlen::X64] {
        for typing in rule.typings(xlen) {
            // Only instructions depend on the width of a register.
            let is_repeated = |earlier: &Instance| earlier.typing.free().eq(typing.free());
            if rule.is_selection() || !found.iter().any(is_repeated) {
                found.push(Instance::new(rule, typing, xlen));
            }
        }
    }
    found
}

/// The terms under some roots, operands first.
fn reachable(rule: &Rule, roots: &[TermId]) -> Vec<TermId> {
    let mut found = roots.to_vec();
    for id in rule.terms.indices().rev() {
        if found.contains(&id) {
            found.extend(rule[id].args());
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

impl<'r> Instance<'r> {
    fn new(rule: &'r Rule, typing: Typing, xlen: Xlen) -> Instance<'r> {
        let builder = Builder::default();
        let mut encoder = Encoder { builder: &builder, rule, xlen, symbols: Vec::new() };
        for id in rule.terms.indices() {
            let symbol = encoder.term(id, typing[rule[id].class]);
            encoder.symbols.push(symbol);
        }
        let node = |id| (encoder.symbol(id).word, encoder.is_defined(id).word);
        let terms: Vec<(NodeId, NodeId)> = rule.terms.indices().map(node).collect();

        let assumed = reachable(rule, &[&[rule.left], &rule.guards[..]].concat());
        let mut assumptions: Vec<NodeId> = assumed.iter().map(|id| terms[id.index()].1).collect();
        assumptions.extend(rule.guards.iter().map(|guard| terms[guard.index()].0));
        assumptions.retain(|&assumption| builder.0.borrow().as_constant(assumption) != Some(1));

        let obligations = encoder.obligations();
        let conclusion =
            obligations.iter().fold(builder.number(Type::Bool, 1), |all, it| all & it.0).word;
        let obligations = obligations.into_iter().map(|(holds, text)| (holds.word, text)).collect();
        let claim = Claim { graph: builder.0.into_inner(), assumptions, conclusion };
        Instance { rule, typing, xlen, claim, terms, obligations }
    }

    /// The claim that the left side faults whatever its inputs are.
    pub fn left_always_faults(&self) -> Claim {
        let left = reachable(self.rule, &[self.rule.left]);
        let assumptions = left.iter().map(|id| self.terms[id.index()].1).collect();
        Claim { assumptions, ..self.claim.impossibility() }
    }

    /// What each of the rule's names is, among the values of the nodes.
    pub fn operands(&self, values: &[i64]) -> Vec<i64> {
        let mut operands = vec![0; self.rule.names.len()];
        for (term, &(node, _)) in self.rule.terms.iter().zip(&self.terms) {
            if let Head::Variable(name) = term.head {
                operands[usize::from(name)] = values[node];
            }
        }
        operands
    }

    /// The widths, such as `i32` or `i64 on rv64`.
    pub fn width(&self) -> String {
        let types = reachable(self.rule, &[self.rule.left]).into_iter();
        let mut types: Vec<Type> = types.map(|id| self.typing[self.rule[id].class]).collect();
        types.sort_unstable();
        types.dedup();
        let names = types.iter().filter(|ty| ty.is_int() || types.len() == 1).map(|ty| ty.name());
        let width = names.collect::<Vec<_>>().join(" and ");
        if self.rule.is_selection() { format!("{width} on rv{}", self.xlen.bits()) } else { width }
    }

    /// The value of each of the rule's names, from those of all nodes.
    pub fn inputs(&self, values: &[i64]) -> Vec<i64> {
        let mut inputs = vec![0; self.rule.names.len()];
        for (term, &(node, _)) in self.rule.terms.iter().zip(&self.terms) {
            if let Head::Variable(name) = term.head {
                inputs[usize::from(name)] = values[node];
            }
        }
        inputs
    }

    /// Shows the values of the nodes that break the claim.
    pub fn explain(&self, values: &[i64]) -> Counterexample {
        let rule = self.rule;
        let is_input = |id: &TermId| {
            matches!(rule[*id].head, Head::Variable(_) | Head::Helper(_) | Head::Once)
        };
        let evaluation = |id: TermId| {
            let (node, _) = self.terms[id.index()];
            let is_defined = |part: TermId| values[self.terms[part.index()].1] == 1;
            let value = reachable(rule, &[id]).into_iter().all(is_defined).then(|| values[node]);
            Evaluation::new(rule.show(id), self.claim.graph.ty(node), value)
        };
        let steps = |roots: &[TermId]| {
            let is_step =
                |id: &TermId| roots.contains(id) || !is_input(id) && !rule[*id].args().is_empty();
            reachable(rule, roots).into_iter().filter(is_step).map(evaluation).collect()
        };
        let all = reachable(rule, &[&[rule.left, rule.right], &rule.guards[..]].concat());
        let broken = self.obligations.iter().find(|(holds, _)| values[*holds] == 0);
        Counterexample {
            width: self.width(),
            inputs: all.into_iter().filter(is_input).map(evaluation).collect(),
            guard: steps(&rule.guards),
            left: steps(&[rule.left]),
            right: steps(&[rule.right]),
            mismatch: broken.map(|(_, text)| text.clone()).unwrap_or_default(),
        }
    }
}

struct Encoder<'a> {
    builder: &'a Builder,
    rule: &'a Rule,
    xlen: Xlen,
    symbols: Vec<Symbol<'a>>,
}

impl<'a> Encoder<'a> {
    fn symbol(&self, id: TermId) -> Symbol<'a> {
        self.symbols[id.index()]
    }

    fn register(&self, id: TermId) -> Symbol<'a> {
        in_register(self.symbol(id), self.xlen.word())
    }

    fn term(&self, id: TermId, ty: Type) -> Symbol<'a> {
        let term = &self.rule[id];
        if let Some(number) = term.head.number(ty) {
            return self.builder.number(ty, number);
        }
        let arg = |index: usize| term.args()[index % term.args().len()];
        let nodes = || [0, 1, 2].map(|index| self.symbol(arg(index)).word);
        match term.head {
            Head::Op(op) => {
                let ty = if op.is_comparison() { self.symbol(arg(0)).ty } else { ty };
                self.builder.symbol(self.builder.apply(op, ty, nodes()))
            }
            Head::Helper(helper) => {
                let node = self.builder.0.borrow_mut().add(Node::Suggested(helper, nodes()), ty);
                self.builder.symbol(node)
            }
            Head::Machine(opcode) => result(opcode, self.register(arg(0)), self.register(arg(1))),
            Head::Branch(condition) => {
                is_taken(condition, self.register(arg(0)), self.register(arg(1)))
            }
            _ => self.builder.input(ty),
        }
    }

    fn is_defined(&self, id: TermId) -> Symbol<'a> {
        match (self.rule[id].head, self.rule[id].args()) {
            (Head::Op(op), &[a, b]) => self.builder.is_defined(op, self.symbol(a), self.symbol(b)),
            _ => self.builder.number(Type::Bool, 1),
        }
    }

    fn obligations(&self) -> Vec<(Symbol<'a>, String)> {
        let rule = self.rule;
        let mut obligations = Vec::new();
        for id in reachable(rule, &[rule.right]) {
            match rule[id].head {
                Head::Op(op) if op.is_division() => {
                    let text = "the right side faults, and the left side does not";
                    obligations.push((self.is_defined(id), text.to_owned()));
                }
                Head::Machine(_) | Head::Branch(_) => obligations.extend(self.operands_fit(id)),
                _ => {}
            }
        }
        if rule.kind == Kind::Select {
            let same = self.register(rule.left).equals(self.register(rule.right));
            let text = "the register does not hold the left side's value, sign-extended";
            obligations.extend(self.fits_register(rule.right));
            obligations.push((same, text.to_owned()));
        } else {
            let same = self.symbol(rule.left).apply(Op::Eq, self.symbol(rule.right));
            obligations.push((same, "the two sides differ".to_owned()));
        }
        obligations
    }

    fn operands_fit(&self, id: TermId) -> Vec<(Symbol<'a>, String)> {
        let term = &self.rule[id];
        let mut obligations: Vec<_> =
            term.args().iter().filter_map(|&it| self.fits_register(it)).collect();
        if let Head::Machine(opcode) = term.head
            && let Some(range) = opcode.immediate_range(self.xlen)
        {
            let immediate = self.register(term.args()[1]);
            let [low, high] = [*range.start(), *range.end()];
            let fits =
                immediate.constant(low).sle(immediate) & immediate.sle(immediate.constant(high));
            let text = format!("the immediate of `{}` is not in {low}..={high}", opcode.mnemonic());
            obligations.push((fits, text));
        }
        obligations
    }

    /// Only an `i64` constant on RV32 can fail to.
    fn fits_register(&self, id: TermId) -> Option<(Symbol<'a>, String)> {
        let value = self.symbol(id);
        (value.ty.bits() > self.xlen.bits()).then(|| {
            let fits = in_register(self.register(id), value.ty).equals(value);
            (fits, format!("`{}` does not fit in a register", self.rule.show(id)))
        })
    }
}
