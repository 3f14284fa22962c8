//! Steps that replace one expression.

use super::facts::Scalar;
use super::specimen::{Candidate, Specimen};
use crate::syntax::edit::*;
use rxc::syntax::ast::*;

/// Replaces an expression by its value, by a read of its values, or by one of its parts.
pub(super) fn shrink(specimen: &Specimen) -> Vec<Candidate<'_>> {
    let facts = &specimen.facts;
    let mut candidates = Vec::new();
    for expr in Nodes::of(&specimen.ast).exprs {
        let span = expr.span;
        for value in [facts.constant(span), facts.read(span)].into_iter().flatten() {
            candidates.push(Candidate::replacing(span, move || value.clone()));
        }
        let children = Children::of(expr);
        for block in children.blocks {
            candidates.push(Candidate::replacing(span, || block_value(block.clone())));
        }
        let grandchildren = children.exprs.iter().flat_map(|&child| Children::of(child).exprs);
        for part in children.exprs.iter().copied().chain(grandchildren) {
            match (facts.types.get(&span), facts.types.get(&part.span)) {
                (whole, of_part) if whole == of_part => {
                    candidates.push(Candidate::replacing(span, || part.clone()));
                }
                (Some(&Scalar::Int(to)), Some(_)) => {
                    candidates.push(Candidate::replacing(span, move || cast(part.clone(), to)));
                }
                (Some(Scalar::Bool), Some(_)) => {
                    let test = || binary(BinaryOp::Ne, part.clone(), number(0));
                    candidates.push(Candidate::replacing(span, test));
                }
                _ => {}
            }
        }
        if let ExprKind::If(arms, _) = &expr.kind {
            candidates.extend((0..=arms.len()).map(|arm| without_arm(span, arm)));
        }
    }
    candidates
}

/// The arm after the last is the `else`.
fn without_arm<'s>(span: Span, arm: usize) -> Candidate<'s> {
    Candidate::new(move |ast| {
        edit_expr(ast, span, |expr| match &mut expr.kind {
            ExprKind::If(arms, otherwise) if arm == arms.len() => *otherwise = None,
            ExprKind::If(arms, _) if arms.len() > 1 => drop(arms.remove(arm)),
            _ => {}
        });
    })
}

/// Replaces a form by a plainer one of the same size, so that what remains matters.
pub(super) fn normalize(specimen: &Specimen) -> Vec<Candidate<'_>> {
    let nodes = Nodes::of(&specimen.ast);
    let mut candidates = vec![Candidate::new(without_i32_suffixes)];
    for expr in nodes.exprs {
        for kind in plainer_forms(expr) {
            let form = Expr { kind, span: expr.span };
            candidates.push(Candidate::replacing(expr.span, move || form.clone()));
        }
    }
    for stmt in nodes.stmts {
        let Some(name) = declared(stmt) else { continue };
        candidates.push(Candidate::new(move |ast| {
            splice(ast, stmt.span, |mut stmt| {
                if let StmtKind::Let(binding) = &mut stmt.kind {
                    let name = Ident::new(name);
                    binding.pattern =
                        Pattern::Binding { by_reference: false, mutable: false, name };
                }
                vec![stmt]
            });
        }));
    }
    candidates
}

fn without_i32_suffixes(ast: &mut Ast) {
    edit(ast, |node| {
        if let Node::Expr(Expr { kind: ExprKind::Literal(Literal::Int(_, suffix)), .. }) = node {
            suffix.take_if(|int| *int == IntType::I32);
        }
    });
}

fn plainer_forms(expr: &Expr) -> Vec<ExprKind> {
    use ExprKind::{Assign, Binary, Call};
    match &expr.kind {
        &ExprKind::Literal(Literal::Int(value, suffix)) => {
            let values = [0, 1, 2].into_iter().map(|small| Literal::Int(small, suffix));
            values.chain([Literal::Int(value, None)]).map(ExprKind::Literal).collect()
        }
        ExprKind::Literal(Literal::Str(_)) => {
            ["", "a"].map(|text| ExprKind::Literal(Literal::Str(text.into()))).into()
        }
        ExprKind::Unary(_, operand) => vec![operand.kind.clone()],
        Binary(op, left, right) => {
            let plain = if op.is_comparison() { BinaryOp::Ne } else { BinaryOp::Add };
            vec![Binary(plain, left.clone(), right.clone())]
        }
        Assign(Some(op), place, value) => {
            let spelled_out = binary(*op, (**place).clone(), (**value).clone());
            vec![
                Assign(None, place.clone(), value.clone()),
                Assign(None, place.clone(), Box::new(spelled_out)),
                Assign(Some(BinaryOp::Add), place.clone(), value.clone()),
            ]
        }
        Call(_, args) if callee(expr) == Some("printInt") => {
            vec![call("printlnInt", args.clone()).kind]
        }
        _ => Vec::new(),
    }
}
