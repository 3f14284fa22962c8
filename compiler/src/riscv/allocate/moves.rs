//! Turns moves that happen all at once into a sequence.

use super::{Home, TEMPORARIES};
use crate::riscv::Reg;
use crate::riscv::code::Constant;
use crate::riscv::located::{Location, Step};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Emits moves, and keeps count of the spill slots.
pub struct Mover {
    pub spills: u32,
    /// Holds one value of a cycle that passes through memory.
    parking: Option<Location>,
}

impl Mover {
    pub fn new(spills: u32) -> Mover {
        Mover { spills, parking: None }
    }

    /// One move. It may overwrite both temporaries if `to` is in memory.
    pub fn single(to: Location, from: Home, out: &mut Vec<Step>) {
        match (to, from) {
            (_, Home::At(from)) if to == from => {}
            (_, Home::Nowhere) => unreachable!("a value that is read has a home"),
            (Location::Reg(reg), Home::Constant(constant)) => {
                out.push(Step::Materialize(reg, constant))
            }
            (_, Home::Constant(Constant::Number(0))) => {
                out.push(Step::Move { to, from: Location::Reg(Reg::ZERO) })
            }
            (Location::Reg(_), Home::At(from)) | (_, Home::At(from @ Location::Reg(_))) => {
                out.push(Step::Move { to, from })
            }
            _ => {
                let relay = Location::Reg(TEMPORARIES[0]);
                Mover::single(relay, from, out);
                out.push(Step::Move { to, from: relay });
            }
        }
    }

    /// Moves with distinct destinations, each of which reads what its source held beforehand.
    pub fn parallel(&mut self, moves: impl Iterator<Item = (Location, Home)>, out: &mut Vec<Step>) {
        let moves: SmallVec<[(Location, Home); 8]> =
            moves.filter(|&(to, from)| Home::At(to) != from).collect();
        let overwrites_a_source =
            |&(to, _): &(Location, Home)| moves.iter().any(|&(_, from)| from == Home::At(to));
        if moves.len() <= moves.inline_size() && !moves.iter().any(overwrites_a_source) {
            return moves.into_iter().for_each(|(to, from)| Mover::single(to, from, out));
        }
        let mut sources: FxHashMap<Location, Home> = moves.iter().copied().collect();
        let mut readers: FxHashMap<Location, u32> = FxHashMap::default();
        for &(_, from) in &moves {
            if let Home::At(from) = from {
                *readers.entry(from).or_default() += 1;
            }
        }
        // A destination that nothing reads any more can be written, which may free its source.
        for &(mut to, _) in &moves {
            while readers.get(&to).is_none_or(|&count| count == 0)
                && let Some(from) = sources.remove(&to)
            {
                Mover::single(to, from, out);
                let Home::At(from) = from else { break };
                readers.entry(from).and_modify(|count| *count -= 1);
                to = from;
            }
        }
        for &(start, _) in &moves {
            let mut cycle: SmallVec<[Location; 4]> = SmallVec::new();
            let mut to = start;
            while let Some(Home::At(from)) = sources.remove(&to) {
                cycle.push(to);
                to = from;
            }
            self.rotate(&cycle, out);
        }
    }

    /// Gives each location the value of the next, and the last that of the first.
    fn rotate(&mut self, cycle: &[Location], out: &mut Vec<Step>) {
        let [first, .., last] = *cycle else { return };
        let spare = if cycle.iter().all(|location| matches!(location, Location::Reg(_))) {
            Location::Reg(TEMPORARIES[1])
        } else {
            *self.parking.get_or_insert_with(|| {
                self.spills += 1;
                Location::Spill(self.spills - 1)
            })
        };
        Mover::single(spare, Home::At(first), out);
        cycle.windows(2).for_each(|pair| Mover::single(pair[0], Home::At(pair[1]), out));
        Mover::single(last, Home::At(spare), out);
    }
}
