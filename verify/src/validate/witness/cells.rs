//! Compares the results and the cells that two runs of the IR interpreter leave.

use super::bench::{Bench, Mismatch};
use rxc::interp::{Datum, Experiment, Observation};
use rxc::ir::{Data, DataId, Initial, Type};
use rxkernel::Side;
use rxkernel::meaning::{Loan, Meaning};

/// Constants that lead to others are compared to this depth.
const MOST_DEPTH: u32 = 4;

impl Bench<'_, '_> {
    pub(super) fn compare_cells(
        &self,
        experiment: &Experiment,
        [old, new]: [&Observation; 2],
    ) -> Option<Mismatch> {
        // Rx sees neither capacities, nor which buffer a vector has, nor a box that it gave away.
        let hides_memory = !self.has_valid_calls();
        let agree =
            |(a, b): (&Datum, &Datum)| self.are_alike(a, b) || hides_memory && a.ty() == Type::Ptr;
        if !old.results.as_ref().ok()?.iter().zip(new.results.as_ref().ok()?).all(agree) {
            return Some(Mismatch::Ending);
        }
        (!hides_memory && !self.lost_cells(experiment, [old, new]).is_empty())
            .then_some(Mismatch::Memory)
    }

    /// Whether the new value will do for the old one. Nothing can be done with an address of nothing.
    fn are_alike(&self, old: &Datum, new: &Datum) -> bool {
        match (old, new) {
            (&Datum::Constant(a, x), &Datum::Constant(b, y)) => {
                x == y && self.have_like_contents([a, b], MOST_DEPTH)
            }
            _ => old == new || *old == Datum::Nowhere,
        }
    }

    fn have_like_contents(&self, ids: [DataId; 2], depth: u32) -> bool {
        match Side::BOTH
            .map(|side| &self.problem.change.modules.module(side).data[ids[side as usize]])
        {
            [Data::Cells { size, cells }, Data::Cells { size: new_size, cells: new_cells }] => {
                let is_kept = |&(offset, old): &(u32, Initial)| {
                    let twin = new_cells
                        .binary_search_by_key(&offset, |it| it.0)
                        .map(|nth| new_cells[nth].1);
                    match (old, twin) {
                        (Initial::Address(a), Ok(Initial::Address(b))) => {
                            depth == 0 || self.have_like_contents([a, b], depth - 1)
                        }
                        _ => twin == Ok(old),
                    }
                };
                size <= new_size && cells.iter().all(is_kept)
            }
            [old, new] => old == new,
        }
    }

    /// The objects and offsets of the cells that the caller has after the old function only.
    pub(super) fn lost_cells(
        &self,
        experiment: &Experiment,
        [old, new]: [&Observation; 2],
    ) -> Vec<(usize, u32)> {
        let parameters = self.problem.assumed_signature().into_iter().flat_map(|it| &it.parameters);
        let is_copy = |object: usize| {
            parameters.clone().zip(&experiment.args).any(|((_, meaning), arg)| {
                matches!((meaning, arg), (Meaning::Reference(Loan::Copy, _), &Datum::Address(it, _)) if it == object)
            })
        };
        let mut lost = Vec::new();
        for (object, (old, new)) in
            old.objects.iter().zip(&new.objects).enumerate().filter(|it| !is_copy(it.0))
        {
            for (offset, datum) in &old.cells {
                let twin = new.cells.binary_search_by_key(offset, |cell| cell.0);
                if !twin.is_ok_and(|nth| self.are_alike(datum, &new.cells[nth].1)) {
                    lost.push((object, *offset));
                }
            }
        }
        lost
    }
}
