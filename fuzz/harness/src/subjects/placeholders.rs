//! What the `{names}` in a subject's commands stand for.

use crate::host::{Scratch, quote};
use crate::trial::Trial;
use anyhow::Result;
use rxc::target::Target;
use rxgen::{Language, Rendering, Style};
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
        // A mistake has no typed tree, and is left for the compiler to refuse.
        text: |trial, target| match rendering(trial, target, Language::Rust) {
            Some(rendering) => rendering.text,
            None => rxgen::to_rust(&trial.source, trial.edition)
                .unwrap_or_else(|_| trial.source.clone()),
        },
    },
    Supplied {
        placeholder: "{c}",
        name: "program.c",
        text: |trial, target| {
            rendering(trial, target, Language::C)
                .map_or("#error this is no Rx program\n".into(), |it| it.text)
        },
    },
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

const LANGUAGES: [(&str, Language); 2] = [("{c}", Language::C), ("{rust}", Language::Rust)];

/// As the only choice, it stands for the Rx text itself as Rust, with its traits and its references.
pub(crate) const LITERAL: &str = "literal";

pub(crate) struct Rendered {
    pub text: String,
    pub choices: Vec<String>,
}

fn rendering(trial: &Trial, target: Target, language: Language) -> Option<Rendered> {
    let style = match &trial.choices {
        Some(choices) if *choices == [LITERAL] && language == Language::Rust => {
            let text = rxgen::to_rust(&trial.source, trial.edition).ok()?;
            return Some(Rendered { text, choices: choices.clone() });
        }
        Some(choices) => Style::Only(&trial.input, choices),
        None => Style::Free(&trial.input),
    };
    let program = rxc::analyze_as(&trial.source, trial.edition, target.xlen).ok()?;
    let Rendering { text, choices, .. } = rxgen::render(&program, language, style);
    Some(Rendered { text, choices })
}

impl super::Subject {
    /// `None` if it takes Rx.
    pub fn language(&self) -> Option<Language> {
        let takes = |name| self.check.iter().chain(&self.compile).any(|it| it.contains(name));
        LANGUAGES.into_iter().find(|it| takes(it.0)).map(|it| it.1)
    }

    /// What it is given for a trial, if that is not Rx.
    pub fn rendering(&self, trial: &Trial) -> Option<Rendered> {
        rendering(trial, self.target_for(trial), self.language()?)
    }
}

/// The program in each other language that one of the commands names, with the name of its file.
pub(super) fn rendered_files<'a>(
    commands: impl Iterator<Item = &'a String> + Clone,
    trial: &Trial,
    target: Target,
) -> Vec<(String, String)> {
    let is_wanted = |file: &&Supplied| {
        LANGUAGES.iter().any(|it| it.0 == file.placeholder)
            && commands.clone().any(|it| it.contains(file.placeholder))
    };
    SUPPLIED
        .iter()
        .filter(is_wanted)
        .map(|it| (it.name.to_owned(), (it.text)(trial, target)))
        .collect()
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
pub(super) fn substitute(command: &str, folder: &Path) -> String {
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
