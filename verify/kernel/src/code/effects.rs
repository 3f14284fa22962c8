//! What a call of each function can read, write and show.

use super::pointers::{Pointers, moves_addresses};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use rxc::ir::{Builtin, CallGraph, Callee, Def, FuncId, Function, Module, Type};

/// Objects, as the callee sees them.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Footprint {
    /// The objects that these parameters point into.
    pub parameters: FixedBitSet,
    /// Anything that it finds by loading addresses.
    pub deep: bool,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Effects {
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
}

/// The effects of the builtins, and of the functions of a module.
pub(crate) struct Summaries {
    functions: Vec<Effects>,
    builtins: FxHashMap<Builtin, Effects>,
}

impl Summaries {
    /// Every function starts out pure, and grows to a fixed point. If addresses may be compared,
    /// whatever makes an object is ordered: two calls of it are then never taken for one.
    pub(super) fn new(module: &Module, sees_identity: bool) -> Summaries {
        let builtins = Builtin::ALL.into_iter().chain([Builtin::Forget, Builtin::RequireAlive]);
        let builtins = builtins.map(|it| (it, builtin_effects(it, sees_identity))).collect();
        let functions = vec![Effects::default(); module.functions.len()];
        let (graph, mut summaries) = (CallGraph::new(module), Summaries { functions, builtins });
        for group in &graph.groups {
            let mut may_grow = true;
            while std::mem::take(&mut may_grow) {
                for &id in group {
                    let own = summaries.functions[id.index()].clone();
                    let mut grown = summaries.summarise(&module.functions[id], own);
                    grown.is_ordered |= grown.leaks && sees_identity;
                    may_grow |= graph.is_recursive(id) && grown != summaries.functions[id.index()];
                    summaries.functions[id.index()] = grown;
                }
            }
        }
        summaries
    }

    /// With the effects of `ids[n]` for function *n*.
    pub(super) fn renumbered(&self, ids: &[Option<FuncId>]) -> Summaries {
        let effects = |id: &Option<FuncId>| id.map(|it| self.functions[it.index()].clone());
        let functions = ids.iter().map(|id| effects(id).unwrap_or_default()).collect();
        Summaries { functions, builtins: self.builtins.clone() }
    }

    pub fn of(&self, callee: Callee) -> &Effects {
        match callee {
            Callee::Builtin(builtin) => &self.builtins[&builtin],
            Callee::Function(id) => &self.functions[id.index()],
        }
    }

    fn summarise(&self, function: &Function, mut own: Effects) -> Effects {
        let pointers = Pointers::new(function, self);
        own.leaks |= pointers.leaks(function);
        own.makes_objects |= own.leaks;
        for inst in function.insts() {
            let def = &function[inst];
            let (touched, written, stores_addresses) = match def {
                Def::Load { address, .. } => {
                    (pointers.of(*address).clone(), FixedBitSet::new(), false)
                }
                Def::Store { address, value, .. } | Def::Fill { address, value, .. } => (
                    FixedBitSet::new(),
                    pointers.of(*address).clone(),
                    function.ty(*value) == Type::Ptr,
                ),
                Def::Copy(copy) => (
                    pointers.of(copy.from).clone(),
                    pointers.of(copy.to).clone(),
                    moves_addresses(def),
                ),
                Def::Call(call) => {
                    let inner = self.of(call.callee);
                    own.is_ordered |= inner.is_ordered;
                    own.may_exit |= inner.may_exit;
                    own.makes_objects |= inner.makes_objects;
                    let [touched, written] = [&inner.touches, &inner.writes]
                        .map(|it| pointers.touched(&call.args, inner, it));
                    (touched, written, inner.stores_addresses)
                }
                _ => continue,
            };
            own.stores_addresses |= stores_addresses && pointers.is_partly_outside(&written, false);
            pointers.record(&touched, &mut own.touches);
            pointers.record(&written, &mut own.touches);
            pointers.record(&written, &mut own.writes);
        }
        own
    }
}

fn builtin_effects(builtin: Builtin, sees_identity: bool) -> Effects {
    let through = |nth: usize, deep| Footprint { parameters: FixedBitSet::from_iter([nth]), deep };
    let none = Effects::default();
    match builtin {
        Builtin::Allocate => Effects {
            touches: through(1, true),
            writes: Footprint { deep: true, ..Footprint::default() },
            stores_addresses: true,
            is_ordered: true,
            makes_objects: true,
            ..none
        },
        Builtin::Forget => Effects { writes: through(0, false), ..none },
        Builtin::RequireAlive => Effects { touches: through(0, false), ..none },
        Builtin::Concat | Builtin::SignedText | Builtin::UnsignedText => {
            Effects { is_ordered: sees_identity, ..none }
        }
        _ => Effects {
            is_ordered: builtin.is_observable(),
            may_exit: builtin == Builtin::Exit,
            ..none
        },
    }
}
