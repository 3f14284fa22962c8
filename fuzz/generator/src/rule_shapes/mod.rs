//! Instances of rewrite rules: a left side, constants for it, and operand values to run it on.
//!
//! Nothing here knows any particular rule. Constants come from a search that the rule's own guard
//! judges. Where a guard speaks of a run-time value, the search also gives that value a *shape*,
//! such as a mask or a dominating test, from which the compiler can tell that the guard holds.

mod search;
mod values;

use crate::choices::{Choices, seeded_bytes};
use rxc::ir::{Op, Type};
use rxc::rules::{Head, Rule, RuleSet, TermId, Typing};
use rxc::target::Xlen;
pub(crate) use search::Operand;
use std::sync::OnceLock;

/// How often an instance comes from a favoured rule, if there is one. Such rules are few and new.
const FAVOURED_PERCENT: u32 = 50;

/// Rules, ready to be planted in programs.
pub struct RuleShapes {
    rules: Vec<Rule>,
    /// For 32 and 64 bits, the other rules and the favoured ones.
    targets: [[Vec<Typed>; 2]; 2],
}

/// A rule at one assignment of types.
struct Typed {
    rule: usize,
    typing: Typing,
    /// Operands that satisfy the guard. They depend on the rule alone, and are found on first use.
    witnesses: OnceLock<Vec<Vec<Operand>>>,
}

pub(crate) struct Instance<'a> {
    pub rule: &'a Rule,
    pub typing: Typing,
    /// What each of the rule's names stands for.
    pub operands: Vec<Operand>,
}

impl RuleShapes {
    pub(crate) fn new(rules: &RuleSet, is_favoured: impl Fn(&Rule) -> bool) -> RuleShapes {
        let rules: Vec<Rule> = rules.iter().cloned().collect();
        let typed = |xlen: Xlen, favoured: bool| {
            let chosen = rules.iter().enumerate().filter(|(_, rule)| is_favoured(rule) == favoured);
            let each = chosen.flat_map(|(index, rule)| {
                let typings = rule.typings(xlen).into_iter();
                typings.map(move |typing| Typed { rule: index, typing, witnesses: OnceLock::new() })
            });
            each.collect()
        };
        let targets = [Xlen::X32, Xlen::X64].map(|xlen| [typed(xlen, false), typed(xlen, true)]);
        RuleShapes { rules, targets }
    }

    pub(crate) fn has_favourites(&self) -> bool {
        self.targets.iter().any(|[_, favoured]| !favoured.is_empty())
    }

    /// An instance on which the guard mostly holds, and otherwise mostly just fails.
    pub(crate) fn draw(
        &self,
        choose: &mut Choices,
        xlen: Xlen,
        is_usable: impl Fn(&Instance) -> bool,
    ) -> Option<Instance<'_>> {
        let [others, favoured] = &self.targets[usize::from(xlen == Xlen::X64)];
        let favours =
            !favoured.is_empty() && (others.is_empty() || choose.chance(FAVOURED_PERCENT));
        let candidates = if favours { favoured } else { others };
        let typed = candidates.get(choose.index(candidates.len()))?;
        let mut instance =
            Instance { rule: &self.rules[typed.rule], typing: typed.typing, operands: Vec::new() };
        is_usable(&instance).then_some(())?;
        let witnesses = typed.witnesses.get_or_init(|| instance.find_witnesses());
        instance.choose_operands(choose, witnesses);
        Some(instance)
    }
}

/// Up to `count` values for the names of `rule` at each of its typings, on which its guard holds
/// and its left side does not fault. They are drawn as those in programs are.
pub fn rule_samples(rule: &Rule, xlen: Xlen, count: u32) -> Vec<(Typing, Vec<i64>)> {
    const ROWS: u32 = 8;
    let mut samples = Vec::new();
    for typing in rule.typings(xlen) {
        let mut instance = Instance { rule, typing, operands: Vec::new() };
        let witnesses = instance.find_witnesses();
        for round in 0..count / ROWS {
            let bytes = seeded_bytes(0, round.into(), 512);
            let choose = &mut Choices::of(&bytes);
            instance.choose_operands(choose, &witnesses);
            let rows = instance.rows(choose, ROWS);
            let values = rows.iter().filter_map(|row| instance.shaped(row));
            samples.extend(values.filter(|it| rule.guard_holds(typing, it)).map(|it| (typing, it)));
        }
    }
    samples
}

impl Instance<'_> {
    pub fn type_of(&self, term: TermId) -> Type {
        self.typing[self.rule[term].class]
    }

    /// The term that a name stands for.
    pub fn term_of(&self, name: usize) -> TermId {
        let mut terms = self.rule.terms.iter_enumerated();
        let found = terms.find(|(_, term)| term.head == Head::Variable(name as u8));
        found.expect("each name occurs in its rule").0
    }

    /// The value of a constant term, unless it faults.
    pub fn constant(&self, term: TermId) -> Option<i64> {
        let value =
            |operand: &Operand| if let Operand::Constant(value) = operand { *value } else { 0 };
        let values: Vec<i64> = self.operands.iter().map(value).collect();
        self.rule.evaluate(term, self.typing, &values)
    }

    /// Whether the left side has an operator that only unsigned types spell.
    pub fn is_unsigned(&self) -> bool {
        self.mentions(self.rule.left, &|term| {
            matches!(
                self.rule[term].head,
                Head::Op(Op::Udiv | Op::Urem | Op::Lshr | Op::Ult | Op::Ule | Op::Zext)
            )
        })
    }

    /// Whether Rx has the operators of the left side, and without `wide` whether it has no `i64`.
    pub fn is_spelled(&self, wide: bool) -> bool {
        !self.mentions(self.rule.left, &|id| {
            let term = &self.rule[id];
            let is_foreign = matches!(
                term.head,
                Head::Op(Op::Smulh | Op::Umulh | Op::Clz | Op::Ctz | Op::Popcnt)
            );
            is_foreign && !term.is_constant || !wide && self.type_of(id) == Type::I64
        })
    }

    fn mentions(&self, term: TermId, test: &impl Fn(TermId) -> bool) -> bool {
        test(term) || self.rule[term].args().iter().any(|&arg| self.mentions(arg, test))
    }
}
