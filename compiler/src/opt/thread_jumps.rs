//! Jump threading: where an edge into a small block decides that block's branch, the edge gets its
//! own copy of the block, which jumps straight on. Loop headers are left alone, since a way round
//! one would be a second way into the loop.

use super::analysis::induction::comparison;
use super::edit::duplicate::Duplicator;
use crate::context::Context;
use crate::ir::{Block, Def, EdgeId, Function, Predecessors, Terminator, Value};

const MOST_INSTRUCTIONS: usize = 6;
/// Threading one edge can make the next one threadable.
const MOST_ROUNDS: usize = 3;

pub fn run(function: &mut Function, context: &mut Context) {
    for _ in 0..MOST_ROUNDS {
        if !context.changes(|context| thread_once(function, context)) {
            return;
        }
    }
}

fn thread_once(function: &mut Function, context: &mut Context) {
    let predecessors = Predecessors::new(function);
    let mut duplicator = Duplicator::default();
    // Last block first, so that a copy inherits the edges that were already threaded.
    for block in function.blocks.indices().rev() {
        let incoming = predecessors.of(block);
        let Terminator::Branch(condition, _) = function[block].end else { continue };
        if incoming.len() < 2
            || incoming.iter().any(|edge| edge.from >= block)
            || function[block].insts.len() > MOST_INSTRUCTIONS
        {
            continue;
        }
        let mut copies: [Option<Block>; 2] = [None; 2];
        for &edge in incoming {
            let arrival = Arrival { function, predecessors: &predecessors, edge };
            let Some(outcome) = arrival.evaluate(condition, MOST_INSTRUCTIONS) else { continue };
            if !context.spend("thread jump") {
                break;
            }
            let taken = usize::from(outcome == 0);
            function[edge].block = *copies[taken].get_or_insert_with(|| {
                let copy = duplicator.copy(function, &[block])[0];
                function[copy].end = Terminator::Jump(function[copy].end.edges()[taken].clone());
                copy
            });
        }
    }
    duplicator.finish(function);
}

/// What is known on arriving over one edge.
struct Arrival<'a> {
    function: &'a Function,
    predecessors: &'a Predecessors,
    edge: EdgeId,
}

impl Arrival<'_> {
    /// The constant that a value of the target block is bound to be.
    fn evaluate(&self, value: Value, depth: usize) -> Option<i64> {
        let (function, edge) = (self.function, &self.function[self.edge]);
        if !function[edge.block].insts.contains(&value) {
            let outside = function.across(edge, value);
            return function.as_constant(outside).or_else(|| {
                self.tested(|condition, outcome| (condition == outside).then_some(outcome))
            });
        }
        let Def::Op(op, args) = function[value] else { return None };
        let renamed = Def::Op(op, args.map(|argument| function.across(edge, argument)));
        let folded = || {
            let mut numbers = [0; 3];
            for nth in 0..op.arity() {
                numbers[nth] = self.evaluate(args[nth], depth.checked_sub(1)?)?;
            }
            op.eval(function.operation_type(value), numbers)
        };
        let implied = |condition, outcome: bool| {
            let negation =
                comparison(function, condition, false).map(|(op, args)| Def::op(op, &args));
            let is_opposite = negation.as_ref() == Some(&renamed);
            (is_opposite || function[condition] == renamed).then_some(outcome != is_opposite)
        };
        self.tested(implied).or_else(folded)
    }

    /// What follows from a condition and its outcome, if the only way to the edge branches on one.
    fn tested(&self, implied: impl Fn(Value, bool) -> Option<bool>) -> Option<i64> {
        let way =
            std::iter::successors(Some(self.edge), |edge| match self.predecessors.of(edge.from) {
                [only] => Some(*only),
                _ => None,
            });
        let mut conditions = way.take(4).filter_map(|edge| self.function.edge_condition(edge));
        conditions.find_map(|(condition, outcome)| implied(condition, outcome)).map(i64::from)
    }
}
