//! Finds the cells that a pass has taken loads or stores from, or given some to. Those are the ones
//! whose values a proof has to follow through a loop that rewrites the rest of their region.

use super::Walker;
use rxc::ir::{Def, Function, Value};
use rxkernel::Side;
use rxkernel::meaning::OUTSIDE;
use rxkernel::term::{Cell, Scalar, Term};
use std::collections::BTreeMap;

impl Walker<'_, '_> {
    /// Cells at constant offsets from a slot or an argument, each with its region.
    pub fn find_reworked_cells(&mut self) {
        let mut balance: BTreeMap<(usize, Cell), [i32; 2]> = BTreeMap::new();
        for side in Side::BOTH {
            let function = self.flat(side).function;
            for inst in function.insts() {
                let (address, offset, ty, is_store) = match function[inst] {
                    Def::Load { address, offset } => (address, offset, function.ty(inst), false),
                    Def::Store { address, offset, value } => {
                        (address, offset, function.ty(value), true)
                    }
                    _ => continue,
                };
                let (root, offset) = rooted(function, address, offset.into());
                let zero = self.proof.terms().word(0);
                let (region, start) =
                    match (&function[root], function.params().iter().position(|&it| it == root)) {
                        (Def::SlotAddress(slot), _) => (
                            self.proof.objects().region(side, *slot),
                            Scalar { bits: zero, object: Term::NO_OBJECT },
                        ),
                        (_, Some(nth)) => (OUTSIDE, self.proof.start().arguments[nth]),
                        _ => continue,
                    };
                let address = Scalar { bits: self.proof.terms().plus(start.bits, offset), ..start };
                balance.entry((region, Cell { address, ty })).or_default()
                    [usize::from(is_store)] += 2 * side as i32 - 1;
            }
        }
        balance.retain(|(region, _), counts| {
            *counts != [0; 2] && self.proof.objects().is_shared(*region)
        });
        self.reworked_cells = balance.into_keys().collect();
    }
}

/// The address without its constant steps, and their sum.
fn rooted(function: &Function, address: Value, offset: i64) -> (Value, i64) {
    let step = match function[address] {
        Def::Offset([base, bytes]) => function.as_constant(bytes).map(|bytes| (base, bytes)),
        Def::Element { base, index, stride, .. } => {
            function.as_constant(index).map(|index| (base, index.wrapping_mul(stride.into())))
        }
        _ => None,
    };
    step.map_or((address, offset), |(base, bytes)| {
        rooted(function, base, offset.wrapping_add(bytes))
    })
}
