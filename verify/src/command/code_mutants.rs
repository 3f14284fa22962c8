//! `rxverify ir-mutants`, `source-mutants` and `exe-mutants`.

use super::programs::Compilation;
use super::{Effort, create_folder, work_through, write_file};
use crate::Verdict;
use crate::validate::{Executable, Mutant, Sample, Validator};
use anyhow::{Result, ensure};
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

const AFTER_HELP: &str = "\
Examples:
  rxverify ir-mutants --count 5000 --timeout 2s
  rxverify source-mutants --seed 7 --edition 2026 --out wrong

Exit status: 0 no mutant shows a bug in the validator; 1 one does: it was proved, its
refutation does not replay, or lowering has changed what it does.";

const MUTANTS_PER_PROGRAM: usize = 20;

/// What is mutated.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Level {
    Ir,
    Source,
    Executable,
}

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Arguments {
    /// How many wrong mutants to make
    #[arg(long, default_value_t = 200, value_name = "N")]
    count: usize,
    /// Decides which programs and mutants are made
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The average number of tokens in a program
    #[arg(long, default_value_t = 800, value_parser = clap::value_parser!(u32).range(100..=100_000))]
    size: u32,
    /// Write each mutant that shows a bug to DIR/N.before.ir and DIR/N.after.ir, or .rx
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    compilation: Compilation,
    #[command(flatten)]
    effort: Effort,
}

#[derive(Serialize)]
struct Mutants {
    results: Vec<Mutant>,
}

impl fmt::Display for Mutants {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (nth, Mutant { name, pass, change, verdict, bug, .. }) in
            self.results.iter().enumerate()
        {
            bug.iter().try_for_each(|bug| {
                writeln!(
                    f,
                    "mutant {nth} is {verdict}, and {bug}: in `{name}` after {pass}, {change}"
                )
            })?;
        }
        let mut changes = BTreeMap::<_, usize>::new();
        self.results.iter().for_each(|it| *changes.entry(it.change).or_default() += 1);
        changes.iter().try_for_each(|(change, count)| writeln!(f, "{count:7}  {change}"))?;
        let counts = Verdict::ALL.map(|verdict| {
            format!("{} {verdict}", self.results.iter().filter(|it| it.verdict == verdict).count())
        });
        writeln!(f, "{} wrong mutants: {}", self.results.len(), counts.join(", "))
    }
}

pub(super) fn run(
    Arguments { count, seed, size, out, compilation, effort }: &Arguments,
    level: Level,
) -> Result<u8> {
    ensure!(*count > 0, "with --count 0 there is nothing to check");
    out.as_deref().map(create_folder).transpose()?;
    let rules = compilation.rules()?;
    let settings = rxgen::Settings { size: *size, ..compilation.settings(&rules) };
    let validator = Validator::new(effort.timeout);
    effort.start_threads()?;
    let (mut results, mut next) = (Vec::new(), 0);
    while results.len() < *count {
        let wanted = count - results.len();
        let indices = next..next + wanted.div_ceil(MUTANTS_PER_PROGRAM) as u64;
        next = indices.end;
        let mutants = work_through(indices.collect(), |index| {
            let (own, count, target) =
                (seed ^ index << 32, wanted.min(MUTANTS_PER_PROGRAM), compilation.target());
            match level {
                Level::Ir => validator.mutants(
                    &Sample::generated(*seed, index, &settings, target),
                    &rules,
                    own,
                    count,
                ),
                Level::Executable => {
                    let sample = Sample::generated(*seed, index, &settings, target);
                    let executable = Executable::new(&sample, index % 4 != 0, &rules);
                    executable.map_or(Vec::new(), |it| {
                        validator.executable_mutants(&sample, &it, own, count)
                    })
                }
                Level::Source => validator.source_mutants(
                    &rxgen::generate_seeded(*seed, index, &settings),
                    target.xlen,
                    own,
                    count,
                ),
            }
        });
        results.extend(mutants.into_iter().flatten().take(wanted));
    }
    for (nth, mutant) in results.iter().enumerate() {
        if let (Some(folder), Some([before, after])) = (out, &mutant.modules) {
            let extension = if level == Level::Ir { "ir" } else { "rx" };
            write_file(&folder.join(format!("{nth}.before.{extension}")), before)?;
            write_file(&folder.join(format!("{nth}.after.{extension}")), after)?;
        }
    }
    let is_sound = results.iter().all(|mutant| mutant.bug.is_none());
    effort.print(&Mutants { results })?;
    Ok(u8::from(!is_sound))
}
