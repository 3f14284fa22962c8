//! The intermediate representation: SSA with block parameters, in index arenas.
//!
//! There is no poison and no undef. An instruction either gives one defined result or *faults*.
//! A transformation may remove a fault and must never introduce one.
//!
//! An address is an object and a wrapping XLEN-bit offset. Memory holds typed *cells*: a load
//! faults unless a value of its type was stored at that very address, and no byte of it has been
//! overwritten since. Any access faults if it is misaligned or leaves a live object.

mod builtin;
mod check;
pub mod facts;
mod function;
mod inst;
mod module;
mod op;
mod parse;
mod print;

pub use builtin::Builtin;
pub use check::{IllFormed, check, check_function};
pub use function::{Block, BlockData, Function, Slot, SlotData, Value};
pub use inst::{BlockCopy, Call, Callee, Cell, Def, Edge, Terminator};
pub use module::{Data, DataId, FuncId, Initial, Module};
pub use op::{Op, Type};
pub use parse::{ParseError, parse};
pub use print::Listing;
