//! Plants one mistake that Rx and Rust both reject.
//!
//! Only code that ran is changed, since rustc does not check mutability in unreachable code.

use crate::choices::Choices;
use crate::features::Feature;
use crate::model::{Builtin, Expr, Home, Module, Node, Ty, Types, Var};
use std::fmt;

/// A kind of planted mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mistake {
    /// A value of the wrong type, or too few of them.
    Type,
    /// A variable, a function or a field that does not exist there.
    Name,
    /// A write to what is immutable.
    Mutability,
    /// A clone or a comparison of a struct that does not derive it. Only in edition 2026.
    Trait,
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(["type", "name", "mutability", "trait"][*self as usize])
    }
}

/// One way to spoil a node.
#[derive(Clone, Copy)]
enum Edit {
    /// Replaces this operand with a literal of another type.
    Retype(usize),
    /// Drops the last argument, field or element.
    Shorten,
    /// Puts this text in the node's place. Of a field, the struct stays.
    Unresolve(&'static str),
    /// Uses a variable before its `let`.
    Misplace,
    /// Takes the `mut` from a variable that the node writes.
    Freeze(Var),
    /// Passes `&x` for `&mut x`.
    Share(usize),
    /// Takes this derive from a struct.
    Underive(Ty, &'static str),
}

pub(crate) fn plant_mistake(module: &mut Module, choose: &mut Choices) -> Mistake {
    let kinds = [Mistake::Type, Mistake::Name, Mistake::Mutability, Mistake::Trait];
    let wanted = choose.pick(&kinds[..if module.edition == rxc::Edition::E2026 { 4 } else { 3 }]);
    // An inferred type could adapt to the mistake.
    module.features = module.features.without(Feature::Inference);
    // The argument of the call that ends `main` is always there to be given a wrong type.
    let found = [wanted, Mistake::Type].into_iter().find_map(|mistake| {
        let sites = sites(module, mistake);
        Some((mistake, *sites.get(choose.index(sites.len().min(1 << 16)))?))
    });
    let (mistake, (function, position, edit)) = found.expect("`main` ends with a call");
    match edit {
        Edit::Freeze(var) => module.variable_mut(var).mutable = false,
        Edit::Underive(ty, name) => module.underived = Some((module.types.written_as(ty), name)),
        _ => {}
    }
    let Module { functions, types, .. } = module;
    let mut seen = 0;
    functions[function].body.visit_mut(&mut |expr| {
        if seen == position {
            apply(expr, edit, types);
        }
        seen += 1;
    });
    mistake
}

/// Each possible edit, with its function and the position of its node in a visit.
fn sites(module: &Module, mistake: Mistake) -> Vec<(usize, usize, Edit)> {
    let mut sites = Vec::new();
    for (id, function) in module.functions.iter().enumerate() {
        if matches!(function.home, Home::Inherited(..)) {
            continue;
        }
        let mut position = 0;
        function.body.visit(&mut |expr| {
            let edit = match mistake {
                _ if expr.runs.get() == 0 => None,
                Mistake::Type => type_edit(expr, position),
                Mistake::Name => name_edit(expr, module),
                Mistake::Mutability => mutability_edit(expr, module),
                Mistake::Trait => trait_edit(expr, &module.types),
            };
            sites.extend(edit.map(|edit| (id, position, edit)));
            position += 1;
        });
    }
    sites
}

fn type_edit(expr: &Expr, variety: usize) -> Option<Edit> {
    let last = expr.operands.len().checked_sub(1)?;
    match expr.node {
        Node::Call { dot, .. } if last >= usize::from(dot) => {
            Some(if variety.is_multiple_of(2) { Edit::Shorten } else { Edit::Retype(last) })
        }
        Node::Struct { .. } => {
            Some(if variety.is_multiple_of(2) { Edit::Shorten } else { Edit::Retype(0) })
        }
        // An array of another length is wrong only where a type is written down.
        Node::Let(_)
            if expr.operands[0].node == Node::Array && expr.operands[0].operands.len() > 1 =>
        {
            Some(Edit::Shorten)
        }
        Node::Let(_) | Node::If | Node::While { .. } | Node::Return => Some(Edit::Retype(0)),
        Node::Builtin(Builtin::Exit | Builtin::PrintlnInt) => Some(Edit::Retype(0)),
        Node::Index | Node::Assign(None) | Node::Builtin(Builtin::Push | Builtin::Remove) => {
            Some(Edit::Retype(1))
        }
        Node::Binary(op) if !op.is_shift() && matches!(expr.operands[0].node, Node::Var(_)) => {
            Some(Edit::Retype(1))
        }
        _ => None,
    }
}

fn name_edit(expr: &Expr, module: &Module) -> Option<Edit> {
    match expr.node {
        Node::Var(_) => Some(Edit::Unresolve("missing")),
        Node::Const(_) => Some(Edit::Unresolve("MISSING")),
        Node::Call { .. } => Some(Edit::Unresolve("missing()")),
        Node::Field(_) => Some(Edit::Unresolve("missing")),
        Node::Block if expr.ty == Ty::UNIT => {
            // A name that another variable has too might still resolve.
            let Node::Let(var) = expr.operands.first()?.node else { return None };
            let name = module.variable(var).name;
            let namesakes = module.variables.iter().filter(|other| other.name == name);
            (namesakes.count() == 1).then_some(Edit::Misplace)
        }
        _ => None,
    }
}

fn mutability_edit(expr: &Expr, module: &Module) -> Option<Edit> {
    let is_mutable_borrow =
        |expr: &Expr| expr.node == Node::Borrow && module.types.is_mutable_ref(expr.ty);
    match expr.node {
        Node::Call { dot: false, .. } => {
            // A reborrow may be printed without its `&mut`.
            let is_written_out =
                |it: &Expr| is_mutable_borrow(it) && it.operands[0].node != Node::Deref;
            expr.operands.iter().position(is_written_out).map(Edit::Share)
        }
        _ if matches!(
            expr.node,
            Node::Assign(_) | Node::Builtin(Builtin::Append | Builtin::Push | Builtin::Remove)
        ) || is_mutable_borrow(expr) =>
        {
            owner(&expr.operands[0]).filter(|&var| !module.variable(var).deferred).map(Edit::Freeze)
        }
        _ => None,
    }
}

fn trait_edit(expr: &Expr, types: &Types) -> Option<Edit> {
    let name = match expr.node {
        Node::Builtin(Builtin::Clone) => "Clone",
        Node::Binary(_) => "PartialEq",
        _ => return None,
    };
    let ty = expr.operands[0].ty;
    types.is_nominal(ty).then_some(Edit::Underive(ty, name))
}

/// The variable that a place is part of, if no reference leads to it.
fn owner(place: &Expr) -> Option<Var> {
    match place.node {
        Node::Var(var) => Some(var),
        Node::Field(_) | Node::Index => owner(&place.operands[0]),
        _ => None,
    }
}

fn apply(expr: &mut Expr, edit: Edit, types: &mut Types) {
    match edit {
        Edit::Retype(position) => {
            let operand = &mut expr.operands[position];
            // The cast keeps the literal from adapting to its context.
            *operand = match operand.ty {
                Ty::I32 => Expr::literal(Ty::I32, 1).cast(Ty::U32),
                Ty::U32 | Ty::ISIZE | Ty::USIZE | Ty::BOOL => {
                    Expr::literal(Ty::U32, 1).cast(Ty::I32)
                }
                _ => Expr::literal(Ty::BOOL, 1),
            };
        }
        Edit::Shorten if matches!(expr.node, Node::Let(_)) => drop(expr.operands[0].operands.pop()),
        Edit::Shorten => drop(expr.operands.pop()),
        Edit::Unresolve(text) => {
            expr.operands.truncate(usize::from(matches!(expr.node, Node::Field(_))));
            expr.node = Node::Unresolved(text);
        }
        Edit::Misplace => {
            if let Node::Let(var) = expr.operands[0].node {
                expr.operands.insert(0, var.get());
            }
        }
        Edit::Freeze(_) | Edit::Underive(..) => {}
        Edit::Share(position) => {
            let borrow = &mut expr.operands[position];
            borrow.ty = types.reference(borrow.operands[0].ty, false);
        }
    }
}
