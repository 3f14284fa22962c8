//! The integers at which compilers go wrong.

use crate::choices::Choices;

/// The edges of immediates, halves and words, and divisors with awkward reciprocals.
const LANDMARKS: [i64; 24] = [
    255,
    2047,
    2048,
    4095,
    4096,
    65535,
    0x7fff_f7ff,
    0x7fff_f800,
    0x7fff_ffff,
    0x8000_0000,
    0xffff_f000,
    0xffff_ffff,
    0x1_0000_0000,
    0x5555_5555_5555_5555,
    0x0f0f_0f0f_0f0f_0f0f,
    7,
    10,
    31,
    32,
    63,
    641,
    1000,
    1_000_000_007,
    0x1234_5000,
];

/// A bit pattern that is interesting at a width of `bits`. The caller wraps it to its type.
pub(crate) fn interesting(choose: &mut Choices, bits: u32) -> i64 {
    let sign = 1i64 << (bits - 1);
    let power = |choose: &mut Choices| 1i64 << choose.below(bits);
    match choose.below(20) {
        0..=2 => choose.pick(&[0, 1, -1, 2]),
        3..=6 => choose.below(17).into(),
        7 => -i64::from(choose.below(17)),
        8 => choose.below(bits + 3).into(),
        9 | 10 => power(choose),
        11 | 12 => {
            let power = power(choose);
            near(choose, power)
        }
        13 => power(choose).wrapping_sub(power(choose)),
        14 => power(choose).wrapping_add(power(choose)),
        15 => sign.wrapping_add(choose.pick(&[0, -1, 0, -1, 1, -2])),
        16 => choose.pick(&LANDMARKS),
        17 => {
            let landmark = choose.pick(&LANDMARKS);
            near(choose, landmark)
        }
        18 => choose.bits() >> (63 - choose.below(bits)),
        _ => choose.bits(),
    }
}

/// A neighbour of `number` or of its negation.
pub(crate) fn near(choose: &mut Choices, number: i64) -> i64 {
    match choose.below(7) {
        0 | 1 => number.wrapping_sub(1),
        2 | 3 => number.wrapping_add(1),
        4 => number.wrapping_neg(),
        5 => !number,
        _ => number.wrapping_neg().wrapping_add(1),
    }
}

/// A number that rules often pair with `number`: itself, a neighbour, a mask or a count.
pub(crate) fn related(choose: &mut Choices, bits: u32, number: i64) -> i64 {
    let count = number as u32 & (bits - 1);
    let sign = 1i64 << (bits - 1);
    let ones = u64::MAX >> (64 - bits);
    match choose.below(16) {
        0..=2 => number,
        3..=6 => near(choose, number),
        7 => i64::from(bits).wrapping_sub(number),
        8 => 1 << count,
        9 => -1 << count,
        10 => !(-1 << count),
        11 => (ones >> count) as i64,
        12 => number.trailing_zeros().into(),
        13 => number.wrapping_mul(interesting(choose, bits)),
        14 => sign.wrapping_sub(number).wrapping_sub(choose.below(2).into()),
        _ => choose.pick(&[number, !number]) & interesting(choose, bits),
    }
}
