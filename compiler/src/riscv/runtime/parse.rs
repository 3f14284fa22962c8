//! Reads the runtime's assembly. The source is part of the compiler, so a mistake in it panics.
//!
//! The dialect is the usual one, with a few pseudo-instructions, and these additions:
//!
//! | Form | Meaning |
//! |---|---|
//! | `.routine name, reg...` | Starts a routine that saves the registers; `ret` restores them |
//! | `.routine libc.name` | Declares a function of the platform's C library |
//! | `.variable name, bytes` | Zeroed memory, whose address `la` loads |
//! | `.unroll count, step` to `.end` | Repeats lines, with `@` counting from 0 by `step` |
//! | `.if 32` or `.if 64` to `.endif` | Lines for one width only |
//! | `lx`, `sx` | Load and store a whole register |
//! | `skip bytes, scratch` | `Inst::Skip` |
//! | `WORD`, `XLEN` | The size of a register in bytes and in bits; numbers take `+`, `-` and `*` |
//!
//! Labels are local to their routine.

use super::{Definition, Helper, Platform, Runtime};
use crate::isa::{Condition, Format, Opcode};
use crate::riscv::{Inst, Label, Reg, Symbol, Width, load_constant};
use crate::target::Xlen;

const STACK_ALIGN: u32 = 16;

/// The start of the name of a routine that the platform supplies.
pub(super) const IMPORTED: &str = "libc.";

/// What changes for good, and is no business of compiled code: see `heap.s`.
const HEAP_REGISTERS: u32 = Reg::TP.mask() | Reg::GP.mask();

/// A mnemonic, directive or label with its operands. `8(sp)` counts as two operands.
struct Line {
    head: &'static str,
    operands: Vec<&'static str>,
}

pub(super) fn parse(sources: &[&'static str], platform: Platform) -> Runtime {
    let xlen = platform.xlen();
    let lines = lines_for(sources, xlen);
    let routines: Vec<&[Line]> = lines.chunk_by(|_, next| next.head != ".routine").collect();
    let mut parser = Parser {
        xlen,
        platform,
        routines: routines.iter().map(|lines| lines[0].operands[0]).collect(),
        variables: Vec::new(),
        labels: Vec::new(),
        saved: Vec::new(),
        counter: 0,
        insts: Vec::new(),
    };
    let mut variable_bytes = 0;
    for line in lines.iter().filter(|line| line.head == ".variable") {
        parser.variables.push((line.operands[0], variable_bytes));
        variable_bytes += parser.number(line.operands[1]) as u32;
    }
    let bodies: Vec<Body> = routines.iter().map(|lines| parser.routine(lines)).collect();
    let define = |(body, name): (&Body, &&'static str)| Definition {
        name,
        insts: body.insts.clone(),
        clobbers: body.clobbers(&bodies) | Reg::RA.mask() | Reg::SCRATCH.mask(),
    };
    Runtime { routines: bodies.iter().zip(&parser.routines).map(define).collect(), variable_bytes }
}

/// The lines that apply to this width, without comments.
fn lines_for(sources: &[&'static str], xlen: Xlen) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut applies = true;
    for text in sources.iter().copied().flat_map(str::lines) {
        let code = text.split_once('#').map_or(text, |(code, _)| code);
        let mut words = code.split([' ', ',', '(', ')']).filter(|word| !word.is_empty());
        match words.next() {
            Some(".if") => applies = words.next() == Some(xlen.bits().to_string().as_str()),
            Some(".endif") => applies = true,
            Some(head) if applies => lines.push(Line { head, operands: words.collect() }),
            _ => {}
        }
    }
    lines
}

struct Body {
    insts: Vec<Inst>,
    /// The mask of the registers that it restores.
    saved: u32,
    is_imported: bool,
}

impl Body {
    /// What it and its callees leave changed. No routine is recursive.
    fn clobbers(&self, all: &[Body]) -> u32 {
        if self.is_imported {
            return Reg::CALLER_SAVED;
        }
        let changed_by = |inst: &Inst| match inst.callee() {
            Some(Symbol::Helper(callee)) => all[callee.index()].clobbers(all),
            _ if *inst == Inst::SystemCall => Reg::A0.mask(),
            _ => inst.written().map_or(0, Reg::mask),
        };
        let changed = self.insts.iter().fold(0, |mask, inst| mask | changed_by(inst));
        changed & !(self.saved | Reg::SP.mask() | HEAP_REGISTERS)
    }
}

struct Parser {
    xlen: Xlen,
    platform: Platform,
    routines: Vec<&'static str>,
    variables: Vec<(&'static str, u32)>,
    // The rest is about the routine that is being read.
    labels: Vec<&'static str>,
    saved: Vec<Reg>,
    counter: i64,
    insts: Vec<Inst>,
}

impl Parser {
    fn routine(&mut self, lines: &[Line]) -> Body {
        self.labels = lines.iter().filter_map(|line| line.head.strip_suffix(':')).collect();
        self.saved = lines[0].operands[1..].iter().copied().map(register).collect();
        self.save();
        let mut rest = lines[1..].iter();
        while let Some(line) = rest.next() {
            if line.head != ".unroll" {
                self.line(line);
                continue;
            }
            let body: Vec<&Line> = rest.by_ref().take_while(|line| line.head != ".end").collect();
            for round in 0..self.number(line.operands[0]) {
                self.counter = round * self.number(line.operands[1]);
                body.iter().for_each(|line| self.line(line));
            }
        }
        let saved = self.saved.iter().fold(0, |mask, reg| mask | reg.mask());
        let is_imported = lines[0].operands[0].starts_with(IMPORTED);
        Body { insts: std::mem::take(&mut self.insts), saved, is_imported }
    }

    fn line(&mut self, line: &Line) {
        match (line.head, line.operands.as_slice()) {
            (".variable", _) => {}
            ("li", &[rd, value]) => {
                let sequence = load_constant(register(rd), self.number(value), self.xlen);
                self.insts.extend(sequence);
            }
            ("ret", _) => {
                self.restore();
                self.insts.push(Inst::Return);
            }
            (head, operands) => {
                let inst = self.inst(head, operands);
                self.insts.push(inst.unwrap_or_else(|| panic!("cannot read {head} {operands:?}")));
            }
        }
    }

    fn inst(&self, head: &str, operands: &[&str]) -> Option<Inst> {
        let width = || match head {
            "lbu" | "sb" => Width::Byte,
            "lw" | "sw" => Width::Word,
            _ => Width::register(self.xlen),
        };
        Some(match (head, operands) {
            ("lbu" | "lw" | "lx", &[rd, offset, base]) => {
                let offset = self.number(offset) as i32;
                Inst::Load { width: width(), rd: register(rd), base: register(base), offset }
            }
            ("sb" | "sw" | "sx", &[rs, offset, base]) => {
                let offset = self.number(offset) as i32;
                Inst::Store { width: width(), rs: register(rs), base: register(base), offset }
            }
            ("la", &[rd, name]) => {
                let &(_, offset) = self.variables.iter().find(|variable| variable.0 == name)?;
                Inst::Address { rd: register(rd), symbol: Symbol::Variable(offset) }
            }
            ("mv", &[rd, rs]) => Inst::mv(register(rd), register(rs)),
            ("neg", &[rd, rs]) => self.inst("sub", &[rd, "zero", rs])?,
            ("beqz" | "bnez" | "bltz" | "bgez", &[rs, label]) => {
                self.inst(&head[..3], &[rs, "zero", label])?
            }
            ("j", &[label]) => Inst::Jump(self.label(label)?),
            ("call", &[name]) => Inst::Call(self.symbol(name)?),
            ("tail", &[name]) if self.saved.is_empty() => Inst::TailCall(self.symbol(name)?),
            ("skip", &[bytes, scratch]) => {
                Inst::Skip { bytes: register(bytes), scratch: register(scratch) }
            }
            ("ecall", []) => Inst::SystemCall,
            (_, []) => Inst::Label(self.label(head.strip_suffix(':')?)?),
            (_, &[first, second, third]) => {
                self.tabled(head, register(first), register(second), third)?
            }
            _ => return None,
        })
    }

    fn tabled(&self, mnemonic: &str, first: Reg, second: Reg, third: &str) -> Option<Inst> {
        if let Some(condition) = Condition::from_mnemonic(mnemonic) {
            let label = self.label(third)?;
            return Some(Inst::Branch { condition, rs1: first, rs2: second, label });
        }
        let (op, rd, rs1) = (Opcode::from_mnemonic(mnemonic)?, first, second);
        Some(match op.format() {
            Format::Register => Inst::Binary { op, rd, rs1, rs2: register(third) },
            _ => Inst::Immediate { op, rd, rs1, imm: self.number(third) as i32 },
        })
    }

    fn label(&self, name: &str) -> Option<Label> {
        self.labels.iter().position(|&known| known == name).map(|index| Label(index as u32))
    }

    fn symbol(&self, name: &str) -> Option<Symbol> {
        if name == "main" {
            return Some(Symbol::Main);
        }
        let index = self.routines.iter().position(|&known| known == name)?;
        Some(Symbol::Helper(Helper { platform: self.platform, index: index as u8 }))
    }

    fn number(&self, text: &str) -> i64 {
        if let Some(at) = text.rfind(['+', '-']) {
            let sign = if text[at..].starts_with('-') { -1 } else { 1 };
            return self.number(&text[..at]) + sign * self.number(&text[at + 1..]);
        }
        let factor = |text: &str| match text {
            "" => 0,
            "@" => self.counter,
            "WORD" => i64::from(self.xlen.bytes()),
            "XLEN" => i64::from(self.xlen.bits()),
            _ => {
                let (digits, radix) = text.strip_prefix("0x").map_or((text, 10), |hex| (hex, 16));
                i64::from_str_radix(digits, radix).expect("a number")
            }
        };
        text.split('*').map(factor).product()
    }

    fn save(&mut self) {
        let width = Width::register(self.xlen);
        self.move_stack(-1);
        for (offset, &rs) in (0..).step_by(width.bytes() as usize).zip(&self.saved) {
            self.insts.push(Inst::Store { width, rs, base: Reg::SP, offset });
        }
    }

    fn restore(&mut self) {
        let width = Width::register(self.xlen);
        for (offset, &rd) in (0..).step_by(width.bytes() as usize).zip(&self.saved) {
            self.insts.push(Inst::Load { width, rd, base: Reg::SP, offset });
        }
        self.move_stack(1);
    }

    fn move_stack(&mut self, direction: i32) {
        let frame = (self.saved.len() as u32 * self.xlen.bytes()).next_multiple_of(STACK_ALIGN);
        if frame > 0 {
            self.insts.push(Inst::addi(Reg::SP, Reg::SP, direction * frame as i32));
        }
    }
}

fn register(name: &str) -> Reg {
    Reg::from_name(name).unwrap_or_else(|| panic!("`{name}` is not a register"))
}
