//! The values of constant expressions. A value is the list of its scalars, in order.

use super::Sema;
use crate::limits::MAX_CONSTANT_CELLS;
use crate::source::Span;
use crate::tree::arithmetic::Computed;
use crate::tree::{BinaryOp, ConstId, Constant, Expr, ExprKind, Intrinsic, TextId, Ty};
use std::borrow::Cow;

/// Why an expression has no value, and where. There is no message if one has been given already.
type Failure = (Span, Option<Cow<'static, str>>);

fn fail<T>(expr: &Expr, message: impl Into<Cow<'static, str>>) -> Result<T, Failure> {
    Err((expr.span, Some(message.into())))
}

impl Sema<'_> {
    /// The value of an initialiser or a length, where overflow is an error.
    pub(super) fn evaluate_or_report(&mut self, expr: &Expr) -> Option<Vec<i64>> {
        match (Evaluator { sema: self, wraps: false }).value(expr) {
            Ok(cells) => return Some(cells.into_owned()),
            Err((span, Some(message))) => _ = self.errors.report(span, message),
            Err((_, None)) => {}
        }
        None
    }

    /// The value that an expression in a function always has, if it is a constant expression.
    pub(super) fn try_evaluate(&self, expr: &Expr) -> Option<Vec<i64>> {
        Evaluator { sema: self, wraps: true }.value(expr).ok().map(Cow::into_owned)
    }

    pub(super) fn add_constant(&mut self, name: String, ty: Ty, cells: Vec<i64>) -> ConstId {
        self.constant_cells += cells.len();
        self.constants.push(Constant { name, ty, cells })
    }
}

struct Evaluator<'s, 'a> {
    sema: &'s Sema<'a>,
    wraps: bool,
}

impl<'s> Evaluator<'s, '_> {
    fn value(&self, expr: &Expr) -> Result<Cow<'s, [i64]>, Failure> {
        let types = &self.sema.types;
        if expr.ty == Ty::ERROR || self.sema.layout_failed {
            return Err((expr.span, None));
        }
        let size = types.layout(expr.ty).cells as usize;
        let part = |whole: Cow<'s, [i64]>, start: usize| match whole {
            Cow::Borrowed(cells) => Cow::Borrowed(&cells[start..start + size]),
            Cow::Owned(cells) => Cow::Owned(cells[start..start + size].to_vec()),
        };
        let cells = match &expr.kind {
            ExprKind::Const(id) => return Ok(Cow::Borrowed(&self.sema.constants[*id].cells)),
            ExprKind::Temporary(_, value) => return self.value(value),
            ExprKind::Field(base, position) => {
                let start = types.fields(base.ty)[*position].first_cell;
                return Ok(part(self.value(base)?, start as usize));
            }
            ExprKind::Index(base, index) => {
                let (whole, index) = (self.value(base)?, self.scalar(index)? as u64);
                if index >= u64::from(types.array(base.ty).1) {
                    // `finish` has reported it.
                    return Err((expr.span, None));
                }
                return Ok(part(whole, index as usize * size));
            }
            _ if size > 1 && self.sema.constant_cells + size > MAX_CONSTANT_CELLS => {
                let limit = MAX_CONSTANT_CELLS;
                return fail(expr, format!("the constants exceed the limit of {limit} scalars"));
            }
            ExprKind::Unit => Vec::new(),
            ExprKind::Array(elements) => self.concatenate(elements.iter())?,
            ExprKind::Repeat(element) => {
                self.value(element)?.repeat(types.array(expr.ty).1 as usize)
            }
            ExprKind::Struct(fields) => {
                let mut fields: Vec<_> = fields.iter().collect();
                fields.sort_by_key(|(position, _)| position);
                self.concatenate(fields.into_iter().map(|(_, value)| value))?
            }
            _ => vec![self.operation(expr)?],
        };
        Ok(Cow::Owned(cells))
    }

    fn concatenate<'e>(&self, parts: impl Iterator<Item = &'e Expr>) -> Result<Vec<i64>, Failure> {
        let mut cells = Vec::new();
        for part in parts {
            cells.extend_from_slice(&self.value(part)?);
        }
        Ok(cells)
    }

    fn scalar(&self, expr: &Expr) -> Result<i64, Failure> {
        Ok(self.value(expr)?[0])
    }

    fn operation(&self, expr: &Expr) -> Result<i64, Failure> {
        let range = |of: &Expr| self.sema.types.integer(of.ty);
        let computed = match &expr.kind {
            ExprKind::Literal(number) => return Ok(*number),
            ExprKind::Cast(operand) => {
                return Ok(range(expr).wrap(range(operand).exact(self.scalar(operand)?)).value);
            }
            ExprKind::Deref(text) | ExprKind::Borrow(text)
                if [expr.ty, text.ty].contains(&Ty::STR) =>
            {
                return self.scalar(text);
            }
            ExprKind::Intrinsic(Intrinsic::Compare, texts) => {
                let text = |of| Ok(&self.sema.texts[TextId::new(self.scalar(of)? as usize)]);
                return Ok(text(&texts[0])?.cmp(text(&texts[1])?) as i64);
            }
            ExprKind::Unary(op, operand) => Some(range(expr).unary(*op, self.scalar(operand)?)),
            ExprKind::Binary(op, left, right) => match (op, self.scalar(left)?) {
                (BinaryOp::And, decided @ 0) | (BinaryOp::Or, decided @ 1) => return Ok(decided),
                (_, first) => range(left).binary(*op, first, self.scalar(right)?),
            },
            _ => return fail(expr, "this is not known at compile time"),
        };
        match computed {
            Some(Computed { value, overflowed }) if self.wraps || !overflowed => Ok(value),
            Some(_) => fail(expr, "this constant expression overflows"),
            None => fail(expr, "this constant expression divides by zero, or `MIN` by -1"),
        }
    }
}
