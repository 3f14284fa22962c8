//! Steps that change a declaration together with its uses.

use super::specimen::{Candidate, Specimen};
use super::statements::Purge;
use crate::syntax::edit::*;
use rustc_hash::FxHashSet;
use rxc::syntax::ast::*;
use rxc::syntax::walk::{Visitor, VisitorMut};
use std::collections::BTreeSet;

/// An `impl` goes by the name of its type.
pub(super) fn name_of(item: &Item) -> &str {
    match item {
        Item::Function(Function { name, .. })
        | Item::Const(Const { name, .. })
        | Item::Struct(Struct { name, .. })
        | Item::Enum(Enum { name, .. })
        | Item::Trait(Trait { name, .. })
        | Item::Impl(Impl { target: Type { kind: TypeKind::Named(name), .. }, .. }) => &name.text,
        Item::Impl(_) => "",
    }
}

pub(super) fn retain_items(ast: &mut Ast, keep: impl Fn(&Item) -> bool) {
    edit(ast, |node| match node {
        Node::Item(Item::Impl(Impl { items, .. }) | Item::Trait(Trait { items, .. })) => {
            items.retain(&keep);
        }
        Node::Block(block) => {
            block.stmts.retain(|stmt| !matches!(&stmt.kind, StmtKind::Item(item) if !keep(item)));
        }
        _ => {}
    });
    ast.items.retain(&keep);
}

/// Deletes at once every item and plain variable that nothing mentions.
pub(super) fn all_unused(_: &Specimen) -> Vec<Candidate<'_>> {
    let sweep =
        |with_variables: bool| Candidate::new(move |ast| while sweep_once(ast, with_variables) {});
    vec![sweep(true), sweep(false)]
}

fn sweep_once(ast: &mut Ast, with_variables: bool) -> bool {
    let size = |nodes: &Nodes| nodes.items.len() + nodes.stmts.len();
    let nodes = Nodes::of(ast);
    let before = size(&nodes);
    let used: FxHashSet<String> = nodes.mentions().into_iter().map(String::from).collect();
    retain_items(ast, |item| match item {
        Item::Impl(block) => !block.items.is_empty() || block.of_trait.is_some(),
        _ => name_of(item) == "main" || used.contains(name_of(item)),
    });
    let is_needed = |stmt: &Stmt| {
        let acts = |expr: &&Expr| {
            let is_call = callee(expr).is_some_and(|name| name != "getInt");
            is_call || matches!(expr.kind, ExprKind::Assign(..))
        };
        declared(stmt).is_none_or(|name| used.contains(name))
            || Nodes::gather(|nodes| nodes.stmt(stmt)).exprs.iter().any(acts)
    };
    edit(ast, |node| match node {
        Node::Block(block) if with_variables => block.stmts.retain(is_needed),
        _ => {}
    });
    size(&Nodes::of(ast)) < before
}

/// Deletes all items of one name: a type with its `impl` blocks, or a trait with its own.
pub(super) fn unused(specimen: &Specimen) -> Vec<Candidate<'_>> {
    let names: BTreeSet<&str> = Nodes::of(&specimen.ast).items.into_iter().map(name_of).collect();
    let mut candidates = Vec::new();
    for name in names.into_iter().filter(|&name| name != "main") {
        let is_its_trait = move |it: &Ident| it.text == name;
        candidates.push(Candidate::new(move |ast| {
            retain_items(ast, |item| name_of(item) != name);
            edit(ast, |node| {
                if let Node::Item(Item::Impl(block)) = node {
                    block.of_trait.take_if(|it| is_its_trait(it));
                }
            });
        }));
    }
    candidates
}

/// Replaces the calls of a function by its body, or the uses of a constant by its value.
pub(super) fn inline(specimen: &Specimen) -> Vec<Candidate<'_>> {
    let nodes = Nodes::of(&specimen.ast);
    let mut candidates = Vec::new();
    for &item in nodes.items.iter().filter(|item| name_of(item) != "main") {
        let name = name_of(item);
        let owns = |owner: &&&Item| match owner {
            Item::Impl(block) => block.items.iter().any(|it| std::ptr::eq(it, item)),
            _ => false,
        };
        let owner = nodes.items.iter().find(owns).map(|&owner| name_of(owner));
        let expand = move |expr: &Expr| match (item, &expr.kind) {
            (Item::Function(function), _) if callee(expr) == Some(name) => {
                expansion(function, owner, expr)
            }
            (Item::Const(it), ExprKind::Path(path)) if path.name.text == name => it.value.clone(),
            _ => None,
        };
        if matches!(item, Item::Function(_) | Item::Const(_)) {
            candidates.push(Candidate::new(move |ast| {
                retain_items(ast, |other| name_of(other) != name);
                edit(ast, |node| {
                    if let Node::Expr(expr) = node
                        && let Some(expanded) = expand(expr)
                    {
                        *expr = expanded;
                    }
                });
            }));
        }
    }
    candidates
}

/// A block that binds the arguments of `call` and then does what `function` does.
fn expansion(function: &Function, owner: Option<&str>, call: &Expr) -> Option<Expr> {
    const RECEIVER: &str = "this";
    let mut args: Vec<Expr> = Children::of(call).exprs.into_iter().cloned().collect();
    let is_method_call = matches!(call.kind, ExprKind::MethodCall(..));
    args.drain(..usize::from(!is_method_call));
    let mut params = function.params.clone();
    if let Some(receiver) = &function.receiver {
        let mut ty = receiver.ty.clone().unwrap_or_else(|| named_type("Self"));
        if receiver.by_reference {
            ty = Type::new(TypeKind::Reference(receiver.mutable, Box::new(ty)));
        }
        if let (TypeKind::Reference(mutable, _), true) = (&ty.kind, is_method_call) {
            args[0] = Expr::new(ExprKind::Borrow(*mutable, Box::new(args[0].clone())));
        }
        let pattern =
            Pattern::Binding { by_reference: false, mutable: true, name: Ident::new(RECEIVER) };
        params.insert(0, Param { pattern, ty });
    }
    let bindings = params.into_iter().zip(args).map(|(Param { pattern, ty }, value)| Stmt {
        kind: StmtKind::Let(Box::new(Let { pattern, ty: Some(ty), value: Some(value) })),
        span: Span::default(),
    });
    let mut body = function.body.clone()?;
    if let Some(Stmt {
        kind: StmtKind::Expr(Expr { kind: ExprKind::Return(value), .. }, _), ..
    }) = body.stmts.last().filter(|_| body.tail.is_none()).cloned()
    {
        body.stmts.pop();
        body.tail = value;
    }
    rename(&mut body, "self", RECEIVER);
    body.stmts.splice(..0, bindings);
    rename(&mut body, "Self", owner.unwrap_or("Self"));
    Some(block_value(body))
}

fn rename(block: &mut Block, old: &str, new: &str) {
    let rename = |name: &mut Ident| {
        if name.text == old {
            name.text = new.to_owned();
        }
    };
    let mut editor = Editor(|node: Node| match node {
        Node::Type(Type { kind: TypeKind::Named(name), .. }) => rename(name),
        Node::Expr(Expr { kind: ExprKind::Struct(name, _), .. }) => rename(name),
        Node::Expr(Expr { kind: ExprKind::Path(path), .. }) => {
            rename(path.qualifier.as_deref_mut().unwrap_or(&mut path.name));
        }
        _ => {}
    });
    editor.block(block);
}

/// Deletes runs of parameters with their arguments, or the result of a function.
pub(super) fn parameters(specimen: &Specimen) -> Vec<Candidate<'_>> {
    let mut candidates = Vec::new();
    for function in Nodes::of(&specimen.ast).functions() {
        let (name, count) = (function.name.text.as_str(), function.params.len());
        let runs = std::iter::successors(Some(count), |run| Some(run / 2));
        for run in runs.take_while(|&run| run > 0) {
            for from_end in (0..=count - run).step_by(run) {
                candidates.push(Candidate::new(move |ast| {
                    delete_parameters(ast, specimen, name, from_end, run);
                }));
            }
        }
        candidates.push(Candidate::new(move |ast| {
            edit(ast, |node| match node {
                Node::Item(Item::Function(function)) if function.name.text == name => {
                    (function.result, function.is_const) = (None, false);
                    function.body.iter_mut().for_each(|body| body.tail = None);
                }
                _ => {}
            });
        }));
    }
    candidates
}

/// Counts from the end, since a receiver may or may not be among the arguments.
fn delete_parameters(ast: &mut Ast, specimen: &Specimen, name: &str, from_end: usize, run: usize) {
    let range =
        |length: usize| length.saturating_sub(from_end + run)..length.saturating_sub(from_end);
    let nothing = FxHashSet::default();
    edit(ast, |node| match node {
        Node::Item(Item::Function(function)) if function.name.text == name => {
            let mut purge = Purge::new(&specimen.facts, &nothing);
            for param in function.params.drain(range(function.params.len())) {
                purge.gone.extend(bound_name(&param.pattern).map(String::from));
            }
            function.body.iter_mut().for_each(|body| purge.block(body));
        }
        Node::Expr(expr) if callee(expr) == Some(name) => {
            if let ExprKind::Call(_, args) | ExprKind::MethodCall(_, _, args) = &mut expr.kind {
                args.drain(range(args.len()));
            }
        }
        _ => {}
    });
}

/// Deletes a field of a struct or a variant of an enum.
pub(super) fn fields(specimen: &Specimen) -> Vec<Candidate<'_>> {
    let mut candidates = Vec::new();
    for item in Nodes::of(&specimen.ast).items {
        let members: Vec<&Ident> = match item {
            Item::Struct(it) => it.fields.iter().flatten().map(|(name, _)| name).collect(),
            Item::Enum(it) => it.variants.iter().collect(),
            _ => continue,
        };
        let owner = name_of(item);
        candidates.extend(members.into_iter().map(|member| {
            let stays = move |name: &Ident| name.text != member.text;
            Candidate::new(move |ast| {
                edit(ast, |node| match node {
                    Node::Item(Item::Struct(Struct { name, fields: Some(fields), .. }))
                        if name.text == owner =>
                    {
                        fields.retain(|(name, _)| stays(name));
                    }
                    Node::Item(Item::Enum(it)) if it.name.text == owner => {
                        it.variants.retain(stays)
                    }
                    Node::Expr(Expr { kind: ExprKind::Struct(name, fields), .. })
                        if name.text == owner || name.text == "Self" =>
                    {
                        fields.retain(|(name, _)| stays(name));
                    }
                    _ => {}
                });
            })
        }));
    }
    candidates
}

fn literal_value(expr: &mut Expr) -> Option<&mut u64> {
    if let ExprKind::Literal(Literal::Int(value, _)) = &mut expr.kind { Some(value) } else { None }
}

/// Shortens all arrays of one length.
pub(super) fn lengths(specimen: &Specimen) -> Vec<Candidate<'_>> {
    let nodes = Nodes::of(&specimen.ast);
    let stated = nodes.types.iter().filter_map(|ty| match &ty.kind {
        TypeKind::Array(_, length) => literal_value(&mut length.clone()).copied(),
        _ => None,
    });
    let listed = nodes.exprs.iter().filter_map(|expr| match &expr.kind {
        ExprKind::Array(elements) => Some(elements.len() as u64),
        _ => None,
    });
    let mut candidates = Vec::new();
    for old in stated.chain(listed).collect::<BTreeSet<u64>>() {
        for new in [1, 2, old / 2].into_iter().filter(|new| (1..old).contains(new)) {
            candidates.push(Candidate::new(move |ast| shorten(ast, old, new)));
        }
    }
    candidates
}

fn shorten(ast: &mut Ast, old: u64, new: u64) {
    edit(ast, |node| match node {
        Node::Type(Type { kind: TypeKind::Array(_, length), .. })
        | Node::Expr(Expr { kind: ExprKind::Repeat(_, length), .. }) => {
            literal_value(length).into_iter().filter(|it| **it == old).for_each(|it| *it = new);
        }
        Node::Expr(Expr { kind: ExprKind::Array(elements), .. })
            if elements.len() as u64 == old =>
        {
            elements.truncate(new as usize);
        }
        Node::Expr(Expr { kind: ExprKind::Index(_, index), .. }) => {
            literal_value(index).into_iter().filter(|it| **it < old).for_each(|it| *it %= new);
        }
        _ => {}
    });
}

/// Turns one integer type into `i32` everywhere.
pub(super) fn retype(_: &Specimen) -> Vec<Candidate<'_>> {
    let retype = |old: IntType| {
        Candidate::new(move |ast| {
            edit(ast, |node| match node {
                Node::Type(Type { kind: TypeKind::Named(name), .. }) if name.text == old.name() => {
                    name.text = IntType::I32.name().to_owned();
                }
                Node::Expr(Expr {
                    kind: ExprKind::Literal(Literal::Int(value, suffix)), ..
                }) if *suffix == Some(old) => {
                    (*value, *suffix) = (*value & i32::MAX as u64, None);
                }
                _ => {}
            });
        })
    };
    [IntType::U32, IntType::Isize, IntType::Usize].map(retype).into()
}
