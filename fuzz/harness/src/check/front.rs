//! The front end and the reference interpreter, which establish the truth about a program.

use super::{Halt, PARSER, Session, catch_panic};
use crate::failure::{Answer, Engine, Kind, Symptom};
use crate::trial::Expect;
use rxc::diagnostic::Diagnostics;
use rxc::interp::{Limit, Limits, Outcome, Site, Stop, run_tree};
use rxc::target::Xlen;
use rxc::tree::Program;

const SEMANTICS: &str = "stage semantic analysis";
const INTERPRETER: &str = "stage reference interpreter";

/// A valid program and its right answer.
pub(super) struct Truth {
    pub program: Program,
    pub answer: Answer,
    /// Of the reference interpreter. They bound how long the other engines may take.
    pub steps: u64,
}

impl Session<'_> {
    pub(super) fn judge(&mut self) -> Result<(), Halt> {
        let trial = self.trial;
        let blamed = |symptom: Symptom| Err(symptom.blaming(Engine::Reference, SEMANTICS).into());
        match (self.analyze(trial.target.xlen)?, &trial.expect) {
            (Err(errors), Expect::Rejected) => self.subject_must_reject(&errors),
            (Err(errors), Expect::Unknown) => Err(Halt::Unfit(errors.errors()[0].message.clone())),
            (Err(errors), _) => blamed(rejection(&errors, &trial.source)),
            (Ok(_), Expect::Rejected) => blamed(Symptom::new(Kind::AcceptsInvalid, "it compiles")),
            (Ok(program), Expect::Compiles) => self.compile_only(&program),
            (Ok(program), _) => {
                let truth = self.establish(program)?;
                self.compare_engines(&truth)
            }
        }
    }

    fn analyze(&self, xlen: Xlen) -> Result<Result<Program, Diagnostics>, Halt> {
        match self.guarded(PARSER, true, || {
            rxc::syntax::parse_as(&self.trial.source, self.trial.edition)
        })? {
            Ok(ast) => self.guarded(SEMANTICS, true, || rxc::sema::check(&ast, xlen)),
            Err(errors) => Ok(Err(errors)),
        }
    }

    fn guarded<T>(
        &self,
        stage: &str,
        is_compiling: bool,
        work: impl FnOnce() -> T,
    ) -> Result<T, Halt> {
        self.enter(Engine::Reference, stage, is_compiling);
        catch_panic(work).map_err(|symptom| symptom.blaming(Engine::Reference, stage).into())
    }

    fn interpret(&self, program: &Program) -> Result<Outcome, Halt> {
        let limits = Limits::with_steps(self.trial.steps);
        self.guarded(INTERPRETER, false, || run_tree(program, &self.trial.input, limits))
    }

    fn establish(&mut self, program: Program) -> Result<Truth, Halt> {
        let outcome = self.interpret(&program)?;
        let (steps, is_limit) = (outcome.steps, matches!(outcome.stop, Stop::Limit(_)));
        let answer = answer_of(outcome, &self.trial.source);
        self.record(Engine::Reference, &answer);
        // A program with a known output is known to end, so a limit there is a disagreement.
        let is_known_to_end = matches!(self.trial.expect, Expect::Runs { output: Some(_), .. });
        if let Err(symptom) = &answer.end
            && (is_limit && !is_known_to_end || self.trial.expect == Expect::Unknown)
        {
            return Err(Halt::Unfit(symptom.detail.clone()));
        }
        if let Expect::Runs { output, exit } = &self.trial.expect {
            let output = output.clone().unwrap_or_else(|| answer.output.clone());
            let expected = Answer::exited(output, exit.or(answer.end.clone().ok()).unwrap_or(0));
            self.record(Engine::Expected, &expected);
            let agreement =
                answer.check(&expected).or_else(|_| answer.loosened().check(&expected.loosened()));
            agreement
                .map_err(|symptom| symptom.blaming(Engine::Reference, "program, or front end"))?;
        }
        // The generator promises this, but an edit by the reducer may break it.
        if self.trial.portable && self.trial.expect == Expect::Unknown {
            let other = if self.trial.target.xlen == Xlen::X32 { Xlen::X64 } else { Xlen::X32 };
            if self.answer_at(other)?.as_ref() != Some(&answer) {
                return Err(Halt::Unfit("the answer depends on the width of usize".to_owned()));
            }
        }
        Ok(Truth { program, answer, steps })
    }

    /// The right answer at another width, if the program has one there.
    pub(super) fn answer_at(&self, xlen: Xlen) -> Result<Option<Answer>, Halt> {
        let Ok(program) = self.analyze(xlen)? else { return Ok(None) };
        let answer = answer_of(self.interpret(&program)?, &self.trial.source);
        Ok(Some(answer).filter(|answer| answer.end.is_ok()))
    }

    fn subject_must_reject(&mut self, errors: &Diagnostics) -> Result<(), Halt> {
        let message = &errors.errors()[0].message;
        let mistake: String = message.split('`').step_by(2).collect::<Vec<_>>().join("`_`");
        let is_rejection = |kind| self.checker.subject.is_some_and(|it| it.rejects_by(kind));
        let symptom = match self.subject_accepts()? {
            Some(Ok(())) => Symptom::new(Kind::AcceptsInvalid, format!("it accepts: {message}")),
            Some(Err(symptom)) if !is_rejection(symptom.kind) => symptom,
            _ => return Ok(()),
        };
        // A program with a second mistake would show less.
        let symptom = symptom.signed(errors.errors().len().to_string());
        Err(symptom.blaming(Engine::Subject, format!("subject, on the mistake: {mistake}")).into())
    }

    /// `None` if the trial is not for a subject.
    pub(super) fn subject_accepts(&self) -> Result<Option<Result<(), Symptom>>, Halt> {
        let subject =
            self.checker.subject.filter(|_| self.trial.engines.contains(&Engine::Subject));
        self.enter(Engine::Subject, "subject", false);
        Ok(subject.map(|subject| subject.accepts(self.trial, &self.checker.shell)).transpose()?)
    }

    pub(super) fn record(&mut self, engine: Engine, answer: &Answer) {
        if self.explain {
            self.evidence.answers.push((engine, answer.clone()));
        }
    }
}

/// Signed with each message and the text that it points at, which a reduction must keep.
fn rejection(errors: &Diagnostics, source: &str) -> Symptom {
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
