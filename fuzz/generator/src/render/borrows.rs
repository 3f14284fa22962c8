//! Finds the references that keep Rust's rules, which Rx does not enforce.
//!
//! A parameter is *exclusive* if its function only reads and writes through it or lends it to another
//! such parameter, and if no call gives that function a second way to its target, but to read it. It
//! may be `restrict` in C, and a reference in Rust. Every other reference is a raw pointer.

use super::questions::is_quiet;
use rxc::tree::visit::{self, VisitorMut};
use rxc::tree::{Expr, ExprKind, FnId, LocalId, Program, Ty, TyKind, Types};
use std::collections::BTreeSet;

type Variables = BTreeSet<(FnId, LocalId)>;

#[derive(Default)]
pub(super) struct Borrows {
    pub exclusive: Variables,
    /// The parameters whose targets are used other than by indexing.
    pub used_whole: Variables,
    /// The variables to which a raw pointer is made.
    pub pointed_at: Variables,
}

pub(super) fn holds_pointer(types: &Types, ty: Ty) -> bool {
    match types[ty] {
        TyKind::Ref(..) | TyKind::Box(_) | TyKind::Vec(_) | TyKind::Str | TyKind::String => true,
        TyKind::Array(element, _) => holds_pointer(types, element),
        _ => types.fields(ty).iter().any(|it| holds_pointer(types, it.ty)),
    }
}

impl Borrows {
    /// Starts from all parameters that `is_wanted`, and gives them up until the rest hold.
    pub fn find(program: &Program, is_wanted: impl Fn(FnId, LocalId) -> bool) -> Borrows {
        let types = &program.types;
        let mut exclusive = Variables::new();
        for (id, function) in program.functions.iter_enumerated() {
            for (param, local) in function.locals.iter_enumerated().take(function.param_count) {
                if matches!(types[local.ty], TyKind::Ref(_, to) if types.is_laid_out(to) && !holds_pointer(types, to))
                    && is_wanted(id, param)
                {
                    exclusive.insert((id, param));
                }
            }
        }
        let mut functions = program.functions.clone();
        loop {
            let (count, found) = (exclusive.len(), Borrows { exclusive, ..Borrows::default() });
            let mut survey = Survey { program, function: program.main, found };
            for (id, function) in functions.iter_mut_enumerated() {
                survey.function = id;
                survey.expr(&mut function.body);
            }
            if survey.found.exclusive.len() == count {
                return survey.found;
            }
            exclusive = survey.found.exclusive;
        }
    }
}

struct Survey<'a> {
    program: &'a Program,
    function: FnId,
    found: Borrows,
}

/// The variable of which a place is a part, or which points to it.
fn root(place: &Expr, through_indices: bool) -> Option<(LocalId, bool)> {
    match &place.kind {
        ExprKind::Local(id) => Some((*id, false)),
        ExprKind::Temporary(id, _) if through_indices => Some((*id, false)),
        ExprKind::Deref(pointer) if let ExprKind::Local(id) = pointer.kind => Some((id, true)),
        ExprKind::Field(base, _) => root(base, through_indices),
        ExprKind::Index(base, _) if through_indices => root(base, true),
        _ => None,
    }
}

impl Survey<'_> {
    /// The variable that an argument lends, if that has no other name here.
    fn lender(&self, argument: &Expr) -> Option<LocalId> {
        let (id, is_pointer) = match &argument.kind {
            ExprKind::Local(id) => (*id, true),
            ExprKind::Borrow(place) => root(place, false)?,
            _ => return None,
        };
        (!is_pointer || self.found.exclusive.contains(&(self.function, id))).then_some(id)
    }

    /// Whether each argument is lent to an exclusive parameter, or holds no pointer.
    fn is_clean(&self, callee: FnId, arguments: &[Expr]) -> bool {
        let (types, mut lent) = (&self.program.types, Vec::new());
        arguments.iter().zip(self.program.functions[callee].locals.iter_enumerated()).all(
            |(argument, (param, local))| {
                if !self.found.exclusive.contains(&(callee, param)) {
                    return is_quiet(argument) && !holds_pointer(types, local.ty);
                }
                let writes = matches!(types[local.ty], TyKind::Ref(true, _));
                self.lender(argument).is_some_and(|id| {
                    let clashes =
                        lent.contains(&(id, true)) || writes && lent.contains(&(id, false));
                    lent.push((id, writes));
                    !clashes
                })
            },
        )
    }
}

impl VisitorMut for Survey<'_> {
    fn expr(&mut self, node: &mut Expr) {
        let function = self.function;
        match &mut node.kind {
            ExprKind::Call(callee, arguments) if self.is_clean(*callee, arguments) => {
                for (argument, param) in arguments.iter_mut().zip(0..) {
                    if !self.found.exclusive.contains(&(*callee, LocalId::new(param))) {
                        self.expr(argument);
                    } else if let Some(lender) = self.lender(argument) {
                        self.found.used_whole.insert((function, lender));
                    }
                }
                return;
            }
            ExprKind::Call(callee, _) => self.found.exclusive.retain(|it| it.0 != *callee),
            ExprKind::Borrow(place) => match root(place, true) {
                Some((id, true)) => _ = self.found.exclusive.remove(&(function, id)),
                Some((id, false)) => _ = self.found.pointed_at.insert((function, id)),
                None => {}
            },
            ExprKind::Index(base, index) if matches!(&base.kind, ExprKind::Deref(it) if matches!(it.kind, ExprKind::Local(_))) =>
            {
                return self.expr(index);
            }
            ExprKind::Deref(pointer) if let ExprKind::Local(id) = pointer.kind => {
                self.found.used_whole.insert((function, id));
                return;
            }
            ExprKind::Local(id) => _ = self.found.exclusive.remove(&(function, *id)),
            _ => {}
        }
        visit::expr(self, node);
    }
}
