//! Validates the functions of two modules, callees first.
//!
//! A call stands for the same unknown function on both sides only if the callee is proved, or is
//! unchanged and calls only such functions. The members of a recursive group are proved together,
//! each taking the others on trust: an induction on the depth of the old module's calls.

use super::flat::Summaries;
use super::function::{self, Finding};
use super::identical::are_identical;
use super::problem::{Problem, Trust, callees};
use super::signature::Signature;
use super::{Means, Validator, witness};
use crate::prover::cpu_time;
use crate::{Entry, Verdict};
use rustc_hash::FxHashMap;
use rxc::ir::facts::Facts;
use rxc::ir::{CallGraph, FuncId, Function, Module, Type, Value};
use std::collections::BTreeSet;

/// For each function, what a pass claims of its block parameters.
pub(super) type Hints = FxHashMap<String, FxHashMap<Value, Facts>>;

/// Two modules, and what is known of where they come from.
pub(super) struct Change<'a> {
    pub modules: [&'a Module; 2],
    pub signatures: &'a FxHashMap<String, Signature>,
    pub hints: &'a Hints,
    /// An input that the old program accepts.
    pub input: Option<&'a [u8]>,
}

pub(super) struct Comparison<'a> {
    validator: &'a Validator,
    change: Change<'a>,
    summaries: [Summaries; 2],
    means: Means,
    trust: FxHashMap<&'a str, Trust>,
    /// The findings on changed functions, for any arguments at all, and their processor time.
    findings: FxHashMap<&'a str, (Finding, f64)>,
}

impl<'a> Comparison<'a> {
    /// Validates the changed functions among `wanted` and among those that they call.
    pub fn new(
        validator: &'a Validator,
        change: Change<'a>,
        wanted: &[&str],
        means: Means,
    ) -> Self {
        let (summaries, new) = (change.modules.map(Summaries::new), change.modules[1]);
        let mut needed: BTreeSet<String> = wanted.iter().map(|&name| name.to_owned()).collect();
        needed.extend(wanted.iter().flat_map(|name| summaries[1].named(name).callees.clone()));
        let (trust, findings) = Default::default();
        let mut comparison = Comparison { validator, change, summaries, means, trust, findings };
        for group in CallGraph::new(new).groups {
            let members =
                group.iter().map(|&id| &new.functions[id]).filter(|it| needed.contains(&it.name));
            comparison.validate_group(&members.collect::<Vec<_>>());
        }
        comparison
    }

    /// The function in both modules, if it takes and gives the same types in them.
    fn ids(&self, name: &str) -> Option<[FuncId; 2]> {
        let [old, new] = self.change.modules;
        let ids = [old.find(name)?, new.find(name)?];
        (interface(&old.functions[ids[0]]) == interface(&new.functions[ids[1]])).then_some(ids)
    }

    fn validate_group(&mut self, members: &[&'a Function]) {
        for member in members {
            let trust = if self.ids(&member.name).is_some() { Trust::Proved } else { Trust::None };
            self.trust.insert(&member.name, trust);
        }
        let mut is_stable = false;
        while !std::mem::replace(&mut is_stable, true) {
            for member in members {
                let name = member.name.as_str();
                let trust = self.examine(member).min(self.trust[name]);
                is_stable &= self.trust.insert(name, trust) == Some(trust);
            }
        }
    }

    /// The trust that a function deserves, given the present trust in its callees.
    fn examine(&mut self, function: &'a Function) -> Trust {
        let (name, modules) = (function.name.as_str(), self.change.modules);
        let Some(ids) = self.ids(name) else { return Trust::None };
        if are_identical(modules, [&modules[0].functions[ids[0]], function]) {
            return self.least_trust(callees(modules[1], function));
        }
        let is_current = self.findings.get(name).is_some_and(|(finding, _)| {
            self.least_trust(finding.callees.iter().map(String::as_str)) >= finding.trust()
        });
        if !is_current {
            self.findings.insert(name, self.validate(name, ids, false));
        }
        self.findings[name].0.trust()
    }

    fn trust_in(&self, name: &str) -> Trust {
        self.trust.get(name).copied().unwrap_or(Trust::None)
    }

    fn least_trust<'n>(&self, names: impl Iterator<Item = &'n str>) -> Trust {
        names.map(|name| self.trust_in(name)).min().unwrap_or(Trust::Proved)
    }

    fn with_problem<T>(
        &self,
        name: &str,
        ids: [FuncId; 2],
        assumes_signature: bool,
        work: impl FnOnce(&Problem) -> T,
    ) -> T {
        let modules = self.change.modules;
        work(&Problem {
            modules,
            ids,
            summaries: self.summaries.each_ref(),
            trust: &|name| self.trust_in(name),
            signature: self
                .change
                .signatures
                .get(name)
                .filter(|it| it.fits(&modules[0].functions[ids[0]])),
            assumes_signature,
            hints: self.change.hints.get(name).unwrap_or(&FxHashMap::default()),
            oracle: &self.validator.oracle,
            timeout: self.validator.timeout,
        })
    }

    fn validate(&self, name: &str, ids: [FuncId; 2], assumes_signature: bool) -> (Finding, f64) {
        let (started, input) = (cpu_time(), self.change.input.filter(|_| name == "main"));
        let finding = self.with_problem(name, ids, assumes_signature, |it| {
            function::validate(it, input, self.means)
        });
        (finding, (cpu_time() - started).as_secs_f64())
    }

    /// The entry of a function that has changed, for any arguments at all.
    pub fn entry_if_changed(&self, name: &str) -> Option<Entry> {
        match self.ids(name) {
            Some(_) => self.findings.get(name).map(|found| self.entry_of(name, found.clone())),
            None => self.change.modules[0].find(name).map(|_| self.mismatch(name)),
        }
    }

    /// The entry of any function. If `for_valid_references`, its callers are Rx functions.
    pub fn entry(&self, name: &str, for_valid_references: bool) -> Entry {
        let Some(ids) = self.ids(name) else { return self.mismatch(name) };
        let has_references =
            self.change.signatures.get(name).is_some_and(Signature::has_references);
        let assumes_signature = for_valid_references && has_references;
        let found = match self.findings.get(name) {
            Some(found) if found.0.trust() == Trust::Proved || !assumes_signature => found.clone(),
            None if self.trust_in(name) == Trust::Proved => (
                Finding { strategies: vec!["unchanged"], ..Finding::new(Verdict::Proved, None) },
                0.0,
            ),
            _ => self.validate(name, ids, assumes_signature),
        };
        self.entry_of(name, found)
    }

    /// A refutation of `main`, if the two programs differ on the known input.
    pub fn run_programs(&self) -> Option<Entry> {
        let ids = self.ids("main")?;
        let difference =
            self.with_problem("main", ids, false, |it| witness::on_input(it, self.change.input?))?;
        Some(self.entry_of("main", (Finding::refuted(difference), 0.0)))
    }

    pub fn mismatch(&self, name: &str) -> Entry {
        let reason = "the two functions do not take and give the same types".to_owned();
        self.entry_of(name, (Finding::new(Verdict::Unknown, Some(reason)), 0.0))
    }

    fn entry_of(&self, name: &str, (finding, seconds): (Finding, f64)) -> Entry {
        let Finding { verdict, reason, difference, strategies, .. } = finding;
        let has_loops = self.change.modules.iter().any(|module| {
            module.find(name).is_some_and(|id| {
                let mut function = module.functions[id].clone();
                function.tidy();
                function.has_cycle()
            })
        });
        Entry {
            verdict,
            reason,
            difference,
            strategies,
            seconds,
            loops: Some(has_loops),
            ..Entry::new(name.to_owned())
        }
    }
}

fn interface(function: &Function) -> (Vec<Type>, &[Type]) {
    (function.params().iter().map(|&param| function.ty(param)).collect(), &function.results)
}
