//! The hunt. Time is counted in programs, at the rate of the compiler without a mutant, so a busy
//! machine changes nothing.
//!
//! Most mutants are caught at once or never. So each gets a short campaign, and the survivors share
//! long ones. One that fails there gets its whole time alone.

use crate::commands::Commands;
use crate::plant::{self, Mutant};
use crate::table::{Fate, Table};
use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Each edition with its share of the time.
const EDITIONS: [(&str, f64); 2] = [("2025", 0.85), ("2026", 0.15)];
const SHORT_SECONDS: f64 = 0.7;
/// How many programs are compiled at a time in search of a change.
const STRETCH: u64 = 250;

#[derive(clap::Args)]
pub struct Arguments {
    /// The copy that `plant` has changed
    tree: PathBuf,
    /// The folder of the commands that were built from it
    commands: PathBuf,
    /// How many mutants to draw
    #[arg(long, default_value_t = 500)]
    count: usize,
    /// Decides the mutants and the programs
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Hunt only those of the sample that lie in this half
    #[arg(long, value_parser = ["tuning", "held-out"])]
    half: Option<String>,
    /// Draw only from the ids that start this file's lines, which are known to be harmful
    #[arg(long, value_name = "FILE")]
    among: Option<PathBuf>,
    /// The CPU time in which a mutant must be caught
    #[arg(long, default_value_t = 10.0)]
    seconds: f64,
    /// That of a long campaign
    #[arg(long, default_value_t = 60.0)]
    long: f64,
    /// How many survivors share one. They may hide each other, so only 1 is exact
    #[arg(long, default_value_t = 12, value_parser = clap::value_parser!(u16).range(1..))]
    group: u16,
    /// How many of the programs that a survivor changes go to the validator
    #[arg(long, default_value_t = 3)]
    proofs: usize,
    /// Fail if a smaller percentage of the harmful mutants is caught
    #[arg(long, default_value_t = 0.0)]
    at_least: f64,
}

struct Hunt<'a> {
    arguments: &'a Arguments,
    commands: Commands,
    /// For each edition, the programs in a second of CPU time.
    rates: Vec<f64>,
    table: Table,
}

/// Returns whether enough were caught, and no wrong executable was proved.
pub fn hunt(arguments: &Arguments) -> Result<bool> {
    let mut mutants = plant::load(&arguments.tree)?;
    if let Some(path) = &arguments.among {
        let text = std::fs::read_to_string(path)?;
        mutants.retain(|mutant| text.lines().any(|line| line.starts_with(&mutant.id)));
    }
    mutants.sort_by_cached_key(|it| plant::hash(&format!("{} {} {0}", arguments.seed, it.id)));
    mutants.truncate(arguments.count);
    mutants.retain(|it| {
        arguments.half.as_ref().is_none_or(|half| it.is_held_out() == (half == "held-out"))
    });
    ensure!(!mutants.is_empty(), "there is no mutant to hunt");

    let folder = std::path::absolute(&arguments.commands)?;
    let commands = Commands { folder, seed: arguments.seed, scratch: tempfile::tempdir()? };
    let mut rates = Vec::new();
    for (edition, share) in EDITIONS {
        let clean = commands.campaign(&[], edition, (200.0 + 2000.0 * share) as u64, true)?;
        ensure!(clean.findings.is_empty(), "the compiler fails without a mutant");
        rates.push(clean.position as f64 / clean.cpu_seconds);
        eprintln!("edition {edition}: {:.0} programs for each CPU-second", rates[rates.len() - 1]);
    }
    let mut hunt = Hunt { arguments, commands, rates, table: Table::default() };
    let mut survivors = Vec::new();
    for mutant in &mutants {
        if arguments.among.is_some() {
            hunt.settle_harmful(mutant)?;
        } else if !hunt.alone(mutant, SHORT_SECONDS, 1)? {
            survivors.push(mutant);
        }
    }
    let survivors = hunt.in_groups(survivors)?;
    hunt.sort(survivors)?;
    print!("{}", hunt.table);
    Ok(hunt.table.percent_caught() >= arguments.at_least && hunt.table.false_proofs() == 0)
}

impl Hunt<'_> {
    fn programs(&self, seconds: f64) -> impl Iterator<Item = (&'static str, u64)> + use<> {
        let counts = EDITIONS
            .iter()
            .zip(&self.rates)
            .map(|(it, rate)| (it.0, 1 + (seconds * it.1 * rate) as u64));
        counts.collect::<Vec<_>>().into_iter()
    }

    /// Whether campaigns in the first `editions` catch it.
    fn alone(&mut self, mutant: &Mutant, seconds: f64, editions: usize) -> Result<bool> {
        let mut cpu_seconds = 0.0;
        for (edition, count) in self.programs(seconds).take(editions) {
            let summary = self.commands.campaign(&[mutant], edition, count, true)?;
            cpu_seconds += summary.cpu_seconds;
            if let Some(finding) = summary.findings.into_iter().next() {
                let is_proved =
                    mutant.is_in_back_end() && self.commands.proves(mutant, &finding)?;
                self.table.enter(mutant, Fate::Caught { cpu_seconds, finding, is_proved });
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn settle_harmful(&mut self, mutant: &Mutant) -> Result<()> {
        if !self.alone(mutant, self.arguments.seconds, EDITIONS.len())? {
            self.table.enter(mutant, Fate::Missed("another campaign"));
        }
        Ok(())
    }

    /// Returns those that survive again.
    fn in_groups<'m>(&mut self, mut mutants: Vec<&'m Mutant>) -> Result<Vec<&'m Mutant>> {
        // Neighbours in the source go to different groups.
        mutants.sort_by_key(|it| it.number);
        let (count, mut survivors) =
            (mutants.len().div_ceil(self.arguments.group.into()), Vec::new());
        for first in 0..count {
            let mut group: Vec<&Mutant> = mutants[first..].iter().copied().step_by(count).collect();
            for (edition, programs) in self.programs(self.arguments.long) {
                let findings = self.commands.campaign(&group, edition, programs, false)?.findings;
                let mut harmful = Vec::new();
                for finding in &findings {
                    for mutant in std::mem::take(&mut group) {
                        if self.commands.shows(mutant, finding)? {
                            harmful.push(mutant)
                        } else {
                            group.push(mutant)
                        }
                    }
                }
                if harmful.is_empty() && !findings.is_empty() {
                    eprintln!(
                        "no single mutant of a group explains the failure in {}",
                        findings[0].culprit
                    );
                }
                harmful.into_iter().try_for_each(|mutant| self.settle_harmful(mutant))?;
            }
            survivors.extend(group);
        }
        Ok(survivors)
    }

    /// Tells those that change no program's code from the others, and has the changes validated.
    fn sort(&mut self, mut quiet: Vec<&Mutant>) -> Result<()> {
        let mut changing = BTreeMap::new();
        for (edition, count) in self.programs(self.arguments.long) {
            for start in (0..count).step_by(STRETCH as usize) {
                if quiet.is_empty() {
                    break;
                }
                let end = start + STRETCH;
                let right = self.commands.codes(&[], edition, start, end)?;
                ensure!(right.len() as u64 == STRETCH, "the compiler dies without a mutant");
                let changed = |on: &[&Mutant], from: u64, to: u64| -> Result<Vec<u64>> {
                    let codes = self.commands.codes(on, edition, from, to)?;
                    Ok((from..to)
                        .filter(|it| {
                            codes.get((it - from) as usize) != Some(&right[(it - start) as usize])
                        })
                        .collect())
                };
                // All are on at once, and are told apart only on a program that has changed.
                for index in changed(&quiet, start, end)? {
                    for mutant in
                        guilty(&quiet, &|on| Ok(!changed(on, index, index + 1)?.is_empty()))?
                    {
                        let more = if self.arguments.proofs > 1 { end } else { index + 1 };
                        changing.insert(
                            mutant.number,
                            (mutant, edition, changed(&[mutant], index, more)?),
                        );
                        quiet.retain(|it| it.number != mutant.number);
                    }
                }
            }
        }
        quiet.into_iter().for_each(|mutant| self.table.enter(mutant, Fate::Unchanged));
        for (mutant, edition, indices) in changing.into_values() {
            let fate = self.validate(mutant, edition, &indices)?;
            self.table.enter(mutant, fate);
        }
        Ok(())
    }

    fn validate(&self, mutant: &Mutant, edition: &str, indices: &[u64]) -> Result<Fate> {
        let statuses = indices
            .iter()
            .take(self.arguments.proofs)
            .map(|&it| self.commands.validate(mutant, edition, it));
        let statuses = statuses.collect::<Result<Vec<_>>>()?;
        Ok(match statuses.iter().all(|&it| it == Some(0)) {
            _ if statuses.contains(&Some(1)) => Fate::Missed("the validator"),
            true if !statuses.is_empty() => Fate::Proved,
            _ => Fate::Undecided,
        })
    }
}

/// Those that fail `test` alone, found by halving.
fn guilty<'m>(
    mutants: &[&'m Mutant],
    test: &dyn Fn(&[&Mutant]) -> Result<bool>,
) -> Result<Vec<&'m Mutant>> {
    if mutants.is_empty() || !test(mutants)? {
        return Ok(Vec::new());
    }
    if mutants.len() == 1 {
        return Ok(mutants.to_vec());
    }
    let (first, second) = mutants.split_at(mutants.len() / 2);
    Ok([guilty(first, test)?, guilty(second, test)?].concat())
}
