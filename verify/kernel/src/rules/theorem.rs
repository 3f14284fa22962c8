//! The rules that put functions, and steps from module to module, together.

use crate::Side;
use crate::code::{Bodies, Modules};
use crate::meaning::Signature;
use fixedbitset::FixedBitSet;
use rxc::ir::{FuncId, Module};
use std::ptr;

/// A new function refines the old one of its name, if its callees refine theirs on the calls that
/// the old function makes.
#[derive(Clone)]
pub struct Theorem<'m> {
    modules: &'m Modules<'m>,
    id: FuncId,
    callees: Vec<FuncId>,
    signature: Option<&'m Signature>,
    is_restricted: bool,
}

impl<'m> Theorem<'m> {
    pub(super) fn new(
        bodies: &Bodies<'m>,
        signature: Option<&'m Signature>,
        is_restricted: bool,
    ) -> Self {
        // A restated function's calls of itself are those that its own induction allows.
        let is_assumed = |&id: &FuncId| !(bodies.is_restated && id == bodies.id);
        let callees = bodies.side(Side::After).function().callees().filter(is_assumed).collect();
        Theorem { modules: bodies.modules, id: bodies.id, callees, signature, is_restricted }
    }

    /// The rule for a function that has not changed.
    pub fn unchanged(modules: &'m Modules<'m>, name: &str) -> Option<Self> {
        let [_, id] = modules.ids(name).filter(|&ids| modules.are_identical(ids))?;
        let callees = modules.module(Side::After).functions[id].callees().collect();
        Some(Theorem { modules, id, callees, signature: None, is_restricted: false })
    }
}

/// The functions of a new module that refine the old ones for any arguments.
pub struct Theory<'m> {
    modules: &'m Modules<'m>,
    proved: FixedBitSet,
}

impl<'m> Theory<'m> {
    pub fn new(modules: &'m Modules<'m>) -> Self {
        let count = modules.module(Side::After).functions.len();
        Theory { modules, proved: FixedBitSet::with_capacity(count) }
    }

    /// The rule of calls: takes in those of the theorems that lean only on each other and on what
    /// it has. That is an induction on the depth of the old module's calls.
    pub fn admit(&mut self, group: &[&Theorem<'m>]) {
        let mut group = group.to_vec();
        group.retain(|it| {
            ptr::eq(it.modules, self.modules) && it.signature.is_none() && !it.is_restricted
        });
        loop {
            let (mut assumed, count) = (self.proved.clone(), group.len());
            assumed.extend(group.iter().map(|it| it.id.index()));
            group.retain(|it| it.callees.iter().all(|callee| assumed[callee.index()]));
            if group.len() == count {
                self.proved = assumed;
                return;
            }
        }
    }

    /// What a theorem comes to, if all that it leans on is here.
    pub fn conclude(&self, theorem: &Theorem<'m>) -> Option<Refinement<'m>> {
        let is_founded = ptr::eq(theorem.modules, self.modules)
            && theorem.callees.iter().all(|callee| self.proved[callee.index()]);
        let modules = Side::BOTH.map(|side| self.modules.module(side));
        is_founded.then(|| {
            let name = modules[1].functions[theorem.id].name.as_str();
            Refinement {
                modules,
                name,
                signature: theorem.signature,
                is_restricted: theorem.is_restricted,
            }
        })
    }
}

/// Wherever an old function ends without a fault, on arguments that the signature allows, the new
/// one does too, with the same results, input, output and exit status, and with every cell that the
/// old one leaves to its caller.
#[derive(Clone, Copy)]
pub struct Refinement<'m> {
    modules: [&'m Module; 2],
    name: &'m str,
    signature: Option<&'m Signature>,
    is_restricted: bool,
}

impl<'m> Refinement<'m> {
    pub fn name(&self) -> &'m str {
        self.name
    }

    /// Whether it holds only of the calls that meet a precondition.
    pub fn is_restricted(&self) -> bool {
        self.is_restricted
    }

    /// The rule of composition: `next` starts at the module where this ends.
    pub fn then(self, next: Refinement<'m>) -> Option<Refinement<'m>> {
        let is_next = ptr::eq(self.modules[1], next.modules[0])
            && self.name == next.name
            && self.signature.zip(next.signature).is_none_or(|(a, b)| ptr::eq(a, b));
        let (modules, signature) =
            ([self.modules[0], next.modules[1]], self.signature.or(next.signature));
        let is_restricted = self.is_restricted || next.is_restricted;
        is_next.then_some(Refinement { modules, signature, is_restricted, ..self })
    }
}
