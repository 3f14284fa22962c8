//! The intermediate representation: SSA with block parameters, in index arenas.
//!
//! There is no poison and no undef. An instruction either gives one defined result or *faults*.
//! A transformation may remove a fault and must never introduce one.
//!
//! An address is an object and a wrapping XLEN-bit offset. Memory holds typed *cells*: a load
//! faults unless a value of its type was stored at that very address, and no byte of it has been
//! overwritten since. Any access faults if it is misaligned or leaves a live object.

mod block_routine;
mod builtin;
mod cache;
mod call_graph;
mod cfg;
mod check;
pub mod facts;
mod fingerprint;
mod function;
mod graph;
mod id;
mod inst;
mod legend;
mod loops;
mod module;
mod nearby_facts;
mod op;
mod parse;
mod print;
mod tidy;
mod uses;

pub use builtin::Builtin;
pub use call_graph::CallGraph;
pub use cfg::{Cfg, EdgeId, Predecessors};
pub use check::{IllFormed, check};
pub use function::{BlockData, Function, SlotData};
pub use id::{Block, DataId, FuncId, Slot, Value};
pub use inst::{BlockCopy, Call, Callee, Cell, Def, Edge, Terminator};
pub use legend::{Legend, Variable};
pub use loops::{Loop, LoopId, Loops};
pub use module::{Data, Initial, Module};
pub use op::{Op, Type};
pub use parse::{ParseError, parse};

pub(crate) use block_routine::BlockRoutine;
pub(crate) use graph::{immediate_dominators, postorder};
