//! Writes a module as Rx source. This file has the items; the module's style picks among spellings.

mod expr;
mod literal;
mod owned;

use crate::features::Feature;
use crate::model::{
    ConstId, Expr, FnId, Function, Home, Kind, MAIN, Module, Name, Node, Param, Ty,
};
use std::fmt::{Display, Write};

/// A choice between spellings that mean the same.
#[derive(Clone, Copy)]
enum Spelling {
    /// `(*r).field` for `r.field`.
    ExplicitDeref,
    /// `f(&mut *r)` for `f(r)`.
    ExplicitReborrow,
    /// `Self` for the type's name.
    SelfType,
    /// `x + if ...` for `x + (if ...)`.
    BareOperands,
    /// Parentheses around every inner operator.
    Parentheses,
    MainFirst,
    /// All items inside `main`, if the next bit is set too.
    ItemsInMain,
    ItemsInMainToo,
    RawStrings,
    /// `T::clone(&x)` for `x.clone()`.
    ClonePaths,
    /// `Eq` beside `PartialEq`, in an attribute of their own.
    DeriveEq,
}

struct Printer<'a> {
    module: &'a Module,
    text: String,
    indent: usize,
    /// The type that is written as `Self` here.
    self_type: Option<Ty>,
    /// Whether references are written with the lifetime `'a` here.
    names_lifetime: bool,
}

pub(crate) fn print(module: &Module) -> String {
    let mut printer = Printer {
        module,
        text: String::with_capacity(1 << 14),
        indent: 0,
        self_type: None,
        names_lifetime: false,
    };
    if printer.is_2026() {
        printer.put("use rx::core::*;\n");
    }
    if printer.items_are_in_main() {
        printer.function(MAIN);
    } else if printer.prefers(Spelling::MainFirst) {
        printer.function(MAIN);
        printer.top_items();
    } else {
        printer.top_items();
        printer.function(MAIN);
    }
    printer.text.trim_start().to_owned() + "\n"
}

impl Printer<'_> {
    fn prefers(&self, spelling: Spelling) -> bool {
        self.module.style >> spelling as u32 & 1 != 0
    }

    fn has(&self, feature: Feature) -> bool {
        self.module.features.has(feature)
    }

    fn is_2026(&self) -> bool {
        self.module.edition == rxc::Edition::E2026
    }

    fn items_are_in_main(&self) -> bool {
        self.has(Feature::NestedItems)
            && self.prefers(Spelling::ItemsInMain)
            && self.prefers(Spelling::ItemsInMainToo)
    }

    fn put(&mut self, text: &str) {
        self.text.push_str(text);
    }

    fn show(&mut self, value: impl Display) {
        let _ = write!(self.text, "{value}");
    }

    /// Starts a new line with `text`.
    fn line(&mut self, text: &str) {
        self.text.push('\n');
        (0..self.indent).for_each(|_| self.put("    "));
        self.put(text);
    }

    fn braces(&mut self, inside: impl FnOnce(&mut Self)) {
        self.put("{");
        self.indent += 1;
        inside(self);
        self.indent -= 1;
        self.line("}");
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut each: impl FnMut(&mut Self, T)) {
        for (position, item) in items.into_iter().enumerate() {
            self.put(if position == 0 { "" } else { ", " });
            each(self, item);
        }
    }

    fn name(&mut self, Name(stem, number): Name) {
        self.put(stem);
        number.into_iter().for_each(|number| self.show(number));
    }

    fn ty(&mut self, ty: Ty) {
        match self.module.types.kind(ty) {
            _ if self.self_type == Some(ty) => self.put("Self"),
            _ if self.module.types.is_on_heap(ty) => self.container(ty, "<"),
            Kind::Primitive(name) => self.put(name),
            Kind::Enum { .. } => self.name(Name("E", Some(ty.number()))),
            Kind::Struct => self.name(Name("S", Some(self.module.types.written_as(ty).number()))),
            Kind::Array { element, length } => {
                self.put("[");
                self.ty(element);
                self.put("; ");
                self.length(length);
                self.put("]");
            }
            Kind::Ref { target, mutable } => {
                self.put(if self.names_lifetime { "&'a " } else { "&" });
                self.put(if mutable { "mut " } else { "" });
                self.ty(target);
            }
        }
    }

    fn length(&mut self, length: u32) {
        match self.module.lengths.iter().find(|&&(named, _)| named == length) {
            Some(&(_, constant)) => self.name(self.module.constants[constant].name),
            None => self.show(length),
        }
    }

    /// The path of an item.
    fn path(&mut self, home: Home, name: Name) {
        if let Some(owner) = home.owner() {
            self.ty(owner);
            self.put("::");
        }
        self.name(name);
    }

    fn top_items(&mut self) {
        let module = self.module;
        if self.has(Feature::Comments) {
            self.line("/* Items /* in any */ order. */ // fn main() { \u{e9}");
        }
        for ty in module.types.all().filter(|&ty| module.types.is_nominal(ty)) {
            if module.types.written_as(ty) == ty {
                self.declaration(ty);
            }
            let home = Home::Inherent(ty);
            if self.constants_in(home).len() + self.functions_in(home).len() > 0 {
                self.line("impl ");
                self.implementation(home, ty);
            }
        }
        for (number, implementors) in module.traits.iter().enumerate() {
            self.trait_with_impls(number, implementors);
        }
        self.items(Home::Top);
    }

    fn declaration(&mut self, ty: Ty) {
        let types = &self.module.types;
        self.derives(ty);
        self.line(if types.kind(ty) == Kind::Struct { "struct " } else { "enum " });
        self.ty(ty);
        self.open_lifetime(ty);
        if types.cells(ty) == 0 && types.fields(ty).is_empty() {
            return self.put(";");
        }
        self.put(" { ");
        if let Kind::Enum { variants } = types.kind(ty) {
            self.list(0..variants, |printer, variant| printer.name(Name("V", Some(variant))));
        }
        self.list(types.fields(ty).iter().enumerate(), |printer, (index, &field)| {
            printer.name(Name::field(index));
            printer.put(": ");
            printer.ty(field);
        });
        self.put(" }");
        self.names_lifetime = false;
    }

    fn implementation(&mut self, home: Home, ty: Ty) {
        self.ty(ty);
        self.put(" ");
        self.self_type = self.prefers(Spelling::SelfType).then_some(ty);
        self.braces(|printer| printer.items(home));
        self.self_type = None;
    }

    fn trait_with_impls(&mut self, number: usize, implementors: &[Ty]) {
        let first = implementors[0];
        self.line(&format!("trait T{number} "));
        self.self_type = Some(first);
        self.braces(|printer| {
            for constant in printer.constants_in(Home::Implemented(number, first)) {
                printer.constant_head(constant);
                printer.put(";");
            }
            for function in printer.functions_in(Home::Implemented(number, first)) {
                printer.line("");
                printer.signature(&printer.module.functions[function], false);
                printer.put(";");
            }
            printer.items(Home::Inherited(number, first));
        });
        self.self_type = None;
        for &ty in implementors {
            self.line(&format!("impl T{number} for "));
            self.implementation(Home::Implemented(number, ty), ty);
        }
    }

    fn constants_in(&self, home: Home) -> Vec<ConstId> {
        let constants = &self.module.constants;
        (0..constants.len()).rev().filter(|&id| constants[id].home == home).collect()
    }

    fn functions_in(&self, home: Home) -> Vec<FnId> {
        let functions = &self.module.functions;
        (MAIN + 1..functions.len()).filter(|&id| functions[id].home == home).collect()
    }

    fn items(&mut self, home: Home) {
        for constant in self.constants_in(home) {
            self.constant_head(constant);
            self.put(" = ");
            self.typed(&self.module.constants[constant].value);
            self.put(";");
        }
        self.functions_in(home).into_iter().for_each(|function| self.function(function));
    }

    fn constant_head(&mut self, constant: ConstId) {
        let constant = &self.module.constants[constant];
        self.line("const ");
        self.name(constant.name);
        self.put(": ");
        self.ty(constant.value.ty);
    }

    fn function(&mut self, id: FnId) {
        let function = &self.module.functions[id];
        self.line(if self.is_const(function) { "const " } else { "" });
        self.signature(function, true);
        self.put(" ");
        self.braces(|printer| {
            if id == MAIN && printer.items_are_in_main() {
                printer.top_items();
            }
            let outer = printer.self_type.take();
            printer.items(Home::Inside(id));
            printer.self_type = outer;
            printer.statements(&function.body, true);
        });
    }

    /// Whether it is written as a `const fn`, which needs a body that Rust could evaluate.
    fn is_const(&self, function: &Function) -> bool {
        let evaluable = |expr: &Expr| {
            (expr.is_operator_or_read() || expr.node == Node::Block)
                && (expr.ty.is_int() || expr.ty == Ty::BOOL)
        };
        self.has(Feature::ConstFn) && function.home == Home::Top && function.body.all(&evaluable)
    }

    fn signature(&mut self, function: &Function, has_body: bool) {
        self.put("fn ");
        self.name(function.name);
        self.open_lifetime(function.result);
        self.put("(");
        self.list(function.params.iter().enumerate(), |printer, (position, param)| {
            printer.param(param, function.receiver && position == 0, has_body);
        });
        self.put(")");
        if function.result != Ty::UNIT {
            self.put(" -> ");
            self.ty(function.result);
        }
        self.names_lifetime = false;
    }

    fn param(&mut self, param: &Param, is_receiver: bool, has_body: bool) {
        let variable = self.module.variable(param.var);
        let short =
            is_receiver && !(self.has(Feature::TypedSelf) && param.var.id.is_multiple_of(2));
        match self.module.types.kind(param.ty) {
            Kind::Ref { mutable, .. } if short || param.ty != param.var.ty => {
                self.put(if mutable { "&mut " } else { "&" });
            }
            _ if variable.mutable && has_body => self.put("mut "),
            _ => {}
        }
        self.name(variable.name);
        if !short {
            self.put(": ");
            self.ty(param.ty);
        }
    }
}
