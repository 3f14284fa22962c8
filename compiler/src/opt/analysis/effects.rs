//! What a call of each function can read, write and show. `summarize` works it out.
//!
//! A summary stays valid while its function is optimized, since that only refines it.

use super::memory::Memory;
use super::place::Span;
use crate::ir::{Data, DataId, FuncId, Function, Module};
use crate::target::Xlen;
use index_vec::{IndexVec, index_vec};
use std::cell::RefCell;
use std::rc::Rc;

/// What a call of one function may do.
#[derive(Clone, Default, PartialEq)]
pub struct Summary {
    pub(crate) params: Vec<ParamUse>,
    /// Whether it reads, and whether it writes, through addresses that it loaded or lost track of.
    pub(crate) touches_unknown: [bool; 2],
    /// It reads input, writes output or ends the program.
    pub is_observable: bool,
    /// It ends the program.
    pub may_exit: bool,
    /// It makes objects that can outlive the call. What it does to those counts as no write.
    pub allocates: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct ParamUse {
    /// What it reads, and what it writes.
    pub touched: [Option<Span>; 2],
    pub escapes: bool,
}

impl Summary {
    /// Whether a call matters only for its results.
    pub fn is_read_only(&self) -> bool {
        let writes = self.touches_unknown[1] || self.params.iter().any(|p| p.touched[1].is_some());
        !writes && !self.is_observable
    }

    /// Whether a call gives the same results again, as long as what it reads stays the same.
    pub fn is_repeatable(&self) -> bool {
        self.is_read_only() && !self.allocates
    }
}

/// The summaries of a module, and the accesses that they came from. The driver keeps it.
pub struct ModuleEffects {
    pub(super) summaries: IndexVec<FuncId, Summary>,
    /// The revision of each function for which its summary was made.
    pub(super) summarized: IndexVec<FuncId, Option<u32>>,
    pub(super) memories: IndexVec<FuncId, RefCell<Option<KeptMemory>>>,
    pub(super) xlen: Xlen,
}

/// The accesses of one revision of a function.
type KeptMemory = (u32, Rc<Memory>);

impl ModuleEffects {
    /// With nothing worked out: `update` does that.
    pub fn new(module: &Module) -> ModuleEffects {
        let count = module.functions.len();
        ModuleEffects {
            summaries: index_vec![Summary::default(); count],
            summarized: index_vec![None; count],
            memories: index_vec![RefCell::default(); count],
            xlen: module.xlen,
        }
    }

    pub fn seen_from<'a>(
        &'a self,
        current: FuncId,
        data: &'a IndexVec<DataId, Data>,
    ) -> Effects<'a> {
        Effects { module: self, current, data }
    }

    pub(super) fn memory(&self, id: FuncId, function: &Function) -> Rc<Memory> {
        let mut kept = self.memories[id].borrow_mut();
        kept.take_if(|(revision, _)| *revision != function.revision);
        let analyse = || (function.revision, Rc::new(Memory::new(function, self)));
        Rc::clone(&kept.get_or_insert_with(analyse).1)
    }
}

/// What a pass on one function knows of memory and of the rest of the module. Index it by a
/// callee of that function for the [`Summary`].
pub struct Effects<'a> {
    module: &'a ModuleEffects,
    current: FuncId,
    /// The constant objects.
    pub data: &'a IndexVec<DataId, Data>,
}

impl Effects<'_> {
    /// The reads and writes of the function that the pass was given, as it was last tidied.
    pub fn memory(&self, function: &Function) -> Rc<Memory> {
        self.module.memory(self.current, function)
    }
}

impl std::ops::Index<FuncId> for Effects<'_> {
    type Output = Summary;

    fn index(&self, callee: FuncId) -> &Summary {
        &self.module.summaries[callee]
    }
}
