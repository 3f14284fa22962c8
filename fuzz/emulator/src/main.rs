//! The `rxemu` command.

use anyhow::anyhow;
use clap::{CommandFactory, Parser};
use rxemu::reimu::{Limits, Program};
use rxemu::{Executable, Fault, Isa, Options, Stats, Streams, Trap};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  rxemu a.out < input.txt
  rxemu a.out --isa rv32im --limit 1000000 --stats
  rxemu --reimu program.s,runtime.s --stats < input.txt

Exit status: the program's own; 125 after a fault or a limit; 2 if the file cannot be run.";

/// Runs a static RISC-V Linux executable, strictly.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Arguments {
    /// The executable
    #[arg(required_unless_present_any = ["completions", "reimu"])]
    exe: Option<PathBuf>,
    /// Run these files of assembly as REIMU, the course's simulator, would. The status is then 0
    /// whatever `main` returns
    #[arg(long, value_name = "FILES", value_delimiter = ',', conflicts_with_all = ["exe", "isa"])]
    reimu: Vec<PathBuf>,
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
        (None, None) => simulate(&arguments),
    };
    ExitCode::from(status.unwrap_or_else(|error| {
        report(&format!("rxemu: {error}"));
        2
    }))
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "rxemu", &mut script);
    print(&script).map(|()| 0)
}

/// A reader that has left is no error.
fn print(bytes: &[u8]) -> anyhow::Result<()> {
    match io::stdout().write_all(bytes) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn simulate(arguments: &Arguments) -> anyhow::Result<u8> {
    let mut files = Vec::new();
    for path in &arguments.reimu {
        let name = path.display().to_string();
        let bytes = std::fs::read(path).map_err(|error| anyhow!("{name}: {error}"))?;
        files.push((name, String::from_utf8_lossy(&bytes).into_owned()));
    }
    let files: Vec<(&str, &str)> = files.iter().map(|(name, text)| (&**name, &**text)).collect();
    let (program, mut input) = (Program::link(&files)?, Vec::new());
    io::stdin().read_to_end(&mut input)?;
    let [instructions, output] =
        [arguments.limit, arguments.output_limit].map(|limit| limit.unwrap_or(u64::MAX));
    let run = program.run(&input, Limits { instructions, output });
    print(&run.output)?;
    match run.end {
        Ok(code) if arguments.stats => {
            report(&format!("Exit code: {code}\nTotal cycles: {}", run.cycles))
        }
        Ok(_) => {}
        Err(stop) => {
            report(&format!("rxemu: {stop}"));
            return Ok(125);
        }
    }
    Ok(0)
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
