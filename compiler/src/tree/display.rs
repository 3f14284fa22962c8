//! The typed tree as text that reads like Rx, by way of a syntax tree and its printer.

use super::{
    Block, Constant, Expr, ExprKind, Function, HeapOp, Intrinsic, LocalId, Program, Stmt, StmtKind,
};
use super::{TextId, Ty, TyKind, UnaryOp};
use crate::syntax::ast::{self, ExprKind as Syntax, Ident, Item, Literal};
use std::fmt;

/// Constants and functions. Literals other than `i32` ones show their type.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let constants = self.constants.iter().map(|constant| self.constant_item(constant));
        let functions =
            self.functions.iter().map(|function| Unparser { program: self, function }.item());
        f.write_str(&crate::syntax::print(&ast::Ast {
            items: constants.chain(functions).collect(),
            ..ast::Ast::default()
        }))
    }
}

fn named(text: impl Into<String>) -> Syntax {
    Syntax::Path(Ident::new(text).into())
}

fn boxed(kind: Syntax) -> Box<ast::Expr> {
    Box::new(ast::Expr::new(kind))
}

impl Program {
    fn written_type(&self, ty: Ty) -> ast::Type {
        ast::Type::new(ast::TypeKind::Named(Ident::new(self.types.name(ty))))
    }

    fn constant_item(&self, Constant { name, ty, cells }: &Constant) -> Item {
        let value = Some(self.constant_value(*ty, &mut cells.iter().copied()));
        Item::Const(ast::Const { name: Ident::new(name), ty: self.written_type(*ty), value })
    }

    fn constant_value(&self, ty: Ty, cells: &mut impl Iterator<Item = i64>) -> ast::Expr {
        ast::Expr::new(match self.types[ty] {
            _ if self.types.layout(ty).cells == 0 => Syntax::Unit,
            TyKind::Array(element, length) => {
                Syntax::Array((0..length).map(|_| self.constant_value(element, cells)).collect())
            }
            TyKind::Struct(_) => {
                let fields = self.types.fields(ty).iter();
                let fields = fields
                    .map(|field| (Ident::new(&field.name), self.constant_value(field.ty, cells)));
                Syntax::Struct(Box::new(Ident::new(self.types.name(ty))), fields.collect())
            }
            _ => self.literal(ty, cells.next().unwrap_or_default()),
        })
    }

    fn literal(&self, ty: Ty, value: i64) -> Syntax {
        Syntax::Literal(match self.types[ty] {
            TyKind::Int(int) => {
                let (exact, suffix) =
                    (self.types.integer(ty).exact(value), (ty != Ty::I32).then_some(int));
                let magnitude = Syntax::Literal(Literal::Int(exact.unsigned_abs() as u64, suffix));
                return if exact < 0 {
                    Syntax::Unary(UnaryOp::Neg, boxed(magnitude))
                } else {
                    magnitude
                };
            }
            TyKind::Enum(id) => {
                let definition = &self.types.enums[id];
                return named(format!(
                    "{}::{}",
                    definition.name, definition.variants[value as usize]
                ));
            }
            TyKind::Bool => Literal::Bool(value != 0),
            TyKind::Char => Literal::Char(char::from_u32(value as u32).unwrap_or_default()),
            _ => Literal::Str(self.texts[TextId::new(value as usize)].clone()),
        })
    }
}

struct Unparser<'a> {
    program: &'a Program,
    function: &'a Function,
}

impl Unparser<'_> {
    fn item(&self) -> Item {
        let Function { name, param_count, body, .. } = self.function;
        let param = |id| {
            let (pattern, ty) = self.binding(LocalId::new(id));
            ast::Param { pattern, ty }
        };
        Item::Function(ast::Function {
            is_const: false,
            name: Ident::new(name),
            generics: ast::Generics::default(),
            receiver: None,
            params: (0..*param_count).map(param).collect(),
            result: (body.ty != Ty::UNIT).then(|| self.program.written_type(body.ty)),
            body: Some(self.block(body)),
        })
    }

    fn local_name(&self, id: LocalId) -> String {
        let name = &self.function.locals[id].name;
        if name.is_empty() { format!("_{}", id.index()) } else { name.clone() }
    }

    fn binding(&self, id: LocalId) -> (ast::Pattern, ast::Type) {
        let (local, name) = (&self.function.locals[id], Ident::new(self.local_name(id)));
        let pattern = ast::Pattern::Binding { by_reference: false, mutable: local.mutable, name };
        (pattern, self.program.written_type(local.ty))
    }

    fn stmt(&self, stmt: &Stmt) -> ast::Stmt {
        let kind = match &stmt.kind {
            StmtKind::Let(id, value) => {
                let ((pattern, ty), value) =
                    (self.binding(*id), value.as_ref().map(|value| *self.expr(value)));
                ast::StmtKind::Let(Box::new(ast::Let { pattern, ty: Some(ty), value }))
            }
            StmtKind::Expr(expr) => {
                ast::StmtKind::Expr(*self.expr(expr), !matches!(expr.ty, Ty::UNIT | Ty::NEVER))
            }
        };
        ast::Stmt { kind, span: stmt.span }
    }

    #[inline(never)]
    fn block(&self, body: &Expr) -> ast::Block {
        let (stmts, tail) = match &body.kind {
            ExprKind::Block(Block { stmts, tail }) => (&stmts[..], tail.as_deref()),
            _ => (&[][..], Some(body)),
        };
        let stmts = stmts.iter().map(|stmt| self.stmt(stmt)).collect();
        ast::Block { stmts, tail: tail.map(|tail| self.expr(tail)), span: body.span }
    }

    fn list(&self, exprs: &[Expr]) -> Vec<ast::Expr> {
        exprs.iter().map(|expr| *self.expr(expr)).collect()
    }

    /// The operand of `break` or `return`.
    fn unless_unit(&self, value: &Expr) -> Option<Box<ast::Expr>> {
        (!matches!(value.kind, ExprKind::Unit)).then(|| self.expr(value))
    }

    fn field_name(&self, of: Ty, position: usize) -> Ident {
        Ident::new(&self.program.types.fields(of)[position].name)
    }

    fn expr(&self, expr: &Expr) -> Box<ast::Expr> {
        let (program, types) = (self.program, &self.program.types);
        boxed(match &expr.kind {
            ExprKind::Unit => Syntax::Unit,
            ExprKind::Literal(value) => program.literal(expr.ty, *value),
            ExprKind::Const(id) => named(&program.constants[*id].name),
            ExprKind::Local(id) => named(self.local_name(*id)),
            ExprKind::Field(base, position) => {
                Syntax::Field(self.expr(base), self.field_name(base.ty, *position))
            }
            ExprKind::Index(base, index) => Syntax::Index(self.expr(base), self.expr(index)),
            ExprKind::Deref(operand) => Syntax::Deref(self.expr(operand)),
            ExprKind::Temporary(_, value) => return self.expr(value),
            ExprKind::Borrow(place) => {
                Syntax::Borrow(matches!(types[expr.ty], TyKind::Ref(true, _)), self.expr(place))
            }
            ExprKind::Unary(op, operand) => Syntax::Unary(*op, self.expr(operand)),
            ExprKind::Binary(op, left, right) => {
                Syntax::Binary(*op, self.expr(left), self.expr(right))
            }
            ExprKind::Cast(operand) => {
                Syntax::Cast(self.expr(operand), Box::new(program.written_type(expr.ty)))
            }
            ExprKind::Assign(op, place, value) => {
                Syntax::Assign(*op, self.expr(place), self.expr(value))
            }
            ExprKind::Call(id, args) => {
                Syntax::Call(boxed(named(&program.functions[*id].name)), self.list(args))
            }
            ExprKind::Intrinsic(which, args) => {
                Syntax::Call(boxed(named(intrinsic_name(*which))), self.list(args))
            }
            ExprKind::Heap(op, args) => Syntax::Call(boxed(named(heap_name(*op))), self.list(args)),
            ExprKind::Array(elements) => Syntax::Array(self.list(elements)),
            ExprKind::Repeat(element) => Syntax::Repeat(
                self.expr(element),
                boxed(program.literal(Ty::I32, types.array(expr.ty).1.into())),
            ),
            ExprKind::Struct(fields) => {
                let field = |(position, value): &(usize, Expr)| {
                    (self.field_name(expr.ty, *position), *self.expr(value))
                };
                Syntax::Struct(
                    Box::new(Ident::new(types.name(expr.ty))),
                    fields.iter().map(field).collect(),
                )
            }
            ExprKind::Block(_) => Syntax::Block(self.block(expr)),
            ExprKind::If(arms, otherwise) => Syntax::If(
                arms.iter()
                    .map(|(condition, body)| (*self.expr(condition), self.block(body)))
                    .collect(),
                otherwise.as_ref().map(|body| Box::new(self.block(body))),
            ),
            ExprKind::While(condition, body) => {
                Syntax::While(self.expr(condition), Box::new(self.block(body)))
            }
            ExprKind::Loop(body) => Syntax::Loop(self.block(body)),
            ExprKind::Break(value) => Syntax::Break(self.unless_unit(value)),
            ExprKind::Continue => Syntax::Continue,
            ExprKind::Return(value) => Syntax::Return(self.unless_unit(value)),
        })
    }
}

fn intrinsic_name(which: Intrinsic) -> &'static str {
    match which {
        Intrinsic::PrintInt => "printInt",
        Intrinsic::PrintlnInt => "printlnInt",
        Intrinsic::Print => "print",
        Intrinsic::Println => "println",
        Intrinsic::GetInt => "getInt",
        Intrinsic::GetString => "getString",
        Intrinsic::Exit => "exit",
        Intrinsic::ToString => "String::of",
        Intrinsic::FromStr => "String::from",
        Intrinsic::Length => "str::len",
        Intrinsic::Append => "String::append",
        Intrinsic::Compare => "str::cmp",
    }
}

fn heap_name(op: HeapOp) -> &'static str {
    match op {
        HeapOp::NewBox => "Box::new",
        HeapOp::NewVec => "Vec::new",
        HeapOp::Length => "Vec::len",
        HeapOp::Push => "Vec::push",
        HeapOp::Remove => "Vec::remove",
        HeapOp::CopyVec => "Vec::copy",
    }
}
