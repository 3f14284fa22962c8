//! Step 2: attaches associated items to their types, and holds each `impl` against its trait.
//!
//! Dispatch is static. A type that inherits a default gets an item of its own with the trait's text.

use super::Sema;
use super::symbols::*;
use crate::Edition;
use crate::syntax::ast::{self, Ident, Item};
use crate::tree::{Ty, TyKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem::discriminant;

/// The name of an associated item, and whether it has a body or a value.
fn heading(item: &Item) -> (&Ident, bool) {
    match item {
        Item::Function(function) => (&function.name, function.body.is_some()),
        Item::Const(constant) => (&constant.name, constant.value.is_some()),
        _ => unreachable!("the parser allows only functions and constants here"),
    }
}

impl<'a> Sema<'a> {
    pub(super) fn attach_impls(&mut self) {
        for id in self.symbols.traits.indices() {
            let TraitInfo { syntax, abstract_self, .. } = self.symbols.traits[id];
            let env = self.trait_env(id, abstract_self);
            for item in &syntax.items {
                self.attach(item, env, Some(id));
            }
        }
        let mut implemented = FxHashSet::default();
        for (syntax, scope) in std::mem::take(&mut self.symbols.impls) {
            let Some(ty) = self.impl_target(&syntax.target, scope) else { continue };
            let env = Env { self_ty: Some(ty), ..Env::free(scope) };
            let Some(name) = &syntax.of_trait else {
                syntax.items.iter().for_each(|item| _ = self.attach(item, env, None));
                continue;
            };
            match self.symbols.find_type(scope, &name.text) {
                Some(TypeSymbol::Trait(id)) if implemented.insert((id, ty)) => {
                    self.attach_trait_impl(syntax, env, id, ty);
                }
                Some(TypeSymbol::Trait(_)) => {
                    let (name, ty) = (&name.text, self.types.name(ty));
                    let message = format!("conflicting implementations of `{name}` for `{ty}`");
                    self.errors.report(syntax.target.span, message);
                }
                _ => {
                    _ = self.errors.report(name.span, format!("cannot find trait `{}`", name.text))
                }
            }
        }
    }

    fn trait_env(&self, id: TraitSymbol, self_ty: Ty) -> Env {
        Env { scope: self.symbols.traits[id].scope, self_ty: Some(self_ty), inside_trait: Some(id) }
    }

    fn impl_target(&mut self, target: &ast::Type, scope: ScopeId) -> Option<Ty> {
        let ty = match &target.kind {
            ast::TypeKind::Named(name) => self.named_type(name, Env::free(scope)),
            _ => Ty::UNIT,
        };
        match self.types[ty] {
            TyKind::Struct(_) | TyKind::Enum(_) => return Some(ty),
            TyKind::Error => {}
            _ if self.edition == Edition::E2026 => {
                _ = self.errors.report(target.span, "an `impl` must target a struct of the program")
            }
            _ => _ = self.errors.report(target.span, "an `impl` must target a struct or an enum"),
        }
        None
    }

    fn attach_trait_impl(&mut self, syntax: &'a ast::Impl, env: Env, id: TraitSymbol, ty: Ty) {
        let declaration = self.symbols.traits[id].syntax;
        let (trait_name, trait_env) = (&declaration.name.text, self.trait_env(id, ty));
        let by_name = |item: &'a Item| (heading(item).0.text.as_str(), (item, false));
        let mut declared: FxHashMap<_, _> = declaration.items.iter().map(by_name).collect();
        for item in &syntax.items {
            let (supplied, name) = (self.attach(item, env, Some(id)), heading(item).0);
            match declared.get_mut(name.text.as_str()) {
                Some((declared, seen)) if discriminant(*declared) == discriminant(item) => {
                    *seen = true;
                    self.symbols.obligations.push(Obligation {
                        supplied,
                        declared,
                        env: trait_env,
                    });
                }
                _ => {
                    let message =
                        format!("`{}` is not a member of trait `{trait_name}`", name.text);
                    self.errors.report(name.span, message);
                }
            }
        }
        for item in &declaration.items {
            let (name, has_default) = heading(item);
            match declared.remove(name.text.as_str()) {
                Some((_, false)) if has_default => _ = self.attach(item, trait_env, Some(id)),
                Some((_, false)) => {
                    let message = format!("missing `{}` of trait `{trait_name}`", name.text);
                    self.errors
                        .report(syntax.target.span, message)
                        .related(name.span, "declared here");
                }
                _ => {}
            }
        }
    }

    fn attach(&mut self, item: &'a Item, env: Env, of_trait: Option<TraitSymbol>) -> Symbol {
        let ty = env.self_ty.expect("associated items have a type");
        self.check_item_form(item, env, of_trait.is_some());
        let symbol = match item {
            Item::Function(syntax) => self.symbols.add_function(syntax, env, &self.types.name(ty)),
            Item::Const(syntax) => self.symbols.add_const(syntax, env),
            _ => unreachable!("the parser allows only functions and constants here"),
        };
        self.add_member(ty, heading(item).0, symbol, of_trait);
        symbol
    }

    pub(super) fn add_member(
        &mut self,
        ty: Ty,
        name: &'a Ident,
        symbol: Symbol,
        of_trait: Option<TraitSymbol>,
    ) {
        let is_variant = |symbol| matches!(symbol, Symbol::Variant(..));
        let namesakes = self.symbols.members.entry((ty, &name.text)).or_default();
        let clashes = |other: &&Member| {
            other.of_trait == of_trait && is_variant(other.symbol) == is_variant(symbol)
        };
        match namesakes.iter().find(clashes).copied() {
            Some(first) => self.report_duplicate(name, first.span),
            None => namesakes.push(Member { symbol, of_trait, span: name.span }),
        }
    }
}
