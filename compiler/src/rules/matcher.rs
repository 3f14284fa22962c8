//! Matches one rule against one value.
//!
//! The pattern's steps run in order and backtrack only over the two orders of a commutative
//! operator. Which step binds a name is fixed, so nothing has to be undone, and nothing is
//! allocated before the guard has held.
//!
//! A guard on constants is evaluated. A guard on other values is run through the transfer
//! functions of [`Facts`], and holds if that shows it true for every value they can have.

use super::pattern::{MAX_STEPS, Test};
use super::rewrite::{Instruction, Operand, Rewrite, RuleId, Shape, Subject};
use super::rule::Rule;
use super::term::{Head, TermId};
use super::typing::Typing;
use crate::ir::facts::Facts;
use crate::target::Xlen;
use smallvec::SmallVec;

/// Bounds the backtracking, which a large user's pattern could make exponential.
const MAX_SWAPS: u32 = 4096;

pub(super) struct Attempt<'a, S: Subject> {
    id: RuleId,
    rule: &'a Rule,
    subject: &'a S,
    xlen: Xlen,
    slots: [S::Value; MAX_STEPS],
    typing: Typing,
    swaps: u32,
    found: Option<Rewrite<S::Value>>,
}

/// The terms that have become instructions, in order.
type Built = SmallVec<[TermId; 8]>;

impl<'a, S: Subject> Attempt<'a, S> {
    pub fn run(
        id: RuleId,
        rule: &'a Rule,
        subject: &'a S,
        root: S::Value,
        xlen: Xlen,
    ) -> Option<Rewrite<S::Value>> {
        let (slots, typing) = ([root; MAX_STEPS], Typing::open(xlen));
        let mut attempt = Attempt { id, rule, subject, xlen, slots, typing, swaps: 0, found: None };
        if attempt.steps_from(0, false) { attempt.found } else { None }
    }

    fn steps_from(&mut self, first: usize, swapped: bool) -> bool {
        let (rule, subject) = (self.rule, self.subject);
        for (slot, step) in rule.pattern.steps.iter().enumerate().skip(first) {
            let value = self.slots[slot];
            let passed = match step.test {
                Test::Anything => true,
                Test::Same(earlier) => self.are_equal(self.slots[usize::from(earlier)], value),
                Test::AnyConstant | Test::Computed => self.constant(value).is_some(),
                Test::Number => self.constant(value).is_some_and(|number| {
                    rule[step.term].head.number(subject.ty(value)) == Some(number)
                }),
                Test::Op(op, children) => {
                    let args = match subject.shape(value) {
                        Shape::Op(found, args) if found == op => args,
                        _ => return false,
                    };
                    let children = children.map(usize::from);
                    (0..op.arity()).for_each(|index| self.slots[children[index]] = args[index]);
                    if op.is_commutative() {
                        return self.either_order(slot + 1, children, swapped);
                    }
                    true
                }
            };
            if !passed {
                return false;
            }
        }
        self.has_types() && self.meets_conditions() && self.offer(swapped)
    }

    fn either_order(&mut self, next: usize, [a, b, _]: [usize; 3], swapped: bool) -> bool {
        self.steps_from(next, swapped) || {
            self.swaps += 1;
            self.slots.swap(a, b);
            self.swaps < MAX_SWAPS && self.steps_from(next, true)
        }
    }

    fn constant(&self, value: S::Value) -> Option<i64> {
        match self.subject.shape(value) {
            Shape::Const(number) => Some(number),
            _ => None,
        }
    }

    fn are_equal(&self, a: S::Value, b: S::Value) -> bool {
        match (self.constant(a), self.constant(b)) {
            (Some(a), Some(b)) => a == b,
            _ => self.subject.same(a, b),
        }
    }

    fn has_types(&mut self) -> bool {
        let rule = self.rule;
        self.typing = Typing::open(self.xlen);
        rule.pattern.terms().zip(&self.slots).all(|(term, &value)| {
            rule.widths.bind(&mut self.typing, rule[term].class, self.subject.ty(value))
        }) && rule.needs.admit(self.typing, self.xlen)
    }

    fn meets_conditions(&self) -> bool {
        let steps = self.rule.pattern.steps.iter().zip(&self.slots);
        let mut computed = steps.filter(|(step, _)| step.test == Test::Computed);
        computed.all(|(step, &value)| self.evaluate(step.term) == self.constant(value))
            && self.rule.guards.iter().all(|&guard| match self.rule[guard].is_constant {
                true => self.evaluate(guard) == Some(1),
                false => self.facts(guard).and_then(Facts::as_constant) == Some(1),
            })
    }

    fn matched(&self, term: TermId) -> Option<S::Value> {
        self.rule.pattern.slot(term).map(|slot| self.slots[slot])
    }

    fn evaluate(&self, term: TermId) -> Option<i64> {
        self.rule.evaluate_with(term, self.typing, &|name, _| self.constant(self.matched(name)?))
    }

    /// What is known of a term of the guard, or `None` if it might fault.
    fn facts(&self, id: TermId) -> Option<Facts> {
        let term = &self.rule[id];
        let exactly = |number| Facts::constant(self.typing[term.class], number);
        if term.is_constant {
            return self.evaluate(id).map(exactly);
        }
        if let Some(value) = self.matched(id) {
            return self.constant(value).map(exactly).or_else(|| self.subject.facts(value));
        }
        let Head::Op(op) = term.head else {
            return Some(exactly(self.subject.is_used_once(self.matched(term.args[0])?).into()));
        };
        let mut args = [self.facts(term.args[0])?; 3];
        for (facts, &arg) in args.iter_mut().zip(term.args()).skip(1) {
            *facts = self.facts(arg)?;
        }
        let ty = self.rule.operation_type(term, self.typing);
        (!Facts::may_fault(op, ty, args[0], args[1])).then(|| Facts::of(op, ty, args))
    }

    fn offer(&mut self, swapped: bool) -> bool {
        self.found = self.rewrite(swapped).filter(|rewrite| self.subject.accepts(rewrite));
        self.found.is_some()
    }

    fn rewrite(&self, swapped: bool) -> Option<Rewrite<S::Value>> {
        let rule = self.rule;
        let mut rewrite = Rewrite {
            rule: self.id,
            instructions: SmallVec::new(),
            result: Operand::Built(0),
            consumed: SmallVec::new(),
            keeps_operands: false,
        };
        rewrite.result = self.build(rule.right, &mut rewrite, &mut Built::new())?;
        let inner = rule.pattern.steps.iter().zip(&self.slots).skip(1);
        let dropped = inner.filter(|(step, _)| {
            matches!(step.test, Test::Op(..)) && !contains(rule, rule.right, step.term)
        });
        rewrite.consumed.extend(dropped.map(|(_, &value)| value));
        rewrite.keeps_operands = rule.pattern.operands(&rule.terms).is_some_and(|before| {
            let mut after = SmallVec::new();
            operands(rule, rule.right, &mut after);
            before == after && (!swapped || before.len() <= 1)
        });
        Some(rewrite)
    }

    /// `None` if a constant faults.
    fn build(
        &self,
        id: TermId,
        rewrite: &mut Rewrite<S::Value>,
        built: &mut Built,
    ) -> Option<Operand<S::Value>> {
        let term = &self.rule[id];
        let ty = self.typing[term.class];
        if term.is_constant {
            return self.evaluate(id).map(|number| Operand::Const(ty, number));
        }
        if let Some(index) = built.iter().position(|&earlier| earlier == id) {
            return Some(Operand::Built(index));
        }
        let instruction = match self.matched(id) {
            // The root is about to be replaced, so a right side that mentions it gets a copy.
            Some(root) if id == self.rule.left && self.rule.kind != super::Kind::Branch => {
                let Shape::Op(op, args) = self.subject.shape(root) else { return None };
                let args = std::array::from_fn(|i| Operand::Matched(args[i % op.arity()]));
                (!self.rule.is_selection()).then_some(Instruction {
                    head: Head::Op(op),
                    ty,
                    args,
                })?
            }
            Some(value) => return Some(Operand::Matched(value)),
            None => {
                let mut args = [self.build(term.args[0], rewrite, built)?; 3];
                for (operand, &arg) in args.iter_mut().zip(term.args()).skip(1) {
                    *operand = self.build(arg, rewrite, built)?;
                }
                Instruction { head: term.head, ty, args }
            }
        };
        rewrite.instructions.push(instruction);
        built.push(id);
        Some(Operand::Built(built.len() - 1))
    }
}

fn contains(rule: &Rule, term: TermId, part: TermId) -> bool {
    term == part || term > part && rule[term].args().iter().any(|&arg| contains(rule, arg, part))
}

/// Lists the occurrences of lower-case names in a term, in order.
fn operands(rule: &Rule, term: TermId, found: &mut SmallVec<[TermId; 8]>) {
    match rule[term].head {
        _ if rule[term].is_constant => {}
        Head::Variable(_) => found.push(term),
        _ => rule[term].args().iter().for_each(|&arg| operands(rule, arg, found)),
    }
}
