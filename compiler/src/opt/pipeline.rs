//! Lists of passes, and the ways to name a place in one.

use super::table::{PASSES, Pass, REIMU_CHANGES, Run, STANDARD_ORDER};
use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

/// Passes in the order that they run. Any order is valid. It displays as `--passes` takes it.
#[derive(Clone, Default)]
pub struct Pipeline {
    pub(super) passes: Vec<Pass>,
    /// Whether a pass might edit without spending fuel. Campaigns would catch a built-in one.
    pub(super) is_audited: bool,
}

/// A name that is not that of a pass.
#[derive(Debug, thiserror::Error)]
#[error("unknown pass `{name}`; the passes are {known}")]
pub struct UnknownPass {
    name: String,
    known: String,
}

/// Runs of a pass in a pipeline, written `licm` for all and `licm:2` for the second.
#[derive(Clone, Debug)]
pub struct Runs {
    pass: String,
    only: Option<NonZeroUsize>,
}

/// Where passes are added to a pipeline. The default is after each `simplify-cfg`.
#[derive(Clone, Debug)]
pub enum Position {
    /// Before each of these runs.
    Before(Runs),
    /// After each of these runs.
    After(Runs),
}

/// A pipeline lacks the runs that were named.
#[derive(Debug, thiserror::Error)]
#[error("`{runs}` is not in the pipeline, which is {pipeline}")]
pub struct NoSuchRun {
    runs: Runs,
    pipeline: String,
}

impl Pass {
    /// The built-in pass of this name.
    pub fn named(name: &str) -> Result<Pass, UnknownPass> {
        Pass::named_among(name, &[])
    }

    /// The pass of this name among `own`, or else among the built-in ones.
    pub fn named_among(name: &str, own: &[Pass]) -> Result<Pass, UnknownPass> {
        own.iter().chain(PASSES).find(|pass| pass.name == name).copied().ok_or_else(|| {
            let known: Vec<_> = PASSES.iter().chain(own).map(|pass| pass.name).collect();
            UnknownPass { name: name.to_owned(), known: known.join(", ") }
        })
    }

    pub(super) fn is_for_trees(&self) -> bool {
        matches!(self.run, Run::Tree(_))
    }
}

impl Pipeline {
    /// These passes. The tree passes among them run first, wherever they stand.
    pub fn new(passes: Vec<Pass>) -> Pipeline {
        let is_built_in = |pass: &Pass| PASSES.iter().any(|it| it.run.is(pass.run));
        Pipeline { is_audited: !passes.iter().all(is_built_in), passes }
    }

    /// `-O0`.
    pub fn none() -> Pipeline {
        Pipeline::default()
    }

    /// `-O2`.
    pub fn standard() -> Pipeline {
        Pipeline::from_names(STANDARD_ORDER).expect("the standard order names built-in passes")
    }

    /// `-O2` for [`compile_for_reimu`](crate::riscv::compile_for_reimu).
    pub fn for_reimu() -> Pipeline {
        let change = |order: String, &(old, new): &(&str, &str)| order.replace(old, new);
        let order = REIMU_CHANGES.iter().fold(STANDARD_ORDER.to_owned(), change);
        Pipeline::from_names(&order).expect("the changes name built-in passes")
    }

    /// Built-in passes, their names separated by commas or white space.
    pub fn from_names(names: &str) -> Result<Pipeline, UnknownPass> {
        Pipeline::from_names_among(names, &[])
    }

    /// The same, where the names may also be those of `own`.
    pub fn from_names_among(names: &str, own: &[Pass]) -> Result<Pipeline, UnknownPass> {
        let names = names.split(|c: char| c == ',' || c.is_whitespace());
        let passes = names.filter(|name| !name.is_empty()).map(|name| Pass::named_among(name, own));
        Ok(Pipeline::new(passes.collect::<Result<_, _>>()?))
    }

    /// This pipeline with more passes.
    pub fn with(&self, added: &[Pass], position: &Position) -> Result<Pipeline, NoSuchRun> {
        let (runs, offset) = match position {
            Position::Before(runs) => (runs, 0),
            Position::After(runs) => (runs, 1),
        };
        let mut passes = self.passes.clone();
        for index in self.find(runs)?.into_iter().rev().map(|index| index + offset) {
            passes.splice(index..index, added.iter().copied());
        }
        Ok(Pipeline::new(passes))
    }

    /// Where these runs stand in [`passes`](Pipeline::passes). There is at least one.
    pub(crate) fn find(&self, runs: &Runs) -> Result<Vec<usize>, NoSuchRun> {
        let named = (0..self.passes.len()).filter(|&index| self.passes[index].name == runs.pass);
        let chosen = named.zip(1..).filter(|&(_, nth)| runs.include(&runs.pass, nth));
        let found: Vec<usize> = chosen.map(|(index, _)| index).collect();
        if found.is_empty() {
            let pipeline =
                if self.passes.is_empty() { "empty at -O0".into() } else { self.to_string() };
            return Err(NoSuchRun { runs: runs.clone(), pipeline });
        }
        Ok(found)
    }

    /// The passes, in order.
    pub fn passes(&self) -> &[Pass] {
        &self.passes
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.passes.iter().map(|pass| pass.name).collect::<Vec<_>>().join(","))
    }
}

impl Runs {
    /// Whether the nth run of a pass, from 1, is among them.
    pub(crate) fn include(&self, pass: &str, nth: usize) -> bool {
        self.pass == pass && self.only.is_none_or(|only| only.get() == nth)
    }
}

impl FromStr for Runs {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Runs, Self::Err> {
        Ok(match text.rsplit_once(':') {
            Some((pass, nth)) => Runs { pass: pass.to_owned(), only: Some(nth.parse()?) },
            None => Runs { pass: text.to_owned(), only: None },
        })
    }
}

impl fmt::Display for Runs {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.pass)?;
        self.only.iter().try_for_each(|nth| write!(f, ":{nth}"))
    }
}

impl Default for Position {
    fn default() -> Position {
        Position::After(Runs { pass: "simplify-cfg".to_owned(), only: None })
    }
}
