//! Seeded numbers, for the kernel's tests and for searches. No rule draws one.

use rxc::ir::Type;

/// SplitMix64. A fixed seed makes every run give the same counterexample.
pub struct Random(pub u64);

impl Random {
    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.word() % limit as u64) as usize
    }

    /// A canonical value: mostly an edge, a power of two or one of `seen`, or next to one.
    pub fn value(&mut self, ty: Type, seen: &[i64]) -> i64 {
        let count = self.below(ty.bits() as usize);
        let base = match self.below(8) {
            0 => [0, 1, -1, ty.min_value(), ty.max_value()][self.below(5)],
            1 => self.below(9) as i64 - 4,
            2 => count as i64,
            3 => 1 << count,
            4 | 5 if !seen.is_empty() => seen[self.below(seen.len())],
            6 => ty.wrap(self.word() as i64) >> count,
            _ => self.word() as i64,
        };
        ty.wrap(match self.below(8) {
            0 => base.wrapping_add(1),
            1 => base.wrapping_sub(1),
            2 => base.wrapping_neg(),
            _ => base,
        })
    }
}
