//! Ways to make and run small programs.

use rxc::context::Context;
use rxc::interp::{Limits, Outcome, Stop, run_ir, run_tree};
use rxc::rules::RuleSet;
use rxc::target::{Target, Xlen};
use rxc::tree::Program;

/// A program whose `main` has this body, followed by `exit(0)`. Items may stand in the body.
pub fn in_main(body: &str) -> String {
    format!("fn main() {{\n{body}\nexit(0);\n}}\n")
}

pub fn analyzed(source: &str, xlen: Xlen) -> Program {
    rxc::analyze(source, xlen)
        .unwrap_or_else(|errors| panic!("{}", errors.render("test.rx", source, false)))
}

/// The program after both tree passes, and the fuel that they spent.
pub fn after_tree_passes(mut program: Program, rules: &RuleSet, fuel: u64) -> (Program, usize) {
    let mut context = Context::new(Target::base(program.types.xlen), rules).with_fuel(fuel);
    rxc::tree::fold(&mut program, &mut context);
    rxc::tree::simplify(&mut program, &mut context);
    (program, context.steps().len())
}

fn answer(outcome: Outcome) -> (String, Stop) {
    (String::from_utf8(outcome.output).unwrap(), outcome.stop)
}

/// The words that a program prints, on which both interpreters must agree, with and without the
/// tree passes.
pub fn agreed_output(source: &str, input: &str, xlen: Xlen) -> String {
    let program = analyzed(source, xlen);
    let truth = answer(run_tree(&program, input.as_bytes(), Limits::default()));
    assert_eq!(truth.1, Stop::Exit(0), "{source}");
    for program in [after_tree_passes(program.clone(), &RuleSet::builtin(), u64::MAX).0, program] {
        let module = rxc::lower::lower(&program);
        rxc::ir::check(&module).unwrap_or_else(|error| panic!("{error}\n{source}"));
        assert_eq!(answer(run_ir(&module, input.as_bytes(), Limits::default())), truth, "{source}");
        assert_eq!(
            answer(run_tree(&program, input.as_bytes(), Limits::default())),
            truth,
            "{source}"
        );
    }
    truth.0.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A seeded source of choices.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    pub fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }
}
