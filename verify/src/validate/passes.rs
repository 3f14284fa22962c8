//! Runs a pipeline, and validates what chosen passes did to the IR that they got in it.

use super::modules::{Change, Comparison, Hints};
use super::{Code, Means, Validator};
use crate::{Entry, Verdict};
use rayon::prelude::*;
use rxc::context::Context;
use rxc::ir::Module;
use rxc::opt::{Observer, Pass, Pipeline, Subject};
use rxc::rules::RuleSet;
use rxc::target::Target;
use rxc::tree::Program;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A pass that `-O2` lacks runs after each run of this one.
const LANDMARK: &str = "simplify-cfg";

/// A program to run passes on.
pub struct Sample {
    name: String,
    target: Target,
    /// `None` for IR, which the tree passes never see.
    program: Option<Program>,
    pub(super) code: Code,
    pub(super) input: Option<Vec<u8>>,
}

/// One run of a pass.
pub(super) struct Step {
    pub pass: &'static str,
    /// Which of its runs in the pipeline, from 1.
    run: usize,
    pub before: Module,
    /// Or what went wrong.
    pub after: Result<Module, String>,
    pub hints: Hints,
}

/// `-O2` for those of `passes` that it has, and a pipeline for each other one, with their names.
fn pipelines(passes: &[Pass]) -> Vec<(Pipeline, Vec<&'static str>)> {
    let standard = Pipeline::standard();
    let (usual, missing): (Vec<Pass>, Vec<Pass>) =
        passes.iter().partition(|pass| standard.passes().iter().any(|it| it.name == pass.name));
    let with = |extra: Pass| {
        let extended =
            |&pass: &Pass| [pass].into_iter().chain((pass.name == LANDMARK).then_some(extra));
        (Pipeline::new(standard.passes().iter().flat_map(extended).collect()), vec![extra.name])
    };
    let mut pipelines: Vec<_> = missing.into_iter().map(with).collect();
    if !usual.is_empty() {
        pipelines.insert(0, (standard, usual.iter().map(|pass| pass.name).collect()));
    }
    pipelines
}

impl Sample {
    /// A checked program, which must be for the width of `target`.
    pub fn from_source(name: String, program: Program, target: Target) -> Sample {
        Sample {
            name,
            target,
            code: Code::from_source(&program),
            program: Some(program),
            input: None,
        }
    }

    /// A module, which must be for the width of `target`, if it is well formed.
    pub fn from_ir(
        name: String,
        module: Module,
        target: Target,
    ) -> Result<Sample, rxc::ir::IllFormed> {
        Ok(Sample { name, target, program: None, code: Code::from_ir(module)?, input: None })
    }

    /// Program `index` of the campaign `seed`, with its input.
    pub fn generated(seed: u64, index: u64, settings: &rxgen::Settings, target: Target) -> Sample {
        let generated = rxgen::generate_seeded(seed, index, settings);
        let program = rxc::analyze_as(&generated.source, settings.edition, target.xlen)
            .expect("generated programs are well typed");
        Sample::from_source(format!("seed {seed}, program {index}"), program, target)
            .with_input(generated.input)
    }

    /// Adds an input that the program accepts. It is tried when a proof fails.
    pub fn with_input(self, input: Vec<u8>) -> Sample {
        Sample { input: Some(input), ..self }
    }

    /// The runs of the chosen passes, and that of any pass that breaks down.
    pub(super) fn steps(&self, passes: &[Pass], rules: &RuleSet) -> Vec<Step> {
        pipelines(passes)
            .iter()
            .flat_map(|(pipeline, chosen)| self.record(pipeline, rules, chosen))
            .collect()
    }

    fn record(&self, pipeline: &Pipeline, rules: &RuleSet, chosen: &[&'static str]) -> Vec<Step> {
        let hints = RefCell::new(Hints::default());
        let listener = |function: &str, value, facts| {
            hints.borrow_mut().entry(function.to_owned()).or_default().insert(value, facts);
        };
        let mut context = Context::new(self.target, rules).with_hint_listener(&listener);
        let mut recorder = Recorder {
            chosen,
            hints: &hints,
            started: Vec::new(),
            running: None,
            steps: Vec::new(),
        };
        let ran = catch_unwind(AssertUnwindSafe(|| match &self.program {
            Some(program) => pipeline.run(program, &mut context, &mut recorder).map(drop),
            None => pipeline.run_ir(&mut self.code.module.clone(), &mut context, &mut recorder),
        }));
        if ran.is_err() {
            recorder.steps.extend(recorder.running);
        }
        recorder.steps
    }
}

struct Recorder<'a> {
    chosen: &'a [&'static str],
    hints: &'a RefCell<Hints>,
    started: Vec<&'static str>,
    /// The step in progress, as it will stand if the pass never returns.
    running: Option<Step>,
    steps: Vec<Step>,
}

fn snapshot(subject: Subject) -> Module {
    match subject {
        Subject::Tree(program) => rxc::lower::lower(program),
        Subject::Ir(module) => module.clone(),
    }
}

impl Observer for Recorder<'_> {
    fn before(&mut self, pass: &Pass, subject: Subject) {
        self.started.push(pass.name);
        let run = self.started.iter().filter(|&&name| name == pass.name).count();
        let after = Err("the pass panicked".to_owned());
        self.running = Some(Step {
            pass: pass.name,
            run,
            before: snapshot(subject),
            after,
            hints: Hints::default(),
        });
    }

    /// What a pass says of having changed anything is not believed.
    fn after(&mut self, pass: &Pass, subject: Subject, _changed: bool) -> Result<(), String> {
        let module = snapshot(subject);
        let checked = rxc::ir::check(&module)
            .map_err(|error| format!("the pass left ill-formed IR: {error}"));
        let (after, hints) = (checked.clone().map(|()| module), self.hints.take());
        let step = self.running.take().map(|step| Step { after, hints, ..step });
        self.steps.extend(step.filter(|_| checked.is_err() || self.chosen.contains(&pass.name)));
        checked
    }
}

impl Validator {
    /// An entry for each function that one of the passes changed, each time that it did.
    ///
    /// A pass runs where `-O2` runs it. One that `-O2` lacks runs after each `simplify-cfg`. The
    /// work is spread over rayon's current pool.
    pub fn passes(&self, sample: &Sample, passes: &[Pass], rules: &RuleSet) -> Vec<Entry> {
        let steps = sample.steps(passes, rules);
        let validate = |step: Step| {
            let mut entries = self.step(sample, &step);
            for entry in &mut entries {
                (entry.pass, entry.run, entry.file) =
                    (Some(step.pass), Some(step.run), Some(sample.name.clone()));
            }
            entries
        };
        steps.into_par_iter().with_max_len(1).flat_map_iter(validate).collect()
    }

    fn step(&self, sample: &Sample, step: &Step) -> Vec<Entry> {
        let after = match &step.after {
            Ok(after) => after,
            Err(reason) => {
                let (verdict, reason) = (Verdict::Refuted, Some(reason.clone()));
                return vec![Entry { verdict, reason, ..Entry::new("the program".to_owned()) }];
            }
        };
        let (signatures, input) = (&sample.code.signatures, sample.input.as_deref());
        let change =
            Change { modules: [&step.before, after], signatures, hints: &step.hints, input };
        let names: Vec<&str> =
            after.functions.iter().map(|function| function.name.as_str()).collect();
        let comparison = Comparison::new(self, change, &names, Means::All);
        let mut entries: Vec<Entry> =
            names.iter().filter_map(|name| comparison.entry_if_changed(name)).collect();
        let has = |verdict| entries.iter().any(|entry| entry.verdict == verdict);
        if (has(Verdict::Bounded) || has(Verdict::Unknown))
            && !has(Verdict::Refuted)
            && let Some(refutation) = comparison.run_programs()
        {
            entries.retain(|entry| entry.name != refutation.name);
            entries.push(refutation);
        }
        if step.before.find("main").is_some() && after.find("main").is_none() {
            let (verdict, reason) = (Verdict::Refuted, Some("the pass removed it".to_owned()));
            entries.push(Entry { verdict, reason, ..Entry::new("main".to_owned()) });
        }
        entries
    }
}
