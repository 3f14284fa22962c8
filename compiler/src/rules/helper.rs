//! Searches that a rule cannot spell out. They are untrusted: a proof lets them return anything,
//! so the guard must check what they found, and a bug here can only keep a rule from firing.

use crate::ir::Type;

/// A function of unsigned constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Helper {
    /// `reciprocal(d, p)`: the low bits of the first integer above `2^p / d`.
    Reciprocal,
    /// `precision(d, limit, least)`: the first `p` from `least` on for which multiplying by the
    /// reciprocal and dropping `p` bits divides every number up to `limit` by `d`.
    Precision,
}

/// The last power of two in a `u128`.
const MAX_PRECISION: u128 = 127;

impl Helper {
    pub(super) const ALL: [Helper; 2] = [Helper::Reciprocal, Helper::Precision];

    /// The name in rules.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Helper::Reciprocal => "reciprocal",
            Helper::Precision => "precision",
        }
    }

    pub(super) fn arity(self) -> usize {
        match self {
            Helper::Reciprocal => 2,
            Helper::Precision => 3,
        }
    }

    /// The result on canonical operands of type `ty`. It never faults.
    pub fn eval(self, ty: Type, args: [i64; 3]) -> i64 {
        let [divisor, second, third] = args.map(|arg| u128::from(ty.unsigned(arg)));
        let divisor = divisor.max(1);
        let result = match self {
            Helper::Reciprocal => (1 << second.min(MAX_PRECISION)) / divisor + 1,
            Helper::Precision => precision(divisor, second, third.min(MAX_PRECISION)),
        };
        ty.wrap(result as i64)
    }
}

fn precision(divisor: u128, limit: u128, least: u128) -> u128 {
    let mut remainder = (1 << least) % divisor;
    for bits in least..MAX_PRECISION {
        // The reciprocal times the divisor overshoots `2^bits` by this much.
        let excess = divisor - remainder;
        if excess * limit < 1 << bits {
            return bits;
        }
        remainder = if remainder >= excess { remainder - excess } else { 2 * remainder };
    }
    MAX_PRECISION
}
