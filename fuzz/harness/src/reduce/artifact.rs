//! From a file that libFuzzer wrote to the failure that it stands for.

use crate::cargo_fuzz::Mode;
use crate::check::Reading;
use crate::pool::Pool;
use crate::trial::{Failure, Trial};
use anyhow::Result;
use std::path::Path;
use std::time::Duration;

/// What shows a failure.
pub(crate) enum Shown {
    Trial(Box<Trial>),
    Text(Reading, String),
}

/// Whether the file is a fuzz target's input, and no case. A case may have any name but one of
/// libFuzzer's.
pub(crate) fn is_artifact(path: &Path, contents: &[u8]) -> bool {
    const PREFIXES: [&str; 6] = ["crash-", "timeout-", "oom-", "leak-", "slow-unit-", "minimized-"];
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match path.extension() {
        Some(extension) if extension == "rx" || extension == "rs" => false,
        None if PREFIXES.iter().any(|prefix| name.starts_with(prefix)) => true,
        _ => !contents.windows(3).any(|word| word == b"fn " || word == b"fn\t"),
    }
}

/// The first failure that the input shows. Unless `mode` tells which target it is from, every
/// target is tried, beginning with the one that its folder is named after.
pub(crate) fn reproduce(
    pool: &Pool,
    path: &Path,
    input: &[u8],
    mode: Option<Mode>,
) -> Result<Option<(Shown, Failure)>> {
    let mut modes = Mode::ALL;
    modes.sort_by_key(|(name, _)| !path.parent().is_some_and(|folder| folder.ends_with(name)));
    for (_, mode) in modes.into_iter().filter(|(_, it)| mode.is_none_or(|own| own == *it)) {
        let (trials, text) = match (mode, str::from_utf8(input)) {
            (Mode::Generated(aim), _) => (vec![pool.decode(aim, input)?], None),
            (Mode::Text(reading), Ok(text)) => (reading.trials(text), Some((reading, text))),
            (Mode::Text(_), Err(_)) => continue,
        };
        for trial in trials {
            if let Some(failure) = pool.check(&trial)?.verdict.into_failure() {
                return Ok(Some((Shown::Trial(trial.into()), failure)));
            }
        }
        if let Some((reading, text)) = text
            && let Some(failure) =
                pool.check_text(reading, text, Duration::MAX)?.verdict.into_failure()
        {
            return Ok(Some((Shown::Text(reading, text.to_owned()), failure)));
        }
    }
    Ok(None)
}
