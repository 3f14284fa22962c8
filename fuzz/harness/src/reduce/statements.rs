//! Steps that delete, unwrap and replace statements.

use super::facts::{Facts, Scalar};
use super::specimen::{Candidate, Specimen};
use crate::syntax::edit::*;
use rustc_hash::FxHashSet;
use rxc::syntax::ast::*;
use rxc::syntax::walk::{Visitor, VisitorMut, mutable};
use std::collections::BTreeSet;

/// A statement, or the tail of a block.
#[derive(Clone, Copy)]
struct Line<'a> {
    span: Span,
    expr: Option<&'a Expr>,
    is_tail: bool,
}

/// From the last to the first, since later lines depend on earlier ones.
fn lines(ast: &Ast) -> Vec<Line<'_>> {
    let nodes = Nodes::of(ast);
    let stmts = nodes.stmts.iter().map(|&stmt| {
        let expr = match &stmt.kind {
            StmtKind::Let(binding) => binding.value.as_ref(),
            StmtKind::Expr(expr, _) => Some(expr),
            StmtKind::Item(_) => None,
        };
        Line { span: stmt.span, expr, is_tail: false }
    });
    let tails = nodes.blocks.iter().filter_map(|&block| block.tail.as_deref());
    let tails = tails.map(|tail| Line { span: tail.span, expr: Some(tail), is_tail: true });
    let mut lines: Vec<Line> = stmts.chain(tails).collect();
    lines.sort_by_key(|line| std::cmp::Reverse(line.span.start));
    lines
}

/// The lines that a valid program may lose: neither `exit` nor the value of a block.
fn deletable(specimen: &Specimen) -> Vec<Span> {
    let may_go = |line: &Line| {
        let is_effect = |expr: &Expr| {
            let is_action = matches!(expr.kind, ExprKind::Assign(..)) || is_builtin_call(expr);
            (expr.is_block_like() || is_action) && !specimen.facts.types.contains_key(&expr.span)
        };
        line.expr.and_then(callee) != Some("exit")
            && (!line.is_tail || line.expr.is_some_and(is_effect))
    };
    lines(&specimen.ast).iter().filter(|line| may_go(line)).map(|line| line.span).collect()
}

pub(super) fn count(specimen: &Specimen) -> usize {
    deletable(specimen).len()
}

pub(super) fn unexecuted(specimen: &Specimen) -> Vec<Candidate<'_>> {
    let stmts = Nodes::of(&specimen.ast).stmts.into_iter();
    let stmts = stmts.filter(|stmt| !matches!(stmt.kind, StmtKind::Item(_)));
    let spans = stmts.map(|stmt| stmt.span).filter(|&span| specimen.facts.never_starts(span));
    vec![deleting(specimen, spans.collect())]
}

/// Deletes each `run` of neighbouring statements.
pub(super) fn delete(specimen: &Specimen, run: usize) -> Vec<Candidate<'_>> {
    let spans = deletable(specimen);
    spans.chunks(run).map(|spans| deleting(specimen, spans.iter().copied().collect())).collect()
}

fn deleting(specimen: &Specimen, doomed: FxHashSet<Span>) -> Candidate<'_> {
    Candidate::new(move |ast| mutable::file(&mut Purge::new(&specimen.facts, &doomed), ast))
}

/// Deletes statements and repairs what used their variables: a value becomes a read of the input
/// with the same values, and any other use takes its own statement with it.
pub(super) struct Purge<'a> {
    facts: &'a Facts,
    doomed: &'a FxHashSet<Span>,
    /// The variables in scope that no longer exist.
    pub gone: Vec<String>,
    /// The items that no longer exist.
    pub items: Vec<String>,
    is_orphan: bool,
}

impl<'a> Purge<'a> {
    pub fn new(facts: &'a Facts, doomed: &'a FxHashSet<Span>) -> Purge<'a> {
        Purge { facts, doomed, gone: Vec::new(), items: Vec::new(), is_orphan: false }
    }
}

impl VisitorMut for Purge<'_> {
    fn block(&mut self, block: &mut Block) {
        let (outer_gone, outer_orphan) = (self.gone.clone(), self.is_orphan);
        block.stmts.retain_mut(|stmt| {
            self.is_orphan = self.doomed.contains(&stmt.span);
            if !self.is_orphan {
                self.stmt(stmt);
            }
            if let Some(name) = declared(stmt) {
                self.gone.retain(|gone| gone != name);
                self.gone.extend(self.is_orphan.then(|| name.to_owned()));
            }
            !self.is_orphan
        });
        self.is_orphan = outer_orphan;
        block.tail.take_if(|tail| self.doomed.contains(&tail.span));
        block.tail.iter_mut().for_each(|tail| self.expr(tail));
        self.gone = outer_gone;
    }

    fn ty(&mut self, ty: &mut Type) {
        self.is_orphan |=
            matches!(&ty.kind, TypeKind::Named(name) if self.items.contains(&name.text));
        mutable::ty(self, ty);
    }

    fn expr(&mut self, expr: &mut Expr) {
        let outer_orphan = std::mem::take(&mut self.is_orphan);
        self.is_orphan = plain_name(expr).is_some_and(|name| self.gone.iter().any(|it| it == name));
        self.is_orphan |= names_in(expr).any(|name| self.items.contains(&name.text));
        mutable::expr(self, expr);
        if self.is_orphan
            && let Some(value) =
                self.facts.read(expr.span).or_else(|| self.facts.constant(expr.span))
        {
            (*expr, self.is_orphan) = (value, false);
        }
        self.is_orphan |= outer_orphan;
    }
}

/// Takes the statements out of a block: in place of the line that holds it, or in front of it.
pub(super) fn unwrap(specimen: &Specimen) -> Vec<Candidate<'_>> {
    let mut candidates = Vec::new();
    for line in lines(&specimen.ast).into_iter().rev() {
        let Some(expr) = line.expr else { continue };
        let is_loop = matches!(expr.kind, ExprKind::While(..) | ExprKind::Loop(_));
        for block in Children::down_to_blocks(expr).blocks {
            let repetitions =
                if is_loop { telling_repetitions(specimen, block) } else { Vec::new() };
            for repetition in repetitions.into_iter().map(Some).chain((!is_loop).then_some(None)) {
                let change = move |ast: &mut Ast| {
                    let carried =
                        if is_loop { carried(&specimen.facts, block) } else { Vec::new() };
                    splice(ast, line.span, |_| {
                        [carried.clone(), contents(block, is_loop)].concat()
                    });
                };
                let repetition = repetition.map(|number| (line.span, number));
                candidates.push(Candidate::Edit { change: Box::new(change), repetition });
            }
            if !is_loop {
                candidates.push(Candidate::new(move |ast| hoist(ast, line.span, block)));
            }
        }
    }
    candidates
}

/// The first turns of a loop and the last.
fn telling_repetitions(specimen: &Specimen, body: &Block) -> Vec<usize> {
    const FIRST: usize = 7;
    let exprs = Nodes::gather(|nodes| nodes.block(body)).exprs.into_iter();
    let turns = exprs.map(|expr| specimen.facts.values(expr.span).len()).max().unwrap_or(0);
    (0..turns.max(1)).filter(|&turn| turn < FIRST || turn + 1 == turns).collect()
}

/// For each scalar that a loop carries from turn to turn, a `let` that reads its value.
fn carried(facts: &Facts, body: &Block) -> Vec<Stmt> {
    let nodes = Nodes::gather(|nodes| nodes.block(body));
    let assigned = nodes.exprs.iter().filter_map(|expr| match &expr.kind {
        ExprKind::Assign(_, place, _) => plain_name(place),
        _ => None,
    });
    let is_outer = |name: &&str| nodes.stmts.iter().all(|stmt| declared(stmt) != Some(name));
    let binding = |name: &str| {
        let uses = nodes.exprs.iter().filter(|expr| plain_name(expr) == Some(name));
        let span = uses.map(|expr| expr.span).find(|span| facts.types.contains_key(span))?;
        let pattern =
            Pattern::Binding { by_reference: false, mutable: true, name: Ident::new(name) };
        let (ty, value) = (named_type(facts.types[&span].name()), facts.read(span)?);
        let kind = StmtKind::Let(Box::new(Let { pattern, ty: Some(ty), value: Some(value) }));
        Some(Stmt { kind, span: Span::default() })
    };
    assigned.filter(is_outer).collect::<BTreeSet<&str>>().into_iter().filter_map(binding).collect()
}

fn contents(block: &Block, is_loop: bool) -> Vec<Stmt> {
    let mut block = block.clone();
    block.stmts.extend(block.tail.take().map(|tail| statement(*tail)));
    let has_loop = |expr: &&Expr| matches!(expr.kind, ExprKind::While(..) | ExprKind::Loop(_));
    if is_loop && !Nodes::gather(|nodes| nodes.block(&block)).exprs.iter().any(has_loop) {
        let mut disarm = Editor(|node: Node| match node {
            Node::Expr(jump) if matches!(jump.kind, ExprKind::Break(_) | ExprKind::Continue) => {
                jump.kind = ExprKind::Unit;
            }
            _ => {}
        });
        disarm.block(&mut block);
    }
    block.stmts
}

fn hoist(ast: &mut Ast, line: Span, block: &Block) {
    splice(ast, line, |mut stmt| {
        let mut empty = Editor(|node: Node| match node {
            Node::Block(inner) if inner.span == block.span => inner.stmts.clear(),
            Node::Expr(expr) => {
                if let ExprKind::Block(inner) = &mut expr.kind
                    && inner.span == block.span
                {
                    *expr = block_value(std::mem::take(inner));
                }
            }
            _ => {}
        });
        empty.stmt(&mut stmt);
        block.stmts.iter().cloned().chain([stmt]).collect()
    });
}

/// Prints a part of a line in its place, which cuts the path from a wrong value to the output.
pub(super) fn reveal(specimen: &Specimen) -> Vec<Candidate<'_>> {
    let mut candidates = Vec::new();
    for line in lines(&specimen.ast).into_iter().rev() {
        let Some(expr) = line.expr else { continue };
        for part in Children::down_to_blocks(expr).exprs {
            let Some(&scalar) = specimen.facts.types.get(&part.span) else { continue };
            if matches!(part.kind, ExprKind::Literal(_)) || is_builtin_call(part) {
                continue;
            }
            let is_wide = |&value: &i64| value >> 32 != 0 && value >> 31 != -1;
            let has_high_half = specimen.facts.values(part.span).iter().any(is_wide);
            for is_high in [false].into_iter().chain(has_high_half.then_some(true)) {
                let change = move |ast: &mut Ast| {
                    print_instead(ast, specimen, line, printed(part, scalar, is_high))
                };
                candidates.push(Candidate::new(change));
            }
        }
    }
    candidates
}

fn printed(part: &Expr, scalar: Scalar, is_high: bool) -> Stmt {
    let value =
        if is_high { binary(BinaryOp::Shr, part.clone(), number(32)) } else { part.clone() };
    let value = if scalar == Scalar::Int(IntType::I32) { value } else { cast(value, IntType::I32) };
    statement(call("printlnInt", vec![value]))
}

fn print_instead(ast: &mut Ast, specimen: &Specimen, line: Line, print: Stmt) {
    let is_exit = line.expr.and_then(callee) == Some("exit");
    let stand_in = specimen.facts.constant(line.span).filter(|_| line.is_tail);
    splice(ast, line.span, |old| {
        let rest = match &stand_in {
            _ if is_exit => statement(call("exit", vec![number(0)])),
            Some(value) => Stmt { span: line.span, ..statement(value.clone()) },
            None => old,
        };
        vec![print.clone(), rest]
    });
    if !is_exit && stand_in.is_none() {
        let doomed = FxHashSet::from_iter([line.span]);
        mutable::file(&mut Purge::new(&specimen.facts, &doomed), ast);
    }
}

/// Puts the value of a `let` where its variable is used.
pub(super) fn substitute(specimen: &Specimen) -> Vec<Candidate<'_>> {
    let mut candidates = Vec::new();
    for stmt in Nodes::of(&specimen.ast).stmts.into_iter().rev() {
        let (StmtKind::Let(binding), Some(name)) = (&stmt.kind, declared(stmt)) else { continue };
        let Some(value) = &binding.value else { continue };
        candidates.push(Candidate::new(move |ast| {
            edit(ast, |node| {
                let Node::Block(block) = node else { return };
                let Some(position) = block.stmts.iter().position(|it| it.span == stmt.span) else {
                    return;
                };
                let mut replace = Editor(|node: Node| match node {
                    Node::Expr(used) if plain_name(used) == Some(name) => *used = value.clone(),
                    _ => {}
                });
                block.stmts.remove(position);
                block.stmts[position..].iter_mut().for_each(|later| replace.stmt(later));
                block.tail.iter_mut().for_each(|tail| replace.expr(tail));
            });
        }));
    }
    candidates
}
