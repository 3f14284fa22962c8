//! From a suspect of a batch to a finding, which is known by the place of its crash or by its pass.

use super::{Hunt, Suspect};
use crate::host::stable_hash;
use crate::reduce::{Diagnosis, Pattern, fewest_flags};
use crate::subjects::{Blamed, Inquest};
use crate::trial::{Failure, Trial};
use anyhow::Result;
use rxc::syntax::tokenize;
use std::collections::BTreeSet;
use std::time::Instant;

const OPERATORS: [&str; 10] = ["*", "/", "%", "<<", ">>", "&", "|", "^", "if", "while"];

impl Hunt<'_, '_> {
    /// After a signal, the suspect is filed as it is, and examined when the campaign resumes.
    pub(super) fn examine_by_pass(&self, mut suspect: Suspect, deadline: Instant) -> Result<()> {
        let (start, optimizer) = (Instant::now(), &self.subject.asked_by(&suspect.trial).optimizer);
        let narrowed =
            fewest_flags(optimizer, &suspect.trial, |it| self.fails_like(it, &suspect.failure));
        suspect.trial = self.unless_interrupted(narrowed)?.unwrap_or(suspect.trial);
        let is_counted = |title: &str| {
            let id = self.finding_in(title, &suspect);
            id.is_some_and(|id| self.state().runner.summary.findings.count(&id, suspect.sightings))
        };
        if let Some(Blamed::Place(title)) =
            self.unless_interrupted(self.blame(&suspect.trial, &suspect.failure))?
            && is_counted(&title)
        {
            return Ok(());
        }
        let Some((mut diagnosis, rate)) = self.pursue(&suspect, &[&|_| true], deadline)? else {
            return Ok(());
        };
        let title = self.unless_interrupted(self.title(&diagnosis))?.unwrap_or_else(|| {
            diagnosis.reduced.is_minimal = false;
            format!("on code yet to be reduced, {}", stable_hash(&suspect.trial.source))
        });
        if !is_counted(&title) {
            self.file(&suspect, &diagnosis, &title, None, (Pattern::default(), rate, start))?;
        }
        Ok(())
    }

    /// `None` once a signal has come, which may have spoilt the result.
    pub(super) fn unless_interrupted<T>(&self, result: Result<T>) -> Result<Option<T>> {
        if self.pool.is_interrupted() { Ok(None) } else { result.map(Some) }
    }

    fn blame(&self, trial: &Trial, failure: &Failure) -> Result<Blamed> {
        if failure.symptom.is_located() {
            return Ok(Blamed::Place(failure.symptom.signature.clone()));
        }
        Inquest::new(self.subject, &self.hasty(trial), failure, self.pool.shell()).blame()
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
        if !failure.symptom.is_located()
            && Inquest::new(self.subject, trial, failure, self.pool.shell()).is_doubtful()?
        {
            return Ok("or our rendering, which the witnesses do not bear out".to_owned());
        }
        let place = match self.blame(trial, failure)? {
            Blamed::Place(title) => return Ok(title),
            Blamed::NoPass => "in no pass",
            Blamed::Unknown => "in a pass that `passes` does not tell",
        };
        let tokens = tokenize(&trial.source).unwrap_or_default();
        let used = BTreeSet::from_iter(tokens.iter().map(|it| &trial.source[it.span.range()]));
        let operators =
            Vec::from_iter(OPERATORS.into_iter().filter(|it| used.contains(it))).join(" ");
        let flags = trial.flags.iter().flat_map(|it| it.iter().skip(1)).map(|it| format!(" {it}"));
        Ok(match (String::from_iter(flags), failure.symptom.gist(&trial.source)) {
            (_, gist) if !gist.is_empty() => gist,
            (flags, _) if !flags.is_empty() => format!("with{flags}"),
            _ if !reduced.is_minimal => "on unreduced code".to_owned(),
            _ => format!("{place}, on `{operators}`"),
        })
    }
}
