//! Checks one trial in this process: the front end, the reference interpreter, then each engine
//! against the reference, up to the first that is wrong.

mod activity;
mod blame;
mod compile;
mod engines;
mod front;
mod panics;
mod selection;
mod stage;

pub(crate) use activity::Activity;
pub(crate) use compile::passes_named;
pub(crate) use panics::{catch_panic, remember_panics};
pub(crate) use stage::{PARSER, Stage};

use crate::failure::{Engine, Failure};
use crate::outside::{Shell, Subject};
use crate::trial::{Checked, Evidence, Trial, Verdict};
use anyhow::Result;
use rustc_hash::FxHashMap;
use rxc::opt::Pass;
use rxc::rules::{RuleId, RuleSet};
use rxc::target::Xlen;
use std::cell::RefCell;

pub(crate) struct Checker<'a> {
    pub rules: &'a RuleSet,
    /// A caller's own passes.
    pub extra_passes: &'a [Pass],
    pub subject: Option<&'a Subject>,
    pub shell: Shell,
    /// Whether each selection rule that has been tested is wrong.
    pub tested_rules: RefCell<FxHashMap<(RuleId, Xlen), bool>>,
}

/// The state of one check.
struct Session<'a> {
    checker: &'a Checker<'a>,
    trial: &'a Trial,
    announce: Option<&'a dyn Fn(Stage)>,
    /// Whether to go on after a failure, and to keep the evidence.
    explain: bool,
    evidence: Evidence,
    skipped: Vec<String>,
    activity: Activity,
}

/// What ends a check early.
enum Halt {
    Failed(Failure),
    Unfit(String),
    /// The harness's own trouble.
    Error(anyhow::Error),
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Halt {
        Halt::Failed(failure)
    }
}

impl From<anyhow::Error> for Halt {
    fn from(error: anyhow::Error) -> Halt {
        Halt::Error(error)
    }
}

impl<'a> Checker<'a> {
    pub fn new(rules: &'a RuleSet) -> Checker<'a> {
        let (shell, tested_rules) = Default::default();
        Checker { rules, extra_passes: &[], subject: None, shell, tested_rules }
    }

    /// Adds what the compiler did to `activity`.
    pub fn check(&self, trial: &Trial, activity: &mut Activity) -> Result<Checked> {
        let mut session = Session::new(self, trial);
        let checked = session.conclude();
        activity.append(session.activity);
        checked
    }

    /// Tells `announce` of each stage, so that one that never returns can be named.
    pub fn check_announcing(
        &self,
        trial: &Trial,
        explain: bool,
        announce: &dyn Fn(Stage),
    ) -> Result<Checked> {
        Session { announce: Some(announce), explain, ..Session::new(self, trial) }.conclude()
    }
}

impl<'a> Session<'a> {
    fn new(checker: &'a Checker<'a>, trial: &'a Trial) -> Session<'a> {
        let (evidence, skipped, activity) = Default::default();
        Session { checker, trial, announce: None, explain: false, evidence, skipped, activity }
    }

    fn conclude(&mut self) -> Result<Checked> {
        let verdict = match self.judge() {
            Ok(()) => Verdict::Passed,
            Err(Halt::Failed(failure)) => Verdict::Failed(failure),
            Err(Halt::Unfit(reason)) => Verdict::Unfit(reason),
            Err(Halt::Error(error)) => return Err(error),
        };
        let (skipped, evidence) =
            (std::mem::take(&mut self.skipped), std::mem::take(&mut self.evidence));
        Ok(Checked { verdict, skipped, evidence })
    }

    fn enter(&self, engine: Engine, name: &str, is_compiling: bool) {
        if let Some(announce) = self.announce {
            announce(Stage { engine, name: name.to_owned(), is_compiling });
        }
    }
}

/// Zero if the lexer fails.
pub(crate) fn count_tokens(source: &str) -> u64 {
    let tokens = catch_panic(|| rxc::syntax::tokenize(source)).ok().and_then(Result::ok);
    let is_written = |token: &&rxc::syntax::Token| token.span.start < token.span.end;
    tokens.map_or(0, |tokens| tokens.iter().filter(is_written).count() as u64)
}
