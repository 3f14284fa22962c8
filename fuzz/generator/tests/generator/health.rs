//! Programs are large, mostly run, and leave most operators bare.

use crate::reference::{programs, settings};
use rxc::target::Xlen;
use rxgen::{Features, Program};

fn sample() -> Vec<Program> {
    programs(&settings(Features::all(), Some(Xlen::X64)), 200).collect()
}

#[test]
fn programs_average_two_thousand_tokens() {
    let sample = sample();
    let tokens = |program: &Program| rxc::syntax::tokenize(&program.source).unwrap().len();
    assert!(sample.iter().map(tokens).sum::<usize>() >= 2000 * sample.len());
}

#[test]
fn most_statements_run_but_not_all() {
    let sample = sample();
    let executed: u32 = sample.iter().map(|program| program.executed_statements).sum();
    let all: u32 = sample.iter().map(|program| program.statements).sum();
    assert!((65..95).contains(&(100 * executed / all)), "{executed} of {all}");
}

#[test]
fn most_divisions_have_no_guard() {
    let text: String = sample().into_iter().map(|program| program.source).collect();
    let divisions = text.matches(" / ").count() + text.matches(" /= ").count();
    let guarded = text.matches(" | 1)").count();
    assert!(guarded * 3 < divisions, "{guarded} of {divisions}");
}
