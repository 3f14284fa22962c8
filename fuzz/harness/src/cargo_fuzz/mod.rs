//! Targets for `cargo fuzz`: libFuzzer steers the generator and the checks that a campaign runs.

mod libfuzzer;
#[cfg(test)]
mod tests;

use crate::cases::Case;
use crate::check::{Checker, Reading};
use crate::cli::Additions;
use crate::draw::{Aim, fresh_input, mutated_input};
use crate::engines::Activity;
use crate::pool::Setup;
use crate::trial::Trial;
use rxc::opt::Pass;
use rxc::rules::RuleSet;
use rxgen::Settings;
use std::path::PathBuf;
use std::sync::OnceLock;

/// What a target makes of its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Generated(Aim),
    Text(Reading),
}

impl Mode {
    /// With the names of the targets.
    pub const ALL: [(&str, Mode); 6] = [
        ("frontend", Mode::Text(Reading::Source)),
        ("ir_text", Mode::Text(Reading::Ir)),
        ("rule_text", Mode::Text(Reading::Rules)),
        ("differential", Mode::Generated(Aim::Differential)),
        ("passes", Mode::Generated(Aim::Passes)),
        ("regalloc", Mode::Generated(Aim::Regalloc)),
    ];
}

/// What a fuzz target checks. Hand it to [`fuzz_target!`](crate::fuzz_target).
pub struct FuzzTarget {
    mode: Mode,
    additions: Additions,
    seeds: Option<PathBuf>,
    /// Whether to draw as a seeded campaign does, which measures what guidance is worth.
    is_blind: bool,
    prepared: OnceLock<(RuleSet, Settings)>,
}

impl FuzzTarget {
    /// Generated programs on all engines, with the standard pipeline.
    pub fn differential() -> FuzzTarget {
        FuzzTarget::new(Mode::Generated(Aim::Differential))
    }

    /// Generated programs under any order of passes, with the IR checked after each.
    pub fn passes() -> FuzzTarget {
        FuzzTarget::new(Mode::Generated(Aim::Passes))
    }

    /// Larger programs with every variable in a register, under the allocation checker.
    pub fn regalloc() -> FuzzTarget {
        FuzzTarget::new(Mode::Generated(Aim::Regalloc))
    }

    /// Any text as Rx.
    pub fn frontend() -> FuzzTarget {
        FuzzTarget::new(Mode::Text(Reading::Source))
    }

    /// Any text as IR.
    pub fn ir_text() -> FuzzTarget {
        FuzzTarget::new(Mode::Text(Reading::Ir))
    }

    /// Any text as rules.
    pub fn rule_text() -> FuzzTarget {
        FuzzTarget::new(Mode::Text(Reading::Rules))
    }

    fn new(mode: Mode) -> FuzzTarget {
        let additions = Additions { mode: Some(mode), ..Additions::default() };
        let is_blind = std::env::args_os().any(|argument| argument == "--blind");
        FuzzTarget { mode, additions, seeds: None, is_blind, prepared: OnceLock::new() }
    }

    /// Adds passes to the pipeline of every program.
    pub fn with_passes(mut self, passes: &[Pass]) -> FuzzTarget {
        self.additions.passes.extend(passes);
        self
    }

    /// Adds the rules of a file to the compiler's, and plants their left sides in programs.
    pub fn with_rules(mut self, name: &str, text: &str) -> FuzzTarget {
        let text = text.trim_start_matches('\u{feff}');
        self.additions.rules.push((name.into(), text.to_owned()));
        self
    }

    /// Starts from the inputs in `folder` too, with the dictionary `FOLDER.dict` if there is one.
    pub fn with_seeds(self, folder: impl Into<PathBuf>) -> FuzzTarget {
        FuzzTarget { seeds: Some(folder.into()), ..self }
    }

    /// Runs before libFuzzer reads its arguments, and returns only if libFuzzer is to go on.
    #[doc(hidden)]
    pub fn start(&self) {
        if let Some(arguments) = libfuzzer::command_arguments() {
            // libFuzzer's hook ends the process at a panic.
            drop(std::panic::take_hook());
            std::process::exit(crate::cli::main(arguments, &self.additions).into());
        }
        let is_text = matches!(self.mode, Mode::Text(_));
        let flags = if is_text { &[] } else { libfuzzer::FOR_PROGRAMS };
        libfuzzer::restart_with_defaults(flags, self.seeds.as_deref());
        libfuzzer::survive_stack_overflow();
        self.prepared();
    }

    /// Panics if the input shows a bug.
    #[doc(hidden)]
    pub fn check(&self, input: &[u8]) {
        if let (Mode::Text(reading), Ok(text)) = (self.mode, str::from_utf8(input)) {
            reading.check(text, &self.prepared().0);
        }
        self.trials(input).iter().for_each(|trial| self.check_trial(trial));
    }

    /// What `cargo fuzz fmt` prints.
    #[doc(hidden)]
    pub fn describe(&self, input: &[u8]) -> String {
        match (self.mode, &self.trials(input)[..]) {
            (Mode::Generated(_), [trial]) => {
                let input = String::from_utf8_lossy(&trial.input);
                format!("{}// input: {input:?}", Case::from(trial).text())
            }
            _ => String::from_utf8_lossy(input).into_owned(),
        }
    }

    /// Changes the first `size` bytes of `data`, and returns the new size. `None` leaves that to
    /// libFuzzer.
    #[doc(hidden)]
    pub fn mutate(&self, data: &mut [u8], size: usize, most: usize, seed: u32) -> Option<usize> {
        let random = &mut fastrand::Rng::with_seed(seed.into());
        let next = match self.mode {
            Mode::Text(_) => return None,
            Mode::Generated(_) if self.is_blind => fresh_input(random),
            Mode::Generated(_) => mutated_input(&data[..size], random),
        };
        data[..most].get_mut(..next.len())?.copy_from_slice(&next);
        Some(next.len())
    }

    fn prepared(&self) -> &(RuleSet, Settings) {
        self.prepared.get_or_init(|| {
            let setup = Setup { rules: self.additions.rules.clone(), ..Setup::default() };
            let rules = setup.rule_set().unwrap_or_else(|error| libfuzzer::give_up(error));
            let shaped = Settings::default().with_rules(&rules);
            (rules, shaped)
        })
    }

    fn trials(&self, input: &[u8]) -> Vec<Trial> {
        let (shaped, passes) = (&self.prepared().1, &self.additions.passes);
        match self.mode {
            Mode::Generated(aim) if self.is_blind => vec![aim.blind_trial(input, shaped, passes)],
            Mode::Generated(aim) => vec![aim.trial(input, shaped, passes)],
            Mode::Text(reading) => {
                str::from_utf8(input).map_or(Vec::new(), |it| reading.trials(it))
            }
        }
    }

    fn check_trial(&self, trial: &Trial) {
        let extra_passes = &self.additions.passes;
        let checker = Checker { extra_passes, ..Checker::new(&self.prepared().0) };
        let mut activity = Activity::default();
        let checked = checker.check(trial, &mut activity).expect("no outside tool is used");
        activity.rules().for_each(libfuzzer::note_rule);
        if let Some(failure) = checked.verdict.into_failure() {
            panic!("{failure}\n{}", libfuzzer::how_to_reduce());
        }
    }
}

/// Makes this binary a target for `cargo fuzz`, out of a [`FuzzTarget`]. The crate must depend on
/// `libfuzzer-sys` too.
///
/// ```ignore
/// #![no_main]
///
/// rxfuzz::fuzz_target!(rxfuzz::FuzzTarget::passes().with_passes(my_crate::PASSES));
/// ```
///
/// Given `reduce` or `replay`, the binary is that command of `rxfuzz`, with the target's passes and
/// rules: `cargo fuzz run -s none TARGET ARTIFACT -- reduce -o small.rx`.
#[macro_export]
macro_rules! fuzz_target {
    ($target:expr) => {
        #[global_allocator]
        static ALLOCATOR: $crate::MiMalloc = $crate::MiMalloc;

        static TARGET: ::std::sync::LazyLock<$crate::FuzzTarget> =
            ::std::sync::LazyLock::new(|| $target);

        struct Input<'a>(&'a [u8]);

        impl<'a> ::libfuzzer_sys::arbitrary::Arbitrary<'a> for Input<'a> {
            fn arbitrary(
                bytes: &mut ::libfuzzer_sys::arbitrary::Unstructured<'a>,
            ) -> ::libfuzzer_sys::arbitrary::Result<Self> {
                bytes.bytes(bytes.len()).map(Input)
            }
        }

        impl ::std::fmt::Debug for Input<'_> {
            fn fmt(&self, f: &mut ::std::fmt::Formatter) -> ::std::fmt::Result {
                f.write_str(&TARGET.describe(self.0))
            }
        }

        ::libfuzzer_sys::fuzz_target!(init: TARGET.start(), |input: Input| TARGET.check(input.0));

        ::libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            let mutated = TARGET.mutate(data, size, most, seed);
            mutated.unwrap_or_else(|| ::libfuzzer_sys::fuzzer_mutate(data, size, most))
        });
    };
}
