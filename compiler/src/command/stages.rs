//! Takes a program as far through the compiler as the arguments ask.

use super::arguments::{Arguments, Form};
use super::files::{self, Input};
use super::live_output::LiveOutput;
use super::watch::Watch;
use super::{Failure, report};
use crate::context::Context;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::interp::{self, Fault, Limit, Limits, Site, Stop, Streams};
use crate::ir::{self, Module};
use crate::opt::{Halted, Pipeline};
use crate::source::Span;
use crate::target::{Capability, Target};
use crate::{riscv, tree};
use std::io::{self, Write};

/// The status after a fault or a limit of the interpreted program.
const STOPPED: u8 = 125;

/// The status when nobody reads the output any more, as a shell shows it after `SIGPIPE`.
const PIPE_CLOSED: u8 = 141;

/// The status when `--verify` finds a bug in the compiler, as after a panic.
const INTERNAL_ERROR: u8 = 101;

const ENDLESS_ADVICE: &str = "that was undone, and your rules among these were not applied again; \
    add a guard that the right side fails";

enum Checked {
    Tree(Box<tree::Program>),
    Ir(Module),
}

struct Compilation<'a> {
    arguments: &'a Arguments,
    input: &'a Input,
    pipeline: Pipeline,
    context: Context<'a>,
    watch: Watch<'a>,
}

/// Does the whole job, and returns the exit status.
pub fn run(arguments: &Arguments, pipeline: Pipeline, input: &Input) -> Result<u8, Failure> {
    if input.is_ir && matches!(arguments.form(), Form::Tokens | Form::Ast) {
        return Err(Failure::usage("IR has no tokens or syntax tree to emit"));
    }
    if arguments.form() == Form::Tokens {
        return files::deliver(arguments, list_tokens(input)?.as_bytes()).map(|()| 0);
    }
    let mut watch = Watch::new(arguments);
    let rules = watch.stage("(rules)", || files::rule_set(arguments))?;
    let (checked, target) = watch.stage("(front end)", || check(arguments, input))?;
    if arguments.check {
        return Ok(0);
    }
    let context = Context::new(target, &rules).with_fuel(arguments.fuel.unwrap_or(u64::MAX));
    let mut compilation = Compilation { arguments, input, pipeline, context, watch };
    let status = if arguments.run {
        compilation.interpret(checked)
    } else {
        files::deliver(arguments, &compilation.emit(checked)?).map(|()| 0)
    };
    compilation.watch.report_times(compilation.context.steps());
    status
}

fn rejection(input: &Input, errors: &Diagnostics) -> Failure {
    Failure { status: 1, message: errors.render(&input.name, &input.text, true) }
}

fn list_tokens(input: &Input) -> Result<String, Failure> {
    let tokens =
        crate::syntax::tokenize(&input.text).map_err(|errors| rejection(input, &errors))?;
    let tokens = tokens.iter().filter(|token| !token.span.range().is_empty());
    Ok(tokens
        .map(|token| format!("{:?} {}\n", token.kind, &input.text[token.span.range()]))
        .collect())
}

fn check(arguments: &Arguments, input: &Input) -> Result<(Checked, Target), Failure> {
    if !input.is_ir {
        let usual = if arguments.form() == Form::Reimu {
            Target::RV32IM
        } else {
            arguments.edition.default_target()
        };
        let target = arguments.target.unwrap_or(usual);
        let program = crate::analyze_as(&input.text, arguments.edition, target.xlen)
            .map_err(|errors| rejection(input, &errors))?;
        return Ok((Checked::Tree(Box::new(program)), target));
    }
    let in_file =
        |error: &dyn std::error::Error| Failure::rejected(format!("{}: {error}", input.name));
    let module = ir::parse(&input.text).map_err(|error| in_file(&error))?;
    ir::check(&module).map_err(|error| in_file(&error))?;
    let target = arguments.target.unwrap_or(Target::base(module.xlen).with(Capability::M));
    if target.xlen != module.xlen {
        let bits = module.xlen.bits();
        return Err(Failure::usage(format!("{} is for RV{bits}, not for {target}", input.name)));
    }
    Ok((Checked::Ir(module), target))
}

impl From<Halted> for Failure {
    fn from(halted: Halted) -> Failure {
        Failure::new(INTERNAL_ERROR, halted)
    }
}

impl From<riscv::BackendError> for Failure {
    fn from(error: riscv::BackendError) -> Failure {
        match error {
            riscv::BackendError::WrongAllocation { .. } => Failure::new(INTERNAL_ERROR, error),
            riscv::BackendError::WrongRule(_) | riscv::BackendError::IsaNotOnReimu => {
                Failure::usage(error)
            }
            _ => Failure::rejected(error),
        }
    }
}

impl Compilation<'_> {
    fn warning_of_rules<T>(&mut self, passes: impl FnOnce(&mut Self) -> T) -> T {
        let known = self.context.endless_rewritings().len();
        let result = passes(self);
        for endless in &self.context.endless_rewritings()[known..] {
            let cause = endless.describe(self.context.rules);
            report(&format!("warning: {cause}\n  = note: {ENDLESS_ADVICE}\n"));
        }
        result
    }

    fn optimized_tree(&mut self, mut program: tree::Program) -> Result<tree::Program, Halted> {
        self.warning_of_rules(|it| {
            it.pipeline.run_tree(&mut program, &mut it.context, &mut it.watch)
        })?;
        Ok(program)
    }

    fn optimized_ir(&mut self, checked: Checked) -> Result<Module, Halted> {
        let mut module = match checked {
            Checked::Ir(module) => module,
            Checked::Tree(program) => {
                let program = self.optimized_tree(*program)?;
                self.watch.stage("(lowering)", || crate::lower::lower(&program))
            }
        };
        self.warning_of_rules(|it| {
            it.pipeline.run_ir(&mut module, &mut it.context, &mut it.watch)
        })?;
        Ok(module)
    }

    fn back_end<T>(
        &mut self,
        checked: Checked,
        compile: fn(&Module, &mut Context, riscv::Options) -> Result<T, riscv::BackendError>,
    ) -> Result<T, Failure> {
        let module = self.optimized_ir(checked)?;
        let options = riscv::Options {
            optimize: self.arguments.optimizes(),
            check_allocation: self.arguments.verify,
        };
        Ok(self.watch.stage("(back end)", || compile(&module, &mut self.context, options))?)
    }

    fn emit(&mut self, checked: Checked) -> Result<Vec<u8>, Failure> {
        Ok(match (self.arguments.form(), checked) {
            (Form::Ast, Checked::Tree(program)) => {
                self.optimized_tree(*program)?.to_string().into()
            }
            (Form::Ir, checked) => self.optimized_ir(checked)?.to_string().into(),
            (Form::Llvm, checked) => crate::llvm::export(&self.optimized_ir(checked)?).into(),
            (Form::Reimu, checked) => self.back_end(checked, riscv::compile_for_reimu)?.into(),
            (Form::Asm, checked) => self.back_end(checked, riscv::compile)?.assembly().into(),
            (_, checked) => self.back_end(checked, riscv::compile)?.elf(),
        })
    }

    fn interpret(&mut self, checked: Checked) -> Result<u8, Failure> {
        let mut output = LiveOutput::start();
        let streams =
            Streams { input: Box::new(io::stdin().lock()), output: Box::new(output.clone()) };
        let stop = match checked {
            Checked::Tree(program) if self.pipeline.passes().is_empty() => {
                interp::run_tree_streaming(&program, streams, Limits::default())
            }
            _ => interp::run_ir_streaming(&self.optimized_ir(checked)?, streams, Limits::default()),
        };
        let printed = output.flush();
        let is_unread = printed.is_err();
        files::check_printed(printed)?;
        match stop {
            Stop::Limit(Limit::Output) if is_unread => Ok(PIPE_CLOSED),
            Stop::Exit(status) => Ok(status),
            Stop::Fault(Fault { kind, site: Site::Source(bytes) }) => {
                let span = Span { start: bytes.start, end: bytes.end };
                let fault = Diagnostic::new(span, format!("the program faulted: {kind}"));
                let message = fault.render(&self.input.name, &self.input.text, true);
                Err(Failure { status: STOPPED, message })
            }
            _ => Err(Failure::new(STOPPED, stop)),
        }
    }
}
