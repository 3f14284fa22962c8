//! Fuzzes the stand-in for REIMU against REIMU itself. `ci/against-reimu` runs it.

mod mutants;
mod originals;

use anyhow::{Context, Result};
use clap::Parser;
use originals::Original;
use rxemu::reimu::{Limits, Program};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

const INSTRUCTIONS: u64 = 2_000_000;

/// Runs assembly from rxc, clang and gcc, and mutants of it, on REIMU and on our stand-in. Verdict,
/// output, exit code and cycles must agree; the status is 1 if they do not.
#[derive(Parser)]
#[command(bin_name = "ci/against-reimu")]
struct Arguments {
    /// REIMU's executable
    reimu: PathBuf,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The number of rounds, each of four programs
    #[arg(long, default_value_t = 25)]
    count: u32,
    /// The number of mutants of each program
    #[arg(long, default_value_t = 20)]
    mutants: u32,
    /// The folder for programs that differ
    #[arg(long, default_value = "target/against-reimu")]
    out: PathBuf,
}

/// The output, the exit code and the cycles, or `None` if the program is refused or stopped.
type Answer = Option<(Vec<u8>, u64, u64)>;

fn main() -> Result<ExitCode> {
    let Arguments { reimu, seed, count, mutants, out } = Arguments::parse();
    let reimu = reimu.canonicalize().with_context(|| reimu.display().to_string())?;
    fastrand::seed(seed);
    let (scratch, mut tally) = (tempfile::tempdir()?, BTreeMap::new());
    let mut differences = 0;
    for original in originals::all(scratch.path(), seed, count)? {
        for number in 0..=mutants {
            let program = match number {
                0 => original.clone(),
                _ => Original {
                    maker: "mutants",
                    assembly: mutants::of(&original.assembly),
                    ..original.clone()
                },
            };
            let verdict = match theirs(&reimu, &program, scratch.path())? {
                right if right != ours(&program) => {
                    differences += 1;
                    write(&program, &out.join(format!("{seed}-{differences}")))?;
                    "DIFFER"
                }
                Some(_) => "both run",
                None => "both fail",
            };
            *tally.entry((program.maker, verdict)).or_insert(0) += 1;
        }
    }
    for ((maker, verdict), count) in tally {
        println!("{maker:8}{verdict:10}{count:6}");
    }
    Ok(ExitCode::from(u8::from(differences > 0)))
}

fn write(program: &Original, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join("a.s"), &program.assembly)?;
    fs::write(folder.join("runtime.s"), program.runtime)?;
    Ok(fs::write(folder.join("input"), &program.input)?)
}

fn theirs(reimu: &Path, program: &Original, folder: &Path) -> Result<Answer> {
    write(program, folder)?;
    let ran = Command::new(reimu)
        .args(["--memory=256M", "--stack=1M", "-f=a.s,runtime.s", "-o=output"])
        .arg(format!("--time={INSTRUCTIONS}"))
        .current_dir(folder)
        .stdin(File::open(folder.join("input"))?)
        .output()?;
    if !ran.status.success() {
        return Ok(None);
    }
    let told = String::from_utf8_lossy(&ran.stderr);
    let figure = |name: &str| {
        let digits = told.split_once(name)?.1.split(|c: char| !c.is_ascii_digit()).next()?;
        digits.parse().ok()
    };
    let figures = figure("Exit code: ").zip(figure("Total cycles: "));
    let (code, cycles) = figures.with_context(|| format!("REIMU gave no figures:\n{told}"))?;
    Ok(Some((fs::read(folder.join("output"))?, code, cycles)))
}

fn ours(program: &Original) -> Answer {
    let linked = Program::link(&[("a.s", &program.assembly), ("runtime.s", program.runtime)]);
    // Ours counts the work of the C library too.
    let limits = Limits { instructions: 50 * INSTRUCTIONS, ..Limits::default() };
    let run = linked.ok()?.run(program.input.as_bytes(), limits);
    Some((run.output, run.end.ok()?.into(), run.cycles))
}
