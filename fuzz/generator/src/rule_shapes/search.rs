//! Looks for constants and operand shapes that satisfy a guard, by hill climbing on its conjuncts.

use super::Instance;
use crate::choices::{Choices, seeded_bytes};
use crate::numbers;
use rxc::ir::facts::Facts;
use rxc::ir::{Op, Type};
use rxc::rules::{Head, Rule, TermId, Typing};

/// How many witnesses are kept for each rule. Programs also look for their own.
const WITNESSES: usize = 24;

/// The bytes that the search for them may use, which is about 4,000 steps.
const SEARCH_BYTES: usize = 1 << 15;

/// The steps that each instance takes away from its witness.
const WALK: u32 = 6;

/// What a name of a rule stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operand {
    Constant(i64),
    /// A run-time value of which nothing is known.
    Any,
    /// The result of this operator on such a value and a constant.
    Computed(Op, i64),
    /// A run-time value that has passed this comparison with a constant. With the flag, the
    /// constant is on the left.
    Tested(Op, i64, bool),
}

impl<'a> Instance<'a> {
    /// The instance whose names have `values`, in shapes from which the compiler can tell that the
    /// guard holds. `None` if the search finds no such shapes.
    pub fn of_values(rule: &'a Rule, typing: Typing, values: &[i64]) -> Option<Instance<'a>> {
        let mut instance = Instance { rule, typing, operands: Vec::new() };
        let choose = &mut Choices::seeded(0);
        for _ in 0..2000 {
            let operand = |(name, &value)| instance.operand_for(choose, name, value);
            instance.operands = values.iter().enumerate().map(operand).collect();
            if instance.failed_conjuncts() == 0 {
                return Some(instance);
            }
        }
        None
    }

    /// A shape that lets `value` through as it is.
    fn operand_for(&self, choose: &mut Choices, name: usize, value: i64) -> Operand {
        let term = self.term_of(name);
        if self.rule[term].is_constant {
            return Operand::Constant(value);
        }
        let is_constrained = self.rule.guards.iter().any(|&guard| self.constrains(guard, term));
        if !is_constrained || self.type_of(term) == Type::Bool {
            return Operand::Any;
        }
        match choose.below(5) {
            0 => Operand::Computed(choose.pick(&[Op::And, Op::Or]), value),
            1 => Operand::Computed(Op::And, value | 1 << choose.below(8)),
            _ => Operand::Tested(choose.pick(&[Op::Sle, Op::Ule]), value, choose.chance(50)),
        }
    }

    pub(super) fn find_witnesses(&mut self) -> Vec<Vec<Operand>> {
        let mut witnesses = Vec::new();
        if self.rule.guards.is_empty() {
            return witnesses;
        }
        let bytes = seeded_bytes(0, 0, SEARCH_BYTES);
        let choose = &mut Choices::of(&bytes);
        while witnesses.len() < WITNESSES && !choose.are_exhausted() {
            self.restart(choose);
            let mut failed = self.failed_conjuncts();
            for _ in 0..if failed == 0 { 0 } else { 60 } {
                failed = self.climb(choose, failed);
                if failed == 0 {
                    break;
                }
            }
            if failed == 0 {
                witnesses.push(self.operands.clone());
            }
        }
        witnesses
    }

    pub(super) fn choose_operands(&mut self, choose: &mut Choices, witnesses: &[Vec<Operand>]) {
        self.restart(choose);
        if witnesses.is_empty() {
            return;
        }
        if self.failed_conjuncts() > 0 {
            self.operands.clone_from(&witnesses[choose.index(witnesses.len())]);
            (0..WALK).fold(0, |failed, _| self.climb(choose, failed));
        }
        if choose.chance(20) {
            self.change_one(choose);
        }
    }

    fn restart(&mut self, choose: &mut Choices) {
        self.operands = vec![Operand::Any; self.rule.names.len()];
        (0..self.operands.len())
            .for_each(|name| self.operands[name] = self.draw_operand(choose, name));
    }

    /// Tries one change, keeps it unless more conjuncts fail, and returns how many do.
    fn climb(&mut self, choose: &mut Choices, failed: usize) -> usize {
        let Some((name, old)) = self.change_one(choose) else { return failed };
        let now = self.failed_conjuncts();
        if now > failed {
            self.operands[name] = old;
        }
        now.min(failed)
    }

    fn change_one(&mut self, choose: &mut Choices) -> Option<(usize, Operand)> {
        let name = choose
            .rotation(self.operands.len())
            .find(|&name| self.operands[name] != Operand::Any)?;
        let new = self.draw_operand(choose, name);
        Some((name, std::mem::replace(&mut self.operands[name], new)))
    }

    fn draw_operand(&self, choose: &mut Choices, name: usize) -> Operand {
        let term = self.term_of(name);
        let ty = self.type_of(term);
        if self.rule[term].is_constant {
            return Operand::Constant(self.draw_number(choose, ty));
        }
        if ty == Type::Bool || !self.rule.guards.iter().any(|&guard| self.constrains(guard, term)) {
            return Operand::Any;
        }
        let number = self.draw_number(choose, ty);
        let count = choose.between(1, ty.bits() - 1).into();
        match choose.below(10) {
            0..=2 => Operand::Computed(Op::And, number),
            3 => Operand::Computed(Op::Or, number),
            4 | 5 => Operand::Computed(choose.pick(&[Op::Lshr, Op::Ashr, Op::Shl]), count),
            6 | 7 if number > 1 => {
                Operand::Computed(choose.pick(&[Op::Urem, Op::Udiv, Op::Srem]), number)
            }
            _ => Operand::Tested(
                choose.pick(&[Op::Slt, Op::Sle, Op::Ult, Op::Ule]),
                number,
                choose.chance(50),
            ),
        }
    }

    /// Whether a guard depends on the value of `variable`, and not only on how often it is used.
    fn constrains(&self, guard: TermId, variable: TermId) -> bool {
        let term = &self.rule[guard];
        guard == variable
            || term.head != Head::Once
                && term.args().iter().any(|&arg| self.constrains(arg, variable))
    }

    /// An interesting number, or one related to a number of the rule or of another operand.
    fn draw_number(&self, choose: &mut Choices, ty: Type) -> i64 {
        if ty == Type::Bool {
            return choose.below(2).into();
        }
        let seed = match choose.below(5) {
            0 | 1 => None,
            2 => self.rule.terms.raw[choose.index(self.rule.terms.len())].head.number(ty),
            _ => match choose.pick(&self.operands) {
                Operand::Constant(it) | Operand::Computed(_, it) | Operand::Tested(_, it, _) => {
                    Some(it)
                }
                Operand::Any => None,
            },
        };
        ty.wrap(match seed {
            Some(seed) => numbers::related(choose, ty.bits(), seed),
            None => numbers::interesting(choose, ty.bits()),
        })
    }

    fn failed_conjuncts(&self) -> usize {
        let holds = |guard: TermId| self.facts(guard).and_then(Facts::as_constant) == Some(1);
        self.rule.guards.iter().filter(|&&guard| !holds(guard)).count()
    }

    /// What the compiler can know of a term. `None` if it may fault.
    fn facts(&self, id: TermId) -> Option<Facts> {
        let (term, ty) = (&self.rule[id], self.type_of(id));
        match term.head {
            _ if term.is_constant => self.constant(id).map(|value| Facts::constant(ty, value)),
            Head::Variable(name) => Some(self.operands[usize::from(name)].facts(ty)),
            Head::Op(op) => {
                let mut args = [Facts::any(ty); 3];
                for (facts, &arg) in args.iter_mut().zip(term.args()) {
                    *facts = self.facts(arg)?;
                }
                let ty = if op.is_comparison() { self.type_of(term.args()[0]) } else { ty };
                (!Facts::may_fault(op, ty, args[0], args[1])).then(|| Facts::of(op, ty, args))
            }
            _ => Some(Facts::constant(ty, 1)),
        }
    }
}

impl Operand {
    fn facts(self, ty: Type) -> Facts {
        let (any, exactly) = (Facts::any(ty), |value| Facts::constant(ty, value));
        match self {
            Operand::Constant(value) => exactly(value),
            Operand::Any => any,
            Operand::Computed(op, value) => Facts::of(op, ty, [any, exactly(value), any]),
            Operand::Tested(op, value, false) => Facts::assume(op, ty, any, exactly(value)).0,
            Operand::Tested(op, value, true) => Facts::assume(op, ty, exactly(value), any).1,
        }
    }
}
