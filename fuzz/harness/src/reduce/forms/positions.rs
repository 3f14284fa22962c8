//! Forms that say where an expression stands. Many compilers handle each kind of expression only
//! where their tests have put it.

use super::{Detail, Survey};
use crate::syntax::edit::{Nodes, is_builtin_call};
use rxc::syntax::ast::*;

impl Survey<'_> {
    pub(super) fn positions(&mut self) {
        let nodes = self.nodes;
        for item in &nodes.items {
            match item {
                Item::Function(it) => it
                    .body
                    .iter()
                    .flat_map(|it| &it.tail)
                    .for_each(|it| self.place(it, "a function's value")),
                Item::Const(it) => it.value.iter().for_each(|it| self.within(it, "a constant")),
                _ => {}
            }
        }
        for ty in &nodes.types {
            if let TypeKind::Array(_, length) = &ty.kind {
                self.within(length, "a length");
            }
        }
        for stmt in &nodes.stmts {
            match &stmt.kind {
                StmtKind::Let(binding) => {
                    binding.value.iter().for_each(|it| self.place(it, "an initialiser"))
                }
                StmtKind::Expr(expr, _) => self.place(expr, "a statement"),
                StmtKind::Item(_) => {}
            }
        }
        nodes.exprs.iter().for_each(|expr| self.parts(expr));
    }

    fn parts(&mut self, expr: &Expr) {
        use ExprKind::*;
        let mut parts: Vec<(&Expr, &str)> = Vec::new();
        match &expr.kind {
            Binary(BinaryOp::And | BinaryOp::Or, a, b) => {
                parts.extend([(&**a, "a condition"), (b, "a lazy operand")])
            }
            Binary(_, a, b) => parts.extend([(&**a, "an operand"), (b, "an operand")]),
            Unary(_, it) | Cast(it, _) | Deref(it) => parts.push((it, "an operand")),
            Borrow(_, it) => parts.push((it, "what is borrowed")),
            Assign(_, place, value) => {
                parts.extend([(&**place, "a target"), (value, "an assigned value")])
            }
            Call(..) if is_builtin_call(expr) => {}
            Call(_, args) => parts.extend(args.iter().map(|it| (it, "an argument"))),
            MethodCall(receiver, _, args) => {
                parts.push((receiver, "a receiver"));
                parts.extend(args.iter().map(|it| (it, "an argument")));
            }
            Field(base, _) => parts.push((base, "a base")),
            Index(base, index) => parts.extend([(&**base, "a base"), (index, "an index")]),
            Array(elements) => parts.extend(elements.iter().map(|it| (it, "an element"))),
            Repeat(element, length) => {
                parts.push((element, "a repeated element"));
                self.within(length, "a length");
            }
            Struct(_, fields) => parts.extend(fields.iter().map(|it| (&it.1, "a field's value"))),
            Block(block) => parts.extend(block.tail.iter().map(|it| (&**it, "a block's value"))),
            If(arms, otherwise) => {
                parts.extend(arms.iter().map(|it| (&it.0, "a condition")));
                let blocks = arms.iter().map(|it| &it.1).chain(otherwise.as_deref());
                parts.extend(blocks.flat_map(|it| &it.tail).map(|it| (&**it, "a branch's value")));
            }
            While(condition, body) => {
                parts.push((condition, "a condition"));
                parts.extend(body.tail.iter().map(|it| (&**it, "a loop's last expression")));
            }
            Loop(body) => {
                parts.extend(body.tail.iter().map(|it| (&**it, "a loop's last expression")))
            }
            Break(Some(it)) => parts.push((it, "a loop's value")),
            Return(Some(it)) => parts.push((it, "a returned value")),
            _ => {}
        }
        parts.into_iter().for_each(|(part, role)| self.place(part, role));
        if let Binary(_, first, _) | Cast(first, _) = &expr.kind {
            let is_bare = first.is_block_like() && !self.text(first.span).starts_with('(');
            self.hazard(
                is_bare,
                &format!("{} as a first operand without parentheses", self.kind(first)),
                first.span,
            );
        }
        if let Call(_, args) = &expr.kind
            && is_builtin_call(expr)
        {
            args.iter()
                .filter(|it| it.is_block_like())
                .for_each(|it| self.place(it, "an argument"));
        }
    }

    fn place(&mut self, expr: &Expr, role: &str) {
        // The reducer turns variables into reads.
        let kind = self.kind(expr).replace("input", "variable");
        if kind != "output" {
            self.add(Detail::Position, format!("{kind} as {role}"), expr.span);
        }
        if let Some(class) = self.class(expr).filter(|class| !["i32", "()"].contains(class)) {
            self.add(Detail::Position, format!("{class} as {role}"), expr.span);
        }
        let text = self.text(expr.span);
        let is_enclosed = text.starts_with('(') && text.ends_with(')') && text.len() > 2;
        if is_enclosed
            && role != "a condition"
            && !matches!(expr.kind, ExprKind::Binary(..) | ExprKind::Cast(..))
        {
            self.add(Detail::Position, format!("parentheses as {role}"), expr.span);
        }
    }

    /// What is evaluated at compile time has an evaluator of its own.
    fn within(&mut self, whole: &Expr, role: &str) {
        for part in Nodes::under(whole).exprs {
            let kind = match part.kind {
                ExprKind::Binary(op, ..) => super::operator(op),
                _ => self.kind(part),
            };
            self.add(Detail::Position, format!("{kind} in {role}"), part.span);
            if self.text(part.span).starts_with('(') && self.text(part.span).ends_with(')') {
                self.add(Detail::Position, format!("parentheses in {role}"), part.span);
            }
        }
    }
}
