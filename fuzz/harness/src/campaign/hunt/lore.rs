//! What the programs so far say about each form. A form that a subject has often got right is
//! seldom the cause of a failure, and one that it never has is the first suspect.

use crate::reduce::{Detail, Forms, Pattern, Uses};
use crate::trial::Kind;
use rustc_hash::FxHashMap;

const MOST_FORMS: usize = 3;
/// A pattern that this many samples pass with is wider than its bug.
const WIDE: usize = 3;

#[derive(Default)]
pub(super) struct Lore {
    /// For each form, the programs with it that were built, and those that ran it with the right result.
    counts: FxHashMap<String, [u32; 2]>,
    /// For each known bug's pattern, the later programs with it that failed, and those that passed.
    revisits: FxHashMap<Pattern, [u32; 2]>,
    /// The forms of each sample that passed.
    pub passed: Vec<Forms>,
}

impl Lore {
    /// Enters a program, and how it failed if it did.
    pub fn witness<'p>(
        &mut self,
        forms: &Forms,
        failure: Option<Kind>,
        known: impl Iterator<Item = &'p Pattern>,
    ) {
        for pattern in known.filter(|pattern| pattern.is_within(forms)) {
            self.revisits.entry(pattern.clone()).or_default()[usize::from(failure.is_none())] += 1;
        }
        for (form, uses) in forms.iter().filter(|_| failure.is_none_or(Kind::is_at_run_time)) {
            let counts = self.counts.entry(form.to_owned()).or_default();
            counts[0] += 1;
            counts[1] += u32::from(failure.is_none() && uses.runs);
        }
    }

    fn count(&self, form: &str, kind: Kind) -> u32 {
        self.counts.get(form).map_or(0, |counts| counts[usize::from(kind.is_at_run_time())])
    }

    /// The forms of the tree that have never worked as far as this kind of failure.
    pub fn untried(&self, forms: &Forms, kind: Kind) -> Vec<String> {
        let untried =
            forms.iter().filter(|(form, uses)| uses.is_in_tree() && self.count(form, kind) == 0);
        untried.map(|(form, _)| form.to_owned()).collect()
    }

    /// What a reduced program's failure needs, of the forms that are `eligible`: its hazards, or the
    /// most general forms that have never worked, or else those that have most seldom.
    pub fn pattern(
        &self,
        forms: &Forms,
        kind: Kind,
        eligible: impl Fn(&str, Detail) -> bool,
    ) -> Pattern {
        let rank = |(form, uses): (_, &Uses)| {
            (
                if uses.detail == Detail::Hazard { 0 } else { self.count(form, kind) },
                uses.detail,
                form,
            )
        };
        let mut ranked: Vec<_> =
            forms.iter().filter(|it| eligible(it.0, it.1.detail)).map(rank).collect();
        ranked.sort();
        let Some(&(least, detail, _)) = ranked.first() else { return Pattern::default() };
        let is_near = |it: &&(u32, _, _)| {
            if least == 0 { (it.0, it.1) == (0, detail) } else { it.0 <= 3 * least + 2 }
        };
        ranked.iter().filter(is_near).take(MOST_FORMS).map(|it| it.2).collect()
    }

    /// Whether so many programs pass with a pattern that having it explains no failure.
    pub fn is_wide(&self, pattern: &Pattern) -> bool {
        self.tolerance(pattern) > 0.5
            || self.passed.iter().filter(|forms| pattern.is_within(forms)).count() >= WIDE
    }

    /// The share of programs in which to leave a pattern. It is never 0, and grows as such programs
    /// pass, so a pattern that is wider than its bug does not hide others for long.
    pub fn tolerance(&self, pattern: &Pattern) -> f64 {
        let [failed, passed] =
            self.revisits.get(pattern).copied().unwrap_or_default().map(f64::from);
        (passed + 0.2) / (passed + 2.0 * failed + 6.0)
    }
}
