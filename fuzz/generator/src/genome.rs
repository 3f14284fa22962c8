//! The form of a program that mutation works on: a small change of it is a small change of the
//! program. In a plain stream of decisions, one changed byte shifts the meaning of all that follow.

/// What decides one part of a program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Gene {
    /// Another seed gives another part.
    pub seed: u16,
    /// Each statement, expression and number of the part depends on one of these, so another salt
    /// redraws about a sixteenth of them.
    pub salts: [u8; 16],
}

impl Gene {
    /// The seed and then the salts. Missing bytes are zero, and further ones change the salts again.
    pub fn from_bytes(bytes: &[u8]) -> Gene {
        let byte = |position| bytes.get(position).copied().unwrap_or(0);
        let mut salts = [0; 16];
        for (position, salt) in bytes.iter().skip(2).enumerate() {
            salts[position % salts.len()] ^= salt;
        }
        Gene { seed: u16::from_le_bytes([byte(0), byte(1)]), salts }
    }
}
