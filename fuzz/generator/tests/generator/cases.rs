//! Kernels, IR and mutants.

use rxc::Edition;
use rxc::interp::{Limits, Stop, run_ir};
use rxc::ir::{self, Def, Module, Op};
use rxc::rules::RuleSet;
use rxc::target::Target;
use rxgen::{Case, Cases, Settings};
use std::collections::BTreeSet;

fn module(case: &Case) -> Module {
    if rxgen::is_ir(&case.source) {
        return ir::parse(&case.source).unwrap();
    }
    rxc::lower::lower(&rxc::analyze_as(&case.source, case.edition, case.target.xlen).unwrap())
}

#[test]
fn cases_are_functions_of_the_seed_end_cleanly_and_reach_what_rx_cannot_spell() {
    let (mut operators, mut has_two_ways_into_a_cycle) = (BTreeSet::new(), false);
    for (edition, target) in [(Edition::E2025, Target::RV64IM), (Edition::E2026, Target::RV32IM)] {
        let settings = &Settings::of_command(edition, None, &RuleSet::builtin());
        let cases = Cases { settings, seeds: &[], with_ir: true };
        for seed in 0..400 {
            let case = cases.draw(seed, target);
            assert!(seed > 20 || case == cases.draw(seed, target));
            let mut module = module(&case);
            ir::check(&module).unwrap();
            let stop = run_ir(&module, &case.inputs[0], Limits::default()).stop;
            assert!(matches!(stop, Stop::Exit(_)), "{stop}\n{}", case.source);
            for function in &mut module.functions {
                function.tidy();
                for inst in function.insts() {
                    if let Def::Op(op, _) = function[inst] {
                        operators.insert(op);
                    }
                }
                let cfg = function.cfg();
                has_two_ways_into_a_cycle |= function.blocks.iter_enumerated().any(|(from, it)| {
                    it.end
                        .edges()
                        .iter()
                        .any(|it| it.block < from && !cfg.dominates(it.block, from))
                });
            }
        }
    }
    assert_eq!(operators.len(), Op::ALL.len());
    assert!(has_two_ways_into_a_cycle);
}

#[test]
fn near_misses_alias_write_leave_keep_alive_and_splice() {
    let case = |source: &str| Case {
        source: source.to_owned(),
        edition: Edition::E2025,
        target: Target::RV64IM,
        inputs: vec![b"3".to_vec()],
    };
    let parent = case(
        "fn add(to: &mut i32, from: &mut i32, n: i32) {
            let mut i: i32 = 0;
            while (i < n) { *to += *from; i += 1; }
        }
        fn main() {
            let mut a: i32 = 1; let mut b: i32 = 2;
            add(&mut a, &mut b, getInt());
            printInt(a); exit(0);
        }",
    );
    let seeds = &[case("fn twice(x: i32) -> i32 { x * 2 } fn main() { exit(twice(0)); }")];
    let cases = Cases { settings: &Settings::default(), seeds, with_ir: false };
    let mutants = (0..1500).filter_map(|seed| cases.near_miss(&parent, seed));
    let plain = |it: Case| it.source.replace(['(', ')', ' ', '\n'], "");
    let sources: Vec<String> = mutants.map(plain).collect();
    for part in ["add&muta,&muta", "*from+=1;", "{break;}", "}printlnIntkept", "printlnInttwice_"] {
        assert!(sources.iter().any(|it| it.contains(part)), "{part}");
    }
}
