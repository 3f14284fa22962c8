//! Spoils executables until the emulator sees it, to check that none is proved.

use super::{Executable, STEP, witness};
use crate::Verdict;
use crate::validate::{Means, Mutant, Sample, Validator};
use rxkernel::random::Random;
use std::ops::Range;

/// Most changes to code that never runs cannot be seen.
const TRIES_FOR_EACH: usize = 12;
const MOST_INSTRUCTIONS: u64 = 3_000_000;
const NOP: [u8; 4] = 0x13_u32.to_le_bytes();

impl Validator {
    /// Up to `count` wrong mutants of a sample's executable, with the verdict on `main`.
    pub(crate) fn executable_mutants(
        &self,
        sample: &Sample,
        executable: &Executable,
        seed: u64,
        count: usize,
    ) -> Vec<Mutant> {
        let options = rxemu::Options {
            instructions: MOST_INSTRUCTIONS,
            output: 1 << 20,
            ..Default::default()
        };
        let run = |bytes: &[u8]| {
            witness::emulate(sample, bytes, sample.input.as_deref().unwrap_or_default(), options)
        };
        let Some(right @ (_, Ok(_))) = run(&executable.bytes) else { return Vec::new() };
        let functions = &executable.map.functions;
        // The file starts with the page on which the code does.
        let offset = |address: u64| (address - functions[0].code.start / 0x1000 * 0x1000) as usize;
        let code =
            offset(functions[0].code.start)..functions.last().map_or(0, |it| offset(it.code.end));
        let (mut random, mut spoiled) = (Random(seed), executable.clone());
        let mutant = |_| {
            spoiled.bytes.clone_from(&executable.bytes);
            let change = spoil(&mut spoiled.bytes, &code, &mut random);
            (run(&spoiled.bytes).as_ref() != Some(&right)).then_some(())?;
            let main = self
                .backend(sample, &spoiled, Means::Proofs)
                .into_iter()
                .find(|it| it.name == "main")?;
            let bug = (main.verdict == Verdict::Proved).then_some("the verdict is wrong");
            Some(Mutant {
                name: sample.name.clone(),
                pass: STEP,
                change,
                verdict: main.verdict,
                bug,
                modules: None,
            })
        };
        (0..count * TRIES_FOR_EACH).filter_map(mutant).take(count).collect()
    }
}

/// `code` is that of the module's functions.
fn spoil(bytes: &mut [u8], code: &Range<usize>, random: &mut Random) -> &'static str {
    let [at, other] = [(); 2].map(|()| code.start + random.below(code.len() / 4) * 4);
    let (anywhere, bit) = (random.below(bytes.len()), random.below(32));
    match random.below(10) {
        0 => {
            bytes[anywhere] ^= 1 << (bit % 8);
            "a bit of the file is flipped"
        }
        1 => {
            bytes[anywhere % code.start] ^= 1 << (bit % 8);
            "a bit of the headers is flipped"
        }
        2 => {
            bytes[at..at + 4].copy_from_slice(&NOP);
            "an instruction is dropped"
        }
        3 => {
            bytes[at..at + 8].rotate_left(4);
            "two instructions change places"
        }
        4 => {
            bytes.copy_within(other..other + 4, at);
            "an instruction is replaced by another"
        }
        _ => {
            bytes[at + bit / 8] ^= 1 << (bit % 8);
            "a bit of a function is flipped"
        }
    }
}
