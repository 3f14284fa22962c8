//! What is to be proved of one function.

use super::consult::Oracle;
use super::source::{Interface, Interfaces, Sources};
use rustc_hash::{FxHashMap, FxHashSet};
use rxc::ir::facts::Facts;
use rxc::ir::{Builtin, CallGraph, Callee, Def, FuncId, Function, Value};
use rxc::tree::FnId;
use rxkernel::Side;
use rxkernel::code::Modules;
use rxkernel::meaning::Signature;
use std::time::Duration;

/// For each function, what a pass claims of its block parameters.
pub(super) type Hints = FxHashMap<String, FxHashMap<Value, Facts>>;

/// Two modules, and what is known of where they come from.
pub(super) struct Change<'m> {
    pub modules: &'m Modules<'m>,
    /// Of the old one. Empty unless it comes from source.
    pub interfaces: &'m Interfaces,
    /// If both are lowered exactly from these.
    pub sources: Option<&'m Sources<'m>>,
    pub hints: Option<&'m Hints>,
    /// An input that the old program accepts.
    pub input: Option<&'m [u8]>,
    pub graphs: [CallGraph; 2],
}

impl<'m> Change<'m> {
    pub fn new(modules: &'m Modules<'m>, interfaces: &'m Interfaces) -> Self {
        let graphs = Side::BOTH.map(|side| CallGraph::new(modules.module(side)));
        Change { modules, interfaces, sources: None, hints: None, input: None, graphs }
    }

    pub fn function(&self, side: Side, id: FuncId) -> &'m Function {
        &self.modules.module(side).functions[id]
    }

    /// Why the two versions of a function cannot be compared.
    pub fn mismatch(&self, name: &str) -> Option<String> {
        let modules = self.modules;
        let ids = [modules.find(Side::Before, name)?, modules.find(Side::After, name)?];
        let detail = self.sources.and_then(|it| it.mismatch(ids.map(|id| FnId::new(id.index()))));
        let detail =
            detail.map(|it| format!(": {it}")).or(modules.ids(name).is_none().then(String::new));
        detail.map(|it| format!("the two functions do not take and give the same types{it}"))
    }

    /// The functions that these call, directly or not.
    pub fn callees(
        &self,
        side: Side,
        callers: impl IntoIterator<Item = FuncId>,
    ) -> FxHashSet<FuncId> {
        let (mut found, mut pending) = (FxHashSet::default(), Vec::from_iter(callers));
        while let Some(id) = pending.pop() {
            pending.extend(
                self.graphs[side as usize].callees[id].iter().filter(|&&it| found.insert(it)),
            );
        }
        found
    }
}

/// How far the new version of a callee may stand for the old one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trust {
    None,
    Bounded,
    Proved,
}

/// An old and a new function, and all that a proof may use.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a, 'm> {
    pub change: &'a Change<'m>,
    pub ids: [FuncId; 2],
    pub trust: &'a dyn Fn(&str) -> Trust,
    /// Whether the claim is only about the calls that can be made in Rx.
    pub is_for_rx: bool,
    pub oracle: &'a Oracle,
    pub timeout: Duration,
    /// In the processor time of this thread.
    pub deadline: Duration,
}

impl<'m> Problem<'_, 'm> {
    pub fn function(&self, side: Side) -> &'m Function {
        self.change.function(side, self.ids[side as usize])
    }

    pub fn name(&self) -> &'m str {
        &self.function(Side::Before).name
    }

    pub fn interface(&self) -> Option<&'m Interface> {
        self.change
            .interfaces
            .get(self.name())
            .filter(|it| it.signature.fits(self.function(Side::Before)))
    }

    /// What the arguments stand for, whether or not that is assumed.
    pub fn signature(&self) -> Option<&'m Signature> {
        self.interface().map(|it| &it.signature)
    }

    pub fn assumed_signature(&self) -> Option<&'m Signature> {
        self.interface().filter(|it| self.is_for_rx && it.is_restrictive()).map(|it| &it.signature)
    }

    /// Whether either function, or one that it calls, does.
    pub fn allocates_or_prints(&self) -> bool {
        use Builtin::{Allocate, Print, PrintInt, Println, PrintlnInt};
        Side::BOTH.into_iter().any(|side| {
            let own = self.ids[side as usize];
            let mut functions = self.change.callees(side, [own]).into_iter().chain([own]).map(|id| self.change.function(side, id));
            functions.any(|it| it.insts().any(|inst| matches!(&it[inst], Def::Call(call) if matches!(call.callee, Callee::Builtin(Allocate | Print | Println | PrintInt | PrintlnInt)))))
        })
    }

    /// The names of the functions that one side calls itself, in order and with repeats.
    pub fn calls(&self, side: Side) -> Vec<&'m str> {
        let mut names: Vec<&str> =
            self.function(side).callees().map(|id| &*self.change.function(side, id).name).collect();
        names.sort_unstable();
        names
    }
}
