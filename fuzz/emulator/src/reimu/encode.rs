//! Instruction words.

use super::operands::Parsed;

/// Where an instruction keeps its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Registers,
    Immediate,
    Shift,
    Load,
    Store,
    Branch,
    Upper,
    Jump,
}

/// An instruction that lacks only its value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Word {
    bits: u32,
    pub format: Format,
}

/// The bits that a group shares, and its mnemonics in the order of `funct3`.
const GROUPS: [(u32, Format, &str); 13] = [
    (0x33, Format::Registers, "add sll slt sltu xor srl or and"),
    (0x4000_0033, Format::Registers, "sub - - - - sra"),
    (0x0200_0033, Format::Registers, "mul mulh mulhsu mulhu div divu rem remu"),
    (0x13, Format::Immediate, "addi - slti sltiu xori - ori andi"),
    (0x13, Format::Shift, "- slli - - - srli"),
    (0x4000_0013, Format::Shift, "- - - - - srai"),
    (0x03, Format::Load, "lb lh lw - lbu lhu"),
    (0x67, Format::Load, "jalr"),
    (0x23, Format::Store, "sb sh sw"),
    (0x63, Format::Branch, "beq bne - - blt bge bltu bgeu"),
    (0x37, Format::Upper, "lui"),
    (0x17, Format::Upper, "auipc"),
    (0x6f, Format::Jump, "jal"),
];

impl Word {
    pub fn named(mnemonic: &str) -> Option<Word> {
        GROUPS.into_iter().find_map(|(bits, format, names)| {
            let funct3 = names.split(' ').position(|name| name == mnemonic)? as u32;
            Some(Word { bits: bits | funct3 << 12, format })
        })
    }

    /// For a mnemonic that is known to exist.
    pub fn of(mnemonic: &str, rd: u8, rs1: u8) -> Word {
        Word::named(mnemonic).expect("a base instruction").with(rd, rs1, 0)
    }

    pub fn with(self, rd: u8, rs1: u8, rs2: u8) -> Word {
        let [rd, rs1, rs2] = [rd, rs1, rs2].map(u32::from);
        Word { bits: self.bits | rd << 7 | rs1 << 15 | rs2 << 20, ..self }
    }

    /// The bytes of this instruction at the address `at`.
    pub fn encode(self, value: u32, at: u32) -> Parsed<[u8; 4]> {
        use Format::*;
        let (what, value) = match self.format {
            Branch | Jump => ("distance", value.wrapping_sub(at)),
            _ => ("immediate", value),
        };
        let field = |low: u32, bits: u32, to: u32| (value >> low & ((1 << bits) - 1)) << to;
        let (range, bits) = match self.format {
            Registers | Immediate | Load => (-2048..2048, value << 20),
            Shift => (0..32, value << 20),
            Store => (-2048..2048, field(0, 5, 7) | field(5, 7, 25)),
            Branch => {
                (-4096..4096, field(11, 1, 7) | field(1, 4, 8) | field(5, 6, 25) | field(12, 1, 31))
            }
            Upper => (0..1 << 20, value << 12),
            Jump => (
                -(1 << 20)..1 << 20,
                field(12, 8, 12) | field(11, 1, 20) | field(1, 10, 21) | field(20, 1, 31),
            ),
        };
        match range.contains(&(value as i32)) {
            true => Ok((self.bits | bits).to_le_bytes()),
            false => Err(format!("{what} out of range: {} is not in {range:?}", value as i32)),
        }
    }
}
