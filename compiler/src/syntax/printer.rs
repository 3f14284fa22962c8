//! Syntax tree to text, in rustfmt's style but with one statement to a line however long it is.
//!
//! The text parses back to the same tree: parentheses are added wherever the grammar needs them.

use super::ast::*;
use crate::Edition;
use std::fmt::Write;

/// Indentation stops growing here, which keeps the text linear in the size of the tree.
const MAX_INDENT: usize = 40;

/// The source text of `ast`.
pub fn print(ast: &Ast) -> String {
    let mut printer = Printer { edition: ast.edition, out: String::new(), indent: 0 };
    for import in &ast.imports {
        printer.put(import).put("\n");
    }
    printer.put_if(!ast.imports.is_empty(), "\n");
    for (position, item) in ast.items.iter().enumerate() {
        if position > 0 && !both_constants(&ast.items[position - 1], item) {
            printer.put("\n");
        }
        printer.item(item);
        printer.put("\n");
    }
    printer.out
}

fn both_constants(first: &Item, second: &Item) -> bool {
    matches!((first, second), (Item::Const(_), Item::Const(_)))
}

fn precedence(expr: &Expr) -> Precedence {
    match expr.kind {
        ExprKind::Break(_) | ExprKind::Return(_) => Precedence::Jump,
        ExprKind::Assign(..) => Precedence::Assign,
        ExprKind::Binary(op, ..) => op.precedence(),
        ExprKind::Cast(..) => Precedence::Cast,
        ExprKind::Unary(..) | ExprKind::Deref(_) | ExprKind::Borrow(..) => Precedence::Prefix,
        _ => Precedence::Postfix,
    }
}

/// Whether the text may end in a type, after which `<` would start generic arguments.
fn ends_in_cast(mut expr: &Expr) -> bool {
    while let ExprKind::Binary(_, _, right) = &expr.kind {
        expr = right;
    }
    matches!(expr.kind, ExprKind::Cast(..))
}

/// Whether a statement would end early, at the brace of its leftmost operand.
fn starts_with_block(mut expr: &Expr) -> bool {
    use ExprKind::*;
    while let Binary(_, left, _)
    | Assign(_, left, _)
    | Cast(left, _)
    | Call(left, _)
    | MethodCall(left, ..)
    | Field(left, _)
    | Index(left, _) = &expr.kind
    {
        if left.is_block_like() {
            return true;
        }
        expr = left;
    }
    false
}

/// Whether few readers know that `operand` binds tighter than `op`.
fn is_confusing(op: BinaryOp, operand: &Expr) -> bool {
    matches!(operand.kind, ExprKind::Binary(inner, ..) if inner != op)
        && (op.is_shift() || op.is_bitwise())
}

/// Whether a bare condition would mistake a brace of its own for the body's, or the other way round.
fn confuses_braces(expr: &Expr) -> bool {
    use ExprKind::*;
    match &expr.kind {
        Struct(..) | Break(_) | Return(_) => true,
        Binary(_, left, right) | Assign(_, left, right) => {
            confuses_braces(left) || confuses_braces(right)
        }
        Unary(_, inner)
        | Deref(inner)
        | Borrow(_, inner)
        | Cast(inner, _)
        | MethodCall(inner, ..)
        | Field(inner, _)
        | Index(inner, _) => confuses_braces(inner),
        _ => false,
    }
}

struct Printer {
    edition: Edition,
    out: String,
    indent: usize,
}

impl Printer {
    fn put(&mut self, text: &str) -> &mut Self {
        self.out.push_str(text);
        self
    }

    fn put_if(&mut self, condition: bool, text: &str) -> &mut Self {
        self.put(if condition { text } else { "" })
    }

    fn new_line(&mut self) {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n("    ", self.indent.min(MAX_INDENT)));
    }

    fn commas<T>(&mut self, elements: &[T], print: impl Fn(&mut Self, &T)) -> &mut Self {
        for (position, element) in elements.iter().enumerate() {
            print(self.put_if(position > 0, ", "), element);
        }
        self
    }

    /// Braces around one element to a line.
    fn lines<T>(&mut self, elements: impl IntoIterator<Item = T>, print: impl Fn(&mut Self, T)) {
        let start = self.put("{").out.len();
        self.indent += 1;
        for element in elements {
            self.new_line();
            print(self, element);
        }
        self.indent -= 1;
        if self.out.len() > start {
            self.new_line();
        }
        self.put("}");
    }

    fn item(&mut self, item: &Item) {
        match item {
            Item::Function(function) => self.function(function),
            Item::Const(Const { name, ty, value }) => {
                self.put("const ").put(&name.text).put(": ").ty(ty).initialiser(value);
            }
            Item::Struct(definition) => self.structure(definition),
            Item::Enum(Enum { name, variants }) => {
                self.put("enum ").put(&name.text).put(" ").lines(variants, |this, variant| {
                    this.put(&variant.text).put(",");
                });
            }
            Item::Trait(Trait { name, items }) => {
                self.put("trait ").put(&name.text).put(" ").lines(items, Self::item);
            }
            Item::Impl(Impl { generics, of_trait, target, items }) => {
                self.put("impl").put(&generics.parameters).put(" ");
                if let Some(name) = of_trait {
                    self.put(&name.text).put(" for ");
                }
                self.ty(target).clause(generics).put(" ").lines(items, Self::item);
            }
        }
    }

    fn structure(&mut self, Struct { name, derives, generics, fields }: &Struct) {
        if !derives.is_empty() {
            self.put("#[derive(").names(derives).put(")]").new_line();
        }
        self.put("struct ").put(&name.text).put(&generics.parameters).clause(generics);
        match fields {
            None => _ = self.put(";"),
            Some(fields) => self.put(" ").lines(fields, |this, (name, ty)| {
                this.put(&name.text).put(": ").ty(ty).put(",");
            }),
        }
    }

    fn names(&mut self, names: &[Ident]) -> &mut Self {
        self.commas(names, |this, name| _ = this.put(&name.text))
    }

    fn clause(&mut self, generics: &Generics) -> &mut Self {
        self.put_if(!generics.clause.is_empty(), " ").put(&generics.clause)
    }

    fn lifetime(&mut self, lifetime: Option<&Ident>) -> &mut Self {
        if let Some(name) = lifetime { self.put(&name.text).put(" ") } else { self }
    }

    fn function(&mut self, function: &Function) {
        self.put_if(function.is_const, "const ").put("fn ").put(&function.name.text);
        self.put(&function.generics.parameters).put("(");
        if let Some(Receiver { by_reference, lifetime, mutable, ty, .. }) = &function.receiver {
            self.put_if(*by_reference, "&").lifetime(lifetime.as_ref());
            self.put_if(*mutable, "mut ").put("self");
            self.optional_type(": ", ty).put_if(!function.params.is_empty(), ", ");
        }
        self.commas(&function.params, |this, param| {
            this.pattern(&param.pattern).put(": ").ty(&param.ty);
        });
        self.put(")").optional_type(" -> ", &function.result).clause(&function.generics);
        match &function.body {
            Some(body) => self.put(" ").block(body),
            None => self.put(";"),
        };
    }

    fn optional_type(&mut self, marker: &str, ty: &Option<Type>) -> &mut Self {
        if let Some(ty) = ty { self.put(marker).ty(ty) } else { self }
    }

    fn initialiser(&mut self, value: &Option<Expr>) -> &mut Self {
        if let Some(value) = value { self.put(" = ").expr(value) } else { self }.put(";")
    }

    fn ty(&mut self, ty: &Type) -> &mut Self {
        match &ty.kind {
            TypeKind::Unit => self.put("()"),
            TypeKind::Named(name) if ty.lifetimes.is_empty() => self.put(&name.text),
            TypeKind::Named(name) => self.put(&name.text).put("<").names(&ty.lifetimes).put(">"),
            TypeKind::Applied(name, argument) => {
                self.put(&name.text).put("<").ty(argument).put(">")
            }
            TypeKind::Array(element, len) => self.put("[").ty(element).put("; ").expr(len).put("]"),
            TypeKind::Reference(mutable, to) => {
                self.put("&").lifetime(ty.lifetimes.first()).put_if(*mutable, "mut ").ty(to)
            }
        }
    }

    fn pattern(&mut self, pattern: &Pattern) -> &mut Self {
        match pattern {
            Pattern::Wildcard => self.put("_"),
            Pattern::Binding { by_reference, mutable, name } => {
                self.put_if(*by_reference, "ref ").put_if(*mutable, "mut ").put(&name.text)
            }
            Pattern::Reference(mutable, to) => self.put("&").put_if(*mutable, "mut ").pattern(to),
        }
    }

    fn block(&mut self, block: &Block) -> &mut Self {
        let stmts = block.stmts.iter().map(Some);
        self.lines(stmts.chain(block.tail.as_ref().map(|_| None)), |this, stmt| {
            match (stmt, &block.tail) {
                (Some(stmt), _) => this.stmt(stmt),
                (None, Some(tail)) => this.grouped(starts_with_block(tail), tail),
                (None, None) => this,
            };
        });
        self
    }

    fn stmt(&mut self, stmt: &Stmt) -> &mut Self {
        match &stmt.kind {
            StmtKind::Let(binding) => {
                self.put("let ").pattern(&binding.pattern).optional_type(": ", &binding.ty);
                self.initialiser(&binding.value)
            }
            StmtKind::Item(item) => {
                self.item(item);
                self
            }
            StmtKind::Expr(expr, semicolon) => {
                self.grouped(starts_with_block(expr), expr);
                self.put_if(*semicolon || !expr.is_block_like(), ";")
            }
        }
    }

    fn grouped(&mut self, parentheses: bool, expr: &Expr) -> &mut Self {
        self.put_if(parentheses, "(").expr(expr).put_if(parentheses, ")")
    }

    /// An operand that must bind at least as tightly as `floor`.
    fn operand(&mut self, floor: Precedence, expr: &Expr) -> &mut Self {
        self.grouped(precedence(expr) < floor, expr)
    }

    fn exprs(&mut self, exprs: &[Expr]) -> &mut Self {
        self.commas(exprs, |this, expr| _ = this.expr(expr))
    }

    fn expr(&mut self, expr: &Expr) -> &mut Self {
        use Precedence::{Postfix, Prefix};
        match &expr.kind {
            ExprKind::Unit => self.put("()"),
            ExprKind::Underscore => self.put("_"),
            ExprKind::Literal(literal) => self.literal(literal),
            ExprKind::Path(path) => self.path(path),
            ExprKind::Unary(op, operand) => self.put(op.symbol()).operand(Prefix, operand),
            ExprKind::Deref(operand) => self.put("*").operand(Prefix, operand),
            ExprKind::Borrow(mutable, operand) => {
                self.put("&").put_if(*mutable, "mut ").operand(Prefix, operand)
            }
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right),
            ExprKind::Assign(op, place, value) => {
                self.operand(Precedence::Or, place).put(" ");
                self.put(op.map_or("", BinaryOp::symbol)).put("= ").expr(value)
            }
            ExprKind::Cast(value, ty) => self.operand(Precedence::Cast, value).put(" as ").ty(ty),
            ExprKind::Call(callee, args) => {
                let bare = matches!(callee.kind, ExprKind::Path(_));
                self.grouped(!bare, callee).put("(").exprs(args).put(")")
            }
            ExprKind::MethodCall(receiver, name, args) => {
                self.operand(Postfix, receiver).put(".").put(&name.text);
                self.put("(").exprs(args).put(")")
            }
            ExprKind::Field(base, name) => self.operand(Postfix, base).put(".").put(&name.text),
            ExprKind::Index(base, index) => {
                self.operand(Postfix, base).put("[").expr(index).put("]")
            }
            ExprKind::Array(elements) => self.put("[").exprs(elements).put("]"),
            ExprKind::Repeat(value, len) => self.put("[").expr(value).put("; ").expr(len).put("]"),
            ExprKind::Struct(name, fields) => {
                self.put(&name.text).put(" {").put_if(!fields.is_empty(), " ");
                self.commas(fields, |this, (name, e)| _ = this.put(&name.text).put(": ").expr(e));
                self.put_if(!fields.is_empty(), " ").put("}")
            }
            ExprKind::Block(block) => self.block(block),
            ExprKind::If(arms, otherwise) => {
                for (position, (condition, body)) in arms.iter().enumerate() {
                    self.put_if(position > 0, " else ").put("if ").condition(condition).block(body);
                }
                if let Some(body) = otherwise { self.put(" else ").block(body) } else { self }
            }
            ExprKind::While(test, body) => self.put("while ").condition(test).block(body),
            ExprKind::Loop(body) => self.put("loop ").block(body),
            ExprKind::Break(None) => self.put("break"),
            ExprKind::Break(Some(value)) => self.put("break ").expr(value),
            ExprKind::Continue => self.put("continue"),
            ExprKind::Return(None) => self.put("return"),
            ExprKind::Return(Some(value)) => self.put("return ").expr(value),
        }
    }

    fn path(&mut self, Path { qualifier, argument, name }: &Path) -> &mut Self {
        if let Some(qualifier) = qualifier {
            self.put(&qualifier.text).put("::");
        }
        if let Some(argument) = argument {
            self.put("<").ty(argument).put(">::");
        }
        self.put(&name.text)
    }

    fn condition(&mut self, condition: &Expr) -> &mut Self {
        self.grouped(self.edition == Edition::E2025 || confuses_braces(condition), condition)
            .put(" ")
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> &mut Self {
        let group_left = precedence(left) < op.precedence()
            || op.is_comparison() && precedence(left) == Precedence::Compare
            || matches!(op, BinaryOp::Lt | BinaryOp::Shl) && ends_in_cast(left)
            || is_confusing(op, left);
        let group_right = precedence(right) <= op.precedence() || is_confusing(op, right);
        self.grouped(group_left, left).put(" ").put(op.symbol()).put(" ");
        self.grouped(group_right, right)
    }

    fn literal(&mut self, literal: &Literal) -> &mut Self {
        match literal {
            Literal::Int(value, ty) => write!(self.out, "{value}{}", ty.map_or("", IntType::name)),
            Literal::Bool(value) => write!(self.out, "{value}"),
            Literal::Char(value) => write!(self.out, "{value:?}"),
            Literal::Str(value) => write!(self.out, "{value:?}"),
            Literal::CStr(text) | Literal::Bytes(text) => self.out.write_str(text),
        }
        .expect("a string accepts any text");
        self
    }
}
