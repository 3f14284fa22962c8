//! Which constant object of the new module stands for which of the old one.
//!
//! A run can tell two objects with equal contents apart only by a fault, when it compares their
//! addresses. So several old objects may become one, but one may never become two: each old object
//! has at most one successor, the same in every function.

use crate::Side;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use rxc::ir::{CallGraph, Data, DataId, Def, FuncId, Initial, Module, Type};
use std::collections::BTreeMap;

/// Contents are told apart through this many addresses. Those that differ deeper get no successor.
const DEPTH: usize = 4;

/// A constant object, as far as loads can see it. A text has no size and no cells.
#[derive(Default)]
pub(crate) struct Object {
    pub size: u32,
    pub cells: Vec<ConstantCell>,
    /// For a text: the number of the first with the same bytes.
    pub usual_text: Option<i64>,
    pub bytes: Box<[u8]>,
}

pub(crate) struct ConstantCell {
    pub offset: u32,
    pub ty: Type,
    pub bits: i64,
    pub object: i64,
}

impl Object {
    pub fn cell_at(&self, offset: i64) -> &[ConstantCell] {
        let found = self.cells.binary_search_by_key(&offset, |cell| cell.offset.into());
        found.map_or(&[], |nth| &self.cells[nth..=nth])
    }
}

/// The objects by number. Null is 0, and an old object has the number of its successor.
#[derive(Default)]
pub(crate) struct Constants {
    numbers: [Vec<i64>; 2],
    objects: Vec<Object>,
}

impl Constants {
    /// `old_ids` has the old function of the same name for each new one.
    pub(super) fn new(modules: [&Module; 2], old_ids: &[Option<FuncId>]) -> Constants {
        let (successors, count) = (successors(modules, old_ids), modules[1].data.len());
        let old =
            successors.iter().enumerate().map(|(id, new)| 1 + new.unwrap_or(count + id) as i64);
        let numbers = [old.collect::<Vec<_>>(), (1..=count as i64).collect()];
        let (mut objects, mut texts) = (vec![Object::default()], FxHashMap::default());
        for (side, data) in
            [1, 0].into_iter().flat_map(|it| modules[it].data.iter().map(move |data| (it, data)))
        {
            let cell = |&(offset, initial): &(u32, Initial)| match initial {
                Initial::Scalar(ty, bits) => ConstantCell { offset, ty, bits, object: 0 },
                Initial::Address(to) => ConstantCell {
                    offset,
                    ty: Type::Ptr,
                    bits: 0,
                    object: numbers[side][to.index()],
                },
            };
            objects.push(match data {
                Data::Text(text) => {
                    let usual_text = Some(*texts.entry(text).or_insert(objects.len() as i64));
                    Object { usual_text, bytes: text.clone(), ..Object::default() }
                }
                Data::Cells { size, cells } => Object {
                    size: *size,
                    cells: cells.iter().map(cell).collect(),
                    ..Object::default()
                },
            });
        }
        Constants { numbers, objects }
    }

    pub fn number(&self, side: Side, id: DataId) -> i64 {
        self.numbers[side as usize][id.index()]
    }

    pub fn get(&self, number: i64) -> Option<&Object> {
        self.objects.get(usize::try_from(number).ok()?)
    }
}

/// An object's successor is the one with its contents that the new code can reach. If there are
/// several, they must keep their numbers or their order, and each function must reach only those that it did.
fn successors(modules: [&Module; 2], old_ids: &[Option<FuncId>]) -> Vec<Option<usize>> {
    let (kinds, reaches) = (kinds(modules), modules.map(reaches));
    let mut twins: BTreeMap<usize, [Vec<usize>; 2]> = BTreeMap::new();
    for side in [0, 1] {
        let reached = reaches[side].iter().fold(FixedBitSet::new(), |all, it| &all | it);
        reached.ones().for_each(|id| twins.entry(kinds[side][id]).or_default()[side].push(id));
    }
    let mut successors = vec![None; modules[0].data.len()];
    for [old, new] in twins.values().filter(|it| !it[1].is_empty()) {
        let is_kept = |images: &[usize], function: usize| {
            let Some(reached) = old_ids[function].map(|it| &reaches[0][it.index()]) else {
                return true;
            };
            let kept = old.iter().zip(images).filter(|it| reached.contains(*it.0));
            let kept: FixedBitSet = kept.map(|it| *it.1).collect();
            new.iter().all(|&id| kept.contains(id) || !reaches[1][function].contains(id))
        };
        let by_number = old.iter().map(|id| new[new.binary_search(id).unwrap_or(0)]).collect();
        let by_order = (0..old.len()).map(|nth| new[nth.min(new.len() - 1)]).collect();
        let fits = |images: &Vec<usize>| {
            new.len() == 1 || (0..old_ids.len()).all(|it| is_kept(images, it))
        };
        for (&id, image) in
            old.iter().zip([by_number, by_order].into_iter().find(fits).unwrap_or_default())
        {
            successors[id] = Some(image);
        }
    }
    // A successor leads to the successors of what its object leads to.
    let is_wrong = |successors: &[Option<usize>], old: usize| {
        successors[old].is_some_and(|new| {
            let expected = targets(&modules[0].data.raw[old]).map(|it| successors[it]);
            !expected.eq(targets(&modules[1].data.raw[new]).map(Some))
        })
    };
    while let Some(old) = (0..successors.len()).find(|&old| is_wrong(&successors, old)) {
        successors[old] = None;
    }
    successors
}

fn targets(data: &Data) -> impl Iterator<Item = usize> {
    let cells = if let Data::Cells { cells, .. } = data { &cells[..] } else { &[] };
    cells
        .iter()
        .filter_map(|cell| if let Initial::Address(to) = cell.1 { Some(to.index()) } else { None })
}

/// A number for each object. Objects with one number are equal but for where their addresses lead.
fn kinds(modules: [&Module; 2]) -> [Vec<usize>; 2] {
    let mut kinds = modules.map(|module| vec![0; module.data.len()]);
    for _ in 0..DEPTH {
        let mut known = FxHashMap::default();
        kinds = [0, 1].map(|side| {
            let kind = |data: &Data| {
                let mut data = data.clone();
                if let Data::Cells { cells, .. } = &mut data {
                    for (_, cell) in cells {
                        if let Initial::Address(to) = cell {
                            *to = DataId::new(kinds[side][to.index()]);
                        }
                    }
                }
                let fresh = known.len();
                *known.entry(data).or_insert(fresh)
            };
            modules[side].data.iter().map(kind).collect()
        });
    }
    kinds
}

/// For each function, the objects that it or a callee names, and those that they lead to.
fn reaches(module: &Module) -> Vec<FixedBitSet> {
    let (graph, mut reaches) =
        (CallGraph::new(module), vec![FixedBitSet::new(); module.functions.len()]);
    for group in &graph.groups {
        let (mut reached, mut pending) =
            (FixedBitSet::with_capacity(module.data.len()), Vec::new());
        for &id in group {
            graph.callees[id]
                .iter()
                .for_each(|callee| reached.union_with(&reaches[callee.index()]));
            let function = &module.functions[id];
            for block in function.blocks.indices() {
                function.each_use(block, |value| {
                    if let Def::DataAddress(data) = function[value] {
                        pending.push(data.index());
                    }
                });
            }
        }
        while let Some(data) = pending.pop() {
            if !reached.put(data) {
                pending.extend(targets(&module.data.raw[data]));
            }
        }
        group.iter().for_each(|id| reaches[id.index()] = reached.clone());
    }
    reaches
}
