//! How values are defined and how blocks end.

use super::{Block, Builtin, DataId, FuncId, Op, Slot, Type, Value};
use smallvec::SmallVec;

/// The definition of a value.
///
/// An *instruction* is a value that is listed in a block. Constants and the addresses of slots and
/// data are in no block, and can be used anywhere.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Def {
    /// A canonical boolean or integer, or the null address (0), which points into no object.
    Const(i64),
    /// The start of a stack slot.
    SlotAddress(Slot),
    /// The start of a constant object.
    DataAddress(DataId),
    /// A parameter of the block that lists it.
    Param,
    /// The second result of the call that names it.
    SecondResult,
    /// Replaced by another value. Exists only inside a pass: `Function::tidy` resolves it.
    Alias(Value),
    /// Deleted. Exists only inside a pass: `Function::tidy` takes it out of its block.
    Removed,

    /// An operator. Operands past its arity repeat the first.
    Op(Op, [Value; 3]),
    /// `[address, bytes]`: the address moved by a word, within the same object. Never faults.
    Offset([Value; 2]),
    /// `base + index * stride`. Faults unless the word `index` is below `count`, unsigned.
    /// Machine code does not check: the bound is there for alias analysis to rely on.
    Element {
        /// The address of element 0.
        base: Value,
        /// A word.
        index: Value,
        /// Bytes from one element to the next.
        stride: u32,
        /// The number of elements.
        count: u32,
    },
    /// Whether two addresses are equal. Faults unless they point into the same object, or both into
    /// none, as those into an empty vector do.
    SameAddress([Value; 2]),
    /// The cell at `address + offset`.
    Load {
        /// A `ptr`.
        address: Value,
        /// Bytes to add.
        offset: i32,
    },
    /// Writes a cell at `address + offset`.
    Store {
        /// A `ptr`.
        address: Value,
        /// Bytes to add.
        offset: i32,
        /// What is written.
        value: Value,
    },
    /// Writes `count` adjacent cells.
    Fill {
        /// Where the first cell goes.
        address: Value,
        /// What each cell gets.
        value: Value,
        /// At least 1.
        count: u32,
    },
    /// Copies a block of memory.
    Copy(Box<BlockCopy>),
    /// A call. Its value is the first result.
    Call(Box<Call>),
}

/// A copy of `size` bytes. It faults if an address is misaligned, or if the two ranges overlap
/// without being the same.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BlockCopy {
    /// The destination.
    pub to: Value,
    /// The source.
    pub from: Value,
    /// A positive multiple of `align`.
    pub size: u32,
    /// 1, 4 or 8.
    pub align: u32,
    /// If this is empty, the cells that lie wholly in the source and are no wider than `align`
    /// arrive as they are, and the rest of the destination becomes unwritten. Otherwise only these
    /// cells arrive, and the copy faults where a load of one would. The list lets a pass turn the
    /// copy into loads and stores.
    pub cells: Vec<Cell>,
}

/// A scalar inside a block of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    /// Bytes from the start of the block.
    pub offset: u32,
    /// What it holds.
    pub ty: Type,
}

/// The operands of a call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// What is called.
    pub callee: Callee,
    /// One for each parameter.
    pub args: SmallVec<[Value; 4]>,
    /// A `Def::SecondResult`, exactly when the callee has two results.
    pub second: Option<Value>,
}

/// What a call calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// A function of the module.
    Function(FuncId),
    /// A function of the runtime.
    Builtin(Builtin),
}

/// Lists the operands once, for shared and mutable access alike.
macro_rules! visit_operands {
    ($def:expr, $visit:ident, $iter:ident, $($mutability:tt)?) => {
        match $def {
            Def::Op(op, args) => args.$iter().take(op.arity()).for_each($visit),
            Def::Offset(args) | Def::SameAddress(args) => args.$iter().for_each($visit),
            Def::Load { address, .. } => $visit(address),
            Def::Element { base: first, index: second, .. }
            | Def::Store { address: first, value: second, .. }
            | Def::Fill { address: first, value: second, .. } => {
                $visit(first);
                $visit(second);
            }
            Def::Copy(copy) => {
                $visit(&$($mutability)? copy.to);
                $visit(&$($mutability)? copy.from);
            }
            Def::Call(call) => call.args.$iter().for_each($visit),
            _ => {}
        }
    };
}

impl Def {
    /// An operator on as many operands as it takes.
    pub fn op(op: Op, args: &[Value]) -> Def {
        debug_assert_eq!(args.len(), op.arity());
        Def::Op(op, std::array::from_fn(|i| *args.get(i).unwrap_or(&args[0])))
    }

    /// Whether the value is in no block and available everywhere.
    pub fn is_floating(&self) -> bool {
        matches!(self, Def::Const(_) | Def::SlotAddress(_) | Def::DataAddress(_))
    }

    /// Whether the running pass has replaced or removed the value.
    pub(crate) fn is_gone(&self) -> bool {
        matches!(self, Def::Alias(_) | Def::Removed)
    }

    /// Whether the result depends on the operands alone, and nothing is written. It may fault.
    pub fn is_pure(&self) -> bool {
        matches!(self, Def::Op(..) | Def::Offset(_) | Def::Element { .. } | Def::SameAddress(_))
    }

    /// Visits the operands in order.
    #[inline]
    pub fn each_operand(&self, mut visit: impl FnMut(Value)) {
        let mut visit = |value: &Value| visit(*value);
        visit_operands!(self, visit, iter,);
    }

    /// Replaces each operand by its image.
    #[inline]
    pub fn map_operands(&mut self, mut image: impl FnMut(Value) -> Value) {
        let mut visit = |value: &mut Value| *value = image(*value);
        visit_operands!(self, visit, iter_mut, mut);
        if let Def::Op(op, args) = self {
            let first = args[0];
            args[op.arity()..].fill(first);
        }
    }
}

/// A transfer of control, which assigns all parameters of `block` at once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    /// Where it goes. Never the entry block.
    pub block: Block,
    /// One for each parameter.
    pub args: SmallVec<[Value; 4]>,
}

impl Edge {
    /// An edge with these arguments.
    pub fn new(block: Block, args: &[Value]) -> Edge {
        Edge { block, args: SmallVec::from_slice(args) }
    }
}

/// How a block ends.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Terminator {
    /// Takes the edge.
    Jump(Edge),
    /// Takes the first edge if the boolean is true, else the second.
    Branch(Value, [Edge; 2]),
    /// Returns up to two results.
    Return(SmallVec<[Value; 2]>),
    /// Faults.
    #[default]
    Unreachable,
}

impl Terminator {
    /// The outgoing edges.
    #[inline]
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
            _ => &[],
        }
    }

    /// The outgoing edges, to be changed.
    #[inline]
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_mut(edge),
            Terminator::Branch(_, edges) => edges,
            _ => &mut [],
        }
    }

    /// The condition or the results: the operands other than edge arguments.
    pub(crate) fn own_operands(&self) -> &[Value] {
        match self {
            Terminator::Branch(condition, _) => std::slice::from_ref(condition),
            Terminator::Return(results) => results,
            _ => &[],
        }
    }

    /// Visits all operands, edge arguments included.
    #[inline]
    pub fn each_operand(&self, visit: impl FnMut(Value)) {
        let args = self.edges().iter().flat_map(|edge| &edge.args);
        self.own_operands().iter().chain(args).copied().for_each(visit);
    }

    /// Replaces each operand by its image.
    #[inline]
    pub fn map_operands(&mut self, mut image: impl FnMut(Value) -> Value) {
        match self {
            Terminator::Branch(condition, _) => *condition = image(*condition),
            Terminator::Return(results) => results.iter_mut().for_each(|v| *v = image(*v)),
            _ => {}
        }
        for edge in self.edges_mut() {
            edge.args.iter_mut().for_each(|v| *v = image(*v));
        }
    }
}
