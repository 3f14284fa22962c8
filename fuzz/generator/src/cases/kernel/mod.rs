//! Kernels: a few lines over a few variables, so that accesses, calls and tests keep meeting.
//!
//! A variable comes into being where one is wanted: as a parameter, by value or by reference, or
//! as a local. A caller finds the arguments among its own few, so references often alias. `main`
//! reads its variables from the input, and prints them all.

mod echo;
mod loops;
mod statements;
mod values;

use super::swarm::Swarm;
use super::{COMPARISONS, list};
use crate::choices::Choices;
use rxc::Edition;
use rxc::syntax::ast::IntType;
use rxc::target::Xlen;

#[derive(Clone, Debug, PartialEq, Eq)]
enum Ty {
    Int(IntType),
    Bool,
    Array(Box<Ty>, u32),
    /// The program's one struct.
    Record,
}

impl std::fmt::Display for Ty {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Ty::Int(int) => f.write_str(int.name()),
            Ty::Bool => f.write_str("bool"),
            Ty::Array(element, length) => write!(f, "[{element}; {length}]"),
            Ty::Record => f.write_str("S"),
        }
    }
}

/// The text of a place or a value.
#[derive(Clone)]
struct Typed {
    text: String,
    ty: Ty,
}

#[derive(Clone)]
struct Signature {
    name: String,
    /// Each with whether it is a reference.
    params: Vec<(Typed, bool)>,
    result: Option<Ty>,
}

/// What is in scope only until its block ends.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Typed>,
    /// The names of references, with the types of their targets.
    references: Vec<Typed>,
    /// Earlier places, values and statements, to be repeated.
    places: Vec<Typed>,
    values: Vec<Typed>,
    statements: Vec<String>,
    header: Option<loops::Header>,
    loops: Vec<loops::Counter>,
}

/// A function under construction.
struct Body {
    signature: Signature,
    /// Whether a new variable can no longer be a parameter.
    is_closed: bool,
    /// The parameters and the locals of `prologue`.
    variables: Vec<Typed>,
    prologue: String,
    scope: Scope,
    /// Of calls, from `main`.
    depth: u32,
}

struct Kernel<'c, 'b> {
    choose: &'c mut Choices<'b>,
    edition: Edition,
    xlen: Xlen,
    swarm: Swarm,
    ints: [IntType; 2],
    array: Ty,
    fields: Vec<Ty>,
    functions: Vec<Signature>,
    items: String,
    body: Body,
    names: u32,
    /// How many more statements there may be.
    budget: i32,
    numbers: Vec<i64>,
}

/// A program that may be invalid or fault, and the numbers in it.
pub(super) fn draw(choose: &mut Choices, edition: Edition, xlen: Xlen) -> (String, Vec<i64>) {
    use IntType::*;
    let mut kernel = Kernel {
        edition,
        xlen,
        swarm: Swarm::new(choose),
        ints: [choose.pick(&[I32, I32, I32, I32, U32, Usize, Isize]), choose.pick(&IntType::ALL)],
        array: Ty::Bool,
        fields: Vec::new(),
        functions: Vec::new(),
        items: String::new(),
        body: Body::new("main".to_owned(), None, 0),
        names: 0,
        budget: choose.pick(&[5, 6, 8, 10, 12, 16]),
        numbers: Vec::new(),
        choose,
    };
    kernel.draw_types();
    (kernel.main(), kernel.numbers)
}

impl Body {
    fn new(name: String, result: Option<Ty>, depth: u32) -> Body {
        let signature = Signature { name, params: Vec::new(), result };
        let (variables, prologue, scope) = Default::default();
        Body { signature, is_closed: depth == 0, variables, prologue, scope, depth }
    }
}

impl Kernel<'_, '_> {
    fn option(&mut self, weights: &[u32]) -> usize {
        self.swarm.option(self.choose, weights)
    }

    fn indulges(&mut self, name: &str, percent: u32) -> bool {
        self.swarm.indulges(self.choose, name, percent)
    }

    fn name(&mut self, stem: char) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn int_type(&mut self) -> IntType {
        self.ints[usize::from(self.choose.chance(15))]
    }

    fn scalar_type(&mut self) -> Ty {
        if self.choose.chance(12) { Ty::Bool } else { Ty::Int(self.int_type()) }
    }

    fn any_type(&mut self) -> Ty {
        if self.indulges("aggregates", 30) { self.aggregate_type() } else { self.scalar_type() }
    }

    fn aggregate_type(&mut self) -> Ty {
        match (self.option(&[5, 3]), &self.array) {
            (0, Ty::Array(row, _)) if matches!(**row, Ty::Array(..)) && self.choose.chance(40) => {
                (**row).clone()
            }
            (0, _) => self.array.clone(),
            _ => Ty::Record,
        }
    }

    fn draw_types(&mut self) {
        for _ in 0..self.choose.pick(&[1, 2, 2, 2, 3, 3, 4]) {
            let field = self.scalar_type();
            let length = self.choose.chance(15).then(|| self.choose.between(1, 5));
            self.fields.push(length.map_or(field.clone(), |it| Ty::Array(Box::new(field), it)));
        }
        let element = match self.choose.below(8) {
            0 => Ty::Record,
            1 => Ty::Array(Box::new(self.scalar_type()), self.choose.between(2, 4)),
            _ => self.scalar_type(),
        };
        let length = match self.choose.below(16) {
            _ if !matches!(element, Ty::Int(_) | Ty::Bool) => self.choose.between(2, 6),
            0..=3 => self.choose.between(11, 20),
            4 => self.choose.between(21, 70),
            _ => self.choose.between(2, 10),
        };
        self.array = Ty::Array(Box::new(element), length);
    }

    fn main(&mut self) -> String {
        let mut text = String::new();
        if self.choose.chance(15) {
            text = self.statements(8);
        } else {
            let callee = self.function(None);
            for _ in 0..self.choose.pick(&[1, 1, 2]) {
                text += &self.call_statement(&callee);
            }
        }
        text += &self.show_variables(100);
        let (derive, exit) = match self.edition {
            Edition::E2025 => ("", "exit(0);\n"),
            Edition::E2026 => ("#[derive(Clone, Copy)]\n", ""),
        };
        let mut source =
            format!("{}fn main() {{\n{}{text}{exit}}}\n", self.items, self.body.prologue);
        if source.contains('T') {
            let array = self.array.clone();
            let cells = self.literal_of(&array, |it, ty| it.initial(ty, false));
            source += &format!("const T: {array} = {cells};\n");
        }
        if source.contains('S') {
            let fields = self.fields.iter().zip(0..).map(|(ty, nth)| format!("m{nth}: {ty}"));
            source += &format!("{derive}struct S {{ {} }}\n", list(fields));
        }
        source
    }

    /// A new function, with a result of this type if one is given.
    fn function(&mut self, result: Option<Ty>) -> Signature {
        let result = result.or_else(|| self.choose.chance(60).then(|| self.any_type()));
        let body = Body::new(self.name('f'), result.clone(), self.body.depth + 1);
        let caller = std::mem::replace(&mut self.body, body);
        let is_recursive = self.indulges("recursion", 9);
        let most = if self.body.depth == 1 { 8 } else { self.choose.pick(&[0, 0, 1, 1, 2]) };
        let mut text = if is_recursive { self.recursion() } else { self.statements(most) };
        if !is_recursive {
            let percent =
                if self.body.depth == 1 { self.choose.pick(&[0, 50, 100, 100]) } else { 0 };
            text += &self.show_variables(percent);
            text += &result.iter().map(|ty| self.value(ty, 2) + "\n").collect::<String>();
        }
        let Body { signature, prologue, .. } = std::mem::replace(&mut self.body, caller);
        let params = signature.params.iter().map(|(Typed { text, ty }, is_reference)| {
            if *is_reference {
                format!("mut {text}: &mut {ty}")
            } else {
                format!("mut {text}: {ty}")
            }
        });
        let result = result.map_or(String::new(), |ty| format!(" -> {ty}"));
        self.items +=
            &format!("fn {}({}){result} {{\n{prologue}{text}}}\n", signature.name, list(params));
        self.functions.push(signature.clone());
        signature
    }

    /// The body of a function that calls itself, at its end or nearly so.
    fn recursion(&mut self) -> String {
        let fuel = Typed { text: self.name('n'), ty: Ty::Int(IntType::I32) };
        self.body.signature.params.push((fuel.clone(), false));
        self.body.scope.values.push(fuel.clone());
        let mut text = format!("if ({} <= 0) {{ {} }}\n", fuel.text, self.return_statement());
        text += &self.statements(2);
        self.body.is_closed = true;
        let own = self.body.signature.clone();
        let ending = |kernel: &mut Self| {
            let mut arguments = kernel.arguments(&own);
            arguments[0] = format!("{} - {}", fuel.text, kernel.choose.pick(&[1, 1, 2]));
            let call = format!("{}({})", own.name, list(arguments));
            let Some(ty) = &own.result else { return format!("{call};\n{}", kernel.statements(0)) };
            let got = Typed { text: kernel.name('r'), ty: ty.clone() };
            let mut text = format!("let mut {}: {ty} = {call};\n", got.text);
            text += &kernel.scoped(|kernel| {
                kernel.body.scope.variables.push(got.clone());
                let between =
                    if kernel.choose.chance(25) { kernel.statements(1) } else { String::new() };
                let value = match (ty, kernel.choose.below(8)) {
                    (&Ty::Int(int), 0..=4) => kernel.combined(int, got.text, 1),
                    (_, 5) => kernel.value(ty, 1),
                    _ => got.text,
                };
                format!("{between}return {value};\n")
            });
            text
        };
        if self.choose.chance(35) {
            text += &format!("if ({}) {{\n{}}}\n", self.condition(1), self.scoped(ending));
        }
        text + &ending(self)
    }

    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.body.scope.clone();
        let result = work(self);
        self.body.scope = outer;
        result
    }

    /// A variable that the whole function can see.
    fn new_variable(&mut self, ty: Ty) -> Typed {
        let (name, is_scalar) = (self.name('v'), matches!(ty, Ty::Int(_) | Ty::Bool));
        let weights = if is_scalar { [8, 5, 2] } else { [1, 7, 4] };
        let kind = if self.body.is_closed { 2 } else { self.option(&weights) };
        let mut variable = Typed { text: name.clone(), ty: ty.clone() };
        if kind == 2 {
            let text = self.declaration(&variable);
            self.body.prologue += &text;
        } else {
            self.body.signature.params.push((variable.clone(), kind == 1));
        }
        if kind == 1 {
            variable.text = format!("(*{name})");
        }
        self.body.variables.push(variable.clone());
        variable
    }

    fn declaration(&mut self, Typed { text, ty }: &Typed) -> String {
        let reads = self.body.depth == 0;
        match ty {
            Ty::Array(element, length) if *length > 10 => {
                let (first, counter) = (self.initial(element, reads), self.name('i'));
                let value = match **element {
                    Ty::Int(int) => format!("({counter} * 7 + 1) as {}", int.name()),
                    _ => format!("{counter} % 3 == 1"),
                };
                format!(
                    "let mut {text}: {ty} = [{first}; {length}];\nlet mut {counter}: usize = 1;\n\
                     while ({counter} < {length}) {{ {text}[{counter}] = {value}; {counter} += 1; }}\n"
                )
            }
            _ => format!("let mut {text}: {ty} = {};\n", self.initial(ty, reads)),
        }
    }

    /// A value that mentions no variable.
    fn initial(&mut self, ty: &Ty, reads: bool) -> String {
        let part = |kernel: &mut Self, ty: &Ty| {
            let reads = reads && kernel.choose.chance(20);
            kernel.initial(ty, reads)
        };
        match ty {
            Ty::Int(int @ (IntType::Isize | IntType::Usize)) if reads && self.choose.chance(20) => {
                format!("((getInt() as {0}) << 31) + getInt() as {0}", int.name())
            }
            Ty::Int(int) if reads => format!("getInt() as {}", int.name()),
            Ty::Int(int) => {
                let most = self.choose.pick(&[2, 10, 100]);
                format!("{}{}", self.choose.below(most), int.name())
            }
            Ty::Bool if reads => "getInt() > 1".to_owned(),
            Ty::Bool => self.choose.chance(50).to_string(),
            Ty::Array(element, length) if !reads && self.choose.chance(50) => {
                format!("[{}; {length}]", part(self, element))
            }
            _ => self.literal_of(ty, part),
        }
    }

    fn literal_of(&mut self, ty: &Ty, mut part: impl FnMut(&mut Self, &Ty) -> String) -> String {
        if let Ty::Array(element, length) = ty {
            return format!("[{}]", list((0..*length).map(|_| part(self, element))));
        }
        let fields = self.fields.clone().into_iter().zip(0..);
        format!("S {{ {} }}", list(fields.map(|(ty, nth)| format!("m{nth}: {}", part(self, &ty)))))
    }

    /// Prints that share of the function's own variables.
    fn show_variables(&mut self, percent: u32) -> String {
        let all = [&self.body.variables[..], &self.body.scope.variables].concat();
        let mut text = String::new();
        for variable in all.iter().filter(|it| !it.text.starts_with('(')) {
            // A counter that nothing reads afterwards is the common case.
            let percent = if variable.text.starts_with('i') { percent / 4 } else { percent };
            if self.choose.chance(percent) {
                text += &self.show(variable);
            }
        }
        text
    }

    fn show(&mut self, Typed { text, ty }: &Typed) -> String {
        match ty {
            Ty::Int(IntType::I32) => format!("printlnInt({text});\n"),
            Ty::Int(IntType::Isize | IntType::Usize) if self.xlen == Xlen::X64 => {
                format!("printlnInt(({text} + ({text} >> 32) * 1000) as i32);\n")
            }
            Ty::Int(_) | Ty::Bool => format!("printlnInt({text} as i32);\n"),
            Ty::Array(element, length) => {
                let counter = self.name('k');
                let body = self
                    .show(&Typed { text: format!("{text}[{counter}]"), ty: (**element).clone() });
                format!(
                    "let mut {counter}: usize = 0;\nwhile ({counter} < {length}) {{\n{body}{counter} += 1;\n}}\n"
                )
            }
            Ty::Record => {
                let fields = self.fields.clone().into_iter().zip(0..);
                fields
                    .map(|(ty, nth)| self.show(&Typed { text: format!("{text}.m{nth}"), ty }))
                    .collect()
            }
        }
    }
}
