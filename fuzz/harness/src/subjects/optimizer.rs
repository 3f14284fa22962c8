//! What a subject file says of an optimizing compiler: its levels, its flags, and how to question it.

use super::Subject;
use crate::trial::{Remark, Symptom, Trial};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::path::Path;

pub(super) const FLAGS: &str = "{flags}";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Optimizer {
    /// The programs in one compilation, or 0 if it takes no batches.
    pub batch: u16,
    pub levels: Vec<String>,
    pub flags: Vec<String>,
    pub(super) version: Option<String>,
    pub(super) passes: Option<String>,
    pub(super) witnesses: Vec<String>,
}

impl Optimizer {
    pub(super) fn is_unset(&self) -> bool {
        *self == Optimizer::default()
    }

    pub(super) fn check(&self, compile: &str) -> Result<()> {
        let has_levels = !self.levels.is_empty();
        ensure!(
            has_levels == compile.contains(FLAGS),
            "`levels` and {FLAGS} in `compile` need each other"
        );
        let is_batched = has_levels && self.batch > 0;
        ensure!(
            is_batched || self.flags.is_empty() && self.passes.is_none(),
            "`flags` and `passes` need `levels` and `batch`"
        );
        let is_fit = |it: &String| !it.is_empty() && !it.contains([',', '\n']);
        ensure!(
            self.levels.iter().chain(&self.flags).all(is_fit),
            "a level or a flag is empty, or has a comma or a line break"
        );
        Ok(())
    }

    /// A level, then some flags. A third of the draws have none, since most users give none.
    pub fn draw(&self, random: &mut fastrand::Rng) -> Option<Vec<String>> {
        let (level, percent) =
            (random.choice(&self.levels)?, [0, 0, 5, 10, 20, 40][random.usize(..6)]);
        let flags = self.flags.iter().filter(|_| random.u32(..100) < percent);
        Some([level].into_iter().chain(flags).cloned().collect())
    }

    /// The flags of each compilation of a trial. A case cannot bring in one that the file lacks.
    pub fn settings(&self, trial: &Trial) -> Vec<Vec<String>> {
        match trial.flags.as_ref().and_then(|it| it.split_first()) {
            Some((level, flags)) if self.levels.contains(level) => {
                let known = flags.iter().filter(|it| self.flags.contains(it));
                vec![[level].into_iter().chain(known).cloned().collect()]
            }
            _ => self.levels.iter().map(|it| vec![it.clone()]).collect(),
        }
    }
}

impl Subject {
    /// With these flags written into its commands.
    pub(super) fn with_flags(&self, flags: &str) -> Subject {
        let mut subject = self.clone();
        let Subject { compile, link, optimizer, .. } = &mut subject;
        for command in [compile, link, &mut optimizer.passes].into_iter().flatten() {
            *command = command.replace(FLAGS, flags);
        }
        subject
    }

    /// What a case asks for and does not get. It may pass only for that reason.
    pub fn left_out(&self, trial: &Trial) -> Vec<String> {
        let used: Vec<String> =
            self.all().flat_map(|it| it.optimizer.settings(trial)).flatten().collect();
        let flags = trial.flags.iter().flatten().filter(|it| !used.contains(it));
        let renderings = self.all().filter_map(|it| it.rendering(trial));
        let made: Vec<String> = renderings.flat_map(|it| it.choices).collect();
        let choices = trial.choices.iter().flatten().filter(|it| !made.contains(it));
        flags
            .map(|it| {
                format!("the flag `{it}`: the subject's file lacks it, or the level before it")
            })
            .chain(choices.map(|it| format!("the choice `{it}`: the rendering does not make it")))
            .collect()
    }

    /// The first symptom at any setting that the trial stands for.
    pub(super) fn at_each_setting(
        &self,
        trial: &Trial,
        mut ask: impl FnMut(&Subject) -> Result<Result<(), Symptom>>,
    ) -> Result<Result<(), Symptom>> {
        if self.optimizer.levels.is_empty() {
            return ask(self);
        }
        for flags in self.optimizer.settings(trial).iter().map(|it| it.join(" ")) {
            if let Err(symptom) = ask(&self.with_flags(&flags))? {
                return Ok(Err(Symptom {
                    detail: format!("with {flags}, {}", symptom.detail),
                    ..symptom
                }));
            }
        }
        Ok(Ok(()))
    }
}

/// Finds the function of each remark, such as `program.c:9:5: optimized: loop vectorized`.
pub(super) fn locate(remarks: &[String], folder: &Path) -> Vec<Remark> {
    let Some(Ok(file)) = remarks.first().map(|_| std::fs::read_to_string(folder.join("program.c")))
    else {
        return Vec::new();
    };
    let lines = Vec::from_iter(file.lines());
    let located = |remark: &String| {
        let (number, rest) = remark.split_once("program.c:")?.1.split_once(':')?;
        let above = lines.get(..number.parse().ok()?)?;
        let header = above.iter().rfind(|it| it.ends_with('{') && !it.starts_with(' '))?;
        let is_word = |it: &&str| it.bytes().all(|it| it.is_ascii_alphabetic());
        let words = Vec::from_iter(rest.split_whitespace().filter(is_word).take(6)).join(" ");
        Some(Remark { header: header.to_string(), words })
    };
    remarks.iter().filter_map(located).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remark_is_laid_to_its_function_and_loses_its_numbers() {
        let folder = tempfile::tempdir().unwrap();
        let file = "void f(void) {\n}\nvoid g(void) {\n    while (1) {\n    }\n}\n";
        std::fs::write(folder.path().join("program.c"), file).unwrap();
        let remarks = [
            "/t/program.c:5:1: optimized: loop vectorized using 32 byte vectors",
            "/t/program.c:99:1: remark: x",
        ];
        let [Remark { header, words }] = &locate(&remarks.map(String::from), folder.path())[..]
        else {
            panic!()
        };
        assert_eq!([header, words], ["void g(void) {", "loop vectorized using byte vectors"]);
    }
}
