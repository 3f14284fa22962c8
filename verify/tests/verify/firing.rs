//! What a proof does not show: that no rule is hidden by earlier ones, that the matcher applies
//! rules as they were proved, and that rewriting ends.

use rxc::ir::facts::Facts;
use rxc::ir::{Op, Type};
use rxc::rules::{Head, Kind, Operand, Rule, RuleSet, Shape, Subject};
use rxc::target::Target;

/// As many as the combiner allows one instruction.
const MAX_REWRITES: u32 = 48;

struct Random(u64);

impl Random {
    fn next(&mut self) -> i64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 ^ self.0 >> 33) as i64
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.next() as usize % choices.len()]
    }

    fn value(&mut self, ty: Type, earlier: i64) -> i64 {
        let count = self.next() as u32 % ty.bits();
        let any = ty.wrap(self.next());
        let power = self.pick(&[1, 1, 1, 3, -1]) << count;
        let base = self.pick(&[0, count.into(), power, power, any >> count, any, earlier]);
        ty.wrap(base.wrapping_add(self.pick(&[0, 0, 0, 1, -1])))
    }

    /// Something true of `value`: nothing, a range, or some of its bits.
    fn facts(&mut self, ty: Type, value: i64) -> Facts {
        let [other, mask] = [0; 2].map(|_| self.value(ty, value));
        let bits = Facts { zeros: !value & mask, ones: value & mask, ..Facts::any(ty) };
        let range = Facts::constant(ty, value).join(Facts::constant(ty, other));
        self.pick(&[Facts::any(ty), range, bits]).meet(Facts::any(ty), ty)
    }
}

#[derive(Clone, Copy)]
struct Node {
    shape: Shape<usize>,
    ty: Type,
    /// In one execution.
    value: i64,
    facts: Facts,
}

/// Expressions, and the target that they are rewritten for.
struct Expressions {
    nodes: Vec<Node>,
    target: Target,
    used_once: bool,
}

impl Subject for Expressions {
    type Value = usize;

    fn shape(&self, node: usize) -> Shape<usize> {
        self.nodes[node].shape
    }

    fn ty(&self, node: usize) -> Type {
        self.nodes[node].ty
    }

    fn same(&self, a: usize, b: usize) -> bool {
        a == b
    }

    fn facts(&self, node: usize) -> Option<Facts> {
        Some(self.nodes[node].facts)
    }

    fn is_used_once(&self, _: usize) -> bool {
        self.used_once
    }
}

impl Expressions {
    /// A random instance of a rule's left side, and its root, unless it faults.
    fn matching(rule: &Rule, random: &mut Random) -> Option<(Expressions, usize)> {
        let target = random.pick(&Target::all().collect::<Vec<_>>());
        let typings = Some(rule.typings(target.xlen)).filter(|it| !it.is_empty())?;
        let typing = random.pick(&typings);
        let used_once = random.pick(&[true, false]);
        let mut all = Expressions { nodes: Vec::new(), target, used_once };
        let mut earlier = 0;
        // The terms of the left side come first, so each becomes the node of the same number.
        for term in rule.terms.iter().take(rule.left.index() + 1) {
            let ty = typing[term.class];
            match (term.head, term.head.number(ty)) {
                (_, Some(number)) => all.constant(ty, number),
                (Head::Op(op), _) => {
                    all.apply(op, ty, [0, 1, 2].map(|i| term.args()[i % op.arity()].index()))?
                }
                _ => {
                    earlier = random.value(ty, earlier);
                    match term.is_constant {
                        true => all.constant(ty, earlier),
                        false => all.push(Shape::Opaque, ty, earlier, random.facts(ty, earlier)),
                    }
                }
            };
        }
        Some((all, rule.left.index()))
    }

    fn push(&mut self, shape: Shape<usize>, ty: Type, value: i64, facts: Facts) -> usize {
        assert!(facts.contains(value), "{value} is outside {facts:?}");
        self.nodes.push(Node { shape, ty, value, facts });
        self.nodes.len() - 1
    }

    fn constant(&mut self, ty: Type, value: i64) -> usize {
        self.push(Shape::Const(value), ty, value, Facts::constant(ty, value))
    }

    /// Folds constants, as the combiner does before it tries a rule.
    fn apply(&mut self, op: Op, ty: Type, args: [usize; 3]) -> Option<usize> {
        let operands = args.map(|arg| self.nodes[arg]);
        let inner = if op.is_comparison() { operands[0].ty } else { ty };
        let value = op.eval(inner, operands.map(|it| it.value))?;
        if operands[..op.arity()].iter().all(|it| matches!(it.shape, Shape::Const(_))) {
            return Some(self.constant(ty, value));
        }
        let facts = Facts::of(op, inner, operands.map(|it| it.facts));
        Some(self.push(Shape::Op(op, args), ty, value, facts))
    }

    /// Rewrites until no rule applies, and notes the rules. `None` if that takes too long.
    fn normalize<'r>(
        &mut self,
        (rules, kind): (&'r RuleSet, Kind),
        node: usize,
        applied: &mut Vec<&'r str>,
    ) -> Option<usize> {
        let Node { shape: Shape::Op(op, mut args), ty, value, .. } = self.nodes[node] else {
            return Some(node);
        };
        let before = args;
        for arg in &mut args[..op.arity()] {
            *arg = self.normalize((rules, kind), *arg, applied)?;
        }
        let node = if args == before { node } else { self.apply(op, ty, args).unwrap() };
        let Some(rewrite) = rules.find(kind, self.target, self, node) else { return Some(node) };
        applied.push(&rules[rewrite.rule].name);
        if applied.len() > MAX_REWRITES as usize {
            return None;
        }
        let mut built = Vec::new();
        for instruction in &rewrite.instructions {
            let Head::Op(op) = instruction.head else { panic!("{applied:?} select") };
            let args = instruction.args.map(|arg| self.operand(arg, &built));
            let new = self.apply(op, instruction.ty, args).expect("a rule introduced a fault");
            built.push(self.normalize((rules, kind), new, applied)?);
        }
        let result = self.operand(rewrite.result, &built);
        assert_eq!(self.nodes[result].value, value, "{applied:?}");
        Some(result)
    }

    fn operand(&mut self, operand: Operand<usize>, built: &[usize]) -> usize {
        match operand {
            Operand::Matched(node) => node,
            Operand::Const(ty, value) => self.constant(ty, value),
            Operand::Built(index) => built[index],
        }
    }
}

/// The rules that are never the first to match.
fn hidden(rules: &RuleSet) -> Vec<&str> {
    let mut random = Random(1);
    let mut fires = |rule: &Rule| {
        (0..200_000).filter_map(|_| Expressions::matching(rule, &mut random)).any(|(all, root)| {
            let found = rules.find(rule.kind, all.target, &all, root);
            found.is_some_and(|rewrite| std::ptr::eq(&rules[rewrite.rule], rule))
        })
    };
    rules.iter().filter(|rule| !fires(rule)).map(|rule| &rule.name[..]).collect()
}

/// The rules applied in each rewriting that did not end.
fn endless(rules: &RuleSet) -> Vec<Vec<&str>> {
    let mut random = Random(2);
    let simplifications = rules.iter().filter(|rule| !rule.is_selection());
    let loops = simplifications.filter_map(|rule| {
        (0..2000).find_map(|_| {
            let (mut all, root) = Expressions::matching(rule, &mut random)?;
            let (kind, mut applied) = (random.pick(&[Kind::Simplify, Kind::Late]), Vec::new());
            all.normalize((rules, kind), root, &mut applied).is_none().then_some(applied)
        })
    });
    loops.collect()
}

fn rules_of(text: &str) -> RuleSet {
    let mut rules = RuleSet::empty();
    rules.add_file("planted.rules", text).unwrap();
    rules
}

#[test]
fn every_rule_can_fire() {
    assert_eq!(hidden(&RuleSet::builtin()), [""; 0]);
}

#[test]
fn a_hidden_rule_is_noticed() {
    let rules = rules_of("rule all: sub(x, C) => add(x, neg(C)) rule one: sub(x, 1) => add(x, -1)");
    assert_eq!(hidden(&rules), ["one"]);
}

#[test]
fn rewriting_ends_and_keeps_the_value() {
    assert_eq!(endless(&RuleSet::builtin()), [[""; 0]; 0]);
}

#[test]
fn a_cycle_is_noticed() {
    let rules = rules_of("rule there: add(x, x) => shl(x, 1) rule back: shl(x, 1) => add(x, x)");
    assert_eq!(endless(&rules).len(), 2);
}
