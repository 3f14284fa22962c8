//! Compiling with our own compiler and running the result, with every self-check switched on.

use super::front_end::{Truth, answer_of};
use super::{Activity, Announcer, catch_panic};
use crate::trial::{Answer, Engine, Failure, Kind, Symptom, Trial};
use anyhow::Result;
use rxc::context::Context;
use rxc::interp::{Limits, run_ir};
use rxc::ir::{self, Module};
use rxc::opt::{Observer, PASSES, Pass, Pipeline, Run, Subject};
use rxc::riscv;
use rxc::rules::RuleSet;
use rxc::target::{Capability, Target};
use rxemu::{Executable, Options};
use rxgen::{Code, Tracer};

/// How much more than the right output an engine may print before it is stopped.
const SPARE_OUTPUT: usize = 64 << 10;

/// One part of a compilation, whether or not it got to its end.
pub(crate) struct Attempt<T> {
    pub product: Result<T, Symptom>,
    pub activity: Activity,
    /// The pass or stage that ran last.
    pub last_stage: &'static str,
    /// The first rules that had to be stopped, with their name as a culprit.
    pub endless: Option<Failure>,
}

/// What to compile with, and for which engine.
#[derive(Clone, Copy)]
pub(crate) struct Build {
    pub engine: Engine,
    pub fuel: u64,
    /// Whether to announce each pass. Blame compiles too often for that.
    pub in_detail: bool,
}

impl Build {
    pub fn whole(engine: Engine) -> Build {
        Build { engine, fuel: u64::MAX, in_detail: true }
    }
}

struct Watcher<'a> {
    checks_each_pass: bool,
    tracer: Option<Tracer<'a>>,
}

impl Observer for Watcher<'_> {
    fn before(&mut self, pass: &Pass, subject: Subject) {
        self.tracer.iter_mut().for_each(|it| it.before(pass, subject));
    }

    fn after(&mut self, pass: &Pass, subject: Subject, changed: bool) -> Result<(), String> {
        self.tracer.iter_mut().try_for_each(|it| it.after(pass, subject, changed))?;
        match subject {
            Subject::Ir(module) if self.checks_each_pass && changed => {
                ir::check(module).map_err(|it| it.to_string())
            }
            _ => Ok(()),
        }
    }
}

/// Our optimizer and back end, set up for one trial.
#[derive(Clone, Copy)]
pub(crate) struct Compiler<'a> {
    pub trial: &'a Trial,
    pub rules: &'a RuleSet,
    /// A caller's own passes.
    pub extra_passes: &'a [Pass],
    pub announcer: Announcer<'a>,
    /// The pass in focus.
    pub traced: Option<&'a str>,
}

impl Compiler<'_> {
    /// The culprit's name for what the compiler calls a pass.
    pub fn culprit(&self, name: &str) -> String {
        let is_pass = PASSES.iter().chain(self.extra_passes).any(|pass| pass.name == name);
        format!("{} {name}", if is_pass { "pass" } else { "stage" })
    }

    /// The passes that make the IR of `engine`, in the order that they run.
    pub fn pipeline(&self, engine: Engine) -> Result<Vec<Pass>> {
        let extra = self.extra_passes;
        let mut passes = match &self.trial.passes {
            _ if engine == Engine::Ir => Vec::new(),
            Some(names) => passes_named(names, extra)?,
            None => {
                let mut passes = Pipeline::standard().passes().to_vec();
                let in_ssa =
                    passes.iter().position(|pass| pass.name == "mem2reg").map_or(0, |at| at + 1);
                passes.splice(in_ssa..in_ssa, extra.iter().copied());
                passes
            }
        };
        passes.sort_by_key(|pass| !matches!(pass.run, Run::Tree(_)));
        Ok(passes)
    }

    fn attempt<T>(
        &self,
        build: Build,
        work: impl FnOnce(&mut Context) -> Result<T, Symptom>,
    ) -> Attempt<T> {
        let listener = |name: &'static str| {
            if build.in_detail && self.announcer.0.is_some() {
                self.announcer.enter(build.engine, &self.culprit(name), true);
            }
        };
        self.announcer.enter(build.engine, "stage driver", true);
        let context = Context::new(self.trial.target, self.rules);
        let mut context = context.with_fuel(build.fuel).with_listener(&listener);
        let product = catch_panic(|| work(&mut context)).and_then(|product| product);
        let endless = context.endless_rewritings().first().map(|endless| {
            let symptom = Symptom::new(Kind::EndlessRewriting, endless.describe(self.rules));
            symptom.blaming(build.engine, format!("rule {}", self.rules[endless.rules[0]].name))
        });
        let (activity, last_stage) = (Activity::of(&context), context.current_pass());
        Attempt { product, activity, last_stage, endless }
    }

    pub fn optimize(&self, program: &Code, passes: &[Pass], build: Build) -> Attempt<Module> {
        let tracer = self.traced.filter(|_| build.in_detail).map(Tracer::new);
        let observer = &mut Watcher { checks_each_pass: self.trial.thorough, tracer };
        let mut attempt = self.attempt(build, |context| {
            let pipeline = Pipeline::new(passes.to_vec());
            let module = match program {
                Code::Source(tree) => pipeline.run(tree.program(), context, observer),
                Code::Ir(module) => {
                    let mut module = module.clone();
                    pipeline.run_ir(&mut module, context, observer).map(|()| module)
                }
            };
            module.map_err(|halted| Symptom::new(Kind::InvalidIr, halted))
        });
        attempt
            .activity
            .marks
            .extend(observer.tracer.take().into_iter().flat_map(Tracer::into_marks));
        attempt
    }

    pub fn generate_code(
        &self,
        module: &Module,
        build: Build,
    ) -> Attempt<(riscv::Program, Vec<u8>)> {
        let optimize = build.engine != Engine::Native;
        self.attempt(build, |context| {
            let options = riscv::Options { optimize, check_allocation: true };
            let code = riscv::compile(module, context, options);
            let code = code.map_err(|error| Symptom::new(Kind::BadAssembly, error))?;
            context.enter_pass("encode");
            let elf = code.elf();
            Ok((code, elf))
        })
    }

    pub fn interpret_ir(&self, engine: Engine, module: &Module, truth: &Truth) -> Answer {
        match catch_panic(|| ir::check(module)) {
            Ok(Ok(())) => self.interpret_checked_ir(engine, module, truth),
            Ok(Err(error)) => Symptom::new(Kind::InvalidIr, error).into(),
            Err(symptom) => symptom.into(),
        }
    }

    pub fn interpret_checked_ir(&self, engine: Engine, module: &Module, truth: &Truth) -> Answer {
        self.announcer.enter(engine, "stage IR interpreter", false);
        let output = truth.answer.output.len() + SPARE_OUTPUT;
        let limits = Limits { output, ..Limits::with_steps(50 * truth.steps + 100_000) };
        let run = || answer_of(run_ir(module, &truth.input, limits), "");
        catch_panic(run).unwrap_or_else(Answer::from)
    }

    pub fn emulate(&self, engine: Engine, elf: &[u8], target: Target, truth: &Truth) -> Answer {
        self.announcer.enter(engine, "stage emulator", false);
        load(elf, target)
            .map_or_else(Answer::from, |it| self.emulate_loaded(engine, &it, target, truth))
    }

    pub fn emulate_loaded(
        &self,
        engine: Engine,
        executable: &Executable,
        target: Target,
        truth: &Truth,
    ) -> Answer {
        self.announcer.enter(engine, "stage emulator", false);
        // Without M, a division is a loop of some hundred instructions, and each digit takes one.
        let per_step = if target.has(Capability::M) { 100 } else { 1000 };
        let printed = truth.answer.output.len();
        let options = Options {
            instructions: 200_000 + per_step * (truth.steps + (printed + truth.input.len()) as u64),
            output: (printed + SPARE_OUTPUT) as u64,
            ..Options::default()
        };
        let (run, output) = executable.run_captured(&truth.input, options);
        Answer { output, end: run.end.map_err(Symptom::from) }
    }
}

pub(crate) fn load(elf: &[u8], target: Target) -> Result<Executable<'_>, Symptom> {
    let parsed = Executable::parse(elf, target.to_string().parse().ok());
    parsed.map_err(|error| Symptom::new(Kind::BadAssembly, error))
}

/// The passes of these names, among `extra` and the built-in ones.
pub(crate) fn passes_named(names: &[String], extra: &[Pass]) -> Result<Vec<Pass>> {
    let own = |name: &String| extra.iter().find(|pass| pass.name == name).copied();
    names.iter().map(|name| Ok(own(name).map_or_else(|| Pass::named(name), Ok)?)).collect()
}
