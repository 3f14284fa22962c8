//! Finding the pass, and within it the single transformation, that turns right code into wrong.
//!
//! Any prefix of a pipeline and any amount of fuel give a valid compilation. So wherever a
//! bisection finds a right one next to a wrong one, the step between them is guilty, even if the
//! fault comes and goes elsewhere.

mod selection;

pub(crate) use selection::TestedRules;

use crate::engines::{Build, Compiler, Truth};
use crate::host::Shell;
use crate::references::{References, require_tools};
use crate::trial::{Engine, Evidence, Failure, Kind, Listing, Symptom};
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

/// The search for the culprit of one trial's failure.
pub(crate) struct Inquiry<'a> {
    pub compiler: Compiler<'a>,
    pub truth: &'a Truth,
    pub shell: &'a Shell,
    pub tested_rules: &'a TestedRules,
    /// Gets the code on both sides of the culprit, if that is wanted.
    pub evidence: Option<&'a mut Evidence>,
}

impl Inquiry<'_> {
    pub fn blame_passes(mut self, engine: Engine, symptom: Symptom, passes: &[Pass]) -> Failure {
        let Inquiry { compiler, truth, .. } = self;
        let compile = |length: usize, fuel: usize| {
            let build = Build { engine, fuel: fuel as u64, in_detail: false };
            compiler.optimize(&truth.program, &passes[..length], build)
        };
        let probe = |length, fuel| {
            compiler
                .interpret_ir(engine, &compile(length, fuel).product?, truth)
                .check(&truth.answer)
        };
        let listing = |length, fuel| {
            let module =
                self.evidence.is_some().then(|| compile(length, fuel).product.ok()).flatten();
            module.map(|module| Listing::Ir(module.to_string()))
        };
        const ALL: usize = usize::MAX;
        if passes.is_empty() {
            let after = listing(0, ALL);
            self.exhibit(None, after);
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
        self.exhibit(before, after);
        most_telling(symptom, found).blaming(engine, culprit)
    }

    pub fn blame_back_end(mut self, engine: Engine, symptom: Symptom, module: &Module) -> Failure {
        let Inquiry { compiler, truth, .. } = self;
        let compile = |fuel: usize| {
            compiler.generate_code(module, Build { engine, fuel: fuel as u64, in_detail: false })
        };
        let probe = |fuel| {
            let (_, elf) = compile(fuel).product?;
            compiler.emulate(engine, &elf, compiler.trial.target, truth).check(&truth.answer)
        };
        let listing = |fuel| {
            let code = self.evidence.is_some().then(|| compile(fuel).product.ok()).flatten();
            code.map(|(code, _)| Listing::Assembly(code.assembly()))
        };
        let input = || self.evidence.is_some().then(|| Listing::Ir(module.to_string()));
        let whole = compile(usize::MAX);
        let proven =
            self.wrong_selection(&whole.activity.selections).or_else(|| match &whole.product {
                Ok((code, _)) => self.is_misencoded(code).then(|| "stage encode".to_owned()),
                Err(_) => Some(compiler.culprit(whole.last_stage)),
            });
        let (culprit, before, after) = if let Some(culprit) = proven {
            (culprit, input(), listing(usize::MAX))
        } else if whole.activity.steps.is_empty() || probe(0).is_err() {
            ("stage code generation".to_owned(), input(), listing(usize::MAX))
        } else {
            let (fuel, _) = bisect(0, (whole.activity.steps.len(), symptom.clone()), probe);
            (self.name(whole.activity.steps[fuel - 1]), listing(fuel - 1), listing(fuel))
        };
        self.exhibit(before, after);
        symptom.blaming(engine, culprit)
    }

    fn exhibit(&mut self, before: Option<Listing>, after: Option<Listing>) {
        if let Some(evidence) = &mut self.evidence {
            (evidence.before, evidence.after) = (before, after);
        }
    }

    /// The culprit, if one of these rules is wrong by itself.
    fn wrong_selection(&self, used: &[RuleId]) -> Option<String> {
        let (rules, target) = (self.compiler.rules, self.compiler.trial.target);
        let wrong = used.iter().filter(|&&rule| self.tested_rules.is_wrong(rule, rules, target));
        wrong.max().map(|&rule| format!("rule {}", rules[rule].name))
    }

    /// Whether GNU as is installed, and makes other bytes of the program than our encoder.
    fn is_misencoded(&self, code: &riscv::Program) -> bool {
        let assembled = require_tools(&[Engine::As])
            .and_then(|()| References::new(self.shell, self.compiler.trial.target, &[]))
            .and_then(|references| references.assemble(code));
        matches!(assembled, Ok(Err(symptom)) if symptom.signature == "encoding")
    }

    fn name(&self, step: Step) -> String {
        match step.action {
            Action::Named(action) => {
                format!("{}: {action}", self.compiler.culprit(step.pass))
            }
            Action::Rule(_) => step.describe(self.compiler.rules),
        }
    }
}
