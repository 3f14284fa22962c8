//! `rxverify mutants`.

use super::{Effort, create_folder, rules_to_check, work_through, write_file};
use crate::Verdict;
use crate::rules::{Mutant, wrong_mutants};
use anyhow::{Result, ensure};
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;

const AFTER_HELP: &str = "\
Examples:
  rxverify mutants --count 1000
  rxverify mutants --count 100 --simplifications --out wrong   # files for `rxfuzz run --rules`

Exit status: 0 z3 refuted every mutant; 1 it proved one, which is a bug in the prover;
3 it proved none, but ran out of time on some.";

/// Change rules until evaluation shows them wrong, and check that z3 alone proves none
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Arguments {
    /// Rule files [default: the built-in rules]
    files: Vec<PathBuf>,
    /// How many wrong mutants to make, if there are as many
    #[arg(long, default_value_t = 1000, value_name = "N")]
    count: usize,
    /// Decides which mutants are made
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Leave selection rules out
    #[arg(long)]
    simplifications: bool,
    /// Write each mutant that z3 refutes to DIR/NAME.rules
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    effort: Effort,
}

#[derive(Serialize)]
struct Trial {
    name: String,
    verdict: Verdict,
    change: String,
    text: String,
    selection: bool,
}

#[derive(Serialize)]
struct Trials {
    results: Vec<Trial>,
}

impl Trials {
    fn count(&self, verdict: Verdict) -> usize {
        self.results.iter().filter(|trial| trial.verdict == verdict).count()
    }
}

impl fmt::Display for Trials {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for trial in self.results.iter().filter(|trial| trial.verdict != Verdict::Refuted) {
            writeln!(
                f,
                "{:8} {} ({})\n  | {}",
                trial.verdict, trial.name, trial.change, trial.text
            )?;
        }
        let selections = self.results.iter().filter(|trial| trial.selection).count();
        write!(f, "{} wrong mutants, {selections} of selection rules; ", self.results.len())?;
        let verdicts = [Verdict::Refuted, Verdict::Unknown, Verdict::Proved];
        writeln!(
            f,
            "z3 alone: {}",
            verdicts.map(|it| format!("{} {it}", self.count(it))).join(", ")
        )
    }
}

pub(super) fn run(arguments: &Arguments) -> Result<u8> {
    let set = rules_to_check(&arguments.files)?;
    let originals = set.iter().filter(|rule| !(arguments.simplifications && rule.is_selection()));
    let mutants: Vec<Mutant> =
        wrong_mutants(originals, arguments.seed).take(arguments.count).collect();
    ensure!(!mutants.is_empty(), "no wrong mutant was made, so there is nothing to check");
    arguments.out.as_deref().map(create_folder).transpose()?;
    arguments.effort.start_threads()?;
    let trial = |mutant: Mutant| Trial {
        verdict: mutant.solver_verdict(arguments.effort.timeout),
        selection: mutant.rule.is_selection(),
        name: mutant.rule.name,
        change: mutant.change,
        text: mutant.rule.text,
    };
    let trials = Trials { results: work_through(mutants, trial) };
    arguments.effort.print(&trials)?;
    if let Some(folder) = &arguments.out {
        for trial in trials.results.iter().filter(|trial| trial.verdict == Verdict::Refuted) {
            let text = format!("# Wrong on purpose: {}.\n{}\n", trial.change, trial.text);
            write_file(&folder.join(format!("{}.rules", trial.name)), &text)?;
        }
    }
    Ok(match (trials.count(Verdict::Proved), trials.count(Verdict::Unknown)) {
        (0, 0) => 0,
        (0, _) => 3,
        _ => 1,
    })
}
