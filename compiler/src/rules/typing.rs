//! The types of a rule.
//!
//! Unification sorts the terms into classes that must share a type. A class with a term of the
//! left side that nothing pins down is *free*: the rule applies, and is proved, at every
//! combination of types of its free classes. Any other open class, such as that of the guard
//! `eq(WIDTH, 32)`, takes the type of the first integer on the left side.

use crate::ir::Type;
use crate::target::Xlen;
use smallvec::SmallVec;
use std::ops::{BitAnd, BitOr, Index};

const FIXED: usize = 4;
pub(super) const MAX_FREE: usize = 4;

/// Terms that have the same type in every typing of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Class(u8);

impl Class {
    pub(super) const BOOL: Class = Class(0);
    pub(super) const I32: Class = Class(1);
    pub(super) const I64: Class = Class(2);
    pub(super) const REGISTER: Class = Class(3);

    pub(super) fn fixed_type(self) -> Option<Type> {
        [Type::Bool, Type::I32, Type::I64].get(usize::from(self.0)).copied()
    }
}

/// A type for each class of a rule. Index it by a `Class`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Typing([Type; FIXED + MAX_FREE]);

impl Typing {
    /// With every free class still open.
    pub(super) fn open(xlen: Xlen) -> Typing {
        let mut types = [Type::Void; FIXED + MAX_FREE];
        types[..FIXED].copy_from_slice(&[Type::Bool, Type::I32, Type::I64, xlen.word()]);
        Typing(types)
    }

    /// The types of the free classes.
    pub fn free(&self) -> impl Iterator<Item = Type> {
        self.0[FIXED..].iter().copied().take_while(|&ty| ty != Type::Void)
    }
}

impl Index<Class> for Typing {
    type Output = Type;

    #[inline]
    fn index(&self, class: Class) -> &Type {
        &self.0[usize::from(class.0)]
    }
}

/// The types that a term may still have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Types(u8);

impl Types {
    pub const NONE: Types = Types(0);
    pub const BOOL: Types = Types::only(Type::Bool);
    pub const I32: Types = Types::only(Type::I32);
    pub const I64: Types = Types::only(Type::I64);
    pub const INT: Types = Types(Self::I32.0 | Self::I64.0);
    pub const ANY: Types = Types(Self::INT.0 | Self::BOOL.0);
    /// The result of a machine instruction, which only another one can read.
    pub const REGISTER: Types = Types(0x80);

    pub const fn only(ty: Type) -> Types {
        Types(1 << ty as u8)
    }

    pub fn has(self, ty: Type) -> bool {
        self & Types::only(ty) != Types::NONE
    }

    pub fn class(self) -> Option<Class> {
        match self {
            Types::BOOL => Some(Class::BOOL),
            Types::I32 => Some(Class::I32),
            Types::I64 => Some(Class::I64),
            Types::REGISTER => Some(Class::REGISTER),
            _ => None,
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Types::BOOL => "a boolean",
            Types::I32 => "an `i32`",
            Types::I64 => "an `i64`",
            Types::INT => "an integer",
            Types::REGISTER => "a machine instruction",
            _ => "a boolean or an integer",
        }
    }
}

impl BitAnd for Types {
    type Output = Types;

    fn bitand(self, other: Types) -> Types {
        Types(self.0 & other.0)
    }
}

impl BitOr for Types {
    type Output = Types;

    fn bitor(self, other: Types) -> Types {
        Types(self.0 | other.0)
    }
}

/// The types that each free class of a rule ranges over.
#[derive(Clone, Debug, Default)]
pub(super) struct Widths(SmallVec<[Types; MAX_FREE]>);

impl Widths {
    /// A new free class, unless there are too many.
    pub fn add(&mut self, types: Types) -> Option<Class> {
        let class = Class((FIXED + self.0.len()) as u8);
        (self.0.len() < MAX_FREE).then(|| self.0.push(types)).map(|()| class)
    }

    /// Gives `class` the type `ty`, unless it has another or may not have that one.
    #[inline]
    pub fn bind(&self, typing: &mut Typing, class: Class, ty: Type) -> bool {
        let index = usize::from(class.0);
        if typing.0[index] == Type::Void && self.0[index - FIXED].has(ty) {
            typing.0[index] = ty;
        }
        typing.0[index] == ty
    }

    pub fn typings(&self, xlen: Xlen) -> Vec<Typing> {
        let extend = |typings: Vec<Typing>, index: usize| {
            let choices = typings.into_iter().flat_map(|typing| {
                [Type::Bool, Type::I32, Type::I64].into_iter().filter_map(move |ty| {
                    let mut chosen = typing;
                    self.bind(&mut chosen, Class((FIXED + index) as u8), ty).then_some(chosen)
                })
            });
            choices.collect()
        };
        (0..self.0.len()).fold(vec![Typing::open(xlen)], extend)
    }
}

/// A union-find forest with one member for each term, numbered as the terms are.
#[derive(Default)]
pub(super) struct Unifier(Vec<(usize, Types)>);

impl Unifier {
    pub fn with_capacity(terms: usize) -> Unifier {
        Unifier(Vec::with_capacity(terms))
    }

    pub fn push(&mut self, types: Types) {
        self.0.push((self.0.len(), types));
    }

    pub fn root(&self, mut member: usize) -> usize {
        while self.0[member].0 != member {
            member = self.0[member].0;
        }
        member
    }

    pub fn types(&self, member: usize) -> Types {
        self.0[self.root(member)].1
    }

    /// Narrows the types of a class. On `false` none would be left, and nothing has changed.
    pub fn restrict(&mut self, member: usize, types: Types) -> bool {
        let root = self.root(member);
        let common = self.0[root].1 & types;
        if common != Types::NONE {
            self.0[root].1 = common;
        }
        common != Types::NONE
    }

    /// Merges two classes. On `false` they have no type in common, and nothing has changed.
    pub fn unify(&mut self, a: usize, b: usize) -> bool {
        let (a, b) = (self.root(a), self.root(b));
        let (older, newer) = (a.min(b), a.max(b));
        let agree = self.restrict(older, self.0[newer].1);
        if agree {
            self.0[newer].0 = older;
        }
        agree
    }
}
