//! What is particular to programs in Rx: their types, and their callers.

mod caller;
mod correspond;
mod decode;
mod interface;

pub(super) use caller::{Writer, first_difference};
pub(super) use decode::{Decoded, decode};
pub(super) use interface::{Interface, Interfaces, interfaces};

use rxc::ir::Module;
use rxc::tree::{FnId, Program, Types};

/// An old and a new program.
pub(super) struct Sources<'a> {
    pub programs: [&'a Program; 2],
    /// Their types as they are laid out for the proof: alike, if they correspond.
    pub layouts: [Types; 2],
}

impl<'a> Sources<'a> {
    /// With the IR of both, and the interfaces of the old one.
    pub fn lower(programs: [&'a Program; 2]) -> (Self, [Module; 2], Interfaces) {
        let arranged = correspond::arrange(programs);
        let modules = rxc::lower::lower_exactly(arranged.each_ref().map(|it| &**it));
        let interfaces = interfaces(&arranged[0], &modules[0]);
        (Sources { programs, layouts: arranged.map(|it| it.types.clone()) }, modules, interfaces)
    }

    /// Why no caller can stand for one of both functions.
    pub fn mismatch(&self, ids: [FnId; 2]) -> Option<String> {
        correspond::mismatch(self.programs, ids)
    }
}
