//! What names stand for: the tables that the steps of analysis fill.

use super::builtins::Builtin;
use super::derives::Derive;
use crate::syntax::ast;
use crate::tree::{ConstId, FnId, StructId, Ty};
use index_vec::{IndexVec, define_index_type};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::rc::Rc;

define_index_type! {
    /// The file, or a block that has items.
    pub(super) struct ScopeId = u32;
}

define_index_type! {
    pub(super) struct FnSymbol = u32;
}

define_index_type! {
    pub(super) struct ConstSymbol = u32;
}

define_index_type! {
    pub(super) struct TraitSymbol = u32;
}

/// The meaning of a name in the type namespace.
#[derive(Clone, Copy)]
pub(super) enum TypeSymbol {
    Type(Ty),
    Trait(TraitSymbol),
}

/// The meaning of a name in the value namespace, variables aside.
#[derive(Clone, Copy)]
pub(super) enum Symbol {
    Function(FnSymbol),
    /// A built-in function, and the type that it was found on.
    Builtin(&'static Builtin, Ty),
    Const(ConstSymbol),
    UnitStruct(Ty),
    Variant(Ty, usize),
}

#[derive(Default)]
pub(super) struct Scope<'a> {
    pub parent: Option<ScopeId>,
    pub depth: u32,
    pub types: FxHashMap<&'a str, (TypeSymbol, ast::Span)>,
    pub values: FxHashMap<&'a str, (Symbol, ast::Span)>,
}

/// Where an item stands, which decides what the names in it mean.
#[derive(Clone, Copy)]
pub(super) struct Env {
    pub scope: ScopeId,
    pub self_ty: Option<Ty>,
    /// The trait whose text this is.
    pub inside_trait: Option<TraitSymbol>,
}

impl Env {
    pub fn free(scope: ScopeId) -> Env {
        Env { scope, self_ty: None, inside_trait: None }
    }
}

/// A result that is computed on first demand.
#[derive(Clone, Copy, Default)]
pub(super) enum Demand<T> {
    #[default]
    Pending,
    InProgress,
    Done(T),
}

#[derive(Clone, PartialEq)]
pub(super) struct Signature {
    pub has_self: bool,
    /// The receiver first, if there is one.
    pub params: Rc<[Ty]>,
    pub result: Ty,
}

pub(super) struct FnInfo<'a> {
    pub syntax: &'a ast::Function,
    pub env: Env,
    pub unique_name: String,
    /// `None` for a trait's own view of the function, which is checked but has no code.
    pub id: Option<FnId>,
}

pub(super) struct ConstInfo<'a> {
    pub syntax: &'a ast::Const,
    pub env: Env,
    pub ty: Demand<Ty>,
    pub value: Demand<Option<ConstId>>,
}

pub(super) struct StructInfo<'a> {
    pub name: &'a ast::Ident,
    /// `None` for a unit struct.
    pub fields: Option<&'a [(ast::Ident, ast::Type)]>,
    pub scope: ScopeId,
    pub derives: &'a [ast::Ident],
    pub resolved: Demand<()>,
    pub being_laid_out: bool,
}

pub(super) struct TraitInfo<'a> {
    pub syntax: &'a ast::Trait,
    pub scope: ScopeId,
    /// `Self` inside the trait: a struct with no fields that implements nothing else.
    pub abstract_self: Ty,
}

/// An associated item or a variant.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub symbol: Symbol,
    pub of_trait: Option<TraitSymbol>,
    pub span: ast::Span,
}

/// An item of an `impl` that must have the type that its trait declares.
pub(super) struct Obligation<'a> {
    pub supplied: Symbol,
    pub declared: &'a ast::Item,
    /// In which the declaration is read.
    pub env: Env,
}

#[derive(Default)]
pub(super) struct Symbols<'a> {
    pub scopes: IndexVec<ScopeId, Scope<'a>>,
    /// By the address of the block, which identifies a node while the tree is borrowed.
    pub block_scopes: FxHashMap<*const ast::Block, ScopeId>,
    pub functions: IndexVec<FnSymbol, FnInfo<'a>>,
    pub consts: IndexVec<ConstSymbol, ConstInfo<'a>>,
    pub structs: IndexVec<StructId, StructInfo<'a>>,
    pub traits: IndexVec<TraitSymbol, TraitInfo<'a>>,
    pub impls: Vec<(&'a ast::Impl, ScopeId)>,
    pub main: Option<FnSymbol>,

    pub members: FxHashMap<(Ty, &'a str), SmallVec<[Member; 1]>>,
    pub obligations: Vec<Obligation<'a>>,

    pub signatures: IndexVec<FnSymbol, Signature>,
    pub field_positions: FxHashMap<(Ty, &'a str), usize>,

    /// The method names in traits' default bodies whose receiver has the type `Self`.
    pub calls_through_self: FxHashSet<*const ast::Ident>,

    /// The derived functions that are called, which follow the written ones in this order.
    pub derived: Vec<(StructId, Derive)>,

    derived_ids: FxHashMap<(StructId, Derive), FnId>,
    emitted_functions: usize,
}

impl<'a> Symbols<'a> {
    /// `scope` and those around it, innermost first.
    pub fn enclosing(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&inner| self.scopes[inner].parent)
    }

    /// The item of this name, and the depth of the scope that declares it.
    pub fn find_value(&self, scope: ScopeId, name: &str) -> Option<(Symbol, u32)> {
        let mut scopes = self.enclosing(scope).map(|id| &self.scopes[id]);
        scopes.find_map(|scope| Some((scope.values.get(name)?.0, scope.depth)))
    }

    pub fn find_type(&self, scope: ScopeId, name: &str) -> Option<TypeSymbol> {
        self.enclosing(scope).find_map(|id| Some(self.scopes[id].types.get(name)?.0))
    }

    /// Whether the item is a trait's own view, where `Self` is no particular type.
    pub fn is_abstract(&self, env: Env) -> bool {
        env.inside_trait.is_some_and(|id| env.self_ty == Some(self.traits[id].abstract_self))
    }

    /// Declares a function. `prefix` sets its name apart from those of top-level functions.
    pub fn add_function(&mut self, syntax: &'a ast::Function, env: Env, prefix: &str) -> Symbol {
        let name = &syntax.name.text;
        let unique_name = if prefix.is_empty() { name.clone() } else { format!("{prefix}.{name}") };
        let id = (!self.is_abstract(env)).then(|| FnId::new(self.emitted_functions));
        self.emitted_functions += usize::from(id.is_some());
        Symbol::Function(self.functions.push(FnInfo { syntax, env, unique_name, id }))
    }

    /// Sets apart the functions that share a name: methods by their traits, so that the order of the
    /// `impl`s does not matter, and the rest by number.
    pub fn settle_names(&mut self) {
        for namesakes in self.members.values().filter(|it| it.len() > 1) {
            for member in namesakes {
                if let (Symbol::Function(id), Some(of_trait)) = (member.symbol, member.of_trait) {
                    let (name, qualifier) = (
                        &mut self.functions[id].unique_name,
                        &self.traits[of_trait].syntax.name.text,
                    );
                    *name = name.replacen('.', &format!(".{qualifier}."), 1);
                }
            }
        }
        let mut uses = FxHashMap::<String, u32>::default();
        for FnInfo { unique_name, .. } in &mut self.functions {
            let count = uses.entry(unique_name.clone()).or_default();
            *count += 1;
            if *count > 1 {
                *unique_name = format!("{unique_name}.{count}");
            }
        }
    }

    /// The `clone` or the `eq` of a struct. All written functions must have been declared.
    pub fn derived_function(&mut self, of: StructId, derive: Derive) -> FnId {
        *self.derived_ids.entry((of, derive)).or_insert_with(|| {
            self.derived.push((of, derive));
            FnId::new(self.emitted_functions + self.derived.len() - 1)
        })
    }

    pub fn add_const(&mut self, syntax: &'a ast::Const, env: Env) -> Symbol {
        let info = ConstInfo { syntax, env, ty: Demand::Pending, value: Demand::Pending };
        Symbol::Const(self.consts.push(info))
    }
}
