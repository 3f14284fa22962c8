//! Finding the pass, and within it the single transformation, that turns right code into wrong.
//!
//! Any prefix of a pipeline and any amount of fuel give a valid compilation. So wherever a
//! bisection finds a right one next to a wrong one, the step between them is guilty, even if the
//! fault comes and goes elsewhere.

use super::compile::Build;
use super::front::Truth;
use super::{Session, stage};
use crate::failure::{Engine, Failure, Kind, Symptom};
use crate::trial::Listing;
use rxc::context::{Action, Step};
use rxc::ir::Module;
use rxc::opt::Pass;

/// The least number in `good + 1..=bad` that a bisection finds wrong, and what is wrong with it.
fn bisect(
    mut good: usize,
    (mut bad, mut symptom): (usize, Symptom),
    probe: impl Fn(usize) -> Result<(), Symptom>,
) -> (usize, Symptom) {
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        match probe(middle) {
            Ok(()) => good = middle,
            Err(found) => (bad, symptom) = (middle, found),
        }
    }
    (bad, symptom)
}

/// Of a wrong run, users know how it ends after the whole pipeline. But a crash or ill-formed IR
/// says more, and so does what went wrong before one.
fn most_telling(at_the_end: Symptom, at_the_culprit: Symptom) -> Symptom {
    let is_run = |it: &Symptom| matches!(it.kind, Kind::WrongOutput | Kind::Trap | Kind::Hang);
    if is_run(&at_the_end) && is_run(&at_the_culprit) { at_the_end } else { at_the_culprit }
}

impl Session<'_> {
    pub(super) fn blame_passes(
        &mut self,
        engine: Engine,
        symptom: Symptom,
        passes: &[Pass],
        truth: &Truth,
    ) -> Failure {
        let compile = |length: usize, fuel: usize| {
            let build = Build { engine, fuel: fuel as u64, in_detail: false };
            self.optimize(&truth.program, &passes[..length], build)
        };
        let probe = |length, fuel| {
            self.interpret_ir(engine, &compile(length, fuel).product?, truth).check(&truth.answer)
        };
        let listing = |length, fuel| {
            let module = self.explain.then(|| compile(length, fuel).product.ok()).flatten();
            module.map(|module| Listing::Ir(module.to_string()))
        };
        const ALL: usize = usize::MAX;
        if passes.is_empty() {
            self.evidence.after = listing(0, ALL);
            return symptom.blaming(engine, "stage lower");
        }
        let (length, found) = bisect(0, (passes.len(), symptom.clone()), |it| probe(it, ALL));
        let (earlier, steps) = (compile(length - 1, ALL).steps.len(), compile(length, ALL).steps);
        // A pass may go wrong without spending fuel, and one that panics has named no step.
        let is_stepwise = found.kind != Kind::CompilerCrash
            && steps.len() > earlier
            && probe(length, earlier).is_ok();
        let (culprit, found, before, after) = if is_stepwise {
            let (fuel, found) = bisect(earlier, (steps.len(), found), |it| probe(length, it));
            (self.name(steps[fuel - 1]), found, listing(length, fuel - 1), listing(length, fuel))
        } else {
            let culprit = format!("pass {}", passes[length - 1].name);
            (culprit, found, listing(length - 1, ALL), listing(length, ALL))
        };
        (self.evidence.before, self.evidence.after) = (before, after);
        most_telling(symptom, found).blaming(engine, culprit)
    }

    pub(super) fn blame_back_end(
        &mut self,
        engine: Engine,
        symptom: Symptom,
        module: &Module,
        truth: &Truth,
    ) -> Failure {
        let compile = |fuel: usize| {
            self.generate_code(module, Build { engine, fuel: fuel as u64, in_detail: false })
        };
        let probe = |fuel| {
            let (_, elf) = compile(fuel).product?;
            self.emulate(engine, &elf, self.trial.target, truth).check(&truth.answer)
        };
        let listing = |fuel| {
            let code = self.explain.then(|| compile(fuel).product.ok()).flatten();
            code.map(|(code, _)| Listing::Assembly(code.assembly()))
        };
        let input = || self.explain.then(|| Listing::Ir(module.to_string()));
        let whole = compile(usize::MAX);
        let (culprit, before, after) = if whole.product.is_err() {
            (stage::culprit(whole.last_stage, &[]), input(), None)
        } else if whole.steps.is_empty() || probe(0).is_err() {
            ("stage code generation".to_owned(), input(), listing(usize::MAX))
        } else {
            let (fuel, _) = bisect(0, (whole.steps.len(), symptom.clone()), probe);
            (self.name(whole.steps[fuel - 1]), listing(fuel - 1), listing(fuel))
        };
        (self.evidence.before, self.evidence.after) = (before, after);
        symptom.blaming(engine, culprit)
    }

    fn name(&self, step: Step) -> String {
        match step.action {
            Action::Named(action) => {
                format!("{}: {action}", stage::culprit(step.pass, self.checker.extra_passes))
            }
            Action::Rule(_) => step.describe(self.checker.rules),
        }
    }
}
