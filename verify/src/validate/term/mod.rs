//! Symbolic values, shared between the two functions of a proof.
//!
//! Every constructor normalises, and equal nodes are one term, so whatever a pass left alone is
//! equal on both sides without a word to the solver. Booleans are decision diagrams, integers are
//! linear sums of atoms, and a memory is the history of its writes.

mod arithmetic;
mod evaluate;
mod logic;
mod memory;

pub(super) use evaluate::{Samples, evaluate};
pub(super) use memory::{Cell, Content};

use rustc_hash::FxHashMap;
use rxc::ir::{Op, Type};
use rxc::target::Xlen;
use smallvec::SmallVec;
use std::ops::Index;
use std::rc::Rc;

/// The type of terms that stand for a memory. Objects, calls and worlds are named by an `I32`.
pub(super) const MEMORY: Type = Type::Void;

/// A node of [`Terms`]. Operands are lower than their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Term(u32);

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);
    /// The object of numbers and of the null address.
    pub const NO_OBJECT: Term = Term(2);
    /// The memory without any cell.
    pub const UNWRITTEN: Term = Term(3);
    /// The memory that holds the constant objects.
    pub const CONSTANTS: Term = Term(4);
}

/// An IR value: a number, or an offset into an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Scalar {
    pub bits: Term,
    pub object: Term,
}

impl Scalar {
    pub fn number(bits: Term) -> Scalar {
        Scalar { bits, object: Term::NO_OBJECT }
    }

    pub fn part(self, part: Part) -> Term {
        if part == Part::Bits { self.bits } else { self.object }
    }

    pub fn part_mut(&mut self, part: Part) -> &mut Term {
        if part == Part::Bits { &mut self.bits } else { &mut self.object }
    }
}

/// A half of a [`Scalar`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Part {
    Bits,
    Object,
}

impl Part {
    pub const BOTH: [Part; 2] = [Part::Bits, Part::Object];
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Const(i64),
    /// Any value. Later symbols have higher numbers.
    Symbol(u32),
    /// A coefficient for each operand, then a constant.
    Sum(Rc<[i64]>),
    /// An operator that no other kind covers. A division that faults gives 0.
    Op(Op),
    /// `[atom, if true, if false]`: a node of a decision diagram.
    Decide,
    /// An atom that stands for its operand, a diagram that should not be multiplied out.
    Sealed,
    /// `[condition, if true, if false]`, of anything but booleans.
    Select,
    Apply(Opaque),
    Unwritten,
    Constants,
    /// `[memory, object, offset, bytes, bits, target]`: adjacent cells of this type get a value.
    Write(Type),
    /// `[memory, object, offset, bytes, source memory, its object, its offset]`, so aligned.
    Copy(u32),
    /// `[memory, object, offset, bytes]`: cells of this type are intact, at this stride.
    Promise(Type, u32),
}

/// A function of which nothing is known, except that equal operands give equal results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Opaque {
    /// `[memory, object, offset]`: whether a cell of this type is there.
    Intact(Type),
    /// The same operands: what that cell holds.
    Holds(Type, Part),
    /// `[object]`: its bytes, as a word. A text or a dead object has none.
    Size,
    /// `[object]`: whether it is aligned to this many bytes.
    Aligned(u32),
    /// `[object]`.
    Writable,
    /// A call of the callee of this number, on all that it can see. If it does input or output,
    /// this is also the world afterwards.
    Call(u32),
    /// `[call]`: whether it ends without a fault.
    Succeeds,
    /// `[call]`: whether it ends the program.
    Exits,
    /// `[call]`: its result of this position.
    Result(u8, Part),
    /// `[call]`: this region afterwards.
    MemoryAfter(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub kind: Kind,
    pub ty: Type,
    pub args: SmallVec<[Term; 4]>,
}

/// A constant object, as far as loads can see it. A text has no size and no cells.
#[derive(Default)]
pub(super) struct ConstantObject {
    pub size: u32,
    pub cells: Vec<(u32, Type, Scalar)>,
}

/// All the terms of one proof.
pub(super) struct Terms {
    pub xlen: Xlen,
    /// By the number of the object, which is positive.
    pub constants: FxHashMap<i64, Rc<ConstantObject>>,
    nodes: Vec<Node>,
    /// The highest symbol that each term depends on.
    newest_symbols: Vec<u32>,
    symbols: u32,
    known: FxHashMap<Node, Term>,
    choices: FxHashMap<[Term; 3], Term>,
    cofactors: FxHashMap<[Term; 2], Term>,
    reads: FxHashMap<(Term, Cell), Content>,
}

/// A moment in the making of symbols.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Epoch(u32);

impl Index<Term> for Terms {
    type Output = Node;

    fn index(&self, term: Term) -> &Node {
        &self.nodes[term.0 as usize]
    }
}

impl Terms {
    pub fn new(xlen: Xlen) -> Terms {
        let (constants, nodes, newest_symbols, known, choices, cofactors, reads) =
            Default::default();
        let mut terms = Terms {
            xlen,
            constants,
            nodes,
            newest_symbols,
            symbols: 0,
            known,
            choices,
            cofactors,
            reads,
        };
        terms.constant(Type::Bool, 0);
        terms.constant(Type::Bool, 1);
        terms.constant(Type::I32, 0);
        terms.node(Kind::Unwritten, MEMORY, &[]);
        terms.node(Kind::Constants, MEMORY, &[]);
        terms
    }

    /// A measure of the memory in use.
    pub fn weight(&self) -> usize {
        self.nodes.len() + (self.choices.len() + self.reads.len()) / 4
    }

    pub fn ty(&self, term: Term) -> Type {
        self[term].ty
    }

    pub fn as_constant(&self, term: Term) -> Option<i64> {
        match self[term].kind {
            Kind::Const(number) => Some(number),
            _ => None,
        }
    }

    fn node(&mut self, kind: Kind, ty: Type, args: &[Term]) -> Term {
        let node = Node { kind, ty, args: SmallVec::from_slice(args) };
        if let Some(&term) = self.known.get(&node) {
            return term;
        }
        let term = Term(self.nodes.len() as u32);
        let own = if let Kind::Symbol(number) = node.kind { number } else { 0 };
        let inherited = args.iter().map(|arg| self.newest_symbols[arg.0 as usize]);
        self.newest_symbols.push(inherited.fold(own, u32::max));
        self.nodes.push(node.clone());
        self.known.insert(node, term);
        term
    }

    pub fn constant(&mut self, ty: Type, number: i64) -> Term {
        self.node(Kind::Const(ty.wrap(number)), ty, &[])
    }

    pub fn word(&mut self, number: impl Into<i64>) -> Term {
        self.constant(self.xlen.word(), number.into())
    }

    pub fn symbol(&mut self, ty: Type) -> Term {
        self.symbols += 1;
        self.node(Kind::Symbol(self.symbols), ty, &[])
    }

    /// The type of a part of an IR value, unless it is the object of a number.
    pub fn part_type(&self, ty: Type, part: Part) -> Option<Type> {
        match (ty, part) {
            (Type::Ptr, Part::Bits) => Some(self.xlen.word()),
            (Type::Ptr, Part::Object) => Some(Type::I32),
            (_, Part::Bits) => Some(ty),
            (_, Part::Object) => None,
        }
    }

    /// An IR value, from a maker of its parts.
    pub fn scalar(
        &mut self,
        ty: Type,
        mut make: impl FnMut(&mut Terms, Type, Part) -> Term,
    ) -> Scalar {
        let [bits, object] = Part::BOTH.map(|part| {
            self.part_type(ty, part).map_or(Term::NO_OBJECT, |ty| make(self, ty, part))
        });
        Scalar { bits, object }
    }

    pub fn epoch(&self) -> Epoch {
        Epoch(self.symbols)
    }

    /// Whether the term is free of the symbols made since `epoch`.
    pub fn predates(&self, term: Term, epoch: Epoch) -> bool {
        self.newest_symbols[term.0 as usize] <= epoch.0
    }

    pub fn apply(&mut self, function: Opaque, ty: Type, args: &[Term]) -> Term {
        let object = args.first().and_then(|&first| self.as_constant(first));
        let constant = object.and_then(|number| self.constants.get(&number));
        match (function, constant) {
            (Opaque::Size, Some(object)) => self.word(object.size),
            (Opaque::Aligned(bytes), Some(_)) => Term::from(bytes <= self.xlen.bytes()),
            (Opaque::Aligned(1), _) => Term::TRUE,
            (Opaque::Writable, Some(_)) => Term::FALSE,
            _ => self.node(Kind::Apply(function), ty, args),
        }
    }

    /// `term` with each key of `images` replaced. The keys must not predate `epoch`. The map also
    /// remembers the terms that have been worked out.
    pub fn substitute(
        &mut self,
        term: Term,
        epoch: Epoch,
        images: &mut FxHashMap<Term, Term>,
    ) -> Term {
        if self.predates(term, epoch) {
            return term;
        }
        if let Some(&image) = images.get(&term) {
            return image;
        }
        let Node { kind, ty, mut args } = self[term].clone();
        args.iter_mut().for_each(|arg| *arg = self.substitute(*arg, epoch, images));
        let cell = |ty| Cell { address: Scalar { object: args[1], bits: args[2] }, ty };
        let image = match kind {
            Kind::Sum(factors) => {
                let parts = args.iter().copied().zip(factors.iter().copied());
                self.sum(ty, parts, factors[args.len()])
            }
            Kind::Op(op) => self.operate(op, ty, &args),
            Kind::Decide | Kind::Select => self.select(args[0], args[1], args[2]),
            Kind::Sealed => self.seal(args[0]),
            Kind::Apply(Opaque::Intact(ty)) => self.read(args[0], cell(ty)).intact,
            Kind::Apply(Opaque::Holds(ty, part)) => self.read(args[0], cell(ty)).value.part(part),
            Kind::Apply(function) => self.apply(function, ty, &args),
            kind => self.node(kind, ty, &args),
        };
        images.insert(term, image);
        image
    }

    /// The terms that `roots` lead to, in order. The operands of a term that `stops` picks are
    /// left out.
    pub fn cone(
        &self,
        roots: impl IntoIterator<Item = Term>,
        stops: impl Fn(Term) -> bool,
    ) -> Vec<Term> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending: Vec<Term> = roots.into_iter().collect();
        while let Some(term) = pending.pop() {
            if seen.insert(term) && !stops(term) {
                pending.extend(&self[term].args);
            }
        }
        let mut cone: Vec<Term> = seen.into_iter().collect();
        cone.sort_unstable();
        cone
    }

    /// Whether nothing here says what value the term has.
    pub fn is_unknown(&self, term: Term) -> bool {
        matches!(self[term].kind, Kind::Symbol(_) | Kind::Apply(_))
    }
}

impl From<bool> for Term {
    fn from(truth: bool) -> Term {
        if truth { Term::TRUE } else { Term::FALSE }
    }
}
