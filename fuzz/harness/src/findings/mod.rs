//! A finding: its entry in the summary, and its folder.

mod filing;
mod known;

pub(crate) use filing::file;
pub(crate) use known::Known;

use crate::cases::Case;
use crate::draw::Recipe;
use crate::host::{quote, read_json, replace_folder};
use crate::pool::Setup;
use crate::syntax::Constructs;
use crate::trial::{Engine, Evidence, Failure, Kind, Listing, Trial, excerpt};
use anyhow::Result;
use rxc::Edition;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

const ANSWERS_FILE: &str = "answers.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub id: String,
    pub kind: Kind,
    pub culprit: String,
    /// How many programs showed it.
    pub count: u64,
    /// Relative to the campaign's folder.
    pub reduced: PathBuf,
    pub engine: Engine,
    pub detail: String,
    /// Whether `--known` lists it.
    pub known: bool,
    /// Since the start of the campaign.
    pub detect_seconds: f64,
    pub reduce_seconds: f64,
    /// Of the formatted program, without the line of settings.
    pub reduced_lines: usize,
    /// False if the time ran out first, or nothing could tell which candidates were valid.
    pub fully_reduced: bool,
    /// For a subject, what the reduced program contains.
    pub constructs: Option<Constructs>,
    pub command: String,
    /// The generator's settings for the first program, unless that was a probe or a known case.
    pub origin: Option<Recipe>,
}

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
    /// The same for the same kind and culprit in every run.
    pub fn id_of(failure: &Failure) -> String {
        stable_hash(&format!("{} {}", failure.kind(), failure.culprit))
    }

    pub fn folder_of(id: &str) -> PathBuf {
        Path::new("findings").join(id)
    }

    /// Points the command at a copy of the finding's folder under `out`.
    pub fn move_to(&mut self, out: &Path) {
        let mut words = shlex::split(&self.command).unwrap_or_default();
        if let Some(case) = words.get_mut(2) {
            *case = out.join(&self.reduced).to_string_lossy().into_owned();
        }
        self.command = words.iter().map(quote).collect::<Vec<_>>().join(" ");
    }

    pub fn answers(folder: &Path) -> Result<Vec<ShownAnswer>> {
        read_json(&folder.join(ANSWERS_FILE))
    }

    /// Fills the finding's folder under `out`, which appears whole or not at all.
    pub fn write_folder(
        &self,
        out: &Path,
        original: &Trial,
        reduced: &Trial,
        evidence: &Evidence,
    ) -> Result<()> {
        replace_folder(&out.join(Finding::folder_of(&self.id)), |draft| {
            Case::from(original).save(&draft.join("original.rx"))?;
            Case::from(reduced).save(&draft.join("reduced.rx"))?;
            fs::write(
                draft.join(ANSWERS_FILE),
                serde_json::to_string_pretty(&show(evidence, reduced.edition))?,
            )?;
            for (stem, listing) in [("before", &evidence.before), ("after", &evidence.after)] {
                match listing {
                    Some(Listing::Ir(text)) => fs::write(draft.join(format!("{stem}.ir")), text)?,
                    Some(Listing::Assembly(text)) => {
                        fs::write(draft.join(format!("{stem}.s")), text)?
                    }
                    None => {}
                }
            }
            let Finding { kind, culprit, engine, detail, command, .. } = self;
            let note = format!("{kind} in {culprit}\n{engine}: {detail}\n\n{command}\n");
            Ok(fs::write(draft.join("README.txt"), note)?)
        })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Finding { id, kind, culprit, count, reduced_lines, .. } = self;
        let status = if self.known { "known" } else { "new" };
        write!(f, "{status} {id}: {kind} in {culprit}, seen {count}×; ")?;
        write!(f, "{reduced_lines} lines in {}", self.reduced.display())
    }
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

/// The command that shows a failure of `engine` again on `case`.
pub(crate) fn replay_command(case: &Path, engine: Engine, setup: &Setup) -> String {
    let mut command = format!("rxfuzz replay {}", quote(case));
    for (path, _) in &setup.rules {
        command += &format!(" --rules {}", quote(path));
    }
    if let Some(subject) = &setup.subject {
        command += &format!(" --subject {}", quote(&subject.path));
    }
    command += match engine {
        Engine::Rustc => " --with rustc",
        Engine::Qemu => " --with qemu",
        Engine::As => " --with as",
        Engine::Llvm => " --with llvm",
        _ => "",
    };
    command
}

/// FNV-1a in hexadecimal, which unlike the library's hashers is the same in every version.
pub(crate) fn stable_hash(text: &str) -> String {
    let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    format!("{:08x}", text.bytes().fold(0x811c_9dc5, step))
}
