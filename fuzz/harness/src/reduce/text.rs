//! Shrinking text that has no tree, by lines and then by words.

use crate::check::Reading;
use crate::pool::{Interrupted, Pool};
use crate::trial::Failure;
use anyhow::Result;
use std::time::{Duration, Instant};

/// Offers ever smaller texts, and goes on from each that `take` takes.
pub(super) fn shrink(
    mut text: String,
    deadline: Instant,
    mut take: impl FnMut(&str) -> Result<bool>,
) -> Result<()> {
    for separator in ['\n', ' '] {
        let mut run = text.split_inclusive(separator).count().div_ceil(2);
        while run > 0 {
            let mut start = 0;
            while Instant::now() < deadline {
                let mut pieces: Vec<&str> = text.split_inclusive(separator).collect();
                if start >= pieces.len() {
                    break;
                }
                pieces.drain(start..pieces.len().min(start + run));
                let candidate = pieces.concat();
                if take(&candidate)? {
                    text = candidate;
                } else {
                    start += run;
                }
            }
            run /= 2;
        }
    }
    Ok(())
}

/// Shrinks the input of a text target. Stops at `deadline` or on Ctrl-C with the best so far.
pub(crate) fn reduce_text(
    pool: &Pool,
    reading: Reading,
    text: &str,
    failure: &Failure,
    deadline: Instant,
) -> Result<String> {
    const PATIENCE: Duration = Duration::from_secs(1);
    let mut best = text.to_owned();
    let shrunk = shrink(best.clone(), deadline, |candidate| {
        let found = pool.check_text(reading, candidate, PATIENCE)?.verdict.into_failure();
        let fails = found.is_some_and(|found| found.resembles(failure));
        if fails {
            candidate.clone_into(&mut best);
        }
        Ok(fails)
    });
    match shrunk {
        Err(error) if !error.is::<Interrupted>() => Err(error),
        _ => Ok(best),
    }
}
