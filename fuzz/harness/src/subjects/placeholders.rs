//! What the `{names}` in a subject's commands stand for.

use crate::host::{Scratch, quote};
use crate::trial::Trial;
use anyhow::Result;
use rxc::target::Target;
use std::ffi::OsStr;
use std::path::Path;

/// A file that is written only for a command that names it.
struct Supplied {
    placeholder: &'static str,
    name: &'static str,
    text: fn(&Trial, Target) -> String,
}

const SUPPLIED: [Supplied; 5] = [
    Supplied { placeholder: "{src}", name: "program.rx", text: |trial, _| trial.source.clone() },
    Supplied {
        placeholder: "{rust}",
        name: "program.rs",
        // What does not parse as Rx is left for rustc to refuse.
        text: |trial, _| {
            rxgen::to_rust(&trial.source, trial.edition).unwrap_or_else(|_| trial.source.clone())
        },
    },
    Supplied { placeholder: "{c}", name: "program.c", text: in_c },
    Supplied {
        placeholder: "{runtime.s}",
        name: "supplied-runtime.s",
        text: |_, target| rxc::riscv::runtime_assembly(target),
    },
    Supplied {
        placeholder: "{runtime.ll}",
        name: "supplied-runtime.ll",
        text: |_, _| rxc::llvm::RUNTIME.into(),
    },
];

fn in_c(trial: &Trial, target: Target) -> String {
    match rxc::analyze_as(&trial.source, trial.edition, target.xlen) {
        Ok(program) => rxgen::to_c(&program, Some(&trial.input)),
        Err(_) => "#error this is no Rx program\n".to_owned(),
    }
}

impl super::Subject {
    /// The C that it is given for a trial, if it takes C.
    pub fn c_form(&self, trial: &Trial) -> Option<String> {
        let mut commands = self.check.iter().chain(&self.compile);
        commands.any(|it| it.contains("{c}")).then(|| in_c(trial, self.target_for(trial)))
    }
}

pub(super) fn is_supplied(name: &OsStr) -> bool {
    SUPPLIED.iter().any(|file| name == file.name)
}

/// Writes the files that `command` names, and returns it as a script.
pub(super) fn fill_in(
    command: &str,
    trial: &Trial,
    target: Target,
    scratch: &Scratch,
) -> Result<String> {
    for file in SUPPLIED.iter().filter(|file| command.contains(file.placeholder)) {
        scratch.write(file.name, (file.text)(trial, target))?;
    }
    Ok(substitute(command, &scratch.folder))
}

/// In one pass, so that a path that looks like a placeholder stays as it is.
fn substitute(command: &str, folder: &Path) -> String {
    let mut values = vec![("{exe}", folder.join("program")), ("{tmp}", folder.to_owned())];
    values.extend(SUPPLIED.map(|file| (file.placeholder, folder.join(file.name))));
    let (mut script, mut rest) = (String::new(), command);
    while let Some(next) = rest.chars().next() {
        match values.iter().find(|(placeholder, _)| rest.starts_with(placeholder)) {
            Some((placeholder, path)) => {
                script += &quote(path);
                rest = &rest[placeholder.len()..];
            }
            None => {
                script.push(next);
                rest = &rest[next.len_utf8()..];
            }
        }
    }
    script
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_become_single_words() {
        let script = substitute("cc {src} > {tmp}/a.s; echo ${HOME}", Path::new("/a b/{exe}"));
        assert_eq!(script, "cc '/a b/{exe}/program.rx' > '/a b/{exe}'/a.s; echo ${HOME}");
    }
}
