//! `summary.json`: the result of a campaign, and also all that resuming it takes.

use crate::assignment::Plan;
use crate::check::Activity;
use crate::finding::Finding;
use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;
use rxc::rules::RuleSet;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::io::Write;
use std::path::Path;
use std::str::FromStr;

pub(crate) const FILE_NAME: &str = "summary.json";
const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Summary {
    format: u32,
    pub seed: u64,
    /// Whether the campaign used up its count or its time.
    pub complete: bool,
    pub seconds: f64,
    pub cpu_seconds: f64,
    #[serde(default)]
    pub health: Health,
    pub findings: Vec<Finding>,
    /// The known findings that no longer occur.
    pub fixed: Vec<String>,
    /// The features that a subject lacks, each with the failure of its probe.
    pub unsupported: BTreeMap<String, String>,
    pub campaign: Campaign,
    /// One, or after a merge all that were there.
    pub shards: Vec<Shard>,
    pub missing_shards: Vec<u64>,
    /// Whether the probes and the known findings have been tried.
    pub prepared: bool,
    /// How many of this shard's indices are done. They are always the first ones.
    pub position: u64,
    #[serde(flatten)]
    pub tally: Tally,
    pub timeline: Vec<Sample>,
}

/// What makes two runs parts of one campaign.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Campaign {
    #[serde(flatten)]
    pub plan: Plan,
    pub count: Option<u64>,
    pub time_seconds: Option<f64>,
    /// A hash of the rules and the subject's commands.
    pub setup: String,
}

/// Shard `index` of `count` takes every `count`th program. Shards count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub index: u64,
    pub count: u64,
}

impl Shard {
    pub fn program_at(self, position: u64) -> u64 {
        position * self.count + self.index - 1
    }

    pub fn share_of(self, programs: u64) -> u64 {
        programs.saturating_sub(self.index - 1).div_ceil(self.count)
    }
}

impl FromStr for Shard {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Shard> {
        let (index, count) = text.split_once('/').context("expected I/N, such as 1/4")?;
        let shard = Shard { index: index.parse()?, count: count.parse()? };
        ensure!((1..=shard.count).contains(&shard.index), "shards count from 1 to N");
        ensure!(shard.count <= 1_000_000, "a campaign has at most a million shards");
        Ok(shard)
    }
}

/// Counts that add up over programs and over shards.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub programs: u64,
    pub tokens: u64,
    pub discarded: u64,
    pub statements: u64,
    pub executed_statements: u64,
    pub dead_code_variants: u64,
    pub invalid_variants: u64,
    /// The checks that an outside reference could not make, by reason.
    pub skipped: BTreeMap<String, u64>,
    /// The number of transformations by each pass and back-end stage.
    pub passes: BTreeMap<String, u64>,
    pub rules: BTreeMap<String, u64>,
}

impl Tally {
    pub fn add(&mut self, other: Tally) {
        self.programs += other.programs;
        self.tokens += other.tokens;
        self.discarded += other.discarded;
        self.statements += other.statements;
        self.executed_statements += other.executed_statements;
        self.dead_code_variants += other.dead_code_variants;
        self.invalid_variants += other.invalid_variants;
        for (total, part) in [
            (&mut self.skipped, other.skipped),
            (&mut self.passes, other.passes),
            (&mut self.rules, other.rules),
        ] {
            part.into_iter().for_each(|(name, count)| *total.entry(name).or_default() += count);
        }
    }

    pub fn count(&mut self, activity: &Activity, rules: &RuleSet) {
        let mut by_pass = FxHashMap::<&str, u64>::default();
        let mut by_rule = vec![0; rules.iter().len()];
        for run in activity.steps.chunk_by(|a, b| std::ptr::eq(a.pass, b.pass)) {
            *by_pass.entry(run[0].pass).or_default() += run.len() as u64;
        }
        activity.rules().for_each(|rule| by_rule[rule.index()] += 1);
        self.passes.extend(by_pass.into_iter().map(|(name, count)| (name.to_owned(), count)));
        for (rule, count) in rules.iter().zip(by_rule).filter(|&(_, count)| count > 0) {
            *self.rules.entry(rule.name.clone()).or_default() += count;
        }
    }
}

/// Figures derived from the counts, which tell a sharp campaign from a blunt one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Health {
    pub programs_per_second: f64,
    pub tokens_per_second: f64,
    pub tokens_per_cpu_second: f64,
    pub tokens_per_program: f64,
    pub executed_share: f64,
    pub discarded_share: f64,
    pub passes_fired: usize,
    pub rules_fired: usize,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Sample {
    pub seconds: f64,
    pub programs: u64,
    pub resident_mib: u64,
}

impl Summary {
    pub fn new(campaign: Campaign, shard: Shard) -> Summary {
        Summary {
            format: FORMAT,
            seed: campaign.plan.seed,
            complete: false,
            seconds: 0.0,
            cpu_seconds: 0.0,
            health: Health::default(),
            findings: Vec::new(),
            fixed: Vec::new(),
            unsupported: BTreeMap::new(),
            campaign,
            shards: vec![shard],
            missing_shards: Vec::new(),
            prepared: false,
            position: 0,
            tally: Tally::default(),
            timeline: Vec::new(),
        }
    }

    pub fn load(folder: &Path) -> Result<Summary> {
        let path = folder.join(FILE_NAME);
        let summary: Summary = read_json(&path)?;
        ensure!(summary.format == FORMAT, "{}: unknown format {}", path.display(), summary.format);
        ensure!(!summary.shards.is_empty(), "{}: no shard is named", path.display());
        for Finding { id, .. } in &summary.findings {
            let is_plain = !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric());
            ensure!(is_plain, "{}: `{id}` is not the id of a finding", path.display());
        }
        Ok(summary)
    }

    pub fn save(&mut self, folder: &Path) -> Result<()> {
        let per = |part: u64, whole: f64| if whole > 0.0 { part as f64 / whole } else { 0.0 };
        let fired = |counts: &BTreeMap<String, u64>| counts.values().filter(|&&n| n > 0).count();
        let tally = &self.tally;
        self.health = Health {
            programs_per_second: per(tally.programs, self.seconds),
            tokens_per_second: per(tally.tokens, self.seconds),
            tokens_per_cpu_second: per(tally.tokens, self.cpu_seconds),
            tokens_per_program: per(tally.tokens, tally.programs as f64),
            executed_share: per(tally.executed_statements, tally.statements as f64),
            discarded_share: per(tally.discarded, (tally.programs + tally.discarded) as f64),
            passes_fired: fired(&tally.passes),
            rules_fired: fired(&tally.rules),
        };
        write_atomically(&folder.join(FILE_NAME), serde_json::to_string_pretty(self)? + "\n")
    }

    pub fn new_findings(&self) -> usize {
        self.findings.iter().filter(|finding| !finding.known).count()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Summary { seed, seconds, health, tally, .. } = self;
        let (programs, discarded) = (tally.programs, tally.discarded);
        writeln!(f, "seed {seed}: {programs} programs in {seconds:.1} s, {discarded} discarded")?;
        writeln!(
            f,
            "{:.0} programs/s, {:.0} tokens/s, {:.0} tokens per CPU-second",
            health.programs_per_second, health.tokens_per_second, health.tokens_per_cpu_second
        )?;
        let (size, executed) = (health.tokens_per_program, 100.0 * health.executed_share);
        writeln!(f, "{size:.0} tokens per program, {executed:.0}% of statements executed")?;
        if !tally.rules.is_empty() {
            let passes = format!("{} of {} passes", health.passes_fired, tally.passes.len());
            writeln!(
                f,
                "{passes} and {} of {} rules fired",
                health.rules_fired,
                tally.rules.len()
            )?;
        }
        for (reason, count) in &tally.skipped {
            writeln!(f, "skipped {count} times: {reason}")?;
        }
        for (feature, reason) in &self.unsupported {
            writeln!(f, "left out {feature}: {}", reason.lines().next().unwrap_or_default())?;
        }
        self.fixed.iter().try_for_each(|id| writeln!(f, "fixed: {id}"))?;
        self.findings.iter().try_for_each(|finding| writeln!(f, "{finding}"))?;
        match (self.new_findings(), self.findings.len()) {
            (_, 0) => write!(f, "no findings"),
            (new, all) => write!(f, "findings: {new} new, {} known", all - new),
        }
    }
}

pub(crate) fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || anyhow::Ok(serde_json::from_str(&rxc::source::read_file(path, 1 << 30)?)?);
    read().with_context(|| path.display().to_string())
}

/// A reader sees the old contents or the new, even after a crash or on a full disk.
pub(crate) fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let draft = path.with_extension("draft");
    let write = || {
        let mut file = std::fs::File::create(&draft)?;
        file.write_all(contents.as_ref())?;
        file.sync_data()?;
        std::fs::rename(&draft, path)
    };
    write()
        .inspect_err(|_| drop(std::fs::remove_file(&draft)))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// FNV-1a in hexadecimal, which unlike the library's hashers is the same in every version.
pub(crate) fn stable_hash(text: &str) -> String {
    let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    format!("{:08x}", text.bytes().fold(0x811c_9dc5, step))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_split_any_count_exactly() {
        for (programs, count) in [(0, 3), (2, 5), (10, 3), (12, 4)] {
            let indices =
                |shard: Shard| (0..shard.share_of(programs)).map(move |p| shard.program_at(p));
            let mut all: Vec<u64> =
                (1..=count).flat_map(|index| indices(Shard { index, count })).collect();
            all.sort();
            assert_eq!(all, (0..programs).collect::<Vec<_>>());
        }
    }
}
