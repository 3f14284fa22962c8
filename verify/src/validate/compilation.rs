//! Validates every step of one compilation, and gives each function the worst of its verdicts.

use super::backend::Executable;
use super::modules::Unchanged;
use super::passes::Step;
use super::{Code, Form, Means, Sample, Validator};
use crate::{Entry, Verdict};
use rxc::rules::RuleSet;

/// Which steps are validated.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Steps {
    /// From the lowered IR to the final IR
    Passes,
    /// From the final IR to the bytes
    Backend,
}

impl Validator {
    /// An entry for each function that the program has at some step, in the order of their first.
    pub(crate) fn compilation(
        &self,
        sample: &Sample,
        executable: &Executable,
        only: Option<Steps>,
        rules: &RuleSet,
    ) -> Vec<Entry> {
        let mut entries = Vec::new();
        if only != Some(Steps::Backend) && executable.is_optimized {
            let steps = sample.steps(sample.pipeline().passes(), rules);
            let last = Code(Form::Ir(executable.module.clone()));
            entries = self.steps(sample, without_gaps(steps, last), Unchanged::Concluded);
        }
        if only != Some(Steps::Passes) {
            entries.extend(self.backend(sample, executable, Means::All));
        }
        let (mut worst, mut positions) = (Vec::<Entry>::new(), rustc_hash::FxHashMap::default());
        for entry in entries {
            let position = *positions.entry(entry.name.clone()).or_insert(worst.len());
            let Some(known) = worst.get_mut(position) else {
                worst.push(entry);
                continue;
            };
            let seconds = known.seconds + entry.seconds;
            if severity(&entry) > severity(known) || known.verdict == Verdict::Proved {
                *known = entry;
            }
            known.seconds = seconds;
        }
        for entry in worst.iter_mut().filter(|it| it.verdict == Verdict::Proved) {
            (entry.pass, entry.run, entry.loops) = (None, None, None);
        }
        worst
    }
}

/// A function that is open by itself tells more than one that is so for its callee's sake.
fn severity(entry: &Entry) -> impl Ord {
    use Verdict::*;
    let order =
        [Proved, Vacuous, Bounded, Unknown, Refuted].iter().position(|&it| it == entry.verdict);
    (order, entry.obstacle.is_some())
}

/// The driver renumbers values between passes. Where that shows in the text, it is a step too.
fn without_gaps(steps: Vec<Step>, last: Code) -> Vec<Step> {
    let nexts = steps.iter().skip(1).map(|it| &it.before).chain([&last]);
    let gap = |(step, next): (&Step, &Code)| match (step.after.as_ref().ok()?, &next.0) {
        (before @ Code(Form::Ir(old)), Form::Ir(new)) if old.to_string() != new.to_string() => {
            let (before, after) = (before.clone(), Ok(next.clone()));
            Some(Step { before, after, hints: Default::default(), ..*step })
        }
        _ => None,
    };
    let gaps = Vec::from_iter(steps.iter().zip(nexts).filter_map(gap));
    steps.into_iter().chain(gaps).collect()
}
