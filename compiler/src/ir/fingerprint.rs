//! Hashes that tell whether code has been edited.

use super::{Function, Module};
use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};

impl Function {
    /// A hash of all that its blocks hold and refer to.
    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = FxHasher::default();
        for block in &self.blocks {
            (&block.params, &block.insts, &block.end).hash(&mut hasher);
            block.params.iter().chain(&block.insts).for_each(|&it| self[it].hash(&mut hasher));
        }
        self.slots.hash(&mut hasher);
        hasher.finish()
    }
}

impl Module {
    /// A hash of its functions and data.
    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = FxHasher::default();
        self.functions.iter().for_each(|function| hasher.write_u64(function.fingerprint()));
        self.data.hash(&mut hasher);
        hasher.finish()
    }
}
