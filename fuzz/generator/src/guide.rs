//! Feedback: keeps the programs on which a pass or a rule fired, or only just declined, so that
//! their mutants probe the conditions that it relies on.

use crate::choices::{Choices, scramble};
use rxc::context::{Action, Step};
use rxc::rules::{RuleId, RuleSet};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

const MOST_KEPT: usize = 192;
/// How many programs owe nothing to those that are kept. Mutants alone would soon be all alike.
const FRESH_PERCENT: u32 = 30;

/// The pass or the rule under test, by its name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Focus {
    /// A pass, or a stage of the back end.
    Pass(String),
    /// A rule of any kind.
    Rule(String),
}

/// What the focus did in one compilation.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Signal {
    /// The number of its transformations.
    pub fired: u32,
    /// Hashes of each kind of them, with its count and with each other kind in the compilation.
    features: BTreeSet<u32>,
}

impl Focus {
    /// Reads the steps and the selections of a compilation with `rules`.
    pub fn signal(&self, steps: &[Step], selections: &[RuleId], rules: &RuleSet) -> Signal {
        let selected = selections.iter().map(|&it| Step { pass: "", action: Action::Rule(it) });
        let (own, others): (Vec<Step>, Vec<Step>) =
            steps.iter().copied().chain(selected).partition(|step| match (self, step.action) {
                (Focus::Pass(name), _) => step.pass == name,
                (Focus::Rule(name), Action::Rule(rule)) => rules[rule].name == *name,
                (Focus::Rule(_), Action::Named(_)) => false,
            });
        let kinds = |steps: &[Step]| steps.iter().map(kind).collect::<BTreeSet<u64>>();
        let mut features = BTreeSet::new();
        for one in kinds(&own) {
            let count = own.iter().filter(|step| kind(step) == one).count().ilog2();
            let partners = kinds(&others).into_iter().chain([count.into()]);
            features.extend(partners.map(|other| scramble(scramble(one) ^ other) as u32));
        }
        Signal { fired: own.len() as u32, features }
    }
}

/// All rules of a pass are one kind.
fn kind(step: &Step) -> u64 {
    let action = if let Action::Named(action) = step.action { action } else { "" };
    step.pass.bytes().chain(action.bytes()).fold(0, |hash, byte| scramble(hash ^ u64::from(byte)))
}

/// The programs worth mutating. It is a function of what it has been offered, in that order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Guide<T> {
    kept: Vec<Kept<T>>,
    seen: BTreeSet<u32>,
    /// The number of programs on which the focus fired.
    pub fired: u64,
    /// The number of mutants on which it fired less often than on their parents.
    pub declined: u64,
}

/// A program that a [`Guide`] holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kept<T> {
    /// The program.
    pub program: T,
    /// Its length, in any unit.
    pub size: usize,
    /// How often the focus fired on it.
    pub fired: u32,
    /// How many mutations it is away from a fresh program.
    pub depth: u32,
}

impl<T> Default for Guide<T> {
    fn default() -> Guide<T> {
        Guide { kept: Vec::new(), seen: BTreeSet::new(), fired: 0, declined: 0 }
    }
}

impl<T> Guide<T> {
    /// The program to mutate next, or `None` if a fresh one is due.
    pub fn parent(&self, seed: u64) -> Option<&Kept<T>> {
        let choose = &mut Choices::seeded(seed);
        // A few programs are soon exhausted.
        let fresh = FRESH_PERCENT.max(80u32.saturating_sub(5 * self.kept.len() as u32));
        let pair = [choose.among(&self.kept)?, choose.among(&self.kept)?];
        pair.into_iter().min_by_key(|it| it.cost()).filter(|_| !choose.chance(fresh))
    }

    /// Offers a program of this size, which is a mutant of `parent` if there is one.
    pub fn offer(&mut self, program: T, size: usize, parent: Option<&Kept<T>>, signal: Signal) {
        let has_declined = parent.is_some_and(|parent| signal.fired < parent.fired);
        self.fired += u64::from(signal.fired > 0);
        self.declined += u64::from(has_declined);
        if signal.fired == 0 && !has_declined {
            return;
        }
        let known = self.seen.len();
        self.seen.extend(signal.features);
        let is_new = self.seen.len() > known;
        let depth = parent.filter(|_| !is_new).map_or(0, |parent| parent.depth + 1);
        let new = Kept { program, size, fired: signal.fired, depth };
        let choose = &mut Choices::seeded(self.fired ^ self.declined << 32);
        // Most mutants say nothing that their parents do not, and would crowd out fresh programs.
        if depth > 0 && !choose.chance(15) {
            return;
        }
        if self.kept.len() < MOST_KEPT {
            return self.kept.push(new);
        }
        let [a, b] = [(); 2].map(|()| choose.index(MOST_KEPT));
        let worse = if self.kept[a].cost() > self.kept[b].cost() { a } else { b };
        self.kept[worse] = new;
    }
}

impl<T> Kept<T> {
    /// In a small program, a mutation is likelier to hit what the focus looked at.
    fn cost(&self) -> usize {
        self.size * (3 + self.depth as usize) * if self.fired == 0 { 2 } else { 1 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_what_fired_or_just_declined_and_nothing_else() {
        let (focus, rules) = (Focus::Pass("mine".into()), RuleSet::empty());
        let signal =
            |pass| focus.signal(&[Step { pass, action: Action::Named("it") }], &[], &rules);
        let mut guide = Guide::default();
        guide.offer("idle", 1, None, signal("other"));
        assert!(guide.kept.is_empty());
        guide.offer("fired", 1, None, signal("mine"));
        let parent = guide.kept[0].clone();
        (0..100).for_each(|_| guide.offer("declined", 1, Some(&parent), signal("other")));
        assert_eq!((guide.fired, guide.declined), (1, 100));
        let parents: BTreeSet<_> =
            (0..2000).map(|it| guide.parent(it).map(|it| it.program)).collect();
        assert_eq!(parents, [None, Some("declined"), Some("fired")].into());
    }
}
