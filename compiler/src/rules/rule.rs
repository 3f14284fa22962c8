//! A checked rule, and its value on concrete inputs.

use super::pattern::Pattern;
use super::term::{Head, Term, TermId};
use super::typing::{Typing, Widths};
use crate::ir::Type;
use crate::target::{Capability, Target, Xlen};
use index_vec::IndexVec;
use smallvec::SmallVec;
use std::ops::{Index, Range};
use std::sync::Arc;

/// When a rule is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `rule`: whenever trees or IR are simplified.
    Simplify,
    /// `late rule`: an expansion that would hide a pattern from other passes.
    Late,
    /// `emit`: the instructions that compute a value.
    Select,
    /// `emit` with `branch(CONDITION)` on the left: the instructions that test the condition.
    Branch,
}

/// What a rule asks of the target.
#[derive(Clone, Debug, Default)]
pub(super) struct Needs {
    pub xlen: Option<Xlen>,
    /// Whether the free types must be as wide as a register.
    pub word: bool,
    /// Each capability that must be present (`true`) or absent.
    pub capabilities: SmallVec<[(Capability, bool); 4]>,
}

impl Needs {
    #[inline]
    pub fn admit(&self, typing: Typing, xlen: Xlen) -> bool {
        !self.word || typing.free().all(|ty| ty == xlen.word())
    }
}

/// A well-typed rule. Index it by a `TermId` for the term. It displays as text that parses back.
#[derive(Clone, Debug)]
pub struct Rule {
    /// Unique within its file.
    pub name: String,
    /// The file that holds it.
    pub file: Arc<str>,
    /// The line of its name, from 1.
    pub line: u32,
    /// When it is tried.
    pub kind: Kind,
    /// The rule as it was written.
    pub text: String,
    /// The names that the left side binds. Those that start in upper case match constants.
    pub names: Vec<String>,
    /// Every term, operands first.
    pub terms: IndexVec<TermId, Term>,
    /// What it matches. For a branch rule, the condition.
    pub left: TermId,
    /// What it gives.
    pub right: TermId,
    /// The conjuncts of the guard.
    pub guards: SmallVec<[TermId; 4]>,
    /// Where `text` goes on after the name, up to and with the colon.
    pub(super) qualifiers: Range<usize>,
    pub(super) widths: Widths,
    pub(super) needs: Needs,
    pub(super) pattern: Pattern,
    pub(super) users: bool,
}

impl Index<TermId> for Rule {
    type Output = Term;

    #[inline]
    fn index(&self, term: TermId) -> &Term {
        &self.terms[term]
    }
}

impl Rule {
    /// Whether it was added to the built-in rules.
    pub fn is_users(&self) -> bool {
        self.users
    }

    /// Whether its right side is made of RISC-V instructions.
    pub fn is_selection(&self) -> bool {
        matches!(self.kind, Kind::Select | Kind::Branch)
    }

    /// Whether the target has what the rule needs, and lacks what it must lack.
    #[inline]
    pub fn applies_to(&self, target: Target) -> bool {
        self.needs.xlen.is_none_or(|xlen| xlen == target.xlen)
            && self.needs.capabilities.iter().all(|&(it, wanted)| target.has(it) == wanted)
    }

    /// Every assignment of types with which it can match at this register width.
    pub fn typings(&self, xlen: Xlen) -> Vec<Typing> {
        let mut typings = self.widths.typings(xlen);
        typings.retain(|typing| {
            let is_wide = |term: TermId| typing[self[term].class] == Type::I64;
            self.needs.xlen.is_none_or(|needed| needed == xlen)
                && self.needs.admit(*typing, xlen)
                && (xlen == Xlen::X64 || !self.pattern.terms().any(is_wide))
        });
        typings
    }

    /// The value of a term, given a value for each of `names`. `None` is a fault, or a term with
    /// machine instructions in it. `once` counts as true.
    pub fn evaluate(&self, term: TermId, typing: Typing, values: &[i64]) -> Option<i64> {
        self.evaluate_with(term, typing, &|_, name| values.get(usize::from(name)).copied())
    }

    /// Whether the guard is true, given a value for each of `names`.
    pub fn guard_holds(&self, typing: Typing, values: &[i64]) -> bool {
        self.guards.iter().all(|&guard| self.evaluate(guard, typing, values) == Some(1))
    }

    /// The type that `Op::eval` takes for a term.
    pub(super) fn operation_type(&self, term: &Term, typing: Typing) -> Type {
        match term.head {
            Head::Op(op) if op.is_comparison() => typing[self[term.args[0]].class],
            _ => typing[term.class],
        }
    }

    pub(super) fn evaluate_with(
        &self,
        id: TermId,
        typing: Typing,
        variable: &impl Fn(TermId, u8) -> Option<i64>,
    ) -> Option<i64> {
        let term = &self[id];
        let ty = self.operation_type(term, typing);
        let mut args = [0; 3];
        for (value, &arg) in args.iter_mut().zip(term.args()) {
            *value = self.evaluate_with(arg, typing, variable)?;
        }
        match term.head {
            Head::Variable(name) => variable(id, name).map(|value| ty.wrap(value)),
            Head::Op(op) => op.eval(ty, args),
            Head::Helper(helper) => Some(helper.eval(ty, args)),
            Head::Once => Some(1),
            head => head.number(ty),
        }
    }
}
