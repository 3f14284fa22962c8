//! Cutting the forms of known bugs out of a program, and as little else as can be.

use super::forms::{Forms, Pattern, SUFFIX, encloses};
use super::items::{name_of, retain_items};
use super::specimen::{Candidate, Specimen};
use super::statements::Purge;
use crate::engines::catch_panic;
use crate::syntax::edit::{Node, Nodes, callee, edit};
use crate::trial::{Expect, Trial};
use rustc_hash::{FxHashMap, FxHashSet};
use rxc::syntax::ast::{Ast, Expr, ExprKind, Item, Literal, Span, StmtKind};
use rxc::syntax::walk::mutable;

/// A cut can bring a form of its own, such as a cast.
const ROUNDS: usize = 5;
/// The most programs that a round checks for validity.
const ATTEMPTS: u32 = 120;

#[derive(Clone)]
enum Cut<'a> {
    /// By the same values, so that the rest of the program does as before.
    Replace(Span, Expr),
    Delete(Span),
    /// An item, and all that uses it.
    Drop(&'a str),
}

pub(crate) struct Excised {
    pub trial: Trial,
    pub forms: Forms,
    /// The patterns that it has lost.
    pub lost: Vec<Pattern>,
}

/// A valid program like the trial's that has none of `patterns`.
pub(crate) fn excise(trial: &Trial, patterns: &[Pattern]) -> Option<Excised> {
    let (mut trial, mut lost) = (trial.clone(), Vec::new());
    for _ in 0..=ROUNDS {
        let specimen = Specimen::of(&trial)?;
        let forms = Forms::of_specimen(&specimen, &trial)?;
        let present = patterns.iter().filter(|pattern| pattern.is_within(&forms));
        lost.extend(present.clone().cloned());
        // Each pattern loses its rarest form.
        let doomed: Vec<&str> = present
            .filter_map(|it| it.forms().min_by_key(|form| forms.spans(form).len()))
            .collect();
        if doomed.is_empty() {
            return (lost.is_empty() || specimen.facts.trace.is_some()).then_some(Excised {
                trial,
                forms,
                lost,
            });
        }
        let nodes = Nodes::of(&specimen.ast);
        let sites =
            doomed.iter().flat_map(|&form| forms.spans(form).iter().map(move |&span| (form, span)));
        let choices: Vec<Vec<Cut>> = sites
            .map(|(form, span)| cuts(&specimen, &nodes, form, span))
            .filter(|it| !it.is_empty())
            .collect();
        let mut surgeon =
            Surgeon { specimen: &specimen, trial: &trial, made: Vec::new(), attempts: 0 };
        surgeon.make(&choices);
        let (source, input) = surgeon.result();
        if source == trial.source {
            return None;
        }
        trial = Trial { source, input, expect: Expect::Unknown, ..trial };
    }
    None
}

/// The ways to be rid of what stands at `span`, the least first.
fn cuts<'a>(specimen: &Specimen, nodes: &Nodes<'a>, form: &str, span: Span) -> Vec<Cut<'a>> {
    let (facts, mut cuts) = (&specimen.facts, Vec::new());
    if span == Span::default() {
        return Vec::new();
    }
    for expr in nodes.exprs.iter().filter(|it| encloses(it.span, span)) {
        let constant = match expr.kind {
            ExprKind::Literal(Literal::Int(value, _)) if form.starts_with(SUFFIX) => {
                cuts.push((
                    expr.span,
                    Cut::Replace(
                        expr.span,
                        Expr::new(ExprKind::Literal(Literal::Int(value, None))),
                    ),
                ));
                None
            }
            ExprKind::Literal(_) | ExprKind::Unary(..) if expr.span == span => None,
            _ => facts.constant(expr.span),
        };
        // A read would bring back a form that is about the value.
        let read = facts
            .read(expr.span)
            .filter(|_| !form.starts_with("large ") && callee(expr) != Some("getInt"));
        let value = read.or(constant.filter(|_| !form.starts_with("large u") || expr.span != span));
        cuts.extend(value.map(|value| (expr.span, Cut::Replace(expr.span, value))));
    }
    let stmts =
        nodes.stmts.iter().filter(|it| !matches!(it.kind, StmtKind::Item(_))).map(|it| it.span);
    let lines = stmts.chain(nodes.blocks.iter().flat_map(|it| &it.tail).map(|it| it.span));
    cuts.extend(lines.filter(|&it| encloses(it, span)).map(|it| (it, Cut::Delete(it))));
    cuts.sort_by_key(|(span, _)| span.end - span.start);
    let is_nested_here = |item: &Item| {
        nodes.stmts.iter().any(|it| {
            it.span == span && matches!(&it.kind, StmtKind::Item(it) if std::ptr::eq(&**it, item))
        })
    };
    let holds =
        |item: &&&Item| is_nested_here(item) || extent(item).is_some_and(|it| encloses(it, span));
    let items = nodes
        .items
        .iter()
        .rev()
        .filter(holds)
        .map(|&item| name_of(item))
        .filter(|&name| name != "main");
    cuts.into_iter().map(|it| it.1).chain(items.map(Cut::Drop)).collect()
}

/// From its name to its last part.
fn extent(item: &Item) -> Option<Span> {
    let nodes = Nodes::gather(|nodes| rxc::syntax::walk::Visitor::item(nodes, item));
    let name = match item {
        Item::Function(it) => it.name.span,
        Item::Const(it) => it.name.span,
        Item::Struct(it) => it.name.span,
        Item::Enum(it) => it.name.span,
        Item::Trait(it) => it.name.span,
        Item::Impl(it) => it.target.span,
    };
    let spans = nodes
        .types
        .iter()
        .map(|it| it.span)
        .chain(nodes.exprs.iter().map(|it| it.span))
        .chain(nodes.blocks.iter().map(|it| it.span));
    Some(Span { end: spans.chain([name]).map(|it| it.end).max()?, ..name })
}

struct Surgeon<'a> {
    specimen: &'a Specimen,
    trial: &'a Trial,
    made: Vec<Cut<'a>>,
    attempts: u32,
}

impl<'a> Surgeon<'a> {
    /// Makes the first cut of each list that leaves the program valid.
    fn make(&mut self, choices: &[Vec<Cut<'a>>]) {
        match choices {
            [one] => drop(one.iter().any(|cut| self.attempt([cut]))),
            _ if self.attempt(choices.iter().map(|it| &it[0])) || self.attempts >= ATTEMPTS => {}
            _ => choices.chunks(choices.len().div_ceil(2).max(1)).for_each(|half| self.make(half)),
        }
    }

    fn attempt<'c>(&mut self, cuts: impl IntoIterator<Item = &'c Cut<'a>>) -> bool
    where
        'a: 'c,
    {
        let kept = self.made.len();
        self.made.extend(cuts.into_iter().cloned());
        self.attempts += 1;
        let is_valid = |(source, _): (String, _)| {
            let ast = rxc::syntax::parse_as(&source, self.trial.edition);
            ast.is_ok_and(|ast| {
                catch_panic(|| rxc::sema::check_portable(&ast, self.trial.target.xlen).is_ok())
                    == Ok(true)
            })
        };
        let succeeded = self.attempts <= ATTEMPTS && is_valid(self.result());
        self.made.truncate(if succeeded { usize::MAX } else { kept });
        succeeded
    }

    fn result(&self) -> (String, Vec<u8>) {
        let (ast, input) = self.specimen.apply(&Candidate::new(|ast| self.operate(ast)));
        (rxc::syntax::print(&ast), input)
    }

    fn operate(&self, ast: &mut Ast) {
        let (mut replaced, mut deleted, mut dropped) =
            (FxHashMap::default(), FxHashSet::default(), Vec::new());
        for cut in &self.made {
            match cut {
                Cut::Replace(span, value) => drop(replaced.insert(*span, value)),
                Cut::Delete(span) => drop(deleted.insert(*span)),
                Cut::Drop(name) => dropped.push((*name).to_owned()),
            }
        }
        // An item goes with each other whose signature or value mentions it.
        loop {
            retain_items(ast, |item| {
                let is_its_impl = matches!(item, Item::Impl(it) if it.of_trait.iter().any(|it| dropped.contains(&it.text)));
                !is_its_impl && !dropped.iter().any(|name| name == name_of(item))
            });
            let users = Nodes::of(ast).items.into_iter().filter(|item| {
                outline(item).iter().any(|it| dropped.iter().any(|name| name == it))
            });
            let users: Vec<String> = users.map(|item| name_of(item).to_owned()).collect();
            if users.is_empty() {
                break;
            }
            dropped.extend(users);
        }
        let mut purge = Purge::new(&self.specimen.facts, &deleted);
        purge.items = dropped;
        mutable::file(&mut purge, ast);
        edit(ast, |node| {
            if let Node::Expr(expr) = node
                && let Some(&value) = replaced.get(&expr.span)
            {
                *expr = value.clone();
            }
        });
    }
}

/// The names that an item mentions outside of any body.
fn outline(item: &Item) -> Vec<&str> {
    use rxc::syntax::walk::Visitor;
    let nodes = Nodes::gather(|nodes| match item {
        Item::Function(it) => {
            it.params.iter().map(|it| &it.ty).chain(&it.result).for_each(|ty| nodes.ty(ty))
        }
        Item::Const(_) | Item::Struct(_) => nodes.item(item),
        _ => {}
    });
    nodes.mentions()
}
