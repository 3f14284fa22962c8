//! What a program contains, beyond what every program does.
//!
//! Nothing can be blamed inside somebody else's compiler. But in a reduced program everything
//! matters, so its constructs name the bug: a later program with all of them is likely to show it
//! again, and one that lacks any is not.

use super::edit::{Children, Nodes, callee, is_builtin_call, plain_name};
use rxc::syntax::ast::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fmt;

/// More than fit in the argument registers.
const MANY_PARAMETERS: usize = 9;
/// More than fit in the callee-saved registers.
const MANY_STATEMENTS: usize = 12;
/// More than fits in a 12-bit immediate.
const LARGE_NUMBER: u64 = 2048;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Constructs(BTreeSet<String>);

impl Constructs {
    pub fn of(source: &str, edition: rxc::Edition) -> Constructs {
        let mut found = Constructs::default();
        let Ok(ast) = rxc::syntax::parse_as(source, edition) else { return found };
        let nodes = Nodes::of(&ast);
        nodes.items.iter().for_each(|item| found.item(item));
        nodes.types.iter().for_each(|ty| found.ty(ty));
        nodes.stmts.iter().for_each(|stmt| found.stmt(stmt));
        nodes.exprs.iter().for_each(|expr| found.expr(expr));
        let tokens = rxc::syntax::tokenize(source).unwrap_or_default();
        let gaps = tokens
            .windows(2)
            .map(|pair| &source[pair[0].span.end as usize..pair[1].span.start as usize]);
        found.add_if(gaps.into_iter().any(|gap| gap.contains('/')), "comment");
        found.add_if(nodes.stmts.len() > MANY_STATEMENTS, "many statements");
        found
    }

    /// Whether `other` has all of these. Having nothing in particular is no sign of a known bug.
    pub fn is_within(&self, other: &Constructs) -> bool {
        !self.0.is_empty() && self.0.is_subset(&other.0)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    fn add(&mut self, name: &str) {
        if !self.0.contains(name) {
            self.0.insert(name.to_owned());
        }
    }

    fn add_if(&mut self, condition: bool, name: &str) {
        if condition {
            self.add(name);
        }
    }

    fn item(&mut self, item: &Item) {
        match item {
            Item::Function(function) => {
                self.add_if(function.name.text != "main", "function");
                self.add_if(function.receiver.is_some(), "method");
                self.add_if(function.params.len() >= MANY_PARAMETERS, "many parameters");
                let is_aggregate = |ty: &Type| match &ty.kind {
                    TypeKind::Named(name) => name.text.starts_with(char::is_uppercase),
                    kind => matches!(kind, TypeKind::Array(..)),
                };
                let by_value = function.params.iter().any(|param| is_aggregate(&param.ty));
                self.add_if(by_value, "aggregate parameter");
                self.add_if(function.result.as_ref().is_some_and(is_aggregate), "aggregate result");
            }
            Item::Const(_) => self.add("const"),
            Item::Struct(_) => self.add("struct"),
            Item::Enum(_) => self.add("enum"),
            Item::Trait(_) => self.add("trait"),
            Item::Impl(_) => self.add("impl"),
        }
    }

    fn ty(&mut self, ty: &Type) {
        match &ty.kind {
            TypeKind::Named(name) => {
                let is_notable = ["u32", "isize", "char", "str", "String"].contains(&&*name.text);
                self.add_if(is_notable, &name.text);
            }
            TypeKind::Array(element, _) => {
                self.add("array");
                self.add_if(matches!(element.kind, TypeKind::Array(..)), "nested array");
            }
            TypeKind::Reference(..) => self.add("reference"),
            TypeKind::Unit => self.add("unit"),
            TypeKind::Applied(name, _) => self.add(&name.text),
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Item(_) => self.add("nested item"),
            StmtKind::Let(binding) => {
                self.add_if(binding.value.is_none(), "let without a value");
                self.add_if(binding.ty.is_none(), "let without a type");
                let is_plain =
                    matches!(binding.pattern, Pattern::Binding { by_reference: false, .. });
                self.add_if(!is_plain, "pattern");
            }
            StmtKind::Expr(..) => {}
        }
    }

    fn expr(&mut self, expr: &Expr) {
        use ExprKind::*;
        let is_call = |expr: &&Expr| callee(expr).is_some() && !is_builtin_call(expr);
        let calls = || Children::of(expr).exprs.iter().any(is_call);
        match &expr.kind {
            Literal(literal) => self.literal(literal),
            Unary(UnaryOp::Neg, operand) => {
                self.add_if(!matches!(operand.kind, Literal(_)), "negation")
            }
            Unary(UnaryOp::Not, _) => self.add("`!`"),
            Binary(op, ..) => {
                self.operator(*op);
                self.add_if(calls(), "call as an operand");
            }
            Assign(op, place, value) => {
                self.add("assignment");
                op.iter().for_each(|&op| self.operator(op));
                self.add_if(op.is_some(), "compound assignment");
                let is_literal = matches!(value.kind, Struct(..) | Array(_) | Repeat(..));
                let reads = |name| Nodes::under(value).mentions().contains(&name);
                let root = Nodes::under(place).exprs.into_iter().find_map(plain_name);
                self.add_if(is_literal && root.is_some_and(reads), "literal that reads its target");
            }
            Array(_) | Repeat(..) => {
                self.add("array");
                self.add_if(calls(), "call in an array literal");
            }
            Struct(..) => self.add_if(calls(), "call in a struct literal"),
            Call(_, args) if callee(expr) == Some("exit") => {
                let is_zero = |arg: &Expr| matches!(arg.kind, Literal(self::Literal::Int(0, _)));
                self.add_if(!args.iter().all(is_zero), "exit code");
            }
            MethodCall(_, name, _) if name.text == "len" => self.add("`len`"),
            Borrow(..) => self.add("reference"),
            If(..) => self.add("`if`"),
            While(..) => self.add("`while`"),
            Loop(_) => self.add("`loop`"),
            Break(value) => {
                self.add(if value.is_some() { "`break` with a value" } else { "`break`" })
            }
            Continue => self.add("`continue`"),
            Return(_) => self.add("`return`"),
            Block(_) => self.add("block"),
            _ => {}
        }
    }

    /// `+` and `!=` are what the reducer turns operators into when it does not matter which.
    fn operator(&mut self, op: BinaryOp) {
        self.add_if(!matches!(op, BinaryOp::Add | BinaryOp::Ne), &format!("`{}`", op.symbol()));
    }

    fn literal(&mut self, literal: &Literal) {
        match literal {
            Literal::Int(value, suffix) => {
                self.add_if(*value >= LARGE_NUMBER, "large number");
                let notable = suffix.filter(|int| matches!(int, IntType::U32 | IntType::Isize));
                notable.iter().for_each(|int| self.add(int.name()));
            }
            Literal::Char(_) => self.add("char"),
            Literal::Str(_) => self.add("str"),
            _ => {}
        }
    }
}

impl fmt::Display for Constructs {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names: Vec<&str> = self.0.iter().map(String::as_str).collect();
        f.write_str(&if names.is_empty() { "plain code".to_owned() } else { names.join(", ") })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boilerplate_counts_for_nothing() {
        let of =
            |body| Constructs::of(&format!("fn main() {{ {body} exit(0); }}"), rxc::Edition::E2025);
        assert_eq!(of("let a: i32 = getInt() + -1; printInt(a);").to_string(), "plain code");
        let swap = of("p = P { x: p.y, y: p.x };");
        assert_eq!(swap.to_string(), "assignment, literal that reads its target");
        assert!(swap.is_within(&of("if (true) { a = [a[1], 0]; }")));
        assert!(!swap.is_within(&of("p = P { x: q.y, y: q.x };")));
    }
}
