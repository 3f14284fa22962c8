//! Reading, editing and building syntax trees with closures.

use rxc::syntax::ast::*;
use rxc::syntax::walk::{Visitor, VisitorMut, mutable, shared};

/// The nodes of a tree, each list in source order with parents first.
#[derive(Default)]
pub(crate) struct Nodes<'a> {
    pub items: Vec<&'a Item>,
    pub types: Vec<&'a Type>,
    pub blocks: Vec<&'a Block>,
    pub stmts: Vec<&'a Stmt>,
    pub exprs: Vec<&'a Expr>,
}

impl<'a> Nodes<'a> {
    pub fn of(ast: &'a Ast) -> Nodes<'a> {
        Nodes::gather(|nodes| shared::file(nodes, ast))
    }

    /// With `expr` itself.
    pub fn under(expr: &'a Expr) -> Nodes<'a> {
        Nodes::gather(|nodes| nodes.expr(expr))
    }

    pub fn gather(visit: impl FnOnce(&mut Nodes<'a>)) -> Nodes<'a> {
        let mut nodes = Nodes::default();
        visit(&mut nodes);
        nodes
    }

    pub fn functions(&self) -> impl Iterator<Item = &'a Function> {
        let functions = self.items.iter().copied();
        functions.filter_map(|item| if let Item::Function(it) = item { Some(it) } else { None })
    }

    /// Every use of the name of a variable, an item or a method.
    pub fn mentions(&self) -> Vec<&'a str> {
        let mut names: Vec<&'a Ident> = self.exprs.iter().flat_map(|expr| names_in(expr)).collect();
        for &ty in &self.types {
            if let TypeKind::Named(name) = &ty.kind {
                names.push(name);
            }
        }
        for &item in &self.items {
            if let Item::Impl(block) = item {
                names.extend(&block.of_trait);
            }
        }
        names.into_iter().map(|name| name.text.as_str()).collect()
    }
}

impl<'a> Visitor<'a> for Nodes<'a> {
    fn item(&mut self, node: &'a Item) {
        self.items.push(node);
        shared::item(self, node);
    }
    fn ty(&mut self, node: &'a Type) {
        self.types.push(node);
        shared::ty(self, node);
    }
    fn block(&mut self, node: &'a Block) {
        self.blocks.push(node);
        shared::block(self, node);
    }
    fn stmt(&mut self, node: &'a Stmt) {
        self.stmts.push(node);
        shared::stmt(self, node);
    }
    fn expr(&mut self, node: &'a Expr) {
        self.exprs.push(node);
        shared::expr(self, node);
    }
}

/// The nearest expressions and blocks below a node.
#[derive(Default)]
pub(crate) struct Children<'a> {
    pub exprs: Vec<&'a Expr>,
    pub blocks: Vec<&'a Block>,
}

impl<'a> Children<'a> {
    pub fn of(expr: &'a Expr) -> Children<'a> {
        let mut children = Children::default();
        shared::expr(&mut children, expr);
        children
    }

    /// All the expressions down to the nearest blocks, `expr` first, and those blocks.
    pub fn down_to_blocks(expr: &'a Expr) -> Children<'a> {
        let mut all = Children { exprs: vec![expr], blocks: Vec::new() };
        let mut next = 0;
        while let Some(&parent) = all.exprs.get(next) {
            shared::expr(&mut all, parent);
            next += 1;
        }
        all
    }
}

impl<'a> Visitor<'a> for Children<'a> {
    fn ty(&mut self, _: &'a Type) {}
    fn block(&mut self, node: &'a Block) {
        self.blocks.push(node);
    }
    fn expr(&mut self, node: &'a Expr) {
        self.exprs.push(node);
    }
}

pub(crate) enum Node<'a> {
    Item(&'a mut Item),
    Type(&'a mut Type),
    Block(&'a mut Block),
    Expr(&'a mut Expr),
}

/// Calls a closure on every node, children first.
pub(crate) struct Editor<F: FnMut(Node)>(pub F);

impl<F: FnMut(Node)> VisitorMut for Editor<F> {
    fn item(&mut self, node: &mut Item) {
        mutable::item(self, node);
        (self.0)(Node::Item(node));
    }
    fn ty(&mut self, node: &mut Type) {
        mutable::ty(self, node);
        (self.0)(Node::Type(node));
    }
    fn block(&mut self, node: &mut Block) {
        mutable::block(self, node);
        (self.0)(Node::Block(node));
    }
    fn expr(&mut self, node: &mut Expr) {
        mutable::expr(self, node);
        (self.0)(Node::Expr(node));
    }
}

pub(crate) fn edit(ast: &mut Ast, change: impl FnMut(Node)) {
    mutable::file(&mut Editor(change), ast);
}

pub(crate) fn edit_expr(ast: &mut Ast, span: Span, change: impl Fn(&mut Expr)) {
    edit(ast, |node| match node {
        Node::Expr(expr) if expr.span == span => change(expr),
        _ => {}
    });
}

/// Puts statements in the place of the statement or the tail at `span`.
pub(crate) fn splice(ast: &mut Ast, span: Span, replace: impl Fn(Stmt) -> Vec<Stmt>) {
    edit(ast, |node| {
        let Node::Block(block) = node else { return };
        if let Some(position) = block.stmts.iter().position(|stmt| stmt.span == span) {
            let old = block.stmts.remove(position);
            block.stmts.splice(position..position, replace(old));
        } else if let Some(tail) = block.tail.take_if(|tail| tail.span == span) {
            block.stmts.extend(replace(Stmt { span, ..statement(*tail) }));
            // What was the tail and is still there stays the tail.
            if let Some(Stmt { kind: StmtKind::Expr(tail, _), .. }) =
                block.stmts.pop_if(|last| last.span == span)
            {
                block.tail = Some(Box::new(tail));
            }
        }
    });
}

/// The names that the expression itself holds, without those of its parts.
pub(crate) fn names_in(expr: &Expr) -> impl Iterator<Item = &Ident> {
    let names = match &expr.kind {
        ExprKind::Path(path) => [path.qualifier.as_deref(), Some(&path.name)],
        ExprKind::MethodCall(_, name, _) | ExprKind::Struct(name, _) => [None, Some(&**name)],
        _ => [None, None],
    };
    names.into_iter().flatten()
}

/// The name, if the expression is just that.
pub(crate) fn plain_name(expr: &Expr) -> Option<&str> {
    match &expr.kind {
        ExprKind::Path(Path { qualifier: None, name, .. }) => Some(&name.text),
        _ => None,
    }
}

/// The names of the I/O builtins that both editions know, and those that 2026 prefers.
const SPELLINGS: [[&str; 2]; 3] =
    [["getInt", "get_i32"], ["printInt", "print_i32"], ["printlnInt", "println_i32"]];

/// Gives the I/O builtins the names that edition 2026 prefers.
pub(crate) fn respell_builtins(ast: &mut Ast) {
    edit(ast, |node| {
        if let Node::Expr(Expr { kind: ExprKind::Path(Path { qualifier: None, name, .. }), .. }) =
            node
            && let Some([_, preferred]) =
                SPELLINGS.into_iter().find(|[shared, _]| name.text == *shared)
        {
            name.text = preferred.to_owned();
        }
    });
}

/// The last name of the function or the method that the expression calls. An I/O builtin has the
/// name that both editions know.
pub(crate) fn callee(expr: &Expr) -> Option<&str> {
    match &expr.kind {
        ExprKind::MethodCall(_, name, _) => Some(&name.text),
        ExprKind::Call(callee, _) => match &callee.kind {
            ExprKind::Path(path) => {
                let builtin =
                    SPELLINGS.into_iter().find(|[_, preferred]| path.name.text == *preferred);
                Some(builtin.map_or(&path.name.text, |[shared, _]| shared))
            }
            _ => None,
        },
        _ => None,
    }
}

pub(crate) fn is_builtin_call(expr: &Expr) -> bool {
    matches!(callee(expr), Some("getInt" | "printInt" | "printlnInt" | "exit"))
}

pub(crate) fn bound_name(pattern: &Pattern) -> Option<&str> {
    match pattern {
        Pattern::Wildcard => None,
        Pattern::Binding { name, .. } => Some(&name.text),
        Pattern::Reference(_, inner) => bound_name(inner),
    }
}

/// The variable that the statement declares.
pub(crate) fn declared(stmt: &Stmt) -> Option<&str> {
    if let StmtKind::Let(binding) = &stmt.kind { bound_name(&binding.pattern) } else { None }
}

pub(crate) fn variable(name: &str) -> Expr {
    Expr::new(ExprKind::Path(Ident::new(name).into()))
}

pub(crate) fn call(name: &str, args: Vec<Expr>) -> Expr {
    Expr::new(ExprKind::Call(Box::new(variable(name)), args))
}

pub(crate) fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    Expr::new(ExprKind::Binary(op, Box::new(left), Box::new(right)))
}

pub(crate) fn number(value: u64) -> Expr {
    Expr::new(ExprKind::Literal(Literal::Int(value, None)))
}

pub(crate) fn named_type(name: &str) -> Type {
    Type::new(TypeKind::Named(Ident::new(name)))
}

pub(crate) fn cast(expr: Expr, to: IntType) -> Expr {
    Expr::new(ExprKind::Cast(Box::new(expr), Box::new(named_type(to.name()))))
}

pub(crate) fn statement(expr: Expr) -> Stmt {
    Stmt { kind: StmtKind::Expr(expr, true), span: Span::default() }
}

/// The block as an expression, without braces if it is only a tail.
pub(crate) fn block_value(block: Block) -> Expr {
    match block.tail {
        Some(tail) if block.stmts.is_empty() => *tail,
        _ => Expr::new(ExprKind::Block(block)),
    }
}
