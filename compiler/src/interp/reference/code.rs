//! The flat code that the reference interpreter runs.

use crate::source::Span;
use crate::tree::{BinaryOp, FnId, HeapOp, Integer, Intrinsic};
use index_vec::IndexVec;

/// A cell of the current frame or, with the top bit set, of the constants at the start of memory.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Cell(u32);

impl Cell {
    const CONSTANT: u32 = 1 << 31;

    pub fn in_frame(offset: u32) -> Cell {
        Cell(offset)
    }

    pub fn constant(address: usize) -> Cell {
        Cell(address as u32 | Cell::CONSTANT)
    }

    pub fn plus(self, cells: u32) -> Cell {
        Cell(self.0 + cells)
    }

    #[inline(always)]
    pub fn address(self, frame: usize) -> usize {
        (self.0 & !Cell::CONSTANT) as usize + if self.0 < Cell::CONSTANT { frame } else { 0 }
    }
}

/// The values that a cell may hold. Signed ones are kept sign-extended, others zero-extended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Range {
    Bool,
    I32,
    U32,
    I64,
    U64,
}

impl From<Integer> for Range {
    fn from(integer: Integer) -> Range {
        match (integer.bits, integer.signed) {
            (1, _) => Range::Bool,
            (32, true) => Range::I32,
            (32, false) => Range::U32,
            (_, true) => Range::I64,
            (_, false) => Range::U64,
        }
    }
}

impl Range {
    /// The member of the range with the same low bits.
    #[inline(always)]
    pub fn wrap(self, value: u64) -> u64 {
        const MASK_AND_SIGN: [(u64, u64); 5] =
            [(1, 0), (0xffff_ffff, 1 << 31), (0xffff_ffff, 0), (u64::MAX, 0), (u64::MAX, 0)];
        let (mask, sign) = MASK_AND_SIGN[self as usize];
        ((value & mask) ^ sign).wrapping_sub(sign)
    }

    #[inline(always)]
    pub fn shift_count(self, count: u64) -> u64 {
        count & if matches!(self, Range::I64 | Range::U64) { 63 } else { 31 }
    }
}

/// A comparison, as the set of orderings that make it true.
#[derive(Clone, Copy)]
pub(super) struct Test {
    /// Bit 0 for less, 1 for equal and 2 for greater.
    orderings: u8,
    as_unsigned: bool,
}

impl Test {
    pub fn new(op: BinaryOp, range: Range) -> Test {
        let orderings = match op {
            BinaryOp::Lt => 0b001,
            BinaryOp::Le => 0b011,
            BinaryOp::Eq => 0b010,
            BinaryOp::Ge => 0b110,
            BinaryOp::Gt => 0b100,
            _ => 0b101,
        };
        Test { orderings, as_unsigned: range == Range::U64 }
    }

    pub fn negated(self) -> Test {
        Test { orderings: !self.orderings, ..self }
    }

    #[inline(always)]
    pub fn holds(self, left: u64, right: u64) -> bool {
        let bias = u64::from(!self.as_unsigned) << 63;
        let (left, right) = (left ^ bias, right ^ bias);
        self.orderings >> (u8::from(left >= right) + u8::from(left > right)) & 1 == 1
    }
}

/// The destination, then the two operands.
pub(super) type Operands = [Cell; 3];

/// Why a variable's cells get an owner.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Birth {
    Initialised,
    Uninitialised,
    Temporary,
}

/// One step. A *pointer* is a cell that holds an address in its low half.
#[derive(Clone, Copy)]
pub(super) enum Step {
    Add(Range, Operands),
    Sub(Range, Operands),
    Mul(Range, Operands),
    Div(Range, Operands),
    Rem(Range, Operands),
    And(Operands),
    Or(Operands),
    Xor(Range, Operands),
    Shl(Range, Operands),
    Shr(Range, Operands),
    Compare(Test, Operands),

    Move {
        to: Cell,
        from: Cell,
    },
    MoveBlock {
        to: Cell,
        from: Cell,
        size: u32,
    },
    /// Repeats the first `size` cells until there are `total`.
    Replicate {
        at: Cell,
        size: u32,
        total: u32,
    },
    AddressOf {
        to: Cell,
        of: Cell,
    },
    /// The address of an element of the array in these very cells.
    Element {
        to: Cell,
        array: Cell,
        index: Cell,
        stride: u32,
        length: u32,
    },
    /// The address of an element of the array that `pointer` leads to.
    ElementVia {
        to: Cell,
        pointer: Cell,
        index: Cell,
        stride: u32,
        length: u32,
    },
    /// The address of an element of the vector that lies `offset` past `pointer`.
    VectorElement {
        to: Cell,
        pointer: Cell,
        offset: u32,
        index: Cell,
        stride: u32,
    },
    Load {
        to: Cell,
        pointer: Cell,
        offset: u32,
    },
    LoadBlock {
        to: Cell,
        pointer: Cell,
        offset: u32,
        size: u32,
    },
    Store {
        pointer: Cell,
        offset: u32,
        from: Cell,
    },
    StoreBlock {
        pointer: Cell,
        offset: u32,
        from: Cell,
        size: u32,
    },

    /// Gives the cells a new owner.
    Begin {
        at: Cell,
        size: u32,
        birth: Birth,
    },
    /// Ends the lives of all but the first `keep` owned variables of this call.
    End {
        keep: u32,
    },
    /// Makes a reference from an address.
    Borrow {
        to: Cell,
        pointer: Cell,
        offset: u32,
    },
    RequireAlive {
        reference: Cell,
    },
    RequireWritten {
        pointer: Cell,
        offset: u32,
        size: u32,
    },
    MarkWritten {
        pointer: Cell,
        offset: u32,
        size: u32,
    },

    Jump {
        target: u32,
    },
    JumpIf {
        test: Test,
        left: Cell,
        right: Cell,
        target: u32,
    },
    /// The callee's frame starts at `frame`, where the arguments are and the result will be.
    Call {
        callee: FnId,
        frame: Cell,
    },
    Return {
        from: Cell,
        size: u32,
    },
    /// The arguments start at `at`, and the result goes there. The range is the first argument's.
    Intrinsic {
        which: Intrinsic,
        at: Cell,
        range: Range,
    },
    /// Like `Intrinsic`. An element or a box takes `stride` cells, and a vector holds `longest`.
    Heap {
        op: HeapOp,
        at: Cell,
        stride: u32,
        longest: u32,
    },
    /// Notes that this step was reached.
    Cover,
    /// Takes note of an integer, which is signed if the flag is set.
    Observe(Cell, bool),
}

#[derive(Clone, Copy)]
pub(super) struct Routine {
    pub entry: u32,
    pub frame_size: u32,
}

/// A whole program.
#[derive(Default)]
pub(super) struct Code {
    pub steps: Vec<Step>,
    /// Where each step comes from.
    pub spans: Vec<Span>,
    pub routines: IndexVec<FnId, Routine>,
    /// The start of memory.
    pub constants: Vec<u64>,
}
