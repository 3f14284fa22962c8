//! From elaborated terms to a rule: settles the types, merges equal terms, and checks that each
//! kind of term stands only where it has a meaning.

use super::elaborate::{Draft, Elaborator};
use super::error::Checked;
use super::names::scalar_type;
use super::parser::{Definition, Qualifier, RuleSyntax};
use super::pattern::{MAX_STEPS, Pattern};
use super::rule::{Kind, Needs, Rule};
use super::term::{Head, Term, TermId};
use super::typing::{Class, MAX_FREE, Types, Widths};
use crate::ir::Op;
use crate::source::Span;
use crate::target::{Capability, Xlen};
use index_vec::IndexVec;
use smallvec::SmallVec;
use std::sync::Arc;

/// The roots of a rule among its drafts.
struct Sides {
    kind: Kind,
    left: usize,
    right: usize,
    guard: Option<usize>,
    /// The drafts of the left side come first, and are this many.
    on_left: usize,
    variables: usize,
}

pub(super) fn assemble<'a>(
    syntax: &RuleSyntax<'a>,
    definitions: &[Definition<'a>],
    file: &Arc<str>,
    text: &str,
) -> Checked<Rule> {
    let (listed, needs) = qualifiers(&syntax.qualifiers)?;
    let mut elaborator = Elaborator::new(definitions);
    let sides = elaborate(syntax, &mut elaborator)?;
    let (widths, classes) = settle_types(&mut elaborator, &sides, listed, syntax.heading)?;
    let (terms, merged) = merge(&elaborator.drafts, &classes);
    let left = merged[sides.left];
    let pattern = Pattern::compile(&terms, left).ok_or_else(|| {
        let message = format!("a left side has at most {MAX_STEPS} terms");
        syntax.left.span.mistake(message, "split the rule into smaller ones")
    })?;
    let mut guards = SmallVec::new();
    sides.guard.into_iter().for_each(|guard| conjuncts(&terms, merged[guard], &mut guards));
    let mut rule = Rule {
        name: syntax.name.text.to_owned(),
        file: file.clone(),
        line: syntax.name.line,
        kind: sides.kind,
        text: text[syntax.span.range()].to_owned(),
        names: elaborator.bound[..sides.variables].iter().map(|it| it.0.to_owned()).collect(),
        terms,
        left,
        right: merged[sides.right],
        guards,
        qualifiers: syntax.heading.to(syntax.name.span).range().len()..syntax.heading.range().len(),
        widths,
        needs,
        pattern,
        users: false,
    };
    let checker = Placement { drafts: &elaborator.drafts, merged: &merged, sides: &sides };
    checker.check(&mut rule)?;
    Ok(rule)
}

fn qualifiers(qualifiers: &[Qualifier]) -> Checked<(Types, Needs)> {
    let (mut types, mut needs) = (Types::NONE, Needs::default());
    for &Qualifier { negated, token } in qualifiers {
        let capability = Capability::ALL.into_iter().find(|it| it.name() == token.text);
        match (capability, scalar_type(token.text), token.text) {
            (Some(capability), ..) => needs.capabilities.push((capability, !negated)),
            (_, Some(ty), _) if !negated => types = types | Types::only(ty),
            (_, _, "word") if !negated => needs.word = true,
            (_, _, "any") if !negated => types = Types::ANY,
            (_, _, "rv32") if !negated && needs.xlen.is_none() => needs.xlen = Some(Xlen::X32),
            (_, _, "rv64") if !negated && needs.xlen.is_none() => needs.xlen = Some(Xlen::X64),
            _ => {
                let hint = "`for` lists types (bool, i32, i64, any, word), one of rv32 and rv64, \
                            and capabilities (m, zba, zbb, zicond), with `!` before absent ones";
                return Err(token
                    .span
                    .mistake(format!("`{}` cannot stand here", token.text), hint));
            }
        }
    }
    Ok((types, needs))
}

fn elaborate<'a>(syntax: &RuleSyntax<'a>, elaborator: &mut Elaborator<'_, 'a>) -> Checked<Sides> {
    let (kind, pattern) = syntax.left.as_left_side(syntax.kind);
    let left = elaborator.term(pattern)?;
    elaborator.require(
        (left, pattern.span),
        if kind == Kind::Branch { Types::BOOL } else { Types::ANY },
    )?;
    let (on_left, variables) = (elaborator.drafts.len(), elaborator.bound.len());
    elaborator.on_left = false;
    for (name, expr) in &syntax.bindings {
        let reserved = ["MIN", "MAX", "WIDTH", "true", "false"].contains(&name.text);
        if reserved || elaborator.bound.iter().any(|(bound, _)| *bound == name.text) {
            let message = format!("`{}` has a meaning already", name.text);
            return Err(name.span.mistake(message, "choose another name"));
        }
        let term = elaborator.term(expr)?;
        elaborator.bound.push((name.text, term));
    }
    let right = elaborator.term(&syntax.right)?;
    if syntax.kind != Kind::Select {
        elaborator.agree(left, (right, syntax.right.span))?;
    }
    let mut guard = None;
    if let Some(expr) = &syntax.guard {
        let term = *guard.insert(elaborator.term(expr)?);
        elaborator.require((term, expr.span), Types::BOOL)?;
    }
    Ok(Sides { kind, left, right, guard, on_left, variables })
}

/// The free classes, and the class of each draft.
fn settle_types(
    elaborator: &mut Elaborator,
    sides: &Sides,
    listed: Types,
    heading: Span,
) -> Checked<(Widths, Vec<Class>)> {
    let Elaborator { drafts, unifier, .. } = elaborator;
    let mut is_listed = listed == Types::NONE;
    let mut first_integer = None;
    for draft in std::iter::once(sides.left).chain(0..sides.on_left) {
        is_listed |= unifier.restrict(draft, listed);
        if unifier.types(draft) & listed == Types::NONE {
            unifier.restrict(draft, Types::INT);
        }
        if unifier.types(draft) & Types::BOOL == Types::NONE {
            first_integer.get_or_insert(draft);
        }
    }
    if !is_listed {
        let message = "nothing on the left side can have a type that `for` lists";
        return Err(heading.mistake(message, "list a type that the operators take"));
    }
    let mut widths = Widths::default();
    let mut classes = Vec::with_capacity(drafts.len());
    for (index, draft) in drafts.iter().enumerate() {
        if unifier.root(index) >= sides.on_left && unifier.types(index).class().is_none() {
            match first_integer {
                Some(integer) => unifier.unify(integer, index),
                None => unifier.restrict(index, Types::I32),
            };
        }
        let (root, types) = (unifier.root(index), unifier.types(index));
        let class = classes.get(root).copied().or(types.class()).or_else(|| widths.add(types));
        classes.push(class.ok_or_else(|| {
            let message = format!("a rule has at most {MAX_FREE} independent types");
            draft.span.mistake(message, "fix them with `for i32` or `for i64`")
        })?);
        if draft.is_wide && types == Types::I32 {
            let hint = "the term is an `i32` here; `i64(..)` asks for the wider type";
            return Err(draft.span.mistake("this number does not fit in 32 bits", hint));
        }
    }
    Ok((widths, classes))
}

/// The distinct terms, and the one that each draft became.
fn merge(drafts: &[Draft], classes: &[Class]) -> (IndexVec<TermId, Term>, Vec<TermId>) {
    let mut terms: IndexVec<TermId, Term> = IndexVec::with_capacity(drafts.len());
    let mut merged: Vec<TermId> = Vec::with_capacity(drafts.len());
    for (draft, &class) in drafts.iter().zip(classes) {
        let Draft { head, is_constant, mirrored, ascribed, .. } = *draft;
        let args = draft.args.map(|arg| merged.get(arg).copied().unwrap_or(TermId::new(0)));
        let known = terms.position(|it| it.args == args && it.class == class && it.head == head);
        let term = Term { head, class, is_constant, args, mirrored, ascribed };
        let id = known.unwrap_or_else(|| terms.push(term));
        terms[id].ascribed |= ascribed;
        merged.push(id);
    }
    (terms, merged)
}

fn conjuncts(terms: &IndexVec<TermId, Term>, guard: TermId, found: &mut SmallVec<[TermId; 4]>) {
    match terms[guard].head {
        Head::Op(Op::And) => terms[guard].args().iter().for_each(|&it| conjuncts(terms, it, found)),
        _ => found.push(guard),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Left,
    Right,
    Guard,
}

/// Checks where each term stands, and notes what the right side needs of the target.
struct Placement<'a> {
    drafts: &'a [Draft],
    merged: &'a [TermId],
    sides: &'a Sides,
}

impl Placement<'_> {
    fn check(&self, rule: &mut Rule) -> Checked<()> {
        let right = &self.drafts[self.sides.right];
        if rule.kind == Kind::Branch && !matches!(right.head, Head::Branch(_)) {
            return Err(right.span.mistake("expected a branch", "such as `rv.bne(c, 0)`"));
        }
        self.visit(rule, self.sides.left, Place::Left)?;
        self.visit(rule, self.sides.right, Place::Right)?;
        self.sides.guard.map_or(Ok(()), |guard| self.visit(rule, guard, Place::Guard))
    }

    fn visit(&self, rule: &mut Rule, index: usize, place: Place) -> Checked<()> {
        let draft = &self.drafts[index];
        if let Some(hint) = self.objection(rule, index, place) {
            return Err(draft.span.mistake("this term cannot stand here", hint));
        }
        let needs_rv64 = match draft.head {
            Head::Machine(opcode) => {
                rule.needs.capabilities.extend(opcode.capability().map(|it| (it, true)));
                opcode.is_rv64_only()
            }
            _ => {
                place == Place::Right
                    && !draft.is_constant
                    && rule[self.merged[index]].class == Class::I64
            }
        };
        if needs_rv64 && rule.needs.xlen.replace(Xlen::X64) == Some(Xlen::X32) {
            return Err(draft.span.mistake("RV32 lacks this", "take `rv32` out of the `for` list"));
        }
        draft.args[..draft.head.arity()].iter().try_for_each(|&arg| self.visit(rule, arg, place))
    }

    fn objection(&self, rule: &Rule, index: usize, place: Place) -> Option<&'static str> {
        let draft = &self.drafts[index];
        let is_emitted = place == Place::Right && rule.is_selection();
        match draft.head {
            Head::Helper(_) if place == Place::Left => Some("a left side cannot call a helper"),
            Head::Once if place != Place::Guard => Some("`once` belongs in the guard"),
            Head::Once if rule.pattern.slot(self.merged[draft.args[0]]).is_none() => {
                Some("`once` takes a term of the left side")
            }
            Head::Machine(_) if !is_emitted => {
                Some("instructions belong on the right side of an `emit` rule")
            }
            Head::Branch(_) if rule.kind != Kind::Branch || index != self.sides.right => {
                Some("a branch is the whole right side of `emit NAME: branch(CONDITION) => ..`")
            }
            Head::Op(_) if is_emitted && !draft.is_constant => {
                Some("here operators compute only constants; an instruction reads `rv.add(x, y)`")
            }
            _ => None,
        }
    }
}
