//! Feedback: keeps the programs on which a pass or a rule fired, did something rare or only just
//! declined, so that
//! their mutants probe the conditions that it relies on.

mod coverage;
mod tracer;

pub use tracer::Tracer;

use crate::choices::{Choices, hash, scramble};
use rxc::context::{Action, Step};
use rxc::rules::{RuleId, RuleSet};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// For each kind of transformation.
const MOST_KEPT: usize = 96;
/// For each mark.
const MOST_MARKED: usize = 2;
/// The share of mutants that go to the programs with rare marks.
const MARKED_PERCENT: u32 = 70;
/// How many programs owe nothing to those that are kept. Mutants alone would soon be all alike.
const FRESH_PERCENT: u32 = 30;

/// What the kit does for any loop pass, before that has looked at anything.
const PREPARATION: &str = "add preheader";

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
    /// How often it made each kind of transformation.
    counts: BTreeMap<Kind, u32>,
    /// Hashes of each of those kinds, with its count and with each other kind in the compilation.
    features: BTreeSet<u32>,
    /// Those of a [`Tracer`].
    marks: BTreeSet<u32>,
}

/// A hash of the pass and the name of a transformation. All rules of a pass are one kind.
type Kind = u32;

fn kind(step: &Step) -> Kind {
    let action = if let Action::Named(action) = step.action { action } else { "" };
    let bytes = step.pass.bytes().chain(action.bytes());
    scramble(bytes.fold(0, |hash: u64, byte| hash.rotate_left(7) ^ u64::from(byte))) as Kind
}

impl Focus {
    /// Reads the steps and the selections of a compilation with `rules`, and the marks of its [`Tracer`].
    pub fn signal(
        &self,
        steps: &[Step],
        selections: &[RuleId],
        rules: &RuleSet,
        marks: BTreeSet<u32>,
    ) -> Signal {
        let selected = selections.iter().map(|&it| Step { pass: "", action: Action::Rule(it) });
        let (mut signal, mut others) = (Signal { marks, ..Signal::default() }, BTreeSet::new());
        for step in steps.iter().copied().chain(selected) {
            let is_own = match (self, step.action) {
                (_, Action::Named(PREPARATION)) => false,
                (Focus::Pass(name), _) => step.pass == name,
                (Focus::Rule(name), Action::Rule(rule)) => rules[rule].name == *name,
                (Focus::Rule(_), Action::Named(_)) => false,
            };
            if is_own {
                *signal.counts.entry(kind(&step)).or_default() += 1;
            } else {
                others.insert(kind(&step));
            }
        }
        signal.beside(&others)
    }
}

impl Signal {
    /// What another compiler did, from its remarks. Those with the same text are of one kind.
    pub fn of_remarks<'a>(remarks: impl Iterator<Item = &'a str>) -> Signal {
        let mut signal = Signal::default();
        remarks.for_each(|it| *signal.counts.entry(hash(it) as Kind).or_default() += 1);
        let kinds = signal.counts.keys().copied().collect();
        signal.beside(&kinds)
    }

    fn beside(mut self, others: &BTreeSet<Kind>) -> Signal {
        for (&own, count) in &self.counts {
            let partners = others.iter().copied().chain([count.ilog2()]);
            self.features.extend(partners.map(|other| own.rotate_left(9) ^ other));
        }
        self
    }

    /// Whether the focus made any transformation.
    pub fn has_fired(&self) -> bool {
        !self.counts.is_empty()
    }
}

/// The programs worth mutating. It is a function of what it has been offered, in that order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Guide<T> {
    /// Each kind gets as many mutants as any other, however rare it is.
    pools: BTreeMap<Kind, Pool<T>>,
    /// For each mark, how many programs have had it, and the smallest of those.
    marked: BTreeMap<u32, Pool<T>>,
    seen: BTreeSet<u32>,
    /// The number of programs on which the focus fired.
    pub fired: u64,
    /// The number of mutants on which it fired less often than on their parents.
    pub declined: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Pool<T> {
    kept: Vec<Kept<T>>,
    offered: u64,
}

/// A program that a [`Guide`] holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kept<T> {
    /// The program.
    pub program: T,
    size: usize,
    /// What it is kept for, and how often that fired on it.
    kind: Kind,
    count: u32,
    /// How many mutations it is away from a program that was fresh, or showed something new.
    depth: u32,
}

impl<T> Default for Guide<T> {
    fn default() -> Guide<T> {
        let (pools, marked, seen) = Default::default();
        Guide { pools, marked, seen, fired: 0, declined: 0 }
    }
}

impl<T: Clone> Guide<T> {
    /// The program to mutate next, or `None` if a fresh one is due.
    pub fn parent(&self, seed: u64) -> Option<&Kept<T>> {
        let choose = &mut Choices::seeded(seed);
        if choose.chance(MARKED_PERCENT) && !self.marked.is_empty() {
            // Mutants make a mark common, so the turn passes to others. Any large program has rare ones.
            let weight = |it: &Pool<T>| {
                let size = 1 + it.kept[0].size as u64 / 200;
                ((1 << 24) / ((it.offered + 30) * size * size)) as u32
            };
            let weights = self.marked.values().map(weight);
            let pool = choose.weighted(weights).and_then(|it| self.marked.values().nth(it));
            if let Some(kept) = pool.and_then(|it| choose.among(&it.kept)) {
                return Some(kept).filter(|_| !choose.chance(FRESH_PERCENT / 2));
            }
        }
        let Pool { kept, .. } = self.pools.values().nth(choose.index(self.pools.len()))?;
        // A few programs are soon exhausted.
        let fresh = FRESH_PERCENT.max(70u32.saturating_sub(5 * kept.len() as u32));
        let pair = [choose.among(kept)?, choose.among(kept)?];
        pair.into_iter().min_by_key(|it| it.cost()).filter(|_| !choose.chance(fresh))
    }

    /// Offers a program of this size, in any unit. It is a mutant of `parent` if there is one.
    pub fn offer(&mut self, program: T, size: usize, parent: Option<&Kept<T>>, signal: Signal) {
        let Signal { counts, features, marks } = signal;
        let count_of = |kind| counts.get(&kind).copied().unwrap_or(0);
        let declined = parent.filter(|it| count_of(it.kind) < it.count).map(|it| it.kind);
        self.fired += u64::from(!counts.is_empty());
        self.declined += u64::from(declined.is_some());
        let (kind, count) = counts.first_key_value().map_or((0, 0), |it| (*it.0, *it.1));
        for mark in marks {
            let Pool { kept, offered } = self.marked.entry(mark).or_default();
            *offered += 1;
            let place = kept.partition_point(|it| it.size <= size);
            if place < MOST_MARKED {
                kept.insert(place, Kept { program: program.clone(), size, kind, count, depth: 0 });
                kept.truncate(MOST_MARKED);
            }
        }
        let commonness = |kind: &Kind| self.pools.get(kind).map_or(0, |pool| pool.offered);
        let Some(kind) = counts.keys().copied().chain(declined).min_by_key(commonness) else {
            return;
        };

        let known = self.seen.len();
        self.seen.extend(features);
        let is_new = self.seen.len() > known;
        let depth = parent.filter(|it| !is_new && it.kind == kind).map_or(0, |it| it.depth + 1);
        let pool = self.pools.entry(kind).or_default();
        pool.offered += 1;
        // Most mutants say nothing that their parents do not, and would crowd out fresh programs.
        let choose = &mut Choices::seeded(pool.offered);
        if depth > 0 && !choose.chance(15) {
            return;
        }
        let new = Kept { program, size, kind, count: count_of(kind), depth };
        if pool.kept.len() < MOST_KEPT {
            return pool.kept.push(new);
        }
        let [a, b] = [(); 2].map(|()| choose.index(MOST_KEPT));
        let worse = if pool.kept[a].cost() > pool.kept[b].cost() { a } else { b };
        pool.kept[worse] = new;
    }
}

impl<T> Default for Pool<T> {
    fn default() -> Pool<T> {
        Pool { kept: Vec::new(), offered: 0 }
    }
}

impl<T> Kept<T> {
    /// In a small program, a mutation is likelier to hit what the focus looked at.
    fn cost(&self) -> usize {
        self.size * (3 + self.depth as usize) * if self.count == 0 { 2 } else { 1 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_pass_that_only_adds_preheaders_has_not_fired() {
        let text = "rxir 1 rv32\nfn f(c: bool) {\nbranch c, top, end\ntop:\nbranch c, top, end\nend:\nreturn\n}";
        let (mut module, rules) = (rxc::ir::parse(text).unwrap(), RuleSet::empty());
        let context = &mut rxc::context::Context::new(rxc::target::Target::RV32IM, &rules);
        rxc::opt::Pipeline::from_names("licm")
            .unwrap()
            .run_ir(&mut module, context, &mut ())
            .unwrap();
        assert!(!context.steps().is_empty());
        assert!(
            !Focus::Pass("licm".into()).signal(context.steps(), &[], &rules, [].into()).has_fired()
        );
    }

    #[test]
    fn a_program_with_a_rare_mark_gets_more_mutants_than_a_hundred_others() {
        let marks_of = |hoisted: &str| {
            let text = format!(
                "rxir 1 rv32\nfn f(c: bool, p: ptr, x: i32) -> i32 {{\njump top\ntop:\nv: i32 = {hoisted}\n\
                 branch c, top, end\nend:\nreturn v\n}}"
            );
            let (mut module, rules) = (rxc::ir::parse(&text).unwrap(), RuleSet::empty());
            let context = &mut rxc::context::Context::new(rxc::target::Target::RV32IM, &rules);
            let (pipeline, mut tracer) =
                (rxc::opt::Pipeline::from_names("licm").unwrap(), Tracer::new("licm"));
            pipeline.run_ir(&mut module, context, &mut tracer).unwrap();
            Focus::Pass("licm".into()).signal(context.steps(), &[], &rules, tracer.into_marks())
        };
        let (common, rare, mut guide) =
            (marks_of("load p"), marks_of("sdiv x, x"), Guide::default());
        (0..100).for_each(|_| guide.offer("common", 1, None, common.clone()));
        guide.offer("rare", 1, None, rare);
        let count = |name| {
            (0..1000).filter(|&it| guide.parent(it).is_some_and(|it| it.program == name)).count()
        };
        assert!(count("rare") > count("common"));
    }

    #[test]
    fn it_keeps_what_fired_or_just_declined_and_nothing_else() {
        let (focus, rules) = (Focus::Pass("mine".into()), RuleSet::empty());
        let signal = |pass| {
            focus.signal(&[Step { pass, action: Action::Named("it") }], &[], &rules, [].into())
        };
        let mut guide = Guide::default();
        guide.offer("idle", 1, None, signal("other"));
        assert!(guide.pools.is_empty());
        guide.offer("fired", 1, None, signal("mine"));
        let parent = (0..).find_map(|seed| guide.parent(seed).cloned()).unwrap();
        (0..100).for_each(|_| guide.offer("declined", 1, Some(&parent), signal("other")));
        assert_eq!((guide.fired, guide.declined), (1, 100));
        let parents: BTreeSet<_> =
            (0..2000).map(|it| guide.parent(it).map(|it| it.program)).collect();
        assert_eq!(parents, [None, Some("declined"), Some("fired")].into());
    }
}
