//! The counter and the test that make a loop end, for every shape that has a loop.

use crate::build::{Builder, LoopContext};
use crate::features::Feature;
use crate::model::{BinOp, Expr, Node, Ty, Var};

/// What makes a loop end.
pub(super) struct Header {
    pub condition: Expr,
    /// What runs at the start of each trip.
    pub before: Vec<Expr>,
    /// What runs at the end of each trip.
    pub step: Vec<Expr>,
    pub trips: u32,
}

impl Header {
    pub fn new(condition: Expr, step: Expr, trips: u32) -> Header {
        Header { condition, before: Vec::new(), step: vec![step], trips }
    }

    /// Counts from 0 up to `bound`, which is at most `trips`.
    pub fn up_to(b: &mut Builder, out: &mut Vec<Expr>, bound: Expr, trips: u32) -> (Var, Header) {
        let counter = b.let_counter(out, Expr::literal(bound.ty, 0));
        let step = advance(b, counter, BinOp::Add, 1);
        (counter, Header::new(counter.get().op(BinOp::Lt, bound), step, trips))
    }

    /// Adds the loop, with its test at the top, in the middle or at the bottom.
    pub fn emit(
        mut self,
        b: &mut Builder,
        out: &mut Vec<Expr>,
        fill: impl FnOnce(&mut Builder, &mut Vec<Expr>),
    ) {
        let form = if b.has(Feature::Break) { b.choose.below(8) } else { 0 };
        let leave = Expr::statement(Node::Break, Vec::new());
        let (condition, trips) = (self.condition.clone(), self.trips);
        let test = condition.clone().inverted().then(vec![leave]);
        match form {
            6 => self.before.insert(0, test),
            7 => self.step.push(test),
            _ => {}
        }
        let body = self.body(b, Ty::UNIT, fill);
        out.push(match form {
            6 => Expr::statement(Node::Loop { trips }, vec![body]),
            7 => condition.then(vec![Expr::statement(Node::Loop { trips }, vec![body])]),
            _ => Expr::statement(Node::While { trips }, vec![condition, body]),
        });
    }

    /// The block of the loop, whose `break`s give a `result`.
    pub fn body(
        self,
        b: &mut Builder,
        result: Ty,
        fill: impl FnOnce(&mut Builder, &mut Vec<Expr>),
    ) -> Expr {
        let mut body = self.before;
        let context = LoopContext { step: self.step.clone(), result };
        b.repeated(self.trips, |b| {
            b.in_loop(Some(context), |b| b.scoped(&mut body, |b, out| fill(b, out)))
        });
        body.extend(self.step);
        Expr::block(body)
    }
}

pub(super) fn advance(b: &mut Builder, counter: Var, op: BinOp, amount: i64) -> Expr {
    b.update(counter.get(), op, Expr::literal(counter.ty, amount))
}
