//! Renders a checked program as C11 with no undefined or unspecified behaviour.
//!
//! C leaves the order of operands open. So each call, assignment and block becomes a statement, and an
//! expression that is left has no effect. `liberties` decides where the C may differ from the plain form.

mod control;
mod types;
mod values;

use super::liberties::{Liberties, Linkage, Storage};
use super::questions::{has_value, only_result};
use super::{function_name, identifier, needed_parts};
use control::{Loop, Sink};
use rxc::tree::{FnId, Function, LocalId, Program, Ty};
use std::fmt::Write;
use types::Declarations;

const HEADERS: &str = "#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

";

/// A larger value is built where it is to be, since C would copy it.
const MOST_COPIED_BYTES: u32 = 64;
const RESULT: &str = "(*result)";

pub(super) fn render(program: &Program, liberties: &Liberties) -> String {
    let mut declarations = Declarations::new(program, liberties);
    let (mut headers, mut bodies) = (String::new(), String::new());
    for id in liberties.reachable() {
        let mut renderer = Renderer {
            program,
            liberties,
            declarations: &mut declarations,
            id,
            function: &program.functions[id],
            top: Vec::new(),
            lines: Vec::new(),
            depth: 1,
            returned: None,
            loops: Vec::new(),
            names: 0,
        };
        let (header, body) = renderer.function();
        _ = writeln!(headers, "{header};");
        _ = writeln!(bodies, "\n{header} {{\n{body}}}");
    }
    let start = format!(
        "\nint main(void) {{\n    {}();\n    return 0;\n}}\n",
        function_name(program, program.main)
    );
    let code = [declarations.finish(), headers, bodies, start].concat();
    [HEADERS, &needed_parts(include_str!("runtime.c.in"), &code), &code].concat()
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
    lines: Vec<String>,
    depth: usize,
    /// The variable that lives in the place of the result.
    returned: Option<LocalId>,
    loops: Vec<Loop>,
    /// How many temporaries and labels it has.
    names: usize,
}

impl Renderer<'_, '_> {
    /// Its header and its body.
    fn function(&mut self) -> (String, String) {
        let (function, result) = (self.function, self.function.body.ty);
        let params = (0..function.param_count).map(|nth| self.declaration(LocalId::new(nth)));
        let mut params = Vec::from_iter(params);
        let mut returned =
            if has_value(result) { self.declarations.name(result) } else { "void".to_owned() };
        if self.returns_in_place(self.id) {
            params.insert(
                0,
                std::mem::replace(&mut returned, "void".to_owned()) + "* restrict result",
            );
            self.returned = only_result(function);
        }
        let params = Some(params.join(", ")).filter(|it| !it.is_empty());
        let linkage = match self.liberties.linkage(self.program, self.id) {
            Linkage::Private => "static ",
            Linkage::Inline => "static inline ",
            Linkage::Exported => "",
            Linkage::NeverInline => "static NOINLINE ",
            Linkage::Apart => "NOINLINE ",
        };
        let header = format!(
            "{linkage}{returned} {}({})",
            function_name(self.program, self.id),
            params.as_deref().unwrap_or("void"),
        );
        self.deliver(&function.body, &self.result_sink());
        let top = self.top.iter().map(|it| format!("    {it};"));
        (header, top.chain(self.lines.drain(..)).map(|it| it + "\n").collect())
    }

    fn is_large(&self, ty: Ty) -> bool {
        self.program.types.layout(ty).size > MOST_COPIED_BYTES
    }

    /// Whether a function writes its result through its first parameter.
    fn returns_in_place(&self, id: FnId) -> bool {
        let function = &self.program.functions[id];
        self.is_large(function.body.ty) && !self.liberties.seldom("copied", &function.name, 2)
    }

    fn result_sink(&self) -> Sink {
        match has_value(self.function.body.ty) {
            true if self.returns_in_place(self.id) => Sink::Variable(RESULT.to_owned()),
            true => Sink::Return,
            false => Sink::Nowhere,
        }
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.lines.push("    ".repeat(self.depth) + text.as_ref());
    }

    /// `head {`, what `body` writes, and `}`.
    fn nested(&mut self, head: &str, body: impl FnOnce(&mut Self)) {
        self.line(format!("{head} {{").trim_start());
        self.depth += 1;
        body(self);
        self.depth -= 1;
        self.line("}");
    }

    fn fresh(&mut self, kind: char) -> String {
        self.names += 1;
        identifier("", kind, self.names)
    }

    /// A new variable, with this value if there is one.
    fn temporary(&mut self, ty: Ty, value: Option<String>) -> String {
        let (ty, name) = (self.declarations.name(ty), self.fresh('t'));
        self.line(format!("{ty} {name}{};", value.map_or(String::new(), |it| format!(" = {it}"))));
        name
    }

    fn is_global(&self, id: LocalId) -> bool {
        self.liberties.is_global(self.program, self.id, id)
    }

    fn local_name(&self, id: LocalId) -> String {
        if self.returned == Some(id) {
            return RESULT.to_owned();
        }
        let name = identifier(&self.function.locals[id].name, 'v', id.index());
        if self.is_global(id) { identifier(&name, 'g', self.id.index()) } else { name }
    }

    fn declaration(&mut self, id: LocalId) -> String {
        let ty = self.declarations.stored(Storage::Local(self.id, id), self.function.locals[id].ty);
        let is_exclusive = self.liberties.borrows.exclusive.contains(&(self.id, id));
        format!("{ty}{} {}", if is_exclusive { " restrict" } else { "" }, self.local_name(id))
    }
}
