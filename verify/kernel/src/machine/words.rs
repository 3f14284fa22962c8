//! Operators on terms, in a form in which most instructions give the very term of their IR operator.
//!
//! A register holds a boolean or an `i32` extended. An operation on such registers is done on the
//! narrow values wherever that is the same.

use crate::solver::{Effort, Solver};
use crate::term::{Kind, Term, Terms};
use rxc::ir::facts::{Arithmetic, Number};
use rxc::ir::{Op, Type};
use std::cell::RefCell;

pub(super) struct Words<'s, 'a>(RefCell<&'s mut Solver<'a>>);

/// What a formula of the model gives on two terms.
pub(super) fn by_model<'s, 'a>(
    solver: &'s mut Solver<'a>,
    operands: [Term; 2],
    formula: impl for<'w> FnOnce([Number<&'w Words<'s, 'a>>; 2]) -> Number<&'w Words<'s, 'a>>,
) -> Term {
    let typed = operands.map(|it| (solver.terms.ty(it), it));
    let words = Words(RefCell::new(solver));
    formula(typed.map(|(ty, term)| Number::new(&words, ty, term))).word
}

impl Arithmetic for &Words<'_, '_> {
    type Word = Term;

    fn constant(self, ty: Type, value: i64) -> Term {
        self.0.borrow_mut().terms.constant(ty, value)
    }

    fn apply(self, op: Op, ty: Type, args: [Term; 3]) -> Term {
        let mut solver = self.0.borrow_mut();
        // A division is what the IR's is, once that is known not to fault.
        if op == Op::Select && solver.holds(Term::TRUE, args[0], Effort::Glance) {
            return args[1];
        }
        let ty = if op.is_comparison() { Type::Bool } else { ty };
        operate(&mut solver.terms, op, ty, &args[..op.arity()])
    }
}

/// As [`Terms::operate`].
pub(super) fn operate(terms: &mut Terms, op: Op, ty: Type, args: &[Term]) -> Term {
    let (a, b) = (args[0], args[args.len() - 1]);
    let (own, numbers) = (terms.ty(a), [a, b].map(|it| terms.as_constant(it)));
    let narrower: &[Type] = match (op, numbers) {
        (Op::Sext, _) => return extend(terms, a, ty),
        (Op::Trunc, _) if let Some(low) = narrow(terms, a, ty) => return low,
        (Op::Ult, [None, Some(1)]) => {
            let zero = terms.constant(own, 0);
            return operate(terms, Op::Eq, ty, &[a, zero]);
        }
        (Op::Ult, [Some(0), None]) => return operate(terms, Op::Ne, ty, &[b, a]),
        (Op::Eq | Op::Ne, [_, Some(0)]) if terms[a].kind == Kind::Op(Op::Xor) => {
            let sides = terms[a].args.clone();
            return operate(terms, op, ty, &sides);
        }
        (Op::And | Op::Or | Op::Xor | Op::Eq | Op::Ne, _) => &[Type::Bool, Type::I32],
        (Op::Slt | Op::Sle | Op::Ult | Op::Ule, _) | (Op::Ashr, [_, Some(0..32)]) => &[Type::I32],
        _ => &[],
    };
    for &low in narrower.iter().filter(|it| it.bits() < own.bits()) {
        if let Some((a, b)) = narrow(terms, a, low).zip(narrow(terms, b, low)) {
            let result = operate(terms, op, if op.is_comparison() { ty } else { low }, &[a, b]);
            return extend(terms, result, ty);
        }
    }
    terms.operate(op, ty, args)
}

/// As [`Terms::can_divide`], in the form that the model gives it.
pub(super) fn can_divide(terms: &mut Terms, op: Op, [a, b]: [Term; 2]) -> Term {
    let ty = terms.ty(a);
    let [by_other, is_higher, not_by_minus_one] =
        [(b, 0), (a, ty.min_value()), (b, -1)].map(|(it, number)| {
            let number = terms.constant(ty, number);
            operate(terms, Op::Ne, Type::Bool, &[it, number])
        });
    let fits = if matches!(op, Op::Sdiv | Op::Srem) {
        terms.or(is_higher, not_by_minus_one)
    } else {
        Term::TRUE
    };
    terms.and(by_other, fits)
}

/// A value as one of a type that is at least as wide.
pub(super) fn extend(terms: &mut Terms, value: Term, ty: Type) -> Term {
    match terms.ty(value) {
        own if own == ty => value,
        Type::Bool => terms.operate(Op::FromBool, ty, &[value]),
        _ => retyped(terms, value, ty).unwrap_or_else(|| terms.operate(Op::Sext, ty, &[value])),
    }
}

/// What an integer is plainly the extension of.
fn narrow(terms: &mut Terms, value: Term, ty: Type) -> Option<Term> {
    match terms[value].kind {
        Kind::Op(Op::Sext) if ty == Type::I32 => Some(terms[value].args[0]),
        _ => retyped(terms, value, ty),
    }
}

/// A constant, or a choice between two, in another type that has them.
fn retyped(terms: &mut Terms, value: Term, ty: Type) -> Option<Term> {
    let [condition, yes, no] = terms.as_select(value).unwrap_or([Term::TRUE, value, value]);
    let [yes, no] = [yes, no].map(|it| terms.as_constant(it).filter(|&it| ty.wrap(it) == it));
    let [yes, no] = [yes?, no?].map(|it| terms.constant(ty, it));
    Some(terms.select(condition, yes, no))
}
