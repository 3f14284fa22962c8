//! The command line.

mod aim;
mod arguments;
mod codes;
mod commands;
mod generate;
mod options;
mod reduce;
mod run;

use crate::cargo_fuzz::Mode;
use crate::host::{note, say};
use crate::pool::Interrupted;
use arguments::Arguments;
use clap::{CommandFactory, Parser};
use rxc::opt::Pass;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

/// Runs the `rxfuzz` command on this process's arguments, with `passes` added to the compiler.
///
/// Each pass runs at a random place in the random pipelines and after `mem2reg` in the standard
/// one, and is blamed like a built-in pass. Call this first thing in `main`: the workers are the
/// same binary, started again.
///
/// ```no_run
/// use rxc::context::Context;
/// use rxc::ir::Function;
/// use rxc::opt::{Pass, Run};
///
/// fn improve(function: &mut Function, context: &mut Context) {
///     // Change `function` wherever `context.spend("what it does")` allows.
/// }
///
/// fn main() -> std::process::ExitCode {
///     rxfuzz::main_with_passes(&[Pass { name: "improve", needs: &[], run: Run::Function(improve) }])
/// }
/// ```
pub fn main_with_passes(passes: &[Pass]) -> ExitCode {
    let additions = Additions { passes: passes.to_vec(), ..Additions::default() };
    main(std::env::args_os().collect(), &additions).into()
}

/// What this binary has beyond `rxfuzz`.
#[derive(Default)]
pub(crate) struct Additions {
    pub passes: Vec<Pass>,
    /// The name and the text of each file.
    pub rules: Vec<(PathBuf, String)>,
    /// If it is a fuzz target, what it makes of its input.
    pub mode: Option<Mode>,
}

/// Returns the exit status.
pub(crate) fn main(arguments: Vec<OsString>, additions: &Additions) -> u8 {
    let Arguments { command, completions } = Arguments::parse_from(arguments);
    let result = rxc::limits::with_large_stack(|| match command {
        Some(command) => commands::execute(command, additions),
        None => completions.into_iter().try_for_each(print_completions).map(|()| true),
    });
    match result.unwrap_or_else(|error| Err(error.into())) {
        Ok(true) => 0,
        Ok(false) => 1,
        Err(error) if error.is::<Interrupted>() => 130,
        Err(error) => {
            note(format!("error: {}", format!("{error:#}").trim_start_matches("error: ")));
            2
        }
    }
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "rxfuzz", &mut script);
    Ok(say(String::from_utf8(script)?.trim_end())?)
}
