//! Loops. Each ends by construction, within a number of trips that is known here.

use super::loop_header::{Header, advance};
use crate::build::{Access, Builder, Want};
use crate::features::Feature;
use crate::model::{BinOp, Expr, Node, Ty};

/// A counter with any start, step, comparison and bound, as long as it gets there soon.
#[derive(Clone, Copy)]
struct Count {
    start: i64,
    op: BinOp,
    step: i64,
    comparison: BinOp,
    bound: i64,
}

impl Count {
    fn draw(b: &mut Builder, ty: Ty, trips: i64) -> Count {
        let arithmetic = b.module.arithmetic;
        let up = !b.choose.chance(35);
        let step = b.choose.pick(&[1, 1, 1, 1, 1, 2, 2, 3, 4, 7, 1 << 28, 0x7fff_ffff]);
        let distance = if up { step * trips } else { -step * trips };
        let edge = b.choose.pick(&[0, arithmetic.sign_bit(ty)]);
        let start = match b.choose.below(8) {
            0..=3 => (-distance).max(0) + b.choose.pick(&[0, 0, 1]),
            4 => b.number(ty),
            // The counter ends at the edge where its type wraps, or crosses it.
            5 => edge.wrapping_sub(distance).wrapping_add(b.choose.pick(&[0, 1, -1])),
            _ => edge.wrapping_sub(distance / 2),
        };
        let end = start.wrapping_add(distance).wrapping_add(b.choose.pick(&[0, 0, 0, 1, -1]));
        let natural = if up { [BinOp::Lt, BinOp::Le] } else { [BinOp::Gt, BinOp::Ge] };
        let (comparison, bound) = match b.choose.below(8) {
            0..=4 => (b.choose.pick(&natural), end),
            5 | 6 => (BinOp::Ne, end),
            // Only wrapping ends this one.
            _ => (if up { BinOp::Ge } else { BinOp::Le }, start),
        };
        let (start, bound) = (arithmetic.wrap(ty, start), arithmetic.wrap(ty, bound));
        Count { start, op: if up { BinOp::Add } else { BinOp::Sub }, step, comparison, bound }
    }

    /// How often the loop runs, if that is at most `most` and the counter behaves.
    fn trips(self, b: &Builder, ty: Ty, most: u32) -> Option<u32> {
        let (arithmetic, mut value) = (b.module.arithmetic, self.start);
        for trips in 0..=most {
            if arithmetic.binary(self.comparison, ty, value, self.bound) == Ok(0) {
                return Some(trips);
            }
            value = arithmetic.binary(self.op, ty, value, self.step).ok()?;
        }
        None
    }
}

pub(super) fn counted(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let (ty, most) = (b.int_type(), b.affordable_trips());
    let wanted =
        if b.choose.chance(4) { 0 } else { b.choose.between(2, most.min(b.swarm.max_weight / 2)) };
    let drawn = Count::draw(b, ty, wanted.into());
    let plain =
        Count { start: 0, op: BinOp::Add, step: 1, comparison: BinOp::Lt, bound: wanted.into() };
    let trips = drawn.trips(b, ty, most + 1).filter(|&trips| trips > 0 || wanted == 0);
    let (count, trips) = trips.map_or((plain, wanted), |trips| (drawn, trips));
    let bound = b.perhaps_opaque(out, ty, count.bound);
    let start = if b.choose.chance(40) {
        b.perhaps_opaque(out, ty, count.start)
    } else {
        Expr::literal(ty, count.start)
    };
    let counter = b.let_counter(out, start);
    let step = advance(b, counter, count.op, count.step);
    let header = Header::new(counter.get().op(count.comparison, bound), step, trips);
    header.emit(b, out, |b, out| {
        if b.choose.chance(25) {
            let edge = b.choose.pick(&[count.start, count.bound]);
            super::hazards::test_near(b, out, counter.get(), edge);
        }
        b.statements(out, 3);
    });
    Some(())
}

/// A loop whose trip count is computed, perhaps from an outer counter.
pub(super) fn bounded_by_value(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let trips = (1 << (b.affordable_trips().min(15) + 1).ilog2()) - 1;
    let ty = b.int_type();
    let value = b.counter().filter(|_| b.choose.chance(50)).unwrap_or_else(|| b.value(ty, 1));
    let bound = value.op_int(BinOp::And, trips.into());
    // Left in the condition, the bound is read again on each trip and may change meanwhile.
    let stays = bound.is_simple() && b.choose.chance(40);
    let bound = if stays { bound } else { b.let_private(out, bound, false).get() };
    Header::up_to(b, out, bound, trips).1.emit(b, out, |b, out| b.statements(out, 3));
    Some(())
}

/// A loop on any condition, which a count of trips ends at the latest.
pub(super) fn with_fuel(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    b.has(Feature::ShortCircuit).then_some(())?;
    let trips = b.choose.between(1, b.affordable_trips().min(8));
    let fuel = b.let_counter(out, Expr::literal(Ty::I32, trips.into()));
    let any = b.repeated(trips + 1, |b| b.in_loop(None, |b| b.condition()));
    let left = fuel.get().op_int(BinOp::Gt, 0);
    let condition = if b.choose.chance(50) {
        left.op(BinOp::LazyAnd, any)
    } else {
        any.op(BinOp::LazyAnd, left)
    };
    let header = Header::new(condition, advance(b, fuel, BinOp::Sub, 1), trips);
    header.emit(b, out, |b, out| b.statements(out, 3));
    Some(())
}

/// A loop that consumes the bits or the digits of a number.
pub(super) fn over_bits(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    (b.scope.weight <= 4).then_some(())?;
    let ty = b.int_type().with_sign(false);
    let (start, bits) = (b.value(ty, 1), b.module.arithmetic.bits(ty));
    let rest = b.let_counter(out, start);
    let (step, trips) = match b.choose.below(4) {
        0 => (b.update(rest.get(), BinOp::And, rest.get().op_int(BinOp::Sub, 1)), bits),
        1 if b.has(Feature::Division) => (advance(b, rest, BinOp::Div, 10), bits / 3),
        2 => (advance(b, rest, BinOp::Shr, 1), bits),
        _ => (advance(b, rest, BinOp::Shr, 8), bits / 8),
    };
    let count = b.let_bound(out, Expr::literal(Ty::I32, 0), true);
    let test = rest.get().op_int(b.choose.pick(&[BinOp::Ne, BinOp::Gt]), 0);
    Header::new(test, step, trips).emit(b, out, |b, out| {
        out.push(advance(b, count, BinOp::Add, 1));
        if b.choose.chance(50) {
            b.statement(out);
        }
    });
    Some(())
}

/// Variables that trade values on each trip, which needs parallel moves on the back edge.
pub(super) fn rotation(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let ty = b.int_type();
    let mut ring = Vec::new();
    for _ in 0..b.choose.pick(&[2, 2, 3, 3, 4, 6, 12]) {
        let value = b.value(ty, 1);
        ring.push(b.let_bound(out, value, true).get());
    }
    let trips = b.choose.between(1, b.affordable_trips().min(7));
    let bound = b.perhaps_opaque(out, Ty::I32, trips.into());
    Header::up_to(b, out, bound, trips).1.emit(b, out, |b, out| {
        super::memory::rotate(b, out, ring);
        if b.choose.chance(50) {
            b.statement(out);
        }
    });
    Some(())
}

/// A `loop` that gives a value by one of several `break`s.
pub(super) fn search(b: &mut Builder, ty: Ty, depth: u32) -> Option<Expr> {
    b.may_nest().then_some(())?;
    let trips = b.choose.between(1, b.affordable_trips().min(6));
    let (mut statements, mut found) = (Vec::new(), None);
    b.scoped(&mut statements, |b, out| {
        let (_, mut header) = Header::up_to(b, out, Expr::literal(Ty::I32, trips.into()), trips);
        let otherwise = b.in_loop(None, |b| b.value(ty, depth));
        let give_up = vec![Expr::statement(Node::Break, vec![otherwise])];
        header.before.push(header.condition.clone().inverted().then(give_up));
        let body = header.body(b, ty, |b, out| {
            super::branches::leave_loop(b, out);
            if let Some(var) = b.place(Want::Int, Access::Write, 0).and_then(|place| place.root()) {
                b.write_into(out, var);
            }
        });
        found = Some(Expr::new(Node::Loop { trips }, ty, vec![body]));
    });
    Some(found?.after(statements))
}
