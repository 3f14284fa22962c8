//! The checks of one program of a campaign, and what they count for.

use super::Tally;
use crate::draw::Drawn;
use crate::engines::catch_panic;
use crate::trial::{Checked, Expect, Failure, Trial, Verdict};
use anyhow::Result;
use serde::{Deserialize, Serialize};

/// The result of one program of a campaign.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Fuzzed {
    pub tally: Tally,
    pub failure: Option<Box<(Trial, Failure)>>,
    /// In a campaign with a focus, the program and what the focus did to it.
    pub feedback: Option<Box<(Trial, rxgen::Signal)>>,
}

impl Fuzzed {
    /// Checks a program and its variants up to the first failure. A program counts only if every
    /// engine has answered, or one has failed.
    pub fn of(drawn: &Drawn, mut check: impl FnMut(&Trial) -> Result<Checked>) -> Result<Fuzzed> {
        let mut fuzzed = Fuzzed::default();
        let tally = &mut fuzzed.tally;
        for (position, trial) in drawn.trials.iter().enumerate() {
            let mut checked = check(trial)?;
            let mut trial = Trial { other_inputs: Vec::new(), ..trial.clone() };
            if let Some(suspect) = checked.suspect.take() {
                (trial.input, trial.expect) = suspect;
                checked = check(&trial)?;
            }
            let is_discarded = match checked.verdict {
                Verdict::Passed => position == 0 && !checked.skipped.is_empty(),
                Verdict::Unfit(_) => true,
                Verdict::Failed(_) => false,
            };
            checked.skipped.into_iter().for_each(|why| *tally.skipped.entry(why).or_default() += 1);
            if is_discarded {
                tally.discarded += 1;
                break;
            }
            match trial.expect {
                _ if position == 0 => {
                    tally.programs = 1;
                    tally.tokens = count_tokens(&trial.source);
                    tally.statements = drawn.statements.into();
                    tally.executed_statements = drawn.executed_statements.into();
                }
                Expect::Rejected => tally.invalid_variants += 1,
                _ => tally.dead_code_variants += 1,
            }
            if let Verdict::Failed(failure) = checked.verdict {
                fuzzed.failure = Some(Box::new((trial, failure)));
                break;
            }
        }
        Ok(fuzzed)
    }
}

/// Zero if the lexer fails. Of IR, the words.
pub(crate) fn count_tokens(source: &str) -> u64 {
    if rxgen::is_ir(source) {
        return source.split_ascii_whitespace().count() as u64;
    }
    let tokens = catch_panic(|| rxc::syntax::tokenize(source)).ok().and_then(Result::ok);
    let is_written = |token: &&rxc::syntax::Token| token.span.start < token.span.end;
    tokens.map_or(0, |tokens| tokens.iter().filter(is_written).count() as u64)
}
