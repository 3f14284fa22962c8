//! The files of a finding. Whatever else a user keeps in its folder stays there.

use super::Finding;
use crate::cases::Case;
use crate::host::{Files, read_json};
use crate::trial::{Engine, Evidence, Listing, Trial, excerpt};
use anyhow::{Context, Result};
use rxc::Edition;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::Path;

const ANSWERS_FILE: &str = "answers.json";
const NAMES: [&str; 15] = [
    "README.txt",
    ANSWERS_FILE,
    "original.rx",
    "original.in",
    "original.out",
    "reduced.rx",
    "program.c",
    "program.rs",
    "report.txt",
    "reduced.in",
    "reduced.out",
    "before.ir",
    "after.ir",
    "before.s",
    "after.s",
];

/// An engine's answer, as text.
#[derive(Serialize, Deserialize)]
pub(crate) struct ShownAnswer {
    pub engine: String,
    pub output: String,
    pub end: String,
    /// Whether it is that of the reference interpreter.
    pub agrees: bool,
}

impl Finding {
    pub fn answers(&self, out: &Path) -> Result<Vec<ShownAnswer>> {
        read_json(&out.join(Finding::folder_of(&self.id)).join(ANSWERS_FILE))
    }

    pub fn original(&self, out: &Path) -> Result<Case> {
        Case::load(&out.join(Finding::folder_of(&self.id)).join("original.rx"), Edition::default())
    }

    /// Fills the finding's folder under `out`.
    pub fn write_folder(
        &self,
        out: &Path,
        original: &Trial,
        (reduced, exhibits): (&Trial, Vec<(String, String)>),
        evidence: &Evidence,
    ) -> Result<()> {
        let folder = out.join(Finding::folder_of(&self.id));
        let mut files = Case::from(original).files(&folder.join("original.rx"));
        files.append(Case::from(reduced).files(&folder.join("reduced.rx")));
        exhibits.into_iter().for_each(|(name, text)| files.add(folder.join(name), text));
        let answers = serde_json::to_string_pretty(&show(evidence, reduced.edition))?;
        files.add(folder.join(ANSWERS_FILE), answers);
        for (stem, listing) in [("before", &evidence.before), ("after", &evidence.after)] {
            let (extension, text) = match listing {
                Some(Listing::Ir(text)) => ("ir", text),
                Some(Listing::Assembly(text)) => ("s", text),
                None => continue,
            };
            files.add(folder.join(stem).with_extension(extension), text.as_str());
        }
        let Finding { kind, culprit, engine, detail, command, .. } = self;
        let rate: String = self.marks.rate.iter().map(|rate| format!("{rate}\n")).collect();
        let note = format!("{kind} in {culprit}\n{engine}: {detail}\n{rate}\n{command}\n");
        files.add(folder.join("README.txt"), note);
        replace(&folder, &files)
    }

    /// Copies its files from one campaign's or report's folder to another.
    pub fn copy_folder(&self, from: &Path, to: &Path) -> Result<()> {
        let [from, to] = [from, to].map(|out| out.join(Finding::folder_of(&self.id)));
        let mut files = Files::default();
        for entry in fs::read_dir(&from).with_context(|| from.display().to_string())? {
            let entry = entry?;
            let (name, copy) = (entry.file_name(), to.join(entry.file_name()));
            if entry.file_type()?.is_file()
                && (NAMES.iter().any(|it| name == *it) || !copy.exists())
            {
                files.add(copy, fs::read(entry.path())?);
            }
        }
        replace(&to, &files)
    }

    pub fn remove_folder(&self, out: &Path) -> Result<()> {
        let folder = out.join(Finding::folder_of(&self.id));
        replace(&folder, &Files::default())?;
        // This fails if a user's file is left.
        let _ = fs::remove_dir(folder);
        Ok(())
    }
}

fn replace(folder: &Path, files: &Files) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    files.replace_atomically()?;
    let paths = NAMES.iter().map(|name| folder.join(name));
    Ok(paths.filter(|it| it.exists() && !files.has(it)).try_for_each(fs::remove_file)?)
}

fn show(evidence: &Evidence, edition: Edition) -> Vec<ShownAnswer> {
    let reference = evidence.answers.iter().find(|(engine, _)| *engine == Engine::Reference);

    let shown = evidence.answers.iter().map(|(engine, answer)| ShownAnswer {
        engine: engine.to_string(),
        output: excerpt(&answer.output, 4000),
        end: match &answer.end {
            Ok(code) => format!("exit {code}"),
            Err(symptom) => format!("{}: {}", symptom.kind, symptom.detail),
        },
        agrees: reference.is_some_and(|(_, truth)| engine.compare(answer, truth, edition).is_ok()),
    });
    shown.collect()
}
