use super::*;
use crate::trial::Expect;
use rxc::ir;
use rxc::target::Target;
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

#[test]
fn every_target_passes_its_seeds_and_their_neighbours() {
    for (name, mode) in Mode::ALL {
        let target = FuzzTarget::new(mode);
        let changes = if matches!(mode, Mode::Text(_)) { 30 } else { 3 };
        for input in inputs(name, changes).into_iter().chain([Vec::new()]) {
            rxc::limits::with_large_stack(|| target.check(&input)).unwrap();
        }
    }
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
    assert!(FuzzTarget::differential().describe(&[]).contains("fn main()"));
}

#[test]
#[should_panic(expected = "hang in program, or front end")]
fn a_program_with_an_answer_must_end() {
    let endless = "fn main() { while (true) {} exit(0); }".into();
    FuzzTarget::differential().check_trial(&Trial {
        steps: 1000,
        ..Trial::new(endless, Expect::answer("", 0), Target::RV64IM)
    });
}

#[test]
#[should_panic(expected = "wrong-output")]
fn a_wrong_answer_is_a_panic() {
    FuzzTarget::differential().check_trial(&Trial::new(
        "fn main() { exit(1); }".into(),
        Expect::answer("", 0),
        Target::RV64IM,
    ));
}
