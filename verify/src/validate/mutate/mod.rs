//! Fuzzes the validator: spoils code until an interpreter sees it, and checks the verdict.

mod ir;
mod replay;
mod source;

use super::modules::{Comparison, Request, Unchanged};
use super::passes::Sample;
use super::problem::Change;
use super::{Code, Form, Lowered, Means, Validator};
use crate::{Entry, Verdict};
use rustc_hash::FxHashSet;
use rxc::ir::FuncId;
use rxc::opt::PASSES;
use rxc::rules::RuleSet;
use rxc::target::Xlen;
use rxkernel::random::Random;
use rxkernel::{Side, Theorem};
use serde::Serialize;

/// How many mutations to try for each mutant that is wanted.
const TRIES: usize = 12;

/// Code with one change that an interpreter can tell from the original.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Mutant {
    /// The function that was asked about.
    pub name: String,
    /// The pass whose work was changed, or `source`.
    pub pass: &'static str,
    /// What was changed.
    pub change: &'static str,
    /// The validator's verdict, reached without testing.
    pub verdict: Verdict,
    /// The bug in the validator that this shows, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bug: Option<&'static str>,
    /// The text of both versions, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub modules: Option<[String; 2]>,
}

impl Mutant {
    fn new(
        entry: &Entry,
        [pass, change]: [&'static str; 2],
        bug: Option<&'static str>,
        texts: impl FnOnce() -> [String; 2],
    ) -> Mutant {
        let bug = matches!(entry.verdict, Verdict::Proved | Verdict::Vacuous)
            .then_some("the verdict is wrong")
            .or(bug);
        Mutant {
            name: entry.name.clone(),
            pass,
            change,
            verdict: entry.verdict,
            bug,
            modules: bug.map(|_| texts()),
        }
    }
}

fn pick<T: Clone>(random: &mut Random, items: &[T]) -> Option<T> {
    items.get(random.below(items.len().max(1))).cloned()
}

impl Validator {
    /// Up to `count` wrong mutants of what the built-in passes make of a program.
    pub fn mutants(
        &self,
        sample: &Sample,
        rules: &RuleSet,
        seed: u64,
        count: usize,
    ) -> Vec<Mutant> {
        let (steps, mut sites) = (sample.steps(PASSES, rules), Vec::new());
        for step in &steps {
            let (Form::Ir(before), Ok(code @ Code(Form::Ir(after)))) =
                (&step.before.0, &step.after)
            else {
                continue;
            };
            sample.compare(step, code, |change| {
                let is_changed = |&id: &FuncId| {
                    Theorem::unchanged(change.modules, &after.functions[id].name).is_none()
                };
                sites.extend(
                    after
                        .functions
                        .indices()
                        .filter(is_changed)
                        .map(|id| (step, before, after, id)),
                );
            });
        }
        let mut random = Random(seed);
        let mutant = |_| {
            let (step, before, after, id) = pick(&mut random, &sites)?;
            let mut spoiled = after.clone();
            let change = ir::mutate(&mut spoiled, id, &mut random)?;
            let code = Code::from_ir(spoiled.clone()).ok()?;
            let entry =
                sample.compare(step, &code, |change| self.judge(change, id, &mut random))?;
            Some(Mutant::new(&entry, [step.pass, change], None, || {
                [before, &spoiled].map(|it| it.to_string())
            }))
        };
        (0..count * TRIES).filter_map(mutant).take(count).collect()
    }

    /// Up to `count` wrong mutants of the text of a program.
    pub(crate) fn source_mutants(
        &self,
        original: &rxgen::Program,
        xlen: Xlen,
        seed: u64,
        count: usize,
    ) -> Vec<Mutant> {
        let analyze = |text: &str| rxc::analyze_as(text, original.edition, xlen).ok();
        let Some(before) = analyze(&original.source).map(|it| Code::from_source(&it)) else {
            return Vec::new();
        };
        let (edits, mut random) =
            (source::Edits::new(&original.source, original.edition), Random(seed));
        let (kinds, mut seen) = (edits.kinds(), FxHashSet::default());
        let mut mutant = |change| {
            let (position, text) =
                edits.draw(change, &mut random).filter(|it| seen.insert(it.1.clone()))?;
            let program = analyze(&text)?;
            let mut around = program.functions.iter().map(|it| it.body.span.range());
            let id = around
                .rposition(|it| it.contains(&position))
                .unwrap_or_else(|| random.below(program.functions.len()));
            let (texts, after) = ([original.source.clone(), text], Code::from_source(&program));
            let lowered = Lowered::new(&before, &after);
            if !replay::is_lowered_exactly(&program, &lowered.modules[1], &original.input) {
                let bug =
                    Some("the lowered program does not do what the reference interpreter does");
                return Some(Mutant::new(
                    &Entry::new("main".into()),
                    ["source", change],
                    bug,
                    || texts,
                ));
            }
            let input = Some(&original.input[..]);
            let entry = lowered
                .compare(|it| self.judge(&Change { input, ..it }, FuncId::new(id), &mut random))?;
            let fails = entry.difference.as_ref().is_some_and(|it| {
                !replay::replays(&texts, (original.edition, xlen), &entry.name, it)
            });
            Some(Mutant::new(
                &entry,
                ["source", change],
                fails.then_some("the refutation does not replay"),
                || texts,
            ))
        };
        // Each kind has its turn, or those that nearly always show would crowd out the others.
        let turns = kinds
            .iter()
            .cycle()
            .skip((seed >> 32 ^ seed) as usize % kinds.len().max(1))
            .take(2 * count);
        turns.filter_map(|&kind| (0..TRIES / 3).find_map(|_| mutant(kind))).take(count).collect()
    }

    /// The verdict on a changed function or on one that calls it, if tests tell it from the old one.
    fn judge(&self, change: &Change, id: FuncId, random: &mut Random) -> Option<Entry> {
        let calls = change.graphs[1].callees.iter_enumerated();
        let callers: Vec<FuncId> = calls.filter(|it| it.1.contains(&id)).map(|it| it.0).collect();
        let caller = pick(random, &callers);
        let mut suspects = [Some(id), caller, caller.and(change.modules.find(Side::After, "main"))];
        suspects.swap(0, usize::from(random.below(4) == 0));
        suspects.into_iter().flatten().find_map(|id| {
            let (name, is_for_rx) =
                (change.function(Side::After, id).name.as_str(), change.sources.is_some());
            let request = Request {
                names: &[name],
                is_for_rx,
                means: Means::Proofs,
                unchanged: Unchanged::Examined,
                timeout: self.timeout,
            };
            let (mut comparison, mut found) = (Comparison::new(self, change, request), None);
            comparison
                .differs_in_tests(name)
                .then(|| comparison.run(|entry, _| found = Some(entry)));
            found
        })
    }
}
