//! `rxverify equiv`.

use super::Effort;
use super::programs::{Compilation, Loaded};
use crate::validate::{Code, Validator};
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
    effort: Effort,
}

pub(super) fn run(
    Arguments { before, after, function, compilation, effort }: &Arguments,
) -> Result<u8> {
    // Neither side is optimized, so rules change nothing. A broken file is still an error.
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
    let report = Validator::new(effort.timeout)
        .equivalence(&old, &new, function.as_deref())
        .with_context(|| format!("cannot compare {} with {}", before.display(), after.display()))?;
    effort.print(&report)?;
    Ok(report.exit_status())
}
