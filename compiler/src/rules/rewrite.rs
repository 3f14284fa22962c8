//! What goes into the matcher and what comes out.

use super::term::Head;
use crate::ir::facts::Facts;
use crate::ir::{Op, Type};
use smallvec::SmallVec;

index_vec::define_index_type! {
    /// A rule of a set. Adding a file leaves the earlier numbers as they are.
    pub struct RuleId = u32;
}

/// A value, as far as rules can see into it.
#[derive(Clone, Copy, Debug)]
pub enum Shape<V> {
    /// A canonical constant.
    Const(i64),
    /// An operator. Operands past its arity are ignored.
    Op(Op, [V; 3]),
    /// Anything else, or something that rules may not look inside. Only a name matches it.
    Opaque,
}

/// A program that rules can match: IR, or a typed tree.
pub trait Subject {
    /// A handle on a value or an expression.
    type Value: Copy;

    /// How the value is computed.
    fn shape(&self, value: Self::Value) -> Shape<Self::Value>;

    /// The type of the value. No rule matches a `ptr`, so selection reports it as a word.
    fn ty(&self, value: Self::Value) -> Type;

    /// Whether two handles surely have the same value.
    fn same(&self, a: Self::Value, b: Self::Value) -> bool;

    /// What analysis knows of a value that is not a constant. Without it, guards on the value fail.
    fn facts(&self, _value: Self::Value) -> Option<Facts> {
        None
    }

    /// What `once` answers.
    fn is_used_once(&self, _value: Self::Value) -> bool {
        true
    }

    /// The last word on a match. On `false` the search goes on.
    fn accepts(&self, _rewrite: &Rewrite<Self::Value>) -> bool {
        true
    }
}

/// An input of the right side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand<V> {
    /// A value that the left side matched.
    Matched(V),
    /// A canonical constant. For a machine instruction, an immediate or what a register must hold.
    Const(Type, i64),
    /// The result of the instruction with this index in the same rewrite.
    Built(usize),
}

/// One operation of the right side.
#[derive(Clone, Copy, Debug)]
pub struct Instruction<V> {
    /// `Head::Op` for a simplification. `Head::Machine` or `Head::Branch` for a selection.
    pub head: Head,
    /// The type of the result.
    pub ty: Type,
    /// The operands. Those past the arity repeat the first.
    pub args: [Operand<V>; 3],
}

/// The right side of a rule that matched, with its constants computed.
#[derive(Clone, Debug)]
pub struct Rewrite<V> {
    /// The rule.
    pub rule: RuleId,
    /// What to compute, operands first. Equal terms are computed once.
    pub instructions: SmallVec<[Instruction<V>; 2]>,
    /// What stands for the matched value: the last instruction, if there is any.
    pub result: Operand<V>,
    /// The operators below the root that the left side looked inside and the right side drops.
    pub consumed: SmallVec<[V; 4]>,
    /// Whether the right side evaluates each operand once, in the order that the subject gave
    /// them, and the left side equated none. If not, the operands must be free of effects.
    pub keeps_operands: bool,
}
