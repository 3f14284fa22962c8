//! `summary.json`: the result of a campaign, and also all that resuming it takes.

use super::guidance::Focused;
use super::hunt::Effort;
use super::{Part, Shard};
use crate::check::Tally;
use crate::draw::Plan;
use crate::findings::{Finding, Ledger};
use crate::host::{read_json, write_atomically};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

pub(crate) const SUMMARY_FILE: &str = "summary.json";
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
    pub findings: Ledger,
    /// The known findings that no longer occur.
    pub fixed: Vec<String>,
    /// The features that a subject lacks, each with the failure of its probe.
    pub unsupported: BTreeMap<String, String>,
    pub campaign: Campaign,
    /// One, or after a merge all that were there.
    pub shards: Vec<Shard>,
    /// After a merge, the runs that it counts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub merged: Vec<Part>,
    pub missing_shards: Vec<u64>,
    /// Whether this is a merge that is incomplete only for lack of those.
    #[serde(default)]
    pub only_lacks_shards: bool,
    /// Whether the probes and the known findings have been tried.
    pub prepared: bool,
    /// How many of this shard's indices are done. They are always the first ones.
    pub position: u64,
    #[serde(flatten)]
    pub tally: Tally,
    pub timeline: Vec<Sample>,
    /// Only for a subject.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effort: Option<Effort>,
    /// What `--focus` has reached.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub focus: Option<Focused>,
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

impl Campaign {
    /// Whether both give the same compiler the same program at each index.
    pub fn draws_like(&self, other: &Campaign) -> bool {
        let programs = |plan: &Plan| Plan { engines: Vec::new(), ..plan.clone() };
        self.setup == other.setup && programs(&self.plan) == programs(&other.plan)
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
            findings: Ledger::default(),
            fixed: Vec::new(),
            unsupported: BTreeMap::new(),
            campaign,
            shards: vec![shard],
            merged: Vec::new(),
            missing_shards: Vec::new(),
            only_lacks_shards: false,
            prepared: false,
            position: 0,
            tally: Tally::default(),
            timeline: Vec::new(),
            effort: None,
            focus: None,
        }
    }

    pub fn load(folder: &Path) -> Result<Summary> {
        let path = folder.join(SUMMARY_FILE);
        let summary: Summary = read_json(&path)?;
        ensure!(summary.format == FORMAT, "{}: unknown format {}", path.display(), summary.format);
        ensure!(!summary.shards.is_empty(), "{}: no shard is named", path.display());
        for shard in summary.shards.iter().chain(summary.merged.iter().map(|part| &part.shard)) {
            shard.checked().with_context(|| path.display().to_string())?;
        }
        for Finding { id, .. } in summary.findings.iter() {
            let is_plain = !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric());
            ensure!(is_plain, "{}: `{id}` is not the id of a finding", path.display());
        }
        Ok(summary)
    }

    pub fn save(&mut self, folder: &Path) -> Result<()> {
        self.update_health();
        write_atomically(&folder.join(SUMMARY_FILE), serde_json::to_string_pretty(self)? + "\n")
    }

    pub fn update_health(&mut self) {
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
    }

    /// The runs that it counts.
    pub fn parts(&self) -> Vec<Part> {
        let part = |&shard: &Shard| {
            let position = match self.campaign.count {
                Some(count) if self.shards.len() > 1 => shard.share_of(count),
                _ => self.position / self.shards.len() as u64,
            };
            Part { campaign: self.campaign.clone(), shard, position }
        };
        if self.merged.is_empty() {
            self.shards.iter().map(part).collect()
        } else {
            self.merged.clone()
        }
    }

    /// Whether it had programs to check, and came to its end without one.
    pub fn has_checked_nothing(&self) -> bool {
        let has_share =
            |shard: &Shard| self.campaign.count.is_none_or(|all| shard.share_of(all) > 0);
        self.complete && self.tally.programs == 0 && self.shards.iter().any(has_share)
    }

    /// Whether some part stopped before its count or its time was used up.
    pub fn is_unfinished(&self) -> bool {
        !self.complete && !self.only_lacks_shards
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
        self.focus.iter().try_for_each(|focus| writeln!(f, "{focus}"))?;
        self.effort.iter().try_for_each(|effort| writeln!(f, "{effort}"))?;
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
