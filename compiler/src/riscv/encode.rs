//! Turns instructions into machine code. An operand that does not fit its field is a bug in an
//! earlier stage, and panics rather than being cut to size.

use super::constant::split;
use super::{Inst, Program, Reg, Symbol, Width};
use crate::isa::{Condition, Format, IMMEDIATE_RANGE, Opcode};
use crate::target::Xlen;

const LOAD: u32 = 0x03;
const AUIPC: u32 = 0x17;
const STORE: u32 = 0x23;
const LUI: u32 = 0x37;
const JALR: u32 = 0x67;
const JAL: u32 = 0x6f;
const ECALL: u32 = 0x73;
const UNIMP: u32 = 0xc000_1073;

/// The text section of `program`, given where its data and variables lie.
pub(super) fn encode(program: &Program, address_of: impl Fn(Symbol) -> u32) -> Vec<u8> {
    let length = program.offsets[program.insts.len()] as usize;
    let mut encoder = Encoder { xlen: program.target.xlen, bytes: Vec::with_capacity(length) };
    for (at, &inst) in program.insts.iter().enumerate() {
        let operand = match inst {
            Inst::Address { symbol, .. } => address_of(symbol),
            _ => program.destination(inst).map_or(0, |to| program.offsets[to]),
        };
        encoder.inst(inst, program.size_at(at), operand);
    }
    assert_eq!(encoder.bytes.len(), length);
    encoder.bytes
}

struct Encoder {
    xlen: Xlen,
    bytes: Vec<u8>,
}

impl Encoder {
    /// Appends the form of `inst` that takes `size` bytes. `place` is the address that it loads, or
    /// the offset in the section that it goes to.
    #[inline]
    fn inst(&mut self, inst: Inst, size: u32, place: u32) {
        match inst {
            Inst::Binary { op, rd, rs1, rs2 } => {
                debug_assert_eq!(op.format(), Format::Register);
                self.word(op.bits(self.xlen) | registers(rd, rs1, rs2));
            }
            Inst::Immediate { op, rd, rs1, imm } => {
                let range = op.immediate_range(self.xlen);
                assert!(range.is_some_and(|range| range.contains(&i64::from(imm))), "{inst:?}");
                self.word(i_type(op.bits(self.xlen), rd, rs1, imm));
            }
            Inst::Unary { op, rd, rs1 } => {
                debug_assert_eq!(op.format(), Format::Unary);
                self.word(op.bits(self.xlen) | registers(rd, rs1, Reg::ZERO));
            }
            Inst::Lui { rd, imm } => self.word(u_type(LUI, rd, imm)),
            Inst::Load { width, rd, base, offset } => {
                let funct3 = if width == Width::Byte { 4 } else { width.bytes().ilog2() };
                self.word(i_type(LOAD | (funct3 << 12), rd, base, offset));
            }
            Inst::Store { width, rs, base, offset } => {
                self.word(s_type(STORE | (width.bytes().ilog2() << 12), base, rs, offset));
            }
            Inst::Address { rd, .. } => {
                let (high, low) = split(i32::try_from(place).expect("data lies below 2 GiB"));
                self.word(u_type(LUI, rd, high));
                self.word(i_type(Opcode::Addi.bits(self.xlen), rd, rd, low));
            }
            Inst::Label(_) => {}
            Inst::Branch { condition, rs1, rs2, .. } if size == 4 => {
                self.word(b_type(condition, rs1, rs2, self.distance_to(place)));
            }
            Inst::Branch { condition, rs1, rs2, .. } => {
                self.word(b_type(condition.inverse(), rs1, rs2, size as i32));
                self.jump(Reg::ZERO, Reg::SCRATCH, size - 4, place);
            }
            Inst::Jump(_) | Inst::TailCall(_) => self.jump(Reg::ZERO, Reg::SCRATCH, size, place),
            Inst::Call(_) => self.jump(Reg::RA, Reg::RA, size, place),
            Inst::Return => self.word(i_type(JALR, Reg::ZERO, Reg::RA, 0)),
            Inst::Trap => self.word(UNIMP),
            Inst::Skip { bytes, scratch } => {
                self.word(u_type(AUIPC, scratch, 0));
                self.word(Opcode::Add.bits(self.xlen) | registers(scratch, scratch, bytes));
                self.word(i_type(JALR, Reg::ZERO, scratch, size as i32));
            }
            Inst::SystemCall => self.word(ECALL),
        }
    }

    fn jump(&mut self, link: Reg, scratch: Reg, size: u32, place: u32) {
        let distance = self.distance_to(place);
        if size == 4 {
            self.word(j_type(link, distance));
        } else {
            let (high, low) = split(distance);
            self.word(u_type(AUIPC, scratch, high));
            self.word(i_type(JALR, link, scratch, low));
        }
    }

    fn distance_to(&self, place: u32) -> i32 {
        place as i32 - self.bytes.len() as i32
    }

    #[inline]
    fn word(&mut self, word: u32) {
        self.bytes.extend_from_slice(&word.to_le_bytes());
    }
}

#[inline]
fn registers(rd: Reg, rs1: Reg, rs2: Reg) -> u32 {
    assert!((rd.0 | rs1.0 | rs2.0) < Reg::PHYSICAL, "unallocated: {rd}, {rs1} or {rs2}");
    (rd.0 << 7) | (rs1.0 << 15) | (rs2.0 << 20)
}

/// Bits `high` down to `low` of `value`, moved so that the lowest is at bit `to`.
#[inline]
fn field(value: i32, high: u32, low: u32, to: u32) -> u32 {
    ((value as u32 >> low) & ((2 << (high - low)) - 1)) << to
}

fn i_type(bits: u32, rd: Reg, rs1: Reg, imm: i32) -> u32 {
    assert!(IMMEDIATE_RANGE.contains(&i64::from(imm)), "{imm} does not fit in 12 bits");
    bits | registers(rd, rs1, Reg::ZERO) | field(imm, 11, 0, 20)
}

fn s_type(bits: u32, base: Reg, rs: Reg, offset: i32) -> u32 {
    assert!(IMMEDIATE_RANGE.contains(&i64::from(offset)), "{offset} does not fit in 12 bits");
    bits | registers(Reg::ZERO, base, rs) | field(offset, 11, 5, 25) | field(offset, 4, 0, 7)
}

fn u_type(bits: u32, rd: Reg, imm: i32) -> u32 {
    bits | registers(rd, Reg::ZERO, Reg::ZERO) | field(imm, 19, 0, 12)
}

fn b_type(condition: Condition, rs1: Reg, rs2: Reg, by: i32) -> u32 {
    assert!((-0x1000..0x1000).contains(&by), "a branch cannot go {by} bytes");
    let offset =
        field(by, 12, 12, 31) | field(by, 10, 5, 25) | field(by, 4, 1, 8) | field(by, 11, 11, 7);
    condition.bits() | registers(Reg::ZERO, rs1, rs2) | offset
}

fn j_type(link: Reg, by: i32) -> u32 {
    assert!((-0x10_0000..0x10_0000).contains(&by), "a jump cannot go {by} bytes");
    let upper = field(by, 20, 20, 31) | field(by, 19, 12, 12);
    let lower = field(by, 11, 11, 20) | field(by, 10, 1, 21);
    JAL | registers(link, Reg::ZERO, Reg::ZERO) | upper | lower
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::riscv::Label;

    const HERE: u32 = 0x100;

    fn words(inst: Inst, size: u32, place: u32) -> Vec<u32> {
        let mut encoder = Encoder { xlen: Xlen::X64, bytes: vec![0; HERE as usize] };
        encoder.inst(inst, size, place);
        let new = encoder.bytes[HERE as usize..].chunks(4);
        new.map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect()
    }

    // The expected words in these tests come from GNU as.

    #[test]
    fn plain_instructions_match_known_encodings() {
        let (rd, rs1, rs2) = (Reg::A0, Reg::S1, Reg::T6);
        let cases = [
            (Inst::Binary { op: Opcode::Sub, rd, rs1, rs2 }, 0x41f4_8533),
            (Inst::Immediate { op: Opcode::Srai, rd, rs1, imm: 63 }, 0x43f4_d513),
            (Inst::addi(rd, rs1, -2048), 0x8004_8513),
            (Inst::Unary { op: Opcode::ZextH, rd, rs1 }, 0x0804_c53b),
            (Inst::Lui { rd, imm: -1 }, 0xffff_f537),
            (Inst::Load { width: Width::Byte, rd, base: rs1, offset: -1 }, 0xfff4_c503),
            (Inst::Store { width: Width::Double, rs: rs2, base: rs1, offset: -40 }, 0xfdf4_bc23),
            (Inst::Return, 0x0000_8067),
        ];
        for (inst, expected) in cases {
            assert_eq!(words(inst, 4, 0), [expected], "{inst:?}");
        }
    }

    #[test]
    fn transfers_match_known_encodings_in_every_form() {
        let branch =
            Inst::Branch { condition: Condition::Lt, rs1: Reg::A0, rs2: Reg::A1, label: Label(0) };
        assert_eq!(words(branch, 4, HERE - 8), [0xfeb5_4ce3]);
        assert_eq!(words(branch, 8, HERE + 0x1804), [0x00b5_5463, 0x0010_106f]);
        assert_eq!(words(branch, 12, HERE + 0x20_0804), [0x00b5_5663, 0x0020_1f97, 0x800f_8067]);
        assert_eq!(words(Inst::Call(Symbol::Main), 4, HERE - 4), [0xffdf_f0ef]);
    }

    #[test]
    #[should_panic(expected = "does not fit")]
    fn an_offset_past_12_bits_is_refused() {
        words(Inst::Store { width: Width::Word, rs: Reg::A0, base: Reg::SP, offset: 2048 }, 4, 0);
    }
}
