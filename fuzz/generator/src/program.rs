//! A generated program and its variants.

use crate::choices::Choices;
use crate::features::Features;
use crate::model::{Home, Module, Node};
use crate::print::print;
use crate::run::Transcript;
use crate::variants::{self, Mistake};
use arbitrary::Unstructured;
use std::fmt;

/// A program that ends without a fault on its input.
#[derive(Clone)]
pub struct Program {
    /// The Rx source.
    pub source: String,
    /// The edition that the source is written in.
    pub edition: rxc::Edition,
    /// Its standard input.
    pub input: Vec<u8>,
    /// The features that it was allowed to use.
    pub features: Features,
    /// What it prints, by the generator's own evaluator, which shares no code with the compiler.
    pub output: Vec<u8>,
    /// Its exit status, by the same evaluator.
    pub exit_code: u8,
    /// The number of statements in the source. The value of a block counts as one.
    pub statements: u32,
    /// The number of those that run at least once.
    pub executed_statements: u32,
    module: Module,
}

/// A source with one planted mistake, which every compiler must reject.
#[derive(Clone, Debug)]
pub struct Invalid {
    /// The Rx source.
    pub source: String,
    /// The kind of mistake.
    pub mistake: Mistake,
}

impl Program {
    pub(crate) fn new(module: Module, transcript: Transcript) -> Program {
        let (mut statements, mut executed_statements) = (0, 0);
        let is_printed = |home| match home {
            Home::Inherited(number, ty) => module.traits[number][0] == ty,
            _ => true,
        };
        for function in module.functions.iter().filter(|function| is_printed(function.home)) {
            function.body.visit(&mut |block| {
                for statement in block.operands.iter().filter(|_| block.node == Node::Block) {
                    statements += 1;
                    executed_statements += u32::from(statement.runs.get() > 0);
                }
            });
        }
        Program {
            source: print(&module),
            input: transcript.input.into_bytes(),
            edition: module.edition,
            features: module.features,
            output: transcript.output.into_bytes(),
            exit_code: transcript.exit_code,
            statements,
            executed_statements,
            module,
        }
    }

    /// A source that differs only in code that does not run, and so gives the same answer on the
    /// same input. `None` if every statement runs. Any bytes will do.
    pub fn dead_code_variant(&self, bytes: &mut Unstructured) -> Option<String> {
        let (source, changed) = self.changed(bytes, variants::change_dead_code);
        changed.then_some(source)
    }

    /// This program with one mistake. Any bytes will do.
    pub fn invalid_variant(&self, bytes: &mut Unstructured) -> Invalid {
        let (source, mistake) = self.changed(bytes, variants::plant_mistake);
        Invalid { source, mistake }
    }

    fn changed<T>(
        &self,
        bytes: &mut Unstructured,
        change: fn(&mut Module, &mut Choices) -> T,
    ) -> (String, T) {
        let (mut module, mut choose) = (self.module.clone(), Choices::take(bytes));
        let result = change(&mut module, &mut choose);
        choose.give_back(bytes);
        (print(&module), result)
    }
}

/// Shows the source and the input, as `cargo fuzz fmt` wants them.
impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let input = String::from_utf8_lossy(&self.input).replace('\n', " ");
        writeln!(f, "{}// input: {}", self.source, input.trim_end())
    }
}
