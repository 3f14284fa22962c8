//! Asking each engine, and comparing its answer with the truth.

use super::{Checker, Halt, Notes};
use crate::blame::Inquiry;
use crate::engines::{Build, Compiler, FrontEnd, Truth, load};
use crate::references::References;
use crate::trial::{Answer, Engine, Expect, Failure, Kind, Symptom};
use rxc::ir::Module;
use rxc::riscv;
use rxc::target::{Capability, Target, Xlen};

/// rustc's errors about borrows, moves, lifetimes and initialisation, none of which Rx checks.
const NOT_CHECKED_IN_RX: [&str; 16] = [
    "E0106", "E0381", "E0382", "E0384", "E0499", "E0502", "E0503", "E0505", "E0506", "E0507",
    "E0508", "E0510", "E0515", "E0597", "E0621", "E0716",
];

/// An answer, and how it differs from the right one.
type Judged = (Answer, Result<(), Symptom>);

pub(super) struct Comparison<'a> {
    pub checker: &'a Checker<'a>,
    pub compiler: Compiler<'a>,
    pub truth: &'a Truth,
    pub notes: &'a mut Notes,
    pub products: Products,
}

/// What earlier engines have left for later ones.
#[derive(Default)]
pub(super) struct Products {
    plain: Option<Module>,
    optimized: Option<Module>,
    code: Option<riscv::Program>,
    elf: Option<Vec<u8>>,
    endless: Option<Failure>,
}

impl Products {
    fn input_of(&self, engine: Engine) -> Option<&Module> {
        if engine == Engine::Native { self.plain.as_ref() } else { self.optimized.as_ref() }
    }
}

impl Comparison<'_> {
    /// Goes on after the first failure only for the sake of the evidence.
    pub fn run(mut self) -> Result<(), Halt> {
        let mut first = None;
        for &engine in &self.compiler.trial.engines {
            let Some((answer, agreement)) = self.ask(engine)? else { continue };
            self.notes.record(engine, &answer);
            if let (Err(symptom), None) = (agreement, &first) {
                first = Some(self.blame(engine, symptom)?);
                if self.notes.evidence.is_none() {
                    break;
                }
            }
        }
        if first.is_none() {
            self.try_other_inputs()?;
        }
        // A wrong answer says more.
        first.or(self.products.endless).map_or(Ok(()), |failure| Err(failure.into()))
    }

    /// Running costs less than compiling. An input that shows something gets a check of its own.
    fn try_other_inputs(&mut self) -> Result<(), Halt> {
        let (compiler, Products { optimized, elf, .. }) = (self.compiler, &self.products);
        let Compiler { trial, announcer, .. } = compiler;
        let executable = elf.as_ref().and_then(|elf| load(elf, trial.target).ok());
        for input in &trial.other_inputs {
            let Some(truth) = FrontEnd { trial, announcer }.vary(self.truth, input)? else {
                continue;
            };
            let interpreted = optimized
                .iter()
                .map(|it| compiler.interpret_checked_ir(Engine::OptimizedIr, it, &truth));
            let emulated = executable.iter().map(|it| {
                compiler.emulate_loaded(Engine::OptimizedNative, it, trial.target, &truth)
            });
            if interpreted.chain(emulated).any(|answer| answer.check(&truth.answer).is_err()) {
                let expect = Expect::answer(truth.answer.output, truth.answer.end.unwrap_or(0));
                self.notes.suspect = Some((truth.input, expect));
                break;
            }
        }
        Ok(())
    }

    /// `None` if the engine cannot answer.
    fn ask(&mut self, engine: Engine) -> Result<Option<Judged>, Halt> {
        let Comparison { checker, compiler, truth, .. } = *self;
        let (trial, right) = (compiler.trial, *truth.answer.end.as_ref().unwrap_or(&0));
        let references = || {
            compiler.announcer.enter(engine, "reference", false);
            References::new(&checker.shell, trial.target, &trial.input)
        };
        let run = |built: Result<Vec<u8>, Symptom>, target| {
            built.map_or_else(Answer::from, |elf| compiler.emulate(engine, &elf, target, truth))
        };
        let answer = match (engine, &self.products.optimized, &self.products.code) {
            (Engine::Ir | Engine::OptimizedIr, ..) => self.ask_ir(engine)?,
            (Engine::Native | Engine::OptimizedNative, ..) => {
                let Some(answer) = self.ask_native(engine) else { return Ok(None) };
                answer
            }
            (Engine::Rustc, ..) => return self.ask_rustc(),
            (Engine::Subject, ..) => return self.ask_subject(),
            (Engine::Qemu, _, Some(code)) => match References::qemu_objection(code, trial.target) {
                Some(objection) => return Ok(self.skip(objection)),
                None => references()?.qemu(code, right)?,
            },
            (Engine::As, _, Some(code)) => run(references()?.assemble(code)?, trial.target),
            (Engine::Llvm, Some(module), _) => {
                run(references()?.llvm(module)?, trial.target.with(Capability::M))
            }
            _ => return Ok(None),
        };
        let agreement = answer.check(&truth.answer);
        Ok(Some((answer, agreement)))
    }

    fn ask_ir(&mut self, engine: Engine) -> Result<Answer, Halt> {
        let Comparison { compiler, truth, .. } = *self;
        let passes = compiler.pipeline(engine)?;
        let attempt = compiler.optimize(&truth.program, &passes, Build::whole(engine));
        self.notes.activity.append(attempt.activity);
        let Products { plain, optimized, endless, .. } = &mut self.products;
        *endless = attempt.endless;
        let kept = if engine == Engine::Ir { plain } else { optimized };
        Ok(attempt.product.map_or_else(Answer::from, |module| {
            let answer = compiler.interpret_ir(engine, &module, truth);
            // The back end may assume that its input is well formed.
            let is_ill_formed = answer.end.as_ref().is_err_and(|it| it.kind == Kind::InvalidIr);
            *kept = (!is_ill_formed).then_some(module);
            answer
        }))
    }

    fn ask_native(&mut self, engine: Engine) -> Option<Answer> {
        let Comparison { compiler, truth, .. } = *self;
        let attempt = compiler.generate_code(self.products.input_of(engine)?, Build::whole(engine));
        self.notes.activity.append(attempt.activity);
        Some(attempt.product.map_or_else(Answer::from, |(code, elf)| {
            let answer = compiler.emulate(engine, &elf, compiler.trial.target, truth);
            if engine == Engine::OptimizedNative {
                (self.products.code, self.products.elf) = (Some(code), Some(elf));
            }
            answer
        }))
    }

    /// rustc builds for the host, so its truth is that at 64 bits.
    fn ask_rustc(&mut self) -> Result<Option<Judged>, Halt> {
        let Compiler { trial, announcer, .. } = self.compiler;
        let wide = match trial.target.xlen {
            Xlen::X64 => Some(self.truth.answer.clone()),
            Xlen::X32 => FrontEnd { trial, announcer }.answer_at(Xlen::X64)?,
        };
        let (Some(wide), Ok(rust)) = (wide, rxgen::to_rust(&trial.source, trial.edition)) else {
            return Ok(self.skip("rustc: the program has no answer at 64 bits"));
        };
        announcer.enter(Engine::Rustc, "reference", false);
        let references = References::new(&self.checker.shell, Target::RV64IM, &trial.input)?;
        let answer = references.rustc(&rust, *wide.end.as_ref().unwrap_or(&0))?;
        let is_rx_only =
            |it: &Symptom| NOT_CHECKED_IN_RX.iter().any(|code| it.signature.contains(code));
        if !trial.portable && answer.end.as_ref().is_err_and(is_rx_only) {
            return Ok(self.skip("rustc: the program is valid Rx, but breaks Rust's borrow rules"));
        }
        let agreement = answer.check(&wide);
        Ok(Some((answer, agreement)))
    }

    fn ask_subject(&mut self) -> Result<Option<Judged>, Halt> {
        let Comparison { checker, compiler: Compiler { trial, announcer, .. }, truth, .. } = *self;
        let Some(subject) = checker.subject else { return Ok(None) };
        announcer.enter(Engine::Subject, "subject", false);
        Ok(Some(subject.answer(trial, &truth.answer, &checker.shell, &mut self.notes.remarks)?))
    }

    fn skip(&mut self, reason: &str) -> Option<Judged> {
        self.notes.skipped.push(reason.to_owned());
        None
    }

    fn blame(&mut self, engine: Engine, symptom: Symptom) -> Result<Failure, Halt> {
        let Comparison { checker: Checker { shell, tested_rules, .. }, compiler, truth, .. } =
            *self;
        let evidence = self.notes.evidence.as_mut();
        let inquiry = Inquiry { compiler, truth, shell, tested_rules, evidence };
        let culprit = match engine {
            Engine::Ir | Engine::OptimizedIr => {
                return Ok(inquiry.blame_passes(engine, symptom, &compiler.pipeline(engine)?));
            }
            Engine::Native | Engine::OptimizedNative => {
                let module = self.products.input_of(engine).expect("the engine has answered");
                return Ok(inquiry.blame_back_end(engine, symptom, module));
            }
            Engine::Qemu => "emulator, or qemu".to_owned(),
            Engine::As if symptom.signature == "encoding" => "stage encode".to_owned(),
            Engine::As => "stage assembly".to_owned(),
            Engine::Llvm => "LLVM export, or LLVM".to_owned(),
            Engine::Subject => "subject".to_owned(),
            _ => format!("front end, or rustc {}", symptom.signature).trim_end().to_owned(),
        };
        Ok(symptom.blaming(engine, culprit))
    }
}
