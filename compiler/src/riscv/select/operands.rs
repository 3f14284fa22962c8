//! Gets values into registers, and addresses into a base and a 12-bit offset.
//!
//! A constant is computed once for all the uses that it dominates, in front of the loops around
//! it. The allocator computes it again at each use if it runs out of registers.

use super::Selector;
use super::cover::in_frame;
use crate::ir::{Block, Def, Value};
use crate::isa::Opcode;
use crate::riscv::code::{Constant, Instr, Source};
use crate::riscv::offsets::{split_offset, strip_offsets};
use crate::riscv::{Inst, Reg};
use crate::rules::Operand;

impl Selector<'_> {
    pub(super) fn source(&self, value: Value) -> Source {
        match self.function[value] {
            Def::Const(number) => Source::Constant(Constant::Number(number)),
            Def::DataAddress(data) => Source::Constant(Constant::Data(data)),
            Def::SlotAddress(slot) => {
                Source::Constant(Constant::Stack(self.environment.slots.offset(slot)))
            }
            _ => self.sources[value].expect("a wanted value is emitted before its uses"),
        }
    }

    pub(super) fn operand(&self, operand: Operand<Value>, built: &[Reg]) -> Source {
        match operand {
            Operand::Matched(value) => self.source(value),
            Operand::Const(_, number) => Source::Constant(Constant::Number(number)),
            Operand::Built(nth) => Source::Reg(built[nth]),
        }
    }

    pub(super) fn operand_register(&mut self, operand: Operand<Value>, built: &[Reg]) -> Reg {
        self.in_register(self.operand(operand, built))
    }

    pub(super) fn register(&mut self, value: Value) -> Reg {
        self.in_register(self.source(value))
    }

    pub(super) fn in_register(&mut self, source: Source) -> Reg {
        match source {
            Source::Reg(reg) => reg,
            Source::Constant(Constant::Number(0)) => Reg::ZERO,
            Source::Constant(Constant::Stack(0)) => Reg::SP,
            Source::Constant(constant) => self.share(None, constant),
        }
    }

    /// A register that holds the constant, plus the value if there is one.
    fn share(&mut self, addend: Option<Value>, constant: Constant) -> Reg {
        let key = (addend.map(|value| self.register(value)), constant);
        if let Some(&(reg, home)) = self.shared.get(&key)
            && self.nest.cfg.dominates(home, self.block)
        {
            return reg;
        }
        let user = self.block;
        self.block = self.coldest_place(addend);
        let reg = match key.0 {
            Some(rs1) => {
                let rs2 = self.in_register(Source::Constant(constant));
                self.compute(|rd| Inst::Binary { op: Opcode::Add, rd, rs1, rs2 })
            }
            None => {
                let rd = self.code.new_register();
                self.code.blocks[self.block]
                    .instrs
                    .push(Instr::Copy(rd, Source::Constant(constant)));
                rd
            }
        };
        if self.environment.optimize {
            self.shared.insert(key, (reg, self.block));
        }
        self.block = user;
        reg
    }

    /// The current block, or the preheader of a loop around it in which `operand` does not change.
    fn coldest_place(&self, operand: Option<Value>) -> Block {
        let is_register = |value: &Value| matches!(self.source(*value), Source::Reg(_));
        if !self.environment.optimize || !operand.iter().all(is_register) {
            return self.block;
        }
        let loops = self.nest.loops.around(self.block);
        let outside =
            loops.take_while(|&id| operand.is_none_or(|value| self.nest.is_invariant(id, value)));
        let frequency = |block: Block| self.code.blocks[block].frequency;
        let preheaders = outside.map(|id| self.nest.entry(id).from);
        preheaders.fold(
            self.block,
            |best, next| if frequency(next) < frequency(best) { next } else { best },
        )
    }

    /// Emits an `Offset` that the cover has found to lie in the frame. Returns whether it is one.
    pub(super) fn stack_offset(&mut self, inst: Value) -> bool {
        let (function, slots) = (self.function, self.environment.slots);
        let Def::Offset([base, index]) = function[inst] else { return false };
        self.sources[inst] = match (in_frame(function, slots, inst), self.cover.shortfall(inst)) {
            (Some(offset), _) => Some(Source::Constant(Constant::Stack(offset))),
            (None, Some(rest)) => in_frame(function, slots, base).map(|start| {
                Source::Reg(self.share(Some(index), Constant::Stack(start - i64::from(rest))))
            }),
            (None, None) => None,
        };
        self.sources[inst].is_some()
    }

    /// The base register and the offset of an access.
    pub(super) fn address(&mut self, address: Value, offset: i64) -> (Reg, i32) {
        let (base, bytes) = strip_offsets(self.function, address);
        self.displaced(base, offset + bytes + i64::from(self.cover.shortfall(base).unwrap_or(0)))
    }

    /// The same for `base + offset`, where `base` is held as it is.
    pub(super) fn displaced(&mut self, base: Value, offset: i64) -> (Reg, i32) {
        if let Source::Constant(Constant::Stack(start)) = self.source(base) {
            let (high, low) = split_offset(start + offset);
            return (self.in_register(Source::Constant(Constant::Stack(high))), low);
        }
        match split_offset(offset) {
            (0, low) => (self.register(base), low),
            (high, low) => (self.share(Some(base), Constant::Number(high)), low),
        }
    }
}
