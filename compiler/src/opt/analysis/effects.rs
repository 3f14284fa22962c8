//! What a call of each function can read, write and show. `summarize` works it out.
//!
//! A summary stays valid while its function is optimized, since that only refines it.

use super::place::Span;
use crate::ir::FuncId;
use crate::target::Xlen;
use index_vec::IndexVec;

/// What one function does. Pairs are for reading and for writing.
#[derive(Clone, Default, PartialEq)]
pub struct Summary {
    pub params: Vec<ParamUse>,
    /// Through addresses that it loaded or otherwise lost track of.
    pub touches_unknown: [bool; 2],
    /// It reads input, writes output or ends the program.
    pub is_observable: bool,
    pub may_exit: bool,
    /// It makes objects that can outlive the call. What it does to those is in none of the above.
    pub allocates: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct ParamUse {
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

/// The summaries of a module. Index it by a `FuncId`.
pub struct Effects {
    pub(super) summaries: IndexVec<FuncId, Summary>,
    pub xlen: Xlen,
    /// The function that `bottom_up` is visiting.
    pub current: FuncId,
}

impl std::ops::Index<FuncId> for Effects {
    type Output = Summary;

    fn index(&self, id: FuncId) -> &Summary {
        &self.summaries[id]
    }
}
