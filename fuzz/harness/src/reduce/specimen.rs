//! The program being reduced, and candidates made from it.

use super::facts::{Facts, Value};
use super::weight::Weight;
use crate::engines::{PARSER, catch_panic};
use crate::syntax::edit::{Nodes, callee, edit_expr, respell_builtins};
use crate::trial::{Engine, Failure, Kind, Trial};
use rustc_hash::FxHashMap;
use rxc::syntax::ast::{Ast, Expr, Span};

pub(super) struct Specimen {
    pub ast: Ast,
    pub facts: Facts,
    input: Vec<u8>,
    weight: Weight,
}

/// A change to the specimen, made only when its turn comes.
pub(super) enum Candidate<'s> {
    Edit {
        change: Box<dyn Fn(&mut Ast) + Sync + 's>,
        /// The reads in this span now run once, and get the value of this earlier repetition.
        repetition: Option<(Span, usize)>,
    },
    Input(Vec<u8>),
}

impl<'s> Candidate<'s> {
    pub fn new(change: impl Fn(&mut Ast) + Sync + 's) -> Candidate<'s> {
        Candidate::Edit { change: Box::new(change), repetition: None }
    }

    pub fn replacing(span: Span, with: impl Fn() -> Expr + Sync + 's) -> Candidate<'s> {
        Candidate::new(move |ast| edit_expr(ast, span, |expr| *expr = with()))
    }
}

impl Specimen {
    /// `None` if the source has no tree. This runs outside the workers, so it keeps away from any
    /// part of the front end that the failure may be about.
    pub fn study(trial: &Trial, failure: &Failure) -> Option<Specimen> {
        let is_fatal = matches!(failure.kind(), Kind::CompilerCrash | Kind::CompilerHang);
        if is_fatal && failure.culprit.ends_with(PARSER) {
            return None;
        }
        Specimen::new(trial, failure.engine != Engine::Reference)
    }

    /// For a trial on which our front end is known to be safe.
    pub fn of(trial: &Trial) -> Option<Specimen> {
        Specimen::new(trial, true)
    }

    fn new(trial: &Trial, is_safe: bool) -> Option<Specimen> {
        let ast = rxc::syntax::parse_as(&trial.source, trial.edition).ok()?;
        let gather = || {
            let program = rxc::sema::check(&ast, trial.target.xlen).ok()?;
            Some(Facts::gather(program, &trial.input, trial.steps))
        };
        let facts =
            is_safe.then(|| catch_panic(gather).ok().flatten()).flatten().unwrap_or_default();
        Some(Specimen {
            weight: Weight::of(&ast, &trial.input),
            ast,
            facts,
            input: trial.input.clone(),
        })
    }

    /// The candidate's tree and input.
    pub fn apply(&self, candidate: &Candidate) -> (Ast, Vec<u8>) {
        let mut ast = self.ast.clone();
        let input = match candidate {
            Candidate::Input(input) => input.clone(),
            Candidate::Edit { change, repetition } => {
                change(&mut ast);
                self.input_for(&ast, *repetition)
            }
        };
        if ast.edition == rxc::Edition::E2026 {
            respell_builtins(&mut ast);
        }
        (ast, input)
    }

    /// The candidate's source and input, if it is lighter.
    pub fn build(&self, candidate: &Candidate) -> Option<(String, Vec<u8>)> {
        let (ast, input) = self.apply(candidate);
        // The printed text is what counts, so that printing can never undo a gain.
        let source = rxc::syntax::print(&ast);
        let is_lighter = |ast: &Ast| Weight::of(ast, &input) < self.weight;
        (is_lighter(&ast) && is_lighter(&rxc::syntax::parse_as(&source, ast.edition).ok()?))
            .then_some((source, input))
    }

    /// The input that gives each read of `ast` the values that its place in the source had.
    fn input_for(&self, ast: &Ast, repetition: Option<(Span, usize)>) -> Vec<u8> {
        let Some(trace) = &self.facts.trace else { return self.input.clone() };
        let reads = Nodes::of(ast).exprs.into_iter();
        let reads = reads.filter(|expr| matches!(callee(expr), Some("getInt" | "getString")));
        let mut seen: FxHashMap<Span, usize> = reads.map(|expr| (expr.span, 0)).collect();
        let mut input = Vec::new();
        let mut after_number = false;
        for (span, value) in trace {
            let Some(times) = seen.get_mut(span) else { continue };
            *times += 1;
            let is_inside = |outer: Span| outer.start <= span.start && span.end <= outer.end;
            if repetition.is_some_and(|(outer, kept)| is_inside(outer) && *times != kept + 1) {
                continue;
            }
            match value {
                Value::Number(number) => input.extend(format!("{}\n", *number as i32).bytes()),
                Value::Line(line) => {
                    // A line that follows a number is the rest of that number's line.
                    input.truncate(input.len() - usize::from(after_number));
                    input.extend(line.iter().chain(b"\n"));
                }
            }
            after_number = matches!(value, Value::Number(_));
        }
        input
    }
}

/// Drops what is never read, and brings each number of the input nearer to zero.
pub(super) fn simpler_input(specimen: &Specimen) -> Vec<Candidate<'_>> {
    const MOST_LINES: usize = 64;
    let lines: Vec<&[u8]> = specimen.input.split_inclusive(|&byte| byte == b'\n').collect();
    let mut candidates = vec![Candidate::new(|_| {}), Candidate::Input(Vec::new())];
    for position in 0..lines.len().min(MOST_LINES) {
        for simple in ["0\n", "1\n", "-1\n"] {
            let mut changed = lines.clone();
            changed[position] = simple.as_bytes();
            candidates.push(Candidate::Input(changed.concat()));
        }
    }
    candidates
}
