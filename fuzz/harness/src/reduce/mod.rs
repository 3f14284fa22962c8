//! Shrinks a failing trial while it fails in the same way.
//!
//! Each *step* proposes edits of the syntax tree or of the input. A candidate is taken if it is
//! lighter than the current program and a worker finds it valid, free of faults, and failing with
//! the same kind, engine, signature and culprit. Weights only fall, so the search ends.
//!
//! Two things keep it short. The values that the program computes are known, so an expression can
//! become a constant or a `getInt()` with exactly its values, which frees all that it depended on.
//! And the input is rebuilt for each candidate from the reads that remain, so deleting one read
//! does not shift the rest.

mod artifact;
mod diagnosis;
mod excision;
mod expressions;
mod facts;
mod forms;
mod items;
mod portability;
mod pursuit;
mod settings;
mod specimen;
mod statements;
mod text;
mod weight;

pub(crate) use artifact::{Shown, is_artifact, reproduce};
pub(crate) use diagnosis::{Diagnosis, diagnose};
pub(crate) use excision::excise;
pub(crate) use forms::{Detail, Forms, Pattern, Uses};
pub(crate) use pursuit::{Memory, Pursuit, Rate, pursue};
pub(crate) use settings::fewest_flags;
pub(crate) use text::reduce_text;

use crate::pool::{Interrupted, Pool};
use crate::trial::{Engine, Expect, Failure, Kind, Trial};
use anyhow::Result;
use portability::Portability;
use rustc_hash::FxHashSet;
use rxc::interp::{Limits, run_tree};
use specimen::{Candidate, Specimen};
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// A way to propose candidates.
type Step = for<'s> fn(&'s Specimen) -> Vec<Candidate<'s>>;

/// Whether a candidate still fails, for a caller that knows better than to ask once.
type Judge<'a> = &'a (dyn Fn(&Trial) -> Result<bool> + Sync);

/// Coarse steps first, since each check of a smaller program is cheaper.
const STEPS: [Step; 12] = [
    statements::unwrap,
    statements::reveal,
    items::unused,
    items::inline,
    expressions::shrink,
    statements::substitute,
    items::parameters,
    items::fields,
    items::lengths,
    items::retype,
    expressions::normalize,
    specimen::simpler_input,
];

pub(crate) struct Reduced {
    pub trial: Trial,
    /// Whether no step could shrink it further.
    pub is_minimal: bool,
}

/// Stops at `deadline` or on Ctrl-C with the best so far. `patience` is the time limit for a step
/// of a candidate; without a `judge`, the result is confirmed under the full limits.
fn reduce(
    pool: &Pool,
    original: &Trial,
    failure: &Failure,
    patience: Duration,
    deadline: Instant,
    judge: Option<Judge>,
) -> Result<Reduced> {
    let unreduced = || Reduced { trial: original.clone(), is_minimal: false };
    let is_slow = matches!(failure.kind(), Kind::CompilerHang | Kind::Hang)
        || failure.symptom.signature == "memory";
    let best = Trial {
        expect: match &original.expect {
            Expect::Runs { .. } if failure.engine != Engine::Reference => Expect::Unknown,
            Expect::Runs { .. } if failure.kind() == Kind::RejectsValid => Expect::Compiles,
            Expect::Runs { .. } => Expect::Unknown,
            other => other.clone(),
        },
        engines: failure.engine.with_prerequisites(),
        // A subject may need longer for a larger program.
        patience: match failure.engine {
            Engine::Subject if !is_slow => {
                Some(patience * (1 + original.source.len() as u32 / 2000))
            }
            _ => is_slow.then_some(patience),
        },
        steps: step_limit(original, failure),
        ..original.clone()
    };
    let failure = failure.clone();
    let portability = match Portability::of(pool, original, &failure) {
        Ok(Some(portability)) => portability,
        Err(error) if !error.is::<Interrupted>() => return Err(error),
        _ => return Ok(unreduced()),
    };
    let mut search =
        Search { pool, portability, best, failure, deadline, judge, tried: Mutex::default() };
    let is_minimal = match search.run() {
        Ok(false) => return Ok(unreduced()),
        Ok(true) => Instant::now() < deadline,
        Err(error) if error.is::<Interrupted>() => false,
        Err(error) => return Err(error),
    };
    let trial = Trial { patience: None, steps: original.steps, ..search.best.clone() };
    if judge.is_none() && is_slow && is_minimal && !search.still_fails(&trial).unwrap_or(true) {
        return Ok(unreduced());
    }
    Ok(Reduced { trial, is_minimal })
}

/// A little more than the original takes, since many candidates have lost the end of a loop.
fn step_limit(trial: &Trial, failure: &Failure) -> u64 {
    let run = || {
        let program = rxc::analyze_as(&trial.source, trial.edition, trial.target.xlen).ok()?;
        Some(run_tree(&program, &trial.input, Limits::with_steps(trial.steps)).steps)
    };
    // This is not a worker, so it keeps away from a front end that has failed.
    let steps = (failure.engine != Engine::Reference).then(run).flatten();
    steps.map_or(trial.steps, |steps| 2 * steps + 20_000)
}

struct Search<'a> {
    pool: &'a Pool,
    best: Trial,
    portability: Portability,
    failure: Failure,
    deadline: Instant,
    judge: Option<Judge<'a>>,
    /// Sources and inputs. Only those that did not fail stay, so threads cannot change the result.
    tried: Mutex<FxHashSet<(String, Vec<u8>)>>,
}

impl Search<'_> {
    /// `false` if there is no way to tell a good candidate.
    fn run(&mut self) -> Result<bool> {
        let has_judge = match (self.failure.engine, self.failure.kind()) {
            (Engine::Reference, Kind::AcceptsInvalid | Kind::WrongOutput) => self.adopt_rustc()?,
            // A candidate that faults or never ends may be right to.
            (Engine::Reference, Kind::Trap | Kind::Hang) => false,
            _ => true,
        };
        if !has_judge {
            return Ok(false);
        }
        self.simplify_settings()?;
        self.shrink()?;
        if self.drop_choices()? {
            self.shrink()?;
            self.drop_choices()?;
        }
        self.simplify_settings()?;
        Ok(true)
    }

    fn shrink(&mut self) -> Result<()> {
        match Specimen::study(&self.best, &self.failure) {
            Some(specimen) => self.shrink_tree(specimen),
            None => self.shrink_lines(),
        }
    }

    /// When our own front end is wrong, only rustc can say what a candidate should do.
    fn adopt_rustc(&mut self) -> Result<bool> {
        if !self.pool.has_rustc_for(&self.best)? {
            return Ok(false);
        }
        self.best.expect = Expect::Unknown;
        self.best.engines = vec![Engine::Rustc];
        let failure = self.pool.check(&self.best)?.verdict.into_failure();
        Ok(failure.map(|failure| self.failure = failure).is_some())
    }

    fn shrink_tree(&mut self, mut specimen: Specimen) -> Result<()> {
        let source = rxc::syntax::print(&specimen.ast);
        // The failure may be about the spelling, which the tree does not keep. A judge can miss a
        // flaky one, and all else hangs on this answer.
        let printed = Trial { source, ..self.best.clone() };
        for _ in 0..if self.judge.is_some() { 3 } else { 1 } {
            if self.best.source != printed.source {
                self.attempt(printed.clone())?;
            }
        }
        if self.best.source != printed.source {
            return self.shrink_lines();
        }
        loop {
            let mut progress = self.exhaust(&mut specimen, &statements::unexecuted)?;
            let mut run = statements::count(&specimen).div_ceil(2);
            while run > 0 {
                progress |= self.exhaust(&mut specimen, &items::all_unused)?;
                progress |= self.exhaust(&mut specimen, &move |it| statements::delete(it, run))?;
                run = if run == 1 { 0 } else { run.min(statements::count(&specimen)).div_ceil(2) };
            }
            for step in STEPS {
                if self.exhaust(&mut specimen, &step)? {
                    progress = true;
                    self.exhaust(&mut specimen, &items::all_unused)?;
                }
            }
            if !progress {
                return Ok(());
            }
        }
    }

    /// Goes once through the candidates of a step. After a success they are made anew, and the
    /// search goes on from the same position.
    fn exhaust(
        &mut self,
        specimen: &mut Specimen,
        step: &dyn for<'s> Fn(&'s Specimen) -> Vec<Candidate<'s>>,
    ) -> Result<bool> {
        let (mut position, mut progress) = (0, false);
        while let Some((offset, trial)) = self.first_success(specimen, step, position)? {
            self.best = trial;
            let Some(smaller) = Specimen::study(&self.best, &self.failure) else { break };
            *specimen = smaller;
            (position, progress) = (position + offset, true);
        }
        Ok(progress)
    }

    fn first_success(
        &self,
        specimen: &Specimen,
        step: &dyn for<'s> Fn(&'s Specimen) -> Vec<Candidate<'s>>,
        from: usize,
    ) -> Result<Option<(usize, Trial)>> {
        let candidates = step(specimen);
        let candidates = candidates.get(from..).unwrap_or_default();
        let judge = |number: u64| -> Result<Option<Trial>> {
            let in_time = Instant::now() < self.deadline;
            let built = in_time.then(|| specimen.build(&candidates[number as usize])).flatten();
            let Some(text) = built.filter(|text| !self.tried().contains(text)) else {
                return Ok(None);
            };
            let (source, input) = text.clone();
            let trial = Trial { source, input, ..self.best.clone() };
            if self.still_fails(&trial)? {
                return Ok(Some(trial));
            }
            self.tried().insert(text);
            Ok(None)
        };
        let results =
            self.pool.in_order(candidates.len() as u64, judge, |it| !matches!(it, Ok(None)));
        for (offset, result) in results.into_iter().enumerate() {
            if let Some(trial) = result? {
                return Ok(Some((offset, trial)));
            }
        }
        Ok(None)
    }

    /// For text that does not parse, or that is not safe to parse in this process.
    fn shrink_lines(&mut self) -> Result<()> {
        text::shrink(self.best.source.clone(), self.deadline, |source| {
            self.attempt(Trial { source: source.to_owned(), ..self.best.clone() })
        })
    }

    fn attempt(&mut self, trial: Trial) -> Result<bool> {
        let fails = Instant::now() < self.deadline && self.still_fails(&trial)?;
        if fails {
            self.best = trial;
        }
        Ok(fails)
    }

    fn still_fails(&self, trial: &Trial) -> Result<bool> {
        if !self.portability.allows_types(trial) {
            return Ok(false);
        }
        let fails = match self.judge {
            Some(judge) => judge(trial)?,
            None => self
                .pool
                .check(trial)?
                .verdict
                .into_failure()
                .is_some_and(|it| it.resembles(&self.failure)),
        };
        Ok(fails && self.portability.allows_borrows(self.pool, trial)?)
    }

    fn tried(&self) -> std::sync::MutexGuard<'_, FxHashSet<(String, Vec<u8>)>> {
        self.tried.lock().expect("no thread panics while it holds the set")
    }
}
