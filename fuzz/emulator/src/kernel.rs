//! The Linux system calls on offer, and the layout of the address space.
//!
//! From the bottom: the executable, the `brk` heap, free space, the `mmap` areas, the stack. On
//! RV64 the last two lie above 4 GiB, so an address cut to 32 bits is a wild one.

use crate::memory::{Access, Memory, PAGE};
use crate::{Fault, Isa};
use std::io::{self, Read, Write};

const STACK_BYTES: u64 = 256 << 20;
/// The unmapped gap below each stack or `mmap` area, into which an overflow runs.
const GUARD_BYTES: u64 = 1 << 20;
/// The most that one `read` or `write` moves. Programs must cope with short counts anyway.
const TRANSFER_BYTES: u64 = 1 << 20;

const READ: u64 = 63;
const WRITE: u64 = 64;
const EXIT: u64 = 93;
const EXIT_GROUP: u64 = 94;
const BRK: u64 = 214;
const MMAP: u64 = 222;

const EBADF: i64 = 9;
const ENOMEM: i64 = 12;
const EINVAL: i64 = 22;

/// A program's standard streams.
pub struct Streams<'a> {
    /// Standard input.
    pub input: &'a mut dyn Read,
    /// Standard output.
    pub output: &'a mut dyn Write,
    /// Standard error.
    pub errors: &'a mut dyn Write,
}

pub(crate) enum Reply {
    Value(i64),
    Exit(u8),
}

pub(crate) struct Kernel<'a> {
    streams: Streams<'a>,
    output_left: u64,
    heap_end: u64,
    /// Everything from here up is taken.
    free_end: u64,
}

impl<'a> Kernel<'a> {
    pub fn new(streams: Streams<'a>, isa: Isa, image_end: u64, output_limit: u64) -> Kernel<'a> {
        Kernel {
            streams,
            output_left: output_limit,
            heap_end: image_end.next_multiple_of(PAGE),
            free_end: if isa.is_64 { 0x40_0000_0000 } else { 0x7fff_0000 },
        }
    }

    /// Maps the stack and returns `sp`. Zeros above it stand for no arguments and no environment.
    pub fn map_stack(&mut self, memory: &mut Memory) -> u64 {
        let top = self.free_end;
        memory.map(top - STACK_BYTES..top, Access::Write);
        self.free_end = top - STACK_BYTES - GUARD_BYTES;
        top - 64
    }

    pub fn call(
        &mut self,
        number: u64,
        [a0, a1, a2, a3]: [u64; 4],
        memory: &mut Memory,
    ) -> Result<Reply, Fault> {
        Ok(Reply::Value(match number {
            READ if a0 == 0 => self.read(a1, a2.min(TRANSFER_BYTES), memory)?,
            WRITE if a0 == 1 || a0 == 2 => self.write(a0, a1, a2.min(TRANSFER_BYTES), memory)?,
            READ | WRITE => -EBADF,
            EXIT | EXIT_GROUP => return Ok(Reply::Exit(a0 as u8)),
            BRK => self.brk(a0, memory),
            MMAP => self.mmap(a1, a2, a3, memory),
            _ => return Err(Fault::UnsupportedSystemCall(number)),
        }))
    }

    fn read(&mut self, address: u64, length: u64, memory: &mut Memory) -> Result<i64, Fault> {
        let mut buffer = [0; PAGE as usize];
        let buffer = &mut buffer[..length.min(PAGE) as usize];
        let count = self.streams.input.read(buffer).map_err(stream_fault)?;
        for (offset, &byte) in buffer[..count].iter().enumerate() {
            memory.store(address.wrapping_add(offset as u64), [byte])?;
        }
        Ok(count as i64)
    }

    fn write(
        &mut self,
        descriptor: u64,
        address: u64,
        length: u64,
        memory: &mut Memory,
    ) -> Result<i64, Fault> {
        let allowed = length.min(self.output_left);
        self.output_left -= allowed;
        let bytes = (0..allowed)
            .map(|offset| memory.load::<1>(address.wrapping_add(offset)).map(|[byte]| byte))
            .collect::<Result<Vec<u8>, Fault>>()?;
        let stream =
            if descriptor == 1 { &mut self.streams.output } else { &mut self.streams.errors };
        stream.write_all(&bytes).and_then(|()| stream.flush()).map_err(stream_fault)?;
        if allowed < length { Err(Fault::OutputLimit) } else { Ok(length as i64) }
    }

    /// The heap only grows.
    fn brk(&mut self, end: u64, memory: &mut Memory) -> i64 {
        if (self.heap_end..self.free_end).contains(&end) {
            memory.map(self.heap_end..end, Access::Write);
            self.heap_end = end;
        }
        self.heap_end as i64
    }

    fn mmap(&mut self, length: u64, protection: u64, flags: u64, memory: &mut Memory) -> i64 {
        const FIXED: u64 = 0x10;
        const ANONYMOUS: u64 = 0x20;
        if length == 0 || flags & (FIXED | ANONYMOUS) != ANONYMOUS {
            return -EINVAL;
        }
        if length >= (self.free_end - self.heap_end).saturating_sub(GUARD_BYTES + PAGE) {
            return -ENOMEM;
        }
        let start = self.free_end - length.next_multiple_of(PAGE);
        match protection & 3 {
            0 => {}
            1 => memory.map(start..self.free_end, Access::Read),
            _ => memory.map(start..self.free_end, Access::Write),
        }
        self.free_end = start - GUARD_BYTES;
        start as i64
    }
}

fn stream_fault(error: io::Error) -> Fault {
    Fault::Stream(error.kind())
}
