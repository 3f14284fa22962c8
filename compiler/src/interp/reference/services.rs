//! Input, output and texts for the reference interpreter. A cell holds a text by its number.

use super::code::Range;
use crate::interp::console::Console;
use crate::interp::outcome::Halt;
use crate::interp::{FaultKind, Limit, Limits};
use crate::tree::{Intrinsic, Program};

pub(super) struct Services<'a> {
    pub console: Console<'a>,
    /// A text is a prefix of one buffer, so a buffer can grow while older texts stay as they were.
    buffers: Vec<Vec<u8>>,
    /// The buffer and the length of each text. The program's literals come first.
    texts: Vec<(usize, usize)>,
    bytes_left: u64,
}

impl<'a> Services<'a> {
    pub fn new(program: &Program, console: Console<'a>, limits: Limits) -> Self {
        Services {
            console,
            buffers: program.texts.iter().map(|text| text.as_bytes().to_vec()).collect(),
            texts: program.texts.iter().map(String::len).enumerate().collect(),
            bytes_left: limits.memory,
        }
    }

    pub fn into_output(self) -> Vec<u8> {
        self.console.into_output()
    }

    pub fn text(&self, number: u64) -> &[u8] {
        let (buffer, length) = self.texts[number as usize];
        &self.buffers[buffer][..length]
    }

    /// The text that is all of `buffer` once `suffix` has been added to it.
    fn extend(&mut self, buffer: usize, suffix: &[u8]) -> Result<u64, Limit> {
        let cost = suffix.len() + size_of::<Vec<u8>>() + size_of::<(usize, usize)>();
        self.bytes_left = self.bytes_left.checked_sub(cost as u64).ok_or(Limit::Memory)?;
        self.buffers[buffer].extend_from_slice(suffix);
        self.texts.push((buffer, self.buffers[buffer].len()));
        Ok(self.texts.len() as u64 - 1)
    }

    pub fn create(&mut self, bytes: &[u8]) -> Result<u64, Limit> {
        self.buffers.push(Vec::new());
        self.extend(self.buffers.len() - 1, bytes)
    }

    pub fn join(&mut self, first: u64, second: u64) -> Result<u64, Limit> {
        let (buffer, length) = self.texts[first as usize];
        if length == self.buffers[buffer].len() {
            let suffix = self.text(second).to_vec();
            return self.extend(buffer, &suffix);
        }
        self.create(&[self.text(first), self.text(second)].concat())
    }

    /// An intrinsic other than `Append`. `range` is that of the first argument.
    pub fn perform(&mut self, which: Intrinsic, args: &[u64], range: Range) -> Result<u64, Halt> {
        let first = args[0];
        match which {
            Intrinsic::PrintInt | Intrinsic::PrintlnInt => {
                self.console.write_int(first as i32, which == Intrinsic::PrintlnInt)?
            }
            Intrinsic::Print | Intrinsic::Println => {
                let (buffer, length) = self.texts[first as usize];
                self.console.write(&self.buffers[buffer][..length], which == Intrinsic::Println)?;
            }
            Intrinsic::GetInt => {
                let number = self.console.read_int().ok_or(Halt::Fault(FaultKind::BadInput))?;
                return Ok(i64::from(number) as u64);
            }
            Intrinsic::GetString => {
                let line = self.console.read_line();
                return Ok(self.create(&line)?);
            }
            Intrinsic::Exit => return Err(Halt::Exit(first as u8)),
            Intrinsic::ToString => {
                let digits = if range == Range::U64 {
                    first.to_string()
                } else {
                    (first as i64).to_string()
                };
                return Ok(self.create(digits.as_bytes())?);
            }
            Intrinsic::FromStr => return Ok(first),
            Intrinsic::Length => return Ok(self.text(first).len() as u64),
            Intrinsic::Compare => return Ok(self.text(first).cmp(self.text(args[1])) as i64 as u64),
            Intrinsic::Append => unreachable!("it needs memory, so the machine does it"),
        }
        Ok(0)
    }
}
