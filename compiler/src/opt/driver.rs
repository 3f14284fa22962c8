//! Runs a list of passes. Fuel aside, all that passes have in common happens here.

use super::table::{PASSES, Pass, Run, STANDARD_ORDER};
use crate::context::Context;
use crate::ir::{Function, Module};
use crate::tree::Program;

/// Passes in the order that they run. Any order is valid.
#[derive(Clone, Default)]
pub struct Pipeline {
    passes: Vec<Pass>,
}

/// Watches a pipeline run: for dumps, timing, checking and validation. `()` watches nothing.
pub trait Observer {
    /// A pass is about to run.
    fn before(&mut self, _pass: &Pass, _subject: Subject) {}

    /// It has run, and spent fuel if `changed`. An `Err` stops the pipeline.
    fn after(&mut self, _pass: &Pass, _subject: Subject, _changed: bool) -> Result<(), String> {
        Ok(())
    }
}

impl Observer for () {}

/// What a pass works on.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// The typed tree.
    Tree(&'a Program),
    /// The IR.
    Ir(&'a Module),
}

/// An observer objected to what a pass had done.
#[derive(Debug, thiserror::Error)]
#[error("after pass {pass}: {objection}")]
pub struct Halted {
    /// The name of the pass.
    pub pass: &'static str,
    /// What the observer said.
    pub objection: String,
}

/// A name that is not in the pass table.
#[derive(Debug, thiserror::Error)]
#[error("unknown pass `{0}`; the passes are {names}", names = pass_names())]
pub struct UnknownPass(String);

fn pass_names() -> String {
    PASSES.iter().map(|pass| pass.name).collect::<Vec<_>>().join(", ")
}

impl Pass {
    /// The built-in pass of this name.
    pub fn named(name: &str) -> Result<Pass, UnknownPass> {
        let found = PASSES.iter().find(|pass| pass.name == name);
        found.copied().ok_or_else(|| UnknownPass(name.to_owned()))
    }

    fn is_enabled(&self, context: &Context) -> bool {
        self.needs.iter().all(|&capability| context.target.has(capability))
    }
}

impl Pipeline {
    /// These passes. The tree passes among them run first, wherever they stand.
    pub fn new(passes: Vec<Pass>) -> Pipeline {
        Pipeline { passes }
    }

    /// `-O0`.
    pub fn none() -> Pipeline {
        Pipeline::default()
    }

    /// `-O2`.
    pub fn standard() -> Pipeline {
        Pipeline::from_names(STANDARD_ORDER).expect("the standard order names built-in passes")
    }

    /// Built-in passes, their names separated by commas or white space.
    pub fn from_names(names: &str) -> Result<Pipeline, UnknownPass> {
        let names = names.split(|c: char| c == ',' || c.is_whitespace());
        let passes = names.filter(|name| !name.is_empty()).map(Pass::named);
        Ok(Pipeline::new(passes.collect::<Result<_, _>>()?))
    }

    /// The passes, in order.
    pub fn passes(&self) -> &[Pass] {
        &self.passes
    }

    /// Runs the tree passes on a copy of the program, lowers that, and runs the other passes.
    pub fn run(
        &self,
        program: &Program,
        context: &mut Context,
        observer: &mut dyn Observer,
    ) -> Result<Module, Halted> {
        let mut program = std::borrow::Cow::Borrowed(program);
        if self.passes.iter().any(|pass| matches!(pass.run, Run::Tree(_))) {
            self.run_tree(program.to_mut(), context, observer)?;
        }
        context.enter_pass("lower");
        let mut module = crate::lower::lower(&program);
        self.run_ir(&mut module, context, observer)?;
        Ok(module)
    }

    /// Runs only the tree passes.
    pub fn run_tree(
        &self,
        program: &mut Program,
        context: &mut Context,
        observer: &mut dyn Observer,
    ) -> Result<(), Halted> {
        for pass in &self.passes {
            if let (Run::Tree(run), true) = (pass.run, pass.is_enabled(context)) {
                observer.before(pass, Subject::Tree(program));
                context.enter_pass(pass.name);
                let changed = context.changes(|context| run(program, context));
                report(observer, pass, Subject::Tree(program), changed)?;
            }
        }
        Ok(())
    }

    /// Runs only the IR passes, on a well-formed module.
    pub fn run_ir(
        &self,
        module: &mut Module,
        context: &mut Context,
        observer: &mut dyn Observer,
    ) -> Result<(), Halted> {
        module.functions.iter_mut().for_each(Function::tidy);
        for pass in &self.passes {
            if pass.is_enabled(context) && !matches!(pass.run, Run::Tree(_)) {
                observer.before(pass, Subject::Ir(module));
                context.enter_pass(pass.name);
                let changed = context.changes(|context| run_on_module(pass, module, context));
                report(observer, pass, Subject::Ir(module), changed)?;
                // Only now, so that the observer sees values under the numbers that they had.
                compact_sparse_functions(module);
            }
        }
        Ok(())
    }
}

fn report(
    observer: &mut dyn Observer,
    pass: &Pass,
    subject: Subject,
    changed: bool,
) -> Result<(), Halted> {
    let verdict = observer.after(pass, subject, changed);
    verdict.map_err(|objection| Halted { pass: pass.name, objection })
}

fn run_on_module(pass: &Pass, module: &mut Module, context: &mut Context) {
    let row = PASSES.iter().position(|built_in| built_in.name == pass.name);
    match (pass.run, row) {
        (Run::Function(run), Some(row)) => {
            for function in module.functions.iter_mut().filter(|f| f.settled_passes >> row & 1 == 0)
            {
                if context.changes(|context| run(function, context)) {
                    function.tidy();
                } else {
                    function.settled_passes |= 1 << row;
                }
            }
        }
        (Run::Function(run), None) => module.functions.iter_mut().for_each(|f| run(f, context)),
        (Run::Module(run), _) => run(module, context),
        (Run::Tree(_), _) => {}
    }
    // A caller's own pass may have edited without spending fuel or tidying.
    if row.is_none() {
        module.functions.iter_mut().for_each(Function::tidy);
    }
}

/// Every analysis allocates by the number of values, dead ones included.
fn compact_sparse_functions(module: &mut Module) {
    for function in &mut module.functions {
        if function.settled_passes == 0 && function.value_count() > 3 * function.size() + 128 {
            function.compact();
        }
    }
}
