//! Validates the functions of two modules, callees first.
//!
//! A call stands for the same unknown function on both sides only if the callee is proved, or is
//! unchanged and calls only such functions. The members of a recursive group are proved together,
//! each taking the others on trust.

use super::function::{self, Finding, Standing};
use super::problem::{Change, Problem, Trust};
use super::{Means, Validator, witness};
use crate::{Entry, Verdict};
use rustc_hash::{FxHashMap, FxHashSet};
use rxc::ir::FuncId;
use rxkernel::{Refinement, Side, Theorem, Theory, cpu_time};
use std::time::Duration;

/// What is said of a function that is the same in both modules.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unchanged {
    Skipped,
    /// It is proved if its callees are.
    Concluded,
    /// The same, or else it is validated like a changed one.
    Examined,
}

/// What to find out.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub names: &'a [&'a str],
    /// Whether only the calls count that can be made in Rx.
    pub is_for_rx: bool,
    pub means: Means,
    pub unchanged: Unchanged,
    /// For each function.
    pub timeout: Duration,
}

pub(super) struct Comparison<'a, 'm> {
    validator: &'a Validator,
    change: &'a Change<'m>,
    request: Request<'a>,
    theory: Theory<'m>,
    trust: FxHashMap<&'m str, Trust>,
    /// The findings that hold for any arguments at all.
    findings: FxHashMap<&'m str, Finding<'m>>,
    unchanged: FxHashMap<&'m str, Theorem<'m>>,
    spent: FxHashMap<&'m str, Duration>,
    /// The new functions that were asked for, and those that they call.
    wanted: FxHashSet<FuncId>,
    called: FxHashSet<FuncId>,
}

impl<'a, 'm> Comparison<'a, 'm> {
    pub fn new(validator: &'a Validator, change: &'a Change<'m>, request: Request<'a>) -> Self {
        let wanted = request.names.iter().filter_map(|name| change.modules.find(Side::After, name));
        let wanted: FxHashSet<FuncId> = wanted.collect();
        let (called, theory) =
            (change.callees(Side::After, wanted.iter().copied()), Theory::new(change.modules));
        let (trust, findings, unchanged, spent) = Default::default();
        Comparison {
            validator,
            change,
            request,
            theory,
            trust,
            findings,
            unchanged,
            spent,
            wanted,
            called,
        }
    }

    /// Reports on each function that was asked for, as soon as there is a verdict.
    pub fn run(&mut self, mut report: impl FnMut(Entry, Option<Refinement<'m>>)) {
        for group in &self.change.graphs[1].groups {
            let called: Vec<FuncId> =
                group.iter().copied().filter(|id| self.called.contains(id)).collect();
            self.validate_group(&called);
            for &id in group.iter().filter(|id| self.wanted.contains(id)).collect::<Vec<_>>() {
                let name = self.name(id);
                if let Some(finding) = self.conclude(id) {
                    let refinement = finding.theorem().and_then(|it| self.theory.conclude(it));
                    report(self.entry(name, finding, refinement), refinement);
                }
            }
        }
    }

    fn name(&self, id: FuncId) -> &'m str {
        &self.change.function(Side::After, id).name
    }

    fn validate_group(&mut self, members: &[FuncId]) {
        for &id in members {
            let (name, modules) = (self.name(id), self.change.modules);
            self.trust.insert(
                name,
                if modules.ids(name).is_some() { Trust::Proved } else { Trust::None },
            );
            self.unchanged.extend(Theorem::unchanged(modules, name).map(|it| (name, it)));
        }
        let mut is_stable = false;
        while !std::mem::replace(&mut is_stable, true) {
            for &id in members {
                let trust = self.examine(id).min(self.trust[self.name(id)]);
                is_stable &= self.trust.insert(self.name(id), trust) == Some(trust);
            }
        }
        let names = members.iter().map(|&id| self.name(id));
        let theorems: Vec<&Theorem> = names
            .filter_map(|it| {
                self.unchanged.get(it).or(self.findings.get(it).and_then(Finding::theorem))
            })
            .collect();
        self.theory.admit(&theorems);
    }

    /// The trust that a function deserves, given the present trust in its callees.
    fn examine(&mut self, id: FuncId) -> Trust {
        let name = self.name(id);
        let Some(ids) = self.change.modules.ids(name) else { return Trust::None };
        if self.unchanged.contains_key(name) {
            return self
                .least_trust(self.change.graphs[1].callees[id].iter().map(|&it| self.name(it)));
        }
        let is_current = |it: &Finding| self.least_trust(it.callees.iter().copied()) >= it.trust();
        if !self.findings.get(name).is_some_and(is_current) {
            let is_reported = self.wanted.contains(&id) && self.change.mismatch(name).is_none();
            let is_final = is_reported && !self.is_narrower(name);
            let share = if is_reported && !is_final { 2 } else { 1 };
            let finding = self.validate(ids, is_final, share);
            self.findings.insert(name, finding);
        }
        self.findings[name].trust()
    }

    /// Whether less is asked of a function than its callers need.
    fn is_narrower(&self, name: &str) -> bool {
        let is_typed = self.change.interfaces.get(name).is_none_or(|it| it.is_restrictive());
        self.request.is_for_rx && is_typed || !self.change.hints(name).preconditions.is_empty()
    }

    /// The finding on a function that was asked for, unless it is to be left out.
    fn conclude(&mut self, id: FuncId) -> Option<Finding<'m>> {
        let (name, modules) = (self.name(id), self.change.modules);
        if let Some(reason) = self.change.mismatch(name).or_else(|| self.change.mistake(name)) {
            return Some(Finding::new(Standing::Unknown(reason)));
        }
        let (ids, unchanged) = (modules.ids(name)?, Theorem::unchanged(modules, name));
        match (unchanged, self.findings.get(name)) {
            (Some(_), _) if self.request.unchanged == Unchanged::Skipped => None,
            (Some(theorem), _)
                if self.request.unchanged == Unchanged::Concluded
                    || self.theory.conclude(&theorem).is_some() =>
            {
                Some(Finding {
                    strategies: vec!["unchanged"],
                    ..Finding::new(Standing::Holds(theorem))
                })
            }
            (_, Some(found)) if found.trust() == Trust::Proved || !self.is_narrower(name) => {
                Some(found.clone())
            }
            _ => Some(self.validate(ids, true, 1)),
        }
    }

    fn least_trust<'n>(&self, names: impl Iterator<Item = &'n str>) -> Trust {
        names
            .map(|name| self.trust.get(name).copied().unwrap_or(Trust::None))
            .min()
            .unwrap_or(Trust::Proved)
    }

    /// `work` gets one of so many shares of the time that the function has left. Unless the
    /// problem `is_final`, it is about any arguments at all, as callers need.
    fn with_problem<T>(
        &mut self,
        ids: [FuncId; 2],
        is_final: bool,
        shares: u32,
        work: impl FnOnce(&Problem<'_, 'm>) -> T,
    ) -> T {
        let (name, timeout, started) = (self.name(ids[1]), self.request.timeout, cpu_time());
        let left = timeout.saturating_sub(self.spent.get(name).copied().unwrap_or_default());
        let result = work(&Problem {
            change: self.change,
            ids,
            trust: &|name| self.least_trust([name].into_iter()),
            is_for_rx: is_final && self.request.is_for_rx,
            preconditions: if is_final { &self.change.hints(name).preconditions } else { &[] },
            oracle: &self.validator.oracle,
            timeout,
            deadline: started.saturating_add(left / shares),
        });
        *self.spent.entry(name).or_default() += cpu_time() - started;
        result
    }

    fn validate(&mut self, ids: [FuncId; 2], is_final: bool, shares: u32) -> Finding<'m> {
        let means = self.request.means;
        self.with_problem(ids, is_final, shares, |problem| function::validate(problem, means))
    }

    /// Whether the known input or random calls tell the two versions of a function apart.
    pub fn differs_in_tests(&mut self, name: &str) -> bool {
        let ids = self.change.modules.ids(name).filter(|_| self.change.mismatch(name).is_none());
        let differs =
            ids.is_some_and(|ids| self.with_problem(ids, true, 1, witness::differ_in_tests));
        self.spent.clear();
        differs
    }

    /// A refutation of `main`, if the two programs differ on the known input.
    pub fn run_programs(&mut self) -> Option<Entry> {
        let ids = self.change.modules.ids("main")?;
        self.spent.remove("main");
        let difference = self.with_problem(ids, true, 1, witness::on_input)?;
        Some(self.entry("main", Finding::new(Standing::Refuted(difference)), None))
    }

    fn entry(&self, name: &str, finding: Finding, refinement: Option<Refinement>) -> Entry {
        let has_loops = Side::BOTH.into_iter().any(|side| {
            self.change.modules.find(side, name).is_some_and(|id| {
                let mut function = self.change.function(side, id).clone();
                function.tidy();
                function.has_cycle()
            })
        });
        let stated = self.change.hints(name).preconditions.iter().map(|it| it.text.clone());
        let mut entry = Entry {
            preconditions: stated
                .filter(|_| refinement.is_none_or(|it| it.is_restricted()))
                .collect(),
            obstacle: finding.obstacle,
            strategies: finding.strategies,
            seconds: self.spent.get(name).map_or(0.0, Duration::as_secs_f64),
            loops: Some(has_loops),
            ..Entry::new(name.to_owned())
        };
        (entry.verdict, entry.reason) = match finding.standing {
            Standing::Holds(_) => (Verdict::Unknown, Some("a callee is not proved".into())),
            // As one step of many, a function that never ends well is as good as any.
            Standing::Vacuous(_) if self.request.unchanged == Unchanged::Concluded => {
                (Verdict::Unknown, Some("a callee is not proved".into()))
            }
            Standing::Vacuous(_) if !entry.preconditions.is_empty() => (
                Verdict::Vacuous,
                Some("no call meets the precondition on which the old function ends well".into()),
            ),
            Standing::Vacuous(_) => (
                Verdict::Vacuous,
                Some("the old function faults or never ends, on every call".into()),
            ),
            Standing::Bounded(shown) => (Verdict::Bounded, Some(shown)),
            Standing::Unknown(reason) => (Verdict::Unknown, Some(reason)),
            Standing::Refuted(difference) => {
                entry.difference = Some(difference);
                (Verdict::Refuted, None)
            }
        };
        if let Some(refinement) = refinement.filter(|_| entry.verdict == Verdict::Unknown) {
            entry.prove_function(refinement);
        }
        entry
    }
}
