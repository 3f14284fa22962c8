//! Each switch has a name and a probe, and really leaves its feature out.

use crate::reference::{analyze, assert_agrees, assert_answer, limits, programs, settings};
use rxc::Edition::E2025;
use rxc::interp::run_tree;
use rxc::target::Xlen;
use rxgen::{Feature, Features, Probe, Settings};

#[test]
fn names_parse_back() {
    assert_eq!(Features::all().to_string().parse::<Features>().unwrap(), Features::all());
    let two: Features = " exit-code, strings ".parse().unwrap();
    assert_eq!(two.iter().collect::<Vec<_>>(), [Feature::Strings, Feature::ExitCode]);
    let message = "floats".parse::<Feature>().unwrap_err().to_string();
    assert!(message.contains("`floats`") && message.contains("traits"), "{message}");
}

#[test]
fn leaving_a_feature_out_leaves_out_what_requires_it() {
    assert_eq!(Features::all().usable(), Features::all());
    let usable = Features::all().without(Feature::Structs).usable();
    assert!(!usable.has(Feature::Traits) && usable.has(Feature::Arrays));
}

#[test]
fn probes_give_their_answers() {
    for probe in Features::all()
        .within(E2025)
        .iter()
        .map(|feature| feature.probe(E2025))
        .chain([Probe::trivial(E2025)])
    {
        for xlen in [Xlen::X32, Xlen::X64] {
            let outcome = run_tree(&analyze(&probe.source, xlen), probe.input.as_bytes(), limits());
            assert_answer(&probe.source, &outcome, probe.output.as_bytes(), probe.exit_code);
        }
    }
}

#[test]
fn programs_are_valid_without_any_one_feature_and_without_all() {
    let base = settings(Features::all(), None);
    let sets = Feature::ALL.iter().map(|&feature| Features::all().without(feature));
    for features in sets.chain([Features::NONE]) {
        for program in programs(&Settings { features, ..base.clone() }, 5) {
            assert!(program.features.iter().all(|feature| features.has(feature)));
            assert_agrees(&program.source, &program, None);
        }
    }
}

/// Text that only a program with the feature has.
const TRACES: &[(Feature, &[&str])] = &[
    (Feature::Unsigned, &["u32"]),
    (Feature::PointerSized, &["isize"]),
    (Feature::Division, &[" / ", " /= ", " %= "]),
    (Feature::Shifts, &["<<", ">>"]),
    (Feature::ShortCircuit, &[" && ", " || "]),
    (Feature::CompoundAssignment, &["+=", "^="]),
    (Feature::LiteralForms, &["0x", "0o"]),
    (Feature::Loops, &["while (", "loop {"]),
    (Feature::Break, &["break", "loop {"]),
    (Feature::Continue, &["continue"]),
    (Feature::Functions, &["fn fun", "fn digest"]),
    (Feature::Return, &["return"]),
    (Feature::ConstFn, &["const fn"]),
    (Feature::Arrays, &["["]),
    (Feature::Structs, &["struct "]),
    (Feature::References, &["&mut ", "(&"]),
    (Feature::Patterns, &["let ref ", "_ = ", "let &"]),
    (Feature::Enums, &["enum "]),
    (Feature::Methods, &["self"]),
    (Feature::TypedSelf, &["self: "]),
    (Feature::Constants, &["const C", "const K"]),
    (Feature::Traits, &["trait "]),
    (Feature::Chars, &["char"]),
    (Feature::Strings, &["String", "(\""]),
    (Feature::StringInput, &["getString"]),
    (Feature::ExitCode, &["exit(sum"]),
];

#[test]
fn a_feature_shows_in_programs_exactly_when_it_is_allowed() {
    let base = settings(Features::all(), None);
    let unrestricted: String = programs(&base, 150).map(|program| program.source).collect();
    for &(feature, traces) in TRACES {
        assert!(traces.iter().all(|trace| unrestricted.contains(trace)), "{feature} is never used");
        let features = Features::all().without(feature);
        for program in programs(&Settings { features, ..base.clone() }, 40) {
            let found = traces.iter().find(|&trace| program.source.contains(trace));
            assert_eq!(found, None, "without {feature}:\n{}", program.source);
        }
    }
}
