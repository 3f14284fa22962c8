//! Source text to typed tree, with a word on the edition if the program belongs to the other one.

use crate::diagnostic::Diagnostics;
use crate::target::Xlen;
use crate::tree::Program;
use crate::{Edition, sema, syntax};

/// [`analyze_as`] in the default edition.
pub fn analyze(source: &str, xlen: Xlen) -> Result<Program, Diagnostics> {
    analyze_as(source, Edition::default(), xlen)
}

/// Parses and checks a program. Deeply nested ones need a stack of
/// [`STACK_BYTES`](crate::limits::STACK_BYTES).
pub fn analyze_as(source: &str, edition: Edition, xlen: Xlen) -> Result<Program, Diagnostics> {
    let parsed = syntax::parse_as(source, edition);
    let parses = parsed.is_ok();
    let line_starts = source.match_indices('\n').map(|(end, _)| end as u32 + 1).collect();
    let checked = parsed.and_then(|ast| sema::check(&ast, xlen));
    checked.map(|program| Program { line_starts, ..program }).map_err(|mut errors| {
        let other = edition.other();
        if let Ok(ast) = syntax::parse_as(source, other)
            && (!parses && usual_edition(source) == other || sema::check(&ast, xlen).is_ok())
        {
            errors.note(format!("this is a program of edition {other}: pass `--edition {other}`"));
        }
        errors
    })
}

/// Every program of 2025 calls `exit`, which 2026 does not have.
fn usual_edition(source: &str) -> Edition {
    let tokens = syntax::tokenize(source).unwrap_or_default();
    let exits = tokens.iter().any(|token| &source[token.span.range()] == "exit");
    if exits { Edition::E2025 } else { Edition::E2026 }
}
