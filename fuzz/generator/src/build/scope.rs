//! The variables of the function being built, and who has borrowed them.
//!
//! A borrow locks the whole variable until the call or the block that made it ends. That is
//! stricter than Rust's borrow checker, and so satisfies it.

use super::Builder;
use crate::features::Feature;
use crate::model::{Expr, FnId, MAIN, Name, Ty, Var, Variable};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// A shared borrow.
    Share,
    /// An assignment or a mutable borrow.
    Write,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lock {
    Shared,
    /// The receiver of a `&mut self` call, which its arguments may still read.
    Reserved,
    Exclusive,
    /// Not to be named at all, even where borrows may overlap.
    Hidden,
}

#[derive(Clone, Copy)]
pub(crate) struct Binding {
    pub var: Var,
    /// Whether random code may change it. Loop counters are mutable but not writable.
    pub writable: bool,
    /// Whether termination depends on it.
    pub is_counter: bool,
    pub was_read: bool,
    /// Its value, if it is immutable and came from the input.
    pub known: Option<i64>,
}

/// What a `break` or a `continue` must do in the innermost loop.
#[derive(Clone)]
pub(crate) struct LoopContext {
    /// The statements that a `continue` must not skip.
    pub step: Vec<Expr>,
    pub result: Ty,
}

pub(crate) struct Scope {
    pub function: FnId,
    pub bindings: Vec<Binding>,
    locks: Vec<(Var, Lock)>,
    /// The checksum of what this function has observed. It is declared once it is needed.
    pub sum: Option<Var>,
    pub io: bool,
    pub may_return: bool,
    pub innermost_loop: Option<LoopContext>,
    /// Expressions that are worth repeating.
    pub recent: Vec<Expr>,
    /// The most times that the code being built can run.
    pub weight: u32,
    pub nesting: u32,
    /// The size of the program, in nodes, at which this function should end.
    pub limit: u32,
    pub(super) frame: u32,
    pub(super) names: u32,
}

impl Scope {
    pub(super) fn outermost(limit: u32) -> Scope {
        Scope {
            function: MAIN,
            bindings: Vec::new(),
            locks: Vec::new(),
            sum: None,
            io: true,
            may_return: false,
            innermost_loop: None,
            recent: Vec::new(),
            weight: 1,
            nesting: 0,
            limit,
            frame: 0,
            names: 0,
        }
    }

    pub fn lock(&mut self, var: Var, lock: Lock) {
        self.locks.push((var, lock));
    }

    /// Changes the kind of every lock taken since `mark`.
    pub fn relock(&mut self, mark: usize, lock: Lock) {
        self.locks[mark..].iter_mut().for_each(|held| held.1 = lock);
    }

    pub fn lock_mark(&self) -> usize {
        self.locks.len()
    }

    pub fn release(&mut self, mark: usize) {
        self.locks.truncate(mark);
    }

    pub fn binding(&self, var: Var) -> Option<&Binding> {
        self.bindings.iter().rev().find(|binding| binding.var == var)
    }

    /// The binding of a variable that is in scope.
    pub fn binding_mut(&mut self, var: Var) -> &mut Binding {
        let found = self.bindings.iter_mut().rev().find(|binding| binding.var == var);
        found.expect("the variable is in scope")
    }

    /// Keeps random code from changing or hiding a variable.
    pub fn make_counter(&mut self, var: Var) {
        let binding = self.binding_mut(var);
        (binding.writable, binding.is_counter) = (false, true);
    }
}

impl Builder<'_> {
    /// Whether no borrow stands in the way of this access.
    pub fn permits(&self, var: Var, access: Access) -> bool {
        let overlap = self.has(Feature::Aliasing);
        self.scope.locks.iter().filter(|held| held.0 == var).all(|held| match held.1 {
            Lock::Hidden => false,
            Lock::Exclusive => overlap,
            Lock::Reserved => overlap || access == Access::Read,
            Lock::Shared => overlap || access != Access::Write,
        })
    }

    /// A new variable, which random code does not see until it is bound.
    pub fn declare(&mut self, stem: &'static str, ty: Ty, mutable: bool) -> Var {
        let var = Var { id: self.module.variables.len() as u32, ty };
        let name = Name(stem, Some(self.scope.names));
        let offset = self.scope.frame;
        self.module.variables.push(Variable { name, mutable, deferred: false, offset });
        self.scope.names += 1;
        self.scope.frame += self.module.types.cells(ty);
        var
    }

    pub fn bind(&mut self, var: Var) {
        let writable = self.module.variable(var).mutable;
        let binding = Binding { var, writable, is_counter: false, was_read: false, known: None };
        self.scope.bindings.push(binding);
    }

    /// Adds a `let` of a variable that random code sees and that is observed when its scope ends.
    pub fn let_bound(&mut self, out: &mut Vec<Expr>, value: Expr, mutable: bool) -> Var {
        let var = self.declare("v", value.ty, mutable);
        out.push(var.initialized(value));
        self.bind(var);
        var
    }

    /// Adds a `let` of a variable that only the calling shape uses.
    pub fn let_private(&mut self, out: &mut Vec<Expr>, value: Expr, mutable: bool) -> Var {
        let var = self.declare("t", value.ty, mutable);
        out.push(var.initialized(value));
        var
    }

    pub fn let_counter(&mut self, out: &mut Vec<Expr>, start: Expr) -> Var {
        let var = self.declare("i", start.ty, true);
        out.push(var.initialized(start));
        self.bind(var);
        self.scope.make_counter(var);
        var
    }
}
