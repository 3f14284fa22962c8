//! Generated programs compile, and both interpreters give the answer that the generator predicts.

use rxc::interp::{Limits, Outcome, Stop, run_ir, run_tree};
use rxc::rules::RuleSet;
use rxc::target::Xlen;
use rxgen::{Features, Program, Settings};

const BOTH_WIDTHS: [Xlen; 2] = [Xlen::X32, Xlen::X64];

pub fn from_environment(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

pub fn settings(features: Features, xlen: Option<Xlen>) -> Settings {
    Settings { features, xlen, ..Settings::default() }.with_rules(&RuleSet::builtin())
}

/// The first programs of a campaign.
pub fn programs(settings: &Settings, count: u64) -> impl Iterator<Item = Program> {
    let seed = from_environment("RXGEN_SEED", 1);
    let count = count * from_environment("RXGEN_SCALE", 1);
    (0..count).map(move |index| rxgen::generate_seeded(seed, index, settings))
}

pub fn analyze(source: &str, xlen: Xlen) -> rxc::tree::Program {
    let rejected = |errors: rxc::diagnostic::Diagnostics| {
        panic!("{source}\n{}", errors.render("generated.rx", source, false))
    };
    rxc::analyze(source, xlen).unwrap_or_else(rejected)
}

pub fn limits() -> Limits {
    Limits::with_steps(50_000_000)
}

pub fn assert_answer(source: &str, outcome: &Outcome, output: &[u8], exit_code: u8) {
    assert_eq!(outcome.stop, Stop::Exit(exit_code), "{source}");
    assert!(outcome.output == output, "the output differs:\n{source}");
}

/// Checks that `source` gives the answer of `program` at each width that `xlen` allows.
pub fn assert_agrees(source: &str, program: &Program, xlen: Option<Xlen>) {
    for width in BOTH_WIDTHS.into_iter().filter(|&width| xlen.is_none_or(|xlen| xlen == width)) {
        let tree = analyze(source, width);
        let by_tree = run_tree(&tree, &program.input, limits());
        let by_ir = run_ir(&rxc::lower::lower(&tree), &program.input, limits());
        for outcome in [by_tree, by_ir] {
            assert_answer(source, &outcome, &program.output, program.exit_code);
        }
    }
}

fn check_campaign(xlen: Option<Xlen>) {
    for program in programs(&settings(Features::all(), xlen), 300) {
        assert_agrees(&program.source, &program, xlen);
    }
}

#[test]
fn portable_programs_give_one_answer_at_both_widths() {
    check_campaign(None);
}

#[test]
fn programs_for_32_bits_run_as_predicted() {
    check_campaign(Some(Xlen::X32));
}

#[test]
fn programs_for_64_bits_run_as_predicted() {
    check_campaign(Some(Xlen::X64));
}

#[test]
fn programs_for_64_bits_depend_on_the_upper_half() {
    let differs = |program: &Program| {
        let narrow = rxc::analyze(&program.source, Xlen::X32);
        !narrow.is_ok_and(|tree| run_tree(&tree, &program.input, limits()).output == program.output)
    };
    let settings = settings(Features::all(), Some(Xlen::X64));
    assert!(programs(&settings, 40).filter(differs).count() >= 20);
}

#[test]
fn the_answer_depends_on_the_input() {
    let differs = |program: &Program| {
        let other = String::from_utf8_lossy(&program.input).replace('1', "0");
        let limits = Limits::with_steps(1_000_000);
        run_tree(&analyze(&program.source, Xlen::X64), other.as_bytes(), limits).output
            != program.output
    };
    assert!(programs(&settings(Features::all(), None), 40).filter(differs).count() >= 30);
}
