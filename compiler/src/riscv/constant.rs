//! Loading an integer into a register without touching another register or memory.

use super::{Inst, Reg};
use crate::isa::Opcode;
use crate::target::Xlen;
use smallvec::{SmallVec, smallvec};

type Sequence = SmallVec<[Inst; 8]>;

/// At most eight instructions that leave `value` in `rd`. On RV32 only its low half counts.
///
/// The first instruction reads no register but `zero`; each later one reads and writes `rd`.
pub fn load_constant(rd: Reg, value: i64, xlen: Xlen) -> Sequence {
    if xlen == Xlen::X32 {
        return load_narrow(rd, value as i32, Opcode::Addi);
    }
    let mut best = load_by_parts(rd, value);
    if best.len() <= 2 {
        return best;
    }
    // Zeros at either end can be shifted in last. What a right shift drops is free to choose.
    let (low, high) = (value.trailing_zeros(), value.leading_zeros());
    let alternatives = [
        (value >> low, Opcode::Slli, low),
        (value << high, Opcode::Srli, high),
        (!(!value << high), Opcode::Srli, high),
    ];
    for (shifted, op, count) in alternatives {
        let mut candidate = load_by_parts(rd, shifted);
        if candidate.len() + 1 < best.len() {
            candidate.push(update(op, rd, count as i32));
            best = candidate;
        }
    }
    best
}

/// The operands of a `lui` and an `addi` whose sum wraps to `value`.
pub(super) fn split(value: i32) -> (i32, i32) {
    let low = (value << 20) >> 20;
    (value.wrapping_sub(low) >> 12, low)
}

fn update(op: Opcode, rd: Reg, imm: i32) -> Inst {
    Inst::Immediate { op, rd, rs1: rd, imm }
}

/// `add` must wrap at 32 bits, because the upper part of a value near `i32::MAX` is negative.
fn load_narrow(rd: Reg, value: i32, add: Opcode) -> Sequence {
    match split(value) {
        (0, low) => smallvec![Inst::addi(rd, Reg::ZERO, low)],
        (imm, 0) => smallvec![Inst::Lui { rd, imm }],
        (imm, low) => smallvec![Inst::Lui { rd, imm }, update(add, rd, low)],
    }
}

/// Loads all but the low 12 bits, shifts them into place, and adds the rest.
fn load_by_parts(rd: Reg, value: i64) -> Sequence {
    if let Ok(narrow) = i32::try_from(value) {
        return load_narrow(rd, narrow, Opcode::Addiw);
    }
    let (_, low) = split(value as i32);
    let upper = value.wrapping_sub(i64::from(low));
    let mut count = upper.trailing_zeros();
    // A `lui` supplies twelve of the zeros for nothing.
    if i32::try_from(upper >> (count - 12)).is_ok() {
        count -= 12;
    }
    let mut sequence = load_by_parts(rd, upper >> count);
    if count != 0 {
        sequence.push(update(Opcode::Slli, rd, count as i32));
    }
    if low != 0 {
        sequence.push(update(Opcode::Addi, rd, low));
    }
    sequence
}

#[cfg(test)]
mod tests {
    use super::*;

    fn execute(sequence: &[Inst], xlen: Xlen) -> i64 {
        let step = |held: i64, inst: &Inst| match *inst {
            Inst::Lui { imm, .. } => i64::from(imm << 12),
            Inst::Immediate { op, rs1, imm, .. } => {
                let (a, b) = (if rs1 == Reg::ZERO { 0 } else { held }, i64::from(imm));
                assert!(op.immediate_range(xlen).unwrap().contains(&b), "{inst:?}");
                match op {
                    Opcode::Addi => xlen.word().wrap(a.wrapping_add(b)),
                    Opcode::Addiw if xlen == Xlen::X64 => i64::from(a.wrapping_add(b) as i32),
                    Opcode::Slli => a << b,
                    Opcode::Srli => (a as u64 >> b) as i64,
                    _ => panic!("unexpected {inst:?}"),
                }
            }
            _ => panic!("unexpected {inst:?}"),
        };
        sequence.iter().fold(0x5555_5555, step)
    }

    #[test]
    fn every_sequence_gives_its_value() {
        let scrambled = (1..200).map(|i: i64| i.wrapping_mul(0x5851_f42d_4c95_7f2d));
        for seed in scrambled.chain([1, -1, 0x7ff, 0xffff_ffff, i64::MAX]) {
            let shifted = (0..64).flat_map(|n| [seed << n, seed >> n, (seed as u64 >> n) as i64]);
            for value in shifted.flat_map(|v| [v, v.wrapping_sub(1), v.wrapping_sub(2048)]) {
                for xlen in [Xlen::X32, Xlen::X64] {
                    let sequence = load_constant(Reg::A0, value, xlen);
                    assert_eq!(execute(&sequence, xlen), xlen.word().wrap(value));
                    assert!(sequence.len() <= 8);
                }
            }
        }
    }

    #[test]
    fn common_constants_are_short() {
        let cases = [
            (0, 1),
            (-2048, 1),
            (0x1000, 1),
            (0x7fff_ffff, 2),
            (0x8000_0000, 2),
            (0xffff_ffff, 2),
            (i64::MIN, 2),
            (i64::MAX, 2),
            (0x1234_5000_0000, 2),
            (0xcccc_cccd, 4),
        ];
        for (value, length) in cases {
            assert_eq!(load_constant(Reg::A0, value, Xlen::X64).len(), length, "{value:#x}");
        }
    }
}
