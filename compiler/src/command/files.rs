//! What the command reads and writes.

use super::Failure;
use super::arguments::{Arguments, Form};
use crate::rules::{self, RuleSet};
use crate::{limits, source};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// The program to compile.
pub struct Input {
    pub name: String,
    pub text: String,
    pub is_ir: bool,
}

impl Input {
    pub fn read(arguments: &Arguments) -> Result<Input, Failure> {
        let path = arguments.file.as_deref().expect("clap requires it");
        let is_ir = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ir"));
        let limit = if is_ir { limits::MAX_IR_BYTES } else { limits::MAX_SOURCE_BYTES };
        let (name, text) = if path == "-" {
            ("<stdin>".into(), source::read_text(io::stdin(), limit))
        } else {
            (path.display().to_string(), source::read_file(path, limit))
        };
        let text = text.map_err(|error| Failure::usage(format!("cannot read {name}: {error}")))?;
        Ok(Input { name, text, is_ir })
    }
}

pub fn rule_set(arguments: &Arguments) -> Result<RuleSet, Failure> {
    let mut set = RuleSet::builtin();
    for path in &arguments.rules {
        let name = path.display().to_string();
        let text = source::read_file(path, rules::MAX_FILE_BYTES)
            .map_err(|error| Failure::usage(format!("cannot read {name}: {error}")))?;
        set.add_file(&name, &text)
            .map_err(|error| Failure { status: 2, message: format!("{error}\n") })?;
    }
    Ok(set)
}

/// Writes to standard output. A reader that has gone away is no error.
pub fn print(bytes: &[u8]) -> Result<(), Failure> {
    check_printed(io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()))
}

pub fn check_printed(result: io::Result<()>) -> Result<(), Failure> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::usage(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes the finished result where the arguments say.
pub fn deliver(arguments: &Arguments, bytes: &[u8]) -> Result<(), Failure> {
    let is_executable = arguments.form() == Form::Exe;
    let default = Path::new(if is_executable { "a.out" } else { "-" });
    let path = arguments.output.as_deref().unwrap_or(default);
    if path == "-" {
        return print(bytes);
    }
    let mut inputs = arguments.file.iter().chain(&arguments.rules);
    if let Ok(real) = path.canonicalize()
        && inputs.any(|input| input.canonicalize().is_ok_and(|input| input == real))
    {
        return Err(Failure::usage(format!("the output {} is also an input", path.display())));
    }
    write(path, bytes, is_executable)
        .map_err(|error| Failure::usage(format!("cannot write {}: {error}", path.display())))
}

fn write(path: &Path, bytes: &[u8], is_executable: bool) -> io::Result<()> {
    std::fs::write(path, bytes)?;
    let metadata = path.metadata()?;
    if is_executable && metadata.is_file() {
        let mode = metadata.permissions().mode();
        // Whoever may read it may run it.
        std::fs::set_permissions(path, PermissionsExt::from_mode(mode | (mode & 0o444) >> 2))?;
    }
    Ok(())
}
