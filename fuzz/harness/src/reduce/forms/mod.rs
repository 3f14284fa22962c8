//! The forms that a program contains, and where.
//!
//! Nothing can be blamed inside somebody else's compiler, so its bugs are told apart by the forms
//! that they need. A form is named by its *head*, such as "`if`", and perhaps a qualifier, as in
//! "`if` of type bool" or "`if` as an operand".

mod hazards;
mod positions;
mod spelling;

pub(super) use spelling::SUFFIX;

use super::facts::Facts;
use super::specimen::Specimen;
use crate::syntax::edit::{Nodes, callee, is_builtin_call};
use rustc_hash::FxHashMap;
use rxc::syntax::ast::*;
use rxc::tree::{self, Ty, TyKind, Types, visit};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// More than fit in the argument registers.
const MANY_PARAMETERS: usize = 9;
/// More than fits in a 12-bit immediate.
const LARGE: u64 = 2048;
/// What a function's symbol may clash with.
const TAKEN_NAMES: &str = "memcpy memset memmove malloc free printf scanf puts strlen write read abs _start ret zero ra sp a0 x1";
const UNDERSCORE_NAME: &str = "name that starts with `_`";

const COMMON_PARTS: [&str; 13] = [
    "literal",
    "variable",
    "arithmetic",
    "call",
    "cast",
    "array",
    "struct",
    "reference",
    "as an operand",
    "as an argument",
    "as an initialiser",
    "as a statement",
    "as a base",
];

/// The forms that a bug needs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Pattern(BTreeSet<String>);

/// How much a form says. A more general one explains more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Detail {
    /// It takes several parts that fit together, so a reduced program has it for a reason.
    Hazard,
    Construct,
    Type,
    Position,
}

#[derive(Clone, Debug)]
pub(crate) struct Uses {
    pub detail: Detail,
    /// Whether any of them is in a statement that runs.
    pub runs: bool,
    pub(super) spans: Vec<Span>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Forms(BTreeMap<String, Uses>);

impl Uses {
    /// Whether it is more than a way of spelling.
    pub fn is_in_tree(&self) -> bool {
        self.spans[0] != Span::default()
    }
}

impl Pattern {
    pub fn forms(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// Whether both have one telling form, forms in one telling position, or one operator on any
    /// operands.
    pub fn is_kin(&self, other: &Pattern) -> bool {
        let is_operator = |form: &str| form == head(form) || qualifier(form).starts_with(" on ");
        self.has_pair(other, |a, b| {
            let is_position = [" as ", " in a "].iter().any(|it| qualifier(a).starts_with(it));
            (a == b || is_position && qualifier(a) == qualifier(b)) && is_telling(qualifier(a))
                || head(a) == head(b) && is_telling(head(a)) && is_operator(a) && is_operator(b)
        })
    }

    /// Whether both have one telling head in the same sense, as in "`if` as …".
    pub fn shares_a_head(&self, other: &Pattern) -> bool {
        self.has_pair(other, |a, b| {
            let mut starts = qualifier(a).bytes().zip(qualifier(b).bytes()).take(3);
            head(a) == head(b) && is_telling(head(a)) && starts.all(|(a, b)| a == b)
        })
    }

    fn has_pair(&self, other: &Pattern, fits: impl Fn(&str, &str) -> bool) -> bool {
        self.forms().any(|a| other.forms().any(|b| fits(a, b)))
    }

    pub fn meets(&self, other: &Pattern) -> bool {
        !self.0.is_disjoint(&other.0)
    }

    /// Having nothing in particular is no sign of a known bug.
    pub fn is_within(&self, forms: &Forms) -> bool {
        !self.0.is_empty() && self.0.iter().all(|form| forms.0.contains_key(form))
    }
}

impl<T: Into<String>> FromIterator<T> for Pattern {
    fn from_iter<I: IntoIterator<Item = T>>(forms: I) -> Pattern {
        Pattern(forms.into_iter().map(Into::into).collect())
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_implied =
            |form: &str| self.forms().any(|other| other != form && head(other) == form);
        let names: Vec<&str> = self.forms().filter(|form| !is_implied(form)).collect();
        f.write_str(&if names.is_empty() { "plain code".to_owned() } else { names.join(", ") })
    }
}

fn head(form: &str) -> &str {
    let cut = [" as ", " of ", " on ", " in "].iter().filter_map(|word| form.find(word)).min();
    &form[..cut.unwrap_or(form.len())]
}

fn qualifier(form: &str) -> &str {
    &form[head(form).len()..]
}

fn is_telling(part: &str) -> bool {
    !COMMON_PARTS.contains(&part.trim())
}

impl Forms {
    /// `None` unless the program is valid.
    pub fn of(trial: &crate::trial::Trial) -> Option<Forms> {
        Forms::of_specimen(&Specimen::of(trial)?, trial)
    }

    pub(super) fn of_specimen(specimen: &Specimen, trial: &crate::trial::Trial) -> Option<Forms> {
        let Specimen { ast, facts, .. } = specimen;
        let check = || rxc::sema::check(ast, trial.target.xlen).ok();
        let mut program = crate::engines::catch_panic(check).ok()??;
        let mut typed = Typed::default();
        program
            .functions
            .iter_mut()
            .for_each(|it| visit::VisitorMut::expr(&mut typed, &mut it.body));
        let nodes = Nodes::of(ast);
        let is_idle = |stmt: &&&Stmt| {
            !matches!(stmt.kind, StmtKind::Item(_)) && facts.never_starts(stmt.span)
        };
        let idle = nodes.stmts.iter().filter(is_idle).map(|stmt| stmt.span).collect();
        let mut survey = Survey {
            source: &trial.source,
            nodes: &nodes,
            facts,
            types: &program.types,
            typed,
            idle,
            found: Forms::default(),
        };
        nodes.items.iter().for_each(|item| survey.item(item));
        nodes.types.iter().for_each(|ty| survey.ty(ty));
        nodes.stmts.iter().for_each(|stmt| survey.stmt(stmt));
        nodes.exprs.iter().for_each(|expr| survey.expr(expr));
        survey.positions();
        survey.hazards();
        survey.spelling();
        Some(survey.found)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Uses)> {
        self.0.iter().map(|(form, uses)| (form.as_str(), uses))
    }

    pub fn has(&self, form: &str) -> bool {
        self.0.contains_key(form)
    }

    pub(super) fn spans(&self, form: &str) -> &[Span] {
        self.0.get(form).map_or(&[], |uses| &uses.spans)
    }
}

/// The type of each expression as it is written, and where it is coerced, the outermost.
#[derive(Default)]
struct Typed(FxHashMap<Span, (Ty, Ty)>);

impl visit::VisitorMut for Typed {
    fn expr(&mut self, expr: &mut tree::Expr) {
        self.0.entry(expr.span).or_insert((expr.ty, expr.ty)).0 = expr.ty;
        visit::expr(self, expr);
    }
}

struct Survey<'a> {
    source: &'a str,
    nodes: &'a Nodes<'a>,
    facts: &'a Facts,
    types: &'a Types,
    typed: Typed,
    /// The statements that never start.
    idle: Vec<Span>,
    found: Forms,
}

pub(super) fn encloses(outer: Span, inner: Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

impl Survey<'_> {
    fn add(&mut self, detail: Detail, form: impl Into<String>, span: Span) {
        let uses = self.found.0.entry(form.into()).or_insert(Uses {
            detail,
            runs: false,
            spans: Vec::new(),
        });
        uses.runs = uses.runs || !self.idle.iter().any(|&idle| encloses(idle, span));
        uses.spans.push(span);
    }

    fn construct(&mut self, is_there: bool, form: &str, span: Span) {
        if is_there {
            self.add(Detail::Construct, form, span);
        }
    }

    fn hazard(&mut self, is_there: bool, form: &str, span: Span) {
        if is_there {
            self.add(Detail::Hazard, form, span);
        }
    }

    fn text(&self, span: Span) -> &str {
        self.source.get(span.start as usize..span.end as usize).unwrap_or_default()
    }

    fn type_of(&self, expr: &Expr) -> Option<TyKind> {
        self.typed.0.get(&expr.span).map(|it| self.types[it.0])
    }

    /// The kind of the expression's type.
    fn class(&self, expr: &Expr) -> Option<&'static str> {
        Some(match self.type_of(expr)? {
            TyKind::Int(int) => int.name(),
            TyKind::Bool => "bool",
            TyKind::Char => "char",
            TyKind::Unit => "()",
            TyKind::String => "String",
            TyKind::Array(..) => "array",
            TyKind::Ref(..) => "reference",
            TyKind::Box(_) => "Box",
            TyKind::Vec(_) => "Vec",
            TyKind::Struct(_) => "struct",
            TyKind::Enum(_) => "enum",
            _ => return None,
        })
    }

    fn item(&mut self, item: &Item) {
        let (form, name) = match item {
            Item::Function(function) => return self.function(function),
            Item::Const(it) => {
                self.add(
                    Detail::Type,
                    format!("constant of type {}", written_class(&it.ty)),
                    it.name.span,
                );
                ("constant", it.name.span)
            }
            Item::Struct(it) => {
                let fields = it.fields.as_deref().unwrap_or_default();
                self.construct(it.fields.is_none(), "unit struct", it.name.span);
                self.construct(
                    it.fields.is_some() && fields.is_empty(),
                    "empty struct",
                    it.name.span,
                );
                self.construct(!it.generics.parameters.is_empty(), "lifetime", it.name.span);
                for (_, ty) in fields {
                    self.add(
                        Detail::Type,
                        format!("{} as a field", written_class(ty)),
                        it.name.span,
                    );
                }
                it.derives.iter().for_each(|name| {
                    self.construct(true, &format!("derived {}", name.text), it.name.span)
                });
                ("struct", it.name.span)
            }
            Item::Enum(it) => ("enum", it.name.span),
            Item::Trait(it) => {
                let has_body =
                    |item: &Item| matches!(item, Item::Function(it) if it.body.is_some());
                self.construct(it.items.iter().any(has_body), "default method", it.name.span);
                ("trait", it.name.span)
            }
            Item::Impl(it) => {
                let is_twin = |other: &&&Item| matches!(other, Item::Impl(other) if self.text(other.target.span) == self.text(it.target.span));
                self.construct(
                    self.nodes.items.iter().filter(is_twin).count() > 1,
                    "second `impl`",
                    it.target.span,
                );
                self.construct(it.items.is_empty(), "empty `impl`", it.target.span);
                for item in &it.items {
                    if let Item::Const(constant) = item {
                        self.construct(true, "associated constant", constant.name.span);
                    }
                }
                let is_its_enum = |item: &&Item| matches!(item, Item::Enum(target) if target.name.text == self.text(it.target.span));
                self.construct(
                    self.nodes.items.iter().any(is_its_enum),
                    "enum's `impl`",
                    it.target.span,
                );
                ("`impl`", it.target.span)
            }
        };
        self.construct(true, form, name);
    }

    fn function(&mut self, function: &Function) {
        let Function { name, receiver, params, result, .. } = function;
        let at = name.span;
        self.construct(name.text != "main" || receiver.is_some(), "function", at);
        self.construct(function.is_const, "`const fn`", at);
        self.hazard(params.len() >= MANY_PARAMETERS, "many parameters", at);
        self.construct(name.text.starts_with('_'), UNDERSCORE_NAME, at);
        self.hazard(
            TAKEN_NAMES.split(' ').any(|it| it == name.text),
            "function named like a C function or a register",
            at,
        );
        self.construct(!function.generics.parameters.is_empty(), "lifetime", at);
        if let Some(Receiver { by_reference, mutable, ty, .. }) = receiver {
            let form = ["`self`", "`mut self`", "`&self`", "`&mut self`"]
                [2 * usize::from(*by_reference) + usize::from(*mutable)];
            self.construct(true, if ty.is_some() { "`self: T`" } else { form }, at);
        }
        for Param { pattern, ty } in params {
            self.pattern(pattern, "parameter", at);
            self.add(Detail::Type, format!("{} as a parameter", written_class(ty)), at);
        }
        result.iter().for_each(|ty| {
            self.add(Detail::Type, format!("{} as a result", written_class(ty)), at)
        });
    }

    fn pattern(&mut self, pattern: &rxc::syntax::ast::Pattern, of: &str, at: Span) {
        use rxc::syntax::ast::Pattern::*;
        match pattern {
            Wildcard => self.construct(true, "`_` pattern", at),
            Reference(..) => self.construct(true, "`&` pattern", at),
            Binding { by_reference: true, .. } => self.construct(true, "`ref` pattern", at),
            Binding { mutable, name, .. } => {
                self.construct(*mutable && of == "parameter", "`mut` parameter", at);
                self.construct(name.text.starts_with('_'), UNDERSCORE_NAME, at);
            }
        }
    }

    fn ty(&mut self, ty: &Type) {
        let class = written_class(ty);
        self.construct(!["i32", "struct"].contains(&class), class, ty.span);
        self.construct(self.text(ty.span) == "Self", "`Self`", ty.span);
        if let TypeKind::Array(inner, _)
        | TypeKind::Reference(_, inner)
        | TypeKind::Applied(_, inner) = &ty.kind
        {
            self.add(Detail::Type, format!("{class} of {}", written_class(inner)), ty.span);
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Item(item) => {
                let kind = match **item {
                    Item::Function(_) => "a function",
                    Item::Const(_) => "a constant",
                    Item::Impl(_) => "an `impl`",
                    _ => "a type",
                };
                self.construct(true, "nested item", stmt.span);
                self.add(Detail::Type, format!("nested item as {kind}"), stmt.span);
            }
            StmtKind::Let(binding) => {
                self.construct(binding.value.is_none(), "`let` without a value", stmt.span);
                self.construct(binding.ty.is_none(), "`let` without a type", stmt.span);
                self.pattern(&binding.pattern, "variable", stmt.span);
            }
            StmtKind::Expr(..) => {}
        }
    }

    fn expr(&mut self, expr: &Expr) {
        let (kind, at) = (self.kind(expr), expr.span);
        let on = |survey: &mut Self, head: &str, operand: &Expr| {
            survey.construct(true, head, at);
            survey
                .class(operand)
                .into_iter()
                .for_each(|class| survey.add(Detail::Type, format!("{head} on {class}"), at));
        };
        match &expr.kind {
            ExprKind::Binary(op, left, _) => on(self, operator(*op), left),
            ExprKind::Assign(op, place, _) => {
                on(self, kind, place);
                op.iter().for_each(|&op| on(self, operator(op), place));
            }
            ExprKind::Unary(_, operand)
            | ExprKind::Borrow(_, operand)
            | ExprKind::Cast(operand, _)
            | ExprKind::Field(operand, _)
            | ExprKind::Index(operand, _)
            | ExprKind::MethodCall(operand, ..) => on(self, kind, operand),
            _ => self.construct(
                !["variable", "literal", "input", "output"].contains(&kind),
                kind,
                at,
            ),
        }
        let is_operation = matches!(
            expr.kind,
            ExprKind::Binary(..)
                | ExprKind::Unary(..)
                | ExprKind::Assign(..)
                | ExprKind::Borrow(..)
        );
        if let Some(class) = self
            .class(expr)
            .filter(|&class| !is_operation && class != "()" && !is_builtin_call(expr))
        {
            self.add(Detail::Type, format!("{kind} of type {class}"), at);
        }
        if let Some(&(written, used)) = self.typed.0.get(&at) {
            let is_pointer = |ty| matches!(self.types[ty], TyKind::Ref(..));
            self.construct(
                written != used && is_pointer(written) && is_pointer(used),
                "coerced reference",
                at,
            );
        }
        match &expr.kind {
            &ExprKind::Literal(Literal::Int(value, _)) => {
                self.construct(value >= LARGE, "large literal", at)
            }
            ExprKind::Literal(Literal::Char(_)) => self.construct(true, "char", at),
            ExprKind::Literal(Literal::Str(_)) => self.construct(true, "str", at),
            ExprKind::Call(_, args) if callee(expr) == Some("exit") => {
                self.construct(args.iter().any(|arg| self.text(arg.span) != "0"), "exit code", at);
            }
            ExprKind::If(arms, _) => self.construct(arms.len() > 1, "`else if`", at),
            ExprKind::Array(elements) => self.construct(elements.is_empty(), "empty array", at),
            _ => {}
        }
        if let Some(TyKind::Array(element, length)) = self.type_of(expr) {
            let size = self.types.is_laid_out(element).then(|| self.types.layout(element).size);
            self.hazard(
                u64::from(size.unwrap_or(0)) * u64::from(length) >= LARGE,
                "large array",
                at,
            );
        }
    }

    /// What sort of expression it is.
    fn kind(&self, expr: &Expr) -> &'static str {
        use ExprKind::*;
        let is_constant = |name: &Ident| {
            self.nodes
                .items
                .iter()
                .any(|it| matches!(it, Item::Const(it) if it.name.text == name.text))
        };
        match &expr.kind {
            Unit => "`()`",
            Underscore => "`_`",
            Literal(_) => "literal",
            Unary(UnaryOp::Neg, operand) if matches!(operand.kind, Literal(_)) => {
                "negative literal"
            }
            Path(path) if is_constant(&path.name) => "constant",
            Path(path) if path.qualifier.is_some() => "`Type::item`",
            Path(_) => "variable",
            Unary(UnaryOp::Neg, _) => "negation",
            Unary(UnaryOp::Not, _) => "`!`",
            Deref(_) => "dereference",
            Borrow(..) => "borrow",
            Binary(BinaryOp::And | BinaryOp::Or, ..) => "`&&` or `||`",
            Binary(op, ..) if op.is_comparison() => "comparison",
            Binary(..) => "arithmetic",
            Assign(None, ..) => "assignment",
            Assign(..) => "compound assignment",
            Cast(..) => "cast",
            Call(..) if callee(expr) == Some("getInt") => "input",
            Call(..) if is_builtin_call(expr) => "output",
            Call(..) => "call",
            MethodCall(_, name, _) if name.text == "len" => "`len`",
            MethodCall(_, name, _) if name.text == "clone" => "`clone`",
            MethodCall(..) => "method call",
            Field(..) => "field",
            Index(..) => "indexing",
            Array(_) => "array literal",
            Repeat(..) => "`[e; N]`",
            Struct(..) => "struct literal",
            Block(_) => "block",
            If(..) => "`if`",
            While(..) => "`while`",
            Loop(_) => "`loop`",
            Break(None) => "`break`",
            Break(_) => "`break` with a value",
            Continue => "`continue`",
            Return(_) => "`return`",
        }
    }
}

/// Operators that a compiler treats alike share a name.
fn operator(op: BinaryOp) -> &'static str {
    match op.symbol() {
        "+" => "`+`",
        "-" => "`-`",
        "*" => "`*`",
        "/" | "%" => "division",
        "<<" => "`<<`",
        ">>" => "`>>`",
        "&" | "|" | "^" => "bit operator",
        "&&" | "||" => "`&&` or `||`",
        "==" | "!=" => "equality",
        _ => "ordering",
    }
}

/// An enum passes for a struct.
fn written_class(ty: &Type) -> &'static str {
    let named = |name: &Ident| {
        let known = ["i32", "u32", "isize", "usize", "bool", "char", "str", "String", "Box", "Vec"];
        known.into_iter().find(|known| *known == name.text).unwrap_or("struct")
    };
    match &ty.kind {
        TypeKind::Named(name) | TypeKind::Applied(name, _) => named(name),
        TypeKind::Unit => "`()`",
        TypeKind::Array(..) => "array",
        TypeKind::Reference(..) => "reference",
    }
}
