//! Induction variables, and loops whose last block counts one up to a bound.

use crate::ir::{Def, EdgeId, Function, LoopId, Op, Terminator, Value};
use crate::opt::edit::preheaders::LoopNest;

/// A parameter of a loop's header to which each iteration adds the same amount.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Induction {
    /// The parameter.
    pub current: Value,
    /// What the preheader gives it.
    pub initial: Value,
    /// `current + step`, which the back edge passes on.
    pub next: Value,
    /// An invariant. For an address, in bytes.
    pub step: Value,
}

/// The induction variables of a loop with a single back edge.
pub fn inductions(function: &Function, nest: &LoopNest, id: LoopId) -> Vec<Induction> {
    let [latch] = nest.loops[id].back_edges[..] else { return Vec::new() };
    let params = &function[nest.loops[id].header].params;
    let arguments = function[nest.entry(id)].args.iter().zip(&function[latch].args);
    let recognize = |(&current, (&initial, &next)): (&Value, (&Value, &Value))| {
        let step = match function[next] {
            Def::Op(Op::Add, [a, b, _]) | Def::Offset([a, b]) if a == current => b,
            Def::Op(Op::Add, [a, b, _]) if b == current => a,
            _ => return None,
        };
        nest.is_invariant(id, step).then_some(Induction { current, initial, next, step })
    };
    params.iter().zip(arguments).filter_map(recognize).collect()
}

/// A loop that goes round again while a comparison of its counter with an invariant holds.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Counted {
    /// The variable whose `next` is compared.
    pub counter: Induction,
    /// The counter's step, which is a constant.
    pub step: i64,
    /// The invariant.
    pub bound: Value,
    /// What holds when the loop goes on.
    pub test: Test,
    /// The comparison instruction.
    pub condition: Value,
    /// The only edge back to the header.
    pub back_edge: EdgeId,
    /// The other edge of that branch. The loop may have more exits.
    pub exit: EdgeId,
}

/// `op(counter, bound)`, or `op(bound, counter)` if `reversed`.
#[derive(Clone, Copy)]
pub struct Test {
    /// A comparison.
    pub op: Op,
    /// Whether the bound stands first.
    pub reversed: bool,
}

impl Test {
    /// The two in the order that `op` takes them.
    pub fn operands<T>(self, counter: T, bound: T) -> [T; 2] {
        if self.reversed { [bound, counter] } else { [counter, bound] }
    }
}

impl Counted {
    /// `None` unless the loop has this form, as it often does after `rotate`.
    pub fn new(function: &Function, nest: &LoopNest, id: LoopId) -> Option<Counted> {
        let [back_edge] = nest.loops[id].back_edges[..] else { return None };
        let Terminator::Branch(condition, _) = function[back_edge.from].end else { return None };
        let exit = EdgeId { nth: 1 - back_edge.nth, ..back_edge };
        let (op, [left, right]) = comparison(function, condition, back_edge.nth == 0)?;
        let counter = inductions(function, nest, id)
            .into_iter()
            .find(|i| i.next == left || i.next == right)?;
        let reversed = counter.next != left;
        let bound = if reversed { left } else { right };
        let step = function.as_constant(counter.step)?;
        let is_counted = nest.is_invariant(id, bound)
            && function.ty(bound).is_int()
            && !nest.loops.contains(id, function[exit].block);
        is_counted.then_some(Counted {
            counter,
            step,
            bound,
            test: Test { op, reversed },
            condition,
            back_edge,
            exit,
        })
    }

    /// Whether the counter steps by one towards the bound, and so cannot miss it.
    pub fn approaches_bound(&self) -> bool {
        match self.test.op {
            Op::Eq => false,
            Op::Ne => self.step.unsigned_abs() == 1,
            _ => self.step == if self.test.reversed { -1 } else { 1 },
        }
    }

    /// How often the body runs, if that is a constant and the counter does not wrap.
    pub fn trips(&self, function: &Function) -> Option<i64> {
        let ty = function.ty(self.bound);
        let is_signed = !matches!(self.test.op, Op::Ult | Op::Ule);
        let number = |value: Value| {
            let bits = function.as_constant(value)?;
            Some(if is_signed { i128::from(bits) } else { i128::from(ty.unsigned(bits)) })
        };
        let (initial, step) = (number(self.counter.initial)?, i128::from(self.step));
        let estimate = (number(self.bound)? - initial).checked_div(step)?;
        let bound = function.as_constant(self.bound)?;
        let continues_after = |trips: i128| {
            let counter = initial + trips * step;
            let bits = ty.wrap(counter as i64);
            let exact = if is_signed { i128::from(bits) } else { i128::from(ty.unsigned(bits)) };
            let [a, b] = self.test.operands(bits, bound);
            self.test.op.eval(ty, [a, b, 0]).filter(|_| exact == counter)
        };
        // The test is monotonic or fails at just one value, so the ends decide.
        let is_last = |&trips: &i128| {
            let before = trips == 1
                || (continues_after(1) == Some(1) && continues_after(trips - 1) == Some(1));
            trips >= 1 && before && continues_after(trips) == Some(0)
        };
        let trips = [1, estimate, estimate + 1]
            .into_iter()
            .filter(|_| self.test.op != Op::Eq)
            .find(is_last)?;
        i64::try_from(trips).ok()
    }
}

/// The comparison that is true when `condition` has the given outcome.
pub fn comparison(
    function: &Function,
    condition: Value,
    outcome: bool,
) -> Option<(Op, [Value; 2])> {
    let Def::Op(op, [a, b, _]) = function[condition] else { return None };
    let negation = match op {
        Op::Eq => (Op::Ne, [a, b]),
        Op::Ne => (Op::Eq, [a, b]),
        Op::Slt => (Op::Sle, [b, a]),
        Op::Sle => (Op::Slt, [b, a]),
        Op::Ult => (Op::Ule, [b, a]),
        Op::Ule => (Op::Ult, [b, a]),
        _ => return None,
    };
    Some(if outcome { (op, [a, b]) } else { negation })
}
