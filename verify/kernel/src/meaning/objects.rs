//! Numbers the slots of both functions alike.
//!
//! Memory is cut into regions: one for each slot or pair of corresponding slots, and one for all
//! that lies outside. A slot's object is minus its region, and a constant object's is positive.

use crate::Side;
use crate::code::Bodies;
use rustc_hash::FxHashMap;
use rxc::ir::{Slot, SlotData};

/// The region of everything that is not a slot.
pub const OUTSIDE: usize = 0;

pub struct Objects {
    /// The slot of each region.
    pub(super) regions: Vec<Option<SlotData>>,
    /// For each side, the region of each slot.
    slots: [Vec<usize>; 2],
    is_shared: Vec<bool>,
}

impl Objects {
    /// `partners` has an old slot for some new ones. A partner that has another size or alignment,
    /// or that is taken, is ignored.
    pub(crate) fn new(bodies: &Bodies, partners: &FxHashMap<Slot, Slot>) -> Objects {
        let [old, new] = Side::BOTH.map(|side| &bodies.side(side).function().slots);
        let mut regions: Vec<_> = [None].into_iter().chain(old.iter().copied().map(Some)).collect();
        let mut is_shared: Vec<bool> = (0..regions.len()).map(|it| it == OUTSIDE).collect();
        let mut slots = [(1..regions.len()).collect(), Vec::new()];
        for (slot, data) in new.iter_enumerated() {
            let alike = partners.get(&slot).filter(|&&it| old.get(it) == Some(data));
            let free = alike.map(|it| it.index() + 1).filter(|&it| !is_shared[it]);
            slots[1].push(free.unwrap_or(regions.len()));
            match free {
                Some(region) => is_shared[region] = true,
                None => regions.push(Some(*data)),
            }
        }
        is_shared.resize(regions.len(), false);
        Objects { regions, slots, is_shared }
    }

    pub fn region_count(&self) -> usize {
        self.regions.len()
    }

    pub fn region(&self, side: Side, slot: Slot) -> usize {
        self.slots[side as usize][slot.index()]
    }

    /// Whether both functions use the region.
    pub fn is_shared(&self, region: usize) -> bool {
        self.is_shared[region]
    }

    pub fn size(&self, region: usize) -> Option<u32> {
        self.regions[region].map(|slot| slot.size)
    }
}
