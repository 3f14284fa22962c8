//! What callers in Rx guarantee of the arguments of a lowered function.

use rxc::ir::{Function, Type};
use rxc::tree::Ty;
use std::collections::BTreeSet;
use std::sync::Arc;

/// A name and a meaning for each parameter.
#[derive(Clone)]
pub struct Signature {
    pub parameters: Vec<(String, Meaning)>,
}

/// What a scalar stands for.
#[derive(Clone)]
pub enum Meaning {
    Number(Type),
    /// The position of one of so many variants.
    Variant(u32),
    Text,
    Reference(Loan, Arc<Referent>),
    /// The first word of a vector of such elements. Its length and its capacity follow.
    Buffer(Arc<Referent>),
    Length(Type),
    Capacity(Type),
    /// An address of something that is not described.
    Unspecified,
}

/// On what terms a function has a referent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loan {
    Shared,
    Mutable,
    /// An argument passed by value: an object of its own, which the caller never looks at again.
    Copy,
    /// Room for the result: an object of its own, which may be unwritten.
    Result,
}

/// A value in memory. Two overlap only if one is a part of the other.
pub struct Referent {
    pub ty: Ty,
    pub size: u32,
    pub align: u32,
    pub runs: Vec<Run>,
    /// The types of its parts, its own included.
    pub part_types: BTreeSet<Ty>,
    /// The same with their offsets. `None` if there are too many.
    pub parts: Option<Vec<(Ty, u32)>>,
}

/// Cells of one kind at equal distances.
#[derive(Clone)]
pub struct Run {
    pub offset: u32,
    pub stride: u32,
    pub count: u32,
    pub meaning: Meaning,
}

impl Signature {
    pub fn fits(&self, function: &Function) -> bool {
        let types = function.params().iter().map(|&param| function.ty(param));
        types.eq(self.parameters.iter().map(|(_, meaning)| meaning.ty()))
    }

    /// The references whose referents are no part of anything else that the function can reach.
    /// Each may be taken to start an object: code that runs without a fault on the referent alone
    /// does the same wherever the referent lies.
    pub(super) fn outermost(&self) -> Vec<usize> {
        let is_leaf = |it: &Meaning| it.ty() != Type::Ptr || matches!(it, Meaning::Text);
        let mut referents = Vec::new();
        for (nth, (_, meaning)) in self.parameters.iter().enumerate() {
            match meaning {
                Meaning::Reference(_, it) if it.runs.iter().all(|run| is_leaf(&run.meaning)) => {
                    referents.push((nth, it))
                }
                _ if is_leaf(meaning) => {}
                _ => return Vec::new(),
            }
        }
        let is_part = |own: &Referent| {
            referents.iter().any(|(_, it)| it.ty != own.ty && it.part_types.contains(&own.ty))
        };
        referents.iter().filter(|(_, own)| own.size > 0 && !is_part(own)).map(|it| it.0).collect()
    }
}

impl Meaning {
    pub fn ty(&self) -> Type {
        match *self {
            Meaning::Number(ty) | Meaning::Length(ty) | Meaning::Capacity(ty) => ty,
            Meaning::Variant(_) => Type::I32,
            _ => Type::Ptr,
        }
    }
}

impl Referent {
    /// Where another referent can lie inside this one. `None` if there are too many places.
    pub fn places_for(&self, inner: &Referent) -> Option<Vec<u32>> {
        match &self.parts {
            _ if inner.ty == self.ty => Some(vec![0]),
            _ if !self.part_types.contains(&inner.ty) => Some(Vec::new()),
            parts => {
                Some(parts.as_ref()?.iter().filter(|it| it.0 == inner.ty).map(|it| it.1).collect())
            }
        }
    }
}
