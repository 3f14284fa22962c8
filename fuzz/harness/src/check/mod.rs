//! Checks one trial in this process: the front end, the reference interpreter, then each engine
//! against the reference, up to the first that is wrong.

mod comparison;
mod fuzzed;
mod tally;
mod text;

pub(crate) use fuzzed::{Fuzzed, count_tokens};
pub(crate) use tally::Tally;
pub(crate) use text::Reading;

use crate::blame::TestedRules;
use crate::engines::{
    Activity, Announcer, Build, Compiler, FrontEnd, SEMANTICS, Stage, Truth, rejection,
};
use crate::host::Shell;
use crate::subjects::Subject;
use crate::trial::{
    Answer, Checked, Engine, Evidence, Expect, Failure, Kind, Remark, Symptom, Trial, Verdict,
};
use anyhow::Result;
use comparison::{Comparison, Products};
use rxc::diagnostic::Diagnostics;
use rxc::opt::Pass;
use rxc::rules::RuleSet;
use rxc::target::Xlen;
use rxgen::Code;

pub(crate) struct Checker<'a> {
    pub rules: &'a RuleSet,
    /// A caller's own passes.
    pub extra_passes: &'a [Pass],
    /// The pass in focus.
    pub traced: Option<&'a str>,
    pub subject: Option<&'a Subject>,
    pub shell: Shell,
    pub tested_rules: TestedRules,
}

/// What a check gathers besides its verdict.
#[derive(Default)]
struct Notes {
    /// `None` unless it is wanted.
    evidence: Option<Evidence>,
    skipped: Vec<String>,
    activity: Activity,
    suspect: Option<(Vec<u8>, Expect)>,
    remarks: Vec<Remark>,
}

impl Notes {
    fn record(&mut self, engine: Engine, answer: &Answer) {
        if let Some(evidence) = &mut self.evidence {
            evidence.answers.push((engine, answer.clone()));
        }
    }
}

/// What ends a check early.
enum Halt {
    Failed(Failure),
    Unfit(String),
    /// The harness's own trouble.
    Error(anyhow::Error),
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Halt {
        Halt::Failed(failure)
    }
}

impl From<anyhow::Error> for Halt {
    fn from(error: anyhow::Error) -> Halt {
        Halt::Error(error)
    }
}

impl<'a> Checker<'a> {
    pub fn new(rules: &'a RuleSet) -> Checker<'a> {
        let (shell, tested_rules) = Default::default();
        Checker { rules, extra_passes: &[], traced: None, subject: None, shell, tested_rules }
    }

    /// Adds what the compiler did to `activity`.
    pub fn check(&self, trial: &Trial, activity: &mut Activity) -> Result<Checked> {
        self.check_analyzed(trial, None, activity)
    }

    /// `code` is what the front end has made of the trial's text, if the generator has asked it.
    pub fn check_analyzed(
        &self,
        trial: &Trial,
        code: Option<Code>,
        activity: &mut Activity,
    ) -> Result<Checked> {
        let mut notes = Notes::default();
        let ending = self.judge(trial, code, Announcer::default(), &mut notes);
        activity.append(std::mem::take(&mut notes.activity));
        conclude(ending, notes)
    }

    /// Tells `announce` of each stage. With `explain`, it asks every engine and keeps the evidence.
    pub fn check_announcing(
        &self,
        trial: &Trial,
        explain: bool,
        announce: &dyn Fn(Stage),
    ) -> Result<Checked> {
        let mut notes = Notes { evidence: explain.then(Evidence::default), ..Notes::default() };
        conclude(self.judge(trial, None, Announcer(Some(announce)), &mut notes), notes)
    }

    fn judge(
        &self,
        trial: &Trial,
        code: Option<Code>,
        announcer: Announcer,
        notes: &mut Notes,
    ) -> Result<(), Halt> {
        let front_end = FrontEnd { trial, announcer };
        let compiler = Compiler {
            trial,
            rules: self.rules,
            extra_passes: self.extra_passes,
            announcer,
            traced: self.traced,
        };
        let compare = |program: Code, notes: &mut Notes| {
            let truth = &establish(front_end, program, notes)?;
            Comparison { checker: self, compiler, truth, notes, products: Products::default() }
                .run()
        };
        if let Some(code) = code {
            return compare(code, notes);
        }
        if rxgen::is_ir(&trial.source) {
            let module = front_end.read_ir().map_err(Halt::Unfit)?;
            return match trial.expect {
                _ if self.subject.is_some() => Err(Halt::Unfit("a subject takes no IR".to_owned())),
                Expect::Compiles => compile_only(compiler, &module),
                _ => compare(module, notes),
            };
        }
        let blamed = |symptom: Symptom| Err(symptom.blaming(Engine::Reference, SEMANTICS).into());
        match (front_end.analyze(trial.target.xlen)?, &trial.expect) {
            (Err(errors), Expect::Rejected) => self.subject_must_reject(trial, announcer, &errors),
            (Err(errors), Expect::Unknown) => Err(Halt::Unfit(errors.errors()[0].message.clone())),
            (Err(errors), _) => blamed(rejection(&errors, &trial.source)),
            (Ok(_), Expect::Rejected) => blamed(Symptom::new(Kind::AcceptsInvalid, "it compiles")),
            (Ok(program), Expect::Compiles) => match self.asked_subject(trial, announcer) {
                Some(subject) => Ok(subject
                    .accepts(trial, &self.shell)?
                    .map_err(|it| it.blaming(Engine::Subject, "subject"))?),
                None => compile_only(compiler, &program.into()),
            },
            (Ok(program), _) => compare(program.into(), notes),
        }
    }

    fn subject_must_reject(
        &self,
        trial: &Trial,
        announcer: Announcer,
        errors: &Diagnostics,
    ) -> Result<(), Halt> {
        let Some(subject) = self.asked_subject(trial, announcer) else { return Ok(()) };
        let message = &errors.errors()[0].message;
        let Err(symptom) = subject.rejects(trial, message, &self.shell)? else { return Ok(()) };
        let mistake: String = message.split('`').step_by(2).collect::<Vec<_>>().join("`_`");
        let culprit = match symptom.kind {
            Kind::AcceptsInvalid => format!("subject, on the mistake: {mistake}"),
            _ => "subject, on invalid code".to_owned(),
        };
        // A program with a second mistake would show less.
        let signature = if symptom.is_located() {
            symptom.signature.clone()
        } else {
            errors.errors().len().to_string()
        };
        Err(symptom.signed(signature).blaming(Engine::Subject, culprit).into())
    }

    /// `None` if the trial is not for a subject.
    fn asked_subject(&self, trial: &Trial, announcer: Announcer) -> Option<&Subject> {
        announcer.enter(Engine::Subject, "subject", false);
        self.subject.filter(|_| trial.engines.contains(&Engine::Subject))
    }
}

fn conclude(ending: Result<(), Halt>, notes: Notes) -> Result<Checked> {
    let verdict = match ending {
        Ok(()) => Verdict::Passed,
        Err(Halt::Failed(failure)) => Verdict::Failed(failure),
        Err(Halt::Unfit(reason)) => Verdict::Unfit(reason),
        Err(Halt::Error(error)) => return Err(error),
    };
    let Notes { skipped, evidence, suspect, remarks, .. } = notes;
    Ok(Checked { verdict, skipped, evidence: evidence.unwrap_or_default(), suspect, remarks })
}

/// The reference interpreter's answer, once it agrees with what is known of the program.
fn establish(front_end: FrontEnd, program: Code, notes: &mut Notes) -> Result<Truth, Halt> {
    let (trial, truth) = (front_end.trial, front_end.interpret(program)?);
    let answer = &truth.answer;
    notes.record(Engine::Reference, answer);
    // A program with a known output is known to end, so a limit there is a disagreement.
    let is_known_to_end = matches!(trial.expect, Expect::Runs { output: Some(_), .. });
    if let Err(symptom) = &answer.end
        && (truth.met_limit && !is_known_to_end || trial.expect == Expect::Unknown)
    {
        return Err(Halt::Unfit(symptom.detail.clone()));
    }
    if let Expect::Runs { output, exit } = &trial.expect {
        let output = output.clone().unwrap_or_else(|| answer.output.clone());
        let expected = Answer::exited(output, exit.or(answer.end.clone().ok()).unwrap_or(0));
        notes.record(Engine::Expected, &expected);
        let agreement =
            answer.check(&expected).or_else(|_| answer.loosened().check(&expected.loosened()));
        agreement.map_err(|symptom| symptom.blaming(Engine::Reference, "program, or front end"))?;
    }
    // The generator promises this, but an edit by the reducer may break it.
    if trial.portable && trial.expect == Expect::Unknown {
        let other = if trial.target.xlen == Xlen::X32 { Xlen::X64 } else { Xlen::X32 };
        if front_end.answer_at(other)?.as_ref() != Some(answer) {
            return Err(Halt::Unfit("the answer depends on the width of usize".to_owned()));
        }
    }
    Ok(truth)
}

/// Takes a program that is not to be run as far as an executable, at both levels.
fn compile_only(compiler: Compiler, program: &Code) -> Result<(), Halt> {
    let levels = [(Engine::Ir, Engine::Native), (Engine::OptimizedIr, Engine::OptimizedNative)];
    for (ir, native) in levels.into_iter().filter(|(ir, _)| compiler.trial.engines.contains(ir)) {
        let blame =
            |symptom: Symptom, engine, name| symptom.blaming(engine, compiler.culprit(name));
        let lowered = compiler.optimize(program, &compiler.pipeline(ir)?, Build::whole(ir));
        let module = lowered.product.and_then(|module| {
            rxc::ir::check(&module).map_err(|error| Symptom::new(Kind::InvalidIr, error))?;
            Ok(module)
        });
        let module = module.map_err(|symptom| blame(symptom, ir, lowered.last_stage))?;
        let generated = compiler.generate_code(&module, Build::whole(native));
        generated.product.map_err(|symptom| blame(symptom, native, generated.last_stage))?;
        lowered.endless.map_or(Ok(()), Err)?;
    }
    Ok(())
}
