//! Block copies and fills: in line when short, through the runtime otherwise.

use super::Selector;
use crate::ir::{BlockCopy, Type, Value};
use crate::isa::Opcode;
use crate::riscv::code::{Constant, Source};
use crate::riscv::platform::Platform;
use crate::riscv::{Helper, Inst, Reg, Symbol, Width};
use smallvec::smallvec;

/// The most moves that are written out. A call costs about a dozen instructions more.
const MOST_COPY_MOVES: u32 = 32;
const MOST_FILL_MOVES: u32 = 64;
const MOST_MOVES_UNOPTIMIZED: u32 = 4;
/// REIMU's `memcpy` and `memset` cost about one move. Other fills take several calls of `memcpy`.
const MOST_LIBRARY_MOVES: u32 = 2;
const MOST_DOUBLING_MOVES: u32 = 16;

impl Selector<'_> {
    pub(super) fn copy(&mut self, copy: &BlockCopy) {
        let align = self.alignment(copy.to, copy.align).min(self.alignment(copy.from, copy.align));
        if !self.is_short(copy.size / align, MOST_COPY_MOVES, MOST_LIBRARY_MOVES) {
            let args =
                smallvec![self.source(copy.to), self.source(copy.from), number(copy.size.into())];
            let helper = Helper::copy(common_alignment(align, copy.size), self.xlen);
            return self.call(Symbol::Helper(helper), args, smallvec![]);
        }
        for (at, width) in pieces(copy.size, align) {
            let (base, offset) = self.displaced(copy.from, at);
            let rs = self.compute(|rd| Inst::Load { width, rd, base, offset });
            let (base, offset) = self.displaced(copy.to, at);
            self.push(Inst::Store { width, rs, base, offset });
        }
    }

    pub(super) fn fill(&mut self, address: Value, value: Value, count: u32) {
        let cell = self.function.ty(value).size(self.xlen);
        let (size, align) = (count.saturating_mul(cell), self.alignment(address, cell));
        let pattern = self.repeated(value);
        let is_one_byte = cell == 1 || matches!(self.function.as_constant(value), Some(-1..=0));
        let on_reimu = if is_one_byte { MOST_LIBRARY_MOVES } else { MOST_DOUBLING_MOVES };
        if !self.is_short(size / align, MOST_FILL_MOVES, on_reimu) {
            let args = smallvec![self.source(address), pattern, number(size.into())];
            let helper = Helper::fill(common_alignment(align, size), self.xlen);
            return self.call(Symbol::Helper(helper), args, smallvec![]);
        }
        let rs = self.in_register(pattern);
        for (at, width) in pieces(size, align) {
            let (base, offset) = self.displaced(address, at);
            self.push(Inst::Store { width, rs, base, offset });
        }
    }

    fn is_short(&self, moves: u32, on_linux: u32, on_reimu: u32) -> bool {
        moves
            <= match self.environment.platform {
                Platform::Reimu => on_reimu,
                _ if self.environment.optimize => on_linux,
                _ => MOST_MOVES_UNOPTIMIZED,
            }
    }

    /// The widest access that the address allows: `least`, or more if that is known.
    fn alignment(&self, address: Value, least: u32) -> u32 {
        let known = match self.source(address) {
            Source::Constant(Constant::Stack(offset)) => {
                common_alignment(self.xlen.bytes(), offset as u32)
            }
            Source::Constant(Constant::Data(_)) => self.xlen.bytes(),
            _ if self.residues.is_some_and(|it| it.is_aligned(self.function, address, 0)) => 8,
            _ => 1,
        };
        known.max(least).min(self.xlen.bytes())
    }

    /// A register's worth of copies of the value.
    fn repeated(&mut self, value: Value) -> Source {
        let (ty, word) = (self.function.ty(value), self.xlen.word());
        if ty.size(self.xlen) == self.xlen.bytes() {
            return self.source(value);
        }
        let ones = word.wrap(if ty == Type::Bool { 0x0101_0101_0101_0101 } else { 0x1_0000_0001 });
        if let Some(constant) = self.function.as_constant(value) {
            return number(ones.wrapping_mul(ty.unsigned(constant) as i64));
        }
        let rs1 = self.register(value);
        let (op, rs1, rs2) = if ty == Type::Bool {
            let mask =
                self.compute(|rd| Inst::Binary { op: Opcode::Sub, rd, rs1: Reg::ZERO, rs2: rs1 });
            (Opcode::And, mask, self.in_register(number(ones)))
        } else {
            let high = self.compute(|rd| Inst::Immediate { op: Opcode::Slli, rd, rs1, imm: 32 });
            (
                Opcode::Or,
                high,
                self.compute(|rd| Inst::Immediate { op: Opcode::Srli, rd, rs1: high, imm: 32 }),
            )
        };
        Source::Reg(self.compute(|rd| Inst::Binary { op, rd, rs1, rs2 }))
    }
}

fn number(number: i64) -> Source {
    Source::Constant(Constant::Number(number))
}

/// The widest access, up to `align`, whose size divides `bytes`.
fn common_alignment(align: u32, bytes: u32) -> u32 {
    [8, 4].into_iter().find(|&size| size <= align && bytes.is_multiple_of(size)).unwrap_or(1)
}

/// The offsets and widths of the fewest accesses that cover a block.
fn pieces(size: u32, align: u32) -> impl Iterator<Item = (i64, Width)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let fits = |width: &Width| width.bytes() <= align.min(size - done);
        let width = [Width::Double, Width::Word, Width::Byte].into_iter().find(fits)?;
        done += width.bytes();
        Some((i64::from(done - width.bytes()), width))
    })
}
