//! Dispatch, and the subcommands that need only a few lines. Each returns whether all is well.

use super::arguments::{Bench, Command, Replay, Report};
use super::options::{CASE_TIMEOUT, Probed};
use super::{Additions, generate::generate, reduce::reduce, run::run};
use crate::bench::Benchmark;
use crate::engines::passes_named;
use crate::host::say;
use crate::report::{self, Extras};
use anyhow::Result;
use rxc::opt::{PASSES, Pass};
use rxgen::Feature;

pub(super) fn execute(command: Command, additions: &Additions) -> Result<bool> {
    let passes = &additions.passes;
    match command {
        Command::Run(arguments) => return run(&arguments, additions),
        Command::Replay(arguments) => return replay(&arguments, additions),
        Command::Report(arguments) => return write_report(&arguments),
        Command::Gen(arguments) => generate(&arguments)?,
        Command::Reduce(arguments) => reduce(&arguments, additions)?,
        Command::Bench(arguments) => bench(&arguments, passes)?,
        Command::File(file) => {
            let path = crate::findings::file(&file.finding, &file.name, &file.corpus)?;
            say(crate::cases::Case::locate(&path).display())?;
        }
        Command::Export(export) => {
            let findings = crate::campaign::Summary::load(&export.folder)?.findings;
            crate::findings::export(&findings, &export.folder, &export.out)?;
            say(format!("wrote {} tests to {}", findings.len(), export.out.join("src").display()))?;
        }
        Command::Features => {
            Feature::ALL.iter().try_for_each(|it| say(format!("{it:22}{}", it.description())))?;
        }
        Command::Codes(arguments) => super::codes::codes(&arguments, passes)?,
        Command::Worker => crate::pool::serve(passes)?,
    }
    Ok(true)
}

fn replay(Replay { paths, json, checks }: &Replay, additions: &Additions) -> Result<bool> {
    let Probed { pool, engines, .. } = checks.start(CASE_TIMEOUT, additions)?;
    let replayed = crate::cases::replay(&pool, paths, &checks.targets(&pool), &engines)?;
    say(if *json { serde_json::to_string_pretty(&replayed)? } else { replayed.to_string() })?;
    Ok(replayed.failed == 0)
}

fn bench(Bench { paths, passes, no_passes, json, language }: &Bench, extra: &[Pass]) -> Result<()> {
    let is_all = passes.is_empty() && !no_passes;
    let passes = if is_all { [PASSES, extra].concat() } else { passes_named(passes, extra)? };
    let edition = language.edition.unwrap_or_default();
    let (target, rules) =
        (language.target.unwrap_or(edition.default_target()), language.setup()?.rule_set()?);
    let workers = rayon::ThreadPoolBuilder::new().stack_size(rxc::limits::STACK_BYTES).build()?;
    let measured =
        workers.install(|| Benchmark::measure(paths, edition, target, &rules, &passes))?;
    Ok(say(if *json { serde_json::to_string_pretty(&measured)? } else { measured.to_string() })?)
}

fn write_report(arguments: &Report) -> Result<bool> {
    let Report { folders, out, proofs, quality, earlier_quality, steps } = arguments;
    let extras = Extras::load(proofs, quality, earlier_quality, steps)?;
    let problems = report::write(folders, out, &extras)?;
    problems.iter().try_for_each(say)?;
    say(format!("wrote {}", out.join("index.html").display()))?;
    Ok(problems.is_empty())
}
