//! Standard input and output, as the builtins see them.

use super::Limit;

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

/// The unread input and the output so far.
pub(super) struct Console<'a> {
    input: &'a [u8],
    output: Vec<u8>,
    output_limit: usize,
}

impl<'a> Console<'a> {
    pub(super) fn new(input: &'a [u8], output_limit: usize) -> Self {
        Console { input, output: Vec::new(), output_limit }
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> Result<(), Limit> {
        if self.output.len() + bytes.len() > self.output_limit {
            return Err(Limit::Output);
        }
        self.output.extend_from_slice(bytes);
        Ok(())
    }

    pub(super) fn write_int(&mut self, number: i32) -> Result<(), Limit> {
        self.write(number.to_string().as_bytes())
    }

    /// Skips white space and reads a decimal. `None` if there is none, or it does not fit.
    pub(super) fn read_int(&mut self) -> Option<i32> {
        let text = self.input.trim_ascii_start();
        let sign = usize::from(matches!(text.first(), Some(b'-' | b'+')));
        let digits = text[sign..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let (number, rest) = text.split_at(sign + digits);
        self.input = rest;
        std::str::from_utf8(number).ok()?.parse().ok()
    }

    /// The next line without its newline. It is empty once the input is exhausted.
    pub(super) fn read_line(&mut self) -> &'a [u8] {
        let input = self.input;
        let end = input.iter().position(|&byte| byte == b'\n').unwrap_or(input.len());
        self.input = input.get(end + 1..).unwrap_or_default();
        &input[..end]
    }

    pub(super) fn output(&self) -> &[u8] {
        &self.output
    }

    pub(super) fn into_output(self) -> Vec<u8> {
        self.output
    }
}
