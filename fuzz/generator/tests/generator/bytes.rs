//! Any bytes give a valid program, and the same bytes give the same one.

use crate::reference::{assert_agrees, settings};
use rxc::target::Xlen;
use rxgen::{Features, Settings, Unstructured, generate, generate_seeded};

fn check(bytes: &[u8], settings: &Settings) {
    let program = generate(&mut Unstructured::new(bytes), settings);
    assert_agrees(&program.source, &program, settings.xlen);
}

#[test]
fn a_program_is_finished_wherever_the_bytes_run_out() {
    let settings = settings(Features::all(), Some(Xlen::X64));
    for length in 0..400 {
        check(&rxgen::bytes(2, length, &settings)[..length as usize * 7], &settings);
    }
}

#[test]
fn repetitive_bytes_give_valid_programs_of_bounded_size() {
    let settings = settings(Features::all(), Some(Xlen::X32));
    for byte in 0..=255u8 {
        for pattern in [vec![byte], vec![byte, 0, !byte]] {
            let bytes = pattern.repeat(20_000);
            let program = generate(&mut Unstructured::new(&bytes), &settings);
            assert!(program.source.len() < 1 << 20, "{pattern:?}");
            assert_agrees(&program.source, &program, settings.xlen);
        }
    }
}

#[test]
fn a_program_depends_on_its_seed_and_index_alone() {
    let (used, fresh) = (settings(Features::all(), None), settings(Features::all(), None));
    let earlier: Vec<String> =
        (0..30).map(|index| generate_seeded(3, index, &used).source).collect();
    assert_eq!(earlier[29], generate_seeded(3, 29, &fresh).source);
    assert_ne!(earlier[29], earlier[28]);
    assert_ne!(earlier[29], generate_seeded(4, 29, &fresh).source);
}

#[test]
fn the_size_setting_is_followed() {
    for size in [300, 2400, 12_000] {
        let features = Features::all().without(rxgen::Feature::Stress);
        let settings = Settings { size, ..settings(features, None) };
        let tokens = |index| {
            rxc::syntax::tokenize(&generate_seeded(5, index, &settings).source).unwrap().len()
        };
        let mean = (0..30).map(tokens).sum::<usize>() as u32 / 30;
        assert!((size * 3 / 4..size * 5 / 4 + 500).contains(&mean), "{mean} tokens for {size}");
    }
}

/// A frame and four blocks.
fn genes(index: u64, settings: &Settings) -> Vec<u8> {
    rxgen::bytes(6, index, settings)[..5 * rxgen::GENE_BYTES].to_vec()
}

fn of_genes(bytes: &[u8], settings: &Settings) -> rxgen::Program {
    let genes: Vec<&[u8]> = bytes.chunks(rxgen::GENE_BYTES).collect();
    rxgen::generate_from_genes(genes[0], &genes[1..], settings)
}

#[test]
fn any_genes_give_a_valid_program() {
    for (index, edition) in (0..400).zip([rxc::Edition::E2025, rxc::Edition::E2026].repeat(200)) {
        let settings =
            Settings { edition, size: 200, ..settings(Features::all(), Some(Xlen::X64)) };
        let program = of_genes(&genes(index, &settings), &settings);
        let tree = rxc::analyze_as(&program.source, edition, Xlen::X64).unwrap();
        let run = rxc::interp::run_tree(&tree, &program.input, Default::default());
        assert_eq!(
            (run.output, run.stop),
            (program.output, rxc::interp::Stop::Exit(program.exit_code))
        );
    }
}

#[test]
fn one_changed_byte_of_a_gene_keeps_most_lines() {
    let settings = Settings { size: 200, ..settings(Features::all(), None) };
    let kept_percent = |index: u64| {
        let mut bytes = genes(index, &settings);
        let before = of_genes(&bytes, &settings).source;
        bytes[index as usize % (5 * rxgen::GENE_BYTES)] ^= 0x55;
        let after = of_genes(&bytes, &settings).source;
        let kept = before.lines().filter(|&line| after.lines().any(|other| other == line));
        (before != after).then(|| 100 * kept.count() / before.lines().count())
    };
    let mut kept: Vec<usize> = (0..180).filter_map(kept_percent).collect();
    kept.sort();
    assert!(kept.len() > 90 && kept[kept.len() / 2] >= 80, "{kept:?}");
}
