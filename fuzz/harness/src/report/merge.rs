//! Adding up the summaries of shards, or of separate campaigns, so that no program counts twice.

use crate::campaign::{Part, SUMMARY_FILE, Sample, Shard, Summary};
use crate::findings::Finding;
use crate::host::note;
use anyhow::{Result, ensure};
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub(super) struct Merged<'a> {
    pub summary: Summary,
    /// For each finding, the folder that holds its files.
    pub homes: Vec<&'a Path>,
    /// The parts that are missing or unfinished.
    pub problems: Vec<String>,
}

struct Source<'a> {
    folder: &'a Path,
    summary: Summary,
    parts: Vec<Part>,
}

pub(super) fn merge(folders: &[PathBuf]) -> Result<Merged<'_>> {
    let (mut sources, mut problems) = (Vec::new(), Vec::new());
    for folder in folders {
        let name = folder.display();
        if !folder.join(SUMMARY_FILE).exists() {
            problems.push(format!("{name} is missing: it has no {SUMMARY_FILE}"));
            continue;
        }
        let summary = Summary::load(folder)?;
        problems.extend(
            summary.is_unfinished().then(|| format!("the campaign in {name} is unfinished")),
        );
        problems.extend(
            summary
                .has_checked_nothing()
                .then(|| format!("the campaign in {name} checked no program")),
        );
        sources.push(Source { folder, parts: summary.parts(), summary });
    }
    ensure!(!sources.is_empty(), "{} has no {SUMMARY_FILE}", folders[0].display());
    let (counted, repeats) = without_repeats(sources)?;

    let first = &counted[0].summary;
    let mut summary = Summary::new(first.campaign.clone(), first.shards[0]);
    summary.merged = counted.iter().flat_map(|it| it.parts.clone()).collect();
    summary.shards = summary.merged.iter().map(|part| part.shard).collect();
    let missing = missing_shards(&summary.merged);
    summary.only_lacks_shards = problems.is_empty() && !missing.is_empty();
    let is_odd =
        |it: &Source| it.summary.seed == summary.seed && it.summary.campaign != summary.campaign;
    if !missing.is_empty() && counted.iter().any(is_odd) {
        problems.push(format!("the runs with seed {} differ in their options", summary.seed));
    }
    for Shard { index, count } in missing {
        summary.missing_shards.push(index);
        problems.push(format!("shard {index}/{count} is missing"));
    }
    summary.complete = problems.is_empty();
    summary.prepared = counted.iter().all(|it| it.summary.prepared);
    summary.timeline = timeline(&counted.iter().map(|it| &it.summary).collect::<Vec<_>>());
    for Source { summary: part, .. } in &counted {
        summary.seconds = summary.seconds.max(part.seconds);
        summary.cpu_seconds += part.cpu_seconds;
        summary.position += part.position;
        summary.tally.add(part.tally.clone());
        part.effort.iter().for_each(|effort| summary.effort.get_or_insert_default().add(effort));
        summary.unsupported.extend(part.unsupported.clone());
    }
    let homes = enter_findings(&mut summary, &counted, &repeats);
    let fixed = counted.iter().chain(&repeats).flat_map(|it| &it.summary.fixed);
    let fixed: BTreeSet<&String> = fixed.filter(|id| summary.findings.get(id).is_none()).collect();
    summary.fixed = fixed.into_iter().cloned().collect();
    Ok(Merged { summary, homes, problems })
}

/// The sources that count, and those whose programs are all among theirs.
fn without_repeats(sources: Vec<Source>) -> Result<(Vec<Source>, Vec<Source>)> {
    let parts = || sources.iter().flat_map(|source| &source.parts);
    for (position, source) in sources.iter().enumerate() {
        let earlier = || sources[..position].iter().flat_map(|source| &source.parts);
        for part @ Part { shard: Shard { index, count }, campaign, .. } in &source.parts {
            let is_twice = earlier().any(|it| it.shard == part.shard && it.is_sibling(part));
            ensure!(
                !is_twice,
                "shard {index}/{count} of seed {} is given twice",
                campaign.plan.seed
            );
        }
    }
    // The largest campaigns are taken first, each with all its shards.
    let size = |source: &Source| -> u64 {
        let is_kin = |it: &&Part| source.parts.iter().any(|own| own.is_sibling(it));
        parts().filter(is_kin).map(|it| it.position).sum()
    };
    let mut order: Vec<usize> = (0..sources.len()).collect();
    order.sort_by_cached_key(|&it| Reverse(size(&sources[it])));
    let mut counts = vec![false; sources.len()];
    for position in order {
        let Source { folder, parts: own, .. } = &sources[position];
        let taken = sources.iter().zip(&counts).filter(|it| *it.1).flat_map(|it| &it.0.parts);
        let shared: u64 = taken.flat_map(|it| own.iter().map(|own| own.overlap(it))).sum();
        ensure!(
            shared == 0 || shared >= own.iter().map(|it| it.position).sum(),
            "{} shares {shared} of its programs with the other folders, so the counts cannot be \
             added; report it by itself",
            folder.display()
        );
        counts[position] = shared == 0;
        if shared > 0 {
            note(format!("{} repeats {shared} programs, which count once", folder.display()));
        }
    }
    let mut counts = counts.into_iter();
    Ok(sources.into_iter().partition(|_| counts.next() == Some(true)))
}

/// Returns the home of each entry. A repeat adds only the bugs that the others lack.
fn enter_findings<'a>(
    summary: &mut Summary,
    counted: &[Source<'a>],
    repeats: &[Source<'a>],
) -> Vec<&'a Path> {
    let mut homes = Vec::new();
    for (sources, is_counted) in [(counted, true), (repeats, false)] {
        let mut findings: Vec<(&Finding, &Path)> = sources
            .iter()
            .flat_map(|source| source.summary.findings.iter().map(|it| (it, source.folder)))
            .collect();
        // Each finding keeps its earliest program, as in a single run.
        findings.sort_by_key(|(finding, _)| finding.origin.as_ref().map(|origin| origin.index));
        for (finding, home) in findings {
            let is_news = is_counted || summary.findings.get(&finding.id).is_none();
            if is_news && summary.findings.enter(finding.clone()) {
                homes.push(home);
            }
        }
    }
    homes
}

/// Each shard that some part's campaign lacks.
fn missing_shards(parts: &[Part]) -> Vec<Shard> {
    let mut missing = Vec::new();
    for (position, first) in parts.iter().enumerate() {
        if !parts[..position].iter().any(|part| part.is_sibling(first)) {
            let siblings = parts.iter().filter(|part| part.is_sibling(first));
            let seen: BTreeSet<u64> = siblings.map(|part| part.shard.index).collect();
            let count = first.shard.count;
            missing.extend(
                (1..=count).filter(|it| !seen.contains(it)).map(|index| Shard { index, count }),
            );
        }
    }
    missing
}

/// The parts as if they had all started together, sampled at the times of the longest.
fn timeline(parts: &[&Summary]) -> Vec<Sample> {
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
