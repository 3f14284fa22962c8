//! What an edit must know of a source text: its expressions with their types, and where they could
//! stand too.

use crate::choices::Choices;
use rxc::source::Span;
use rxc::tree::visit::{self, VisitorMut};
use rxc::tree::{Expr, ExprKind, Function, Program, StmtKind, Ty};
use std::ops::Range;

/// An expression as it is written, or the name in a declaration.
#[derive(Clone)]
pub(super) struct Piece {
    /// Empty for a declaration.
    pub at: Range<usize>,
    pub text: String,
    pub ty: Ty,
    pub form: Form,
    /// Where all its variables are in scope.
    pub reach: Range<usize>,
    pub weight: u32,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Form {
    Place,
    Literal(i64),
    /// With the text between its operands.
    Operator(Range<usize>),
    Other,
}

/// A position between statements.
#[derive(Clone)]
pub(super) struct Gap {
    pub at: usize,
    /// Where each of the statements that follow in its block ends.
    pub ends: Vec<usize>,
    /// The innermost statement around it that is a loop.
    pub in_loop: Option<Range<usize>>,
    /// The result of its function, unless that is `main`.
    pub result: Option<Ty>,
    weight: u32,
}

#[derive(Default)]
pub(super) struct Survey {
    pub pieces: Vec<Piece>,
    pub gaps: Vec<Gap>,
}

impl Survey {
    pub fn of(source: &str, program: &Program) -> Survey {
        let mut survey = Survey::default();
        for (id, function) in program.functions.iter_enumerated() {
            let whole = function.body.span.range();
            let mut surveyor = Surveyor {
                source,
                function,
                survey: &mut survey,
                scopes: vec![whole.clone(); function.locals.len()],
                reach: whole.clone(),
                in_loop: None,
                result: (id != program.main).then_some(function.body.ty),
            };
            (0..function.param_count).for_each(|local| surveyor.declare(local, whole.clone()));
            surveyor.expr(&mut function.body.clone());
        }
        survey
    }

    pub fn gap(&self, choose: &mut Choices) -> Option<&Gap> {
        Some(&self.gaps[choose.weighted(self.gaps.iter().map(|it| it.weight))?])
    }

    /// An expression to change.
    pub fn piece(&self, choose: &mut Choices, is_fit: impl Fn(&Piece) -> bool) -> Option<&Piece> {
        let weight = |it: &Piece| if !it.at.is_empty() && is_fit(it) { it.weight } else { 0 };
        Some(&self.pieces[choose.weighted(self.pieces.iter().map(weight))?])
    }

    /// An expression that can be written at `at`, and more often one that stands near.
    pub fn near(
        &self,
        choose: &mut Choices,
        at: usize,
        is_fit: impl Fn(&Piece) -> bool,
    ) -> Option<&Piece> {
        let weight = |it: &Piece| match it.reach.contains(&at) && it.text.len() < 80 && is_fit(it) {
            true => 1 + (4000 / (60 + it.at.start.abs_diff(at))) as u32,
            false => 0,
        };
        Some(&self.pieces[choose.weighted(self.pieces.iter().map(weight))?])
    }
}

struct Surveyor<'a> {
    source: &'a str,
    function: &'a Function,
    survey: &'a mut Survey,
    /// Of each local.
    scopes: Vec<Range<usize>>,
    /// That of what has been visited of the current expression.
    reach: Range<usize>,
    in_loop: Option<Range<usize>>,
    result: Option<Ty>,
}

impl Surveyor<'_> {
    /// Most of `main` only reads and prints, and most that can go wrong does so in a loop.
    fn weight(&self) -> u32 {
        (if self.result.is_some() { 5 } else { 1 }) * if self.in_loop.is_some() { 2 } else { 1 }
    }

    fn declare(&mut self, local: usize, scope: Range<usize>) {
        let local_data = &self.function.locals.raw[local];
        let (at, text, ty) = (scope.start..scope.start, local_data.name.clone(), local_data.ty);
        self.survey.pieces.push(Piece {
            at,
            text,
            ty,
            form: Form::Place,
            reach: scope.clone(),
            weight: 0,
        });
        self.scopes[local] = scope;
    }

    fn block(&mut self, block: &rxc::tree::Block, span: Span) {
        let close = span.end as usize - 1;
        let last = block.tail.as_ref().map_or(close, |tail| tail.span.start as usize);
        let starts = block.stmts.iter().map(|it| it.span.start as usize).chain([last]);
        for (nth, at) in starts.enumerate().filter(|(_, at)| span.range().contains(at)) {
            let ends = block.stmts[nth..].iter().take(3).map(|it| it.span.end as usize);
            let ends = ends.filter(|&end| end > at).collect();
            let (in_loop, weight) = (self.in_loop.clone(), self.weight());
            self.survey.gaps.push(Gap { at, ends, in_loop, result: self.result, weight });
        }
        for stmt in &block.stmts {
            if let StmtKind::Let(local, _) = stmt.kind {
                self.declare(local.index(), stmt.span.end as usize..close + 1);
            }
        }
    }
}

impl VisitorMut for Surveyor<'_> {
    fn expr(&mut self, expr: &mut Expr) {
        let (at, outer_loop) = (expr.span.range(), self.in_loop.clone());
        let text = self.source.get(at.clone()).unwrap_or_default();
        let outer = std::mem::replace(&mut self.reach, self.function.body.span.range());
        let form = match &expr.kind {
            ExprKind::Local(local) => {
                self.reach = self.scopes[local.index()].clone();
                Form::Place
            }
            ExprKind::Field(..) | ExprKind::Index(..) | ExprKind::Deref(_) => Form::Place,
            &ExprKind::Literal(value) => Form::Literal(value),
            ExprKind::Binary(_, left, right) | ExprKind::Assign(_, left, right) => {
                Form::Operator(left.span.end as usize..right.span.start as usize)
            }
            ExprKind::Block(block) if text.starts_with('{') => {
                self.block(block, expr.span);
                Form::Other
            }
            ExprKind::While(..) | ExprKind::Loop(_) => {
                self.in_loop = Some(at.clone());
                Form::Other
            }
            _ => Form::Other,
        };
        visit::expr(self, expr);
        // Implicit steps share the span of what they wrap, which has the type of the text.
        if !text.is_empty() && self.survey.pieces.last().is_none_or(|inner| inner.at != at) {
            let (reach, weight) = (self.reach.clone(), self.weight());
            let text = if text.len() < 200 { text.to_owned() } else { " ".repeat(200) };
            self.survey.pieces.push(Piece { at, text, ty: expr.ty, form, reach, weight });
        }
        self.reach = self.reach.start.max(outer.start)..self.reach.end.min(outer.end);
        self.in_loop = outer_loop;
    }
}
