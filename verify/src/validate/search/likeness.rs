//! Guesses which loops and slots of two functions correspond.

use super::loops::{Flat, is_bookkeeping};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use rxc::ir::{Block, Def, Function, Slot, Value};
use std::hash::{BuildHasher, Hash};
use std::mem::discriminant;

/// Longer lists are paired in order, since comparing them takes quadratic time.
const MOST_COMPARISONS: usize = 1 << 21;

/// Hashes of what something is made of, sorted.
type Features = Vec<u64>;

pub(in crate::validate) struct Pairing {
    /// The old loop for each new one. An unrolled loop and its remainder have the same.
    pub loops: FxHashMap<Block, Block>,
    /// The new loops that share their partner, and come first.
    pub extra_loops: FxHashSet<Block>,
    /// The new loops that have the same instructions as their partners.
    pub untouched_loops: FxHashSet<Block>,
    /// The old slot for each new one, which has its size and alignment.
    pub slots: FxHashMap<Slot, Slot>,
}

impl Pairing {
    pub fn new(flats: [&Flat; 2]) -> Pairing {
        let (loops, extra_loops, untouched_loops) = Default::default();
        let mut pairing = Pairing { loops, extra_loops, untouched_loops, slots: pair_slots(flats) };
        pairing.pair_loops(flats, [None; 2]);
        pairing
    }

    fn pair_loops(&mut self, flats: [&Flat; 2], scopes: [Option<Block>; 2]) {
        let headers = [0, 1].map(|side| flats[side].children(scopes[side]));
        let features = |with_numbers: bool| {
            [0, 1].map(|side| {
                let of_loop = |&header: &Block| {
                    let insts = flats[side].body(header);
                    sorted(insts.flat_map(|it| describe(flats[side].function, it, with_numbers)))
                };
                headers[side].iter().map(of_loop).collect::<Vec<_>>()
            })
        };
        let (plain, numbered) = (features(false), features(true));
        let score = |old: usize, new: usize| 0.05 + overlap(&numbered[0][old], &numbered[1][new]);
        let partners = align(headers[0].len(), headers[1].len(), score);
        for (new, &header) in headers[1].iter().enumerate() {
            let neighbours = [
                partners[..new].iter().rev().flatten().next(),
                partners[new..].iter().flatten().next(),
            ];
            let kinship =
                |old: usize| overlap(&distinct(&plain[0][old]), &distinct(&plain[1][new]));
            let nearest = neighbours
                .into_iter()
                .flatten()
                .max_by(|&&a, &&b| kinship(a).total_cmp(&kinship(b)));
            let Some(old) = partners[new].or(nearest.copied()) else { continue };
            self.loops.insert(header, headers[0][old]);
            if plain[0][old] == plain[1][new] {
                self.untouched_loops.insert(header);
            }
            self.pair_loops(flats, [Some(headers[0][old]), Some(header)]);
        }
        for (nth, header) in headers[1].iter().enumerate() {
            let partner = self.loops.get(header);
            if partner.is_some()
                && headers[1][nth + 1..].iter().any(|it| self.loops.get(it) == partner)
            {
                self.extra_loops.insert(*header);
            }
        }
    }
}

fn pair_slots(flats: [&Flat; 2]) -> FxHashMap<Slot, Slot> {
    let [old, new] = flats.map(|flat| used_slots(flat.function));
    let score = |a: usize, b: usize| {
        let is_alike = flats[0].function.slots[old[a].0] == flats[1].function.slots[new[b].0];
        if is_alike { 0.05 + overlap(&old[a].1, &new[b].1) } else { 0.0 }
    };
    let partners = align(old.len(), new.len(), score).into_iter().zip(&new);
    partners.filter_map(|(partner, (slot, _))| Some((*slot, old[partner?].0))).collect()
}

/// The slots in the order of their first use, each with the features of its users.
fn used_slots(function: &Function) -> Vec<(Slot, Features)> {
    let mut slots: Vec<(Slot, Features)> = Vec::new();
    let mut positions = FxHashMap::default();
    let mut note = |operand: Value, features: &[u64]| {
        let Def::SlotAddress(slot) = function[operand] else { return };
        let position = *positions.entry(slot).or_insert_with(|| {
            slots.push((slot, vec![hash(slot), hash((slot, operand))]));
            slots.len() - 1
        });
        slots[position].1.extend(features);
    };
    for block in &function.blocks {
        for &inst in block.insts.iter().filter(|&&it| !is_bookkeeping(&function[it])) {
            let features: Features = describe(function, inst, true).collect();
            function[inst].each_operand(|operand| note(operand, &features));
        }
        block.end.each_operand(|operand| note(operand, &[]));
    }
    slots.iter_mut().for_each(|(_, features)| features.sort_unstable());
    slots
}

/// Passes tend to keep the numbers of values, so those are good evidence where they agree.
fn describe(function: &Function, inst: Value, with_number: bool) -> impl Iterator<Item = u64> {
    let def = &function[inst];
    let detail = match def {
        Def::Op(op, _) => *op as i64,
        Def::Load { offset, .. } | Def::Store { offset, .. } => (*offset).into(),
        Def::Call(call) => call.args.len() as i64,
        _ => 0,
    };
    let kind = hash((discriminant(def), detail, function.ty(inst)));
    let mut exact = kind;
    def.each_operand(|operand| exact = hash((exact, function.as_constant(operand))));
    [kind, exact].into_iter().chain(with_number.then(|| hash((kind, inst))))
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

fn sorted(features: impl Iterator<Item = u64>) -> Features {
    let mut features: Features = features.collect();
    features.sort_unstable();
    features
}

fn distinct(features: &Features) -> Features {
    features.chunk_by(u64::eq).map(|same| same[0]).collect()
}

/// The share of features that are common, from 0 to 1.
fn overlap(a: &[u64], b: &[u64]) -> f32 {
    let (mut i, mut j, mut common) = (0, 0, 0);
    while let (Some(x), Some(y)) = (a.get(i), b.get(j)) {
        (i, j, common) =
            (i + usize::from(x <= y), j + usize::from(y <= x), common + usize::from(x == y));
    }
    // A pass often only adds, or only removes.
    let of_smaller = common as f32 / a.len().min(b.len()).max(1) as f32;
    ((2 * common + 1) as f32 / (a.len() + b.len() + 1) as f32 + of_smaller) / 2.0
}

/// A distinct old item for each new one, if it scores above 0. Order is kept unless ignoring it
/// is clearly better.
fn align(old: usize, new: usize, score: impl Fn(usize, usize) -> f32) -> Vec<Option<usize>> {
    if old * new > MOST_COMPARISONS {
        return (0..new).map(|it| (it < old && score(it, it) > 0.0).then_some(it)).collect();
    }
    let scores: Vec<Vec<f32>> = (0..old).map(|a| (0..new).map(|b| score(a, b)).collect()).collect();
    let mut best = vec![vec![0.0_f32; new + 1]; old + 1];
    for (a, b) in (0..old).rev().flat_map(|a| (0..new).rev().map(move |b| (a, b))) {
        best[a][b] = (best[a + 1][b + 1] + scores[a][b]).max(best[a + 1][b]).max(best[a][b + 1]);
    }
    let (mut ordered, mut a, mut b) = (vec![None; new], 0, 0);
    while a < old && b < new {
        if scores[a][b] > 0.0 && best[a][b] == best[a + 1][b + 1] + scores[a][b] {
            ordered[b] = Some(a);
            (a, b) = (a + 1, b + 1);
        } else if best[a][b] == best[a + 1][b] {
            a += 1;
        } else {
            b += 1;
        }
    }
    let mut pairs: Vec<(usize, usize)> =
        (0..old).flat_map(|a| (0..new).map(move |b| (a, b))).collect();
    pairs.retain(|&(a, b)| scores[a][b] > 0.0);
    pairs.sort_by(|x, y| scores[y.0][y.1].total_cmp(&scores[x.0][x.1]));
    let (mut greedy, mut is_taken, mut total) = (vec![None; new], vec![false; old], 0.0);
    for (a, b) in pairs {
        if !is_taken[a] && greedy[b].is_none() {
            (is_taken[a], greedy[b], total) = (true, Some(a), total + scores[a][b]);
        }
    }
    if total > best[0][0] + 0.3 { greedy } else { ordered }
}
