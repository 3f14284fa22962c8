//! A campaign: programs in order of index, until a count or a time is reached.
//!
//! It goes in rounds of about a second. In a round all threads fuzz; then the results are entered
//! in order, new failures are reduced on all threads, and the summary is saved. So the summary
//! always stands for exactly the first programs of the shard, and is all that resuming needs.

mod folder;
mod guidance;
mod hunt;
mod prepare;
mod progress;
mod shard;
mod summary;
mod triage;

pub(crate) use folder::Folder;
pub(crate) use shard::{Part, Shard};
pub(crate) use summary::{Campaign, SUMMARY_FILE, Sample, Summary};

use crate::check::Fuzzed;
use crate::draw::Recipe;
use crate::findings::{Finding, Known, Replayer};
use crate::pool::{Interrupted, Pool};
use crate::trial::Failure;
use anyhow::Result;
use guidance::Guidance;
use progress::Progress;
use std::time::{Duration, Instant};

const ROUND: Duration = Duration::from_secs(1);

pub(crate) struct Runner<'a> {
    pool: &'a Pool,
    folder: &'a Folder,
    known: Known,
    replayer: Replayer,
    summary: Summary,
    /// When the campaign would have begun, had it run without a break.
    start: Instant,
    earlier_cpu_seconds: f64,
    /// The time limit of each step while reducing.
    patience: Duration,
    progress: Progress,
    guidance: Option<Guidance>,
}

impl<'a> Runner<'a> {
    /// Goes on from `summary`, which may be empty.
    pub fn new(
        pool: &'a Pool,
        folder: &'a Folder,
        known: Known,
        replayer: Replayer,
        summary: Summary,
        patience: Duration,
    ) -> Runner<'a> {
        let elapsed = Duration::try_from_secs_f64(summary.seconds).unwrap_or_default();
        Runner {
            pool,
            folder,
            known,
            replayer,
            start: Instant::now().checked_sub(elapsed).unwrap_or_else(Instant::now),
            earlier_cpu_seconds: summary.cpu_seconds,
            patience,
            progress: Progress::new(),
            guidance: None,
            summary,
        }
    }

    pub fn run(mut self, stop_at_first: bool) -> Result<Summary> {
        match self.run_rounds(stop_at_first) {
            Err(error) if !error.is::<Interrupted>() => return Err(error),
            finished => self.summary.complete = finished.is_ok(),
        }
        self.save()?;
        Ok(self.summary)
    }

    fn run_rounds(&mut self, stop_at_first: bool) -> Result<()> {
        self.guidance =
            Guidance::resume(self.pool.setup.focus.as_ref(), self.folder, &self.summary)?;
        self.save()?;
        if let Some(subject) = &self.pool.setup.subject {
            return self.hunt(subject, stop_at_first);
        }
        if !self.summary.prepared {
            self.prepare()?;
        }
        self.finish_reductions()?;
        let is_done = |runner: &Runner| stop_at_first && runner.summary.new_findings() > 0;
        while !is_done(self) && self.programs_left() > 0 && !self.time_left().is_zero() {
            for (recipe, fuzzed) in self.round() {
                if is_done(self) {
                    break;
                }
                self.enter(recipe, fuzzed?)?;
                self.pool.heed_interruption()?;
            }
            self.save()?;
        }
        Ok(())
    }

    fn round(&self) -> Vec<(Recipe, Result<Fuzzed>)> {
        let end = Instant::now() + ROUND.min(self.time_left());
        let fuzz = |offset| {
            let recipe = self.recipe(self.summary.position + offset);
            (recipe.clone(), self.pool.fuzz(recipe))
        };
        let is_news =
            |failure: &Failure| self.summary.findings.get(&Finding::id_of(failure)).is_none();
        let steady = self.guidance.as_ref().map_or(u64::MAX, Guidance::steady_for);
        self.pool.in_order(self.programs_left().min(steady), fuzz, |(_, result)| match result {
            Ok(Fuzzed { failure: Some(failed), .. }) if is_news(&failed.1) => true,
            Ok(_) => Instant::now() >= end,
            Err(_) => true,
        })
    }

    fn recipe(&self, position: u64) -> Recipe {
        let shard = self.summary.shards[0];
        let index = shard.program_at(position);
        let (plan, avoid) = (self.summary.campaign.plan.clone(), Vec::new());
        let parent = self.guidance.as_ref().and_then(|it| it.parent(position));
        Recipe { plan, index, avoid, parent }
    }

    fn enter(&mut self, recipe: Recipe, fuzzed: Fuzzed) -> Result<()> {
        let findings = self.summary.findings.len();
        if let Some(failed) = fuzzed.failure {
            self.triage(&failed.0, &failed.1, Some(recipe))?;
        }
        if let Some(guidance) = &mut self.guidance {
            self.summary.focus = Some(guidance.enter(fuzzed.feedback));
        }
        self.summary.tally.add(fuzzed.tally);
        self.summary.position += 1;
        if self.summary.findings.len() > findings { self.save() } else { Ok(()) }
    }

    fn programs_left(&self) -> u64 {
        let share = self.summary.campaign.count.map(|count| self.summary.shards[0].share_of(count));
        share.unwrap_or(u64::MAX).saturating_sub(self.summary.position)
    }

    fn deadline(&self) -> Option<Instant> {
        let seconds = self.summary.campaign.time_seconds?;
        self.start.checked_add(Duration::try_from_secs_f64(seconds).ok()?)
    }

    fn time_left(&self) -> Duration {
        self.deadline().map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()))
    }

    fn save(&mut self) -> Result<()> {
        let (cpu, resident_bytes) = self.pool.usage();
        let summary = &mut self.summary;
        summary.seconds = self.start.elapsed().as_secs_f64();
        summary.cpu_seconds = self.earlier_cpu_seconds + cpu.as_secs_f64();
        for finding in summary.findings.iter_mut() {
            finding.known = self.known.contains(&finding.id);
        }
        // Samples thin out with time, so a long campaign has few more than a short one.
        let (seconds, programs) = (summary.seconds, summary.tally.programs);
        if summary.timeline.last().is_none_or(|last| seconds > last.seconds * 1.02 + 0.5) {
            summary.timeline.push(Sample { seconds, programs, resident_mib: resident_bytes >> 20 });
        }
        self.progress.show(summary);
        self.guidance.iter().try_for_each(|it| it.save(self.folder))?;
        summary.save(&self.folder.path)
    }
}
