//! `rxfuzz run`.

use super::Additions;
use super::arguments::Run;
use super::options::{GENERATED_TIMEOUT, Probed, named, random_seed};
use crate::campaign::{Campaign, Folder, Runner, Summary};
use crate::draw::Plan;
use crate::findings::{Known, Replayer};
use crate::host::{note, say, stable_hash};
use crate::pool::{Interrupted, Setup};
use crate::trial::Engine;
use anyhow::{Context, Result, bail, ensure};
use rxgen::{Features, Settings};
use std::time::Duration;

const DEFAULT_TIME: Duration = Duration::from_secs(60);

pub(super) fn run(arguments: &Run, additions: &Additions) -> Result<bool> {
    let Run { checks, programs, shard, .. } = arguments;
    let is_split = shard.count > 1;
    ensure!(!is_split || programs.seed.is_some(), "--shard needs --seed, the same for all shards");
    let known = arguments.known.as_deref().map(|path| Known::load(path).with_context(named(path)));
    let known = known.transpose()?.unwrap_or_default();
    let Probed { mut pool, engines, patience } = checks.start(GENERATED_TIMEOUT, additions)?;
    arguments.aim.apply(pool.amend_setup(), &engines, &additions.passes)?;

    let folder = Folder::claim(&arguments.out)?;
    let earlier = folder.summary()?.filter(|it| it.is_unfinished() || arguments.keep_finished);
    let subject = pool.setup.subject.as_ref();
    let outside = engines.contains(&Engine::Rustc).then(Features::portable);
    let features = subject.map(|it| it.features).or(outside).unwrap_or_else(Features::all);
    let time = arguments.count.is_none().then(|| arguments.time.unwrap_or(DEFAULT_TIME));
    let mut campaign = Campaign {
        plan: Plan {
            seed: programs.seed.or(earlier.as_ref().map(|it| it.seed)).unwrap_or_else(random_seed),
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
    let summary = match earlier.filter(|it| it.campaign == campaign && it.shards == [*shard]) {
        Some(summary) if summary.complete => {
            note(format!("the campaign in {} is finished already", folder.path.display()));
            return conclude(&summary);
        }
        Some(summary) => {
            note(format!("resuming after {} programs", summary.position));
            summary
        }
        None => {
            if let Some(archive) = folder.set_aside()? {
                note(format!("the earlier campaign is now in {}", archive.display()));
            }
            campaign.plan.seed = programs.seed.unwrap_or_else(random_seed);
            Summary::new(campaign, *shard)
        }
    };
    note(format!("seed {}, writing to {}", summary.seed, folder.path.display()));
    let replayer = Replayer::new(&pool, !additions.passes.is_empty());
    let runner = Runner::new(&pool, &folder, known, replayer, summary, patience);
    conclude(&runner.run(arguments.stop_at_first)?)
}

fn conclude(summary: &Summary) -> Result<bool> {
    say(summary)?;
    let is_quiet = summary.new_findings() == 0;
    if !summary.complete {
        note("interrupted: the same command resumes");
        ensure!(!is_quiet, Interrupted);
    }
    ensure!(
        !(is_quiet && summary.has_checked_nothing()),
        "no program was checked; the time was too short, or all were discarded"
    );
    if let Some(focus) = summary.focus.as_ref().filter(|it| is_quiet && it.fired == 0) {
        bail!("{} never fired, so this campaign says nothing about it", focus.name);
    }
    Ok(is_quiet)
}

/// Paths are left out, since the shards of one campaign may run in different places.
fn fingerprint(setup: &Setup) -> Result<String> {
    let mut setup = setup.clone();
    setup.rules.iter_mut().for_each(|(path, _)| path.clear());
    setup.subject.iter_mut().for_each(crate::subjects::Subject::forget_paths);
    Ok(stable_hash(&serde_json::to_string(&setup)?))
}
