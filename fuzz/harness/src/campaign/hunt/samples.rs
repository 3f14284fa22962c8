//! The small valid programs, which show what a subject can do at all.

use super::{Hunt, SAMPLES_UNTIL, Suspect};
use crate::reduce::Forms;
use crate::subjects::Subject;
use crate::trial::{Checked, Engine, Expect, Failure, Kind, Trial, Verdict};
use anyhow::Result;
use rxgen::{Feature, Features, Member, Sample};
use std::collections::{BTreeSet, VecDeque};
use std::sync::Mutex;
use std::time::Instant;

const LARGEST_BATCH: usize = 32;

type Failed = Vec<(Sample, Suspect)>;

/// The samples yet to be tried, and the results of the others.
#[derive(Default)]
struct Progress {
    waiting: VecDeque<Sample>,
    passed: Vec<Sample>,
    failed: Failed,
}

impl Progress {
    /// As many as will pass together more often than not.
    fn next_batch(&mut self, can_join: bool) -> Vec<Sample> {
        let size = (self.passed.len() / (2 * self.failed.len() + 1))
            .clamp(1, if can_join { LARGEST_BATCH } else { 1 });
        self.waiting.drain(..size.min(self.waiting.len())).collect()
    }
}

impl Hunt<'_, '_> {
    /// Each failure counts as `sightings`.
    pub(super) fn try_samples(&self, sightings: u64) -> Result<()> {
        let (start, allowed) = (Instant::now(), self.plan.features.usable());
        let mut samples = Sample::all(self.plan.edition);
        samples.retain(|sample| allowed.includes(sample.needs));
        let progress =
            Mutex::new(Progress { waiting: interleaved(samples), ..Progress::default() });
        let progress_now = || progress.lock().expect("no thread panics while it holds this");
        let lanes = self.pool.on_each_lane(|| {
            while !self.is_past(SAMPLES_UNTIL) {
                let batch = progress_now().next_batch(allowed.has(Feature::Functions));
                if batch.is_empty() {
                    break;
                }
                let (passed, failed) = self.try_batch(batch, sightings)?;
                progress_now().passed.extend(passed);
                progress_now().failed.extend(failed);
            }
            anyhow::Ok(())
        });
        lanes.into_iter().collect::<Result<()>>()?;
        let progress = std::mem::take(&mut *progress_now());
        let mut state = self.state();
        state.effort().search_seconds += start.elapsed().as_secs_f64() * self.pool.lanes() as f64;
        if !state.runner.summary.prepared {
            state.effort().samples = (progress.passed.len() + progress.failed.len()) as u64;
            state.skip_samples(progress.waiting.len());
        }
        drop(state);
        self.sort_out(progress, allowed)
    }

    /// Tries the samples in one program, and one by one unless that passes.
    fn try_batch(&self, batch: Vec<Sample>, sightings: u64) -> Result<(Vec<Sample>, Failed)> {
        let suspect = |(trial, checked): (Trial, Checked)| {
            let failure = checked.verdict.into_failure()?;
            Some(Suspect { forms: Forms::of(&trial), trial, failure, origin: None, sightings })
        };
        let together = (batch.len() > 1)
            .then(|| self.trial_of(&joined(&batch, self.plan.edition), Expect::Unknown));
        let together = together.map(|trial| self.ask(&trial)).transpose()?;
        let all_pass = together.as_ref().is_some_and(|it| it.1.verdict == Verdict::Passed);
        let (mut passed, mut failed) = (Vec::new(), Vec::new());
        for sample in batch {
            let mut trial = self.trial_of(&sample, Expect::Unknown);
            // A name may clash only with what the true `link` brings in.
            trial.asked.is_quick = sample.feature != Some(Feature::ReservedNames);
            let forms = Forms::of(&trial);
            let alone = if all_pass { None } else { suspect(self.ask(&trial)?) };
            if let Some(forms) = forms {
                let mut state = self.state();
                state.witness(&forms, alone.as_ref().map(|it| &it.failure));
                state.lore.passed.extend(alone.is_none().then_some(forms));
            }
            match alone {
                Some(suspect) => failed.push((sample, suspect)),
                None => passed.push(sample),
            }
        }
        // They may fail only in company, or only sometimes.
        let together = together.filter(|_| failed.is_empty()).and_then(suspect);
        if let Some(suspect) = together.filter(|it| it.failure.engine == Engine::Subject) {
            self.state().add_suspect(suspect);
        }
        Ok((passed, failed))
    }

    /// A feature whose samples all fail is at most one finding, and is left out if the subject
    /// refuses one of them. Any other failure is about one form.
    fn sort_out(
        &self,
        Progress { waiting, passed, mut failed }: Progress,
        allowed: Features,
    ) -> Result<()> {
        failed.sort_by_key(|(sample, _)| (sample.feature, sample.source.len()));
        let mut usable = allowed;
        for feature in allowed.iter() {
            let is_its =
                |sample: &Sample| sample.feature == Some(feature) && usable.includes(sample.needs);
            let own: Vec<usize> = (0..failed.len()).filter(|&it| is_its(&failed[it].0)).collect();
            if own.is_empty()
                || passed.iter().any(|it| it.feature == Some(feature))
                || waiting.iter().any(is_its)
            {
                continue;
            }
            let is_absent = |it: &&usize| shows_absence(feature, &failed[**it].1.failure);
            let (absence, bug) = (own.iter().find(is_absent), own.iter().find(|it| !is_absent(it)));
            // Noise must not cost a feature.
            let Suspect { trial, failure, .. } = &failed[*absence.unwrap_or(&own[0])].1;
            if !(self.fails_again(trial)? && self.fails_again(trial)?) {
                continue;
            }
            if absence.is_some() {
                let reason = format!("{}: {}", failure.kind(), failure.symptom.gist(&trial.source));
                let reason =
                    format!("{}\n{}", reason.trim_end_matches(": "), failure.symptom.detail);
                self.state().runner.summary.unsupported.insert(feature.name().to_owned(), reason);
            }
            usable = usable.without(feature).usable();
            if let Some(&bug) = bug {
                self.state().add_suspect(failed.remove(bug).1);
            }
        }
        let mut state = self.state();
        failed
            .into_iter()
            .filter(|it| usable.includes(it.0.needs))
            .for_each(|it| state.add_suspect(it.1));
        state
            .mistakes
            .iter_mut()
            .flatten()
            .for_each(|rule| rule.samples.retain(|it| usable.includes(it.needs)));
        Ok(())
    }

    fn fails_again(&self, trial: &Trial) -> Result<bool> {
        Ok(self.ask(trial)?.1.verdict != Verdict::Passed)
    }
}

fn shows_absence(feature: Feature, failure: &Failure) -> bool {
    failure.kind() == Kind::RejectsValid
        || failure.symptom.signature == Subject::EMPTY
        || (feature == Feature::ExitCode && failure.kind() == Kind::WrongOutput)
}

/// One of each feature in turn, so that all are tried even if the time runs out.
fn interleaved(samples: Vec<Sample>) -> VecDeque<Sample> {
    let groups = samples.chunk_by(|a, b| a.feature == b.feature);
    let mut ranked: Vec<(usize, &Sample)> =
        groups.flat_map(|group| group.iter().enumerate()).collect();
    ranked.sort_by_key(|it| it.0);
    ranked.into_iter().map(|it| it.1.clone()).collect()
}

/// One program that calls the `main` of each. An item whose name is taken gets another.
fn joined(samples: &[Sample], edition: rxc::Edition) -> Sample {
    let mut all = samples[0].clone();
    (all.source, all.input) = Default::default();
    let (mut taken, mut calls) = (BTreeSet::from(["main".to_owned()]), String::new());
    for (number, Sample { source, input, .. }) in samples.iter().enumerate() {
        let suffix = format!("_{number}");
        all.source += &Member::items(source, |name| !taken.insert(name.to_owned()), &suffix);
        all.input += input;
        calls += &format!("    main{suffix}();\n");
    }
    all.source = Member::program(&all.source, &calls, edition);
    all
}
