//! Running an executable from its entry point to its end.

use crate::decode::{Inst, decode};
use crate::hart::{Next, Registers, step};
use crate::kernel::{Kernel, Reply};
use crate::memory::Memory;
use crate::meter::{Meter, Probe};
use crate::{Executable, Fault, Stats, Streams, Trap};
use std::io;

/// The limits of a run, and whether to measure it.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The most instructions to execute. By default there is no limit.
    pub instructions: u64,
    /// The most bytes to print, on both streams together. By default there is no limit.
    pub output: u64,
    /// The most bytes of memory to touch; 2 GiB by default.
    pub memory: u64,
    /// Whether to fill in [`Run::stats`], which slows the run.
    pub stats: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options { instructions: u64::MAX, output: u64::MAX, memory: 2 << 30, stats: false }
    }
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    /// The exit code, or what stopped the program.
    pub end: Result<u8, Trap>,
    /// The work done, if [`Options::stats`] asked for it.
    pub stats: Option<Stats>,
}

impl Executable<'_> {
    /// Runs the program on `input` and also returns its standard output.
    pub fn run_captured(&self, mut input: &[u8], options: Options) -> (Run, Vec<u8>) {
        let mut output = Vec::new();
        let streams = Streams { input: &mut input, output: &mut output, errors: &mut io::sink() };
        let run = self.run(streams, options);
        (run, output)
    }

    /// Runs the program.
    pub fn run(&self, streams: Streams, options: Options) -> Run {
        if options.stats {
            let mut meter = Meter::new(self);
            let end = self.run_probed(streams, options, &mut meter);
            Run { end, stats: Some(meter.stats) }
        } else {
            Run { end: self.run_probed(streams, options, &mut ()), stats: None }
        }
    }

    fn run_probed(
        &self,
        streams: Streams,
        options: Options,
        probe: &mut impl Probe,
    ) -> Result<u8, Trap> {
        let mut memory = Memory::new(options.memory);
        let mut image_end = 0;
        for segment in &self.segments {
            memory.map(segment.addresses.clone(), segment.access);
            memory
                .initialize(segment.addresses.start, segment.data)
                .map_err(|fault| Trap { fault, pc: self.entry })?;
            image_end = segment.addresses.end.max(image_end);
        }
        let mut kernel = Kernel::new(streams, self.isa, image_end, options.output);
        let decoded = || self.decoded.lock().expect("no run holds the lock");
        let mut code = std::mem::take(&mut *decoded());
        code.resize(((self.code.end - self.code.start) / 4) as usize, Inst::UNDECODED);
        let execute = if self.isa.is_64 { Self::execute::<true> } else { Self::execute::<false> };
        let end = execute(self, &mut code, &mut memory, &mut kernel, options.instructions, probe);
        *decoded() = code;
        end
    }

    fn execute<const IS_64: bool>(
        &self,
        code: &mut [Inst],
        memory: &mut Memory,
        kernel: &mut Kernel,
        mut budget: u64,
        probe: &mut impl Probe,
    ) -> Result<u8, Trap> {
        let base = self.code.start;
        let mut x: Registers = [0; 256];
        x[2] = kernel.map_stack(memory);
        let mut pc = self.entry;
        while budget > 0 {
            let trap = move |fault| Trap { fault, pc };
            // Rotating turns a misaligned address into an index that is out of range.
            let index = pc.wrapping_sub(base).rotate_right(2) as usize;
            let Some(inst) = code.get_mut(index) else { return Err(trap(Fault::WildJump)) };
            probe.before(pc, inst.op, &x);
            match step::<IS_64>(*inst, pc, &mut x, memory).map_err(trap)? {
                Next::At(next) => pc = next,
                Next::SystemCall => match system_call::<IS_64>(&x, kernel, memory).map_err(trap)? {
                    Reply::Value(value) => (x[10], pc) = (value as u64, pc + 4),
                    Reply::Exit(code) => return Ok(code),
                },
                Next::Decode => {
                    *inst = self.fetch(pc, memory).map_err(trap)?;
                    continue;
                }
            }
            budget -= 1;
        }
        Err(Trap { fault: Fault::InstructionLimit, pc })
    }

    #[inline(never)]
    fn fetch(&self, pc: u64, memory: &mut Memory) -> Result<Inst, Fault> {
        let word = u32::from_le_bytes(memory.load(pc)?);
        decode(word, self.isa).ok_or(Fault::IllegalInstruction(word, self.isa))
    }
}

#[cold]
fn system_call<const IS_64: bool>(
    x: &Registers,
    kernel: &mut Kernel,
    memory: &mut Memory,
) -> Result<Reply, Fault> {
    let unsigned = |index: usize| if IS_64 { x[index] } else { u64::from(x[index] as u32) };
    kernel.call(unsigned(17), [10, 11, 12, 13].map(unsigned), memory)
}
