//! Switches some options off in each program, and makes others common.

use crate::choices::{Choices, hash, scramble};

#[derive(Clone, Copy)]
pub(super) struct Swarm(u64);

impl Swarm {
    pub fn new(choose: &mut Choices) -> Swarm {
        Swarm(choose.bits() as u64)
    }

    /// One of some options, by weights that this program has skewed.
    pub fn option(self, choose: &mut Choices, weights: &[u32]) -> usize {
        let table = weights.len() as u64;
        let skewed =
            weights.iter().zip(0..).map(|(weight, nth)| weight * self.skew(table << 8 ^ nth));
        choose.weighted(skewed).unwrap_or(0)
    }

    /// Whether to do the thing of this name, at a rate that this program has skewed.
    pub fn indulges(self, choose: &mut Choices, name: &str, percent: u32) -> bool {
        choose.chance((percent * self.skew(hash(name)) / 4).min(70))
    }

    /// In quarters.
    fn skew(self, key: u64) -> u32 {
        [0, 1, 4, 4, 4, 4, 4, 16][scramble(self.0 ^ key) as usize % 8]
    }
}
