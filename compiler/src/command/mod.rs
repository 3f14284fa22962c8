//! The `rxc` command.

mod arguments;
mod files;
mod live_output;
mod stages;
mod watch;

use crate::opt::Pass;
use arguments::Arguments;
use clap::CommandFactory;
use std::io::Write;
use std::process::ExitCode;

/// Why the command ends early: its exit status, and the text for standard error.
struct Failure {
    status: u8,
    message: String,
}

impl Failure {
    fn new(status: u8, cause: impl std::fmt::Display) -> Failure {
        Failure { status, message: format!("error: {cause}\n") }
    }

    fn rejected(cause: impl std::fmt::Display) -> Failure {
        Failure::new(1, cause)
    }

    fn usage(cause: impl std::fmt::Display) -> Failure {
        Failure::new(2, cause)
    }
}

/// The whole `rxc` command. `--passes` and `--insert` also know these passes from outside the
/// compiler.
pub fn main_with_passes(passes: &[Pass]) -> ExitCode {
    let arguments = Arguments::of_process();
    let ending = crate::limits::with_large_stack(|| carry_out(&arguments, passes))
        .unwrap_or_else(|error| Err(Failure::usage(format!("no room for the stack: {error}"))));
    ExitCode::from(ending.unwrap_or_else(|failure| {
        report(&failure.message);
        failure.status
    }))
}

fn carry_out(arguments: &Arguments, own: &[Pass]) -> Result<u8, Failure> {
    if let Some(shell) = arguments.completions {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Arguments::command(), "rxc", &mut script);
        return files::print(&script).map(|()| 0);
    }
    let pipeline = arguments.pipeline(own)?;
    if arguments.print_passes {
        return files::print(format!("{pipeline}\n").as_bytes()).map(|()| 0);
    }
    stages::run(arguments, pipeline, &files::Input::read(arguments)?)
}

/// Unlike `eprint!`, this does not panic when standard error is closed.
fn report(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}
