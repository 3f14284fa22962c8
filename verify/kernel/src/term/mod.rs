//! Symbolic values, shared between the two functions of a proof.
//!
//! Every constructor normalises, and equal nodes are one term, so whatever a pass left alone is
//! equal on both sides without a word to the solver. Booleans are decision diagrams, integers are
//! linear sums of atoms, and a memory is the history of its writes.

mod arithmetic;
mod budget;
mod closed;
mod logic;
mod memory;
mod rearranged;
mod substitute;

pub use arithmetic::{Addends, odd_inverse};
pub use budget::within_budget;
pub use memory::{Cell, Content};
pub use substitute::Images;

use crate::code::Constants;
use budget::Budget;
use rustc_hash::{FxHashMap, FxHashSet};
use rxc::ir::{Callee, Op, Type};
use rxc::target::Xlen;
use smallvec::SmallVec;
use std::ops::Index;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

/// The type of terms that stand for a memory. Objects, calls and worlds are named by an `I32`.
pub const MEMORY: Type = Type::Void;

/// A node of [`Terms`]. Operands are lower than their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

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
pub struct Scalar {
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
pub enum Part {
    Bits,
    Object,
}

impl Part {
    pub const BOTH: [Part; 2] = [Part::Bits, Part::Object];
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Const(i64),
    /// Any value. Later symbols have higher numbers.
    Symbol(u32),
    /// In a pattern: the argument at this position.
    Parameter(u32),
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
    /// `[memory, object, offset, bytes]`: the cells that [`Terms::overlaps`] this one are unwritten.
    Erase(Type),
    /// `[memory, object, offset, bytes]`: cells of this type are intact, at this stride.
    Promise(Type, u32),
    /// `[memory, object, captured...]`, with the patterns of [`Terms::table`].
    Table(Type, [Term; 3]),
}

/// A function of which nothing is known, except that equal operands give equal results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opaque {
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
    /// A call, on all that it can see. If it does input or output,
    /// this is also the world afterwards.
    Call(Callee),
    /// `[call]`: whether it ends without a fault.
    Succeeds,
    /// `[call]`: whether it ends the program.
    Exits,
    /// `[call]`: its result of this position.
    Result(u8, Part),
    /// `[call]`: this region afterwards.
    MemoryAfter(u32),
    /// `[world, byte]`: the world after that is written.
    Wrote,
    /// `[first, count, captured...]`, with the pattern of [`Terms::recurrence`].
    Recurrence(Term),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub kind: Kind,
    pub ty: Type,
    pub args: SmallVec<[Term; 4]>,
}

/// All the terms of one proof.
pub struct Terms {
    xlen: Xlen,
    constants: Arc<Constants>,
    budget: Budget,
    nodes: Vec<Node>,
    /// For each term, the highest symbol that it depends on and the longest way down from it.
    measures: Vec<(u32, u32)>,
    symbols: u32,
    /// Pairs of objects, lower first, that differ on every call.
    apart: FxHashSet<[Term; 2]>,
    known: FxHashMap<Node, Term>,
    choices: FxHashMap<[Term; 3], Term>,
    cofactors: FxHashMap<[Term; 2], Term>,
    reads: FxHashMap<(Term, Cell, bool), Content>,
}

/// A moment in the making of symbols.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Epoch(u32);

impl Index<Term> for Terms {
    type Output = Node;

    fn index(&self, term: Term) -> &Node {
        &self.nodes[term.0 as usize]
    }
}

impl Terms {
    /// `deadline` is in the processor time of this thread.
    pub(crate) fn new(xlen: Xlen, constants: Arc<Constants>, deadline: Duration) -> Terms {
        let (nodes, measures, symbols, apart, known, choices, cofactors, reads) =
            Default::default();
        let budget = Budget::new(deadline);
        let mut terms = Terms {
            xlen,
            constants,
            budget,
            nodes,
            measures,
            symbols,
            apart,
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

    pub fn xlen(&self) -> Xlen {
        self.xlen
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
        let own = match node.kind {
            Kind::Symbol(number) => number,
            Kind::Parameter(_) => u32::MAX,
            _ => 0,
        };
        let below = args.iter().map(|arg| self.measures[arg.0 as usize]);
        let (newest, depth) = below.fold((own, 0), |all, it| (all.0.max(it.0), all.1.max(it.1)));
        self.spend(depth);
        self.measures.push((newest, depth + 1));
        self.nodes.push(node.clone());
        self.known.insert(node, term);
        term
    }

    pub fn constant(&mut self, ty: Type, number: i64) -> Term {
        assert!(ty == Type::Bool || ty.is_int());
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

    /// The moment before a term was made, if it is a symbol.
    pub fn epoch_before(&self, symbol: Term) -> Option<Epoch> {
        if let Kind::Symbol(number) = self[symbol].kind { Some(Epoch(number - 1)) } else { None }
    }

    /// Whether the term is free of the symbols made since `epoch`.
    pub fn predates(&self, term: Term, epoch: Epoch) -> bool {
        self.measures[term.0 as usize].0 <= epoch.0
    }

    pub(crate) fn apply(&mut self, function: Opaque, ty: Type, args: &[Term]) -> Term {
        let object = args.first().and_then(|&first| self.as_constant(first));
        let size = object.and_then(|number| self.constants.get(number)).map(|it| it.size);
        match (function, size) {
            (Opaque::Size, Some(size)) => self.word(size),
            (Opaque::Aligned(bytes), Some(_)) => Term::from(bytes <= self.xlen.bytes()),
            (Opaque::Recurrence(_), _) if self.as_constant(args[1]) == Some(0) => args[0],
            (Opaque::Writable, Some(_)) => Term::FALSE,
            _ => self.node(Kind::Apply(function), ty, args),
        }
    }

    pub(crate) fn set_apart(&mut self, a: Term, b: Term) {
        self.apart.insert([a.min(b), a.max(b)]);
    }

    pub fn size_of(&mut self, object: Term) -> Term {
        self.apply(Opaque::Size, self.xlen.word(), &[object])
    }

    pub fn is_writable(&mut self, object: Term) -> Term {
        self.apply(Opaque::Writable, Type::Bool, &[object])
    }

    /// Whether the object is aligned to so many bytes, and so to fewer.
    pub fn is_aligned(&mut self, object: Term, bytes: u32) -> Term {
        [4, 8].into_iter().filter(|&it| it <= bytes).fold(Term::TRUE, |all, it| {
            let is_aligned = self.apply(Opaque::Aligned(it), Type::Bool, &[object]);
            self.and(all, is_aligned)
        })
    }

    /// What a call gives if that is an `i32`.
    pub fn result_of(&mut self, call: Term) -> Term {
        self.apply(Opaque::Result(0, Part::Bits), Type::I32, &[call])
    }

    pub(crate) fn constant_text(&self, text: Scalar) -> Option<Box<[u8]>> {
        let object = self.constants.get(self.as_constant(text.object)?)?;
        (object.usual_text.is_some() && self.as_constant(text.bits) == Some(0))
            .then(|| object.bytes.clone())
    }

    /// An object that is the same text, for those who read only its bytes.
    pub(crate) fn usual_text(&mut self, object: Term) -> Term {
        let known = self.as_constant(object).and_then(|number| self.constants.get(number));
        known.and_then(|it| it.usual_text).map_or(object, |it| self.constant(Type::I32, it))
    }

    /// The terms that `roots` lead to, in order. The operands of a term that `stops` picks are
    /// left out.
    pub fn cone(
        &self,
        roots: impl IntoIterator<Item = Term>,
        stops: impl Fn(Term) -> bool,
    ) -> Vec<Term> {
        let mut seen = FxHashSet::default();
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
