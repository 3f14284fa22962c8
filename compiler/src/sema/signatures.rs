//! Step 3: resolves the types of items and evaluates constants.
//!
//! A type can need a constant and a constant a type, so each is computed on first demand. A demand
//! for something that is in progress is a cycle.

use super::symbols::*;
use super::{Sema, builtins};
use crate::limits::{MAX_DEPTH, SIZE_BOUND};
use crate::syntax::ast::{self, Ident, Item, Span, TypeKind};
use crate::tree::{ConstId, Field, StructId, Ty, TyKind};

/// The levels of nesting that one item waiting for another counts as.
const DEMAND_DEPTH: u32 = 2;

impl<'a> Sema<'a> {
    pub(super) fn resolve_signatures(&mut self) {
        for id in self.symbols.consts.indices() {
            self.const_value(id);
        }
        for id in self.symbols.structs.indices() {
            let ty = self.types.intern(TyKind::Struct(id));
            self.layout(ty, self.symbols.structs[id].name.span);
            self.check_derives(id);
        }
        for id in self.symbols.functions.indices() {
            let FnInfo { syntax, env, .. } = self.symbols.functions[id];
            let signature = self.signature(syntax, env);
            if self.symbols.main == Some(id)
                && !(signature.params.is_empty()
                    && matches!(signature.result, Ty::UNIT | Ty::ERROR))
            {
                self.errors.report(syntax.name.span, "`main` takes no parameters and returns `()`");
            }
            if self.symbols.main == Some(id) && !syntax.generics.parameters.is_empty() {
                self.errors.report(syntax.name.span, "`main` cannot have lifetime parameters");
            }
            self.symbols.signatures.push(signature);
        }
        for obligation in std::mem::take(&mut self.symbols.obligations) {
            self.discharge(obligation);
        }
    }

    fn discharge(&mut self, Obligation { supplied, declared, env }: Obligation<'a>) {
        let (matches, name, original) = match (supplied, declared) {
            (Symbol::Function(id), Item::Function(declared)) => (
                self.signature(declared, env) == self.symbols.signatures[id],
                &self.symbols.functions[id].syntax.name,
                &declared.name,
            ),
            (Symbol::Const(id), Item::Const(declared)) => (
                self.value_type(&declared.ty, env) == self.const_type(id),
                &self.symbols.consts[id].syntax.name,
                &declared.name,
            ),
            _ => unreachable!("an obligation joins two items of one kind"),
        };
        if !matches {
            let message = format!("`{}` has an incompatible type for its trait", name.text);
            self.errors.report(name.span, message).related(original.span, "declared here");
        }
    }

    fn signature(&mut self, syntax: &'a ast::Function, env: Env) -> Signature {
        let receiver = syntax.receiver.as_ref().map(|receiver| self.receiver_type(receiver, env));
        let others = syntax.params.iter().map(|param| self.value_type(&param.ty, env));
        let params = receiver.into_iter().chain(others).collect();
        let result = syntax.result.as_ref().map_or(Ty::UNIT, |ty| self.value_type(ty, env));
        Signature { has_self: receiver.is_some(), params, result }
    }

    fn receiver_type(&mut self, receiver: &'a ast::Receiver, env: Env) -> Ty {
        let self_ty = env.self_ty.unwrap_or(Ty::ERROR);
        let Some(written) = &receiver.ty else {
            let borrowed = receiver.by_reference.then(|| self.reference(receiver.mutable, self_ty));
            return borrowed.unwrap_or(self_ty);
        };
        let ty = self.value_type(written, env);
        let mut innermost = ty;
        while let TyKind::Ref(_, target) = self.types[innermost] {
            innermost = target;
        }
        if !self.unify(innermost, self_ty) {
            self.errors
                .report(written.span, "the type of `self` must be `Self` or a reference to it");
        }
        ty
    }

    /// A written type that must have a size.
    pub(super) fn value_type(&mut self, syntax: &'a ast::Type, env: Env) -> Ty {
        let ty = self.any_type(syntax, env);
        self.sized(ty, syntax.span)
    }

    pub(super) fn sized(&mut self, ty: Ty, span: Span) -> Ty {
        if ty != Ty::STR {
            return ty;
        }
        self.errors.report(span, "the size of a `str` is not known").help("use `&str`");
        Ty::ERROR
    }

    fn any_type(&mut self, syntax: &'a ast::Type, env: Env) -> Ty {
        self.depth += 1;
        let ty = match &syntax.kind {
            TypeKind::Unit => Ty::UNIT,
            TypeKind::Named(name) => self.named_type(name, env),
            TypeKind::Applied(name, argument) => self.applied_type(name, argument, env),
            TypeKind::Array(element, length) => {
                let (element, length) = (self.value_type(element, env), self.length(length, env));
                self.array(element, length)
            }
            TypeKind::Reference(mutable, target) => {
                let target = self.any_type(target, env);
                self.reference(*mutable, target)
            }
        };
        self.depth -= 1;
        ty
    }

    /// `name<argument>`
    pub(super) fn applied_type(&mut self, name: &Ident, argument: &'a ast::Type, env: Env) -> Ty {
        match (builtins::container(self.edition, &name.text), self.value_type(argument, env)) {
            (Some(_), Ty::ERROR) => Ty::ERROR,
            (Some(kind), content) => self.types.intern(kind(content)),
            (None, _) => {
                self.errors
                    .report(name.span, "only the types `Box` and `Vec` take a type argument");
                Ty::ERROR
            }
        }
    }

    pub(super) fn named_type(&mut self, name: &Ident, env: Env) -> Ty {
        let text = name.text.as_str();
        let found = match self.symbols.find_type(env.scope, text) {
            Some(TypeSymbol::Type(ty)) => Ok(ty),
            Some(TypeSymbol::Trait(_)) => Err(format!("expected a type, found trait `{text}`")),
            None if text == "Self" => {
                env.self_ty.ok_or_else(|| "`Self` is only available in impls and traits".into())
            }
            None if builtins::container(self.edition, text).is_some() => {
                Err(format!("`{text}` needs a type argument, as in `{text}::<i32>`"))
            }
            None => builtins::primitive(self.edition, text)
                .ok_or_else(|| format!("cannot find type `{text}` in this scope")),
        };
        found.unwrap_or_else(|message| {
            self.errors.report(name.span, message);
            Ty::ERROR
        })
    }

    /// The value of an array length.
    pub(super) fn length(&mut self, syntax: &'a ast::Expr, env: Env) -> Option<u32> {
        let checked = self.check_constant(syntax, Ty::USIZE, env)?;
        let length = self.evaluate_or_report(&checked)?[0] as u64;
        if length >= SIZE_BOUND {
            let message = format!("an array length must be below the limit of {SIZE_BOUND}");
            self.errors.report(syntax.span, message);
            return None;
        }
        Some(length as u32)
    }

    /// Runs `work` for the item `name`, unless it is `in_progress` or too many others are.
    pub(super) fn on_demand<T>(
        &mut self,
        name: &Ident,
        in_progress: bool,
        work: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        if in_progress {
            self.errors.report(name.span, format!("`{}` is defined in terms of itself", name.text));
            return None;
        }
        if self.depth > MAX_DEPTH {
            let message = format!("definitions nest deeper than the limit of {MAX_DEPTH} levels");
            self.errors
                .report(name.span, message)
                .help("define each item before those that use it");
            return None;
        }
        self.depth += DEMAND_DEPTH;
        let result = work(self);
        self.depth -= DEMAND_DEPTH;
        Some(result)
    }

    /// Makes the fields of a struct known. Fails in a cycle.
    pub(super) fn resolve_fields(&mut self, id: StructId) -> Option<()> {
        let StructInfo { name, fields, scope, resolved, .. } = self.symbols.structs[id];
        if let Demand::Done(()) = resolved {
            return Some(());
        }
        self.on_demand(name, matches!(resolved, Demand::InProgress), |sema| {
            sema.symbols.structs[id].resolved = Demand::InProgress;
            let owner = sema.types.intern(TyKind::Struct(id));
            let env = Env { self_ty: Some(owner), ..Env::free(scope) };
            let fields = fields.unwrap_or_default();
            for (position, (name, ty)) in fields.iter().enumerate() {
                let ty = sema.value_type(ty, env);
                let positions = &mut sema.symbols.field_positions;
                if let Some(first) = positions.insert((owner, &name.text), position) {
                    sema.report_duplicate(name, fields[first].0.span);
                }
                let field = Field { name: name.text.clone(), ty, offset: 0, first_cell: 0 };
                sema.types.structs[id].fields.push(field);
            }
            sema.symbols.structs[id].resolved = Demand::Done(());
        })
    }

    pub(super) fn const_type(&mut self, id: ConstSymbol) -> Ty {
        let ConstInfo { syntax, env, ty: state, .. } = self.symbols.consts[id];
        if let Demand::Done(ty) = state {
            return ty;
        }
        let ty = self.on_demand(&syntax.name, matches!(state, Demand::InProgress), |sema| {
            sema.symbols.consts[id].ty = Demand::InProgress;
            sema.value_type(&syntax.ty, env)
        });
        self.symbols.consts[id].ty = Demand::Done(ty.unwrap_or(Ty::ERROR));
        ty.unwrap_or(Ty::ERROR)
    }

    /// The value of a constant. A trait's own view of one is checked, and has none.
    pub(super) fn const_value(&mut self, id: ConstSymbol) -> Option<ConstId> {
        let ConstInfo { syntax, env, value: state, .. } = self.symbols.consts[id];
        if let Demand::Done(value) = state {
            return value;
        }
        let value = self.on_demand(&syntax.name, matches!(state, Demand::InProgress), |sema| {
            sema.symbols.consts[id].value = Demand::InProgress;
            let ty = sema.const_type(id);
            let checked = sema.check_constant(syntax.value.as_ref()?, ty, env)?;
            if sema.symbols.is_abstract(env) {
                return None;
            }
            let cells = sema.evaluate_or_report(&checked)?;
            Some(sema.add_constant(syntax.name.text.clone(), ty, cells))
        });
        self.symbols.consts[id].value = Demand::Done(value.flatten());
        value.flatten()
    }
}
