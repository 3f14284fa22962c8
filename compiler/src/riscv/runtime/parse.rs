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
//! Labels are local to their routine. `.routine`, `.variable`, and an `.if` around them are not indented.

use super::{Body, Definition, Helper, Platform, Runtime};
use crate::isa::{Condition, Format, Opcode};
use crate::riscv::{Inst, Label, Reg, Symbol, Width, load_constant};
use crate::target::Xlen;
use std::sync::OnceLock;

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

/// Finds the routines and variables. A routine is read only when it is needed.
pub(super) fn survey(sources: &[&'static str], platform: Platform) -> Runtime {
    let mut runtime = Runtime { routines: Vec::new(), variables: Vec::new(), variable_bytes: 0 };
    for source in sources {
        let directives = source.match_indices("\n.").map(|(at, _)| &source[at + 1..]);
        for (text, line) in lines_for(directives, platform.xlen()) {
            match (line.head, &line.operands[..]) {
                (".routine", &[name, ..]) => {
                    runtime.routines.push(Definition { name, text, body: OnceLock::new() })
                }
                (".variable", &[name, size]) => {
                    runtime.variables.push((name, runtime.variable_bytes));
                    runtime.variable_bytes += Parser::new(platform).number(size) as u32;
                }
                _ => {}
            }
        }
    }
    runtime
}

/// Reads the routine at the start of `text`. None is recursive.
pub(super) fn routine(text: &'static str, platform: Platform) -> Body {
    let lines = lines_for(text.lines(), platform.xlen()).map(|(_, line)| line).enumerate();
    let own = lines.take_while(|(nth, line)| *nth == 0 || line.head != ".routine");
    Parser::new(platform).routine(&own.map(|(_, line)| line).collect::<Vec<_>>())
}

/// The first line of each text, without its comment, if it applies to this width.
fn lines_for(
    texts: impl Iterator<Item = &'static str>,
    xlen: Xlen,
) -> impl Iterator<Item = (&'static str, Line)> {
    let mut applies = true;
    texts.filter_map(move |text| {
        let code = text.split(['#', '\n']).next()?;
        let mut words = code.split([' ', ',', '(', ')']).filter(|word| !word.is_empty());
        match words.next()? {
            ".if" => applies = words.next()?.parse() == Ok(xlen.bits()),
            ".endif" => applies = true,
            head if applies => return Some((text, Line { head, operands: words.collect() })),
            _ => {}
        }
        None
    })
}

/// What an instruction, or the routine that it calls, leaves changed.
fn changed_by(inst: &Inst) -> u32 {
    match inst.callee() {
        Some(Symbol::Helper(callee)) => callee.body().changed,
        _ if *inst == Inst::SystemCall => Reg::A0.mask(),
        _ => inst.written().map_or(0, Reg::mask),
    }
}

/// The state while one routine is read.
struct Parser {
    xlen: Xlen,
    platform: Platform,
    labels: Vec<&'static str>,
    saved: Vec<Reg>,
    counter: i64,
    insts: Vec<Inst>,
}

impl Parser {
    fn new(platform: Platform) -> Parser {
        let (labels, saved, insts) = Default::default();
        Parser { xlen: platform.xlen(), platform, labels, saved, counter: 0, insts }
    }

    fn routine(mut self, lines: &[Line]) -> Body {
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
        let written = self.insts.iter().fold(0, |mask, inst| mask | changed_by(inst));
        let changed = match lines[0].operands[0].starts_with(IMPORTED) {
            true => Reg::CALLER_SAVED,
            false => written & !(saved | Reg::SP.mask() | HEAP_REGISTERS),
        };
        Body { insts: self.insts, changed }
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
                let &(_, offset) = Runtime::of(self.platform)
                    .variables
                    .iter()
                    .find(|variable| variable.0 == name)?;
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
        let index =
            Runtime::of(self.platform).routines.iter().position(|known| known.name == name)?;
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
