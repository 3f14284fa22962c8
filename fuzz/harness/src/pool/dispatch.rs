//! The workers of one command, and the threads that drive them.

use super::process::{Allowance, Death, Worker};
use super::usage::Usage;
use super::{Interrupted, Reply, Request, Setup};
use crate::check::{Fuzzed, Reading, Tally};
use crate::draw::{Aim, Drawn, Recipe};
use crate::host::Shell;
use crate::trial::{Checked, Expect, Kind, Trial, Verdict};
use anyhow::{Result, bail};
use rxc::target::Target;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

/// The CPU time for a stage that is known to hang. Otherwise a common hang would stall a campaign.
const KNOWN_HANG: Duration = Duration::from_millis(250);

#[derive(Default)]
struct Workers {
    idle: Vec<Worker>,
    /// The busy ones too.
    pids: BTreeSet<u32>,
    /// The stages in which a worker has used up the whole allowance of time.
    hanging: BTreeSet<String>,
}

pub(crate) struct Pool {
    pub setup: Setup,
    pub(super) threads: rayon::ThreadPool,
    allowance: Allowance,
    workers: Mutex<Workers>,
    interrupted: Arc<AtomicBool>,
}

impl Pool {
    /// Also takes over Ctrl-C and SIGTERM, so a process has only one pool.
    pub fn new(setup: Setup, jobs: usize, cpu: Duration, memory_bytes: u64) -> Result<Pool> {
        let interrupted = Arc::new(AtomicBool::new(false));
        let flag = interrupted.clone();
        ctrlc::set_handler(move || flag.store(true, Ordering::Relaxed))?;
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(jobs)
            .stack_size(rxc::limits::STACK_BYTES)
            .build()?;
        let allowance = Allowance { cpu, memory_bytes };
        Ok(Pool { setup, threads, allowance, workers: Mutex::default(), interrupted })
    }

    /// The setup, to be changed. The workers that know the old one end.
    pub fn amend_setup(&mut self) -> &mut Setup {
        self.workers = Mutex::default();
        &mut self.setup
    }

    /// The CPU time and the bytes that our compiler may use on one program.
    pub fn limits(&self) -> (Duration, u64) {
        (self.allowance.cpu, self.allowance.memory_bytes)
    }

    /// Fails once Ctrl-C or SIGTERM has come.
    pub fn heed_interruption(&self) -> Result<()> {
        if self.is_interrupted() { bail!(Interrupted) } else { Ok(()) }
    }

    /// For commands of this process, which Ctrl-C and SIGTERM end.
    pub fn shell(&self) -> Shell {
        Shell::new(self.interrupted.clone())
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    /// The CPU time so far and the resident bytes now, of this process and all that it started.
    pub fn usage(&self) -> (Duration, u64) {
        let pids = self.workers().pids.clone().into_iter().chain([std::process::id()]);
        let usages: Vec<Usage> = pids.map(Usage::of).collect();
        let cpu = usages.iter().map(|usage| usage.cpu + usage.children_cpu).sum();
        (cpu, usages.iter().map(|usage| usage.resident_bytes).sum())
    }

    pub fn check(&self, trial: &Trial) -> Result<Checked> {
        self.check_with(trial, false)
    }

    /// Asks every engine, even after one has failed, and even after Ctrl-C.
    pub fn explain(&self, trial: &Trial) -> Result<Checked> {
        self.check_with(trial, true)
    }

    fn check_with(&self, trial: &Trial, explain: bool) -> Result<Checked> {
        let request = Request::Check { trial: trial.clone(), explain };
        let allowance = Allowance {
            cpu: trial.limit(self.allowance.cpu),
            // Filling a smaller allowance is quicker.
            memory_bytes: self.allowance.memory_bytes
                / if trial.patience.is_some() { 8 } else { 1 },
        };
        self.ask_for_verdict(&request, allowance, !explain)
    }

    /// `patience` replaces a longer time limit.
    pub fn check_text(&self, reading: Reading, text: &str, patience: Duration) -> Result<Checked> {
        let allowance = Allowance { cpu: self.allowance.cpu.min(patience), ..self.allowance };
        self.ask_for_verdict(&Request::CheckText(reading, text.to_owned()), allowance, true)
    }

    fn ask_for_verdict(
        &self,
        request: &Request,
        allowance: Allowance,
        interruptible: bool,
    ) -> Result<Checked> {
        match self.ask(request, allowance, interruptible)? {
            Ok(Reply::Checked(checked)) => Ok(checked),
            Ok(_) => bail!("a worker answered another question"),
            Err(death) => Ok(Verdict::Failed(death.failure).into()),
        }
    }

    /// The trial that a fuzz target makes of `input`.
    pub fn decode(&self, aim: Aim, input: &[u8]) -> Result<Trial> {
        match self.ask(&Request::Decode(aim, input.to_vec()), self.allowance, true)? {
            Ok(Reply::Decoded(trial)) => Ok(trial),
            Ok(_) => bail!("a worker answered another question"),
            Err(death) => bail!("there is no program to reduce: {}", death.failure),
        }
    }

    pub fn draw(&self, recipe: Recipe) -> Result<Drawn> {
        match self.ask(&Request::Draw(recipe), self.allowance, true)? {
            Ok(Reply::Drawn(drawn)) => Ok(drawn),
            Ok(_) => bail!("a worker answered another question"),
            Err(death) => bail!("there is no program to check: {}", death.failure),
        }
    }

    pub fn is_rust(&self, trial: &Trial) -> Result<bool> {
        match self.ask(&Request::IsRust(trial.clone()), self.allowance, true)? {
            Ok(Reply::IsRust(answer)) => Ok(answer),
            Ok(_) => bail!("a worker answered another question"),
            Err(_) => Ok(false),
        }
    }

    pub fn fuzz(&self, recipe: Recipe) -> Result<Fuzzed> {
        let mut allowance = self.allowance;
        if !self.workers().hanging.is_empty() {
            allowance.cpu = allowance.cpu.min(KNOWN_HANG);
        }
        match self.ask(&Request::Fuzz(recipe.clone()), allowance, true)? {
            Ok(Reply::Fuzzed(fuzzed)) => Ok(fuzzed),
            Ok(_) => bail!("a worker answered another question"),
            Err(death) => self.retrace(recipe, death),
        }
    }

    /// Goes through a program that killed its worker again, stage by stage, to learn where.
    fn retrace(&self, recipe: Recipe, first: Death) -> Result<Fuzzed> {
        let drawn: Drawn = match self.ask(&Request::Draw(recipe), self.allowance, true)? {
            Ok(Reply::Drawn(drawn)) => drawn,
            Ok(_) => bail!("a worker answered another question"),
            Err(death) => {
                let nothing = Trial::new(String::new(), Expect::Unknown, Target::RV64IM);
                let tally = Tally { discarded: 1, ..Tally::default() };
                let failure = Some(Box::new((nothing, death.failure)));
                return Ok(Fuzzed { tally, failure, feedback: None });
            }
        };
        let mut fuzzed = Fuzzed::of(&drawn, |trial| self.check_minding_hangs(trial))?;
        if fuzzed.failure.is_none() && first.crashed {
            let mut failure = first.failure;
            failure.culprit = "a crash that does not repeat".to_owned();
            fuzzed.failure = Some(Box::new((drawn.trials[0].clone(), failure)));
        }
        Ok(fuzzed)
    }

    /// Waits the whole time only for a stage that has not hung before.
    fn check_minding_hangs(&self, trial: &Trial) -> Result<Checked> {
        let hung = |checked: &Checked| match &checked.verdict {
            Verdict::Failed(it) if it.kind() == Kind::CompilerHang => Some(it.culprit.clone()),
            _ => None,
        };
        if !self.workers().hanging.is_empty() {
            let hasty = self.check(&Trial { patience: Some(KNOWN_HANG), ..trial.clone() })?;
            if hung(&hasty).is_some_and(|stage| self.workers().hanging.contains(&stage)) {
                return Ok(hasty);
            }
        }
        let checked = self.check(trial)?;
        self.workers().hanging.extend(hung(&checked));
        Ok(checked)
    }

    fn ask(
        &self,
        request: &Request,
        allowance: Allowance,
        interruptible: bool,
    ) -> Result<Result<Reply, Death>> {
        let interrupted = || interruptible && self.is_interrupted();
        let idle = self.workers().idle.pop();
        let mut worker = idle.map_or_else(|| Worker::start(&self.setup), Ok)?;
        let pid = worker.pid();
        self.workers().pids.insert(pid);
        let reply = worker.ask(request, allowance, interrupted);
        if matches!(reply, Ok(Ok(_))) {
            self.workers().idle.push(worker);
        } else {
            self.workers().pids.remove(&pid);
        }
        // A scheduler signals every process of a job, so what failed just now proves nothing.
        if interrupted() {
            bail!(Interrupted);
        }
        reply
    }

    fn workers(&self) -> MutexGuard<'_, Workers> {
        self.workers.lock().expect("no thread panics while it holds the list")
    }
}
