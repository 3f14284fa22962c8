//! The text of a case, once the front end has accepted it.

use super::{Case, is_ir};
use rxc::interp::{Limits, LoadedTree, Outcome, Stop, run_ir};
use rxc::ir::{self, Module};
use rxc::tree::Program;

/// A valid program.
pub enum Code {
    /// In Rx.
    Source(Box<LoadedTree>),
    /// In IR.
    Ir(Module),
}

impl From<Program> for Code {
    fn from(program: Program) -> Code {
        Code::Source(Box::new(LoadedTree::new(program)))
    }
}

impl Code {
    /// Runs it in the interpreter that defines its meaning.
    pub fn run(&self, input: &[u8], limits: Limits) -> Outcome {
        match self {
            Code::Source(program) => program.run(input, limits),
            Code::Ir(module) => run_ir(module, input, limits),
        }
    }
}

/// Moves an input to the front on which a program ends within `steps`, if there is one.
pub(super) fn settle(
    run: impl Fn(&[u8], Limits) -> Outcome,
    inputs: &mut [Vec<u8>],
    steps: u64,
) -> Option<()> {
    let limits = Limits { memory: 16 << 20, ..Limits::with_steps(steps) };
    let first = inputs.iter().position(|input| matches!(run(input, limits).stop, Stop::Exit(_)))?;
    inputs.rotate_left(first);
    Some(())
}

impl Case {
    pub(super) fn analyzed(self) -> Option<(Case, Code)> {
        let code = if is_ir(&self.source) {
            let module = ir::parse(&self.source).ok()?;
            let is_fit = module.xlen == self.target.xlen && ir::check(&module).is_ok();
            is_fit.then_some(Code::Ir(module))?
        } else {
            rxc::analyze_as(&self.source, self.edition, self.target.xlen).ok()?.into()
        };
        Some((self, code))
    }

    /// `None` unless it is valid, and ends within `steps` on some input, which then comes first.
    pub(super) fn settled(self, steps: u64) -> Option<(Case, Code)> {
        let (mut case, code) = self.analyzed()?;
        settle(|input, limits| code.run(input, limits), &mut case.inputs, steps)?;
        Some((case, code))
    }
}
