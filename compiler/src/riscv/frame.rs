//! The stack frame. From `sp` upwards: outgoing arguments, saved registers and the first spills,
//! the slots from smallest to largest, then the remaining spills.
//!
//! The room below the slots is fixed before allocation, so selection knows every slot's offset,
//! and the busiest spills stay within a 12-bit offset however large the arrays are.

use super::code::Constant;
use super::located::{Location, Step};
use super::offsets::split_offset;
use super::{Home, Inst, Reg, Symbol, Width, load_constant};
use crate::ir::{Def, Function, Slot};
use crate::isa::{IMMEDIATE_RANGE, Opcode};
use crate::target::Xlen;
use index_vec::{IndexVec, index_vec};

const ALIGNMENT: u64 = 16;

/// Where the slots lie.
pub struct Slots {
    offsets: IndexVec<Slot, i64>,
    outgoing_words: u32,
    /// How many saved registers and spills fit below the slots. `None` without slots.
    near_words: Option<u32>,
    end: u64,
}

impl Slots {
    pub fn new(function: &Function, xlen: Xlen) -> Slots {
        let mut used: Vec<Slot> = Vec::new();
        let mut offsets = index_vec![-1; function.slots.len()];
        for block in function.blocks.indices().filter(|_| !function.slots.is_empty()) {
            function.each_use(block, |value| match function[value] {
                Def::SlotAddress(slot) if std::mem::take(&mut offsets[slot]) != 0 => {
                    used.push(slot)
                }
                _ => {}
            });
        }
        used.sort_by_key(|&slot| function.slots[slot].size);
        let arguments = function.insts().map(|inst| match &function[inst] {
            Def::Call(call) => call.args.len().saturating_sub(Reg::ARGUMENTS.len()),
            _ => 0,
        });
        let outgoing_words = arguments.max().unwrap_or(0) as u32;
        let near_words = (!used.is_empty()).then(|| 16 + (function.size() / 16).min(64) as u32);
        let mut end = u64::from((outgoing_words + near_words.unwrap_or(0)) * xlen.bytes());
        for slot in used {
            let data = function.slots[slot];
            // Block routines move whole registers when the addresses allow it.
            let align =
                if data.size >= xlen.bytes() { xlen.bytes().max(data.align) } else { data.align };
            let start = end.next_multiple_of(align.into());
            (offsets[slot], end) = (start as i64, start + u64::from(data.size));
        }
        Slots {
            offsets,
            outgoing_words,
            near_words,
            end: end.next_multiple_of(xlen.bytes().into()),
        }
    }

    pub fn offset(&self, slot: Slot) -> i64 {
        self.offsets[slot]
    }

    pub fn is_empty(&self) -> bool {
        self.near_words.is_none()
    }
}

/// The frame once allocation has decided what is saved and spilled.
pub struct Frame {
    slots: Slots,
    saved: Vec<Reg>,
    pub size: u64,
    xlen: Xlen,
}

impl Frame {
    pub fn new(slots: Slots, saved_mask: u32, spills: u32, xlen: Xlen) -> Frame {
        let saved: Vec<Reg> =
            (0..Reg::PHYSICAL).map(Reg).filter(|reg| saved_mask & reg.mask() != 0).collect();
        let far_words = (saved.len() as u32 + spills).saturating_sub(slots.near_words.unwrap_or(0));
        let size = slots.end + u64::from(far_words * xlen.bytes());
        // A multiple of 4096 takes one instruction to load.
        let size = size.next_multiple_of(if size > 2032 { 4096 } else { ALIGNMENT });
        Frame { slots, saved, size, xlen }
    }

    /// The offset of the nth word that holds a saved register or a spill.
    fn word(&self, nth: u32) -> i64 {
        match self.slots.near_words.and_then(|near| nth.checked_sub(near)) {
            Some(far) => self.slots.end as i64 + i64::from(far * self.xlen.bytes()),
            None => i64::from((self.slots.outgoing_words + nth) * self.xlen.bytes()),
        }
    }

    fn offset(&self, location: Location) -> i64 {
        match location {
            Location::Spill(nth) => self.word(self.saved.len() as u32 + nth),
            Location::Outgoing(nth) => i64::from(nth * self.xlen.bytes()),
            Location::Incoming(nth) => self.size as i64 + i64::from(nth * self.xlen.bytes()),
            Location::Reg(_) => unreachable!("a register has no offset"),
        }
    }

    pub fn home(&self, location: Location) -> Home {
        match location {
            Location::Reg(reg) => Home::Register(reg.index()),
            _ => Home::Stack(self.offset(location) - self.size as i64),
        }
    }

    /// The slots that are used, with their offsets from the top of the frame.
    pub fn slots(&self) -> impl Iterator<Item = (Slot, i64)> {
        let used = self.slots.offsets.iter_enumerated().filter(|it| *it.1 >= 0);
        used.map(|(slot, offset)| (slot, offset - self.size as i64))
    }

    pub fn prologue(&self, out: &mut Vec<Inst>) {
        self.move_stack_pointer(-(self.size as i64), out);
        for (&reg, nth) in self.saved.iter().zip(0..) {
            self.store(reg, self.word(nth), out);
        }
    }

    pub fn epilogue(&self, out: &mut Vec<Inst>) {
        for (&reg, nth) in self.saved.iter().zip(0..) {
            self.load(reg, self.word(nth), out);
        }
        self.move_stack_pointer(self.size as i64, out);
    }

    fn move_stack_pointer(&self, bytes: i64, out: &mut Vec<Inst>) {
        if !IMMEDIATE_RANGE.contains(&bytes) {
            out.extend(load_constant(Reg::SCRATCH, bytes, self.xlen));
            out.push(Inst::Binary {
                op: Opcode::Add,
                rd: Reg::SP,
                rs1: Reg::SP,
                rs2: Reg::SCRATCH,
            });
        } else if bytes != 0 {
            out.push(Inst::addi(Reg::SP, Reg::SP, bytes as i32));
        }
    }

    /// The instructions of one step of allocated code.
    pub fn expand(&self, step: Step, out: &mut Vec<Inst>) {
        match step {
            Step::Run(inst) => out.push(inst),
            Step::Move { to: Location::Reg(rd), from: Location::Reg(rs) } => {
                out.push(Inst::mv(rd, rs))
            }
            Step::Move { to: Location::Reg(rd), from } => self.load(rd, self.offset(from), out),
            Step::Move { to, from: Location::Reg(rs) } => self.store(rs, self.offset(to), out),
            Step::Move { .. } => unreachable!("the allocator moves through a register"),
            Step::Materialize(rd, Constant::Number(number)) => {
                out.extend(load_constant(rd, number, self.xlen))
            }
            Step::Materialize(rd, Constant::Data(data)) => {
                out.push(Inst::Address { rd, symbol: Symbol::Data(data) })
            }
            Step::Materialize(rd, Constant::Stack(offset)) => {
                let (base, rest) = self.reach(offset, rd, out);
                out.extend((base != rd || rest != 0).then_some(Inst::addi(rd, base, rest)));
            }
        }
    }

    fn load(&self, rd: Reg, offset: i64, out: &mut Vec<Inst>) {
        let (base, offset) = self.reach(offset, rd, out);
        out.push(Inst::Load { width: Width::register(self.xlen), rd, base, offset });
    }

    fn store(&self, rs: Reg, offset: i64, out: &mut Vec<Inst>) {
        let (base, offset) = self.reach(offset, Reg::SCRATCH, out);
        out.push(Inst::Store { width: Width::register(self.xlen), rs, base, offset });
    }

    /// A base and a 12-bit offset for `sp + offset`. The base is `spare` if `sp` is too far.
    fn reach(&self, offset: i64, spare: Reg, out: &mut Vec<Inst>) -> (Reg, i32) {
        let (high, low) = split_offset(offset);
        if high == 0 {
            return (Reg::SP, low);
        }
        out.extend(load_constant(spare, high, self.xlen));
        out.push(Inst::Binary { op: Opcode::Add, rd: spare, rs1: spare, rs2: Reg::SP });
        (spare, low)
    }
}
