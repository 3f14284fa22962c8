//! Proves rewrite rules, selection rules and the transfer functions that their guards rely on.

mod cases;
mod instance;
mod mend;
mod mutate;
mod transfer;

pub(crate) use cases::cases;
pub(crate) use mutate::{Mutant, wrong_mutants};

use crate::prover::{Decision, Prover, sample};
use crate::report::{Entry, Verdict};
use instance::{Instance, instances};
use rayon::prelude::*;
use rxc::rules::Rule;
use rxkernel::formula::{Claim, Valid};
use std::time::{Duration, Instant};
use transfer::Transfer;

/// The search for a guard gets one of so many parts of the time-out.
const MENDING_SHARE: u32 = 4;

/// How to prove.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// How long one rule may take, for all its widths together.
    pub timeout: Duration,
    /// Whether each entry keeps its queries as SMT-LIB.
    pub keep_scripts: bool,
}

/// Decides one rule at every width where it applies.
pub fn prove_rule(rule: &Rule, options: Options) -> Entry {
    let entry = Entry {
        file: Some(rule.file.to_string()),
        line: Some(rule.line),
        text: Some(rule.text.clone()),
        ..Entry::new(rule.name.clone())
    };
    timed(entry, options, |entry, prover| {
        let instances = instances(rule);
        let claims: Vec<Claim> = instances.iter().map(|it| it.claim.clone()).collect();
        match prover.decide(&claims) {
            Decision::Proved(proofs) => settle_vacuity(entry, prover, &instances, &proofs),
            Decision::Unknown(index) => give_up(entry, options, &instances[index].width()),
            Decision::Refuted(index, values) => {
                let values = prover.minimize(&claims[index], values);
                entry.refute(instances[index].explain(&values));
                let mut prover = Prover::new(options.timeout / MENDING_SHARE, false);
                entry.suggested_guard = mend::suggest_guard(rule, &mut prover);
            }
        }
    })
}

/// Decides the soundness of each function of the known-bits and range analysis, in parallel.
pub(crate) fn prove_transfer_functions(options: Options) -> Vec<Entry> {
    let prove = |transfer: Transfer| {
        timed(Entry::new(transfer.name()), options, |entry, prover| {
            let fields = transfer.claims();
            let claims: Vec<Claim> = fields.iter().map(|it| it.claim.clone()).collect();
            match prover.decide(&claims) {
                Decision::Proved(proofs) => entry.prove_claims(&claims, &proofs),
                Decision::Unknown(index) => give_up(entry, options, &fields[index].width()),
                Decision::Refuted(index, values) => {
                    entry.refute(fields[index].explain(&prover.minimize(&claims[index], values)));
                }
            }
        })
    };
    Transfer::all().collect::<Vec<_>>().into_par_iter().with_max_len(1).map(prove).collect()
}

fn timed(mut entry: Entry, options: Options, work: impl FnOnce(&mut Entry, &mut Prover)) -> Entry {
    let start = Instant::now();
    let mut prover = Prover::new(options.timeout, options.keep_scripts);
    work(&mut entry, &mut prover);
    entry.seconds = start.elapsed().as_secs_f64();
    entry.strategies = prover.strategies;
    entry.scripts = prover.scripts.unwrap_or_default();
    entry
}

fn give_up(entry: &mut Entry, options: Options, width: &str) {
    let limit = humantime::format_duration(options.timeout);
    entry.reason = Some(format!("no answer at {width} within {limit}"));
}

/// A rule that cannot be wrong is proved if some input lets it fire at some width.
fn settle_vacuity(
    entry: &mut Entry,
    prover: &mut Prover,
    instances: &[Instance],
    proofs: &[Valid],
) {
    let never: Vec<Claim> = instances.iter().map(|it| it.claim.impossibility()).collect();
    match prover.decide(&never) {
        Decision::Refuted(..) => entry.prove_claims(instances.iter().map(|it| &it.claim), proofs),
        Decision::Unknown(_) => {
            entry.reason =
                Some("it is never wrong, but no input was found on which it fires".into());
        }
        Decision::Proved(_) => {
            let left_runs =
                |it: &Instance| sample::counterexample(&it.left_always_faults()).is_some();
            entry.verdict = Verdict::Vacuous;
            entry.reason = Some(match instances {
                [] => "no target has the types that it needs".into(),
                _ if instances.iter().any(left_runs) => "the guard never holds".into(),
                _ => {
                    "the left side always faults, or the guard never holds where it does not".into()
                }
            });
        }
    }
}
