//! Running a linked program.

use super::libc::FUNCTIONS;
use super::link::{LIBC, Program, TEXT};
use super::scan::Stream;
use super::{Limits, Run, Stop};
use crate::decode::{Inst, Op};
use crate::hart::{Next, Registers, step};
use crate::memory::{Access, Memory, PAGE};
use crate::{Fault, meter};
use std::ops::Range;

pub(super) const STACK: Range<u32> = 255 << 20..256 << 20;
/// Where `main` returns to.
const END: u32 = 4;
/// What the C library leaves in the registers that a callee may change.
const POISON: u32 = 0xdead_beef;

pub(super) struct Machine {
    x: Registers,
    memory: Memory,
    data: Range<u32>,
    /// What `malloc` has handed out so far. Nothing past it can be touched.
    pub heap: Range<u32>,
    pub input: Stream,
    pub output: Vec<u8>,
    /// The last word that `%s` has read, which it gives again at the end of the input.
    pub word: Vec<u8>,
    pub cycles: u64,
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Stop {
        Stop::Fault(fault.to_string())
    }
}

impl Program {
    /// Calls `main`.
    pub fn run(&self, input: &[u8], limits: Limits) -> Run {
        let heap = (self.data.end + 1).next_multiple_of(PAGE as u32);
        let mut machine = Machine {
            x: [0; 256],
            memory: Memory::new(STACK.end.into()),
            data: self.data.clone(),
            heap: heap..heap + 16,
            input: Stream::new(input.into()),
            output: Vec::new(),
            word: Vec::new(),
            cycles: 0,
        };
        let end = machine.run(self, limits);
        Run { output: machine.output, end, cycles: machine.cycles }
    }
}

impl Machine {
    fn run(&mut self, program: &Program, limits: Limits) -> Result<u32, Stop> {
        self.memory.map(0..STACK.end.into(), Access::Write);
        for (address, bytes) in &program.contents {
            self.memory.initialize((*address).into(), bytes)?;
        }
        self.set(1, END);
        self.set(2, STACK.end);
        let (mut pc, mut work) = (program.main, 0);
        while work < limits.instructions {
            let slot = |start: u32| {
                if pc.is_multiple_of(4) { pc.wrapping_sub(start) as usize / 4 } else { usize::MAX }
            };
            let next = if let Some(&Some(inst)) = program.text.get(slot(TEXT)) {
                work += 1;
                self.execute(inst, pc)
            } else if let Some((name, function)) = FUNCTIONS.get(slot(LIBC)) {
                let before = self.cycles;
                let result = function(self).map_err(|why| Stop::Fault(format!("{name}: {why}")))?;
                work += self.cycles - before;
                if self.output.len() as u64 > limits.output {
                    return Err(Stop::Limit("output"));
                }
                (5..8).chain(11..18).chain(28..32).for_each(|register| self.set(register, POISON));
                self.set(10, result);
                Ok(self.x[1] as u32)
            } else if pc == END {
                return Ok(self.argument(0));
            } else {
                Err(Fault::WildJump.into())
            };
            pc = next.map_err(|why| Stop::Fault(format!("{why} (pc {pc:#x})")))?;
        }
        Err(Stop::Limit("instruction"))
    }

    #[inline(always)]
    fn execute(&mut self, inst: Inst, pc: u32) -> Result<u32, Stop> {
        use Op::*;
        let [a, b] = [inst.rs1, inst.rs2].map(|it| self.x[usize::from(it)] as i32);
        let address = a.wrapping_add(inst.imm) as u32;
        match inst.op {
            Lb | Lbu | Sb => self.demand(address, 1)?,
            Lh | Lhu | Sh => self.demand(address, 2)?,
            Lw | Sw => self.demand(address, 4)?,
            DivW | DivuW | RemW | RemuW if b == 0 => {
                return Err(Stop::Fault("division by zero".into()));
            }
            DivW | RemW if (a, b) == (i32::MIN, -1) => {
                return Err(Stop::Fault("the division overflows".into()));
            }
            _ => {}
        }
        self.cycles += meter::cycles(inst.op);
        match step::<false>(inst, pc.into(), &mut self.x, &mut self.memory)? {
            Next::At(next) => Ok(next as u32),
            _ => Err(Stop::Fault("there are no system calls".into())),
        }
    }

    fn set(&mut self, register: usize, value: u32) {
        self.x[register] = value as i32 as u64;
    }

    /// That in `a0` is number 0.
    pub fn argument(&self, number: usize) -> u32 {
        self.x[10 + number] as u32
    }

    /// The bytes from `address` to the end of its area.
    #[inline(always)]
    pub fn room(&self, address: u32) -> u32 {
        let area = [&STACK, &self.heap, &self.data].into_iter().find(|it| it.contains(&address));
        area.map_or(0, |area| area.end - address)
    }

    #[inline(always)]
    fn demand(&self, address: u32, size: u32) -> Result<(), Stop> {
        match self.room(address) >= size {
            true => Ok(()),
            false => Err(Stop::Fault(format!("access out of bounds at {address:#x}"))),
        }
    }

    pub fn read(&mut self, address: u32, size: u32) -> Result<Vec<u8>, Stop> {
        self.demand(address, size)?;
        (0..size).map(|offset| Ok(self.memory.load::<1>((address + offset).into())?[0])).collect()
    }

    pub fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), Stop> {
        self.demand(address, bytes.len() as u32)?;
        Ok(self.memory.initialize(address.into(), bytes)?)
    }

    pub fn fill(&mut self, address: u32, byte: u8, size: u32) -> Result<(), Stop> {
        self.demand(address, size)?;
        self.write(address, &vec![byte; size as usize])
    }

    /// Without the zero that ends it.
    pub fn string(&mut self, address: u32) -> Result<Vec<u8>, Stop> {
        let mut bytes = Vec::new();
        loop {
            let at = address.wrapping_add(bytes.len() as u32);
            self.demand(at, 1)?;
            match self.memory.load(at.into())? {
                [0] => return Ok(bytes),
                [byte] => bytes.push(byte),
            }
        }
    }
}
