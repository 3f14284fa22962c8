//! From a suspect of a batch to a finding, which is known by the place of its crash or by its pass.

use super::{Hunt, Suspect};
use crate::reduce::{Diagnosis, Pattern, fewest_flags};
use crate::subjects::Inquest;
use crate::trial::{Failure, Trial};
use anyhow::Result;
use rxc::syntax::tokenize;
use std::collections::BTreeSet;
use std::time::Instant;

const OPERATORS: [&str; 10] = ["*", "/", "%", "<<", ">>", "&", "|", "^", "if", "while"];

impl Hunt<'_, '_> {
    pub(super) fn examine_by_pass(&self, mut suspect: Suspect, deadline: Instant) -> Result<()> {
        let (start, optimizer) = (Instant::now(), &self.subject.asked_by(&suspect.trial).optimizer);
        let fails = |it: &Trial| {
            let failure = self.failure_like(it, &suspect.failure)?;
            Ok(failure.is_some_and(|it| it.resembles(&suspect.failure)))
        };
        suspect.trial = fewest_flags(optimizer, &suspect.trial, fails)?;
        let first_pass = self.pass_of(&suspect.trial, &suspect.failure)?;
        if let Some(id) = first_pass.as_ref().and_then(|it| self.finding_in(it, &suspect)) {
            self.state().runner.summary.findings.count(&id, suspect.sightings);
            return Ok(());
        }
        let Some((diagnosis, rate)) = self.pursue(&suspect, &[&|_| true], deadline)? else {
            return Ok(());
        };
        let title = self.title(&diagnosis)?;
        if let Some(id) = self.finding_in(&title, &suspect) {
            self.state().runner.summary.findings.count(&id, suspect.sightings);
            return Ok(());
        }
        self.file(&suspect, &diagnosis, &title, None, (Pattern::default(), rate, start)).map(drop)
    }

    /// As the end of a title.
    fn pass_of(&self, trial: &Trial, failure: &Failure) -> Result<Option<String>> {
        if failure.symptom.is_located() {
            return Ok(Some(failure.symptom.signature.clone()));
        }
        let pass =
            Inquest::new(self.subject, &self.hasty(trial), failure, self.pool.shell()).pass();
        self.pool.heed_interruption()?;
        Ok(pass?.map(|name| format!("pass {name}")))
    }

    fn finding_in(&self, title: &str, Suspect { trial, failure, .. }: &Suspect) -> Option<String> {
        let (state, ending) = (self.state(), format!(", {title}"));
        let mut alike =
            state.runner.summary.findings.iter().filter(|it| it.is_like(&failure.symptom));
        let found = alike.find(|it| {
            it.culprit.ends_with(&ending) && it.blames(&self.subject.asked_by(trial).name)
        });
        found.map(|it| it.id.clone())
    }

    fn title(&self, Diagnosis { reduced, failure, .. }: &Diagnosis) -> Result<String> {
        let trial = &reduced.trial;
        if self.pool.is_interrupted() {
            return Ok("on code yet to be reduced".to_owned());
        }
        if !failure.symptom.is_located()
            && Inquest::new(self.subject, trial, failure, self.pool.shell()).is_doubtful()?
        {
            return Ok("or our rendering, which the witnesses do not bear out".to_owned());
        }
        if let Some(pass) = self.pass_of(trial, failure)? {
            return Ok(pass);
        }
        let tokens = tokenize(&trial.source).unwrap_or_default();
        let used = BTreeSet::from_iter(tokens.iter().map(|it| &trial.source[it.span.range()]));
        let operators =
            Vec::from_iter(OPERATORS.into_iter().filter(|it| used.contains(it))).join(" ");
        let flags = trial.flags.iter().flat_map(|it| &it[1..]).map(|it| format!(" {it}"));
        Ok(match (String::from_iter(flags), failure.symptom.gist(&trial.source)) {
            (_, gist) if !gist.is_empty() => gist,
            (flags, _) if !flags.is_empty() => format!("with{flags}"),
            _ if !reduced.is_minimal => "on unreduced code".to_owned(),
            _ => format!("in no pass, on `{operators}`"),
        })
    }
}
