//! How long a run may take, and how it ended.

use std::fmt;

/// The resources that one run may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Instructions or tree nodes evaluated. A block operation counts in proportion to its size.
    pub steps: u64,
    /// Calls in progress.
    pub depth: u32,
    /// Bytes of live variables, of texts and of the heap.
    pub memory: u64,
    /// Bytes of output.
    pub output: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { steps: 20_000_000_000, depth: 250_000, memory: 2 << 30, output: 256 << 20 }
    }
}

impl Limits {
    /// The default limits, with this many steps.
    pub fn with_steps(steps: u64) -> Limits {
        Limits { steps, ..Limits::default() }
    }
}

/// The result of running a program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// What it wrote before it stopped.
    pub output: Vec<u8>,
    /// Why it stopped.
    pub stop: Stop,
    /// The steps that it took.
    pub steps: u64,
}

/// Why a run stopped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// The program ended with this status.
    #[error("exit status {0}")]
    Exit(u8),
    /// The program did something that has no meaning.
    #[error("{0}")]
    Fault(Fault),
    /// The run used up a resource.
    #[error("{0}")]
    Limit(Limit),
}

impl From<Limit> for Stop {
    fn from(limit: Limit) -> Stop {
        Stop::Limit(limit)
    }
}

/// A [`Stop`] that is cheap to return, since it does not know its site yet.
#[derive(Clone, Copy)]
pub(super) enum Halt {
    Exit(u8),
    Fault(FaultKind),
    Limit(Limit),
}

impl Halt {
    /// The stop that it is, if it happened at `site`.
    pub(super) fn at(self, site: impl FnOnce() -> Site) -> Stop {
        match self {
            Halt::Exit(status) => Stop::Exit(status),
            Halt::Fault(kind) => Stop::Fault(Fault { kind, site: site() }),
            Halt::Limit(limit) => Stop::Limit(limit),
        }
    }
}

impl From<FaultKind> for Halt {
    fn from(kind: FaultKind) -> Halt {
        Halt::Fault(kind)
    }
}

impl From<Limit> for Halt {
    fn from(limit: Limit) -> Halt {
        Halt::Limit(limit)
    }
}

/// One of the [`Limits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    /// [`Limits::steps`].
    #[error("the step limit was reached")]
    Steps,
    /// [`Limits::depth`].
    #[error("the call depth limit was reached")]
    Depth,
    /// [`Limits::memory`].
    #[error("the memory limit was reached")]
    Memory,
    /// [`Limits::output`].
    #[error("the output limit was reached")]
    Output,
}

/// A fault, and where it happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// What went wrong.
    pub kind: FaultKind,
    /// Where.
    pub site: Site,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.site {
            Site::Source(_) => write!(f, "{}", self.kind),
            Site::Function(name) => write!(f, "{} in `{name}`", self.kind),
        }
    }
}

/// The place of a fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Site {
    /// A range of bytes of the source text.
    Source(std::ops::Range<u32>),
    /// The IR function of this name.
    Function(String),
}

/// The things that a program must not do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FaultKind {
    /// A divisor or modulus was 0.
    #[error("division by zero")]
    DivisionByZero,
    /// `MIN / -1` or `MIN % -1`.
    #[error("division of the lowest integer by -1")]
    DivisionOverflow,
    /// An index was not below the length of its array or vector.
    #[error("index out of range")]
    IndexOutOfRange,
    /// A read found no value, or in the IR a value of another type.
    #[error("read of an uninitialised value")]
    Uninitialized,
    /// An access went to an object whose life had ended.
    #[error("use of a reference whose target is gone")]
    Dangling,
    /// An integer was read from exhausted or malformed input.
    #[error("no integer in the input")]
    BadInput,
    /// An access left its object, or its address had none.
    #[error("access outside an object")]
    OutOfBounds,
    /// An address was not a multiple of the access's alignment.
    #[error("misaligned access")]
    Misaligned,
    /// A write went to a constant object.
    #[error("write to constant data")]
    ReadOnly,
    /// The two ranges of a copy overlapped without being the same.
    #[error("copy between overlapping ranges")]
    Overlap,
    /// The addresses of different objects were compared.
    #[error("comparison of addresses in different objects")]
    UnrelatedAddresses,
    /// A builtin got an address that is not a text.
    #[error("use of an address as a text")]
    NotText,
    /// Control reached `unreachable`.
    #[error("unreachable code was reached")]
    Unreachable,
    /// The module has nowhere to start.
    #[error("no function `main` without parameters")]
    NoMain,
}
