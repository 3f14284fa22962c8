//! Finding the pass, and within it the single transformation, that turns right code into wrong.
//!
//! Any prefix of a pipeline and any amount of fuel give a valid compilation. So wherever a
//! bisection finds a right one next to a wrong one, the step between them is guilty, even if the
//! fault comes and goes elsewhere.

use super::compile::Build;
use super::front::Truth;
use super::{Session, selection, stage};
use crate::failure::{Engine, Failure, Kind, Symptom};
use crate::outside::{References, require_tools};
use crate::trial::Listing;
use rxc::context::{Action, Step};
use rxc::ir::Module;
use rxc::opt::Pass;
use rxc::riscv;
use rxc::rules::RuleId;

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
        let (earlier, steps) =
            (compile(length - 1, ALL).activity.steps.len(), compile(length, ALL).activity.steps);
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
        let proven =
            self.wrong_selection(&whole.activity.selections).or_else(|| match &whole.product {
                Ok((code, _)) => self.is_misencoded(code).then(|| "stage encode".to_owned()),
                Err(_) => Some(stage::culprit(whole.last_stage, &[])),
            });
        let (culprit, before, after) = if let Some(culprit) = proven {
            (culprit, input(), listing(usize::MAX))
        } else if whole.activity.steps.is_empty() || probe(0).is_err() {
            ("stage code generation".to_owned(), input(), listing(usize::MAX))
        } else {
            let (fuel, _) = bisect(0, (whole.activity.steps.len(), symptom.clone()), probe);
            (self.name(whole.activity.steps[fuel - 1]), listing(fuel - 1), listing(fuel))
        };
        (self.evidence.before, self.evidence.after) = (before, after);
        symptom.blaming(engine, culprit)
    }

    /// The culprit, if one of these rules is wrong by itself.
    fn wrong_selection(&self, used: &[RuleId]) -> Option<String> {
        let (rules, target) = (self.checker.rules, self.trial.target);
        let mut tested = self.checker.tested_rules.borrow_mut();
        let wrong = used.iter().filter(|&&rule| {
            let test = || selection::is_wrong(&rules[rule], target);
            *tested.entry((rule, target.xlen)).or_insert_with(test)
        });
        wrong.max().map(|&rule| format!("rule {}", rules[rule].name))
    }

    /// Whether GNU as is installed, and makes other bytes of the program than our encoder.
    fn is_misencoded(&self, code: &riscv::Program) -> bool {
        let assembled = require_tools(&[Engine::As])
            .and_then(|()| References::new(&self.checker.shell, self.trial.target, &[]))
            .and_then(|references| references.assemble(code));
        matches!(assembled, Ok(Err(symptom)) if symptom.signature == "encoding")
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
