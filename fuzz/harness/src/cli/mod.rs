//! The command line.

mod arguments;
mod commands;

use crate::host::{note, say};
use crate::pool::Interrupted;
use arguments::Arguments;
use clap::{CommandFactory, Parser};
use rxc::opt::Pass;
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
    let Arguments { command, completions } = Arguments::parse();
    let result = rxc::limits::with_large_stack(|| match command {
        Some(command) => commands::execute(command, passes),
        None => completions.into_iter().try_for_each(print_completions).map(|()| true),
    });
    match result.unwrap_or_else(|error| Err(error.into())) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) if error.is::<Interrupted>() => ExitCode::from(130),
        Err(error) => {
            note(format!("error: {}", format!("{error:#}").trim_start_matches("error: ")));
            ExitCode::from(2)
        }
    }
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "rxfuzz", &mut script);
    Ok(say(String::from_utf8(script)?.trim_end())?)
}
