//! Machine code before register allocation: still in SSA form, on virtual registers.
//!
//! Apart from `zero`, `sp` and anchored parameters, no physical register appears. Calls, returns
//! and edges list their operands, and the allocator moves those to where the convention or the
//! successor wants them.

use super::convention::Anchors;
use super::{Inst, Reg, Symbol};
use crate::ir::{Block, DataId};
use crate::isa::Condition;
use index_vec::IndexVec;
use smallvec::SmallVec;

/// What can be computed anywhere, from no register but `sp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Number(i64),
    /// `sp` plus this.
    Stack(i64),
    Data(DataId),
}

/// What a move reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Reg(Reg),
    Constant(Constant),
}

#[derive(Clone, Debug)]
pub enum Instr {
    /// A computation, a load or a store.
    Machine(Inst),
    /// Gives a virtual register the value of another, or of a constant.
    Copy(Reg, Source),
    Call(Box<CallSite>),
}

#[derive(Clone, Debug)]
pub struct CallSite {
    pub symbol: Symbol,
    pub args: SmallVec<[Source; 4]>,
    pub results: SmallVec<[Reg; 2]>,
    pub anchors: Anchors,
    /// The mask of the registers that do not survive it.
    pub clobbers: u32,
}

#[derive(Clone, Debug)]
pub struct Successor {
    pub block: Block,
    pub args: SmallVec<[Source; 2]>,
    pub frequency: f32,
}

#[derive(Clone, Debug, Default)]
pub enum End {
    Jump(Successor),
    /// To the first successor if the condition holds of the two registers.
    Branch(Condition, [Reg; 2], Box<[Successor; 2]>),
    /// Returns, or jumps to a routine that will, with these as results or as its arguments.
    Leave(Option<(Symbol, Anchors)>, SmallVec<[Source; 4]>),
    #[default]
    Trap,
}

#[derive(Clone, Debug, Default)]
pub struct CodeBlock {
    pub params: SmallVec<[Reg; 4]>,
    pub instrs: Vec<Instr>,
    pub end: End,
    pub frequency: f32,
}

/// One function. Its blocks are those of the IR function, so analyses of that apply.
#[derive(Clone, Debug)]
pub struct Code {
    pub blocks: IndexVec<Block, CodeBlock>,
    /// One more than the highest register.
    pub registers: u32,
    pub anchors: Anchors,
}

impl Code {
    pub fn new_register(&mut self) -> Reg {
        self.registers += 1;
        Reg(self.registers - 1)
    }

    /// A table with one entry for each register, the physical ones included.
    pub fn table<T: Clone>(&self, initial: T) -> Vec<T> {
        vec![initial; self.registers as usize]
    }

    /// The block that defines each virtual register.
    pub fn defining_blocks(&self) -> Vec<Block> {
        let mut home = self.table(Block::new(0));
        for (id, block) in self.blocks.iter_enumerated() {
            block.params.iter().for_each(|param| home[param.index()] = id);
            block.instrs.iter().for_each(|instr| instr.each_result(|reg| home[reg.index()] = id));
        }
        home
    }

    /// The constant that each virtual register holds, where that is plain to see.
    pub fn constants(&self) -> Vec<Option<Constant>> {
        let mut constants = self.table(None);
        for instr in self.blocks.iter().flat_map(|block| &block.instrs) {
            if let Instr::Copy(reg, Source::Constant(constant)) = *instr {
                constants[reg.index()] = Some(constant);
            }
        }
        constants
    }
}

impl Source {
    pub fn reg(self) -> Option<Reg> {
        match self {
            Source::Reg(reg) => Some(reg),
            Source::Constant(_) => None,
        }
    }

    fn map(&mut self, image: &mut impl FnMut(Reg) -> Reg) {
        if let Source::Reg(reg) = self {
            *reg = image(*reg);
        }
    }
}

impl Inst {
    /// The registers that a computation, load or store reads. `zero` fills the gaps.
    #[inline]
    pub(super) fn read(self) -> [Reg; 2] {
        match self {
            Inst::Binary { rs1, rs2, .. } | Inst::Store { rs: rs1, base: rs2, .. } => [rs1, rs2],
            Inst::Immediate { rs1, .. }
            | Inst::Unary { rs1, .. }
            | Inst::Load { base: rs1, .. } => [rs1, Reg::ZERO],
            _ => [Reg::ZERO; 2],
        }
    }

    /// The same computation, load or store on other registers.
    #[inline]
    pub(super) fn on(self, rd: Reg, [rs1, rs2]: [Reg; 2]) -> Inst {
        match self {
            Inst::Binary { op, .. } => Inst::Binary { op, rd, rs1, rs2 },
            Inst::Immediate { op, imm, .. } => Inst::Immediate { op, rd, rs1, imm },
            Inst::Unary { op, .. } => Inst::Unary { op, rd, rs1 },
            Inst::Load { width, offset, .. } => Inst::Load { width, rd, base: rs1, offset },
            Inst::Store { width, offset, .. } => Inst::Store { width, rs: rs1, base: rs2, offset },
            other => other,
        }
    }
}

fn each_register(sources: &[Source], visit: impl FnMut(Reg)) {
    sources.iter().filter_map(|source| source.reg()).filter(|reg| reg.is_virtual()).for_each(visit);
}

impl Instr {
    /// Visits the virtual registers that it reads.
    #[inline]
    pub fn each_use(&self, visit: impl FnMut(Reg)) {
        match self {
            Instr::Machine(inst) => {
                inst.read().into_iter().filter(|reg| reg.is_virtual()).for_each(visit)
            }
            Instr::Copy(_, source) => each_register(&[*source], visit),
            Instr::Call(call) => each_register(&call.args, visit),
        }
    }

    #[inline]
    pub fn each_result(&self, mut visit: impl FnMut(Reg)) {
        match self {
            Instr::Machine(inst) => inst.written().into_iter().for_each(visit),
            Instr::Copy(reg, _) => visit(*reg),
            Instr::Call(call) => call.results.iter().copied().for_each(visit),
        }
    }

    /// Replaces each register that it reads, a physical one too, by its image.
    pub fn map_uses(&mut self, mut image: impl FnMut(Reg) -> Reg) {
        match self {
            Instr::Machine(inst) => {
                *inst = inst.on(inst.written().unwrap_or(Reg::ZERO), inst.read().map(image))
            }
            Instr::Copy(_, source) => source.map(&mut image),
            Instr::Call(call) => call.args.iter_mut().for_each(|source| source.map(&mut image)),
        }
    }
}

impl End {
    /// Those of the routine that it jumps to.
    pub fn anchors(&self) -> Anchors {
        match self {
            End::Leave(Some((_, anchors)), _) => anchors.clone(),
            _ => Anchors::default(),
        }
    }

    #[inline]
    pub fn successors(&self) -> &[Successor] {
        match self {
            End::Jump(only) => std::slice::from_ref(only),
            End::Branch(_, _, both) => &both[..],
            _ => &[],
        }
    }

    /// Visits the virtual registers that it reads, the arguments of its edges included.
    #[inline]
    pub fn each_use(&self, mut visit: impl FnMut(Reg)) {
        match self {
            End::Branch(_, compared, _) => {
                compared.iter().filter(|reg| reg.is_virtual()).for_each(|&reg| visit(reg))
            }
            End::Leave(_, sources) => each_register(sources, &mut visit),
            _ => {}
        }
        self.successors().iter().for_each(|successor| each_register(&successor.args, &mut visit));
    }

    pub fn map_uses(&mut self, mut image: impl FnMut(Reg) -> Reg) {
        match self {
            End::Jump(only) => only.args.iter_mut().for_each(|source| source.map(&mut image)),
            End::Branch(_, compared, both) => {
                *compared = compared.map(&mut image);
                both.iter_mut()
                    .flat_map(|successor| &mut successor.args)
                    .for_each(|source| source.map(&mut image));
            }
            End::Leave(_, sources) => sources.iter_mut().for_each(|source| source.map(&mut image)),
            End::Trap => {}
        }
    }
}

impl CodeBlock {
    pub fn each_use(&self, mut visit: impl FnMut(Reg)) {
        self.instrs.iter().for_each(|instr| instr.each_use(&mut visit));
        self.end.each_use(visit);
    }

    pub fn map_uses(&mut self, mut image: impl FnMut(Reg) -> Reg) {
        self.instrs.iter_mut().for_each(|instr| instr.map_uses(&mut image));
        self.end.map_uses(image);
    }
}
