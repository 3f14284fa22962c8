//! Text files as editors save them, and positions in them.

use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

/// A range of bytes in the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub(crate) fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    /// The span as an index into the source.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Reads a UTF-8 text file of at most `max_bytes`, without its byte-order mark.
pub fn read_file(path: &Path, max_bytes: usize) -> io::Result<String> {
    read_text(std::fs::File::open(path)?, max_bytes)
}

/// Like [`read_file`], from a stream.
///
/// Too much text gives `ErrorKind::FileTooLarge`, and another encoding `ErrorKind::InvalidData`.
pub fn read_text(reader: impl Read, max_bytes: usize) -> io::Result<String> {
    let mut bytes = Vec::new();
    reader.take(max_bytes as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > max_bytes {
        let message = format!("the file is larger than the limit of {max_bytes} bytes");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    let invalid = |message: String| io::Error::new(io::ErrorKind::InvalidData, message);
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [_, 0, _, 0, ..] | [0, _, 0, _, ..] = bytes[..] {
        return Err(invalid("the file is encoded as UTF-16; save it as UTF-8".into()));
    }
    if bytes.contains(&b'\r') && !bytes.contains(&b'\n') {
        return Err(invalid("the lines end in a bare CR; save the file with LF or CRLF".into()));
    }
    let text = std::str::from_utf8(&bytes)
        .map_err(|error| invalid(format!("the file is not UTF-8 text: {error}")))?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text).to_owned())
}
