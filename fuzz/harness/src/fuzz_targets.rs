//! The logic of the cargo-fuzz targets. Each function panics when it finds a bug.
//!
//! libFuzzer steers the same generator and the same checks that a seeded campaign runs.

use crate::cases::Case;
use crate::check::Checker;
use crate::draw::{draw_passes, trial_of};
use crate::engines::Activity;
use crate::trial::{Engine, Expect, Trial};
use arbitrary::{Arbitrary, Unstructured};
use rxc::Edition;
use rxc::context::Context;
use rxc::interp::{Limits, Stop, run_ir};
use rxc::limits::with_large_stack;
use rxc::opt::Pipeline;
use rxc::rules::RuleSet;
use rxc::target::Target;
use rxc::{ir, riscv, syntax};
use rxgen::Settings;
use std::fmt;
use std::sync::LazyLock;

// libFuzzer calls a bare function, so what is costly to prepare can only be kept here.
static RULES: LazyLock<RuleSet> = LazyLock::new(RuleSet::builtin);
static SETTINGS: LazyLock<Settings> = LazyLock::new(|| Settings::default().with_rules(&RULES));

/// Text from a fuzzer often loops for ever.
const TEXT_STEPS: u64 = 20_000;

/// The input of a target that generates programs. Its `Debug` form, which `cargo fuzz fmt` prints,
/// is the Rx source. `MODE` is one of [`DIFFERENTIAL`], [`PASSES`] and [`REGALLOC`].
pub struct Generated<const MODE: u8>(Trial);

/// All engines, with the standard pipeline.
pub const DIFFERENTIAL: u8 = 0;
/// The bytes choose the passes and their order, and the IR is checked after each.
pub const PASSES: u8 = 1;
/// Large functions with every variable in a register, under the allocation checker.
pub const REGALLOC: u8 = 2;

/// The generator's bytes for a fuzzer's input: its first four pick a random stream, and the rest
/// flip bits of that. libFuzzer lengthens inputs slowly, and would otherwise spend minutes on
/// programs that end before their first statement.
fn spread(input: &[u8], settings: &Settings) -> Vec<u8> {
    let (seed, flips) = input.split_at(input.len().min(4));
    let seed = seed.iter().fold(0, |seed, &byte| seed << 8 | u64::from(byte));
    let mut bytes = rxgen::bytes(seed, 0, settings);
    bytes.iter_mut().zip(flips).for_each(|(byte, flip)| *byte ^= flip);
    bytes
}

fn decode(mode: u8, input: &[u8]) -> Trial {
    // Coverage tells more about a small program, and more of them fit in a second.
    let size = if mode == REGALLOC { 2400 } else { 800 };
    // The fourth byte is the last of those that pick the stream.
    let edition = if input.get(3).is_some_and(|byte| byte % 4 == 3) {
        Edition::E2026
    } else {
        Edition::E2025
    };
    let settings = Settings { edition, size, ..SETTINGS.clone() };
    let bytes = spread(input, &settings);
    let bytes = &mut Unstructured::new(&bytes);
    let targets: Vec<Target> = Target::all().collect();
    let target = *bytes.choose(&targets).unwrap_or(&Target::RV64IM);
    let passes = match mode {
        PASSES => Some(draw_passes(bytes, &[])),
        REGALLOC => Some(["inline", "sroa", "mem2reg", "gvn", "licm"].map(String::from).into()),
        _ => None,
    };
    let program = rxgen::generate(bytes, &Settings { xlen: Some(target.xlen), ..settings });
    let engines = match mode {
        DIFFERENTIAL => Engine::OWN.into(),
        _ => Engine::OptimizedNative.with_prerequisites(),
    };
    Trial { passes, engines, thorough: mode == PASSES, ..trial_of(&program, target) }
}

impl<'a, const MODE: u8> Arbitrary<'a> for Generated<MODE> {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Generated(decode(MODE, bytes.bytes(bytes.len())?)))
    }
}

impl<const MODE: u8> fmt::Debug for Generated<MODE> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let input = String::from_utf8_lossy(&self.0.input);
        write!(f, "{}// input: {input:?}", Case::from(&self.0).text())
    }
}

impl<const MODE: u8> Generated<MODE> {
    /// Compares the engines on the program.
    pub fn check(&self) {
        check(&self.0);
    }
}

/// What an artifact stands for, under each target that it may have come from.
pub(crate) fn trials_of_artifact(bytes: &[u8]) -> Vec<Trial> {
    let generated = [DIFFERENTIAL, PASSES, REGALLOC].map(|mode| decode(mode, bytes));
    let text = std::str::from_utf8(bytes)
        .into_iter()
        .flat_map(|text| EDITIONS.map(|edition| trial_of_text(text, edition)));
    text.chain(generated).collect()
}

const EDITIONS: [Edition; 2] = [Edition::E2025, Edition::E2026];

fn trial_of_text(source: &str, edition: Edition) -> Trial {
    Trial {
        edition,
        steps: TEXT_STEPS,
        ..Trial::new(source.to_owned(), Expect::Unknown, Target::RV64IM)
    }
}

fn check(trial: &Trial) {
    let checked = Checker::new(&RULES).check(trial, &mut Activity::default());
    if let Some(failure) = checked.expect("no outside tool is used").verdict.into_failure() {
        panic!("{failure}");
    }
}

/// Any text: errors can be shown, what parses prints and parses again, and what runs compiles
/// correctly.
pub fn frontend(source: &str) {
    let work = |edition| {
        if let Ok(ast) = syntax::parse_as(source, edition) {
            let printed = syntax::print(&ast);
            let again = syntax::parse_as(&printed, edition).expect("printed text parses");
            assert_eq!(printed, syntax::print(&again));
        }
        match rxc::analyze_as(source, edition, Target::RV64IM.xlen) {
            Ok(_) => check(&trial_of_text(source, edition)),
            Err(errors) => assert!(!errors.render("fuzz.rx", source, false).is_empty()),
        }
    };
    with_large_stack(|| EDITIONS.map(work)).expect("a thread can be started");
}

/// Any text as IR: a well-formed module prints and parses again, and if it runs to its end, so does
/// its optimized form, with the same answer.
pub fn ir_text(text: &str) {
    let Some(mut module) = ir::parse(text).ok().filter(|module| ir::check(module).is_ok()) else {
        return;
    };
    let printed = module.to_string();
    assert_eq!(printed, ir::parse(&printed).expect("printed IR parses").to_string());
    let before = run_ir(&module, b"7 -3 0 12", Limits::with_steps(TEXT_STEPS));
    let context = &mut Context::new(Target::base(module.xlen), &RULES);
    Pipeline::standard().run_ir(&mut module, context, &mut ()).expect("nothing observes");
    ir::check(&module).expect("optimized IR is well formed");
    if let Stop::Exit(_) = before.stop {
        let after = run_ir(&module, b"7 -3 0 12", Limits::with_steps(100 * TEXT_STEPS));
        assert_eq!((before.output, before.stop), (after.output, after.stop));
    }
}

/// Any text as rules: what parses prints and parses again, and the compiler can apply it. A rule
/// may well be wrong, so only the form of the result is checked.
pub fn rule_text(text: &str) {
    const PROGRAM: &str = "fn main() {
        let x: i32 = getInt();
        let y: usize = getInt() as usize;
        printInt(if (x < 0 || y > 9) { x / 4 + (x << 1) * 3 } else { -x % 7 ^ (y >> 2 & 255) as i32 });
        exit(0);
    }";
    if RuleSet::empty().add_file("fuzz.rules", text).is_err() {
        return;
    }
    let mut rules = RULES.clone();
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

#[cfg(test)]
mod tests {
    use super::*;
    use std::path::Path;

    fn seeds(target: &str) -> Vec<Vec<u8>> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../corpus/seeds").join(target);
        let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let seeds: Vec<_> = files.map(|path| std::fs::read(path).unwrap()).collect();
        assert!(!seeds.is_empty(), "{target} has no seeds");
        seeds
    }

    /// The seeds, each also with a few bytes changed.
    fn inputs(target: &str, changes: usize) -> Vec<Vec<u8>> {
        let (mut random, mut inputs) = (fastrand::Rng::with_seed(1), seeds(target));
        for seed in inputs.clone() {
            for _ in 0..changes {
                let mut input = seed.clone();
                input[random.usize(..seed.len())] = seed[random.usize(..seed.len())];
                inputs.push(input);
            }
        }
        inputs
    }

    fn smoke_generated<const MODE: u8>(target: &str) {
        for input in inputs(target, 3).into_iter().chain([Vec::new()]) {
            let program = Generated::<MODE>::arbitrary(&mut Unstructured::new(&input)).unwrap();
            assert!(format!("{program:?}").contains("fn main()"));
            with_large_stack(|| program.check()).unwrap();
        }
    }

    fn smoke_text(target: &str, run: fn(&str)) {
        inputs(target, 30).iter().filter_map(|input| std::str::from_utf8(input).ok()).for_each(run);
    }

    #[test]
    fn differential_passes_its_seeds() {
        smoke_generated::<DIFFERENTIAL>("differential");
    }

    #[test]
    fn passes_passes_its_seeds() {
        smoke_generated::<PASSES>("passes");
    }

    #[test]
    fn regalloc_passes_its_seeds() {
        smoke_generated::<REGALLOC>("regalloc");
    }

    #[test]
    fn frontend_passes_its_seeds() {
        smoke_text("frontend", frontend);
    }

    #[test]
    fn ir_text_passes_its_seeds() {
        smoke_text("ir_text", ir_text);
    }

    #[test]
    fn rule_text_passes_its_seeds() {
        smoke_text("rule_text", rule_text);
    }

    #[test]
    fn the_text_seeds_get_past_their_parsers() {
        let texts = |target| seeds(target).into_iter().map(|it| String::from_utf8(it).unwrap());
        for source in texts("frontend") {
            assert!(rxc::analyze(&source, Target::RV64IM.xlen).is_ok(), "{source}");
        }
        texts("ir_text").for_each(|text| ir::check(&ir::parse(&text).unwrap()).unwrap());
        texts("rule_text").for_each(|text| RuleSet::empty().add_file("seed", &text).unwrap());
    }

    #[test]
    fn the_shortest_input_is_a_whole_program() {
        assert!(decode(DIFFERENTIAL, &[]).source.lines().count() > 20);
    }

    #[test]
    #[should_panic(expected = "hang in program, or front end")]
    fn a_program_with_an_answer_must_end() {
        let endless = "fn main() { while (true) {} exit(0); }".into();
        check(&Trial { steps: 1000, ..Trial::new(endless, Expect::answer("", 0), Target::RV64IM) });
    }

    #[test]
    #[should_panic(expected = "wrong-output")]
    fn a_wrong_answer_is_a_panic() {
        check(&Trial::new("fn main() { exit(1); }".into(), Expect::answer("", 0), Target::RV64IM));
    }
}
