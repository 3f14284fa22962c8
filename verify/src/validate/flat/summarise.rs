//! Works out the effects of each function. The optimizer has an analysis like this; a proof that
//! shared it would share its bugs.

use super::effects::{Effects, Footprint, Summaries};
use super::pointers::{Pointers, moves_addresses};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use rxc::ir::{Builtin, Def, Function, Module, Type};
use std::collections::BTreeSet;

impl Summaries {
    /// Every function starts out pure, and grows to a fixed point.
    pub fn new(module: &Module) -> Summaries {
        let builtins = Builtin::ALL.into_iter().map(|it| (it, builtin_effects(it))).collect();
        let mut summaries =
            Summaries { functions: FxHashMap::default(), builtins, none: Effects::default() };
        let mut callers: FxHashMap<&str, BTreeSet<usize>> = FxHashMap::default();
        for (caller, function) in module.functions.iter().enumerate() {
            for callee in function.insts().filter_map(|inst| function.callee(inst)) {
                callers.entry(&module.functions[callee].name).or_default().insert(caller);
            }
        }
        let mut pending: BTreeSet<usize> = (0..module.functions.len()).collect();
        while let Some(next) = pending.pop_last() {
            let function = &module.functions.raw[next];
            let effects = summaries.summarise(module, function);
            if *summaries.named(&function.name) != effects {
                summaries.functions.insert(function.name.clone(), effects);
                pending.extend(callers.get(function.name.as_str()).into_iter().flatten());
            }
        }
        summaries
    }

    fn summarise(&self, module: &Module, function: &Function) -> Effects {
        let pointers = Pointers::new(module, function, self);
        let mut own = self.named(&function.name).clone();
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
                    let inner = self.of(module, call.callee);
                    own.is_ordered |= inner.is_ordered;
                    own.may_exit |= inner.may_exit;
                    own.makes_objects |= inner.makes_objects;
                    own.callees.extend(inner.callees.iter().cloned());
                    own.callees
                        .extend(function.callee(inst).map(|id| module.functions[id].name.clone()));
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

fn builtin_effects(builtin: Builtin) -> Effects {
    if builtin == Builtin::Allocate {
        let source = Footprint { parameters: FixedBitSet::from_iter([1]), deep: true };
        let new_object = Footprint { deep: true, ..Footprint::default() };
        return Effects {
            touches: source,
            writes: new_object,
            stores_addresses: true,
            is_ordered: true,
            makes_objects: true,
            ..Effects::default()
        };
    }
    Effects {
        is_ordered: builtin.is_observable(),
        may_exit: builtin == Builtin::Exit,
        ..Effects::default()
    }
}
