//! The read-only section, which holds the module's constant objects.
//!
//! A text is the three words that `runtime/text.s` describes, followed by its bytes.

use crate::ir::{Data, DataId, Initial};
use crate::target::Xlen;
use index_vec::IndexVec;

/// The contents of the section, wherever it is placed.
#[derive(Clone, Debug)]
pub(super) struct Constants {
    /// The section, with zeros in the place of addresses.
    pub bytes: Vec<u8>,
    /// Where each object starts.
    pub starts: IndexVec<DataId, u32>,
    /// Where each address lies and the offset that it points to, in ascending order.
    pub addresses: Vec<(u32, u32)>,
}

const TEXT_HEADER_WORDS: u32 = 3;

/// The bytes that an object takes in the section, with its padding.
pub(super) fn size(object: &Data, xlen: Xlen) -> u64 {
    let unpadded = match object {
        Data::Text(text) => u64::from(TEXT_HEADER_WORDS * xlen.bytes()) + text.len() as u64,
        Data::Cells { size, .. } => u64::from(*size),
    };
    unpadded.next_multiple_of(xlen.bytes().into())
}

impl Constants {
    pub fn new(data: &IndexVec<DataId, Data>, xlen: Xlen) -> Constants {
        let mut end: u32 = 0;
        let mut starts: IndexVec<DataId, u32> = IndexVec::with_capacity(data.len());
        for object in data.iter() {
            starts.push(end);
            end += size(object, xlen) as u32;
        }
        let mut constants = Constants { bytes: vec![0; end as usize], starts, addresses: vec![] };
        for (id, object) in data.iter_enumerated() {
            let start = constants.starts[id];
            constants.place(object, start, xlen);
        }
        constants
    }

    fn place(&mut self, object: &Data, start: u32, xlen: Xlen) {
        match object {
            Data::Text(text) => {
                let first_byte = start + TEXT_HEADER_WORDS * xlen.bytes();
                self.addresses.push((start, first_byte));
                write(&mut self.bytes, start + xlen.bytes(), &(text.len() as u32).to_le_bytes());
                write(&mut self.bytes, first_byte, text);
            }
            Data::Cells { cells, .. } => {
                for &(offset, initial) in cells {
                    match initial {
                        Initial::Scalar(ty, value) => {
                            let size = ty.size(xlen) as usize;
                            write(&mut self.bytes, start + offset, &value.to_le_bytes()[..size]);
                        }
                        Initial::Address(id) => {
                            self.addresses.push((start + offset, self.starts[id]));
                        }
                    }
                }
            }
        }
    }

    /// The section as it is when loaded at `base`. All addresses fit in 32 bits.
    pub fn placed_at(&self, base: u32) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for &(at, to) in &self.addresses {
            write(&mut bytes, at, &(base + to).to_le_bytes());
        }
        bytes
    }
}

fn write(section: &mut [u8], at: u32, bytes: &[u8]) {
    section[at as usize..][..bytes.len()].copy_from_slice(bytes);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Type;

    #[test]
    fn objects_are_aligned_and_addresses_resolved() {
        let cells =
            vec![(0, Initial::Scalar(Type::Bool, 1)), (4, Initial::Address(DataId::new(0)))];
        let data = vec![Data::Text(Box::new(*b"hi")), Data::Cells { size: 8, cells }];
        let bytes = Constants::new(&IndexVec::from_vec(data), Xlen::X32).placed_at(0x100);
        let words = [0x10c_u32, 2, 0, 0x6968, 1, 0x100];
        assert_eq!(bytes, words.map(u32::to_le_bytes).concat());
    }
}
