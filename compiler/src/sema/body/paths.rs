//! What a path or a member name means inside a body.

use super::Body;
use super::nodes::{erroneous, scalar};
use crate::sema::builtins::Builtin;
use crate::sema::symbols::{ConstSymbol, Member, Symbol, TraitSymbol};
use crate::source::Span;
use crate::syntax::ast::{Ident, Path};
use crate::tree::{Block, Expr, ExprKind, LocalId, Ty, TyKind};
use smallvec::SmallVec;

pub(super) enum Resolved {
    Local(LocalId),
    Item(Symbol),
}

pub(super) type Members = SmallVec<[Member; 2]>;

impl<'a> Body<'_, 'a> {
    /// Reports a path that means nothing.
    pub(super) fn resolve(&mut self, path: &'a Path) -> Option<Resolved> {
        let Some(qualifier) = &path.qualifier else { return self.resolve_name(&path.name) };
        let ty = match &path.argument {
            Some(argument) => self.sema.applied_type(qualifier, argument, self.env),
            None => self.sema.named_type(qualifier, self.env),
        };
        let only = self.env.inside_trait.filter(|_| qualifier.text == "Self");
        let members = self.members(ty, &path.name, only);
        if members.is_empty() {
            let name = &path.name;
            self.invalid_type(name.span, ty, |ty| format!("no item `{}` in `{ty}`", name.text));
        }
        self.choose(&members, &path.name).map(Resolved::Item)
    }

    fn resolve_name(&mut self, name: &Ident) -> Option<Resolved> {
        let (symbols, text) = (&self.sema.symbols, name.text.as_str());
        let edition = self.sema.edition;
        let variable = self.frame.visible.get(text);
        let innermost = symbols.scopes[self.env.scope].depth;
        let may_be_item = variable.is_none_or(|variable| variable.depth < innermost);
        let item = may_be_item.then(|| symbols.find_value(self.env.scope, text)).flatten();
        let found = match (variable, item) {
            (Some(variable), Some((item, depth))) if depth > variable.depth => Some(item),
            (Some(variable), _) => return Some(Resolved::Local(variable.local)),
            (None, Some((item, _))) => Some(item),
            (None, None) if text == "Self" => self.self_as_unit_struct(),
            (None, None) => {
                Builtin::free(edition, text).map(|builtin| Symbol::Builtin(builtin, Ty::UNIT))
            }
        };
        if found.is_none() {
            let in_constant = self.function.is_none();
            let error = self.report(name.span, format!("cannot find value `{text}` in this scope"));
            if Builtin::free(edition.other(), text).is_some() {
                error.help(format!("it is a builtin of Rx {} only", edition.other()));
            } else if in_constant {
                error.help("constants and array lengths cannot mention variables");
            } else if text == "self" {
                error.help("only a method with a `self` parameter has it");
            }
        }
        found.map(Resolved::Item)
    }

    fn self_as_unit_struct(&self) -> Option<Symbol> {
        let ty = self.env.self_ty?;
        let TyKind::Struct(id) = self.sema.types[ty] else { return None };
        self.sema.symbols.structs[id].fields.is_none().then_some(Symbol::UnitStruct(ty))
    }

    /// The members of this name that are in scope, or only the one from the trait `only`.
    pub(super) fn members(&self, ty: Ty, name: &'a Ident, only: Option<TraitSymbol>) -> Members {
        let symbols = &self.sema.symbols;
        let namesakes = symbols.members.get(&(ty, name.text.as_str())).into_iter().flatten();
        let builtin = Builtin::member(self.sema, ty, &name.text).map(|builtin| Member {
            symbol: Symbol::Builtin(builtin, ty),
            of_trait: None,
            span: name.span,
        });
        let in_scope = |id: TraitSymbol| {
            symbols.enclosing(self.env.scope).any(|scope| scope == symbols.traits[id].scope)
        };
        let usable = |member: &Member| match only {
            Some(_) => member.of_trait == only,
            None => member.of_trait.is_none_or(in_scope),
        };
        namesakes.copied().chain(builtin).filter(usable).collect()
    }

    /// An inherent member wins, and a written one over a built-in one. Reports a choice between traits.
    pub(super) fn choose(&mut self, members: &[Member], name: &Ident) -> Option<Symbol> {
        let inherent = members.iter().find(|member| member.of_trait.is_none());
        if inherent.is_none() && members.len() > 1 {
            self.report(name.span, format!("more than one trait supplies `{}`", name.text));
        }
        inherent.or(members.first()).map(|member| member.symbol)
    }

    #[inline(never)]
    pub(super) fn path_value(&mut self, path: &'a Path, span: Span) -> Expr {
        match self.resolve(path) {
            None => erroneous(span),
            Some(Resolved::Local(id)) => {
                Expr { kind: ExprKind::Local(id), ty: self.frame.locals[id].ty, span }
            }
            Some(Resolved::Item(Symbol::Const(id))) => self.constant(id, span),
            Some(Resolved::Item(Symbol::Variant(ty, position))) => {
                scalar(position as i64, ty, span)
            }
            Some(Resolved::Item(Symbol::UnitStruct(ty))) => {
                Expr { kind: ExprKind::Struct(Vec::new()), ty, span }
            }
            Some(Resolved::Item(Symbol::Function(_) | Symbol::Builtin(..))) => {
                self.invalid(span, format!("function `{}` is not a value in Rx", path.name.text))
            }
        }
    }

    fn constant(&mut self, id: ConstSymbol, span: Span) -> Expr {
        let ty = self.sema.const_type(id);
        if self.sema.symbols.is_abstract(self.sema.symbols.consts[id].env) {
            // Only the type matters: this tree is never run.
            return Expr { kind: ExprKind::Block(Block::default()), ty, span };
        }
        let value = self.sema.const_value(id);
        value.map_or(erroneous(span), |id| Expr { kind: ExprKind::Const(id), ty, span })
    }
}
