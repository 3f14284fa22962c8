//! The nodes that both sides of a rule and its guard are made of.

use super::helper::Helper;
use super::typing::Class;
use crate::ir::{Op, Type};
use crate::isa::{Condition, Format, Opcode};

index_vec::define_index_type! {
    /// A term of one rule. Operands have lower numbers than their users.
    pub struct TermId = u16;
}

/// What a term does with its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    /// The matched value with this index in [`Rule::names`](super::Rule::names).
    Variable(u8),
    /// A number, to be wrapped to the type of the term. `true` is -1.
    Literal(i64),
    /// `MIN`.
    Min,
    /// `MAX`.
    Max,
    /// `WIDTH`.
    Width,
    /// An operator of the IR. `neg`, `not`, `sgt` and the like are already in the IR's form.
    Op(Op),
    /// A function of constants, about which proofs assume nothing.
    Helper(Helper),
    /// `once(t)`: whether the matched `t` has no other use. Proofs assume nothing about it.
    Once,
    /// A RISC-V instruction that computes a register.
    Machine(Opcode),
    /// A RISC-V branch, whose value is whether it is taken.
    Branch(Condition),
}

impl Head {
    /// The number of operands.
    pub(crate) fn arity(self) -> usize {
        match self {
            Head::Op(op) => op.arity(),
            Head::Helper(helper) => helper.arity(),
            Head::Once => 1,
            Head::Machine(opcode) if opcode.format() == Format::Unary => 1,
            Head::Machine(_) | Head::Branch(_) => 2,
            _ => 0,
        }
    }

    /// The value of a literal or a reserved name at this type.
    #[inline]
    pub fn number(self, ty: Type) -> Option<i64> {
        match self {
            Head::Literal(number) => Some(ty.wrap(number)),
            Head::Min => Some(ty.min_value()),
            Head::Max => Some(ty.max_value()),
            Head::Width => Some(ty.bits().into()),
            _ => None,
        }
    }
}

/// A node of a rule. Equal terms of one rule are the same node, on whichever side they stand.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    /// What it does.
    pub head: Head,
    /// Which of the rule's types it has.
    pub class: Class,
    /// Whether the compiler knows its value once the left side has matched.
    pub is_constant: bool,
    pub(super) args: [TermId; 3],
    /// Whether it was written as `sgt`, `sge`, `ugt` or `uge`.
    pub(super) mirrored: bool,
    /// Whether it was written inside `i32(..)` or the like.
    pub(super) ascribed: bool,
}

impl Term {
    /// Its operands.
    #[inline]
    pub fn args(&self) -> &[TermId] {
        &self.args[..self.head.arity()]
    }
}
