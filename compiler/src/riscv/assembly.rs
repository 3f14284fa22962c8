//! Prints a program for GNU as.
//!
//! The text leaves the assembler and the linker no choice of instruction, so that what they make of
//! it can be compared with the encoder's bytes.

use super::program::{Output, Owner, Piece};
use super::runtime::Runtime;
use super::{Inst, Program, Reg, Symbol, Width};
use crate::isa::Opcode;
use crate::target::{Capability, Target, Xlen};
use std::fmt::{self, Display, Formatter};

impl Program {
    /// The whole program, runtime included. Its only global symbol is `main`, which never returns
    /// and needs no C library, so it can also serve as the entry point (`ld -e main`).
    pub fn assembly(&self) -> String {
        Listing { program: self, output: Output::Assembly }.to_string()
    }
}

/// The runtime alone, to be linked with what LLVM makes of `llvm::export`. It defines `_start`,
/// which calls `main`, the I/O builtins on C strings, and the C functions that such code calls.
pub fn runtime_assembly(target: Target) -> String {
    Listing { program: &Program::library(target), output: Output::Library }.to_string()
}

pub(super) struct Listing<'a> {
    pub program: &'a Program,
    pub output: Output,
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let target = self.program.target;
        writeln!(f, "# {target}\n\t.option norvc\n\t.option norelax")?;
        // Zicond is newer than binutils 2.40, and is spelled with `.insn`.
        for capability in [Capability::M, Capability::Zba, Capability::Zbb] {
            if target.has(capability) {
                writeln!(f, "\t.option arch, +{}", capability.name())?;
            }
        }
        writeln!(f, "\t.text\n\t.balign 4")?;
        for piece in &self.program.pieces {
            self.piece(f, piece)?;
        }
        self.constants(f)?;
        let size = Runtime::of(self.program.platform).variable_bytes;
        writeln!(f, "\n\t.bss\n\t.balign 8\n.Lvariables:\n\t.zero {size}")?;
        writeln!(f, "\n\t.section .note.GNU-stack, \"\", @progbits")
    }
}

impl Listing<'_> {
    fn piece(&self, f: &mut Formatter, piece: &Piece) -> fmt::Result {
        let (prefix, name) = piece.owner.name(self.output);
        let is_start = matches!(piece.owner, Owner::Helper(helper) if helper.name() == "start");
        writeln!(f)?;
        if is_start || (self.output == Output::Library && prefix.is_empty()) {
            writeln!(f, "\t.globl {name}")?;
        }
        writeln!(f, "\t.type {prefix}{name}, @function\n{prefix}{name}:")?;
        if is_start && self.output == Output::Library {
            let gp = "__global_pointer$";
            writeln!(f, "\t.weak {gp}\n\tlui gp, %hi({gp})\n\taddi gp, gp, %lo({gp})")?;
        }
        for at in piece.insts.clone() {
            self.inst(f, self.program.insts[at], self.program.size_at(at))?;
        }
        writeln!(f, "\t.size {prefix}{name}, . - {prefix}{name}")
    }

    pub(super) fn inst(&self, f: &mut Formatter, inst: Inst, size: u32) -> fmt::Result {
        match inst {
            Inst::Binary { op, rd, rs1, rs2 } if op.capability() == Some(Capability::Zicond) => {
                let funct3 = (op.bits(self.program.target.xlen) >> 12) & 7;
                writeln!(f, "\t.insn r OP, {funct3}, 7, {rd}, {rs1}, {rs2} # {}", op.mnemonic())
            }
            Inst::Binary { op, rd, rs1, rs2 } => {
                writeln!(f, "\t{} {rd}, {rs1}, {rs2}", op.mnemonic())
            }
            Inst::Immediate { op: Opcode::Addi, rd, rs1: Reg::ZERO, imm } => {
                writeln!(f, "\tli {rd}, {imm}")
            }
            Inst::Immediate { op: Opcode::Addi, rd, rs1, imm: 0 } => {
                writeln!(f, "\tmv {rd}, {rs1}")
            }
            Inst::Immediate { op, rd, rs1, imm } => {
                writeln!(f, "\t{} {rd}, {rs1}, {imm}", op.mnemonic())
            }
            Inst::Unary { op, rd, rs1 } => writeln!(f, "\t{} {rd}, {rs1}", op.mnemonic()),
            Inst::Lui { rd, imm } => writeln!(f, "\tlui {rd}, {:#x}", imm & 0xf_ffff),
            Inst::Load { width, rd, base, offset } => {
                writeln!(f, "\t{} {rd}, {offset}({base})", mnemonics(width).0)
            }
            Inst::Store { width, rs, base, offset } => {
                writeln!(f, "\t{} {rs}, {offset}({base})", mnemonics(width).1)
            }
            Inst::Address { rd, symbol } => {
                let name = self.name(symbol);
                writeln!(f, "\tlui {rd}, %hi({name})\n\taddi {rd}, {rd}, %lo({name})")
            }
            Inst::Label(label) => writeln!(f, ".L{}:", label.0),
            Inst::Branch { condition, rs1, rs2, label } => {
                let near = if size == 4 { condition } else { condition.inverse() }.mnemonic();
                match rs2 {
                    Reg::ZERO if !near.ends_with('u') => write!(f, "\t{near}z {rs1}, ")?,
                    _ => write!(f, "\t{near} {rs1}, {rs2}, ")?,
                }
                if size == 4 {
                    return writeln!(f, ".L{}", label.0);
                }
                writeln!(f, ". + {size}")?;
                self.inst(f, Inst::Jump(label), size - 4)
            }
            Inst::Jump(label) => jump(f, &format!(".L{}", label.0), size),
            Inst::TailCall(symbol) => jump(f, &self.name(symbol), size),
            Inst::Call(symbol) if size == 4 => writeln!(f, "\tjal {}", self.name(symbol)),
            Inst::Call(symbol) => writeln!(f, "\tcall {}", self.name(symbol)),
            Inst::Return => writeln!(f, "\tret"),
            Inst::Trap => writeln!(f, "\tunimp"),
            Inst::Skip { bytes, scratch } => {
                writeln!(f, "\tauipc {scratch}, 0\n\tadd {scratch}, {scratch}, {bytes}")?;
                writeln!(f, "\tjr {size}({scratch})")
            }
            Inst::SystemCall => writeln!(f, "\tecall"),
        }
    }

    pub(super) fn name(&self, symbol: Symbol) -> String {
        match (symbol, self.program.piece(symbol)) {
            (_, Some(piece)) => {
                let (prefix, name) = piece.owner.name(self.output);
                [prefix, name].concat()
            }
            (Symbol::Data(id), _) => format!(".Lconstants+{}", self.program.constants.starts[id]),
            (Symbol::Variable(offset), _) => format!(".Lvariables+{offset}"),
            // The library's `main` is the only routine that lies outside its program.
            _ => "main".to_owned(),
        }
    }

    fn constants(&self, f: &mut Formatter) -> fmt::Result {
        let (constants, xlen) = (&self.program.constants, self.program.target.xlen);
        let directive = if xlen == Xlen::X64 { ".dword" } else { ".word" };
        writeln!(f, "\n\t.section .rodata\n\t.balign 8\n.Lconstants:")?;
        let mut done = 0;
        for &(at, to) in &constants.addresses {
            byte_lines(f, &constants.bytes[done..at as usize])?;
            writeln!(f, "\t{directive} .Lconstants+{to}")?;
            done = (at + xlen.bytes()) as usize;
        }
        byte_lines(f, &constants.bytes[done..])
    }
}

/// The names of the load and of the store.
fn mnemonics(width: Width) -> (&'static str, &'static str) {
    match width {
        Width::Byte => ("lbu", "sb"),
        Width::Word => ("lw", "sw"),
        Width::Double => ("ld", "sd"),
    }
}

fn jump(f: &mut Formatter, to: &str, size: u32) -> fmt::Result {
    if size == 4 { writeln!(f, "\tj {to}") } else { writeln!(f, "\tjump {to}, {}", Reg::SCRATCH) }
}

fn byte_lines(f: &mut Formatter, bytes: &[u8]) -> fmt::Result {
    for line in bytes.chunks(16) {
        write!(f, "\t.byte {}", line[0])?;
        line[1..].iter().try_for_each(|byte| write!(f, ", {byte}"))?;
        writeln!(f)?;
    }
    Ok(())
}
