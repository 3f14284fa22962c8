//! The `rxemu` command.

use anyhow::anyhow;
use clap::{CommandFactory, Parser};
use rxemu::{Executable, Fault, Isa, Options, Stats, Streams, Trap};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  rxemu a.out < input.txt
  rxemu a.out --isa rv32im --limit 1000000 --stats

Exit status: the program's own; 125 after a fault or a limit; 2 if the file cannot be run.";

/// Runs a static RISC-V Linux executable, strictly.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Arguments {
    /// The executable
    #[arg(required_unless_present = "completions")]
    exe: Option<PathBuf>,
    /// Reject instructions outside this ISA [default: every extension, at the file's width]
    #[arg(long)]
    isa: Option<Isa>,
    /// Stop after this many instructions
    #[arg(long, value_name = "INSTRUCTIONS")]
    limit: Option<u64>,
    /// Stop after this much output
    #[arg(long, value_name = "BYTES")]
    output_limit: Option<u64>,
    /// Print the number of instructions and cycles on standard error
    #[arg(long)]
    stats: bool,
    /// Print a completion script for this shell
    #[arg(long, value_name = "SHELL", exclusive = true)]
    completions: Option<clap_complete::Shell>,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let status = match (&arguments.exe, arguments.completions) {
        (Some(exe), _) => emulate(exe, &arguments),
        (None, Some(shell)) => print_completions(shell),
        (None, None) => unreachable!("clap requires one of them"),
    };
    ExitCode::from(status.unwrap_or_else(|error| {
        report(&format!("rxemu: {error}"));
        2
    }))
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "rxemu", &mut script);
    match io::stdout().write_all(&script) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(0),
    }
}

fn emulate(exe: &Path, arguments: &Arguments) -> anyhow::Result<u8> {
    let path = exe.display();
    let bytes = std::fs::read(exe).map_err(|error| anyhow!("{path}: {error}"))?;
    let executable =
        Executable::parse(&bytes, arguments.isa).map_err(|error| anyhow!("{path}: {error}"))?;
    let options = Options {
        instructions: arguments.limit.unwrap_or(u64::MAX),
        output: arguments.output_limit.unwrap_or(u64::MAX),
        stats: arguments.stats,
        ..Options::default()
    };
    let streams =
        Streams { input: &mut io::stdin(), output: &mut io::stdout(), errors: &mut io::stderr() };
    let run = executable.run(streams, options);
    if let Some(Stats { total, program }) = run.stats {
        report(&format!("instructions: {}\ncycles: {}", total.instructions, total.cycles));
        report(&format!(
            "without start-up and I/O: {} instructions, {} cycles",
            program.instructions, program.cycles
        ));
    }
    Ok(match run.end {
        Ok(code) => code,
        Err(Trap { fault: Fault::Stream(io::ErrorKind::BrokenPipe), .. }) => 0,
        Err(trap) => {
            report(&format!("rxemu: {trap}"));
            125
        }
    })
}

/// Unlike `eprintln!`, this does not panic when standard error is closed.
fn report(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}
