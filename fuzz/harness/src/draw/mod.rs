//! From a seed and an index, or from a guided fuzzer's input, to the trials of one program.

mod guided;
mod pipelines;
mod small;

pub(crate) use guided::{Aim, fresh_input, mutated_input};
pub(crate) use small::{Supply, case_of};

use crate::host::as_text;
use crate::reduce::Pattern;
use crate::trial::{Engine, Expect, Trial};
use arbitrary::Unstructured;
use rxc::Edition;
use rxc::target::{Capability, Target};
use rxgen::{Code, Features, Program, Settings};
use serde::{Deserialize, Serialize};

/// One program in this many also gets each variant. A dead-code variant costs as much as a new
/// program and is less different, so it is the rarer.
const DEAD_CODE_PERIOD: u64 = 16;
const INVALID_PERIOD: u64 = 4;

/// What a campaign generates. With an index, it determines a program and its trials.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub seed: u64,
    #[serde(with = "as_text", default)]
    pub edition: Edition,
    /// Without one, each program draws its own.
    #[serde(with = "as_text::optional")]
    pub target: Option<Target>,
    #[serde(with = "as_text")]
    pub features: Features,
    /// The average number of tokens.
    pub size: u32,
    pub rule_shapes: bool,
    pub engines: Vec<Engine>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Recipe {
    #[serde(flatten)]
    pub plan: Plan,
    pub index: u64,
    /// For a subject, the patterns of known bugs that were cut from the program.
    pub avoid: Vec<Pattern>,
    /// In a campaign with a focus, the program that this one is a near miss of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<Box<Trial>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Drawn {
    /// The program, then any variants of it.
    pub trials: Vec<Trial>,
    pub statements: u32,
    pub executed_statements: u32,
}

impl Plan {
    pub fn is_portable(&self) -> bool {
        self.engines.iter().any(|engine| matches!(engine, Engine::Rustc | Engine::Subject))
    }

    fn draw_target(&self, random: &mut fastrand::Rng) -> Target {
        let lacks_zicond = self.engines.contains(&Engine::Qemu);
        let usable = |target: &Target| !(lacks_zicond && target.has(Capability::Zicond));
        let all: Vec<Target> = Target::all().filter(usable).collect();
        // The two ISAs that people use get a quarter of the programs between them.
        let drawn = match random.u32(..8) {
            0 => Target::RV32IM,
            1 => Target::RV64IM,
            _ => all[random.usize(..all.len())],
        };
        self.target.unwrap_or(drawn)
    }
}

impl Recipe {
    pub fn draw(&self, supply: &Supply) -> Drawn {
        self.draw_analyzed(supply).0
    }

    /// Also gives the code of the first trial, if drawing it took the front end.
    pub fn draw_analyzed(&self, supply: &Supply) -> (Drawn, Option<Code>) {
        let plan = &self.plan;
        let salt = fastrand::Rng::with_seed(plan.seed).u64(..);
        let mut random = fastrand::Rng::with_seed(salt ^ self.index).fork();
        let target = plan.draw_target(&mut random);
        let portable = plan.is_portable();
        let settings = Settings {
            edition: plan.edition,
            features: plan.features,
            xlen: (!portable).then_some(target.xlen),
            size: plan.size,
            rule_shapes: supply.shaped.rule_shapes.clone().filter(|_| plan.rule_shapes),
        };
        if let Some((trial, code)) = self.draw_small(supply, &settings, target, &mut random) {
            return (Drawn { trials: vec![trial], statements: 0, executed_statements: 0 }, code);
        }
        let program = rxgen::generate_seeded(plan.seed, self.index, &settings);
        let mut bytes = [0; 1024];
        random.fill(&mut bytes);
        let bytes = &mut Unstructured::new(&bytes);
        let is_ours = !plan.engines.contains(&Engine::Subject);
        let first = Trial {
            passes: is_ours.then(|| supply.draw_pipeline(&mut random)).flatten(),
            other_inputs: rxgen::varied_inputs(
                &program.input,
                if is_ours { 2 } else { 0 },
                random.u64(..),
            ),
            thorough: random.u32(..16) == 0,
            engines: plan.engines.clone(),
            portable,
            ..trial_of(&program, target)
        };
        let mut trials = vec![first];
        if random.u64(..DEAD_CODE_PERIOD) == 0
            && let Some(source) = program.dead_code_variant(bytes)
        {
            trials.push(Trial { source, other_inputs: Vec::new(), ..trials[0].clone() });
        }
        if random.u64(..INVALID_PERIOD) == 0 {
            let source = program.invalid_variant(bytes).source;
            trials.push(Trial { source, expect: Expect::Rejected, ..trials[0].clone() });
        }
        let Program { statements, executed_statements, .. } = program;
        (Drawn { trials, statements, executed_statements }, None)
    }
}

/// A trial of our own engines, which also holds them to the generator's evaluator.
pub(crate) fn trial_of(program: &Program, target: Target) -> Trial {
    let expect = Expect::answer(program.output.clone(), program.exit_code);
    Trial {
        input: program.input.clone(),
        edition: program.edition,
        ..Trial::new(program.source.clone(), expect, target)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::Checker;
    use crate::engines::Activity;
    use rxc::context::Context;
    use rxc::ir::{Builtin, Callee, Def, Module};
    use rxc::opt::{PASSES, Pass, Run};
    use rxc::rules::RuleSet;
    use std::collections::BTreeSet;

    fn drawn(count: u64) -> impl Iterator<Item = Drawn> {
        let (features, engines) = (Features::all(), Engine::OWN.into());
        let plan = Plan {
            seed: 1,
            edition: Edition::default(),
            target: None,
            features,
            size: 600,
            rule_shapes: false,
            engines,
        };
        let recipe =
            move |index| Recipe { plan: plan.clone(), index, avoid: Vec::new(), parent: None };
        let supply = Supply::new(&RuleSet::empty(), &[], None, &[]);
        (0..count).map(move |index| recipe(index).draw(&supply))
    }

    #[test]
    fn programs_draw_every_isa_and_every_pass() {
        let trials: Vec<Trial> = drawn(400).map(|mut it| it.trials.remove(0)).collect();
        let targets: BTreeSet<String> = trials.iter().map(|it| it.target.to_string()).collect();
        assert_eq!(targets.len(), Target::all().count());
        let orders = || trials.iter().filter_map(|it| it.passes.as_ref());
        assert_eq!(orders().flatten().collect::<BTreeSet<_>>().len(), PASSES.len());
        assert!((100..300).contains(&orders().count()));
    }

    /// Wrong only for modules of odd size, as a bug that depends on code that never runs.
    fn lose_output(module: &mut Module, _: &mut Context) {
        if module.functions.iter().map(|it| it.size()).sum::<usize>() % 2 == 0 {
            return;
        }
        let print = Callee::Builtin(Builtin::PrintlnInt);
        for function in &mut module.functions {
            for inst in function.insts().collect::<Vec<_>>() {
                if matches!(&function[inst], Def::Call(call) if call.callee == print) {
                    function[inst] = Def::Removed;
                }
            }
        }
    }

    #[test]
    fn a_dead_code_variant_shows_a_bug_that_its_program_does_not() {
        let rules = RuleSet::builtin();
        let extra_passes = &[Pass { name: "planted", needs: &[], run: Run::Module(lose_output) }];
        let checker = Checker { extra_passes, ..Checker::new(&rules) };
        let fails = |trial: &Trial| {
            let trial = Trial { passes: None, ..trial.clone() };
            checker
                .check(&trial, &mut Activity::default())
                .unwrap()
                .verdict
                .into_failure()
                .is_some()
        };
        assert!(drawn(1000).any(|it| match &it.trials[..] {
            [program, variant] => {
                variant.expect == program.expect && !fails(program) && fails(variant)
            }
            _ => false,
        }));
    }
}
