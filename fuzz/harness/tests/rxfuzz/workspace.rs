//! A temporary folder to run `rxfuzz` in.

use serde_json::Value;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

/// A rule that is wrong for negative dividends.
pub const SDIV_POW2: &str = "rule sdiv_pow2: sdiv(x, C) => ashr(x, ctz(C)) if eq(popcnt(C), 1)\n";

pub struct Workspace(TempDir);

/// What a command printed.
pub struct Printed {
    pub results: String,
    pub notes: String,
}

impl Workspace {
    pub fn new() -> Workspace {
        Workspace(TempDir::with_prefix("caf\u{e9} ").unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Writes a shell script to `bin/`, and returns a `PATH` on which that comes first.
    pub fn install(&self, name: &str, script: &str) -> String {
        let file = format!("bin/{name}");
        self.write(&file, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(self.path(&file), PermissionsExt::from_mode(0o755)).unwrap();
        format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap())
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn summary(&self, out: &str) -> Value {
        serde_json::from_str(&self.read(&format!("{out}/summary.json"))).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rxfuzz"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        command
    }

    /// Runs `rxfuzz`, which must end with `status`.
    #[track_caller]
    pub fn rxfuzz(&self, arguments: &str, status: i32) -> Printed {
        finish(&mut self.command(arguments), status)
    }
}

#[track_caller]
pub fn finish(command: &mut Command, status: i32) -> Printed {
    let output = command.output().unwrap();
    let [results, notes] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{results}\n{notes}");
    Printed { results, notes }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}
