//! Translation validation: proves that a new version of a function refines the old one.
//!
//! `execute` runs both on symbolic `term`s, `induction` takes them through their loops, and `solve`
//! answers the questions that come up. `function` chooses what to try, `modules` orders callers and
//! callees, and `witness` runs suspected counterexamples. See `docs/validation.md`.
//!
//! ```
//! use rxverify::Verdict;
//! use rxverify::validate::{Code, Validator};
//!
//! let code = |body: &str| {
//!     let source = format!("fn f(x: i32) -> i32 {{ {body} }} fn main() {{ exit(0); }}");
//!     Code::from_source(&rxc::analyze(&source, rxc::target::Xlen::X64).unwrap())
//! };
//! let validator = Validator::new(std::time::Duration::from_secs(30));
//! let report = validator.equivalence(&code("x / 2"), &code("x >> 1"), Some("f"))?;
//! assert_eq!(report.results[0].verdict, Verdict::Refuted);
//! # Ok::<(), rxverify::validate::Incomparable>(())
//! ```

mod attempt;
mod detour;
mod execute;
mod flat;
mod function;
mod identical;
mod induction;
mod modules;
mod mutate;
mod passes;
mod problem;
mod signature;
mod solve;
mod start;
mod table;
mod tail_calls;
mod term;
mod witness;

pub use mutate::Mutant;
pub use passes::Sample;
pub use table::Table;

use crate::{Report, Verdict};
use modules::{Change, Comparison, Hints};
use rustc_hash::FxHashMap;
use rxc::ir::Module;
use rxc::tree::Program;
use signature::Signature;
use solve::Oracle;
use std::time::Duration;

/// Validates functions, and remembers z3's answers from one to the next. Threads may share it.
/// Large functions need a stack of [`rxc::limits::STACK_BYTES`].
pub struct Validator {
    timeout: Duration,
    oracle: Oracle,
}

/// One version of a program.
pub struct Code {
    module: Module,
    /// Empty unless it comes from source.
    signatures: FxHashMap<String, Signature>,
}

/// Why two programs cannot be compared.
#[derive(Debug, thiserror::Error)]
pub enum Incomparable {
    /// One is for RV32 and the other for RV64.
    #[error("one is for RV32 and the other for RV64")]
    Widths,
    /// The function that was asked for is missing from the first or the second.
    #[error("the {1} has no function `{0}`")]
    Missing(String, &'static str),
    /// No function is in both.
    #[error("they have no function in common")]
    Disjoint,
}

/// What may be used to reach a verdict.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Means {
    All,
    /// No tests on random arguments, which would hide a wrong proof from whoever looks for one.
    Proofs,
}

impl Code {
    /// A checked program, lowered without optimization. Its references are valid for their types.
    pub fn from_source(program: &Program) -> Code {
        let module = rxc::lower::lower_with_vector_bounds(program);
        let signatures = (program.functions.iter().zip(&module.functions))
            .filter_map(|(source, lowered)| {
                Some((source.name.clone(), Signature::new(&program.types, source, lowered)?))
            })
            .collect();
        Code { module, signatures }
    }

    /// A module, if it is well formed. Its functions may be called with any arguments.
    pub fn from_ir(module: Module) -> Result<Code, rxc::ir::IllFormed> {
        rxc::ir::check(&module)?;
        Ok(Code { module, signatures: FxHashMap::default() })
    }
}

impl Validator {
    /// A validator that spends about this much processor time on one function, at most.
    pub fn new(timeout: Duration) -> Validator {
        Validator { timeout, oracle: Oracle::default() }
    }

    /// Whether `after` refines `before`: in one function, or in each that both have.
    pub fn equivalence(
        &self,
        before: &Code,
        after: &Code,
        function: Option<&str>,
    ) -> Result<Report, Incomparable> {
        let modules = [&before.module, &after.module];
        if modules[0].xlen != modules[1].xlen {
            return Err(Incomparable::Widths);
        }
        let function = function.map(|name| name.replace("::", "."));
        let function = function.as_deref();
        for (module, which) in modules.into_iter().zip(["first", "second"]) {
            if let Some(name) = function.filter(|name| module.find(name).is_none()) {
                return Err(Incomparable::Missing(name.to_owned(), which));
            }
        }
        let names = modules[0].functions.iter().map(|it| it.name.as_str());
        let is_wanted =
            |name: &&str| function.is_none_or(|it| it == *name) && modules[1].find(name).is_some();
        let names: Vec<&str> = names.filter(is_wanted).collect();
        if names.is_empty() {
            return Err(Incomparable::Disjoint);
        }
        let change = Change {
            modules,
            signatures: &before.signatures,
            hints: &Hints::default(),
            input: None,
        };
        let comparison = Comparison::new(self, change, &names, Means::All);
        let validate = |name: &&str| {
            let signatures = [before, after].map(|code| code.signatures.get(*name));
            if let [Some(old), Some(new)] = signatures
                && !old.copies().eq(new.copies())
            {
                return comparison.mismatch(name);
            }
            let entry = comparison.entry(name, true);
            let is_open = matches!(entry.verdict, Verdict::Bounded | Verdict::Unknown);
            is_open.then(|| self.by_detour(before, modules[1], name)).flatten().unwrap_or(entry)
        };
        Ok(Report { results: names.iter().map(validate).collect() })
    }
}
