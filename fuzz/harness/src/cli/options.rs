//! What the options that several subcommands share stand for.

use super::Additions;
use super::arguments::{Checks, Language, Programs, Tool};
use crate::pool::{Pool, Setup};
use crate::subjects::{DEFAULT_MEMORY_MIB, Overrides, Subject};
use crate::trial::Engine;
use anyhow::{Context, Result, ensure};
use rxc::target::{Capability, Target};
use rxgen::Features;
use std::path::Path;
use std::time::Duration;

/// Generated programs compile in milliseconds; cases may be a thousand times larger.
pub(super) const GENERATED_TIMEOUT: Duration = Duration::from_secs(5);
pub(super) const CASE_TIMEOUT: Duration = Duration::from_secs(60);

/// Workers whose subject and references are known to work.
pub(super) struct Probed {
    pub pool: Pool,
    pub engines: Vec<Engine>,
    /// The time limit of each step while reducing.
    pub patience: Duration,
}

/// Small enough to type, and to survive a JSON reader that has only floats.
pub(super) fn random_seed() -> u64 {
    fastrand::u32(..).into()
}

pub(super) fn named(path: &Path) -> impl FnOnce() -> String {
    move || path.display().to_string()
}

impl Programs {
    pub fn narrow(&self, features: Features) -> Features {
        self.without.iter().fold(features, |features, &feature| features.without(feature))
    }
}

impl Language {
    pub fn setup(&self) -> Result<Setup> {
        let mut setup = Setup { edition: self.edition.unwrap_or_default(), ..Setup::default() };
        for path in &self.rules {
            let text = rxc::source::read_file(path, rxc::rules::MAX_FILE_BYTES);
            setup.rules.push((path.clone(), text.with_context(named(path))?));
        }
        Ok(setup)
    }
}

impl Checks {
    pub fn start(&self, default_timeout: Duration, additions: &Additions) -> Result<Probed> {
        let (engines, pool) = (self.engines()?, self.pool(default_timeout, additions)?);
        pool.probe_references(&engines, &self.targets(&pool))?;
        Ok(Probed { patience: pool.probe_subject()?, pool, engines })
    }

    fn pool(&self, default_timeout: Duration, additions: &Additions) -> Result<Pool> {
        let mut setup = self.language.setup()?;
        setup.rules.splice(..0, additions.rules.iter().cloned());
        if !setup.rules.is_empty() {
            setup.rule_set()?;
        }
        let Language { edition, target, .. } = self.language;
        let Checks { compile_timeout, memory_limit: memory_mib, .. } = *self;
        setup.subject = Subject::load(
            &self.subject,
            Overrides { edition, target, compile_timeout, memory_mib },
        )?;
        setup.edition = setup.subject.as_ref().map_or(setup.edition, |it| it.edition);
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let jobs = self.jobs.map_or_else(cores, usize::from);
        // A subject's limits are not for our own front end.
        let is_ours = setup.subject.is_none();
        let timeout = compile_timeout.filter(|_| is_ours).unwrap_or(default_timeout);
        let mib = memory_mib.filter(|_| is_ours).unwrap_or(DEFAULT_MEMORY_MIB);
        Pool::new(setup, jobs, timeout, u64::from(mib) << 20)
    }

    fn engines(&self) -> Result<Vec<Engine>> {
        let mut engines =
            if self.subject.is_empty() { Engine::OWN.into() } else { vec![Engine::Subject] };
        let references = self.with.iter().map(|tool| match tool {
            Tool::Rustc => Engine::Rustc,
            Tool::Qemu => Engine::Qemu,
            Tool::As => Engine::As,
            Tool::Llvm => Engine::Llvm,
        });
        engines.extend(references.flat_map(Engine::with_prerequisites));
        engines.sort();
        engines.dedup();
        let has_zicond = self.language.target.is_some_and(|it| it.has(Capability::Zicond));
        ensure!(!(has_zicond && engines.contains(&Engine::Qemu)), "qemu 7.2 lacks Zicond");
        Ok(engines)
    }

    /// Those for a case that names none.
    pub fn targets(&self, pool: &Pool) -> Vec<Target> {
        let chosen = self.language.target.or(pool.setup.subject.as_ref().map(|it| it.target));
        chosen.map_or(vec![Target::RV64IM, Target::RV32IM], |target| vec![target])
    }
}
