//! Translation validation: proves that a new version of a function refines the old one.
//!
//! Only `rxkernel` can conclude that. Here `modules` orders callers and callees, `function` chooses
//! what to try, `search` guides the kernel through loops, `consult` answers its questions, and
//! `witness` runs suspected counterexamples. See `docs/validation.md`.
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
mod backend;
mod compilation;
mod condition;
mod consult;
mod detour;
mod function;
mod modules;
mod mutate;
mod parameters;
mod passes;
mod problem;
mod samples;
mod search;
mod source;
mod table;
mod witness;

pub use mutate::Mutant;
pub use passes::Sample;
pub use table::Table;

pub(crate) use backend::{Executable, prove_runtime};
pub(crate) use compilation::Steps;
pub(crate) use problem::Hints;

use crate::{Entry, Report, Verdict};
use consult::Oracle;
use detour::Detour;
use modules::{Comparison, Request, Unchanged};
use problem::{AllHints, Change};
use rustc_hash::FxHashSet;
use rxc::ir::Module;
use rxc::tree::Program;
use rxkernel::Side;
use rxkernel::code::{Callers, Modules};
use source::{Interfaces, Sources};
use std::cell::LazyCell;
use std::sync::PoisonError;
use std::time::Duration;

/// Validates functions, and remembers z3's answers from one to the next. Threads may share it.
/// Large functions need a stack of [`rxc::limits::STACK_BYTES`].
pub struct Validator {
    timeout: Duration,
    oracle: Oracle,
}

/// One version of a program.
#[derive(Clone)]
pub struct Code(Form);

#[derive(Clone)]
enum Form {
    Source(Box<Program>),
    Ir(Module),
}

/// Why two programs cannot be compared.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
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
    /// A precondition or an invariant makes no sense.
    #[error("{0}")]
    Condition(String),
}

/// What may be used to reach a verdict.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Means {
    All,
    /// No tests on random arguments, which would hide a wrong proof from whoever looks for one.
    Proofs,
}

impl Code {
    /// A checked program. Its functions may be called as Rx can call them.
    pub fn from_source(program: &Program) -> Code {
        Code(Form::Source(program.clone().into()))
    }

    /// A module, if it is well formed. Its functions may be called with any arguments.
    pub fn from_ir(module: Module) -> Result<Code, rxc::ir::IllFormed> {
        rxc::ir::check(&module)?;
        Ok(Code(Form::Ir(module)))
    }

    fn lower(&self) -> (Module, Interfaces) {
        match &self.0 {
            Form::Ir(module) => (module.clone(), Interfaces::default()),
            Form::Source(program) => {
                let [module] = rxc::lower::lower_exactly([&**program]);
                let interfaces = source::interfaces(program, &module);
                (module, interfaces)
            }
        }
    }
}

/// Two versions of a program as IR, and what is left of their source.
struct Lowered<'a> {
    modules: [Module; 2],
    interfaces: Interfaces,
    sources: Option<Sources<'a>>,
    callers: Callers,
}

impl<'a> Lowered<'a> {
    fn new(before: &'a Code, after: &'a Code) -> Self {
        if let (Form::Source(old), Form::Source(new)) = (&before.0, &after.0) {
            let (sources, modules, interfaces) = Sources::lower([old, new]);
            return Lowered { modules, interfaces, sources: Some(sources), callers: Callers::Rx };
        }
        let ((old, interfaces), (new, _)) = (before.lower(), after.lower());
        let callers = if let Form::Source(_) = before.0 { Callers::Rx } else { Callers::Any };
        Lowered { modules: [old, new], interfaces, sources: None, callers }
    }

    /// Both must be for one width.
    fn compare<T>(&self, work: impl FnOnce(Change) -> T) -> T {
        let modules =
            Modules::new(self.modules.each_ref(), self.callers).expect("code is well formed");
        work(Change { sources: self.sources.as_ref(), ..Change::new(&modules, &self.interfaces) })
    }
}

/// A refutation, if only the old module has somewhere to start.
fn lost_main([old, new]: [&Module; 2]) -> Option<Entry> {
    let (verdict, reason) = (Verdict::Refuted, Some("the new program has lost it".to_owned()));
    (old.find("main").is_some() && new.find("main").is_none()).then(|| Entry {
        verdict,
        reason,
        ..Entry::new("main".into())
    })
}

impl Validator {
    /// A validator that spends about this much processor time on one function, at most.
    pub fn new(timeout: Duration) -> Validator {
        Validator { timeout, oracle: Oracle::default() }
    }

    /// From now on, keeps each query that z3 is given.
    pub(crate) fn keep_scripts(&mut self) {
        self.oracle.scripts = Some(Default::default());
    }

    /// Those queries as SMT-LIB, with z3's answers.
    pub(crate) fn into_scripts(self) -> Vec<String> {
        self.oracle
            .scripts
            .map(|it| it.into_inner().unwrap_or_else(PoisonError::into_inner))
            .unwrap_or_default()
    }

    /// Whether `after` refines `before`: in one function, or in each that both have.
    pub fn equivalence(
        &self,
        before: &Code,
        after: &Code,
        function: Option<&str>,
    ) -> Result<Report, Incomparable> {
        self.equivalence_with([before, after], function, Hints::default(), |_| {})
    }

    /// The same, with `hints` on that one function. `progress` gets each entry as soon as it is known.
    pub(crate) fn equivalence_with(
        &self,
        [before, after]: [&Code; 2],
        function: Option<&str>,
        hints: Hints,
        mut progress: impl FnMut(&Entry),
    ) -> Result<Report, Incomparable> {
        let mut lowered = Lowered::new(before, after);
        let counts = lowered.modules.each_ref().map(|it| it.functions.len());
        parameters::align_parameters(&mut lowered.modules);
        let [old, new] = lowered.modules.each_ref();
        if old.xlen != new.xlen {
            return Err(Incomparable::Widths);
        }
        let function = function.map(|name| name.replace("::", "."));
        let [old_names, new_names] = [(old, counts[0]), (new, counts[1])].map(|(module, count)| {
            let names = module.functions.iter().take(count).map(|it| it.name.as_str());
            names.filter(|name| function.as_ref().is_none_or(|it| it == name)).collect::<Vec<_>>()
        });
        let sets = [&old_names, &new_names].map(|it| FxHashSet::from_iter(it.iter().copied()));
        let (names, only_before): (Vec<&str>, Vec<&str>) =
            old_names.iter().partition(|it| sets[1].contains(*it));
        let only_after = new_names.iter().filter(|it| !sets[0].contains(*it));
        let mut report =
            Report::new(Vec::from_iter(lost_main([old, new]).filter(|_| sets[0].contains("main"))));
        if names.is_empty() && report.results.is_empty() {
            let lacking = if old_names.is_empty() { "first" } else { "second" };
            return Err(function
                .map_or(Incomparable::Disjoint, |name| Incomparable::Missing(name, lacking)));
        }
        let hints = AllHints::from_iter(function.clone().map(|name| (name, hints)));
        report.only_before = only_before.into_iter().map(str::to_owned).collect();
        report.only_after = only_after.map(|&it| it.to_owned()).collect();
        lowered.compare(|change| {
            let change = Change { hints: Some(&hints), ..change };
            if let Some(mistake) = function.as_ref().and_then(|name| change.mistake(name)) {
                return Err(Incomparable::Condition(mistake));
            }
            report.results.iter().for_each(&mut progress);
            let (detour, is_for_rx) =
                (LazyCell::new(|| Detour::new(old)), lowered.callers == Callers::Rx);
            let request = Request {
                names: &names,
                is_for_rx,
                means: Means::All,
                unchanged: Unchanged::Examined,
                timeout: self.timeout,
            };
            let mut comparison = Comparison::new(self, &change, request);
            comparison.run(|mut entry, _| {
                let is_open = matches!(entry.verdict, Verdict::Bounded | Verdict::Unknown)
                    && change.mismatch(&entry.name).is_none();
                if let Some(detour) = is_open.then(|| detour.as_ref()).flatten() {
                    detour.take(self, &change, lowered.callers, &mut entry);
                }
                progress(&entry);
                report.results.push(entry);
            });
            report.results.sort_by_key(|entry| change.modules.find(Side::Before, &entry.name));
            Ok(report)
        })
    }
}
