//! Facts that a look at a value's nearest operands gives, with no analysis of the function.

use super::facts::Facts;
use super::{Def, Function, Value};

/// How far below a value its facts are worked out.
const DEPTH: u32 = 2;

impl Function {
    /// What is known of a boolean or an integer. `known` answers for the values that it can.
    pub(crate) fn nearby_facts(
        &self,
        value: Value,
        known: &dyn Fn(Value) -> Option<Facts>,
    ) -> Facts {
        self.facts_within(value, known, DEPTH)
    }

    fn facts_within(
        &self,
        value: Value,
        known: &dyn Fn(Value) -> Option<Facts>,
        depth: u32,
    ) -> Facts {
        let ty = self.ty(value);
        match (&self[value], known(value)) {
            (&Def::Const(number), _) => Facts::constant(ty, number),
            (_, Some(facts)) => facts,
            (&Def::Op(op, args), None) if depth > 0 => {
                let mut operands = [Facts::any(ty); 3];
                (0..op.arity())
                    .for_each(|i| operands[i] = self.facts_within(args[i], known, depth - 1));
                Facts::of(op, self.operation_type(value), operands)
            }
            _ => Facts::any(ty),
        }
    }
}
