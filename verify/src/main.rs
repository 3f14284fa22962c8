//! The `rxverify` command.

mod command;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use command::{mutants, rules};
use std::io;
use std::process::ExitCode;

const AFTER_HELP: &str = "\
Examples:
  rxverify rules                  prove the built-in rules and transfer functions
  rxverify rules mine.rules       prove your own
  rxverify mutants --count 1000   check that z3 proves no rule that is known to be wrong

Exit status: 0 all proved; 1 something refuted; 2 wrong usage or an unreadable file;
3 nothing refuted, but not everything proved.";

/// Proves the rules of the Rx compiler with z3.
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP, arg_required_else_help = true, args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print a completion script for this shell
    #[arg(long, value_name = "SHELL")]
    completions: Option<Shell>,
}

#[derive(Subcommand)]
enum Command {
    Rules(rules::Arguments),
    Mutants(mutants::Arguments),
}

fn main() -> ExitCode {
    let Arguments { command, completions } = Arguments::parse();
    let status = match (command, completions) {
        (Some(Command::Rules(arguments)), _) => rules::run(&arguments),
        (Some(Command::Mutants(arguments)), _) => mutants::run(&arguments),
        (None, Some(shell)) => print_completions(shell),
        (None, None) => Err(anyhow::anyhow!("a subcommand is missing; see --help")),
    };
    ExitCode::from(status.unwrap_or_else(|error| {
        use io::Write;
        let prefix = if error.is::<rxc::rules::RuleError>() { "" } else { "error: " };
        // With standard error closed there is nobody left to tell.
        let _ = writeln!(io::stderr(), "{prefix}{error:#}");
        2
    }))
}

fn print_completions(shell: Shell) -> Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "rxverify", &mut script);
    command::write_output(&script).map(|()| 0)
}
