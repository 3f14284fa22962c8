//! The ways in which the iterations of two loops may correspond.

use super::laps::Role;
use super::loops::Flat;
use super::{Course, Walker};
use rxc::ir::{Block, Def, Op, Value};
use rxkernel::Side;
use std::collections::BTreeSet;

/// The largest factor by which a loop is taken to be unrolled.
pub(super) const MOST_LAPS: u32 = 16;

/// Only a thorough proof goes beyond `Usual`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Odds {
    Likely,
    Usual,
    Rotated,
    Unrolled,
    Peeled,
    Lingering,
}

impl Walker<'_, '_> {
    /// Likeliest first.
    pub(super) fn plans(&self, headers: [Block; 2]) -> Vec<[Course; 2]> {
        let (flats, plain) =
            (self.flats, Side::BOTH.map(|it| Course::plain(it, headers[it as usize])));
        let tests_last = [0, 1].map(|side| {
            let latches = &flats[side].loops[&headers[side]].latches;
            matches!(latches[..], [latch] if flats[side].stays_by(headers[side], latch).is_some())
        });
        let sizes = [0, 1].map(|side| flats[side].body(headers[side]).count().max(1) as i64);
        let steps = [0, 1].map(|side| steps(flats[side], headers[side]));
        let is_innermost = (0..2).all(|side| flats[side].children(Some(headers[side])).is_empty());
        let mut plans = vec![(Odds::Usual, plain)];
        for (side, other) in [(0, 1), (1, 0)] {
            let header = headers[side];
            let mut add = |odds: Odds, course: Course| {
                plans.push((odds, if side == 0 { [course, plain[1]] } else { [plain[0], course] }));
            };
            if let Some(start) = flats[side].stays_by(header, header).filter(|&it| it != header) {
                let is_likely = !tests_last[side] && tests_last[other];
                add(
                    if is_likely { Odds::Likely } else { Odds::Rotated },
                    Course { start, ..plain[side] },
                );
            }
            for laps in
                (2..=i64::from(MOST_LAPS)).filter(|_| is_innermost && sizes[other] > sizes[side])
            {
                let course = Course { laps: laps as u32, ..plain[side] };
                let scaled: BTreeSet<i64> =
                    steps[side].iter().map(|it| it.wrapping_mul(laps)).collect();
                if !scaled.is_empty() && scaled == steps[other] {
                    add(Odds::Likely, course);
                } else if (laps - 1..=laps).contains(&(sizes[other] / sizes[side])) {
                    add(Odds::Unrolled, course);
                }
            }
            add(Odds::Peeled, Course { has_head_start: true, ..plain[side] });
        }
        plans.push((Odds::Lingering, plain.map(|it| Course { role: Role::Lingers, ..it })));
        plans.retain(|plan| plan.0 <= Odds::Usual || self.is_thorough());
        plans.sort_by_key(|plan| plan.0);
        plans.into_iter().map(|plan| plan.1).collect()
    }
}

/// The constants that the first back edge adds to the parameters of a header.
fn steps(flat: &Flat, header: Block) -> BTreeSet<i64> {
    let function = flat.function;
    let step = |(&param, &arg): (&Value, &Value)| {
        let (mut value, mut total) = (arg, 0i64);
        while value != param {
            let (Def::Op(Op::Add, [base, step, _]) | Def::Offset([base, step])) = function[value]
            else {
                return None;
            };
            (value, total) = (base, total.wrapping_add(function.as_constant(step)?));
        }
        (total != 0).then_some(total)
    };
    let edges = function[flat.loops[&header].latches[0]].end.edges();
    let args = edges.iter().filter(|edge| edge.block == header).flat_map(|edge| &edge.args);
    function[header].params.iter().zip(args).filter_map(step).collect()
}
