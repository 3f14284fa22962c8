//! Runs RV32IM assembly as REIMU, the simulator of the 2026 judge, would.
//!
//! Without a `reimu` on the path, GNU binutils link the assembly with a stand-in for REIMU's C
//! library, and our emulator runs the result.

mod dialect;
#[cfg(test)]
mod tests;

use crate::host::{Scratch, is_installed};
use crate::references::{AS, LD};
use crate::trial::{Answer, Engine, Kind, Symptom};
use anyhow::{Result, ensure};
use rxemu::{Executable, Options};
use std::time::Duration;

const LIBC: &str = include_str!("libc.s");
const NAMES: [&str; 2] = ["program", "runtime"];
const LINK_TIMEOUT: Duration = Duration::from_secs(120);

/// Turns a time limit into one that does not depend on the machine.
const INSTRUCTIONS_PER_SECOND: f64 = 50e6;
const MAX_OUTPUT_BYTES: u64 = 16 << 20;

pub(super) fn require_tools() -> Result<()> {
    ensure!(is_installed("make"), "reading it needs `make`: install the Debian package make");
    if is_installed("reimu") { Ok(()) } else { crate::references::require_tools(&[Engine::As]) }
}

/// `files` are the text of a program and that of its runtime.
pub(super) fn run(
    files: [&str; 2],
    input: &[u8],
    limit: Duration,
    scratch: &Scratch,
) -> Result<Answer> {
    if !is_installed("reimu") {
        return emulate(files, input, limit, scratch);
    }
    NAMES
        .iter()
        .zip(files)
        .try_for_each(|(name, text)| scratch.write(&format!("{name}.s"), text))?;
    scratch.write("input", input)?;
    let script = "reimu --memory=256M --stack=1M -f=program.s,runtime.s -i=input -o=output >&2 \
        && cat output";
    let finished = scratch.run(script, &scratch.folder, b"", limit)?;
    let failure = Symptom::new(Kind::Trap, finished.describe("reimu"));
    let answer = finished.into_answer(0);
    Ok(if matches!(answer.end, Ok(1..)) { failure.into() } else { answer })
}

fn emulate(files: [&str; 2], input: &[u8], limit: Duration, scratch: &Scratch) -> Result<Answer> {
    let elf = match link(files, scratch)? {
        Ok(elf) => elf,
        Err(symptom) => return Ok(symptom.into()),
    };
    let instructions = (limit.as_secs_f64() * INSTRUCTIONS_PER_SECOND) as u64;
    let options = Options { instructions, output: MAX_OUTPUT_BYTES, ..Options::default() };
    let (run, output) = match Executable::parse(&elf, "rv32im".parse().ok()) {
        Ok(executable) => executable.run_captured(input, options),
        Err(error) => return Ok(Symptom::new(Kind::BadAssembly, error).into()),
    };
    Ok(Answer { output, end: run.end.map_err(Symptom::from) })
}

fn link(files: [&str; 2], scratch: &Scratch) -> Result<Result<Vec<u8>, Symptom>> {
    let bad = |detail: String| Symptom::new(Kind::BadAssembly, detail);
    let mut skipped = Vec::new();
    for (name, text) in NAMES.iter().zip(files) {
        match dialect::read(text) {
            Ok(reading) => {
                scratch.write(&format!("{name}.s"), reading.text)?;
                skipped.extend(reading.skipped);
            }
            Err(form) => return Ok(Err(bad(format!("REIMU does not take {form}")).signed(form))),
        }
    }
    scratch.write("libc.s", LIBC)?;
    let script = format!(
        "for name in program runtime libc; do \
            {AS} -march=rv32im -mabi=ilp32 $name.s -o $name.o || exit; done; \
         {LD} -m elf32lriscv --no-relax program.o runtime.o libc.o -o program"
    );
    let built = scratch.run(&script, &scratch.folder, b"", LINK_TIMEOUT)?;
    if built.succeeded() {
        return Ok(Ok(std::fs::read(scratch.folder.join("program"))?));
    }
    skipped.sort();
    skipped.dedup();
    let note = if skipped.is_empty() {
        String::new()
    } else {
        format!("\nREIMU skips {}", skipped.join(" "))
    };
    Ok(Err(bad(built.describe("linking") + &note)))
}
