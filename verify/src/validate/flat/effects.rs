//! What a call of each function can read, write and show.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use rxc::ir::{Builtin, Callee, Module};
use std::collections::BTreeSet;

/// Objects, as the callee sees them.
#[derive(Clone, Default, PartialEq, Eq)]
pub(in crate::validate) struct Footprint {
    /// The objects that these parameters point into.
    pub parameters: FixedBitSet,
    /// Anything that it finds by loading addresses.
    pub deep: bool,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(in crate::validate) struct Effects {
    /// What it reads or writes.
    pub touches: Footprint,
    pub writes: Footprint,
    pub stores_addresses: bool,
    /// Whether its place in the order of input, output and allocations matters.
    pub is_ordered: bool,
    pub may_exit: bool,
    /// Whether the address of one of its own slots may outlive the call.
    pub leaks: bool,
    /// Whether it may hand out an object that the caller has never seen, alive or dead.
    pub makes_objects: bool,
    /// The functions that it calls, directly or not.
    pub callees: BTreeSet<String>,
}

/// The effects of the builtins, and of the functions of a module by name.
pub(in crate::validate) struct Summaries {
    pub(super) functions: FxHashMap<String, Effects>,
    pub(super) builtins: FxHashMap<Builtin, Effects>,
    pub(super) none: Effects,
}

impl Summaries {
    pub fn named(&self, name: &str) -> &Effects {
        self.functions.get(name).unwrap_or(&self.none)
    }

    /// `module` is the caller's, which need not be the one that was summarised.
    pub fn of(&self, module: &Module, callee: Callee) -> &Effects {
        match callee {
            Callee::Builtin(builtin) => &self.builtins[&builtin],
            Callee::Function(id) => self.named(&module.functions[id].name),
        }
    }
}
