//! Tests a selection rule by running its instructions on the emulator.
//!
//! Selection costs no fuel, so no bisection can blame one of its rules. A rule that gives a wrong
//! value on some sample is guilty whatever the program was.

use rustc_hash::FxHashMap;
use rxc::isa::Format;
use rxc::rules::{Head, Rule, RuleId, RuleSet, TermId, Typing};
use rxc::target::{Target, Xlen};
use rxemu::Isa;
use std::cell::RefCell;

const SAMPLES: u32 = 2000;

// The instruction under test reads x1 and x2, and writes x3 or branches 8 bytes ahead.
const RS1: u32 = 1 << 15;
const RS2: u32 = 2 << 20;
const RD: u32 = 3 << 7;
const AHEAD: u32 = 8 << 7;

/// Whether each rule that has been tested is wrong.
#[derive(Default)]
pub(crate) struct TestedRules(RefCell<FxHashMap<(RuleId, Xlen), bool>>);

impl TestedRules {
    pub(super) fn is_wrong(&self, rule: RuleId, rules: &RuleSet, target: Target) -> bool {
        let test = || is_wrong(&rules[rule], target);
        *self.0.borrow_mut().entry((rule, target.xlen)).or_insert_with(test)
    }
}

fn is_wrong(rule: &Rule, target: Target) -> bool {
    let isa = target.to_string().parse().expect("the emulator knows every target");
    rxgen::rule_samples(rule, target.xlen, SAMPLES).into_iter().any(|(typing, values)| {
        let sample = Sample { rule, typing, values: &values, target, isa };
        sample.value(rule.right) != rule.evaluate(rule.left, typing, &values)
    })
}

struct Sample<'a> {
    rule: &'a Rule,
    typing: Typing,
    values: &'a [i64],
    target: Target,
    isa: Isa,
}

impl Sample<'_> {
    /// As a register holds it, sign-extended. `None` if an instruction cannot be encoded.
    fn value(&self, id: TermId) -> Option<i64> {
        let term = &self.rule[id];
        let operand = |nth: usize| term.args().get(nth).map_or(Some(0), |&arg| self.value(arg));
        let xlen = self.target.xlen;
        let word = match term.head {
            Head::Branch(condition) => condition.bits() | RS1 | RS2 | AHEAD,
            Head::Machine(op) => match op.immediate_range(xlen) {
                Some(range) => {
                    let immediate = operand(1).filter(|it| range.contains(it))?;
                    op.bits(xlen) | RD | RS1 | (immediate as u32) << 20
                }
                None if op.format() == Format::Unary => op.bits(xlen) | RD | RS1,
                None => op.bits(xlen) | RD | RS1 | RS2,
            },
            _ => return self.rule.evaluate(id, self.typing, self.values),
        };
        let mut registers = [0; 32];
        (registers[1], registers[2]) = (operand(0)? as u64, operand(1)? as u64);
        let next = rxemu::execute_word(self.isa, word, 0, &mut registers).ok()?;
        Some(match term.head {
            Head::Branch(_) => i64::from(next == 8),
            _ => xlen.word().wrap(registers[3] as i64),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_built_in_rule_is_accused() {
        let rules = RuleSet::builtin();
        for isa in ["rv32i", "rv64i", "rv32im_zba_zbb_zicond", "rv64im_zba_zbb_zicond"] {
            let target: Target = isa.parse().unwrap();
            for rule in rules.iter().filter(|rule| rule.is_selection() && rule.applies_to(target)) {
                assert!(!is_wrong(rule, target), "{} on {isa}", rule.name);
            }
        }
    }

    #[test]
    fn wrong_rules_are_accused() {
        for text in [
            "emit unextended for i32: add(x, y) => rv.add(x, y)",
            "emit strict: branch(sle(x, y)) => rv.blt(x, y)",
            "emit past_the_field for word: add(x, C) => rv.addi(x, C) if ule(C, 2048)",
        ] {
            let mut rules = RuleSet::empty();
            rules.add_file("test.rules", text).unwrap();
            assert!(rules.iter().all(|rule| is_wrong(rule, Target::RV64IM)), "{text}");
        }
    }
}
