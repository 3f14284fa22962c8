//! The immutable strings of one run of the IR interpreter.

use super::FaultKind;
use super::memory::{ObjectId, Scalar};
use std::ops::Range;

/// Every text so far, in one buffer.
#[derive(Default)]
pub(super) struct Texts {
    bytes: Vec<u8>,
    ranges: Vec<Range<usize>>,
}

impl Texts {
    pub(super) fn add(&mut self, text: &[u8]) -> Scalar {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(text);
        self.finish(start)
    }

    pub(super) fn get(&self, text: Scalar) -> Result<&[u8], FaultKind> {
        Ok(&self.bytes[self.range(text)?])
    }

    /// The newest text is extended in place, so appending in a loop takes linear space.
    pub(super) fn concat(&mut self, first: Scalar, second: Scalar) -> Result<Scalar, FaultKind> {
        let (first, second) = (self.range(first)?, self.range(second)?);
        let mut start = first.start;
        if first.end != self.bytes.len() {
            start = self.bytes.len();
            self.bytes.extend_from_within(first);
        }
        self.bytes.extend_from_within(second);
        Ok(self.finish(start))
    }

    /// The bytes that the texts occupy.
    pub(super) fn footprint(&self) -> u64 {
        (self.bytes.len() + self.ranges.len() * size_of::<Range<usize>>()) as u64
    }

    fn finish(&mut self, start: usize) -> Scalar {
        self.ranges.push(start..self.bytes.len());
        Scalar::start_of(ObjectId::text(self.ranges.len() - 1))
    }

    fn range(&self, text: Scalar) -> Result<Range<usize>, FaultKind> {
        if !text.object.is_text() || text.bits != 0 {
            return Err(FaultKind::NotText);
        }
        Ok(self.ranges[text.object.index()].clone())
    }
}
