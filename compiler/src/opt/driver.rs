//! Runs a list of passes. Fuel aside, all that passes have in common happens here.

use super::ledger::Ledger;
use super::{Pass, Pipeline, Run};
use crate::context::Context;
use crate::ir::Module;
use crate::tree::Program;

/// Watches a pipeline run: for dumps, timing, checking and validation. `()` watches nothing.
pub trait Observer {
    /// A pass is about to run.
    fn before(&mut self, _pass: &Pass, _subject: Subject) {}

    /// It has run, and made a transformation if `changed`. An `Err` stops the pipeline.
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

impl std::fmt::Display for Subject<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Subject::Tree(program) => program.fmt(f),
            Subject::Ir(module) => module.fmt(f),
        }
    }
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

impl Pass {
    fn is_enabled(&self, context: &Context) -> bool {
        self.needs.iter().all(|&capability| context.target.has(capability))
    }
}

impl Pipeline {
    /// Runs the tree passes on a copy of the program, lowers that, and runs the other passes.
    pub fn run(
        &self,
        program: &Program,
        context: &mut Context,
        observer: &mut dyn Observer,
    ) -> Result<Module, Halted> {
        let mut program = std::borrow::Cow::Borrowed(program);
        if self.passes.iter().any(Pass::is_for_trees) {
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
        module.functions.iter_mut().for_each(|function| function.legend = None);
        let mut ledger = Ledger::new(module, self.is_audited);
        for pass in &self.passes {
            if pass.is_enabled(context) && !pass.is_for_trees() {
                observer.before(pass, Subject::Ir(module));
                context.enter_pass(pass.name);
                let changed = ledger.run(pass, module, context);
                report(observer, pass, Subject::Ir(module), changed)?;
                // Only now, so that the observer sees values under the numbers that they had.
                ledger.compact_sparse_functions(module);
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
