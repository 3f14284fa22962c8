//! Renders a checked program as Rust.
//!
//! Rx checks neither moves nor borrows. So every type is `Copy`, and a reference is a raw pointer
//! unless `borrows` finds it exclusive. A variable that has a raw pointer is used only through that,
//! which keeps the program within Stacked Borrows.

mod control;
mod places;
mod types;
mod values;

use super::liberties::{Liberties, Linkage, Storage};
use super::questions::has_value;
use super::{function_name, identifier, needed_parts};
use rxc::tree::{FnId, Function, LocalId, Program, Ty, TyKind};
use types::Declarations;

const HEADER: &str =
    "#![allow(warnings, arithmetic_overflow, overflowing_literals, unconditional_panic)]\n\n";

/// A run with more steps, or a larger variable, may need more stack than a main thread has.
const SHALLOW_STEPS: u64 = 5000;
const SMALL_BYTES: u32 = 1024;

pub(super) fn render(program: &Program, liberties: &Liberties) -> String {
    let mut declarations = Declarations::new(program, liberties);
    let mut functions = String::new();
    for id in liberties.reachable() {
        let mut renderer = Renderer {
            program,
            liberties,
            declarations: &mut declarations,
            id,
            function: &program.functions[id],
            top: Vec::new(),
            loops: Vec::new(),
            names: 0,
            is_unsafe: false,
        };
        functions += &renderer.function();
    }
    let mut locals = program.functions.iter().flat_map(|it| &it.locals);
    let is_shallow = liberties.steps.is_some_and(|it| it <= SHALLOW_STEPS)
        && locals.all(|it| program.types.layout(it.ty).size <= SMALL_BYTES);
    let start = match (function_name(program, program.main), is_shallow) {
        (main, true) => format!("{main}()"),
        (main, false) => {
            format!(
                "std::thread::Builder::new().stack_size(1 << 30).spawn({main}).unwrap().join().unwrap()"
            )
        }
    };
    let code = format!("{}{functions}\nfn main() {{\n    {start};\n}}\n", declarations.finish());
    [HEADER, &needed_parts(include_str!("runtime.rs.in"), &code), &code].concat()
}

/// The lines in braces, indented.
fn braces(lines: impl IntoIterator<Item = String>) -> String {
    let lines = lines.into_iter().map(|it| format!("    {}\n", it.replace('\n', "\n    ")));
    format!("{{\n{}}}", String::from_iter(lines))
}

/// An expression, after any statements that must come first.
fn after(statements: Vec<String>, value: String) -> String {
    match statements.is_empty() {
        true => value,
        false => format!("({{ {} {} }})", statements.join(" "), super::bare(&value)),
    }
}

/// Writes one function.
struct Renderer<'r, 'a> {
    program: &'a Program,
    liberties: &'a Liberties,
    declarations: &'r mut Declarations<'a>,
    id: FnId,
    function: &'a Function,
    /// The declarations of what lives until it returns.
    top: Vec<String>,
    /// The type of each enclosing loop.
    loops: Vec<Ty>,
    /// How many temporaries it has.
    names: usize,
    is_unsafe: bool,
}

impl Renderer<'_, '_> {
    fn function(&mut self) -> String {
        let (function, result) = (self.function, self.function.body.ty);
        let params =
            Vec::from_iter((0..function.param_count).map(|it| self.parameter(LocalId::new(it))));
        let lines = self.lines(&function.body, result);
        let mut body = braces(self.top.drain(..).chain(lines));
        if self.is_unsafe {
            body = format!("{{ unsafe {body} }}");
        }
        let attributes = match self.liberties.linkage(self.program, self.id) {
            Linkage::Private => "",
            Linkage::Inline => "#[inline(always)]\n",
            Linkage::Exported => "#[inline]\n",
            Linkage::NeverInline => "#[inline(never)]\n",
            Linkage::Apart => "#[inline(never)]\n#[no_mangle]\n",
        };
        let result = match has_value(result) {
            true => format!(" -> {}", self.declarations.name(result)),
            false => String::new(),
        };
        let name = function_name(self.program, self.id);
        format!("\n{attributes}fn {name}({}){result} {body}\n", params.join(", "))
    }

    fn parameter(&mut self, id: LocalId) -> String {
        let (name, local) = (self.local_name(id), &self.function.locals[id]);
        let types = &self.program.types;
        if let (true, TyKind::Ref(is_mutable, target)) = (self.is_exclusive(id), types[local.ty]) {
            let is_only_indexed = !self.liberties.borrows.used_whole.contains(&(self.id, id));
            let target = match types[target] {
                TyKind::Array(element, _)
                    if is_only_indexed && self.liberties.pick("slice", &local.name, 2) > 0 =>
                {
                    format!("[{}]", self.declarations.stored(Storage::Element(target), element))
                }
                _ => self.declarations.name(target),
            };
            return format!("{name}: &{}{target}", if is_mutable { "mut " } else { "" });
        }
        if self.is_pointed_at(id) {
            self.top.push(format!("let {name} = std::ptr::addr_of_mut!({name});"));
        }
        format!("mut {name}: {}", self.declarations.stored(Storage::Local(self.id, id), local.ty))
    }

    fn is_exclusive(&self, id: LocalId) -> bool {
        self.liberties.borrows.exclusive.contains(&(self.id, id))
    }

    fn is_global(&self, id: LocalId) -> bool {
        self.liberties.is_global(self.program, self.id, id)
    }

    fn is_pointed_at(&self, id: LocalId) -> bool {
        self.liberties.borrows.pointed_at.contains(&(self.id, id)) && !self.is_global(id)
    }

    fn local_name(&self, id: LocalId) -> String {
        let name = identifier(&self.function.locals[id].name, 'v', id.index());
        if self.is_global(id) { identifier(&name, 'g', self.id.index()) } else { name }
    }

    /// A new variable with this value, declared by a statement that is added to `before`.
    fn temporary(&mut self, value: &str, before: &mut Vec<String>) -> String {
        self.names += 1;
        let name = identifier("", 't', self.names);
        before.push(format!("let mut {name} = {};", super::bare(value)));
        name
    }
}
