//! REIMU's C library, and what each call costs.

use super::Stop;
use super::machine::{Machine, STACK};
use super::scan::Stream;

type Returned = Result<u32, Stop>;
type Function = fn(&mut Machine) -> Returned;

/// The cycles of any call, and those of each byte of input or output.
const CALL: u64 = 32;
const IO: usize = 8;

/// In the order of their addresses.
pub(super) const FUNCTIONS: [(&str, Function); 19] = [
    ("puts", |m| {
        let line = [m.string(m.argument(0))?, b"\n".into()].concat();
        m.print(&line, 0)
    }),
    ("putchar", |m| m.print(&[m.argument(0) as u8], 0)),
    ("printf", |m| {
        let format = m.string(m.argument(0))?;
        let text = m.format(&format, 1)?;
        m.print(&text, format.len())
    }),
    ("sprintf", |m| {
        let format = m.string(m.argument(1))?;
        let text = m.format(&format, 2)?;
        m.write_string(m.argument(0), &text)?;
        m.charge(IO * text.len() + format.len(), m.argument(0))
    }),
    ("getchar", |m| {
        let byte = m.input.byte();
        m.charge(IO, byte.map_or(u32::MAX, u32::from))
    }),
    ("scanf", |m| {
        let (format, mut input) = (m.string(m.argument(0))?, std::mem::take(&mut m.input));
        let (count, bytes) = m.scan(&mut input, &format, 1)?;
        m.input = input;
        m.charge(IO * bytes + format.len(), count)
    }),
    ("sscanf", |m| {
        let (text, format) = (m.string(m.argument(0))?, m.string(m.argument(1))?);
        let (count, bytes) = m.scan(&mut Stream::new(text), &format, 2)?;
        m.charge(bytes + format.len(), count)
    }),
    ("malloc", |m| m.allocate(m.argument(0))),
    ("calloc", |m| {
        let size = m.argument(0).wrapping_mul(m.argument(1));
        m.cycles += u64::from(size);
        m.allocate(size)
    }),
    ("realloc", Machine::reallocate),
    ("free", |m| m.charge(0, 0)),
    ("memset", |m| {
        m.fill(m.argument(0), m.argument(1) as u8, m.argument(2))?;
        m.charge(m.argument(2) as usize, m.argument(0))
    }),
    ("memcmp", |m| {
        let size = m.argument(2);
        let (a, b) = (m.read(m.argument(0), size)?, m.read(m.argument(1), size)?);
        m.compare(&a, &b, 2)
    }),
    ("memcpy", Machine::copy),
    ("memmove", Machine::copy),
    ("strcpy", |m| {
        let text = m.string(m.argument(1))?;
        m.write_string(m.argument(0), &text)?;
        m.charge(3 * (text.len() + 1), m.argument(0))
    }),
    ("strlen", |m| {
        let length = m.string(m.argument(0))?.len();
        m.charge(length, length as u32)
    }),
    ("strcat", |m| {
        let (head, tail) = (m.string(m.argument(0))?, m.string(m.argument(1))?);
        m.write_string(m.argument(0), &[&head[..], &tail].concat())?;
        m.charge(head.len() + 3 * tail.len(), m.argument(0))
    }),
    ("strcmp", |m| {
        let (a, b) = (m.string(m.argument(0))?, m.string(m.argument(1))?);
        m.compare(&a, &b, 4)
    }),
];

fn fault<T>(why: impl Into<String>) -> Result<T, Stop> {
    Err(Stop::Fault(why.into()))
}

/// With the header of the next block.
fn block_size(size: u32) -> u32 {
    size.wrapping_add(8).max(24).wrapping_add(15) & !15
}

impl Machine {
    fn charge(&mut self, cycles: usize, result: u32) -> Returned {
        self.cycles += CALL + cycles as u64;
        Ok(result)
    }

    fn print(&mut self, text: &[u8], format_bytes: usize) -> Returned {
        self.output.extend(text);
        self.charge(IO * text.len() + format_bytes, 0)
    }

    fn write_string(&mut self, address: u32, text: &[u8]) -> Result<(), Stop> {
        self.write(address, &[text, b"\0"].concat())
    }

    fn copy(&mut self) -> Returned {
        let bytes = self.read(self.argument(1), self.argument(2))?;
        self.write(self.argument(0), &bytes)?;
        self.charge(2 * bytes.len(), self.argument(0))
    }

    fn compare(&mut self, a: &[u8], b: &[u8], cycles_per_byte: usize) -> Returned {
        let common = a.iter().zip(b).take_while(|(a, b)| a == b).count();
        let [a, b] = [a, b].map(|bytes| u32::from(*bytes.get(common).unwrap_or(&0)));
        self.charge(cycles_per_byte * common, a.wrapping_sub(b))
    }

    fn next_argument(&self, number: &mut usize) -> Returned {
        *number += 1;
        if *number > 8 {
            fault("arguments must be in registers")
        } else {
            Ok(self.argument(*number - 1))
        }
    }

    fn format(&mut self, format: &[u8], mut argument: usize) -> Result<Vec<u8>, Stop> {
        let (mut text, mut rest) = (Vec::new(), format.iter().copied());
        while let Some(byte) = rest.next() {
            let letter = if byte == b'%' { rest.next().unwrap_or(0) } else { b'%' };
            if letter == b'%' {
                text.push(byte);
                continue;
            }
            let value = self.next_argument(&mut argument)?;
            text.extend(match letter {
                b'd' => (value as i32).to_string().into_bytes(),
                b'u' => value.to_string().into_bytes(),
                b'x' => format!("{value:x}").into_bytes(),
                b'p' => format!("{value:#x}").into_bytes(),
                b'c' => vec![value as u8],
                b's' => self.string(value)?,
                _ => return fault(format!("unknown format %{}", letter.escape_ascii())),
            });
        }
        Ok(text)
    }

    /// Returns the result of the call, and the bytes that it is charged for. A space in the format
    /// matches one space, like any other byte.
    fn scan(
        &mut self,
        input: &mut Stream,
        format: &[u8],
        first: usize,
    ) -> Result<(u32, usize), Stop> {
        let (mut argument, mut count, mut bytes) = (first, 0, 0);
        let mut rest = format.iter().copied();
        while let Some(byte) = rest.next() {
            if byte != b'%' {
                bytes += 1;
                if input.byte() != Some(byte) {
                    return Ok(((argument - first) as u32, bytes));
                }
                continue;
            }
            let to = self.next_argument(&mut argument)?;
            match rest.next().unwrap_or(0) {
                b'd' | b'u' if !to.is_multiple_of(4) => {
                    return fault(format!("misaligned access to {to:#x}"));
                }
                letter @ (b'd' | b'u') => {
                    let number = input.number(letter == b'd');
                    bytes += number.to_string().len() + 1;
                    self.write(to, &(number as u32).to_le_bytes())?;
                }
                b's' => {
                    self.word = input.word().unwrap_or_else(|| self.word.clone());
                    bytes += self.word.len();
                    self.write_string(to, &self.word.clone())?;
                }
                b'c' => {
                    bytes += 1;
                    self.write(to, &[input.byte().unwrap_or(0)])?;
                }
                letter => return fault(format!("unknown format %{}", letter.escape_ascii())),
            }
            count += u32::from(!input.is_spent);
        }
        Ok((count, bytes))
    }

    /// A block's size is in the word before it.
    fn allocate(&mut self, size: u32) -> Returned {
        let (start, size) = (self.heap.end, block_size(size));
        if size == 0 || size > STACK.start - start {
            return fault("out of memory");
        }
        self.heap.end += size;
        self.write(start - 4, &size.to_le_bytes())?;
        self.charge(8 * size.isqrt() as usize, start)
    }

    fn reallocate(&mut self) -> Returned {
        let (old, size) = (self.argument(0), self.argument(1));
        let is_in_heap = old.is_multiple_of(16) && old > self.heap.start && old < self.heap.end;
        let header = if is_in_heap { self.read(old - 4, 4)? } else { vec![0; 4] };
        let old_size = u32::from_le_bytes(header.try_into().expect("four bytes"));
        if old_size == 0 || !old_size.is_multiple_of(16) || old_size > self.room(old) {
            return fault(format!("{old:#x} did not come from malloc"));
        }
        self.cycles += 16;
        if old_size >= block_size(size) {
            return Ok(old);
        }
        let new = self.allocate(size)?;
        let bytes = self.read(old, old_size)?;
        self.write(new, &bytes)?;
        self.charge(0, new)
    }
}
