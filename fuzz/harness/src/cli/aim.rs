//! `--focus` and `--seeds`.

use crate::cases::Case;
use crate::draw::case_of;
use crate::host::note;
use crate::pool::Setup;
use crate::trial::{Engine, Expect, GENERATED_STEPS, Trial};
use anyhow::{Result, bail, ensure};
use rxc::opt::{PASSES, Pass};
use rxgen::Focus;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct Aim {
    /// Keep and mutate the programs on which this pass or rule fires
    #[arg(long, value_name = "NAME", conflicts_with = "subject")]
    focus: Option<String>,
    /// Also run these cases, mutate them, and splice their functions into other programs
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with_all = ["subject", "size", "without"])]
    seeds: Vec<PathBuf>,
}

impl Aim {
    pub fn apply(&self, setup: &mut Setup, engines: &[Engine], extra: &[Pass]) -> Result<()> {
        ensure!(
            self.focus.is_none() && self.seeds.is_empty() || !engines.contains(&Engine::Rustc),
            "mutants need not be valid Rust, so --focus and --seeds do not go with rustc"
        );
        setup.focus = self.focus.as_deref().map(|name| focus(name, setup, extra)).transpose()?;
        for path in &self.seeds {
            let (found, known) = (Case::find(path)?, setup.seeds.len());
            for file in &found {
                let case = Case::load_under(path, file, setup.edition)?;
                let trial = Trial {
                    steps: GENERATED_STEPS,
                    ..case.trial(case.edition.default_target(), &[])
                };
                if matches!(case.expect, Expect::Runs { .. }) && case_of(&trial).can_seed() {
                    setup.seeds.push(trial);
                }
            }
            let (name, usable) = (path.display(), setup.seeds.len() - known);
            ensure!(
                usable > 0,
                "{name} holds no case that is valid, and ends soon and without a fault"
            );
            if usable < found.len() {
                note(format!(
                    "{name}: {usable} of {} cases are seeds; the others are not to be run, fault or take too long",
                    found.len()
                ));
            }
        }
        Ok(())
    }
}

fn focus(name: &str, setup: &Setup, extra: &[Pass]) -> Result<Focus> {
    let passes: Vec<&str> = extra.iter().chain(PASSES).map(|pass| pass.name).collect();
    if passes.contains(&name) {
        return Ok(Focus::Pass(name.to_owned()));
    }
    if setup.rule_set()?.iter().any(|rule| rule.name == name) {
        return Ok(Focus::Rule(name.to_owned()));
    }
    bail!("no pass or rule is named `{name}`; the passes are {}", passes.join(", "))
}
