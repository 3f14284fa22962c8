//! The typed tree: a checked program with every name resolved and every implicit step written out.
//!
//! Methods, traits, derives, patterns, coercions and comparisons of aggregates are gone, and each
//! expression has its final type. The reference interpreter runs this tree, and lowering reads it.

pub(crate) mod arithmetic;
mod display;
mod fold;
mod members;
mod outline_vectors;
mod program;
mod simplify;
mod to_ir;
mod types;
pub mod visit;

pub use crate::syntax::ast::{BinaryOp, IntType, UnaryOp};
pub use fold::fold;
pub(crate) use outline_vectors::outline_vectors;
pub use program::{
    Block, ConstId, Constant, Expr, ExprKind, FnId, Function, HeapOp, Intrinsic, Local, LocalId,
    Program, Stmt, StmtKind, TextId,
};
pub use simplify::simplify;
pub use types::{EnumDef, EnumId, Field, Integer, Layout, StructDef, StructId, Ty, TyKind, Types};
