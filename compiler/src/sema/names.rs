//! Step 1: collects every item, however deeply nested, into the scope that declares it.

use super::Sema;
use super::builtins::{self, Builtin};
use super::derives::Derive;
use super::symbols::*;
use crate::Edition;
use crate::syntax::ast::{self, Ast, Ident, Item, Span, StmtKind};
use crate::syntax::walk::{self, Visitor};
use crate::tree::{EnumDef, StructDef, Ty, TyKind};

impl<'a> Sema<'a> {
    pub(super) fn collect_names(&mut self, ast: &'a Ast) {
        let file = self.symbols.scopes.push(Scope::default());
        let mut collector = Collector { sema: self, scope: file, enclosing_item: "" };
        ast.items.iter().for_each(|item| collector.declare(item));
        walk::shared::file(&mut collector, ast);
        match self.symbols.find_value(file, "main") {
            Some((Symbol::Function(main), _)) => self.symbols.main = Some(main),
            _ => _ = self.errors.report(Span::default(), "`main` function not found"),
        }
    }

    pub(super) fn report_duplicate(&mut self, name: &Ident, first: Span) {
        let message = format!("the name `{}` is defined multiple times", name.text);
        self.errors.report(name.span, message).label("redefined here").related(first, "first here");
    }

    /// In 2026 nothing may hide an I/O builtin.
    pub(super) fn check_value_name(&mut self, name: &Ident) {
        if self.edition == Edition::E2026 && Builtin::free(self.edition, &name.text).is_some() {
            self.errors.report(name.span, format!("`{}` is reserved for a builtin", name.text));
        }
    }

    /// In 2026 nothing may hide a built-in type or trait.
    fn check_type_name(&mut self, name: &Ident) {
        let (edition, text) = (self.edition, name.text.as_str());
        let is_built_in = builtins::primitive(edition, text).is_some()
            || builtins::container(edition, text).is_some()
            || Derive::named(text).is_some();
        if edition == Edition::E2026 && is_built_in {
            self.errors.report(name.span, format!("`{text}` is reserved for a builtin"));
        }
    }

    /// Reports what an item lacks or has in excess for the place where it stands.
    pub(super) fn check_item_form(&mut self, item: &Item, env: Env, of_trait: bool) {
        let needs_body = env.inside_trait.is_none();
        let (span, message) = match item {
            Item::Function(ast::Function { name, body: None, .. }) if needs_body => {
                (name.span, "a function outside a trait needs a body")
            }
            Item::Function(ast::Function { name, is_const: true, .. }) if of_trait => {
                (name.span, "functions of traits cannot be `const`")
            }
            Item::Function(ast::Function { receiver: Some(receiver), .. })
                if env.self_ty.is_none() =>
            {
                (receiver.span, "`self` parameter is only allowed in associated functions")
            }
            Item::Const(ast::Const { name, value: None, .. }) if needs_body => {
                (name.span, "a constant outside a trait needs a value")
            }
            _ => return,
        };
        self.errors.report(span, message);
    }
}

struct Collector<'s, 'a> {
    sema: &'s mut Sema<'a>,
    scope: ScopeId,
    /// The name of the function or constant that is being walked.
    enclosing_item: &'a str,
}

impl<'a> Collector<'_, 'a> {
    fn declare(&mut self, item: &'a Item) {
        let (scope, env) = (self.scope, Env::free(self.scope));
        self.sema.check_item_form(item, env, false);
        match item {
            Item::Function(syntax) => {
                let symbol = self.sema.symbols.add_function(syntax, env, self.enclosing_item);
                self.define_value(&syntax.name, symbol);
            }
            Item::Const(syntax) => {
                let symbol = self.sema.symbols.add_const(syntax, env);
                self.define_value(&syntax.name, symbol);
            }
            Item::Struct(ast::Struct { name, derives, fields, .. }) => {
                let ty = self.add_struct(&name.text, name, fields.as_deref(), derives);
                self.define_type(name, TypeSymbol::Type(ty));
                if fields.is_none() {
                    self.define_value(name, Symbol::UnitStruct(ty));
                }
            }
            Item::Enum(syntax) => self.declare_enum(syntax),
            Item::Trait(syntax) => {
                let abstract_self = self.add_struct("Self", &syntax.name, Some(&[]), &[]);
                let id = self.sema.symbols.traits.push(TraitInfo { syntax, scope, abstract_self });
                self.define_type(&syntax.name, TypeSymbol::Trait(id));
            }
            Item::Impl(syntax) => self.sema.symbols.impls.push((syntax, scope)),
        }
    }

    fn add_struct(
        &mut self,
        shown_as: &str,
        name: &'a Ident,
        fields: Option<&'a [(Ident, ast::Type)]>,
        derives: &'a [Ident],
    ) -> Ty {
        let (scope, resolved) = (self.scope, Demand::Pending);
        let Sema { symbols, types, .. } = self.sema;
        symbols.structs.push(StructInfo {
            name,
            fields,
            scope,
            derives,
            resolved,
            being_laid_out: false,
        });
        let id = types.structs.push(StructDef { name: shown_as.into(), fields: Vec::new() });
        types.intern(TyKind::Struct(id))
    }

    fn declare_enum(&mut self, syntax: &'a ast::Enum) {
        let variants = syntax.variants.iter().map(|variant| variant.text.clone()).collect();
        let id = self.sema.types.enums.push(EnumDef { name: syntax.name.text.clone(), variants });
        let ty = self.sema.types.intern(TyKind::Enum(id));
        self.define_type(&syntax.name, TypeSymbol::Type(ty));
        for (position, variant) in syntax.variants.iter().enumerate() {
            self.sema.add_member(ty, variant, Symbol::Variant(ty, position), None);
        }
    }

    fn define_value(&mut self, name: &'a Ident, symbol: Symbol) {
        self.sema.check_value_name(name);
        let values = &mut self.sema.symbols.scopes[self.scope].values;
        if let Some((_, first)) = values.insert(&name.text, (symbol, name.span)) {
            self.sema.report_duplicate(name, first);
        }
    }

    fn define_type(&mut self, name: &'a Ident, symbol: TypeSymbol) {
        self.sema.check_type_name(name);
        let types = &mut self.sema.symbols.scopes[self.scope].types;
        if let Some((_, first)) = types.insert(&name.text, (symbol, name.span)) {
            self.sema.report_duplicate(name, first);
        }
    }
}

impl<'a> Visitor<'a> for Collector<'_, 'a> {
    fn item(&mut self, item: &'a Item) {
        let name = if let Item::Function(function) = item { &function.name.text } else { "item" };
        let outer = std::mem::replace(&mut self.enclosing_item, name);
        walk::shared::item(self, item);
        self.enclosing_item = outer;
    }

    fn block(&mut self, block: &'a ast::Block) {
        let outer = self.scope;
        for stmt in &block.stmts {
            let StmtKind::Item(item) = &stmt.kind else { continue };
            if self.scope == outer {
                let symbols = &mut self.sema.symbols;
                let (parent, depth) = (Some(outer), symbols.scopes[outer].depth + 1);
                self.scope = symbols.scopes.push(Scope { parent, depth, ..Scope::default() });
                symbols.block_scopes.insert(block, self.scope);
            }
            self.declare(item);
        }
        walk::shared::block(self, block);
        self.scope = outer;
    }
}
