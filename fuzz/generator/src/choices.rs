//! Decisions, drawn from a stream of bytes or from a gene.

use crate::genome::Gene;
use arbitrary::Unstructured;

pub(crate) struct Choices<'a> {
    /// Once these run out, each decision takes its first option.
    bytes: Unstructured<'a>,
    /// If there is one, it decides in their place, and never runs out.
    site: Option<Site>,
}

/// The decisions of one statement, expression or number of a gene. Each site has a random sequence
/// of its own, so however many decisions it takes, those of its neighbours stay as they are.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    gene: Gene,
    random: SplitMix,
}

impl<'a> Choices<'a> {
    pub fn of(bytes: &'a [u8]) -> Choices<'a> {
        Choices::take(&mut Unstructured::new(bytes))
    }

    pub fn of_gene(gene: Gene) -> Choices<'a> {
        let site = Site { gene, random: SplitMix(gene.seed.into()) };
        Choices { site: Some(site), ..Choices::of(&[]) }
    }

    /// Decisions that never run out.
    pub fn seeded(seed: u64) -> Choices<'a> {
        let site = Site { gene: Gene::default(), random: SplitMix(scramble(seed)) };
        Choices { site: Some(site), ..Choices::of(&[]) }
    }

    /// Takes over `bytes`. [`Choices::give_back`] returns what is left.
    pub fn take(bytes: &mut Unstructured<'a>) -> Choices<'a> {
        Choices { bytes: std::mem::replace(bytes, Unstructured::new(&[])), site: None }
    }

    pub fn give_back(self, bytes: &mut Unstructured<'a>) {
        *bytes = self.bytes;
    }

    /// Starts a site within the current one, which it returns for [`Choices::leave`].
    pub fn enter(&mut self) -> Option<Site> {
        let site = self.site.as_mut()?;
        let (key, outer) = (site.random.next(), *site);
        let salt = site.gene.salts[key as usize % site.gene.salts.len()];
        site.random = SplitMix(key ^ u64::from(salt));
        Some(outer)
    }

    pub fn leave(&mut self, outer: Option<Site>) {
        self.site = outer;
    }

    pub fn are_exhausted(&self) -> bool {
        self.site.is_none() && self.bytes.is_empty()
    }

    fn byte(&mut self) -> u32 {
        match &mut self.site {
            Some(site) => (site.random.next() >> 56) as u32,
            None => self.bytes.bytes(1).map_or(0, |bytes| bytes[0].into()),
        }
    }

    /// A number in `0..bound`, for a bound up to 65,536. Zero if the bound is.
    pub fn below(&mut self, bound: u32) -> u32 {
        if bound <= 32 {
            (self.byte() * bound) >> 8
        } else {
            ((self.byte() << 8 | self.byte()) * bound) >> 16
        }
    }

    pub fn between(&mut self, low: u32, high: u32) -> u32 {
        low + self.below(high.saturating_sub(low) + 1)
    }

    pub fn index(&mut self, length: usize) -> usize {
        self.below(length as u32) as usize
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        (self.byte() * 100) >> 8 >= 100 - percent
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.index(options.len())]
    }

    pub fn among<'o, T>(&mut self, options: &'o [T]) -> Option<&'o T> {
        options.get(self.index(options.len()))
    }

    /// One of the options, and more often one of the last.
    pub fn recent<'o, T>(&mut self, options: &'o [T]) -> Option<&'o T> {
        let most = self.pick(&[1, 2, 4, options.len(), options.len()]);
        self.among(&options[options.len().saturating_sub(most)..])
    }

    /// The position of one weight, drawn in proportion.
    pub fn weighted(&mut self, weights: impl Iterator<Item = u32> + Clone) -> Option<usize> {
        let total: u64 = weights.clone().map(u64::from).sum();
        let mut left = (self.bits() as u64).checked_rem(total)?;
        weights.map(u64::from).position(|weight| {
            let is_it = left < weight;
            left = left.saturating_sub(weight);
            is_it
        })
    }

    /// Every index below `length` once, from a random start.
    pub fn rotation(&mut self, length: usize) -> impl Iterator<Item = usize> + use<> {
        let start = self.index(length);
        (start..length).chain(0..start)
    }

    pub fn bits(&mut self) -> i64 {
        match &mut self.site {
            Some(site) => site.random.next() as i64,
            None => self.bytes.arbitrary().unwrap_or(0),
        }
    }
}

/// The SplitMix64 sequence.
#[derive(Clone, Copy)]
struct SplitMix(u64);

impl SplitMix {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        scramble(self.0)
    }
}

pub(crate) fn scramble(word: u64) -> u64 {
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// `length` bytes that depend only on `seed` and `index`.
pub(crate) fn seeded_bytes(seed: u64, index: u64, length: usize) -> Vec<u8> {
    let mut random = SplitMix(scramble(SplitMix(seed).next() ^ index));
    let mut bytes = vec![0; length.next_multiple_of(8)];
    for chunk in bytes.chunks_exact_mut(8) {
        chunk.copy_from_slice(&random.next().to_le_bytes());
    }
    bytes
}

/// The same in every build, unlike the hashers of the standard library.
pub(crate) fn hash(text: &str) -> u64 {
    scramble(text.bytes().fold(0, |hash: u64, byte| hash.wrapping_mul(257) ^ u64::from(byte)))
}
