//! Standard input and output, as the builtins see them.

use super::Limit;
use std::io::{BufRead, Write};

/// One act of input or output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// This integer was read.
    ReadInt(i32),
    /// This line was read.
    ReadLine(Vec<u8>),
    /// These bytes were written.
    Wrote(Vec<u8>),
}

/// Where a run reads and writes as it goes. A read that fails ends the input, and a write that
/// fails stops the run with [`Limit::Output`].
pub struct Streams<'a> {
    /// Read only as far as the program asks.
    pub input: Box<dyn BufRead + 'a>,
    /// Gets each piece of output as it is printed.
    pub output: Box<dyn Write + 'a>,
}

/// The unread input, and the output so far or the stream that takes it.
pub(super) struct Console<'a> {
    input: Box<dyn BufRead + 'a>,
    stream: Option<Box<dyn Write + 'a>>,
    kept: Vec<u8>,
    output_left: usize,
    /// Input and output in order, if somebody wants them.
    pub(super) events: Option<Vec<Event>>,
}

impl<'a> Console<'a> {
    pub(super) fn new(input: &'a [u8], output_left: usize) -> Self {
        Console {
            input: Box::new(input),
            stream: None,
            kept: Vec::new(),
            output_left,
            events: None,
        }
    }

    pub(super) fn streaming(streams: Streams<'a>, output_left: usize) -> Self {
        let Streams { input, output } = streams;
        Console { input, stream: Some(output), kept: Vec::new(), output_left, events: None }
    }

    /// Writes a text, and perhaps a newline.
    pub(super) fn write(&mut self, text: &[u8], ends_line: bool) -> Result<(), Limit> {
        let pieces = [text, if ends_line { b"\n" } else { b"" }];
        for piece in pieces {
            self.output_left = self.output_left.checked_sub(piece.len()).ok_or(Limit::Output)?;
            let output = self.stream.as_deref_mut().unwrap_or(&mut self.kept);
            output.write_all(piece).map_err(|_| Limit::Output)?;
        }
        self.record(|| Event::Wrote(pieces.concat()));
        Ok(())
    }

    pub(super) fn write_int(&mut self, number: i32, ends_line: bool) -> Result<(), Limit> {
        self.write(itoa::Buffer::new().format(number).as_bytes(), ends_line)
    }

    fn record(&mut self, event: impl FnOnce() -> Event) {
        if let Some(events) = &mut self.events {
            events.push(event());
        }
    }

    fn read_if(&mut self, is_wanted: fn(&u8) -> bool) -> Option<u8> {
        let byte = self.input.fill_buf().ok()?.first().copied().filter(is_wanted)?;
        self.input.consume(1);
        Some(byte)
    }

    /// Skips white space and reads a decimal. `None` if there is none, or it does not fit.
    pub(super) fn read_int(&mut self) -> Option<i32> {
        while self.read_if(u8::is_ascii_whitespace).is_some() {}
        let sign =
            if self.read_if(|byte| matches!(byte, b'-' | b'+')) == Some(b'-') { -1 } else { 1 };
        let digits = std::iter::from_fn(|| self.read_if(u8::is_ascii_digit));
        let magnitude = digits
            .map(|digit| i64::from(digit - b'0'))
            .reduce(|number, digit| number.saturating_mul(10).saturating_add(digit))?;
        (sign * magnitude).try_into().ok().inspect(|&it| self.record(|| Event::ReadInt(it)))
    }

    /// The next line without its newline. It is empty once the input is exhausted.
    pub(super) fn read_line(&mut self) -> Vec<u8> {
        let mut line = Vec::new();
        let _ = self.input.read_until(b'\n', &mut line);
        line.pop_if(|&mut byte| byte == b'\n');
        self.record(|| Event::ReadLine(line.clone()));
        line
    }

    pub(super) fn into_output(self) -> Vec<u8> {
        self.kept
    }
}
