//! `rxverify equiv`.

use super::programs::{Compilation, Loaded};
use super::{Validation, write_output};
use crate::Entry;
use crate::validate::{Code, Means};
use anyhow::{Context, Result};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  rxverify equiv old.rx new.rx --function f
  rxc a.rx --ir -o old.ir && rxc a.rx --ir --passes mem2reg -o new.ir && rxverify equiv old.ir new.ir";

/// Prove that one program refines another, or show the call on which they differ
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The old program: Rx source, or IR if its name ends in .ir
    before: PathBuf,
    /// The new program
    after: PathBuf,
    /// Only this function [default: each that both have]
    #[arg(long, short, value_name = "NAME")]
    function: Option<String>,
    #[command(flatten)]
    compilation: Compilation,
    #[command(flatten)]
    validation: Validation,
}

pub(super) fn run(
    Arguments { before, after, function, compilation, validation }: &Arguments,
) -> Result<u8> {
    let effort = &validation.effort;
    compilation.rules()?;
    let paths = [before, after];
    // Source is compiled for the width of the IR that it is compared with.
    let order = if Loaded::is_ir(after) { [1, 0] } else { [0, 1] };
    let (mut codes, mut target) = ([None, None], None);
    for side in order {
        let (loaded, own) = compilation.load(paths[side], target)?;
        target = Some(own);
        codes[side] = Some(match loaded {
            Loaded::Source(program) => Code::from_source(&program),
            Loaded::Ir(module) => Code::from_ir(module)?,
        });
    }
    let [old, new] = codes.map(|code| code.expect("both are loaded"));
    effort.start_threads()?;
    let mut written = Ok(());
    let mut show = |entry: &Entry| {
        if !effort.json && written.is_ok() {
            written = write_output(entry.to_string().as_bytes());
        }
    };
    let mut report = validation.with_validator(|validator| {
        let compared =
            validator.equivalence_with([&old, &new], function.as_deref(), Means::All, &mut show);
        compared.with_context(|| {
            format!("cannot compare {} with {}", before.display(), after.display())
        })
    })?;
    report.results.extend(compilation.prove_added_rules(effort)?.into_iter().inspect(show));
    written?;
    if effort.json { effort.print(&report) } else { write_output(report.summary().as_bytes()) }?;
    Ok(report.exit_status())
}
