//! What became of each mutant.

use crate::commands::Finding;
use crate::plant::Mutant;
use std::fmt;

pub enum Fate {
    /// The time includes the reduction.
    Caught {
        cpu_seconds: f64,
        finding: Finding,
        /// Whether the validator proves the finding's executable all the same.
        is_proved: bool,
    },
    /// It is harmful, as this has shown.
    Missed(&'static str),
    /// It changed the code of no program: it is harmless, or no program came near it.
    Unchanged,
    /// The validator proved each change that it was given.
    Proved,
    Undecided,
}

#[derive(Default)]
pub struct Table(Vec<(Mutant, Fate)>);

/// A mutant in what all passes share may show in any of them, and in the back end.
fn is_blamed(mutant: &Mutant, Finding { culprit, engine, .. }: &Finding) -> bool {
    if mutant.is_in_back_end() {
        return engine.ends_with("native");
    }
    let name = culprit.strip_prefix("pass ").and_then(|it| it.split(':').next());
    match name {
        Some(name) if !mutant.passes.is_empty() => mutant.passes.iter().any(|it| it == name),
        Some(_) => true,
        // These passes apply rules, or run in the back end too.
        None if culprit.starts_with("rule ") => {
            let applies_rules =
                |it: &String| ["simplify", "combine", "ranges"].contains(&it.as_str());
            mutant.passes.is_empty() || mutant.passes.iter().any(applies_rules)
        }
        None => {
            engine.ends_with("native")
                && (mutant.passes.is_empty() || mutant.file == "opt/addresses.rs")
        }
    }
}

impl Table {
    /// Also prints its row, since a hunt is long.
    pub fn enter(&mut self, mutant: &Mutant, fate: Fate) {
        let (word, detail) = match &fate {
            Fate::Caught { cpu_seconds, finding, is_proved } => {
                let Finding { culprit, reduced_lines, fully_reduced, .. } = finding;
                let blame = if is_blamed(mutant, finding) { "" } else { "WRONG: " };
                let rest = if *fully_reduced { "" } else { ", UNREDUCED" };
                let proof = if *is_proved { ", YET PROVED" } else { "" };
                (
                    "caught",
                    format!(
                        "{cpu_seconds:.1} s, {reduced_lines} lines{rest}, {blame}{culprit}{proof}"
                    ),
                )
            }
            Fate::Missed(judge) => ("MISSED", format!("shown by {judge}")),
            Fate::Unchanged => ("silent", "changes no code".to_owned()),
            Fate::Proved => ("proved", "the changes that were validated".to_owned()),
            Fate::Undecided => ("undecided", "changes code".to_owned()),
        };
        let Mutant { id, number, file, line, change, .. } = mutant;
        println!("{id}\t{number}\t{word}\t{detail}\t{file}:{line}\t{change:.100}");
        self.0.push((mutant.clone(), fate));
    }

    fn caught(&self) -> impl Iterator<Item = (&Mutant, f64, &Finding)> {
        self.0.iter().filter_map(|(mutant, fate)| match fate {
            Fate::Caught { cpu_seconds, finding, .. } => Some((mutant, *cpu_seconds, finding)),
            _ => None,
        })
    }

    fn count(&self, is_it: fn(&Fate) -> bool) -> usize {
        self.0.iter().filter(|(_, fate)| is_it(fate)).count()
    }

    pub fn false_proofs(&self) -> usize {
        self.count(|it| matches!(it, Fate::Caught { is_proved: true, .. }))
    }

    /// Of those that are known to be harmful.
    pub fn percent_caught(&self) -> f64 {
        let (caught, missed) =
            (self.caught().count(), self.count(|it| matches!(it, Fate::Missed(_))));
        100.0 * caught as f64 / (caught + missed).max(1) as f64
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let median = |mut all: Vec<f64>| {
            all.sort_by(f64::total_cmp);
            all.get(all.len() / 2).copied().unwrap_or(0.0)
        };
        writeln!(
            f,
            "{} mutants: {} caught, {} missed, {} silent, {} proved, {} undecided",
            self.0.len(),
            self.caught().count(),
            self.count(|it| matches!(it, Fate::Missed(_))),
            self.count(|it| matches!(it, Fate::Unchanged)),
            self.count(|it| matches!(it, Fate::Proved)),
            self.count(|it| matches!(it, Fate::Undecided)),
        )?;
        writeln!(
            f,
            "{} of the caught ones are in the back end, and the validator proves {} of their wrong executables",
            self.caught().filter(|it| it.0.is_in_back_end()).count(),
            self.false_proofs(),
        )?;
        writeln!(
            f,
            "{:.1}% of those shown harmful are caught; {} blamed rightly and {} reduced, in a median of {:.1} s to {} lines",
            self.percent_caught(),
            self.caught().filter(|it| is_blamed(it.0, it.2)).count(),
            self.caught().filter(|it| it.2.fully_reduced).count(),
            median(self.caught().map(|it| it.1).collect()),
            median(self.caught().map(|it| it.2.reduced_lines as f64).collect()),
        )
    }
}
