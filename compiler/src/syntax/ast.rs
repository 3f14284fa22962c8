//! The syntax tree: plain owned data that a tool may clone, edit and print.
//!
//! Parentheses and empty statements leave no trace. The printer adds the parentheses that a tree
//! needs, so any expression can be put anywhere.

pub(super) use super::operators::Precedence;
pub use super::operators::{BinaryOp, UnaryOp};
use crate::Edition;
pub use crate::source::Span;

/// A source file.
#[derive(Clone, Debug, Default)]
pub struct Ast {
    /// The edition that it is written in.
    pub edition: Edition,
    /// The `use` declarations, as written. They mean nothing.
    pub imports: Vec<String>,
    /// The top-level items.
    pub items: Vec<Item>,
}

/// A name. `self` and `Self` are names too.
#[derive(Clone, Debug)]
pub struct Ident {
    /// Its spelling.
    pub text: String,
    /// Where it stands.
    pub span: Span,
}

impl Ident {
    /// A name that stands nowhere in the source.
    pub fn new(text: impl Into<String>) -> Ident {
        Ident { text: text.into(), span: Span::default() }
    }
}

/// What an item says about lifetimes, as written. It means nothing.
#[derive(Clone, Debug, Default)]
pub struct Generics {
    /// Such as `<'a, 'b: 'a>`, or empty if no lifetime is declared.
    pub parameters: String,
    /// Such as `where 'b: 'a`, or empty.
    pub clause: String,
}

/// A definition. In a `trait` or an `impl`, only functions and constants occur.
#[derive(Clone, Debug)]
pub enum Item {
    /// `fn`
    Function(Function),
    /// `const`
    Const(Const),
    /// `struct`
    Struct(Struct),
    /// `enum`
    Enum(Enum),
    /// `trait`
    Trait(Trait),
    /// `impl`
    Impl(Impl),
}

/// `[const] fn name(params) [-> result] body`
#[derive(Clone, Debug)]
pub struct Function {
    /// Whether it is a `const fn`.
    pub is_const: bool,
    /// Its name.
    pub name: Ident,
    /// Its lifetimes.
    pub generics: Generics,
    /// The `self` parameter.
    pub receiver: Option<Receiver>,
    /// The other parameters.
    pub params: Vec<Param>,
    /// The type after `->`.
    pub result: Option<Type>,
    /// `None` for `;`.
    pub body: Option<Block>,
}

/// A `self` parameter.
#[derive(Clone, Debug)]
pub struct Receiver {
    /// Whether it starts with `&`.
    pub by_reference: bool,
    /// The lifetime after `&`.
    pub lifetime: Option<Ident>,
    /// Whether it has `mut`.
    pub mutable: bool,
    /// The `T` of `self: T`.
    pub ty: Option<Type>,
    /// Where it stands.
    pub span: Span,
}

/// `pattern: ty`
#[derive(Clone, Debug)]
pub struct Param {
    /// What it binds.
    pub pattern: Pattern,
    /// Its type.
    pub ty: Type,
}

/// `const name: ty [= value];`
#[derive(Clone, Debug)]
pub struct Const {
    /// Its name.
    pub name: Ident,
    /// Its type.
    pub ty: Type,
    /// Its initialiser.
    pub value: Option<Expr>,
}

/// `struct name { fields }` or `struct name;`
#[derive(Clone, Debug)]
pub struct Struct {
    /// Its name.
    pub name: Ident,
    /// The entries of all its `#[derive(...)]` attributes.
    pub derives: Vec<Ident>,
    /// Its lifetimes.
    pub generics: Generics,
    /// `None` for `;`.
    pub fields: Option<Vec<(Ident, Type)>>,
}

/// `enum name { variants }`
#[derive(Clone, Debug)]
pub struct Enum {
    /// Its name.
    pub name: Ident,
    /// Its variants.
    pub variants: Vec<Ident>,
}

/// `trait name { items }`
#[derive(Clone, Debug)]
pub struct Trait {
    /// Its name.
    pub name: Ident,
    /// Its functions and constants.
    pub items: Vec<Item>,
}

/// `impl [of_trait for] target { items }`
#[derive(Clone, Debug)]
pub struct Impl {
    /// Its lifetimes.
    pub generics: Generics,
    /// The trait, unless the `impl` is inherent.
    pub of_trait: Option<Ident>,
    /// The type that gets the items.
    pub target: Type,
    /// Its functions and constants.
    pub items: Vec<Item>,
}

/// A type as written.
#[derive(Clone, Debug)]
pub struct Type {
    /// Its form.
    pub kind: TypeKind,
    /// The lifetime of a reference, or the lifetime arguments of a name. They mean nothing.
    pub lifetimes: Vec<Ident>,
    /// Where it stands.
    pub span: Span,
}

impl Type {
    /// A type that stands nowhere in the source.
    pub fn new(kind: TypeKind) -> Type {
        Type { kind, lifetimes: Vec::new(), span: Span::default() }
    }
}

/// The forms of a type.
#[derive(Clone, Debug)]
pub enum TypeKind {
    /// `()`
    Unit,
    /// `i32`, `Point`, `Self`
    Named(Ident),
    /// `Box<T>`, `Vec<T>`
    Applied(Ident, Box<Type>),
    /// `[T; N]`
    Array(Box<Type>, Box<Expr>),
    /// `&T`, or `&mut T` if the flag is set.
    Reference(bool, Box<Type>),
}

/// The left side of a `let` or a parameter.
#[derive(Clone, Debug)]
pub enum Pattern {
    /// `_`
    Wildcard,
    /// `[ref] [mut] name`
    Binding {
        /// Whether it has `ref`.
        by_reference: bool,
        /// Whether it has `mut`.
        mutable: bool,
        /// What it binds.
        name: Ident,
    },
    /// `&p`, or `&mut p` if the flag is set.
    Reference(bool, Box<Pattern>),
}

/// `{ stmts tail }`
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The statements.
    pub stmts: Vec<Stmt>,
    /// The final expression, which has no `;`.
    pub tail: Option<Box<Expr>>,
    /// From brace to brace.
    pub span: Span,
}

/// A statement.
#[derive(Clone, Debug)]
pub struct Stmt {
    /// Its form.
    pub kind: StmtKind,
    /// Where it stands, with its `;`.
    pub span: Span,
}

/// The forms of a statement.
#[derive(Clone, Debug)]
pub enum StmtKind {
    /// `let`
    Let(Box<Let>),
    /// A nested item.
    Item(Box<Item>),
    /// An expression, and whether `;` follows it. Only a block-like one can do without.
    Expr(Expr, bool),
}

/// `let pattern [: ty] [= value];`
#[derive(Clone, Debug)]
pub struct Let {
    /// What it binds.
    pub pattern: Pattern,
    /// Its type.
    pub ty: Option<Type>,
    /// Its initialiser.
    pub value: Option<Expr>,
}

/// An expression.
#[derive(Clone, Debug)]
pub struct Expr {
    /// Its form.
    pub kind: ExprKind,
    /// Where it stands, with any parentheses around it.
    pub span: Span,
}

/// `name`, `qualifier::name` or `qualifier::<argument>::name`
#[derive(Clone, Debug)]
pub struct Path {
    /// The type or trait before `::`.
    pub qualifier: Option<Box<Ident>>,
    /// The type argument of the qualifier.
    pub argument: Option<Box<Type>>,
    /// The last segment.
    pub name: Ident,
}

impl From<Ident> for Path {
    fn from(name: Ident) -> Path {
        Path { qualifier: None, argument: None, name }
    }
}

/// The forms of an expression.
#[derive(Clone, Debug, Default)]
pub enum ExprKind {
    /// `()`
    #[default]
    Unit,
    /// `_`
    Underscore,
    /// A literal.
    Literal(Literal),
    /// A variable, a constant, a variant or a function.
    Path(Path),
    /// `-e`, `!e`
    Unary(UnaryOp, Box<Expr>),
    /// `*e`
    Deref(Box<Expr>),
    /// `&e`, or `&mut e` if the flag is set.
    Borrow(bool, Box<Expr>),
    /// `a op b`
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `place = value`, or `place op= value`.
    Assign(Option<BinaryOp>, Box<Expr>, Box<Expr>),
    /// `e as T`
    Cast(Box<Expr>, Box<Type>),
    /// `callee(args)`
    Call(Box<Expr>, Vec<Expr>),
    /// `receiver.name(args)`
    MethodCall(Box<Expr>, Box<Ident>, Vec<Expr>),
    /// `e.name`
    Field(Box<Expr>, Ident),
    /// `array[index]`
    Index(Box<Expr>, Box<Expr>),
    /// `[a, b, c]`
    Array(Vec<Expr>),
    /// `[element; length]`
    Repeat(Box<Expr>, Box<Expr>),
    /// `Name { field: value }`. The shorthand `field` is read as `field: field`.
    Struct(Box<Ident>, Vec<(Ident, Expr)>),
    /// `{ ... }`
    Block(Block),
    /// A whole `else if` chain: one or more conditions with their blocks, then the `else` block.
    If(Vec<(Expr, Block)>, Option<Box<Block>>),
    /// `while condition body`
    While(Box<Expr>, Box<Block>),
    /// `loop body`
    Loop(Block),
    /// `break [value]`
    Break(Option<Box<Expr>>),
    /// `continue`
    Continue,
    /// `return [value]`
    Return(Option<Box<Expr>>),
}

impl Expr {
    /// An expression that stands nowhere in the source.
    pub fn new(kind: ExprKind) -> Expr {
        Expr { kind, span: Span::default() }
    }

    /// Whether the expression ends a statement without a `;`.
    pub fn is_block_like(&self) -> bool {
        use ExprKind::*;
        matches!(self.kind, Block(_) | If(..) | While(..) | Loop(_))
    }
}

/// The value of a literal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Literal {
    /// An integer and its suffix.
    Int(u64, Option<IntType>),
    /// `true`, `false`
    Bool(bool),
    /// `'c'`
    Char(char),
    /// `"text"`, with escapes decoded.
    Str(String),
    /// `c"text"`, as written.
    CStr(String),
    /// `b'c'` or `b"text"`, as written.
    Bytes(String),
}

/// The integer types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntType {
    /// `i32`
    I32,
    /// `u32`
    U32,
    /// `isize`
    Isize,
    /// `usize`
    Usize,
}

impl IntType {
    /// All four, in order of discriminant.
    pub const ALL: [IntType; 4] = [Self::I32, Self::U32, Self::Isize, Self::Usize];

    /// The name, which is also the suffix.
    pub fn name(self) -> &'static str {
        ["i32", "u32", "isize", "usize"][self as usize]
    }
}
