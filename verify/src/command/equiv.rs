//! `rxverify equiv`.

use super::programs::{Compilation, Loaded};
use super::{Validation, write_output};
use crate::Entry;
use crate::validate::{Code, Hints};
use anyhow::{Context, Result};
use rxc::context::Hint;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  rxverify equiv old.rx new.rx --function f
  rxverify equiv old.rx new.rx -f f --requires 'n >= 0' --invariant 'new.t == old.i * old.i'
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
    /// Only the calls on which this is true of the parameters, such as 'n >= 0 && apart(a, b)'
    #[arg(long, value_name = "CONDITION", requires = "function", allow_hyphen_values = true)]
    requires: Vec<String>,
    /// What holds on each lap of a loop, such as 'new.t == 7 * old.i'. It is checked
    #[arg(long, value_name = "CONDITION", requires = "function", allow_hyphen_values = true)]
    invariant: Vec<String>,
    #[command(flatten)]
    compilation: Compilation,
    #[command(flatten)]
    validation: Validation,
}

pub(super) fn run(
    Arguments { before, after, function, requires, invariant, compilation, validation }: &Arguments,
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
    let mut hints = Hints::default();
    requires.iter().for_each(|text| hints.add(Hint::Precondition(text, &[])));
    invariant.iter().for_each(|text| hints.add(Hint::Invariant(text, &[])));
    let mut written = Ok(());
    let mut show = |entry: &Entry| {
        if !effort.json && written.is_ok() {
            written = write_output(entry.to_string().as_bytes());
        }
    };
    let mut report = validation.with_validator(|validator| {
        let compared =
            validator.equivalence_with([&old, &new], function.as_deref(), hints, &mut show);
        compared.with_context(|| {
            format!("cannot compare {} with {}", before.display(), after.display())
        })
    })?;
    report.results.extend(compilation.prove_added_rules(effort)?.into_iter().inspect(show));
    written?;
    if effort.json { effort.print(&report) } else { write_output(report.summary().as_bytes()) }?;
    Ok(report.exit_status())
}
