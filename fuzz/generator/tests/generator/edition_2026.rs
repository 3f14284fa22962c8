//! Programs of edition 2026 are portable, run as predicted, and use all that the edition adds.

use crate::reference::{assert_answer, limits, programs, settings};
use rxc::Edition::E2026;
use rxc::interp::{run_ir, run_tree};
use rxc::target::Xlen;
use rxgen::{Feature, Features, Probe, Settings, Unstructured};

fn of_2026(features: Features, xlen: Option<Xlen>) -> Settings {
    Settings { edition: E2026, ..settings(features, xlen) }
}

fn assert_runs(source: &str, input: &[u8], output: &[u8], xlen: Xlen) {
    let tree =
        rxc::syntax::parse_as(source, E2026).and_then(|ast| rxc::sema::check_portable(&ast, xlen));
    let tree =
        tree.unwrap_or_else(|errors| panic!("{source}\n{}", errors.render("a.rx", source, false)));
    for outcome in
        [run_tree(&tree, input, limits()), run_ir(&rxc::lower::lower(&tree), input, limits())]
    {
        assert_answer(source, &outcome, output, 0);
    }
}

#[test]
fn programs_and_their_variants_run_as_predicted() {
    for xlen in [Xlen::X32, Xlen::X64] {
        let settings = of_2026(Features::all(), Some(xlen));
        for (program, index) in programs(&settings, 150).zip(0..) {
            let bytes = rxgen::bytes(9, index, &settings);
            let variant = program.dead_code_variant(&mut Unstructured::new(&bytes));
            for source in variant.iter().chain([&program.source]) {
                assert_runs(source, &program.input, &program.output, xlen);
            }
        }
    }
}

#[test]
fn programs_are_valid_without_any_one_feature() {
    let (all, base) = (Features::all().within(E2026), of_2026(Features::all(), None));
    for features in all.iter().map(|feature| all.without(feature)).chain([Features::NONE]) {
        for program in programs(&Settings { features, ..base.clone() }, 3) {
            assert_runs(&program.source, &program.input, &program.output, Xlen::X32);
        }
    }
}

#[test]
fn probes_give_their_answers() {
    let probes = Features::all().within(E2026).iter().map(|feature| feature.probe(E2026));
    for Probe { source, input, output, .. } in probes.chain([Probe::trivial(E2026)]) {
        assert_runs(&source, input.as_bytes(), output.as_bytes(), Xlen::X32);
    }
}

#[test]
fn what_the_edition_adds_shows_exactly_when_it_is_allowed() {
    let text =
        |features| programs(&of_2026(features, None), 80).map(|it| it.source).collect::<String>();
    let unrestricted = text(Features::all());
    for (feature, traces) in [
        (Feature::Vectors, &["Vec<Vec<", "Vec<Box<", ".remove(", ".is_empty()"][..]),
        (Feature::Boxes, &["Box<Box<", "Box<Vec<", ">::clone(&*"]),
        (Feature::DerivedEquality, &["PartialEq"]),
        (Feature::Inference, &["let v4 = "]),
    ] {
        let restricted = text(Features::all().without(feature));
        for trace in traces {
            assert!(unrestricted.contains(trace), "no `{trace}`");
        }
        assert!(!restricted.contains(traces[0]), "`{}` without {feature}", traces[0]);
    }
}
