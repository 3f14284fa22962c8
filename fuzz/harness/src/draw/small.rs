//! The programs of a campaign that are not the builder's: kernels, IR, seeds and near misses.

use super::{Plan, Recipe};
use crate::trial::{Engine, Expect, Trial};
use fastrand::Rng;
use rxc::opt::Pass;
use rxc::rules::RuleSet;
use rxc::target::Target;
use rxgen::{Case, Cases, Code, Features, Focus, Settings};

/// The share of the builder's programs, which take several times as long as the others.
const BUILT_PERCENT: u32 = 10;
/// The first programs are Rx, so that a bug that shows often is reported in the language that
/// people read.
const FIRST_IR: u64 = 150;

/// What a worker draws from, which is too costly to prepare for each program.
pub(crate) struct Supply<'a> {
    /// With the shapes from the rules.
    pub shaped: Settings,
    pub(super) extra_passes: &'a [Pass],
    focus: Option<&'a Focus>,
    seeds: &'a [Trial],
    seed_cases: Vec<Case>,
}

impl<'a> Supply<'a> {
    pub fn new(
        rules: &RuleSet,
        extra_passes: &'a [Pass],
        focus: Option<&'a Focus>,
        seeds: &'a [Trial],
    ) -> Supply<'a> {
        let shaped = match focus {
            Some(Focus::Rule(name)) => Settings::default().with_rule_in_focus(rules, name),
            _ => Settings::default().with_rules(rules),
        };
        Supply {
            shaped,
            extra_passes,
            focus,
            seeds,
            seed_cases: seeds.iter().map(case_of).collect(),
        }
    }

    pub(super) fn focused_pass(&self) -> Option<&'a str> {
        if let Some(Focus::Pass(name)) = self.focus { Some(name) } else { None }
    }
}

pub(crate) fn case_of(trial: &Trial) -> Case {
    let inputs = [&trial.input].into_iter().chain(&trial.other_inputs).cloned().collect();
    Case { source: trial.source.clone(), edition: trial.edition, target: trial.target, inputs }
}

impl Plan {
    /// Only the builder keeps to a size, to some features, or to what other compilers owe.
    fn allows_any_program(&self) -> bool {
        !self.is_portable() && self.allows_all_of(Features::all())
    }

    pub fn allows_all_of(&self, features: Features) -> bool {
        self.size == Settings::default().size && self.features == features.within(self.edition)
    }
}

impl Recipe {
    /// `None` if it is the builder's turn.
    pub(super) fn draw_small(
        &self,
        supply: &Supply,
        settings: &Settings,
        target: Target,
        random: &mut Rng,
    ) -> Option<(Trial, Option<Code>)> {
        let Recipe { plan, index, parent, .. } = self;
        let mut engines = plan.engines.clone();
        if let Some(seed) = supply.seeds.get(*index as usize) {
            return Some((Trial { engines, ..seed.clone() }, None));
        }
        // The export to LLVM is made for IR that comes from Rx.
        let with_ir = *index >= FIRST_IR && !engines.contains(&Engine::Llvm);
        let cases = Cases { settings, seeds: &supply.seed_cases, with_ir };
        let near_miss =
            parent.as_ref().and_then(|it| cases.near_miss(&case_of(it), random.u64(..)));
        let inherited = parent.as_ref().filter(|_| near_miss.is_some() && random.u32(..8) > 0);
        let passes = inherited.map_or_else(|| supply.draw_pipeline(random), |it| it.passes.clone());
        let (Case { source, edition, target, mut inputs }, code) = match near_miss {
            Some(case) => (case, None),
            None if plan.allows_any_program() && random.u32(..100) >= BUILT_PERCENT => {
                let (case, code) = cases.draw_analyzed(random.u64(..), target);
                (case, Some(code))
            }
            None => return None,
        };
        // Code at -O0 takes the longest to make, and a pass's mistake shows before the back end.
        if *index >= FIRST_IR && engines == Engine::OWN && random.u32(..8) > 0 {
            let is_of_pass = supply.focused_pass().is_some();
            engines.retain(|&it| {
                it != Engine::Native && !(is_of_pass && it == Engine::OptimizedNative)
            });
        }
        let trial = Trial {
            input: inputs.remove(0),
            other_inputs: inputs,
            edition: if rxgen::is_ir(&source) { Default::default() } else { edition },
            passes,
            thorough: random.u32(..16) == 0,
            engines,
            ..Trial::new(source, Expect::Runs { output: None, exit: None }, target)
        };
        Some((trial, code))
    }
}
