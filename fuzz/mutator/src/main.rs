//! Measures what the fuzzer catches of faults that nobody chose. `ci/planted/mutants` drives it.

mod commands;
mod hunt;
mod plant;
mod sites;
mod table;

use anyhow::Result;
use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;

/// Mutates the optimizer and the back end, and has campaigns hunt the mutants.
#[derive(Parser)]
enum Command {
    /// Puts every mutant into a copy of the repository, behind a switch
    Plant { tree: PathBuf },
    /// Hunts a sample of them, and sorts those that survive
    Hunt(hunt::Arguments),
}

fn main() -> ExitCode {
    let result: Result<bool> = match Command::parse() {
        Command::Plant { tree } => {
            plant::plant(&tree).map(|count| eprintln!("{count} mutants")).map(|()| true)
        }
        Command::Hunt(arguments) => hunt::hunt(&arguments),
    };
    ExitCode::from(result.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            2
        },
        |is_well| u8::from(!is_well),
    ))
}
