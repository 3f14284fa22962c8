//! Semantic analysis: syntax tree to typed tree, in five steps.
//!
//! 1. `names` collects every item into the scope that declares it.
//! 2. `impls` attaches associated items to their types, and holds each `impl` against its trait.
//! 3. `signatures` resolves the types of items and evaluates constants, in dependency order.
//! 4. `body::parameters` declares the parameters of each function.
//! 5. `body` checks function bodies, and writes the derived functions that they call.
//!
//! Each step fills the tables of `symbols`, and later steps only look things up. After an error,
//! the offending thing has `Ty::ERROR`, which agrees with everything and so causes no second error.

mod body;
mod builtins;
mod derives;
mod evaluate;
mod impls;
mod inference;
mod layout;
mod names;
mod signatures;
mod symbols;

use crate::Edition;
use crate::diagnostic::Diagnostics;
use crate::syntax::Ast;
use crate::target::Xlen;
use crate::tree::{ConstId, Constant, FnId, Program, TextId, Types};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use symbols::Symbols;

/// Checks a program and builds its typed tree. `xlen` sets the range of `usize` and all layouts.
pub fn check(ast: &Ast, xlen: Xlen) -> Result<Program, Diagnostics> {
    analyze(ast, xlen, false)
}

/// Like [`check`], but accepts of edition 2026 only what every compiler must: literals get the
/// narrow inference, and what the edition leaves undefined is an error. Borrows are not checked.
pub fn check_portable(ast: &Ast, xlen: Xlen) -> Result<Program, Diagnostics> {
    analyze(ast, xlen, ast.edition == Edition::E2026)
}

fn analyze(ast: &Ast, xlen: Xlen, portable: bool) -> Result<Program, Diagnostics> {
    let mut sema = Sema {
        portable,
        edition: ast.edition,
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
    sema.symbols.settle_names();
    sema.resolve_signatures();
    let frames = sema.declare_parameters();
    let mut functions = sema.check_bodies(frames);
    sema.write_derived_functions(&mut functions);
    let main = sema.symbols.main.and_then(|main| sema.symbols.functions[main].id);
    let Sema { types, constants, texts, errors, .. } = sema;
    let (main, line_starts) = (main.unwrap_or(FnId::new(0)), Default::default());
    errors.or_ok(Program { types, functions, constants, texts, main, line_starts })
}

/// The state of one analysis.
struct Sema<'a> {
    edition: Edition,
    /// Whether this is [`check_portable`].
    portable: bool,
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
