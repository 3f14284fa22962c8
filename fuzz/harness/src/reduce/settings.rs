//! Shrinks what a trial has besides its program: its pipeline, ISA, flags and choices.

use super::Search;
use crate::subjects::Optimizer;
use crate::trial::{Engine, Trial};
use anyhow::Result;
use rxc::target::Target;

/// What is left of `items` when each part that can go has gone.
fn fewest(
    mut items: Vec<String>,
    mut suffice: impl FnMut(&[String]) -> Result<bool>,
) -> Result<Vec<String>> {
    let mut run = items.len();
    while run > 0 {
        let mut start = 0;
        while start < items.len() {
            let rest = [&items[..start], &items[items.len().min(start + run)..]].concat();
            if suffice(&rest)? { items = rest } else { start += run }
        }
        run = if run == 1 { 0 } else { run.min(items.len()).div_ceil(2) };
    }
    Ok(items)
}

/// The trial with the fewest flags, and the first level, with which it still `fails`.
pub(crate) fn fewest_flags(
    optimizer: &Optimizer,
    trial: &Trial,
    mut fails: impl FnMut(&Trial) -> Result<bool>,
) -> Result<Trial> {
    let with = |level: &String, flags: &[String]| Trial {
        flags: Some([std::slice::from_ref(level), flags].concat()),
        ..trial.clone()
    };
    let (mut own, mut flags) = (None, Vec::new());
    if let [setting] = &optimizer.settings(trial)[..]
        && let Some((level, others)) = setting.split_first()
    {
        (own, flags) =
            (Some(level.clone()), fewest(others.to_vec(), |it| fails(&with(level, it)))?);
    }
    for level in &optimizer.levels {
        let trial = with(level, &flags);
        if own.as_ref() == Some(level) || fails(&trial)? {
            return Ok(trial);
        }
    }
    Ok(trial.clone())
}

impl Search<'_> {
    /// Prefers the standard pipeline and the default ISA, or else the fewest passes. For a subject,
    /// the fewest flags.
    pub(super) fn simplify_settings(&mut self) -> Result<()> {
        if let (Engine::Subject, Some(subject)) = (self.failure.engine, &self.pool.setup.subject) {
            let (optimizer, trial) = (&subject.asked_by(&self.best).optimizer, self.best.clone());
            self.best = fewest_flags(optimizer, &trial, |it| self.attempt(it.clone()))?;
            return Ok(());
        }
        if self.best.passes.is_some() {
            self.attempt(Trial { passes: None, ..self.best.clone() })?;
        }
        for target in [Target::RV64IM, Target::RV32IM] {
            if self.best.target == target || self.attempt(Trial { target, ..self.best.clone() })? {
                break;
            }
        }
        for position in (0..self.best.passes.as_ref().map_or(0, Vec::len)).rev() {
            let mut trial = self.best.clone();
            trial.passes.iter_mut().for_each(|passes| drop(passes.remove(position)));
            self.attempt(trial)?;
        }
        Ok(())
    }

    /// Keeps only those choices of a rendering that the failure needs. Returns whether any has gone.
    pub(super) fn drop_choices(&mut self) -> Result<bool> {
        let subject =
            self.pool.setup.subject.as_ref().filter(|_| self.failure.engine == Engine::Subject);
        let Some(rendering) = subject.and_then(|it| it.asked_by(&self.best).rendering(&self.best))
        else {
            return Ok(false);
        };
        let count = rendering.choices.len();
        let kept = fewest(rendering.choices, |it| {
            self.attempt(Trial { choices: Some(it.to_vec()), ..self.best.clone() })
        })?;
        let has_dropped = kept.len() < count;
        self.best.choices = Some(kept);
        Ok(has_dropped)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exactly_what_is_needed_is_left() {
        let all = Vec::from_iter((0..11).map(|it| it.to_string()));
        for needed in [&[][..], &["10"], &["0", "4", "5"]] {
            let suffice =
                |it: &[String]| Ok(needed.iter().all(|one| it.iter().any(|it| it == one)));
            assert_eq!(fewest(all.clone(), suffice).unwrap(), needed);
        }
    }
}
