//! Running a subject's assembly on our stand-in for REIMU.

#[cfg(test)]
mod tests;

use super::complaint::signature;
use crate::host::Scratch;
use crate::trial::{Answer, Kind, Symptom, Trial};
use rxemu::reimu::{Limits, Program, Stop};
use std::time::Duration;

/// The judge's limit for a file that a compiler emits.
pub(super) const MAX_FILE_BYTES: usize = 8 << 20;
/// Turns a time limit into one that does not depend on the machine.
const INSTRUCTIONS_PER_SECOND: f64 = 50e6;
const MAX_OUTPUT_BYTES: u64 = 16 << 20;

/// `names` are those of files in the scratch folder.
pub(super) fn link(names: &[String], trial: &Trial, scratch: &Scratch) -> Result<Program, Symptom> {
    let refused = |why: String| {
        let symptom = Symptom::new(Kind::BadAssembly, format!("REIMU refuses it\n{why}"));
        symptom.signed(signature(&why, &trial.source))
    };
    let read = |name: &String| {
        let text = rxc::source::read_file(&scratch.folder.join(name), MAX_FILE_BYTES);
        text.map_err(|error| refused(format!("{name}: {error}")))
    };
    let texts = names.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let files: Vec<(&str, &str)> =
        names.iter().zip(&texts).map(|(name, text)| (&**name, &**text)).collect();
    Program::link(&files).map_err(|refusal| refused(refusal.to_string()))
}

pub(super) fn run(program: &Program, input: &[u8], limit: Duration) -> Answer {
    let instructions = (limit.as_secs_f64() * INSTRUCTIONS_PER_SECOND) as u64;
    let run = program.run(input, Limits { instructions, output: MAX_OUTPUT_BYTES });
    let symptom = |stop| {
        let kind = if matches!(stop, Stop::Limit(_)) { Kind::Hang } else { Kind::Trap };
        Symptom::new(kind, format!("REIMU stops it\n{stop}"))
    };
    Answer { output: run.output, end: run.end.map(|code| code as u8).map_err(symptom) }
}
