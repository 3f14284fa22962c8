//! Numbers the objects of both functions alike.
//!
//! Memory is cut into regions: one for each slot or pair of corresponding slots, and one for all
//! that lies outside. A slot's object is minus its region, and a constant object's is positive.

use crate::validate::flat::{Flat, Pairing};
use crate::validate::term::{ConstantObject, Scalar, Term, Terms};
use rustc_hash::FxHashMap;
use rxc::ir::{Data, DataId, Initial, Module, SlotData, Type};
use std::rc::Rc;

/// The region of everything that is not a slot.
pub(in crate::validate) const OUTSIDE: usize = 0;

pub(in crate::validate) struct Objects {
    /// The slot of each region.
    pub regions: Vec<Option<SlotData>>,
    /// For each side, the region of each slot.
    pub(super) slots: [Vec<usize>; 2],
    /// For each side, the object of each constant.
    pub(super) constants: [Vec<Term>; 2],
    /// Whether two constants of the new module that can be compared have got one number.
    pub(super) has_twins: bool,
}

impl Objects {
    pub(super) fn new(terms: &mut Terms, flats: [&Flat; 2], pairing: &Pairing) -> Objects {
        let old_slots = flats[0].function.slots.iter().copied().map(Some);
        let mut regions: Vec<_> = std::iter::once(None).chain(old_slots).collect();
        let old = (1..regions.len()).collect();
        let new = (flats[1].function.slots.iter_enumerated())
            .map(|(slot, &data)| match pairing.slots.get(&slot) {
                Some(partner) => partner.index() + 1,
                None => {
                    regions.push(Some(data));
                    regions.len() - 1
                }
            })
            .collect();
        terms.constants.insert(0, Rc::default());
        let mut numbering =
            Numbering { terms, by_contents: FxHashMap::default(), done: FxHashMap::default() };
        let constants = flats.map(|flat| {
            numbering.done.clear();
            flat.module
                .data
                .indices()
                .map(|id| numbering.number(flat.module, id))
                .collect::<Vec<_>>()
        });
        let cells = flats[1].module.data.iter().zip(&constants[1]);
        let mut comparable: Vec<Term> = cells
            .filter(|(data, _)| matches!(data, Data::Cells { .. }))
            .map(|(_, &it)| it)
            .collect();
        comparable.sort_unstable();
        let has_twins = comparable.windows(2).any(|pair| pair[0] == pair[1]);
        Objects { regions, slots: [old, new], constants, has_twins }
    }

    /// Whether both functions use the region.
    pub fn is_shared(&self, region: usize) -> bool {
        region == OUTSIDE || self.slots.iter().all(|regions| regions.contains(&region))
    }

    pub fn size(&self, region: usize) -> Option<u32> {
        self.regions[region].map(|slot| slot.size)
    }
}

/// Gives constants with equal contents one number.
struct Numbering<'a> {
    terms: &'a mut Terms,
    by_contents: FxHashMap<Contents, Term>,
    done: FxHashMap<DataId, Term>,
}

#[derive(PartialEq, Eq, Hash)]
enum Contents {
    Text(Box<[u8]>),
    Cells(u32, Vec<(u32, Type, Scalar)>),
}

impl Numbering<'_> {
    fn number(&mut self, module: &Module, id: DataId) -> Term {
        if let Some(&known) = self.done.get(&id) {
            return known;
        }
        // An object that leads back to itself meets this number, which makes its contents unique.
        let number = self.terms.constants.len() as i64;
        let fresh = self.terms.constant(Type::I32, number);
        self.terms.constants.insert(number, Rc::default());
        self.done.insert(id, fresh);
        let contents = match &module.data[id] {
            Data::Text(text) => Contents::Text(text.clone()),
            Data::Cells { size, cells } => {
                let cell = |&(offset, initial): &(u32, Initial)| match initial {
                    Initial::Scalar(ty, number) => {
                        (offset, ty, Scalar::number(self.terms.constant(ty, number)))
                    }
                    Initial::Address(target) => {
                        let object = self.number(module, target);
                        (offset, Type::Ptr, Scalar { bits: self.terms.word(0), object })
                    }
                };
                let cells: Vec<_> = cells.iter().map(cell).collect();
                let object = ConstantObject { size: *size, cells: cells.clone() };
                self.terms.constants.insert(number, Rc::new(object));
                Contents::Cells(*size, cells)
            }
        };
        let object = *self.by_contents.entry(contents).or_insert(fresh);
        self.done.insert(id, object);
        object
    }
}
