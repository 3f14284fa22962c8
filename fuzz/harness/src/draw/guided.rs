//! From a guided fuzzer's input to a trial, and from one input to the next.
//!
//! An input is lines of any bytes. The first has the settings: the ISA, the edition, and for a
//! drawn pipeline one byte for each pass. The second is the gene of the program's frame, and each
//! further one is the gene of a block. So no change to a line shifts the meaning of another.

use super::trial_of;
use crate::trial::{Engine, Trial};
use fastrand::Rng;
use rxc::Edition;
use rxc::opt::{PASSES, Pass, Pipeline};
use rxc::target::Target;
use rxgen::{GENE_BYTES, Program, Settings};
use serde::{Deserialize, Serialize};

const MOST_BLOCKS: usize = 16;
const MOST_PASSES: usize = 24;
/// A new frame is the best way to new code at first, and stays a good one.
const FRESH_PERCENT: u32 = 40;
/// The blocks that a mutation changes a little. It draws the others anew, within the same frame.
const KEPT_PERCENT: u32 = 25;
/// The position of the first block's line.
const BLOCKS: usize = 2;

/// What the programs of a target are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Aim {
    /// All engines, with the standard pipeline.
    Differential,
    /// Any order of passes, with the IR checked after each.
    Passes,
    /// Large functions with every variable in a register.
    Regalloc,
}

impl Aim {
    /// `shaped` holds the shapes from the rules.
    pub fn trial(self, input: &[u8], shaped: &Settings, extra_passes: &[Pass]) -> Trial {
        let lines: Vec<&[u8]> = lines(input).collect();
        // The tokens of one block.
        let size = if self == Aim::Regalloc { 1000 } else { 600 };
        // In a short input, the last line stands for those that are missing.
        let from = |position: usize| &lines[position.min(lines.len() - 1)..];
        self.trial_with(lines[0], &Settings { size, ..shaped.clone() }, extra_passes, |settings| {
            rxgen::generate_from_genes(from(1)[0], from(BLOCKS), settings)
        })
    }

    /// The same check, on the program that a seeded campaign would draw.
    pub fn blind_trial(self, input: &[u8], shaped: &Settings, extra_passes: &[Pass]) -> Trial {
        let seed = input.iter().fold(0, |seed: u64, &byte| seed.rotate_left(7) ^ u64::from(byte));
        let first = lines(input).next().unwrap_or_default();
        self.trial_with(first, shaped, extra_passes, |it| rxgen::generate_seeded(seed, 0, it))
    }

    fn trial_with(
        self,
        first_line: &[u8],
        settings: &Settings,
        extra_passes: &[Pass],
        generate: impl FnOnce(&Settings) -> Program,
    ) -> Trial {
        let byte = |position| usize::from(first_line.get(position).copied().unwrap_or(0));
        let targets: Vec<Target> = Target::all().collect();
        let target = targets[byte(0) % targets.len()];
        let edition = if byte(1) % 4 == 3 { Edition::E2026 } else { Edition::E2025 };
        let program = generate(&Settings { edition, xlen: Some(target.xlen), ..settings.clone() });
        let passes = match self {
            Aim::Differential => None,
            Aim::Passes => Some(pipeline(first_line.get(2..).unwrap_or_default(), extra_passes)),
            Aim::Regalloc => {
                let own = ["inline", "sroa", "mem2reg", "gvn", "licm"].into_iter();
                Some(own.chain(extra_passes.iter().map(|it| it.name)).map(String::from).collect())
            }
        };
        let engines = match self {
            Aim::Differential => Engine::OWN.into(),
            _ => Engine::OptimizedNative.with_prerequisites(),
        };
        Trial { passes, engines, thorough: self == Aim::Passes, ..trial_of(&program, target) }
    }
}

/// The first byte cuts the standard pipeline short, and the next ones place a caller's passes.
/// Each other byte adds a pass.
fn pipeline(bytes: &[u8], extra: &[Pass]) -> Vec<String> {
    let mut numbers = bytes.iter().map(|&byte| usize::from(byte));
    let standard = Pipeline::standard();
    // Short starts are the commoner, since the rest is then given code that is still raw.
    let start = (numbers.next().unwrap_or(255).pow(3) * standard.passes().len()) >> 24;
    let places: Vec<usize> = extra.iter().map(|_| numbers.next().unwrap_or(255)).collect();
    let mut passes = standard.passes()[..start].to_vec();
    passes.extend(numbers.take(MOST_PASSES).map(|number| PASSES[number % PASSES.len()]));
    for (&pass, place) in extra.iter().zip(places) {
        passes.insert((place * (passes.len() + 1)) >> 8, pass);
    }
    passes.iter().map(|pass| pass.name.to_owned()).collect()
}

fn lines(input: &[u8]) -> impl Iterator<Item = &[u8]> {
    input.split(|&byte| byte == b'\n').take(BLOCKS + MOST_BLOCKS)
}

/// Any but the end of a line.
fn any_byte(random: &mut Rng) -> u8 {
    (b'\n' + 1).wrapping_add(random.u8(..255))
}

fn any_line(random: &mut Rng) -> Vec<u8> {
    (0..GENE_BYTES).map(|_| any_byte(random)).collect()
}

/// An input that owes nothing to another.
pub(crate) fn fresh_input(random: &mut Rng) -> Vec<u8> {
    let count = BLOCKS + random.usize(2..=6);
    (0..count).map(|_| any_line(random)).collect::<Vec<_>>().join(&b'\n')
}

/// A neighbour of `input`, or at times a fresh one.
pub(crate) fn mutated_input(input: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut lines: Vec<Vec<u8>> = lines(input).map(Vec::from).collect();
    if lines.len() <= BLOCKS || random.u32(..100) < FRESH_PERCENT {
        return fresh_input(random);
    }
    let redraw = |line: &mut Vec<u8>, most: u32, random: &mut Rng| {
        line.resize(line.len().max(GENE_BYTES), 0);
        for _ in 0..random.u32(1..=most) {
            line[random.usize(2..GENE_BYTES)] = any_byte(random);
        }
    };
    redraw(&mut lines[0], 3, random);
    if random.u32(..4) == 0 {
        lines[0][0] = any_byte(random);
    }
    if random.u32(..100) < 30 {
        redraw(&mut lines[1], 4, random);
    }
    // Every run pays for the whole program, so no block runs again as it is.
    for block in &mut lines[BLOCKS..] {
        if random.u32(..100) < KEPT_PERCENT {
            redraw(block, 4, random);
        } else {
            *block = any_line(random);
        }
    }
    lines.join(&b'\n')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mutation_starts_from_nothing_and_stays_within_what_libfuzzer_allows() {
        let (mut random, mut input) = (Rng::with_seed(1), Vec::new());
        for _ in 0..2000 {
            input = mutated_input(&input, &mut random);
            assert!(lines(&input).count() > BLOCKS && input.len() < 4096);
        }
    }

    #[test]
    fn a_byte_added_to_a_line_leaves_the_blocks_before_and_after_it_alone() {
        let mut random = Rng::with_seed(2);
        let mut lines: Vec<Vec<u8>> = (0..BLOCKS + 8).map(|_| any_line(&mut random)).collect();
        let source = |lines: &[Vec<u8>]| {
            Aim::Differential.trial(&lines.join(&b'\n'), &Settings::default(), &[]).source
        };
        let before = source(&lines);
        lines[BLOCKS + 1].insert(0, 7);
        let ratio = similar::TextDiff::from_lines(&before, &source(&lines)).ratio();
        assert!((0.7..1.0).contains(&ratio), "{ratio}");
    }
}
