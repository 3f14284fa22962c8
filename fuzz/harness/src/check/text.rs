//! Checks of any text, for the fuzz targets of the three parsers. Each panics when it finds a bug.

use crate::trial::{Expect, Trial};
use rxc::Edition;
use rxc::context::Context;
use rxc::interp::{Limits, Stop, run_ir};
use rxc::opt::Pipeline;
use rxc::rules::RuleSet;
use rxc::target::Target;
use rxc::{ir, riscv, syntax};
use serde::{Deserialize, Serialize};

/// Text from a fuzzer often loops for ever.
const TEXT_STEPS: u64 = 20_000;
const EDITIONS: [Edition; 2] = [Edition::E2025, Edition::E2026];

/// What a text is read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Reading {
    Source,
    Ir,
    Rules,
}

impl Reading {
    pub fn check(self, text: &str, rules: &RuleSet) {
        match self {
            Reading::Source => EDITIONS.into_iter().for_each(|edition| source(text, edition)),
            Reading::Ir => ir_text(text, rules),
            Reading::Rules => rule_text(text, rules),
        }
    }

    /// The trials that show whether the text, if it is a program that runs, compiles correctly.
    pub fn trials(self, text: &str) -> Vec<Trial> {
        let trial = |edition| Trial {
            edition,
            steps: TEXT_STEPS,
            ..Trial::new(text.to_owned(), Expect::Unknown, Target::RV64IM)
        };
        if self == Reading::Source { EDITIONS.map(trial).into() } else { Vec::new() }
    }
}

/// Any text as Rx: errors can be shown, and what parses prints and parses again.
fn source(text: &str, edition: Edition) {
    if let Ok(ast) = syntax::parse_as(text, edition) {
        let printed = syntax::print(&ast);
        let again = syntax::parse_as(&printed, edition).expect("printed text parses");
        assert_eq!(printed, syntax::print(&again));
    }
    if let Err(errors) = rxc::analyze_as(text, edition, Target::RV64IM.xlen) {
        assert!(!errors.render("fuzz.rx", text, false).is_empty());
    }
}

/// Any text as IR: a well-formed module prints and parses again, and if it runs to its end, so does
/// its optimized form, with the same answer.
fn ir_text(text: &str, rules: &RuleSet) {
    let Some(mut module) = ir::parse(text).ok().filter(|module| ir::check(module).is_ok()) else {
        return;
    };
    let printed = module.to_string();
    assert_eq!(printed, ir::parse(&printed).expect("printed IR parses").to_string());
    let before = run_ir(&module, b"7 -3 0 12", Limits::with_steps(TEXT_STEPS));
    let context = &mut Context::new(Target::base(module.xlen), rules);
    Pipeline::standard().run_ir(&mut module, context, &mut ()).expect("nothing observes");
    ir::check(&module).expect("optimized IR is well formed");
    if let Stop::Exit(_) = before.stop {
        let after = run_ir(&module, b"7 -3 0 12", Limits::with_steps(100 * TEXT_STEPS));
        assert_eq!((before.output, before.stop), (after.output, after.stop));
    }
}

/// Any text as rules: what parses prints and parses again, and the compiler can apply it. A rule
/// may well be wrong, so only the form of the result is checked.
fn rule_text(text: &str, rules: &RuleSet) {
    const PROGRAM: &str = "fn main() {
        let x: i32 = getInt();
        let y: usize = getInt() as usize;
        printInt(if (x < 0 || y > 9) { x / 4 + (x << 1) * 3 } else { -x % 7 ^ (y >> 2 & 255) as i32 });
        exit(0);
    }";
    if RuleSet::empty().add_file("fuzz.rules", text).is_err() {
        return;
    }
    let mut rules = rules.clone();
    rules.add_file("fuzz.rules", text).expect("it parsed alone");
    for printed in rules.iter().filter(|rule| rule.is_users()).map(ToString::to_string) {
        RuleSet::empty().add_file("printed.rules", &printed).expect("a printed rule parses");
    }
    let program = rxc::analyze(PROGRAM, Target::RV64IM.xlen).expect("the program is valid");
    let context = &mut Context::new(Target::RV64IM, &rules);
    let module = Pipeline::standard().run(&program, context, &mut ()).expect("nothing observes");
    ir::check(&module).expect("rules keep the IR well formed");
    let options = riscv::Options { optimize: true, check_allocation: true };
    match riscv::compile(&module, context, options) {
        Ok(code) => drop(code.elf()),
        Err(error) => assert!(matches!(error, riscv::BackendError::WrongRule(_)), "{error}"),
    }
}
