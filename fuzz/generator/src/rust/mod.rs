//! Translates Rx into Rust, by inserting derives and lifetimes into its text.
//!
//! Every struct that can be `Copy` is. A struct that holds references gets one lifetime, and a
//! function that returns a reference ties it to all its parameters. That suits generated programs
//! and most others; those that need more, or that break the borrow rules, rustc will reject.

use rxc::Edition;
use rxc::diagnostic::Diagnostics;
use rxc::syntax::ast::{Function, Ident, Impl, Item, Struct, Trait, Type, TypeKind};
use rxc::syntax::walk::{Visitor, shared};
use rxc::syntax::{Token, TokenKind, parse, tokenize};
use std::collections::BTreeSet;
use std::ops::Range;

/// The builtins and the lint settings. It ends inside the module that the program goes into.
const PRELUDE: &str = include_str!("prelude.rs.in");

const PRELUDE_2026: &str = include_str!("prelude_2026.rs.in");

const COPY: &str = "::core::clone::Clone, ::core::marker::Copy";

/// The Rust form of a source. `rustc --edition 2021 -C overflow-checks=off` builds that of a
/// generated program, unless it has [`crate::Feature::Aliasing`].
///
/// A source of 2025 must parse. One of 2026 is Rust already, and gets only its builtins.
pub fn to_rust(source: &str, edition: Edition) -> Result<String, Diagnostics> {
    match edition {
        Edition::E2025 => translate(source),
        Edition::E2026 => {
            Ok([PRELUDE_2026, source.trim_start_matches('\u{feff}'), "\n}\n"].concat())
        }
    }
}

fn translate(source: &str) -> Result<String, Diagnostics> {
    let source = source.strip_prefix('\u{feff}').unwrap_or(source);
    let (ast, tokens) = (parse(source)?, tokenize(source)?);
    let mut items = Items(Vec::new());
    shared::file(&mut items, &ast);
    let items = items.0;
    let mut translator = Translator {
        tokens,
        borrowing: structs_holding(&items, |_, target| !is_str(target)),
        uncopyable: structs_holding(&items, |mutable, _| mutable),
        edits: Vec::new(),
    };
    items.iter().for_each(|item| translator.item(item, &items));
    translator.edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut rust, mut copied) = (PRELUDE.to_owned(), 0);
    for (range, text) in translator.edits {
        rust.extend([&source[copied..range.start], &text]);
        copied = range.end;
    }
    Ok(rust + &source[copied..] + "\n}\n")
}

/// All items, wherever they stand.
struct Items<'a>(Vec<&'a Item>);

impl<'a> Visitor<'a> for Items<'a> {
    fn item(&mut self, item: &'a Item) {
        self.0.push(item);
        shared::item(self, item);
    }
}

fn is_str(ty: &Type) -> bool {
    matches!(&ty.kind, TypeKind::Named(name) if name.text == "str")
}

/// The names of the structs that hold, at any depth, a reference that passes `test`.
fn structs_holding<'a>(items: &[&'a Item], test: fn(bool, &Type) -> bool) -> BTreeSet<&'a str> {
    let mut found = BTreeSet::new();
    loop {
        let before = found.len();
        for item in items {
            if let Item::Struct(Struct { name, fields: Some(fields), .. }) = item
                && fields.iter().any(|(_, ty)| holds(ty, &found, test))
            {
                found.insert(name.text.as_str());
            }
        }
        if found.len() == before {
            return found;
        }
    }
}

fn holds(ty: &Type, structs: &BTreeSet<&str>, test: fn(bool, &Type) -> bool) -> bool {
    match &ty.kind {
        TypeKind::Unit => false,
        TypeKind::Named(name) => structs.contains(name.text.as_str()),
        TypeKind::Array(element, _) | TypeKind::Applied(_, element) => {
            holds(element, structs, test)
        }
        TypeKind::Reference(mutable, target) => {
            test(*mutable, target) || holds(target, structs, test)
        }
    }
}

struct Translator<'a> {
    tokens: Vec<Token>,
    /// The structs that need a lifetime. A `&str` in a struct is `'static`.
    borrowing: BTreeSet<&'a str>,
    uncopyable: BTreeSet<&'a str>,
    /// Each range of the source that is replaced, and its new text.
    edits: Vec<(Range<usize>, String)>,
}

impl Translator<'_> {
    fn insert(&mut self, offset: u32, text: impl Into<String>) {
        self.edits.push((offset as usize..offset as usize, text.into()));
    }

    /// The token that lies `distance` before the one at `offset`.
    fn token_before(&self, offset: u32, distance: usize) -> Token {
        self.tokens[self.tokens.partition_point(|token| token.span.start < offset) - distance]
    }

    fn derive(&mut self, name: &Ident, traits: &str) {
        self.insert(
            self.token_before(name.span.start, 1).span.start,
            format!("#[derive({traits})] "),
        );
    }

    fn item(&mut self, item: &Item, all: &[&Item]) {
        match item {
            Item::Struct(definition) => self.structure(definition),
            Item::Enum(definition) => {
                self.derive(&definition.name, &format!("{COPY}, ::core::cmp::PartialEq"))
            }
            Item::Trait(definition) => self.supertrait(definition, all),
            Item::Impl(block) => self.implementation(block),
            Item::Function(function) => self.function(function),
            Item::Const(_) => {}
        }
    }

    fn structure(&mut self, Struct { name, fields, .. }: &Struct) {
        if !self.uncopyable.contains(name.text.as_str()) {
            self.derive(name, COPY);
        }
        if self.borrowing.contains(name.text.as_str()) {
            self.insert(name.span.end, "<'s>");
        }
        fields.iter().flatten().for_each(|(_, ty)| self.lifetimes(ty, "'s", "'static"));
    }

    /// A default method may copy `self`, or at least take it by value.
    fn supertrait(&mut self, Trait { name, .. }: &Trait, all: &[&Item]) {
        let is_uncopyable_implementor = |item: &&Item| {
            matches!(item, Item::Impl(Impl { of_trait: Some(of), target, .. })
                if of.text == name.text && holds(target, &self.uncopyable, |_, _| false))
        };
        let bound = if all.iter().any(is_uncopyable_implementor) { "Sized" } else { "Copy" };
        self.insert(name.span.end, format!(": ::core::marker::{bound}"));
    }

    fn implementation(&mut self, Impl { of_trait, target, .. }: &Impl) {
        if holds(target, &self.borrowing, |_, _| false) {
            let first = of_trait.as_ref().map_or(target.span, |name| name.span);
            self.insert(self.token_before(first.start, 1).span.end, "<'s>");
            self.lifetimes(target, "'s", "'static");
        }
    }

    fn function(&mut self, function: &Function) {
        if function.is_const {
            // Rx never calls a function at compile time, and its `const fn` may do anything.
            let keyword = self.token_before(function.name.span.start, 2);
            debug_assert_eq!(keyword.kind, TokenKind::Const);
            self.edits.push((keyword.span.range(), String::new()));
        }
        let Some(result) =
            function.result.as_ref().filter(|ty| holds(ty, &self.borrowing, |_, _| true))
        else {
            return;
        };
        self.insert(function.name.span.end, "<'r>");
        match &function.receiver {
            Some(receiver) if receiver.by_reference => self.insert(receiver.span.start + 1, "'r "),
            Some(receiver) => receiver.ty.iter().for_each(|ty| self.lifetimes(ty, "'r", "'r")),
            None => {}
        }
        let types = function.params.iter().map(|param| &param.ty).chain([result]);
        types.for_each(|ty| self.lifetimes(ty, "'r", "'r"));
    }

    /// Names every lifetime in `ty`: that of a `&str` as `for_str`, and any other as `lifetime`.
    fn lifetimes(&mut self, ty: &Type, lifetime: &str, for_str: &str) {
        match &ty.kind {
            TypeKind::Named(name) if self.borrowing.contains(name.text.as_str()) => {
                self.insert(name.span.end, format!("<{lifetime}>"));
            }
            TypeKind::Unit | TypeKind::Named(_) => {}
            TypeKind::Array(element, _) | TypeKind::Applied(_, element) => {
                self.lifetimes(element, lifetime, for_str)
            }
            TypeKind::Reference(_, target) => {
                self.insert(
                    ty.span.start + 1,
                    format!("{} ", if is_str(target) { for_str } else { lifetime }),
                );
                self.lifetimes(target, lifetime, for_str);
            }
        }
    }
}
