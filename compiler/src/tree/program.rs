//! The nodes of the typed tree.

use super::{BinaryOp, Ty, TyKind, Types, UnaryOp};
use crate::source::Span;
use index_vec::IndexVec;
use std::sync::Arc;

index_vec::define_index_type! {
    /// A function of a program.
    pub struct FnId = u32;
}

index_vec::define_index_type! {
    /// A constant of a program.
    pub struct ConstId = u32;
}

index_vec::define_index_type! {
    /// A string literal of a program.
    pub struct TextId = u32;
}

index_vec::define_index_type! {
    /// A parameter, variable or temporary of a function.
    pub struct LocalId = u32;
}

/// A checked program, for one register width.
#[derive(Clone, Debug)]
pub struct Program {
    /// Its types.
    pub types: Types,
    /// Its functions. A trait's default method occurs once for each type that inherits it.
    pub functions: IndexVec<FnId, Function>,
    /// Its constants, evaluated.
    pub constants: IndexVec<ConstId, Constant>,
    /// Its string literals.
    pub texts: IndexVec<TextId, String>,
    /// Where it starts.
    pub main: FnId,
    /// Where each line of its source but the first begins.
    pub(crate) line_starts: Arc<[u32]>,
}

/// A named constant, or a borrowed constant expression, which also lives for ever.
#[derive(Clone, Debug)]
pub struct Constant {
    /// Its name in the source, or one that is made up.
    pub name: String,
    /// Its type.
    pub ty: Ty,
    /// Its scalars in order, each as in [`ExprKind::Literal`].
    pub cells: Vec<i64>,
}

/// A function or a method.
#[derive(Clone, Debug)]
pub struct Function {
    /// Unique: the Rx name of a top-level function, else a dotted name such as `Point.norm`.
    pub name: String,
    /// How many of the first locals are parameters.
    pub param_count: usize,
    /// Its parameters, variables and temporaries.
    pub locals: IndexVec<LocalId, Local>,
    /// A block, whose type is that of the result.
    pub body: Expr,
}

/// A named or nameless place in a function's frame.
#[derive(Clone, Debug)]
pub struct Local {
    /// Its name in the source, or empty.
    pub name: String,
    /// Its type.
    pub ty: Ty,
    /// Whether it may change after it has got its first value.
    pub mutable: bool,
    /// Whether a reference to it, or to a part of it, is taken anywhere.
    pub borrowed: bool,
    /// Whether its `let` has no initialiser.
    pub deferred: bool,
}

/// Statements, then perhaps a value. Its variables die when it is left.
///
/// If there is no tail and the type of the block is not `()`, its end is never reached.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The statements.
    pub stmts: Vec<Stmt>,
    /// The value.
    pub tail: Option<Box<Expr>>,
}

/// A statement.
#[derive(Clone, Debug)]
pub struct Stmt {
    /// Its form.
    pub kind: StmtKind,
    /// The span of the statement in the syntax tree.
    pub span: Span,
}

/// The forms of a statement.
#[derive(Clone, Debug)]
pub enum StmtKind {
    /// Creates a variable, perhaps with a value.
    Let(LocalId, Option<Expr>),
    /// Evaluates an expression for its effects. A place is located, but not read.
    Expr(Expr),
}

/// An expression.
#[derive(Clone, Debug)]
pub struct Expr {
    /// Its form.
    pub kind: ExprKind,
    /// Its type.
    pub ty: Ty,
    /// The source that it came from.
    pub span: Span,
}

/// The forms of an expression. Operands are evaluated in order, unless a form says otherwise.
///
/// `Const` to `Temporary` are *places*. Where a value is needed, a place is read.
#[derive(Clone, Debug, Default)]
pub enum ExprKind {
    /// The only value of `()`, or a C string.
    #[default]
    Unit,
    /// A scalar: a signed integer sign-extended, an unsigned one zero-extended, 0 or 1, a code
    /// point, the position of a variant, or the [`TextId`] of a `&str`.
    Literal(i64),

    /// A constant, which is never written.
    Const(ConstId),
    /// A parameter or variable.
    Local(LocalId),
    /// A field of a place, by position.
    Field(Box<Expr>, usize),
    /// An element of an array or a vector. A vector is read only after the index is known.
    Index(Box<Expr>, Box<Expr>),
    /// The target of a reference or a box. With the type `str`, the very text that the operand is.
    Deref(Box<Expr>),
    /// A value put in a nameless local, which lives until the function returns or this
    /// expression starts again.
    Temporary(LocalId, Box<Expr>),

    /// A reference to a place. Of a `str`, the very text that the operand is.
    Borrow(Box<Expr>),
    /// An operator on an integer or a boolean.
    Unary(UnaryOp, Box<Expr>),
    /// An operator on two scalars of one type; only the count of a shift may have another.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// A scalar converted to an integer type.
    Cast(Box<Expr>),
    /// `place = value` or `place op= value`: the value first, then the place, then its old value.
    Assign(Option<BinaryOp>, Box<Expr>, Box<Expr>),
    /// A call.
    Call(FnId, Vec<Expr>),
    /// A built-in operation.
    Intrinsic(Intrinsic, Vec<Expr>),
    /// An operation on a box or a vector.
    Heap(HeapOp, Vec<Expr>),
    /// An array of these elements.
    Array(Vec<Expr>),
    /// An array of copies of one value.
    Repeat(Box<Expr>),
    /// A struct: the position and value of each field, in the order written.
    Struct(Vec<(usize, Expr)>),

    /// A block.
    Block(Block),
    /// The body of the first true condition, else the last operand.
    If(Vec<(Expr, Expr)>, Option<Box<Expr>>),
    /// A condition and a body.
    While(Box<Expr>, Box<Expr>),
    /// A body.
    Loop(Box<Expr>),
    /// Leaves the innermost loop with a value.
    Break(Box<Expr>),
    /// Restarts the innermost loop.
    Continue,
    /// Leaves the function with a value.
    Return(Box<Expr>),
}

/// An operation that has no body in Rx. A *text* is a `String`, a `str` or a reference to a `str`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// `printInt(i32)`
    PrintInt,
    /// `printlnInt(i32)`
    PrintlnInt,
    /// `print(text)`
    Print,
    /// `println(text)`
    Println,
    /// `getInt() -> i32`
    GetInt,
    /// `getString() -> text`
    GetString,
    /// `exit(i32)`
    Exit,
    /// `(integer) -> text`, in decimal.
    ToString,
    /// `(text) -> text`, the same under another type.
    FromStr,
    /// `(text) -> usize`, in bytes.
    Length,
    /// `(&mut String, text)`
    Append,
    /// `(text, text) -> i32`: -1, 0 or 1.
    Compare,
}

/// An operation on the heap. It looks at its vector only after all its operands are known.
///
/// Nothing is freed, and a move copies only the address. A full vector moves to a buffer of twice
/// its length, or of `FIRST_CAPACITY` elements if it is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeapOp {
    /// `(T) -> Box<T>`
    NewBox,
    /// `() -> Vec<T>`, which has no buffer yet.
    NewVec,
    /// `(&Vec<T>) -> usize`
    Length,
    /// `(&mut Vec<T>, T)`
    Push,
    /// `(&mut Vec<T>, usize) -> T`
    Remove,
    /// `(&Vec<T>) -> Vec<T>`: the same elements, copied as by a move, in a buffer that they fill.
    CopyVec,
}

impl HeapOp {
    /// The room that an empty vector makes when it grows.
    pub(crate) const FIRST_CAPACITY: u32 = 4;
}

impl Expr {
    /// Whether the expression denotes memory.
    pub(crate) fn is_place(&self) -> bool {
        use ExprKind::*;
        matches!(self.kind, Const(_) | Local(_) | Field(..) | Index(..) | Deref(_) | Temporary(..))
    }

    /// Whether a place is reached through a reference, a box or a vector.
    pub(crate) fn is_behind_pointer(&self, types: &Types) -> bool {
        match &self.kind {
            ExprKind::Index(base, _) if matches!(types[base.ty], TyKind::Vec(_)) => true,
            ExprKind::Field(base, _) | ExprKind::Index(base, _) => base.is_behind_pointer(types),
            kind => matches!(kind, ExprKind::Deref(_)),
        }
    }

    /// What is left of a place without its fields and indices.
    pub(crate) fn root(&self) -> &Expr {
        let mut place = self;
        while let ExprKind::Field(base, _) | ExprKind::Index(base, _) = &place.kind {
            place = base;
        }
        place
    }

    /// The number, if this is a literal.
    pub(crate) fn as_literal(&self) -> Option<i64> {
        if let ExprKind::Literal(number) = self.kind { Some(number) } else { None }
    }

    /// Moves the expression out, and leaves a placeholder.
    pub(crate) fn take(&mut self) -> Expr {
        Expr { kind: std::mem::take(&mut self.kind), ty: self.ty, span: self.span }
    }

    /// An expression of type `ty` with this one as its operand, and the same span.
    pub(crate) fn wrap(self, ty: Ty, form: impl FnOnce(Box<Expr>) -> ExprKind) -> Expr {
        Expr { span: self.span, ty, kind: form(Box::new(self)) }
    }
}

impl From<Expr> for Stmt {
    fn from(expr: Expr) -> Stmt {
        Stmt { span: expr.span, kind: StmtKind::Expr(expr) }
    }
}
