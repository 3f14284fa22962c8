//! Decisions drawn from bytes. Once the bytes run out, each decision takes its first option.

use arbitrary::Unstructured;

pub(crate) struct Choices<'a>(pub Unstructured<'a>);

impl<'a> Choices<'a> {
    /// Takes over `bytes`. [`Choices::give_back`] returns what is left.
    pub fn take(bytes: &mut Unstructured<'a>) -> Choices<'a> {
        Choices(std::mem::replace(bytes, Unstructured::new(&[])))
    }

    pub fn give_back(self, bytes: &mut Unstructured<'a>) {
        *bytes = self.0;
    }

    pub fn are_exhausted(&self) -> bool {
        self.0.is_empty()
    }

    fn byte(&mut self) -> u32 {
        self.0.bytes(1).map_or(0, |bytes| bytes[0].into())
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

    /// Every index below `length` once, from a random start.
    pub fn rotation(&mut self, length: usize) -> impl Iterator<Item = usize> + use<> {
        let start = self.index(length);
        (start..length).chain(0..start)
    }

    pub fn bits(&mut self) -> i64 {
        self.0.arbitrary().unwrap_or(0)
    }
}

/// `length` bytes that depend only on `seed` and `index`, from the SplitMix64 sequence.
pub(crate) fn seeded_bytes(seed: u64, index: u64, length: usize) -> Vec<u8> {
    const STEP: u64 = 0x9e37_79b9_7f4a_7c15;
    let scramble = |word: u64| {
        let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        word ^ word >> 31
    };
    let mut state = scramble(scramble(seed.wrapping_add(STEP)) ^ index);
    let mut bytes = vec![0; length.next_multiple_of(8)];
    for chunk in bytes.chunks_exact_mut(8) {
        state = state.wrapping_add(STEP);
        chunk.copy_from_slice(&scramble(state).to_le_bytes());
    }
    bytes
}
