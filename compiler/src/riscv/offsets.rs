//! The constant parts of addresses, which loads and stores take in 12 bits.

use crate::ir::{Def, Function, Value};

/// An address without the constants that were added to it, and their sum.
pub fn strip_offsets(function: &Function, mut address: Value) -> (Value, i64) {
    let mut total: i64 = 0;
    while let Def::Offset([base, bytes]) = function[address]
        && let Some(sum) = function.as_constant(bytes).and_then(|bytes| total.checked_add(bytes))
        && i32::try_from(sum).is_ok()
    {
        (address, total) = (base, sum);
    }
    (address, total)
}

/// A multiple of 4096 and a 12-bit rest.
pub fn split_offset(offset: i64) -> (i64, i32) {
    let low = (offset as i32) << 20 >> 20;
    (offset.wrapping_sub(low.into()), low)
}
