//! Reads the command line and runs a subcommand.

use super::code_mutants::Level;
use super::programs::Rejected;
use super::{code_mutants, compile, equiv, mutants, pass, rules};
use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use rxc::opt::Pass;
use std::io;
use std::process::ExitCode;

const AFTER_HELP: &str = "\
Examples:
  rxverify rules                  prove the built-in rules and transfer functions
  rxverify rules mine.rules       prove your own
  rxverify equiv old.rx new.rx    prove that each function of new.rx refines that of old.rx
  rxverify pass licm corpus/bench prove what a pass does to these programs
  rxverify compile -O2 a.rx       prove one compilation down to its bytes
  rxverify mutants --count 1000   check that z3 proves no rule that is known to be wrong

Exit status: 0 all proved; 1 something refuted, or a program rejected; 2 wrong usage or an unreadable file;
3 nothing refuted, but not everything proved.";

/// Proves the rules and passes of the Rx compiler with z3.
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
    Equiv(equiv::Arguments),
    Pass(pass::Arguments),
    Compile(compile::Arguments),
    Runtime(compile::RuntimeArguments),
    Mutants(mutants::Arguments),
    /// Spoil the work of passes until the interpreter sees it, and check that the validator proves none
    IrMutants(code_mutants::Arguments),
    /// Spoil programs until the reference interpreter sees it, and check that the validator proves none
    SourceMutants(code_mutants::Arguments),
    /// Spoil executables until the emulator sees it, and check that the validator proves none
    ExeMutants(code_mutants::Arguments),
}

/// The whole `rxverify` command. `rxverify pass` also knows these passes from outside the compiler.
pub fn main_with_passes(passes: &[Pass]) -> ExitCode {
    // As for rxc. An optional value would swallow the file in `-O file.rx`.
    let spelled_out = |word: std::ffi::OsString| if word == "-O" { "-O2".into() } else { word };
    let Arguments { command, completions } =
        Arguments::parse_from(std::env::args_os().map(spelled_out));
    let run = || match (command, completions) {
        (Some(Command::Equiv(arguments)), _) => equiv::run(&arguments),
        (Some(Command::Pass(arguments)), _) => pass::run(&arguments, passes),
        (Some(Command::IrMutants(arguments)), _) => code_mutants::run(&arguments, Level::Ir),
        (Some(Command::SourceMutants(arguments)), _) => {
            code_mutants::run(&arguments, Level::Source)
        }
        (Some(Command::ExeMutants(arguments)), _) => {
            code_mutants::run(&arguments, Level::Executable)
        }
        (Some(Command::Compile(arguments)), _) => compile::run(&arguments),
        (Some(Command::Runtime(arguments)), _) => compile::run_runtime(&arguments),
        (Some(Command::Rules(arguments)), _) => rules::run(&arguments),
        (Some(Command::Mutants(arguments)), _) => mutants::run(&arguments),
        (None, Some(shell)) => print_completions(shell),
        (None, None) => Err(anyhow::anyhow!("a subcommand is missing; see --help")),
    };
    let status = rxc::limits::with_large_stack(run).unwrap_or_else(|error| Err(error.into()));
    ExitCode::from(status.unwrap_or_else(|error| {
        use io::Write;
        let is_rejected = error.is::<Rejected>();
        let prefix =
            if is_rejected || error.is::<rxc::rules::RuleError>() { "" } else { "error: " };
        // With standard error closed there is nobody left to tell.
        let _ = writeln!(io::stderr(), "{prefix}{error:#}");
        if is_rejected { 1 } else { 2 }
    }))
}

fn print_completions(shell: Shell) -> Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "rxverify", &mut script);
    super::write_output(&script).map(|()| 0)
}
