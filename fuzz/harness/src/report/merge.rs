//! Adding up the summaries of shards, or of separate campaigns.

use crate::campaign::{SUMMARY_FILE, Sample, Summary};
use crate::findings::Finding;
use anyhow::{Result, bail, ensure};
use std::collections::BTreeSet;
use std::path::PathBuf;

pub(super) struct Merged {
    pub summary: Summary,
    /// For each finding, the campaign folder that holds its files.
    pub homes: Vec<PathBuf>,
    /// The parts that are missing or unfinished.
    pub problems: Vec<String>,
}

pub(super) fn merge(folders: &[PathBuf]) -> Result<Merged> {
    let (present, absent): (Vec<_>, Vec<_>) =
        folders.iter().partition(|it| it.join(SUMMARY_FILE).exists());
    ensure!(!present.is_empty(), "{} has no {SUMMARY_FILE}", folders[0].display());
    let parts = present.iter().map(|folder| Summary::load(folder)).collect::<Result<Vec<_>>>()?;
    let mut problems: Vec<String> = absent
        .iter()
        .map(|it| format!("{} is missing: it has no {SUMMARY_FILE}", it.display()))
        .collect();
    for (folder, _) in present.iter().zip(&parts).filter(|(_, part)| part.is_unfinished()) {
        problems.push(format!("the campaign in {} is unfinished", folder.display()));
    }

    for (folder, _) in present.iter().zip(&parts).filter(|(_, part)| part.has_checked_nothing()) {
        problems.push(format!("the campaign in {} checked no program", folder.display()));
    }

    let mut summary = Summary::new(parts[0].campaign.clone(), parts[0].shards[0]);
    summary.shards = parts.iter().flat_map(|part| part.shards.clone()).collect();
    let missing = missing_shards(&parts)?;
    summary.only_lacks_shards = problems.is_empty() && !missing.is_empty();
    summary.prepared = parts.iter().all(|part| part.prepared);
    let is_odd = |part: &Summary| part.seed == summary.seed && part.campaign != summary.campaign;
    if !missing.is_empty() && parts.iter().any(is_odd) {
        problems.push(format!("the runs with seed {} differ in their options", summary.seed));
    }
    for (index, count) in missing {
        summary.missing_shards.push(index);
        problems.push(format!("shard {index}/{count} is missing"));
    }
    summary.complete = problems.is_empty();
    summary.timeline = timeline(&parts);
    let mut findings: Vec<(Finding, PathBuf)> = Vec::new();
    for (part, folder) in parts.into_iter().zip(present) {
        summary.seconds = summary.seconds.max(part.seconds);
        summary.cpu_seconds += part.cpu_seconds;
        summary.position += part.position;
        summary.tally.add(part.tally);
        summary.fixed.extend(part.fixed);
        summary.unsupported.extend(part.unsupported);
        findings.extend(part.findings.into_iter().map(|finding| (finding, folder.clone())));
    }
    // Each finding keeps its earliest program, as in a single run.
    findings.sort_by_key(|(finding, _)| finding.origin.as_ref().map(|origin| origin.index));
    let mut homes = Vec::new();
    for (finding, folder) in findings {
        match summary.findings.iter_mut().find(|first| first.id == finding.id) {
            Some(first) => first.count += finding.count,
            None => {
                summary.findings.push(finding);
                homes.push(folder);
            }
        }
    }
    summary.fixed.retain(|id| summary.findings.iter().all(|finding| finding.id != *id));
    Ok(Merged { summary, homes, problems })
}

/// The index and count of each shard that some part's campaign lacks.
fn missing_shards(parts: &[Summary]) -> Result<Vec<(u64, u64)>> {
    let mut missing = Vec::new();
    for (position, first) in parts.iter().enumerate() {
        let is_sibling = |part: &&Summary| part.campaign == first.campaign;
        if parts[..position].iter().any(|part| is_sibling(&part)) {
            continue;
        }
        let count = first.shards[0].count;
        let mut seen = BTreeSet::new();
        for shard in parts.iter().filter(is_sibling).flat_map(|part| &part.shards) {
            ensure!(
                shard.count == count,
                "one campaign is split into {count} and into {}",
                shard.count
            );
            if !seen.insert(shard.index) {
                bail!("shard {}/{count} of seed {} is given twice", shard.index, first.seed);
            }
        }
        missing
            .extend((1..=count).filter(|index| !seen.contains(index)).map(|index| (index, count)));
    }
    Ok(missing)
}

/// The parts as if they had all started together, sampled at the times of the longest.
fn timeline(parts: &[Summary]) -> Vec<Sample> {
    let longest = parts.iter().max_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let at = |seconds: f64| {
        let mut total = Sample { seconds, programs: 0, resident_mib: 0 };
        for samples in parts.iter().map(|part| &part.timeline) {
            let next = samples.partition_point(|sample| sample.seconds <= seconds);
            let Some(last) = next.checked_sub(1).map(|position| samples[position]) else {
                continue;
            };
            let since = samples.get(next).map_or(0.0, |next| {
                let share = (seconds - last.seconds) / (next.seconds - last.seconds);
                share * next.programs.saturating_sub(last.programs) as f64
            });
            total.programs += last.programs + since as u64;
            total.resident_mib += last.resident_mib;
        }
        total
    };
    longest.iter().flat_map(|part| &part.timeline).map(|sample| at(sample.seconds)).collect()
}
