//! Semantic analysis: syntax tree to typed tree, in five steps.
//!
//! 1. `names` collects every item into the scope that declares it.
//! 2. `impls` attaches associated items to their types, and holds each `impl` against its trait.
//! 3. `signatures` resolves the types of items and evaluates constants, in dependency order.
//! 4. `body::parameters` declares the parameters of each function.
//! 5. `body` checks function bodies.
//!
//! Each step fills the tables of `symbols`, and later steps only look things up. After an error,
//! the offending thing has `Ty::ERROR`, which agrees with everything and so causes no second error.

mod body;
mod builtins;
mod evaluate;
mod impls;
mod inference;
mod layout;
mod names;
mod signatures;
mod symbols;

use crate::diagnostic::Diagnostics;
use crate::syntax::Ast;
use crate::target::Xlen;
use crate::tree::{ConstId, Constant, FnId, Program, TextId, Types};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use symbols::Symbols;

/// Checks a program and builds its typed tree. `xlen` sets the range of `usize` and all layouts.
pub fn check(ast: &Ast, xlen: Xlen) -> Result<Program, Diagnostics> {
    let mut sema = Sema {
        symbols: Symbols::default(),
        types: Types::new(xlen),
        constants: IndexVec::new(),
        constant_cells: 0,
        texts: IndexVec::new(),
        text_ids: FxHashMap::default(),
        depth: 0,
        layout_failed: false,
        errors: Diagnostics::default(),
    };
    sema.collect_names(ast);
    sema.attach_impls();
    sema.resolve_signatures();
    let frames = sema.declare_parameters();
    let functions = sema.check_bodies(frames);
    let main = sema.symbols.main.and_then(|main| sema.symbols.functions[main].id);
    let Sema { types, constants, texts, errors, .. } = sema;
    errors.or_ok(Program { types, functions, constants, texts, main: main.unwrap_or(FnId::new(0)) })
}

/// The state of one analysis.
struct Sema<'a> {
    symbols: Symbols<'a>,
    types: Types,
    constants: IndexVec<ConstId, Constant>,
    /// The scalars in all of `constants`.
    constant_cells: usize,
    texts: IndexVec<TextId, String>,
    text_ids: FxHashMap<&'a str, TextId>,
    /// The levels of recursion in progress, across items that wait for each other.
    depth: u32,
    /// Whether some type has a made-up layout, on which nothing can be evaluated.
    layout_failed: bool,
    errors: Diagnostics,
}
