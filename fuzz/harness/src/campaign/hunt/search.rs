//! Random programs, without what is known to fail.

use super::{Hunt, State, Suspect};
use crate::check::Fuzzed;
use crate::draw::{Drawn, Recipe};
use crate::findings::Finding;
use crate::reduce::{Detail, Forms, Pattern, excise};
use crate::trial::{Asked, Expect, Failure, Kind, Trial};
use anyhow::Result;

/// Programs start with this many tokens. They grow while they pass and shrink when they fail, since
/// a large one finds more and a small one is reduced sooner.
const SMALLEST: f64 = 150.0;
const GROWTH: f64 = 1.04;
const SHRINKAGE: f64 = 0.85;
/// How many programs to draw in search of one from which the known bugs can be cut.
const DRAWS: u64 = 12;
/// One program in this many is not given to `quick-link`.
const FULL_LINK_PERIOD: u64 = 5;

impl Hunt<'_, '_> {
    pub(super) fn search(&self, position: u64) -> Result<()> {
        let (recipe, drawn, forms) = self.draw(position)?;
        let mut last_asked = None;
        let fuzzed = Fuzzed::of(&drawn, |trial| {
            let asked =
                Asked { is_quick: !position.is_multiple_of(FULL_LINK_PERIOD), ..trial.asked };
            let (asked, checked) = self.ask(&Trial { asked, ..trial.clone() })?;
            last_asked = Some(asked);
            Ok(checked)
        })?;
        let mut state = self.state();
        let is_checked = fuzzed.tally.programs > 0;
        state.runner.summary.tally.add(fuzzed.tally);
        state.runner.summary.position += 1;
        let failed = last_asked.zip(fuzzed.failure.map(|failed| failed.1));
        let own = failed.as_ref().filter(|(trial, _)| trial.source == drawn.trials[0].source);
        if let Some(forms) = forms.as_ref().filter(|_| is_checked) {
            state.witness(forms, own.map(|it| &it.1));
        }
        let mut is_news = false;
        if let Some((trial, failure)) = failed {
            let forms = if trial.expect == Expect::Rejected { None } else { Forms::of(&trial) };
            let mut suspect = Suspect { trial, failure, forms, origin: Some(recipe), sightings: 1 };
            is_news = !self.recognise(&mut state, &mut suspect);
            if is_news {
                state.add_suspect(suspect);
            }
        }
        state.size = (state.size * if is_news { SHRINKAGE } else { GROWTH })
            .min(self.plan.size.into())
            .max(SMALLEST);
        Ok(())
    }

    fn draw(&self, position: u64) -> Result<(Recipe, Drawn, Option<Forms>)> {
        let state = self.state();
        let mut recipe = state.runner.recipe(position);
        let mut random = fastrand::Rng::with_seed(recipe.plan.seed ^ recipe.index.rotate_left(32));
        let summary = &state.runner.summary;
        let features = recipe
            .plan
            .features
            .iter()
            .filter(|it| !summary.unsupported.contains_key(it.name()))
            .collect();
        let known = summary
            .findings
            .iter()
            .filter(|it| it.is_about_valid_code())
            .flat_map(|it| it.patterns());
        let avoid: Vec<Pattern> =
            known.filter(|it| random.f64() >= state.lore.tolerance(it)).cloned().collect();
        (recipe.plan.features, recipe.plan.size) =
            (features, recipe.plan.size.min(state.size.max(SMALLEST) as u32));
        drop(state);
        for attempt in 1.. {
            let mut drawn = self.pool.draw(recipe.clone())?;
            match excise(&drawn.trials[0], &avoid).filter(|it| self.can_edit || it.lost.is_empty())
            {
                Some(cut) => {
                    // A variant in dead code has all that was cut.
                    drawn.trials.retain(|it| cut.lost.is_empty() || it.expect == Expect::Rejected);
                    drawn.trials.splice(..usize::from(cut.lost.is_empty()), [cut.trial]);
                    return Ok((Recipe { avoid: cut.lost, ..recipe }, drawn, Some(cut.forms)));
                }
                None if attempt == DRAWS => return Ok((recipe, drawn, None)),
                None => {}
            }
            recipe.plan.seed = random.u32(..).into();
            recipe.plan.features =
                recipe.plan.features.iter().filter(|_| random.u64(..DRAWS) > 0).collect();
        }
        unreachable!("the last draw is taken")
    }
}

impl State<'_, '_> {
    /// Of a reduced program's `forms`, those that its `original` lacks are the reducer's doing, and
    /// those of a bug of another kind have their own reason to be rare. A hazard is never there by chance.
    pub(super) fn pattern(&self, forms: &Forms, original: &Forms, kind: Kind) -> Pattern {
        let is_other =
            |it: &&Finding| it.kind != kind && !(it.kind.is_at_run_time() && kind.is_at_run_time());
        let others =
            self.runner.summary.findings.iter().filter(is_other).flat_map(Finding::patterns);
        let blamed: Vec<&str> =
            others.filter(|it| it.is_within(forms)).flat_map(Pattern::forms).collect();
        let own = self.lore.pattern(forms, kind, |form, detail| {
            original.has(form) && (detail == Detail::Hazard || !blamed.contains(&form))
        });
        // If the rest explains nothing, one form has two bugs.
        match self.lore.is_wide(&own) {
            true => self.lore.pattern(forms, kind, |form, _| original.has(form)),
            false => own,
        }
    }

    pub(super) fn witness(&mut self, forms: &Forms, failure: Option<&Failure>) {
        let known = self.runner.summary.findings.iter().flat_map(|it| it.patterns());
        self.lore.witness(forms, failure.map(Failure::kind), known);
    }
}
