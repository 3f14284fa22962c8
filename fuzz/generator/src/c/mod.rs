//! Renders a checked program as C11 with no undefined or unspecified behaviour.
//!
//! C leaves the order of operands open. So each call, assignment and block becomes a statement, and an
//! expression that is left has no effect. `liberties` decides where the C may differ from the plain form.

mod control;
mod liberties;
mod runtime;
mod types;
mod values;

use control::{Loop, Sink};
use liberties::{Liberties, Storage};
use rxc::tree::{FnId, Function, LocalId, Program, Ty};
use std::fmt::Write;
use types::Declarations;

/// One file that stands alone, reads standard input and prints what the program does.
///
/// Without an input it is a plain translation, for any run that has no fault. With one, it is right for
/// that input only: it has narrow types, and plain signed arithmetic, wherever that run allows them.
/// It takes conversion to a signed type to wrap, and `>>` to keep the sign, as gcc and clang define them.
pub fn to_c(program: &Program, input: Option<&[u8]>) -> String {
    let mut program = program.clone();
    let liberties = Liberties::new(&mut program, input);
    let mut declarations = Declarations::new(&program, &liberties);
    let (mut headers, mut bodies) = (String::new(), String::new());
    for id in liberties.reachable() {
        let mut renderer = Renderer {
            program: &program,
            liberties: &liberties,
            declarations: &mut declarations,
            id,
            function: &program.functions[id],
            top: Vec::new(),
            lines: Vec::new(),
            depth: 1,
            loops: Vec::new(),
            names: 0,
        };
        let (header, body) = renderer.function();
        _ = writeln!(headers, "{header};");
        _ = writeln!(bodies, "\n{header} {{\n{body}}}");
    }
    let start = format!(
        "\nint main(void) {{\n    {}();\n    return 0;\n}}\n",
        function_name(&program, program.main)
    );
    let code = [declarations.finish(), headers, bodies, start].concat();
    runtime::needed_by(&code) + &code
}

/// The number keeps it apart from every other name, and from those of C.
fn identifier(name: &str, kind: char, number: usize) -> String {
    let plain = name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    let plain = plain.trim_start_matches(|it: char| !it.is_ascii_alphabetic());
    format!("{plain}{}{kind}{number}", if plain.is_empty() { "" } else { "_" })
}

fn function_name(program: &Program, id: FnId) -> String {
    identifier(&program.functions[id].name, 'f', id.index())
}

fn has_value(ty: Ty) -> bool {
    ty != Ty::UNIT && ty != Ty::NEVER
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
    loops: Vec<Loop>,
    /// How many temporaries and labels it has.
    names: usize,
}

impl Renderer<'_, '_> {
    /// Its header and its body.
    fn function(&mut self) -> (String, String) {
        let (function, result) = (self.function, self.function.body.ty);
        let params = (0..function.param_count).map(|nth| self.declaration(LocalId::new(nth)));
        let params = Some(Vec::from_iter(params).join(", ")).filter(|it| !it.is_empty());
        let linkage = ["static ", "static inline ", "", "static NOINLINE ", "NOINLINE "];
        let header = format!(
            "{}{} {}({})",
            linkage[self.liberties.pick(("linkage", &function.name), linkage.len())],
            if has_value(result) { self.declarations.name(result) } else { "void".to_owned() },
            function_name(self.program, self.id),
            params.as_deref().unwrap_or("void"),
        );
        self.deliver(&function.body, &if has_value(result) { Sink::Return } else { Sink::Nowhere });
        let top = self.top.iter().map(|it| format!("    {it};"));
        (header, top.chain(self.lines.drain(..)).map(|it| it + "\n").collect())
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
        let local = &self.function.locals[id];
        id.index() >= self.function.param_count
            && !local.name.is_empty()
            && !self.liberties.is_recursive(self.id)
            && self.liberties.pick(("global", &self.function.name, &local.name), 6) == 1
    }

    fn local_name(&self, id: LocalId) -> String {
        let name = identifier(&self.function.locals[id].name, 'v', id.index());
        if self.is_global(id) { identifier(&name, 'g', self.id.index()) } else { name }
    }

    fn declaration(&mut self, id: LocalId) -> String {
        let ty = self.declarations.stored(Storage::Local(self.id, id), self.function.locals[id].ty);
        format!("{ty} {}", self.local_name(id))
    }
}
