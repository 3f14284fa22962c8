//! Proves that the bytes of an executable do what a module of IR does.
//!
//! Give each live object an address, aligned as the IR says. A value is then a word, an intact cell is
//! some bytes, and a run of the IR that does not fault touches only those bytes. The rest of a frame is
//! *private* to its function. `simulation` shows that the machine makes the IR's writes and calls, and
//! no others, and reads only what the IR reads or what is private.

mod accesses;
mod calls;
mod decode;
mod image;
mod linked;
mod model;
mod routine;
mod runtime;
mod script;
mod simulation;
mod words;

pub use decode::{Instruction, Operand, decode};
pub use image::{Flaw, Image};
pub use linked::{Faithful, Linked, Translation};
pub use model::{in_register, is_taken, result};
pub use routine::{Annotation, Cut, Obligations, Point, Sound};
pub use runtime::{Contract, list_routines};
pub use simulation::{Guide, Rift, simulate};

const RA: usize = 1;
const SP: usize = 2;
/// `gp` and `tp`, which belong to the runtime's heap.
const HEAP_REGISTERS: [usize; 2] = [3, 4];
const A0: usize = 10;
