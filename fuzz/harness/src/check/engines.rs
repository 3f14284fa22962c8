//! Asking each engine, and comparing its answer with the truth.

use super::compile::Build;
use super::front::Truth;
use super::{Halt, Session, stage};
use crate::failure::{Answer, Engine, Failure, Kind, Symptom};
use crate::outside::References;

use rxc::ir::Module;
use rxc::riscv;
use rxc::target::{Capability, Target, Xlen};
use rxc::tree::Program;

/// rustc's errors about borrows, moves, lifetimes and initialisation, none of which Rx checks.
const NOT_CHECKED_IN_RX: [&str; 16] = [
    "E0106", "E0381", "E0382", "E0384", "E0499", "E0502", "E0503", "E0505", "E0506", "E0507",
    "E0508", "E0510", "E0515", "E0597", "E0621", "E0716",
];

/// What earlier engines have left for later ones.
#[derive(Default)]
struct Products {
    plain: Option<Module>,
    optimized: Option<Module>,
    code: Option<riscv::Program>,
}

impl Session<'_> {
    pub(super) fn compare_engines(&mut self, truth: &Truth) -> Result<(), Halt> {
        let mut products = Products::default();
        let mut first = None;
        for &engine in &self.trial.engines {
            let Some((answer, agreement)) = self.ask(engine, truth, &mut products)? else {
                continue;
            };
            self.record(engine, &answer);
            if let (Err(symptom), None) = (agreement, &first) {
                first = Some(self.blame(engine, symptom, truth, &products)?);
                if !self.explain {
                    break;
                }
            }
        }
        first.map_or(Ok(()), |failure| Err(failure.into()))
    }

    /// `None` if the engine cannot answer.
    fn ask(
        &mut self,
        engine: Engine,
        truth: &Truth,
        products: &mut Products,
    ) -> Result<Option<Judged>, Halt> {
        let (trial, right) = (self.trial, *truth.answer.end.as_ref().unwrap_or(&0));
        let references = || {
            self.enter(engine, "reference", false);
            References::new(&self.checker.shell, trial.target, &trial.input)
        };
        let run = |built: Result<Vec<u8>, Symptom>, target| {
            built.map_or_else(Answer::from, |elf| self.emulate(engine, &elf, target, truth))
        };
        let answer = match (engine, &products.optimized, &products.code) {
            (Engine::Ir | Engine::OptimizedIr, ..) => self.ask_ir(engine, truth, products)?,
            (Engine::Native | Engine::OptimizedNative, ..) => {
                let Some(answer) = self.ask_native(engine, truth, products) else {
                    return Ok(None);
                };
                answer
            }
            (Engine::Rustc, ..) => return self.ask_rustc(truth),
            (Engine::Subject, ..) => return self.ask_subject(truth, right),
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

    fn ask_ir(
        &mut self,
        engine: Engine,
        truth: &Truth,
        products: &mut Products,
    ) -> Result<Answer, Halt> {
        let is_plain = engine == Engine::Ir;
        let passes = if is_plain { Vec::new() } else { self.pipeline()? };
        let attempt = self.optimize(&truth.program, &passes, Build::whole(engine));
        self.activity.append(attempt.activity);
        let kept = if is_plain { &mut products.plain } else { &mut products.optimized };
        Ok(match attempt.product {
            Ok(module) => {
                let answer = self.interpret_ir(engine, &module, truth);
                // The back end may assume that its input is well formed.
                let is_ill_formed = answer.end.as_ref().is_err_and(|it| it.kind == Kind::InvalidIr);
                *kept = (!is_ill_formed).then_some(module);
                answer
            }
            Err(symptom) => symptom.into(),
        })
    }

    fn ask_native(
        &mut self,
        engine: Engine,
        truth: &Truth,
        products: &mut Products,
    ) -> Option<Answer> {
        let attempt = self.generate_code(products.input_of(engine)?, Build::whole(engine));
        self.activity.append(attempt.activity);
        Some(attempt.product.map_or_else(Answer::from, |(code, elf)| {
            products.code = (engine == Engine::OptimizedNative).then_some(code);
            self.emulate(engine, &elf, self.trial.target, truth)
        }))
    }

    /// rustc builds for the host, so its truth is that at 64 bits.
    fn ask_rustc(&mut self, truth: &Truth) -> Result<Option<Judged>, Halt> {
        let trial = self.trial;
        let is_wide = trial.target.xlen == Xlen::X64;
        let wide = if is_wide { Some(truth.answer.clone()) } else { self.answer_at(Xlen::X64)? };
        let (Some(wide), Ok(rust)) = (wide, rxgen::to_rust(&trial.source, trial.edition)) else {
            return Ok(self.skip("rustc: the program has no answer at 64 bits"));
        };
        self.enter(Engine::Rustc, "reference", false);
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

    fn ask_subject(&mut self, truth: &Truth, right: u8) -> Result<Option<Judged>, Halt> {
        let Some(subject) = self.checker.subject else { return Ok(None) };
        self.enter(Engine::Subject, "subject", false);
        let answer = if subject.can_run() {
            subject.answer(self.trial, right, &self.checker.shell)?
        } else {
            let acceptance = subject.accepts(self.trial, &self.checker.shell)?;
            acceptance.map_or_else(Answer::from, |()| truth.answer.clone())
        };
        let agreement = Engine::Subject.compare(&answer, &truth.answer, self.trial.edition);
        Ok(Some((answer, agreement)))
    }

    fn skip(&mut self, reason: &str) -> Option<Judged> {
        self.skipped.push(reason.to_owned());
        None
    }

    fn blame(
        &mut self,
        engine: Engine,
        symptom: Symptom,
        truth: &Truth,
        products: &Products,
    ) -> Result<Failure, Halt> {
        let culprit = match engine {
            Engine::Ir => return Ok(self.blame_passes(engine, symptom, &[], truth)),
            Engine::OptimizedIr => {
                return Ok(self.blame_passes(engine, symptom, &self.pipeline()?, truth));
            }
            Engine::Native | Engine::OptimizedNative => {
                let module = products.input_of(engine).expect("the engine has answered");
                return Ok(self.blame_back_end(engine, symptom, module, truth));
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

    /// Takes a program that is not to be run as far as an executable, at both levels.
    pub(super) fn compile_only(&mut self, program: &Program) -> Result<(), Halt> {
        if let Some(acceptance) = self.subject_accepts()? {
            return Ok(acceptance.map_err(|symptom| symptom.blaming(Engine::Subject, "subject"))?);
        }
        let levels = [(Engine::Ir, Engine::Native), (Engine::OptimizedIr, Engine::OptimizedNative)];
        for (ir, native) in levels.into_iter().filter(|(ir, _)| self.trial.engines.contains(ir)) {
            let blame = |symptom: Symptom, engine, name| {
                symptom.blaming(engine, stage::culprit(name, self.checker.extra_passes))
            };
            let passes = if ir == Engine::Ir { Vec::new() } else { self.pipeline()? };
            let lowered = self.optimize(program, &passes, Build::whole(ir));
            let module = lowered.product.and_then(|module| {
                rxc::ir::check(&module).map_err(|error| Symptom::new(Kind::InvalidIr, error))?;
                Ok(module)
            });
            let module = module.map_err(|symptom| blame(symptom, ir, lowered.last_stage))?;
            let generated = self.generate_code(&module, Build::whole(native));
            generated.product.map_err(|symptom| blame(symptom, native, generated.last_stage))?;
        }
        Ok(())
    }
}

/// An answer, and how it differs from the right one.
type Judged = (Answer, Result<(), Symptom>);

impl Products {
    fn input_of(&self, engine: Engine) -> Option<&Module> {
        if engine == Engine::Native { self.plain.as_ref() } else { self.optimized.as_ref() }
    }
}
