//! The programs of a campaign with a focus on one pass, for that pass to be validated on.

use crate::validate::Sample;
use rxc::context::Context;
use rxc::interp::{Limits, Stop, run_ir};
use rxc::ir::{self, Module};
use rxc::opt::{Pass, Pipeline, Position};
use rxc::rules::RuleSet;
use rxc::target::Target;
use rxgen::{Case, Cases, Focus, Guide, Settings, Signal, Tracer};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How many programs are compiled and run for each one that is validated, which costs as much.
const TRIED: u64 = 200;

pub struct Search<'a> {
    pub pass: Pass,
    /// In place of `-O2`.
    pub pipeline: Option<&'a Pipeline>,
    pub rules: &'a RuleSet,
    pub settings: &'a Settings,
    pub target: Target,
}

impl Search<'_> {
    /// Up to `count` small programs on which the pass fires. Those that it gets wrong on one of
    /// their inputs come first.
    pub fn samples(&self, seed: u64, count: u64) -> Vec<Sample> {
        let pipeline = self.pipeline();
        let cases = Cases { settings: self.settings, seeds: &[], with_ir: true };
        let (mut guide, mut wrong, mut fired) = (Guide::<Case>::default(), Vec::new(), Vec::new());
        for index in 0..count.saturating_mul(TRIED) {
            let key = seed.rotate_left(32) ^ index;
            let parent = guide.parent(key).cloned();
            let near_miss = parent.as_ref().and_then(|it| cases.near_miss(&it.program, !key));
            let mut case = near_miss.unwrap_or_else(|| cases.draw(!key, self.target));
            match catch_unwind(AssertUnwindSafe(|| self.test(&mut case, &pipeline))) {
                Ok(Some(signal)) => {
                    fired.extend(signal.has_fired().then(|| (index, case.clone())));
                    let size = case.source.len();
                    guide.offer(case, size, parent.as_ref(), signal);
                }
                _ => wrong.push((index, case)),
            }
            if wrong.len() as u64 > count / 10 {
                break;
            }
        }
        let spread = fired.len().div_ceil(count.max(1) as usize).max(1);
        let chosen =
            wrong.into_iter().chain(fired.into_iter().step_by(spread)).take(count as usize);
        chosen
            .map(|(index, case)| sample(format!("seed {seed}, near miss {index}"), case))
            .collect()
    }

    /// The passes up to the last run of this one, where the validator will put it.
    fn pipeline(&self) -> Pipeline {
        let is_it = |it: &Pass| it.name == self.pass.name;
        let mut whole = self.pipeline.cloned().unwrap_or_else(Pipeline::standard);
        if self.pipeline.is_none() && !whole.passes().iter().any(is_it) {
            let position = Position::After("simplify-cfg".parse().expect("it is a name"));
            whole = whole.with(&[self.pass], &position).expect("-O2 has that pass");
        }
        let length = whole.passes().iter().rposition(is_it).map_or(0, |last| last + 1);
        Pipeline::new(whole.passes()[..length].to_vec())
    }

    /// What the pass did. `None` if the result is wrong, and then on the input that is now first.
    fn test(&self, case: &mut Case, pipeline: &Pipeline) -> Option<Signal> {
        let context = &mut Context::new(self.target, self.rules);
        let mut tracer = Tracer::new(self.pass.name);
        let (before, after) = match read(case) {
            Read::Source(program) => {
                (rxc::lower::lower(&program), pipeline.run(&program, context, &mut tracer).ok()?)
            }
            Read::Ir(module) => {
                let mut after = module.clone();
                pipeline.run_ir(&mut after, context, &mut tracer).ok()?;
                (module, after)
            }
        };
        let signal = Focus::Pass(self.pass.name.to_owned()).signal(
            context.steps(),
            &[],
            self.rules,
            tracer.into_marks(),
        );
        if !signal.has_fired() {
            return Some(signal);
        }
        ir::check(&after).ok()?;
        let differs = |input: &Vec<u8>| {
            let right = run_ir(&before, input, Limits::with_steps(20_000));
            matches!(right.stop, Stop::Exit(_)) && {
                let found = run_ir(&after, input, Limits::with_steps(1_000_000));
                (found.output, found.stop) != (right.output, right.stop)
            }
        };
        let Some(position) = case.inputs.iter().position(differs) else { return Some(signal) };
        case.inputs.swap(0, position);
        None
    }
}

enum Read {
    Source(Box<rxc::tree::Program>),
    Ir(Module),
}

fn read(Case { source, edition, target, .. }: &Case) -> Read {
    if rxgen::is_ir(source) {
        return Read::Ir(ir::parse(source).expect("a case is valid"));
    }
    Read::Source(Box::new(rxc::analyze_as(source, *edition, target.xlen).expect("a case is valid")))
}

fn sample(name: String, mut case: Case) -> Sample {
    let sample = match read(&case) {
        Read::Source(program) => Sample::from_source(name, *program, case.target),
        Read::Ir(module) => Sample::from_ir(name, module, case.target).expect("a case is valid"),
    };
    sample.with_input(case.inputs.swap_remove(0))
}
