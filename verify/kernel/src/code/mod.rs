//! The code that a proof is about, and the little that the kernel works out about it beforehand.
//! None of this comes from the optimizer's analyses: a proof that shared them would share their bugs.

mod body;
mod constants;
mod effects;
mod identical;
mod inline;
mod pointers;
mod specialise;
mod tail_calls;

pub use body::{Bodies, Body, Plan};
pub use effects::Effects;
pub use inline::Treatment;
pub use specialise::specialise;

pub(crate) use constants::{ConstantCell, Constants};
pub(crate) use effects::Summaries;
pub(crate) use pointers::Targets;

use crate::Side;
use rustc_hash::FxHashMap;
use rxc::ir::{Builtin, Callee, DataId, Def, FuncId, Function, IllFormed, Module, Type};
use std::sync::Arc;

/// Who may call the functions of a module from outside.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Callers {
    /// Code lowered from Rx, which never compares addresses.
    Rx,
    Any,
}

/// An old and a new module.
pub struct Modules<'a> {
    modules: [&'a Module; 2],
    names: [FxHashMap<&'a str, FuncId>; 2],
    /// What the functions of each module do.
    summaries: [Summaries; 2],
    /// For each new function, what the old one that it stands for does.
    expected: Summaries,
    pub(crate) constants: Arc<Constants>,
    /// Whether any code asks if an object is gone.
    pub(crate) tracks_lives: bool,
}

impl<'a> Modules<'a> {
    /// Both must be for one width.
    pub fn new(modules: [&'a Module; 2], callers: Callers) -> Result<Modules<'a>, IllFormed> {
        assert_eq!(modules[0].xlen, modules[1].xlen);
        modules.into_iter().try_for_each(rxc::ir::check)?;
        let names: [FxHashMap<&str, FuncId>; 2] = modules.map(|module| {
            module.functions.iter_enumerated().map(|(id, it)| (it.name.as_str(), id)).collect()
        });
        let functions = || modules.iter().flat_map(|module| &module.functions);
        let defs = || functions().flat_map(|it| it.insts().map(|inst| &it[inst]));
        let sees_identity =
            callers == Callers::Any || defs().any(|it| matches!(it, Def::SameAddress(_)));
        let asks = Callee::Builtin(Builtin::RequireAlive);
        let tracks_lives = defs().any(|it| matches!(it, Def::Call(call) if call.callee == asks));
        let summaries = modules.map(|module| Summaries::new(module, sees_identity));
        let old_ids = modules[1].functions.iter().map(|it| names[0].get(&*it.name).copied());
        let old_ids: Vec<Option<FuncId>> = old_ids.collect();
        let expected = summaries[0].renumbered(&old_ids);
        let constants = Arc::new(Constants::new(modules, &old_ids));
        Ok(Modules { modules, names, summaries, expected, constants, tracks_lives })
    }

    pub fn module(&self, side: Side) -> &'a Module {
        self.modules[side as usize]
    }

    pub fn find(&self, side: Side, name: &str) -> Option<FuncId> {
        self.names[side as usize].get(name).copied()
    }

    /// The function in both modules, if it takes and gives the same types in them.
    pub fn ids(&self, name: &str) -> Option<[FuncId; 2]> {
        let ids = [self.find(Side::Before, name)?, self.find(Side::After, name)?];
        let [old, new] = [0, 1].map(|side| interface(&self.modules[side].functions[ids[side]]));
        (old == new).then_some(ids)
    }

    pub fn effects(&self, side: Side, id: FuncId) -> &Effects {
        self.summaries[side as usize].of(Callee::Function(id))
    }

    /// Whether the new constant object stands for the old one.
    pub fn is_same_data(&self, [old, new]: [DataId; 2]) -> bool {
        self.constants.number(Side::Before, old) == self.constants.number(Side::After, new)
    }

    /// What the calls of one side are taken to do: on both, what the old callees do.
    pub(crate) fn callees(&self, side: Side) -> &Summaries {
        if side == Side::Before { &self.summaries[0] } else { &self.expected }
    }
}

fn interface(function: &Function) -> (Vec<Type>, &[Type]) {
    (function.params().iter().map(|&param| function.ty(param)).collect(), &function.results)
}
