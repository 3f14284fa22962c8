//! The run-time values that an instance of a rule is run on.

use super::{Instance, Operand};
use crate::choices::Choices;
use crate::numbers;
use rxc::ir::Type;

impl Instance<'_> {
    /// Up to `count` rows on which the left side does not fault. A row has a value for each name,
    /// as it is before its operand's shape is applied.
    pub fn rows(&self, choose: &mut Choices, count: u32) -> Vec<Vec<i64>> {
        let types: Vec<Type> =
            (0..self.operands.len()).map(|name| self.type_of(self.term_of(name))).collect();
        let landmarks = self.landmarks();
        let rows = (0..count).map(|_| {
            let mut row = Vec::new();
            for (&ty, &operand) in types.iter().zip(&self.operands) {
                row.push(match operand {
                    Operand::Constant(value) => value,
                    _ => ty.wrap(draw_value(choose, ty, &landmarks, &row)),
                });
            }
            row
        });
        rows.filter(|row| self.runs_cleanly(row)).collect()
    }

    /// Every constant that the rule has or computes, on either side or in its guard.
    fn landmarks(&self) -> Vec<i64> {
        let constants = self
            .rule
            .terms
            .iter_enumerated()
            .filter(|(id, term)| term.is_constant && self.type_of(*id).is_int());
        let shapes = self.operands.iter().filter_map(|operand| match operand {
            Operand::Computed(_, value) | Operand::Tested(_, value, _) => Some(*value),
            Operand::Constant(_) | Operand::Any => None,
        });
        constants.filter_map(|(id, _)| self.constant(id)).chain(shapes).collect()
    }

    /// The values that the rule's names get from a row, unless an operand's shape faults.
    pub(super) fn shaped(&self, row: &[i64]) -> Option<Vec<i64>> {
        let shape = |(name, &value): (usize, &i64)| match self.operands[name] {
            Operand::Computed(op, constant) => {
                op.eval(self.type_of(self.term_of(name)), [value, constant, 0])
            }
            _ => Some(value),
        };
        row.iter().enumerate().map(shape).collect()
    }

    fn runs_cleanly(&self, row: &[i64]) -> bool {
        let left = |values: Vec<i64>| self.rule.evaluate(self.rule.left, self.typing, &values);
        self.shaped(row).and_then(left).is_some()
    }
}

fn draw_value(choose: &mut Choices, ty: Type, landmarks: &[i64], earlier: &[i64]) -> i64 {
    if ty == Type::Bool {
        return choose.below(2).into();
    }
    let bits = ty.bits();
    match choose.below(12) {
        0..=2 if !landmarks.is_empty() => {
            let landmark = choose.pick(landmarks);
            numbers::related(choose, bits, landmark)
        }
        3 if !landmarks.is_empty() => {
            // A wrong reciprocal shows first beside the largest multiple of its divisor.
            let divisor = ty.unsigned(choose.pick(landmarks)).max(1);
            let top = ty.unsigned(choose.pick(&[ty.max_value(), -1]));
            numbers::near(choose, (top - top % divisor) as i64)
        }
        4..=6 if !earlier.is_empty() => {
            let other = choose.pick(earlier);
            if choose.chance(50) { other } else { numbers::related(choose, bits, other) }
        }
        7 | 8 => choose.pick(&[0, -1, 1, ty.min_value(), ty.max_value()]),
        9 => choose.bits(),
        _ => numbers::interesting(choose, bits),
    }
}
