//! The IR interpreter. It checks every fault that the IR defines.
//!
//! Frames live on a stack of their own, so deep recursion needs no deep host stack. The module
//! must be well formed.

mod endless;

use super::console::Console;
use super::memory::{Memory, Scalar};
use super::outcome::Halt;
use super::texts::Texts;
use super::{FaultKind, Limit, Limits, Outcome, Site, Stop, Streams};
use crate::ir::{
    BlockData, Builtin, Call, Callee, Data, DataId, Def, Edge, Function, Initial, Module,
    Terminator, Type, Value,
};
use index_vec::IndexVec;

/// Block operations cost one step for this many bytes.
const BYTES_PER_STEP: u64 = 32;

/// Runs a well-formed module from `main`.
pub fn run_ir(module: &Module, input: &[u8], limits: Limits) -> Outcome {
    run_main(Machine::new(module, input, limits))
}

/// Like [`run_ir`], but reads and writes as it goes.
pub fn run_ir_streaming(module: &Module, streams: Streams, limits: Limits) -> Stop {
    let console = Console::streaming(streams, limits.output);
    run_main(Machine { console, ..Machine::new(module, &[], limits) }).stop
}

fn run_main(mut machine: Machine) -> Outcome {
    let module = machine.module;
    let main = module.find("main").map(|id| &module.functions[id]);
    let stop = match main.filter(|main| main.params().is_empty()) {
        Some(main) => machine.run(main, &[]).err().unwrap_or(Stop::Exit(0)),
        None => stop_inside(FaultKind::NoMain.into(), "main"),
    };
    Outcome { steps: machine.steps, output: machine.console.into_output(), stop }
}

fn stop_inside(halt: Halt, function: &str) -> Stop {
    halt.at(|| Site::Function(function.into()))
}

/// A call in progress.
#[derive(Clone, Copy)]
struct Frame<'a> {
    function: &'a Function,
    block: &'a BlockData,
    /// The position in the block of the next instruction.
    next: usize,
    first_register: usize,
    first_slot: usize,
}

pub(super) struct Machine<'a> {
    module: &'a Module,
    limits: Limits,
    steps: u64,
    pub(super) console: Console<'a>,
    registers: Vec<Scalar>,
    callers: Vec<Frame<'a>>,
    /// Arguments or results on their way.
    passed: Vec<Scalar>,
    pub(super) memory: Memory,
    pub(super) texts: Texts,
    /// The address of each constant object.
    pub(super) data: IndexVec<DataId, Scalar>,
}

impl<'a> Machine<'a> {
    pub(super) fn new(module: &'a Module, input: &'a [u8], limits: Limits) -> Self {
        let (mut memory, mut texts) = (Memory::new(module.xlen), Texts::default());
        let allocate = |data: &Data| match data {
            Data::Text(text) => texts.add(text),
            Data::Cells { size, .. } => memory.push(*size, module.xlen.bytes()),
        };
        let data = module.data.iter().map(allocate).collect();
        Machine {
            module,
            limits,
            steps: 0,
            console: Console::new(input, limits.output),
            registers: Vec::new(),
            callers: Vec::new(),
            passed: Vec::new(),
            memory,
            texts,
            data,
        }
        .with_constants_written()
    }

    fn with_constants_written(mut self) -> Self {
        let module = self.module;
        for (id, data) in module.data.iter_enumerated() {
            let Data::Cells { cells, .. } = data else { continue };
            for &(offset, initial) in cells {
                let (ty, value) = match initial {
                    Initial::Scalar(ty, number) => (ty, Scalar::number(number)),
                    Initial::Address(target) => (Type::Ptr, self.data[target]),
                };
                let address = self.memory.offset(self.data[id], offset.into());
                self.memory.fill(address, ty, value, 1).expect("constant cells fit their object");
            }
        }
        self.memory.freeze();
        self
    }

    /// Calls a function, and gives its results.
    pub(super) fn run(
        &mut self,
        function: &'a Function,
        args: &[Scalar],
    ) -> Result<Vec<Scalar>, Stop> {
        self.passed = args.to_vec();
        let mut frame =
            self.enter(function, 0).map_err(|halt| stop_inside(halt, &function.name))?;
        self.run_from(&mut frame).map_err(|halt| stop_inside(halt, &frame.function.name))?;
        Ok(std::mem::take(&mut self.passed))
    }

    fn run_from(&mut self, frame: &mut Frame<'a>) -> Result<(), Halt> {
        loop {
            while let Some(&inst) = frame.block.insts.get(frame.next) {
                frame.next += 1;
                self.execute(frame, inst)?;
            }
            let block = frame.block;
            self.charge(block.insts.len() as u64 + 1)?;
            match &block.end {
                Terminator::Jump(edge) => self.follow(frame, edge),
                Terminator::Branch(condition, edges) => {
                    let taken = usize::from(self.get(frame, *condition).bits == 0);
                    self.follow(frame, &edges[taken]);
                }
                Terminator::Return(results) => {
                    self.pass(frame, results);
                    self.memory.truncate(frame.first_slot);
                    let Some(caller) = self.callers.pop() else { return Ok(()) };
                    *frame = caller;
                    self.receive_results(frame);
                }
                Terminator::Unreachable => return Err(FaultKind::Unreachable.into()),
            }
        }
    }

    #[inline(always)]
    fn execute(&mut self, frame: &mut Frame<'a>, inst: Value) -> Result<(), Halt> {
        let function = frame.function;
        let result = match function[inst] {
            Def::Op(op, [condition, yes, no]) if op.arity() == 3 => {
                self.get(frame, if self.get(frame, condition).bits != 0 { yes } else { no })
            }
            Def::Op(op, [a, b, _]) => {
                let (a, b) = (self.get(frame, a).bits, self.get(frame, b).bits);
                let fault =
                    if b == 0 { FaultKind::DivisionByZero } else { FaultKind::DivisionOverflow };
                Scalar::number(op.eval(function.operation_type(inst), [a, b, 0]).ok_or(fault)?)
            }
            Def::Offset([address, bytes]) => self.at(frame, address, self.get(frame, bytes).bits),
            Def::Element { base, index, stride, count } => {
                let index = self.module.xlen.word().unsigned(self.get(frame, index).bits);
                if index >= u64::from(count) {
                    return Err(FaultKind::IndexOutOfRange.into());
                }
                self.at(frame, base, (index * u64::from(stride)) as i64)
            }
            Def::SameAddress([a, b]) => {
                let (a, b) = (self.get(frame, a), self.get(frame, b));
                if a.object != b.object {
                    return Err(FaultKind::UnrelatedAddresses.into());
                }
                Scalar::number(i64::from(a.bits == b.bits))
            }
            Def::Load { address, offset } => {
                self.memory.load(self.at(frame, address, offset.into()), function.ty(inst))?
            }
            Def::Store { address, offset, value } => {
                let (address, cell) =
                    (self.at(frame, address, offset.into()), self.get(frame, value));
                return Ok(self.memory.fill(address, function.ty(value), cell, 1)?);
            }
            Def::Fill { address, value, count } => {
                let (address, cell) = (self.get(frame, address), self.get(frame, value));
                self.steps += u64::from(count) * 4 / BYTES_PER_STEP;
                return Ok(self.memory.fill(address, function.ty(value), cell, count)?);
            }
            Def::Copy(ref copy) => {
                let (to, from) = (self.get(frame, copy.to), self.get(frame, copy.from));
                self.steps += u64::from(copy.size) / BYTES_PER_STEP;
                return Ok(self.memory.copy([to, from], copy.size, copy.align, &copy.cells)?);
            }
            Def::Call(ref call) => return self.call(frame, inst, call),
            _ => unreachable!("a well-formed block lists only instructions"),
        };
        self.set(frame, inst, result);
        Ok(())
    }

    fn call(&mut self, frame: &mut Frame<'a>, inst: Value, call: &Call) -> Result<(), Halt> {
        self.pass(frame, &call.args);
        let first_free = frame.first_register + frame.function.value_count();
        match call.callee {
            Callee::Function(id) => {
                let module = self.module;
                self.callers.push(*frame);
                *frame = self.enter(&module.functions[id], first_free)?;
            }
            Callee::Builtin(builtin) => {
                let text_bytes = self.texts.footprint();
                let result = self.call_builtin(builtin)?;
                self.steps += (self.texts.footprint() - text_bytes) / BYTES_PER_STEP;
                self.check_memory(first_free)?;
                self.set(frame, inst, result);
            }
        }
        Ok(())
    }

    /// A frame for `function`, whose arguments have been passed.
    fn enter(&mut self, function: &'a Function, first_register: usize) -> Result<Frame<'a>, Halt> {
        if self.callers.len() >= self.limits.depth as usize {
            return Err(Limit::Depth.into());
        }
        let first_slot = self.memory.height();
        for slot in &function.slots {
            self.memory.push(slot.size, slot.align);
        }
        let register_count = first_register + function.value_count();
        self.check_memory(register_count)?;
        if self.registers.len() < register_count {
            self.registers.resize(register_count, Scalar::default());
        }
        let block = &function[Function::ENTRY];
        let frame = Frame { function, block, next: 0, first_register, first_slot };
        self.receive(&frame, &block.params);
        Ok(frame)
    }

    fn call_builtin(&mut self, builtin: Builtin) -> Result<Scalar, Halt> {
        let [a, b] = [0, 1].map(|i| self.passed.get(i).copied().unwrap_or_default());
        let word = self.module.xlen.word();
        Ok(match builtin {
            Builtin::PrintInt | Builtin::PrintlnInt => {
                self.console.write_int(a.bits as i32, builtin == Builtin::PrintlnInt)?;
                Scalar::default()
            }
            Builtin::Print | Builtin::Println => {
                self.console.write(self.texts.get(a)?, builtin == Builtin::Println)?;
                Scalar::default()
            }
            Builtin::GetInt => {
                Scalar::number(self.console.read_int().ok_or(FaultKind::BadInput)?.into())
            }
            Builtin::GetString => self.texts.add(&self.console.read_line()),
            Builtin::Exit => return Err(Halt::Exit(a.bits as u8)),
            Builtin::UnsignedText => self.texts.add(word.unsigned(a.bits).to_string().as_bytes()),
            Builtin::SignedText => self.texts.add(a.bits.to_string().as_bytes()),
            Builtin::Concat => self.texts.concat(a, b)?,
            Builtin::Allocate => {
                let bytes = |count: Scalar| {
                    u32::try_from(word.unsigned(count.bits)).map_err(|_| Limit::Memory)
                };
                let (size, kept) = (bytes(a)?, bytes(self.passed[2])?);
                self.steps += u64::from(kept) / BYTES_PER_STEP;
                self.memory.allocate(size, b, kept)?
            }
            Builtin::Forget => {
                self.memory.forget(a.object);
                Scalar::default()
            }
            Builtin::RequireAlive if self.memory.is_gone(a.object) => {
                return Err(FaultKind::Dangling.into());
            }
            Builtin::RequireAlive => Scalar::default(),
            Builtin::TextLength => Scalar::number(word.wrap(self.texts.get(a)?.len() as i64)),
            Builtin::CompareTexts => {
                Scalar::number(self.texts.get(a)?.cmp(self.texts.get(b)?) as i64)
            }
        })
    }

    #[inline]
    fn follow(&mut self, frame: &mut Frame<'a>, edge: &Edge) {
        let function = frame.function;
        let block = &function[edge.block];
        self.pass(frame, &edge.args);
        self.receive(frame, &block.params);
        (frame.block, frame.next) = (block, 0);
    }

    #[inline]
    fn pass(&mut self, frame: &Frame, values: &[Value]) {
        self.passed.clear();
        for &value in values {
            let scalar = self.get(frame, value);
            self.passed.push(scalar);
        }
    }

    #[inline]
    fn receive(&mut self, frame: &Frame, values: &[Value]) {
        for (value, &scalar) in values.iter().zip(&self.passed) {
            self.registers[frame.first_register + value.index()] = scalar;
        }
    }

    fn receive_results(&mut self, frame: &Frame) {
        let call = frame.block.insts[frame.next - 1];
        match frame.function.second_result(call) {
            Some(second) => self.receive(frame, &[call, second]),
            None => self.receive(frame, &[call]),
        }
    }

    #[inline(always)]
    fn get(&self, frame: &Frame, value: Value) -> Scalar {
        match frame.function[value] {
            Def::Const(number) => Scalar::number(number),
            Def::SlotAddress(slot) => self.memory.address(frame.first_slot + slot.index()),
            Def::DataAddress(data) => self.data[data],
            _ => self.registers[frame.first_register + value.index()],
        }
    }

    #[inline(always)]
    fn set(&mut self, frame: &Frame, value: Value, scalar: Scalar) {
        self.registers[frame.first_register + value.index()] = scalar;
    }

    #[inline(always)]
    fn at(&self, frame: &Frame, address: Value, bytes: i64) -> Scalar {
        self.memory.offset(self.get(frame, address), bytes)
    }

    #[inline]
    fn charge(&mut self, steps: u64) -> Result<(), Limit> {
        self.steps += steps;
        if self.steps > self.limits.steps { Err(Limit::Steps) } else { Ok(()) }
    }

    fn check_memory(&self, register_count: usize) -> Result<(), Limit> {
        let registers = (register_count * size_of::<Scalar>()) as u64;
        let used = registers + self.memory.footprint() + self.texts.footprint();
        if used > self.limits.memory { Err(Limit::Memory) } else { Ok(()) }
    }
}
