//! `rxfuzz codes`, by which `rxmutate` tells whether a mutant changes what the compiler makes.

use crate::cases::Case;
use crate::draw::{Plan, Recipe, Supply};
use crate::engines::{Announcer, Build, Compiler, FrontEnd};
use crate::host::say;
use crate::trial::Engine;
use anyhow::Result;
use rxc::opt::Pass;
use rxc::rules::RuleSet;
use rxgen::{Features, Settings};
use std::hash::BuildHasher;
use std::path::PathBuf;

/// Prints a hash of the optimized IR and the executable of each program of a campaign
#[derive(clap::Args)]
pub(super) struct Codes {
    seed: u64,
    edition: rxc::Edition,
    from: u64,
    to: u64,
    /// Also write each program to this file, as a case
    #[arg(long)]
    out: Option<PathBuf>,
}

pub(super) fn codes(
    &Codes { seed, edition, from, to, ref out }: &Codes,
    extra_passes: &[Pass],
) -> Result<()> {
    let (features, size) = (Features::all().within(edition), Settings::default().size);
    let plan = Plan {
        seed,
        edition,
        target: None,
        features,
        size,
        rule_shapes: true,
        engines: Engine::OWN.into(),
    };
    let (rules, announcer) = (&RuleSet::builtin(), Announcer::default());
    let supply = Supply::new(rules, extra_passes, None, &[]);
    for index in from..to {
        let recipe = Recipe { plan: plan.clone(), index, avoid: Vec::new(), parent: None };
        let trial = &recipe.draw(&supply).trials[0];
        out.iter().try_for_each(|path| Case::from(trial).files(path).overwrite())?;
        let (front_end, compiler) = (
            FrontEnd { trial, announcer },
            Compiler { trial, rules, extra_passes, announcer, traced: None },
        );
        let source = || front_end.analyze(trial.target.xlen).ok()?.ok().map(rxgen::Code::from);
        let passes = compiler.pipeline(Engine::OptimizedIr)?;
        let made = front_end.read_ir().ok().or_else(source).and_then(|code| {
            let module = compiler
                .optimize(&code, &passes, Build::whole(Engine::OptimizedIr))
                .product
                .ok()?;
            let (_, elf) = compiler
                .generate_code(&module, Build::whole(Engine::OptimizedNative))
                .product
                .ok()?;
            Some((module.to_string(), elf))
        });
        say(format!("{:x}", rustc_hash::FxBuildHasher.hash_one(made)))?;
    }
    Ok(())
}
