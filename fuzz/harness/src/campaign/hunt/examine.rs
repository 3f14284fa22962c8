//! From a suspect to a finding, old or new.

use super::mistakes::mark_of;
use super::{Hunt, State, Suspect};
use crate::findings::{Finding, Marks};
use crate::pool::Interrupted;
use crate::reduce::{Diagnosis, Forms, Pattern, Pursuit, Rate, Reduced, excise};
use crate::trial::{Asked, Engine, Expect, Kind, Trial, Verdict};
use anyhow::Result;
use std::time::{Duration, Instant};

/// No reduction takes longer, nor more than this share of the campaign.
const LONGEST_REDUCTION: Duration = Duration::from_secs(120);
const LARGEST_SHARE: f64 = 0.1;
/// A flaky case that is known has this many runs to fail in, before it counts as fixed.
const FLAKY_RUNS: usize = 40;

type Round<'r> = &'r (dyn Fn(&Trial) -> bool + Sync);

impl Hunt<'_, '_> {
    /// The findings that a suspect may be another sighting of, by id, each with its patterns that
    /// the suspect has.
    fn explanations(&self, state: &State, suspect: &Suspect) -> Vec<(String, Vec<Pattern>)> {
        let (name, mark) = (self.name_of(&suspect.trial), mark_of(suspect));
        let alike = state
            .runner
            .summary
            .findings
            .iter()
            .filter(|it| it.is_like(&suspect.failure.symptom) && it.blames(name));
        let has = |pattern: &&Pattern| {
            suspect.forms.as_ref().map_or(**pattern == mark, |forms| pattern.is_within(forms))
        };
        alike.map(|it| (it.id.clone(), it.patterns().filter(has).cloned().collect())).collect()
    }

    /// Counts a suspect towards a finding, if no further answer is needed for that. Returns whether
    /// it has nothing more to tell.
    pub(super) fn recognise(&self, state: &mut State, suspect: &mut Suspect) -> bool {
        let (symptom, explanations) = (&suspect.failure.symptom, self.explanations(state, suspect));
        let has_pattern = explanations
            .iter()
            .find(|it| !it.1.is_empty())
            .filter(|_| !symptom.kind.is_at_run_time());
        if let Some((id, _)) = has_pattern.or(explanations.first().filter(|_| symptom.is_located()))
        {
            state.runner.summary.findings.count(id, std::mem::take(&mut suspect.sightings));
        }
        has_pattern.is_some()
            || suspect.sightings == 0 && symptom.is_located() && suspect.forms.is_none()
    }

    pub(super) fn examine(&self, mut suspect: Suspect) -> Result<()> {
        if suspect.failure.engine != Engine::Subject {
            return self.state().runner.triage(&suspect.trial, &suspect.failure, suspect.origin);
        }
        if self.recognise(&mut self.state(), &mut suspect) {
            return Ok(());
        }
        if self.subject.takes_batches() {
            return self.examine_by_pass(suspect, self.deadline());
        }
        if suspect.forms.is_none() {
            return self.report_mistake(suspect, None).map(drop);
        }
        let Some(suspect) = self.cut_known_bugs(suspect)? else { return Ok(()) };
        // A cut may have broken Rust's rules on moves, which edition 2026 leaves undefined.
        if self.plan.edition == rxc::Edition::E2026
            && self.can_edit
            && !self.pool.is_rust(&suspect.trial)?
        {
            self.state().runner.summary.tally.discarded += 1;
            return Ok(());
        }
        self.reduce(suspect, self.deadline())
    }

    /// Wrong code with the forms of known bugs is one of them, unless it fails without those too.
    /// Gives back a suspect that has none.
    fn cut_known_bugs(&self, suspect: Suspect) -> Result<Option<Suspect>> {
        let state = self.state();
        let mut explanations = self.explanations(&state, &suspect);
        let is_wide = |pattern: &Pattern| state.lore.is_wide(pattern);
        // To cut a wide pattern removes other bugs too. That only spares a first look at a large program.
        if suspect.origin.is_none() || suspect.sightings == 0 {
            explanations.iter_mut().for_each(|it| it.1.retain(|it| !is_wide(it)));
        }
        explanations.retain(|it| !it.1.is_empty());
        let patterns: Vec<Pattern> = explanations.iter().flat_map(|it| it.1.clone()).collect();
        let is_doubtful = patterns.iter().all(is_wide);
        drop(state);
        let Some((id, _)) = explanations.first() else { return Ok(Some(suspect)) };
        if let Some(cut) = excise(&suspect.trial, &patterns).filter(|_| self.can_edit) {
            let (trial, checked) = self.ask(&cut.trial)?;
            if let Verdict::Failed(failure) = checked.verdict {
                let forms = Some(cut.forms);
                self.state().add_suspect(Suspect { trial, failure, forms, ..suspect });
                return Ok(None);
            }
        }
        let mut state = self.state();
        state.runner.summary.findings.count(id, suspect.sightings);
        if is_doubtful {
            state.add_suspect(Suspect { sightings: 0, ..suspect });
        }
        Ok(None)
    }

    pub(super) fn deadline(&self) -> Instant {
        let longest = self.span.map_or(LONGEST_REDUCTION, |(start, end)| {
            (end - start).mul_f64(LARGEST_SHARE).max(40 * self.patience)
        });
        let limit = Instant::now() + longest.min(LONGEST_REDUCTION);
        self.span.map_or(limit, |(_, end)| limit.min(end))
    }

    fn reduce(&self, suspect: Suspect, deadline: Instant) -> Result<()> {
        let (start, kind) = (Instant::now(), suspect.failure.kind());
        let (state, forms) = (self.state(), suspect.forms.clone().unwrap_or_default());
        let known = state.runner.summary.findings.iter().flat_map(|it| it.patterns());
        let is_shunned =
            |pattern: &&Pattern| !pattern.is_within(&forms) && state.lore.tolerance(pattern) < 0.3;
        let shunned: Vec<Pattern> = known.filter(is_shunned).cloned().collect();
        let untried = state.lore.untried(&forms, kind);
        drop(state);
        // A candidate must not slip into a known bug. At first it must also keep a form that has
        // never worked, which spares most of those that would pass.
        let allows = |trial: &Trial, needed: &[String]| {
            Forms::of(trial).is_some_and(|forms| {
                !shunned.iter().any(|it| it.is_within(&forms))
                    && (needed.is_empty() || needed.iter().any(|it| forms.has(it)))
            })
        };
        let rounds: [Round; 2] = [&|trial| allows(trial, &untried), &|trial| allows(trial, &[])];
        let Some((diagnosis, rate)) =
            self.pursue(&suspect, &rounds[usize::from(untried.is_empty())..], deadline)?
        else {
            return Ok(());
        };
        let Reduced { trial, is_minimal } = &diagnosis.reduced;
        let (symptom, left) = (&diagnosis.failure.symptom, Forms::of(trial).unwrap_or_default());
        let is_cut_short = !is_minimal && (self.pool.is_interrupted() || self.is_past(1.0));
        if is_cut_short && !self.pool.is_interrupted() && !self.is_first_of_its_kind(&suspect) {
            self.state().effort().unexamined += suspect.sightings;
            return Ok(());
        }
        let pattern = if is_cut_short {
            Pattern::default()
        } else {
            self.state().pattern(&left, &forms, kind)
        };
        let title = match (symptom.gist(&trial.source), is_cut_short) {
            _ if self.pool.is_interrupted() => "on code yet to be reduced".to_owned(),
            (place, _) if symptom.is_located() => place,
            (_, true) => "on unreduced code".to_owned(),
            (gist, _) if gist.is_empty() => format!("on {pattern}"),
            (gist, _) => format!("on {pattern}: {gist}"),
        };
        self.file(&suspect, &diagnosis, &title, Some(&left), (pattern, rate, start)).map(drop)
    }

    /// Returns the id of the finding, unless it is noise. The sample of a `mistake` needs no reduction.
    pub(super) fn report_mistake(
        &self,
        suspect: Suspect,
        mistake: Option<&str>,
    ) -> Result<Option<String>> {
        let (start, rounds): (_, [Round; 1]) = (Instant::now(), [&|_| true]);
        let rounds = &rounds[usize::from(suspect.origin.is_none())..];
        let Some((diagnosis, rate)) = self.pursue(&suspect, rounds, self.deadline())? else {
            return Ok(None);
        };
        let told = suspect.failure.culprit.split_once(", ").map_or("", |it| it.1);
        let title = match mistake {
            _ if diagnosis.failure.symptom.is_located() => {
                diagnosis.failure.symptom.signature.clone()
            }
            Some(mistake) => format!("on the mistake: {mistake}"),
            None => told.to_owned(),
        };
        self.file(&suspect, &diagnosis, &title, None, (mark_of(&suspect), rate, start)).map(Some)
    }

    /// `None` for noise. After a signal, the suspect is kept as it is.
    pub(super) fn pursue(
        &self,
        Suspect { trial, failure, .. }: &Suspect,
        rounds: &[Round],
        deadline: Instant,
    ) -> Result<Option<(Diagnosis, Option<Rate>)>> {
        let pursuit = Pursuit {
            pool: self.pool,
            memory: &self.memory,
            failure,
            patience: self.patience,
            deadline,
            rounds,
        };
        let pursued = match pursuit.run(trial) {
            Err(error) if error.is::<Interrupted>() => {
                let reduced = Reduced { trial: trial.clone(), is_minimal: rounds.is_empty() };
                Some((
                    Diagnosis { reduced, failure: failure.clone(), evidence: Default::default() },
                    None,
                ))
            }
            result => result?,
        };
        self.state().effort().unconfirmed += u64::from(pursued.is_none());
        Ok(pursued)
    }

    /// Returns the id of the finding, which may be an earlier one.
    pub(super) fn file(
        &self,
        suspect: &Suspect,
        diagnosis: &Diagnosis,
        title: &str,
        forms: Option<&Forms>,
        (pattern, rate, start): (Pattern, Option<Rate>, Instant),
    ) -> Result<String> {
        let wrong = self.wrong_on(&diagnosis.reduced.trial)?;
        let culprit = format!(
            "{}, {title}",
            if wrong.is_empty() { "subject".to_owned() } else { wrong.join(" and ") }
        );
        let marks = Marks {
            signature: diagnosis.failure.symptom.signature.clone(),
            wrong,
            rate,
            flags: diagnosis.reduced.trial.flags.clone().unwrap_or_default(),
            other_constructs: Vec::new(),
        };
        let mut state = self.state();
        let finding = Finding {
            count: suspect.sightings.max(1),
            constructs: Some(pattern.clone()),
            origin: suspect.origin.clone(),
            marks,
            ..state.runner.describe(diagnosis, culprit, start)
        };
        let earlier =
            state.runner.summary.findings.same_bug(&finding, forms, |it| state.lore.is_wide(it));
        let id = earlier.map(|earlier| earlier.id.clone());
        match &id {
            Some(id) => state.runner.summary.findings.extend(id, suspect.sightings, pattern),
            None => {
                state.runner.file(finding.clone(), &suspect.trial, diagnosis)?;
                state.save()?;
            }
        }
        Ok(id.unwrap_or(finding.id))
    }

    fn name_of(&self, trial: &Trial) -> &str {
        &self.subject.asked_by(trial).name
    }

    /// The names of the subjects that fail on a program, if there are several.
    fn wrong_on(&self, trial: &Trial) -> Result<Vec<String>> {
        let mut wrong = Vec::new();
        for (number, subject) in self.subject.all().enumerate().filter(|it| !it.1.name.is_empty()) {
            let asked =
                Trial { asked: Asked { subject: Some(number), ..trial.asked }, ..trial.clone() };
            let fails = || anyhow::Ok(self.pool.explain(&asked)?.verdict != Verdict::Passed);
            if asked.asked == trial.asked || fails()? && fails()? {
                wrong.push(subject.name.clone());
            }
        }
        Ok(wrong)
    }

    pub(super) fn is_first_of_its_kind(&self, suspect: &Suspect) -> bool {
        self.state().runner.summary.findings.iter().all(|it| it.kind != suspect.failure.kind())
    }

    /// A suspect for which no time is left is a finding all the same, if none has its kind.
    pub(super) fn settle_leftovers(&self) -> Result<()> {
        let mut left = std::mem::take(&mut self.state().suspects);
        left.retain_mut(|suspect| !self.recognise(&mut self.state(), suspect));
        left.sort_by_key(State::rank);
        for suspect in left {
            let is_done = self.stop_at_first && self.state().runner.summary.new_findings() > 0;
            match !is_done && self.is_first_of_its_kind(&suspect) {
                true => self.examine(suspect)?,
                false => self.state().effort().unexamined += suspect.sightings,
            }
        }
        Ok(())
    }

    /// Does again each reduction that a signal cut short, whatever is left of the campaign's time.
    pub(super) fn finish_reductions(&self) -> Result<()> {
        let (state, target) = (self.state(), self.subject.target);
        let waiting: Vec<Finding> = state
            .runner
            .summary
            .findings
            .iter()
            .filter(|it| it.awaits_reduction())
            .cloned()
            .collect();
        let folder = &state.runner.folder.path;
        drop(state);
        for earlier in waiting {
            let case = earlier.original(folder)?;
            let source = case.source.lines().skip(1).map(|line| format!("{line}\n")).collect();
            let (trial, checked) = self.ask(&Trial {
                source,
                portable: !self.subject.takes_batches(),
                ..case.trial(target, &[Engine::Subject])
            })?;
            self.state().runner.summary.findings.remove(&earlier.id);
            earlier.remove_folder(folder)?;
            let Some(failure) = checked.verdict.into_failure() else { continue };
            let suspect = Suspect {
                forms: Forms::of(&trial),
                trial,
                failure,
                origin: earlier.origin,
                sightings: earlier.count,
            };
            match suspect.forms {
                _ if self.subject.takes_batches() => {
                    self.examine_by_pass(suspect, Instant::now() + LONGEST_REDUCTION)?
                }
                Some(_) => self.reduce(suspect, Instant::now() + LONGEST_REDUCTION)?,
                None => drop(self.report_mistake(suspect, None)?),
            }
            self.pool.heed_interruption()?;
        }
        Ok(())
    }

    /// A known finding whose case still fails in its way keeps its name, and so its id.
    pub(super) fn retry_known(&self) -> Result<()> {
        let state = self.state();
        let cases = state.runner.known.cases(&self.plan.engines);
        let trial = |case: &crate::cases::Case| Trial {
            portable: !self.subject.takes_batches(),
            ..case.trial(self.subject.target, &self.plan.engines)
        };
        let known: Vec<_> = cases
            .map(|(id, case)| (id.to_owned(), trial(case), state.runner.known.entry(id).cloned()))
            .collect();
        drop(state);
        for (id, trial, earlier) in known {
            let runs = if earlier.as_ref().is_some_and(|it| it.marks.rate.is_some()) {
                FLAKY_RUNS
            } else {
                1
            };
            let mut answers = (0..runs).map(|_| self.ask(&trial));
            let Some(answer) =
                answers.find(|it| !matches!(it, Ok((_, it)) if it.verdict == Verdict::Passed))
            else {
                self.state().runner.summary.fixed.push(id);
                continue;
            };
            let (trial, checked) = answer?;
            let Some(failure) = checked.verdict.into_failure() else { continue };
            let forms = Forms::of(&trial).filter(|_| trial.expect != Expect::Rejected);
            let suspect = Suspect { trial, failure, forms, origin: None, sightings: 1 };
            match earlier.filter(|it| it.kind == suspect.failure.kind()) {
                Some(earlier) => self.keep(earlier, &suspect)?,
                None => self.state().add_suspect(suspect),
            }
        }
        Ok(())
    }

    fn keep(&self, earlier: Finding, suspect: &Suspect) -> Result<()> {
        let (Suspect { trial, failure, forms, .. }, start) = (suspect, Instant::now());
        let evidence =
            self.pool.explain(&Trial { patience: Some(self.patience), ..trial.clone() })?.evidence;
        let reduced = Reduced { trial: trial.clone(), is_minimal: earlier.fully_reduced };
        let (diagnosis, mut state) =
            (Diagnosis { reduced, failure: failure.clone(), evidence }, self.state());
        let kind: Kind = failure.kind();
        let pattern = forms
            .as_ref()
            .map_or_else(|| mark_of(suspect), |forms| state.pattern(forms, forms, kind));
        let marks = Marks { signature: failure.symptom.signature.clone(), ..earlier.marks };
        let finding = Finding {
            constructs: earlier.constructs,
            marks,
            ..state.runner.describe(&diagnosis, earlier.culprit, start)
        };
        state.runner.file(finding, trial, &diagnosis)?;
        state.runner.summary.findings.extend(&earlier.id, 0, pattern);
        Ok(())
    }
}
