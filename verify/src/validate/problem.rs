//! What is to be proved of one function.

use super::condition::{Condition, Subject};
use super::consult::Oracle;
use super::source::{Interface, Interfaces, Sources};
use rustc_hash::{FxHashMap, FxHashSet};
use rxc::context::Hint;
use rxc::interp::Datum;
use rxc::ir::facts::Facts;
use rxc::ir::{Builtin, CallGraph, Callee, Def, FuncId, Function, Value};
use rxc::tree::FnId;
use rxkernel::Side;
use rxkernel::code::Modules;
use rxkernel::meaning::Signature;
use std::sync::LazyLock;
use std::time::Duration;

/// What the user or a pass says of one function.
#[derive(Default)]
pub(crate) struct Hints {
    /// Of the old function's block parameters.
    pub facts: FxHashMap<Value, Facts>,
    pub invariants: Vec<Condition>,
    pub preconditions: Vec<Condition>,
    /// The chains of calls of recursive functions that were inlined, outermost first.
    pub inlined: FxHashSet<Vec<String>>,
}

/// By the name of the function.
pub(super) type AllHints = FxHashMap<String, Hints>;

impl Hints {
    pub fn add(&mut self, hint: Hint) {
        match hint {
            Hint::Facts(value, facts) => _ = self.facts.insert(value, facts),
            Hint::Invariant(text, names) => self.invariants.push(Condition::new(text, names)),
            Hint::Precondition(text, names) => self.preconditions.push(Condition::new(text, names)),
            _ => {}
        }
    }
}

pub(super) fn note(all: &mut AllHints, function: &str, hint: Hint) {
    match hint {
        Hint::Inlined(callee) => note_inlined(all, function, callee),
        _ => all.entry(function.to_owned()).or_default().add(hint),
    }
}

fn note_inlined(all: &mut AllHints, function: &str, callee: &str) {
    const MOST_CHAINS: usize = 1000;
    let chains = |name: &str| {
        let known = all.get(name).into_iter().flat_map(|it| it.inlined.iter().cloned());
        known.chain([Vec::new()]).collect::<Vec<_>>()
    };
    // A function's calls of itself may have come with what it has inlined before.
    let outer = if callee == function { chains(function) } else { vec![Vec::new()] };
    let inner = chains(callee);
    let joined = outer.iter().flat_map(|outer| {
        inner.iter().map(move |inner| [outer, &[callee.to_owned()][..], inner].concat())
    });
    all.entry(function.to_owned()).or_default().inlined.extend(joined.take(MOST_CHAINS));
}

/// Two modules, and what is known of where they come from.
pub(super) struct Change<'m> {
    pub modules: &'m Modules<'m>,
    /// Of the old one. Empty unless it comes from source.
    pub interfaces: &'m Interfaces,
    /// If both are lowered exactly from these.
    pub sources: Option<&'m Sources<'m>>,
    pub hints: Option<&'m AllHints>,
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

    pub fn hints(&self, name: &str) -> &'m Hints {
        static NONE: LazyLock<Hints> = LazyLock::new(Hints::default);
        self.hints.and_then(|it| it.get(name)).unwrap_or(&NONE)
    }

    fn subjects(&self, ids: [FuncId; 2]) -> [Subject<'m>; 2] {
        Side::BOTH.map(|side| {
            let (module, function) =
                (self.modules.module(side), self.function(side, ids[side as usize]));
            Subject { module, function, legend: module.legend(function) }
        })
    }

    /// What is wrong with a condition that was stated of a function.
    pub fn mistake(&self, name: &str) -> Option<String> {
        let (hints, ids) = (self.hints(name), self.modules.ids(name)?);
        let among = |all: &[Condition], are_invariants| {
            all.iter().find_map(|it| it.mistake(&self.subjects(ids), are_invariants))
        };
        among(&hints.preconditions, false).or_else(|| among(&hints.invariants, true))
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
    /// It is only about those that meet these.
    pub preconditions: &'m [Condition],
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

    pub fn hints(&self) -> &'m Hints {
        self.change.hints(self.name())
    }

    pub fn subjects(&self) -> [Subject<'m>; 2] {
        self.change.subjects(self.ids)
    }

    pub fn allows(&self, args: &[Datum]) -> bool {
        self.preconditions.iter().all(|it| it.allows(&self.subjects(), args))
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
