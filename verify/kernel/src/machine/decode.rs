//! Words to instructions, written from the RISC-V manuals. Only the names are the compiler's.

use rxc::isa::{Condition, Format, Opcode};
use rxc::target::{Capability, Target, Xlen};
use std::fmt;

const NAMES: &str = "zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(usize),
    Immediate(i64),
}

/// What is relative to the instruction's own address has been made absolute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    Compute {
        op: Opcode,
        rd: usize,
        rs1: usize,
        second: Operand,
    },
    /// `lui` or `auipc`.
    Constant {
        rd: usize,
        value: i64,
    },
    /// `lbu`, `lw` or `ld`.
    Load {
        bytes: u32,
        rd: usize,
        base: usize,
        offset: i64,
    },
    Store {
        bytes: u32,
        rs: usize,
        base: usize,
        offset: i64,
    },
    Branch {
        condition: Condition,
        rs1: usize,
        rs2: usize,
        to: u64,
    },
    /// `jalr`, or with the base `zero` also `jal`.
    Jump {
        link: usize,
        base: usize,
        offset: i64,
    },
}

/// `None` for a word that the target lacks, or that compiled code has no use for.
pub fn decode(word: u32, pc: u64, target: Target) -> Option<Instruction> {
    let bits = |high: u32, low: u32| i64::from(word >> low) & ((2 << (high - low)) - 1);
    let sign = -bits(31, 31);
    let [rd, rs1, rs2] = [7, 15, 20].map(|low| bits(low + 4, low) as usize);
    let (funct3, immediate, upper) =
        (bits(14, 12), sign << 11 | bits(30, 20), sign << 31 | bits(30, 12) << 12);
    let is_64 = target.xlen == Xlen::X64;
    let bytes = |byte: i64| match funct3 {
        2 => Some(4),
        3 if is_64 => Some(8),
        _ => (funct3 == byte).then_some(1),
    };
    let major = bits(6, 0);
    Some(match major {
        0b0110111 => Instruction::Constant { rd, value: upper },
        0b0010111 => Instruction::Constant { rd, value: pc as i64 + upper },
        0b1101111 => {
            let by = sign << 20 | bits(19, 12) << 12 | bits(20, 20) << 11 | bits(30, 21) << 1;
            Instruction::Jump { link: rd, base: 0, offset: pc as i64 + by }
        }
        0b1100111 if funct3 == 0 => Instruction::Jump { link: rd, base: rs1, offset: immediate },
        0b1100011 => {
            use Condition::*;
            let conditions =
                [Some(Eq), Some(Ne), None, None, Some(Lt), Some(Ge), Some(Ltu), Some(Geu)];
            let by = sign << 12 | bits(7, 7) << 11 | bits(30, 25) << 5 | bits(11, 8) << 1;
            let to = pc.wrapping_add_signed(by);
            Instruction::Branch { condition: conditions[funct3 as usize]?, rs1, rs2, to }
        }
        0b0000011 => Instruction::Load { bytes: bytes(4)?, rd, base: rs1, offset: immediate },
        0b0100011 => {
            let offset = sign << 11 | bits(30, 25) << 5 | bits(11, 7);
            Instruction::Store { bytes: bytes(0)?, rs: rs2, base: rs1, offset }
        }
        0b0110011 | 0b0111011 if is_64 || major == 0b0110011 => {
            let op = on_registers(major == 0b0111011, [bits(31, 25), funct3], rs2, target)?;
            Instruction::Compute { op, rd, rs1, second: Operand::Register(rs2) }
        }
        0b0010011 | 0b0011011 if is_64 || major == 0b0010011 => {
            let op = on_immediate(major == 0b0011011, funct3, bits(31, 20), target)?;
            let number = if funct3 & 3 == 1 { bits(25, 20) } else { immediate };
            Instruction::Compute { op, rd, rs1, second: Operand::Immediate(number) }
        }
        _ => return None,
    })
}

fn on_registers(
    on_words: bool,
    [funct7, funct3]: [i64; 2],
    rs2: usize,
    target: Target,
) -> Option<Opcode> {
    use Opcode::*;
    let [m, zba, zbb, zicond] =
        [Capability::M, Capability::Zba, Capability::Zbb, Capability::Zicond]
            .map(|it| target.has(it));
    let column = funct3 as usize;
    Some(match (on_words, funct7, funct3) {
        (false, 0b0000000, _) => [Add, Sll, Slt, Sltu, Xor, Srl, Or, And][column],
        (false, 0b0100000, 0) => Sub,
        (false, 0b0100000, 5) => Sra,
        (false, 0b0000001, _) if m => [Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu][column],
        (false, 0b0010000, 2 | 4 | 6) if zba => [Sh1add, Sh2add, Sh3add][column / 2 - 1],
        (false, 0b0100000, 4) if zbb => Xnor,
        (false, 0b0100000, 6 | 7) if zbb => [Orn, Andn][column - 6],
        (false, 0b0000101, 4..) if zbb => [Min, Minu, Max, Maxu][column - 4],
        (false, 0b0110000, 1 | 5) if zbb => [Rol, Ror][column / 4],
        (false, 0b0000111, 5 | 7) if zicond => [CzeroEqz, CzeroNez][column / 2 - 2],
        (true, 0b0000000, 0) => Addw,
        (true, 0b0000000, 1 | 5) => [Sllw, Srlw][column / 4],
        (true, 0b0100000, 0 | 5) => [Subw, Sraw][column / 4],
        (true, 0b0000001, 0) if m => Mulw,
        (true, 0b0000001, 4..) if m => [Divw, Divuw, Remw, Remuw][column - 4],
        (true, 0b0000100, 0) if zba => AddUw,
        (true, 0b0010000, 2 | 4 | 6) if zba => [Sh1addUw, Sh2addUw, Sh3addUw][column / 2 - 1],
        (true, 0b0110000, 1 | 5) if zbb => [Rolw, Rorw][column / 4],
        (_, 0b0000100, 4) if zbb && rs2 == 0 && on_words == (target.xlen == Xlen::X64) => ZextH,
        _ => return None,
    })
}

fn on_immediate(on_words: bool, funct3: i64, field: i64, target: Target) -> Option<Opcode> {
    use Opcode::*;
    let [zba, zbb] = [Capability::Zba, Capability::Zbb].map(|it| target.has(it));
    let counts = if on_words { 32 } else { i64::from(target.xlen.bits()) };
    let pick = |whole, word| if on_words { word } else { whole };
    Some(match (funct3, field - field % counts) {
        (0, _) => pick(Addi, Addiw),
        (2..=4, _) if !on_words => [Slti, Sltiu, Xori][funct3 as usize - 2],
        (6 | 7, _) if !on_words => [Ori, Andi][funct3 as usize - 6],
        (1, 0x000) => pick(Slli, Slliw),
        (5, 0x000) => pick(Srli, Srliw),
        (5, 0x400) => pick(Srai, Sraiw),
        (1, 0x080 | 0x0a0) if zba && on_words => SlliUw,
        (5, 0x600) if zbb => pick(Rori, Roriw),
        (1, 0x600) if zbb => match field - 0x600 {
            0 => pick(Clz, Clzw),
            1 => pick(Ctz, Ctzw),
            2 => pick(Cpop, Cpopw),
            4 if !on_words => SextB,
            5 if !on_words => SextH,
            _ => return None,
        },
        _ => return None,
    })
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let x = |number: usize| NAMES.split(' ').nth(number).unwrap_or_default();
        let size = |bytes, byte| [byte, "w", "d"][bytes as usize / 4];
        match *self {
            Instruction::Compute { op, rd, rs1, second } => {
                write!(f, "{} {}, {}", op.mnemonic(), x(rd), x(rs1))?;
                match second {
                    _ if op.format() == Format::Unary => Ok(()),
                    Operand::Register(rs2) => write!(f, ", {}", x(rs2)),
                    Operand::Immediate(number) => write!(f, ", {number}"),
                }
            }
            Instruction::Constant { rd, value } => write!(f, "li {}, {value}", x(rd)),
            Instruction::Load { bytes, rd, base, offset } => {
                write!(f, "l{} {}, {offset}({})", size(bytes, "bu"), x(rd), x(base))
            }
            Instruction::Store { bytes, rs, base, offset } => {
                write!(f, "s{} {}, {offset}({})", size(bytes, "b"), x(rs), x(base))
            }
            Instruction::Branch { condition, rs1, rs2, to } => {
                write!(f, "{} {}, {}, {to:#x}", condition.mnemonic(), x(rs1), x(rs2))
            }
            Instruction::Jump { link, base: 0, offset } => {
                write!(f, "jal {}, {offset:#x}", x(link))
            }
            Instruction::Jump { link, base, offset } => {
                write!(f, "jalr {}, {offset}({})", x(link), x(base))
            }
        }
    }
}
