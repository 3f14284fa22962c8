//! The variants of a program are what they claim to be.

use crate::reference::{assert_agrees, programs, settings};
use rxc::target::Xlen;
use rxgen::{Features, Mistake, Unstructured};

#[test]
fn changing_code_that_did_not_run_keeps_the_answer() {
    let settings = settings(Features::all(), Some(Xlen::X64));
    let mut variants = 0;
    for (program, index) in programs(&settings, 200).zip(0..) {
        let bytes = rxgen::bytes(9, index, &settings);
        if let Some(variant) = program.dead_code_variant(&mut Unstructured::new(&bytes)) {
            assert_ne!(variant, program.source);
            assert_agrees(&variant, &program, settings.xlen);
            variants += 1;
        }
    }
    assert!(variants >= 180, "{variants}");
}

#[test]
fn every_planted_mistake_is_rejected() {
    let settings = settings(Features::all(), Some(Xlen::X64));
    let mut seen = Vec::new();
    for (program, index) in programs(&settings, 200).zip(0..) {
        let bytes = rxgen::bytes(9, index, &settings);
        let bytes = &mut Unstructured::new(&bytes);
        for invalid in [(); 4].map(|()| program.invalid_variant(bytes)) {
            assert!(rxc::syntax::parse(&invalid.source).is_ok(), "{}", invalid.source);
            let accepted = rxc::analyze(&invalid.source, Xlen::X64).is_ok();
            let changed = invalid.source.lines().zip(program.source.lines()).find(|(a, b)| a != b);
            assert!(!accepted, "{} mistake in {changed:?}:\n{}", invalid.mistake, invalid.source);
            seen.push(invalid.mistake);
        }
    }
    assert!([Mistake::Type, Mistake::Name, Mistake::Mutability].iter().all(|it| seen.contains(it)));
}
