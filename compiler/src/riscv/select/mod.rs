//! Instruction selection. Operators and branches go by the rules, which z3 has proved; this module
//! adds what is not a pattern: memory, calls, and where constants are computed.
//!
//! `cover` goes backwards and chooses a rule for each value that is still wanted. `Selector` then
//! goes forwards and emits. Every value is held in canonical form, so an `i32` is sign-extended.

mod blocks;
mod cover;
mod operands;

use super::alignment::Residues;
use super::code::{CallSite, Code, CodeBlock, Constant, End, Instr, Source, Successor};
use super::convention::{Anchors, Convention, Conventions};
use super::frame::Slots;
use super::platform::Platform;
use super::prepare::Prepared;
use super::{Helper, Inst, Reg, Symbol, Width};
use crate::context::Context;
use crate::ir::{Block, Builtin, Callee, Def, Function, Terminator, Value};
use crate::isa::Format;
use crate::opt::edit::preheaders::LoopNest;
use crate::rules::{Head, Operand, Rewrite};
use crate::target::Xlen;
use cover::{BadImmediate, Cover, stored_value};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// What selection needs besides the function.
pub struct Environment<'a> {
    pub slots: &'a Slots,
    pub conventions: &'a Conventions,
    /// That of the function itself.
    pub own: &'a Convention,
    pub(super) platform: Platform,
    pub optimize: bool,
}

pub fn select(
    prepared: &Prepared,
    environment: &Environment,
    context: &mut Context,
) -> Result<Code, BadImmediate> {
    let Prepared { function, nest, residues } = prepared;
    let frequency = nest.loops.frequencies(function);
    let new_block = |&frequency: &f32| CodeBlock { frequency, ..CodeBlock::default() };
    let cover = Cover::new(function, nest, environment.slots, context);
    cover.check_immediates(context)?;
    let mut selector = Selector {
        function,
        nest,
        residues: residues.as_ref(),
        environment,
        xlen: context.target.xlen,
        cover,
        code: Code {
            blocks: frequency.iter().map(new_block).collect(),
            registers: Reg::PHYSICAL,
            anchors: environment.own.anchors.clone(),
        },
        block: Function::ENTRY,
        sources: function.value_table(None),
        shared: FxHashMap::default(),
    };
    for block in function.blocks.indices() {
        selector.block = block;
        selector.body();
        let successor = |selector: &mut Selector, edge: crate::ir::EdgeId| Successor {
            block: function[edge].block,
            args: function[edge].args.iter().map(|&argument| selector.source(argument)).collect(),
            frequency: nest.loops.edge_frequency(function, &frequency, edge),
        };
        let successors: SmallVec<[Successor; 2]> =
            function.edges_from(block).map(|edge| successor(&mut selector, edge)).collect();
        selector.code.blocks[block].end = selector.end(successors, context);
    }
    Ok(selector.code)
}

struct Selector<'a> {
    function: &'a Function,
    nest: &'a LoopNest,
    residues: Option<&'a Residues>,
    environment: &'a Environment<'a>,
    xlen: Xlen,
    cover: Cover,
    code: Code,
    block: Block,
    /// What holds each value that has been emitted.
    sources: IndexVec<Value, Option<Source>>,
    /// The latest register to hold a constant, or a constant added to a register, and its block.
    shared: FxHashMap<(Option<Reg>, Constant), (Reg, Block)>,
}

impl Selector<'_> {
    fn push(&mut self, inst: Inst) {
        self.code.blocks[self.block].instrs.push(Instr::Machine(inst));
    }

    /// Emits an instruction that writes a new register.
    fn compute(&mut self, inst: impl FnOnce(Reg) -> Inst) -> Reg {
        let rd = self.code.new_register();
        self.push(inst(rd));
        rd
    }

    fn define(&mut self, value: Value) -> Reg {
        let reg = self.code.new_register();
        self.sources[value] = Some(Source::Reg(reg));
        reg
    }

    fn body(&mut self) {
        let data = &self.function[self.block];
        self.code.blocks[self.block].params =
            data.params.iter().map(|&param| self.define(param)).collect();
        for (nth, reg) in self.code.anchors.iter().filter(|_| self.block == Function::ENTRY) {
            self.code.blocks[self.block].params[nth] = reg;
            self.sources[data.params[nth]] = Some(Source::Reg(reg));
        }
        self.code.blocks[self.block].instrs.reserve(data.insts.len() + 2);
        for &inst in &data.insts {
            if self.cover.is_wanted(inst) {
                self.instruction(inst);
            }
        }
    }

    fn instruction(&mut self, inst: Value) {
        let function = self.function;
        match function[inst] {
            Def::Load { address, offset } => {
                let (base, offset) = self.address(address, offset.into());
                let (width, rd) = (Width::of(function.ty(inst), self.xlen), self.define(inst));
                self.push(Inst::Load { width, rd, base, offset });
            }
            Def::Store { address, offset, value } => {
                let rs = self.register(stored_value(function, value));
                let (base, offset) = self.address(address, offset.into());
                self.push(Inst::Store {
                    width: Width::of(function.ty(value), self.xlen),
                    rs,
                    base,
                    offset,
                });
            }
            Def::Fill { address, value, count } => self.fill(address, value, count),
            Def::Copy(ref copy) => self.copy(copy),
            Def::Call(ref call)
                if call.callee == Callee::Builtin(Builtin::Allocate)
                    && function.as_constant(call.args[2]) == Some(0) =>
            {
                let size = [self.source(call.args[0])].into_iter().collect();
                let address = [self.define(inst)].into_iter().collect();
                self.call(Symbol::Helper(Helper::claim(self.xlen)), size, address);
            }
            Def::Call(ref call) => {
                let args = call.args.iter().map(|&argument| self.source(argument)).collect();
                let results = [inst]
                    .into_iter()
                    .chain(call.second)
                    .filter(|&result| function.ty(result) != crate::ir::Type::Void);
                let results = results.map(|result| self.define(result)).collect();
                let symbol = match call.callee {
                    Callee::Function(id) => Symbol::Function(id),
                    Callee::Builtin(builtin) => Symbol::Helper(Helper::builtin(builtin, self.xlen)),
                };
                self.call(symbol, args, results);
            }
            Def::Offset(_) if self.stack_offset(inst) => {}
            _ => self.operator(inst),
        }
    }

    fn operator(&mut self, inst: Value) {
        if let Some(rewrite) = self.cover.next_rewrite() {
            let built = self.emit(&rewrite, rewrite.instructions.len());
            self.sources[inst] = Some(self.operand(rewrite.result, &built));
            return;
        }
        let Def::Op(op, args) = self.function[inst] else {
            unreachable!("rules cover addition and equality")
        };
        let helper = Helper::arithmetic(op, self.function.ty(inst), self.xlen);
        let helper = helper.unwrap_or_else(|| panic!("no rule selects {}", op.name()));
        let args = args[..op.arity()].iter().map(|&argument| self.source(argument)).collect();
        let results = [self.define(inst)].into_iter().collect();
        self.call(Symbol::Helper(helper), args, results);
    }

    /// Emits the first instructions of a rule's right side, and returns their results.
    fn emit(&mut self, rewrite: &Rewrite<Value>, count: usize) -> SmallVec<[Reg; 4]> {
        let mut built = SmallVec::new();
        for instruction in &rewrite.instructions[..count] {
            let Head::Machine(op) = instruction.head else { unreachable!("not a selection rule") };
            let rs1 = self.operand_register(instruction.args[0], &built);
            built.push(match (op.format(), instruction.args[1]) {
                (Format::Unary, _) => self.compute(|rd| Inst::Unary { op, rd, rs1 }),
                (Format::Register, second) => {
                    let rs2 = self.operand_register(second, &built);
                    self.compute(|rd| Inst::Binary { op, rd, rs1, rs2 })
                }
                (_, Operand::Const(_, imm)) => {
                    self.compute(|rd| Inst::Immediate { op, rd, rs1, imm: imm as i32 })
                }
                _ => unreachable!("an immediate is a constant"),
            });
        }
        built
    }

    fn call(
        &mut self,
        mut symbol: Symbol,
        args: SmallVec<[Source; 4]>,
        results: SmallVec<[Reg; 2]>,
    ) {
        if let Symbol::Helper(helper) = &mut symbol {
            *helper =
                helper.on(self.environment.platform).expect("the platform has what is called");
        }
        let Convention { anchors, clobbers } = match symbol {
            Symbol::Function(id) => self.environment.conventions[id].clone(),
            Symbol::Helper(helper) => {
                Convention { anchors: Anchors::default(), clobbers: helper.clobbers() }
            }
            _ => unreachable!("only code is called"),
        };
        let moved = anchors.iter().filter(|&(nth, reg)| args[nth] != Source::Reg(reg));
        let passing = Reg::ARGUMENTS.into_iter().take(args.len().max(results.len()));
        let clobbers = (passing.chain(moved.map(|(_, reg)| reg)))
            .fold(clobbers | Reg::RA.mask(), |mask, reg| mask | reg.mask());
        let call = CallSite { symbol, args, results, anchors, clobbers };
        self.code.blocks[self.block].instrs.push(Instr::Call(Box::new(call)));
    }

    fn end(&mut self, mut successors: SmallVec<[Successor; 2]>, context: &mut Context) -> End {
        match &self.function[self.block].end {
            Terminator::Jump(_) => End::Jump(successors.remove(0)),
            Terminator::Branch(..) => {
                let rewrite = self.cover.next_rewrite().expect("a rule branches on any boolean");
                let (branch, before) =
                    rewrite.instructions.split_last().expect("the branch itself");
                let Head::Branch(condition) = branch.head else {
                    unreachable!("not a branch rule")
                };
                let built = self.emit(&rewrite, before.len());
                let compared = [0, 1].map(|nth| self.operand_register(branch.args[nth], &built));
                End::Branch(
                    condition,
                    compared,
                    Box::new(successors.into_inner().expect("two edges")),
                )
            }
            Terminator::Return(results) => {
                let results = results.iter().map(|&result| self.source(result)).collect();
                self.leave(results, context)
            }
            Terminator::Unreachable => End::Trap,
        }
    }

    /// Returns, by a jump to the last callee where that does the same.
    fn leave(&mut self, results: SmallVec<[Source; 4]>, context: &mut Context) -> End {
        let instrs = &mut self.code.blocks[self.block].instrs;
        let Some(Instr::Call(call)) = instrs.last() else { return End::Leave(None, results) };
        if call.symbol == Symbol::Helper(Helper::builtin(Builtin::Exit, self.xlen)) {
            return End::Trap;
        }
        let passes_results_on = results.iter().map(|source| source.reg()).eq(call
            .results
            .iter()
            .take(results.len())
            .copied()
            .map(Some));
        // What the call changes and this function must restore, it has to restore afterwards.
        let needs_frame = !self.environment.slots.is_empty()
            || call.args.len() > Reg::ARGUMENTS.len()
            || call.clobbers & !self.environment.own.clobbers != 0;
        if !self.environment.optimize
            || needs_frame
            || !passes_results_on
            || !context.spend("tail call")
        {
            return End::Leave(None, results);
        }
        let end = End::Leave(Some((call.symbol, call.anchors.clone())), call.args.clone());
        instrs.pop();
        end
    }
}
