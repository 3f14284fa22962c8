//! Confirming and reducing a subject's failure, which may come and go.
//!
//! A failure that does not repeat is a *flaky bug* if this program fails far more often than a
//! trivial one, and otherwise *noise*: a stall, or a fault of the machine or of the commands.

use super::diagnosis::explain;
use super::{Diagnosis, Judge, Reduced, reduce};
use crate::pool::Pool;
use crate::subjects::Subject;
use crate::trial::{Asked, Expect, Failure, Kind, Step, Trial};
use anyhow::{Context, Result};
use rustc_hash::FxHashMap;
use rxc::Edition;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A failure that has not come again after this many runs is not pursued.
const CHANCES: u32 = 12;
/// The runs that measure a rate, and as many of the trivial program.
const SAMPLE: u32 = 40;
/// A reduced program that fails this often in a row always does.
const STEADY: u32 = 4;

/// How often a flaky bug shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Rate {
    pub failed: u32,
    pub runs: u32,
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "flaky: fails {} of {} runs", self.failed, self.runs)
    }
}

/// A source, its input, whom they were given to, and with which flags and choices.
type Question = (String, Vec<u8>, Asked, [Option<Vec<String>>; 2]);

/// What pursuits on one subject share.
#[derive(Default)]
pub(crate) struct Memory {
    /// The verdicts on small programs, which come up in many reductions.
    verdicts: Mutex<FxHashMap<Question, Option<Failure>>>,
    /// Once there has been noise, one failure of a candidate proves nothing.
    is_noisy: AtomicBool,
}

pub(crate) struct Pursuit<'a> {
    pub pool: &'a Pool,
    pub memory: &'a Memory,
    pub failure: &'a Failure,
    /// The time limit of a step on a small program.
    pub patience: Duration,
    pub deadline: Instant,
    /// Each is a round of reduction, in which only the candidates that it allows are tried.
    pub rounds: &'a [&'a (dyn Fn(&Trial) -> bool + Sync)],
}

/// For `rxfuzz reduce`, which tells a rate on standard error and fails on noise.
pub(crate) fn pursue(
    pool: &Pool,
    trial: &Trial,
    failure: &Failure,
    patience: Duration,
    deadline: Instant,
) -> Result<Diagnosis> {
    let pursuit = Pursuit {
        pool,
        memory: &Memory::default(),
        failure,
        patience,
        deadline,
        rounds: &[&|_| true],
    };
    let noise = "the failure is noise: it does not repeat, or a trivial program fails as often";
    let (diagnosis, rate) = pursuit.run(trial)?.context(noise)?;
    rate.iter().for_each(crate::host::note);
    Ok(diagnosis)
}

impl Pursuit<'_> {
    /// `None` for noise. Otherwise the diagnosis, and the rate if the bug is flaky.
    pub fn run(&self, trial: &Trial) -> Result<Option<(Diagnosis, Option<Rate>)>> {
        let is_translation = matches!(
            self.failure.kind(),
            Kind::RejectsValid | Kind::CompilerCrash | Kind::CompilerHang
        );
        let until = if is_translation || self.failure.symptom.signature == Subject::EMPTY {
            Step::Compile
        } else {
            Step::Run
        };
        // A large program may be slow to compile, but hardly to run.
        let patience = (self.failure.kind() == Kind::Hang).then_some(4 * self.patience);
        let original = Trial { patience, asked: Asked { until, ..trial.asked }, ..trial.clone() };
        let mut rate = None;
        if !self.fails(&original)? {
            let Some(measured) = self.measure(&original)? else { return Ok(None) };
            rate = Some(measured);
        }
        let mut reduced = self.shrink_quickly(&original, rate)?;
        let is_confirmed = patience.is_none()
            && self.failure.kind() == Kind::CompilerHang
            && reduced.trial.source == original.source;
        if !self.pool.is_interrupted()
            && (rate.is_some() || !is_confirmed && !self.is_steady(&reduced.trial)?)
        {
            let last = self.measure(&reduced.trial)?;
            // The first round took one failure for proof, or one pass.
            if rate.is_none() || last.is_none() {
                let start = if last.is_some() { reduced.trial.clone() } else { original.clone() };
                let Some(measured) =
                    last.map_or_else(|| self.measure(&start), |it| Ok(Some(it)))?
                else {
                    return Ok(None);
                };
                reduced = self.shrink(&start, Some(measured))?;
                rate = self.measure(&reduced.trial)?;
                if rate.is_none() {
                    (reduced, rate) = (Reduced { trial: start, is_minimal: false }, Some(measured));
                }
            } else {
                rate = last;
            }
        }
        reduced.trial.asked = trial.asked;
        let diagnosis = explain(self.pool, trial, self.failure, reduced, self.patience)?;
        Ok(Some((diagnosis, rate.filter(|it| it.failed < it.runs))))
    }

    /// With the subject's `quick-link`, if the failure shows that way too.
    fn shrink_quickly(&self, original: &Trial, rate: Option<Rate>) -> Result<Reduced> {
        let quick = Trial { asked: Asked { is_quick: true, ..original.asked }, ..original.clone() };
        let has_one = self.pool.setup.subject.iter().any(Subject::has_quick_link);
        let is_worth = has_one
            && original.asked.until == Step::Run
            && rate.is_none()
            && !self.rounds.is_empty();
        if is_worth && self.fails(&quick)? {
            let mut reduced = self.shrink(&quick, rate)?;
            reduced.trial.asked = original.asked;
            if self.pool.is_interrupted()
                || self.fails(&Trial { patience: original.patience, ..reduced.trial.clone() })?
            {
                return Ok(reduced);
            }
        }
        self.shrink(original, rate)
    }

    /// `rxc` takes a little more than Rust does, such as `loop {} + 1`, and no other compiler need. To
    /// ask rustc about each step is dear, so that is done only if the quick way has strayed.
    fn shrink(&self, original: &Trial, rate: Option<Rate>) -> Result<Reduced> {
        let reduced = self.shrink_within(original, rate, |_| true)?;
        let is_rust = |trial: &Trial| self.pool.is_rust(trial).unwrap_or(false);
        let may_have_strayed = original.portable
            && original.edition == Edition::E2025
            && original.expect != Expect::Rejected
            && reduced.trial.source != original.source;
        match may_have_strayed && !is_rust(&reduced.trial) && is_rust(original) {
            true => self.shrink_within(original, rate, is_rust),
            false => Ok(reduced),
        }
    }

    fn shrink_within(
        &self,
        original: &Trial,
        rate: Option<Rate>,
        is_fit: impl Fn(&Trial) -> bool + Sync,
    ) -> Result<Reduced> {
        let mut reduced = Reduced { trial: original.clone(), is_minimal: self.rounds.is_empty() };
        for allows in self.rounds {
            let judge = |candidate: &Trial| {
                Ok(allows(candidate) && self.vote(candidate, rate)? && is_fit(candidate))
            };
            reduced = reduce(
                self.pool,
                &reduced.trial,
                self.failure,
                self.patience,
                self.deadline,
                Some(&judge as Judge),
            )?;
        }
        Ok(reduced)
    }

    fn vote(&self, candidate: &Trial, rate: Option<Rate>) -> Result<bool> {
        let needed = 1 + u32::from(self.memory.is_noisy.load(Relaxed));
        let Some(Rate { failed, runs }) = rate.filter(|it| it.failed < it.runs) else {
            return Ok(self.remembered(candidate)? && (needed == 1 || self.fails(candidate)?));
        };
        // Enough runs to show a candidate with the bug nine times in ten.
        self.fails_often(candidate, needed, (needed + 1) * runs / failed + 1)
    }

    fn remembered(&self, candidate: &Trial) -> Result<bool> {
        const MOST_BYTES: usize = 400;
        let Trial { source, input, asked, flags, choices, .. } = candidate.clone();
        let key = (source, input, asked, [flags, choices]);
        let verdicts =
            || self.memory.verdicts.lock().expect("no thread panics while it holds them");
        let known = verdicts().get(&key).cloned();
        let verdict = known
            .map_or_else(|| anyhow::Ok(self.pool.check(candidate)?.verdict.into_failure()), Ok)?;
        if candidate.source.len() <= MOST_BYTES {
            verdicts().insert(key, verdict.clone());
        }
        Ok(verdict.is_some_and(|it| it.resembles(self.failure)))
    }

    fn fails(&self, trial: &Trial) -> Result<bool> {
        Ok(self
            .pool
            .check(trial)?
            .verdict
            .into_failure()
            .is_some_and(|it| it.resembles(self.failure)))
    }

    fn fails_often(&self, trial: &Trial, needed: u32, runs: u32) -> Result<bool> {
        let mut failed = 0;
        for run in 0..runs {
            failed += u32::from(self.fails(trial)?);
            if failed == needed || needed - failed >= runs - run {
                break;
            }
        }
        Ok(failed == needed)
    }

    /// A hang must also outlast the subject's own limit, once.
    fn is_steady(&self, trial: &Trial) -> Result<bool> {
        let is_timed = matches!(self.failure.kind(), Kind::Hang | Kind::CompilerHang);
        let hasty = Trial { patience: is_timed.then_some(self.patience), ..trial.clone() };
        Ok(self.fails(&Trial { patience: None, ..trial.clone() })?
            && self.fails_often(&hasty, STEADY - 1, STEADY - 1)?)
    }

    /// `None` if it is noise.
    fn measure(&self, trial: &Trial) -> Result<Option<Rate>> {
        let probe = rxgen::Probe::trivial(trial.edition);
        let trivial = Trial {
            asked: trial.asked,
            ..Trial::of_probe(probe, self.failure.engine, trial.edition, trial.target)
        };
        let trial = Trial { patience: None, ..trial.clone() };
        // A sample of a hang that always shows would wait out the limit forty times.
        let is_timed = matches!(self.failure.kind(), Kind::Hang | Kind::CompilerHang);
        if is_timed && self.fails_often(&trial, 2, 2)? {
            return Ok(Some(Rate { failed: 2, runs: 2 }));
        }
        let count = |trial: &Trial| {
            let runs = self.pool.in_order(SAMPLE.into(), |_| self.fails(trial), Result::is_err);
            runs.into_iter().map(|it| it.map(u32::from)).sum::<Result<u32>>()
        };
        let failed = if self.fails_often(&trial, 1, CHANCES)? { count(&trial)? } else { 0 };
        let background = if failed >= 5 { count(&trivial)? } else { 0 };
        let is_bug = failed >= 5 + 3 * background;
        self.memory.is_noisy.fetch_or(!is_bug || background > 0, Relaxed);
        Ok(is_bug.then_some(Rate { failed, runs: SAMPLE }))
    }
}
