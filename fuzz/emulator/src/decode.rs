//! Instruction words to a form that is quick to execute.
//!
//! The second operand of every computation is `x[rs2] + imm`, with one of the two zero, so a
//! register form and its immediate form share an operation. RV32 registers are held sign-extended,
//! which makes RV32's shifts, divisions and bit counts the `W` operations of RV64.

use crate::Isa;

/// Writes to `x0` go to this register instead, which nothing reads.
const SINK: u8 = 32;

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    /// Words are decoded when they first run: most of a small program's runtime never does.
    Undecoded,
    Add, Sub, Sll, Slt, Sltu, Xor, Srl, Sra, Or, And, AddW, SubW, SllW, SrlW, SraW, Auipc,
    Mul, Mulh, Mulhsu, Mulhu, MulW, Mulh32, Mulhsu32, Mulhu32,
    Div, Divu, Rem, Remu, DivW, DivuW, RemW, RemuW,
    Sh1Add, Sh2Add, Sh3Add, AddUw, Sh1AddUw, Sh2AddUw, Sh3AddUw, SllUw,
    Andn, Orn, Xnor, Min, Minu, Max, Maxu, Rol, Ror, RolW, RorW,
    Clz, Ctz, Cpop, ClzW, CtzW, CpopW, SextB, SextH, ZextH, OrcB, Rev8, Rev8W,
    CzeroEqz, CzeroNez,
    Lb, Lh, Lw, Ld, Lbu, Lhu, Lwu, Sb, Sh, Sw, Sd,
    Beq, Bne, Blt, Bge, Bltu, Bgeu, Jal, Jalr, Ecall, Ebreak,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Inst {
    pub op: Op,
    pub rd: u8,
    pub rs1: u8,
    pub rs2: u8,
    pub imm: i32,
}

impl Inst {
    pub const UNDECODED: Inst = Inst { op: Op::Undecoded, rd: SINK, rs1: 0, rs2: 0, imm: 0 };
}

/// `None` when `word` is no instruction of `isa`.
pub(crate) fn decode(word: u32, isa: Isa) -> Option<Inst> {
    use Op::*;
    let field = |low: u32, bits: u32| (word >> low) & ((1 << bits) - 1);
    let (funct3, funct7) = (field(12, 3), field(25, 7));
    let (rs1, rs2) = (field(15, 5) as u8, field(20, 5) as u8);
    let rd = if field(7, 5) == 0 { SINK } else { field(7, 5) as u8 };
    let sign = word as i32 >> 31;
    let registers = |op| Inst { op, rd, rs1, rs2, imm: 0 };
    let immediate = |op| Inst { op, rd, rs1, rs2: 0, imm: word as i32 >> 20 };
    let upper = |op| Inst { op, rd, rs1: 0, rs2: 0, imm: (word & 0xffff_f000) as i32 };
    let inst = match field(0, 7) {
        0x37 => upper(Add),
        0x17 => upper(Auipc),
        0x6f => {
            let low = (field(12, 8) << 12) | (field(20, 1) << 11) | (field(21, 10) << 1);
            Inst { imm: (sign << 20) | low as i32, ..upper(Jal) }
        }
        0x67 if funct3 == 0 => immediate(Jalr),
        0x63 => {
            let low = (field(7, 1) << 11) | (field(25, 6) << 5) | (field(8, 4) << 1);
            Inst { imm: (sign << 12) | low as i32, ..registers(branch(funct3)?) }
        }
        0x03 => immediate(load(funct3, isa)?),
        0x23 => {
            let low = (field(25, 6) << 5) | field(7, 5);
            Inst { imm: (sign << 11) | low as i32, ..registers(store(funct3, isa)?) }
        }
        0x13 => immediate(with_immediate(funct3, field(20, 12), isa)?),
        0x1b if isa.is_64 => immediate(word_with_immediate(funct3, field(20, 12), isa)?),
        0x33 => registers(with_register(funct7, funct3, rs2, isa)?),
        0x3b if isa.is_64 => registers(word_with_register(funct7, funct3, rs2, isa)?),
        // With one hart a fence does nothing.
        0x0f if funct3 == 0 => Inst { op: Add, ..Inst::UNDECODED },
        0x73 if word == 0x0000_0073 => immediate(Ecall),
        0x73 if word == 0x0010_0073 => immediate(Ebreak),
        _ => return None,
    };
    Some(if isa.is_64 { inst } else { Inst { op: at_32_bits(inst.op), ..inst } })
}

fn branch(funct3: u32) -> Option<Op> {
    use Op::*;
    [Some(Beq), Some(Bne), None, None, Some(Blt), Some(Bge), Some(Bltu), Some(Bgeu)]
        [funct3 as usize]
}

fn load(funct3: u32, isa: Isa) -> Option<Op> {
    use Op::*;
    let wide = |op| isa.is_64.then_some(op);
    [Some(Lb), Some(Lh), Some(Lw), wide(Ld), Some(Lbu), Some(Lhu), wide(Lwu), None][funct3 as usize]
}

fn store(funct3: u32, isa: Isa) -> Option<Op> {
    let ops = [Op::Sb, Op::Sh, Op::Sw, Op::Sd];
    ops[..if isa.is_64 { 4 } else { 3 }].get(funct3 as usize).copied()
}

/// Shifts keep their function bits in the immediate, which is harmless: counts are masked.
fn with_immediate(funct3: u32, imm: u32, isa: Isa) -> Option<Op> {
    use Op::*;
    let above_count = imm & !(isa.xlen() - 1);
    Some(match (funct3, imm) {
        (0, _) => Add,
        (2, _) => Slt,
        (3, _) => Sltu,
        (4, _) => Xor,
        (6, _) => Or,
        (7, _) => And,
        (1, _) if above_count == 0 => Sll,
        (5, _) if above_count == 0 => Srl,
        (5, _) if above_count == 0x400 => Sra,
        _ if !isa.zbb => return None,
        (5, _) if above_count == 0x600 => Ror,
        (1, 0x600) => Clz,
        (1, 0x601) => Ctz,
        (1, 0x602) => Cpop,
        (1, 0x604) => SextB,
        (1, 0x605) => SextH,
        (5, 0x287) => OrcB,
        (5, 0x6b8) if isa.is_64 => Rev8,
        (5, 0x698) if !isa.is_64 => Rev8,
        _ => return None,
    })
}

fn word_with_immediate(funct3: u32, imm: u32, isa: Isa) -> Option<Op> {
    use Op::*;
    Some(match (funct3, imm) {
        (0, _) => AddW,
        (1, 0x000..=0x01f) => SllW,
        (5, 0x000..=0x01f) => SrlW,
        (5, 0x400..=0x41f) => SraW,
        (1, 0x080..=0x0bf) if isa.zba => SllUw,
        (5, 0x600..=0x61f) if isa.zbb => RorW,
        (1, 0x600) if isa.zbb => ClzW,
        (1, 0x601) if isa.zbb => CtzW,
        (1, 0x602) if isa.zbb => CpopW,
        _ => return None,
    })
}

fn with_register(funct7: u32, funct3: u32, rs2: u8, isa: Isa) -> Option<Op> {
    use Op::*;
    let column = funct3 as usize;
    Some(match (funct7, funct3) {
        (0x00, _) => [Add, Sll, Slt, Sltu, Xor, Srl, Or, And][column],
        (0x20, 0) => Sub,
        (0x20, 5) => Sra,
        (0x01, _) if isa.m => [Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu][column],
        (0x10, 2) if isa.zba => Sh1Add,
        (0x10, 4) if isa.zba => Sh2Add,
        (0x10, 6) if isa.zba => Sh3Add,
        (0x20, 4) if isa.zbb => Xnor,
        (0x20, 6) if isa.zbb => Orn,
        (0x20, 7) if isa.zbb => Andn,
        (0x05, 4..=7) if isa.zbb => [Min, Minu, Max, Maxu][column - 4],
        (0x30, 1) if isa.zbb => Rol,
        (0x30, 5) if isa.zbb => Ror,
        (0x04, 4) if isa.zbb && !isa.is_64 && rs2 == 0 => ZextH,
        (0x07, 5) if isa.zicond => CzeroEqz,
        (0x07, 7) if isa.zicond => CzeroNez,
        _ => return None,
    })
}

fn word_with_register(funct7: u32, funct3: u32, rs2: u8, isa: Isa) -> Option<Op> {
    use Op::*;
    Some(match (funct7, funct3) {
        (0x00, 0) => AddW,
        (0x00, 1) => SllW,
        (0x00, 5) => SrlW,
        (0x20, 0) => SubW,
        (0x20, 5) => SraW,
        (0x01, 0) if isa.m => MulW,
        (0x01, 4..=7) if isa.m => [DivW, DivuW, RemW, RemuW][funct3 as usize - 4],
        (0x04, 0) if isa.zba => AddUw,
        (0x10, 2) if isa.zba => Sh1AddUw,
        (0x10, 4) if isa.zba => Sh2AddUw,
        (0x10, 6) if isa.zba => Sh3AddUw,
        (0x30, 1) if isa.zbb => RolW,
        (0x30, 5) if isa.zbb => RorW,
        (0x04, 4) if isa.zbb && rs2 == 0 => ZextH,
        _ => return None,
    })
}

/// The operation that does on sign-extended registers what `op` does on RV32.
fn at_32_bits(op: Op) -> Op {
    use Op::*;
    match op {
        Sll => SllW,
        Srl => SrlW,
        Sra => SraW,
        Mulh => Mulh32,
        Mulhsu => Mulhsu32,
        Mulhu => Mulhu32,
        Div => DivW,
        Divu => DivuW,
        Rem => RemW,
        Remu => RemuW,
        Rol => RolW,
        Ror => RorW,
        Clz => ClzW,
        Ctz => CtzW,
        Cpop => CpopW,
        Rev8 => Rev8W,
        _ => op,
    }
}
