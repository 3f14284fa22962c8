//! Verdicts, and how they are shown to people and to scripts.

use crate::{Difference, Obstacle};
use rxc::ir::Type;
use rxkernel::Refinement;
use rxkernel::formula::{Claim, Valid};
use rxkernel::machine::{Faithful, Sound};
use serde::Serialize;
use std::fmt;
use std::sync::Arc;

/// What came of trying to prove something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It holds for all inputs, at every width, for any number of iterations.
    Proved,
    /// Evaluation has confirmed a counterexample.
    Refuted,
    /// There is no difference within a stated number of iterations.
    Bounded,
    /// The guard never holds, or the source always faults.
    Vacuous,
    /// The time ran out, or something is not supported.
    Unknown,
}

impl Verdict {
    pub(crate) const ALL: [Verdict; 5] =
        [Self::Proved, Self::Refuted, Self::Bounded, Self::Vacuous, Self::Unknown];
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A term and its value.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluation {
    /// As a rule would write it.
    pub term: String,
    /// A boolean, a signed decimal number, or `fault`.
    pub value: String,
    /// The bits of a number whose decimal form hides them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hex: Option<String>,
}

impl Evaluation {
    pub(crate) fn new(term: String, ty: Type, value: Option<i64>) -> Evaluation {
        let is_obscure = |value: &i64| !(-1024..=1024).contains(value);
        let hex = value.filter(is_obscure).map(|value| format!("{:#x}", ty.unsigned(value)));
        let value = match value {
            None => "fault".to_owned(),
            Some(value) if ty == Type::Bool => (value == 1).to_string(),
            Some(value) => value.to_string(),
        };
        Evaluation { term, value, hex }
    }
}

/// Inputs that break a rule, with every value computed from them.
#[derive(Clone, Debug, Serialize)]
pub struct Counterexample {
    /// The types, and for a selection rule the register width.
    pub width: String,
    /// The variables.
    pub inputs: Vec<Evaluation>,
    /// The terms of the guard, operands first.
    pub guard: Vec<Evaluation>,
    /// The terms of the left side.
    pub left: Vec<Evaluation>,
    /// The terms of the right side.
    pub right: Vec<Evaluation>,
    /// What is wrong.
    pub mismatch: String,
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "  at {}, {}:", self.width, self.mismatch)?;
        let parts = [
            ("input", &self.inputs),
            ("guard", &self.guard),
            ("left", &self.left),
            ("right", &self.right),
        ];
        let line = |Evaluation { term, value, hex }: &Evaluation| {
            format!(
                "{term} = {value}{}",
                hex.as_ref().map(|hex| format!(" ({hex})")).unwrap_or_default()
            )
        };
        parts.into_iter().try_for_each(|(title, all)| write_titled(f, title, all.iter().map(line)))
    }
}

/// Indented lines, the first of which has a title.
pub(crate) fn write_titled(
    f: &mut fmt::Formatter,
    mut title: &str,
    lines: impl IntoIterator<Item = impl fmt::Display>,
) -> fmt::Result {
    lines
        .into_iter()
        .try_for_each(|line| writeln!(f, "    {:6} {line}", std::mem::take(&mut title)))
}

/// The result for one rule or function.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// Its name.
    pub name: String,
    /// The verdict.
    pub verdict: Verdict,
    /// The pass that changed the function.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pass: Option<&'static str>,
    /// Which run of that pass in the pipeline it was, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<usize>,
    /// Whether either version of the function has a loop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loops: Option<bool>,
    /// The file that holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Its line in that file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The rule as it was written.
    #[serde(skip)]
    pub text: Option<String>,
    /// Why it is neither proved nor refuted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Why a rule is refuted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Counterexample>,
    /// Why a function is refuted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<Difference>,
    /// What to add to the guard of a refuted rule, for it to be proved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggested_guard: Option<String>,
    /// The verdict is only about the calls that meet these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub preconditions: Vec<String>,
    /// Where the proof of a function stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<Obstacle>,
    /// The instructions around the one at which an executable could not be shown to follow its IR.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub disassembly: Vec<String>,
    /// The IR before and after the pass, unless the function is proved.
    #[serde(skip)]
    pub pair: Option<Arc<[String; 2]>>,
    /// The command that checks it again, if that IR was saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The strategies that proved some part of it.
    pub strategies: Vec<&'static str>,
    /// How long it took.
    pub seconds: f64,
    /// Its queries as SMT-LIB, if they were asked for.
    #[serde(skip)]
    pub scripts: Vec<String>,
}

impl Entry {
    /// An entry whose verdict is `Unknown`.
    pub(crate) fn new(name: String) -> Entry {
        let (file, line, text, reason, counterexample, strategies, scripts) = Default::default();
        let verdict = Verdict::Unknown;
        let (pass, run, loops, difference) = Default::default();
        let (suggested_guard, preconditions, obstacle, pair, command) = Default::default();
        Entry {
            disassembly: Vec::new(),
            suggested_guard,
            preconditions,
            obstacle,
            pair,
            command,
            name,
            verdict,
            pass,
            run,
            loops,
            difference,
            file,
            line,
            text,
            reason,
            counterexample,
            strategies,
            seconds: 0.0,
            scripts,
        }
    }

    /// One of the two ways to `proved`: the kernel has found each claim valid.
    pub(crate) fn prove_claims<'c>(
        &mut self,
        claims: impl IntoIterator<Item = &'c Claim>,
        proofs: &[Valid],
    ) {
        let mut proofs = proofs.iter();
        if claims.into_iter().all(|claim| proofs.next().is_some_and(|it| it.is_of(claim))) {
            self.verdict = Verdict::Proved;
        }
    }

    /// The kernel has found that the bytes of the function do what its IR does.
    pub(crate) fn prove_code(&mut self, faithful: Faithful) {
        if faithful.name() == self.name {
            (self.verdict, self.reason) = (Verdict::Proved, None);
        }
    }

    /// It has found that the routine keeps its contract.
    pub(crate) fn prove_routine(&mut self, sound: Sound) {
        if sound.name() == self.name {
            (self.verdict, self.reason) = (Verdict::Proved, None);
        }
    }

    /// It has found that the function refines the old one.
    pub(crate) fn prove_function(&mut self, refinement: Refinement) {
        let is_shown_whole = !refinement.is_restricted() || !self.preconditions.is_empty();
        if refinement.name() == self.name && is_shown_whole {
            (self.verdict, self.reason, self.obstacle) = (Verdict::Proved, None, None);
        }
    }

    pub(crate) fn refute(&mut self, counterexample: Counterexample) {
        self.verdict = Verdict::Refuted;
        self.counterexample = Some(counterexample);
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:8} {}", self.verdict, self.name)?;
        if !self.preconditions.is_empty() {
            write!(f, ", if {}", self.preconditions.join(", and "))?;
        } else if self.verdict == Verdict::Proved {
            return writeln!(f);
        }
        if let (Some(file), Some(line)) = (&self.file, self.line) {
            write!(f, " ({file}:{line})")?;
        }
        if let (Some(file), Some(pass)) = (&self.file, self.pass) {
            write!(
                f,
                " ({file}; {}{pass})",
                self.run.map_or(String::new(), |it| format!("run {it} of "))
            )?;
        }
        writeln!(f)?;
        self.text
            .iter()
            .flat_map(|text| text.lines())
            .try_for_each(|line| writeln!(f, "  | {line}"))?;
        self.reason.iter().try_for_each(|reason| writeln!(f, "  {reason}"))?;
        self.counterexample.iter().try_for_each(|counterexample| write!(f, "{counterexample}"))?;
        self.difference.iter().try_for_each(|difference| write!(f, "{difference}"))?;
        self.obstacle.iter().try_for_each(|obstacle| write!(f, "{obstacle}"))?;
        write_titled(f, "code", &self.disassembly)?;
        self.suggested_guard
            .iter()
            .try_for_each(|guard| writeln!(f, "  it is proved if the guard also has: {guard}"))?;
        self.command.iter().try_for_each(|command| writeln!(f, "  again: {command}"))?;
        if self.verdict == Verdict::Proved { Ok(()) } else { writeln!(f) }
    }
}

/// The results of one command. It serializes as the `--json` output.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// In the order of the input.
    pub results: Vec<Entry>,
    /// The functions that only the old program has. Nothing is said of them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only_before: Vec<String>,
    /// Those that only the new one has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only_after: Vec<String>,
}

impl Report {
    pub(crate) fn new(results: Vec<Entry>) -> Report {
        Report { results, ..Report::default() }
    }

    /// The lines that follow the entries.
    pub(crate) fn summary(&self) -> String {
        let lists = [("old", &self.only_before), ("new", &self.only_after)];
        let lists = lists.iter().filter(|it| !it.1.is_empty());
        let lists = lists
            .map(|(side, names)| format!("only in the {side} program: {}\n", names.join(", ")));
        let occurs = |&verdict: &Verdict| verdict == Verdict::Proved || self.count(verdict) > 0;
        let counts = Verdict::ALL.into_iter().filter(occurs);
        let counts: Vec<String> = counts.map(|it| format!("{} {it}", self.count(it))).collect();
        format!(
            "{}{} checked: {}\n",
            String::from_iter(lists),
            self.results.len(),
            counts.join(", ")
        )
    }

    /// How many entries have this verdict.
    pub fn count(&self, verdict: Verdict) -> usize {
        self.results.iter().filter(|entry| entry.verdict == verdict).count()
    }

    /// 0 if everything is proved, 1 if anything is refuted, and 3 otherwise.
    pub fn exit_status(&self) -> u8 {
        match self.count(Verdict::Refuted) {
            0 if self.count(Verdict::Proved) == self.results.len() => 0,
            0 => 3,
            _ => 1,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // What needs attention goes last, where it stays on the screen.
        let of_kind = |proved| {
            self.results.iter().filter(move |it| (it.verdict == Verdict::Proved) == proved)
        };
        of_kind(true).chain(of_kind(false)).try_for_each(|entry| write!(f, "{entry}"))?;
        f.write_str(&self.summary())
    }
}
