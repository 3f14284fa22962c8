//! A whole program: functions and constant data.

use super::{Builtin, Callee, DataId, Def, FuncId, Function, Type};
use crate::target::Xlen;
use index_vec::IndexVec;

/// A program. It starts at the function `main`, and ends with status 0 if that returns.
#[derive(Clone, Debug)]
pub struct Module {
    /// The width of addresses.
    pub xlen: Xlen,
    /// The functions, with distinct names.
    pub functions: IndexVec<FuncId, Function>,
    /// Objects that live for ever. A write to one faults.
    pub data: IndexVec<DataId, Data>,
}

/// The contents of a constant object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Data {
    /// A text, which only builtins can read.
    Text(Box<[u8]>),
    /// Memory that can be loaded and copied. It is aligned to XLEN.
    Cells {
        /// The size in bytes.
        size: u32,
        /// Each cell with its offset, in ascending order and without overlap.
        cells: Vec<(u32, Initial)>,
    },
}

/// What one cell of a constant object holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Initial {
    /// A boolean or an integer, in canonical form.
    Scalar(Type, i64),
    /// The address of another constant object.
    Address(DataId),
}

impl Module {
    /// A module with nothing in it.
    pub fn new(xlen: Xlen) -> Module {
        Module { xlen, functions: IndexVec::new(), data: IndexVec::new() }
    }

    /// Whether any function calls a builtin that is `wanted`.
    pub(crate) fn calls_builtin(&self, wanted: impl Fn(Builtin) -> bool) -> bool {
        let mut defs = self.functions.iter().flat_map(|code| code.insts().map(|inst| &code[inst]));
        defs.any(|def| match def {
            Def::Call(call) => matches!(call.callee, Callee::Builtin(builtin) if wanted(builtin)),
            _ => false,
        })
    }

    /// The function of this name.
    pub fn find(&self, name: &str) -> Option<FuncId> {
        self.functions.position(|function| function.name == name)
    }
}
