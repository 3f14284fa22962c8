//! The combiner with known bits and ranges behind it. It also folds each value that can only be
//! one constant, and each comparison that a dominating test of the same operands decides.

use super::analysis::induction::comparison;
use super::analysis::ranges::Ranges;
use super::combine::Combiner;
use crate::context::Context;
use crate::ir::facts::Facts;
use crate::ir::{Block, Cfg, Def, Function, Op, Terminator, Type, Value};
use crate::rules::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

/// Expansion can make a function six times as long, so a larger one is left as it is.
const MOST_EXPANDED_SIZE: usize = 100_000;

pub fn run(function: &mut Function, context: &mut Context) {
    context.rewrite(function, |function, context| sweep(function, context, Kind::Simplify, &[]));
}

/// Also applies the `late` rules, whose shorter forms depend on ranges.
pub fn expand(function: &mut Function, context: &mut Context) {
    if function.size() <= MOST_EXPANDED_SIZE {
        let kept = lone_remainders(function);
        context.rewrite(function, |function, context| sweep(function, context, Kind::Late, &kept));
    }
}

/// The remainders, sorted, that would take up to six instructions to save eight cycles: those that
/// are no mask, and whose quotient is not needed anyway.
fn lone_remainders(function: &Function) -> Vec<Value> {
    let (mut quotients, mut remainders) = (FxHashSet::default(), Vec::new());
    for (block, data) in function.blocks.iter_enumerated() {
        for &inst in &data.insts {
            let Def::Op(op, [x, by, _]) = function[inst] else { continue };
            let constant = function.as_constant(by);
            // A second real division would be dear, so there the two must surely be merged.
            let operands =
                (x, by, constant.is_none().then_some((block, matches!(op, Op::Sdiv | Op::Srem))));
            match op {
                Op::Sdiv | Op::Udiv => drop(quotients.insert(operands)),
                Op::Srem | Op::Urem if constant.is_none_or(|it| it.count_ones() != 1) => {
                    remainders.push((inst, operands))
                }
                _ => {}
            }
        }
    }
    remainders.retain(|(_, operands)| !quotients.contains(operands));
    let mut lone: Vec<Value> = remainders.into_iter().map(|(inst, _)| inst).collect();
    lone.sort();
    lone
}

/// Whether the quotient of a remainder by a constant can only be 0 or 1, which needs no division.
fn wraps_once(function: &Function, ranges: &Ranges, remainder: Value) -> bool {
    let Def::Op(_, [x, by, _]) = function[remainder] else { return false };
    let x = ranges.facts(function, function.resolve(x));
    function.as_constant(by).is_some_and(|by| x.min >= 0 && x.max / 2 < by)
}

/// The instructions in `kept` are left as they are, unless they wrap once.
fn sweep(function: &mut Function, context: &mut Context, kind: Kind, kept: &[Value]) {
    let cfg = function.cfg();
    let mut ranges = Ranges::new(function, &cfg);
    let mut orders = Orders::default();
    let mut combiner = Combiner::new(function, kind);
    let mut spare = Vec::new();
    for &block in cfg.preorder() {
        ranges.enter(function, block);
        for &param in &function[block].params {
            ranges.known(param).inspect(|&facts| context.hint(function, param, facts));
        }
        orders.enter(function, &cfg, block);
        let mut before = std::mem::take(&mut function[block].insts);
        for inst in before.drain(..) {
            let first_new = spare.len();
            if kept.binary_search(&inst).is_ok() && !wraps_once(function, &ranges, inst) {
                function.resolve_operands(inst);
                spare.push(inst);
            } else {
                combiner.simplify(function, context, inst, &|v| ranges.known(v), &mut spare);
            }
            spare[first_new..].iter().for_each(|&value| ranges.define(function, value));
            if matches!(function[inst], Def::Op(..))
                && let Some(number) = ranges
                    .known(inst)
                    .and_then(Facts::as_constant)
                    .or_else(|| orders.decide(function, inst))
                && context.spend("fold by range")
            {
                let constant = function.constant(function.ty(inst), number);
                function.replace(inst, constant);
            }
        }
        function[block].insts = std::mem::replace(&mut spare, before);
        function.resolve_end(block);
        fold_condition(function, &ranges, block, context);
        ranges.leave(function, block);
    }
}

/// A condition that was computed earlier may be known only here.
fn fold_condition(function: &mut Function, ranges: &Ranges, block: Block, context: &mut Context) {
    if let Terminator::Branch(condition, ref edges) = function[block].end
        && let Some(outcome) = ranges.known(condition).and_then(Facts::as_constant)
        && context.spend("decide branch")
    {
        let edges = edges.clone();
        function[block].end = Terminator::Branch(function.constant(Type::Bool, outcome), edges);
    }
}

/// Two integers are equal, or else ordered one way when signed and one way when unsigned. One pair
/// of numbers stands for each of the five cases.
const CASES: [[i64; 2]; 5] = [[0, 0], [0, 1], [1, 0], [-1, 0], [0, -1]];

/// The cases that dominating tests leave open, for pairs of variables.
#[derive(Default)]
struct Orders {
    possible: FxHashMap<[Value; 2], u8>,
    narrowed: Vec<(Block, [Value; 2], u8)>,
}

impl Orders {
    /// The pair in ascending order, and the cases in which the comparison holds.
    fn cases(op: Op, [a, b]: [Value; 2]) -> ([Value; 2], u8) {
        let holds = |[x, y]: [i64; 2]| {
            op.eval(Type::I32, if a < b { [x, y, 0] } else { [y, x, 0] }) == Some(1)
        };
        (
            [a.min(b), a.max(b)],
            CASES.into_iter().fold(0, |mask, case| mask << 1 | u8::from(holds(case))),
        )
    }

    fn enter(&mut self, function: &Function, cfg: &Cfg, block: Block) {
        while let Some((_, pair, cases)) =
            self.narrowed.pop_if(|(open, ..)| !cfg.dominates(*open, block))
        {
            self.possible.insert(pair, cases);
        }
        if let [only] = cfg.preds(block)
            && let Some((condition, outcome)) = function.edge_condition(*only)
            && let Some((op, operands)) = comparison(function, condition, outcome)
            // Ranges know the rest about constants, but cannot leave one number out.
            && (op == Op::Ne || operands.iter().all(|&operand| !function[operand].is_floating()))
        {
            let (pair, cases) = Orders::cases(op, operands);
            let possible = self.possible.entry(pair).or_insert((1 << CASES.len()) - 1);
            self.narrowed.push((block, pair, *possible));
            *possible &= cases;
        }
    }

    fn decide(&self, function: &Function, inst: Value) -> Option<i64> {
        let (op, [a, b]) = comparison(function, inst, true)?;
        let possible = *self.possible.get(&[a.min(b), a.max(b)])?;
        let holding = possible & Orders::cases(op, [a, b]).1;
        (holding == 0 || holding == possible).then_some(i64::from(holding != 0))
    }
}
