//! Runs a pipeline, and validates what chosen passes did to the IR that they got in it.

use super::modules::{Comparison, Request, Unchanged};
use super::problem::{AllHints, Change, note};
use super::source::{Interfaces, interfaces};
use super::{Code, Form, Lowered, Means, Validator, lost_main};
use crate::{Entry, Verdict};
use rayon::prelude::*;
use rxc::context::{Context, Hint};
use rxc::ir::Module;
use rxc::opt::{Observer, Pass, Pipeline, Subject};
use rxc::rules::RuleSet;
use rxc::target::Target;
use rxc::tree::Program;
use rxkernel::Side;
use rxkernel::code::{Callers, Modules};
use std::cell::{LazyCell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// A pass that `-O2` lacks runs after each run of this one.
const LANDMARK: &str = "simplify-cfg";

/// A program to run passes on.
pub struct Sample {
    pub(super) name: String,
    pub(super) target: Target,
    /// The tree passes never see IR.
    pub(super) code: Code,
    interfaces: Interfaces,
    pub(super) input: Option<Vec<u8>>,
    /// In place of `-O2`.
    pipeline: Option<Pipeline>,
}

/// One run of a pass.
pub(super) struct Step {
    pub pass: &'static str,
    /// Which of its runs in the pipeline, from 1.
    pub run: usize,
    pub before: Code,
    /// Or what went wrong.
    pub after: Result<Code, String>,
    pub hints: AllHints,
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
        let interfaces = interfaces(&program, &rxc::lower::lower(&program));
        Sample {
            name,
            target,
            code: Code(Form::Source(program.into())),
            interfaces,
            input: None,
            pipeline: None,
        }
    }

    /// A module, which must be for the width of `target`, if it is well formed.
    pub fn from_ir(
        name: String,
        module: Module,
        target: Target,
    ) -> Result<Sample, rxc::ir::IllFormed> {
        Ok(Sample {
            name,
            target,
            code: Code::from_ir(module)?,
            interfaces: Interfaces::default(),
            input: None,
            pipeline: None,
        })
    }

    /// Program `index` of the campaign `seed`, with its input.
    pub fn generated(seed: u64, index: u64, settings: &rxgen::Settings, target: Target) -> Sample {
        let generated = rxgen::generate_seeded(seed, index, settings);
        let program = rxc::analyze_as(&generated.source, settings.edition, target.xlen)
            .expect("generated programs are well typed");
        Sample::from_source(format!("seed {seed}, program {index}"), program, target)
            .with_input(generated.input)
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// Adds an input that the program accepts. It is tried when a proof fails.
    pub fn with_input(self, input: Vec<u8>) -> Sample {
        Sample { input: Some(input), ..self }
    }

    /// Runs these passes in place of `-O2`. Only those among them can then be validated.
    pub fn with_pipeline(self, pipeline: Option<Pipeline>) -> Sample {
        Sample { pipeline, ..self }
    }

    pub(super) fn pipeline(&self) -> Pipeline {
        self.pipeline.clone().unwrap_or_else(Pipeline::standard)
    }

    /// The runs of the chosen passes, and that of any pass that breaks down.
    pub(super) fn steps(&self, passes: &[Pass], rules: &RuleSet) -> Vec<Step> {
        if let Some(pipeline) = &self.pipeline {
            return self.record(pipeline, rules, &Vec::from_iter(passes.iter().map(|it| it.name)));
        }
        pipelines(passes)
            .iter()
            .flat_map(|(pipeline, chosen)| self.record(pipeline, rules, chosen))
            .collect()
    }

    /// Sets up the comparison of what a pass got with what came of it.
    pub(super) fn compare<T>(
        &self,
        step: &Step,
        after: &Code,
        work: impl FnOnce(&Change) -> T,
    ) -> T {
        let (hints, input) = (Some(&step.hints), self.input.as_deref());
        let (Form::Ir(old), Form::Ir(new)) = (&step.before.0, &after.0) else {
            return Lowered::new(&step.before, after)
                .compare(|change| work(&Change { input, ..change }));
        };
        let callers = if let Form::Source(_) = self.code.0 { Callers::Rx } else { Callers::Any };
        let modules = Modules::new([old, new], callers).expect("each step has been checked");
        work(&Change { hints, input, ..Change::new(&modules, &self.interfaces) })
    }

    fn record(&self, pipeline: &Pipeline, rules: &RuleSet, chosen: &[&'static str]) -> Vec<Step> {
        let hints = RefCell::new(AllHints::default());
        let listener = |function: &str, hint: Hint| note(&mut hints.borrow_mut(), function, hint);
        let mut context = Context::new(self.target, rules).with_hint_listener(&listener);
        let mut recorder = Recorder {
            chosen,
            hints: &hints,
            started: Vec::new(),
            running: None,
            steps: Vec::new(),
        };
        let ran = catch_unwind(AssertUnwindSafe(|| match &self.code.0 {
            Form::Source(program) => pipeline.run(program, &mut context, &mut recorder).map(drop),
            Form::Ir(module) => pipeline.run_ir(&mut module.clone(), &mut context, &mut recorder),
        }));
        if ran.is_err() {
            recorder.steps.extend(recorder.running);
        }
        recorder.steps
    }
}

struct Recorder<'a> {
    chosen: &'a [&'static str],
    hints: &'a RefCell<AllHints>,
    started: Vec<&'static str>,
    /// The step in progress, as it will stand if the pass never returns.
    running: Option<Step>,
    steps: Vec<Step>,
}

fn snapshot(subject: Subject) -> Code {
    match subject {
        Subject::Tree(program) => Code::from_source(program),
        Subject::Ir(module) => Code(Form::Ir(module.clone())),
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
            hints: AllHints::default(),
        });
    }

    /// What a pass says of having changed anything is not believed.
    fn after(&mut self, pass: &Pass, subject: Subject, _changed: bool) -> Result<(), String> {
        let code = snapshot(subject);
        let checked = match &code.0 {
            Form::Ir(module) => rxc::ir::check(module),
            Form::Source(_) => rxc::ir::check(&code.lower().0),
        };
        let checked = checked.map_err(|error| format!("the pass left ill-formed IR: {error}"));
        let (after, hints) = (checked.clone().map(|()| code), self.hints.take());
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
        self.steps(sample, sample.steps(passes, rules), Unchanged::Skipped)
    }

    pub(super) fn steps(
        &self,
        sample: &Sample,
        steps: Vec<Step>,
        unchanged: Unchanged,
    ) -> Vec<Entry> {
        let validate = |step: Step| {
            let mut entries = self.step(sample, &step, unchanged);
            for entry in &mut entries {
                (entry.pass, entry.run, entry.file) =
                    (Some(step.pass), Some(step.run), Some(sample.name.clone()));
            }
            entries
        };
        steps.into_par_iter().with_max_len(1).flat_map_iter(validate).collect()
    }

    fn step(&self, sample: &Sample, step: &Step, unchanged: Unchanged) -> Vec<Entry> {
        let after = match &step.after {
            Ok(after) => after,
            Err(reason) => {
                let (verdict, reason) = (Verdict::Refuted, Some(reason.clone()));
                return vec![Entry { verdict, reason, ..Entry::new("the program".to_owned()) }];
            }
        };
        sample.compare(step, after, |change| {
            let modules = Side::BOTH.map(|side| change.modules.module(side));
            let names: Vec<&str> = modules[1].functions.iter().map(|it| it.name.as_str()).collect();
            let (is_for_rx, timeout) = (change.sources.is_some(), self.timeout);
            let request =
                Request { names: &names, is_for_rx, means: Means::All, unchanged, timeout };
            let (mut comparison, mut entries) =
                (Comparison::new(self, change, request), Vec::new());
            comparison.run(|entry, _| entries.push(entry));
            entries.sort_by_key(|entry| change.modules.find(Side::After, &entry.name));
            let has = |verdict| entries.iter().any(|entry| entry.verdict == verdict);
            if (has(Verdict::Bounded) || has(Verdict::Unknown))
                && !has(Verdict::Refuted)
                && let Some(refutation) = comparison.run_programs()
            {
                entries.retain(|entry| entry.name != refutation.name);
                entries.push(refutation);
            }
            let pair = LazyCell::new(|| Arc::new(modules.map(Module::to_string)));
            let open = entries.iter_mut().filter(|it| it.verdict != Verdict::Proved);
            open.for_each(|entry| entry.pair = Some(Arc::clone(&pair)));
            entries.extend(lost_main(modules));
            entries
        })
    }
}
