//! Small changes of the text of a program, many of which will not compile.

use super::pick;
use rxc::Edition;
use rxc::syntax::ast::{
    Block, Expr, ExprKind, Ident, Item, Let, Literal, Pattern, Span, StmtKind, TypeKind,
};
use rxc::syntax::walk::{Visitor, shared};
use rxkernel::random::Random;
use std::collections::BTreeMap;

const OPERATORS: [&str; 14] =
    ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "<", "<=", "==", "!="];

/// Pieces of the text, in order, and the choices of what to put in their places.
type Edit = Vec<(Span, Vec<String>)>;

/// The edits that can be made to one text, by what they change.
pub(super) struct Edits<'a> {
    text: &'a str,
    edits: BTreeMap<&'static str, Vec<Edit>>,
    /// The latest few names that were used as values, and as callees.
    names: [Vec<&'a str>; 2],
    is_in_constant: bool,
}

impl<'a> Edits<'a> {
    pub fn new(text: &'a str, edition: Edition) -> Self {
        let mut edits = Edits {
            text,
            edits: BTreeMap::new(),
            names: Default::default(),
            is_in_constant: false,
        };
        rxc::syntax::parse_as(text, edition).iter().for_each(|ast| shared::file(&mut edits, ast));
        edits
    }

    pub fn kinds(&self) -> Vec<&'static str> {
        self.edits.keys().copied().collect()
    }

    /// Where an edit of this kind is made, and the new text.
    pub fn draw(&self, kind: &str, random: &mut Random) -> Option<(usize, String)> {
        let edits = self.edits.get(kind)?;
        let (edit, mut text) = (&edits[random.below(edits.len())], self.text.to_owned());
        for (span, new) in edit.iter().rev() {
            text.replace_range(span.range(), &pick(random, new)?);
        }
        Some((edit.first()?.0.start as usize, text))
    }

    fn at(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    /// One of `choices` takes the place of a piece.
    fn replace(&mut self, kind: &'static str, span: Span, choices: &[impl AsRef<str>]) {
        let choices: Vec<String> = choices.iter().map(|it| it.as_ref().to_owned()).collect();
        self.edits.entry(kind).or_default().push(vec![(span, choices)]);
    }

    fn swap(&mut self, kind: &'static str, spans: &[Span]) {
        for pair in spans.windows(2) {
            let edit = vec![
                (pair[0], vec![self.at(pair[1]).to_owned()]),
                (pair[1], vec![self.at(pair[0]).to_owned()]),
            ];
            self.edits.entry(kind).or_default().push(edit);
        }
    }

    /// Two members trade names wherever they are named, so the layout stays and the meaning changes.
    fn trade_names(&mut self, names: &[&Ident]) {
        let tokens = rxc::syntax::tokenize(self.text).unwrap_or_default();
        for pair in names.windows(2) {
            let other = |span| {
                pair.iter()
                    .position(|it| it.text == self.at(span))
                    .map(|it| (span, vec![pair[1 - it].text.clone()]))
            };
            let edit = tokens.iter().filter_map(|token| other(token.span)).collect();
            self.edits.entry("two members trade names").or_default().push(edit);
        }
    }

    fn rename(&mut self, name: Span, is_callee: bool) {
        let (own, names) = (self.at(name), &mut self.names[usize::from(is_callee)]);
        names.retain(|&it| it != own);
        let others = names[names.len().saturating_sub(3)..].to_vec();
        names.push(own);
        self.replace(
            if is_callee { "another function is called" } else { "another name is used" },
            name,
            &others,
        );
    }

    fn declaration(&mut self, span: Span, Let { pattern, ty, value }: &Let) {
        let (Pattern::Binding { name, .. }, Some(ty), Some(value)) = (pattern, ty, value) else {
            return;
        };
        let (name, declared, given) = (&name.text, self.at(ty.span), self.at(value.span));
        let unset = format!("let mut {name}: {declared};");
        let once = format!("{unset} if (getInt() != 3) {{ {name} = {given}; }}");
        self.replace("a variable lacks its value", span, &[unset, once]);
        let gone = |ty: &str, value: &str| format!("{{ let mut gone: {ty} = {value}; &mut gone }}");
        let mut ways = vec![format!("*{}", gone(declared, given))];
        if let TypeKind::Reference(_, target) = &ty.kind {
            ways.push(gone(self.at(target.span), &format!("*({given})")));
        }
        self.replace("a reference outlives its target", value.span, &ways);
    }
}

impl Visitor<'_> for Edits<'_> {
    fn item(&mut self, node: &Item) {
        match node {
            Item::Struct(it) => {
                let fields = it.fields.iter().flatten();
                self.trade_names(&Vec::from_iter(fields.clone().map(|it| &it.0)));
                self.swap(
                    "two members trade places",
                    &Vec::from_iter(fields.map(|it| Span { end: it.1.span.end, ..it.0.span })),
                );
            }
            Item::Enum(it) => {
                self.trade_names(&Vec::from_iter(&it.variants));
                self.swap(
                    "two members trade places",
                    &Vec::from_iter(it.variants.iter().map(|it| it.span)),
                );
            }
            Item::Function(it) => {
                let names = it.params.iter().filter_map(|it| {
                    if let Pattern::Binding { name, .. } = &it.pattern {
                        Some(name.span)
                    } else {
                        None
                    }
                });
                self.swap("two parameters trade names", &Vec::from_iter(names));
            }
            _ => {}
        }
        let was_in_constant =
            std::mem::replace(&mut self.is_in_constant, matches!(node, Item::Const(_)));
        shared::item(self, node);
        self.is_in_constant = was_in_constant;
    }

    fn block(&mut self, node: &Block) {
        for stmt in &node.stmts {
            match &stmt.kind {
                StmtKind::Let(it) => self.declaration(stmt.span, it),
                _ => self.replace(
                    "a statement is dropped or repeated",
                    stmt.span,
                    &[String::new(), self.at(stmt.span).repeat(2)],
                ),
            }
        }
        self.swap(
            "two statements trade places",
            &Vec::from_iter(node.stmts.iter().map(|it| it.span)),
        );
        shared::block(self, node);
    }

    fn expr(&mut self, node: &Expr) {
        let literal =
            if self.is_in_constant { "constant data is changed" } else { "a literal is changed" };
        match &node.kind {
            &ExprKind::Literal(Literal::Int(number, suffix)) => {
                let near = [number.wrapping_add(1), number / 2]
                    .map(|it| format!("{it}{}", suffix.map_or("", |it| it.name())));
                self.replace(literal, node.span, &near);
            }
            ExprKind::Literal(Literal::Bool(truth)) => {
                self.replace(literal, node.span, &[(!truth).to_string()])
            }
            ExprKind::Literal(Literal::Str(_)) => {
                self.replace("constant data is changed", node.span, &["\"?\""])
            }
            ExprKind::Binary(_, left, right) => {
                let changed = OPERATORS
                    .map(|it| format!("(({}) {it} ({}))", self.at(left.span), self.at(right.span)));
                self.replace("an operator is replaced", node.span, &changed);
            }
            ExprKind::Path(path) => self.rename(path.name.span, false),
            ExprKind::Field(_, name) => self.rename(name.span, false),
            ExprKind::Call(callee, args) => {
                self.rename(callee.span, true);
                return args.iter().for_each(|arg| self.expr(arg));
            }
            ExprKind::Cast(_, ty) => self.replace(
                "a type is changed",
                ty.span,
                &["u32", "i32"].map(|it| format!("{it} as {}", self.at(ty.span))),
            ),
            _ => {}
        }
        shared::expr(self, node);
    }
}
