//! Machine instructions, before and after register allocation.

use super::{Helper, Reg};
use crate::ir::{DataId, FuncId, Type};
use crate::isa::{Condition, Opcode};
use crate::target::Xlen;

/// A place in a routine. Each routine numbers its own labels, densely from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(pub u32);

/// Something that has an address once the program is linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// A function of the module.
    Function(FuncId),
    /// A routine of the runtime.
    Helper(Helper),
    /// A constant object of the module.
    Data(DataId),
    /// The module's `main`, as the runtime knows it.
    Main,
    /// The byte at this offset in the runtime's variables.
    Variable(u32),
}

/// How much a load or a store moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    /// 8 bits, zero-extended by a load.
    Byte,
    /// 32 bits, sign-extended by a load.
    Word,
    /// 64 bits.
    Double,
}

impl Width {
    /// The width of a register.
    pub fn register(xlen: Xlen) -> Width {
        Width::of(Type::Ptr, xlen)
    }

    /// The width of a cell of this type.
    pub fn of(ty: Type, xlen: Xlen) -> Width {
        match ty.size(xlen) {
            8 => Width::Double,
            4 => Width::Word,
            _ => Width::Byte,
        }
    }

    /// The width in bytes.
    pub fn bytes(self) -> u32 {
        match self {
            Width::Byte => 1,
            Width::Word => 4,
            Width::Double => 8,
        }
    }
}

/// An instruction. Immediates and offsets must fit their fields; labels and symbols may be at any
/// distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Inst {
    /// `rd = op(rs1, rs2)`.
    Binary { op: Opcode, rd: Reg, rs1: Reg, rs2: Reg },
    /// `rd = op(rs1, imm)`.
    Immediate { op: Opcode, rd: Reg, rs1: Reg, imm: i32 },
    /// `rd = op(rs1)`.
    Unary { op: Opcode, rd: Reg, rs1: Reg },
    /// `rd = imm << 12`, sign-extended from 32 bits. Only the low 20 bits of `imm` count.
    Lui { rd: Reg, imm: i32 },
    /// `rd = *(base + offset)`.
    Load { width: Width, rd: Reg, base: Reg, offset: i32 },
    /// `*(base + offset) = rs`.
    Store { width: Width, rs: Reg, base: Reg, offset: i32 },
    /// `rd = &symbol`, in two instructions.
    Address { rd: Reg, symbol: Symbol },
    /// Defines a label, and takes no room.
    Label(Label),
    /// Goes to `label` if the condition holds. Past 1 MiB it overwrites `Reg::SCRATCH`.
    Branch { condition: Condition, rs1: Reg, rs2: Reg, label: Label },
    /// Goes to the label. Past 1 MiB it overwrites `Reg::SCRATCH`.
    Jump(Label),
    /// Goes to a routine, with the return address in `ra`.
    Call(Symbol),
    /// Goes to a routine and leaves `ra` alone. Past 1 MiB it overwrites `Reg::SCRATCH`.
    TailCall(Symbol),
    /// Goes to the address in `ra`.
    Return,
    /// An illegal instruction, for a place that a correct program never reaches.
    Trap,
    /// Jumps over as many bytes of the following code as `bytes` holds. Overwrites `scratch`.
    Skip { bytes: Reg, scratch: Reg },
    /// `ecall`.
    SystemCall,
}

impl Inst {
    /// `rd = rs`.
    pub fn mv(rd: Reg, rs: Reg) -> Inst {
        Inst::addi(rd, rs, 0)
    }

    /// `rd = rs1 + imm`.
    pub fn addi(rd: Reg, rs1: Reg, imm: i32) -> Inst {
        Inst::Immediate { op: Opcode::Addi, rd, rs1, imm }
    }

    /// The register that it names and writes. What a callee writes is not included.
    #[inline]
    pub fn written(self) -> Option<Reg> {
        match self {
            Inst::Binary { rd, .. }
            | Inst::Immediate { rd, .. }
            | Inst::Unary { rd, .. }
            | Inst::Lui { rd, .. }
            | Inst::Load { rd, .. }
            | Inst::Address { rd, .. }
            | Inst::Skip { scratch: rd, .. } => Some(rd),
            _ => None,
        }
    }

    /// The routine that it calls or tail-calls.
    #[inline]
    pub fn callee(self) -> Option<Symbol> {
        match self {
            Inst::Call(symbol) | Inst::TailCall(symbol) => Some(symbol),
            _ => None,
        }
    }

    /// The label that it defines or goes to.
    #[inline]
    pub fn label_mut(&mut self) -> Option<&mut Label> {
        match self {
            Inst::Label(label) | Inst::Jump(label) | Inst::Branch { label, .. } => Some(label),
            _ => None,
        }
    }
}
