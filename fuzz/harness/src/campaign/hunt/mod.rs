//! A campaign on somebody else's compiler, where each answer is dear and bugs are many.
//!
//! First come small samples of each form of the language, then of each mistake, and then random
//! programs with the forms of known bugs cut out. A failure waits as a *suspect* until it is
//! examined: recognised as a known bug, or else confirmed, reduced and named. Each thread takes one
//! job after another, and examining never gets more of their time than searching.
//!
//! A compiler that takes `batches` gets nothing else, and its bugs are known by their `passes`.

mod batches;
mod examine;
mod lore;
mod mistakes;
mod passes;
mod samples;
mod search;

use super::Runner;
use crate::draw::{Plan, Recipe};
use crate::pool::Pool;
use crate::reduce::{Forms, Memory};
use crate::subjects::Subject;
use crate::trial::{Asked, Checked, Engine, Failure, Kind, Trial, Verdict};
use anyhow::Result;
use lore::Lore;
use rxgen::{Case, Guide, Prohibition, Settings};
use serde::{Deserialize, Serialize};
use std::sync::{LazyLock, Mutex, MutexGuard};
use std::time::{Duration, Instant};

/// The shares of a campaign's time by which the samples, and then the mistakes, must be done.
const SAMPLES_UNTIL: f64 = 0.35;
const MISTAKES_UNTIL: f64 = 0.5;
/// Examining may take this share of the time before the search has had as much, since a search is
/// of little use until the commonest bugs are known.
const HEAD_START: f64 = 0.3;
/// Otherwise this much of the search's time, which leaves room for the last reduction.
const BALANCE: f64 = 0.85;
const MOST_SUSPECTS: usize = 400;
const SAVE_PERIOD: Duration = Duration::from_secs(1);

/// Where a hunt's time went, in seconds of one thread, and what it left open.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Effort {
    pub search_seconds: f64,
    pub reduce_seconds: f64,
    pub samples: u64,
    /// Failures that were noise.
    pub unconfirmed: u64,
    /// Failures for which no time was left.
    pub unexamined: u64,
}

impl Effort {
    pub fn add(&mut self, other: &Effort) {
        self.search_seconds += other.search_seconds;
        self.reduce_seconds += other.reduce_seconds;
        self.samples += other.samples;
        self.unconfirmed += other.unconfirmed;
        self.unexamined += other.unexamined;
    }
}

impl std::fmt::Display for Effort {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let share =
            100.0 * self.search_seconds / (self.search_seconds + self.reduce_seconds).max(1e-9);
        write!(f, "{} samples; the search had {share:.0}% of the time", self.samples)?;
        if self.unconfirmed > 0 {
            write!(
                f,
                "\n{} failures were noise: they did not repeat, or a trivial program fails as often",
                self.unconfirmed
            )?;
        }
        if self.unexamined > 0 {
            write!(f, "\n{} failures were not examined for lack of time", self.unexamined)?;
        }
        Ok(())
    }
}

struct Suspect {
    /// It asks the subject that failed.
    trial: Trial,
    failure: Failure,
    /// `None` for a program that is not valid.
    forms: Option<Forms>,
    /// `None` for a sample.
    origin: Option<Recipe>,
    /// 0 if it has been counted already.
    sightings: u64,
}

enum Job {
    Examine(Box<Suspect>),
    /// A rule and its special cases.
    Mistakes(Vec<Prohibition>),
    Search(u64),
}

struct Hunt<'h, 'a> {
    pool: &'a Pool,
    subject: &'a Subject,
    plan: Plan,
    patience: Duration,
    /// When the campaign began and when it ends, if it has a time.
    span: Option<(Instant, Instant)>,
    stop_at_first: bool,
    memory: Memory,
    /// For the programs of batches.
    settings: LazyLock<Settings>,
    /// Whether a program that has been edited can be shown to be one that every compiler must take.
    can_edit: bool,
    state: Mutex<State<'h, 'a>>,
}

struct State<'h, 'a> {
    runner: &'h mut Runner<'a>,
    lore: Lore,
    /// The programs on which the subject has remarked.
    guide: Guide<Case>,
    suspects: Vec<Suspect>,
    /// The next comes last.
    mistakes: Vec<Vec<Prohibition>>,
    next_position: u64,
    /// The number of tokens to ask for.
    size: f64,
    saved: Instant,
    has_failed: bool,
}

impl<'a> Runner<'a> {
    pub(super) fn hunt(&mut self, subject: &'a Subject, stop_at_first: bool) -> Result<()> {
        let is_new = !self.summary.prepared;
        if is_new {
            self.forget_preparation();
        }
        self.summary.effort.get_or_insert_default().unexamined = 0;
        let plan = self.summary.campaign.plan.clone();
        let trivial = Trial::of_probe(
            rxgen::Probe::trivial(plan.edition),
            Engine::Subject,
            plan.edition,
            subject.target,
        );
        let is_first_shard = self.summary.shards[0].index == 1;
        let hunt = Hunt {
            pool: self.pool,
            subject,
            patience: self.patience,
            span: self.deadline().map(|end| (self.start, end)),
            stop_at_first,
            memory: Memory::default(),
            settings: LazyLock::new(|| {
                Settings::default().with_rules(&rxc::rules::RuleSet::builtin())
            }),
            can_edit: plan.edition == rxc::Edition::E2025 || self.pool.has_rustc_for(&trivial)?,
            state: Mutex::new(State {
                lore: Lore::default(),
                guide: Guide::default(),
                suspects: Vec::new(),
                mistakes: if is_first_shard && !subject.takes_batches() {
                    mistakes::agenda(&plan)
                } else {
                    Vec::new()
                },
                next_position: self.summary.position,
                size: 0.0,
                saved: Instant::now(),
                has_failed: false,
                runner: self,
            }),
            plan,
        };
        let result = hunt.run(is_new, is_first_shard);
        hunt.close()?;
        result
    }
}

impl<'h, 'a> Hunt<'h, 'a> {
    fn run(&self, is_new: bool, is_first_shard: bool) -> Result<()> {
        // A campaign that resumes goes through the samples again, for what they show to work.
        if !self.subject.takes_batches() {
            self.try_samples(u64::from(is_new && is_first_shard))?;
        }
        if is_new && is_first_shard {
            self.retry_known()?;
        }
        self.state().runner.summary.prepared = true;
        self.finish_reductions()?;
        let lanes =
            self.pool.on_each_lane(|| self.work().inspect_err(|_| self.state().has_failed = true));
        // Such failures are too rare to let go.
        if self.pool.is_interrupted() && self.subject.takes_batches() {
            let waiting = std::mem::take(&mut self.state().suspects);
            waiting.into_iter().try_for_each(|it| self.examine(it))?;
        }
        lanes.into_iter().collect::<Result<()>>()?;
        self.settle_leftovers()
    }

    fn work(&self) -> Result<()> {
        while let Some(job) = self.next_job() {
            let (start, is_search) = (Instant::now(), !matches!(job, Job::Examine(_)));
            match job {
                Job::Examine(suspect) => self.examine(*suspect)?,
                Job::Mistakes(rules) => self.try_mistakes(&rules)?,
                Job::Search(position) if self.subject.takes_batches() => {
                    self.search_batch(position)?
                }
                Job::Search(position) => self.search(position)?,
            }
            let mut state = self.state();
            let effort = state.effort();
            *if is_search { &mut effort.search_seconds } else { &mut effort.reduce_seconds } +=
                start.elapsed().as_secs_f64();
            if state.saved.elapsed() >= SAVE_PERIOD {
                state.save()?;
            }
            self.pool.heed_interruption()?;
        }
        Ok(())
    }

    fn next_job(&self) -> Option<Job> {
        let mut state = self.state();
        let summary = &state.runner.summary;
        let (share, position) = (
            summary.campaign.count.map(|all| summary.shards[0].share_of(all)),
            state.next_position,
        );
        if state.has_failed || self.stop_at_first && summary.new_findings() > 0 {
            return None;
        }
        // A slow subject gets one program even if the samples have used the time up.
        let is_over = self.is_past(1.0);
        let Effort { search_seconds, reduce_seconds, .. } = *state.effort();
        let may_examine = self.span.is_none_or(|(start, end)| {
            let all = (end - start).as_secs_f64() * self.pool.lanes() as f64;
            !is_over && reduce_seconds < (BALANCE * search_seconds).max(HEAD_START * all)
        });
        if !self.is_past(MISTAKES_UNTIL)
            && let Some(rules) = state.mistakes.pop()
        {
            return Some(Job::Mistakes(rules));
        }
        if may_examine && let Some(suspect) = state.take_suspect() {
            return Some(Job::Examine(Box::new(suspect)));
        }
        let is_wanted = share.is_none_or(|share| position < share) && (!is_over || position == 0);
        state.next_position += u64::from(is_wanted);
        is_wanted.then_some(Job::Search(position))
    }

    /// Says what is left undone.
    fn close(&self) -> Result<()> {
        let mut state = self.state();
        state.effort().unexamined += state.suspects.iter().map(|it| it.sightings).sum::<u64>();
        let untried: usize = state.mistakes.iter().flatten().map(|rule| rule.samples.len()).sum();
        if self.is_past(MISTAKES_UNTIL) {
            state.skip_samples(untried);
        }
        state.save()
    }

    /// Whether this share of the campaign's time has gone.
    fn is_past(&self, share: f64) -> bool {
        self.span.is_some_and(|(start, end)| start.elapsed() >= (end - start).mul_f64(share))
    }

    /// Gives a program to one subject after another, and returns the trial of the last that was
    /// asked. A hang costs little here, since only its examination waits for the full limit.
    fn ask(&self, trial: &Trial) -> Result<(Trial, Checked)> {
        let check = |trial: &Trial| self.pool.check(&self.hasty(trial));
        let (mut asked, mut checked) = (trial.clone(), Checked::from(Verdict::Passed));
        for number in 0..self.subject.all().count() {
            asked.asked = Asked { subject: Some(number), ..trial.asked };
            checked = check(&asked)?;
            // Only the true `link` makes a failure.
            let was_quick =
                std::mem::take(&mut asked.asked.is_quick) && self.subject.has_quick_link();
            if was_quick
                && matches!(&checked.verdict, Verdict::Failed(it) if it.kind() <= Kind::BadAssembly)
            {
                checked = check(&asked)?;
            }
            if checked.verdict != Verdict::Passed {
                break;
            }
        }
        Ok((asked, checked))
    }

    fn target(&self) -> rxc::target::Target {
        self.plan.target.unwrap_or(self.subject.target)
    }

    fn hasty(&self, trial: &Trial) -> Trial {
        Trial {
            patience: Some(self.patience * (2 + trial.source.len() as u32 / 1500)),
            ..trial.clone()
        }
    }

    /// A trial of a program whose answer the reference interpreter is to give.
    fn trial_of(&self, sample: &rxgen::Sample, expect: crate::trial::Expect) -> Trial {
        Trial {
            input: sample.input.clone().into(),
            edition: self.plan.edition,
            engines: vec![Engine::Subject],
            portable: true,
            ..Trial::new(sample.source.clone(), expect, self.target())
        }
    }

    fn state(&self) -> MutexGuard<'_, State<'h, 'a>> {
        self.state.lock().expect("no thread panics while it holds the state")
    }
}

impl State<'_, '_> {
    fn effort(&mut self) -> &mut Effort {
        self.runner.summary.effort.get_or_insert_default()
    }

    fn save(&mut self) -> Result<()> {
        self.saved = Instant::now();
        self.runner.save()
    }

    fn skip_samples(&mut self, count: usize) {
        if count > 0 {
            *self
                .runner
                .summary
                .tally
                .skipped
                .entry("a sample, for lack of time".into())
                .or_default() += count as u64;
        }
    }

    /// Samples come first, since they are small, and of them hangs last, since they are slow. Then
    /// wrong code, and the smallest of that. Last comes what is counted already, and is reduced only
    /// to be sure of it and to avoid it.
    fn rank(suspect: &Suspect) -> (bool, bool, Option<Kind>, usize) {
        let (is_random, kind) = (suspect.origin.is_some(), suspect.failure.kind());
        (
            is_random && suspect.sightings == 0,
            is_random,
            (is_random || kind == Kind::Hang).then_some(kind),
            suspect.trial.source.len(),
        )
    }

    fn take_suspect(&mut self) -> Option<Suspect> {
        let best = (0..self.suspects.len()).min_by_key(|&it| State::rank(&self.suspects[it]))?;
        Some(self.suspects.remove(best))
    }

    fn add_suspect(&mut self, suspect: Suspect) {
        self.suspects.push(suspect);
        if self.suspects.len() > MOST_SUSPECTS {
            self.suspects.sort_by_key(State::rank);
            self.effort().unexamined += self.suspects.pop().map_or(0, |it| it.sightings);
        }
    }
}
