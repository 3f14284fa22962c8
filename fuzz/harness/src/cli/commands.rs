//! What each subcommand does. Each returns whether all is well.

use super::arguments::{
    Bench, Checks, Command, Gen, Language, Programs, Reduce, Replay, Report, Run, Tool,
};
use crate::bench::Benchmark;
use crate::campaign::{Campaign, Folder, Runner, Summary, probe_subject};
use crate::cases::Case;
use crate::draw::{Plan, trial_of};
use crate::engines::passes_named;
use crate::findings::{Known, stable_hash};
use crate::host::{note, say};
use crate::pool::{Pool, Setup};
use crate::reduce::{Diagnosis, diagnose};
use crate::references::require_tools;
use crate::report::{self, Extras};
use crate::subjects::Subject;
use crate::trial::{Engine, GENERATED_STEPS, Trial};
use anyhow::{Context, Result, bail, ensure};
use rxc::opt::{PASSES, Pass};
use rxc::target::{Capability, Target};
use rxgen::{Feature, Features, Settings};
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

const DEFAULT_TIME: Duration = Duration::from_secs(60);
/// Generated programs compile in milliseconds; cases may be a thousand times larger.
const GENERATED_TIMEOUT: Duration = Duration::from_secs(5);
const CASE_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) fn execute(command: Command, passes: &[Pass]) -> Result<bool> {
    match command {
        Command::Run(arguments) => return run(&arguments),
        Command::Replay(arguments) => return replay(&arguments),
        Command::Report(arguments) => return write_report(&arguments),
        Command::Gen(arguments) => generate(&arguments)?,
        Command::Reduce(arguments) => reduce(&arguments)?,
        Command::Bench(arguments) => bench(&arguments, passes)?,
        Command::File(file) => {
            let path = crate::findings::file(&file.finding, &file.name, &file.corpus)?;
            say(path.display())?;
        }
        Command::Features => {
            Feature::ALL.iter().try_for_each(|it| say(format!("{it:22}{}", it.description())))?;
        }
        Command::Worker => crate::pool::serve(passes)?,
    }
    Ok(true)
}

fn run(arguments: &Run) -> Result<bool> {
    let Run { checks, programs, shard, .. } = arguments;
    let is_split = shard.count > 1;
    ensure!(!is_split || programs.seed.is_some(), "--shard needs --seed, the same for all shards");
    let known = arguments.known.as_deref().map(|path| Known::load(path).with_context(named(path)));
    let known = known.transpose()?.unwrap_or_default();
    let pool = checks.pool(GENERATED_TIMEOUT)?;
    let engines = checks.engines()?;
    let patience = probe_subject(&pool)?;

    let folder = Folder::claim(&arguments.out)?;
    let unfinished = folder.unfinished()?;
    let subject = pool.setup.subject.as_ref();
    let outside = engines.contains(&Engine::Rustc).then(Features::portable);
    let features = subject.map(|it| it.features).or(outside).unwrap_or_else(Features::all);
    let time = arguments.count.is_none().then(|| arguments.time.unwrap_or(DEFAULT_TIME));
    let mut campaign = Campaign {
        plan: Plan {
            seed: programs
                .seed
                .or(unfinished.as_ref().map(|it| it.seed))
                .unwrap_or_else(random_seed),
            edition: pool.setup.edition,
            target: checks.language.target.or(subject.map(|it| it.target)),
            features: programs.narrow(features).within(pool.setup.edition),
            size: programs.size.unwrap_or(Settings::default().size),
            rule_shapes: !programs.no_rule_shapes,
            engines,
        },
        count: arguments.count,
        time_seconds: time.map(|time| time.as_secs_f64()),
        setup: fingerprint(&pool.setup)?,
    };
    let summary = match unfinished.filter(|it| it.campaign == campaign && it.shards == [*shard]) {
        Some(summary) => {
            note(format!("resuming after {} programs", summary.position));
            summary
        }
        None => {
            if let Some(archive) = folder.set_aside()? {
                note(format!("the earlier findings are now in {}", archive.display()));
            }
            campaign.plan.seed = programs.seed.unwrap_or_else(random_seed);
            Summary::new(campaign, *shard)
        }
    };
    note(format!("seed {}, writing to {}", summary.seed, folder.path.display()));
    let summary =
        Runner::new(&pool, &folder, known, summary, patience).run(arguments.stop_at_first)?;
    say(&summary)?;
    if !summary.complete {
        note("interrupted: the same command resumes");
    }
    let is_quiet = summary.new_findings() == 0;
    ensure!(
        !(is_quiet && summary.has_checked_nothing()),
        "no program was checked; the time was too short, or all were discarded"
    );
    Ok(is_quiet)
}

/// Small enough to type, and to survive a JSON reader that has only floats.
fn random_seed() -> u64 {
    fastrand::u32(..).into()
}

/// Paths are left out, since the shards of one campaign may run in different places.
fn fingerprint(setup: &Setup) -> Result<String> {
    let mut setup = setup.clone();
    setup.rules.iter_mut().for_each(|(path, _)| path.clear());
    setup.subject.iter_mut().for_each(|subject| subject.path.clear());
    Ok(stable_hash(&serde_json::to_string(&setup)?))
}

fn generate(Gen { count, out, rust, programs, language }: &Gen) -> Result<()> {
    let rules = language.setup()?.rule_set()?;
    let edition = language.edition.unwrap_or_default();
    let mut settings = Settings::of_command(edition, language.target.filter(|_| !rust), &rules);
    settings.rule_shapes.take_if(|_| programs.no_rule_shapes);
    settings.features = programs.narrow(if *rust { Features::portable() } else { Features::all() });
    settings.size = programs.size.unwrap_or(settings.size);
    let seed = programs.seed.unwrap_or_else(random_seed);
    fs::create_dir_all(out).with_context(named(out))?;
    for index in 0..*count {
        let program = rxgen::generate_seeded(seed, index, &settings);
        let path = out.join(format!("{seed}-{index:05}.rx"));
        let case = Case::from(&trial_of(&program, Target::RV64IM));
        Case { target: language.target, ..case }.save(&path)?;
        if *rust {
            let Ok(text) = rxgen::to_rust(&program.source, program.edition) else {
                bail!("{} does not compile; `rxfuzz replay` shows why", path.display());
            };
            fs::write(path.with_extension("rs"), text).with_context(named(out))?;
        }
    }
    note(format!("seed {seed}: {count} cases in {}", out.display()));
    Ok(())
}

fn replay(Replay { paths, json, checks }: &Replay) -> Result<bool> {
    let pool = checks.pool(CASE_TIMEOUT)?;
    let engines = checks.engines()?;
    probe_subject(&pool)?;
    let replayed = crate::cases::replay(&pool, paths, &checks.targets(&pool), &engines)?;
    say(if *json { serde_json::to_string_pretty(&replayed)? } else { replayed.to_string() })?;
    Ok(replayed.failed == 0)
}

fn reduce(Reduce { file, output, time, checks }: &Reduce) -> Result<()> {
    let pool = checks.pool(GENERATED_TIMEOUT)?;
    let engines = checks.engines()?;
    let patience = probe_subject(&pool)?;
    let trials = if file.extension() == Some("rx".as_ref()) {
        let case = Case::load(file, pool.setup.edition)?;
        checks.targets(&pool).into_iter().map(|target| case.trial(target, &engines)).collect()
    } else {
        crate::fuzz_targets::trials_of_artifact(&fs::read(file).with_context(named(file))?)
    };
    for trial in trials {
        let Some(failure) = pool.check(&trial)?.verdict.into_failure() else { continue };
        note(&failure);
        // A failure of the reference interpreter leaves nothing else to limit a candidate's steps.
        let steps = if failure.engine == Engine::Reference { GENERATED_STEPS } else { trial.steps };
        let trial = Trial { steps, portable: pool.setup.subject.is_some(), ..trial };
        let Diagnosis { reduced, .. } =
            diagnose(&pool, &trial, &failure, patience, Instant::now() + *time)?;
        let case = Case::from(&reduced.trial);
        let lines = |trial: &Trial| trial.source.lines().count();
        let rest = if reduced.is_minimal { "" } else { "; the reduction did not finish" };
        note(format!("from {} lines to {}{rest}", lines(&trial), lines(&reduced.trial)));
        return match output.as_deref().filter(|&path| path != Path::new("-")) {
            Some(path) => case.save(path),
            None => {
                note(format!("input: {:?}", String::from_utf8_lossy(&case.input)));
                Ok(say(case.text().trim_end())?)
            }
        };
    }
    bail!("{} does not fail, so there is nothing to reduce", file.display())
}

fn bench(Bench { paths, passes, no_passes, json, language }: &Bench, extra: &[Pass]) -> Result<()> {
    let is_all = passes.is_empty() && !no_passes;
    let passes = if is_all { [PASSES, extra].concat() } else { passes_named(passes, extra)? };
    let edition = language.edition.unwrap_or_default();
    let (target, rules) =
        (language.target.unwrap_or(edition.default_target()), language.setup()?.rule_set()?);
    let workers = rayon::ThreadPoolBuilder::new().stack_size(rxc::limits::STACK_BYTES).build()?;
    let measured =
        workers.install(|| Benchmark::measure(paths, edition, target, &rules, &passes))?;
    Ok(say(if *json { serde_json::to_string_pretty(&measured)? } else { measured.to_string() })?)
}

fn write_report(arguments: &Report) -> Result<bool> {
    let Report { folders, out, proofs, quality, earlier_quality, steps } = arguments;
    let extras = Extras::load(proofs, quality, earlier_quality, steps)?;
    let problems = report::write(folders, out, &extras)?;
    problems.iter().try_for_each(say)?;
    say(format!("wrote {}", out.join("index.html").display()))?;
    Ok(problems.is_empty())
}

fn named(path: &Path) -> impl FnOnce() -> String {
    move || path.display().to_string()
}

impl Programs {
    fn narrow(&self, features: Features) -> Features {
        self.without.iter().fold(features, |features, &feature| features.without(feature))
    }
}

impl Language {
    fn setup(&self) -> Result<Setup> {
        let mut setup = Setup { edition: self.edition.unwrap_or_default(), ..Setup::default() };
        for path in &self.rules {
            let text = rxc::source::read_file(path, rxc::rules::MAX_FILE_BYTES);
            setup.rules.push((path.clone(), text.with_context(named(path))?));
        }
        Ok(setup)
    }
}

impl Checks {
    fn pool(&self, default_timeout: Duration) -> Result<Pool> {
        let mut setup = self.language.setup()?;
        if !setup.rules.is_empty() {
            setup.rule_set()?;
        }
        if let Some(path) = &self.subject {
            let mut subject =
                Subject::load(path, self.language.edition).with_context(named(path))?;
            setup.edition = subject.edition;
            subject.target = self.language.target.unwrap_or(subject.target);
            setup.subject = Some(subject);
        }
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let jobs = self.jobs.map_or_else(cores, usize::from);
        let timeout = self.compile_timeout.unwrap_or(default_timeout);
        Pool::new(setup, jobs, timeout, u64::from(self.memory_limit) << 20)
    }

    fn engines(&self) -> Result<Vec<Engine>> {
        let mut engines =
            if self.subject.is_some() { vec![Engine::Subject] } else { Engine::OWN.into() };
        let references = self.with.iter().map(|tool| match tool {
            Tool::Rustc => Engine::Rustc,
            Tool::Qemu => Engine::Qemu,
            Tool::As => Engine::As,
            Tool::Llvm => Engine::Llvm,
        });
        engines.extend(references.flat_map(Engine::with_prerequisites));
        engines.sort();
        engines.dedup();
        require_tools(&engines)?;
        let has_zicond = self.language.target.is_some_and(|it| it.has(Capability::Zicond));
        ensure!(!(has_zicond && engines.contains(&Engine::Qemu)), "qemu 7.2 lacks Zicond");
        Ok(engines)
    }

    /// Those for a case that names none.
    fn targets(&self, pool: &Pool) -> Vec<Target> {
        let chosen = self.language.target.or(pool.setup.subject.as_ref().map(|it| it.target));
        chosen.map_or(vec![Target::RV64IM, Target::RV32IM], |target| vec![target])
    }
}
