//! The front end and the reference interpreter, which establish the truth about a program.

use super::{Announcer, PARSER, catch_panic};
use crate::trial::{Answer, Engine, Failure, Kind, Symptom, Trial};
use rxc::diagnostic::Diagnostics;
use rxc::interp::{Limit, Limits, Outcome, Site, Stop};
use rxc::ir;
use rxc::target::Xlen;
use rxc::tree::Program;
use rxgen::Code;
use std::rc::Rc;

pub(crate) const SEMANTICS: &str = "stage semantic analysis";
const INTERPRETER: &str = "stage reference interpreter";

/// A valid program and its right answer to an input.
pub(crate) struct Truth {
    pub program: Rc<Code>,
    pub input: Vec<u8>,
    pub answer: Answer,
    /// Of the reference interpreter. They bound how long the other engines may take.
    pub steps: u64,
    /// Whether the interpreter gave up, so that the answer is none.
    pub met_limit: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct FrontEnd<'a> {
    pub trial: &'a Trial,
    pub announcer: Announcer<'a>,
}

impl FrontEnd<'_> {
    /// The typed tree or the program's mistakes. It fails only by crashing.
    pub fn analyze(self, xlen: Xlen) -> Result<Result<Program, Diagnostics>, Failure> {
        let parse = || rxc::syntax::parse_as(&self.trial.source, self.trial.edition);
        match self.guarded(PARSER, true, parse)? {
            Ok(ast) => self.guarded(SEMANTICS, true, || rxc::sema::check(&ast, xlen)),
            Err(errors) => Ok(Err(errors)),
        }
    }

    /// The trial's text as IR for its target, or why it is none.
    pub fn read_ir(self) -> Result<Code, String> {
        let module = ir::parse(&self.trial.source).map_err(|error| error.to_string())?;
        ir::check(&module).map_err(|error| error.to_string())?;
        let is_fit = module.xlen == self.trial.target.xlen;
        is_fit.then_some(Code::Ir(module)).ok_or(format!("the IR is not for {}", self.trial.target))
    }

    pub fn interpret(self, program: Code) -> Result<Truth, Failure> {
        self.run(Rc::new(program), &self.trial.input, self.trial.steps)
    }

    /// The truth on another input, unless the program then faults or takes much longer.
    pub fn vary(self, truth: &Truth, input: &[u8]) -> Result<Option<Truth>, Failure> {
        let other = self.run(truth.program.clone(), input, 2 * truth.steps + 3000)?;
        Ok(other.answer.end.is_ok().then_some(other))
    }

    fn run(self, program: Rc<Code>, input: &[u8], steps: u64) -> Result<Truth, Failure> {
        let limits = Limits::with_steps(steps);
        let outcome = self.guarded(INTERPRETER, false, || program.run(input, limits))?;
        let (steps, met_limit) = (outcome.steps, matches!(outcome.stop, Stop::Limit(_)));
        let answer = answer_of(outcome, &self.trial.source);
        Ok(Truth { program, input: input.to_vec(), answer, steps, met_limit })
    }

    /// The right answer at another width, if the program has one there.
    pub fn answer_at(self, xlen: Xlen) -> Result<Option<Answer>, Failure> {
        let Ok(program) = self.analyze(xlen)? else { return Ok(None) };
        Ok(Some(self.interpret(program.into())?.answer).filter(|answer| answer.end.is_ok()))
    }

    fn guarded<T>(
        self,
        stage: &str,
        is_compiling: bool,
        work: impl FnOnce() -> T,
    ) -> Result<T, Failure> {
        self.announcer.enter(Engine::Reference, stage, is_compiling);
        catch_panic(work).map_err(|symptom| symptom.blaming(Engine::Reference, stage))
    }
}

/// Signed with each message and the text that it points at, which a reduction must keep.
pub(crate) fn rejection(errors: &Diagnostics, source: &str) -> Symptom {
    let first = &errors.errors()[0];
    let signature = format!("{}: {}", first.message, &source[first.span.range()]);
    let signature: String = signature.split_whitespace().collect();
    Symptom::new(Kind::RejectsValid, first.render("program.rx", source, false)).signed(signature)
}

pub(super) fn answer_of(outcome: Outcome, source: &str) -> Answer {
    let end = match outcome.stop {
        Stop::Exit(code) => Ok(code),
        Stop::Limit(limit @ (Limit::Steps | Limit::Output)) => Err(Symptom::new(Kind::Hang, limit)),
        Stop::Limit(limit) => Err(Symptom::new(Kind::Trap, limit)),
        Stop::Fault(fault) => Err(match &fault.site {
            Site::Source(range) => {
                let line = source[..range.start as usize].matches('\n').count() + 1;
                Symptom::new(Kind::Trap, format!("{fault} on line {line}"))
            }
            Site::Function(_) => Symptom::new(Kind::Trap, &fault),
        }),
    };
    Answer { output: outcome.output, end }
}
