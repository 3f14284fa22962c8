//! Forms that no single node shows: orders of effects, values at the edge of a type, and sizes.

use super::{Detail, Survey, operator};
use crate::reduce::facts::Scalar;
use crate::syntax::edit::{Children, Nodes, bound_name, callee, declared, plain_name};
use rxc::syntax::ast::*;

/// More than fit in the callee-saved registers.
const MANY_VARIABLES: usize = 12;
/// About as many as take a branch out of its range.
const MANY_EXPRESSIONS: usize = 400;

/// The variable that a place is part of.
fn root(place: &Expr) -> Option<&str> {
    Nodes::under(place).exprs.into_iter().find_map(plain_name)
}

fn has_effect(expr: &Expr) -> bool {
    let acts = |it: &&Expr| {
        callee(it).is_some_and(|name| name != "len") || matches!(it.kind, ExprKind::Assign(..))
    };
    Nodes::under(expr).exprs.iter().any(acts)
}

/// Whether `later` may change a variable that `earlier` mentions.
fn changes(later: &Expr, earlier: &Expr) -> bool {
    let read = Nodes::under(earlier).mentions();
    Nodes::under(later).exprs.iter().any(|it| match &it.kind {
        ExprKind::Assign(_, place, _) | ExprKind::Borrow(true, place) => {
            root(place).is_some_and(|it| read.contains(&it))
        }
        _ => false,
    })
}

fn is_jump(stmt: &Stmt) -> bool {
    matches!(&stmt.kind, StmtKind::Expr(it, _) if matches!(it.kind, ExprKind::Return(_) | ExprKind::Break(_) | ExprKind::Continue))
}

impl Survey<'_> {
    pub(super) fn hazards(&mut self) {
        let nodes = self.nodes;
        nodes.functions().for_each(|function| self.scopes(function));
        for block in &nodes.blocks {
            let after = block.stmts.iter().skip_while(|it| !is_jump(it)).map(|it| it.span);
            let after: Vec<Span> =
                after.chain(block.tail.iter().map(|it| it.span)).skip(1).collect();
            after.into_iter().for_each(|span| self.hazard(true, "unreachable code", span));
            self.construct(
                block.stmts.is_empty() && block.tail.is_none(),
                "empty block",
                block.span,
            );
        }
        for expr in &nodes.exprs {
            self.order(expr);
            self.values(expr);
            if let ExprKind::While(..) | ExprKind::Loop(_) | ExprKind::If(..) = expr.kind {
                let inner = Nodes::under(expr).exprs;
                self.hazard(inner.len() > MANY_EXPRESSIONS, "long branch", expr.span);
                let is_loop =
                    |it: &&Expr| matches!(it.kind, ExprKind::While(..) | ExprKind::Loop(_));
                self.construct(
                    is_loop(expr) && inner[1..].iter().any(is_loop),
                    "nested loop",
                    expr.span,
                );
            }
        }
    }

    fn scopes(&mut self, function: &Function) {
        let Some(body) = &function.body else { return };
        let inside = Nodes::gather(|nodes| rxc::syntax::walk::Visitor::block(nodes, body));
        let mut names: Vec<&str> =
            function.params.iter().filter_map(|it| bound_name(&it.pattern)).collect();
        for (stmt, name) in inside.stmts.iter().filter_map(|stmt| Some((stmt, declared(stmt)?))) {
            self.hazard(names.contains(&name), "shadowing", stmt.span);
            self.hazard(
                self.nodes.functions().any(|it| it.name.text == name),
                "variable named like a function",
                stmt.span,
            );
            self.hazard(names.len() >= MANY_VARIABLES, "many variables", stmt.span);
            names.push(name);
        }
        for expr in inside.exprs {
            self.construct(callee(expr) == Some(&function.name.text), "recursion", expr.span);
        }
        let namesakes = self.nodes.items.iter().filter(|item| match item {
            Item::Function(Function { name, .. }) | Item::Struct(Struct { name, .. }) => {
                name.text == function.name.text
            }
            _ => false,
        });
        self.hazard(namesakes.count() > 1, "two items with one name", function.name.span);
    }

    fn order(&mut self, expr: &Expr) {
        let (parts, at) = (Children::of(expr).exprs, expr.span);
        match &expr.kind {
            ExprKind::Assign(op, place, value) => {
                self.hazard(
                    has_effect(place) && has_effect(value),
                    "effects on both sides of an assignment",
                    at,
                );
                self.hazard(
                    op.is_some() && changes(value, place),
                    "right side that changes its target",
                    at,
                );
                let reads =
                    root(place).is_some_and(|it| Nodes::under(value).mentions().contains(&it));
                if reads && matches!(self.class(place), Some("array" | "struct")) {
                    let form = if callee(value).is_some() {
                        "call that reads its target"
                    } else {
                        "value that reads its target"
                    };
                    self.hazard(true, form, at);
                }
            }
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, _, lazy) => {
                self.construct(has_effect(lazy), "effect in a lazy operand", at)
            }
            ExprKind::Repeat(element, _) => {
                self.hazard(has_effect(element), "effect as a repeated element", at)
            }
            _ if parts.len() > 1 && !expr.is_block_like() => {
                let kind = self.kind(expr);
                if parts.iter().filter(|it| has_effect(it)).count() > 1 {
                    self.add(Detail::Type, format!("two effects in {kind}"), at);
                }
                let is_changed = |(position, earlier): (usize, &&Expr)| {
                    parts[position + 1..].iter().take(8).any(|it| changes(it, earlier))
                };
                self.hazard(
                    parts.iter().enumerate().any(is_changed),
                    "operand that a later one changes",
                    at,
                );
            }
            _ => {}
        }
    }

    fn values(&mut self, expr: &Expr) {
        let (facts, at) = (self.facts, expr.span);
        let Some(&Scalar::Int(int)) = facts.types.get(&at) else { return };
        let results = facts.values(at);
        let is_large =
            matches!(int, IntType::U32 | IntType::Usize) && results.iter().any(|it| it >> 31 != 0);
        self.construct(is_large, &format!("large {}", int.name()), at);
        let is_negative = |operand: &Expr| facts.values(operand.span).iter().any(|&it| it < 0);
        match &expr.kind {
            ExprKind::Binary(op, left, right) => {
                let (name, rights) = (operator(*op), facts.values(right.span));
                let exact = |(&a, &b): (&i64, &i64)| match op.symbol() {
                    "+" => a.checked_add(b),
                    "-" => a.checked_sub(b),
                    "*" => a.checked_mul(b),
                    _ => a.checked_shl(b as u32 & 31),
                };
                let mut all = facts.values(left.span).iter().zip(rights).map(exact).zip(results);
                if ["`+`", "`-`", "`*`", "`<<`"].contains(&name)
                    && all.any(|(exact, &result)| exact != Some(result))
                {
                    self.construct(true, "overflow", at);
                }
                let is_shift = matches!(name, "`<<`" | "`>>`");
                self.hazard(
                    is_shift && rights.iter().any(|it| !(0..32).contains(it)),
                    "shift past the width",
                    at,
                );
                if matches!(name, "division" | "`>>`") && (is_negative(left) || is_negative(right))
                {
                    self.add(Detail::Type, format!("{name} of a negative number"), at);
                }
                if matches!(self.kind(right), "literal" | "negative literal") {
                    let operands = if self.kind(left).ends_with("literal") {
                        "two literals"
                    } else {
                        "a literal"
                    };
                    self.add(Detail::Position, format!("{name} on {operands}"), at);
                }
            }
            ExprKind::Unary(UnaryOp::Neg, operand) => self.construct(
                is_negative(operand) && results.contains(&i32::MIN.into()),
                "overflow",
                at,
            ),
            ExprKind::Cast(operand, _) if facts.values(operand.span) != results => {
                self.construct(true, "cast that changes the value", at)
            }
            _ => {}
        }
    }
}
